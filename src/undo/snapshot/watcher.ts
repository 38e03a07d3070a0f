// Learns which paths of a folder may have changed. Only Linux's events are trusted, since Linux says when it has lost
// some. On every other system, and on network disks, the folder is scanned.
import { statfsSync } from "node:fs";
import { LINUX } from "../../runtime/platform.ts";
import { type Watcher, watchInotify } from "./watch-inotify.ts";

export type { Watcher };

export type WatcherKind = "inotify" | "scan";

/** NFS, SMB (three kinds), FUSE, 9P and DrvFs (WSL's Windows drives), VirtualBox. Others' writes raise no event there. */
const REMOTE_TYPES = [0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997, 0x53464846, 0x786f4256];

function isRemote(root: string): boolean {
  try {
    return REMOTE_TYPES.includes(statfsSync(root).type >>> 0);
  } catch {
    return false;
  }
}

export function watcherKind(root: string): WatcherKind {
  const chosen = process.env.BELAY_WATCHER;
  if (!LINUX || (chosen && chosen !== "inotify")) return "scan";
  return chosen || !isRemote(root) ? "inotify" : "scan";
}

const nothing = (): undefined => undefined;

export function startWatcher(kind: WatcherKind): Watcher {
  if (kind === "inotify") return watchInotify();
  const calls = { add: nothing, remove: nothing, addFile: nothing, take: nothing, drain: nothing, close: nothing };
  return { ...calls, state: "scanning" };
}
