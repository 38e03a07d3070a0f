// MCP on stdin and stdout. The SDKs' own transports close on a large message, copy it over and over, and answer
// nothing that they cannot parse, so both generations are connected to this one.
import type { Connection } from "../app/context.ts";
import { drainAndExit } from "./ending.ts";
import { type Exchange, leaving, openExchange } from "./exchange.ts";
import { clientFrom, quickWelcome } from "./handshake.ts";
import { lineReader } from "./lines.ts";
import { cancelledId, fault, type Id, isRequest, type Message, namesRevision } from "./message.ts";
import { recover } from "./recovery.ts";

/** How long the requests already received get, once the client has closed stdin or sent SIGTERM. */
const GRACE_MS = 3000;
/** Recovery waits this long for a client to speak first. */
const SILENCE_MS = 100;

type Era = "classic" | "modern";

/** As much of the SDKs' `Transport` as they need. */
interface Wire {
  start(): Promise<void>;
  close(): Promise<void>;
  send(message: object): Promise<void>;
  onmessage?: (message: never) => void;
}

export async function serveStdio(connection: Connection): Promise<void> {
  const stdout = Bun.stdout.writer();
  const exchanges = new Map<Id, Exchange>();
  const exchangeOf = (id: Id): Exchange => exchanges.get(id) as Exchange;
  const wires: Partial<Record<Era, Promise<Wire>>> = {};
  let era: Era = "classic";
  let client = clientFrom();

  const end = (graceMs: number): Promise<never> => drainAndExit(() => [...exchanges.values()], graceMs);

  async function write(message: object, exchange?: Exchange): Promise<void> {
    try {
      const line = `${JSON.stringify(message)}\n`;
      leaving(exchange);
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

  async function connect(to: Era): Promise<Wire> {
    const wire: Wire = { start: async () => {}, close: async () => {}, send };
    if (to === "modern") (await import("./modern.ts")).serveModernStdio({ connection, exchangeOf }, wire as never);
    else await (await import("./server.ts")).createServer(connection, () => client, exchangeOf).connect(wire as never);
    void recover();
    return wire;
  }

  function wire(): Promise<Wire> {
    const connected = wires[era] ?? connect(era);
    wires[era] = connected;
    return connected;
  }

  function receive(message: Message): unknown {
    const cancelled = exchanges.get(cancelledId(message) as Id);
    if (cancelled) return cancelled.abandon();
    if (isRequest(message)) {
      const { id, method, params } = message;
      if (exchanges.has(id)) return write(fault(id, "Invalid request: its id is that of a request still running."));
      if (namesRevision(message)) era = "modern";
      else if (method === "initialize") {
        era = "classic";
        client = clientFrom(params?.clientInfo, params?.capabilities);
        const result = quickWelcome(params?.protocolVersion, connection.settings);
        if (result) return write({ jsonrpc: "2.0", id, result }).then(wire);
      }
      // A subscription has no reply to wait for.
      if (method !== "subscriptions/listen") exchanges.set(id, openExchange());
    }
    return wire().then(({ onmessage }) => onmessage?.(message as never));
  }

  const feed = lineReader((reading) => ("fault" in reading ? write(reading.fault) : receive(reading.message)));
  // Whatever a library prints must stay out of the protocol.
  console.log = console.info = console.debug = console.error;
  process.once("SIGTERM", () => end(GRACE_MS));
  setTimeout(recover, SILENCE_MS);
  try {
    for await (const chunk of Bun.stdin.stream()) feed(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    feed(Buffer.from("\n"));
  } finally {
    await end(GRACE_MS);
  }
}
