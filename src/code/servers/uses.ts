// Every use of a symbol. No server says whether its list of references is whole, and many are short: while it is still
// indexing, across projects, or in files that it has not loaded. So each other place that has the name is looked up by
// itself, and is either found to be the symbol, found to be another one, or listed as unchecked.
import type { TimeLimit } from "../../runtime/yielding.ts";
import { keyOfRange, parseDocuments, pathOfUri, rangeIn, type SourceDocument, type SourceRange } from "./document.ts";
import {
  ask,
  documentAt,
  type LanguageServer,
  locate,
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
}

/** Enough to hide the time that a message takes, and few enough that a deadline leaves the server little to finish. */
const LOOKUPS_AT_ONCE = 32;
/** Past this many files, opening them all before the first question would use up the time. */
const MOST_OPENED_AHEAD = 400;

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

/** Every place where the name stands as code in the server's language, and the first in each file that it cannot read. */
export async function placesNamed(
  server: LanguageServer,
  name: string,
  limit: TimeLimit,
): Promise<{ places: SourceRange[]; foreign: SourceRange[] }> {
  const isForeign = (path: string): boolean => server.language.embeddedIn?.includes(extensionOf(path)) ?? false;
  const holders = await documentsHolding(server.tree, [name], (path) => serves(server, path) || isForeign(path));
  await parseDocuments(holders, limit);
  const [own, others] = [holders.filter(({ path }) => !isForeign(path)), holders.filter(({ path }) => isForeign(path))];
  // Servers go by extension, so they know no script that has only a `#!` line.
  const scripts: SourceDocument[] = [];
  for (const script of await documentsHolding(server.tree, [name], (path) => !extensionOf(path)))
    if (Object.hasOwn(server.language.ids, await extensionOrScript(server.tree, script.path))) scripts.push(script);
  return {
    places: own.flatMap((document) => [...occurrencesIn(document, name), ...quotedOccurrencesIn(document, name)]),
    foreign: [...others, ...scripts].flatMap((document) => occurrencesIn(document, name).slice(0, 1)),
  };
}

/** Opening a file makes the server load the project that it belongs to. */
export function openFilesOf(server: LanguageServer, places: SourceRange[]): void {
  const documents = new Set(places.map(({ document }) => document));
  for (const document of documents.values().take(MOST_OPENED_AHEAD)) showDocument(server, document);
}

/** Whether the name is being declared here, as the map sees it. Some servers give no definition for such a place. */
const declares = ({ document, to }: SourceRange): boolean =>
  document.sites?.definitions.some(({ name }) => name.to === to) ?? false;

async function findUses(
  server: LanguageServer,
  anchors: SourceRange[],
  name: string,
  limit: TimeLimit,
): Promise<SymbolUses> {
  const [found, own] = [new Map<string, SourceRange>(), new Set<string>()];
  async function addReferences(at: SourceRange): Promise<void> {
    found.set(keyOfRange(at), at);
    for (const range of await locate(server, "references", at, limit)) found.set(keyOfRange(range), range);
  }
  const { places, foreign } = await placesNamed(server, name, limit);
  // A server that parses each file alone would make the symbol's own file wait behind all the others.
  if (!server.installed.spec.headers) openFilesOf(server, places);
  for (const anchor of anchors) {
    if (!found.has(keyOfRange(anchor))) await addReferences(anchor);
    for (const key of [keyOfRange(anchor), ...(await meaningsOf(server, anchor, limit))]) own.add(key);
  }

  const others = places.filter((at) => !found.has(keyOfRange(at)));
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
  return { found: [...found.values()], unchecked, late };
}

/** `anchors` are places of the symbol, which is called `name` there. */
export async function usesOf(
  server: LanguageServer,
  anchors: SourceRange[],
  name: string,
  limit: TimeLimit,
): Promise<SymbolUses> {
  // The tree also has files that the server is not told of.
  const key = `uses ${server.tree.version} ${anchors.map(keyOfRange)}`;
  const uses = await remembered(server, key, () => findUses(server, anchors, name, limit));
  if (uses.late) server.answers.delete(key);
  return { ...uses, found: [...uses.found], unchecked: [...uses.unchecked] };
}
