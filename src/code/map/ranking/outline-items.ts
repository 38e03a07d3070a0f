// Orders the definitions of ranked files for a folder's outline, so that the best files show many and the rest one.
import type { Definition } from "../definitions.ts";
import type { MappedFile } from "../summarize-files.ts";
import { definitionsIn, wordKey } from "../summary.ts";
import { inflow } from "./graph.ts";
import { type Ranking, termsOf } from "./rank.ts";
import { graphName, isInternal, KIND_WEIGHT } from "./weights.ts";

/** One thing to show: a definition, or a file that has none. */
export interface OutlineItem {
  file: MappedFile;
  definitions: Definition[];
  index: number | undefined;
  score: number;
}

/** Scores each definition by the share of the file's rank that it brought, its size, and query words in its name. */
function definitionScores(definitions: Definition[], { files, terms, graph, ranks }: Ranking, at: number): number[] {
  const { grammar } = files[at] as MappedFile;
  const flows = definitions.map(({ name }) => inflow(graph, ranks, at, wordKey(graphName(grammar, name))));
  const mostFlow = flows.reduce((a, b) => Math.max(a, b)) || 1;
  const allTerms = terms.values().reduce((a, b) => a + b, 0);
  const matches = definitions.map(({ name }) => (allTerms ? termsOf(name).filter((term) => terms.has(term)) : []));
  // A word that most names in the file have, as `cookie` in cookie.ts, does little to tell them apart.
  const uses = Map.groupBy(matches.flat(), (term) => term);
  const fewest = Math.min(...uses.values().map(({ length }) => length));
  const worthOf = (term: string): number =>
    (terms.get(term) as number) * Math.sqrt(fewest / (uses.get(term) as string[]).length);
  return definitions.map((definition, index) => {
    const { kind, parent, start, end } = definition;
    const matched = (matches[index] as string[]).reduce((sum, term) => sum + worthOf(term) / allTerms, 0);
    const size = (isInternal(definition, definitions[parent]) ? 0.01 : 0.1) * Math.log(2 + end - start);
    const weight = KIND_WEIGHT[kind];
    return weight * (size + Math.sqrt((flows[index] as number) / mostFlow)) + 8 * Math.sqrt(weight) * matched;
  });
}

/** The file's best definition gets the file's `score`, and each further one less. */
function itemsIn(ranking: Ranking, at: number, score: number): OutlineItem[] {
  const file = ranking.files[at] as MappedFile;
  const definitions = definitionsIn(file.summary);
  if (!definitions.length) return [{ file, definitions, index: undefined, score: ranking.terms.size ? score : 0 }];
  const scored = [...definitionScores(definitions, ranking, at).entries()].sort(([, a], [, b]) => b - a);
  const best = scored[0]?.[1] || 1;
  const names = new Set<string>();
  return scored.map(([index, own]) => {
    const { name } = definitions[index] as Definition;
    // Overloads, and further clauses of one function, add little.
    const novelty = names.has(name) ? 0.1 : 1;
    names.add(name);
    return { file, definitions, index, score: (score * novelty * own) / best / names.size };
  });
}

/** This many files, more than a page shows, are sorted at once. The rest are sorted only if a later page needs them. */
const FIRST_SORTED = 300;

function* bestFirst({ files, scores }: Ranking): Generator<number> {
  const scoreAt = (at: number): number => scores[at] as number;
  const pathAt = (at: number): string => (files[at] as MappedFile).path;
  const bar = scores.toSorted().at(-FIRST_SORTED) ?? 0;
  const parts: [number[], number[]] = [[], []];
  for (let at = 0; at < scores.length; at++) parts[scoreAt(at) >= bar ? 0 : 1].push(at);
  for (const part of parts) yield* part.sort((a, b) => scoreAt(b) - scoreAt(a) || (pathAt(a) < pathAt(b) ? -1 : 1));
}

/** Every item, best first. No item scores above its file, so a file's definitions are decoded only when needed. */
export function* outlineItems(ranking: Ranking): Generator<OutlineItem> {
  let position = 0;
  let worstFirst: OutlineItem[] = [];
  for (const at of bestFirst(ranking)) {
    const score = (position++ + 2) ** -1.3;
    while ((worstFirst.at(-1)?.score ?? 0) >= score) yield worstFirst.pop() as OutlineItem;
    worstFirst = [...itemsIn(ranking, at, score).reverse(), ...worstFirst].sort((a, b) => a.score - b.score);
  }
  yield* worstFirst.reverse();
}
