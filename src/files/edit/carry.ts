// Carries what a thread has seen of a file across its own edit.

import { type Range, union } from "../ranges.ts";
import type { ReadRecord } from "../read-records.ts";
import { countWhile } from "../splice.ts";
import type { Difference } from "./hunks.ts";

type Moved = NonNullable<ReadRecord["moved"]>[number];

/** The old numbers of this many stretches are remembered, for searches that copy them. */
const MOST_MOVED = 64;

/** The parts of a range that the edit keeps, at their new numbers, each with how far it moved. */
function surviving([first, last]: Range, hunks: Difference[]): Moved[] {
  const parts: Moved[] = [];
  let index = countWhile(hunks.length, (at) => (hunks[at] as Difference).from < first);
  for (let next = first; next <= last; index++) {
    const [previous, hunk] = [hunks[index - 1], hunks[index]];
    const by = previous ? previous.to + previous.added - previous.from - previous.removed : 0;
    const start = previous ? Math.max(next, previous.from + previous.removed + 1) : next;
    const end = Math.min(last, hunk?.from ?? last);
    if (start <= end) parts.push({ lines: [start + by, end + by], by });
    next = Math.max(start, end + 1);
  }
  return parts;
}

/** `seen` is the record of the content that was edited, if the thread has one. Its own lines count as read. */
export function carried(seen: ReadRecord | undefined, hunks: Difference[]): Pick<ReadRecord, "lines" | "moved"> {
  const kept = (seen?.lines ?? []).flatMap((range) => surviving(range, hunks));
  const earlier = (seen?.moved ?? []).flatMap(({ lines, by }) =>
    surviving(lines, hunks).map((part) => ({ lines: part.lines, by: by + part.by })),
  );
  const written = hunks.map(({ to, added }): Range => [to + 1, to + added]);
  const moved = new Map([...earlier, ...kept].filter(({ by }) => by).map((part) => [`${part.lines} ${part.by}`, part]));
  return {
    lines: union([...kept.map(({ lines }) => lines), ...written]),
    moved: [...moved.values()].slice(0, MOST_MOVED).sort((a, b) => a.lines[0] - b.lines[0]),
  };
}
