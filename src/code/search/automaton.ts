// Tells whether a line matches, in time that grows only with the line's length. The pattern becomes a nondeterministic
// automaton, and the deterministic one is built from it state by state, as the text asks for them. JavaScript's own
// engine backtracks, so a pattern as usual as `\w+Error\(` would take it minutes on one long line.
import { Refusal } from "../../runtime/refusal.ts";
import { type CharacterTest, escaped, HIDDEN_VALUE, isWordCharacter, testOf } from "./characters.ts";
import type { Assertion, PatternNode } from "./pattern.ts";

/** With neither `test` nor `assertion` it only branches. Instruction 0 is the match. */
interface Instruction {
  /** The index of the test that the next character must pass. */
  test?: number;
  assertion?: Assertion;
  next: number[];
}

interface Nfa {
  instructions: Instruction[];
  tests: CharacterTest[];
  start: number;
  /** The pattern names a carriage return, so the one in a CRLF is searched as part of its line. */
  seesReturn: boolean;
}

/** What lies on one side of a position. */
type Neighbour = "edge" | "word" | "other";

/** Characters that the pattern cannot tell apart. */
interface CharacterGroup {
  passes: boolean[];
  neighbour: Neighbour;
}

/**
 * The offset at which the first match in these whole lines ends, or -1. Throws `SearchTimeout` after `deadline`, which
 * is by `Date.now()`, the clock that threads share.
 */
export type FirstMatch = (bytes: Uint8Array, from: number, to: number, deadline: number) => number;

export class SearchTimeout extends Error {}

const MAX_INSTRUCTIONS = 50_000;
/** At either limit the states are dropped, and built again as needed. */
const MAX_STATES = 2048;
const MAX_STORED_INSTRUCTIONS = 2 ** 21;

/** A state is the offset of its row in a table. Row 0 is not used, so that 0 can stand for "not built yet". */
const ROW = 256;
const LINE_START = ROW;
const MATCHED = -1;
const [LF, CR] = [10, 13];

/** A hidden value passes as one unknown letter or digit, so `KEY=\w+` finds its line and learns nothing. */
const withHiddenValue =
  (test: CharacterTest): CharacterTest =>
  (one) =>
    one === HIDDEN_VALUE ? [..."aZ0"].every(test) : test(one);

function nfaOf(root: PatternNode): Nfa {
  const nfa: Nfa = { instructions: [{ next: [] }], tests: [], start: 0, seesReturn: false };
  const testIndexes = new Map<unknown, number>();
  function add(instruction: Instruction): number {
    if (nfa.instructions.length > MAX_INSTRUCTIONS)
      throw new Refusal("The pattern is too large once its repeats are counted out. Use smaller counts, or + or *.");
    return nfa.instructions.push(instruction) - 1;
  }
  function addTest(key: unknown, make: () => CharacterTest, next: number): number {
    if (!testIndexes.has(key)) testIndexes.set(key, nfa.tests.push(withHiddenValue(make())) - 1);
    return add({ test: testIndexes.get(key), next: [next] });
  }
  function compile(node: PatternNode, next: number): number {
    switch (node.kind) {
      case "character":
        nfa.seesReturn ||= node.character === "\r";
        return addTest(node.character + node.ignoreCase, () => testOf(escaped(node.character), node.ignoreCase), next);
      case "class":
        return addTest(node.test, () => node.test, next);
      case "assertion":
        return add({ assertion: node.assertion, next: [next] });
      case "sequence":
        return node.parts.reduceRight((after, part) => compile(part, after), next);
      case "choice":
        return add({ next: node.parts.map((part) => compile(part, next)) });
      case "repeat": {
        let start = next;
        if (node.max === Infinity) {
          const loop = [next];
          start = add({ next: loop });
          loop.push(compile(node.part, start));
        } else for (let n = node.min; n < node.max; n++) start = add({ next: [compile(node.part, start), next] });
        for (let n = 0; n < node.min; n++) start = add({ next: [compile(node.part, start)] });
        return start;
      }
    }
  }
  nfa.start = compile(root, 0);
  return nfa;
}

function holds(assertion: Assertion, before: Neighbour, after: Neighbour): boolean {
  if (assertion === "lineStart") return before === "edge";
  if (assertion === "lineEnd") return after === "edge";
  const isBoundary = (before === "word") !== (after === "word");
  if (assertion === "noBoundary") return !isBoundary;
  return isBoundary && (assertion === "boundary" || (assertion === "wordStart") === (after === "word"));
}

/** The length of the UTF-8 sequence at `at`, or 1 for a byte that starts none. */
function sequenceLength(bytes: Uint8Array, at: number): number {
  const first = bytes[at] as number;
  const length = first < 0xc2 || first > 0xf4 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  for (let n = 1; n < length; n++) if (((bytes[at + n] ?? 0) & 0xc0) !== 0x80) return 1;
  return length;
}

function codePointAt(bytes: Uint8Array, at: number, length: number): number {
  const first = bytes[at] as number;
  if (length === 1) return first < 0x80 ? first : 0xfffd;
  let code = first & (0xff >> (length + 1));
  for (let n = 1; n < length; n++) code = (code << 6) | ((bytes[at + n] as number) & 0x3f);
  return code > 0x10ffff ? 0xfffd : code;
}

export function automatonOf(root: PatternNode): FirstMatch {
  const { instructions, tests, start, seesReturn } = nfaOf(root);
  const lineEnd: CharacterGroup = { passes: [], neighbour: "edge" };
  const groups = [lineEnd];
  const groupsByKey = new Map<string, number>();
  const groupsByCode = new Map([[LF, 0]]);
  /** The next state by byte, for ASCII alone. The inner loop reads nothing else. */
  const byByte = new Int32Array(MAX_STATES * ROW);
  const byGroup = new Int32Array(MAX_STATES * ROW);
  const states: { active: number[]; before: Neighbour }[] = [];
  const statesByKey = new Map<string, number>();
  const visitedIn = new Float64Array(instructions.length);
  let [stored, round] = [0, 0];

  function groupOf(code: number): number {
    const known = groupsByCode.get(code);
    if (known !== undefined) return known;
    const character = String.fromCodePoint(code);
    const passes = tests.map((test) => test(character));
    const neighbour = character === HIDDEN_VALUE || isWordCharacter(character) ? "word" : "other";
    const key = neighbour + passes.map(Number).join("");
    const group = groupsByKey.get(key) ?? groups.push({ passes, neighbour }) - 1;
    groupsByKey.set(key, group);
    groupsByCode.set(code, group);
    return group;
  }

  function stateOf(active: number[], before: Neighbour): number {
    const key = before + active.join();
    const known = statesByKey.get(key);
    if (known) return known;
    stored += active.length;
    const state = states.push({ active, before }) * ROW;
    statesByKey.set(key, state);
    return state;
  }

  /** Drops every state but the start of a line and `state`, whose new number it gives. */
  function dropStates(state: number): number {
    const { active, before } = states[state / ROW - 1] as (typeof states)[number];
    for (const table of [byByte, byGroup]) table.fill(0);
    statesByKey.clear();
    [states.length, stored] = [0, 0];
    stateOf([], "edge");
    return stateOf(active, before);
  }

  /** A match may begin anywhere, so the first instruction is always active. */
  function successor(state: number, { passes, neighbour }: CharacterGroup): number {
    const { active, before } = states[state / ROW - 1] as (typeof states)[number];
    const [pending, reached] = [[start, ...active], new Set<number>()];
    round++;
    for (let index = pending.pop(); index !== undefined; index = pending.pop()) {
      if (index === 0) return MATCHED;
      if (visitedIn[index] === round) continue;
      visitedIn[index] = round;
      const { test, assertion, next } = instructions[index] as Instruction;
      if (test !== undefined) {
        if (passes[test]) reached.add(next[0] as number);
      } else if (!assertion || holds(assertion, before, neighbour)) pending.push(...next);
    }
    return stateOf(
      [...reached].sort((a, b) => a - b),
      neighbour,
    );
  }

  function advance(from: number, code: number, deadline: number): number {
    const group = groupOf(code);
    let state = from;
    let next = group < ROW ? (byGroup[state + group] as number) : 0;
    if (!next) {
      if (Date.now() > deadline) throw new SearchTimeout();
      if (states.length >= MAX_STATES - 2 || stored > MAX_STORED_INSTRUCTIONS) state = dropStates(state);
      next = successor(state, groups[group] as CharacterGroup);
      if (group < ROW) byGroup[state + group] = next;
    }
    if (code < 0x80 && code !== CR) byByte[state + code] = next;
    return next;
  }

  stateOf([], "edge");
  return (bytes, from, to, deadline) => {
    const table = byByte;
    let state = LINE_START;
    for (let at = from; at < to; ) {
      const next = table[state + (bytes[at] as number)] as number;
      if (next > 0) {
        state = next;
        at++;
      } else if (next === MATCHED) return at;
      else if (bytes[at] === CR && bytes[at + 1] === LF && !seesReturn) at++;
      else {
        const length = sequenceLength(bytes, at);
        state = advance(state, codePointAt(bytes, at, length), deadline);
        if (state === MATCHED) return at;
        at += length;
      }
    }
    return to > from && bytes[to - 1] !== LF && advance(state, LF, deadline) === MATCHED ? to : -1;
  };
}
