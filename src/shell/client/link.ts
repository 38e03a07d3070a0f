// A client's connection to one guardian.
import { closeSync, openSync, writeSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, Refusal } from "../../runtime/refusal.ts";
import {
  type ClientMessage,
  type Greeting,
  type GuardianEvent,
  type GuardianMessage,
  type Leaving,
  type Methods,
  PROTOCOL,
  socketPath,
} from "../protocol.ts";
import { type Wire, wireHandlers } from "../wire.ts";

const GREETING_MS = 10_000;

/** The guardian went away before it answered. */
export class LinkLost extends Error {}

export interface Pending<Result> {
  result: Promise<Result>;
  /** Says that the reply with this output is about to be written. */
  leaving(memo?: unknown): void;
  /** Cancels the request, or says whether the output that it returned reached the model. */
  settle(delivered: boolean, memo?: unknown): void;
}

export interface Link {
  open<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Pending<Methods[M]["result"]>;
  ask<M extends keyof Methods>(method: M, params: Methods[M]["params"]): Promise<Methods[M]["result"]>;
  send(message: ClientMessage): void;
  close(): void;
  closed: Promise<void>;
}

type Waiting = Map<number, PromiseWithResolvers<never>>;

function linkOver(wire: Wire<ClientMessage>, waiting: Waiting, closed: Promise<void>, proof: number): Link {
  let leaving: Leaving = [];
  let lastId = 0;
  let lost = false;
  void closed.then(() => {
    lost = true;
    closeSync(proof);
    for (const { reject } of waiting.values()) reject(new LinkLost("the shell's guardian ended"));
  });
  const open: Link["open"] = (method, params) => {
    const id = ++lastId;
    const answer = Promise.withResolvers<never>();
    if (lost) answer.reject(new LinkLost("the shell's guardian ended"));
    else waiting.set(id, answer);
    wire.send({ id, method, params });
    return {
      result: answer.promise,
      leaving(memo) {
        leaving.push({ settle: id, memo });
        try {
          if (!lost) writeSync(proof, `${JSON.stringify(leaving)}\n`, 0);
        } catch {
          // On a full disk, a kill just now repeats the output.
        }
      },
      settle(delivered, memo) {
        leaving = leaving.filter(({ settle }) => settle !== id);
        wire.send({ settle: id, delivered, memo });
      },
    };
  };
  return { open, ask: (method, params) => open(method, params).result, send: wire.send, close: wire.close, closed };
}

function prove(greeting: Greeting, path: string): number {
  if (greeting.protocol > PROTOCOL) {
    throw new Refusal("This thread's shells were started by a newer Belay. Restart the client, or call Initialize.");
  }
  return openSync(join(dirname(path), basename(greeting.proof)), "wx", 0o600);
}

/** Connects to the thread's guardian. Gives nothing if there is none. */
export async function connectGuardian(
  threadId: string,
  onEvent: (event: GuardianEvent) => void = () => {},
): Promise<Link | undefined> {
  const path = socketPath(threadId);
  const waiting: Waiting = new Map();
  const greeted = Promise.withResolvers<Greeting | undefined>();
  const closed = Promise.withResolvers<void>();
  const opened = Promise.withResolvers<Wire<ClientMessage>>();
  const socket = wireHandlers<GuardianMessage, ClientMessage>((wire) => {
    opened.resolve(wire);
    return {
      message(message) {
        if ("protocol" in message) return greeted.resolve(message);
        if ("event" in message) return onEvent(message);
        const answer = waiting.get(message.id);
        waiting.delete(message.id);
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
  const wire = await opened.promise;
  const silent = `The guardian of thread ${threadId} does not answer. Try again, or call Initialize for a new thread.`;
  const late = setTimeout(() => greeted.reject(new Refusal(silent)), GREETING_MS);
  try {
    const greeting = await greeted.promise;
    if (!greeting) return undefined;
    const link = linkOver(wire, waiting, closed.promise, prove(greeting, path));
    link.send({ proved: true });
    return link;
  } catch (error) {
    wire.close();
    throw error;
  } finally {
    clearTimeout(late);
  }
}
