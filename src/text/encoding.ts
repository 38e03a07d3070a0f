// How a file's bytes become text: by its byte order mark, else by the encoding that was named, else as UTF-8.
import { isAscii, isUtf8 } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "./strings.ts";

export interface Codec {
  name: string;
  /** A line feed in this encoding. Its length is the size of a code unit. */
  newline: Buffer;
  encode(text: string): Buffer;
  decode(bytes: Buffer): string;
  /** A streaming decoder, for a file that is read in chunks. */
  decoder(): { write(bytes: Buffer): string };
}

export const UTF8: Codec = {
  name: "utf-8",
  newline: Buffer.from("\n"),
  encode: (text) => Buffer.from(text),
  decode: (bytes) => bytes.toString(),
  decoder: () => new StringDecoder(),
};

/** What a byte that does not decode is shown as. */
export const UNDECODED = "\ufffd";

/** UTF-32LE's mark begins with UTF-16LE's, so it comes first. */
const MARKS = Object.entries({
  "utf-8": "efbbbf",
  "utf-32le": "fffe0000",
  "utf-32be": "0000feff",
  "utf-16le": "fffe",
  "utf-16be": "feff",
}).map(([name, hex]) => ({ name, mark: Buffer.from(hex, "hex") }));

/** iconv-lite knows these too, but in them one line cannot be changed without encoding its neighbours again. */
const NOT_FOR_FILES = /base64|hex|utf-?7/i;
const SNIFFED_BYTES = 8192;

/** A file with a NUL is binary if more than this share of its start is control characters or does not decode. */
const BINARY_SHARE = 0.1;
const NOT_TEXT = /[^\P{Cc}\t-\r\u{1b}]|\ufffd/gu;
/** Nearly every binary format pads with NULs, even one that is otherwise text, such as tar. */
const PADDING = "\0".repeat(8);
/** ISO-2022 switches to a two-byte character set with ESC $. */
const ISO_2022_SHIFTS = [..."@AB()*+"].map((set) => `\x1b$${set}`);

const markOf = (bytes: Buffer): (typeof MARKS)[number] | undefined =>
  MARKS.find(({ mark }) => bytes[0] === mark[0] && mark.equals(bytes.subarray(0, mark.length)));

/** Whether the file starts with the byte order mark of UTF-16 or UTF-32. */
export const hasWideMark = (bytes: Buffer): boolean => (markOf(bytes)?.name ?? UTF8.name) !== UTF8.name;

/** For callers that cannot wait for `textOfBytes`: UTF-16 if its mark says so, as Excel and PowerShell save it, else UTF-8. */
export function textByMark(bytes: Buffer = Buffer.alloc(0)): string {
  const name = markOf(bytes)?.name;
  return name === "utf-16le" || name === "utf-16be" ? new TextDecoder(name).decode(bytes) : bytes.toString();
}

export type SevenBitEncoding = "ISO-2022" | "UTF-7";

/** These encodings write every script with ASCII bytes, so they decode as UTF-8 without an error, but wrongly. */
export function sevenBitEncodingOf(bytes: Buffer): SevenBitEncoding | undefined {
  if (/^\+\/v[89+/]/.test(bytes.toString("latin1", 0, 4))) return "UTF-7";
  const shifts = bytes.includes(0x1b) && isAscii(bytes) && ISO_2022_SHIFTS.some((shift) => bytes.includes(shift));
  return shifts ? "ISO-2022" : undefined;
}

/** Whether decoding the file by its byte order mark, or else as UTF-8, gives the wrong text. */
export const needsEncoding = (bytes: Buffer): boolean =>
  !hasWideMark(bytes) && (!isUtf8(bytes) || sevenBitEncodingOf(bytes) !== undefined);

/** Source code may hold a NUL in a string, so a NUL alone does not make a file binary. */
const looksBinary = (start: string): boolean =>
  start.includes("\0") &&
  (start.includes(PADDING) || (start.match(NOT_TEXT)?.length ?? 0) > BINARY_SHARE * start.length);

/**
 * Whether the file is UTF-8 text that `codec` would garble. Text in another encoding is hardly ever valid UTF-8 by
 * chance, except that UTF-16 and UTF-32 are told by the NULs in their line ends.
 */
export function isGarbledBy(bytes: Buffer, codec: Codec): boolean {
  if (codec === UTF8 || !isUtf8(bytes)) return false;
  return codec.newline.length > 1 ? bytes.includes(0x0a) && !bytes.includes(0) : !isAscii(bytes);
}

/** Whether the name is one of UTF-16 or UTF-32. */
export const isWideEncoding = (name: string): boolean => /^(?:utf[-_]?(?:16|32)|ucs)/i.test(name);

async function codecNamed(given: string | undefined): Promise<Codec> {
  if (!given || /^utf[-_]?8([-_](sig|bom))?$/i.test(given)) return UTF8;
  // Given no byte order, the library would guess one and write a mark.
  const name = given.replace(/^(utf[-_]?(?:16|32))$/i, "$1le");
  const { default: iconv } = await import("iconv-lite");
  if (NOT_FOR_FILES.test(name) || !iconv.encodingExists(name)) {
    throw new Refusal(
      `Unknown encoding ${brief(given)}. Use one such as utf-8, latin1, windows-1252 or shift_jis, or convert the file with iconv.`,
    );
  }
  return {
    name,
    newline: iconv.encode("\n", name),
    encode: (text) => iconv.encode(text, name),
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    decoder: () => iconv.getDecoder(name, { stripBOM: false }),
  };
}

/** The bytes that a new file starts from: a byte order mark, if the encoding's name calls for one. */
export async function emptyFile(encoding: string | undefined): Promise<Buffer> {
  return (await codecNamed(encoding)).encode(/(?:^utf[-_]?(?:16|32)|sig|bom)$/i.test(encoding ?? "") ? "\ufeff" : "");
}

export interface Format {
  codec: Codec;
  /** The length of the byte order mark. */
  mark: number;
  binary: boolean;
  /** "\r" only for a file that has no line feed at all, as classic Mac OS wrote them. */
  lineEnd: "\n" | "\r";
}

/** `bytes` are the whole file, or the start of a huge one. */
export async function formatOf(bytes: Buffer, encoding: string | undefined): Promise<Format> {
  const marked = markOf(bytes);
  const codec = await codecNamed(marked?.name ?? encoding);
  const start = bytes.subarray(0, SNIFFED_BYTES);
  const binary = start.includes(0) && looksBinary(codec.decode(start));
  const lineEnd = !bytes.includes(codec.newline) && codec.decode(start).includes("\r") ? "\r" : "\n";
  return { codec, mark: marked?.mark.length ?? 0, binary, lineEnd };
}

/** A function that gives the offset after the next line end in `bytes`, or 0 when there is none. */
export function lineFinder(bytes: Buffer, { codec, lineEnd }: Format): (from: number) => number {
  const end = codec.encode(lineEnd);
  // A typed array's own search costs less for each call than Buffer's.
  const plain = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  const byte = lineEnd.charCodeAt(0);
  if (end.length === 1) return (from) => plain.indexOf(byte, from) + 1;
  return (from) => {
    let at = bytes.indexOf(end, from);
    while (at > 0 && at % end.length) at = bytes.indexOf(end, at + 1);
    return at < 0 ? 0 : at + end.length;
  };
}

/** Takes four bytes at a step, which on source code is three times as fast as a search for each line's end. */
function countByte(bytes: Buffer, byte: number): number {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const pattern = byte * 0x01010101;
  let [count, at] = [0, 0];
  for (const last = bytes.length - 4; at <= last; at += 4) {
    const differences = words.getInt32(at, true) ^ pattern;
    // The top bit of each byte that is zero.
    const equal = ~(((differences & 0x7f7f7f7f) + 0x7f7f7f7f) | differences | 0x7f7f7f7f);
    count += Math.imul(equal >>> 7, 0x01010101) >>> 24;
  }
  for (; at < bytes.length; at++) if (bytes[at] === byte) count++;
  return count;
}

export function countLineEnds(bytes: Buffer, format: Format): number {
  if (format.codec.newline.length === 1) return countByte(bytes, format.lineEnd.charCodeAt(0));
  const after = lineFinder(bytes, format);
  let count = 0;
  for (let next = after(0); next; next = after(next)) count++;
  return count;
}

export interface DecodedText {
  /** Has the lines that ReadFiles counts. */
  text: string;
  /** See `needsEncoding`: characters outside ASCII are wrong or lost. */
  lossy: boolean;
  /** What a reply adds to the file's name if it is `lossy`. */
  caveat: string;
}

/** The one way to decode a whole file whose encoding nobody named. Nothing if it is binary. */
export async function textOfBytes(bytes: Buffer): Promise<DecodedText | undefined> {
  const { codec, mark, binary, lineEnd } = await formatOf(bytes, undefined);
  if (binary) return undefined;
  const [text, lossy] = [codec.decode(bytes.subarray(mark)), needsEncoding(bytes)];
  const caveat = lossy ? " (not UTF-8; ReadFiles with an encoding shows it truly)" : "";
  return { text: lineEnd === "\r" ? text.replaceAll("\r", "\n") : text, lossy, caveat };
}
