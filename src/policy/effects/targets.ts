// Turns the changes that the program tables report into physical paths, and keeps track of the disk as they change it.
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isInside, realPath } from "../../workspace/paths.ts";
import { entryStats } from "../../workspace/plain-file.ts";
import type { FileAction, PathChange, ProgramScope } from "./changes.ts";
import {
  firstMissing,
  isLargeFolder,
  isReplaced,
  locate,
  mayAccess,
  type PlannedChanges,
  plan,
  possibleNames,
  withAncestors,
} from "./disk.ts";
import { ANYTHING, type ExpansionScope, TEMP_FILE } from "./expand.ts";
import { type NextStates, type ShellState, variableIn } from "./shell-state.ts";

export interface ScriptTarget {
  /** Absolute and physical. A folder stands for all that is in it. */
  path: string;
  /** `create` means that nothing is there now. The path is then the outermost one that is missing. */
  action: FileAction;
  /**
   * The program removes, renames or replaces the path itself, or a temporary file beside it. For `create`, it does so
   * somewhere at or below the path, so that the right to make new files is not enough.
   */
  needsParent: boolean;
  /** Only for `create`: the script also works if an empty folder is made there first, which spares opening the parent. */
  acceptsEmptyFolder?: true;
}

/** What the commands so far have changed. */
export interface ChangeLog {
  /** By action and path. */
  targets: Map<string, ScriptTarget>;
  unknownTargets: Set<string>;
  enteredFolders: Set<string>;
  /** Whether the command at hand runs in an `&` job. */
  inJob: boolean;
  /** What the `&` jobs destroy that the script has not waited for. */
  jobTargets: Set<string>;
  planned: PlannedChanges;
  /** For each path that may have been removed or replaced, the number of changes that came before. */
  removals: Map<string, number>;
  count: number;
  /** False once a command may have changed something that is not among the targets. */
  complete: boolean;
  /** Whether a path could not be told, or a glob passed over hidden names. Only then can an accident hit more. */
  guessed: boolean;
  assumeAccident: boolean;
  /** Roughly how many paths have been looked up. Past `MAX_LOOKUPS`, every further path is unknown. */
  lookups: number;
}

const STREAMS = /^\/dev\/(null|zero|stdout|stderr|stdin|tty|fd\/\d+|(tcp|udp)\/.*)$/;
const MAX_MADE_FOLDERS = 100;
const MAX_LOOKUPS = 20_000;
/** Comparing this many names costs about as much as one lookup. */
const NAMES_PER_LOOKUP = 20;
const HAS_MARKER = /[\0-\x02]/;

export const isStream = (path: string): boolean => STREAMS.test(path);

/** Where `path` is, if that is the same from every folder that the shell may be in. */
function locateFrom(state: ShellState, path: string, follows: boolean, log: ChangeLog): ReturnType<typeof locate> {
  if (!path || HAS_MARKER.test(path) || ++log.lookups > MAX_LOOKUPS) return undefined;
  const starts = isAbsolute(path) ? ["/"] : (state.folders ?? []);
  // A path such as /proc/self/cwd means one thing to the shell and another to the server.
  if (starts.some((start) => /^\/(proc|dev\/fd)\//.test(resolve(start, path)))) return undefined;
  const [first, ...others] = starts.map((start) => locate(start, path, follows, log.planned));
  return others.every((other) => other?.path === first?.path) ? first : undefined;
}

function isSureFolder(path: string, state: ShellState, log: ChangeLog): boolean {
  const made = state.madeFolders.get(path);
  if (made === undefined) return !isReplaced(path, log.planned) && Boolean(entryStats(path)?.isDirectory());
  const removedSince = (at: string): boolean => (log.removals.get(at) ?? -1) > made;
  return !withAncestors(path).some((at) => removedSince(at) || removedSince(join(dirname(at), ANYTHING)));
}

/** The answers that expanding a word and the program tables need, at one point of the script. */
export function scopeAt(state: ShellState, log: ChangeLog): ExpansionScope & ProgramScope {
  const physical = (path: string): string | undefined => locateFrom(state, path, true, log)?.path;
  return {
    assumeAccident: log.assumeAccident,
    variable: (name) => (name === "PWD" ? physical(".") && state.folders?.[0] : variableIn(state, name)?.value),
    resolve: physical,
    isFolder(path) {
      const found = physical(path);
      // What the program does depends on the answer.
      if (found === undefined) log.complete = false;
      return found !== undefined && isSureFolder(found, state, log);
    },
    exists(path) {
      const found = locateFrom(state, path, false, log)?.path;
      if (found === undefined) return false;
      const [stats, planned] = [entryStats(found), log.planned.get(found) ?? "gone"];
      return path.endsWith("/")
        ? Boolean(stats?.isDirectory()) || /folder|tree/.test(planned)
        : Boolean(stats) || planned !== "gone";
    },
    list(folder) {
      const found = physical(folder);
      const names = found === undefined ? undefined : possibleNames(found, log.planned);
      log.guessed ||= !names || names.some((name) => name.startsWith("."));
      log.lookups += ((names?.length ?? 0) + log.planned.size) / NAMES_PER_LOOKUP;
      return names;
    },
  };
}

/** Whether `cd` to this physical path cannot fail. */
export const canSurelyEnter = (path: string, state: ShellState, log: ChangeLog): boolean =>
  isSureFolder(path, state, log) && (state.madeFolders.has(path) || mayAccess(path, false));

/** Whether `mkdir` is sure to leave a folder at this physical path. */
function canMakeFolder(path: string, withParents: boolean, state: ShellState, log: ChangeLog): boolean {
  for (const at of withAncestors(path)) {
    if (isSureFolder(at, state, log)) return at === path || !entryStats(at) || mayAccess(at, true);
    const occupied = /file|tree|link/.test(log.planned.get(at) ?? "") || entryStats(at)?.isDirectory() === false;
    if (occupied || (at !== path && !withParents)) return false;
  }
  return mayAccess("/", true);
}

function addTarget(path: string, change: PathChange, needsParent: boolean, log: ChangeLog): void {
  const missing = firstMissing(path);
  if (!missing) {
    const key = `${change.action} ${path}`;
    // A program that only creates leaves an existing path alone, unless an earlier command has removed it.
    if (change.action === "create" && !isReplaced(path, log.planned)) return;
    const action = change.action === "create" ? "modify" : change.action;
    log.targets.set(key, { path, action, needsParent: needsParent || Boolean(log.targets.get(key)?.needsParent) });
    return;
  }
  const key = `create ${missing}`;
  const earlier = log.targets.get(key);
  if (!earlier && change.action === "remove" && log.complete) return;
  // Truncating a file takes the same right as removing it, even if the script has just made the file.
  const destroys =
    needsParent ||
    (change.action !== "create" && change.path.includes(ANYTHING)) ||
    (change.action === "overwrite" && (change.resizes || log.planned.has(path)));
  const accepts = earlier
    ? earlier.acceptsEmptyFolder && !(needsParent && path === missing && !change.acceptsFolder)
    : change.acceptsFolder || (change.makesFolder && path !== missing && needsParent);
  log.targets.set(key, {
    path: missing,
    action: "create",
    needsParent: destroys || Boolean(earlier?.needsParent),
    ...(accepts && { acceptsEmptyFolder: true }),
  });
}

/** Notes one change. Returns its physical path, or undefined if that cannot be told. */
function recordChange(change: PathChange, state: ShellState, log: ChangeLog): string | undefined {
  if (change.path === "" || change.path === TEMP_FILE || isStream(change.path)) return change.path;
  const marker = change.path.indexOf(ANYTHING);
  const inFolder = marker >= 0;
  const named = inFolder ? change.path.slice(0, change.path.lastIndexOf("/", marker) + 1) || "." : change.path;
  const leavesFolder = inFolder && /\0|\/\.\.(\/|$)/.test(change.path.slice(marker));
  const found = leavesFolder ? undefined : locateFrom(state, named, inFolder || Boolean(change.follows), log);
  const home = variableIn(state, "HOME")?.value;
  if (!found || (change.implied && home && isAbsolute(home) && isInside(realPath(home), found.path))) {
    log.complete = false;
    log.guessed ||= change.path.length > 1 || change.action !== "modify";
    return undefined;
  }
  const { path } = found;
  if (isStream(path)) return path;
  // What is written through a folder's symlinks lands outside it.
  const merges =
    change.follows &&
    (inFolder ||
      (change.action === "overwrite" &&
        change.leaves === "tree" &&
        entryStats(path)?.isDirectory() &&
        !isReplaced(path, log.planned)));
  // The system refuses to remove or rename `.` and `..`.
  const needsParent = Boolean(change.needsParent) && !inFolder && !/(^|\/)\.\.?\/*$/.test(named);
  if (change.onlyIfSmall && isLargeFolder(path)) log.complete = false;
  else addTarget(path, change, needsParent, log);
  log.complete &&= found.certain && !merges;
  const key = inFolder ? join(path, ANYTHING) : path;
  const staysFolder =
    !inFolder && /file|folder/.test(change.leaves ?? "") && !change.needsParent && isSureFolder(path, state, log);
  if (change.leaves && !staysFolder) plan(log.planned, key, change.leaves);
  else if (change.action === "remove") plan(log.planned, key, "gone");
  if (change.action === "remove" || (change.action === "overwrite" && !change.follows))
    log.removals.set(key, log.count);
  log.count++;
  return path;
}

/** Notes the changes of the command `text`. The states that it returns know which folders the command is sure to have made. */
export function recordChanges(changes: PathChange[], text: string, state: ShellState, log: ChangeLog): NextStates {
  let [ok, failed, mayFail] = [state, state, changes.length === 0];
  const withFolder = (before: ShellState, path: string): ShellState => ({
    ...before,
    madeFolders: new Map(
      [...before.madeFolders, ...withAncestors(path).map((at) => [at, log.count] as const)].slice(-MAX_MADE_FOLDERS),
    ),
  });
  for (const change of changes) {
    const folder = change.leaves === "folder" ? scopeAt(state, log).resolve(change.path) : undefined;
    const sure = folder !== undefined && canMakeFolder(folder, Boolean(change.acceptsFolder), failed, log);
    const path = recordChange(change, state, log);
    const destroys = change.action === "remove" || change.action === "overwrite";
    if (path === undefined && destroys) log.unknownTargets.add(text);
    // A job's redirect, usually to its log, takes effect as the job starts.
    if (path && destroys && log.inJob && !text.startsWith(">")) log.jobTargets.add(path);
    if (path && change.makesFolder && isAbsolute(path)) ok = withFolder(ok, path);
    if (sure) failed = withFolder(failed, folder);
    mayFail ||= !sure || !change.acceptsFolder;
  }
  return { ok, failed: mayFail ? failed : undefined };
}
