// Takes one change out of a git folder's files, in memory: out of each part, and then with the objects that they need.
import type { GitChange } from "./changes.ts";
import {
  branchOf,
  comparePart,
  compareParts,
  fetchedBetween,
  type GitPart,
  type GitParts,
  OF_OPERATION,
  partsOf,
  positionOf,
  repositoryOf,
} from "./meaning.ts";
import { isConnected, lostObjects } from "./objects.ts";
import { removeRecords, restoreRecords } from "./records.ts";
import { storesRefs } from "./refs.ts";
import { type GitReversal, restore, restoreStashes, revertPart } from "./revert-part.ts";
import {
  differing,
  fromGitName,
  type GitFiles,
  gitText,
  latin1Bytes,
  parentOf,
  putBytes,
  readTree,
  sameFile,
} from "./tree.ts";
import { describeRef, whereIs } from "./wording.ts";

/** A worktree may be moved only from where the change left it, and only to where it was, or its index would not fit. */
function misplacedWorktrees({ before, after, now, change }: GitReversal, result: GitParts): string[] {
  const sharers = (parts: GitParts, part: GitPart): number =>
    [...parts.values()].filter(
      (other) => repositoryOf(other) === repositoryOf(part) && branchOf(other) === branchOf(part),
    ).length;
  return [...result].flatMap(([prefix, part]) => {
    const [position, present] = [positionOf(part), now.get(prefix)];
    if (position === positionOf(present)) return [];
    if (positionOf(present) !== positionOf(after.get(prefix))) return `HEAD${whereIs(part, change)}`;
    const isTaken =
      branchOf(part) && branchOf(part) !== branchOf(present) && sharers(result, part) > sharers(before, part);
    return isTaken || position !== positionOf(before.get(prefix))
      ? describeRef(branchOf(part) ?? "HEAD") + whereIs(part.main ?? part, change)
      : [];
  });
}

/** The commits at which a shallow history ends must be listed again if their parents are not there. */
async function restoreShallow(reversal: GitReversal, prefix: string): Promise<void> {
  const { before, after, now, files, change } = reversal;
  const path = `${prefix}shallow`;
  const isAsLeft = sameFile(after.get(prefix)?.files.get("shallow"), files.get(path));
  const fetched = fetchedBetween(before, after, prefix);
  if (isAsLeft && !fetched && !comparePart(prefix, after.get(prefix), now.get(prefix)).refs.length) {
    return void restore(reversal, path);
  }
  const idsIn = (tree: GitFiles): Set<string> => new Set(gitText(tree.get(path)).match(/^[0-9a-f]+$/gm));
  const ids = idsIn(files);
  const dropped = [...idsIn(reversal.old).difference(ids)];
  const isWhole = (commits: string[]): Promise<boolean> =>
    isConnected(`${change.gitDir}/${fromGitName(prefix)}`, change.workspace, commits);
  if (!dropped.length || (await isWhole(dropped))) return;
  for (const id of dropped) if (!(await isWhole([id]))) ids.add(id);
  if (ids.size) putBytes(files, path, latin1Bytes(`${[...ids].sort().join("\n")}\n`));
}

/** The repositories whose refs, index or operation the reversal has written, and which may so need older objects. */
function repositoriesWritten(result: GitParts, paths: string[]): string[] {
  const namesObjects = (name: string): boolean => name === "index" || storesRefs(name) || OF_OPERATION.test(name);
  const isWritten = ({ prefix }: GitPart): boolean =>
    paths.some((path) => path.startsWith(prefix) && namesObjects(path.slice(prefix.length)));
  return [...result.values()].filter(isWritten).map(repositoryOf);
}

/** Permissions are no change by themselves, but go back with one, as after `chmod -R`. */
function restoreModes({ files, old }: GitReversal, left: GitFiles): void {
  for (const [path, file] of files) {
    const mode = old.get(path)?.kind === file.kind ? old.get(path)?.mode : undefined;
    if (mode !== undefined && mode !== file.mode && left.get(path)?.mode === file.mode)
      files.set(path, { ...file, mode });
  }
}

/** Removes the folders that the reversal has emptied, unless they were there before the change. */
function removeEmptied({ files, old }: GitReversal, present: GitFiles): void {
  const counts = new Map<string, number>();
  const count = (folder: string, step: number): unknown => counts.set(folder, (counts.get(folder) ?? 0) + step);
  for (const path of files.keys()) if (path) count(parentOf(path), 1);
  for (const path of present.keys().filter((path) => !files.has(path))) {
    for (let folder = parentOf(path); !counts.get(folder) && !old.has(folder); folder = parentOf(folder)) {
      if (!files.delete(folder)) break;
      count(parentOf(folder), -1);
    }
  }
}

/** Gives the files without `change`, and the later work that is in the way. `present` must hold its loose objects. */
export async function revertChange(
  present: GitFiles,
  change: GitChange,
): Promise<{ files: GitFiles; conflicts: string[] }> {
  const [old, left, files] = [
    await readTree(change.before, true),
    await readTree(change.after, true),
    new Map(present),
  ];
  const [before, after, now] = [partsOf(old), partsOf(left), partsOf(present)];
  const reversal: GitReversal = { change, files, old, before, after, now };
  const revert = change.onlyStashes ? restoreStashes : revertPart;
  const conflicts = compareParts(before, after, change.foreign).flatMap((part) =>
    revert(reversal, part).map((what) => what + whereIs(part.after ?? part.before, change)),
  );
  const { damaged = [], lost = [], restored = [] } = change.onlyStashes ? {} : change;
  for (const records of lost) {
    const [was, part] = [before.get(records.prefix), partsOf(files).get(records.prefix)];
    if (was && part) restoreRecords(files, old, was, part, records);
  }
  for (const records of restored) {
    const [was, left, part] = [before, after, partsOf(files)].map((parts) => parts.get(records.prefix));
    if (was && left && part) removeRecords(files, [was, left, part], records);
  }
  const result = partsOf(files);
  for (const prefix of damaged)
    if (!result.has(prefix)) conflicts.push(`the repository${whereIs(after.get(prefix), change)}`);
  if (!conflicts.length) conflicts.push(...misplacedWorktrees(reversal, result));
  const isUndone =
    !damaged.length &&
    !compareParts(now, result).length &&
    !(lost.length + restored.length && differing(present, files, sameFile).length);
  if (conflicts.length || isUndone) return { files: present, conflicts };

  // An undo adds objects and removes none, so later commits keep the objects that they need.
  for (const prefix of new Set([...damaged, ...repositoriesWritten(result, differing(present, files, sameFile))])) {
    const { paths } = await lostObjects(old, files, prefix, (result.get(prefix) as GitPart).hashBytes);
    for (const path of paths) restore(reversal, path);
    if (now.has(prefix)) await restoreShallow(reversal, prefix);
  }
  restoreModes(reversal, left);
  removeEmptied(reversal, present);
  return { files, conflicts };
}
