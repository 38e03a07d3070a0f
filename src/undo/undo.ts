// Takes changes back. An undo is a change like any other, so it is all or nothing and can itself be undone.
import { isInside } from "../workspace/paths.ts";
import { lostSteps } from "./attribution/outcome.ts";
import { isFileKey, keepFile } from "./file-store.ts";
import { describeGit } from "./git/changes.ts";
import { type GitPlan, planGitUndo } from "./git/plan.ts";
import {
  type Author,
  type Caveat,
  contentOf,
  isFolder,
  notableSteps,
  type PathEntry,
  type Sample,
  type StepGroup,
  same,
  sameAttributes,
  sampleOf,
  summarize,
  type UnsureReason,
} from "./history/change.ts";
import { databaseFinder, filesOfDatabase, isSharedMemory } from "./history/databases.ts";
import { hasChange, headingsAfter, type StoredChange, stepsOf, withSteps } from "./history/history.ts";
import { commit, lockFiles } from "./history/journal.ts";
import { mergeText } from "./history/merge.ts";
import { hasContentOf, planReversal, type Resolution, type Reversal } from "./history/reversal.ts";
import { type NetStep, type StepFilter, type StepSelection, selectSteps } from "./history/selection.ts";
import { getContent, hasContent, hashOf } from "./history/store.ts";
import { changedSince, type FileState, lstatOf } from "./inspect.ts";
import { findUser } from "./open-files.ts";
import { folderClassifier } from "./snapshot/scope.ts";

/** Why an undo was refused. Nothing has been changed. */
export type UndoProblem =
  | { kind: "unknown id"; id: string }
  | { kind: "not touched"; paths: Sample }
  | { kind: "nothing to undo"; leftAlone: Sample }
  /** `laterIds` are the changes to undo first, newest first. */
  | { kind: "conflict"; paths: Sample; git: string[]; laterIds: string[] }
  | { kind: "lost"; paths: Sample }
  | { kind: "only copy"; paths: Sample }
  | { kind: "part of a database"; database: string; paths: Sample }
  | { kind: "open database"; path: string; pid: number; program: string }
  | { kind: "unsure"; reason: UnsureReason; paths: Sample }
  | { kind: "git"; obstacles: string[] };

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

/** The changes, oldest first. */
export type ChangeList = [StoredChange, ...StoredChange[]];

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

/** The value that keeps both the undo's change from `base` to `wanted` and a later one from `base` to `now`. */
function mergeValue<Value>(base: Value, wanted: Value, now: Value): { value: Value } | undefined {
  if (wanted === base || wanted === now) return { value: now };
  return now === base ? { value: wanted } : undefined;
}

/** Takes one part back from a file that has changed since. */
function mergeFile(before: PathEntry, after: PathEntry, { target: now, bytes }: Resolution): Resolution | undefined {
  if (now?.kind !== "file") return undefined;
  const mode = mergeValue(after.mode ?? now.mode, before.mode ?? now.mode, now.mode);
  const data = mergeValue(after.data, before.data, now.data);
  if (!mode) return undefined;
  const target = { ...now, mode: mode.value };
  if (data)
    return data.value === now.data ? { target, bytes } : { target: { ...target, data: data.value, size: before.size } };
  const isReadable = ({ data: hash }: PathEntry): boolean => !isFileKey(hash) && hasContent(hash);
  if (!isReadable(before) || !isReadable(after) || !(bytes || isReadable(now))) return undefined;
  const merged = mergeText(getContent(after.data), getContent(before.data), bytes ?? getContent(now.data));
  return merged && { target: { ...target, data: hashOf(merged), size: merged.length }, bytes: merged };
}

function resolveStep(step: NetStep, now: PathEntry | undefined, state?: FileState): Resolution | undefined {
  // The attributes stay as they are now, unless the change itself altered them.
  const keepsAttributes = now && step.before?.kind === now.kind && sameAttributes(step.before, step.after);
  const withAttributes = (target: PathEntry | undefined): PathEntry | undefined =>
    target && { ...target, attributes: keepsAttributes ? now.attributes : step.before?.attributes };
  // A file that was moved in may have been moved on by the person, as a refusal asks them to.
  const isFree = (step.movedIn && !now) || (isSharedMemory(step.path) && !step.inGit);
  if (same(step.before, now) || isFree) return { target: withAttributes(step.before) };
  let resolution: Resolution | undefined = { target: now, bytes: state?.bytes };
  for (const { before, after } of step.parts.toReversed()) {
    if (same(after, resolution.target)) resolution = { target: before };
    else if (same(before, resolution.target)) continue;
    else if (before?.kind !== "file" || after?.kind !== "file" || step.inGit) return undefined;
    else resolution = mergeFile(before, after, resolution);
    if (!resolution) return undefined;
  }
  return { ...resolution, target: withAttributes(resolution.target) };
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

/** A regenerable folder or a pipe only keeps its folder from being removed. Anything else in it is later work. */
async function laterWork(
  occupants: string[],
  { leftAlone, others }: StepSelection,
  workspace: string,
): Promise<string[]> {
  const classify = folderClassifier(workspace);
  const unselected = new Set([...leftAlone, ...others.map(({ path }) => path)]);
  const work: string[] = [];
  for (const path of occupants) {
    const stats = isInside(path, workspace) && !unselected.has(path) ? lstatOf(path) : undefined;
    const isWork = stats?.isDirectory()
      ? (await classify(path)) !== "regenerable"
      : stats?.isFile() || stats?.isSymbolicLink();
    if (isWork) work.push(path);
  }
  return work;
}

function conflictProblem(changes: ChangeList, paths: string[], git: GitPlan): UndoProblem {
  const [first] = changes;
  const blocked = new Set([...paths, ...git.conflicts.map(({ gitDir }) => gitDir)]);
  const later = headingsAfter(first.seq)
    .filter(({ id, principal }) => principal === first.principal && !changes.some((change) => change.id === id))
    .filter(
      (change) =>
        change.git?.some(({ gitDir }) => blocked.has(gitDir)) ||
        stepsOf(change.seq).some(({ path }) => blocked.has(path)),
    );
  const laterIds = later.map(({ id }) => id).reverse();
  return { kind: "conflict", paths: sampleOf(paths), git: git.conflicts.map(({ what }) => what), laterIds };
}

/** A database is restored only whole, and only while no program has it open. */
async function databaseProblem(
  changes: ChangeList,
  { steps, others }: StepSelection,
): Promise<UndoProblem | undefined> {
  const databaseOf = databaseFinder(new Set([...steps, ...others].map(({ path }) => path)));
  const files = steps.filter(({ before, after }) => !isFolder(before ?? after));
  const databases = Map.groupBy(files, ({ path }) => databaseOf(path));
  databases.delete(undefined);
  const members = [...databases].flatMap(([database = "", own]) => [
    ...filesOfDatabase(database),
    ...own.map(({ path }) => path),
  ]);
  const user = members.length ? await findUser(members) : undefined;
  if (user) return { kind: "open database", ...user };
  // For each path the earliest record counts, since the undo goes back to that time.
  const recorded = changes.flatMap((change) => change.steps.flatMap((step) => Object.entries(step.companions ?? {})));
  const companions = new Map(recorded.reverse());
  for (const [database = "", own] of databases) {
    const selected = new Set(own.map(({ path }) => path));
    const missing = others
      .map(({ path }) => path)
      .filter((path) => !isSharedMemory(path) && databaseOf(path) === database);
    for (const path of filesOfDatabase(database)) {
      if (selected.has(path) || missing.includes(path) || isSharedMemory(path) || !lstatOf(path)?.size) continue;
      const isAsItWas = !changedSince(path, changes[0].startedAt) || (await hasContentOf(path, companions.get(path)));
      if (!isAsItWas) missing.push(path);
    }
    if (missing.length) return { kind: "part of a database", database, paths: sampleOf(missing) };
  }
  return undefined;
}

/** A file that came from elsewhere, or an archive of a file that was not saved, such as `a.csv.gz`. */
function onlyCopies({ steps, others }: StepSelection, plan: Reversal): string[] {
  const overwritten = new Set(plan.steps.filter(({ before }) => before).map(({ path }) => path));
  const unsaved = lostSteps(others).filter(({ after }) => !after);
  const isOnlyCopy = ({ path, movedIn, before }: NetStep): boolean =>
    Boolean(movedIn) || (!before && unsaved.some((source) => path.startsWith(`${source.path}.`)));
  return steps.filter((step) => overwritten.has(step.path) && isOnlyCopy(step)).map(({ path }) => path);
}

/** Bringing a deleted file back harms nobody, so only what would be overwritten or removed needs to be named. */
function unsureProblem([{ unsure }]: ChangeList, plan: Reversal, git: GitPlan): UndoProblem | undefined {
  const files = notableSteps(plan.steps.filter(({ inGit }) => !inGit)).filter(({ before }) => before);
  const paths = [
    ...files.map(({ path }) => path),
    ...git.changes.filter(({ before }) => before).map(({ gitDir }) => gitDir),
  ];
  return unsure && paths.length ? { kind: "unsure", reason: unsure, paths: sampleOf(paths) } : undefined;
}

/** The undo can be undone only if the large files that it removes are kept. They are about to go, so a link will do. */
async function keepLargeFiles({ steps, seen }: Reversal): Promise<void> {
  for (const { path, before, after, inGit } of steps) {
    const [key, stats] = [contentOf(before), seen.get(path)];
    if (!before || !stats || !key || !isFileKey(key) || inGit || key === contentOf(after)) continue;
    before.data = await keepFile(path, stats, { link: true });
  }
}

/** Takes back `changes` in one step. It throws a `Refusal` if a file or the store cannot be written. */
export async function undoChanges(changes: ChangeList, author: Author, options: UndoOptions = {}): Promise<UndoResult> {
  const [first] = changes;
  const selection = selectSteps(changes, options);
  if (selection.untouched.length) return { problem: { kind: "not touched", paths: sampleOf(selection.untouched) } };
  const gitDirs = [...new Set(selection.git.map(({ gitDir }) => gitDir))];
  await options.permit?.([...notableSteps(selection.steps).map(({ path }) => path), ...gitDirs]);

  // The git plan gives the files to lock. The locks keep out only other undos, and `apply` notices any other writer.
  const git = await planGitUndo(selection.git);
  const steps = withGitSteps(selection.steps, git);
  return lockFiles(
    steps.map(({ path }) => path),
    async (): Promise<UndoResult> => {
      if (git.obstacles.length) return { problem: { kind: "git", obstacles: git.obstacles } };
      const databaseTrouble = await databaseProblem(changes, selection);
      if (databaseTrouble?.kind === "open database") return { problem: databaseTrouble };
      const lost = lostSteps(selection.steps).map(({ path }) => path);
      if (lost.length) return { problem: { kind: "lost", paths: sampleOf(lost) } };
      const plan = await planReversal(steps, resolveStep);
      // An edit made its folders only for its own files, so they stay for whatever else has come into them.
      const hasCommand = changes.some(({ kind }) => kind === "command");
      const conflicts = [
        ...plan.conflicts,
        ...(hasCommand ? await laterWork(plan.occupants, selection, first.workspace) : []),
      ];
      if (conflicts.length || git.conflicts.length) return { problem: conflictProblem(changes, conflicts, git) };
      const leftAlone = sampleOf(selection.leftAlone);
      if (!plan.steps.length) return { problem: { kind: "nothing to undo", leftAlone } };
      const onlyCopy = onlyCopies(selection, plan);
      const problem =
        databaseTrouble ??
        (onlyCopy.length ? { kind: "only copy" as const, paths: sampleOf(onlyCopy) } : undefined) ??
        (options.paths || options.isRange ? undefined : unsureProblem(changes, plan, git));
      if (problem) return { problem };

      const fileSteps = plan.steps.filter(({ inGit }) => !inGit);
      const caveats = changes.flatMap((change) => change.caveats ?? []);
      const done: UndoDone = {
        summary: summarize(fileSteps, first.workspace),
        git: git.changes.length ? describeGit(git.changes) : undefined,
        paths: fileSteps.map(({ path }) => path),
        merged: sampleOf(plan.merged),
        leftInPlace: sampleOf(plan.occupants),
        leftAlone,
        caveats: caveats.filter(({ kind }) => kind !== "keeps" && kind !== "lost" && kind !== "moved in"),
      };
      if (options.dryRun) return { done };
      for (const [hash, bytes] of git.contents) plan.contents.set(hash, bytes);
      await keepLargeFiles(plan);
      const title = changes.length > 1 ? `${changes.length} changes, back to before ${first.id}` : first.id;
      const { principal, threadId } = author;
      const draft = { principal, threadId, workspace: first.workspace, title, startedAt: Date.now() };
      const { id } = await commit(
        { ...draft, kind: "undo", git: git.changes.length ? git.changes : undefined },
        plan,
        () => {
          // The store may have been trimmed since the changes were read, and their content with them.
          if (!changes.every((change) => hasChange(change.id))) throw new Error("the change has just expired");
        },
      );
      return { done: { ...done, undoId: id } };
    },
  );
}
