// Linux: one watch for each folder, so what lies deep in an ignored one costs nothing. The kernel queues an event before
// the write returns, so one read that does not block gives everything up to now.
import { closeSync } from "node:fs";
import { isListable, statsOf } from "../inspect.ts";
import { inotify } from "../libc.ts";
import { childOf, forLibc, nameOf } from "../names.ts";
import type { Watcher } from "./watcher.ts";

const NONBLOCK_CLOEXEC = 0o4000 | 0o2000000;
const [MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE] = [2, 4, 8, 0x40, 0x80, 0x100, 0x200];
const [OVERFLOW, IGNORED, ONLY_FOLDER, DONT_FOLLOW, SKIP_UNLINKED] = [0x4000, 0x8000, 1 << 24, 1 << 25, 1 << 26];
// A write through `mmap` shows only when the file is closed.
const EVENTS = MODIFY | ATTRIB | CLOSE_WRITE | MOVED_FROM | MOVED_TO | CREATE | DELETE;
const MASK = EVENTS | ONLY_FOLDER | DONT_FOLLOW | SKIP_UNLINKED;
const HEADER_BYTES = 16;

const events = Buffer.alloc(32_768);

export function watchInotify(mostNamed: number): Watcher {
  const { inotify_init1, inotify_add_watch, inotify_rm_watch, read } = inotify();
  let fd = inotify_init1(NONBLOCK_CLOEXEC);
  const folders = new Map<number, string>();
  const watches = new Map<string, number>();
  let named: Set<string> | undefined = new Set();

  function close(): void {
    if (fd >= 0) closeSync(fd);
    fd = -1;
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
    const isThere = (): boolean => Boolean(statsOf(folder)?.isDirectory()) && isListable(folder);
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

  function note(at: number): number {
    const [watch, mask, length] = [events.readInt32LE(at), events.readUInt32LE(at + 4), events.readUInt32LE(at + 12)];
    const [folder, start] = [folders.get(watch), at + HEADER_BYTES];
    if (mask & OVERFLOW || (named && named.size > mostNamed)) named = undefined;
    if (folder) named?.add(length ? childOf(folder, nameOf(events.subarray(start, events.indexOf(0, start)))) : folder);
    if (mask & IGNORED) folders.delete(watch);
    return start + length;
  }

  function drain(): void {
    // Bounded, because a busy writer can fill the queue as fast as it is read.
    for (let reads = 0; reads < 64; reads++) {
      const length = fd < 0 ? 0 : Number(read(fd, events, events.length));
      for (let at = 0; at < length; ) at = note(at);
      if (length < events.length / 2) return;
    }
    named = undefined;
  }

  async function take(): Promise<Set<string> | undefined> {
    drain();
    const taken = named;
    named = new Set();
    return fd < 0 ? undefined : taken;
  }

  const watcher: Watcher = { add, remove, drain, take, close, state: fd < 0 ? "exhausted" : "watching" };
  return watcher;
}
