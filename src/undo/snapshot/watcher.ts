// Learns which paths of a workspace may have changed, in the best way that the system offers.
import { statfsSync } from "node:fs";
import { watchInotify } from "./watch-inotify.ts";
import { watchRecursive } from "./watch-recursive.ts";

export interface Watcher {
  /** Call this before listing the folder, so that nothing falls between the two. */
  add(folder: string): void;
  remove(folder: string): void;
  /** The paths named since the last call, up to this moment. Without them, everything must be scanned. */
  take(): Promise<Set<string> | undefined>;
  /** Keeps the system's queue from overflowing. */
  drain(): void;
  close(): void;
  state: "watching" | "scanning" | "exhausted";
}

/** Past this many, a scan is as quick and needs no memory. */
const MOST_NAMED = 50_000;

/** NFS, SMB (three kinds), FUSE, 9P and DrvFs (WSL's Windows drives), VirtualBox: others' writes raise no event. */
const REMOTE_TYPES = [0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x53464846, 0x786f4256];

/** Waiting for macOS's events takes a fixed time, in which a workspace this small is scanned. */
const SCANNED_PATHS = 5000;

const nothing = (): void => {};

function scanner(): Watcher {
  const take = async (): Promise<undefined> => undefined;
  return { add: nothing, remove: nothing, drain: nothing, close: nothing, take, state: "scanning" };
}

function isRemote(root: string): boolean {
  try {
    return REMOTE_TYPES.includes(statfsSync(root).type >>> 0);
  } catch {
    return false;
  }
}

export function watcherKind(root: string, paths: number): string {
  if (process.env.BELAY_WATCHER) return process.env.BELAY_WATCHER;
  if (process.platform === "linux") return isRemote(root) ? "scan" : "inotify";
  return paths > SCANNED_PATHS ? "recursive" : "scan";
}

export function startWatcher(root: string, kind: string): Watcher {
  if (kind === "inotify") return watchInotify(MOST_NAMED);
  return kind === "recursive" ? watchRecursive(root, MOST_NAMED) : scanner();
}
