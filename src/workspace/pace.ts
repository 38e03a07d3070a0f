const SLICE_MS = 10;

/** For long loops. Awaiting what it returns lets other calls run, once in each slice of time. */
export function pacer(): () => Promise<void> | undefined {
  let sliceEnd = performance.now() + SLICE_MS;
  return () => {
    if (performance.now() < sliceEnd) return undefined;
    return new Promise<void>((resolve) => setImmediate(resolve)).then(() => {
      sliceEnd = performance.now() + SLICE_MS;
    });
  };
}
