// A three-way merge of text by lines, which lets an undo keep later changes to other lines.
import { diffLines } from "../../text/diff.ts";
import { linesWithEnds } from "../../text/strings.ts";

/** Replaces the base's lines from `start` up to `end`. */
interface LineEdit {
  start: number;
  end: number;
  lines: string[];
}

/** Bounds the diff's time. Past it, everything between the first and the last difference counts as one edit. */
const MOST_DIFFERENCES = 2000;

/** Latin-1 gives each byte a character of its own, so any encoding and any line ending comes through unchanged. */
const linesOf = (bytes: Uint8Array): string[] => linesWithEnds(Buffer.from(bytes).toString("latin1"));

function editsBetween(base: string[], other: string[]): LineEdit[] {
  return diffLines(base, other, MOST_DIFFERENCES).map(({ from, removed, to, added }) => ({
    start: from,
    end: from + removed,
    lines: other.slice(to, to + added),
  }));
}

/** Applies to `base` both its differences from `a` and those from `b`. Gives nothing for a conflict, or for binary data. */
export function mergeText(base: Uint8Array, a: Uint8Array, b: Uint8Array): Buffer | undefined {
  if ([base, a, b].some((bytes) => bytes.includes(0))) return undefined;
  const lines = linesOf(base);
  const edits = [a, b].flatMap((side) => editsBetween(lines, linesOf(side)));
  edits.sort((x, y) => x.start - y.start || x.end - y.end);
  const pieces: string[][] = [];
  let last: LineEdit | undefined;
  for (const edit of edits) {
    if (Bun.deepEquals(edit, last)) continue;
    // Two insertions at one place have no known order.
    if (last && (edit.start < last.end || edit.end === last.start)) return undefined;
    pieces.push(lines.slice(last?.end ?? 0, edit.start), edit.lines);
    last = edit;
  }
  const merged = [...pieces, lines.slice(last?.end ?? 0)].flat();
  // A last line without a line ending would be glued to what the other side added after it.
  if (merged.slice(0, -1).some((line) => !line.endsWith("\n"))) return undefined;
  return Buffer.from(merged.join(""), "latin1");
}
