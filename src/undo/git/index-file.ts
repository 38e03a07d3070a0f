// Reads and writes git's index, as `man gitformat-index` describes it. What counts is which content is staged at which
// path. The times and sizes beside that are a cache, which `git status` rewrites.
import { type GitFile, latin1Bytes, readGitFile } from "./tree.ts";
import { type ByteCursor, readVarint, varint } from "./varint.ts";

/**
 * Each entry has ten numbers from `stat`, the object's id, two or four bytes of flags, and the whole path. They are
 * sorted by path, and then by stage. An index can have very many, so they stay in one buffer.
 */
interface IndexEntries {
  bytes: Buffer;
  starts: Uint32Array;
  ends: Uint32Array;
}

export interface GitIndex extends IndexEntries {
  version: number;
  hashBytes: number;
  extensions: Map<string, Buffer>;
}

const [MTIME_AT, MODE_AT, SIZE_AT, ID_AT] = [8, 24, 36, 40];
/** Parts of the flags. */
const [EXTENDED, STAGE, NAME_LENGTH] = [0x4000, 0x3000, 0xfff];

export const hashAlgorithm = (hashBytes: number): "sha1" | "sha256" => (hashBytes === 32 ? "sha256" : "sha1");

const flagsOf = (entry: Buffer, hashBytes: number): number => entry.readUInt16BE(ID_AT + hashBytes);
const pathStart = (entry: Buffer, hashBytes: number): number =>
  ID_AT + hashBytes + (flagsOf(entry, hashBytes) & EXTENDED ? 4 : 2);
const pathOf = (entry: Buffer, hashBytes: number): string => entry.toString("latin1", pathStart(entry, hashBytes));

const entryAt = ({ bytes, starts, ends }: IndexEntries, n: number): Buffer | undefined =>
  n < starts.length ? bytes.subarray(starts[n], ends[n]) : undefined;
const entriesOf = (index: IndexEntries): Buffer[] => Array.from(index.starts, (_, n) => entryAt(index, n) as Buffer);

function packEntries(entries: Buffer[]): IndexEntries {
  let at = 0;
  const ends = Uint32Array.from(entries, ({ length }) => (at += length));
  return { bytes: Buffer.concat(entries), starts: ends.map((_, n) => ends[n - 1] ?? 0), ends };
}

function parse(file: GitFile, hashBytes: number): GitIndex {
  const bytes = readGitFile(file);
  const [version, end] = [bytes.readUInt32BE(4), bytes.length - hashBytes];
  const checksum = bytes.subarray(end);
  // With `index.skipHash` the checksum is all zeros.
  const sound =
    !checksum.some(Boolean) || checksum.equals(Bun.CryptoHasher.hash(hashAlgorithm(hashBytes), bytes.subarray(0, end)));
  if (bytes.toString("latin1", 0, 4) !== "DIRC" || version < 2 || version > 4 || !sound)
    throw new RangeError("not an index");
  const cursor: ByteCursor = { bytes, at: 12 };
  const count = bytes.readUInt32BE(8);
  if (count * ID_AT > end) throw new RangeError("not an index");
  const [starts, ends] = [new Uint32Array(count), new Uint32Array(count)];
  const expanded: Buffer[] = [];
  for (let n = 0, path = ""; n < count; n++) {
    const start = cursor.at;
    cursor.at += ID_AT + hashBytes + (bytes.readUInt16BE(start + ID_AT + hashBytes) & EXTENDED ? 4 : 2);
    const fixed = cursor.at - start;
    // Version 4 says how much to cut from the last path, and what to add.
    if (version === 4) path = path.slice(0, path.length - readVarint(cursor));
    const pathEnd = bytes.indexOf(0, cursor.at);
    if (pathEnd < 0) throw new RangeError("not an index");
    if (version === 4) {
      path += bytes.toString("latin1", cursor.at, pathEnd);
      const entry = Buffer.allocUnsafe(fixed + path.length);
      entry.write(path, bytes.copy(entry, 0, start, start + fixed), "latin1");
      expanded.push(entry);
    }
    starts[n] = start;
    ends[n] = pathEnd;
    cursor.at = version === 4 ? pathEnd + 1 : start + ((pathEnd - start + 8) & ~7);
  }
  const extensions = new Map<string, Buffer>();
  for (let at = cursor.at; at < end; ) {
    const next = at + 8 + bytes.readUInt32BE(at + 4);
    extensions.set(bytes.toString("latin1", at, at + 4), bytes.subarray(at + 8, next));
    at = next;
  }
  // An extension whose name has no capital first cannot be dropped, so an index with an unknown one is left whole.
  if (extensions.keys().some((name) => !/^([A-Z]|link|sdir)/.test(name))) throw new RangeError("not a known index");
  return { version, hashBytes, extensions, ...(version === 4 ? packEntries(expanded) : { bytes, starts, ends }) };
}

/** The positions of the set bits of an EWAH bitmap, which alternates runs of equal words with literal words. */
function readBitmap(cursor: ByteCursor, entries: number): number[] {
  const { bytes } = cursor;
  const [length, end] = [bytes.readUInt32BE(cursor.at), cursor.at + 8 + 8 * bytes.readUInt32BE(cursor.at + 4)];
  const set: number[] = [];
  for (let at = cursor.at + 8, bit = 0; at < end; ) {
    const marker = bytes.readBigUInt64BE(at);
    const runEnd = bit + 64 * Number((marker >> 1n) & 0xffffffffn);
    if (marker & 1n && Math.min(runEnd, length) > entries) throw new RangeError("not an index");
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

function compareEntries(a: Buffer, b: Buffer, hashBytes: number): number {
  const byPath = a.compare(b, pathStart(b, hashBytes), b.length, pathStart(a, hashBytes));
  return byPath || (flagsOf(a, hashBytes) & STAGE) - (flagsOf(b, hashBytes) & STAGE);
}

/** A split index holds only its differences from a shared one. An entry that replaces another has no path. */
function joinSplit(own: Buffer[], shared: Buffer[], link: Buffer, hashBytes: number): Buffer[] {
  const cursor = { bytes: link, at: hashBytes };
  const [deleted, replaced] =
    link.length > hashBytes
      ? [new Set(readBitmap(cursor, shared.length)), readBitmap(cursor, shared.length)]
      : [undefined, []];
  for (const [n, at] of replaced.entries()) {
    const [old, next] = [shared[at], own[n]] as [Buffer, Buffer];
    const entry = Buffer.concat([
      next.subarray(0, pathStart(next, hashBytes)),
      old.subarray(pathStart(old, hashBytes)),
    ]);
    entry.writeUInt16BE(flagsOf(next, hashBytes) | (flagsOf(old, hashBytes) & NAME_LENGTH), ID_AT + hashBytes);
    shared[at] = entry;
  }
  const entries = shared.filter((_, at) => !deleted?.has(at)).concat(own.slice(replaced.length));
  return entries.sort((a, b) => compareEntries(a, b, hashBytes));
}

/** The index among the `files` of one worktree. It is empty if there is none, and absent if it is damaged. */
export function readIndex(files: ReadonlyMap<string, GitFile>, hashBytes: number): GitIndex | undefined {
  const file = files.get("index");
  if (!file) return { version: 2, hashBytes, extensions: new Map(), ...packEntries([]) };
  try {
    const index = parse(file, hashBytes);
    const link = index.extensions.get("link");
    if (link?.subarray(0, hashBytes).some(Boolean)) {
      const shared = files.get(`sharedindex.${link.toString("hex", 0, hashBytes)}`);
      if (!shared) return undefined;
      Object.assign(
        index,
        packEntries(joinSplit(entriesOf(index), entriesOf(parse(shared, hashBytes)), link, hashBytes)),
      );
    }
    // Git trusts an entry's cached time only if that is older than the index file. A rewritten index is newer, so a
    // younger entry loses its cached size, as it does in git. Otherwise a change to its file would go unseen.
    const written = Math.floor((file.mtime ?? 0) / 1000);
    const { bytes, starts } = index;
    for (const at of starts) if (bytes.readUInt32BE(at + MTIME_AT) >= written) bytes.writeUInt32BE(0, at + SIZE_AT);
    return index;
  } catch (error) {
    if (error instanceof RangeError || error instanceof TypeError) return undefined;
    throw error;
  }
}

function stagesTheSame(a: IndexEntries, i: number, b: IndexEntries, j: number): boolean {
  const [x, y] = [a.starts[i], b.starts[j]];
  if (x === undefined || y === undefined) return false;
  const sameMode = a.bytes.readUInt32BE(x + MODE_AT) === b.bytes.readUInt32BE(y + MODE_AT);
  return sameMode && !a.bytes.compare(b.bytes, y + ID_AT, b.ends[j], x + ID_AT, a.ends[i]);
}

/** The paths at which two indexes stage different things, in order. */
export function changedPaths(a: GitIndex, b: GitIndex): Set<string> {
  const paths = new Set<string>();
  for (let i = 0, j = 0; i < a.starts.length || j < b.starts.length; ) {
    let order = 0;
    if (!stagesTheSame(a, i, b, j)) {
      const [x, y] = [entryAt(a, i), entryAt(b, j)];
      order = !x ? 1 : !y ? -1 : compareEntries(x, y, a.hashBytes);
      paths.add(pathOf((order > 0 ? y : x) as Buffer, a.hashBytes));
    }
    if (order <= 0) i++;
    if (order >= 0) j++;
  }
  return paths;
}

/** The paths above `path`. A sparse index stages a folder as `name/`. */
const pathsAbove = (path: string): string[] =>
  [...path.matchAll(/\/(?=.)/gs)].flatMap(({ index }) => [path.slice(0, index), path.slice(0, index + 1)]);

/** The paths that would be staged as a file in one of two lists while the other stages something below them. */
function clashes(a: Set<string>, b: Set<string>): string[] {
  const within = (paths: Set<string>, others: Set<string>): string[] =>
    [...paths].flatMap(pathsAbove).filter((above) => others.has(above));
  return [...new Set([...within(a, b), ...within(b, a)])];
}

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** Of the extensions only `kept` are written. The others are caches of the working files at another time. */
function serialize({ version: wanted, hashBytes, extensions }: GitIndex, entries: Buffer[], kept: string[]): Buffer {
  const version = wanted === 4 ? 4 : entries.some((entry) => flagsOf(entry, hashBytes) & EXTENDED) ? 3 : 2;
  const tail = [...extensions].flatMap(([name, data]) =>
    kept.includes(name) ? [latin1Bytes(name), uint32(data.length), data] : [],
  );
  if (entries.some((entry) => entry.at(-1) === "/".charCodeAt(0))) tail.push(latin1Bytes("sdir"), uint32(0));
  const bytes = Buffer.alloc([...entries, ...tail].reduce((sum, { length }) => sum + length + 8, 12 + hashBytes));
  let at = Buffer.concat([latin1Bytes("DIRC"), uint32(version), uint32(entries.length)]).copy(bytes);
  let last = "";
  for (const entry of entries) {
    if (version === 4) {
      const path = pathOf(entry, hashBytes);
      let shared = 0;
      while (shared < last.length && last[shared] === path[shared]) shared++;
      at += entry.copy(bytes, at, 0, entry.length - path.length);
      at += bytes.write(`${varint(last.length - shared)}${path.slice(shared)}\0`, at, "latin1");
      last = path;
    } else at += (entry.copy(bytes, at) + 8) & ~7;
  }
  for (const part of tail) at += part.copy(bytes, at);
  at += Bun.CryptoHasher.hash(hashAlgorithm(hashBytes), bytes.subarray(0, at)).copy(bytes, at);
  return bytes.subarray(0, at);
}

/** The bytes to restore for an index, with its cached trees and its record of resolved conflicts. */
export const restoredIndex = (index: GitIndex): Buffer => serialize(index, entriesOf(index), ["TREE", "REUC"]);

/**
 * Takes the change from `before` to `after` out of `now`. It gives neither bytes nor conflicts if there is nothing to
 * do.
 */
export function revertIndex(before: GitIndex, after: GitIndex, now: GitIndex): { bytes?: Buffer; conflicts: string[] } {
  const away = changedPaths(before, now);
  const paths = changedPaths(before, after).intersection(away);
  const conflicts = [...changedPaths(after, now).intersection(paths)];
  if (conflicts.length || !paths.size) return { conflicts };
  if (paths.size === away.size) return { bytes: restoredIndex(before), conflicts };
  const path = (entry: Buffer): string => pathOf(entry, now.hashBytes);
  const restored = entriesOf(before).filter((entry) => paths.has(path(entry)));
  const staying = entriesOf(now).filter((entry) => !paths.has(path(entry)));
  const later = staying
    .values()
    .map(path)
    .filter((name) => away.has(name));
  const entries = staying.concat(restored).sort((a, b) => compareEntries(a, b, now.hashBytes));
  const clashing = clashes(new Set(restored.map(path)), new Set(later));
  return { bytes: clashing.length ? undefined : serialize(now, entries, ["REUC"]), conflicts: clashing };
}
