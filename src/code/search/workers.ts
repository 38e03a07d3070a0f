// Spreads a search over workers. Each search has workers of its own, so a slow one holds up no other.
import { availableParallelism } from "node:os";
import { dropOldest } from "../../runtime/collections.ts";
import { resource } from "../../runtime/resources.ts";
import { JobTimeout, type Offload, offload } from "../../runtime/worker.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { SearchTimeout } from "./automaton.ts";
import type { LineMatcher } from "./matcher.ts";
import type { SearchPattern } from "./pattern.ts";
import type { FileScan } from "./pieces.ts";
import type { SearchJobs, SievedFile } from "./search.worker.ts";

export interface FileList {
  /** Ends in "/". The paths are relative to it. */
  root: string;
  paths: string[];
}

const WORKERS = Math.min(6, availableParallelism());
/** Starting a worker takes as long as reading this many files. */
const FILES_PER_WORKER = 1000;
const BATCH = 400;
/** A folder that takes this long to list is large enough to need workers. */
const SLOW_LISTING_MS = 20;
const POLL_MS = 2;
const MOST_LISTS = 3;
/** A worker keeps to the deadline itself. One that is this much later is stuck on a disk, and is ended. */
const GRACE_MS = 1000;
/** How long, and on how much text, the main thread matches before it leaves the job to a worker. */
const LOCAL_MS = 8;
const LOCAL_BYTES = 2 ** 21;

const pool = resource(() => ({ idle: [] as Offload<SearchJobs>[], busy: 0 }));

/** The files of the last large searches, by key. */
const lastFiles = resource(() => new Map<string, FileList>());

const newWorker = (): Offload<SearchJobs> => offload<SearchJobs>("code/search/search.worker.ts");

async function withWorker<T>(use: (run: Offload<SearchJobs>) => Promise<T>): Promise<T> {
  const workers = pool.get();
  const run = workers.idle.pop() ?? newWorker();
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

/** Starts the first workers, so that they are ready once a folder has been listed. */
function warmWorkers(count: number): void {
  const { idle, busy } = pool.get();
  while (idle.length < Math.min(count, WORKERS - busy)) idle.push(newWorker());
  for (const run of idle.slice(-count)) void run("warm", undefined).catch(() => {});
}

interface EarlyRead<Found> {
  files: FileList;
  found: Found[];
}

/** Reads the paths that are added to `growing`, until the listing ends. */
async function readAsListed<Found>(
  growing: FileList,
  listing: Promise<unknown>,
  read: (files: FileList) => Promise<Found[]>,
): Promise<EarlyRead<Found>> {
  const { root, paths } = growing;
  const found: Found[][] = [];
  let [taken, isListed] = [0, false];
  const ended = Promise.allSettled([listing]).then(() => (isListed = true));
  while (!isListed) {
    if (paths.length < Math.max(FILES_PER_WORKER, taken + BATCH)) await Promise.race([ended, Bun.sleep(POLL_MS)]);
    else {
      // One worker reads as fast as folders are listed, and a second would take a processor from the listing.
      const added = paths.slice(taken, taken + FILES_PER_WORKER);
      taken += added.length;
      found.push(await read({ root, paths: added }));
    }
  }
  return { files: { root, paths: paths.slice(0, taken) }, found: found.flat() };
}

/**
 * Gives what `read` finds in the files of the listing. While the folder is being listed, it reads the files of the last
 * listing with the same `key`, or else those that are added to `growing`. What it finds in a file that is not listed in
 * the end is dropped.
 */
export async function readWhileListing<Found extends { path: string }>(
  key: string,
  listing: Promise<FileList>,
  read: (files: FileList) => Promise<Found[]>,
  growing?: FileList,
): Promise<Found[]> {
  const last = lastFiles.get();
  const known = last.get(key);
  const timer = known ? undefined : setTimeout(warmWorkers, SLOW_LISTING_MS, growing ? 1 : 2);
  const [{ files: guess, found: early = [] } = {}, list] = await Promise.all([
    known ? read(known).then((found) => ({ files: known, found })) : growing && readAsListed(growing, listing, read),
    listing.finally(() => clearTimeout(timer)),
  ]);
  last.delete(key);
  dropOldest(last, MOST_LISTS - 1);
  if (list.paths.length >= FILES_PER_WORKER) last.set(key, list);
  const { root, paths } = list;
  if (root !== guess?.root) return read(list);
  if (guess.paths.every((path, index) => path === paths[index]))
    return paths.length === guess.paths.length
      ? early
      : [...early, ...(await read({ root, paths: paths.slice(guess.paths.length) }))];
  const [guessed, listed] = [new Set(guess.paths), new Set(paths)];
  const added = await read({ root, paths: paths.filter((path) => !guessed.has(path)) });
  return [...early.filter(({ path }) => listed.has(path)), ...added];
}

/** Gives batches of the paths to `job`, each with a worker that is free. */
async function inBatches(
  paths: string[],
  limit: TimeLimit,
  job: (run: Offload<SearchJobs>, batch: string[]) => Promise<void>,
): Promise<void> {
  // While other searches use the processors, more workers would only take memory.
  const count = Math.max(1, Math.min(WORKERS - pool.get().busy, Math.ceil(paths.length / FILES_PER_WORKER)));
  let next = 0;
  async function work(run: Offload<SearchJobs>): Promise<void> {
    while (next < paths.length) {
      limit.signal?.throwIfAborted();
      // Batches shrink toward the end, so that the workers finish together.
      const [start, size] = [next, Math.min(BATCH, 50 + Math.floor((paths.length - next) / (2 * count)))];
      next += size;
      await job(run, paths.slice(start, next));
    }
  }
  await Promise.all(Array.from({ length: count }, () => withWorker(work)));
}

/** Gives the files that may match and those that could not be searched, in no order. */
export async function scanFiles(
  { root, paths }: FileList,
  pattern: SearchPattern,
  limit: TimeLimit,
): Promise<FileScan[]> {
  const found: FileScan[][] = [];
  const deadline = Date.now() + timeLeft(limit);
  await inBatches(paths, limit, async (run, batch) => {
    const late = (): FileScan[] => batch.map((path) => ({ path, count: 0, digests: [], stopped: "late" }));
    const [job, left] = [{ root, paths: batch.join("\0"), pattern, deadline }, timeLeft(limit)];
    found.push((left > 0 && (await run("scan", job, left + GRACE_MS).catch(lateAs(undefined)))) || late());
  });
  return found.flat();
}

/** Gives the files that match any of the patterns, which must be quick ones. `onFile` hears of each at once. */
export async function sieveFiles(
  { root, paths }: FileList,
  patterns: SearchPattern[],
  limit: TimeLimit,
  onFile?: (file: SievedFile) => void,
): Promise<SievedFile[]> {
  const found: SievedFile[][] = [];
  await inBatches(paths, limit, async (run, batch) => {
    const [job, left] = [{ root, paths: batch.join("\0"), patterns }, timeLeft(limit)];
    const files = left > 0 && (await run("sieve", job, left + GRACE_MS).catch(lateAs(undefined)));
    for (const file of files || []) onFile?.(file);
    found.push(files || batch.map((path) => ({ path, matches: 0 })));
  });
  return found.flat();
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
