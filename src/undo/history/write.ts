// The two ways to write one file: a finished copy to rename over it, or in place where a new file would lose something.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { mayWrite, ownerOf } from "../inspect.ts";
import { libc } from "../libc.ts";
import { forLibc, onDisk } from "../names.ts";
import type { Entry } from "./change.ts";

/** The system gives these to every new file by itself. */
const AUTOMATIC_ATTRIBUTES = ["security.selinux", "com.apple.provenance"];
const EXT4 = 0xef53;
/** Linux's `O_PATH`, which needs no permission on the file. */
const PATH_ONLY = 0o10000000 | fs.constants.O_NOFOLLOW;
const attributeNames = Buffer.alloc(1024);

/** On Linux an access control list is one of them. */
function hasAttributes(path: string): boolean {
  const length = Number(libc().listxattr(forLibc(path), attributeNames, attributeNames.length, 0));
  const names = length > 0 ? attributeNames.toString("latin1", 0, length - 1).split("\0") : [];
  return names.some((name) => !AUTOMATIC_ATTRIBUTES.includes(name));
}

function canOwn({ uid, gid }: fs.Stats): boolean {
  const user = process.geteuid?.();
  return user === 0 || (uid === user && (gid === process.getegid?.() || Boolean(process.getgroups?.().includes(gid))));
}

/** A file with another device than its folder is mounted there, and cannot be renamed over. */
export function needsInPlace(path: string, stats: fs.Stats): boolean {
  const folder = dirname(path);
  const swappable = stats.nlink === 1 && canOwn(stats) && !hasAttributes(path) && mayWrite(folder);
  return !(swappable && fs.statSync(onDisk(folder)).dev === stats.dev) && mayWrite(path);
}

function writeRange(fd: number, bytes: Uint8Array, start: number, end: number): void {
  for (let at = start; at < end; ) at += fs.writeSync(fd, bytes, at, end - at, at);
}

/** The file grows first, so that a full disk is met before any old byte is lost. */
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

/** The owner comes first, since changing it clears the set-id bits. */
export function setOwnerAndMode(path: string, { kind, owner, mode }: Entry): void {
  const stats = fs.lstatSync(onDisk(path));
  if (owner && owner !== ownerOf(stats)) {
    const [uid = -1, gid = -1] = owner.split(":").map(Number);
    try {
      fs.lchownSync(onDisk(path), uid, gid);
    } catch {
      // Only root can give a file away. The content matters more.
    }
  }
  if (kind === "link" || mode === undefined) return;
  if (mode !== (stats.mode & 0o7777) || mode & 0o6000) fs.chmodSync(onDisk(path), mode);
}

export function writeNew(path: string, entry: Entry, bytes: Uint8Array): void {
  const fd = fs.openSync(onDisk(path), "wx", entry.mode === undefined ? 0o666 : entry.mode & 0o700);
  try {
    writeRange(fd, bytes, 0, bytes.length);
  } finally {
    fs.closeSync(fd);
  }
  setOwnerAndMode(path, entry);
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
