// Turns the matching lines of a masked text into rows, with the lines around them.
import { HIDDEN_VALUE } from "../../code/search/characters.ts";
import { lineStart } from "../../code/search/matcher.ts";
import type { MaskedPiece } from "./masking.ts";

export interface LineRow {
  line: number;
  text: string;
  isMatch: boolean;
  /** False if the line was cut. */
  isWhole: boolean;
  /** In a document, the marker of its page, slide or sheet. */
  part?: string;
}

/** A longer line is shown only around its first match. */
const ROW_BYTES = 400;
const [LF, CR] = [10, 13];
const HIDDEN_BYTES = Buffer.from(HIDDEN_VALUE);

export function countLineFeeds(bytes: Buffer, from: number, to: number): number {
  const plain = new Uint8Array(bytes.buffer, bytes.byteOffset, to);
  let count = 0;
  for (let at = plain.indexOf(LF, from); at >= 0; at = plain.indexOf(LF, at + 1)) count++;
  return count;
}

export function textOf({ bytes, placeholders }: MaskedPiece, from: number, to: number): string {
  let [text, rest] = ["", from];
  for (let at = from; placeholders.size && at < to; at++) {
    const shown = bytes[at] === HIDDEN_BYTES[0] && placeholders.get(at);
    if (shown) [text, rest] = [text + bytes.toString("utf8", rest, at) + shown, at + HIDDEN_BYTES.length];
  }
  return text + bytes.toString("utf8", rest, to);
}

function characterStart(bytes: Buffer, offset: number): number {
  let at = offset;
  while (at > offset - 3 && ((bytes[at] ?? 0) & 0xc0) === 0x80) at--;
  return at;
}

function lineText(piece: MaskedPiece, start: number, next: number, at: number): Pick<LineRow, "text" | "isWhole"> {
  const { bytes } = piece;
  const end = bytes[next - 1] !== LF ? next : next - (next - 2 >= start && bytes[next - 2] === CR ? 2 : 1);
  if (end - start <= ROW_BYTES) return { text: textOf(piece, start, end), isWhole: true };
  const wanted = Math.min(at - ROW_BYTES / 2, end - ROW_BYTES);
  const from = wanted <= start + 3 ? start : characterStart(bytes, wanted);
  const to = from + ROW_BYTES + 3 >= end ? end : characterStart(bytes, from + ROW_BYTES);
  const isWhole = from === start && to === end;
  return { text: `${from > start ? "…" : ""}${textOf(piece, from, to)}${to < end ? "…" : ""}`, isWhole };
}

/** The rows after the line `skipped`, in a piece that starts with the line `first`. */
export function* rowsIn(
  piece: MaskedPiece,
  matches: number[],
  { first, skipped, around }: { first: number; skipped: number; around: number },
): Generator<LineRow> {
  const { bytes } = piece;
  let [offset, line] = [0, first];
  for (const [index, at] of matches.entries()) {
    const [start, following] = [lineStart(bytes, at), matches[index + 1]];
    let from = start;
    for (let n = 0; n < around && from > offset; n++) from = lineStart(bytes, from - 1);
    line += countLineFeeds(bytes, offset, from);
    const stop = following === undefined ? bytes.length : lineStart(bytes, following);
    let left = around;
    for (offset = from; offset < stop && (offset <= start || left-- > 0); line++) {
      const [next, isMatch] = [bytes.indexOf(LF, offset) + 1 || bytes.length, offset === start];
      if (line > skipped) yield { line, isMatch, ...lineText(piece, offset, next, isMatch ? at : offset) };
      offset = next;
    }
  }
}
