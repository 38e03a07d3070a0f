// A guardian's socket: who is served, and how their messages reach the shells.
import { linkSync, lstatSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { codeOf, messageOf } from "../../runtime/refusal.ts";
import { type ClientMessage, type GuardianMessage, PROTOCOL } from "../protocol.ts";
import { type Listener, type Wire, wireHandlers } from "../wire.ts";
import { keepUnsure, type Request } from "./delivery.ts";
import { reviewLife, shutDown } from "./life.ts";
import { METHODS } from "./methods.ts";
import { closeProof, takeProof } from "./proof.ts";
import { type Client, createGuardian, type Guardian, wake } from "./state.ts";
import { leave, personTypes, redraw, resizePane } from "./viewers.ts";

const PROOF_MS = 10_000;

function accept(guardian: Guardian, wire: Wire<GuardianMessage>): Listener<ClientMessage> {
  const client: Client = { wire, holds: false };
  const requests = new Map<number, Request & { answered: boolean }>();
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

  async function answer({ id, method, params }: Extract<ClientMessage, { id: number }>): Promise<void> {
    const request = { cancelled: false, answered: false, onSettle: [] };
    requests.set(id, request);
    try {
      if (!Object.hasOwn(METHODS, method)) throw new Error(`This thread's guardian is too old for ${method}.`);
      wire.send({ id, result: await METHODS[method](params as never, { guardian, client, request }) });
    } catch (error) {
      wire.send({ id, error: messageOf(error) });
      request.cancelled = true;
    }
    request.answered = true;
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
      if (client.holds) guardian.heldAt = Date.now();
      reviewLife(guardian);
    },
  };
}

const inode = (path: string): number | undefined => lstatSync(path, { throwIfNoEntry: false })?.ino;

/** Gives the socket its public name, unless a live guardian has that. Two servers may start one at the same time. */
async function publish(bound: string, socket: string): Promise<boolean> {
  for (;;) {
    try {
      linkSync(bound, socket);
      return true;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
    const stale = inode(socket);
    const rival = await Bun.connect({ unix: socket, socket: { data() {} } }).catch(() => undefined);
    if (rival) return false;
    if (inode(socket) === stale) rmSync(socket, { force: true });
  }
}

/** Resolves once a guardian is listening at `socket`: this one if it gives true. */
export async function serveGuardian(socket: string, folder: string): Promise<boolean> {
  const guardian = createGuardian(socket, folder);
  const bound = join(dirname(socket), `${randomId(6)}.new`);
  Bun.listen({ unix: bound, socket: wireHandlers<ClientMessage, GuardianMessage>((wire) => accept(guardian, wire)) });
  const own = inode(bound);
  const published = await publish(bound, socket).finally(() => rmSync(bound));
  if (!published) return false;
  const clearLaunches = (): void => rmSync(socket.replace(/\.sock$/, ""), { recursive: true, force: true });
  // A guardian that was killed leaves its shells' start-up files behind.
  clearLaunches();
  guardian.unlisten = () => {
    if (inode(socket) !== own) return;
    rmSync(socket, { force: true });
    clearLaunches();
  };
  process.on("SIGTERM", () => void shutDown(guardian, "the guardian was told to end"));
  // One failed request must not cost the thread its shells.
  process.on("uncaughtException", () => {});
  process.on("unhandledRejection", () => {});
  reviewLife(guardian);
  return true;
}
