// The two ways to write one file: by renaming a finished copy over it, or in place.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { readAttributes, writeAttributes } from "../attributes.ts";
import { mayWrite, ownerOf } from "../inspect.ts";
import { onDisk } from "../names.ts";
import type { PathEntry } from "./change.ts";

const EXT4 = 0xef53;
/** Linux's `O_PATH`, which needs no permission on the file. */
const PATH_ONLY = 0o10000000 | fs.constants.O_NOFOLLOW;

function canOwn({ uid, gid }: fs.Stats): boolean {
  const user = process.geteuid?.();
  return user === 0 || (uid === user && (gid === process.getegid?.() || Boolean(process.getgroups?.().includes(gid))));
}

/**
 * Whether renaming a new file over this one would lose its hard links, owner or attributes, or would fail. A file with
 * another device than its folder is mounted there.
 */
export function needsInPlace(path: string, stats: fs.Stats): boolean {
  const folder = dirname(path);
  const swappable = stats.nlink === 1 && canOwn(stats) && !readAttributes(path) && mayWrite(folder);
  return !(swappable && fs.statSync(onDisk(folder)).dev === stats.dev) && mayWrite(path);
}

function writeRange(fd: number, bytes: Uint8Array, start: number, end: number): void {
  for (let at = start; at < end; ) at += fs.writeSync(fd, bytes, at, end - at, at);
}

/** The file is extended first, so that on a full disk the write fails before any old byte is lost. */
export function writeInPlace(path: string, bytes: Uint8Array): void {
  const fd = fs.openSync(onDisk(path), fs.constants.O_WRONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    const { size } = fs.fstatSync(fd);
    writeRange(fd, bytes, size, bytes.length);
    writeRange(fd, bytes, 0, Math.min(size, bytes.length));
    if (bytes.length < size) fs.ftruncateSync(fd, bytes.length);
  } finally {
    fs.closeSync(fd);
  }
}

/** Whether `writeInPlace`, cut short on its way between `a` and `b`, could have left `bytes`. */
export function isMixOf(bytes: Uint8Array, a: Uint8Array, b: Uint8Array): boolean {
  return bytes.length >= Math.min(a.length, b.length) && bytes.every((byte, at) => byte === a[at] || byte === b[at]);
}

/** The owner comes first, since changing it clears the set-id bits. The mode comes last, since it may forbid writing. */
export function setMetadata(path: string, { kind, owner, mode, attributes }: PathEntry): void {
  const stats = fs.lstatSync(onDisk(path));
  if (owner && owner !== ownerOf(stats)) {
    const [uid = -1, gid = -1] = owner.split(":").map(Number);
    try {
      fs.lchownSync(onDisk(path), uid, gid);
    } catch {
      // Only root can give a file away. The content is still restored, with the present owner.
    }
  }
  if (kind === "link" || mode === undefined) return;
  const setsAttributes = attributes !== undefined && attributes !== readAttributes(path);
  if (setsAttributes) {
    if (!mayWrite(path)) fs.chmodSync(onDisk(path), stats.mode | 0o200);
    writeAttributes(path, attributes);
  }
  if (setsAttributes || mode !== (stats.mode & 0o7777) || mode & 0o6000) fs.chmodSync(onDisk(path), mode);
}

export function writeNew(path: string, entry: PathEntry, bytes: Uint8Array): void {
  const fd = fs.openSync(onDisk(path), "wx", entry.mode === undefined ? 0o666 : entry.mode & 0o700);
  try {
    writeRange(fd, bytes, 0, bytes.length);
  } finally {
    fs.closeSync(fd);
  }
  setMetadata(path, entry);
}

/**
 * On ext4 a rename waits while the old file's blocks are freed, which is much of a small edit's time. Holding the file
 * open moves that to its closing, on another thread. Network file systems would keep it under a stray name.
 */
export function renameOver(temporary: string, path: string): void {
  const old = fs.statfsSync(onDisk(dirname(path))).type === EXT4 ? fs.openSync(onDisk(path), PATH_ONLY) : undefined;
  try {
    fs.renameSync(onDisk(temporary), onDisk(path));
  } finally {
    if (old !== undefined) fs.close(old, () => {});
  }
}
