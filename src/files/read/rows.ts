// A row is one line of a file as a reply shows it. Secrets are masked before a long line is cut, so no cut exposes one.
import { LOOKBEHIND, type Redactor } from "../../secrets/redact.ts";
import { boundary } from "../../text/strings.ts";
import { maskSecrets } from "../hidden.ts";
import type { LineRange } from "../ranges.ts";
import type { MappedText } from "../splice.ts";
import { CHUNK, chunksOf, offsetOfLine, type TextFile } from "./text-file.ts";

export interface ExcerptRow {
  line: number;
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

/** The start of a row, cut neither inside a character nor inside a placeholder. */
export function cutRow(row: ExcerptRow, length: number): ExcerptRow {
  const { view, start } = row;
  const end = view.toSource(start + boundary(row.text, length));
  const next = row.column + characterCount(view.source.slice(view.toSource(start), end));
  return { ...row, text: row.text.slice(0, view.toView(end) - start), next };
}

const withoutReturn = (line: string): string => (line.endsWith("\r") ? line.slice(0, -1) : line);

function textBefore(file: TextFile, offset: number): string {
  const from = Math.max(file.mark, offset - LOOKBEHIND * file.codec.newline.length);
  return withFeeds(file, file.codec.decode(file.read(from, offset - from)));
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
  const row = { line, column, view, start: 0, text: end < 0 ? view.text : withoutReturn(view.text.slice(0, end)) };
  const widest = view.toView(boundary(text, limits.width));
  return row.text.length > widest ? cutRow(row, widest) : row;
}

/**
 * Reads one chunk of lines from `first` on. Lines near its end wait for the next chunk, since a secret may span both.
 */
function rowsInChunk(file: TextFile, [first, last]: LineRange, limits: RowLimits): ExcerptRow[] {
  const offset = offsetOfLine(file, first);
  const margin = LOOKBEHIND * file.codec.newline.length;
  const length = Math.min(CHUNK, offsetOfLine(file, last + 1) - offset + 4 * margin);
  const before = textBefore(file, offset);
  const view = maskSecrets(withFeeds(file, file.codec.decode(file.read(offset, length))), limits.redactor, before);
  const atEnd = offset + length >= file.size;
  const sure = atEnd ? Infinity : view.toView(Math.max(0, view.source.length - LOOKBEHIND));
  const rows: ExcerptRow[] = [];
  for (let line = first, start = 0; line <= last && start < view.text.length; line++) {
    const found = view.text.indexOf("\n", start);
    const end = found < 0 ? view.text.length : found;
    if (end >= sure) break;
    const stop = end > start && view.text[end - 1] === "\r" ? end - 1 : end;
    const row = { line, text: view.text.slice(start, stop), column: 1, view, start };
    rows.push(stop - start > limits.width ? cutRow(row, limits.width) : row);
    start = end + 1;
  }
  return rows;
}

export async function rowsOf(file: TextFile, ranges: LineRange[], limits: RowLimits): Promise<ExcerptRow[]> {
  const rows: ExcerptRow[] = [];
  let left = limits.characters;
  for (const [first, last] of ranges) {
    for (let line = first; line <= last && left > 0; ) {
      const found = rowsInChunk(file, [line, last], limits);
      for (const row of found.length ? found : [await restOfLine(file, line, 1, limits)]) {
        if (left <= 0) break;
        rows.push(row);
        left -= row.text.length + 3;
        line++;
      }
    }
  }
  return rows;
}
