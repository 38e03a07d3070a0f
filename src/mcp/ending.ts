// How a server ends. Shells run on.
import type { Exchange } from "./exchange.ts";

/** How long an abandoned call may take to stop, or to finish the edit that it is in the middle of. */
const WIND_DOWN_MS = 2000;
/** What the tools do once they know of a delivery, such as telling a guardian, takes a turn or two of the event loop. */
const SETTLE_MS = 20;

const working = new Set<Promise<unknown>>();

export function holdExitFor<Result>(work: Promise<Result>): Promise<Result> {
  working.add(work);
  return work.finally(() => working.delete(work));
}

const atMost = (ms: number, awaited: Iterable<Promise<unknown>>): Promise<unknown> =>
  Promise.race([Promise.allSettled(awaited), Bun.sleep(ms)]);

/** Waits up to `graceMs` for the open exchanges, abandons the rest, and ends the process. */
export async function drainAndExit(open: () => Exchange[], graceMs: number): Promise<never> {
  const deliveries = open().map(({ delivered }) => delivered);
  await atMost(graceMs, deliveries);
  for (const exchange of open()) exchange.abandon();
  await atMost(WIND_DOWN_MS, working);
  await Bun.sleep(SETTLE_MS);
  process.exit(0);
}
