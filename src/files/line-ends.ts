// Reads and matching ignore the kind of a file's line ends. This module names the kind, and lets a search that spells
// line ends out change them.

import { Refusal } from "../runtime/refusal.ts";
import { type Format, lineFinder } from "../text/encoding.ts";
import type { TextSpan } from "../text/strings.ts";
import { type IndexedText, lineAt, withLineFeeds } from "./lines.ts";

export type LineEndKind = "LF" | "CRLF" | "CR" | "mixed CRLF and LF";

export function lineEndKind(bytes: Buffer, { codec, lineEnd }: Format): LineEndKind {
  if (lineEnd === "\r") return "CR";
  const text = bytes.includes(13) ? codec.decode(bytes) : "";
  if (!text.includes("\r\n")) return "LF";
  return /(?<!\r)\n/.test(text) ? "mixed CRLF and LF" : "CRLF";
}

export interface NormalizedSearch {
  search: string;
  replace: string;
  /** Every line end in the search was written as CRLF. */
  spellsCrlf: boolean;
  /** If the edit is meant to change line ends, those of the replacement, in order. */
  newEnds?: string[];
}

const endsIn = (text: string): string[] => text.match(/\r?\n/g) ?? [];

/** Rewrites a carriage return that stands for one of the file's line ends as CRLF. */
function withWholeLineEnds(text: string, kind: LineEndKind, search: string, replace: string): [string, string] {
  if (kind === "CR") return [search.replace(/\r(?!\n)/g, "\r\n"), replace.replace(/\r(?!\n)/g, "\r\n")];
  if (!search.endsWith("\r")) return [search, replace];
  // Text copied from a CRLF file may end between the CR and the LF. The CR is then no part of the edit.
  if (search.length > 1 && replace.endsWith("\r")) return [search.slice(0, -1), replace.slice(0, -1)];
  return kind === "LF" || text.includes(search) ? [search, replace] : [`${search}\n`, `${replace}\n`];
}

/**
 * Prepares the `search` and `replace` fields for matching in `text`, whose line ends are line feeds. The edit changes
 * line ends if the search has a CRLF and the replacement an LF, or if the two differ in nothing but line ends.
 */
export function normalizeSearch(text: string, kind: LineEndKind, sent: string, sentReplace: string): NormalizedSearch {
  const [old, now] = withWholeLineEnds(text, kind, sent, sentReplace);
  const [search, replace] = [withLineFeeds(old), withLineFeeds(now)];
  const [oldEnds, newEnds] = [endsIn(old), endsIn(now)];
  const changesEnds = search === replace ? sent !== sentReplace : oldEnds.includes("\r\n") && newEnds.includes("\n");
  return {
    search,
    replace,
    spellsCrlf: oldEnds.length > 0 && !oldEnds.includes("\n") && kind !== "CR",
    newEnds: changesEnds ? newEnds : undefined,
  };
}

/** The bytes that each line's end occupies. */
function lineEndSpans(bytes: Buffer, format: Format): TextSpan[] {
  const carriageReturn = format.codec.encode("\r");
  const unit = carriageReturn.length;
  const after = lineFinder(bytes, format);
  const spans: TextSpan[] = [];
  for (let end = after(format.mark); end; end = after(end)) {
    const start = end - 2 * unit;
    const isCrlf = format.lineEnd === "\n" && start >= 0 && !carriageReturn.compare(bytes, start, start + unit);
    spans.push({ start: isCrlf ? start : start + unit, end });
  }
  return spans;
}

/** Returns a test of whether every line end inside a span of `lines` is a CRLF in `bytes`. */
export function crlfTest(bytes: Buffer, format: Format, lines: IndexedText): (span: TextSpan) => boolean {
  const isCrlf = lineEndSpans(bytes, format).map(({ start, end }) => end - start > format.codec.newline.length);
  return ({ start, end }) => {
    const [first, last] = [lineAt(lines, start), lineAt(lines, end)];
    return isCrlf.slice(first - 1, last - 1).filter(Boolean).length === last - first;
  };
}

/** Gives the line ends inside each span of `lines`, the text of `bytes`, the kinds in `newEnds`. */
export function withLineEnds(
  bytes: Buffer,
  format: Format,
  lines: IndexedText,
  spans: TextSpan[],
  newEnds: string[],
): Buffer {
  const oldEnds = lineEndSpans(bytes, format);
  const encoded = newEnds.map((end) => format.codec.encode(end));
  const parts: Buffer[] = [];
  let copied = 0;
  for (const { start, end } of spans) {
    const replaced = oldEnds.slice(lineAt(lines, start) - 1, lineAt(lines, end) - 1);
    for (const [index, old] of replaced.entries()) {
      parts.push(bytes.subarray(copied, old.start), encoded[Math.min(index, encoded.length - 1)] as Buffer);
      copied = old.end;
    }
  }
  // Beside a line feed, a lone carriage return is no longer a line end, so the remaining lines would run together.
  if (format.lineEnd === "\r" && parts.length < 2 * oldEnds.length) {
    throw new Refusal('Its lines end in CR. Change them all at once: search "\\r", replace "\\n", with replace_all.');
  }
  return Buffer.concat([...parts, bytes.subarray(copied)]);
}
