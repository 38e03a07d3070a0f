// Keeps open pages up to date. The server polls and pushes, since a browser slows the timers of a tab in the background,
// and that is when its title must show a held call. With no page open, nothing is polled.
import { homedir } from "node:os";
import { listGrants, listSignIns } from "../app/sign-ins.ts";
import { messageOf } from "../runtime/refusal.ts";
import { askReview } from "../views/calls.ts";
import type { PageKeys } from "./keys.ts";
import type { LiveState } from "./protocol.ts";
import type { PageSocket, SocketListener } from "./terminal.ts";

/** Each is polled by itself, so that a stuck guardian does not delay a held call. */
const PARTS = {
  version: { everyMs: 250, read: () => askReview({}, "version", {}) },
  held: { everyMs: 500, read: (principal?: string) => askReview({ principal }, "held", {}) },
  projects: { everyMs: 1000, read: (principal?: string) => askReview({ principal }, "projects", {}) },
  signIns: { everyMs: 1000, read: (principal?: string) => (principal ? [] : listSignIns()) },
  grants: { everyMs: 2000, read: (principal?: string) => (principal ? [] : listGrants()) },
};

type PartName = keyof typeof PARTS;
const NAMES = Object.keys(PARTS) as PartName[];

export interface LiveUpdates {
  listen(socket: PageSocket<Partial<LiveState>>): SocketListener;
  /** Looks at once, after the page itself has changed something. */
  refresh(): void;
}

/** With `principal`, the page was started from that one's shell. */
export function createLiveUpdates(keys: PageKeys, principal?: string): LiveUpdates {
  const sockets = new Set<PageSocket<Partial<LiveState>>>();
  const reading = new Set<PartName>();
  const problems = new Map<PartName, string>();
  let known: Partial<LiveState> = {};
  let timers: Timer[] = [];

  function publish(name: keyof LiveState, value: unknown): void {
    if (Bun.deepEquals(known[name], value)) return;
    known = { ...known, [name]: value };
    for (const socket of sockets) socket.send({ [name]: value });
  }

  async function poll(name: PartName): Promise<void> {
    if (reading.has(name)) return;
    reading.add(name);
    try {
      publish(name, await PARTS[name].read(principal));
      problems.delete(name);
    } catch (error) {
      problems.set(name, messageOf(error));
    }
    reading.delete(name);
    publish("problems", [...new Set(problems.values())]);
  }

  const refresh = (): void => NAMES.forEach(poll);

  return {
    refresh,
    listen(socket) {
      if (!sockets.size) {
        known = {};
        timers = NAMES.map((name) => setInterval(poll, PARTS[name].everyMs, name));
      }
      sockets.add(socket);
      const { code, startClock } = keys.newCode();
      socket.send({ ...known, reloadCode: code, viewOnly: Boolean(principal), home: homedir() });
      refresh();
      return {
        closed() {
          startClock();
          sockets.delete(socket);
          if (!sockets.size) timers.forEach(clearInterval);
        },
      };
    },
  };
}
