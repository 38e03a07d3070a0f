// Finds the texts of which every match of a pattern holds one, and looks for those in bytes. That is many times faster
// than the automaton, which then sees only the lines that hold one.
import { isAscii } from "node:buffer";
import { UNDECODED } from "../../text/encoding.ts";
import { caseVariants, HIDDEN_VALUE } from "./characters.ts";
import type { PatternNode } from "./pattern.ts";

interface NodeLiterals {
  /** Every text that the node can match, if they are few. */
  all?: string[];
  /** Each match holds one of these. */
  required?: string[];
}

/** The offset of one of the literals in the first line from `from` on that has any, or -1. */
export type LiteralFinder = (bytes: Buffer, from: number) => number;

const MAX_PRODUCT = 16;
const MAX_LITERALS = 256;
const MAX_STRIDE = 16;
/** Comparing more of a literal rules out few more lines, and would be slow on repetitive text. */
const COMPARED_BYTES = 24;

const shortest = (texts: string[]): number => Math.min(...texts.map((text) => Buffer.byteLength(text)));
const worth = (texts: string[] | undefined): number => (texts ? shortest(texts) / (1 + texts.length / 32) : 0);
const better = (a: string[] | undefined, b: string[] | undefined): string[] | undefined =>
  worth(b) > worth(a) ? b : a;

function sequenceLiterals(parts: NodeLiterals[]): NodeLiterals {
  let [run, isWhole] = [[""], true];
  let required: string[] | undefined;
  for (const { all, required: own } of parts) {
    if (all && run.length * all.length <= MAX_PRODUCT) run = run.flatMap((head) => all.map((tail) => head + tail));
    else [required, run, isWhole] = [better(better(required, run), own), all ?? [""], false];
  }
  return { all: isWhole ? run : undefined, required: better(required, run) };
}

function union(sets: (string[] | undefined)[]): string[] | undefined {
  const texts = sets.every(Boolean) ? [...new Set((sets as string[][]).flat())] : undefined;
  return texts && texts.length <= MAX_LITERALS ? texts : undefined;
}

function literalsOf(node: PatternNode): NodeLiterals {
  switch (node.kind) {
    case "character": {
      // These two stand for other bytes than their own.
      if (node.character === UNDECODED || node.character === HIDDEN_VALUE) return {};
      const all = node.ignoreCase ? caseVariants(node.character) : [node.character];
      return { all, required: all };
    }
    case "class":
      return {};
    case "assertion":
      return { all: [""] };
    case "sequence":
      return sequenceLiterals(node.parts.map(literalsOf));
    case "choice": {
      const parts = node.parts.map(literalsOf);
      return { all: union(parts.map(({ all }) => all)), required: union(parts.map(({ required }) => required)) };
    }
    case "repeat": {
      const { all, required } = literalsOf(node.part);
      return node.min ? { required } : { all: node.max === 1 ? union([all, [""]]) : undefined };
    }
  }
}

function ignoresCase(node: PatternNode): boolean {
  if (node.kind === "repeat") return ignoresCase(node.part);
  return "parts" in node ? node.parts.some(ignoresCase) : node.kind === "character" && node.ignoreCase;
}

/** Six bits of each of two bytes, which are the same for an ASCII letter in either case. */
const pairAt = (bytes: Uint8Array, at: number): number =>
  ((((bytes[at] as number) | 32) << 5) ^ ((bytes[at + 1] as number) | 32)) & 0x1fff;

/** Looks at one pair of bytes in each stride, which is short enough for every literal to cover one. */
function strideFinder(literals: Buffer[], ignoreCase: boolean): LiteralFinder {
  const stride = Math.min(MAX_STRIDE, ...literals.map(({ length }) => length - 1));
  const fold = ignoreCase ? 32 : 0;
  const isKnown = new Uint8Array(0x2000);
  const placesByPair: { literal: Buffer; offset: number }[][] = Array(0x2000).fill([]);
  for (const literal of literals) {
    for (let offset = 0; offset < stride; offset++) {
      const pair = pairAt(literal, offset);
      isKnown[pair] = 1;
      placesByPair[pair] = [...(placesByPair[pair] ?? []), { literal, offset }];
    }
  }
  function startsAt(bytes: Buffer, start: number, literal: Buffer): boolean {
    if (start + literal.length > bytes.length) return false;
    for (let n = 0; n < literal.length; n++)
      if (((bytes[start + n] as number) | fold) !== ((literal[n] as number) | fold)) return false;
    return true;
  }
  return (bytes, from) => {
    const [known, step, last] = [isKnown, stride, bytes.length - 1];
    for (let at = from; at < last; at += step) {
      if (!known[pairAt(bytes, at)]) continue;
      const places = placesByPair[pairAt(bytes, at)] as (typeof placesByPair)[number];
      for (let n = 0; n < places.length; n++) {
        const { literal, offset } = places[n] as (typeof places)[number];
        if (at - offset >= from && startsAt(bytes, at - offset, literal)) return at - offset;
      }
    }
    return -1;
  };
}

/** The Kelvin sign and the long s equal k and s when case is ignored, so the finder does not serve a text with them. */
const ODD_CASES = { k: Buffer.from("\u212a"), s: Buffer.from("\u017f") };

export interface Prefilter {
  find: LiteralFinder;
  /** Whether `find` finds every line of this text that can match. */
  serves(bytes: Buffer): boolean;
  /** Whatever it finds is a match. */
  isExact: boolean;
}

/** Nothing if the pattern requires no text that is worth looking for. */
export function prefilterOf(root: PatternNode): Prefilter | undefined {
  const { required } = literalsOf(root);
  if (!required) return undefined;
  const literals = required.map((text) => Buffer.from(text));
  const ignoreCase = ignoresCase(root) && required.some((text) => /[a-z]/i.test(text));
  const [only] = literals;
  if (only && literals.length === 1 && !ignoreCase) {
    const isExact = root.kind === "sequence" && root.parts.every(({ kind }) => kind === "character");
    const isWhole = isExact && root.parts.length === [...(required[0] as string)].length;
    return { find: (bytes, from) => bytes.indexOf(only, from), serves: () => true, isExact: isWhole };
  }
  if (shortest(required) < 2) return undefined;
  const odd = Object.entries(ODD_CASES).filter(
    ([letter]) => ignoreCase && required.join().toLowerCase().includes(letter),
  );
  const serves = (bytes: Buffer): boolean =>
    !odd.length || isAscii(bytes) || !odd.some(([, sign]) => bytes.includes(sign));
  const starts = literals.map((literal) => literal.subarray(0, COMPARED_BYTES));
  return { find: strideFinder(starts, ignoreCase), serves, isExact: false };
}
