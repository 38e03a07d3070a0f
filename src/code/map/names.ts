// Splits names as code and callers write them (`a::B<T>::c`, `Cart#total`, `(*callback)`) into owners and a name, and
// text into word stems, so that the query "header parsing" matches `parseHeaders`.
import { addStretch, newTally, type Stretch } from "./tally.ts";

export interface QualifiedName {
  owners: string[];
  name: string;
}

const PLAIN = /^[\w$]+$/;
const QUOTED = /^(["'`])(.*)\1$/s;
/** What comes before the name in a type or a declarator. */
const SIGILS = /^(?:[(*&\\:\s]|'\w+\s|(?:mut|dyn|const)\s)+(?=[\p{L}_])/u;
const OWNER = /^([\p{L}\p{N}\p{M}_$]+)(?:<.*?>|\[.*?\])?\s*(?:::|->|[.:#\\])\s*(?=.)/su;
/** Type arguments or parameters after a name. `operator<` and `operator()` have none. */
const SUFFIX = /^(?!operator\b)([~#]?[\p{L}\p{N}\p{M}_$]+[?!]?)\s*[<[()].*/su;
/** Qualifiers that do not name an owner. */
const NO_OWNER = new Set(["prototype", "this", "self"]);
const MAX_LENGTH = 300;

export function splitName(written: string): QualifiedName {
  if (PLAIN.test(written)) return { owners: [], name: written };
  const text = written.slice(0, MAX_LENGTH);
  const quoted = QUOTED.exec(text);
  if (quoted) return { owners: [], name: quoted[2] as string };
  const owners: string[] = [];
  let rest = text.replace(SIGILS, "");
  for (let owner = OWNER.exec(rest); owner; owner = OWNER.exec(rest)) {
    if (!NO_OWNER.has(owner[1] as string)) owners.push(owner[1] as string);
    rest = rest.slice(owner[0].length);
  }
  return { owners, name: rest.replace(SUFFIX, "$1").replace(/\s+/g, " ") };
}

export const joinName = ({ owners, name }: QualifiedName): string => [...owners, name].join(".");

/** Whether `asked` names `found`. It may leave out any of the owners. */
export function isNamed(found: QualifiedName, asked: QualifiedName): boolean {
  if (found.name !== asked.name && found.name !== `#${asked.name}`) return false;
  let matched = 0;
  for (const owner of found.owners) if (owner === asked.owners[matched]) matched++;
  return matched === asked.owners.length;
}

const FOREIGN_WORD = /[^\P{L}\0-\x7f]{2,}/gu;
const ENDING = /(?<=...)(?:ations?|ate[ds]?|ating|ions?|ings?|ers?|ors?|ies|ied|e[ds]?|y|(?<!s)s)$/;
const STOP_WORDS = new Set(
  "the and for with from that this not are was when into its has have of to in on is it be as at by or an if".split(
    " ",
  ),
);

function stemOf(word: string): string {
  const lower = word.toLowerCase();
  return STOP_WORDS.has(lower) ? "" : lower.replace(ENDING, "").replace(/(?<=..)(.)\1$/, "$1");
}

const [UPPER, LOWER, DIGIT] = [1, 2, 3];
const KINDS = new Uint8Array(128).fill(DIGIT, 48, 58).fill(UPPER, 65, 91).fill(LOWER, 97, 123);

/**
 * The different words of a text. `parseHTTPHeader404` has four. A word has at least two letters after any
 * leading capital, or two capitals, or three digits.
 */
function wordsIn(text: string): Stretch[] {
  const words = newTally(text);
  // The run of characters of one kind that is being read, and the kind before it.
  let [from, run, before] = [0, 0, 0];
  let isAscii = true;
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    let kind = 0;
    if (code < 128) kind = KINDS[code] as number;
    else isAscii = false;
    if (kind === run) continue;
    // The last capital before small letters belongs to them.
    const to = run === UPPER && kind === LOWER ? at - 1 : at;
    if (run && to - from >= (run === DIGIT ? 3 : 2))
      addStretch(words, run === LOWER && before === UPPER ? from - 1 : from, to);
    before = run;
    run = kind;
    from = at;
  }
  if (!isAscii)
    for (const { index, 0: word } of text.matchAll(FOREIGN_WORD)) addStretch(words, index, index + word.length);
  return words.stretches;
}

/** How often each stem occurs. */
export function countWords(text: string, weight = 1, counts = new Map<string, number>()): Map<string, number> {
  for (const { from, to, count } of wordsIn(text)) {
    const stem = stemOf(text.slice(from, to));
    if (stem) counts.set(stem, (counts.get(stem) ?? 0) + weight * count);
  }
  return counts;
}

/** Names of several words, such as `parse_headers`. They are also indexed whole, since an exact match says more. */
export function compoundNames(text: string): string[] {
  return (text.match(/\w+/g) ?? []).filter(isCompound);
}

export const isCompound = (name: string): boolean => /[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|[^_]_+[^_]/.test(name);

const WORD_CHARACTER = /[\p{L}\p{N}_]/u;

/** The offsets at which `name` stands in `text` as a whole word. */
export function* wholeWords(text: string, name: string): Generator<number> {
  const joins = (inner: number, outer: number): boolean =>
    WORD_CHARACTER.test(text.charAt(inner)) && WORD_CHARACTER.test(text.charAt(outer));
  for (let from = text.indexOf(name); from >= 0; from = text.indexOf(name, from + 1)) {
    const last = from + name.length - 1;
    if (!joins(from, from - 1) && !joins(last, last + 1)) yield from;
  }
}
