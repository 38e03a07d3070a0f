// Turns patches by line number into splices.
import { Refusal } from "../../runtime/refusal.ts";
import { type IndexedText, keepMissingNewline, startOf, withFinalNewline, withLineFeeds } from "../lines.ts";
import { type LineRange, subtractRanges } from "../ranges.ts";
import type { Splice } from "../splice.ts";

export interface LinePatch {
  start_line: number;
  delete_lines: number;
  replacement: string;
}

export function patchSplices(lines: IndexedText, patches: LinePatch[]): Splice[] {
  const { text, total } = lines;
  const offset = (line: number): number => (line > total ? withFinalNewline(text).length : startOf(lines, line));
  // An insertion goes before a patch that deletes from the same line.
  const sorted = patches.toSorted(
    (a, b) => a.start_line - b.start_line || Math.sign(a.delete_lines) - Math.sign(b.delete_lines),
  );
  let free = 1;
  const splices = sorted.map(({ start_line: first, delete_lines: count, replacement }) => {
    if (first < free) throw new Refusal(`Two patches overlap on line ${first}. Join them into one.`);
    free = first + count;
    if (free > total + 1) {
      throw new Refusal(
        `The patch at line ${first} reaches past the last line, ${total}. To append, use start_line ${total + 1} and delete_lines 0.`,
      );
    }
    return { start: offset(first), end: offset(free), text: withFinalNewline(withLineFeeds(replacement)) };
  });
  return keepMissingNewline(text, splices);
}

/** The thread must have seen the lines that a patch deletes, or for an insertion, one of the two lines beside it. */
export function unseenByPatches(patches: LinePatch[], total: number, seen: LineRange[]): LineRange[] {
  const needed = patches.flatMap(({ start_line: first, delete_lines: count }): LineRange[] => {
    if (count) return [[first, Math.min(total, first + count - 1)]];
    const beside = [first - 1, first]
      .filter((line) => line >= 1 && line <= total)
      .map((line): LineRange => [line, line]);
    return beside.some((line) => !subtractRanges([line], seen).length) ? [] : beside;
  });
  return subtractRanges(needed, seen);
}
