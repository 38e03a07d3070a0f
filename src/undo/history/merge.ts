// A three-way merge of text by lines, which lets an undo keep later changes to other lines.
import { diffArrays } from "diff";

/** Replaces the base's lines from `start` up to `end`. */
interface LineEdit {
  start: number;
  end: number;
  lines: string[];
}

/** Bounds the diff's time. Past it, everything between the first and the last difference counts as one edit. */
const MOST_DIFFERENCES = 2000;

/** Latin-1 gives each byte a character of its own, so any encoding and any line ending comes through unchanged. */
const linesOf = (bytes: Uint8Array): string[] =>
  Buffer.from(bytes)
    .toString("latin1")
    .match(/[^\n]*\n|[^\n]+/g) ?? [];

function editsBetween(base: string[], other: string[]): LineEdit[] {
  const shorter = Math.min(base.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && base[head] === other[head]) head++;
  while (head + tail < shorter && base.at(-1 - tail) === other.at(-1 - tail)) tail++;
  const [removed, added] = [base.slice(head, base.length - tail), other.slice(head, other.length - tail)];
  const parts = diffArrays(removed, added, { maxEditLength: MOST_DIFFERENCES });
  if (!parts) return [{ start: head, end: base.length - tail, lines: added }];
  const edits: LineEdit[] = [];
  let at = head;
  for (const part of parts) {
    const end = part.added ? at : at + part.value.length;
    if (part.added || part.removed) {
      if (edits.at(-1)?.end !== at) edits.push({ start: at, end, lines: [] });
      const edit = edits.at(-1) as LineEdit;
      edit.end = end;
      if (part.added) edit.lines = edit.lines.concat(part.value);
    }
    at = end;
  }
  return edits;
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
