// Turns patches by line number into splices.
import { Refusal } from "../../runtime/refusal.ts";
import { closed, keepOpenEnd, type Lines, startOf, withLineFeeds } from "../lines.ts";
import { lacking, type Range } from "../ranges.ts";
import type { Splice } from "../splice.ts";

export interface Patch {
  start_line: number;
  delete_lines: number;
  replacement: string;
}

export function patchSplices(lines: Lines, patches: Patch[]): Splice[] {
  const { text, total } = lines;
  const offset = (line: number): number => (line > total ? closed(text).length : startOf(lines, line));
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
    return { start: offset(first), end: offset(free), text: closed(withLineFeeds(replacement)) };
  });
  return keepOpenEnd(text, splices);
}

/** A patch must have seen the lines that it deletes; an insertion, a line on either side. */
export function unseenByPatches(patches: Patch[], total: number, seen: Range[]): Range[] {
  const needed = patches.flatMap(({ start_line: first, delete_lines: count }): Range[] => {
    if (count) return [[first, Math.min(total, first + count - 1)]];
    const beside = [first - 1, first].filter((line) => line >= 1 && line <= total).map((line): Range => [line, line]);
    return beside.some((line) => !lacking([line], seen).length) ? [] : beside;
  });
  return lacking(needed, seen);
}
