// Systems without inotify: one recursive `fs.watch`. Its events come late, so `take` touches a barrier file outside
// the workspace and waits for that event, which is behind all earlier ones.
import { type FSWatcher, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { privateDir, stateDir } from "../../store/folders.ts";
import type { Watcher } from "./watcher.ts";

const BARRIER_MS = 1000;

export function watchRecursive(root: string, mostNamed: number): Watcher {
  const barriers = privateDir(stateDir("barriers"));
  let handles: FSWatcher[] = [];
  let named: Set<string> | undefined;
  let last: string | undefined;
  let awaited: { name: string; arrive(seen: boolean): void } | undefined;

  function onEvent(_kind: string, name: string | null): void {
    // A missing name means overflow, and a replacement character a name that cannot be found again.
    if (!name || name.includes("\ufffd") || (named && named.size > mostNamed)) named = undefined;
    last = join(root, name ?? "");
    named?.add(last);
  }

  function close(): void {
    for (const handle of handles) handle.close();
    handles = [];
  }

  function open(): void {
    close();
    try {
      handles.push(watch(root, { recursive: true, persistent: false }, onEvent));
      handles.push(
        watch(barriers, { persistent: false }, (_kind, name) => name === awaited?.name && awaited.arrive(true)),
      );
      for (const handle of handles) handle.on("error", () => onEvent("error", null));
      named = new Set();
    } catch {
      named = undefined;
    }
  }

  async function barrier(): Promise<boolean> {
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const name = randomId(12);
    awaited = { name, arrive: resolve };
    const late = setTimeout(resolve, BARRIER_MS, false);
    try {
      writeFileSync(join(barriers, name), "");
      return await promise;
    } finally {
      clearTimeout(late);
      rmSync(join(barriers, name), { force: true });
    }
  }

  async function take(): Promise<Set<string> | undefined> {
    // Twice, since the two watches may be told of one batch of events in either order.
    const taken = named && (await barrier()) && (await barrier()) ? named : undefined;
    // Bun drops an event that repeats the one before it, so that path is always looked at again.
    if (taken) named = new Set(last ? [last] : []);
    else open();
    return taken;
  }

  open();
  return { add() {}, remove() {}, drain() {}, take, close, state: "watching" };
}
