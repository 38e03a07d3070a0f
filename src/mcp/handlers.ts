// What Belay answers, for both generations of the SDK and both transports.

import type { Connection } from "../app/context.ts";
import { isRecord } from "../tools/arguments.ts";
import type { ToolListing } from "../tools/listing.ts";
import { PROMPTS } from "../tools/prompts.ts";
import type { Reply } from "../tools/tool.ts";
import { holdExitFor } from "./ending.ts";
import type { Exchange } from "./exchange.ts";
import type { Client } from "./handshake.ts";
import type { Fields, Id } from "./message.ts";
import { recover } from "./recovery.ts";

const PROGRESS_SECONDS = 2;
const ROOTS_TIMEOUT_MS = 3000;

type Text = { type: "text"; text: string };
export type ToolResult = { content: (Text | { type: "image"; data: string; mimeType: string })[]; isError?: boolean };
export type Progress = { method: "notifications/progress"; params: { progressToken: Id; progress: number } };
export type Question =
  | { method: "roots/list" }
  | {
      method: "elicitation/create";
      params: { message: string; requestedSchema: { type: "object"; properties: Record<string, never> } };
    };

/** The client of one call. */
export interface Caller extends Client, Pick<Exchange, "signal" | "delivered" | "onLeaving"> {
  /** Gives undefined when no answer comes. */
  inquire(question: Question, timeoutMs: number): Promise<unknown>;
}

export async function listTools(connection: Connection): Promise<{ tools: ToolListing[] }> {
  return { tools: (await import("../tools/listing.ts")).listTools(connection) };
}

export function listPrompts(): { prompts: { name: string; description: string }[] } {
  return { prompts: PROMPTS.map(({ name, description }) => ({ name, description })) };
}

export function getPrompt(name: string): { messages: { role: "user"; content: Text }[] } {
  const prompt = PROMPTS.find((candidate) => candidate.name === name);
  if (prompt) return { messages: [{ role: "user", content: { type: "text", text: prompt.text } }] };
  const names = PROMPTS.map((known) => known.name).join(", ");
  throw Object.assign(new Error(`There is no such prompt. The prompts are ${names}.`), { code: -32602 });
}

async function rootsOf(caller: Caller): Promise<string[]> {
  const answer = caller.hasRoots && (await caller.inquire({ method: "roots/list" }, ROOTS_TIMEOUT_MS));
  const roots: unknown[] = isRecord(answer) && Array.isArray(answer.roots) ? answer.roots : [];
  const uris = roots.map((root) => String(isRecord(root) && root.uri));
  const local = process.env.WSL_DISTRO_NAME ? /^file:\/\/(localhost|wsl[^/]*)?\//i : /^file:\/\/(localhost)?\//;
  return uris.filter((uri) => local.test(uri));
}

/** A form with no fields: accepting it is the yes. */
async function agrees(caller: Caller, message: string, timeoutMs: number): Promise<boolean> {
  const params = { message, requestedSchema: { type: "object", properties: {} } } as const;
  const answer = await caller.inquire({ method: "elicitation/create", params }, timeoutMs).catch(() => undefined);
  return isRecord(answer) && answer.action === "accept" && !caller.signal.aborted;
}

function toResult({ text, image, isError }: Reply): ToolResult {
  const content: ToolResult["content"] = [{ type: "text", text }];
  if (image) content.push({ type: "image", ...image });
  return isError ? { content, isError } : { content };
}

/** Every call waits on this one promise, so they go on in the order in which they came. */
let dispatch: Promise<typeof import("../tools/dispatch.ts")> | undefined;

export async function callTool(
  connection: Connection,
  params: { name: string; arguments?: Fields },
  caller: Caller,
): Promise<ToolResult> {
  dispatch ??= recover().then(() => import("../tools/dispatch.ts"));
  const tools = await dispatch;
  caller.signal.throwIfAborted();
  const patienceMs = connection.settings.maxWaitSeconds * 1000;
  const reply = tools.callTool(params.name, params.arguments ?? {}, {
    ...connection,
    clientName: caller.name,
    roots: () => rootsOf(caller),
    ask: caller.canAsk ? (question) => agrees(caller, question, patienceMs) : undefined,
    signal: caller.signal,
    delivered: caller.delivered,
    onLeaving: caller.onLeaving,
  });
  return toResult(await holdExitFor(reply));
}

/** Until `work` settles, tells a client that gave a token how many seconds it has waited. */
export function withProgress<Result>(
  work: Promise<Result>,
  progressToken: Id | undefined,
  notify: (notification: Progress) => Promise<void>,
): Promise<Result> {
  if (progressToken === undefined) return work;
  let progress = 0;
  const ticker = setInterval(() => {
    progress += PROGRESS_SECONDS;
    // This fails only when the client has gone, which the exchange learns by itself.
    notify({ method: "notifications/progress", params: { progressToken, progress } }).catch(() => {});
  }, PROGRESS_SECONDS * 1000);
  return work.finally(() => clearInterval(ticker));
}
