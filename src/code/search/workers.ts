// Spreads a search over workers. Each search has workers of its own, so a slow one holds up no other.
import { availableParallelism } from "node:os";
import { resource } from "../../runtime/resources.ts";
import { JobTimeout, type Offload, offload } from "../../runtime/worker.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { SearchTimeout } from "./automaton.ts";
import type { LineMatcher } from "./matcher.ts";
import type { SearchPattern } from "./pattern.ts";
import type { FileScan } from "./pieces.ts";
import type { SearchJobs } from "./search.worker.ts";

export interface FileList {
  /** Ends in "/". The paths are relative to it. */
  root: string;
  paths: string[];
}

const WORKERS = Math.min(6, availableParallelism());
/** Starting a worker takes as long as reading this many files. */
const FILES_PER_WORKER = 1000;
const BATCH = 400;
/** A worker keeps to the deadline itself. One that is this much later is stuck on a disk, and is ended. */
const GRACE_MS = 1000;
/** How long, and on how much text, the main thread matches before it leaves the job to a worker. */
const LOCAL_MS = 8;
const LOCAL_BYTES = 2 ** 21;

const pool = resource(() => ({ idle: [] as Offload<SearchJobs>[], busy: 0 }));
/** The files of the last search, under its key. */
const lastFiles = resource(() => new Map<string, FileList>());

async function withWorker<T>(use: (run: Offload<SearchJobs>) => Promise<T>): Promise<T> {
  const workers = pool.get();
  const run = workers.idle.pop() ?? offload<SearchJobs>("code/search/search.worker.ts");
  workers.busy++;
  try {
    return await use(run);
  } finally {
    workers.busy--;
    workers.idle.push(run);
  }
}

const timeLeft = ({ deadline }: TimeLimit): number => deadline - performance.now();

function lateAs<T>(value: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof JobTimeout) return value;
    throw error;
  };
}

async function scanList({ root, paths }: FileList, pattern: SearchPattern, limit: TimeLimit): Promise<FileScan[]> {
  const found: FileScan[][] = [];
  const deadline = Date.now() + timeLeft(limit);
  // While other searches use the processors, more workers would only take memory.
  const count = Math.max(1, Math.min(WORKERS - pool.get().busy, Math.ceil(paths.length / FILES_PER_WORKER)));
  let next = 0;
  async function work(run: Offload<SearchJobs>): Promise<void> {
    while (next < paths.length) {
      limit.signal?.throwIfAborted();
      // Batches shrink toward the end, so that the workers finish together.
      const size = Math.min(BATCH, 50 + Math.floor((paths.length - next) / (2 * count)));
      const batch = paths.slice(next, next + size);
      next += size;
      const late = (): FileScan[] => batch.map((path) => ({ path, count: 0, digests: [], stopped: "late" }));
      const job = { root, paths: batch, pattern, deadline };
      const left = timeLeft(limit);
      found.push((left > 0 && (await run("scan", job, left + GRACE_MS).catch(lateAs(undefined)))) || late());
    }
  }
  await Promise.all(Array.from({ length: count }, () => withWorker(work)));
  return found.flat();
}

/**
 * Gives the files that may match and those that could not be searched, in no order. Listing the files takes a third of
 * a search's time, so meanwhile the workers read those of the last search, if that had the same `key`.
 */
export async function scanFiles(
  key: string,
  listing: Promise<FileList>,
  pattern: SearchPattern,
  limit: TimeLimit,
): Promise<FileScan[]> {
  const last = lastFiles.get();
  const guess = last.get(key) ?? { root: "", paths: [] };
  last.clear();
  const [early, list] = await Promise.all([scanList(guess, pattern, limit), listing]);
  last.set(key, list);
  const { root, paths } = list;
  if (root !== guess.root) return scanList(list, pattern, limit);
  if (paths.length === guess.paths.length && paths.every((path, index) => path === guess.paths[index])) return early;
  const [guessed, listed] = [new Set(guess.paths), new Set(paths)];
  const added = await scanList({ root, paths: paths.filter((path) => !guessed.has(path)) }, pattern, limit);
  return [...early.filter(({ path }) => listed.has(path)), ...added];
}

/** The matching lines of a text that is in memory. */
export async function matchLines(
  bytes: Buffer,
  pattern: SearchPattern,
  matcher: LineMatcher,
  limit: TimeLimit,
): Promise<number[] | "late"> {
  try {
    if (bytes.length <= LOCAL_BYTES) return matcher.lines(bytes, Date.now() + LOCAL_MS);
  } catch (error) {
    if (!(error instanceof SearchTimeout)) throw error;
  }
  const left = timeLeft(limit);
  if (left <= 0) return "late";
  const job = { bytes, pattern, deadline: Date.now() + left };
  return withWorker((run) => run("match", job, left + GRACE_MS).catch(lateAs("late" as const)));
}
