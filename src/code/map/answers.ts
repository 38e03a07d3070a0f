// The four operations, each from a place on disk to an answer that can be paged.

import { Refusal } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { brief } from "../../text/strings.ts";
import { counted } from "../../text/wording.ts";
import { languageOf } from "../syntax/languages.ts";
import type { Answer } from "./cursors.ts";
import type { Question } from "./mentions.ts";
import { splitName } from "./names.ts";
import { type Display, filePager, folderPager, mentionPager } from "./pages.ts";
import { picksOf } from "./picks.ts";
import { type Interest, rankFiles } from "./rank.ts";
import { termsOf } from "./relevance.ts";
import { type Place, type Scope, scopeOf, versionOf } from "./scope.ts";
import { type Findings, search } from "./search.ts";
import { describeSkipped, isSkip, type Skipped, unparsable } from "./skips.ts";
import { decode, isBinary, readSource } from "./source.ts";
import { survey } from "./survey.ts";
import { grammarFor, LANGUAGE_NAMES, outlineOf } from "./symbols.ts";
import { pathWorth } from "./weights.ts";
import { inWorker } from "./workers.ts";

export interface Target extends Place {
  /** The one file of the root that is meant. */
  file?: string;
  display: Display;
}

const RECHECK_MS = 30_000;

function readFile({ root, display }: Target, file: string): string {
  const bytes = readSource(root + file);
  if (isSkip(bytes)) throw unparsable(display.path(file), bytes);
  const text = decode(bytes);
  if (isBinary(text)) throw unparsable(display.path(file), "binary");
  return text;
}

async function sourcesOf(target: Target, limit: TimeLimit): Promise<Scope> {
  const { root, file, glob, display } = target;
  if (file !== undefined) {
    const grammar = languageOf(file) ?? grammarFor(file, readFile(target, file));
    return { root, files: [{ path: file, grammar }], unsupported: [], skipped: [], complete: true };
  }
  const scope = await scopeOf(target, limit);
  if (scope.files.length || scope.skipped.length || !scope.complete) return scope;
  const cause = glob
    ? `No source file matches ${display.path(glob)}. Check the pattern (**/ enters subfolders)`
    : `No source file is in ${display.path(".")}/. Check the path`;
  throw new Refusal(`${cause}, or use grep. Ignored files are left out. Supported: ${LANGUAGE_NAMES}.`);
}

const versionNow = (target: Target) => (): Promise<number> =>
  sourcesOf(target, { deadline: performance.now() + RECHECK_MS }).then(versionOf, () => Number.NaN);

function shortfalls(scope: Scope, skipped: Skipped[], { path }: Display): string[] {
  const shown = skipped.map((file) => ({ ...file, path: file.path && path(file.path) }));
  const unlisted = scope.complete ? [] : ["The folder is too large to list whole. Give a narrower path."];
  return [...describeSkipped(shown), ...unlisted];
}

export async function outlineFile(target: Target, file: string, limit: TimeLimit): Promise<Answer> {
  const version = await versionOf(await sourcesOf(target, limit));
  const { definitions, lost } = await outlineOf(file, readFile(target, file));
  const empty = definitions.length ? [] : [`${target.display.path(file)} has no definitions.`];
  return {
    pager: filePager(definitions, target.display),
    notes: lost
      ? [`Lines ${lost.join("-")} did not parse cleanly, so some of their definitions may be missing.`]
      : empty,
    versionThen: async () => version,
    versionNow: versionNow(target),
  };
}

/** Touched files first, then those with the query's words, then a project's own source, from the top down. */
function urgencyFor(root: string, { query, touched }: Interest): (path: string) => number {
  const patterns = termsOf(query).map((term) => new RegExp(RegExp.escape(term), "i"));
  return (path) => {
    const bytes = patterns.length ? readSource(root + path) : undefined;
    const text = bytes && !isSkip(bytes) ? bytes.toString() : "";
    const hits = patterns.reduce(
      (sum, pattern) => sum + 2 * Number(pattern.test(path)) + Number(pattern.test(text)),
      0,
    );
    return (touched.has(path) ? 1000 : 0) + hits + pathWorth(path);
  };
}

export async function outlineFolder(target: Target, interest: Interest, limit: TimeLimit): Promise<Answer> {
  const scope = await sourcesOf(target, limit);
  const { files, skipped, pending, version } = await survey(scope, urgencyFor(scope.root, interest), limit);
  const ranking = await rankFiles(files, interest);
  const unsupported = scope.unsupported.map((path): Skipped => ({ why: "unsupported", path }));
  const notes = shortfalls(scope, [...skipped, ...unsupported], target.display);
  if (interest.query && !ranking.terms.size) notes.push("No file has a word of the query.");
  if (pending) {
    notes.push(
      `pending = ${pending} of ${scope.files.length} files not parsed yet. Call again to go on, or narrow path.`,
    );
  }
  return {
    pager: folderPager(picksOf(ranking), files.length, target.display),
    notes,
    versionThen: async () => version,
    versionNow: versionNow(target),
  };
}

function nothingFound(question: Question, name: string, findings: Findings, searched: number): string {
  const { candidates, isDefined, skipped } = findings;
  if (skipped.length) return `Nothing was found for ${name}, but some files were skipped. Search those with grep.`;
  if (!candidates) return `${name} was not found in ${counted(searched, "source file")}.`;
  if (question === "references") return `${name} occurs only in strings or comments. Search those with grep.`;
  if (question === "callers") return `No call of ${name} was found. references shows its other uses.`;
  return isDefined ? `${name} calls nothing.` : `No definition of ${name} was found. references shows its uses.`;
}

export async function mentions(target: Target, question: Question, name: string, limit: TimeLimit): Promise<Answer> {
  inWorker("warm", {});
  const [scope, asked] = [await sourcesOf(target, limit), splitName(name)];
  const findings = await search(scope, question, asked, limit);
  const { rows, skipped, pending } = findings;
  if (target.file !== undefined && skipped[0]) throw unparsable(target.display.path(target.file), skipped[0].why);
  const notes = shortfalls(scope, skipped, target.display);
  if (!rows.length) notes.unshift(nothingFound(question, brief(name), findings, scope.files.length - pending));
  if (pending) notes.push(`pending = ${pending} of ${scope.files.length} files not searched. Give a narrower path.`);
  return {
    pager: mentionPager(rows, asked.name, target.display),
    notes,
    versionThen: () => versionOf(scope),
    versionNow: versionNow(target),
  };
}
