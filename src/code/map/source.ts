// Reads and decodes source files, and says why one is left out of an answer.
import { closeSync, constants, openSync, readSync } from "node:fs";
import { countUpTo } from "../../runtime/collections.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { textOfBytes } from "../../text/encoding.ts";
import { MAX_PARSE_BYTES } from "../syntax/languages.ts";

export const SKIP_CAUSES = {
  large: "over 2 MiB",
  slow: "over 2 s to parse",
  deep: "nested too deeply",
  minified: "minified",
  binary: "binary",
  encoding: "in an encoding other than UTF-8",
  crashed: "failed in the parser",
  unreadable: "unreadable",
  special: "not a regular file",
  unsupported: "in an unsupported language",
  link: "symlink",
};

export type SkipReason = keyof typeof SKIP_CAUSES;

export interface SkippedFile {
  why: SkipReason;
  path?: string;
}

export interface SourceText {
  text: string;
  /** The file is not UTF-8, so only its ASCII characters can be trusted. */
  lossy: boolean;
}

export const isSkip = (value: unknown): value is SkipReason => typeof value === "string";

export const ENCODING_ADVICE = "Read it with ReadFiles and its encoding, such as shift_jis or latin1.";

export function unparsable(path: string, why: SkipReason): Refusal {
  const next = why === "encoding" ? ENCODING_ADVICE : "Use Search, or read it by line range.";
  return new Refusal(`${path} was not parsed: ${SKIP_CAUSES[why]}. ${next}`);
}

/** One call reads many thousands of files, so they share a buffer. */
const readBuffer = resource(() => Buffer.allocUnsafe(MAX_PARSE_BYTES + 1));

/** A file's bytes, which are valid only until the next call. */
export function readSource(path: string): Buffer | SkipReason {
  const buffer = readBuffer.get();
  let fd: number | undefined;
  try {
    // The file may have been replaced by a pipe or a link since the folder was listed.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    const length = readSync(fd, buffer, 0, buffer.length, 0);
    return length > MAX_PARSE_BYTES ? "large" : buffer.subarray(0, length);
  } catch {
    return "unreadable";
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** UTF-16 without a byte order mark, in which source code starts with a NUL in every other byte. */
export const isUnmarkedUtf16 = (bytes: Buffer): boolean =>
  (bytes[0] === 0 || bytes[1] === 0) && /^(?:[\t-~]\0){4}|^(?:\0[\t-~]){4}/.test(bytes.toString("latin1", 0, 8));

/** `bytes` are copied at once, so they may come from `readSource`. */
export async function decodeSource(bytes: Buffer): Promise<SourceText | SkipReason> {
  if (isUnmarkedUtf16(bytes)) return "encoding";
  const decoded = await textOfBytes(Buffer.from(bytes));
  return decoded ? { text: decoded.text, lossy: decoded.lossy } : "binary";
}

/** Minified code averages hundreds of characters a line, and code that people write far fewer. */
export function isMinified(text: string): boolean {
  if (text.length < 5000) return false;
  let end = -1;
  for (let lines = text.length / 500; lines > 0; lines--) {
    end = text.indexOf("\n", end + 1);
    if (end < 0) return true;
  }
  return false;
}

export interface SourceLines {
  /** The offset of each line. */
  starts: number[];
  /** The 1-based line that holds a character. */
  at(index: number): number;
  /** Without its indentation. */
  text(line: number): string;
  /** Up to `length` characters that come before what `text` gives. */
  before(line: number, length: number): string;
}

export function linesOf(text: string): SourceLines {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return {
    starts,
    at: (index) => countUpTo(starts, index),
    text: (line) => text.slice(starts[line - 1], starts[line]).trim(),
    before(line, length) {
      const end = (starts[line] ?? text.length) - text.slice(starts[line - 1], starts[line]).trimStart().length;
      return text.slice(Math.max(0, end - length), end);
    },
  };
}
