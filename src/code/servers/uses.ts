// Every use of a symbol. No server says whether its list of references is whole, and many are short: while it is still
// indexing, across projects, or in files that it has not loaded. So every file that has the name is opened, and must be
// shown to be known to the server. In any other file, and for a rename in all of them, each place that the server left
// out is looked up by itself, and is either found to be the symbol, found to be another one, or listed as unchecked.
import { basename, dirname, extname } from "node:path";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { wholeWords } from "../map/names.ts";
import {
  keyOfRange,
  ownerAt,
  parseDocuments,
  pathOfUri,
  rangeIn,
  type SourceDocument,
  type SourceRange,
} from "./document.ts";
import {
  ask,
  askLocations,
  documentAt,
  type LanguageServer,
  locationsIn,
  placeParams,
  remembered,
  ServerRefusal,
  ServerTimeout,
  serves,
  showDocument,
} from "./server.ts";
import { offsetsOfName } from "./sites.ts";
import { documentsHolding, extensionOrScript } from "./sources.ts";
import { extensionOf } from "./table.ts";

export interface SymbolUses {
  found: SourceRange[];
  /** Places that have the name, but of which the server cannot say what they mean. */
  unchecked: SourceRange[];
  /** Time ran out before every place was looked up. */
  late: boolean;
  /** How many members of this name were left to the server, in a language where a value may have no type. */
  otherMembers?: number;
}

/** For a rename the server's references are checked at each place, and else only by whether it knows each file. */
export type UsePurpose = "references" | "callers" | "rename";

/** Enough to hide the time that a message takes, and few enough that a deadline leaves the server little to finish. */
const LOOKUPS_AT_ONCE = 32;
/** Past this many files, opening them all before the first question would use up the time. */
const MOST_OPENED_AHEAD = 400;
const MOST_PARSED_AHEAD = 100;
/** How many of a file's places are tried, to learn whether the server knows the file. */
const PROBES = 3;
const BUILD_OUTPUT = /\/(?:dist|build|out|\.[^/]+)\//;

export function occurrencesIn(document: SourceDocument, name: string): SourceRange[] {
  return offsetsOfName(document.text, document.sites, name).map((from) => ({ document, from, to: from + name.length }));
}

/** What comes before a string that stands for a symbol, as in `Cart["get"]`, `getattr(cart, "get")`, `patch("cart.get")` and `__all__`. */
const BEFORE_QUOTED_NAME = {
  script: /[\w>\])]\[["']$/,
  python: /(?:(?:attr|\.object)\([^()]*,\s*|__all__[^\])]*)["']$|(?:patch|setattr)\(\s*["'][\w.]+\.$/,
};

function quotedOccurrencesIn(document: SourceDocument, name: string): SourceRange[] {
  const { path, text, sites } = document;
  const before = /\.pyi?$/.test(path)
    ? BEFORE_QUOTED_NAME.python
    : /\.[cm]?[jt]sx?$/.test(path) && BEFORE_QUOTED_NAME.script;
  if (!before || !sites) return [];
  const reach = before === BEFORE_QUOTED_NAME.python ? 4000 : 3;
  return [...text.matchAll(new RegExp(`["'.]${RegExp.escape(name)}["'.]`, "g"))]
    .map(({ index }) => ({ document, from: index + 1, to: index + 1 + name.length }))
    .filter(({ from }) => before.test(text.slice(Math.max(0, from - reach), from)));
}

/** The keys of the places that define what stands here. A place outside the workspace is not read to get one. */
export function meaningsOf(server: LanguageServer, at: SourceRange, limit: TimeLimit): Promise<string[]> {
  return remembered(server, `meanings ${keyOfRange(at)}`, async () => {
    const keys: string[] = [];
    try {
      for (const { uri, range } of locationsIn(
        await ask(server, "textDocument/definition", placeParams(server, at), limit),
      )) {
        const isInstalled = !server.tree.files.has(pathOfUri(uri));
        const document = isInstalled ? undefined : await documentAt(server, uri);
        keys.push(
          document ? keyOfRange(rangeIn(document, range)) : `${uri}:${range.start.line}:${range.start.character}`,
        );
      }
    } catch (error) {
      if (!(error instanceof ServerRefusal)) throw error;
    }
    return keys;
  });
}

/** Looks the places up in order until the deadline. */
async function lookUp(
  server: LanguageServer,
  places: SourceRange[],
  limit: TimeLimit,
): Promise<(string[] | undefined)[]> {
  const meanings = places.map((at) => server.answers.get(`meanings ${keyOfRange(at)}`) as string[] | undefined);
  const waiting = [...places.keys()].filter((index) => !meanings[index]).values();
  async function work(): Promise<void> {
    for (const index of waiting) meanings[index] = await meaningsOf(server, places[index] as SourceRange, limit);
  }
  for (const result of await Promise.allSettled(Array.from({ length: LOOKUPS_AT_ONCE }, work)))
    if (result.status === "rejected" && !(result.reason instanceof ServerTimeout)) throw result.reason;
  return meanings;
}

/** The files that have the name and that the server reads, and the first place in each that it cannot read. */
async function filesNaming(
  server: LanguageServer,
  name: string,
  limit: TimeLimit,
): Promise<{ documents: SourceDocument[]; foreign: SourceRange[] }> {
  const { tree, language } = server;
  const isForeign = (path: string): boolean =>
    !extensionOf(path) || Boolean(language.embeddedIn?.includes(extensionOf(path)));
  const holders = await documentsHolding(tree, [name], (path) => serves(server, path) || isForeign(path));
  const others: SourceDocument[] = [];
  // Servers go by extension, so they know no script that has only a `#!` line.
  for (const document of holders.filter(({ path }) => isForeign(path)))
    if (extensionOf(document.path) || Object.hasOwn(language.ids, await extensionOrScript(tree, document.path)))
      others.push(document);
  await parseDocuments(others, limit);
  return {
    documents: holders.filter(({ path }) => !isForeign(path)),
    foreign: others.flatMap((document) => occurrencesIn(document, name).slice(0, 1)),
  };
}

async function placesIn(documents: SourceDocument[], name: string, limit: TimeLimit): Promise<SourceRange[]> {
  await parseDocuments(documents, limit);
  return documents.flatMap((document) => [...occurrencesIn(document, name), ...quotedOccurrencesIn(document, name)]);
}

/** Every place where the name stands as code in the server's language, and the first in each file that it cannot read. */
export async function placesNamed(
  server: LanguageServer,
  name: string,
  limit: TimeLimit,
): Promise<{ places: SourceRange[]; foreign: SourceRange[] }> {
  const { documents, foreign } = await filesNaming(server, name, limit);
  return { places: await placesIn(documents, name, limit), foreign };
}

/** The name's places in files that git ignores and that also name the anchor's module, except in a build's output. */
export async function ignoredUses(server: LanguageServer, anchor: SourceRange, name: string): Promise<SourceRange[]> {
  const { tree } = server;
  const { path: home } = anchor.document;
  const modules = [basename(home, extname(home)), basename(dirname(home))].map(RegExp.escape);
  const importsModule = new RegExp(`\\b(?:${modules.join("|")})\\b`);
  const accepts = (path: string): boolean =>
    Boolean(tree.files.get(path)?.ignored) && serves(server, path) && !BUILD_OUTPUT.test(path.slice(tree.root.length));
  const holders = await documentsHolding(tree, [name], accepts, "text");
  return holders.filter(({ text }) => importsModule.test(text)).flatMap((document) => occurrencesIn(document, name));
}

/** Opening a file makes the server load the project that it belongs to. */
export function openFiles(server: LanguageServer, documents: SourceDocument[]): void {
  for (const document of new Set(documents).values().take(MOST_OPENED_AHEAD)) showDocument(server, document);
}

/** A guess, without parsing the file, that this is in no comment or string. */
function looksLikeCode(text: string, at: number): boolean {
  const near = text.slice(Math.max(0, at - 200), at);
  const before = near.slice(near.lastIndexOf("\n") + 1);
  return !/^\s*\*|(?:^|\s)#\s|\/[/*]/.test(before) && (before.match(/["'`]/g)?.length ?? 0) % 2 === 0;
}

function probesIn(document: SourceDocument, name: string): SourceRange[] {
  const offsets = wholeWords(document.text, name).filter((from) => looksLikeCode(document.text, from));
  return Array.from(offsets.take(PROBES), (from) => ({ document, from, to: from + name.length }));
}

/**
 * The files of which it cannot be shown that the server's references cover them. A server knows a file if it can say
 * what a name in it means, and that answer also waits until it has read the file.
 */
async function unknownAmong(
  server: LanguageServer,
  documents: SourceDocument[],
  name: string,
  limit: TimeLimit,
): Promise<SourceDocument[]> {
  const { known, language, installed } = server;
  if (!installed.spec.searchesOpenFiles) return documents;
  const untried = documents.filter(({ path, text }) => !known.has(path) && !language.partlyCompiled?.test(text));
  const probes = untried.slice(0, MOST_OPENED_AHEAD).map((document) => probesIn(document, name));
  // Half of the time is left for the references themselves.
  const early = { ...limit, deadline: (performance.now() + limit.deadline) / 2 };
  for (let round = 0; round < PROBES; round++) {
    const places = probes.flatMap((own) => own[round] ?? []).filter(({ document }) => !known.has(document.path));
    const meanings = await lookUp(server, places, early);
    for (const [index, { document }] of places.entries()) if (meanings[index]?.length) known.add(document.path);
    if (meanings.includes(undefined)) break;
  }
  return documents.filter(({ path }) => !known.has(path));
}

/** Whether the name is being declared here, as the map sees it. Some servers give no definition for such a place. */
const declares = ({ document, to }: SourceRange): boolean =>
  document.sites?.definitions.some(({ name }) => name.to === to) ?? false;

function membersNamed(document: SourceDocument, name: string): SourceRange[] {
  const offsets = wholeWords(document.text, `.${name}`);
  return Array.from(offsets, (dot) => ({ document, from: dot + 1, to: dot + 1 + name.length }));
}

async function findUses(
  server: LanguageServer,
  anchors: SourceRange[],
  name: string,
  purpose: UsePurpose,
  limit: TimeLimit,
): Promise<SymbolUses> {
  const [found, own] = [new Map<string, SourceRange>(), new Set<string>()];
  async function addReferences(at: SourceRange): Promise<void> {
    found.set(keyOfRange(at), at);
    for (const range of await askLocations(server, "references", at, limit)) found.set(keyOfRange(range), range);
  }
  const { documents, foreign } = await filesNaming(server, name, limit);
  // A server that parses each file alone would make the symbol's own file wait behind all the others.
  if (server.installed.spec.headers) await lookUp(server, anchors, limit);
  else openFiles(server, documents);
  const isMember = anchors.some((at) => ownerAt(at)?.kind === "type");
  // The rows will need most of these files parsed, which can be done while the server works.
  if (purpose === "callers" || !isMember) void parseDocuments(documents.slice(0, MOST_PARSED_AHEAD), limit);
  const doubtful = purpose === "rename" ? documents : await unknownAmong(server, documents, name, limit);
  async function askForAnchors(): Promise<void> {
    for (const anchor of anchors) if (!found.has(keyOfRange(anchor))) await addReferences(anchor);
  }
  const [places] = await Promise.all([placesIn(doubtful, name, limit), askForAnchors()]);

  const others = places.filter((at) => !found.has(keyOfRange(at)));
  for (const anchor of others.length ? anchors : [])
    for (const key of [keyOfRange(anchor), ...(await meaningsOf(server, anchor, limit))]) own.add(key);
  const meanings = await lookUp(server, others, limit);
  const unchecked = [...foreign];
  let late = meanings.includes(undefined);
  for (const [index, at] of others.entries()) {
    if (found.has(keyOfRange(at)) || !meanings[index]?.some((key) => own.has(key))) continue;
    found.set(keyOfRange(at), at);
    try {
      // This also finds the uses there that go by another name.
      if (!late) await addReferences(at);
    } catch (error) {
      if (error instanceof ServerTimeout) late = true;
      else if (!(error instanceof ServerRefusal)) throw error;
    }
  }
  const knownFiles = new Set(
    [...found.values(), ...others.filter((_, index) => meanings[index]?.length)].map(({ document }) => document.path),
  );
  for (const [index, at] of others.entries()) {
    if (found.has(keyOfRange(at)) || meanings[index]?.length) continue;
    if (!meanings[index] || !declares(at) || !knownFiles.has(at.document.path)) unchecked.push(at);
  }
  const trusted = isMember && server.language.isStructural ? new Set(documents).difference(new Set(doubtful)) : [];
  const members = [...trusted].flatMap((document) => membersNamed(document, name));
  const otherMembers = members.filter(
    (at) => !found.has(keyOfRange(at)) && looksLikeCode(at.document.text, at.from),
  ).length;
  return { found: [...found.values()], unchecked, late, otherMembers };
}

/** `anchors` are places of the symbol, which is called `name` there. */
export async function usesOf(
  server: LanguageServer,
  anchors: SourceRange[],
  name: string,
  purpose: UsePurpose,
  limit: TimeLimit,
): Promise<SymbolUses> {
  // The tree also has files that the server is not told of.
  const key = `uses ${purpose === "rename"} ${server.tree.version} ${anchors.map(keyOfRange)}`;
  const uses = await remembered(server, key, () => findUses(server, anchors, name, purpose, limit));
  if (uses.late) server.answers.delete(key);
  return { ...uses, found: [...uses.found], unchecked: [...uses.unchecked] };
}
