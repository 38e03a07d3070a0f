// Runs heavy work off the main thread. A worker starts on first use and ends when idle, which frees its memory.
import { messageOf } from "./refusal.ts";
import { COMPILED } from "./self.ts";

type Jobs = Record<string, (input: never) => unknown>;
type Answer = { value: unknown } | { error: string };

export type Offload<J extends Jobs> = <Name extends keyof J & string>(
  name: Name,
  input: Parameters<J[Name]>[0],
  deadlineMs?: number,
) => Promise<Awaited<ReturnType<J[Name]>>>;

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
  });
}

/**
 * The caller's side, for the `*.worker.ts` file at `source` (relative to `src`). Jobs run one at a time.
 * A job that throws or passes its deadline rejects, and the next one gets a new worker: WASM state is not to be
 * trusted after either.
 */
export function offload<J extends Jobs>(source: `${string}.worker.ts`): Offload<J> {
  let worker: Worker | undefined;
  let idle: Timer | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  function end(): void {
    worker?.terminate();
    worker = undefined;
  }

  async function run(name: string, input: unknown, deadlineMs: number): Promise<unknown> {
    clearTimeout(idle);
    worker ??= new Worker(locate(source));
    const { promise, resolve } = Promise.withResolvers<Answer>();
    const late = setTimeout(resolve, deadlineMs, { error: `no answer in ${deadlineMs} ms` });
    worker.onmessage = (event) => resolve(event.data);
    worker.onerror = (event) => resolve({ error: event.message });
    worker.postMessage({ name, input });
    const answer = await promise;
    clearTimeout(late);
    if ("error" in answer) {
      end();
      throw new Error(answer.error);
    }
    worker.unref();
    idle = setTimeout(end, IDLE_MS).unref();
    return answer.value;
  }

  return (name, input, deadlineMs = 30_000) => {
    const result = queue.then(() => run(name, input, deadlineMs));
    queue = result.catch(() => {});
    return result as never;
  };
}

/** The build puts every worker at the root of the executable's file system. */
function locate(source: string): string {
  return COMPILED ? `/$bunfs/root/${source.replace(/.*\/|\.ts$/g, "")}.js` : `${import.meta.dir}/../${source}`;
}
