// What the folder outline keeps of one file: a single block of bytes, the same in memory and in the cache.
import type { Definition } from "./definitions.ts";
import { countUpTo } from "./lines.ts";

/**
 * Each table is sorted, and each of its numbers packs a 28-bit hash of a name or word above a 4-bit level.
 * A collision costs a little accuracy in ranking and nothing else.
 */
export interface Facts {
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

export const keyOf = (text: string): number => (Bun.hash.xxHash32(text) & ~LEVEL) >>> 0;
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
  return Uint32Array.from(amounts, ([text, amount]) => keyOf(text) + levelOf(amount)).sort();
}

export function packFacts(tables: [Uint32Array, Uint32Array, Uint32Array], definitions: Definition[]): Uint8Array {
  const header = Uint32Array.from(tables, ({ length }) => length);
  const parts = [header, ...tables, new TextEncoder().encode(JSON.stringify(definitions))];
  return Bun.concatArrayBuffers(parts, Infinity, true);
}

export function unpackFacts(bytes: Uint8Array): Facts {
  let offset = 0;
  const next = (length = 0): Uint32Array => {
    offset += 4 * length;
    return new Uint32Array(bytes.buffer, bytes.byteOffset + offset - 4 * length, length);
  };
  const [uses, defines, words] = next(HEADER);
  return { uses: next(uses), defines: next(defines), words: next(words), definitions: bytes.subarray(offset) };
}

export const definitionsIn = (facts: Facts): Definition[] => JSON.parse(new TextDecoder().decode(facts.definitions));
