// A client's connection to one guardian.
import { closeSync, existsSync, openSync, writeSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { signal } from "../../runtime/processes.ts";
import { codeOf, messageOf, Refusal } from "../../runtime/refusal.ts";
import { isPrivateDir, runtimeDir, threadDir } from "../../store/folders.ts";
import { guardianPids, RESTORE_SIGNAL, readAddress, socketPaths } from "../address.ts";
import {
  type ClientMessage,
  type Ending,
  type Greeting,
  type GuardianEvent,
  type GuardianMessage,
  type Methods,
  type OutgoingReplies,
  PROTOCOL,
  type Wait,
} from "../protocol.ts";
import { type Wire, wireHandlers } from "../wire.ts";

/** A guardian that says nothing for this long, though it was asked for its status, is stopped or stuck. */
const SILENCE_MS = 6000;
const TICK_MS = 500;
/** The most that a request may take beyond its wait. Starting a shell with slow rc files is the longest such work. */
const OVERTIME_MS = 90_000;

export class GuardianStuck extends Refusal {
  constructor(threadId: string) {
    super(
      `The process that holds this thread's shells does not answer: it is stopped or stuck, and a command may still be ` +
        `running. Try again, call Initialize for a new thread, or ask the user to run: belay kill ${threadId}`,
    );
  }
}

/** The guardian went away before it answered. */
export class LinkLost extends Error {}

export interface PendingRequest<Result> {
  result: Promise<Result>;
  /** Says that the reply with this output is about to be written. */
  leaving(memo?: unknown): void;
  /** Cancels the request, or says whether the output that it returned reached the model. */
  settle(delivered: boolean, memo?: unknown): void;
}

export interface Link {
  open<M extends keyof Methods>(method: M, params: Methods[M]["params"]): PendingRequest<Methods[M]["result"]>;
  ask<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["result"]>;
  send(message: ClientMessage): void;
  close(): void;
  closed: Promise<void>;
  /** False while it is certain that no background command has ended unannounced. */
  mayHaveEndings: boolean;
}

interface Unanswered {
  answer: PromiseWithResolvers<never>;
  /** Counted down in ticks, so that time in which this process was itself held up does not count. */
  leftMs: number;
}

/** The state of a connection that the socket's handlers and the link share. */
interface Channel {
  threadId: string;
  wire: Wire<ClientMessage>;
  unanswered: Map<number, Unanswered>;
  silentMs: number;
  limitMs: number;
  closed: Promise<void>;
}

/** No real request has this id, so the answer to a ping is dropped like any that nobody waits for. */
const PING = { id: 0, method: "status", params: {} } as const;

/** Gives up on the requests that are past their deadline, and on all of them if the guardian has gone silent. */
function tick(channel: Channel): void {
  const { threadId, wire, unanswered, limitMs } = channel;
  channel.silentMs += TICK_MS;
  if (channel.silentMs === 2 * TICK_MS) wire.send(PING);
  for (const [id, request] of unanswered) {
    request.leftMs -= TICK_MS;
    if (request.leftMs > 0 && channel.silentMs <= limitMs) continue;
    unanswered.delete(id);
    wire.send({ settle: id, delivered: false });
    request.answer.reject(new GuardianStuck(threadId));
  }
}

function waitOf(params: unknown): number {
  const { wait, waitMs, pieces } = params as { wait?: Wait; waitMs?: number; pieces?: string[] };
  // Keys are typed with pauses between them.
  return (wait?.ms ?? waitMs ?? 0) + 150 * (pieces?.length ?? 0);
}

function linkOver(channel: Channel, proof: number): Link {
  const { wire, unanswered, closed } = channel;
  let outgoing: OutgoingReplies = [];
  let [lastId, lost] = [0, false];
  let ticker: Timer | undefined;
  void closed.then(() => {
    lost = true;
    clearInterval(ticker);
    closeSync(proof);
    for (const { answer } of unanswered.values()) answer.reject(new LinkLost("the shell's guardian ended"));
  });

  function expectAnswer(id: number, request: Unanswered): void {
    if (!unanswered.size) channel.silentMs = 0;
    unanswered.set(id, request);
    ticker ??= setInterval(() => {
      if (unanswered.size) return tick(channel);
      clearInterval(ticker);
      ticker = undefined;
    }, TICK_MS);
  }

  const open: Link["open"] = (method, params) => {
    const id = ++lastId;
    const answer = Promise.withResolvers<never>();
    if (lost) answer.reject(new LinkLost("the shell's guardian ended"));
    else expectAnswer(id, { answer, leftMs: waitOf(params) + OVERTIME_MS });
    wire.send({ id, method, params, expires: Date.now() + channel.limitMs - channel.silentMs });
    return {
      result: answer.promise,
      leaving(memo) {
        outgoing.push({ settle: id, memo });
        try {
          if (!lost) writeSync(proof, `${JSON.stringify(outgoing)}\n`, 0);
        } catch {
          // On a full disk, the output is repeated if the server is killed just now.
        }
      },
      settle(delivered, memo) {
        outgoing = outgoing.filter(({ settle }) => settle !== id);
        wire.send({ settle: id, delivered, memo });
      },
    };
  };
  const ask: Link["ask"] = (method, params) => open(method, params).result;
  return { open, ask, send: wire.send, close: wire.close, closed, mayHaveEndings: true };
}

function createProof(greeting: Greeting, socket: string): number {
  if (greeting.protocol > PROTOCOL) {
    throw new Refusal("This thread's shells were started by a newer Belay. Restart the client, or call Initialize.");
  }
  try {
    return openSync(join(dirname(socket), basename(greeting.proof)), "wx", 0o600);
  } catch (error) {
    throw new Refusal(`This thread's shells cannot be reached: ${messageOf(error)}. Call Initialize for a new thread.`);
  }
}

type EventHandler = (event: GuardianEvent) => void;

async function connectTo(path: string, threadId: string, onEvent: EventHandler, limitMs: number) {
  const greeted = Promise.withResolvers<Greeting | undefined>();
  const closed = Promise.withResolvers<void>();
  const opened = Promise.withResolvers<Channel>();
  let link: Link | undefined;
  const socket = wireHandlers<GuardianMessage, ClientMessage>((wire) => {
    const channel: Channel = { threadId, wire, unanswered: new Map(), silentMs: 0, limitMs, closed: closed.promise };
    opened.resolve(channel);
    return {
      message(message) {
        channel.silentMs = 0;
        if ("protocol" in message) return greeted.resolve(message);
        if ("event" in message) {
          if (link && message.event === "ended" && message.background) link.mayHaveEndings = true;
          return onEvent(message);
        }
        const answer = channel.unanswered.get(message.id)?.answer;
        channel.unanswered.delete(message.id);
        if (message.error === undefined) answer?.resolve(message.result as never);
        else answer?.reject(new Refusal(message.error));
      },
      garbage: wire.close,
      closed() {
        greeted.resolve(undefined);
        closed.resolve();
      },
    };
  });
  try {
    await Bun.connect({ unix: path, socket });
  } catch (error) {
    if (["ENOENT", "ECONNREFUSED", "ECONNRESET", "ENOTSOCK"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
  const channel = await opened.promise;
  const late = setTimeout(() => greeted.reject(new GuardianStuck(threadId)), limitMs);
  try {
    const greeting = await greeted.promise;
    if (!greeting) return undefined;
    link = linkOver(channel, createProof(greeting, path));
    link.send({ proved: true });
    return link;
  } catch (error) {
    channel.wire.close();
    throw error;
  } finally {
    clearTimeout(late);
  }
}

/** Connects to the thread's guardian, if it has one. `limitMs` is how long that may be silent before it counts as stuck. */
export async function connectGuardian(
  threadId: string,
  onEvent: EventHandler = () => {},
  limitMs: number = SILENCE_MS,
): Promise<Link | undefined> {
  // This refuses a runtime folder that is not private.
  runtimeDir();
  for (const deadline = performance.now() + limitMs; ; await Bun.sleep(20)) {
    for (const path of socketPaths(threadId)) {
      const link =
        existsSync(path) && isPrivateDir(dirname(path)) && (await connectTo(path, threadId, onEvent, limitMs));
      if (link) return link;
    }
    // If the guardian is alive, a cleaner has removed its socket.
    const pid = readAddress(threadDir(threadId))?.pid;
    if (!pid || !guardianPids(threadId, pid).length) return undefined;
    if (performance.now() > deadline) throw new GuardianStuck(threadId);
    signal(pid, RESTORE_SIGNAL);
  }
}

/** The background commands that have ended unannounced, if any. They are given again unless they are settled as delivered. */
export async function takeEndings(
  link: Link,
): Promise<{ endings: Ending[]; settle(delivered: boolean): void } | undefined> {
  if (!link.mayHaveEndings) return undefined;
  link.mayHaveEndings = false;
  const pending = link.open("endings", {});
  // A guardian of the first release does not know the method, and a notice is never worth a failed call.
  const { endings, more } = await pending.result.catch(() => ({ endings: [], more: false }));
  link.mayHaveEndings ||= more;
  if (!endings.length) return undefined;
  return {
    endings,
    settle(delivered) {
      link.mayHaveEndings ||= !delivered;
      pending.settle(delivered);
    },
  };
}
