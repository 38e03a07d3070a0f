// Reads a file of any size as pieces of whole lines in UTF-8, with the lines that ReadFiles counts.
import { isUtf8 } from "node:buffer";
import { fstatSync, readSync } from "node:fs";
import { lookbehindAt } from "../../secrets/lookbehind.ts";
import { LOOKBEHIND } from "../../secrets/redact.ts";
import { formatOf, UTF8 } from "../../text/encoding.ts";
import type { SearchPattern } from "./pattern.ts";

/** Whether a value is a secret depends on the text around it, so a piece comes with some of that. */
export interface TextPiece {
  bytes: Buffer;
  before: Buffer;
  after: Buffer;
  /** The file's own bytes, if this piece is all of it. */
  whole?: Buffer;
  /** Of a document, if this piece is its text. */
  revision?: string;
}

export type UnsearchedReason = "binary" | "unreadable" | "large" | "late";

/** A file in which the pattern may match, or of which there is something to say. */
export interface FileScan {
  path: string;
  count: number;
  /** Of the pieces that may match. */
  digests: bigint[];
  hasNul?: boolean;
  /** The file is not UTF-8, and the pattern is not ASCII. */
  isLossy?: boolean;
  stopped?: UnsearchedReason;
}

/** A file that can be edited is one piece. */
export const PIECE_BYTES = 32 * 2 ** 20;
const NOTHING = Buffer.alloc(0);
const LF = 10;

function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  let filled = 0;
  for (let count = 1; count && filled < length; filled += count)
    count = readSync(fd, buffer, filled, length - filled, position + filled);
  return buffer.subarray(0, filled);
}

export const textPiece = (bytes: Buffer, whole?: Buffer): TextPiece => ({
  bytes,
  before: NOTHING,
  after: NOTHING,
  whole,
});

/** The one piece of a file that is in memory. */
export async function wholePiece(whole: Buffer): Promise<TextPiece | "binary"> {
  const { codec, mark, binary, lineEnd } = await formatOf(whole, undefined);
  if (binary) return "binary";
  const own = whole.subarray(mark);
  const bytes = codec === UTF8 ? own : Buffer.from(codec.decode(own));
  return textPiece(lineEnd === "\r" ? Buffer.from(bytes.map((byte) => (byte === 13 ? LF : byte))) : bytes, whole);
}

/** Ends with a reason if the rest of the file cannot be searched. */
export async function* piecesOf(fd: number): AsyncGenerator<TextPiece | UnsearchedReason> {
  const stats = fstatSync(fd);
  // Files in /proc have no size.
  const size = stats.size || 2 ** 20;
  if (!stats.isFile()) return yield "unreadable";
  if (size <= PIECE_BYTES) return yield await wholePiece(readAt(fd, 0, size));
  const { codec, mark, binary } = await formatOf(readAt(fd, 0, LOOKBEHIND), undefined);
  if (binary || codec !== UTF8) return yield binary ? "binary" : "large";
  for (let position = mark; position < size; ) {
    const lead = Math.min(position - mark, LOOKBEHIND);
    let [window, end]: [Buffer, number] = [NOTHING, 0];
    for (let length = PIECE_BYTES / 8; end <= lead; length *= 2) {
      if (length > PIECE_BYTES) return yield "large";
      window = readAt(fd, position - lead, lead + length + LOOKBEHIND);
      if (window.length <= lead) return;
      end = window.length <= lead + length ? window.length : window.lastIndexOf(LF, lead + length) + 1;
    }
    const after = window.subarray(end, end + LOOKBEHIND);
    const before = lookbehindAt((from, to) => readAt(fd, mark + from, to - from).toString(), position - mark);
    yield { bytes: window.subarray(lead, end), before: Buffer.from(before), after };
    position += end - lead;
  }
}

export const isAsciiPattern = ({ text }: SearchPattern): boolean => !/\P{ASCII}/u.test(text);

export function noteFlaws(file: FileScan, { bytes }: TextPiece, pattern: SearchPattern): void {
  file.isLossy ||= !isAsciiPattern(pattern) && !isUtf8(bytes);
  file.hasNul ||= bytes.includes(0);
}

/** Names the content of a piece and its surroundings. */
export function digestOf({ bytes, before, after }: TextPiece): bigint {
  const own = Bun.hash.xxHash3(bytes);
  return before.length || after.length ? own ^ Bun.hash.wyhash(after, Bun.hash.xxHash3(before)) : own;
}
