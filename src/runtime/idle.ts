// Gives memory back between bursts of work. A server spends most of its life waiting for a model, and the collector
// would otherwise leave the garbage of the last calls in place until new work needs the room.

const IDLE_MS = 1000;

let timer: Timer | undefined;

/** Collects garbage once this has not been called for a second. */
export function collectWhenIdle(): void {
  timer = timer?.refresh() ?? setTimeout(Bun.gc, IDLE_MS, true).unref();
}
