// Finds what a rename would break away from the places that it changes, by showing the server the renamed files. It may
// give two symbols one name, of which no compiler complains if that only hides a variable, or in Python merges two. And
// where types are compared by their members, a type may no longer fit another.
import type { TimeLimit } from "../../runtime/yielding.ts";
import {
  documentWith,
  lineOfRange,
  ownerAt,
  parseDocuments,
  pathOfUri,
  type Refactoring,
  type Replacement,
  rangeIn,
  type SourceDocument,
  type SourceRange,
} from "./document.ts";
import { addedErrors, errorsIn } from "./errors.ts";
import {
  ask,
  forgetAnswers,
  type LanguageServer,
  locationsIn,
  placeParams,
  ServerRefusal,
  ServerTimeout,
  serves,
  showDocument,
} from "./server.ts";
import { documentsHolding } from "./sources.ts";
import { occurrencesIn } from "./uses.ts";

/** How much is checked for misfits before a rename. The check that follows every edit covers the rest. */
const [MISFIT_FILES, MISFIT_CHARACTERS, MISFIT_MS] = [40, 300_000, 10_000];

/** A name after a dot is looked up in its owner, so no variable can hide it. */
const standsAlone = ({ document, from }: SourceRange): boolean =>
  !/(?:(?<!\.)\.|->|::)$/.test(document.text.slice(Math.max(0, from - 2), from));

function withReplacements({ path, text }: SourceDocument, sorted: Replacement[]): SourceDocument {
  const parts = sorted.map((one, index) => text.slice(sorted[index - 1]?.to ?? 0, one.from) + one.text);
  return documentWith(path, parts.join("") + text.slice(sorted.at(-1)?.to));
}

const byFile = (replacements: Replacement[]): Map<SourceDocument, Replacement[]> =>
  new Map(
    Map.groupBy(
      replacements.toSorted((a, b) => a.from - b.from),
      ({ document }) => document.path,
    )
      .values()
      .map((group) => [(group[0] as Replacement).document, group]),
  );

/** Runs `job` while the server sees the renamed files, which `job` gets by path. */
async function whileRenamed<Result>(
  server: LanguageServer,
  replacements: Replacement[],
  job: (renamed: Map<string, SourceDocument>) => Promise<Result>,
): Promise<Result> {
  const groups = byFile(replacements);
  const renamed = new Map(groups.entries().map(([was, group]) => [was.path, withReplacements(was, group)]));
  function show(documents: Iterable<SourceDocument>): void {
    forgetAnswers(server, [...renamed.keys()]);
    for (const document of documents) showDocument(server, document);
  }
  show(renamed.values());
  try {
    return await job(renamed);
  } finally {
    show(groups.keys());
  }
}

/** Unlike `meaningsOf`, this reads no file, since the server's text may not be the disk's. */
async function definitionKeys(server: LanguageServer, at: SourceRange, limit: TimeLimit): Promise<Set<string>> {
  try {
    const found = locationsIn(await ask(server, "textDocument/definition", placeParams(server, at), limit));
    return new Set(found.map(({ uri, range: { start } }) => `${pathOfUri(uri)}:${start.line}:${start.character}`));
  } catch (error) {
    if (error instanceof ServerRefusal) return new Set();
    throw error;
  }
}

/** The places of `others` that mean the same as one of `own`. */
async function sharingMeaning(
  server: LanguageServer,
  own: SourceRange[],
  others: SourceRange[],
  limit: TimeLimit,
): Promise<Set<SourceRange>> {
  const keysOf = (places: SourceRange[]) => Promise.all(places.map((at) => definitionKeys(server, at, limit)));
  const taken = new Set((await keysOf(own)).flatMap((keys) => [...keys]));
  const keys = await keysOf(others);
  return new Set(others.filter((_, index) => !keys[index]?.isDisjointFrom(taken)));
}

/** The places that have `newName` already, and that the replacements would make one symbol with the renamed one. */
export async function clashesOf(
  server: LanguageServer,
  replacements: Replacement[],
  newName: string,
  limit: TimeLimit,
): Promise<SourceRange[]> {
  const exposed = replacements.filter(
    (one) => one.text === newName && standsAlone(one) && one.document.text.includes(newName),
  );
  const holders = [...new Set(exposed.map(({ document }) => document))];
  await parseDocuments(holders, limit);
  const rivals = holders.flatMap((document) => occurrencesIn(document, newName).filter(standsAlone));
  const own = exposed.filter(({ document }) => rivals.some((rival) => rival.document === document));
  if (!own.length) return [];
  // With `import { total as count }`, the two names mean one symbol already.
  const aliases = await sharingMeaning(server, own, rivals, limit);

  return whileRenamed(server, replacements, async (renamed) => {
    function shifted({ document: { path }, from: was }: SourceRange): SourceRange {
      const earlier = replacements.filter((one) => one.document.path === path && one.from < was);
      const from = earlier.reduce((sum, one) => sum + one.text.length - (one.to - one.from), was);
      return { document: renamed.get(path) as SourceDocument, from, to: from + newName.length };
    }
    const originals = new Map(rivals.filter((at) => !aliases.has(at)).map((at) => [shifted(at), at]));
    const clashing = await sharingMeaning(server, own.map(shifted), [...originals.keys()], limit);
    return Array.from(clashing, (at) => originals.get(at) as SourceRange);
  });
}

/** The files that name a type with the renamed member, then those that name another type with its old name. Small ones first. */
async function likelyMisfits(
  server: LanguageServer,
  replacements: Replacement[],
  name: string,
): Promise<SourceDocument[]> {
  const typesAt = (places: SourceRange[]): string[] =>
    places.map(ownerAt).flatMap((owner) => (owner?.kind === "type" ? [owner.name] : []));
  const holding = async (words: string[]): Promise<SourceDocument[]> =>
    (await documentsHolding(server.tree, [...new Set(words)], (path) => serves(server, path))).sort(
      (a, b) => a.text.length - b.text.length,
    );
  const own = typesAt(replacements);
  if (!own.length) return [];
  const others = typesAt((await holding([name])).flatMap((document) => occurrencesIn(document, name)));
  let room = MISFIT_CHARACTERS;
  return [...new Set([...(await holding(own)), ...(await holding(others))])]
    .slice(0, MISFIT_FILES)
    .filter(({ text }) => {
      if (text.length > room) return false;
      room -= text.length;
      return true;
    });
}

/** The lines that renaming a member would give a type error, other than those that are `unchecked` already. */
export async function misfitsOf(
  server: LanguageServer,
  { replacements, unchecked }: Refactoring,
  name: string,
  limit: TimeLimit,
): Promise<SourceRange[]> {
  const documents = server.language.isStructural ? await likelyMisfits(server, replacements, name) : [];
  if (!documents.length) return [];
  const pass = (): TimeLimit => ({ ...limit, deadline: Math.min(limit.deadline, performance.now() + MISFIT_MS) });
  try {
    const after = await whileRenamed(server, replacements, (renamed) =>
      errorsIn(
        server,
        documents.map((document) => renamed.get(document.path) ?? document),
        pass(),
      ),
    );
    const failing = documents.filter(({ path }) => after.byPath.get(path)?.length);
    const before = await errorsIn(server, failing, pass());
    return failing.flatMap((document) => {
      const [was, now = []] = [before.byPath.get(document.path), after.byPath.get(document.path)];
      const listed = new Set(unchecked.filter((at) => at.document.path === document.path).map(lineOfRange));
      const lines = was ? addedErrors(was, now).map(({ line }) => line) : [];
      return lines
        .filter((line) => !listed.has(line))
        .map((line) => rangeIn(document, { start: { line: line - 1, character: 0 }, end: { line, character: 0 } }));
    });
  } catch (error) {
    if (error instanceof ServerTimeout) return [];
    throw error;
  }
}
