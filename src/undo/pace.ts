// Long runs of synchronous file work are cut into slices, so that other calls and pings get their turn.

const SLICE_MS = 4;

export interface Pace {
  due(): boolean;
  rest(): Promise<void>;
}

export function startPace(): Pace {
  let end = performance.now() + SLICE_MS;
  return {
    due: () => performance.now() > end,
    async rest() {
      await new Promise(setImmediate);
      end = performance.now() + SLICE_MS;
    },
  };
}

export async function paced<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  const pace = startPace();
  for (const item of items) {
    work(item);
    if (pace.due()) await pace.rest();
  }
}
