// Runs heavy work off the main thread. A worker starts on first use and ends when idle, which frees its memory.
import { collectWhenIdle } from "./idle.ts";
import { createQueue } from "./queue.ts";
import { messageOf } from "./refusal.ts";
import { resource } from "./resources.ts";
import { COMPILED } from "./self.ts";

type Jobs = Record<string, (input: never) => unknown>;
type JobResult = { value: unknown } | { error: string; timedOut?: true };

export type Offload<J extends Jobs> = <Name extends keyof J & string>(
  name: Name,
  input: Parameters<J[Name]>[0],
  deadlineMs?: number,
) => Promise<Awaited<ReturnType<J[Name]>>>;

interface RunningWorker {
  worker: Worker;
  idleTimer?: Timer;
  /** Ends the wait for the job that is under way. */
  settle?(result: JobResult): void;
}

export class JobTimeout extends Error {}

const IDLE_MS = 30_000;

/** The worker's side: answers calls to `jobs`. */
export function serveJobs(jobs: Jobs): void {
  addEventListener("message", async (event) => {
    const { name, input } = (event as MessageEvent).data;
    try {
      postMessage({ value: await jobs[name]?.(input as never) });
    } catch (error) {
      postMessage({ error: messageOf(error) });
    }
    collectWhenIdle();
  });
}

/**
 * The caller's side, for the `*.worker.ts` file at `source` (relative to `src`). Jobs run one at a time.
 * A job that throws or passes its deadline rejects. The next job then gets a new worker, because WASM memory may have
 * been left in a broken state.
 */
export function offload<J extends Jobs>(source: `${string}.worker.ts`): Offload<J> {
  const queue = createQueue();
  const running = resource(
    (): RunningWorker => ({ worker: startWorker(source) }),
    ({ worker, idleTimer, settle }) => {
      clearTimeout(idleTimer);
      worker.terminate();
      settle?.({ error: "the worker was closed" });
    },
  );

  async function run(name: string, input: unknown, deadlineMs: number): Promise<unknown> {
    const current = running.get();
    const { worker } = current;
    clearTimeout(current.idleTimer);
    const { promise, resolve } = Promise.withResolvers<JobResult>();
    current.settle = resolve;
    const timer = setTimeout(resolve, deadlineMs, { error: `no answer in ${deadlineMs} ms`, timedOut: true });
    worker.onmessage = (event) => resolve(event.data);
    worker.onerror = (event) => resolve({ error: event.message });
    worker.postMessage({ name, input });
    const result = await promise;
    clearTimeout(timer);
    if ("error" in result) {
      running.close();
      throw result.timedOut ? new JobTimeout(result.error) : new Error(result.error);
    }
    worker.unref();
    current.idleTimer = setTimeout(running.close, IDLE_MS).unref();
    return result.value;
  }

  return (name, input, deadlineMs = 30_000) => queue.run(() => run(name, input, deadlineMs)) as never;
}

/** `source` is relative to `src`. The build puts every worker at the root of the executable's file system. */
export function startWorker(source: `${string}.worker.ts`): Worker {
  // Heavy work ends the start, during which the build delays JIT compilation.
  Bun.unsafe.setJITPolicy(1);
  return new Worker(
    COMPILED ? `/$bunfs/root/${source.replace(/.*\/|\.ts$/g, "")}.js` : `${import.meta.dir}/../${source}`,
  );
}
