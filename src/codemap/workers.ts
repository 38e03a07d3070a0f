// The workers that parse. A file that crashes or hangs one costs only that file.
import { availableParallelism } from "node:os";
import { offload } from "../runtime/worker.ts";
import type { ParseJobs } from "./parse.worker.ts";
import type { Skip } from "./skips.ts";

export const WORKERS = Math.min(4, availableParallelism());

/** The parser keeps its own deadline. This one is for a parser that never checks it, and allows for loading a grammar. */
const HANG_MS = 10_000;

const pool = Array.from({ length: WORKERS }, () => ({ run: offload<ParseJobs>("codemap/parse.worker.ts"), jobs: 0 }));

/** Each worker loads grammars for itself, so another starts only when this many jobs wait for those before it. */
export const QUEUE = 8;

export async function inWorker<Name extends keyof ParseJobs>(
  name: Name,
  input: Parameters<ParseJobs[Name]>[0],
): Promise<Awaited<ReturnType<ParseJobs[Name]>> | Skip> {
  const worker = pool.find(({ jobs }) => jobs < QUEUE) ?? pool.reduce((a, b) => (b.jobs < a.jobs ? b : a));
  worker.jobs++;
  try {
    return await worker.run(name, input, HANG_MS);
  } catch {
    return "crashed";
  } finally {
    worker.jobs--;
  }
}
