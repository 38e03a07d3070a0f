// Reduces splices to the lines that really change, so that every other line keeps its bytes.
import type { LineChange } from "../../text/diff.ts";
import { diffLines } from "../../text/diff.ts";
import { linesWithEnds } from "../../text/strings.ts";
import { type IndexedText, lineAt, startOf } from "../lines.ts";
import type { Splice } from "../splice.ts";

export interface EditHunk extends LineChange {
  /** The added lines, each with its line feed if it has one. */
  lines: string[];
  /** The index of the old line whose line end the added lines take when none is removed. */
  beside: number;
}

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
    const [old, now] = [linesWithEnds(before.text.slice(start, end)), linesWithEnds(text)];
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
