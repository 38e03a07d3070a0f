// Looks at files and folders that may be missing, unreadable or of any kind, and never throws or blocks.
import {
  accessSync,
  closeSync,
  constants,
  type Dirent,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  type Stats,
  statSync,
} from "node:fs";
import { join } from "node:path";

/** Nothing for a path that cannot be reached, whatever the reason. Symlinks are followed. */
export function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Like `statsOf`, but a symlink at the end of the path is not followed. */
export function entryStats(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const isDirectory = (path: string): boolean => statsOf(path)?.isDirectory() ?? false;

/** `mode` is made of `R_OK`, `W_OK` and `X_OK`. */
export function canAccess(path: string | Buffer, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Empty for a folder that cannot be listed. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

export const namesIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => name);

export const pathsIn = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));

/**
 * The first `maxBytes` of a regular file, and its whole size. Nothing if it is absent or unreadable, or is a pipe or
 * a device, which are never opened.
 */
export function readPlainFile(path: string, maxBytes: number): { bytes: Buffer; size: number } | undefined {
  if (!statsOf(path)?.isFile()) return undefined;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const { size } = fstatSync(descriptor);
    const bytes = Buffer.allocUnsafe(Math.min(size, maxBytes));
    return { bytes: bytes.subarray(0, readSync(descriptor, bytes)), size };
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Like `readPlainFile`, as UTF-8. A byte order mark is kept. */
export const readPlainText = (path: string, maxBytes: number): string | undefined =>
  readPlainFile(path, maxBytes)?.bytes.toString();

/** A file's times come from a coarse clock, which can be this far behind `Date.now`. */
export const CLOCK_TICK_MS = 10;

/** False while a second write could leave the file's stamp as it is. Some disks keep times in steps of two seconds. */
export const isSettled = ({ ctimeMs }: Stats): boolean =>
  Date.now() - ctimeMs > (ctimeMs % 1000 ? 2 * CLOCK_TICK_MS : 2100);

/** A short text that changes whenever the file's content, metadata or identity does. Undo snapshots store it. */
export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "";
}
