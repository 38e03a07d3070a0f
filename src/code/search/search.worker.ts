// Reads files and counts their matching lines. It knows no secrets, so its counts are checked before they are shown.
import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { resource } from "../../runtime/resources.ts";
import { serveJobs } from "../../runtime/worker.ts";
import { formatOf } from "../../text/encoding.ts";
import { SearchTimeout } from "./automaton.ts";
import { type LineMatcher, matcherOf } from "./matcher.ts";
import type { SearchPattern } from "./pattern.ts";
import {
  digestOf,
  type FileScan,
  isAsciiPattern,
  noteFlaws,
  PIECE_BYTES,
  piecesOf,
  type TextPiece,
  type UnsearchedReason,
  wholePiece,
} from "./pieces.ts";

interface FileBatch {
  root: string;
  /** Joined by NULs, since one string is sent much faster than a list. */
  paths: string;
}

interface PatternJob {
  pattern: SearchPattern;
  /** By `Date.now()`. */
  deadline: number;
}

/** Files share this, since fresh memory costs more than the read. Only the part that a file has filled is resident. */
const buffer = Buffer.allocUnsafe(PIECE_BYTES);
/** The rest of a longer file is read only if its start is not binary. */
const HEAD_BYTES = 2 ** 17;
/** The code map, which sieves files, parses none that is larger. */
const SIEVED_BYTES = 2 << 20;
const MOST_MATCHERS = 40;
const matchers = resource(() => new Map<string, LineMatcher>());
/** The file may have been replaced by a pipe or a link since its folder was listed. */
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;

function matcherFor(pattern: SearchPattern): LineMatcher {
  const [key, known] = [JSON.stringify(pattern), matchers.get()];
  const matcher = known.get(key) ?? matcherOf(pattern);
  if (known.size >= MOST_MATCHERS) known.clear();
  known.set(key, matcher);
  return matcher;
}

/** The byte order marks of UTF-16 and UTF-32 start with one of these. */
const mayBeWide = (first: number | undefined): boolean => first === 0xff || first === 0xfe || first === 0;

async function scan({ root, paths, pattern, deadline }: PatternJob & FileBatch): Promise<FileScan[]> {
  const matcher = matcherFor(pattern);
  const needsUtf8 = !isAsciiPattern(pattern);
  const found: FileScan[] = [];

  function addPiece(file: FileScan, piece: TextPiece | UnsearchedReason): void {
    if (Date.now() > deadline) throw new SearchTimeout();
    if (typeof piece === "string") file.stopped = piece;
    else {
      noteFlaws(file, piece, pattern);
      if (!matcher.mayMatch(piece.bytes)) return;
      file.digests.push(digestOf(piece));
      // A piece may take half of the time that is left, so that one slow file does not cost all the others.
      file.count += matcher.lines(piece.bytes, (Date.now() + deadline) / 2).length;
    }
  }

  for (const path of paths.split("\0")) {
    let fd: number | undefined;
    try {
      fd = openSync(root + path, OPEN_FLAGS);
      let length = readSync(fd, buffer, 0, HEAD_BYTES, 0);
      if (length === HEAD_BYTES) {
        if ((await formatOf(buffer.subarray(0, length), undefined)).binary) continue;
        const fits = fstatSync(fd).size < buffer.length;
        length = fits ? length + readSync(fd, buffer, length, buffer.length - length, length) : buffer.length;
      }
      const [bytes, isWhole] = [buffer.subarray(0, length), length < buffer.length];
      if (isWhole && !mayBeWide(bytes[0]) && !matcher.mayMatch(bytes) && (!needsUtf8 || isUtf8(bytes))) continue;
      const file: FileScan = { path, count: 0, digests: [] };
      if (isWhole) addPiece(file, await wholePiece(bytes));
      else for await (const piece of piecesOf(fd)) addPiece(file, piece);
      if (file.stopped !== "binary") found.push(file);
    } catch (error) {
      found.push({ path, count: 0, digests: [], stopped: error instanceof SearchTimeout ? "late" : "unreadable" });
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
  return found;
}

function match({ bytes, pattern, deadline }: PatternJob & { bytes: Uint8Array }): number[] | "late" {
  try {
    return matcherFor(pattern).lines(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), deadline);
  } catch (error) {
    if (error instanceof SearchTimeout) return "late";
    throw error;
  }
}

export interface SievedFile {
  path: string;
  /** How many of the patterns it matches. A file that is unreadable, large, oddly encoded or late is given with 0. */
  matches: number;
}

function sieve({ root, paths, patterns }: FileBatch & { patterns: SearchPattern[] }): SievedFile[] {
  const [tests, needsUtf8] = [patterns.map(matcherFor), !patterns.every(isAsciiPattern)];
  const found: SievedFile[] = [];
  for (const path of paths.split("\0")) {
    let fd: number | undefined;
    try {
      fd = openSync(root + path, OPEN_FLAGS);
      const length = readSync(fd, buffer, 0, SIEVED_BYTES + 1, 0);
      const bytes = buffer.subarray(0, length);
      let matches = 0;
      for (const { hasMatch } of tests) if (hasMatch(bytes)) matches++;
      const isOdd = length > SIEVED_BYTES || mayBeWide(bytes[0]) || bytes[1] === 0 || (needsUtf8 && !isUtf8(bytes));
      if (matches || isOdd) found.push({ path, matches });
    } catch {
      found.push({ path, matches: 0 });
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
  return found;
}

const jobs = { scan, match, sieve, warm: (_: undefined) => {} };
export type SearchJobs = typeof jobs;
serveJobs(jobs);
