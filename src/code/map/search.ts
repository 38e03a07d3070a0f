// References, callers and callees across files. Only the files whose bytes hold the name are parsed.

import { forEachConcurrently, forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { hasWideMark, needsEncoding } from "../../text/encoding.ts";
import { escaped } from "../search/characters.ts";
import { matcherOf } from "../search/matcher.ts";
import type { SearchPattern } from "../search/pattern.ts";
import { isAsciiPattern } from "../search/pieces.ts";
import { type FileList, readWhileListing, sieveFiles } from "../search/workers.ts";
import type { Mention, MentionKind } from "./mentions.ts";
import type { QualifiedName } from "./names.ts";
import { inWorker, inWorkerBy, JOBS_AT_ONCE } from "./parser-pool.ts";
import type { SourceFile, SourceScope } from "./scope.ts";
import {
  decodeSource,
  isMinified,
  isSkip,
  isUnmarkedUtf16,
  readSource,
  type SkippedFile,
  type SkipReason,
} from "./source.ts";

export interface MentionResults {
  /** Definitions first, then by path and line. */
  rows: (Mention & { path: string })[];
  /** How many files hold the name as text. */
  candidates: number;
  isDefined: boolean;
  skipped: SkippedFile[];
  /** The searched files that are not UTF-8. */
  lossy: string[];
  /** How many files there was no time for. */
  pending: number;
}

export interface SearchedPlace {
  root: string;
  /** The same for listings of the same files. */
  key: string;
  /** As `scopeOf`. */
  list(onFile: (file: SourceFile) => void): Promise<SourceScope>;
}

/** More than anyone pages through. It bounds the memory that a name such as `i` takes. */
const MAX_ROWS = 200_000;
/** Fewer files than this are read here sooner than a worker would start. */
const LEAST_SIEVED = 1000;
const EARLY_FILES = 10;

/** The name as a whole word. Only ASCII counts toward a word, since the bytes may be in any encoding. */
function wordPattern(name: string): SearchPattern {
  const spelled = [...name].map(escaped).join("");
  const [opens, closes] = [/^\w/.test(name) ? "(?-u:^|\\W)" : "", /\w$/.test(name) ? "(?-u:\\W|$)" : ""];
  return { text: opens + spelled + closes };
}

/** Tests the bytes, to spare decoding most files. True also where the encoding keeps the bytes from telling. */
function wordTest(name: string): (bytes: Buffer) => boolean {
  const { hasMatch } = matcherOf(wordPattern(name));
  const isAscii = isAsciiPattern({ text: name });
  return (bytes) =>
    hasWideMark(bytes) || isUnmarkedUtf16(bytes) || (!isAscii && needsEncoding(bytes)) || hasMatch(bytes);
}

/** The language of most files, estimated from a sample. */
function mainLanguage(files: SourceFile[]): string | undefined {
  const step = Math.ceil(files.length / 100);
  const sample = files.filter((_, index) => index % step === 0);
  const groups = [...Map.groupBy(sample, ({ grammar }) => grammar.id)];
  return groups.find(([, group]) => group.length > sample.length / 2)?.[0];
}

const sortOrder = ({ mark }: Mention): number => (mark === "definition" ? 0 : mark ? 1 : 2);

export async function searchMentions(
  { root, key, list }: SearchedPlace,
  question: MentionKind,
  asked: QualifiedName,
  limit: TimeLimit,
): Promise<[SourceScope, MentionResults]> {
  const results: MentionResults = {
    rows: [],
    candidates: 0,
    isDefined: false,
    skipped: [],
    lossy: [],
    pending: 0,
  };
  const mayHoldName = wordTest(asked.name);
  const [listed, paths]: [SourceFile[], string[]] = [[], []];
  const listing = list((file) => {
    listed.push(file);
    paths.push(file.path);
  });

  async function searchFile({ path, grammar }: SourceFile, bytes: Buffer): Promise<void> {
    const skip = (why: SkipReason): void => void results.skipped.push({ why, path });
    const source = await decodeSource(bytes);
    if (isSkip(source)) return skip(source);
    if (source.lossy && !isAsciiPattern({ text: asked.name })) return skip("encoding");
    if (!source.text.includes(asked.name)) return;
    if (listed.length > 1 && isMinified(source.text)) return skip("minified");
    const found = await inWorkerBy(limit, "mentions", { ...source, language: grammar.id, question, asked });
    if (found === "late") results.pending++;
    else if (isSkip(found)) skip(found);
    else {
      results.candidates++;
      results.isDefined ||= found.defines;
      if (source.lossy) results.lossy.push(path);
      for (const row of found.rows) results.rows.push({ ...row, path });
    }
  }

  function visit(file: SourceFile): Promise<void> | undefined {
    const bytes = readSource(root + file.path);
    if (isSkip(bytes)) results.skipped.push({ why: bytes, path: file.path });
    else if (!mayHoldName(bytes)) return;
    else if (results.rows.length > MAX_ROWS) results.pending++;
    else return searchFile(file, bytes);
  }

  // The first files are parsed while the others are still being read.
  const started = new Map<string, Promise<unknown>>();
  function startEarly({ path }: { path: string }): void {
    if (started.size >= EARLY_FILES) return;
    const job = (async () => {
      if (paths.length < LEAST_SIEVED || !paths.includes(path)) await listing;
      const file = listed[paths.indexOf(path)];
      if (file) await visit(file);
    })();
    job.catch(() => {});
    started.set(path, job);
  }
  const whole = listing.then(({ files, unsupported }) => {
    if (!started.size) void inWorker("warm", { language: mainLanguage(files), question });
    return { root, paths: [...files.map(({ path }) => path), ...unsupported] };
  });
  const sieve = async (files: FileList): Promise<{ path: string }[]> =>
    Math.max(files.paths.length, paths.length) < LEAST_SIEVED
      ? files.paths.map((path) => ({ path }))
      : sieveFiles(files, [wordPattern(asked.name)], limit, startEarly);
  const sieved = await readWhileListing(key, whole, sieve, { root, paths });
  const [scope, holding] = [await listing, new Set(sieved.map(({ path }) => path))];

  function visitUnsupported(path: string): void {
    const bytes = readSource(root + path);
    if (isSkip(bytes) || mayHoldName(bytes)) results.skipped.push({ why: "unsupported", path });
  }
  await forEachYielding(scope.unsupported, (path) => holding.has(path) && visitUnsupported(path), limit);
  const rest = scope.files.filter(({ path }) => holding.has(path) && !started.has(path));
  const visited = await forEachConcurrently(rest, JOBS_AT_ONCE, (file) => visit(file), limit);
  await Promise.all(started.values());
  results.pending += rest.length - visited;
  results.skipped = [...scope.skipped, ...results.skipped];
  results.rows.sort(
    (a, b) => sortOrder(a) - sortOrder(b) || (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1),
  );
  return [scope, results];
}
