// Makes sure that the paths which a command names are saved before it runs. A path that no folder's snapshot covers
// gets a temporary snapshot of its own.

import { basename, dirname } from "node:path";
import { isHomeOrAbove } from "../policy/net.ts";
import { shouldYield, yieldToEventLoop } from "../runtime/yielding.ts";
import { isOutOfSpace } from "../store/database.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { sharesFile } from "./file-store.ts";
import { databaseFinder, filesOfDatabase } from "./history/databases.ts";
import { dropSnapshot } from "./history/garbage.ts";
import { SHARES, storeLimit } from "./history/retention.ts";
import { lstatIfReachable } from "./inspect.ts";
import { childOf, foldersAbove, listFolder } from "./names.ts";
import { markSaved, saveRow } from "./snapshot/backlog.ts";
import { COPY_BYTES, mentions } from "./snapshot/large-files.ts";
import { closeHandle, newHandle, type TrackerHandle } from "./snapshot/pool.ts";
import { folderClassifier, isMadeByTool, isRegenerable } from "./snapshot/scope.ts";
import { BACKLOG, backlogPaths, nextBacklog, openSnapshot, rowAt, unsavedPaths } from "./snapshot/snapshot.ts";
import { catchUp, type FolderTracker, trackerOf } from "./snapshot/tracker.ts";

export interface NamedPath {
  /** Absolute. A file or a folder, which need not exist. */
  path: string;
  /** The command removes or overwrites what is there. */
  destroys: boolean;
  /** It only removes or renames, so a hard link is enough to keep a huge file. */
  unlinksOnly?: boolean;
}

export interface UnsavedPath {
  path: string;
  destroys: boolean;
  reason: "too large" | "no room" | "undo failed" | "checkpoints off";
}

/** A named folder with more than this is too large to save before the command. Huge files do not count. */
const NAMED_LIMITS = { paths: 100_000, bytes: 2 * 2 ** 30 };
/** With more unsaved paths than this inside a named folder, the folder is saved as a whole. */
const MOST_GAPS = 20;
/** These programs do not touch a file that has a second hard link, as the file store's would be. */
const REFUSES_LINKS = /\b(g(un)?zip|(un)?pigz|p?b(un)?zip2|(un)?xz|(un)?lzma|(un)?compress)\b/;
const SYSTEM_FILES = /^\/(proc|sys|dev(?!\/shm(\/|$)))(\/|$)/;

/** The paths that may really change: through a symlink its target, and with a database its journals. */
function affectedPaths({ path, unlinksOnly }: NamedPath): string[] {
  try {
    const own = childOf(realPath(dirname(path)), basename(path));
    const paths = unlinksOnly ? [own] : [own, realPath(own)];
    const databaseOf = databaseFinder(new Set());
    const journals = paths.flatMap((one) => (databaseOf(one) === one ? filesOfDatabase(one) : []));
    return [...new Set([...paths, ...journals])].filter((one) => !SYSTEM_FILES.test(one));
  } catch {
    // The command cannot reach a path behind a loop of symlinks either.
    return [];
  }
}

/** The parts of `path` that none of `trackers` has saved. */
function gapsAt(path: string, trackers: FolderTracker[]): string[] {
  if (trackers.some(({ git }) => git.keys().some((gitDir) => isInside(path, gitDir)))) return [];
  const snapshot = trackers.find((tracker) => isInside(path, tracker.snapshot.root))?.snapshot;
  if (!snapshot) return [path];
  if (!nextBacklog(snapshot)) return [];
  if (foldersAbove(path).some((folder) => rowAt(snapshot, folder)?.backlog)) return [path];
  const gaps = unsavedPaths(snapshot, path, MOST_GAPS + 1);
  return gaps.length > MOST_GAPS ? [path] : gaps;
}

/** Walks by `lstat` alone, and stops at the first limit, so that a refusal is quick. */
async function sizeProblem(root: string): Promise<UnsavedPath["reason"] | undefined> {
  if (isHomeOrAbove(root)) return "too large";
  const classify = folderClassifier(root);
  let [paths, bytes] = [0, 0];
  for (const waiting = [root]; waiting.length; ) {
    const path = waiting.pop() as string;
    const stats = lstatIfReachable(path);
    if (stats?.isFile() && stats.size <= COPY_BYTES && !path.includes("/.git/")) bytes += stats.size;
    if (stats?.isDirectory() && (await classify(path)) !== "regenerable") {
      const names = await Promise.try(() => listFolder(path)).catch(() => []);
      for (const name of names) waiting.push(childOf(path, name));
      paths += names.length;
    }
    if (paths > NAMED_LIMITS.paths || bytes > NAMED_LIMITS.bytes) return "too large";
    if (shouldYield()) await yieldToEventLoop();
  }
  // Source text shrinks to about a quarter in the store.
  return bytes > 4 * storeLimit() ? "no room" : undefined;
}

/** Drops a temporary snapshot, with the copies and links that only it needed. */
export async function discard(handle: TrackerHandle): Promise<void> {
  // If the store cannot be written, the next trim drops it.
  if (handle.tracker?.snapshot.temporary) await dropSnapshot(handle.tracker.snapshot.id).catch(() => {});
  closeHandle(handle);
}

async function saveTemporarily(root: string, handles: TrackerHandle[]): Promise<UnsavedPath["reason"] | undefined> {
  const problem = await sizeProblem(root);
  if (problem) return problem;
  const tracker = trackerOf(await openSnapshot(root, true), true);
  const handle = newHandle(root, tracker);
  try {
    await catchUp(tracker, "before a writer");
    for (const path of backlogPaths(tracker.snapshot, BACKLOG.largeFile)) {
      const key = rowAt(tracker.snapshot, path)?.data;
      await markSaved(tracker, path, key, await saveRow(tracker, path, SHARES.named));
    }
  } catch (error) {
    await discard(handle);
    throw error;
  }
  handles.push(handle);
  return nextBacklog(tracker.snapshot) ? "no room" : undefined;
}

/** Gives a hard-linked file a real copy. False if there is no room for one. */
async function copyIfLinked(tracker: FolderTracker, path: string, share: number): Promise<boolean> {
  const [row, stats] = [rowAt(tracker.snapshot, path), lstatIfReachable(path)];
  return !row || !stats || !sharesFile(row.data, stats) || saveRow(tracker, path, share, true);
}

const failure = (error: unknown): UnsavedPath["reason"] => (isOutOfSpace(error) ? "no room" : "undo failed");

/** A path cannot be lost if it does not exist, or if a tool can rebuild it. */
const canBeLost = (path: string): boolean => Boolean(lstatIfReachable(path)) && !isMadeByTool(path);

/** The named paths that are at risk when nothing at all could be saved. */
export async function unsavedAfterFailure(
  named: NamedPath[],
  workspace: string,
  error: unknown,
): Promise<UnsavedPath[]> {
  const unsaved: UnsavedPath[] = [];
  for (const { path, destroys } of named) {
    if (SYSTEM_FILES.test(path) || !canBeLost(path) || (await isRegenerable(path, workspace).catch(() => false)))
      continue;
    unsaved.push({ path, destroys, reason: failure(error) });
  }
  return unsaved;
}

interface NamingCommand {
  command: string;
  workspace: string;
  named: NamedPath[];
}

/** Never rejects. `trackers` are those of the covered folders, and are up to date. */
export async function saveNamedPaths(
  { command, workspace, named }: NamingCommand,
  trackers: FolderTracker[],
): Promise<{ handles: TrackerHandle[]; unsaved: UnsavedPath[] }> {
  const handles: TrackerHandle[] = [];
  const problems = new Map<string, UnsavedPath["reason"] | undefined>();
  const allTrackers = (): FolderTracker[] => [...handles.flatMap(({ tracker }) => tracker ?? []), ...trackers];

  async function saveGap(gap: string): Promise<UnsavedPath["reason"] | undefined> {
    if (await isRegenerable(gap, workspace)) return undefined;
    const exists = Boolean(lstatIfReachable(gap));
    // The command makes the missing folders above a new path too.
    const root = exists ? gap : ([...foldersAbove(gap)].findLast((folder) => !lstatIfReachable(folder)) ?? gap);
    const outer = handles.find((handle) => isInside(root, handle.root))?.root;
    if (!outer && !problems.has(root)) problems.set(root, await saveTemporarily(root, handles).catch(failure));
    return canBeLost(gap) ? problems.get(outer ?? root) : undefined;
  }

  async function save(target: NamedPath): Promise<UnsavedPath["reason"] | undefined> {
    let problem: UnsavedPath["reason"] | undefined;
    for (const path of affectedPaths(target)) {
      for (const gap of gapsAt(path, trackers)) problem = (await saveGap(gap)) ?? problem;
      for (const tracker of target.unlinksOnly && !REFUSES_LINKS.test(command) ? [] : allTrackers()) {
        for (const huge of tracker.noted.hugeFiles) {
          const isWritten = huge === path || (target.destroys && isInside(huge, path));
          if (isWritten && !(await copyIfLinked(tracker, huge, SHARES.named))) problem = "no room";
        }
      }
    }
    return problem;
  }

  const unsaved: UnsavedPath[] = [];
  // Outer paths come first, since they cover the inner ones.
  for (const target of named.toSorted((a, b) => a.path.length - b.path.length)) {
    const reason = await save(target).catch(failure);
    if (reason) unsaved.push({ path: target.path, destroys: target.destroys, reason });
  }
  for (const tracker of trackers) {
    for (const huge of tracker.noted.hugeFiles) {
      if (!mentions(command, huge) || named.some(({ path }) => isInside(huge, path))) continue;
      await copyIfLinked(tracker, huge, SHARES.bulk).catch(() => {});
    }
  }
  return { handles, unsaved };
}
