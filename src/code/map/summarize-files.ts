// Brings files' summaries up to date: from the disk cache, else by parsing them in batches.
import { createQueue } from "../../runtime/queue.ts";
import { shouldYield, type TimeLimit, yieldToEventLoop } from "../../runtime/yielding.ts";
import { needsEncoding } from "../../text/encoding.ts";
import { cachedSummary, cacheSummary, contentKey, withCache } from "./cache.ts";
import { countWords } from "./names.ts";
import { filesInWorkers, inWorkerBy, WORKERS } from "./parser-pool.ts";
import { pathWeight } from "./ranking/weights.ts";
import type { SourceFile } from "./scope.ts";
import { decodeSource, isMinified, isSkip, readSource, type SkipReason, type SourceText } from "./source.ts";
import { type FileSummary, tableOf, unpackSummary } from "./summary.ts";

export interface MappedFile extends SourceFile {
  summary: FileSummary;
  pathWords: Uint32Array;
  /** See `pathWeight`. */
  weight: number;
  /** It is not UTF-8. */
  lossy: boolean;
}

export interface IndexedFile {
  /** Absent for a file that changed so recently that a second change could leave the same stamp. */
  stamp?: string;
  /** Its `fileVersion`, kept so that unchanged files are not hashed at every call. */
  version: number;
  key?: bigint;
  result: MappedFile | SkipReason;
}

export type StaleFile = SourceFile & Pick<IndexedFile, "stamp" | "version">;

export interface SummaryWork {
  root: string;
  /** Gets the results, by path. */
  entries: Map<string, IndexedFile>;
  /** The next file, or nothing to stop. */
  next(): StaleFile | undefined;
  limit: TimeLimit;
  /** It waits whenever the parsers have other work. */
  isBackground?: boolean;
}

type UnparsedFile = StaleFile & { key: bigint; source: SourceText };

/** A batch is large enough to hide the time that a message takes, and small enough to keep no other call waiting. */
const [BATCH_FILES, BATCH_CHARACTERS] = [32, 100_000];
const BACKGROUND_PAUSE_MS = 25;

export const isCurrent = (entry: IndexedFile | undefined, stamp: string | undefined): entry is IndexedFile =>
  stamp !== undefined && entry?.stamp === stamp;

function mappedFile({ path, grammar }: SourceFile, packed: Uint8Array, lossy: boolean): MappedFile {
  const name = path.slice(path.lastIndexOf("/") + 1).replace(/\.\w+$/, "");
  const pathWords = tableOf(countWords(name, 3, countWords(path.replace(/\.\w+$/, ""))));
  return { path, grammar, summary: unpackSummary(packed), pathWords, weight: pathWeight(path), lossy };
}

function fromCache(file: SourceFile, key: bigint, bytes: Buffer): MappedFile | undefined {
  const packed = cachedSummary(key);
  return packed && mappedFile(file, packed, needsEncoding(bytes));
}

export async function summarizeFiles({ root, entries, next, limit, isBackground }: SummaryWork): Promise<void> {
  let ownInWorkers = 0;
  const record = ({ path, stamp, version }: StaleFile, result: IndexedFile["result"], key?: bigint): undefined => {
    entries.set(path, { stamp, version, key, result });
  };

  /** Records the file if that needs no parser. */
  async function lookUp(file: StaleFile): Promise<UnparsedFile | undefined> {
    const before = entries.get(file.path);
    const { key: oldKey, result: oldResult } = before ?? {};
    if (isCurrent(before, file.stamp)) return undefined;
    const bytes = readSource(root + file.path);
    if (isSkip(bytes)) return record(file, bytes);
    const key = contentKey(file.grammar, bytes);
    const known = (oldKey === key && oldResult) || fromCache(file, key, bytes);
    if (known) return record(file, known, key);
    const source = await decodeSource(bytes);
    if (isSkip(source)) return record(file, source, key);
    return isMinified(source.text) ? record(file, "minified", key) : { ...file, key, source };
  }

  /** The files are of one language. */
  async function parse(files: UnparsedFile[]): Promise<void> {
    const input = { language: files[0]?.grammar.id ?? "", sources: files.map(({ source }) => source) };
    ownInWorkers += files.length;
    const results = await inWorkerBy(limit, "summaries", input);
    ownInWorkers -= files.length;
    if (results === "late") return;
    // Only the file that crashed or hung the worker is skipped.
    if (isSkip(results) && files.length > 1) for (const file of files) await parse([file]);
    else
      for (const [index, file] of files.entries()) {
        const packed = isSkip(results) ? results : (results[index] as Uint8Array | SkipReason);
        if (!isSkip(packed)) cacheSummary(file.key, packed);
        record(file, isSkip(packed) ? packed : mappedFile(file, packed, file.source.lossy), file.key);
      }
  }

  async function nextBatch(): Promise<UnparsedFile[]> {
    const batch: UnparsedFile[] = [];
    for (let size = 0; batch.length < BATCH_FILES && size < BATCH_CHARACTERS; ) {
      if (shouldYield()) await yieldToEventLoop();
      limit.signal?.throwIfAborted();
      const file = performance.now() < limit.deadline ? next() : undefined;
      if (!file) break;
      const unparsed = await lookUp(file);
      if (unparsed) batch.push(unparsed);
      size += unparsed?.source.text.length ?? 0;
    }
    return batch;
  }

  // One batch is filled at a time, so that a small folder needs only one worker.
  const filling = createQueue();
  async function work(): Promise<void> {
    for (let batch = await filling.run(nextBatch); batch.length; batch = await filling.run(nextBatch)) {
      while (isBackground && filesInWorkers() > ownInWorkers) await Bun.sleep(BACKGROUND_PAUSE_MS);
      for (const group of Map.groupBy(batch, ({ grammar }) => grammar).values()) await parse(group);
    }
  }
  // Each worker has a batch that it parses and one that waits.
  await withCache(async () => void (await Promise.all(Array.from({ length: 2 * WORKERS }, work))));
}
