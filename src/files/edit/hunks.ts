// Reduces splices to the lines that really change, so that every other line keeps its bytes.
import { diffArrays } from "diff";
import { type IndexedText, lineAt, startOf } from "../lines.ts";
import type { LineChange } from "../ranges.ts";
import type { Splice } from "../splice.ts";

export interface EditHunk extends LineChange {
  /** The added lines, each with its line feed if it has one. */
  lines: string[];
  /** The index of the old line whose line end the added lines take when none is removed. */
  beside: number;
}

/**
 * Diffing is quadratic in the changed lines. Past this many, all lines from the first change to the last form one
 * hunk.
 */
const MAX_DIFF_LINES = 1500;

export function diffLines(old: string[], now: string[]): LineChange[] {
  const shorter = Math.min(old.length, now.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === now[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const [a, b] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  if (!a.length && !b.length) return [];
  const parts = a.length * b.length > 1 ? diffArrays(a, b, { maxEditLength: MAX_DIFF_LINES }) : undefined;
  if (!parts) return [{ from: head, removed: a.length, to: head, added: b.length }];
  const found: LineChange[] = [];
  let open: LineChange | undefined;
  let [from, to] = [head, head];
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

const split = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Widens splices to whole lines, and joins those that then share one. */
function* onWholeLines(before: IndexedText, splices: Splice[]): Generator<Splice> {
  const source = before.text;
  type Group = Splice & { reached: number; ended: boolean };
  const finished = ({ start, end, text, reached }: Group): Splice => ({
    start,
    end,
    text: text + source.slice(reached, end),
  });
  let group: Group | undefined;
  for (const { start, end, text } of splices) {
    const lineStart = startOf(before, lineAt(before, start));
    if (!group || (lineStart >= group.end && (group.ended || group.reached < group.end))) {
      if (group) yield finished(group);
      group = { start: lineStart, end, text: "", reached: lineStart, ended: true };
    }
    const piece = source.slice(group.reached, start) + text;
    group.text += piece;
    group.reached = end;
    if (piece) group.ended = piece.endsWith("\n");
    const line = lineAt(before, end);
    group.end = group.ended && startOf(before, line) === end ? end : startOf(before, line + 1);
  }
  if (group) yield finished(group);
}

export function hunksOf(before: IndexedText, splices: Splice[]): EditHunk[] {
  const hunks: EditHunk[] = [];
  let shift = 0;
  for (const { start, end, text } of onWholeLines(before, splices)) {
    const first = lineAt(before, start) - 1;
    const [old, now] = [split(before.text.slice(start, end)), split(text)];
    for (const { from, removed, to, added } of diffLines(old, now)) {
      const beside = Math.max(old.length ? first : 0, first + from - 1);
      hunks.push({
        from: first + from,
        removed,
        to: first + shift + to,
        added,
        lines: now.slice(to, to + added),
        beside,
      });
    }
    shift += now.length - old.length;
  }
  return hunks;
}
