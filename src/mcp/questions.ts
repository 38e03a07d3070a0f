// The two things that Belay asks of a client during a call: its Roots, and a person's permission.
import type { Answer } from "../app/context.ts";
import { isRecord } from "../runtime/collections.ts";
import { currentWsl } from "../workspace/windows-paths.ts";
import type { Fields } from "./message.ts";

const ROOTS_TIMEOUT_MS = 3000;

/** How long after its call has given up an answer is still used. */
export const LATE_ANSWER_MS = 10 * 60_000;

const CHOICES: Answer[] = ["once", "thread", "no"];

/**
 * The choice is required and has no default. A client that accepts forms by itself, as `codex --yolo` does, then has
 * nothing to send that would count as a yes.
 */
const PERMISSION_FORM = {
  type: "object" as const,
  properties: {
    allow: {
      type: "string" as const,
      title: "Allow",
      enum: CHOICES,
      enumNames: ["Yes, once", "Yes, and the like for the rest of this chat", "No"],
    },
  },
  required: ["allow"],
};

export type ClientQuestion =
  | { method: "roots/list" }
  | { method: "elicitation/create"; params: { message: string; requestedSchema: typeof PERMISSION_FORM } };

/**
 * Sends a question, in the way of one protocol revision, and gives the client's result or undefined if none comes in
 * time. `onLate` gets a result that arrives after that.
 */
export type SendQuestion = (
  question: ClientQuestion,
  timeoutMs: number,
  onLate?: (result: unknown) => void,
) => Promise<unknown>;

/** Tells the person why they see a dialog for the second time. */
export function askedAgain(question: ClientQuestion, reason: string): ClientQuestion {
  if (question.method === "roots/list") return question;
  const message = `Asking again, since ${reason}.\n\n${question.params.message}`;
  return { ...question, params: { ...question.params, message } };
}

/** Identifies a tool call, so that an answer counts only for the call that asked or for a repeat of it. */
export const callDigest = (
  principal: string,
  { name, arguments: args }: { name: string; arguments?: Fields },
): string => Bun.SHA256.hash(JSON.stringify([principal, name, args]), "hex");

/** The client's Roots that are folders on this machine, as `file://` URIs. */
export async function askForRoots(send: SendQuestion): Promise<string[]> {
  const result = await send({ method: "roots/list" }, ROOTS_TIMEOUT_MS);
  const roots: unknown[] = isRecord(result) && Array.isArray(result.roots) ? result.roots : [];
  const uris = roots.map((root) => String(isRecord(root) && root.uri));
  const local = currentWsl() ? /^file:\/\/(localhost|wsl[^/]*)?\//i : /^file:\/\/(localhost)?\//;
  return uris.filter((uri) => local.test(uri));
}

function permissionIn(result: unknown): Answer | "unanswered" {
  if (!isRecord(result)) return "unanswered";
  if (result.action === "decline") return "no";
  const chosen = result.action === "accept" && isRecord(result.content) ? result.content.allow : undefined;
  return CHOICES.find((choice) => choice === chosen) ?? "unanswered";
}

export async function askForPermission(
  send: SendQuestion,
  message: string,
  timeoutMs: number,
  onLateAnswer?: (answer: Answer) => void,
): Promise<Answer | "unanswered"> {
  const onLate = (result: unknown): void => {
    const answer = permissionIn(result);
    if (answer !== "unanswered") onLateAnswer?.(answer);
  };
  const params = { message, requestedSchema: PERMISSION_FORM };
  return send({ method: "elicitation/create", params }, timeoutMs, onLate).then(permissionIn, () => "unanswered");
}
