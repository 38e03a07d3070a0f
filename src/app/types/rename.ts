// Plans the rename of a symbol, and refuses one that cannot be right.
import { closeSync } from "node:fs";
import { joinName, splitName } from "../../code/map/names.ts";
import { clashesOf, misfitsOf } from "../../code/servers/clashes.ts";
import type { Refactoring, Replacement } from "../../code/servers/document.ts";
import { keyOfRange, parseDocuments, type SourceRange, textAt } from "../../code/servers/document.ts";
import { renameSymbol } from "../../code/servers/rename.ts";
import { refuseReservedName } from "../../code/servers/reserved.ts";
import { askLocations, type LanguageServer, ServerFailure } from "../../code/servers/server.ts";
import { serverConfig } from "../../code/servers/table.ts";
import { type EditEntry, renameOf } from "../../files/edit/request.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { isInside, realPath, resolvePath } from "../../workspace/paths.ts";
import type { Context } from "../context.ts";
import { distinctUses } from "./answers.ts";
import { chooseServer } from "./launch.ts";
import { placeList, shownPath, splitLine } from "./places.ts";
import { currentTree, withServer } from "./pool.ts";
import { noSuchSymbol, pickSymbol } from "./symbols.ts";

export interface PlannedRename extends Refactoring {
  renamed: {
    from: string;
    to: string;
    server: string;
    /** Where a type that has the symbol will no longer fit another. */
    misfits: SourceRange[];
  };
}

/** Where the symbol that `at` uses is defined under the same name. For an alias, that is `at` itself. */
async function definitionFor(server: LanguageServer, at: SourceRange, limit: TimeLimit): Promise<SourceRange> {
  const definitions = await askLocations(server, "definition", at, limit);
  const definition = definitions.find((found) => textAt(found).replace(/^#/, "") === textAt(at));
  if (definition && !server.tree.files.has(definition.document.path))
    throw new Refusal(`${textAt(at)} is defined in a dependency or outside the workspace, so it cannot be renamed.`);
  return definition ?? at;
}

export async function planRename(context: Context, entry: EditEntry, limit: TimeLimit): Promise<PlannedRename> {
  const { cwd } = context.thread;
  const { symbol, newName } = renameOf(entry);
  const [asked, config] = [splitName(symbol), serverConfig()];
  const name = asked.name.replace(/^#/, "");
  if (newName === name) throw new Refusal(`It is called ${name} already.`);
  const { path = "", line } = splitLine(entry.file_path, cwd);
  const given = resolvePath(path, cwd);
  closeSync(context.files.open(given).fd);
  const file = realPath(given);
  if (!isInside(file, context.thread.workspace)) throw new ServerFailure("those run only for the workspace");
  const tree = await currentTree(context, config, limit);
  const picked = await pickSymbol(context, tree, { asked, file, line, prefers: (other) => other === file }, limit);
  if (!picked.places.length)
    throw new Refusal(`It cannot be found: ${noSuchSymbol(asked).replace("give path", "give file_path")}.`);
  const ambiguous = (places: SourceRange[]): Refusal =>
    new Refusal(
      line
        ? `That line has several symbols called ${symbol}. Give file_path as file:line of a line that has only one.`
        : `${symbol} could mean several symbols: ${placeList(context, places)}. Give symbol as Owner.name, or file_path as file:line.`,
    );
  const homes = new Set(picked.places.map(({ document }) => document.path));
  if (!homes.has(file) && (homes.size > 1 || !asked.owners.length))
    throw new Refusal(
      `It does not have ${symbol}. That is at ${placeList(context, picked.places)}; give that as file_path.`,
    );

  const choice = await chooseServer(context, [...homes][0] as string, config.languages);
  return withServer(context, { choice, tree, limit }, async (server) => {
    const places = picked.areDefinitions ? picked.places : await distinctUses(server, picked.places, limit);
    if (!picked.areDefinitions && places.length > 1) throw ambiguous(places);
    const first = places[0] as SourceRange;
    const anchor = picked.areDefinitions ? first : await definitionFor(server, first, limit);
    await parseDocuments([anchor.document], limit);
    refuseReservedName(anchor, newName);
    const refactoring = await renameSymbol(server, anchor, { name, newName }, limit);
    // Overloads, and a declaration with its definition, are one symbol.
    const replaced = new Set(refactoring.replacements.map(keyOfRange));
    if (places.length > 1 && !places.every((at) => replaced.has(keyOfRange(at)))) throw ambiguous(places);
    await refuseTakenName(context, refactoring.replacements, newName, limit);
    refuseForbidden(context, refactoring);
    const clashes = await clashesOf(server, refactoring.replacements, newName, limit);
    if (clashes.length)
      throw new Refusal(
        `${newName} means something else at ${placeList(context, clashes)}, and one would hide the other. Choose another name.`,
      );
    const misfits = await misfitsOf(server, refactoring, name, limit);
    return { ...refactoring, renamed: { from: joinName(asked), to: newName, server: server.name, misfits } };
  });
}

/** Python and JavaScript would silently let one definition replace the other. */
async function refuseTakenName(
  context: Context,
  replacements: Replacement[],
  newName: string,
  limit: TimeLimit,
): Promise<void> {
  const holders = replacements.filter(({ document }) => document.text.includes(newName));
  await parseDocuments([...new Set(holders.map(({ document }) => document))], limit);
  for (const { document, from } of holders) {
    const definitions = document.sites?.definitions ?? [];
    const renamed = definitions.find(({ name }) => name.from === from)?.definition;
    const rival = definitions.find(
      ({ definition }) =>
        definition.name === newName &&
        definition.parent === renamed?.parent &&
        Bun.deepEquals(definition.owners, renamed.owners),
    );
    if (rival && context.files.mayRead(document.path))
      throw new Refusal(
        `${joinName(rival.definition)} exists already, at ${shownPath(context, document.path)}:${rival.definition.start}. Choose another name.`,
      );
  }
}

export function refuseForbidden({ files, thread }: Context, { replacements }: Refactoring): void {
  const paths = new Set(replacements.map(({ document }) => document.path));
  if (!paths.values().every(files.mayRead)) throw new Refusal("That would also change a file that may not be read.");
  const isOwn = (path: string): boolean =>
    isInside(path, thread.workspace) && !/\/(?:node_modules|site-packages)\//.test(path.slice(thread.workspace.length));
  const outside = [...paths].find((path) => !isOwn(path));
  if (!outside) return;
  throw new Refusal(
    `That would also change ${outside}, which is in a dependency or outside the workspace. ` +
      "A name that a dependency declares must stay. If the file is yours, open a folder that holds it too.",
  );
}
