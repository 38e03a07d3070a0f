// A guardian's connections: who is served, and how their messages reach the shells.
//
// A sandboxed command can connect to a socket, but cannot write to the folder that it is in. So a client is served only
// after it has created a file there, the proof, under a name that the guardian chooses.

import { closeSync, openSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { collectWhenIdle } from "../../runtime/idle.ts";
import { randomId } from "../../runtime/ids.ts";
import { messageOf, Refusal } from "../../runtime/refusal.ts";
import { type ClientMessage, type GuardianMessage, type OutgoingReplies, PROTOCOL } from "../protocol.ts";
import { type Wire, type WireListener, wireHandlers } from "../wire.ts";
import { keepUnsure } from "./delivery.ts";
import { endIfUnused, stopGuardian } from "./life.ts";
import { METHODS } from "./methods.ts";
import { stayReachable } from "./socket.ts";
import {
  createGuardian,
  type Guardian,
  type GuardianClient,
  type GuardianRequest,
  reportError,
  wake,
} from "./state.ts";
import { leave, personTypes, redraw, resizePane } from "./viewers.ts";

const PROOF_MS = 10_000;

/** Opens the proof and removes its name. Nothing if the client did not make it. */
function takeProof(path: string): number | undefined {
  try {
    return openSync(path, "r");
  } catch {
    return undefined;
  } finally {
    rmSync(path, { force: true });
  }
}

/** Returns what the client wrote there last. */
function closeProof(fd: number): OutgoingReplies {
  try {
    return JSON.parse(readFileSync(fd, "utf8").split("\n")[0] || "[]");
  } catch {
    return [];
  } finally {
    closeSync(fd);
  }
}

function accept(guardian: Guardian, wire: Wire<GuardianMessage>): WireListener<ClientMessage> {
  const client: GuardianClient = { wire, keepsAlive: false };
  const requests = new Map<number, GuardianRequest & { answered: boolean }>();
  const proof = `proof-${randomId(12)}`;
  const proofPath = join(dirname(guardian.socket), proof);
  let proofFd: number | undefined;
  const drop = (reason: string): void => {
    wire.send({ event: "closed", reason });
    wire.close();
  };
  const unproved = setTimeout(drop, PROOF_MS, "no proof came");
  wire.send({ protocol: PROTOCOL, proof });

  function settle(id: number, delivered: boolean, memo?: unknown): void {
    const request = requests.get(id);
    if (!request) return;
    request.cancelled = !delivered;
    if (request.answered) {
      requests.delete(id);
      for (const action of request.onSettle) action(delivered, memo);
    }
    wake(guardian);
  }

  async function answer({
    id,
    method,
    params,
    expires = Infinity,
  }: Extract<ClientMessage, { id: number }>): Promise<void> {
    const request = { cancelled: false, answered: false, onSettle: [] };
    requests.set(id, request);
    try {
      if (!Object.hasOwn(METHODS, method)) throw new Refusal(`This thread's guardian is too old for ${method}.`);
      if (Date.now() > expires) throw new Refusal("The thread's guardian was held up, and did nothing. Try again.");
      wire.send({ id, result: await METHODS[method](params as never, { guardian, client, request }) });
    } catch (error) {
      if (!(error instanceof Refusal)) reportError(guardian, error);
      wire.send({ id, error: messageOf(error) });
      request.cancelled = true;
    }
    request.answered = true;
    // Only after a delivery, since an open page asks for the status every second.
    if (request.onSettle.length) collectWhenIdle();
    if (request.cancelled || !request.onSettle.length) settle(id, false);
  }

  function admit(): void {
    clearTimeout(unproved);
    proofFd = takeProof(proofPath);
    if (proofFd === undefined) drop("the client cannot write to the runtime folder");
    else guardian.clients.add(client);
  }

  return {
    message(message) {
      const pane = client.viewing?.pane;
      if (!guardian.clients.has(client)) admit();
      else if ("method" in message) void answer(message);
      else if ("settle" in message) settle(message.settle, message.delivered, message.memo);
      else if ("keys" in message && pane) personTypes(pane, message.keys);
      else if ("resize" in message && pane) resizePane(pane, ...message.resize);
    },
    garbage: () => drop("that is not the guardian's protocol"),
    drained: () => void (client.viewing?.behind && redraw(client)),
    closed() {
      clearTimeout(unproved);
      guardian.clients.delete(client);
      const leaving = proofFd === undefined ? [] : closeProof(proofFd);
      const kept = keepUnsure(
        guardian,
        leaving.flatMap(({ settle }) => requests.get(settle) ?? []),
      );
      for (const { settle: id, memo } of leaving) settle(id, kept, memo);
      for (const id of requests.keys()) settle(id, false);
      rmSync(proofPath, { force: true });
      leave(client);
      if (client.keepsAlive) guardian.usedAt = Date.now();
      endIfUnused(guardian);
    },
  };
}

/** Resolves once the thread has a guardian that listens: this one if it gives true. */
export async function serveGuardian(socket: string, folder: string): Promise<boolean> {
  const guardian = createGuardian(socket, folder);
  const handlers = wireHandlers<ClientMessage, GuardianMessage>((wire) => accept(guardian, wire));
  const onReplaced = (): void => void stopGuardian(guardian, "another guardian has taken over the thread");
  if (!(await stayReachable(guardian, handlers, onReplaced))) return false;
  process.on("SIGTERM", () => void stopGuardian(guardian, "the guardian was told to end"));
  // One failed request must not cost the thread its shells.
  process.on("uncaughtException", (error) => reportError(guardian, error));
  process.on("unhandledRejection", (error) => reportError(guardian, error));
  endIfUnused(guardian);
  return true;
}
