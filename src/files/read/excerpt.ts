// Lays out the rows of one file for a reply, within a budget, and says what is left to read.
import { type Budget, share, spend, take } from "../../text/budget.ts";
import type { LineEndKind } from "../line-ends.ts";
import { formatRange, type LineRange, subtractRanges } from "../ranges.ts";
import type { ShownLines } from "../read-records.ts";
import { cutRow, type ExcerptRow, singleLines } from "./rows.ts";

export interface FileExcerpt {
  /** The path as the reply shows it. */
  name: string;
  /** The path with its symlinks resolved. */
  path: string;
  revision: string;
  encoding?: string;
  lineEnds: LineEndKind;
  total: number;
  wanted: LineRange[];
  rows: ExcerptRow[];
  notices: string[];
}

const NAMED_RANGES = 8;
/** A smaller piece of a long line is not worth its header. */
const SMALLEST_PIECE = 20;

export function specsFor(name: string, ranges: LineRange[], total: number): string {
  const specs = ranges.slice(0, NAMED_RANGES).map(([first, last]) => `${name}:${first}-${last < total ? last : ""}`);
  return specs.join(", ") + (ranges.length > NAMED_RANGES ? " and later lines" : "");
}

function rangesOf(rows: ExcerptRow[]): LineRange[] {
  const ranges: LineRange[] = [];
  for (const { line, count } of rows) {
    const previous = ranges.at(-1);
    if (previous?.[1] === line - 1) previous[1] += count;
    else ranges.push([line, line + count - 1]);
  }
  return ranges;
}

const cutNote = (name: string, row: ExcerptRow): string => `… [line cut; read on with ${name}:${row.line}@${row.next}]`;

function rowText(name: string, row: ExcerptRow): string {
  if (row.next) return `${row.line} ${row.text}${cutNote(name, row)}`;
  const { text } = row;
  let [numbered, line, start] = ["", row.line, 0];
  for (let end = text.indexOf("\n") + 1; end; start = end, end = text.indexOf("\n", end) + 1) {
    numbered += `${line++} ${text.slice(start, end)}`;
  }
  return `${numbered}${line} ${text.slice(start)}`;
}

const readOn = ({ name, total }: FileExcerpt, left: LineRange[]): string =>
  `[Cut to fit; read on with ${specsFor(name, left, total)}]`;

function heading({ name, total, rows, revision, lineEnds }: FileExcerpt, shown: LineRange[]): string {
  const column = rows[0]?.column ?? 1;
  const ends = lineEnds === "LF" ? "" : `\nline ends = ${lineEnds}`;
  const from = column > 1 ? `, from character ${column}` : "";
  const lines = shown.length ? `lines ${shown.map(formatRange).join(", ")} of ${total}${from}` : `${total} lines`;
  return `${name}: ${total ? lines : "empty"}\nrevision = ${revision}${ends}`;
}

export function renderExcerpt(excerpt: FileExcerpt): string {
  const { name, rows, wanted, total, notices } = excerpt;
  const shown = rangesOf(rows);
  const left = subtractRanges(wanted, shown);
  if (left.length && !rows.length) return `[No room in this reply; read ${specsFor(name, left, total)}]`;
  const lines = [heading(excerpt, shown), ...notices];
  for (const row of rows) lines.push(rowText(name, row));
  if (left.length) lines.push(readOn(excerpt, left));
  return lines.join("\n");
}

export const isWhole = ({ wanted, rows }: FileExcerpt): boolean =>
  !subtractRanges(wanted, rangesOf(rows)).length && rows.every((row) => !row.next);

/** The longest header and footer that `renderExcerpt` can add to the rows. */
function frame(excerpt: FileExcerpt): string {
  const { wanted, total, notices } = excerpt;
  return [heading(excerpt, wanted), ...notices, readOn(excerpt, wanted), total].join("\n");
}

/** The excerpt with as many of its rows as fit, and the budget that is then left. */
export async function fitExcerpt(
  excerpt: FileExcerpt,
  budget: Budget,
): Promise<{ excerpt: FileExcerpt; left: Budget }> {
  const { name } = excerpt;
  const rows = singleLines(excerpt.rows);
  const texts = rows.map((row) => `${rowText(name, row)}\n`);
  // The finished reply's tokens are counted again, and that count can be slightly higher, so leave 1% spare.
  const room = spend(share(budget, 0.99), frame(excerpt));
  const { head, left } = await take(texts.join(""), room);
  let [count, length] = [0, 0];
  for (const text of texts) {
    length += text.length;
    if (length > head.length) break;
    count++;
  }
  const [first] = rows;
  if (count || !first) return { excerpt: { ...excerpt, rows: rows.slice(0, count) }, left };
  const piece = await take(first.text, spend(room, rowText(name, { ...first, text: "", next: 1e10 })));
  if (piece.head.length < SMALLEST_PIECE) return { excerpt: { ...excerpt, rows: [] }, left: budget };
  return { excerpt: { ...excerpt, rows: [cutRow(first, piece.head.length)] }, left: piece.left };
}

export function shownLinesOf({ revision, encoding, rows }: FileExcerpt): ShownLines {
  const pieces = rows.filter((row) => row.column > 1 || row.next !== undefined);
  const cut = pieces.map(({ line }): LineRange => [line, line]);
  return {
    revision,
    encoding,
    lines: subtractRanges(rangesOf(rows), cut),
    pieces: pieces.map(({ line, column, next }) => ({ line, from: column, to: next })),
  };
}
