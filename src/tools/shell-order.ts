// Keeps a thread's shell calls in the order in which they arrived.
//
// Every call passes a gate, which it holds only until it has reached the shell or found it busy; so `kill` and typed
// input are never stuck behind a queued command. Commands also stand in a queue until they have started.

export interface Place {
  /** Settles when all who came earlier have left. Absent if nobody was there. */
  turn?: Promise<unknown>;
  leave(): void;
}

/** Gives a function that takes the last place in the line for a key. */
function lines(): (key: string) => Place {
  const lasts = new Map<string, Promise<unknown>>();
  return (key) => {
    const turn = lasts.get(key);
    const { promise: left, resolve: leave } = Promise.withResolvers<void>();
    const last = turn ? turn.then(() => left) : left;
    lasts.set(key, last);
    void last.then(() => lasts.get(key) === last && lasts.delete(key));
    return { turn, leave };
  };
}

export const enterGate = lines();
export const joinQueue = lines();

/** Whether the turn came within `ms` and before the call was cancelled. */
export async function turnWithin({ turn }: Place, ms: number, signal: AbortSignal): Promise<boolean> {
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
