// Finds where a rename would give two symbols one name. Where that only hides a variable, or in Python merges two, no
// compiler complains, so the server is shown the renamed files and asked what each of the names means then.
import type { TimeLimit } from "../../runtime/yielding.ts";
import { documentWith, parseDocuments, pathOfUri, type SourceDocument, type SourceRange } from "./document.ts";
import type { Replacement } from "./rename.ts";
import {
  ask,
  forgetAnswers,
  type LanguageServer,
  locationsIn,
  placeParams,
  ServerRefusal,
  showDocument,
} from "./server.ts";
import { occurrencesIn } from "./uses.ts";

/** A name after a dot is looked up in its owner, so no variable can hide it. */
const standsAlone = ({ document, from }: SourceRange): boolean =>
  !/(?:(?<!\.)\.|->|::)$/.test(document.text.slice(Math.max(0, from - 2), from));

function withReplacements({ path, text }: SourceDocument, sorted: Replacement[]): SourceDocument {
  const parts = sorted.map((one, index) => text.slice(sorted[index - 1]?.to ?? 0, one.from) + one.text);
  return documentWith(path, parts.join("") + text.slice(sorted.at(-1)?.to));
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
  const byPath = Map.groupBy(
    replacements.toSorted((a, b) => a.from - b.from),
    ({ document }) => document.path,
  );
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

  const [before, after] = [new Map<string, SourceDocument>(), new Map<string, SourceDocument>()];
  for (const [path, group] of byPath) {
    before.set(path, (group[0] as Replacement).document);
    after.set(path, withReplacements((group[0] as Replacement).document, group));
  }
  function shifted({ document: { path }, from: was }: SourceRange): SourceRange {
    const earlier = byPath.get(path)?.filter((one) => one.from < was) ?? [];
    const from = earlier.reduce((sum, one) => sum + one.text.length - (one.to - one.from), was);
    return { document: after.get(path) as SourceDocument, from, to: from + newName.length };
  }
  function show(documents: Map<string, SourceDocument>): void {
    forgetAnswers(server, [...documents.keys()]);
    for (const document of documents.values()) showDocument(server, document);
  }
  const originals = new Map(rivals.filter((at) => !aliases.has(at)).map((at) => [shifted(at), at]));
  show(after);
  try {
    const clashing = await sharingMeaning(server, own.map(shifted), [...originals.keys()], limit);
    return Array.from(clashing, (at) => originals.get(at) as SourceRange);
  } finally {
    show(before);
  }
}
