// What Belay answers, for every protocol revision and both transports.
import type { ClientRequest, Connection } from "../app/context.ts";
import { CARD_TOOL } from "../app/review/data.ts";
import { isRecord } from "../runtime/collections.ts";
import { messageOf } from "../runtime/refusal.ts";
import { lazy } from "../runtime/resources.ts";
import { brief } from "../text/strings.ts";
import { type ToolListing, toolListings } from "../tools/listing.ts";
import { PROMPTS } from "../tools/prompts.ts";
import type { Reply } from "../tools/tool.ts";
import { offersCard, withCard } from "./card.ts";
import { type Exchange, holdExitFor } from "./exchange.ts";
import type { ClientProfile } from "./handshake.ts";
import { type Fields, INVALID_PARAMS, type RequestId } from "./message.ts";
import { askForPermission, askForRoots, type SendQuestion } from "./questions.ts";

const PROGRESS_SECONDS = 2;

type TextBlock = { type: "text"; text: string };
type ImageBlock = { type: "image"; data: string; mimeType: string };
export type ToolResult = {
  content: (TextBlock | ImageBlock)[];
  isError?: boolean;
  structuredContent?: Fields;
  _meta?: Fields;
};

/** How one tool call reaches its client. */
export interface CallChannel extends Pick<Exchange, "signal" | "delivered" | "onLeaving"> {
  sendQuestion: SendQuestion;
}

export function listTools(connection: Connection, client: ClientProfile): { tools: ToolListing[] } {
  const tools = toolListings(connection);
  return { tools: offersCard(connection, client) ? withCard(tools) : tools };
}

export function listPrompts(): { prompts: { name: string; description: string }[] } {
  return { prompts: PROMPTS.map(({ name, description }) => ({ name, description })) };
}

export function getPrompt(name: string): { messages: { role: "user"; content: TextBlock }[] } {
  const prompt = PROMPTS.find((candidate) => candidate.name === name);
  if (prompt) return { messages: [{ role: "user", content: { type: "text", text: prompt.text } }] };
  const names = PROMPTS.map((known) => known.name).join(", ");
  throw Object.assign(new Error(`There is no such prompt. The prompts are ${names}.`), { code: INVALID_PARAMS });
}

/** Rolls back any edit that was cut short when an earlier server was killed. It runs once and never rejects. */
export const recoverEdits = lazy(async () => (await import("../undo/history/journal.ts")).recoverInterrupted());

/** Every call waits on this one promise, so calls start in the order in which they arrived. */
const loadDispatch = lazy(() => recoverEdits().then(() => import("../tools/dispatch.ts")));

function toResult({ text, image, isError, meta }: Reply): ToolResult {
  const content: ToolResult["content"] = [{ type: "text", text }];
  if (image) content.push({ type: "image", ...image });
  return isError ? { content, isError } : meta ? { content, _meta: meta } : { content };
}

async function cardResult(request: ClientRequest, raw: unknown): Promise<ToolResult> {
  try {
    const answer = await (await import("../tools/review/card.ts")).answerCard(request, raw);
    return { content: [{ type: "text", text: "Done." }], structuredContent: { answer } };
  } catch (error) {
    return toResult({ text: messageOf(error), isError: true });
  }
}

/** MCP has no field for the model. Codex names it in metadata of its own. */
function modelOf(meta: Fields | undefined): string | undefined {
  const turn = meta?.["x-codex-turn-metadata"];
  return isRecord(turn) && typeof turn.model === "string" ? turn.model : undefined;
}

export async function callTool(
  connection: Connection,
  params: { name: string; arguments?: Fields; _meta?: Fields },
  client: ClientProfile,
  { signal, delivered, onLeaving, sendQuestion }: CallChannel,
): Promise<ToolResult> {
  const dispatch = await loadDispatch();
  signal.throwIfAborted();
  const timeoutMs = connection.settings.maxWaitSeconds * 1000;
  const ask: ClientRequest["ask"] = (question, onLate) => askForPermission(sendQuestion, question, timeoutMs, onLate);
  const request: ClientRequest = {
    ...connection,
    clientName: client.name,
    clientModel: modelOf(params._meta),
    roots: async () => (client.hasRoots ? askForRoots(sendQuestion) : []),
    ask: client.canAsk ? ask : undefined,
    signal,
    delivered,
    onLeaving,
    showsCards: offersCard(connection, client),
  };
  if (params.name === CARD_TOOL && request.showsCards) return holdExitFor(cardResult(request, params.arguments));
  return toResult(await holdExitFor(dispatch.callTool(params.name, params.arguments ?? {}, request)));
}

/** What a call is doing, for the person who watches it. */
export function activityOf({ name, arguments: args }: { name: string; arguments?: Fields }): string {
  return typeof args?.command === "string" ? `Running ${brief(args.command)}` : `Waiting for ${brief(name)}`;
}

type ProgressNotification = {
  method: "notifications/progress";
  params: { progressToken: RequestId; progress: number; message: string };
};

/** Until `work` settles, tells a client that asked for progress what it is waiting for, and how long it has waited. */
export function withProgress<Result>(
  work: Promise<Result>,
  progressToken: RequestId | undefined,
  activity: () => string,
  notify: (notification: ProgressNotification) => Promise<void>,
): Promise<Result> {
  if (progressToken === undefined) return work;
  let progress = 0;
  const ticker = setInterval(() => {
    progress += PROGRESS_SECONDS;
    const params = { progressToken, progress, message: `${activity()} (${progress} s)` };
    // This fails only when the client has gone, which the transport notices by itself.
    notify({ method: "notifications/progress", params }).catch(() => {});
  }, PROGRESS_SECONDS * 1000);
  return work.finally(() => clearInterval(ticker));
}
