// CodeMap's operations. Each takes a file, folder or glob, and gives an answer that can be paged.

import { Refusal } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { brief } from "../../text/strings.ts";
import { counted } from "../../text/wording.ts";
import { outlineFormatOf, outlineSections } from "../outlines/outline.ts";
import { sieveFiles } from "../search/workers.ts";
import { languageOf } from "../syntax/languages.ts";
import { indexFolder, type ParsePriorities } from "./folder-index.ts";
import type { MentionKind } from "./mentions.ts";
import { countWords, splitName } from "./names.ts";
import { filePager, folderPager, type MapAnswer, mentionPager, type RowDisplay } from "./pages.ts";
import { inWorker } from "./parser-pool.ts";
import { outlineItems } from "./ranking/outline-items.ts";
import { type RankingHints, rankFiles, termsOf } from "./ranking/rank.ts";
import { pathWeight } from "./ranking/weights.ts";
import { type ScopeFilter, type SourceFile, type SourceScope, scopeOf, versionOf } from "./scope.ts";
import { type MentionResults, type SearchedPlace, searchMentions } from "./search.ts";
import {
  decodeSource,
  describeSkipped,
  isSkip,
  readSource,
  type SkippedFile,
  type SourceText,
  unparsable,
} from "./source.ts";
import { grammarFor, LANGUAGE_NAMES, outlineOf } from "./symbols.ts";

export interface MapTarget extends ScopeFilter {
  /** The one file of the root that is meant. */
  file?: string;
  display: RowDisplay;
}

const RECHECK_MS = 30_000;
/** Fewer files than this are all parsed in one call, so their order does not matter. */
const LEAST_SIEVED = 500;
const SIEVED_TERMS = 6;

async function readFile({ root, display }: MapTarget, file: string): Promise<SourceText> {
  const bytes = readSource(root + file);
  const source = isSkip(bytes) ? bytes : await decodeSource(bytes);
  if (isSkip(source)) throw unparsable(display.path(file), source);
  return source;
}

async function sourcesOf(
  target: MapTarget,
  limit: TimeLimit,
  onFile?: (file: SourceFile) => void,
): Promise<SourceScope> {
  const { root, file, glob, display } = target;
  if (file !== undefined) {
    const grammar = languageOf(file) ?? grammarFor(file, (await readFile(target, file)).text);
    return { root, files: [{ path: file, grammar }], unsupported: [], skipped: [], complete: true };
  }
  const scope = await scopeOf(target, limit, onFile);
  if (scope.files.length || scope.skipped.length || !scope.complete) return scope;
  const cause = glob
    ? `No source file matches ${display.path(glob)}. Check the pattern (**/ enters subfolders)`
    : `No source file is in ${display.path(".")}/. Check the path`;
  throw new Refusal(`${cause}, or use grep. Ignored files are left out. Supported: ${LANGUAGE_NAMES}.`);
}

const versionNow = (target: MapTarget) => (): Promise<number> =>
  sourcesOf(target, { deadline: performance.now() + RECHECK_MS }).then(versionOf, () => Number.NaN);

function describeLossy([first, ...others]: string[], { path }: RowDisplay): string[] {
  if (first === undefined) return [];
  const files = others.length ? `${path(first)} and ${others.length} more are` : `${path(first)} is`;
  return [`${files} not UTF-8. The encoding is unknown, so names outside ASCII are missing or wrong.`];
}

/** What keeps an answer from being complete. */
function caveats(scope: SourceScope, skipped: SkippedFile[], lossy: string[], display: RowDisplay): string[] {
  const shown = skipped.map((file) => ({ ...file, path: file.path && display.path(file.path) }));
  const unlisted = scope.complete ? [] : ["The folder is too large to list whole. Give a narrower path."];
  return [...describeSkipped(shown), ...describeLossy(lossy.toSorted(), display), ...unlisted];
}

function hasWordOf(query: string, text: string): boolean {
  const words = countWords(text);
  return termsOf(query).some((term) => words.has(term) || text.includes(term));
}

export async function outlineFile(
  target: MapTarget,
  file: string,
  query: string,
  limit: TimeLimit,
): Promise<MapAnswer> {
  const { display } = target;
  const format = outlineFormatOf(file);
  if (format) return outlineSections(file, format, async () => (await readFile(target, file)).text, display);
  const version = await versionOf(await sourcesOf(target, limit));
  const source = await readFile(target, file);
  const { definitions, unparsed } = await outlineOf(file, source);
  const notes = describeLossy(source.lossy ? [file] : [], display);
  if (unparsed) {
    notes.unshift(`Lines ${unparsed.join("-")} did not parse cleanly, so some of their definitions may be missing.`);
  } else if (!definitions.length) notes.unshift(`${display.path(file)} has no definitions.`);
  const unmatched = query && !hasWordOf(query, `${file} ${source.text}`);
  return {
    heading: unmatched ? "The file has no word of the query. This is its whole outline." : undefined,
    pager: filePager(definitions, display),
    notes,
    versionThen: async () => version,
    versionNow: versionNow(target),
  };
}

/** The order for parsing a cold folder: touched files, then those with the query's words, then the project's source. */
function parsePriorities(root: string, { query, touched }: RankingHints, limit: TimeLimit): ParsePriorities {
  const terms = termsOf(query).map((term) => term.toLowerCase());
  return async (files) => {
    const paths = files.map(({ path }) => path);
    const patterns = terms.slice(0, SIEVED_TERMS).map((text) => ({ text, literal: true, ignoreCase: true }));
    // Most of the time is left for parsing.
    const early = { ...limit, deadline: (3 * performance.now() + limit.deadline) / 4 };
    const sieved =
      terms.length && paths.length >= LEAST_SIEVED ? await sieveFiles({ root, paths }, patterns, early) : [];
    const inText = new Map(sieved.map(({ path, matches }) => [path, matches]));
    const byLanguage = Map.groupBy(files, ({ grammar }) => grammar);
    return files.map(({ path, grammar }) => {
      // Among equals the main language comes first, since each further grammar takes a while to load.
      const share = (byLanguage.get(grammar)?.length ?? 0) / files.length;
      const inPath = terms.filter((term) => path.toLowerCase().includes(term)).length;
      return (touched.has(path) ? 1000 : 0) + 2 * inPath + (inText.get(path) ?? 0) + pathWeight(path) + share / 2;
    });
  };
}

export async function outlineFolder(target: MapTarget, hints: RankingHints, limit: TimeLimit): Promise<MapAnswer> {
  const scope = await sourcesOf(target, limit);
  const { files, skipped, pending, version } = await indexFolder(
    scope,
    parsePriorities(scope.root, hints, limit),
    limit,
  );
  const ranking = await rankFiles(files, hints);
  const unsupported = scope.unsupported.map((path): SkippedFile => ({ why: "unsupported", path }));
  const lossy = files.filter((file) => file.lossy).map(({ path }) => path);
  const notes = caveats(scope, [...skipped, ...unsupported], lossy, target.display);
  const unmatched = `No file ${pending ? "parsed so far " : ""}has a word of the query. This outline ignores it.`;
  if (pending) {
    notes.push(
      `pending = ${pending} of ${scope.files.length} files not parsed yet. Call again soon, as parsing goes on, or narrow path.`,
    );
  }
  return {
    heading: hints.query && !ranking.terms.size ? unmatched : undefined,
    pager: folderPager(outlineItems(ranking), files.length, target.display),
    notes,
    versionThen: async () => version,
    versionNow: versionNow(target),
  };
}

function nothingFound(question: MentionKind, name: string, results: MentionResults, searched: number): string {
  const { candidates, isDefined, skipped } = results;
  const isEncoding = skipped.every(({ why }) => why === "encoding");
  const next = isEncoding ? "Read those with ReadFiles and their encoding." : "Use Search for those.";
  if (skipped.length) return `Nothing was found for ${name}, but some files were skipped. ${next}`;
  if (!candidates) return `${name} was not found in ${counted(searched, "source file")}.`;
  if (question === "references") return `${name} occurs only in strings or comments. Use Search for those.`;
  if (question === "callers")
    return `No call of ${name} was found in ${counted(searched, "source file")}. references shows its other uses.`;
  return isDefined ? `${name} calls nothing.` : `No definition of ${name} was found. references shows its uses.`;
}

export async function listMentions(
  target: MapTarget,
  question: MentionKind,
  name: string,
  limit: TimeLimit,
  onlyDefinitions = false,
): Promise<MapAnswer> {
  // The worker starts while the folder is being listed.
  void inWorker("warm", {});
  const asked = splitName(name);
  const place: SearchedPlace = {
    root: target.root,
    key: JSON.stringify([target.root, target.glob, target.file]),
    list: (onFile) => sourcesOf(target, limit, onFile),
  };
  const [scope, results] = await searchMentions(place, question, asked, limit);
  const { skipped, pending } = results;
  const rows = onlyDefinitions ? results.rows.filter(({ mark }) => mark) : results.rows;
  if (target.file !== undefined && skipped[0]) throw unparsable(target.display.path(target.file), skipped[0].why);
  const notes = caveats(scope, skipped, results.lossy, target.display);
  if (!rows.length)
    notes.unshift(
      nothingFound(results.rows.length ? "callees" : question, brief(name), results, scope.files.length - pending),
    );
  if (pending) notes.push(`pending = ${pending} of ${scope.files.length} files not searched. Give a narrower path.`);
  return {
    pager: mentionPager(rows, asked.name, target.display, target.root),
    notes,
    versionThen: () => versionOf(scope),
    versionNow: versionNow(target),
  };
}

/** Without `ofOwner`, every definition of the bare name is listed, since any of them may implement the one asked for. */
export function listDefinitions(
  target: MapTarget,
  name: string,
  ofOwner: boolean,
  limit: TimeLimit,
): Promise<MapAnswer> {
  return listMentions(target, "references", ofOwner ? name : splitName(name).name, limit, true);
}
