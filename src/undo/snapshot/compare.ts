// Holds the disk against a snapshot by `lstat` alone, and watches each folder that it enters. No content is read.
import type { Stats } from "node:fs";
import { basename } from "node:path";
import { isTemporary } from "../history/apply.ts";
import { isFolder, same } from "../history/change.ts";
import { isListable, modeOf, ownerOf, stampOf, statsOf } from "../inspect.ts";
import { childOf, namesIn } from "../names.ts";
import { type Landmarks, noteFile, noteIgnored } from "./landmarks.ts";
import { CHECKPOINT_BYTES } from "./scope.ts";
import { type Known, knownIn, type Snapshot } from "./snapshot.ts";
import type { Watcher } from "./watcher.ts";

export interface Comparison {
  snapshot: Snapshot;
  watcher: Watcher;
  landmarks: Landmarks;
  /** Needed only where a folder is compared, so a command that wrote to files alone reads no ignore file. */
  isIgnored?(folder: string): boolean;
  /** Read whatever their stamp says. */
  named: Set<string>;
  /** Whether known folders are held against the ignore files again. Otherwise only new ones are. */
  rejudge: boolean;
  /** The workspace has outgrown its limits, so whatever is new is left out. */
  full?: boolean;
}

/** A path whose row may be out of date. A folder comes before what it gains and after what it loses. */
export interface Suspect {
  path: string;
  old?: Known;
  /** What is there, or the size of a file or link that has yet to be read. */
  now?: Known | number;
  /** It came into view or left it, which is nobody's change. */
  quiet: boolean;
}

export const IGNORED = "ignored";
const CLOSED = "closed to you";
const NO_ROOM = "past the size limit";

/** A folder with a longer path may hold a name that the system refuses to reach. */
const DEEPEST_BYTES = (process.platform === "darwin" ? 1024 : 4096) - 257;

function unread(stats: Stats, kind: Known["kind"], data: string, stamp: string): Known {
  return { kind, data, mode: modeOf(stats), owner: ownerOf(stats), size: 0, stamp };
}

export function skipped(stats: Stats, why: string): Known {
  // A new folder often gets the inode of the one just removed.
  const detail = stats.isFile() ? `${stats.size}:${stats.mtimeMs}` : stats.birthtimeMs;
  return unread(stats, "skipped", why, `${stats.ino}:${detail}`);
}

/** Gives `undefined` between suspects, so that the caller can rest. */
type Suspects = Generator<Suspect | undefined>;

function* gone(comparison: Comparison, folder: string, quiet: boolean): Suspects {
  comparison.watcher.remove(folder);
  for (const [name, old] of knownIn(comparison.snapshot, folder)) {
    const path = childOf(folder, name);
    if (isFolder(old)) yield* gone(comparison, path, quiet);
    if (comparison.landmarks.ignored.delete(path)) comparison.watcher.remove(path);
    yield { path, old, quiet };
  }
}

function listing(folder: string): string[] {
  try {
    return namesIn(folder);
  } catch {
    // It went just now, which the next comparison will see.
    return [];
  }
}

function obstacleTo(folder: string, hasRoom: boolean): string | undefined {
  if (!hasRoom) return NO_ROOM;
  if (Buffer.byteLength(folder) > DEEPEST_BYTES) return "nested too deep";
  return isListable(folder) ? undefined : CLOSED;
}

function* compareFolder(
  comparison: Comparison,
  path: string,
  stats: Stats,
  old: Known | undefined,
  quiet: boolean,
): Suspects {
  const wasIgnored = old?.data === IGNORED && old.kind === "skipped";
  const wasHidden = wasIgnored || (old?.data === CLOSED && old.kind === "skipped");
  // A command that changes the ignore files is still held to the ones that it started under.
  const ignored = comparison.rejudge || !(wasIgnored || isFolder(old)) ? comparison.isIgnored?.(path) : wasIgnored;
  const why = ignored ? IGNORED : obstacleTo(path, !comparison.full || isFolder(old));
  const now = why ? skipped(stats, why) : unread(stats, "folder", "", ":");
  if (why && isFolder(old)) yield* gone(comparison, path, true);
  if (!same(old, now) || old?.stamp !== now.stamp || old.owner !== now.owner) {
    yield { path, old, now, quiet: quiet || (ignored ? isFolder(old) : wasIgnored) };
  }
  if (!ignored) comparison.landmarks.ignored.delete(path);
  if (!why || (ignored && noteIgnored(comparison.landmarks, path, stats))) comparison.watcher.add(path);
  if (why) return;
  const known = isFolder(old) ? knownIn(comparison.snapshot, path) : new Map<string, Known>();
  for (const name of listing(path)) {
    const child = childOf(path, name);
    yield* compare(comparison, child, statsOf(child), known.get(name), quiet || wasHidden);
    known.delete(name);
  }
  for (const [name, left] of known) yield* compare(comparison, childOf(path, name), undefined, left, quiet);
}

export function* compare(
  comparison: Comparison,
  path: string,
  stats: Stats | undefined,
  old: Known | undefined,
  quiet = false,
): Suspects {
  if (stats?.isDirectory()) return yield* compareFolder(comparison, path, stats, old, quiet);
  if (isFolder(old)) yield* gone(comparison, path, quiet);
  if (comparison.landmarks.ignored.delete(path)) comparison.watcher.remove(path);
  if (!stats) return yield old && { path, old, quiet };
  noteFile(comparison.landmarks, path, stats);
  if (old?.stamp === stampOf(stats) && !comparison.named.has(path)) return yield;
  const name = basename(path);
  if (isTemporary(name)) return;
  const why = name === ".git" ? "git's own" : comparison.full && !old ? NO_ROOM : undefined;
  const size = stats.size > CHECKPOINT_BYTES ? 0 : stats.size;
  yield { path, old, now: why ? skipped(stats, why) : size, quiet };
}
