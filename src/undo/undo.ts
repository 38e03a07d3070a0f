// Takes changes back. An undo is a change like any other, so it is all or nothing and can be undone.
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import { isInside } from "../workspace/paths.ts";
import { type Author, isFolder } from "./history/change.ts";
import { changesAfter, findChange, hasChange, type Recorded } from "./history/history.ts";
import { commit, lockFiles } from "./history/journal.ts";
import { LIMITS } from "./history/limits.ts";
import { asLeft, planReversal, type Reversal } from "./history/reversal.ts";
import { selectSteps } from "./history/selection.ts";
import { listPaths, notable, summarize } from "./history/summary.ts";
import { inspect, statsOf } from "./inspect.ts";
import { CHECKPOINT_BYTES, folderTest } from "./snapshot/scope.ts";

interface UndoOptions {
  /** Gets the paths to restore, but for folders that only come or go with them, before any is locked. Throws to veto. */
  permit?(paths: string[]): void | Promise<void>;
  dryRun?: boolean;
}

interface Undone {
  /** The whole reply. */
  text: string;
  undoId?: string;
  paths: string[];
}

const NAMED = 20;

export function unknownId(id: string): Refusal {
  return new Refusal(
    `There is no change with the undo id ${brief(id, 40)}. Use an undo_id from an earlier reply; they are kept for ` +
      `${LIMITS.days} days, or until newer changes fill the store (${LIMITS.bytes / 2 ** 30} GiB). \`belay undo\` lists them.`,
  );
}

/** Ignored folders and large files were never promised, so they only keep their folder from being removed. */
async function laterWork(strangers: string[], workspace: string): Promise<string[]> {
  if (!strangers.length) return [];
  const ignored = await folderTest(workspace);
  return strangers.filter((path) => {
    const stats = statsOf(path);
    const entry = stats && inspect(path, stats, CHECKPOINT_BYTES).entry;
    if (!entry || entry.kind === "skipped" || !isInside(path, workspace)) return false;
    return !(isFolder(entry) && ignored(path));
  });
}

function conflictRefusal(
  conflicts: string[],
  changes: [Recorded, ...Recorded[]],
  title: string,
  folder: string,
): Refusal {
  const [first] = changes;
  const blocked = new Set(conflicts);
  const later = changesAfter(first.seq)
    .filter(({ id, principal }) => principal === first.principal && !changes.some((change) => change.id === id))
    .filter(({ steps }) => steps.some(({ path }) => blocked.has(path)));
  const ids = later.map(({ id }) => id).reverse();
  const advice = ids.length ? `Undo the later changes first (${listPaths(ids, "")}), or the` : "The";
  return new Refusal(
    `Cannot undo ${title}: it would lose later changes to ${listPaths(conflicts, folder, NAMED)}. Nothing was changed. ` +
      `${advice} person can restore other files alone with \`belay undo ${first.id} --path <file>\`.`,
  );
}

function keptLine({ strangers }: Reversal, folder: string): string[] {
  return strangers.length ? [`Left in place, with their folders: ${listPaths(strangers, folder)}`] : [];
}

/** Takes back `changes`, given oldest first, in one step. `only` narrows that to some files and folders. */
export async function undoChanges(
  changes: [Recorded, ...Recorded[]],
  author: Author,
  options: UndoOptions & { only?: string[] } = {},
): Promise<Undone> {
  const { only, dryRun } = options;
  const [first] = changes;
  const title = changes.length > 1 ? `${changes.length} changes, back to before ${first.id}` : first.id;
  const { steps, conflicts: between } = selectSteps(changes, only);
  const paths = steps.map(({ path }) => path);
  await options.permit?.(notable(steps).map(({ path }) => path));

  return lockFiles(paths, async () => {
    const plan = await planReversal(steps, asLeft);
    // An edit's folders came only to hold its files, and stay for whatever else has moved in.
    const added = changes.every(({ kind }) => kind !== "command")
      ? []
      : await laterWork(plan.strangers, first.workspace);
    const conflicts = [...new Set([...between, ...plan.conflicts, ...added])];
    if (conflicts.length) throw conflictRefusal(conflicts, changes, title, author.workspace);
    if (!plan.steps.length)
      throw new Refusal(`Nothing to undo: the files are already as they were before ${first.id}.`);
    const lines = [`${title}: ${summarize(plan.steps, author.workspace, "undo")}`, ...keptLine(plan, author.workspace)];
    lines.push(...new Set(changes.flatMap(({ caveat }) => caveat || [])));
    const touched = plan.steps.map(({ path }) => path);
    if (dryRun) return { text: `Would undo ${lines.join("\n")}`, paths: touched };
    const draft = { ...author, workspace: first.workspace, kind: "undo" as const, title, startedAt: Date.now() };
    const undoId = await commit(draft, plan, () => {
      // The store may have been trimmed since the changes were read, and their content with them.
      for (const { id } of changes) if (!hasChange(id)) throw unknownId(id);
    });
    return { text: `Undid ${lines.join("\n")}\nundo_id = ${undoId}`, undoId, paths: touched };
  });
}

export async function undoChange(id: string, author: Author, options: UndoOptions = {}): Promise<Undone> {
  const change = findChange(id.trim());
  if (change?.principal !== author.principal) throw unknownId(id);
  return undoChanges([change], author, options);
}
