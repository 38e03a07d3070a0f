// Takes changes back. An undo is a change like any other, so it is all or nothing and can itself be undone.
import { messageOf, Refusal } from "../runtime/refusal.ts";
import { isInside } from "../workspace/paths.ts";
import { lostSteps } from "./attribution/outcome.ts";
import { isFileKey, isIntact, keepFile } from "./file-store.ts";
import { describeGit } from "./git/changes.ts";
import { type GitPlan, planGitUndo } from "./git/plan.ts";
import {
  type Author,
  type Caveat,
  contentOf,
  notableSteps,
  type Sample,
  type StepGroup,
  sampleOf,
  summarize,
} from "./history/change.ts";
import { type ChangeList, hasChange, headingsAfter, type StoredChange, withSteps } from "./history/history.ts";
import { commit, lockFiles } from "./history/journal.ts";
import { resolveStep } from "./history/resolve.ts";
import { planReversal, type Reversal } from "./history/reversal.ts";
import { type NetStep, type StepFilter, type StepSelection, selectSteps } from "./history/selection.ts";
import { shown } from "./names.ts";
import {
  conflictProblem,
  databaseProblem,
  laterWork,
  onlyCopies,
  type UndoProblem,
  unsureProblem,
} from "./problems.ts";

export type { ChangeList, UndoProblem };

export interface UndoDone {
  /** Absent after a dry run. */
  undoId?: string;
  summary: StepGroup[];
  git?: string;
  /** Every path that was written, other than those in git folders. */
  paths: string[];
  merged: Sample;
  /** What came later and stays, with the folders that hold it. */
  leftInPlace: Sample;
  /** What a range passed over, because it is unsure or another thread's. */
  leftAlone: Sample;
  caveats: Caveat[];
}

export type UndoResult = { done: UndoDone; problem?: undefined } | { done?: undefined; problem: UndoProblem };

export interface UndoOptions extends StepFilter {
  /** Gets the paths and git folders to restore, before any is locked. It throws to forbid the undo. */
  permit?(paths: string[]): void | Promise<void>;
  dryRun?: boolean;
}

/** `first` and every later change that touched its workspace. */
export function rangeFrom(first: StoredChange, principal?: string): ChangeList {
  const isRelated = ({ workspace, steps, git = [] }: StoredChange): boolean =>
    workspace === first.workspace ||
    steps.some(({ path }) => isInside(path, first.workspace)) ||
    git.some(({ gitDir }) => isInside(gitDir, first.workspace));
  const later = headingsAfter(first.seq).filter(
    (change) => !change.pending && (principal ?? change.principal) === change.principal,
  );
  return [first, ...later.map(withSteps).filter(isRelated)];
}

/** A `.git` that turned from a folder into a file, or back, has a step on each side. */
function withGitSteps(steps: NetStep[], git: GitPlan): NetStep[] {
  const all = new Map(steps.map((step) => [step.path, step]));
  for (const { path, before, after } of git.steps) {
    const own = all.get(path);
    const step = { path, before: before ?? own?.before, after: after ?? own?.after, replaced: true, inGit: true };
    all.set(path, { ...step, parts: [step] });
  }
  return [...all.values()];
}

/** What one undo is about. */
interface UndoTask {
  changes: ChangeList;
  selection: StepSelection;
  git: GitPlan;
  /** The selected steps, and those in git folders. */
  steps: NetStep[];
  /** The caller has named the paths, or asked for a range, which leaves unsure ones alone. */
  acceptsUnsure: boolean;
}

/** Call this with the files locked. Where there are several problems, the one to mend first is given. */
async function planUndo({ changes, selection, git, steps, acceptsUnsure }: UndoTask): Promise<Reversal | UndoProblem> {
  if (git.obstacles.length) return { kind: "git", obstacles: git.obstacles };
  const database = await databaseProblem(changes, selection);
  if (database?.kind === "open database") return database;
  const lost = lostSteps(selection.steps).map(({ path }) => path);
  if (lost.length) return { kind: "lost", paths: sampleOf(lost) };
  const plan = await planReversal(steps, resolveStep);
  // An edit made its folders only for its own files, so they stay for whatever else has come into them.
  const hasCommand = changes.some(({ kind }) => kind === "command");
  const added = hasCommand ? await laterWork(plan.occupants, selection, changes[0].workspace) : [];
  const conflicts = [...plan.conflicts, ...added];
  if (conflicts.length || git.conflicts.length) return conflictProblem(changes, conflicts, git);
  if (!plan.steps.length) return { kind: "nothing to undo", leftAlone: sampleOf(selection.leftAlone) };
  if (database) return database;
  const onlyCopy = await onlyCopies(selection, plan);
  if (onlyCopy.length) return { kind: "only copy", paths: sampleOf(onlyCopy) };
  return (acceptsUnsure ? undefined : unsureProblem(changes, plan, git)) ?? plan;
}

function describePlan({ changes, selection, git }: UndoTask, plan: Reversal): UndoDone {
  const fileSteps = plan.steps.filter(({ inGit }) => !inGit);
  const caveats = changes.flatMap((change) => change.caveats ?? []);
  return {
    summary: summarize(fileSteps, changes[0].workspace),
    git: describeGit(git.changes) || undefined,
    paths: fileSteps.map(({ path }) => path),
    merged: sampleOf(plan.merged),
    leftInPlace: sampleOf(plan.occupants),
    leftAlone: sampleOf(selection.leftAlone),
    caveats: caveats.filter(({ kind }) => kind !== "keeps" && kind !== "lost" && kind !== "moved in"),
  };
}

/**
 * Keeps the large files that the undo removes, so that it can be undone, and gives their keys. They are about to go, so
 * a hard link will do.
 */
async function keepLargeFiles({ steps, seen }: Reversal, workspace: string): Promise<string[]> {
  const keys: string[] = [];
  for (const { path, before, after, inGit } of steps) {
    const [key, stats] = [contentOf(before), seen.get(path)];
    if (!before || !stats || !key || !isFileKey(key) || inGit || key === contentOf(after)) continue;
    before.data = await keepFile(path, stats, { link: true }).catch((error) => {
      const cause = `Could not save ${shown(path, workspace)} before replacing it: ${messageOf(error)}.`;
      throw new Refusal(`${cause} Nothing was changed. Fix that and try again.`);
    });
    keys.push(before.data);
  }
  return keys;
}

/** Gives the undo's own id. */
async function writeUndo({ changes, git }: UndoTask, plan: Reversal, { principal, threadId }: Author): Promise<string> {
  const [{ id, workspace }] = changes;
  for (const [hash, bytes] of git.contents) plan.contents.set(hash, bytes);
  const keptKeys = await keepLargeFiles(plan, workspace);
  const title = changes.length > 1 ? `${changes.length} changes, back to before ${id}` : id;
  const draft = {
    principal,
    threadId,
    workspace,
    title,
    startedAt: Date.now(),
    git: git.changes.length ? git.changes : undefined,
  };
  const checkNotTrimmed = (): void => {
    const isWhole = changes.every((change) => hasChange(change.id)) && keptKeys.every(isIntact);
    if (!isWhole) throw new Error("it was trimmed just now");
  };
  return (await commit({ ...draft, kind: "undo" }, plan, checkNotTrimmed)).id;
}

/** Takes back `changes` in one step. It throws a `Refusal` if a file or the store cannot be written. */
export async function undoChanges(changes: ChangeList, author: Author, options: UndoOptions = {}): Promise<UndoResult> {
  const selection = selectSteps(changes, options);
  if (selection.untouched.length) return { problem: { kind: "not touched", paths: sampleOf(selection.untouched) } };
  const gitDirs = new Set(selection.git.map(({ gitDir }) => gitDir));
  await options.permit?.([...notableSteps(selection.steps).map(({ path }) => path), ...gitDirs]);
  // Git is planned before the locks are taken, since its plan names the files to lock. A file that changes in between
  // is then a conflict.
  const git = await planGitUndo(selection.git, selection.others.length > 0);
  const steps = withGitSteps(selection.steps, git);
  const task = { changes, selection, git, steps, acceptsUnsure: Boolean(options.paths || options.isRange) };
  const paths = steps.map(({ path }) => path);
  return lockFiles(paths, async () => {
    const plan = await planUndo(task);
    if ("kind" in plan) return { problem: plan };
    const done = describePlan(task, plan);
    return { done: options.dryRun ? done : { ...done, undoId: await writeUndo(task, plan, author) } };
  });
}
