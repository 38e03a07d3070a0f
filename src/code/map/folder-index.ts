// Brings the summaries of a folder's files up to date: from memory, else from the disk cache, else by parsing.
import { resource } from "../../runtime/resources.ts";
import { forEachConcurrently, forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { needsEncoding } from "../../text/encoding.ts";
import { stampOf } from "../../workspace/plain-file.ts";
import { cachedSummary, cacheSummary, contentKey, withCache } from "./cache.ts";
import { countWords } from "./names.ts";
import { inWorkerBy, JOBS_AT_ONCE } from "./parser-pool.ts";
import { fileVersion, linkStatsOf, type SourceFile, type SourceScope } from "./scope.ts";
import { decodeSource, isMinified, isSkip, readSource, type SkippedFile, type SkipReason } from "./source.ts";
import { type FileSummary, tableOf, unpackSummary } from "./summary.ts";
import { pathWeight } from "./weights.ts";

export interface MappedFile extends SourceFile {
  summary: FileSummary;
  pathWords: Uint32Array;
  /** See `pathWeight`. */
  weight: number;
  /** It is not UTF-8. */
  lossy: boolean;
}

export interface FolderIndex {
  /** The same array as last time if nothing has changed, so that what is derived from it can be reused. */
  files: MappedFile[];
  skipped: SkippedFile[];
  /** How many files there was no time for. */
  pending: number;
  /** Changes when any file does. */
  version: number;
}

interface IndexedFile {
  /** Absent for a file that changed so recently that a second change could leave the same stamp. */
  stamp?: string;
  /** Its `fileVersion`, kept so that unchanged files are not hashed at every call. */
  version: number;
  key?: bigint;
  /** Absent while the file waits to be parsed. */
  result?: MappedFile | SkipReason;
}

interface RecentFolder {
  entries: Map<string, IndexedFile>;
  files: MappedFile[];
  expiry: Timer;
}

type StaleFile = SourceFile & Pick<IndexedFile, "stamp" | "version">;

const KEEP_MS = 10 * 60_000;
const MAX_FOLDERS = 4;
/** Entries that the last call did not use may serve another glob, so they are dropped only when there are many. */
const SPARE_ENTRIES = 10_000;

/** By root, least recently used first. */
const recentFolders = resource(
  () => new Map<string, RecentFolder>(),
  (folders) => {
    for (const { expiry } of folders.values()) clearTimeout(expiry);
  },
);

/** File times advance in ticks: a few milliseconds, or up to two seconds on a disk that keeps no fractions. */
const isOlderThanTick = (changedAt: number, now: number): boolean => now - changedAt > (changedAt % 1000 ? 50 : 2000);

const isCurrent = (entry: IndexedFile | undefined, stamp: string | undefined): entry is IndexedFile =>
  stamp !== undefined && entry?.stamp === stamp;

function recentFolder(root: string): RecentFolder {
  const folders = recentFolders.get();
  const folder = folders.get(root) ?? {
    entries: new Map(),
    files: [],
    expiry: setTimeout(() => folders.delete(root), KEEP_MS).unref(),
  };
  folder.expiry.refresh();
  folders.delete(root);
  folders.set(root, folder);
  for (const [oldest, { expiry }] of [...folders].slice(0, -MAX_FOLDERS)) {
    clearTimeout(expiry);
    folders.delete(oldest);
  }
  return folder;
}

function keepOnly(entries: Map<string, IndexedFile>, files: SourceFile[]): void {
  const present = new Set(files.map(({ path }) => path));
  for (const path of entries.keys()) if (!present.has(path)) entries.delete(path);
}

function mappedFile({ path, grammar }: SourceFile, packed: Uint8Array, lossy: boolean): MappedFile {
  const name = path.slice(path.lastIndexOf("/") + 1).replace(/\.\w+$/, "");
  const pathWords = tableOf(countWords(name, 3, countWords(path.replace(/\.\w+$/, ""))));
  return { path, grammar, summary: unpackSummary(packed), pathWords, weight: pathWeight(path), lossy };
}

function fromCache(file: SourceFile, key: bigint, bytes: Buffer): MappedFile | undefined {
  const packed = cachedSummary(key);
  return packed && mappedFile(file, packed, needsEncoding(bytes));
}

/** Files with a higher `priorityOf` are parsed first, which matters when there is no time for all of them. */
async function refresh(
  root: string,
  stale: StaleFile[],
  entries: Map<string, IndexedFile>,
  priorityOf: (path: string) => number,
  limit: TimeLimit,
): Promise<void> {
  const record = ({ path, stamp, version }: StaleFile, result: IndexedFile["result"], key?: bigint): undefined => {
    entries.set(path, { stamp, version, key, result });
  };
  const unparsed: (StaleFile & { priority: number })[] = [];
  function lookUp(file: StaleFile): undefined {
    const before = entries.get(file.path);
    const { key: oldKey, result: oldResult } = before ?? {};
    // A current entry with no result was looked up by an earlier call, which ran out of time before parsing it.
    if (!isCurrent(before, file.stamp)) {
      const bytes = readSource(root + file.path);
      if (isSkip(bytes)) return record(file, bytes);
      const key = contentKey(file.grammar, bytes);
      record(file, (oldKey === key && oldResult) || fromCache(file, key, bytes), key);
    }
    if (!entries.get(file.path)?.result) unparsed.push({ ...file, priority: priorityOf(file.path) });
  }
  async function parse(file: StaleFile): Promise<void> {
    const bytes = readSource(root + file.path);
    if (isSkip(bytes)) return record(file, bytes);
    const key = contentKey(file.grammar, bytes);
    // A file with the same content may have been parsed since the look-up.
    const cached = fromCache(file, key, bytes);
    if (cached) return record(file, cached, key);
    const source = await decodeSource(bytes);
    if (isSkip(source)) return record(file, source, key);
    if (isMinified(source.text)) return record(file, "minified", key);
    const packed = await inWorkerBy(limit, "summary", { ...source, language: file.grammar.id });
    if (packed === "late") return;
    if (!isSkip(packed)) cacheSummary(key, packed);
    record(file, isSkip(packed) ? packed : mappedFile(file, packed, source.lossy), key);
  }
  // Looking up may take half of the time at most, so that every call makes progress with parsing.
  const seen = await forEachYielding(stale, lookUp, { ...limit, deadline: (performance.now() + limit.deadline) / 2 });
  for (const { path } of stale.slice(seen)) entries.delete(path);
  unparsed.sort((a, b) => b.priority - a.priority);
  await forEachConcurrently(unparsed, JOBS_AT_ONCE, parse, limit);
}

export async function indexFolder(
  scope: SourceScope,
  priorityOf: (path: string) => number,
  limit: TimeLimit,
): Promise<FolderIndex> {
  const folder = recentFolder(scope.root);
  const { entries } = folder;
  const stale: StaleFile[] = [];
  const now = Date.now();
  const unchanged: IndexedFile["result"][] = [];
  let version = 0;
  function check(file: SourceFile, index: number): void {
    const stats = linkStatsOf(scope.root + file.path);
    const stamp = stampOf(stats);
    const before = entries.get(file.path);
    const current = isCurrent(before, stamp) ? before : undefined;
    const own = current?.version ?? fileVersion(file.path, stamp);
    version += own;
    unchanged[index] = current?.result;
    if (unchanged[index]) return;
    stale.push({ ...file, version: own, stamp: stats && isOlderThanTick(stats.ctimeMs, now) ? stamp : undefined });
  }
  const checked = scope.files.slice(0, await forEachYielding(scope.files, check, limit));
  if (stale.length) await withCache(() => refresh(scope.root, stale, entries, priorityOf, limit));

  const [files, skipped]: [MappedFile[], SkippedFile[]] = [[], []];
  checked.forEach(({ path }, index) => {
    const result = unchanged[index] ?? entries.get(path)?.result;
    if (isSkip(result)) skipped.push({ why: result, path });
    else if (result) files.push(result);
  });
  if (files.length !== folder.files.length || files.some((file, index) => file !== folder.files[index])) {
    folder.files = files;
    if (entries.size > 2 * checked.length + SPARE_ENTRIES) keepOnly(entries, checked);
  }
  const pending = scope.files.length - files.length - skipped.length;
  return { files: folder.files, skipped: [...scope.skipped, ...skipped], pending, version };
}
