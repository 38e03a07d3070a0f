// The ways in which an undo could do harm, and the checks that find them before anything is written.
import { isInside } from "../workspace/paths.ts";
import { lostSteps } from "./attribution/outcome.ts";
import type { GitPlan } from "./git/plan.ts";
import { contentOf, isFolder, notableSteps, type Sample, sampleOf, type UnsureReason } from "./history/change.ts";
import { databaseFinder, filesOfDatabase, isSharedMemory, wasSqlite } from "./history/databases.ts";
import { type ChangeList, headingsAfter, stepsOf } from "./history/history.ts";
import { hasContentOf, type Reversal } from "./history/reversal.ts";
import type { NetStep, StepSelection } from "./history/selection.ts";
import { changedSince, lstatOf } from "./inspect.ts";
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

/** A regenerable folder or a pipe only keeps its folder from being removed. Anything else in it is later work. */
export async function laterWork(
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

export function conflictProblem(changes: ChangeList, paths: string[], git: GitPlan): UndoProblem {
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
export async function databaseProblem(
  changes: ChangeList,
  { steps, others }: StepSelection,
): Promise<UndoProblem | undefined> {
  const databaseOf = databaseFinder(new Set([...steps, ...others].map(({ path }) => path)));
  const files = steps.filter(({ before, after }) => !isFolder(before ?? after));
  const databases = Map.groupBy(
    files,
    ({ path, before }) => databaseOf(path) ?? (wasSqlite(before) ? path : undefined),
  );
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

/** The selected files that hold what an unselected path had before, as `a.bak` does once `a` has been written anew. */
async function backupsOfOthers({ steps, others }: StepSelection): Promise<Set<NetStep>> {
  const staying = new Set([...others.map(({ after }) => after), ...steps.map(({ before }) => before)].map(contentOf));
  const replaced = others.filter(({ before }) => before?.size && !staying.has(contentOf(before)));
  const byContent = new Map(replaced.map((step) => [contentOf(step.before), step]));
  const byPath = new Map(replaced.map((step) => [step.path, step]));
  const backups = new Set<NetStep>();
  for (const step of replaced.length ? steps : []) {
    const source = byPath.get(step.movedFrom ?? "") ?? byContent.get(contentOf(step.after));
    // An earlier undo may have restored the source.
    if (source && !(await hasContentOf(source.path, source.before))) backups.add(step);
  }
  return backups;
}

/**
 * A file that came from elsewhere or from a path that stays, or an archive of a file that was not saved, such as
 * `a.csv.gz`.
 */
export async function onlyCopies(selection: StepSelection, plan: Reversal): Promise<string[]> {
  const { steps, others } = selection;
  const backups = await backupsOfOthers(selection);
  const overwritten = new Set(plan.steps.filter(({ before }) => before).map(({ path }) => path));
  const unsaved = lostSteps(others).filter(({ after }) => !after);
  const isOnlyCopy = ({ path, movedIn, before }: NetStep): boolean =>
    Boolean(movedIn) || (!before && unsaved.some((source) => path.startsWith(`${source.path}.`)));
  return steps
    .filter((step) => overwritten.has(step.path) && (isOnlyCopy(step) || backups.has(step)))
    .map(({ path }) => path);
}

/** Bringing a deleted file back harms nobody, so only what would be overwritten or removed needs to be named. */
export function unsureProblem([{ unsure }]: ChangeList, plan: Reversal, git: GitPlan): UndoProblem | undefined {
  const files = notableSteps(plan.steps.filter(({ inGit }) => !inGit)).filter(({ before }) => before);
  const paths = [
    ...files.map(({ path }) => path),
    ...git.changes.filter(({ before }) => before).map(({ gitDir }) => gitDir),
  ];
  return unsure && paths.length ? { kind: "unsure", reason: unsure, paths: sampleOf(paths) } : undefined;
}
