// A file's summary is all that a folder's outline needs of it: its definitions, the names that it uses, and its words.
// It is packed into one block of bytes, which is the same in memory and in the cache.
import { countUpTo } from "../../runtime/collections.ts";
import { type Definition, identifierStarts, ownsName, type ParsedFile } from "./definitions.ts";
import { countWords, isCompound } from "./names.ts";
import { graphName, specificityOf } from "./ranking/weights.ts";
import { tally } from "./tally.ts";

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

const LEVEL = 15;
/** Levels stand for amounts from 1 to 181, in steps of √2. */
const AMOUNTS = Float32Array.from({ length: LEVEL + 1 }, (_, level) => 2 ** (level / 2));
const HEADER = 3;

export const wordKey = (text: string): number => (Bun.hash.xxHash32(text) & ~LEVEL) >>> 0;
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

export function tableOf(amounts: Map<string, number>): Uint32Array {
  const levelOf = (amount: number): number => Math.min(LEVEL, Math.round(2 * Math.log2(amount)));
  const table = new Uint32Array(amounts.size);
  let at = 0;
  amounts.forEach((amount, text) => {
    table[at++] = wordKey(text) + (amount === 1 ? 0 : levelOf(amount));
  });
  return table.sort();
}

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

/** The start and end of each name in turn, without a leading `:` or `@`. */
function nameSpans(parsed: ParsedFile): number[] {
  const { text } = parsed;
  const spans: number[] = [];
  for (const start of identifierStarts(parsed)) {
    let end = start;
    let next = 0;
    for (; end < text.length; end++) {
      next = text.charCodeAt(end);
      if (next >= 128 || !IS_PLAIN[next]) break;
    }
    // Most names are plain ASCII, for which the pattern is several times slower.
    if (end > start && next < 128 && next !== QUESTION_MARK && next !== EXCLAMATION_MARK) spans.push(start, end);
    else {
      NAME.lastIndex = start;
      const name = NAME.exec(text)?.[1];
      if (name) spans.push(NAME.lastIndex - name.length, NAME.lastIndex);
    }
  }
  return spans;
}

export function summarizeFile(parsed: ParsedFile, definitions: Definition[]): Uint8Array {
  const { grammar, text } = parsed;
  const words = countWords(text);
  countWords(definitions.map(({ name }) => name).join(" "), DEFINITION_WEIGHT, words);
  const uses = new Map<string, number>();
  tally(text, nameSpans(parsed), (name, count) => {
    uses.set(graphName(grammar, name), count);
    if (isCompound(name)) words.set(name, count);
  });
  const defines = new Map<string, number>();
  for (const definition of definitions) {
    const name = graphName(grammar, definition.name);
    const specificity = specificityOf(grammar, definition, definitions[definition.parent]);
    // A file that has its own definition of a name most likely means that one.
    if (ownsName(definition)) uses.delete(name);
    if (specificity) defines.set(name, Math.max(specificity, defines.get(name) ?? 0));
    if (isCompound(definition.name)) words.set(definition.name, (words.get(definition.name) ?? 0) + DEFINITION_WEIGHT);
  }
  return packSummary([tableOf(uses), tableOf(defines), tableOf(words)], definitions);
}
