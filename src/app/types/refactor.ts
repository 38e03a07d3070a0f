// Turns the entries of EditFiles that rename a symbol or update imports into plain edits of each file, which then take
// the usual path: permissions, locks, encodings and the journal.
import { overlaps, type Refactoring, type Replacement, type SourceRange } from "../../code/servers/document.ts";
import { ServerFailure, ServerRefusal } from "../../code/servers/server.ts";
import type { FailedEntry } from "../../files/edit/failure.ts";
import { type EditEntry, isRename, type ResolvedEntry, resolveEntry } from "../../files/edit/request.ts";
import { withLineFeeds } from "../../files/lines.ts";
import { countWhile } from "../../runtime/collections.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Context } from "../context.ts";
import { type BrokenImports, findBrokenImports, type MoveEntry, planImports } from "./moves.ts";
import { type PlannedRename, planRename, refuseForbidden } from "./rename.ts";

export interface RefactoringReport extends Refactoring {
  /** The position in the call of the entry that asked for it. */
  index: number;
  /** Absent for imports. */
  renamed?: PlannedRename["renamed"];
}

export interface ExpandedEntries {
  resolved: (ResolvedEntry | FailedEntry)[];
  refactorings: RefactoringReport[];
  /** The imports that moves without `update_imports` break. */
  brokenImports: BrokenImports;
}

/** A rename is worth a longer wait than a question, and most clients give up after a minute. */
const WAIT_SECONDS = 45;
/** A plain move waits no longer than this to learn which imports it breaks. */
const PLAIN_MOVE_MS = 3000;

const limitOf = ({ settings, signal }: Context, ms = 1000 * WAIT_SECONDS): TimeLimit => ({
  deadline: performance.now() + Math.min(ms, 1000 * settings.maxWaitSeconds),
  signal,
});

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

  async function attempt(index: number, plan: (limit: TimeLimit) => Promise<Refactoring>): Promise<void> {
    try {
      const refactoring = await plan(limitOf(context));
      refuseForbidden(context, refactoring);
      refactorings.push({ ...refactoring, index });
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof ServerFailure)) throw error;
      const isPlain = error instanceof Refusal || error instanceof ServerRefusal;
      const message = isPlain ? error.message : `A rename needs a language server, but ${error.message}.`;
      failures.push({ index, name: entries[index]?.file_path ?? "", message });
    }
  }
  for (const [index, entry] of entries.entries())
    if (isRename(entry)) await attempt(index, (limit) => planRename(context, entry, limit));
  if (mending[0]) await attempt(mending[0].index, (limit) => planImports(context, mending, limit));

  const all = refactorings.flatMap(({ index, replacements }) => replacements.map((one) => ({ ...one, index })));
  const splices = [...Map.groupBy(all, ({ document }) => document.path).values()].map((group) =>
    spliceEntry(context, group[0]?.index ?? 0, group),
  );
  const broken = await findBrokenImports(
    context,
    moves.filter((move) => !mending.includes(move)),
    limitOf(context, PLAIN_MOVE_MS),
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
    brokenImports: { ...broken, places: afterMoves(broken.places.filter(({ document }) => !isEdited(document.path))) },
  };
}
