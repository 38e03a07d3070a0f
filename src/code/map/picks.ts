// Chooses among the definitions of ranked files, so that the best files get depth and the rest get a line.
import type { Definition } from "./definitions.ts";
import { definitionsIn, keyOf } from "./facts.ts";
import { inflow } from "./graph.ts";
import type { Ranking } from "./rank.ts";
import { termsOf } from "./relevance.ts";
import type { MappedFile } from "./survey.ts";
import { graphName, isIncidental, KIND_WORTH } from "./weights.ts";

/** One thing to show: a definition, or a file that has none. */
export interface Pick {
  file: MappedFile;
  definitions: Definition[];
  index: number | undefined;
  score: number;
}

/** By how much of the file's rank came through each, its size, and the query's words in its name. */
function meritsOf(definitions: Definition[], { files, terms, graph, ranks }: Ranking, at: number): number[] {
  const { grammar } = files[at] as MappedFile;
  const flows = definitions.map(({ name }) => inflow(graph, ranks, at, keyOf(graphName(grammar, name))));
  const mostFlow = flows.reduce((a, b) => Math.max(a, b)) || 1;
  const allTerms = terms.values().reduce((a, b) => a + b, 0);
  return definitions.map((definition, index) => {
    const { name, kind, parent, start, end } = definition;
    const matched = allTerms && termsOf(name).reduce((sum, term) => sum + (terms.get(term) ?? 0), 0) / allTerms;
    const size = (isIncidental(definition, definitions[parent]) ? 0.01 : 0.1) * Math.log(2 + end - start);
    const worth = KIND_WORTH[kind];
    return worth * (size + Math.sqrt((flows[index] as number) / mostFlow)) + 8 * Math.sqrt(worth) * matched;
  });
}

/** The best scores what the file does, and each further one less. */
function picksIn(ranking: Ranking, at: number, score: number): Pick[] {
  const file = ranking.files[at] as MappedFile;
  const definitions = definitionsIn(file.facts);
  if (!definitions.length) return [{ file, definitions, index: undefined, score: ranking.terms.size ? score : 0 }];
  const merits = [...meritsOf(definitions, ranking, at).entries()].sort(([, a], [, b]) => b - a);
  const best = merits[0]?.[1] || 1;
  const names = new Set<string>();
  return merits.map(([index, merit]) => {
    const { name } = definitions[index] as Definition;
    // Overloads, and further clauses of one function, add little.
    const novelty = names.has(name) ? 0.1 : 1;
    names.add(name);
    return { file, definitions, index, score: (score * novelty * merit) / best / names.size };
  });
}

/** More files than a page shows. Sorting the rest can wait for a call that gets that far. */
const FIRST_SORTED = 300;

function* bestFirst({ files, scores }: Ranking): Generator<number> {
  const scoreAt = (at: number): number => scores[at] as number;
  const pathAt = (at: number): string => (files[at] as MappedFile).path;
  const bar = scores.toSorted().at(-FIRST_SORTED) ?? 0;
  const parts: [number[], number[]] = [[], []];
  for (let at = 0; at < scores.length; at++) parts[scoreAt(at) >= bar ? 0 : 1].push(at);
  for (const part of parts) yield* part.sort((a, b) => scoreAt(b) - scoreAt(a) || (pathAt(a) < pathAt(b) ? -1 : 1));
}

/** Every pick, best first. None scores above its file, so a file is opened only when its turn has come. */
export function* picksOf(ranking: Ranking): Generator<Pick> {
  let place = 0;
  let worstFirst: Pick[] = [];
  for (const at of bestFirst(ranking)) {
    const score = (place++ + 2) ** -1.3;
    while ((worstFirst.at(-1)?.score ?? 0) >= score) yield worstFirst.pop() as Pick;
    worstFirst = [...picksIn(ranking, at, score).reverse(), ...worstFirst].sort((a, b) => a.score - b.score);
  }
  yield* worstFirst.reverse();
}
