// Brings a snapshot up to date with the disk, and tells what differed. A file is read only if its stamp has changed or
// the watcher has named it.
import type { Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { MAC } from "../../runtime/platform.ts";
import { shouldYield } from "../../runtime/yielding.ts";
import { stampOf } from "../../workspace/plain-file.ts";
import { isFileKey, isIntact } from "../file-store.ts";
import { isTemporary } from "../history/apply.ts";
import { isFolder } from "../history/change.ts";
import { releaseFiles } from "../history/garbage.ts";
import { isCrowded, SHARES } from "../history/retention.ts";
import { isBehindClosedFolder, isListable, lstatOf, SMALL_FILE_BYTES } from "../inspect.ts";
import { aliases, childOf, foldersAbove, listFolder } from "../names.ts";
import { COPY_BYTES } from "./large-files.ts";
import { isOlderThan } from "./moves.ts";
import { folderRow, readRow, skippedRow, skippedStamp } from "./rows.ts";
import { folderClassifier } from "./scope.ts";
import { BACKLOG, namesOfInodes, rowAt, rowsIn, SKIPPED, type SnapshotRow } from "./snapshot.ts";
import {
  flush,
  pause,
  type RefreshRequest,
  type RefreshResult,
  type RefreshWalk,
  shareOfStore,
  update,
} from "./updates.ts";

/** A snapshot takes no new folder past this many paths. Ignored folders stop earlier, and leave room for the source. */
const MOST_PATHS = { source: 600_000, ignored: 500_000 };
/**
 * After this long, paths that are new to the snapshot are left for the backlog, so that commands can begin and end in
 * between.
 */
const SLICE_MS = 200;
/** After this long, the new files that are over `UNREAD_BYTES` are no longer read before the command is recorded. */
const READING_MS = 3000;
const UNREAD_BYTES = 65_536;
/** A folder with a longer path may hold a name that the system refuses to reach. */
const DEEPEST_BYTES = (MAC ? 1024 : 4096) - 257;
const FOLDER_REASONS = new Set(Object.values(SKIPPED));

const isSliceOver = ({ startedAt }: RefreshWalk): boolean => performance.now() > startedAt + SLICE_MS;

/** Whether it is this path's turn in the backlog. */
const isDue = ({ backlog, roots }: RefreshWalk, path: string): boolean => backlog !== undefined && roots.has(path);

/** The row of a small file that is left unread for now, for lack of time or room. */
function postponed(walk: RefreshWalk, stats: Stats, isItsTurn: boolean): SnapshotRow | undefined {
  if (!stats.isFile() || stats.size > SMALL_FILE_BYTES || walk.snapshot.temporary) return undefined;
  const isBulk = walk.backlog === BACKLOG.ignoredFolder;
  if (isBulk && isCrowded(stats.size, SHARES.bulk)) return skippedRow(stats, SKIPPED.notYetSaved, BACKLOG.failed);
  if (isItsTurn || !isSliceOver(walk)) return undefined;
  return skippedRow(stats, SKIPPED.notYetSaved, walk.backlog ?? BACKLOG.sourceFolder);
}

async function removeContents(walk: RefreshWalk, folder: string, quiet: boolean): Promise<void> {
  walk.watcher.remove(folder);
  for (const [name, old] of rowsIn(walk.snapshot, folder)) {
    const path = childOf(folder, name);
    if (isFolder(old)) await removeContents(walk, path, quiet);
    update(walk, path, old, {}, quiet);
    if (shouldYield()) await pause(walk);
  }
}

function listing(folder: string): string[] {
  try {
    return listFolder(folder);
  } catch {
    // It was removed just now, which the next refresh will see.
    return [];
  }
}

async function visitFolder(
  walk: RefreshWalk,
  path: string,
  stats: Stats,
  old: SnapshotRow | undefined,
  quiet: boolean,
): Promise<void> {
  const was = old?.kind === "skipped" ? old.data : undefined;
  const wasSkipped = FOLDER_REASONS.has(was ?? "") && old?.stamp === skippedStamp(stats);
  if (wasSkipped && old?.backlog && !isDue(walk, path)) return;
  const known = isFolder(old) ? "source" : was === SKIPPED.regenerable && wasSkipped ? "regenerable" : undefined;
  const kind = (!walk.reclassify && known) || (await walk.classify(path));

  async function skip(reason: string, backlog?: number): Promise<void> {
    if (isFolder(old)) await removeContents(walk, path, true);
    const isSilent = wasSkipped || (reason === SKIPPED.regenerable && (isFolder(old) || was === reason));
    update(walk, path, old, { row: skippedRow(stats, reason, backlog) }, quiet || isSilent);
  }

  walk.noted.regenerable.delete(path);
  if (kind === "regenerable") {
    walk.noted.regenerable.add(path);
    return skip(SKIPPED.regenerable);
  }
  if (Buffer.byteLength(path) > DEEPEST_BYTES) return skip(SKIPPED.tooDeep);
  if (!isListable(path)) {
    // A folder that was saved keeps its rows, so that an undo of the chmod opens it again with all that it held.
    return isFolder(old) ? update(walk, path, old, { row: folderRow(path, stats) }, quiet) : skip(SKIPPED.closed);
  }
  const mayWait =
    !isFolder(old) && !isDue(walk, path) && !walk.snapshot.temporary && (!walk.command || quiet || wasSkipped);
  const isBulk = kind === "ignored" && walk.backlog !== BACKLOG.ignoredFolder;
  if (mayWait && (isBulk || isSliceOver(walk))) {
    return skip(SKIPPED.notYetSaved, kind === "ignored" ? BACKLOG.ignoredFolder : BACKLOG.sourceFolder);
  }
  walk.watcher.add(path);
  const names = listing(path);
  if (!isFolder(old) && walk.snapshot.paths + names.length > MOST_PATHS[kind]) {
    walk.watcher.remove(path);
    return skip(SKIPPED.tooMany, BACKLOG.failed);
  }

  const rows = rowsIn(walk.snapshot, path);
  for (const name of names) {
    const child = childOf(path, name);
    const visiting = visit(walk, child, lstatOf(child), rows.get(name), quiet || wasSkipped);
    if (visiting) await visiting;
    rows.delete(name);
    if (shouldYield()) await pause(walk);
  }
  for (const [name, left] of rows) {
    await visit(walk, childOf(path, name), undefined, left, quiet || wasSkipped);
    if (shouldYield()) await pause(walk);
  }
  // The folder's own row comes last, so that a kill never leaves a half-read folder that looks complete.
  const isRevealed = was === SKIPPED.regenerable || (wasSkipped && was !== SKIPPED.closed);
  update(walk, path, old, { row: folderRow(path, stats) }, quiet || isRevealed);
}

/** For a path that is not a folder now. */
async function visitChanged(
  walk: RefreshWalk,
  path: string,
  stats: Stats | undefined,
  old: SnapshotRow | undefined,
  quiet: boolean,
): Promise<void> {
  const { command, snapshot } = walk;
  walk.noted.regenerable.delete(path);
  if (isFolder(old) || old?.backlog) await removeContents(walk, path, quiet || !isFolder(old));
  if (!stats) return update(walk, path, old, {}, quiet);
  const isWaiting = old?.kind === "skipped" && old.backlog > 0 && old.stamp === skippedStamp(stats);
  if (isWaiting && !isDue(walk, path)) return;
  const row = (isWaiting || (!old && (quiet || !command))) && postponed(walk, stats, isWaiting);
  if (row) return update(walk, path, old, { row }, true);
  const isOlder = Boolean(command && isOlderThan(command, stats));
  const share = shareOfStore(walk);
  // The reply to a command that made gigabytes of files does not wait until they are all read.
  const isLate = performance.now() > walk.startedAt + READING_MS && !snapshot.temporary;
  const unread = isLate && Boolean(command) && !old && !isOlder && stats.size > UNREAD_BYTES;
  update(walk, path, old, { ...(await readRow(path, stats, old, { share, unread })), isOlder }, quiet || isWaiting);
}

/** Gives no promise for an unchanged file, since nearly every path of a scan is one. */
function visit(
  walk: RefreshWalk,
  path: string,
  stats: Stats | undefined,
  old: SnapshotRow | undefined,
  quiet: boolean,
): Promise<void> | undefined {
  const { noted } = walk;
  if (stats && path.endsWith("/.git")) {
    if (quiet) walk.revealedWorkTrees.add(dirname(path));
    noted.workTrees.add(dirname(path));
    // A git folder is captured on its own, by meaning.
    if (stats.isDirectory()) return old && visitChanged(walk, path, undefined, old, quiet);
  }
  if (stats?.isDirectory()) return visitFolder(walk, path, stats, old, quiet);
  if (stats?.isFile()) {
    walk.watcher.addFile(path);
    if (stats.size > COPY_BYTES) noted.hugeFiles.add(path);
    if (path.endsWith("-wal") || path.endsWith("-journal")) noted.journals.add(path);
  }
  const isUnchanged = stats ? old?.stamp === stampOf(stats) && !walk.reread.has(path) : !old;
  if (isUnchanged && (old?.kind !== "file" || !isFileKey(old.data) || old.backlog || isIntact(old.data)))
    return undefined;
  return stats && isTemporary(basename(path)) ? undefined : visitChanged(walk, path, stats, old, quiet);
}

/** Takes a path that cannot be reached out of the backlog. */
function giveUp(walk: RefreshWalk, path: string): void {
  const old = rowAt(walk.snapshot, path);
  if (old) update(walk, path, old, { row: { ...old, backlog: BACKLOG.failed } }, true);
}

async function visitRoots(walk: RefreshWalk, roots: ReadonlySet<string>, reread: ReadonlySet<string>): Promise<void> {
  const { snapshot } = walk;
  Object.assign(walk, { roots, reread });
  const misnamed = aliases(roots);
  const [first] = roots;
  for (const root of roots) {
    if (shouldYield()) await pause(walk);
    if (foldersAbove(root).some((folder) => roots.has(folder))) continue;
    if (root !== snapshot.root && !isFolder(rowAt(snapshot, dirname(root)))) continue;
    if (walk.backlog !== undefined && root !== first && isSliceOver(walk)) break;
    if (isBehindClosedFolder(root)) {
      if (walk.backlog !== undefined) giveUp(walk, root);
      continue;
    }
    await visit(walk, root, misnamed.has(root) ? undefined : lstatOf(root), rowAt(snapshot, root), false);
  }
  await flush(walk);
}

/** Looks at the `changed` paths. Without them, the whole folder is scanned, and only `reread` is read regardless. */
export async function refreshSnapshot(
  request: RefreshRequest,
  changed: ReadonlySet<string> | undefined,
  reread: ReadonlySet<string> = changed ?? new Set(),
): Promise<RefreshResult> {
  const { snapshot, noted, reclassify, command } = request;
  const walk: RefreshWalk = {
    ...request,
    // While a command runs, its changes are found first, under the classes that it began with.
    reclassify: reclassify && !command,
    reread,
    roots: new Set(),
    classify: folderClassifier(snapshot.root),
    startedAt: performance.now(),
    updates: [],
    updateBytes: 0,
    differences: [],
    revealedWorkTrees: new Set(),
    linkedInodes: new Set(),
    displacedInodes: new Set(),
    droppedKeys: [],
  };
  await visitRoots(walk, changed ?? new Set([snapshot.root]), reread);
  // An event names only the hard link that was used, and the file's other names have changed with it.
  if (changed && walk.linkedInodes.size && request.backlog === undefined) {
    const others = new Set(namesOfInodes(snapshot, walk.linkedInodes)).difference(changed);
    await visitRoots(walk, others, others);
  }
  if (reclassify) {
    walk.reclassify = true;
    if (changed || command) await visitRoots(walk, new Set(noted.unclassified), new Set());
    noted.unclassified.clear();
  }
  for (const found of walk.differences)
    if (walk.displacedInodes.has(found.olderInode ?? "")) found.olderInode = undefined;
  await releaseFiles(walk.droppedKeys);
  return { differences: walk.differences, revealedWorkTrees: walk.revealedWorkTrees };
}
