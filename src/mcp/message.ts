// Reads one JSON-RPC message for either transport. The SDK drops in silence what it cannot read; this names the cause.

import type { JSONRPCErrorResponse, JSONRPCMessage, JSONRPCRequest } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import { isRecord } from "../tools/arguments.ts";

export type Id = string | number;
export type Message = JSONRPCMessage;
export type Fields = Record<string, unknown>;

export const MAX_REQUEST_BYTES = 32 * 2 ** 20;
/** How much of each end of an unreadable message is searched for its id. */
export const EDGE_BYTES = 1024;

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
const INVALID_PARAMS = -32602;

/** An error reply to a message that never reaches the SDK. Its id is null where that cannot be told. */
export interface Fault extends Omit<JSONRPCErrorResponse, "id"> {
  id: Id | null;
}

export type Reading = { message: Message } | { fault: Fault };

export function fault(id: Id | null, message: string, code = INVALID_REQUEST): Fault {
  return { jsonrpc: "2.0", id, error: { code, message } };
}

export const tooLarge = (id: Id | null): Fault =>
  fault(id, `The request is over the limit of ${MAX_REQUEST_BYTES / 2 ** 20} MiB. Send less in one call.`);

const isId = (value: unknown): value is Id => typeof value === "string" || Number.isSafeInteger(value);

export const isRequest = (message: Message): message is JSONRPCRequest => "method" in message && "id" in message;

/** The id of the request that this message cancels, if it is a cancellation. */
export function cancelledId(message: Message): Id | undefined {
  const cancels = "method" in message && message.method === "notifications/cancelled";
  return cancels && isId(message.params?.requestId) ? message.params.requestId : undefined;
}

/** From revision 2026-07-28 on there is no handshake: each request names its revision. */
export function namesRevision(message: Message): boolean {
  return "method" in message && message.params?._meta?.["io.modelcontextprotocol/protocolVersion"] !== undefined;
}

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[ !#-\[\]-~]*")`;
const LABEL = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"`;
const LEADING_ID = new RegExp(String.raw`^\s*\{\s*(?:${LABEL}\s*,\s*)*${ID}\s*,`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:\s*,\s*${LABEL})*\s*\}\s*$`);

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** The id of a message that cannot be parsed, from its first and last bytes: clients put it before or after `params`. */
export function idAtEdges(head: Uint8Array, tail: Uint8Array = new Uint8Array()): Id | null {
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
function mendParams(method: string, params: Fields): void {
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
  if (method === "initialize" && !namesRevision({ jsonrpc: "2.0", method, params })) {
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

function checked(value: unknown): Reading {
  if (Array.isArray(value)) return { fault: fault(null, "Batches are not supported. Send one message at a time.") };
  if (!isRecord(value)) return { fault: fault(null, "Invalid request: a message must be a JSON object.") };
  // The client's answer to a question of ours. One that is malformed counts as no answer.
  if (!("method" in value) && ("result" in value || "error" in value)) return { message: value as Message };
  const id = isId(value.id) ? value.id : null;
  const problem = envelopeProblem(value);
  if (problem) return { fault: fault(id, `Invalid request: ${problem}.`) };
  const [method, params] = [value.method as string, (value.params ?? {}) as Fields];
  try {
    mendParams(method, params);
  } catch (error) {
    return { fault: fault(id, `Invalid params for ${method}: ${messageOf(error)}.`, INVALID_PARAMS) };
  }
  return { message: id === null ? { jsonrpc: "2.0", method, params } : { jsonrpc: "2.0", id, method, params } };
}

export function readMessage(bytes: Uint8Array): Reading {
  let value: unknown;
  try {
    value = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    const cause = error instanceof TypeError ? "not valid UTF-8" : `not valid JSON (${brief(messageOf(error))})`;
    return { fault: fault(idAtEdges(bytes, bytes), `Parse error: the message is ${cause}.`, PARSE_ERROR) };
  }
  return checked(value);
}
