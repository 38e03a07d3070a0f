// Reads source files, many thousands to a call, without ever blocking on one.
import { closeSync, constants, openSync, readSync } from "node:fs";
import type { Skip } from "./skips.ts";

export const MAX_SOURCE_BYTES = 2 << 20;

let scratch: Buffer | undefined;

/** A file's bytes, which hold until the next read. */
export function readSource(path: string): Buffer | Skip {
  scratch ??= Buffer.allocUnsafe(MAX_SOURCE_BYTES + 1);
  let fd: number | undefined;
  try {
    // What a walk saw as a file may have become a pipe or a link since.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    const length = readSync(fd, scratch, 0, scratch.length, 0);
    return length > MAX_SOURCE_BYTES ? "large" : scratch.subarray(0, length);
  } catch {
    return "unreadable";
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

export function encodingOf(bytes: Buffer): "utf-8" | "utf-16le" | "utf-16be" {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  return bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : "utf-8";
}

/** With the lines that ReadFiles counts. */
export function decode(bytes: Buffer): string {
  const text = new TextDecoder(encodingOf(bytes) as Bun.Encoding).decode(bytes);
  return text.includes("\n") ? text : text.replaceAll("\r", "\n");
}

export const isBinary = (text: string): boolean => text.slice(0, 1000).includes("\0");

/** Why a text is no use in a map of many files, if it is not. */
export function flawOf(text: string): Skip | undefined {
  if (isBinary(text)) return "binary";
  if (text.length < 5000) return undefined;
  // Minified code averages hundreds of characters a line. Code that people write stays far below.
  let end = -1;
  for (let lines = text.length / 500; lines > 0; lines--) {
    end = text.indexOf("\n", end + 1);
    if (end < 0) return "minified";
  }
  return undefined;
}
