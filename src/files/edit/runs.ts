// Planning an entry takes several passes over its file. So that many entries on one large file do not repeat them, a
// run of consecutive plain searches is tried as a single edit, which succeeds only if the result is the same.
import { statsOf } from "../../workspace/plain-file.ts";
import type { SearchPair } from "./blocks.ts";
import type { FailedEntry } from "./failure.ts";
import type { ResolvedEntry } from "./request.ts";

/** Below these, entries are planned one by one, and each gets its own diff in the reply. */
const MIN_RUN_ENTRIES = 8;
const MIN_RUN_BYTES = 16 * 2 ** 20;

function plainSearchOf({ request }: ResolvedEntry): SearchPair | undefined {
  if (request.mode !== "search_replace" || request.all) return undefined;
  const [pair, another] = request.pairs;
  return pair?.search && !another && !pair.line && !(pair.search + pair.replace).includes("\r") ? pair : undefined;
}

const continues = (last: ResolvedEntry, entry: ResolvedEntry): boolean =>
  last.name === entry.name && last.encoding === entry.encoding && Boolean(plainSearchOf(last) && plainSearchOf(entry));

const singly = (run: ResolvedEntry[]): ResolvedEntry[][] => run.map((entry) => [entry]);

function ifWorthMerging(run: ResolvedEntry[]): ResolvedEntry[][] {
  const size = run.length < MIN_RUN_ENTRIES ? 0 : (statsOf((run[0] as ResolvedEntry).target)?.size ?? 0);
  return size * run.length >= MIN_RUN_BYTES ? [run] : singly(run);
}

/** The batch in order, with the entries grouped into runs. Most runs have one entry. */
export function runsOf(entries: (ResolvedEntry | FailedEntry)[]): (ResolvedEntry[] | FailedEntry)[] {
  const runs: (ResolvedEntry[] | FailedEntry)[] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    if (!("request" in entry)) runs.push(entry);
    else if (Array.isArray(run) && continues(run.at(-1) as ResolvedEntry, entry)) run.push(entry);
    else runs.push([entry]);
  }
  return runs.flatMap((run): typeof runs => (Array.isArray(run) ? ifWorthMerging(run) : [run]));
}

export const splitRun = (run: ResolvedEntry[]): ResolvedEntry[][] =>
  [run.slice(0, run.length >> 1), run.slice(run.length >> 1)].flatMap(ifWorthMerging);

export function mergeRun(run: ResolvedEntry[]): ResolvedEntry {
  const first = run[0] as ResolvedEntry;
  if (run.length === 1) return first;
  const pairs = run.flatMap((entry) => plainSearchOf(entry) ?? []);
  return { ...first, request: { mode: "search_replace", pairs, all: false, firstEntry: first.index + 1 } };
}
