// A pool of parser workers. A file that crashes or hangs a worker is skipped, and the other files are unaffected.
import { availableParallelism } from "node:os";
import { createQueue, type Queue } from "../../runtime/queue.ts";
import { resource } from "../../runtime/resources.ts";
import { JobTimeout, type Offload, offload } from "../../runtime/worker.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import type { ParseJobs } from "./parse.worker.ts";
import type { SkipReason } from "./source.ts";

type JobInput<Name extends keyof ParseJobs> = Parameters<ParseJobs[Name]>[0];
type JobOutput<Name extends keyof ParseJobs> = Awaited<ReturnType<ParseJobs[Name]>> | SkipReason;

interface PooledWorker {
  run: Offload<ParseJobs>;
  queue: Queue;
  /** The files of the jobs that are waiting or running. */
  jobs: number;
  /** What those cost, in characters. */
  load: number;
  /** The grammars and queries that it has loaded. Cleared when it goes idle, since an idle worker may be ended. */
  loaded: Set<string>;
}

export const WORKERS = Math.min(4, availableParallelism());
/** The parser checks its own, shorter deadline. This one catches a grammar's scanner that never returns to it. */
const HANG_MS = 6000;
/** Each worker loads grammars for itself, so another one starts only when every earlier one has this much to parse. */
const LOAD_PER_WORKER = 100_000;
/** Even an empty file takes as long as this many characters. */
const LOAD_PER_FILE = 4000;

/** Enough to keep every worker busy. */
export const JOBS_AT_ONCE = (WORKERS * LOAD_PER_WORKER) / LOAD_PER_FILE;

const pool = resource((): PooledWorker[] =>
  Array.from({ length: WORKERS }, () => ({
    run: offload<ParseJobs>("code/map/parse.worker.ts"),
    queue: createQueue(),
    jobs: 0,
    load: 0,
    loaded: new Set(),
  })),
);

/** Loading a grammar can take seconds on a busy machine, so it is a separate job that does not count against the file. */
async function runOn(worker: PooledWorker, name: keyof ParseJobs, input: JobInput<"warm">): Promise<unknown> {
  const { language, question } = input;
  const needs = `${language} ${question}`;
  try {
    if (!worker.loaded.has(needs)) await worker.run("warm", { language, question });
    worker.loaded.add(needs);
    return name === "warm" ? undefined : await worker.run(name, input as JobInput<typeof name>, HANG_MS);
  } catch (error) {
    worker.loaded.clear();
    return error instanceof JobTimeout ? "slow" : "crashed";
  }
}

/** Gives "late" for a job that was still waiting at the deadline, or whose call was cancelled. */
export async function inWorkerBy<Name extends keyof ParseJobs>(
  { deadline, signal }: TimeLimit,
  name: Name,
  input: JobInput<Name>,
): Promise<JobOutput<Name> | "late"> {
  const workers = pool.get();
  const worker =
    workers.find(({ load }) => load < LOAD_PER_WORKER) ?? workers.reduce((a, b) => (b.load < a.load ? b : a));
  const isLate = (): boolean => signal?.aborted || performance.now() > deadline || pool.peek() !== workers;
  const texts = "sources" in input ? input.sources.map(({ text }) => text) : ["text" in input ? input.text : ""];
  const load = texts.reduce((sum, { length }) => sum + LOAD_PER_FILE + length, 0);
  worker.jobs += texts.length;
  worker.load += load;
  try {
    return (await worker.queue.run((): unknown => (isLate() ? "late" : runOn(worker, name, input)))) as JobOutput<Name>;
  } finally {
    worker.jobs -= texts.length;
    worker.load -= load;
    if (!worker.jobs) worker.loaded.clear();
  }
}

/** How many files are waiting for a worker, or are being parsed. */
export const filesInWorkers = (): number => pool.peek()?.reduce((sum, { jobs }) => sum + jobs, 0) ?? 0;

export async function inWorker<Name extends keyof ParseJobs>(
  name: Name,
  input: JobInput<Name>,
): Promise<JobOutput<Name>> {
  const output = await inWorkerBy({ deadline: Infinity }, name, input);
  // With no deadline, a job is dropped only because the pool was closed.
  return output === "late" ? "crashed" : output;
}
