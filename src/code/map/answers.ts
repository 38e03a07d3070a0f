// CodeMap's operations. Each takes a file, folder or glob, and gives what it found as data.

import { Refusal } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { type OutlineFormat, outlineFormatOf, outlineSections } from "../outlines/outline.ts";
import { sieveFiles } from "../search/workers.ts";
import { languageOf } from "../syntax/languages.ts";
import type { Definition } from "./definitions.ts";
import { indexFolder, type ParsePriorities } from "./folder-index.ts";
import type { MentionKind } from "./mentions.ts";
import { countWords, splitName } from "./names.ts";
import { inWorker } from "./parser-pool.ts";
import { type OutlineItem, outlineItems } from "./ranking/outline-items.ts";
import { type RankingHints, rankFiles, termsOf } from "./ranking/rank.ts";
import { pathWeight } from "./ranking/weights.ts";
import { type ScopeFilter, type SourceFile, type SourceScope, scopeOf, versionOf } from "./scope.ts";
import { type MentionResults, type SearchedPlace, searchMentions } from "./search.ts";
import { decodeSource, isSkip, readSource, type SkippedFile, type SourceText, unparsable } from "./source.ts";
import { grammarFor, LANGUAGE_NAMES, outlineOf } from "./symbols.ts";

export interface MapTarget extends ScopeFilter {
  /** The one file of the root that is meant. */
  file?: string;
  /** The form that a reply gives to a path relative to the root. */
  showPath(path: string): string;
  /** `before` is the text above, since a secret's name may be on an earlier line than its value. */
  redact(text: string, before?: string): string;
}

/** Tells whether the files that an answer came from have changed. It is asked only if the answer has a second page. */
export interface AnswerVersions {
  versionThen(): Promise<number>;
  versionNow(): Promise<number>;
}

/** What keeps an answer from being complete. */
export interface MapGaps {
  skipped: SkippedFile[];
  /** The files that are not UTF-8. */
  lossy: string[];
  /** False when the folder was too large to list. */
  isListed: boolean;
  /** How many of the `total` files there was no time for. */
  pending: number;
  total: number;
}

export interface FileOutline {
  kind: "file";
  target: MapTarget;
  file: string;
  definitions: Definition[];
  noun: "definitions" | "headings" | "keys";
  /** The lines that did not parse cleanly. */
  unparsed?: number[];
  lossy?: boolean;
  ignoresQuery?: boolean;
  versions: AnswerVersions;
}

export interface FolderOutline {
  kind: "folder";
  target: MapTarget;
  /** The best first. */
  items: Iterator<OutlineItem>;
  fileCount: number;
  gaps: MapGaps;
  ignoresQuery: boolean;
  versions: AnswerVersions;
}

export interface MentionList {
  target: MapTarget;
  question: MentionKind;
  name: string;
  rows: MentionResults["rows"];
  /** The most that was seen of the name, which explains an empty list. */
  occurs: "nowhere" | "as text" | "used" | "defined";
  gaps: MapGaps;
  versions: AnswerVersions;
}

const RECHECK_MS = 30_000;
/** Fewer files than this are all parsed in one call, so their order does not matter. */
const LEAST_SIEVED = 500;
const SIEVED_TERMS = 6;

async function readFile({ root, showPath }: MapTarget, file: string): Promise<SourceText> {
  const bytes = readSource(root + file);
  const source = isSkip(bytes) ? bytes : await decodeSource(bytes);
  if (isSkip(source)) throw unparsable(showPath(file), source);
  return source;
}

async function sourcesOf(
  target: MapTarget,
  limit: TimeLimit,
  onFile?: (file: SourceFile) => void,
): Promise<SourceScope> {
  const { root, file, glob, showPath } = target;
  if (file !== undefined) {
    const grammar = languageOf(file) ?? grammarFor(file, (await readFile(target, file)).text);
    return { root, files: [{ path: file, grammar }], unsupported: [], skipped: [], complete: true };
  }
  const scope = await scopeOf(target, limit, onFile);
  if (scope.files.length || scope.skipped.length || !scope.complete) return scope;
  const cause = glob
    ? `No source file matches ${showPath(glob)}. Check the pattern (**/ enters subfolders)`
    : `No source file is in ${showPath(".")}/. Check the path`;
  throw new Refusal(`${cause}, or use grep. Ignored files are left out. Supported: ${LANGUAGE_NAMES}.`);
}

const versionNow = (target: MapTarget) => (): Promise<number> =>
  sourcesOf(target, { deadline: performance.now() + RECHECK_MS }).then(versionOf, () => Number.NaN);

function gapsOf(scope: SourceScope, found: Pick<MapGaps, "skipped" | "lossy" | "pending">): MapGaps {
  return { ...found, isListed: scope.complete, total: scope.files.length };
}

function hasWordOf(query: string, text: string): boolean {
  const words = countWords(text);
  return termsOf(query).some((term) => words.has(term) || text.includes(term));
}

/** Markdown is outlined by its headings, and JSON, YAML and TOML by their keys. */
async function outlineDocument(target: MapTarget, file: string, format: OutlineFormat): Promise<FileOutline> {
  const read = async (): Promise<string> => (await readFile(target, file)).text;
  const text = await read();
  return {
    kind: "file",
    target,
    file,
    definitions: await outlineSections(file, format, text, target.redact),
    noun: format === "markdown" ? "headings" : "keys",
    versions: {
      versionThen: async () => Bun.hash.crc32(text),
      versionNow: () => read().then(Bun.hash.crc32, () => Number.NaN),
    },
  };
}

export async function outlineFile(
  target: MapTarget,
  file: string,
  query: string,
  limit: TimeLimit,
): Promise<FileOutline> {
  const format = outlineFormatOf(file);
  if (format) return outlineDocument(target, file, format);
  const version = await versionOf(await sourcesOf(target, limit));
  const source = await readFile(target, file);
  const { definitions, unparsed } = await outlineOf(file, source);
  return {
    kind: "file",
    target,
    file,
    definitions,
    noun: "definitions",
    unparsed,
    lossy: source.lossy,
    ignoresQuery: Boolean(query) && !hasWordOf(query, `${file} ${source.text}`),
    versions: { versionThen: async () => version, versionNow: versionNow(target) },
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

export async function outlineFolder(target: MapTarget, hints: RankingHints, limit: TimeLimit): Promise<FolderOutline> {
  const scope = await sourcesOf(target, limit);
  const { files, skipped, pending, version } = await indexFolder(
    scope,
    parsePriorities(scope.root, hints, limit),
    limit,
  );
  const ranking = await rankFiles(files, hints);
  const unsupported = scope.unsupported.map((path): SkippedFile => ({ why: "unsupported", path }));
  const lossy = files.filter((file) => file.lossy).map(({ path }) => path);
  return {
    kind: "folder",
    target,
    items: outlineItems(ranking),
    fileCount: files.length,
    gaps: gapsOf(scope, { skipped: [...skipped, ...unsupported], lossy, pending }),
    ignoresQuery: Boolean(hints.query) && !ranking.terms.size,
    versions: { versionThen: async () => version, versionNow: versionNow(target) },
  };
}

export async function listMentions(
  target: MapTarget,
  question: MentionKind,
  name: string,
  limit: TimeLimit,
): Promise<MentionList> {
  // The worker starts while the folder is being listed.
  void inWorker("warm", {});
  const asked = splitName(name);
  const place: SearchedPlace = {
    root: target.root,
    key: JSON.stringify([target.root, target.glob, target.file]),
    list: (onFile) => sourcesOf(target, limit, onFile),
  };
  const [scope, results] = await searchMentions(place, question, asked, limit);
  const { rows, skipped, lossy, pending, candidates, isDefined } = results;
  if (target.file !== undefined && skipped[0]) throw unparsable(target.showPath(target.file), skipped[0].why);
  return {
    target,
    question,
    name,
    rows,
    occurs: isDefined ? "defined" : rows.length ? "used" : candidates ? "as text" : "nowhere",
    gaps: gapsOf(scope, { skipped, lossy, pending }),
    versions: { versionThen: () => versionOf(scope), versionNow: versionNow(target) },
  };
}

/** Without `ofOwner`, every definition of the bare name is listed, since any of them may implement the one asked for. */
export async function listDefinitions(
  target: MapTarget,
  name: string,
  ofOwner: boolean,
  limit: TimeLimit,
): Promise<MentionList> {
  const list = await listMentions(target, "references", ofOwner ? name : splitName(name).name, limit);
  return { ...list, rows: list.rows.filter(({ mark }) => mark) };
}
