// Linux: one inotify watch for each covered folder. The kernel queues an event before the write returns, so one read
// that does not block gives every change up to now.
import { closeSync } from "node:fs";
import { isListable, lstatOf } from "../inspect.ts";
import { linuxLibc } from "../libc.ts";
import { childOf, forLibc, nameOf } from "../names.ts";
import { watchInodes } from "./watch-inodes.ts";

export interface Watcher {
  /** Call this before listing the folder, so that no change falls between the two. */
  add(folder: string): void;
  remove(folder: string): void;
  /** Call this before reading a file, so that a write through another hard link is seen. */
  addFile(path: string): void;
  /**
   * The paths that changed since the last call. Gives nothing if everything must be scanned. With `exact`, it also does
   * so if it could have missed a write through a hard link that lies elsewhere.
   */
  take(exact?: boolean): Set<string> | undefined;
  /** Keeps the system's queue from overflowing. */
  drain(): void;
  close(): void;
  /** It is `exhausted`, and scans, when the system has no watches left. */
  state: "watching" | "scanning" | "exhausted";
}

const NONBLOCK_CLOEXEC = 0o4000 | 0o2000000;
const [MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE] = [2, 4, 8, 0x40, 0x80, 0x100, 0x200];
const [OVERFLOW, IGNORED, ONLY_FOLDER, DONT_FOLLOW, SKIP_UNLINKED] = [0x4000, 0x8000, 1 << 24, 1 << 25, 1 << 26];
// A write through `mmap` shows only when the file is closed.
const EVENTS = MODIFY | ATTRIB | CLOSE_WRITE | MOVED_FROM | MOVED_TO | CREATE | DELETE;
const MASK = EVENTS | ONLY_FOLDER | DONT_FOLLOW | SKIP_UNLINKED;
const HEADER_BYTES = 16;
/** Past this many changed paths, a scan is as quick and needs no memory. */
const MOST_CHANGED = 50_000;

export function watchInotify(): Watcher {
  const { inotify_init1, inotify_add_watch, inotify_rm_watch, read } = linuxLibc();
  let fd = inotify_init1(NONBLOCK_CLOEXEC);
  const events = Buffer.alloc(32_768);
  const inodes = watchInodes();
  const folders = new Map<number, string>();
  const watches = new Map<string, number>();
  let changed: Set<string> | undefined = new Set();

  function close(): void {
    if (fd >= 0) closeSync(fd);
    fd = -1;
    inodes.close();
    folders.clear();
    watches.clear();
  }

  /** A watch follows its folder when that is moved, so it may by now belong to another path. */
  function remove(folder: string): void {
    const watch = watches.get(folder);
    watches.delete(folder);
    if (watch === undefined || folders.get(watch) !== folder) return;
    folders.delete(watch);
    inotify_rm_watch(fd, watch);
  }

  function add(folder: string): void {
    if (fd < 0) return;
    const attempt = (): number => inotify_add_watch(fd, forLibc(folder), MASK);
    const isThere = (): boolean => Boolean(lstatOf(folder)?.isDirectory()) && isListable(folder);
    let watch = attempt();
    if (watch < 0 && isThere()) watch = attempt();
    if (watch >= 0) {
      if (watches.get(folder) !== watch) remove(folder);
      folders.set(watch, folder);
      watches.set(folder, watch);
    } else if (isThere()) {
      // The watches are given back, since the person's other programs need them too.
      close();
      watcher.state = "exhausted";
    }
  }

  function readEvent(at: number): number {
    const [watch, mask, length] = [events.readInt32LE(at), events.readUInt32LE(at + 4), events.readUInt32LE(at + 12)];
    const [folder, start] = [folders.get(watch), at + HEADER_BYTES];
    if (mask & OVERFLOW || (changed && changed.size > MOST_CHANGED)) changed = undefined;
    if (folder)
      changed?.add(length ? childOf(folder, nameOf(events.subarray(start, events.indexOf(0, start)))) : folder);
    if (mask & IGNORED) folders.delete(watch);
    return start + length;
  }

  function drain(): void {
    // Fanotify is read before inotify, so that every write that it reports has its inotify event too.
    inodes.drain();
    // The loop is bounded, because a busy writer can fill the queue as fast as it is read.
    for (let reads = 0; reads < 64; reads++) {
      const length = fd < 0 ? 0 : Number(read(fd, events, events.length));
      for (let at = 0; at < length; ) at = readEvent(at);
      if (length < events.length / 2) return;
    }
    changed = undefined;
  }

  function take(exact = false): Set<string> | undefined {
    drain();
    const taken = fd < 0 ? undefined : changed;
    changed = new Set();
    if (taken && !inodes.sawOtherWrites(taken) && (inodes.isWorking() || !exact)) return taken;
    inodes.reset();
    return undefined;
  }

  const watcher: Watcher = {
    add,
    remove,
    addFile: inodes.add,
    drain,
    take,
    close,
    state: fd < 0 ? "exhausted" : "watching",
  };
  return watcher;
}
