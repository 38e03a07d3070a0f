// How well each file answers a query, by its words alone: BM25 over its text, plus the words of its path.

import { forEachYielding } from "../../runtime/yielding.ts";
import { amountOf, keyOf } from "./facts.ts";
import type { MappedFile } from "./survey.ts";
import { compoundNames, countWords } from "./words.ts";

export interface Relevance {
  /** From 0 to 1, which the best file has. */
  scores: Float64Array;
  /** How telling each of the query's terms is. Those that no file has are left out. */
  terms: Map<string, number>;
}

/** BM25's k1 and b. */
const SATURATION = 5;
const LENGTH = 0.5;
/** What a word in the path counts for, against one that fills the text. */
const PATH = 2;
const MAX_TERMS = 32;

export function termsOf(query: string): string[] {
  const text = query.slice(0, 2000);
  return [...new Set([...compoundNames(text), ...countWords(text).keys()])].slice(0, MAX_TERMS);
}

export async function relevanceOf(files: MappedFile[], query: string): Promise<Relevance> {
  const [scores, matches] = [new Float64Array(files.length), new Float64Array(files.length)];
  const terms = new Map<string, number>();
  const usualLength = files.reduce((sum, { facts }) => sum + facts.words.length, 0) / files.length || 1;
  await forEachYielding(termsOf(query), (term) => {
    const key = keyOf(term);
    let holders = 0;
    files.forEach(({ facts, pathWords }, file) => {
      const [inText, inPath] = [amountOf(facts.words, key), amountOf(pathWords, key)];
      const saturation = SATURATION * (1 - LENGTH + (LENGTH * facts.words.length) / usualLength);
      matches[file] = inText / (inText + saturation) + (PATH * inPath) / (inPath + 2);
      if (inText || inPath) holders++;
    });
    if (!holders) return;
    const rarity = Math.log(1 + (files.length - holders + 0.5) / (holders + 0.5));
    terms.set(term, rarity);
    matches.forEach((match, file) => {
      scores[file] = (scores[file] as number) + rarity * match;
    });
  });
  const best = scores.reduce((a, b) => Math.max(a, b), 0) || 1;
  return { scores: scores.map((score) => score / best), terms };
}
