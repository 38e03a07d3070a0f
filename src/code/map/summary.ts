// A file's summary is all that a folder's outline needs of it: its definitions, the names that it uses, and its words.
// It is packed into one block of bytes, which is the same in memory and in the cache.
import { countUpTo } from "../../runtime/collections.ts";
import { type Definition, identifierStarts, ownsName, type ParsedFile } from "./definitions.ts";
import { countWords, isCompound } from "./names.ts";
import { graphName, specificityOf } from "./ranking/weights.ts";
import { addStretch, hashOf, newTally, type Stretch } from "./tally.ts";

/**
 * Each table is sorted, and each of its numbers packs a 28-bit hash of a name or word above a 4-bit level.
 * A collision costs a little accuracy in ranking and nothing else.
 */
export interface FileSummary {
  uses: Uint32Array;
  defines: Uint32Array;
  words: Uint32Array;
  /** JSON, decoded only for the files that are shown. */
  definitions: Uint8Array;
}

const LEVEL_BITS = 4;
const LEVEL = 2 ** LEVEL_BITS - 1;
/** Levels stand for amounts from 1 to 181, in steps of √2. */
const AMOUNTS = Float32Array.from({ length: LEVEL + 1 }, (_, level) => 2 ** (level / 2));
/** Where each level ends and the next begins. */
const MIDPOINTS = Array.from({ length: LEVEL }, (_, level) => 2 ** ((level + 0.5) / 2));
const HEADER = 3;

/** The last characters reach a hash's high bits only through this. */
const shortened = (hash: number): number => Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> LEVEL_BITS;

export const wordKey = (text: string): number => (shortened(hashOf(text)) << LEVEL_BITS) >>> 0;
export const keyIn = (packed: number): number => (packed & ~LEVEL) >>> 0;
export const amountIn = (packed: number): number => AMOUNTS[packed & LEVEL] as number;

/** Where a key is in a table, or -1. */
export function indexOfKey(table: Uint32Array, key: number): number {
  const index = countUpTo(table, key + LEVEL) - 1;
  return index >= 0 && (table[index] as number) >= key ? index : -1;
}

export function amountOf(table: Uint32Array, key: number): number {
  const index = indexOfKey(table, key);
  return index < 0 ? 0 : amountIn(table[index] as number);
}

/** Amounts by shortened hashes. */
type Amounts = Map<number, number>;

/** Most amounts are small, so counting up is faster than a logarithm. */
function levelOf(amount: number): number {
  let level = 0;
  while (level < LEVEL && amount >= (MIDPOINTS[level] as number)) level++;
  return level;
}

function packTable(amounts: Amounts): Uint32Array {
  const table = new Uint32Array(amounts.size);
  let at = 0;
  amounts.forEach((amount, hash) => {
    table[at++] = (hash << LEVEL_BITS) | levelOf(amount);
  });
  return table.sort();
}

function hashed(amounts: Map<string, number>): Amounts {
  const byHash: Amounts = new Map();
  amounts.forEach((amount, text) => void byHash.set(shortened(hashOf(text)), amount));
  return byHash;
}

export const tableOf = (amounts: Map<string, number>): Uint32Array => packTable(hashed(amounts));

export function packSummary(tables: [Uint32Array, Uint32Array, Uint32Array], definitions: Definition[]): Uint8Array {
  const header = Uint32Array.from(tables, ({ length }) => length);
  const parts = [header, ...tables, new TextEncoder().encode(JSON.stringify(definitions))];
  return Bun.concatArrayBuffers(parts, Infinity, true);
}

export function unpackSummary(bytes: Uint8Array): FileSummary {
  let offset = 0;
  const next = (length = 0): Uint32Array => {
    offset += 4 * length;
    return new Uint32Array(bytes.buffer, bytes.byteOffset + offset - 4 * length, length);
  };
  const [uses, defines, words] = next(HEADER);
  return { uses: next(uses), defines: next(defines), words: next(words), definitions: bytes.subarray(offset) };
}

export const definitionsIn = (summary: FileSummary): Definition[] =>
  JSON.parse(new TextDecoder().decode(summary.definitions));

/** The weight of a word in a name that the file defines, against the same word elsewhere. */
const DEFINITION_WEIGHT = 3;
const NAME = /[:@]*([\p{L}\p{N}\p{M}_$#]+(?:[?!](?=[\s(]))?)/uy;

const IS_PLAIN = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w$#]/.test(String.fromCharCode(code))));
const [QUESTION_MARK, EXCLAMATION_MARK] = [63, 33];

/** The different names in the code, without a leading `:` or `@`. */
function namesIn(parsed: ParsedFile): Stretch[] {
  const { text } = parsed;
  const names = newTally(text);
  for (const start of identifierStarts(parsed)) {
    let end = start;
    let next = 0;
    for (; end < text.length; end++) {
      next = text.charCodeAt(end);
      if (next >= 128 || !IS_PLAIN[next]) break;
    }
    // Most names are plain ASCII, for which the pattern is several times slower.
    if (end > start && next < 128 && next !== QUESTION_MARK && next !== EXCLAMATION_MARK) addStretch(names, start, end);
    else {
      NAME.lastIndex = start;
      const name = NAME.exec(text)?.[1];
      if (name) addStretch(names, NAME.lastIndex - name.length, NAME.lastIndex);
    }
  }
  return names.stretches;
}

export function summarizeFile(parsed: ParsedFile, definitions: Definition[]): Uint8Array {
  const { grammar, text } = parsed;
  const definedNames = definitions.map(({ name }) => name).join(" ");
  const words = hashed(countWords(definedNames, DEFINITION_WEIGHT, countWords(text)));
  const [uses, defines]: [Amounts, Amounts] = [new Map(), new Map()];
  // Going on from this gives the hash of a `graphName` without making that string.
  const family = hashOf(graphName(grammar, ""));
  for (const { from, to, count } of namesIn(parsed)) {
    uses.set(shortened(hashOf(text, from, to, family)), count);
    if (isCompound(text.slice(from, to))) words.set(shortened(hashOf(text, from, to)), count);
  }
  for (const definition of definitions) {
    const { name } = definition;
    const [linked, word] = [shortened(hashOf(name, 0, name.length, family)), shortened(hashOf(name))];
    const specificity = specificityOf(grammar, definition, definitions[definition.parent]);
    // A file that has its own definition of a name most likely means that one.
    if (ownsName(definition)) uses.delete(linked);
    if (specificity) defines.set(linked, Math.max(specificity, defines.get(linked) ?? 0));
    if (isCompound(name)) words.set(word, (words.get(word) ?? 0) + DEFINITION_WEIGHT);
  }
  return packSummary([packTable(uses), packTable(defines), packTable(words)], definitions);
}
