// Gives memory back after a burst of work. Bun collects in full only when the heap has grown by much or after ten quiet
// seconds, and a process that is called every few seconds would keep the garbage of its largest bursts.

const QUIET_MS = 500;
/** A collection is worth its time once the process has grown by this share. */
const GROWTH = 1.05;
/** Collecting takes at most one part in this many of the time, however large the heap is. */
const PAUSE_FACTOR = 100;

const state = { timer: undefined as Timer | undefined, leastBytes: 0, notBefore: 0 };

function collect(): void {
  const [bytes, start] = [process.memoryUsage.rss(), performance.now()];
  // What a collection frees goes back to the system a little later, so its effect shows only at the next look.
  state.leastBytes = Math.min(state.leastBytes || bytes, bytes);
  if (bytes < state.leastBytes * GROWTH || start < state.notBefore) return;
  Bun.gc(true);
  state.leastBytes = process.memoryUsage.rss();
  state.notBefore = start + PAUSE_FACTOR * (performance.now() - start);
}

/** Call this when a request has been answered. Nothing happens while more keep coming. */
export function collectWhenQuiet(): void {
  state.timer = state.timer?.refresh() ?? setTimeout(collect, QUIET_MS).unref();
}
