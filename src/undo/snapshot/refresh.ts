// Brings a snapshot up to date with the disk, and tells what differed. A file is read only if its stamp has changed or
// the watcher has named it.
import type { Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { shouldYield, yieldToEventLoop } from "../../runtime/yielding.ts";
import { stampOf } from "../../workspace/plain-file.ts";
import { isFileKey, isIntact, keepFile, sharesFile } from "../file-store.ts";
import { isTemporary } from "../history/apply.ts";
import { contentOf, identical, isFolder, type PathStep } from "../history/change.ts";
import { releaseFiles, SHARES, takeRoom, takeRoomNow } from "../history/retention.ts";
import { execute, hasContent, putContent } from "../history/store.ts";
import { inspect, isListable, lstatOf, modeOf, ownerOf, SMALL_FILE_BYTES, TICK_MS } from "../inspect.ts";
import { aliases, childOf, foldersAbove, namesIn } from "../names.ts";
import { COPY_BYTES, isSaved } from "./large-files.ts";
import { type FolderKind, folderClassifier, TOOL_MARKERS } from "./scope.ts";
import {
  BACKLOG,
  entryOf,
  inodeOf,
  namesOfInodes,
  retain,
  rowAt,
  rowsIn,
  SKIPPED,
  type Snapshot,
  type SnapshotRow,
  setRow,
  updateSnapshot,
} from "./snapshot.ts";
import type { Watcher } from "./watcher.ts";

/** The few paths that need attention beyond their rows. Every refresh notes those that it passes. */
export interface NotedPaths {
  /** Folders that have a `.git`. */
  workTrees: Set<string>;
  regenerable: Set<string>;
  /** Folders that may have become regenerable, or stopped being so, since they were classified. */
  unclassified: Set<string>;
  /** Files over the size for copies, which the file store may only have a hard link to. */
  hugeFiles: Set<string>;
  /** SQLite's journals. */
  journals: Set<string>;
}

export interface RefreshRequest {
  snapshot: Snapshot;
  watcher: Watcher;
  noted: NotedPaths;
  /** The latest running command. Without one, the differences are nobody's and are not kept. */
  command?: { startedAt: number; movesUnnamedFiles?: boolean };
  /** Known folders are classified again. After a command they keep the class that they had when it began. */
  reclassify: boolean;
  /** The kind of backlog that is being worked off. The roots are then entered, whatever their rows say. */
  backlog?: number;
}

/** A changed path, with what is needed to follow a file from one name to another. This shape is stored as JSON. */
export interface Difference {
  step: PathStep;
  oldInode?: string;
  /** The inode of a file that has no other name and is older than the command. */
  olderInode?: string;
}

export interface RefreshResult {
  differences: Difference[];
  /** Work trees that only came into view. Their repositories are not new. */
  revealedWorkTrees: Set<string>;
}

interface RowUpdate {
  path: string;
  row?: SnapshotRow;
  bytes?: Uint8Array;
  difference?: Difference;
}

interface RefreshWalk extends RefreshRequest, RefreshResult {
  /** Files to read, whatever their stamps say. */
  reread: ReadonlySet<string>;
  roots: ReadonlySet<string>;
  classify(folder: string): Promise<FolderKind>;
  /** After this time, a folder that comes into view is left for the backlog. */
  deadline: number;
  updates: RowUpdate[];
  /** Inodes that changed and have other names. */
  linkedInodes: Set<string>;
  /** The former inodes of paths that now have another file with the same content. */
  displacedInodes: Set<string>;
  /** The keys of large files that the snapshot no longer shows. */
  droppedKeys: string[];
}

/** A snapshot takes no new folder past this many paths. Ignored folders stop earlier, and leave room for the source. */
const MOST_PATHS = { source: 600_000, ignored: 500_000 };
const SLICE_MS = 200;
/** A folder with a longer path may hold a name that the system refuses to reach. */
const DEEPEST_BYTES = (process.platform === "darwin" ? 1024 : 4096) - 257;
const FOLDER_REASONS = new Set(Object.values(SKIPPED));

/** A second write within one tick of the file system's clock would leave the stamp as it is. */
const isTooFresh = ({ ctimeMs }: Stats): boolean => Date.now() - ctimeMs < (ctimeMs % 1000 ? 2 * TICK_MS : 2100);

const skippedReason = (row: SnapshotRow | undefined): string | undefined =>
  row?.kind === "skipped" ? row.data : undefined;

function skippedRow(stats: Stats, reason: string, backlog = BACKLOG.none): SnapshotRow {
  // A new folder often gets the inode of the one just removed, so its birth time is part of the stamp.
  const stamp = `${stats.ino}:${stats.isFile() ? `${stats.size}:${stats.mtimeMs}` : stats.birthtimeMs}`;
  const access = { mode: modeOf(stats), owner: ownerOf(stats), attributes: "" };
  return { kind: "skipped", data: reason, ...access, size: 0, stamp, links: 1, backlog };
}

async function flush(walk: RefreshWalk): Promise<void> {
  const { snapshot } = walk;
  const updates = walk.updates.splice(0);
  if (!updates.length) return;
  const files = updates.flatMap(({ difference }) => difference ?? []);
  await updateSnapshot(snapshot, () => {
    for (const { path, row, bytes, difference } of updates) {
      if (row && bytes) putContent(row.data, bytes);
      setRow(snapshot, path, row);
      const lost = contentOf(difference?.step.before);
      if (lost) retain(snapshot, lost);
    }
    // Stored with the rows, so that a kill now does not lose what the command did.
    if (files.length) execute("INSERT INTO differences VALUES (?, ?)", snapshot.id, JSON.stringify({ files }));
  });
  for (const difference of files) walk.differences.push(difference);
}

async function pause(walk: RefreshWalk): Promise<void> {
  await flush(walk);
  await yieldToEventLoop();
}

function isOlderThanCommand({ command }: RefreshWalk, { birthtimeMs, mtimeMs }: Stats): boolean {
  // A move from another disk makes a new file, and keeps only its modification time.
  const time = command?.movesUnnamedFiles || !birthtimeMs ? Math.min(mtimeMs, birthtimeMs || mtimeMs) : birthtimeMs;
  return time < (command?.startedAt ?? 0) - (time % 1000 ? TICK_MS : 2000);
}

interface DiskFinding {
  row?: SnapshotRow;
  bytes?: Uint8Array;
  stats?: Stats;
}

/** Queues the new row. With `quiet`, the path only came into view or left it, which is nobody's change. */
function update(
  walk: RefreshWalk,
  path: string,
  old: SnapshotRow | undefined,
  found: DiskFinding,
  quiet: boolean,
): void {
  const { row, bytes, stats } = found;
  const [before, after] = [entryOf(old), entryOf(row)];
  const differs = !identical(before, after) || (row?.kind === "skipped" && old?.stamp !== row.stamp);
  const isCurrent = (["stamp", "owner", "links", "backlog"] as const).every((key) => old?.[key] === row?.[key]);
  if (!differs && isCurrent) return;
  const change: RowUpdate = { path, row, bytes };
  walk.updates.push(change);
  walk.snapshot.paths += Number(Boolean(row)) - Number(Boolean(old));
  for (const side of [old, row]) if (side && side.links > 1) walk.linkedInodes.add(inodeOf(side));
  if (!differs && old && walk.command) walk.displacedInodes.add(inodeOf(old));
  if (!differs) return;
  if (old?.kind === "file" && isFileKey(old.data)) walk.droppedKeys.push(old.data);
  const name = basename(path);
  if (name === ".gitignore" || TOOL_MARKERS.includes(name)) walk.noted.unclassified.add(dirname(path));
  if (!walk.command || quiet) return;
  const replaced = (old && row && !isFolder(row) && inodeOf(old) !== inodeOf(row)) || undefined;
  const isOlder = stats && row?.links === 1 && isOlderThanCommand(walk, stats);
  change.difference = {
    step: { path, before, after, replaced },
    oldInode: old && !isFolder(old) ? (old.kind === "skipped" ? old.stamp : inodeOf(old)) : undefined,
    olderInode: row?.kind === "skipped" ? row.stamp : isOlder ? inodeOf(row) : undefined,
  };
}

async function readFile(
  walk: RefreshWalk,
  path: string,
  stats: Stats,
  old: SnapshotRow | undefined,
): Promise<DiskFinding> {
  const { entry, bytes } = inspect(path, stats, SMALL_FILE_BYTES);
  if (entry.kind === "skipped") return lstatOf(path) ? { row: skippedRow(stats, entry.data) } : {};
  // The mark makes the next scan read the file again.
  const stamp = stampOf(stats) + (isTooFresh(stats) ? "?" : "");
  const defaults = { size: 0, attributes: "", links: stats.isFile() ? stats.nlink : 1, backlog: BACKLOG.none };
  const row = { ...defaults, ...entry, stamp } as SnapshotRow;
  if (entry.kind === "link") return { row };
  if (bytes) {
    if ((old?.data === row.data && !old.backlog) || hasContent(row.data)) return { row, bytes, stats };
    const isBulk = walk.backlog === BACKLOG.ignoredFolder || walk.backlog === BACKLOG.failed;
    const share = walk.snapshot.temporary ? SHARES.named : isBulk ? SHARES.bulk : SHARES.ordinary;
    const fits = takeRoomNow(bytes.length, share) || (await takeRoom(bytes.length, share));
    return fits ? { row, bytes, stats } : { row: { ...row, backlog: BACKLOG.failed }, stats };
  }
  // The key goes by size and time. If a copy exists, `keepFile` also notices a rewrite that kept both.
  if (stats.size <= COPY_BYTES && isSaved(row.data, stats)) {
    row.data = await keepFile(path, stats, { link: false }).catch(() => row.data);
  }
  if (sharesFile(row.data, stats)) row.links--;
  const hasFailed = old?.data === row.data && old.backlog === BACKLOG.failed && walk.backlog !== BACKLOG.failed;
  if (!isSaved(row.data, stats)) row.backlog = hasFailed ? BACKLOG.failed : BACKLOG.largeFile;
  // Once the clock has ticked, any later write gives the file another key.
  if (isTooFresh(stats)) await Bun.sleep(2 * TICK_MS);
  return { row, stats };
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
    return namesIn(folder);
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
  const was = skippedReason(old);
  const wasSkipped = FOLDER_REASONS.has(was ?? "") && old?.stamp === skippedRow(stats, "").stamp;
  const isDue = walk.backlog !== undefined && walk.roots.has(path);
  if (wasSkipped && old?.backlog && !isDue) return;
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
  if (!isListable(path)) return skip(SKIPPED.closed);
  const mayWait = !isFolder(old) && !isDue && !walk.snapshot.temporary && (!walk.command || quiet || wasSkipped);
  const isBulk = kind === "ignored" && walk.backlog !== BACKLOG.ignoredFolder;
  if (mayWait && (isBulk || performance.now() > walk.deadline)) {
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
  const row = { ...inspect(path, stats, 0).entry, size: 0, stamp: ":", links: 1, backlog: BACKLOG.none } as SnapshotRow;
  const isRevealed = was === SKIPPED.regenerable || (wasSkipped && was !== SKIPPED.closed);
  update(walk, path, old, { row }, quiet || isRevealed);
}

async function visitChanged(
  walk: RefreshWalk,
  path: string,
  stats: Stats | undefined,
  old?: SnapshotRow,
  quiet = false,
): Promise<void> {
  if (isFolder(old) || old?.backlog) await removeContents(walk, path, quiet || !isFolder(old));
  update(walk, path, old, stats ? await readFile(walk, path, stats, old) : {}, quiet);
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
  if (isUnchanged && (!old || old.size <= SMALL_FILE_BYTES || old.backlog || isIntact(old.data))) return undefined;
  return stats && isTemporary(basename(path)) ? undefined : visitChanged(walk, path, stats, old, quiet);
}

async function visitRoots(walk: RefreshWalk, roots: ReadonlySet<string>, reread: ReadonlySet<string>): Promise<void> {
  const { snapshot } = walk;
  Object.assign(walk, { roots, reread });
  const misnamed = aliases(roots);
  for (const root of roots) {
    if (shouldYield()) await pause(walk);
    if (foldersAbove(root).some((folder) => roots.has(folder))) continue;
    if (root !== snapshot.root && !isFolder(rowAt(snapshot, dirname(root)))) continue;
    if (walk.backlog !== undefined && performance.now() > walk.deadline && walk.backlog !== BACKLOG.failed) break;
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
    deadline: performance.now() + SLICE_MS,
    updates: [],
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

/**
 * Gives the steps. A file that is older than the command, and had none of the changed paths as its name, is
 * marked `movedIn`. A skipped path that was moved gets its `otherEnd`.
 */
export function traceMoves(differences: Difference[]): PathStep[] {
  const sources = new Map(differences.map(({ oldInode, step }) => [oldInode, step]));
  for (const { step, olderInode } of differences) {
    const source = olderInode ? sources.get(olderInode) : undefined;
    if (step.after?.kind !== "skipped") step.movedIn = Boolean(olderInode && !source) || undefined;
    else if (source && !source.after && !step.before) [source.otherEnd, step.otherEnd] = [step.path, source.path];
  }
  return differences.map(({ step }) => step);
}
