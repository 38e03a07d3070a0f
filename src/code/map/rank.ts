// Orders a folder's files by the reference graph, the query, and what the thread and the last commits have touched.
import { amountOf, keyOf } from "./facts.ts";
import { buildGraph, type Graph, linkCount, pageRank, type Ranks } from "./graph.ts";
import { relevanceOf } from "./relevance.ts";
import type { MappedFile } from "./survey.ts";
import { graphName } from "./weights.ts";
import { isCompound } from "./words.ts";

export interface Interest {
  query: string;
  /** How much each file matters for having been read or edited, by its path. */
  touched: Map<string, number>;
  /** The same for having been committed lately. It counts only with a query. */
  activity: Map<string, number>;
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
/** A file with half the best score for its words is far less than half as likely to be the one. */
const SHARPNESS = 4;
/** A query that spells out a name wants its definition more than its uses. */
const DEFINES_NAME = 6;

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

/** The weights were fitted on real commits: see docs/codemap.md. */
export async function rankFiles(files: MappedFile[], { query, touched, activity }: Interest): Promise<Ranking> {
  const standing = standings.get(files) ?? standingOf(files);
  standings.set(files, standing);
  const { graph, ranks: general } = await standing;
  const { scores: words, terms } = await relevanceOf(files, query);
  const each = (score: (file: MappedFile, at: number) => number): Float64Array => {
    const scores = new Float64Array(files.length);
    for (let at = 0; at < files.length; at++) scores[at] = score(files[at] as MappedFile, at);
    return scores;
  };

  const matches = scaled(
    words.map((score) => score ** SHARPNESS),
    QUERY_OVER_TOUCHED,
  );
  const visits = touched.size
    ? scaled(
        each(({ path }) => touched.get(path) ?? 0),
        1,
      )
    : [];
  const seeds = each((_, at) => (matches[at] as number) + (visits[at] ?? 0));
  const ranks = seeds.some(Boolean) ? await pageRank(graph, seeds, NEAR_DAMPING) : general;

  const named = [...terms.keys()].filter(isCompound);
  const forQuery = ({ path, grammar, worth, facts }: MappedFile, at: number): number =>
    (named.some((name) => amountOf(facts.defines, keyOf(graphName(grammar, name)))) ? DEFINES_NAME : 1) *
    Math.exp(SHARPNESS * (words[at] as number)) *
    ((ranks.files[at] as number) * files.length + 0.3) ** 0.35 *
    ((activity.get(path) ?? 0) + 0.01) ** 0.5 *
    (facts.words.length + 20) ** 0.4 *
    worth ** 0.5;
  // A file that draws on many others is where things are put together.
  const forOverview = ({ worth }: MappedFile, at: number): number =>
    worth * ((ranks.files[at] as number) + 0.2 * (general.files[at] as number)) * (linkCount(graph, at) + 5) ** 0.4;
  const scores = each(terms.size ? forQuery : forOverview);
  return { files, scores, terms, graph, ranks };
}
