// Parses one JSON-RPC message for either transport. The SDKs silently drop a message that they cannot read, which
// leaves the client waiting, so it is checked here first and gets an error that names the cause.
import type { JSONRPCErrorResponse, JSONRPCMessage, JSONRPCRequest } from "@modelcontextprotocol/sdk/types.js";
import { isRecord } from "../runtime/collections.ts";
import { messageOf } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import { mebibytes } from "../text/wording.ts";

export type RequestId = string | number;
export type Message = JSONRPCMessage;
export type Fields = Record<string, unknown>;

export const MAX_REQUEST_BYTES = 32 * 2 ** 20;
/** How much of each end of an unreadable message is searched for its id. */
export const EDGE_BYTES = 1024;

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
export const INVALID_PARAMS = -32602;

/** An error reply to a message that never reaches the SDK. Its id is null where that cannot be told. */
export interface ErrorReply extends Omit<JSONRPCErrorResponse, "id"> {
  id: RequestId | null;
}

export type ParsedMessage = { message: Message } | { refusal: ErrorReply };

export function errorReply(id: RequestId | null, message: string, code = INVALID_REQUEST): ErrorReply {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

export const tooLarge = (id: RequestId | null): ErrorReply =>
  errorReply(id, `The request is over the limit of ${mebibytes(MAX_REQUEST_BYTES)}. Send less in one call.`);

const isId = (value: unknown): value is RequestId => typeof value === "string" || Number.isSafeInteger(value);

export const isRequest = (message: Message): message is JSONRPCRequest => "method" in message && "id" in message;

/** The id of the request that this message cancels, if it is a cancellation. */
export function cancelledId(message: Message): RequestId | undefined {
  const cancels = "method" in message && message.method === "notifications/cancelled";
  return cancels && isId(message.params?.requestId) ? message.params.requestId : undefined;
}

/** MCP calls the revisions from 2026-07-28 on modern. They have no handshake: each request names its revision. */
export function isModern(message: Message): boolean {
  return "method" in message && message.params?._meta?.["io.modelcontextprotocol/protocolVersion"] !== undefined;
}

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[ !#-\[\]-~]*")`;
const LABEL = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"`;
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:${LABEL}\s*,\s*)*${ID}\s*,`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:\s*,\s*${LABEL})*\s*\}\s*$`);

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** The id of a message that cannot be parsed, from its first and last bytes: clients put it before or after `params`. */
export function idAtEdges(head: Uint8Array, tail: Uint8Array = new Uint8Array()): RequestId | null {
  const text = (bytes: Uint8Array): string => Buffer.from(bytes).toString();
  const found =
    LEADING_ID.exec(text(head.subarray(0, EDGE_BYTES))) ?? TRAILING_ID.exec(text(tail.subarray(-EDGE_BYTES)));
  const spelled = found?.[1];
  if (spelled === undefined) return null;
  return spelled.startsWith('"') ? spelled.slice(1, -1) : Number(spelled);
}

function envelopeProblem(value: Fields): string | undefined {
  if (value.jsonrpc !== "2.0") return 'jsonrpc must be "2.0"';
  if (typeof value.method !== "string") return "method must be a string";
  if ("id" in value && !isId(value.id)) return "id must be a string or an integer";
  if (!isRecord(value.params ?? {})) return "params must be an object";
}

/** Some clients send a tool's arguments as a string of JSON, or as null when there are none. */
function unquotedArguments(value: unknown): unknown {
  if (typeof value !== "string") return value ?? {};
  return JSON.parse(value.trim() || "{}") ?? {};
}

/** Brings `params` to the shape that the SDK accepts, in place. Throws where that cannot be done. */
function normaliseParams(method: string, params: Fields): void {
  // Belay offers no MCP tasks, and such a server is to ignore what a request says about them.
  delete params.task;
  if (isRecord(params._meta)) {
    delete params._meta["io.modelcontextprotocol/related-task"];
    if (!isId(params._meta.progressToken)) delete params._meta.progressToken;
  } else {
    delete params._meta;
  }
  // Every list fits one page, and the SDK refuses a null cursor.
  delete params.cursor;
  if (method === "initialize" && !isModern({ jsonrpc: "2.0", method, params })) {
    if (typeof params.protocolVersion !== "string") throw new Error("protocolVersion must be a string");
    params.capabilities ??= {};
    params.clientInfo = { name: "", version: "", ...(params.clientInfo as object) };
  }
  if (method !== "tools/call" && method !== "prompts/get") return;
  if (typeof params.name !== "string") throw new Error("name must be a string");
  try {
    params.arguments = unquotedArguments(params.arguments);
  } catch (error) {
    throw new Error(`arguments is a string that is not JSON (${brief(messageOf(error))})`);
  }
  if (!isRecord(params.arguments)) throw new Error("arguments must be an object");
}

function checked(value: unknown): ParsedMessage {
  if (Array.isArray(value))
    return { refusal: errorReply(null, "Batches are not supported. Send one message at a time.") };
  if (!isRecord(value)) return { refusal: errorReply(null, "Invalid request: a message must be a JSON object.") };
  // This is the client's response to a question. Its contents are checked where the answer is used.
  if (!("method" in value) && ("result" in value || "error" in value)) return { message: value as Message };
  const id = isId(value.id) ? value.id : null;
  const problem = envelopeProblem(value);
  if (problem) return { refusal: errorReply(id, `Invalid request: ${problem}.`) };
  const [method, params] = [value.method as string, (value.params ?? {}) as Fields];
  try {
    normaliseParams(method, params);
  } catch (error) {
    return { refusal: errorReply(id, `Invalid params for ${method}: ${messageOf(error)}.`, INVALID_PARAMS) };
  }
  return { message: id === null ? { jsonrpc: "2.0", method, params } : { jsonrpc: "2.0", id, method, params } };
}

export function readMessage(bytes: Uint8Array): ParsedMessage {
  let value: unknown;
  try {
    value = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    const cause = error instanceof TypeError ? "not valid UTF-8" : `not valid JSON (${brief(messageOf(error))})`;
    return { refusal: errorReply(idAtEdges(bytes, bytes), `Parse error: the message is ${cause}.`, PARSE_ERROR) };
  }
  return checked(value);
}
