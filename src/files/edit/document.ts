// A file as text to edit, and the way back to bytes. Only the lines that change are encoded again.
import { isUtf8 } from "node:buffer";
import { Refusal } from "../../runtime/refusal.ts";
import { type Codec, type Format, formatOf, lineFinder, UNDECODED, UTF8 } from "../../text/encoding.ts";
import { boundary } from "../../text/strings.ts";
import { chomp, type Lines, linesOf, withLineFeeds } from "../lines.ts";
import type { Hunk } from "./hunks.ts";

export interface Document extends Format, Lines {
  bytes: Buffer;
  /** Encoding the text is sure to give the same bytes. */
  exact: boolean;
  /** It was read as UTF-8 for want of a name, and is not. Only ASCII can be added safely. */
  unknownEncoding: boolean;
}

export async function documentOf(bytes: Buffer, encoding: string | undefined): Promise<Document> {
  const format = await formatOf(bytes, encoding);
  const raw = format.binary ? "" : format.codec.decode(bytes.subarray(format.mark));
  const text = format.lineEnd === "\r" ? raw.replaceAll("\r", "\n") : withLineFeeds(raw);
  const exact = format.codec === UTF8 ? isUtf8(bytes) : format.codec.encode(raw).equals(bytes.subarray(format.mark));
  return { ...format, ...linesOf(text), bytes, exact, unknownEncoding: !exact && !format.mark && !encoding };
}

const needsEncoding = (codec: Codec): Refusal =>
  new Refusal(
    `The file has bytes that are not ${codec.name}, which this edit would damage or mix with another encoding. ` +
      "Read it and edit it with its encoding, such as latin1.",
  );

function encoded(text: string, { codec, unknownEncoding }: Document): Buffer {
  if (unknownEncoding && /[^\0-\x7f]/.test(text)) throw needsEncoding(codec);
  const bytes = codec.encode(text);
  if (codec.decode(bytes) === text) return bytes;
  const misfit = [...new Set(text)].find((character) => codec.decode(codec.encode(character)) !== character) ?? text;
  const code = `U+${misfit.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  throw new Refusal(
    `The encoding ${codec.name} cannot hold ${misfit.toWellFormed()} (${code}). Leave it out or escape it.`,
  );
}

/** How many units two texts share at their starts, and how many more at their ends. */
export function sharedEnds(was: string, text: string): { head: number; tail: number } {
  let [head, tail] = [0, 0];
  while (head < was.length && was[head] === text[head]) head++;
  head = Math.min(boundary(was, head), boundary(text, head));
  while (head + tail < Math.min(was.length, text.length) && was.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { head, tail: boundary(was, was.length - tail) < was.length - tail ? tail - 1 : tail };
}

/** The byte of `old` at which `offset` of its text lies. It is known if the text on one side of it decoded exactly. */
function byteAt(old: Buffer, was: string, offset: number, codec: Codec): number {
  const [front, back] = [codec.encode(was.slice(0, offset)), codec.encode(was.slice(offset))];
  if (front.equals(old.subarray(0, front.length))) return front.length;
  if (back.length <= old.length && back.equals(old.subarray(old.length - back.length))) return old.length - back.length;
  throw needsEncoding(codec);
}

/** The bytes for `text` in place of `old`. Where decoding may have lost something, the old bytes around the change stay. */
function rewritten(old: Buffer, text: string, document: Document): Buffer[] {
  const { codec } = document;
  if (document.exact) return [encoded(text, document)];
  const was = codec.decode(old);
  const { head, tail } = sharedEnds(was, text);
  const middle = text.slice(head, text.length - tail);
  if (middle.includes(UNDECODED) && document.text.includes(UNDECODED)) throw needsEncoding(codec);
  const [start, end] = [byteAt(old, was, head, codec), byteAt(old, was, was.length - tail, codec)];
  return [old.subarray(0, start), encoded(middle, document), old.subarray(end)];
}

function lineOffsets(document: Document): number[] {
  // Each byte is a character.
  if (document.exact && document.bytes.length === document.text.length) return document.starts;
  const after = lineFinder(document.bytes, document);
  const offsets = [document.mark];
  for (let next = after(document.mark); next; next = after(next)) offsets.push(next);
  if (offsets.length !== document.starts.length) throw needsEncoding(document.codec);
  return offsets;
}

/** A hunk that swaps line for line is taken a line at a time, so that each is judged by its own bytes. */
function* lineByLine(hunks: Hunk[]): Generator<Pick<Hunk, "from" | "removed" | "lines" | "beside">> {
  for (const hunk of hunks) {
    if (hunk.removed !== hunk.added) yield hunk;
    else
      for (const [at, line] of hunk.lines.entries()) yield { ...hunk, from: hunk.from + at, removed: 1, lines: [line] };
  }
}

export function bytesAfter(document: Document, hunks: Hunk[]): Buffer {
  const { bytes, codec } = document;
  const offsets = lineOffsets(document);
  const offset = (index: number): number => offsets[index] ?? bytes.length;
  const crlf = codec.encode("\r\n");
  /** A last line that has no end borrows that of the line before. */
  const endOf = (index: number): string => {
    const end = offset(Math.min(index + 1, offsets.length - 1));
    return end >= crlf.length && crlf.compare(bytes, end - crlf.length, end) === 0 ? "\r\n" : document.lineEnd;
  };
  const parts: Buffer[] = [];
  let at = 0;
  for (const { from, removed, lines, beside } of lineByLine(hunks)) {
    const last = removed ? from + removed - 1 : beside;
    const ended = lines.map((line, index) => {
      const own = removed && index < lines.length - 1 ? Math.min(from + index, last) : last;
      return line.endsWith("\n") ? chomp(line) + endOf(own) : line;
    });
    const old = bytes.subarray(offset(from), offset(from + removed));
    parts.push(bytes.subarray(at, offset(from)), ...rewritten(old, ended.join(""), document));
    at = offset(from + removed);
  }
  return Buffer.concat([...parts, bytes.subarray(at)]);
}
