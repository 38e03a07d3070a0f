// One request from its arrival until its reply has left or never will. The transports own this, not the SDKs: the
// first ignores the cancelling of request 0, the second also aborts after success, and neither knows what was written.

export interface Exchange {
  signal: AbortSignal;
  delivered: Promise<boolean>;
  /** Run at the last moment before the reply is written. */
  onLeaving: (() => void)[];
  /** The reply has left. */
  deliver(): void;
  /** The client cancelled or went away. Does nothing after `deliver`. */
  abandon(): void;
}

export function openExchange(): Exchange {
  const controller = new AbortController();
  const { promise: delivered, resolve } = Promise.withResolvers<boolean>();
  let left = false;
  return {
    signal: controller.signal,
    delivered,
    onLeaving: [],
    deliver() {
      left = true;
      resolve(true);
    },
    abandon() {
      if (left) return;
      resolve(false);
      controller.abort();
    },
  };
}

export function leaving(exchange: Exchange | undefined): void {
  for (const action of exchange?.onLeaving ?? []) action();
}
