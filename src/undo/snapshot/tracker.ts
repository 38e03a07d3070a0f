// Keeps one folder's snapshot and git folders current, and gives each difference to the latest command that runs there.
import { forEachYielding } from "../../runtime/yielding.ts";
import { isInside } from "../../workspace/paths.ts";
import { findRepository } from "../../workspace/repository.ts";
import { extendClaim } from "../attribution/attribution.ts";
import { shareOf } from "../attribution/others.ts";
import {
  addRunning,
  type HistoryPosition,
  loadRunning,
  publishStatus,
  type RunningCommand,
  saveClaim,
  savePosition,
} from "../attribution/running.ts";
import { isFileKey, isIntact } from "../file-store.ts";
import { captureGit, type GitSnapshot, gitFoldersOf } from "../git/capture.ts";
import type { GitSpan } from "../git/changes.ts";
import { isSharedMemory } from "../history/databases.ts";
import { historyNow } from "../history/history.ts";
import { snapshotSlot, unlock } from "../history/locks.ts";
import { trimSoon } from "../history/retention.ts";
import { execute, GIT_ROOT, selectRows, selectValues } from "../history/store.ts";
import { isBehindClosedFolder, lstatIfReachable } from "../inspect.ts";
import { type WritableMapping, writableMappings } from "../open-files.ts";
import { type Difference, traceMoves } from "./moves.ts";
import { refreshSnapshot } from "./refresh.ts";
import { checkSnapshot, retain, rowAt, type Snapshot, updateSnapshot } from "./snapshot.ts";
import type { NotedPaths, RefreshResult } from "./updates.ts";
import { startWatcher, type Watcher, watcherKind } from "./watcher.ts";

export interface FolderTracker {
  snapshot: Snapshot;
  watcher: Watcher;
  /** Identifies the folder that is watched. If another takes its place, watching starts again. */
  watchedFolder?: string;
  /** It lives for one command only, so it is scanned and not watched. */
  isBrief: boolean;
  noted: NotedPaths;
  /** By git folder. */
  git: Map<string, GitSnapshot>;
  /** Files that a process was last seen to have mapped for writing. They are read again before every command. */
  mapped: Set<string>;
  position?: HistoryPosition;
  /** Oldest first. */
  running: RunningCommand[];
  /** The snapshot has been refreshed while a command ran, so it may no longer show what that command found. */
  refreshed: boolean;
  /** What the backlog or a dead server has found, and has not yet been given to a command. */
  unassigned: { files?: Difference[]; git?: GitSpan[] }[];
}

/** For a snapshot whose lock the caller has. It takes over the commands that are stored with the snapshot. */
export function trackerOf(snapshot: Snapshot, isBrief: boolean): FolderTracker {
  const { id, root, temporary } = snapshot;
  const around = temporary ? undefined : findRepository(root)?.root;
  const noted: NotedPaths = {
    workTrees: new Set(around ? [around] : []),
    regenerable: new Set(),
    unclassified: new Set(),
    hugeFiles: new Set(),
    journals: new Set(),
  };
  const roots = selectRows<GitSnapshot>("SELECT gitDir, root FROM git_roots WHERE snapshot = ?", id);
  const batches = selectValues<string>("SELECT batch FROM differences WHERE snapshot = ? ORDER BY rowid", id);
  return {
    snapshot,
    watcher: startWatcher("scan"),
    isBrief,
    noted,
    git: new Map(roots.map((git) => [git.gitDir, git])),
    mapped: new Set(),
    ...loadRunning(snapshot),
    refreshed: false,
    unassigned: batches.map((batch) => JSON.parse(batch)),
  };
}

export function closeTracker({ watcher, snapshot }: FolderTracker): void {
  watcher.close();
  unlock(snapshotSlot(snapshot.id));
}

export function publish(tracker: FolderTracker, ending = false): void {
  const startedAt = tracker.running.at(-1)?.startedAt ?? 0;
  tracker.refreshed &&= startedAt > 0;
  publishStatus(tracker.snapshot, { startedAt, refreshed: tracker.refreshed, ending });
}

/** Stores the running command that has no row yet, if there is one. Calls on one tracker must not overlap. */
export async function storeRunning({ snapshot, running, position }: FolderTracker): Promise<void> {
  const command = running.find(({ isUnstored }) => isUnstored);
  if (!command) return;
  const { claim: _claim, isUnstored: _isUnstored, ...record } = command;
  await updateSnapshot(snapshot, () => addRunning(snapshot, record, position));
  command.isUnstored = false;
}

/** Gives nothing if everything must be scanned. */
function changedPaths(tracker: FolderTracker, exact: boolean): Set<string> | undefined {
  if (tracker.isBrief) return undefined;
  const { root } = tracker.snapshot;
  const stats = lstatIfReachable(root);
  const folder = `${stats?.dev} ${stats?.ino} ${stats?.birthtimeMs}`;
  if (tracker.watchedFolder === folder) return tracker.watcher.take(exact);
  tracker.watcher.close();
  Object.assign(tracker, { watcher: startWatcher(watcherKind(root)), watchedFolder: folder });
  return undefined;
}

export function noteMappings(tracker: FolderTracker, mappings: WritableMapping[]): void {
  const paths = mappings.map(({ path }) => path);
  tracker.mapped = new Set(paths.filter((path) => isInside(path, tracker.snapshot.root) && !isSharedMemory(path)));
}

/**
 * A write through `mmap` raises no event, so the saved copy of a mapped file may be older than what the command found.
 */
async function markMappedAsStale(tracker: FolderTracker, differences: Difference[]): Promise<void> {
  const overwritten = differences.filter(({ step }) => step.before?.kind === "file" && !isSharedMemory(step.path));
  if (!overwritten.length) return;
  const wasReread = tracker.mapped;
  const mappings = await writableMappings();
  noteMappings(tracker, mappings);
  const inodes = new Set(mappings.filter(({ path }) => tracker.mapped.has(path)).map(({ inode }) => inode));
  for (const { step, oldInode = "" } of overwritten)
    if (inodes.has(oldInode) && !wasReread.has(step.path)) step.stale = true;
}

/** Captures the git folders that `isDue` picks, and any new ones. Gives how they changed while a command ran. */
export async function refreshGit(
  tracker: FolderTracker,
  { revealedWorkTrees }: Pick<RefreshResult, "revealedWorkTrees">,
  isDue: (gitDir: string) => boolean,
): Promise<GitSpan[]> {
  const { snapshot, noted, git, watcher, running } = tracker;
  for (const folder of noted.workTrees) if (!lstatIfReachable(`${folder}/.git`)) noted.workTrees.delete(folder);
  const revealed = gitFoldersOf(revealedWorkTrees);
  const gitDirs = new Set([...git.keys(), ...gitFoldersOf(noted.workTrees)]);
  const spans: GitSpan[] = [];
  for (const gitDir of gitDirs) {
    const last = git.get(gitDir);
    // A repository in a folder that has been closed is not gone.
    if ((last && !isDue(gitDir)) || isBehindClosedFolder(gitDir)) continue;
    const now = await captureGit(gitDir, last, watcher.add);
    if (now.root) git.set(gitDir, now);
    else git.delete(gitDir);
    if (now.root === last?.root) continue;
    // A repository that lies outside, such as that of a new linked worktree, was there before the command.
    const isChange = running.length && (last || (isInside(gitDir, snapshot.root) && !revealed.includes(gitDir)));
    const span = { gitDir, before: last?.root, after: now.root };
    await updateSnapshot(snapshot, () => {
      execute("DELETE FROM git_roots WHERE snapshot = ? AND gitDir = ?", snapshot.id, gitDir);
      if (now.root) execute("INSERT INTO git_roots VALUES (?, ?, ?)", snapshot.id, gitDir, now.root);
      if (!isChange) return;
      for (const root of [span.before, span.after]) if (root) retain(snapshot, GIT_ROOT + root);
      execute("INSERT INTO differences VALUES (?, ?)", snapshot.id, JSON.stringify({ git: [span] }));
    });
    if (isChange) spans.push(span);
  }
  return spans;
}

async function findDifferences(
  tracker: FolderTracker,
  changed: Set<string> | undefined,
  beforeCommand: boolean,
): Promise<{ differences: Difference[]; gitSpans: GitSpan[] }> {
  const { snapshot, watcher, noted } = tracker;
  const command = tracker.running.at(-1);
  const touches = (folder: string): boolean =>
    changed?.values().some((path) => isInside(path, folder) || isInside(folder, path)) ?? true;
  const dueGitDirs = new Set(tracker.git.keys().filter(touches));
  // If git has begun to track a file in a regenerable folder, that folder must now be covered.
  if (changed && dueGitDirs.size) for (const folder of noted.regenerable) noted.unclassified.add(folder);
  const reread = (changed ?? new Set<string>()).union(beforeCommand ? tracker.mapped : new Set<string>());
  const workTrees = noted.workTrees.size;
  const request = { snapshot, watcher, noted, command, reclassify: beforeCommand };
  const result = await refreshSnapshot(request, changed && reread, reread);
  const mayHaveNewGit =
    noted.workTrees.size !== workTrees || (changed?.values().some((path) => path.endsWith("/.git")) ?? true);
  const knownGitDirs = [...tracker.git.keys()];
  const gitSpans =
    dueGitDirs.size || mayHaveNewGit ? await refreshGit(tracker, result, (dir) => dueGitDirs.has(dir)) : [];
  // A git folder with another name than `.git` is in the snapshot too, but is undone by meaning.
  const gitDirs = [...knownGitDirs, ...tracker.git.keys()].filter((gitDir) => !gitDir.endsWith("/.git"));
  const differences = result.differences.filter(({ step }) => !gitDirs.some((dir) => isInside(step.path, dir)));
  if (command && !command.checkedMappings && !snapshot.temporary) await markMappedAsStale(tracker, differences);
  return { differences, gitSpans };
}

/**
 * Looks at whatever has changed since the last call. Calls on one tracker must not overlap. Before a command that may
 * write, it scans if the watcher may have missed anything, since an undo of that command brings back what is found now.
 * `after` is the id of a command that has ended.
 */
export async function catchUp(
  tracker: FolderTracker,
  moment: "before a writer" | "before a reader" | { after: string },
): Promise<void> {
  const { snapshot, position: from, noted } = tracker;
  checkSnapshot(snapshot);
  const latest = tracker.running.at(-1);
  const beforeCommand = typeof moment === "string";
  const start = historyNow();
  const changed = changedPaths(tracker, moment === "before a writer");
  for (const path of noted.hugeFiles) if (!lstatIfReachable(path)) noted.hugeFiles.delete(path);
  // Another server that closed may have taken its hard links with it.
  for (const path of changed && moment === "before a writer" ? noted.hugeFiles : []) {
    const row = rowAt(snapshot, path);
    if (row?.kind === "file" && isFileKey(row.data) && !row.backlog && !isIntact(row.data)) changed?.add(path);
  }
  const isIdle = changed?.size === 0 && !(beforeCommand && (noted.unclassified.size || tracker.mapped.size));
  if (latest && (!isIdle || beforeCommand || tracker.unassigned.length)) await storeRunning(tracker);
  if (!isIdle && latest && !tracker.refreshed) {
    tracker.refreshed = true;
    publish(tracker, !beforeCommand);
  }
  const found = isIdle ? { differences: [], gitSpans: [] } : await findDifferences(tracker, changed, beforeCommand);
  const to = { ...start, endSeq: isIdle ? start.seq : historyNow().seq, endedAt: Date.now() };
  tracker.position = to;
  if (!isIdle) trimSoon();
  const unassigned = tracker.unassigned.splice(0);
  if (!latest || !from) return;

  const steps = traceMoves([...unassigned.flatMap(({ files = [] }) => files), ...found.differences]);
  const gitSpans = [...unassigned.flatMap(({ git = [] }) => git), ...found.gitSpans];
  const share = await shareOf({ snapshot, from, to, steps, gitSpans }, latest.startedAt);
  const { claim } = latest;
  if (share.parts.length) await forEachYielding(share.parts, (part) => extendClaim(claim, part));
  claim.gitSpans.push(...share.gitSpans);
  claim.yielded ||= share.yielded;
  // A command that is ending is recorded next, and until then the stored differences stand for its claim.
  const isEnding = typeof moment !== "string" && moment.after === latest.commandId;
  if (isEnding || (!steps.length && !gitSpans.length && !share.parts.length)) return;
  await updateSnapshot(snapshot, () => {
    saveClaim(snapshot, latest);
    savePosition(snapshot, to);
    execute("DELETE FROM differences WHERE snapshot = ?", snapshot.id);
  });
}
