// Finds known values that a program has broken over lines, as `fold`, a narrow pane or a table's cell does. Only the few
// characters around each line end are looked at, and mostly only the last one.
import { lazy } from "../runtime/resources.ts";
import type { Secret } from "./leads.ts";

/** A shorter value could come about by chance, from the end of one line and the start of the next. */
const SHORTEST_FOLDED = 8;
/** The index has an entry for each character of a value. A hidden file's lines could fill any size. */
const MOST_CHARACTERS = 1 << 15;
const MOST_POSITIONS = 64;
/** More blanks than a terminal's line holds do not lie inside one value. */
const LONGEST_GAP = 500;

/** `value` has no blanks, since a program may break a line at one and drop it. */
interface ValuePosition {
  value: string;
  kind: string;
  offset: number;
}

interface ValueIndex {
  /** By a character's low byte, whether some value has it. */
  characters: Uint8Array;
  /** Where each three characters in a row stand in the values. */
  triples: Map<number, ValuePosition[]>;
}

const keyOf = (text: string, a: number, b: number, c: number): number =>
  ((text.charCodeAt(a) << 20) ^ (text.charCodeAt(b) << 10) ^ text.charCodeAt(c)) & 0x3fffffff;

/** The nearest place past `at`, in the direction of `step`, that holds no blank. */
function skipBlanks(text: string, at: number, step: 1 | -1): number {
  let next = at + step;
  for (let room = LONGEST_GAP; room && next >= 0 && next < text.length && text.charCodeAt(next) <= 32; room--)
    next += step;
  return next;
}

/** The values that were learned last come first. */
function indexValues(kinds: ReadonlyMap<string, string>): ValueIndex {
  const index: ValueIndex = { characters: new Uint8Array(256), triples: new Map() };
  let room = MOST_CHARACTERS;
  for (const [spaced, kind] of [...kinds].reverse()) {
    const value = spaced.replace(/[ \t]/g, "");
    if (value.length < SHORTEST_FOLDED || value.length > room) continue;
    room -= value.length;
    for (let at = 0; at < value.length; at++) index.characters[value.charCodeAt(at) & 0xff] = 1;
    for (let offset = 0; offset + 2 < value.length; offset++) {
      const positions = index.triples.getOrInsert(keyOf(value, offset, offset + 1, offset + 2), []);
      // Text that repeats itself would otherwise make each line end slow.
      if (positions.length < MOST_POSITIONS) positions.push({ value, kind, offset });
    }
  }
  return index;
}

/** The value's part on each line, if its character at `offset` stands at `at`. */
function partsAt(text: string, at: number, { value, kind, offset }: ValuePosition): Secret[] {
  let [first, last] = [at, at];
  if (text[at] !== value[offset]) return [];
  for (let index = offset + 1; index < value.length; index++) {
    last = skipBlanks(text, last, 1);
    if (text[last] !== value[index]) return [];
  }
  for (let index = offset - 1; index >= 0; index--) {
    first = skipBlanks(text, first, -1);
    if (text[first] !== value[index]) return [];
  }
  return Array.from(text.slice(first, last + 1).matchAll(/\S(?:.*\S)?/g), ({ index, 0: part }) => ({
    start: first + index,
    end: first + index + part.length,
    kind,
  }));
}

/** Gives the function that adds the parts of each folded value in a text to `found`. */
export function foldedFinder(kinds: ReadonlyMap<string, string>): (text: string, found: Secret[]) => void {
  const indexed = lazy(() => indexValues(kinds));
  return (text, found) => {
    for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) {
      const { characters, triples } = indexed();
      const left = skipBlanks(text, end, -1);
      if (left < 0 || !characters[text.charCodeAt(left) & 0xff]) continue;
      const [before, right] = [skipBlanks(text, left, -1), skipBlanks(text, end, 1)];
      // A value has two characters before the break, or else it starts with the last one there.
      const across = triples.get(keyOf(text, before, left, right));
      const starting = triples.get(keyOf(text, left, right, skipBlanks(text, right, 1)));
      const count = found.length;
      if (across) for (const position of across) found.push(...partsAt(text, before, position));
      if (starting) for (const position of starting) if (!position.offset) found.push(...partsAt(text, left, position));
      // Neither empty lines nor a value's later line ends need a look of their own.
      end = Math.max(right, found.length > count ? (found.at(-1) as Secret).start : 0) - 1;
    }
  };
}
