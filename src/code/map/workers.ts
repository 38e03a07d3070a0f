// The workers that parse. A file that crashes or hangs one costs only that file.
import { availableParallelism } from "node:os";
import { messageOf } from "../../runtime/refusal.ts";
import { offload } from "../../runtime/worker.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import type { ParseJobs } from "./parse.worker.ts";
import type { Skip } from "./skips.ts";

type Input<Name extends keyof ParseJobs> = Parameters<ParseJobs[Name]>[0];
type Output<Name extends keyof ParseJobs> = Awaited<ReturnType<ParseJobs[Name]>> | Skip;

/** The parser keeps its own deadline. This one is for a parser that never checks it. */
const HANG_MS = 6000;
/** Each worker loads grammars for itself, so another starts only when this many jobs wait for those before it. */
const QUEUE = 12;

const pool = Array.from({ length: Math.min(4, availableParallelism()) }, () => ({
  run: offload<ParseJobs>("code/map/parse.worker.ts"),
  jobs: 0,
  turn: Promise.resolve() as Promise<unknown>,
  /** What it has loaded since it was last idle, when it may have been ended. */
  ready: new Set<string>(),
}));

/** Loading a grammar can take seconds on a busy machine, which is no fault of the file. */
async function runOn(worker: (typeof pool)[0], name: keyof ParseJobs, input: Input<"warm">): Promise<unknown> {
  const { language, question } = input;
  const needs = `${language} ${question}`;
  try {
    if (!worker.ready.has(needs)) await worker.run("warm", { language, question });
    worker.ready.add(needs);
    return name === "warm" ? undefined : await worker.run(name, input as Input<typeof name>, HANG_MS);
  } catch (error) {
    worker.ready.clear();
    return messageOf(error).startsWith("no answer") ? "slow" : "crashed";
  }
}

/** Enough to keep every worker busy. */
export const JOBS_AT_ONCE = pool.length * QUEUE;

/** A job whose turn comes after its deadline, or after its call was cancelled, is not started. */
export function inWorkerBy<Name extends keyof ParseJobs>(
  { deadline, signal }: TimeLimit,
  name: Name,
  input: Input<Name>,
): Promise<Output<Name> | "late"> {
  const worker = pool.find(({ jobs }) => jobs < QUEUE) ?? pool.reduce((a, b) => (b.jobs < a.jobs ? b : a));
  worker.jobs++;
  worker.turn = worker.turn
    .then((): unknown => (signal?.aborted || performance.now() > deadline ? "late" : runOn(worker, name, input)))
    .finally(() => --worker.jobs || worker.ready.clear());
  return worker.turn as Promise<Output<Name> | "late">;
}

export function inWorker<Name extends keyof ParseJobs>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  return inWorkerBy({ deadline: Infinity }, name, input) as Promise<Output<Name>>;
}
