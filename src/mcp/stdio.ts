// MCP on stdin and stdout. The SDKs' own transports close on a large message, copy it over and over, and do not answer
// what they cannot parse, so both SDKs are connected to this one.
import type { Connection } from "../app/context.ts";
import { lazy } from "../runtime/resources.ts";
import { beforeReply, type Exchange, openExchange, shutDown } from "./exchange.ts";
import { recoverEdits } from "./handlers.ts";
import { clientProfile } from "./handshake.ts";
import {
  cancelledId,
  EDGE_BYTES,
  errorReply,
  idAtEdges,
  isModern,
  isRequest,
  MAX_REQUEST_BYTES,
  type Message,
  type ParsedMessage,
  type RequestId,
  readMessage,
  tooLarge,
} from "./message.ts";

/** How long the requests already received get, once the client has closed stdin or sent SIGTERM. */
const GRACE_MS = 3000;
/** Recovery waits this long, or for the first call, so that it does not hold up the handshake. */
const HANDSHAKE_MS = 100;
const NEWLINE = 0x0a;

const isBlank = (line: Uint8Array): boolean => line.every((byte) => byte <= 0x20);

/**
 * Cuts a byte stream into messages, one a line, in linear time and bounded memory, and gives the function to feed chunks
 * to. A line over `limit` is refused as soon as its id is known, and the rest of it is skipped.
 */
export function lineReader(
  onLine: (parsed: ParsedMessage) => void,
  limit = MAX_REQUEST_BYTES,
): (chunk: Buffer) => void {
  let parts: Uint8Array[] = [];
  let size = 0;
  let refused = false;

  function add(part: Uint8Array): void {
    const fitted = size <= limit;
    size += part.length;
    parts.push(part);
    if (size <= limit) return;
    const id = fitted ? idAtEdges(Buffer.concat(parts, EDGE_BYTES)) : null;
    if (id !== null) {
      refused = true;
      onLine({ refusal: tooLarge(id) });
    }
    parts = [Buffer.concat(parts).subarray(-EDGE_BYTES)];
  }

  function finish(): void {
    const line = Buffer.concat(parts);
    if (size <= limit && !isBlank(line)) onLine(readMessage(line));
    if (size > limit && !refused) onLine({ refusal: tooLarge(idAtEdges(new Uint8Array(), line)) });
    [parts, size, refused] = [[], 0, false];
  }

  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      finish();
      start = end + 1;
    }
    if (start < chunk.length) add(chunk.subarray(start));
  };
}

/** The part of `Transport` that both SDKs need. */
interface SdkTransport {
  start(): Promise<void>;
  close(): Promise<void>;
  send(message: object): Promise<void>;
  onmessage?: (message: never) => void;
}

export async function serveStdio(connection: Connection): Promise<void> {
  const stdout = Bun.stdout.writer();
  const exchanges = new Map<RequestId, Exchange>();
  const exchangeOf = (id: RequestId): Exchange => exchanges.get(id) as Exchange;
  let client = clientProfile();

  const end = (graceMs: number): Promise<never> => shutDown(() => [...exchanges.values()], graceMs);

  async function write(message: object, exchange?: Exchange): Promise<void> {
    try {
      const line = `${JSON.stringify(message)}\n`;
      beforeReply(exchange);
      await Promise.all([stdout.write(line), stdout.flush()]);
      exchange?.deliver();
    } catch {
      exchange?.abandon();
      await end(0);
    }
  }

  async function send(message: Message): Promise<void> {
    if ("method" in message || message.id === undefined) return write(message);
    const exchange = exchanges.get(message.id);
    if (!exchange?.signal.aborted) await write(message, exchange);
    exchanges.delete(message.id);
  }

  const newTransport = (): SdkTransport => ({ start: async () => {}, close: async () => {}, send });

  // Each SDK is loaded by the first message that needs it.
  const legacySdk = lazy(async () => {
    const { serveLegacy, takeAnswer } = await import("./legacy.ts");
    const transport = newTransport();
    await serveLegacy({ connection, client: () => client, exchangeOf }, transport as never);
    return (message: Message) =>
      "method" in message ? transport.onmessage?.(message as never) : takeAnswer(connection, message);
  });
  const modernSdk = lazy(async () => {
    const transport = newTransport();
    (await import("./modern.ts")).serveModernStdio({ connection, exchangeOf }, transport as never);
    return (message: Message) => transport.onmessage?.(message as never);
  });
  let sdk = legacySdk;

  function receive(message: Message): unknown {
    const cancelled = exchanges.get(cancelledId(message) as RequestId);
    if (cancelled) return cancelled.abandon();
    if (isRequest(message)) {
      const { id, method, params } = message;
      if (exchanges.has(id))
        return write(errorReply(id, "Invalid request: its id is that of a request still running."));
      if (isModern(message)) sdk = modernSdk;
      else if (method === "initialize") {
        sdk = legacySdk;
        client = clientProfile(params?.clientInfo, params?.capabilities);
      }
      // A subscription has no reply to wait for.
      if (method !== "subscriptions/listen") exchanges.set(id, openExchange());
    }
    return sdk().then((handOver) => handOver(message));
  }

  const feed = lineReader((parsed) => ("refusal" in parsed ? write(parsed.refusal) : receive(parsed.message)));
  // Whatever a library prints must stay out of the protocol.
  console.log = console.info = console.debug = console.error;
  process.once("SIGTERM", () => end(GRACE_MS));
  setTimeout(recoverEdits, HANDSHAKE_MS);
  try {
    for await (const chunk of Bun.stdin.stream()) feed(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    feed(Buffer.from("\n"));
  } finally {
    await end(GRACE_MS);
  }
}
