// First come, first served, for asynchronous work.

/** A caller's place in a queue. */
export interface Ticket {
  /** Settles when everyone who came earlier has left. Absent if the queue was empty. */
  turn?: Promise<unknown>;
  /** May be called early, to give up the place, and more than once. */
  leave(): void;
}

export interface Queue {
  join(): Ticket;
  /** Runs `job` when every earlier one has settled. */
  run<Result>(job: () => Result | Promise<Result>): Promise<Result>;
}

export function createQueue(): Queue {
  let last: Promise<unknown> | undefined;
  function join(): Ticket {
    const turn = last;
    const { promise: left, resolve: leave } = Promise.withResolvers<void>();
    const own = turn ? turn.then(() => left) : left;
    last = own;
    void own.then(() => {
      if (last === own) last = undefined;
    });
    return { turn, leave };
  }
  async function run<Result>(job: () => Result | Promise<Result>): Promise<Result> {
    const { turn, leave } = join();
    try {
      await turn;
      return await job();
    } finally {
      leave();
    }
  }
  return { join, run };
}

/** Whether the ticket's turn came within `ms` and before `signal` aborted. */
export async function turnWithin({ turn }: Ticket, ms: number, signal: AbortSignal): Promise<boolean> {
  if (!turn) return true;
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const giveUp = (): void => resolve(false);
  const timer = setTimeout(giveUp, ms);
  signal.addEventListener("abort", giveUp);
  void turn.then(() => resolve(true));
  const came = await promise;
  clearTimeout(timer);
  signal.removeEventListener("abort", giveUp);
  return came;
}
