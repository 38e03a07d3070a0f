// What is at a path now. No symlink is followed, and no pipe is opened.
import { closeSync, constants, lstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "../runtime/refusal.ts";
import { CLOCK_TICK_MS, canAccess } from "../workspace/plain-file.ts";
import { readAttributes } from "./attributes.ts";
import { keyOf } from "./file-store.ts";
import type { PathEntry } from "./history/change.ts";
import { hashOf } from "./history/store.ts";
import { aliases, foldersAbove, nameOf, onDisk } from "./names.ts";

/** A snapshot reads files up to this size into the database. Larger ones go to the file store, unread. */
export const SMALL_FILE_BYTES = 8 * 2 ** 20;
/** The largest file that an edit may change. */
export const EDIT_BYTES = 32 * 2 ** 20;
export const UNREADABLE = "unreadable";
export const SPECIAL_FILE = "not a regular file";

export interface FileState {
  stats: Stats;
  entry: PathEntry;
  /** Only for a file that was small enough to read. */
  bytes?: Buffer;
}

/** Nothing if the path does not exist. Throws if it lies in a folder that may not be searched. */
export function lstatOf(path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR" || codeOf(error) === "ELOOP") return undefined;
    throw error;
  }
}

export function lstatIfReachable(path: string): Stats | undefined {
  try {
    return lstatOf(path);
  } catch {
    return undefined;
  }
}

export function isBehindClosedFolder(path: string): boolean {
  try {
    lstatOf(path);
    return false;
  } catch (error) {
    return codeOf(error) === "EACCES";
  }
}

/** A path that is gone is dated by the nearest folder that is left. One that cannot be reached counts as changed. */
export function changedSince(path: string, time: number): boolean {
  try {
    return (
      (lstatOf(path)?.ctimeMs ?? foldersAbove(path).map(lstatOf).find(Boolean)?.mtimeMs ?? 0) > time - CLOCK_TICK_MS
    );
  } catch {
    return true;
  }
}

export const isListable = (folder: string): boolean => canAccess(onDisk(folder), constants.R_OK | constants.X_OK);
export const mayRead = (path: string): boolean => canAccess(onDisk(path), constants.R_OK);
export const mayWrite = (path: string): boolean => canAccess(onDisk(path), constants.W_OK);

export const modeOf = (stats: Stats): number => stats.mode & 0o7777;
export const ownerOf = (stats: Stats): string => `${stats.uid}:${stats.gid}`;

/** Reads no more than `size` bytes, since the file may be growing. */
export function readStart(path: string, size: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  const fd = openSync(onDisk(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    let filled = 0;
    for (let count = 1; count && filled < size; filled += count) {
      count = readSync(fd, bytes, filled, size - filled, filled);
    }
    return bytes.subarray(0, filled);
  } finally {
    closeSync(fd);
  }
}

/** A file of up to `maxBytes` is read and named by its hash. A larger one is named by its file-store key. */
export function inspect(path: string, stats: Stats, maxBytes: number): FileState {
  const [mode, owner] = [modeOf(stats), ownerOf(stats)];
  const skipped = (data: string): FileState => ({ stats, entry: { kind: "skipped", data, mode, owner } });
  try {
    if (stats.isSymbolicLink()) {
      const data = nameOf(Buffer.from(readlinkSync(onDisk(path), "buffer")));
      return { stats, entry: { kind: "link", data, mode: 0, owner } };
    }
    if (!stats.isFile() && !stats.isDirectory()) return skipped(SPECIAL_FILE);
    const attributes = readAttributes(path);
    if (stats.isDirectory()) return { stats, entry: { kind: "folder", data: "", mode, owner, attributes } };
    if (stats.size > maxBytes && !mayRead(path)) return skipped(UNREADABLE);
    const bytes = stats.size > maxBytes ? undefined : readStart(path, stats.size);
    const [data, size] = bytes ? [hashOf(bytes), bytes.length] : [keyOf(stats), stats.size];
    const inode = stats.nlink > 1 ? String(stats.ino) : undefined;
    return { stats, bytes, entry: { kind: "file", data, mode, owner, attributes, inode, size } };
  } catch {
    return skipped(UNREADABLE);
  }
}

/**
 * An `lstat` for `paths` and the folders above them, to be used for one plan. It finds nothing below a symlink, and
 * nothing under a name that the file system only takes for another of `paths`.
 */
export function strictLstat(paths: string[]): (path: string) => Stats | undefined {
  const misnamed = aliases(paths);
  const isRealFolder = new Map<string, boolean>([["/", true]]);
  return function find(path: string): Stats | undefined {
    const folder = dirname(path);
    if (!isRealFolder.has(folder)) isRealFolder.set(folder, find(folder)?.isDirectory() ?? false);
    return isRealFolder.get(folder) && !misnamed.has(path) ? lstatOf(path) : undefined;
  };
}
