// Decodes a file for editing, and encodes the result. Only changed lines are encoded, so all others keep their bytes.
import { isUtf8 } from "node:buffer";
import { Refusal } from "../../runtime/refusal.ts";
import {
  type Codec,
  type Format,
  formatOf,
  lineFinder,
  type SevenBitEncoding,
  sevenBitEncodingOf,
  UNDECODED,
  UTF8,
} from "../../text/encoding.ts";
import { boundary } from "../../text/strings.ts";
import { chomp, type IndexedText, indexText, withLineFeeds } from "../lines.ts";
import type { EditHunk } from "./hunks.ts";

export interface EditDocument extends Format, IndexedText {
  bytes: Buffer;
  /** Decoding lost nothing: encoding the text gives the same bytes again. */
  exact: boolean;
  /** No encoding was named, and the file is not valid UTF-8. Only ASCII can be added safely. */
  unknownEncoding: boolean;
  sevenBit?: SevenBitEncoding;
}

/** The lines of a seven-bit encoding whose ASCII bytes may stand for other characters. */
const SHIFTED_LINE = { "ISO-2022": /[^\P{Cc}\t\r\n]/u, "UTF-7": /\+/ };
const NOT_ASCII = /[^\0-\x7f]/;
/** Shift-JIS, GBK and Big5 use these as the second byte of a character whose first byte is not ASCII. */
const TRAIL_BYTE = /[0-9@-~]/;

export async function documentOf(bytes: Buffer, encoding: string | undefined): Promise<EditDocument> {
  const format = await formatOf(bytes, encoding);
  const raw = format.binary ? "" : format.codec.decode(bytes.subarray(format.mark));
  const text = format.lineEnd === "\r" ? raw.replaceAll("\r", "\n") : withLineFeeds(raw);
  const exact = format.codec === UTF8 ? isUtf8(bytes) : format.codec.encode(raw).equals(bytes.subarray(format.mark));
  const unknownEncoding = !exact && !format.mark && !encoding;
  const sevenBit = format.codec.newline.length > 1 ? undefined : sevenBitEncodingOf(bytes);
  return { ...format, ...indexText(text), bytes, exact, unknownEncoding, sevenBit };
}

const encodingRefusal = (codec: Codec): Refusal =>
  new Refusal(
    `The file has bytes that are not ${codec.name}, which this edit would damage or mix with another encoding. ` +
      "Read it and edit it with its encoding, such as latin1.",
  );

function encodeText(text: string, { codec, unknownEncoding }: EditDocument): Buffer {
  if (unknownEncoding && NOT_ASCII.test(text)) throw encodingRefusal(codec);
  const bytes = codec.encode(text);
  if (codec.decode(bytes) === text) return bytes;
  const unsupported =
    [...new Set(text)].find((character) => codec.decode(codec.encode(character)) !== character) ?? text;
  const code = `U+${unsupported.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  throw new Refusal(
    `The encoding ${codec.name} cannot hold ${unsupported.toWellFormed()} (${code}). Leave it out or escape it.`,
  );
}

/** The lengths of two texts' common prefix and common suffix, which do not overlap or split a character. */
export function commonAffixes(was: string, text: string): { head: number; tail: number } {
  let [head, tail] = [0, 0];
  while (head < was.length && was[head] === text[head]) head++;
  head = Math.min(boundary(was, head), boundary(text, head));
  while (head + tail < Math.min(was.length, text.length) && was.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { head, tail: boundary(was, was.length - tail) < was.length - tail ? tail - 1 : tail };
}

/**
 * Converts an offset in `was` to one in its bytes, `old`. This works if the text on either side decoded without loss.
 */
function byteAt(old: Buffer, was: string, offset: number, codec: Codec): number {
  const [front, back] = [codec.encode(was.slice(0, offset)), codec.encode(was.slice(offset))];
  if (front.equals(old.subarray(0, front.length))) return front.length;
  if (back.length <= old.length && back.equals(old.subarray(old.length - back.length))) return old.length - back.length;
  throw encodingRefusal(codec);
}

/**
 * The bytes for `text` in place of `old`. Where decoding may have lost something, the old bytes around the change
 * stay.
 */
function encodeChange(old: Buffer, text: string, document: EditDocument): Buffer[] {
  const { codec, sevenBit } = document;
  if (sevenBit && (NOT_ASCII.test(text) || SHIFTED_LINE[sevenBit].test(old.toString() + text))) {
    throw new Refusal(
      `The file is in the encoding ${sevenBit}, in which only plain ASCII lines can be edited. Convert it to UTF-8 with iconv first.`,
    );
  }
  if (document.exact) return [encodeText(text, document)];
  const was = codec.decode(old);
  const { head, tail } = commonAffixes(was, text);
  const middle = text.slice(head, text.length - tail);
  if (middle.includes(UNDECODED) && document.text.includes(UNDECODED)) throw encodingRefusal(codec);
  const splitsCharacter =
    document.unknownEncoding && NOT_ASCII.test(was[head - 1] ?? "") && TRAIL_BYTE.test(was[head] ?? "");
  if (splitsCharacter) throw encodingRefusal(codec);
  const [start, end] = [byteAt(old, was, head, codec), byteAt(old, was, was.length - tail, codec)];
  return [old.subarray(0, start), encodeText(middle, document), old.subarray(end)];
}

function lineOffsets(document: EditDocument): number[] {
  // With one byte for each character, byte offsets equal text offsets.
  if (document.exact && document.bytes.length === document.text.length) return document.starts;
  const after = lineFinder(document.bytes, document);
  const offsets = [document.mark];
  for (let next = after(document.mark); next; next = after(next)) offsets.push(next);
  if (offsets.length !== document.starts.length) throw encodingRefusal(document.codec);
  return offsets;
}

/**
 * Splits a hunk that keeps its line count into single lines, so that one undecodable line does not block the others.
 */
function* lineByLine(hunks: EditHunk[]): Generator<Pick<EditHunk, "from" | "removed" | "lines" | "beside">> {
  for (const hunk of hunks) {
    if (hunk.removed !== hunk.added) yield hunk;
    else
      for (const [at, line] of hunk.lines.entries()) yield { ...hunk, from: hunk.from + at, removed: 1, lines: [line] };
  }
}

export function bytesAfter(document: EditDocument, hunks: EditHunk[]): Buffer {
  const { bytes, codec } = document;
  const offsets = lineOffsets(document);
  const offset = (index: number): number => offsets[index] ?? bytes.length;
  const crlf = codec.encode("\r\n");
  /** A last line without a newline uses the line end of the line before it. */
  const endOf = (index: number): string => {
    const end = offset(Math.min(index + 1, offsets.length - 1));
    return end >= crlf.length && crlf.compare(bytes, end - crlf.length, end) === 0 ? "\r\n" : document.lineEnd;
  };
  const [joined, parts]: [Buffer[], Buffer[]] = [[], []];
  let at = 0;
  for (const { from, removed, lines, beside } of lineByLine(hunks)) {
    const last = removed ? from + removed - 1 : beside;
    const ended = lines.map((line, index) => {
      const own = removed && index < lines.length - 1 ? Math.min(from + index, last) : last;
      return line.endsWith("\n") ? chomp(line) + endOf(own) : line;
    });
    const old = bytes.subarray(offset(from), offset(from + removed));
    parts.push(bytes.subarray(at, offset(from)), ...encodeChange(old, ended.join(""), document));
    at = offset(from + removed);
    // A Buffer costs far more than a short line, and there may be millions.
    if (parts.length > 4096) joined.push(Buffer.concat(parts.splice(0)));
  }
  return Buffer.concat([...joined, ...parts, bytes.subarray(at)]);
}
