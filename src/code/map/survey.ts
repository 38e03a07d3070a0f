// Brings the facts of a folder's files up to date with the disk: from memory, else the cache, else a parser.

import { forEachConcurrently, forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { cachedFacts, cacheFacts, contentKey, withCache } from "./cache.ts";
import { type Facts, tableOf, unpackFacts } from "./facts.ts";
import { foldStamp, type Scope, type SourceFile, stampOf, statOf } from "./scope.ts";
import { isSkip, type Skip, type Skipped } from "./skips.ts";
import { decode, flawOf, readSource } from "./source.ts";
import { pathWorth } from "./weights.ts";
import { countWords } from "./words.ts";
import { inWorkerBy, JOBS_AT_ONCE } from "./workers.ts";

export interface MappedFile extends SourceFile {
  facts: Facts;
  pathWords: Uint32Array;
  worth: number;
}

export interface Survey {
  /** The same array as last time if nothing has changed, so that what is derived from it can be kept. */
  files: MappedFile[];
  skipped: Skipped[];
  /** How many files there was no time for. */
  pending: number;
  /** Changes with any file. */
  version: number;
}

interface Known {
  /** NaN for a file so new that a second change could leave the same times. */
  stamp: number;
  key?: bigint;
  /** Absent while the file waits for a parser. */
  outcome?: MappedFile | Skip;
}

interface Memory {
  known: Map<string, Known>;
  files: MappedFile[];
  expiry: Timer;
}

interface Stale extends SourceFile {
  stamp: number;
  urgency: number;
}

const REMEMBER_MS = 10 * 60_000;
const REMEMBERED_FOLDERS = 4;
const SPARE_ENTRIES = 10_000;

const memories = new Map<string, Memory>();

/** File times move in ticks: a few milliseconds, or up to two seconds where they have no fraction. */
const isSettled = (changedAt: number, now: number): boolean => now - changedAt > (changedAt % 1000 ? 50 : 2000);

function memoryOf(root: string): Memory {
  const memory = memories.get(root) ?? {
    known: new Map(),
    files: [],
    expiry: setTimeout(() => memories.delete(root), REMEMBER_MS).unref(),
  };
  memory.expiry.refresh();
  memories.delete(root);
  memories.set(root, memory);
  for (const [oldest, { expiry }] of [...memories].slice(0, -REMEMBERED_FOLDERS)) {
    clearTimeout(expiry);
    memories.delete(oldest);
  }
  return memory;
}

function forgetOthers(known: Map<string, Known>, files: SourceFile[]): void {
  const present = new Set(files.map(({ path }) => path));
  for (const path of known.keys()) if (!present.has(path)) known.delete(path);
}

function mapped({ path, grammar }: SourceFile, bytes: Uint8Array): MappedFile {
  const name = path.slice(path.lastIndexOf("/") + 1).replace(/\.\w+$/, "");
  const pathWords = tableOf(countWords(name, 3, countWords(path.replace(/\.\w+$/, ""))));
  return { path, grammar, facts: unpackFacts(bytes), pathWords, worth: pathWorth(path) };
}

function fromCache(file: SourceFile, key: bigint): MappedFile | undefined {
  const facts = cachedFacts(key);
  return facts && mapped(file, facts);
}

/** `urgencyOf` orders the parsing, which matters when there is no time for all of it. */
async function refresh(
  root: string,
  stale: Stale[],
  known: Map<string, Known>,
  urgencyOf: (path: string) => number,
  limit: TimeLimit,
): Promise<void> {
  const note = ({ path, stamp }: Stale, outcome: Known["outcome"], key?: bigint): undefined => {
    known.set(path, { stamp, key, outcome });
  };
  const unparsed: Stale[] = [];
  function recall(file: Stale): undefined {
    const before = known.get(file.path);
    // An earlier call that ran out of time has looked already.
    if (before?.stamp !== file.stamp) {
      const bytes = readSource(root + file.path);
      if (isSkip(bytes)) return note(file, bytes);
      const key = contentKey(file.grammar, bytes);
      note(file, (before?.key === key && before.outcome) || fromCache(file, key), key);
    }
    if (!known.get(file.path)?.outcome) unparsed.push({ ...file, urgency: urgencyOf(file.path) });
  }
  function parse(file: Stale): Promise<void> | undefined {
    const bytes = readSource(root + file.path);
    if (isSkip(bytes)) return note(file, bytes);
    const [key, text] = [contentKey(file.grammar, bytes), decode(bytes)];
    const outcome = flawOf(text) ?? fromCache(file, key);
    if (outcome) return note(file, outcome, key);
    return inWorkerBy(limit, "facts", { language: file.grammar.id, text }).then((facts) => {
      if (facts === "late") return;
      if (!isSkip(facts)) cacheFacts(key, facts);
      note(file, isSkip(facts) ? facts : mapped(file, facts), key);
    });
  }
  const read = await forEachYielding(stale, recall, { ...limit, deadline: (performance.now() + limit.deadline) / 2 });
  for (const { path } of stale.slice(read)) known.delete(path);
  unparsed.sort((a, b) => b.urgency - a.urgency);
  await forEachConcurrently(unparsed, JOBS_AT_ONCE, parse, limit);
}

export async function survey(scope: Scope, urgencyOf: (path: string) => number, limit: TimeLimit): Promise<Survey> {
  const memory = memoryOf(scope.root);
  const { known } = memory;
  const stale: Stale[] = [];
  const now = Date.now();
  const unchanged: Known["outcome"][] = [];
  let version = 0;
  function check(file: SourceFile, index: number): void {
    const stats = statOf(scope.root + file.path);
    const stamp = stats ? stampOf(stats) : Number.NaN;
    version = foldStamp(version, file.path, stamp);
    const before = known.get(file.path);
    unchanged[index] = before?.stamp === stamp ? before.outcome : undefined;
    if (unchanged[index]) return;
    stale.push({ ...file, stamp: stats && isSettled(stats.ctimeMs, now) ? stamp : Number.NaN, urgency: 0 });
  }
  const checked = scope.files.slice(0, await forEachYielding(scope.files, check, limit));
  if (stale.length) await withCache(() => refresh(scope.root, stale, known, urgencyOf, limit));

  const [files, skipped]: [MappedFile[], Skipped[]] = [[], []];
  checked.forEach(({ path }, index) => {
    const outcome = unchanged[index] ?? known.get(path)?.outcome;
    if (isSkip(outcome)) skipped.push({ why: outcome, path });
    else if (outcome) files.push(outcome);
  });
  if (files.length !== memory.files.length || files.some((file, index) => file !== memory.files[index])) {
    memory.files = files;
    if (known.size > 2 * checked.length + SPARE_ENTRIES) forgetOthers(known, checked);
  }
  const pending = scope.files.length - files.length - skipped.length;
  return { files: memory.files, skipped: [...scope.skipped, ...skipped], pending, version };
}
