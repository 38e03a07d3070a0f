// Which lines differ between two texts.
import { diffArrays } from "diff";

/** `removed` lines at index `from` of the old text are replaced by `added` lines at index `to` of the new text. */
export interface LineChange {
  from: number;
  removed: number;
  to: number;
  added: number;
}

/** Diffing takes time by the square of the lines that differ. */
const MOST_DIFFERENCES = 1500;

/** Joins neighbouring removals and additions. The parts begin at the line index `start` of both texts. */
function changesIn(parts: { added: boolean; removed: boolean; count: number }[], start: number): LineChange[] {
  const found: LineChange[] = [];
  let open: LineChange | undefined;
  let [from, to] = [start, start];
  for (const { added, removed, count } of parts) {
    if (!added && !removed) open = undefined;
    else {
      if (!open) {
        open = { from, removed: 0, to, added: 0 };
        found.push(open);
      }
      open[added ? "added" : "removed"] += count;
    }
    if (!added) from += count;
    if (!removed) to += count;
  }
  return found;
}

/** If more than `most` lines differ, everything from the first difference to the last is one change. */
export function diffLines(old: string[], now: string[], most = MOST_DIFFERENCES): LineChange[] {
  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const [a, b] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  if (!a.length && !b.length) return [];
  const parts = a.length * b.length > 1 ? diffArrays(a, b, { maxEditLength: most }) : undefined;
  return parts ? changesIn(parts, head) : [{ from: head, removed: a.length, to: head, added: b.length }];
}

/** If that takes longer than `ms`, the whole text is one change. */
export function diffLinesWithin(old: string[], now: string[], ms: number): LineChange[] {
  const parts = diffArrays(old, now, { timeout: ms });
  return parts ? changesIn(parts, 0) : [{ from: 0, removed: old.length, to: 0, added: now.length }];
}
