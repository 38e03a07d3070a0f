// Orders a folder's files by the reference graph, the query, and what the thread and the last commits have touched.
import { join } from "node:path";
import { resource } from "../../../runtime/resources.ts";
import { forEachYielding } from "../../../runtime/yielding.ts";
import type { Git } from "../../../workspace/git.ts";
import { type Commit, recentCommits } from "../../../workspace/git-state.ts";
import { stampOf, statsOf } from "../../../workspace/plain-file.ts";
import { findRepository } from "../../../workspace/repository.ts";
import { compoundNames, countWords, isCompound } from "../names.ts";
import type { MappedFile } from "../summarize-files.ts";
import { amountOf, wordKey } from "../summary.ts";
import { buildGraph, linkCount, pageRank, type Ranks, type ReferenceGraph } from "./graph.ts";
import { graphName } from "./weights.ts";

export interface RankingHints {
  query: string;
  /** How much each file matters for having been read or edited, by its path. */
  touched: Map<string, number>;
  /** The same for having been committed lately. It counts only with a query. */
  activity: Map<string, number>;
}

interface BaseRanking {
  graph: ReferenceGraph;
  ranks: Ranks;
}

export interface Ranking extends BaseRanking {
  files: MappedFile[];
  scores: Float64Array;
  terms: Map<string, number>;
}

const DAMPING = 0.8;
/** Lower damping keeps a personalised ranking close to the files that it starts from. */
const NEAR_DAMPING = 0.5;
/** How many times more a query's matches count than the touched files do. */
const QUERY_OVER_TOUCHED = 3;
/** Word scores are raised to this power, since a file with half the best score is far less than half as useful. */
const SHARPNESS = 4;
/** The boost for a file that defines a name which the query spells out, over files that only use it. */
const DEFINES_NAME = 6;

/** The graph of an unchanged folder is reused, and is freed with the folder's array of files. */
const baseRankings = new WeakMap<MappedFile[], Promise<BaseRanking>>();

async function baseRankingOf(files: MappedFile[]): Promise<BaseRanking> {
  const graph = await buildGraph(files);
  const seeds = Float64Array.from(files, ({ weight }) => weight);
  return { graph, ranks: await pageRank(graph, seeds, DAMPING) };
}

/** Scaled to add up to `total`. */
function scaled(values: Float64Array, total: number): Float64Array {
  const sum = values.reduce((a, b) => a + b, 0) || 1;
  return values.map((value) => (total * value) / sum);
}

/** The weights were fitted on real commits: see docs/performance.md. */
export async function rankFiles(files: MappedFile[], { query, touched, activity }: RankingHints): Promise<Ranking> {
  const base = baseRankings.get(files) ?? baseRankingOf(files);
  baseRankings.set(files, base);
  const { graph, ranks: general } = await base;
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
  const forQuery = ({ path, grammar, weight, summary }: MappedFile, at: number): number =>
    (named.some((name) => amountOf(summary.defines, wordKey(graphName(grammar, name)))) ? DEFINES_NAME : 1) *
    Math.exp(SHARPNESS * (words[at] as number)) *
    ((ranks.files[at] as number) * files.length + 0.3) ** 0.35 *
    ((activity.get(path) ?? 0) + 0.01) ** 0.5 *
    (summary.words.length + 20) ** 0.4 *
    weight ** 0.5;
  // A file that uses many others is often an entry point, which an overview should show.
  const forOverview = ({ weight }: MappedFile, at: number): number =>
    weight * ((ranks.files[at] as number) + 0.2 * (general.files[at] as number)) * (linkCount(graph, at) + 5) ** 0.4;
  const scores = each(terms.size ? forQuery : forOverview);
  return { files, scores, terms, graph, ranks };
}

export interface Relevance {
  /** For each file, scaled so that the best has 1. */
  scores: Float64Array;
  /** The inverse document frequency of each of the query's terms. Terms that no file has are left out. */
  terms: Map<string, number>;
}

/** BM25's k1 and b. */
const SATURATION = 5;
const LENGTH_PENALTY = 0.5;
/** The weight of a match in the path, where the best possible match in the text has 1. */
const PATH_WEIGHT = 2;
const MAX_TERMS = 32;

export function termsOf(query: string): string[] {
  const text = query.slice(0, 2000);
  return [...new Set([...compoundNames(text), ...countWords(text).keys()])].slice(0, MAX_TERMS);
}

/** How well each file matches the query by its words alone: BM25 over its text, plus the words of its path. */
export async function relevanceOf(files: MappedFile[], query: string): Promise<Relevance> {
  const [scores, matches] = [new Float64Array(files.length), new Float64Array(files.length)];
  const terms = new Map<string, number>();
  const usualLength = files.reduce((sum, { summary }) => sum + summary.words.length, 0) / files.length || 1;
  await forEachYielding(termsOf(query), (term) => {
    const key = wordKey(term);
    let holders = 0;
    files.forEach(({ summary, pathWords }, file) => {
      const [inText, inPath] = [amountOf(summary.words, key), amountOf(pathWords, key)];
      const saturation = SATURATION * (1 - LENGTH_PENALTY + (LENGTH_PENALTY * summary.words.length) / usualLength);
      matches[file] = inText / (inText + saturation) + (PATH_WEIGHT * inPath) / (inPath + 2);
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

const COMMITS = 100;

const lastLog = resource((): { stamp?: string; commits: Commit[] } => ({ commits: [] }));

/**
 * Scores files by the recent commits that changed them, because new work tends to be near recent work. Newer and
 * smaller commits count for more. The keys are paths relative to `root`, which ends in "/".
 */
export async function activityUnder(root: string, open: () => Promise<Git | undefined>): Promise<Map<string, number>> {
  const activity = new Map<string, number>();
  const repository = findRepository(root);
  if (!repository) return activity;
  // Git adds to this log whenever HEAD moves.
  const stamp = `${repository.root} ${stampOf(statsOf(join(repository.gitDir, "logs/HEAD"))) || Date.now()}`;
  const last = lastLog.get();
  if (last.stamp !== stamp) {
    const git = await open();
    Object.assign(last, { stamp, commits: git ? await recentCommits(git, COMMITS) : [] });
  }
  for (const [age, { paths }] of last.commits.entries()) {
    for (const path of paths.map((path) => join(repository.root, path)).filter((path) => path.startsWith(root))) {
      const name = path.slice(root.length);
      activity.set(name, (activity.get(name) ?? 0) + 1 / (age + 1) / Math.sqrt(paths.length));
    }
  }
  return activity;
}
