// Reads and writes git's index, as `man gitformat-index` describes it. What counts is which content is staged at which
// path. The times and sizes beside that are a cache, which `git status` rewrites.
import { bytesOf, contentOf, differing, type GitFile } from "./tree.ts";
import { type ByteCursor, readVarint, varint } from "./varint.ts";

export interface IndexEntry {
  path: string;
  /** The ten numbers from `stat`, as they are stored. The seventh is the mode. */
  stat: string;
  /** The object's id, and the flags without the path's length. The stage is among them. */
  staged: string;
}

export interface GitIndex {
  version: number;
  /** Sorted by path, and then by stage. */
  entries: IndexEntry[];
  extensions: Map<string, Buffer>;
}

const STAT_BYTES = 40;
const [MTIME_AT, MODE_AT, SIZE_AT] = [8, 24, 36];
const EXTENDED = 0x4000;
const LONGEST_NAME = 0xfff;

export const hashAlgorithm = (hashBytes: number): "sha1" | "sha256" => (hashBytes === 32 ? "sha256" : "sha1");

function parse(file: GitFile, hashBytes: number): GitIndex {
  const bytes = contentOf(file);
  const text = bytes.toString("latin1");
  const [version, end] = [bytes.readUInt32BE(4), bytes.length - hashBytes];
  const checksum = bytes.subarray(end);
  // With `index.skipHash` the checksum is all zeros.
  const sound =
    !checksum.some(Boolean) || checksum.equals(Bun.CryptoHasher.hash(hashAlgorithm(hashBytes), bytes.subarray(0, end)));
  if (!text.startsWith("DIRC") || version < 2 || version > 4 || !sound) throw new RangeError("not an index");
  const cursor: ByteCursor = { bytes, at: 12 };
  const entries: IndexEntry[] = [];
  for (let left = bytes.readUInt32BE(8), path = ""; left; left--) {
    const start = cursor.at;
    const flagsAt = start + STAT_BYTES + hashBytes;
    const flags = bytes.readUInt16BE(flagsAt);
    cursor.at = flagsAt + (flags & EXTENDED ? 4 : 2);
    const extended = text.slice(flagsAt + 2, cursor.at);
    const shared = version === 4 ? path.slice(0, path.length - readVarint(cursor)) : "";
    const nameEnd = text.indexOf("\0", cursor.at);
    if (nameEnd < 0) throw new RangeError("not an index");
    path = shared + text.slice(cursor.at, nameEnd);
    cursor.at = version === 4 ? nameEnd + 1 : start + ((nameEnd - start + 8) & ~7);
    const staged = text.slice(start + STAT_BYTES, flagsAt) + String.fromCharCode((flags >> 8) & 0xf0) + extended;
    entries.push({ path, stat: text.slice(start, start + STAT_BYTES), staged });
  }
  const extensions = new Map<string, Buffer>();
  for (let at = cursor.at; at < end; ) {
    const next = at + 8 + bytes.readUInt32BE(at + 4);
    extensions.set(text.slice(at, at + 4), bytes.subarray(at + 8, next));
    at = next;
  }
  // An extension whose name has no capital first cannot be dropped, so an index with an unknown one is left whole.
  if (extensions.keys().some((name) => !/^([A-Z]|link|sdir)/.test(name))) throw new RangeError("not a known index");
  return { version, entries, extensions };
}

/** The positions of the set bits of an EWAH bitmap, which alternates runs of equal words with literal words. */
function readBitmap(cursor: ByteCursor): number[] {
  const { bytes } = cursor;
  const [length, end] = [bytes.readUInt32BE(cursor.at), cursor.at + 8 + 8 * bytes.readUInt32BE(cursor.at + 4)];
  const set: number[] = [];
  for (let at = cursor.at + 8, bit = 0; at < end; ) {
    const marker = bytes.readBigUInt64BE(at);
    const runEnd = bit + 64 * Number((marker >> 1n) & 0xffffffffn);
    if (marker & 1n) while (bit < Math.min(runEnd, length)) set.push(bit++);
    bit = runEnd;
    at += 8;
    for (let words = Number(marker >> 33n); words; words--, at += 8) {
      for (let n = 0; n < 64; n++, bit++) if (bytes.readUInt8(at + 7 - (n >> 3)) & (1 << (n & 7))) set.push(bit);
    }
  }
  cursor.at = end + 4;
  return set;
}

function inOrder(entries: IndexEntry[], hashBytes: number): IndexEntry[] {
  const stage = ({ staged }: IndexEntry): number => staged.charCodeAt(hashBytes) & 0x30;
  return entries.sort((a, b) => (a.path === b.path ? stage(a) - stage(b) : a.path < b.path ? -1 : 1));
}

/** A split index holds only its differences from a shared one. */
function joinSplit(own: IndexEntry[], shared: IndexEntry[], link: Buffer, hashBytes: number): IndexEntry[] {
  const cursor = { bytes: link, at: hashBytes };
  const [deleted, replaced] =
    link.length > hashBytes ? [new Set(readBitmap(cursor)), readBitmap(cursor)] : [undefined, []];
  for (const [n, at] of replaced.entries())
    shared[at] = { ...(own[n] as IndexEntry), path: (shared[at] as IndexEntry).path };
  return inOrder([...shared.filter((_, at) => !deleted?.has(at)), ...own.slice(replaced.length)], hashBytes);
}

/**
 * Git trusts an entry's cached time only if that is older than the index file. A rewritten index is newer, so such an
 * entry loses its cached size, as it does when git rewrites the index. Otherwise a change to its file would go unseen.
 */
function distrustRecent(entries: IndexEntry[], writtenMs: number): void {
  const second = Buffer.alloc(4);
  second.writeUInt32BE(Math.floor(writtenMs / 1000) >>> 0);
  const limit = second.toString("latin1");
  for (const entry of entries) {
    if (entry.stat.slice(MTIME_AT, MTIME_AT + 4) >= limit) entry.stat = `${entry.stat.slice(0, SIZE_AT)}\0\0\0\0`;
  }
}

/** The index among the `files` of one worktree. It is empty if there is none, and absent if it is damaged. */
export function readIndex(files: ReadonlyMap<string, GitFile>, hashBytes: number): GitIndex | undefined {
  const file = files.get("index");
  if (!file) return { version: 2, entries: [], extensions: new Map() };
  try {
    const index = parse(file, hashBytes);
    const link = index.extensions.get("link");
    if (link?.subarray(0, hashBytes).some(Boolean)) {
      const shared = files.get(`sharedindex.${link.toString("hex", 0, hashBytes)}`);
      if (!shared) return undefined;
      index.entries = joinSplit(index.entries, parse(shared, hashBytes).entries, link, hashBytes);
    }
    distrustRecent(index.entries, file.mtime ?? 0);
    return index;
  } catch (error) {
    if (error instanceof RangeError || error instanceof TypeError) return undefined;
    throw error;
  }
}

const meaningOf = ({ stat, staged }: IndexEntry): string => stat.slice(MODE_AT, MODE_AT + 4) + staged;

function byPath(entries: IndexEntry[]): Map<string, string> {
  const meanings = new Map<string, string>();
  for (const entry of entries) meanings.set(entry.path, (meanings.get(entry.path) ?? "") + meaningOf(entry));
  return meanings;
}

/** The paths at which two indexes stage different things. */
export function changedPaths({ entries: a }: GitIndex, { entries: b }: GitIndex): string[] {
  const same = (x?: IndexEntry, y?: IndexEntry): boolean =>
    Boolean(x && y && x.path === y.path && meaningOf(x) === meaningOf(y));
  let [start, tail] = [0, 0];
  while (same(a[start], b[start])) start++;
  while (start + tail < Math.min(a.length, b.length) && same(a.at(-1 - tail), b.at(-1 - tail))) tail++;
  return differing(byPath(a.slice(start, a.length - tail)), byPath(b.slice(start, b.length - tail)));
}

/** Paths that are staged as a file while something is staged below them. A sparse index stages folders as `name/`. */
function clashes(entries: IndexEntry[]): Set<string> {
  const paths = new Set(entries.map(({ path }) => path));
  const found = new Set<string>();
  for (const path of paths) {
    for (let end = path.indexOf("/"); end > 0 && end < path.length - 1; end = path.indexOf("/", end + 1)) {
      for (const above of [path.slice(0, end), path.slice(0, end + 1)]) if (paths.has(above)) found.add(above);
    }
  }
  return found;
}

function serialize({ version: wanted, entries, extensions }: GitIndex, hashBytes: number): Buffer {
  const version = wanted === 4 ? 4 : entries.some(({ staged }) => staged.length > hashBytes + 1) ? 3 : 2;
  const number = (value: number): string =>
    String.fromCharCode(value >>> 24, (value >> 16) & 255, (value >> 8) & 255, value & 255);
  const parts = ["DIRC", number(version), number(entries.length)];
  let last = "";
  for (const { path, stat, staged } of entries) {
    const flags = number((staged.charCodeAt(hashBytes) << 8) | Math.min(path.length, LONGEST_NAME)).slice(2);
    const fixed = stat + staged.slice(0, hashBytes) + flags + staged.slice(hashBytes + 1);
    if (version === 4) {
      let shared = 0;
      while (shared < last.length && last[shared] === path[shared]) shared++;
      parts.push(fixed, varint(last.length - shared), path.slice(shared), "\0");
    } else parts.push(fixed, path, "\0".repeat(8 - ((fixed.length + path.length) % 8)));
    last = path;
  }
  for (const [name, data] of extensions) parts.push(name, number(data.length), data.toString("latin1"));
  if (entries.some(({ path }) => path.endsWith("/"))) parts.push("sdir", number(0));
  const body = bytesOf(parts.join(""));
  return Buffer.concat([body, Bun.CryptoHasher.hash(hashAlgorithm(hashBytes), body)]);
}

/** The other extensions are caches that describe the working files at another time, and git rebuilds them. */
const keeping = (index: GitIndex, names: string[]): GitIndex => ({
  ...index,
  extensions: new Map([...index.extensions].filter(([name]) => names.includes(name))),
});

/** The bytes to restore for an index, with its cached trees and its record of resolved conflicts. */
export const restoredIndex = (index: GitIndex, hashBytes: number): Buffer =>
  serialize(keeping(index, ["TREE", "REUC"]), hashBytes);

/** Takes the change from `before` to `after` out of `now`. With no bytes and no conflicts, it is out already. */
export function revertIndex(
  [before, after, now]: [GitIndex, GitIndex, GitIndex],
  hashBytes: number,
): { bytes?: Buffer; conflicts: string[] } {
  const [later, away] = [new Set(changedPaths(after, now)), new Set(changedPaths(before, now))];
  const paths = new Set(changedPaths(before, after)).intersection(away);
  const conflicts = [...paths.intersection(later)];
  if (conflicts.length || !paths.size) return { conflicts };
  if (paths.size === away.size) return { bytes: restoredIndex(before, hashBytes), conflicts };
  const entries = [
    ...now.entries.filter(({ path }) => !paths.has(path)),
    ...before.entries.filter(({ path }) => paths.has(path)),
  ];
  const clashing = clashes(entries).difference(clashes(now.entries)).difference(clashes(before.entries));
  if (clashing.size) return { conflicts: [...clashing] };
  return {
    bytes: serialize({ ...keeping(now, ["REUC"]), entries: inOrder(entries, hashBytes) }, hashBytes),
    conflicts,
  };
}
