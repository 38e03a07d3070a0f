// The replacements that rename a symbol everywhere, checked against every place that has its name.
import type { TextEdit, WorkspaceEdit } from "vscode-languageserver-protocol";
import { Refusal } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { followExports } from "./commonjs.ts";
import {
  keyOfRange,
  ownerAt,
  type Refactoring,
  type Replacement,
  rangeIn,
  type SourceRange,
  textAt,
} from "./document.ts";
import { isSuperCallIn, overridesOf } from "./python-classes.ts";
import { ask, documentAt, type LanguageServer, placeParams, ServerRefusal, ServerTimeout } from "./server.ts";
import { ignoredUses, meaningsOf, usesOf } from "./uses.ts";

export async function replacementsIn(server: LanguageServer, edit: WorkspaceEdit | undefined): Promise<Replacement[]> {
  const byUri = edit?.documentChanges?.map((change): [string, TextEdit[]] => {
    if ("edits" in change) return [change.textDocument.uri, change.edits as TextEdit[]];
    throw new Refusal("That would also move or make a file. Use mode move with update_imports.");
  });
  const replacements: Replacement[] = [];
  for (const [uri, edits] of byUri ?? Object.entries(edit?.changes ?? {})) {
    const document = await documentAt(server, uri);
    if (!document) throw new Refusal(`${server.name} would change a file that cannot be read as text.`);
    for (const { range, newText } of edits) replacements.push({ ...rangeIn(document, range), text: newText });
  }
  return replacements;
}

/** Rust's method of a trait can be renamed only with the trait. The server overlooks one that it could not load. */
function refuseForeignTrait(anchor: SourceRange, replacements: Replacement[]): void {
  const owner = ownerAt(anchor);
  if (!anchor.document.path.endsWith(".rs") || owner?.kind !== "extension" || !/ for /.test(owner.signature)) return;
  if (!replacements.some((at) => ownerAt(at)?.kind === "type"))
    throw new Refusal(`It belongs to a trait from outside the workspace (${owner.signature}), so its name must stay.`);
}

/** `anchor` is a place of the symbol, which is called `name`. */
export async function renameSymbol(
  server: LanguageServer,
  anchor: SourceRange,
  { name, newName }: { name: string; newName: string },
  limit: TimeLimit,
): Promise<Refactoring> {
  const family = [anchor, ...(await overridesOf(server, anchor, "both", limit))];
  const { found, unchecked, late } = await usesOf(server, family, name, "rename", limit);
  if (late) throw new ServerTimeout(`${server.name} did not answer in time`);
  const chosen = new Map<string, Replacement[]>();
  const isReplaced = ({ document, from, to }: SourceRange): boolean =>
    chosen.get(document.path)?.some((other) => (other.from < to && from < other.to) || other.from === from) ?? false;
  const newText = textAt(anchor).startsWith("#") ? `#${newName}` : newName;
  // To keep a module's other names as they are, TypeScript adds an alias to an import or export. Here they follow.
  const aliases = [`${newText} as ${name}`, `${name} as ${newText}`];

  const familyKeys = new Set(family.map(keyOfRange));

  /** In a shorthand such as `{ total }` the name stands for a variable and a property, and `at` may be the other one. */
  function renamesSameSymbol(at: SourceRange, replacements: Replacement[]): boolean {
    const plain = replacements.filter(({ text }) => text === newText || aliases.includes(text));
    if (!plain.some((other) => other.document.path === at.document.path && other.from < at.to && at.from < other.to))
      return false;
    const isMember = at.document.text[at.from - 1] === ".";
    return !isMember || plain.some((other) => familyKeys.has(keyOfRange(other)) || isReplaced(other));
  }

  async function renameAt(at: SourceRange, isFirst: boolean): Promise<void> {
    const params = { ...placeParams(server, at), newName: newText };
    const replacements = await replacementsIn(server, await ask(server, "textDocument/rename", params, limit));
    if (!isFirst && !renamesSameSymbol(at, replacements)) return;
    const added = replacements.filter((replacement) => !isReplaced(replacement));
    for (const replacement of added) {
      const { document, text } = replacement;
      if (!chosen.has(document.path)) chosen.set(document.path, []);
      chosen.get(document.path)?.push(aliases.includes(text) ? { ...replacement, text: newText } : replacement);
    }
    for (const reexport of added) if (reexport.text === aliases[0]) await renameAt(reexport, false);
  }

  await renameAt(anchor, true);
  if (!chosen.size) throw new Refusal(`${server.name} cannot rename it.`);
  refuseForeignTrait(anchor, [...chosen.values()].flat());
  const left = found.filter((at) => textAt(at) === name && !isReplaced(at));
  for (const at of left) {
    if (isReplaced(at)) continue;
    // References also include what is only related, such as calls through an interface that the type happens to fit.
    const meanings = [keyOfRange(at), ...(await meaningsOf(server, at, limit))];
    if (!meanings.some((key) => familyKeys.has(key))) continue;
    await renameAt(at, false).catch((error) => {
      if (!(error instanceof ServerRefusal)) throw error;
    });
  }
  const byServer = [...chosen.values()].flat();
  const { replacements, unchecked: related } = await followExports(server, byServer, { name, newName }, limit);
  chosen.clear();
  for (const [path, group] of Map.groupBy(replacements, ({ document }) => document.path)) chosen.set(path, group);
  const missed = [...left, ...unchecked, ...related, ...(await ignoredUses(server, anchor, name))].filter(
    (at) => !isReplaced(at),
  );
  const isSure = (at: SourceRange): boolean => family.length > 1 && isSuperCallIn(family, at);
  return {
    replacements: [...replacements, ...missed.filter(isSure).map((at) => ({ ...at, text: newText }))],
    unchecked: missed.filter((at) => !isSure(at)),
  };
}
