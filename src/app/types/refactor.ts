// Turns the entries of EditFiles that rename a symbol or update imports into plain edits of each file, which then take
// the usual path: permissions, locks, encodings and the journal.
import { closeSync } from "node:fs";
import { joinName, splitName } from "../../code/map/names.ts";
import { clashesOf } from "../../code/servers/clashes.ts";
import { keyOfRange, parseDocuments, type SourceRange, textAt, uriOf } from "../../code/servers/document.ts";
import { type BrokenImport, importFinders } from "../../code/servers/imports.ts";
import { type Refactoring, type Replacement, renameSymbol, replacementsIn } from "../../code/servers/rename.ts";
import {
  ask,
  type LanguageServer,
  locate,
  ServerFailure,
  ServerRefusal,
  showDocument,
} from "../../code/servers/server.ts";
import { extensionOrScript, type SourceTree } from "../../code/servers/sources.ts";
import { serverConfig } from "../../code/servers/table.ts";
import { openFilesOf } from "../../code/servers/uses.ts";
import type { FailedEntry } from "../../files/edit/failure.ts";
import { type EditEntry, isRename, type ResolvedEntry, renameOf, resolveEntry } from "../../files/edit/request.ts";
import { withLineFeeds } from "../../files/lines.ts";
import { countWhile } from "../../files/splice.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { displayPath, isInside, realPath, resolvePath } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import type { Context } from "../context.ts";
import { distinctUses } from "./answers.ts";
import { chooseServer } from "./launch.ts";
import { currentTree, withServer } from "./pool.ts";
import { noSuchSymbol, pickSymbol } from "./symbols.ts";
import { placeList, shownPath, splitLine } from "./wording.ts";

export interface RefactoringReport extends Refactoring {
  /** The position in the call of the entry that asked for it. */
  index: number;
  /** Absent for imports. */
  renamed?: { from: string; to: string; server: string };
}

export interface ExpandedEntries {
  resolved: (ResolvedEntry | FailedEntry)[];
  refactorings: RefactoringReport[];
  /** The imports that moves without `update_imports` break. */
  brokenImports: SourceRange[];
}

type MoveEntry = ResolvedEntry & { to: string };

/** A rename is worth a longer wait than a question, and most clients give up after a minute. */
const WAIT_SECONDS = 45;
/** A plain move waits no longer than this to learn which imports it breaks. */
const PLAIN_MOVE_MS = 3000;

const limitOf = ({ settings, signal }: Context, ms = 1000 * WAIT_SECONDS): TimeLimit => ({
  deadline: performance.now() + Math.min(ms, 1000 * settings.maxWaitSeconds),
  signal,
});

/** Where the symbol that `at` uses is defined under the same name. For an alias, that is `at` itself. */
async function definitionFor(server: LanguageServer, at: SourceRange, limit: TimeLimit): Promise<SourceRange> {
  const definitions = await locate(server, "definition", at, limit);
  const definition = definitions.find((found) => textAt(found).replace(/^#/, "") === textAt(at));
  if (definition && !server.tree.files.has(definition.document.path))
    throw new Refusal(`${textAt(at)} is defined in a dependency or outside the workspace, so it cannot be renamed.`);
  return definition ?? at;
}

async function planRename(context: Context, entry: EditEntry, index: number): Promise<RefactoringReport> {
  const { cwd } = context.thread;
  const { symbol, newName } = renameOf(entry);
  const [asked, config, limit] = [splitName(symbol), serverConfig(), limitOf(context)];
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
    return { ...refactoring, index, renamed: { from: joinName(asked), to: newName, server: server.name } };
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

async function importsOf(tree: SourceTree, moves: MoveEntry[], limit: TimeLimit): Promise<BrokenImport[]> {
  const finderFor = importFinders(moves.map(({ target }) => target));
  const files = {
    moves: new Map(moves.map(({ target, to }) => [target, to])),
    existed: (path: string) => statsOf(path)?.isFile() ?? false,
  };
  const found: BrokenImport[] = [];
  await forEachYielding(
    tree.files,
    async ([path, { ignored }]) => {
      const find = ignored ? undefined : finderFor?.(await extensionOrScript(tree, path));
      const document = find && (await tree.read(path));
      if (find && document) found.push(...find(document, files));
    },
    limit,
  );
  return found;
}

/** What a server would change for the move. It knows path aliases and Rust's modules. */
async function serverImports(
  context: Context,
  tree: SourceTree,
  move: MoveEntry,
  suspects: SourceRange[],
  limit: TimeLimit,
): Promise<Replacement[]> {
  const choice = await chooseServer(context, move.target, serverConfig().languages);
  return withServer(context, { choice, tree, limit }, async (server) => {
    const moved = await tree.read(move.target);
    if (moved) showDocument(server, moved);
    openFilesOf(server, suspects);
    const files = [{ oldUri: uriOf(move.target), newUri: uriOf(move.to) }];
    return replacementsIn(server, await ask(server, "workspace/willRenameFiles", { files }, limit));
  });
}

const overlaps = (a: SourceRange, b: SourceRange): boolean =>
  a.document.path === b.document.path && (a.from === b.from || (a.from < b.to && b.from < a.to));

async function planImports(context: Context, moves: MoveEntry[]): Promise<RefactoringReport> {
  const [{ index }, limit] = [moves[0] as MoveEntry, limitOf(context)];
  const folder = moves.find(({ target }) => statsOf(target)?.isDirectory());
  if (folder) throw new Refusal(`${folder.name} is a folder. Give a move for each of its files, all in one call.`);
  const unknown = moves.find(({ target }) => !importFinders([target]) || !isInside(target, context.thread.workspace));
  if (unknown)
    throw new Refusal(
      `The imports of ${unknown.name} cannot be updated: that needs JS, TS, Python, Rust, C or C++ in the workspace. Move it without update_imports.`,
    );
  const tree = await currentTree(context, serverConfig(), limit);
  const found = await importsOf(tree, moves, { ...limit, deadline: Infinity });
  const replacements = found.filter((one): one is Replacement => one.text !== undefined);
  const suspects = found.filter(({ text }) => text === undefined);
  for (const move of suspects.length ? moves : []) {
    const more = await serverImports(context, tree, move, suspects, limit).catch((error) => {
      if (error instanceof ServerFailure) return [];
      throw error;
    });
    replacements.push(...more.filter((one) => !replacements.some((other) => overlaps(one, other))));
  }
  return {
    index,
    replacements,
    unchecked: suspects.filter((at) => !replacements.some((other) => overlaps(at, other))),
  };
}

async function findBrokenImports(context: Context, moves: MoveEntry[]): Promise<SourceRange[]> {
  const inside = moves.filter(({ target }) => isInside(target, context.thread.workspace));
  if (!importFinders(inside.map(({ target }) => target))) return [];
  const limit = limitOf(context, PLAIN_MOVE_MS);
  try {
    return await importsOf(await currentTree(context, serverConfig(), limit), inside, limit);
  } catch (error) {
    // The move itself needs none of this.
    if (error instanceof Refusal) return [];
    throw error;
  }
}

function refuseForbidden({ files, thread }: Context, { replacements }: Refactoring): void {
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

/** One entry for a file. Edits are planned on text without carriage returns, so the offsets move. */
function spliceEntry({ thread }: Context, index: number, replacements: Replacement[]): ResolvedEntry | FailedEntry {
  const sorted = replacements.toSorted((a, b) => a.from - b.from);
  const { path, text } = (sorted[0] as Replacement).document;
  const name = displayPath(path, thread.cwd);
  if (sorted.some((one, at) => one.document.text !== text || (at && overlaps(one, sorted[at - 1] as Replacement))))
    return { index, name, message: "Two entries change the same place in it. Use two calls." };
  const returns = Array.from(text.matchAll(/\r\n/g), (match) => match.index);
  const shifted = (offset: number): number =>
    offset - countWhile(returns.length, (at) => (returns[at] as number) < offset);
  const splices = sorted.map((one) => ({
    start: shifted(one.from),
    end: shifted(one.to),
    text: withLineFeeds(one.text),
  }));
  const request = { mode: "splice", basis: withLineFeeds(text), splices } as const;
  return { index, request, name, linkPath: path, target: path, asSent: path };
}

/** The edits that renames and imports need come first, since they are computed from the files as they are now. */
export async function expandEntries(context: Context, entries: EditEntry[]): Promise<ExpandedEntries> {
  const plain = entries.flatMap((entry, index) =>
    isRename(entry) ? [] : resolveEntry(entry, index, context.thread.cwd),
  );
  const moves = plain.filter((entry): entry is MoveEntry => "to" in entry && entry.to !== undefined);
  const mending = moves.filter(({ index }) => entries[index]?.update_imports);
  const [refactorings, failures]: [RefactoringReport[], FailedEntry[]] = [[], []];

  async function attempt(index: number, plan: () => Promise<RefactoringReport>): Promise<void> {
    try {
      const refactoring = await plan();
      refuseForbidden(context, refactoring);
      refactorings.push(refactoring);
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof ServerFailure)) throw error;
      const isPlain = error instanceof Refusal || error instanceof ServerRefusal;
      const message = isPlain ? error.message : `A rename needs a language server, but ${error.message}.`;
      failures.push({ index, name: entries[index]?.file_path ?? "", message });
    }
  }
  for (const [index, entry] of entries.entries())
    if (isRename(entry)) await attempt(index, () => planRename(context, entry, index));
  if (mending[0]) await attempt(mending[0].index, () => planImports(context, mending));

  const all = refactorings.flatMap(({ index, replacements }) => replacements.map((one) => ({ ...one, index })));
  const splices = [...Map.groupBy(all, ({ document }) => document.path).values()].map((group) =>
    spliceEntry(context, group[0]?.index ?? 0, group),
  );
  const broken = await findBrokenImports(
    context,
    moves.filter((move) => !mending.includes(move)),
  );
  // Another entry may be the one that mends an importer.
  const edited = new Set(plain.flatMap((entry) => ("request" in entry && !entry.to ? [entry.target] : [])));
  const movedTo = new Map(moves.map(({ target, to }) => [target, to]));
  const isEdited = (path: string): boolean => edited.has(path) || edited.has(movedTo.get(path) ?? "");
  const afterMoves = <Located extends SourceRange>(places: Located[]): Located[] =>
    places.map((at) => ({
      ...at,
      document: { ...at.document, path: movedTo.get(at.document.path) ?? at.document.path },
    }));
  return {
    resolved: [...failures, ...splices, ...plain],
    refactorings: refactorings.map((one) => ({
      ...one,
      replacements: afterMoves(one.replacements),
      unchecked: afterMoves(one.unchecked),
    })),
    brokenImports: afterMoves(broken.filter(({ document }) => !isEdited(document.path))),
  };
}
