// Finds the imports that moving files breaks, and plans the edits that mend them.
import { importFinders, isImportable } from "../../code/imports/finders.ts";
import type { BrokenImport, FileMoves } from "../../code/imports/moves.ts";
import { overlaps, type Refactoring, type Replacement, type SourceRange, uriOf } from "../../code/servers/document.ts";
import { replacementsIn } from "../../code/servers/rename.ts";
import { ask, ServerFailure, showDocument } from "../../code/servers/server.ts";
import { extensionOrScript, type SourceTree, WorkspaceTooLarge } from "../../code/servers/sources.ts";
import { serverConfig } from "../../code/servers/table.ts";
import { openFiles } from "../../code/servers/uses.ts";
import type { ResolvedEntry } from "../../files/edit/request.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { isInside } from "../../workspace/paths.ts";
import { isDirectory, statsOf } from "../../workspace/plain-file.ts";
import type { Context } from "../context.ts";
import { chooseServer } from "./launch.ts";
import { currentTree, withServer } from "./pool.ts";

export type MoveEntry = ResolvedEntry & { to: string };

export interface BrokenImports {
  places: SourceRange[];
  /** Why there may be more. */
  gap?: string;
}

async function importsOf(
  tree: SourceTree,
  moves: MoveEntry[],
  limit: TimeLimit,
): Promise<{ found: BrokenImport[]; isComplete: boolean }> {
  const files: FileMoves = {
    moves: new Map(moves.map(({ target, to }) => [target, to])),
    existed: (path) => statsOf(path)?.isFile() ?? false,
  };
  const finderFor = importFinders(files);
  const found: BrokenImport[] = [];
  const sources = [...tree.files].sort(([, a], [, b]) => Number(a.ignored) - Number(b.ignored));
  async function search([path, { ignored }]: (typeof sources)[number]): Promise<void> {
    const find = finderFor(await extensionOrScript(tree, path));
    const document = find && (await tree.read(path));
    // A file that git ignores may be a build's output, so its imports are listed and not changed.
    const isKept = ignored && !files.moves.has(path);
    for (const one of (document && find?.(document)) ?? []) found.push(isKept ? { ...one, text: undefined } : one);
  }
  return { found, isComplete: (await forEachYielding(sources, search, limit)) === sources.length };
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
    openFiles(
      server,
      suspects.map(({ document }) => document),
    );
    const files = [{ oldUri: uriOf(move.target), newUri: uriOf(move.to) }];
    return replacementsIn(server, await ask(server, "workspace/willRenameFiles", { files }, limit));
  });
}

const mayBeImported = (moves: MoveEntry[]): boolean => moves.some(({ target }) => isImportable(target));

export async function planImports(context: Context, moves: MoveEntry[], limit: TimeLimit): Promise<Refactoring> {
  const folder = moves.find(({ target }) => isDirectory(target));
  if (folder) throw new Refusal(`${folder.name} is a folder. Give a move for each of its files, all in one call.`);
  const outside = moves.find(({ target }) => !isInside(target, context.thread.workspace));
  const unknown = outside ?? (mayBeImported(moves) ? undefined : moves[0]);
  if (unknown)
    throw new Refusal(
      `The imports of ${unknown.name} cannot be updated: that needs a source file in the workspace. Move it without update_imports.`,
    );
  const tree = await currentTree(context, serverConfig(), limit);
  const { found } = await importsOf(tree, moves, { ...limit, deadline: Infinity });
  const replacements = found.filter((one): one is Replacement => one.text !== undefined);
  const suspects = found.filter(({ text }) => text === undefined);
  const isIgnored = ({ document }: SourceRange): boolean => tree.files.get(document.path)?.ignored ?? false;
  const forServer = suspects.filter((at) => !isIgnored(at));
  for (const move of forServer.length ? moves : []) {
    const more = await serverImports(context, tree, move, forServer, limit).catch((error) => {
      if (error instanceof ServerFailure) return [];
      throw error;
    });
    replacements.push(...more.filter((one) => !isIgnored(one) && !replacements.some((other) => overlaps(one, other))));
  }
  return { replacements, unchecked: suspects.filter((at) => !replacements.some((other) => overlaps(at, other))) };
}

/** For moves without `update_imports`, which go ahead whatever this finds. */
export async function findBrokenImports(
  context: Context,
  moves: MoveEntry[],
  limit: TimeLimit,
): Promise<BrokenImports> {
  const inside = moves.filter(({ target }) => isInside(target, context.thread.workspace));
  if (!mayBeImported(inside)) return { places: [] };
  try {
    const { found, isComplete } = await importsOf(await currentTree(context, serverConfig(), limit), inside, limit);
    return { places: found, gap: isComplete ? undefined : "time ran out" };
  } catch (error) {
    if (error instanceof WorkspaceTooLarge) return { places: [], gap: "the workspace is too large" };
    if (error instanceof Refusal) return { places: [], gap: error.message.replace(/\.$/, "") };
    throw error;
  }
}
