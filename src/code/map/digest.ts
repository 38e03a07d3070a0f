// Boils a parsed file down to its facts.
import type { Parsed } from "./captures.ts";
import { type Definition, ownsName } from "./definitions.ts";
import { packFacts, tableOf } from "./facts.ts";
import { claimOf, graphName } from "./weights.ts";
import { countWords, isCompound } from "./words.ts";

/** A word counts this many times more in a name that the file defines. */
const DEFINED_WORD = 3;
const NAME = /[:@]*([\p{L}\p{N}\p{M}_$#]+(?:[?!](?=[\s(]))?)/uy;

/** Reading each name from the text spares a call into WASM for its end. */
function countNames({ grammar, root, text }: Parsed): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { startIndex } of root.descendantsOfType(grammar.identifiers)) {
    NAME.lastIndex = startIndex;
    const name = NAME.exec(text)?.[1];
    if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
}

export function digest(parsed: Parsed, definitions: Definition[]): Uint8Array {
  const { grammar, text } = parsed;
  const words = countWords(text);
  countWords(definitions.map(({ name }) => name).join(" "), DEFINED_WORD, words);
  const uses = new Map<string, number>();
  for (const [name, count] of countNames(parsed)) {
    uses.set(graphName(grammar, name), count);
    if (isCompound(name)) words.set(name, count);
  }
  const defines = new Map<string, number>();
  for (const definition of definitions) {
    const name = graphName(grammar, definition.name);
    const claim = claimOf(grammar, definition, definitions[definition.parent]);
    // A file that has its own definition of a name most likely means that one.
    if (ownsName(definition)) uses.delete(name);
    if (claim) defines.set(name, Math.max(claim, defines.get(name) ?? 0));
    if (isCompound(definition.name)) words.set(definition.name, (words.get(definition.name) ?? 0) + DEFINED_WORD);
  }
  return packFacts([tableOf(uses), tableOf(defines), tableOf(words)], definitions);
}
