// Parses a regular expression in ripgrep's syntax. It also takes what ripgrep refuses though the meaning is plain:
// a brace that starts no count, and a backslash before any punctuation.
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { type CharacterTest, escaped, PERL_CLASSES, POSIX_CLASSES, propertyTest, testOf } from "./characters.ts";

export interface SearchPattern {
  text: string;
  literal?: boolean;
  ignoreCase?: boolean;
}

export type Assertion = "lineStart" | "lineEnd" | "boundary" | "noBoundary" | "wordStart" | "wordEnd";

export type PatternNode =
  | { kind: "character"; character: string; ignoreCase: boolean }
  | { kind: "class"; test: CharacterTest }
  | { kind: "assertion"; assertion: Assertion }
  | { kind: "sequence" | "choice"; parts: PatternNode[] }
  | { kind: "repeat"; part: PatternNode; min: number; max: number };

interface PatternReader {
  text: string;
  at: number;
  depth: number;
  /** The letters of the flags that are on. */
  flags: string;
}

const MAX_LENGTH = 20_000;
const MAX_DEPTH = 200;
const ONE_LINE =
  "A match lies within one line, so the pattern cannot hold a line break. Search for one line, with context.";

const ASSERTIONS: Record<string, Assertion> = {
  "^": "lineStart",
  $: "lineEnd",
  "\\A": "lineStart",
  "\\z": "lineEnd",
  "\\Z": "lineEnd",
  "\\b": "boundary",
  "\\B": "noBoundary",
  "\\<": "wordStart",
  "\\>": "wordEnd",
  "\\b{start}": "wordStart",
  "\\b{end}": "wordEnd",
};
const CONTROLS: Record<string, string> = { a: "\x07", e: "\x1b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

function invalid(
  { at }: PatternReader,
  cause: string,
  next = "Mend it, or pass literal: true for plain text",
): Refusal {
  return new Refusal(`The pattern is not valid near character ${Math.max(1, at)}: ${cause}. ${next}.`);
}

/** Moves past what the sticky `token` matches, if it does. */
function take(reader: PatternReader, token: RegExp): RegExpExecArray | null {
  token.lastIndex = reader.at;
  const found = token.exec(reader.text);
  if (found) reader.at = token.lastIndex;
  return found;
}

const ignoresCase = ({ flags }: PatternReader): boolean => flags.includes("i");
const negatedIf = (negated: unknown, test: CharacterTest): CharacterTest => (negated ? (one) => !test(one) : test);

function skipComments(reader: PatternReader): void {
  if (reader.flags.includes("x")) take(reader, /(?:\s|#.*)*/y);
}

/** One character or class, written as itself or with a backslash. */
function readMember(reader: PatternReader): string | CharacterTest {
  if (!take(reader, /\\/y)) return take(reader, /./suy)?.[0] ?? "";
  const hex = take(reader, /[xuU]\{(\p{AHex}{1,8})\}|x(\p{AHex}{2})|u(\p{AHex}{4})|U(\p{AHex}{8})/uy);
  if (hex) {
    const code = Number.parseInt(hex.slice(1).join(""), 16);
    if (code > 0x10ffff || code >> 11 === 0x1b) throw invalid(reader, `\\${hex[0]} is no character`);
    return String.fromCodePoint(code);
  }
  const property = take(reader, /([pP])(?:\{(\^?)([^}]*)\}|(\w))/y);
  if (property) {
    const test = propertyTest(property[3] ?? property[4] ?? "", ignoresCase(reader));
    if (!test) throw invalid(reader, `\\${brief(property[0], 40)} names no Unicode class`);
    return negatedIf((property[1] === "P") !== Boolean(property[2]), test);
  }
  const letter = take(reader, /./suy)?.[0];
  if (!letter) throw invalid(reader, "it ends in a backslash");
  if (!/[a-z\d]/i.test(letter)) return letter;
  if (/[1-9k]/.test(letter)) throw invalid(reader, "backreferences are not supported", "Spell the text out");
  const perl = PERL_CLASSES[letter.toLowerCase()];
  const meaning = perl ? negatedIf(letter < "a", perl) : CONTROLS[letter];
  if (!meaning) throw invalid(reader, `\\${letter} means nothing here`);
  if (!perl || !reader.flags.includes("A")) return meaning;
  return negatedIf(letter < "a", (one) => one < "\x80" && perl(one));
}

function readClassItem(reader: PatternReader): CharacterTest {
  const posix = take(reader, /\[:(\^?)([a-z]+):\]/y);
  if (posix) {
    const members = POSIX_CLASSES.get(posix[2] as string);
    if (!members) throw invalid(reader, `there is no class ${brief(posix[0], 40)}`);
    return negatedIf(posix[1], testOf(members, ignoresCase(reader)));
  }
  if (take(reader, /\[/y)) return readClass(reader);
  const first = readMember(reader);
  if (typeof first !== "string") return first;
  const last = take(reader, /-(?=[^\]-])/y) ? readMember(reader) : first;
  if (typeof last !== "string" || (last.codePointAt(0) as number) < (first.codePointAt(0) as number))
    throw invalid(reader, "a range must run from a character to a later one");
  return testOf(`${escaped(first)}-${escaped(last)}`, ignoresCase(reader));
}

/** The items of a class up to its end or its next operator. A `]` that comes first is a member. */
function readUnion(reader: PatternReader, isFirst: boolean): CharacterTest {
  const items: CharacterTest[] = [];
  while ((isFirst && !items.length) || !take(reader, /(?=\]|&&|--|~~)/y)) {
    if (reader.at >= reader.text.length) throw invalid(reader, "a [ is not closed");
    items.push(readClassItem(reader));
  }
  return (one) => items.some((test) => test(one));
}

function nested<T>(reader: PatternReader, read: () => T): T {
  if (++reader.depth > MAX_DEPTH) throw invalid(reader, "it is nested too deeply");
  const value = read();
  reader.depth--;
  return value;
}

/** What follows a `[`. */
function readClass(reader: PatternReader): CharacterTest {
  return nested(reader, () => {
    const negated = take(reader, /\^/y);
    let test = readUnion(reader, true);
    while (!take(reader, /\]/y)) {
      const [left, operator, right] = [test, take(reader, /../y)?.[0], readUnion(reader, false)];
      test = (one) => (operator === "~~" ? left(one) !== right(one) : left(one) && right(one) === (operator === "&&"));
    }
    return negatedIf(negated, test);
  });
}

/** Unicode is on unless `(?-u)` turns it off, which is kept as the flag `A`. */
function withFlags(flags: string, on = "", off = ""): string {
  const kept = [...flags, ...on].filter((flag) => !off.includes(flag) && !(flag === "A" && on.includes("u")));
  return [...new Set(kept)].join("") + (off.includes("u") ? "A" : "");
}

/** What follows a `(`. */
function readGroup(reader: PatternReader): PatternNode {
  if (take(reader, /\?<?[=!]/y))
    throw invalid(reader, "look-ahead and look-behind are not supported", "Search without it, or use BashCommand");
  const outer = reader.flags;
  const flags = take(reader, /\?([imsuxUR]*)(?:-([imsuxUR]+))?([:)])/y);
  if (flags) reader.flags = withFlags(outer, flags[1], flags[2]);
  if (flags?.[3] === ")") return { kind: "sequence", parts: [] };
  if (!flags && !take(reader, /\?P?<[\w.[\]]+>/y) && take(reader, /\?/y))
    throw invalid(reader, "(? starts no known flag or group");
  const inside = nested(reader, () => readChoice(reader));
  if (!take(reader, /\)/y)) throw invalid(reader, "a ( is not closed");
  reader.flags = outer;
  return inside;
}

function characterNode(character: string, ignoreCase: boolean): PatternNode {
  if (character === "\n") throw new Refusal(ONE_LINE);
  return { kind: "character", character, ignoreCase };
}

function readAtom(reader: PatternReader): PatternNode {
  const assertion = ASSERTIONS[take(reader, /[$^]|\\(?:b\{(?:start|end)\}|[AzZbB<>])/y)?.[0] ?? ""];
  if (assertion) return { kind: "assertion", assertion };
  if (take(reader, /\(/y)) return readGroup(reader);
  if (take(reader, /\[/y)) return { kind: "class", test: readClass(reader) };
  if (take(reader, /\./y)) return { kind: "class", test: () => true };
  const stray = take(reader, /[*+?]/y);
  if (stray) {
    const next = "Pass literal: true for plain text, or put a glob of file names in path";
    throw invalid(reader, `${stray[0]} has nothing to repeat`, next);
  }
  const member = readMember(reader);
  return typeof member === "string" ? characterNode(member, ignoresCase(reader)) : { kind: "class", test: member };
}

/** Whether a repeat is lazy changes where a match ends, but not which lines have one. */
function readRepeats(reader: PatternReader, part: PatternNode): PatternNode {
  skipComments(reader);
  const found = take(reader, /(?:([*+?])|\{ *(?:(\d+) *(?:(,) *(\d*))?|(,) *(\d+)) *\})\??/y);
  if (!found) return part;
  const [, sign, least = 0, comma = found[5], most = found[6]] = found;
  const min = sign ? Number(sign === "+") : Number(least);
  const max = sign === "?" ? 1 : sign || comma ? Number(most || Infinity) : min;
  if (max < min) throw invalid(reader, `${found[0]} counts backwards`);
  return nested(reader, () => readRepeats(reader, { kind: "repeat", part, min, max }));
}

function readChoice(reader: PatternReader): PatternNode {
  const choices: PatternNode[] = [];
  do {
    const parts: PatternNode[] = [];
    for (skipComments(reader); !take(reader, /(?=[|)]|$)/y); ) parts.push(readRepeats(reader, readAtom(reader)));
    choices.push({ kind: "sequence", parts });
  } while (take(reader, /\|/y));
  return choices.length > 1 ? { kind: "choice", parts: choices } : (choices[0] as PatternNode);
}

export function parsePattern({ text, literal, ignoreCase = false }: SearchPattern): PatternNode {
  if (text.length > MAX_LENGTH) throw new Refusal(`The pattern is over ${MAX_LENGTH} characters long. Shorten it.`);
  if (literal) return { kind: "sequence", parts: [...text].map((character) => characterNode(character, ignoreCase)) };
  const reader = { text, at: 0, depth: 0, flags: ignoreCase ? "i" : "" };
  const root = readChoice(reader);
  if (take(reader, /\)/y)) throw invalid(reader, "a ) closes nothing");
  return root;
}
