// What a document's rows need beyond their lines: the page or sheet that they are on, and in a PDF the rest of the sentence.
import type { DocumentText } from "../../files/documents/text.ts";
import type { MaskedPiece } from "./masking.ts";
import { type LineRow, textOf } from "./rows.ts";

/** A sentence is followed for this many lines on each side of a match. */
const REACH = 2;
/** A search with more matches is narrowed next, so the rest of its sentences would go unread. */
const MAX_WIDENED = 30;
const UP_TO_LAST_END = /^.*[.!?]["”’)]?\s/s;
const UP_TO_FIRST_END = /^.*?[.!?]["”’)]?(?=\s)/s;
const ENDS_SENTENCE = /[.!?]["”’)]?\s*$/;

/** Completes the sentences that each row begins and ends in. No row takes text from another, or from another page. */
function withSentences(rows: LineRow[], lines: string[], markers: Set<number>): LineRow[] {
  const stops = new Set([...markers, ...rows.map(({ line }) => line)]);
  const neighbours = (line: number, step: 1 | -1): number[] => {
    const found: number[] = [];
    for (let at = line + step; found.length < REACH && lines[at - 1] && !stops.has(at); at += step) found.push(at);
    return found.sort((a, b) => a - b);
  };
  const joined = (numbers: number[]): string => numbers.map((at) => `${lines[at - 1]} `).join("");
  return rows.map((row) => {
    const [above, below] = [joined(neighbours(row.line, -1)), joined(neighbours(row.line, 1))];
    const start = UP_TO_LAST_END.test(above) ? above.replace(UP_TO_LAST_END, "") : "";
    const end = ENDS_SENTENCE.test(row.text) ? undefined : UP_TO_FIRST_END.exec(below)?.[0];
    return row.isWhole ? { ...row, text: start + row.text + (end ? ` ${end}` : "") } : row;
  });
}

/** `rows` are those of the document's masked text, from which all that is added is taken too. */
export function* documentRows(
  { kind, parts }: DocumentText,
  piece: MaskedPiece & { matches: number[] },
  rows: Iterable<LineRow>,
  around: number,
): Generator<LineRow> {
  const lines = textOf(piece, 0, piece.bytes.length).split("\n");
  const widens = kind === "PDF" && !around && piece.matches.length <= MAX_WIDENED;
  for (const row of widens ? withSentences([...rows], lines, new Set(parts.map(({ line }) => line))) : rows) {
    const marker = parts.findLast(({ line }) => line <= row.line);
    yield { ...row, part: marker && lines[marker.line - 1] };
  }
}
