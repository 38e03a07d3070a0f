// Orders a folder's files, and then their definitions, by the graph, the query and what the thread has touched.
import type { Definition } from "./definitions.ts";
import { definitionsIn, keyOf } from "./facts.ts";
import { buildGraph, type Graph, inflow, pageRank, type Ranks } from "./graph.ts";
import { relevanceOf, termsOf } from "./relevance.ts";
import type { MappedFile } from "./survey.ts";
import { graphName, KIND_WORTH } from "./weights.ts";

export interface Interest {
  query: string;
  /** How much each file matters for having been read or edited, by its path. */
  touched: Map<string, number>;
}

export interface Ranking {
  files: MappedFile[];
  scores: Float64Array;
  terms: Map<string, number>;
  graph: Graph;
  ranks: Ranks;
}

/** One thing to show: a definition, or a file that has none. */
export interface Pick {
  file: MappedFile;
  definitions: Definition[];
  index: number | undefined;
}

const DAMPING = 0.8;
export const R = { DAMPING: 0.5, SHARP: 3, PRIOR: 0.3, WORDS: 3, WALK: 0.5, DECAY: 1.5 };

const graphs = new WeakMap<MappedFile[], Promise<{ graph: Graph; ranks: Ranks }>>();

async function standing(files: MappedFile[]): Promise<{ graph: Graph; ranks: Ranks }> {
  const graph = await buildGraph(files);
  return {
    graph,
    ranks: await pageRank(
      graph,
      Float64Array.from(files, ({ worth }) => worth),
      DAMPING,
    ),
  };
}

export async function rankFiles(files: MappedFile[], { query, touched }: Interest): Promise<Ranking> {
  if (!graphs.has(files)) graphs.set(files, standing(files));
  const { graph, ranks } = await (graphs.get(files) as ReturnType<typeof standing>);
  const { scores: words, terms } = await relevanceOf(files, query);
  const each = (score: (file: MappedFile, index: number) => number): Float64Array => Float64Array.from(files, score);
  const seeds = each(
    ({ path, worth }, index) => worth * (words[index] as number) ** R.SHARP + (touched.get(path) ?? 0),
  );
  const general = each(({ worth }, index) => worth * (ranks.files[index] as number));
  if (!seeds.some(Boolean)) return { files, scores: general, terms, graph, ranks };
  const near = await pageRank(graph, seeds, R.DAMPING);
  const scores = each(({ worth }, index) => {
    const walked = (near.files[index] as number) + R.PRIOR * (general[index] as number);
    return terms.size ? worth * ((words[index] as number) + 0.05) ** R.WORDS * walked ** R.WALK : walked;
  });
  return { files, scores, terms, graph, ranks: near };
}

/** A file's definitions, best first. Each further one counts for less, so that no file takes the whole map. */
function picksIn({ files, scores, terms, graph, ranks }: Ranking, at: number): (Pick & { score: number })[] {
  const [file, score] = [files[at] as MappedFile, scores[at] as number];
  const definitions = definitionsIn(file.facts);
  if (!definitions.length) return [{ file, definitions, index: undefined, score: terms.size ? score : 0 }];
  const flows = definitions.map(({ name }) => inflow(graph, ranks, at, keyOf(graphName(file.grammar, name))));
  const mostFlow = flows.reduce((a, b) => Math.max(a, b)) || 1;
  const allTerms = terms.values().reduce((a, b) => a + b, 0);
  const merits = definitions.map(({ name, kind, parent, start, end }, index) => {
    const matched = allTerms && termsOf(name).reduce((sum, term) => sum + (terms.get(term) ?? 0), 0) / allTerms;
    const isLocal = definitions[parent]?.kind === "function";
    const own = (isLocal ? 0.005 : 0.04) * Math.log(3 + end - start) + Math.sqrt((flows[index] as number) / mostFlow);
    return { index, merit: KIND_WORTH[kind] * own + Math.sqrt(KIND_WORTH[kind]) * 8 * matched };
  });
  merits.sort((a, b) => b.merit - a.merit);
  const best = merits[0]?.merit || 1;
  const seen = new Set<string>();
  return merits.map(({ index, merit }) => {
    // Overloads and further clauses of a function add little.
    const { name } = definitions[index] as Definition;
    const repeat = seen.has(name) ? 0.02 : 1;
    seen.add(name);
    return { file, definitions, index, score: (score * repeat * merit) / best / seen.size ** R.DECAY };
  });
}

/** Every pick, best first. None scores above its file, so a file is opened only when its turn has come. */
export function* picksOf(ranking: Ranking): Generator<Pick> {
  const { files, scores } = ranking;
  const byPath = (a: number, b: number): number =>
    (files[a] as MappedFile).path < (files[b] as MappedFile).path ? -1 : 1;
  const order = [...files.keys()].sort((a, b) => (scores[b] as number) - (scores[a] as number) || byPath(a, b));
  /** Worst first. */
  let waiting: ReturnType<typeof picksIn> = [];
  for (const at of order) {
    while ((waiting.at(-1)?.score ?? -1) >= (scores[at] as number)) yield waiting.pop() as Pick;
    waiting = picksIn(ranking, at)
      .reverse()
      .concat(waiting)
      .sort((a, b) => a.score - b.score);
  }
  yield* waiting.reverse();
}
