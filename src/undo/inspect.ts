// What is at a path now. No symlink is followed and no pipe is waited for.
import { accessSync, closeSync, constants, lstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { codeOf } from "../runtime/refusal.ts";
import type { Entry } from "./history/change.ts";
import { hashOf } from "./history/store.ts";
import { aliases, foldersAbove, nameOf, onDisk } from "./names.ts";

export const EDIT_BYTES = 32 * 2 ** 20;
/** File times come from a coarser clock than `Date.now`. */
export const TICK_MS = 10;

export interface Sight {
  stats: Stats;
  entry: Entry;
  bytes?: Buffer;
}

export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR" || codeOf(error) === "ELOOP") return undefined;
    throw error;
  }
}

/** A path that is gone is dated by the nearest folder that is left, and one out of reach is taken to have changed. */
export function changedSince(path: string, time: number): boolean {
  try {
    return (statsOf(path)?.ctimeMs ?? foldersAbove(path).map(statsOf).find(Boolean)?.mtimeMs ?? 0) > time - TICK_MS;
  } catch {
    return true;
  }
}

function permits(path: string, access: number): boolean {
  try {
    accessSync(onDisk(path), access);
    return true;
  } catch {
    return false;
  }
}

export const isListable = (folder: string): boolean => permits(folder, constants.R_OK | constants.X_OK);
export const mayWrite = (path: string): boolean => permits(path, constants.W_OK);

export const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string => `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
export const modeOf = (stats: Stats): number => stats.mode & 0o7777;
export const ownerOf = (stats: Stats): string => `${stats.uid}:${stats.gid}`;

/** Reads no more than `size` bytes: the file may be growing. */
function readBytes(path: string, size: number): Buffer {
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

export function inspect(path: string, stats: Stats, maxBytes: number): Sight {
  const [mode, owner] = [modeOf(stats), ownerOf(stats)];
  const sight = (kind: Entry["kind"], data: string, bytes?: Buffer): Sight => ({
    stats,
    bytes,
    entry: { kind, data, mode: kind === "link" ? 0 : mode, owner },
  });
  if (stats.isDirectory()) return sight("folder", "");
  try {
    if (stats.isSymbolicLink()) return sight("link", nameOf(Buffer.from(readlinkSync(onDisk(path), "buffer"))));
    if (!stats.isFile()) return sight("skipped", "not a regular file");
    if (stats.size > maxBytes) return sight("skipped", `over ${maxBytes / 2 ** 20} MiB`);
    const bytes = readBytes(path, stats.size);
    return sight("file", hashOf(bytes), bytes);
  } catch {
    return sight("skipped", "unreadable");
  }
}

/** Looks at `paths` and the folders above them, for one moment's decisions. Below a symlink there is nothing. */
export function surveyor(paths: string[]): (path: string) => Sight | undefined {
  const misnamed = aliases(paths);
  const folders = new Map<string, boolean>([["/", true]]);

  function find(path: string): Stats | undefined {
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, find(folder)?.isDirectory() ?? false);
    return folders.get(folder) && !misnamed.has(path) ? statsOf(path) : undefined;
  }

  return (path) => {
    const stats = find(path);
    return stats && inspect(path, stats, EDIT_BYTES);
  };
}
