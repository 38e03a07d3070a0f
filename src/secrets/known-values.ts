// Finds exact values that are known to be secret, wherever they appear. The time hardly grows with their number.
import { foldedFinder } from "./folded.ts";
import type { Secret } from "./leads.ts";

/** A shorter value occurs by chance too often to be hidden everywhere. */
export const SHORTEST_KNOWN = 6;
/** The shortest start of a value that is hidden at the end of a text. */
const TELLING_START = 10;
/** A longer value is known in pieces, which bounds the work at each place in a text. */
const LONGEST_PIECE = 512;

export interface KnownValues {
  /** Adds each occurrence to `found`. */
  find(text: string, found: Secret[]): void;
  /** Where a value may have begun in a line that is still being written. The line's length if nowhere. */
  unfinishedStart(line: string): number;
}

/** Up to this many values, a plain search for each is faster than one pass for all. */
const FEW_VALUES = 8;

const SLOTS = 1 << 15;
const slotAt = (text: string, at: number): number =>
  (text.charCodeAt(at) * 29_791 +
    text.charCodeAt(at + 1) * 961 +
    text.charCodeAt(at + 2) * 31 +
    text.charCodeAt(at + 3)) &
  (SLOTS - 1);
/** A slot has a bit for each offset in a value. */
const LONGEST_STRIDE = 16;

function piecesOf(value: string): string[] {
  const count = Math.ceil(value.length / LONGEST_PIECE);
  // Pieces overlap at the end, so that the last is not a short one.
  return Array.from({ length: count }, (_, index) => value.slice(0, (index + 1) * LONGEST_PIECE).slice(-LONGEST_PIECE));
}

/** `kinds` gives each value's kind. No value holds a line end. */
export function knownValuesOf(kinds: ReadonlyMap<string, string>): KnownValues {
  const pieces = new Map<string, string>();
  for (const [value, kind] of kinds)
    if (value.length >= SHORTEST_KNOWN) for (const piece of piecesOf(value)) pieces.set(piece, kind);
  const sorted = [...pieces.keys()].sort();
  const longest = sorted.reduce((most, value) => Math.max(most, value.length), 0);
  // A slot covers four characters, so each occurrence of a value holds one that starts at a multiple of the stride.
  const stride = sorted.reduce((least, value) => Math.min(least, value.length - 3), LONGEST_STRIDE);
  /** Bit n says that some value has these four characters at its offset n. */
  const slots = new Uint16Array(sorted.length ? SLOTS : 0);
  for (const value of sorted)
    for (let offset = 0; offset < stride; offset++)
      slots[slotAt(value, offset)] = (slots[slotAt(value, offset)] as number) | (1 << offset);

  const findFolded = foldedFinder(kinds);

  /** How many values sort before `probe`, or equal it. */
  function rank(probe: string): number {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((sorted[middle] as string) <= probe) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The longest value that `probe` starts with. */
  function longestPrefix(probe: string): string | undefined {
    while (probe.length >= SHORTEST_KNOWN) {
      const nearest = sorted[rank(probe) - 1];
      if (nearest === undefined || probe.startsWith(nearest)) return nearest;
      // A shorter value that fits is also a start of the nearest one.
      let shared = 0;
      while (nearest[shared] === probe[shared]) shared++;
      probe = probe.slice(0, shared);
    }
    return undefined;
  }

  function unfinishedStart(line: string): number {
    // Fewer than four characters give nothing away, and would often hold back the end of a prompt.
    for (let start = Math.max(0, line.length - longest); start <= line.length - 4; start++) {
      if (!((slots[slotAt(line, start)] as number) & 1)) continue;
      const begun = line.slice(start);
      if (sorted[rank(begun)]?.startsWith(begun)) return start;
    }
    return line.length;
  }

  /** A screen, or the output of a program that waits, may end in the middle of a value. */
  function findUnfinished(text: string, found: Secret[]): void {
    const written = text.trimEnd();
    const start = unfinishedStart(written);
    const begun = written.slice(start);
    if (begun.length < TELLING_START || /^[A-Za-z][a-z]*$/.test(begun)) return;
    found.push({ start, end: written.length, kind: pieces.get(sorted[rank(begun)] as string) as string });
  }

  function findWhole(text: string, found: Secret[]): void {
    for (let at = 0, last = text.length - 4; at <= last; at += stride) {
      const offsets = slots[slotAt(text, at)] as number;
      for (let offset = 0; offsets >> offset; offset++) {
        const start = at - offset;
        const value = offsets & (1 << offset) && start >= 0 && longestPrefix(text.slice(start, start + longest));
        if (value) found.push({ start, end: start + value.length, kind: pieces.get(value) as string });
      }
    }
  }

  function findOne(text: string, value: string, found: Secret[]): void {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + 1))
      found.push({ start, end: start + value.length, kind: pieces.get(value) as string });
  }

  function find(text: string, found: Secret[]): void {
    if (!sorted.length) return;
    if (sorted.length > FEW_VALUES) findWhole(text, found);
    else for (const value of sorted) findOne(text, value, found);
    findFolded(text, found);
    findUnfinished(text, found);
  }

  return { find, unfinishedStart };
}
