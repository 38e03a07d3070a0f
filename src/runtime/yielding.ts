// Long loops on the main thread yield to the event loop every few milliseconds, so that other calls are answered.

const SLICE_MS = 4;

export interface TimeLimit {
  /** On the clock of `performance.now()`. */
  deadline: number;
  signal?: AbortSignal;
}

/** All loops share one time slice, so that several of them together do not block for longer than one. */
const slice = { endsAt: 0 };

export const shouldYield = (): boolean => performance.now() > slice.endsAt;

export async function yieldToEventLoop(): Promise<void> {
  await new Promise(setImmediate);
  slice.endsAt = performance.now() + SLICE_MS;
}

/**
 * Visits the items in order, waiting for any promise that `visit` returns, and gives the number visited.
 * It stops early at the deadline, and throws if the signal aborts.
 */
export async function forEachYielding<T>(
  items: Iterable<T>,
  visit: (item: T, index: number) => unknown,
  limit?: TimeLimit,
): Promise<number> {
  let index = 0;
  for (const item of items) {
    if (shouldYield()) {
      await yieldToEventLoop();
      limit?.signal?.throwIfAborted();
      if (limit && performance.now() > limit.deadline) return index;
    }
    const waiting = visit(item, index++);
    if (waiting instanceof Promise) await waiting;
  }
  return index;
}

/** Like `forEachYielding`, but up to `concurrency` of the promises that `start` returns may be pending at once. */
export async function forEachConcurrently<T>(
  items: T[],
  concurrency: number,
  start: (item: T) => Promise<void> | undefined,
  limit: TimeLimit,
): Promise<number> {
  const running = new Set<Promise<unknown>>();
  let onFreeSlot = (): void => {};
  const visit = (item: T): Promise<void> | undefined => {
    const job = start(item)?.then(() => {
      running.delete(job as Promise<void>);
      onFreeSlot();
    });
    if (job) running.add(job);
    return running.size < concurrency ? undefined : new Promise((resolve) => (onFreeSlot = resolve));
  };
  const count = await forEachYielding(items, visit, limit);
  await Promise.all(running);
  return count;
}
