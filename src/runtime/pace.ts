// Long loops on the main thread take turns with other calls, and stop when their time is up.

const SLICE_MS = 4;

export interface Pace {
  /** By `performance.now()`. */
  deadline: number;
  signal?: AbortSignal;
}

let turnEnds = 0;

export const turnIsOver = (): boolean => performance.now() > turnEnds;

export async function nextTurn(): Promise<void> {
  await new Promise(setImmediate);
  turnEnds = performance.now() + SLICE_MS;
}

function isLate({ deadline, signal }: Pace): boolean {
  signal?.throwIfAborted();
  return performance.now() > deadline;
}

/** Visits the items in order until the deadline, and gives how many that was. A visit may return a promise to wait for. */
export async function paced<T>(
  items: Iterable<T>,
  visit: (item: T, index: number) => unknown,
  pace?: Pace,
): Promise<number> {
  let index = 0;
  for (const item of items) {
    if (turnIsOver()) {
      await nextTurn();
      if (pace && isLate(pace)) return index;
    }
    const waiting = visit(item, index++);
    if (waiting instanceof Promise) await waiting;
  }
  return index;
}

/** Like `paced`, with up to `width` jobs under way at once. A visit that has nothing to wait for returns nothing. */
export async function pacedJobs<T>(
  items: T[],
  width: number,
  start: (item: T) => Promise<void> | undefined,
  pace: Pace,
): Promise<number> {
  const running = new Set<Promise<unknown>>();
  let freed = (): void => {};
  const visit = (item: T): Promise<void> | undefined => {
    const job = start(item)?.then(() => {
      running.delete(job as Promise<void>);
      freed();
    });
    if (job) running.add(job);
    return running.size < width ? undefined : new Promise((resolve) => (freed = resolve));
  };
  const count = await paced(items, visit, pace);
  await Promise.all(running);
  return count;
}
