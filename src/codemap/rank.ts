// Orders a folder's files by the reference graph, the query and what the thread has touched.
import { buildGraph, type Graph, linkCount, pageRank, type Ranks } from "./graph.ts";
import { relevanceOf } from "./relevance.ts";
import type { MappedFile } from "./survey.ts";

export interface Interest {
  query: string;
  /** How much each file matters for having been read or edited, by its path. */
  touched: Map<string, number>;
}

interface Standing {
  graph: Graph;
  ranks: Ranks;
}

export interface Ranking extends Standing {
  files: MappedFile[];
  scores: Float64Array;
  terms: Map<string, number>;
}

const DAMPING = 0.8;
/** A walk that starts from the files of interest stays closer to them. */
const NEAR_DAMPING = 0.5;
/** How many times more a query's matches count than the touched files do. */
const QUERY_OVER_TOUCHED = 3;

const standings = new WeakMap<MappedFile[], Promise<Standing>>();

async function standingOf(files: MappedFile[]): Promise<Standing> {
  const graph = await buildGraph(files);
  const seeds = Float64Array.from(files, ({ worth }) => worth);
  return { graph, ranks: await pageRank(graph, seeds, DAMPING) };
}

/** Scaled to add up to `total`. */
function scaled(values: Float64Array, total: number): Float64Array {
  const sum = values.reduce((a, b) => a + b, 0) || 1;
  return values.map((value) => (total * value) / sum);
}

/** Of two files that match a query alike, the one that deals with more is likelier to be the one to change. */
export const breadthOf = ({ facts }: MappedFile): number => (facts.words.length + 20) ** 0.8;

/** The weights were fitted on real commits: see docs/codemap.md. */
export async function rankFiles(files: MappedFile[], { query, touched }: Interest): Promise<Ranking> {
  const standing = standings.get(files) ?? standingOf(files);
  standings.set(files, standing);
  const { graph, ranks: general } = await standing;
  const { scores: words, terms } = await relevanceOf(files, query);
  const each = (score: (file: MappedFile, at: number) => number): Float64Array => Float64Array.from(files, score);

  const matches = scaled(words, QUERY_OVER_TOUCHED);
  const visits = scaled(
    each(({ path }) => touched.get(path) ?? 0),
    1,
  );
  const seeds = scaled(
    each((_, at) => (matches[at] as number) + (visits[at] as number)),
    1,
  );
  const ranks = seeds.some(Boolean) ? await pageRank(graph, seeds, NEAR_DAMPING) : general;

  const scores = each((file, at) => {
    const [near, overall] = [ranks.files[at] as number, general.files[at] as number];
    // A file that draws on many others is where things are put together.
    const links = linkCount(graph, at) + 5;
    if (!terms.size) return file.worth * (near + 0.2 * overall) * links ** 0.4;
    // Words tell the files of a task far better than links do, so with a query the graph only tips the balance.
    const linked = (near * files.length + 0.3) ** 0.15 * links ** 0.2;
    return file.worth * ((seeds[at] as number) + 0.02 * overall) * breadthOf(file) * linked;
  });
  return { files, scores, terms, graph, ranks };
}
