export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Bounds a cache. Call it after adding an entry: if there are now over `most`, the one that was added first is dropped. */
export function dropOldest<Key>(cache: Map<Key, unknown>, most: number): void {
  if (cache.size > most) cache.delete(cache.keys().next().value as Key);
}
