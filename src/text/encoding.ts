// How a file's bytes become text: by its byte order mark, else by the encoding that was named, else as UTF-8.
import { isAscii, isUtf8 } from "node:buffer";
import { StringDecoder } from "node:string_decoder";
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "./strings.ts";

export interface Codec {
  name: string;
  /** The bytes of a line feed, whose length is that of the encoding's unit. */
  newline: Buffer;
  encode(text: string): Buffer;
  decode(bytes: Buffer): string;
  /** For bytes that come in pieces. */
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

/** Known to the library, but not encodings in which a line can be changed alone. */
const NOT_FOR_FILES = /base64|hex|utf-?7/i;
const SNIFFED_BYTES = 8192;

/** Text in another encoding is hardly ever valid UTF-8 by chance. */
export const isPlainlyUtf8 = (bytes: Buffer): boolean => !isAscii(bytes) && isUtf8(bytes) && !bytes.includes(0);

async function codecNamed(given: string | undefined): Promise<Codec> {
  if (!given || /^utf[-_]?8([-_](sig|bom))?$/i.test(given)) return UTF8;
  // Given no byte order, the library would guess one and write a mark.
  const name = given.replace(/^(utf[-_]?(?:16|32))$/i, "$1le");
  const { default: iconv } = await import("iconv-lite");
  if (NOT_FOR_FILES.test(name) || !iconv.encodingExists(name)) {
    throw new Refusal(`Unknown encoding ${brief(given)}. Use one such as utf-8, latin1, windows-1252 or shift_jis.`);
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
  /** A carriage return, in a file whose lines all end with that alone. */
  lineEnd: "\n" | "\r";
}

/** `bytes` are the file, or the start of a huge one. */
export async function formatOf(bytes: Buffer, encoding: string | undefined): Promise<Format> {
  const marked = MARKS.find(({ mark }) => bytes[0] === mark[0] && mark.equals(bytes.subarray(0, mark.length)));
  const codec = await codecNamed(marked?.name ?? encoding);
  const start = bytes.subarray(0, SNIFFED_BYTES);
  const binary = start.includes(0) && codec.decode(start).includes("\0");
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

/** A file's text as ReadFiles decodes it, and what to add to its name if that lost anything. Nothing if it is binary. */
export async function textOfBytes(bytes: Buffer): Promise<{ text: string; caveat: string } | undefined> {
  const { codec, mark, binary, lineEnd } = await formatOf(bytes, undefined);
  if (binary) return undefined;
  const text = codec.decode(bytes.subarray(mark));
  const caveat = codec === UTF8 && !isUtf8(bytes) ? " (not UTF-8; ReadFiles with an encoding shows it truly)" : "";
  return { text: lineEnd === "\r" ? text.replaceAll("\r", "\n") : text, caveat };
}
