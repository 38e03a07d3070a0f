// Collects the rows that a refresh changes, and stores them in batches together with their contents.
import { basename, dirname } from "node:path";
import { yieldToEventLoop } from "../../runtime/yielding.ts";
import { isFileKey } from "../file-store.ts";
import { contentOf, identical, isFolder } from "../history/change.ts";
import { measuredSpareBytes, SHARES, takeRoom } from "../history/retention.ts";
import { execute, putContent } from "../history/store.ts";
import type { Difference, MovingCommand } from "./moves.ts";
import type { RowReading } from "./rows.ts";
import { type FolderKind, TOOL_MARKERS } from "./scope.ts";
import {
  BACKLOG,
  entryOf,
  inodeOf,
  retain,
  rowAt,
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
  /** The latest running command. Without one, the differences are a person's, and are not recorded. */
  command?: MovingCommand;
  /** Known folders are classified again. After a command they keep the class that they had when it began. */
  reclassify: boolean;
  /** The kind of backlog that is being worked off. The roots are then entered, whatever their rows say. */
  backlog?: number;
}

export interface RefreshResult {
  differences: Difference[];
  /** Work trees that existed before, and are only new to the snapshot. No command made their repositories. */
  revealedWorkTrees: Set<string>;
}

export interface RowUpdate extends RowReading {
  path: string;
  difference?: Difference;
}

export interface RefreshWalk extends RefreshRequest, RefreshResult {
  /** Files to read, whatever their stamps say. */
  reread: ReadonlySet<string>;
  roots: ReadonlySet<string>;
  classify(folder: string): Promise<FolderKind>;
  startedAt: number;
  updates: RowUpdate[];
  updateBytes: number;
  /** Inodes that changed and have other names. */
  linkedInodes: Set<string>;
  /** The former inodes of paths that now have another file with the same content. */
  displacedInodes: Set<string>;
  /** The keys of large files that the snapshot no longer shows. */
  droppedKeys: string[];
}

/** What one transaction writes. Each rewrites pages all over the indexes, so many small ones are slow. */
const BATCH = { rows: 400, bytes: 4 * 2 ** 20 };

/** How much of the store's limit the files of this walk may help to fill. */
export function shareOfStore({ snapshot, backlog }: RefreshRequest): number {
  if (snapshot.temporary) return SHARES.named;
  return backlog === BACKLOG.ignoredFolder ? SHARES.bulk : SHARES.ordinary;
}

/** A file whose content does not fit within `share` of the store's limit is marked as not saved. */
export async function storeRows(snapshot: Snapshot, updates: RowUpdate[], share: number): Promise<void> {
  const packed = await Promise.all(updates.map((change) => change.packed));
  const total = packed.reduce((sum, bytes) => sum + (bytes?.length ?? 0), 0);
  // The room that was taken as the files were read is forgotten whenever the store is measured again.
  if (total && total > measuredSpareBytes(share)) await takeRoom(total, share);
  const files = updates.flatMap(({ difference }) => difference ?? []);
  await updateSnapshot(snapshot, () => {
    // Measured inside the transaction, where no other walk or server can take the same room.
    let spare = total && measuredSpareBytes(share);
    for (const [index, { path, row, bytes, difference }] of updates.entries()) {
      const size = packed[index]?.length ?? 0;
      const fits = !size || size <= spare;
      if (fits) spare -= size;
      if (row && bytes && fits) putContent(row.data, bytes, packed[index]);
      setRow(snapshot, path, row && !fits ? { ...row, backlog: BACKLOG.failed } : row);
      const lost = contentOf(difference?.step.before);
      if (lost) retain(snapshot, lost);
    }
    // Stored with the rows, so that a kill now does not lose what the command did.
    if (files.length) execute("INSERT INTO differences VALUES (?, ?)", snapshot.id, JSON.stringify({ files }));
  });
}

export async function flush(walk: RefreshWalk): Promise<void> {
  const updates = walk.updates.splice(0);
  if (!updates.length) return;
  walk.updateBytes = 0;
  await storeRows(walk.snapshot, updates, shareOfStore(walk));
  for (const { difference } of updates) if (difference) walk.differences.push(difference);
}

export async function pause(walk: RefreshWalk): Promise<void> {
  if (walk.updates.length > BATCH.rows || walk.updateBytes > BATCH.bytes) await flush(walk);
  await yieldToEventLoop();
}

/**
 * Queues the new row. `quiet` says that only the snapshot's coverage of the path changed, so no difference is recorded.
 */
export function update(
  walk: RefreshWalk,
  path: string,
  old: SnapshotRow | undefined,
  found: RowReading & { isOlder?: boolean },
  quiet: boolean,
): void {
  const { row, bytes, packed } = found;
  const [before, after] = [entryOf(old), entryOf(row)];
  const differs = !identical(before, after) || (row?.kind === "skipped" && old?.stamp !== row.stamp);
  const isCurrent = (["stamp", "owner", "links", "backlog"] as const).every((key) => old?.[key] === row?.[key]);
  if (!differs && isCurrent) return;
  const change: RowUpdate = { path, row, bytes, packed };
  walk.updateBytes += bytes?.length ?? 0;
  walk.updates.push(change);
  walk.snapshot.paths += Number(Boolean(row)) - Number(Boolean(old));
  for (const side of [old, row]) if (side && side.links > 1) walk.linkedInodes.add(inodeOf(side));
  if (!differs && old && walk.command) walk.displacedInodes.add(inodeOf(old));
  if (!differs) return;
  if (old?.kind === "file" && isFileKey(old.data)) walk.droppedKeys.push(old.data);
  const name = basename(path);
  const affectsClasses = name === ".gitignore" || TOOL_MARKERS.includes(name);
  if (affectsClasses && isFolder(rowAt(walk.snapshot, dirname(path)))) walk.noted.unclassified.add(dirname(path));
  if (!walk.command || quiet) return;
  const replaced = (old && row && !isFolder(row) && inodeOf(old) !== inodeOf(row)) || undefined;
  const isOlder = found.isOlder && row?.kind === "file" && row.links === 1;
  change.difference = {
    step: { path, before, after, replaced },
    oldInode: old && !isFolder(old) ? (old.kind === "skipped" ? old.stamp : inodeOf(old)) : undefined,
    olderInode: row?.kind === "skipped" ? row.stamp : isOlder ? inodeOf(row) : undefined,
  };
}
