// Turns what is at a path into a snapshot's row, and decides whether its content is saved now, later or not at all.
import type { Stats } from "node:fs";
import { CLOCK_TICK_MS, isSettled, stampOf } from "../../workspace/plain-file.ts";
import { isFileKey, keepFile, keyOf, sharesFile } from "../file-store.ts";
import { takeRoom, takeRoomNow } from "../history/retention.ts";
import { hasContent, packContent } from "../history/store.ts";
import { inspect, lstatOf, modeOf, ownerOf, SMALL_FILE_BYTES, UNREADABLE } from "../inspect.ts";
import { COPY_BYTES, isSaved } from "./large-files.ts";
import { BACKLOG, type SnapshotRow } from "./snapshot.ts";

/** Has no row if the path is gone. */
export interface RowReading {
  row?: SnapshotRow;
  /** The content to store with the row. */
  bytes?: Uint8Array;
  /** The same compressed, unless the store has it already. */
  packed?: Uint8Array | Promise<Uint8Array>;
}

/** A new folder often gets the inode of the one just removed, so its birth time is part of the stamp. */
export const skippedStamp = (stats: Stats): string =>
  `${stats.ino}:${stats.isFile() ? `${stats.size}:${stats.mtimeMs}` : stats.birthtimeMs}`;

export function skippedRow(stats: Stats, reason: string, backlog = BACKLOG.none): SnapshotRow {
  const access = { mode: modeOf(stats), owner: ownerOf(stats), attributes: "" };
  return { kind: "skipped", data: reason, ...access, size: 0, stamp: skippedStamp(stats), links: 1, backlog };
}

export const folderRow = (path: string, stats: Stats): SnapshotRow =>
  ({ ...inspect(path, stats, 0).entry, size: 0, stamp: ":", links: 1, backlog: BACKLOG.none }) as SnapshotRow;

interface ReadOptions {
  /** How much of the store's limit this file may help to fill. */
  share: number;
  /** The file is treated as a large one: it is named by its key now, and saved in the background. */
  unread: boolean;
}

/** For anything but a folder. */
export async function readRow(
  path: string,
  stats: Stats,
  old: SnapshotRow | undefined,
  { share, unread }: ReadOptions,
): Promise<RowReading> {
  // A file that is recorded by its file-store key keeps that key, and gets no hash, until it changes.
  const byKey = unread || (old !== undefined && isFileKey(old.data) && old.data === keyOf(stats));
  const { entry, bytes } = inspect(path, stats, byKey ? -1 : SMALL_FILE_BYTES);
  // A file that has only lost its read permission still has the content that was saved.
  if (entry.data === UNREADABLE && old?.kind === "file" && old.stamp.startsWith(`${skippedStamp(stats)}:`)) {
    return { row: { ...old, mode: modeOf(stats), owner: ownerOf(stats), stamp: stampOf(stats) } };
  }
  if (entry.kind === "skipped") return lstatOf(path) ? { row: skippedRow(stats, entry.data) } : {};
  // A stamp that ends in "?" matches no file, so the next scan reads this one again.
  const stamp = stampOf(stats) + (isSettled(stats) ? "" : "?");
  const defaults = { size: 0, attributes: "", links: stats.isFile() ? stats.nlink : 1, backlog: BACKLOG.none };
  const row = { ...defaults, ...entry, stamp } as SnapshotRow;
  if (entry.kind === "link") return { row };
  if (bytes) {
    if ((old?.data === row.data && !old.backlog) || hasContent(row.data)) return { row, bytes };
    const fits = takeRoomNow(bytes.length, share) || (await takeRoom(bytes.length, share));
    return fits ? { row, bytes, packed: packContent(bytes) } : { row: { ...row, backlog: BACKLOG.failed } };
  }
  // The key goes by size and time. If a copy exists, `keepFile` also notices a rewrite that kept both.
  if (stats.size <= COPY_BYTES && isSaved(row.data, stats)) {
    row.data = await keepFile(path, stats, { link: false }).catch(() => row.data);
  }
  if (sharesFile(row.data, stats)) row.links--;
  const hasFailed = old?.data === row.data && old.backlog === BACKLOG.failed;
  if (!isSaved(row.data, stats)) row.backlog = hasFailed ? BACKLOG.failed : BACKLOG.largeFile;
  // Once the clock has ticked, any later write gives the file another key.
  if (Date.now() - stats.ctimeMs < 2 * CLOCK_TICK_MS) await Bun.sleep(2 * CLOCK_TICK_MS);
  return { row };
}
