// A row is a run of whole lines, or a part of one long line, as a reply shows it. Secrets are masked before a line is
// cut, so no cut exposes one.
import { lookbehindAt } from "../../secrets/lookbehind.ts";
import { LOOKBEHIND, type Redactor } from "../../secrets/redact.ts";
import { boundary } from "../../text/strings.ts";
import { maskSecrets } from "../hidden.ts";
import type { LineRange } from "../ranges.ts";
import type { MappedText } from "../splice.ts";
import { CHUNK, chunksOf, offsetOfLine, type TextFile } from "./text-file.ts";

export interface ExcerptRow {
  line: number;
  /** How many lines `text` has. A row for each would take a third of the time of a long read. */
  count: number;
  text: string;
  /** The character of the line, from 1, at which `text` begins. */
  column: number;
  /** If the line was cut, the first character that is not shown. */
  next?: number;
  /** The masked text that holds the row, and the row's offset in it. */
  view: MappedText;
  start: number;
}

export interface RowLimits {
  /** No further row is begun after this many characters. */
  characters: number;
  /** The length at which a line is cut. */
  width: number;
  redactor: Redactor;
  signal: AbortSignal;
}

const ASTRAL = /[\ud800-\udbff]/g;
const characterCount = (text: string): number => text.length - (text.match(ASTRAL)?.length ?? 0);

/** The offset in `text` after `count` characters. */
function skipCharacters(text: string, count: number): number {
  let offset = 0;
  for (let left = count; left > 0 && offset < text.length; left--)
    offset += (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
  return offset;
}

/** The start of a row of one line, cut neither inside a character nor inside a placeholder. */
export function cutRow(row: ExcerptRow, length: number): ExcerptRow {
  const { view, start } = row;
  const end = view.toSource(start + boundary(row.text, length));
  const next = row.column + characterCount(view.source.slice(view.toSource(start), end));
  return { ...row, text: row.text.slice(0, view.toView(end) - start), next };
}

const withoutReturn = (line: string): string => (line.endsWith("\r") ? line.slice(0, -1) : line);

function textBefore(file: TextFile, offset: number): string {
  const slice = (from: number, to: number): string =>
    withFeeds(file, file.codec.decode(file.read(file.mark + from, to - from)));
  return lookbehindAt(slice, offset - file.mark, file.codec.newline.length);
}

const withFeeds = (file: TextFile, text: string): string =>
  file.lineEnd === "\r" ? text.replaceAll("\r", "\n") : text;

/** One line from its character `column` on, however long it is. */
export async function restOfLine(file: TextFile, line: number, column: number, limits: RowLimits): Promise<ExcerptRow> {
  const offset = offsetOfLine(file, line);
  const decoder = file.codec.decoder();
  let [before, text, toSkip] = [textBefore(file, offset), "", column - 1];
  for await (const chunk of chunksOf(file, offset, limits.signal)) {
    const piece = withFeeds(file, decoder.write(chunk));
    const own = toSkip ? (piece.split("\n", 1)[0] as string) : "";
    const count = characterCount(own);
    const skipped = count <= toSkip ? own.length : skipCharacters(own, toSkip);
    toSkip = skipped < piece.length ? 0 : toSkip - count;
    before = (before + piece.slice(Math.max(0, skipped - LOOKBEHIND), skipped)).slice(-LOOKBEHIND);
    text += piece.slice(skipped);
    if (text.length > limits.width + LOOKBEHIND) break;
  }
  const view = maskSecrets(text.slice(0, limits.width + LOOKBEHIND), limits.redactor, before);
  const end = view.text.indexOf("\n");
  const row = {
    line,
    count: 1,
    column,
    view,
    start: 0,
    text: end < 0 ? view.text : withoutReturn(view.text.slice(0, end)),
  };
  const widest = view.toView(boundary(text, limits.width));
  return row.text.length > widest ? cutRow(row, widest) : row;
}

function wholeLines(view: MappedText, line: number, count: number, start: number, end: number): ExcerptRow {
  const text = view.text.slice(start, end);
  return { line, count, text: text.includes("\r") ? text.replace(/\r(?=\n|$)/g, "") : text, column: 1, view, start };
}

/**
 * Reads one chunk of lines from `first` on, and begins none after `room` characters. Lines near the chunk's end wait for
 * the next, since a secret may span both.
 */
function rowsInChunk(file: TextFile, [first, last]: LineRange, limits: RowLimits, room: number): ExcerptRow[] {
  const offset = offsetOfLine(file, first);
  const margin = LOOKBEHIND * file.codec.newline.length;
  const length = Math.min(CHUNK, offsetOfLine(file, last + 1) - offset + 4 * margin);
  const before = textBefore(file, offset);
  const view = maskSecrets(withFeeds(file, file.codec.decode(file.read(offset, length))), limits.redactor, before);
  const atEnd = offset + length >= file.size;
  const sure = atEnd ? Infinity : view.toView(Math.max(0, view.source.length - LOOKBEHIND));
  const rows: ExcerptRow[] = [];
  const { text } = view;
  let [line, start] = [first, 0];
  let run = { line, start };
  function endRun(): void {
    if (line > run.line) rows.push(wholeLines(view, run.line, line - run.line, run.start, start - 1));
  }
  for (const full = Math.min(text.length, room); line <= last && start < full; line++) {
    const found = text.indexOf("\n", start);
    const end = found < 0 ? text.length : found;
    if (end >= sure) break;
    if (end - start > limits.width) {
      endRun();
      const row = wholeLines(view, line, 1, start, end);
      rows.push(row.text.length > limits.width ? cutRow(row, limits.width) : row);
      run = { line: line + 1, start: end + 1 };
    }
    start = end + 1;
  }
  endRun();
  return rows;
}

export async function rowsOf(file: TextFile, ranges: LineRange[], limits: RowLimits): Promise<ExcerptRow[]> {
  const rows: ExcerptRow[] = [];
  let left = limits.characters;
  for (const [first, last] of ranges) {
    for (let line = first; line <= last && left > 0; ) {
      const found = rowsInChunk(file, [line, last], limits, left);
      for (const row of found.length ? found : [await restOfLine(file, line, 1, limits)]) {
        rows.push(row);
        left -= row.text.length + 2 * row.count + 1;
        line += row.count;
      }
    }
  }
  return rows;
}

/** The same lines, one in each row. */
export function singleLines(rows: ExcerptRow[]): ExcerptRow[] {
  return rows.flatMap((row) => {
    if (row.count === 1) return row;
    let { start } = row;
    return row.text.split("\n").map((text, index) => {
      const single = { ...row, line: row.line + index, count: 1, text, start };
      start = row.view.text.indexOf("\n", start) + 1;
      return single;
    });
  });
}
