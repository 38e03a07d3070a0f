// Takes a change out of one part of a git folder, in memory. Each thing that the change touched goes back if it is
// still as the change left it, and is a conflict if it has changed again. Everything else stays as it is now.
import { mergeText } from "../history/merge.ts";
import type { GitChange } from "./changes.ts";
import { changedVariables, configValues, revertConfig } from "./config.ts";
import { restoredIndex, revertIndex } from "./index-file.ts";
import * as meaning from "./meaning.ts";
import { type GitPart, type GitParts, MIRRORED, OF_OPERATION, type PartChange } from "./meaning.ts";
import { HANDLED } from "./records.ts";
import { revertStashes, STASH, setOrDelete, storesRefs, writeRefs } from "./refs.ts";
import type { GitRefs } from "./reftable.ts";
import { differing, type GitFiles, gitText, latin1Bytes, putBytes, putFile, readGitFile, sameFile } from "./tree.ts";
import { describeRef, describeVariables, listNames, shownName } from "./wording.ts";

export interface GitReversal {
  change: GitChange;
  /** The present files, which become the result. */
  files: GitFiles;
  /** The files from before the change. */
  old: GitFiles;
  before: GitParts;
  after: GitParts;
  now: GitParts;
}

/** One part before the change, after it, and now. */
type PartVersions = [before: GitPart, after: GitPart, now: GitPart];

/** Git leaves these behind for the next command. They are no change, but go back with one where they can. */
const NOTE = /^(COMMIT_EDITMSG|MERGE_RR|ORIG_HEAD|AUTO_MERGE)$/;

export function restore({ files, old }: GitReversal, path: string): boolean {
  const file = old.get(path);
  if (file) return putFile(files, path, file, old);
  const isFolder = files.get(path)?.kind === "folder";
  // A folder that still holds something goes at the end, if it is empty by then.
  if (!isFolder || !files.keys().some((other) => other.startsWith(`${path}/`))) files.delete(path);
  return true;
}

/** Removes first, deepest first, to make room for what comes back. Gives the names whose place is still taken. */
function restoreAll(reversal: GitReversal, { prefix, files }: GitPart, names: string[]): string[] {
  const sorted = names.toSorted();
  const ordered = [...sorted.filter((name) => !files.has(name)).reverse(), ...sorted.filter((name) => files.has(name))];
  return ordered.filter((name) => !restore(reversal, prefix + name));
}

function restoreIndex({ files, old }: GitReversal, { prefix, index }: GitPart): void {
  const path = `${prefix}index`;
  setOrDelete(files, path, old.get(path));
  const parsed = old.has(path) && index();
  if (parsed) putBytes(files, path, restoredIndex(parsed));
}

function namesOf({ whole, refs, stashes, staged, operation, files, after }: PartChange): string[] {
  if (whole) return ["the repository"];
  return [
    ...refs.slice(0, 5).map(describeRef),
    ...(stashes ? ["the stashes"] : []),
    ...(staged ? [`the index${staged.length ? ` (${listNames(staged)})` : ""}`] : []),
    ...(operation ? [`the ${meaning.operationOf(after) ?? "operation that was"} under way`] : []),
    ...(files.length ? [listNames(files)] : []),
  ];
}

/** For a part that came, went or changed its format. Gives the later work that is in the way. */
function revertWhole(reversal: GitReversal, { prefix, before, after }: PartChange): string[] {
  const { files } = reversal;
  const now = reversal.now.get(prefix);
  if (!meaning.isChanged(meaning.comparePart(prefix, before, now))) return [];
  const later = namesOf(
    meaning.comparePart(prefix, after, now, meaning.fetchedBetween(reversal.after, reversal.now, prefix)),
  );
  const added = [...reversal.now.keys()].filter(
    (other) => other !== prefix && other.startsWith(prefix) && !reversal.after.has(other),
  );
  if (later.length || added.length) return later.length ? later : [listNames(added)];
  const pathOf = (name: string): string => (name ? prefix + name : prefix.slice(0, -1));
  for (const name of now?.files.keys() ?? []) files.delete(pathOf(name));
  if (!before) return [];
  if (![...before.files.keys()].sort().every((name) => restore(reversal, pathOf(name)))) return ["the repository"];
  restoreIndex(reversal, before);
  return [];
}

/** For a file that has changed again: config is merged by its variables, and any other text by its lines. */
function mergeSetting({ files }: GitReversal, name: string, versions: PartVersions): string[] {
  const [was, left, now] = versions.map((part) => part.files.get(name));
  const path = versions[0].prefix + name;
  if (now?.kind === "file" && name.startsWith("config")) {
    const { text, conflicts } = revertConfig(gitText(was), gitText(left), gitText(now));
    putBytes(files, path, latin1Bytes(text));
    return conflicts.length ? [`${name} (${describeVariables(conflicts)})`] : [];
  }
  const areFiles = was?.kind === "file" && left?.kind === "file" && now?.kind === "file";
  const merged = areFiles && mergeText(readGitFile(left), readGitFile(was), readGitFile(now));
  if (!merged) return [shownName(name)];
  files.set(path, { ...now, mode: now.mode === left.mode ? was.mode : now.mode });
  putBytes(files, path, merged);
  return [];
}

function revertSettings(reversal: GitReversal, names: string[], versions: PartVersions): string[] {
  const [before, after, now] = versions;
  const isAs = (part: GitPart, name: string): boolean =>
    meaning.sameSetting(name, part.files.get(name), now.files.get(name));
  const away = names.filter((name) => !isAs(before, name));
  const { asLeft = [], changed = [] } = Object.groupBy(away, (name) => (isAs(after, name) ? "asLeft" : "changed"));
  return [
    ...changed.flatMap((name) => mergeSetting(reversal, name, versions)),
    ...restoreAll(reversal, before, asLeft).map(shownName),
  ];
}

function revertStaged(reversal: GitReversal, [before, after, now]: PartVersions): string[] {
  // An index that moved with its branch, as in a commit, must not be put under the branch that is checked out now.
  const hasLeft = [before, after].every((part) => meaning.refValue(part, "HEAD") !== meaning.refValue(now, "HEAD"));
  if (hasLeft && meaning.positionOf(before) !== meaning.positionOf(after)) return [];
  const [was, left, index] = [before.index(), after.index(), now.index()];
  if (!was || !left || !index) {
    const isAs = (part: GitPart): boolean => !meaning.comparePart(now.prefix, part, now).staged;
    if (isAs(before)) return [];
    if (!isAs(after)) return ["the index"];
    restoreIndex(reversal, before);
    return [];
  }
  const { bytes, conflicts } = revertIndex(was, left, index);
  if (bytes) putBytes(reversal.files, `${now.prefix}index`, bytes);
  return conflicts.length ? [`the index (${listNames(conflicts)})`] : [];
}

/**
 * Remote-tracking refs tell what another repository held, which an undo does not alter. So those that a fetch or a
 * push moved stay, unless their remote itself came or went.
 */
function mirrorsToRestore([before, after]: PartVersions, [was, left]: [GitRefs, GitRefs], fetched: boolean): string[] {
  const [old, next] = [gitText(before.files.get("config")), gitText(after.files.get("config"))];
  const [had, has] = [configValues(old), configValues(next)];
  const remotes = changedVariables(old, next)
    .filter((name) => had.has(name) !== has.has(name))
    .flatMap((name) => /^remote\.(.+)\.url$/s.exec(name)?.[1] ?? []);
  return differing(was.values, left.values).filter((name) => {
    if (!MIRRORED.test(name)) return false;
    if (remotes.some((remote) => name.startsWith(`refs/remotes/${remote}/`))) return true;
    const [oldLog = "", log] = [was.logs.get(name), left.logs.get(name)];
    return log === undefined ? !fetched : !(log.length > oldLog.length && log.startsWith(oldLog));
  });
}

/** A log goes back with its ref, unless it has grown since. */
function revertLogs(was: GitRefs, left: GitRefs, now: GitRefs, wanted: GitRefs): void {
  for (const name of differing(was.logs, left.logs)) {
    if (name === STASH || wanted.values.get(name) !== was.values.get(name)) continue;
    if (now.logs.get(name) === left.logs.get(name)) setOrDelete(wanted.logs, name, was.logs.get(name));
  }
  for (const name of now.values.keys()) if (!wanted.values.has(name)) wanted.logs.delete(name);
}

function revertRefs(reversal: GitReversal, part: PartChange, versions: PartVersions): string[] {
  const [before, after, now] = versions;
  const [was, left, refs] = versions.map((version) => version.refs());
  if (!was || !left || !refs) return part.refs.length || part.stashes || part.operation ? ["the refs"] : [];
  const wanted = {
    values: new Map(refs.values),
    logs: new Map(refs.logs),
    peeled: new Map([...was.peeled, ...refs.peeled]),
  };
  const isAs = ({ values }: GitRefs, name: string): boolean => values.get(name) === refs.values.get(name);
  const conflicts = part.refs.filter((name) => !isAs(was, name) && !isAs(left, name)).map(describeRef);
  const operation = meaning.operationState(now);
  if (part.operation && ![before, after].some((version) => meaning.operationState(version) === operation)) {
    conflicts.push(
      `the ${meaning.operationOf(now) ?? meaning.operationOf(after) ?? meaning.operationOf(before)} under way`,
    );
  }
  // What is left of an operation that has ended goes back too, but never into another operation.
  const withOperation = part.operation ? operation === meaning.operationState(after) : !operation;
  const follows = (name: string): boolean => NOTE.test(name) || (withOperation && OF_OPERATION.test(name));
  const notes = differing(before.files, after.files, sameFile).filter((name) => follows(name) && !storesRefs(name));
  const asLeft = notes.filter((name) => sameFile(after.files.get(name), now.files.get(name)));
  restoreAll(reversal, before, asLeft);

  const fetched = Boolean(meaning.fetchedBetween(reversal.before, reversal.after, now.prefix));
  const names = [
    ...part.refs,
    ...differing(was.values, left.values).filter(follows),
    ...mirrorsToRestore(versions, [was, left], fetched),
  ];
  for (const name of names) if (isAs(left, name)) setOrDelete(wanted.values, name, was.values.get(name));
  if (part.stashes && !revertStashes(was, left, wanted, Boolean(reversal.change.keepsStashes)))
    conflicts.push("the stashes");
  revertLogs(was, left, refs, wanted);
  return [...conflicts, ...writeRefs(reversal.files, now.prefix, refs, wanted, now.hashBytes).map(describeRef)];
}

/** Gives the later work that is in the way. */
export function revertPart(reversal: GitReversal, part: PartChange): string[] {
  const { before, after } = part;
  if (!before || !after || part.whole) return revertWhole(reversal, part);
  const now = reversal.now.get(part.prefix);
  if (now?.hashBytes !== after.hashBytes) return ["the repository"];
  const versions: PartVersions = [before, after, now];
  const conflicts = [
    ...revertRefs(reversal, part, versions),
    ...(part.staged ? revertStaged(reversal, versions) : []),
    ...revertSettings(reversal, part.files, versions),
  ];
  // Other programs keep files here too, such as rerere's resolutions. What the change deleted of those comes back.
  const deleted = [...before.files.keys()].filter((name) => !after.files.has(name) && !now.files.has(name));
  const others = deleted.filter((name) => !HANDLED.test(name) && !storesRefs(name) && !OF_OPERATION.test(name));
  restoreAll(reversal, before, others);
  return conflicts;
}

/** Brings back the stashes that the change dropped, and nothing else. Gives the later work that is in the way. */
export function restoreStashes({ files, now: parts }: GitReversal, { prefix, before, after }: PartChange): string[] {
  const now = parts.get(prefix);
  const [was, left, refs] = [before, after, now].map((part) => part?.refs());
  if (!now || !was || !left || !refs) return [];
  const wanted = { ...refs, values: new Map(refs.values), logs: new Map(refs.logs) };
  if (!revertStashes(was, left, wanted, true)) return ["the stashes"];
  return writeRefs(files, prefix, refs, wanted, now.hashBytes).map(describeRef);
}
