// Which steps an undo is about: those of one change or of several, for all paths or some.
import { basename } from "node:path";
import { isInside } from "../../workspace/paths.ts";
import type { GitChange } from "../git/changes.ts";
import { lstatOf } from "../inspect.ts";
import { foldersAbove } from "../names.ts";
import { byPath, chain, contentOf, identical, type PathEntry, type PathStep, same } from "./change.ts";
import { databaseFinder, filesOfDatabase } from "./databases.ts";
import type { StoredChange } from "./history.ts";

/** What several changes did to one path, from before the first to after the last. */
export interface NetStep extends PathStep {
  /** Oldest first. There is more than one where something else changed the path in between. */
  parts: PathStep[];
}

export interface StepFilter {
  /** Absolute paths of the files and folders to restore. A path that is named is restored even if it is unsure. */
  paths?: string[];
  except?: string[];
  /** The changes are a range, which passes over what may be someone else's work. */
  isRange?: boolean;
}

export interface StepSelection {
  steps: NetStep[];
  git: GitChange[];
  /** The steps of the changes that were not selected. */
  others: NetStep[];
  /** What a range passes over, because it is unsure or another thread's. */
  leftAlone: string[];
  /** Those of the filter's paths that the changes did not touch. */
  untouched: string[];
}

function addPart(parts: PathStep[], step: PathStep): void {
  const last = parts.pop();
  if (!last) parts.push(step);
  // Two servers whose commands start and end in the same instant may both have claimed it.
  else if (identical(last.before, step.before) && identical(last.after, step.after)) parts.push(last);
  else if (same(last.after, step.before)) parts.push(chain(last, step));
  // A long command is recorded at its end, and so after the edits that built on its work.
  else if (same(step.after, last.before)) parts.push(chain(step, last));
  else parts.push(last, step);
}

function netSteps(changes: StoredChange[]): NetStep[] {
  const partsByPath = new Map<string, PathStep[]>();
  for (const step of changes.flatMap(({ steps }) => steps)) {
    if (!partsByPath.has(step.path)) partsByPath.set(step.path, []);
    addPart(partsByPath.get(step.path) as PathStep[], step);
  }
  return [...partsByPath.values()]
    .map((parts) => ({ ...parts.reduce(chain), parts }))
    .filter(({ before, after }) => !identical(before, after) || before?.kind === "skipped");
}

/** The paths and git folders of a range's unsure changes and of other threads' changes, with their whole databases. */
function doubtfulPaths(changes: StoredChange[], steps: NetStep[]): Set<string> {
  const thread = changes[0]?.threadId;
  // The first release stored a person's undos without a thread.
  const doubtful = changes.filter(({ unsure, threadId }) => unsure || (threadId && threadId !== thread));
  const paths = new Set(doubtful.flatMap((change) => change.steps.map(({ path }) => path)));
  if (paths.size) {
    const databaseOf = databaseFinder(new Set(steps.map(({ path }) => path)));
    const databases = new Set([...paths].map(databaseOf).filter(Boolean));
    for (const { path } of databases.size ? steps : []) if (databases.has(databaseOf(path))) paths.add(path);
  }
  // A file that was moved away from such a path cannot go back there, so it stays where it is.
  for (const change of paths.size ? changes : []) {
    const displaced = new Set(
      change.steps.filter(({ path }) => paths.has(path)).map(({ before }) => contentOf(before)),
    );
    for (const { path, after, movedFrom = "" } of change.steps)
      if (paths.has(movedFrom) || (after?.size && displaced.has(contentOf(after)))) paths.add(path);
  }
  for (const { gitDir } of doubtful.flatMap(({ git }) => git ?? [])) paths.add(gitDir);
  return paths;
}

/** The unselected deletions from which a selected file was moved. Removing that file puts it back there. */
function sourcesOfMoves(selected: NetStep[], others: NetStep[]): NetStep[] {
  const arrived = new Set(selected.filter(({ after }) => after?.size !== 0).map(({ after }) => contentOf(after)));
  for (const { after } of others) arrived.delete(contentOf(after));
  for (const { before } of selected) arrived.delete(contentOf(before));
  arrived.delete(undefined);
  // A compressor adds an ending to the name, or takes one off, and deletes its input.
  const stemOf = (path: string): string => path.replace(/\.[^./]+$/, "");
  const created = new Set(selected.filter(({ before, after }) => !before && contentOf(after)).map(({ path }) => path));
  const stems = new Set([...created].map(stemOf));
  const origins = new Set(selected.map(({ movedFrom }) => movedFrom));
  // In a moved folder, symlinks, empty files and duplicates cannot be paired by content, so they are paired by name.
  const labelOf = (path: string, entry?: PathEntry): string =>
    `${entry?.kind === "link" ? "" : basename(path)} ${entry?.kind} ${entry?.data}`;
  const labels = new Set(selected.filter(({ before }) => !before).map(({ path, after }) => labelOf(path, after)));
  const isSource = ({ path, before }: NetStep): boolean =>
    arrived.delete(contentOf(before)) ||
    origins.has(path) ||
    labels.has(labelOf(path, before)) ||
    (before?.kind === "file" && (stems.has(path) || created.has(stemOf(path))));
  return others.filter((step) => !step.after && isSource(step));
}

/** A popped stash lives on only in the working files. If they are restored and git is not, the stash comes back too. */
function selectGit(changes: StoredChange[], isChosen: (gitDir: string) => boolean, steps: NetStep[]): GitChange[] {
  const paths = new Set(steps.map(({ path }) => path));
  return changes.flatMap((change) =>
    (change.git ?? []).flatMap((git) => {
      if (isChosen(git.gitDir)) return git;
      return git.dropsStashes && change.steps.some(({ path }) => paths.has(path)) ? { ...git, onlyStashes: true } : [];
    }),
  );
}

/** `changes` come oldest first. */
export function selectSteps(changes: StoredChange[], { paths, except = [], isRange }: StepFilter = {}): StepSelection {
  // Leaving a database out leaves its journals out too.
  const excluded = except.flatMap(filesOfDatabase);
  const all = netSteps(changes);
  const allGit = changes.flatMap(({ git }) => git ?? []);
  const doubtful = isRange && !paths ? doubtfulPaths(changes, all) : new Set<string>();
  const isAllowed = (path: string): boolean => !doubtful.has(path) && !excluded.some((root) => isInside(path, root));
  const isNamed = (path: string): boolean => paths?.some((root) => isInside(path, root)) ?? true;

  const selected = new Set(all.filter(({ path }) => isNamed(path) && isAllowed(path)));
  const rest = (): NetStep[] => all.filter((step) => !selected.has(step));
  for (const source of sourcesOfMoves([...selected], rest())) selected.add(source);
  // A folder that was deleted with a selected file comes back with it, as it was.
  const others = rest();
  const restored = others.length ? [...selected].filter(({ before }) => before) : [];
  const above = new Set(restored.flatMap(({ path }) => [...foldersAbove(path)]));
  for (const step of others) if (above.has(step.path) && !step.after && !lstatOf(step.path)) selected.add(step);

  const touched = [...all.map(({ path }) => path), ...allGit.map(({ gitDir }) => gitDir)];
  const leftAlone = [...rest().map(({ path }) => path), ...new Set(allGit.map(({ gitDir }) => gitDir))];
  return {
    steps: [...selected].sort(byPath),
    git: selectGit(changes, (gitDir) => isNamed(gitDir) && isAllowed(gitDir), [...selected]),
    others: rest(),
    leftAlone: leftAlone.filter((path) => doubtful.has(path)),
    untouched: paths?.filter((root) => root !== "/" && !touched.some((path) => isInside(path, root))) ?? [],
  };
}
