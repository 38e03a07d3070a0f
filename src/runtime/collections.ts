export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Bounds a cache. Call it after adding an entry: if there are now over `most`, the one that was added first is dropped. */
export function dropOldest<Key>(cache: Map<Key, unknown>, most: number): void {
  if (cache.size > most) cache.delete(cache.keys().next().value as Key);
}

/** Binary search: counts the indices below `length` that pass `test`. All that pass must come before all that fail. */
export function countWhile(length: number, test: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** How many of the ascending `values` are at most `limit`. */
export function countUpTo(values: ArrayLike<number>, limit: number): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
