// Tracks each request from its arrival until its reply is written or never will be, and ends the server once none is
// left. The SDKs' own abort signals cannot do this: version 1 ignores the cancelling of request 0, version 2 also
// aborts after a success, and neither knows whether a reply was written.
import { collectWhenIdle } from "../runtime/idle.ts";
import { closeResources, resource } from "../runtime/resources.ts";
import { waitAtMost } from "../runtime/timeout.ts";

/** How long an abandoned call may take to stop, or to finish the edit that it is in the middle of. */
const WIND_DOWN_MS = 2000;
/** After a delivery the tools tell the guardian that its output was read, which takes a few turns of the event loop. */
const SETTLE_MS = 20;

/** One request and its reply. */
export interface Exchange {
  /** Aborted when the client cancels the request or goes away. */
  signal: AbortSignal;
  /** True once the reply has been written, false if it never will be. */
  delivered: Promise<boolean>;
  /** Actions to run just before the reply is written. */
  onLeaving: (() => void)[];
  /** Records that the reply has been written. */
  deliver(): void;
  /** Records that the client no longer waits. Does nothing after `deliver`. */
  abandon(): void;
}

export function openExchange(): Exchange {
  const controller = new AbortController();
  const { promise: delivered, resolve } = Promise.withResolvers<boolean>();
  let written = false;
  return {
    signal: controller.signal,
    delivered,
    onLeaving: [],
    deliver() {
      written = true;
      resolve(true);
    },
    abandon() {
      if (written) return;
      resolve(false);
      controller.abort();
    },
  };
}

export function beforeReply(exchange: Exchange | undefined): void {
  for (const action of exchange?.onLeaving ?? []) action();
}

const runningCalls = resource(() => new Set<Promise<unknown>>());

/** Gives a tool call time to stop cleanly if the server ends while it runs. */
export function holdExitFor<Result>(call: Promise<Result>): Promise<Result> {
  const calls = runningCalls.get().add(call);
  return call.finally(() => {
    calls.delete(call);
    collectWhenIdle();
  });
}

/** Waits up to `graceMs` for the open exchanges, abandons the rest, and ends the process. Shells keep running. */
export async function shutDown(open: () => Exchange[], graceMs: number): Promise<never> {
  const deliveries = open().map(({ delivered }) => delivered);
  await waitAtMost(graceMs, Promise.allSettled(deliveries));
  for (const exchange of open()) exchange.abandon();
  await waitAtMost(WIND_DOWN_MS, Promise.allSettled(runningCalls.get()));
  await Bun.sleep(SETTLE_MS);
  closeResources();
  process.exit(0);
}
