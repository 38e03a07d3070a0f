// One server's picture of a workspace. It lives in the store, not in memory: that keeps its content from being swept,
// and lets the next server start from it.
import { announce } from "../attribution/activity.ts";
import type { Entry } from "../history/change.ts";
import { dropCheckpoint } from "../history/limits.ts";
import { checkpointSlot, tryLock, unlock } from "../history/locks.ts";
import { database, transact } from "../history/store.ts";

interface Place {
  id: number;
  root: string;
}

export interface Snapshot extends Place {
  paths: number;
  bytes: number;
}

export interface Known extends Required<Entry> {
  /** The bytes that are kept of it. */
  size: number;
  /** From `lstat`, inode first. While it is the same, so is the entry. */
  stamp: string;
}

const COLUMNS = "kind, data, mode, owner, size, stamp";

export const entryOf = (known: Known | undefined): Entry | undefined =>
  known && { kind: known.kind, data: known.data, mode: known.mode, owner: known.owner };

export const inodeOf = ({ stamp }: Known): string => stamp.slice(0, stamp.indexOf(":"));

function keyOf({ id, root }: Place, path: string): [number, string, string] {
  const cut = path.lastIndexOf("/");
  return path === root ? [id, ".", ""] : [id, path.slice(root.length, cut), path.slice(cut + 1)];
}

export function knownAt(snapshot: Place, path: string): Known | undefined {
  const query = `SELECT ${COLUMNS} FROM entries WHERE checkpoint = ? AND folder = ? AND name = ?`;
  return (
    (database()
      .query(query)
      .get(...keyOf(snapshot, path)) as Known | null) ?? undefined
  );
}

/** By name. */
export function knownIn({ id, root }: Snapshot, folder: string): Map<string, Known> {
  const query = `SELECT name, ${COLUMNS} FROM entries WHERE checkpoint = ? AND folder = ?`;
  const rows = database().query(query).all(id, folder.slice(root.length)) as (Known & { name: string })[];
  return new Map(rows.map((row) => [row.name, row]));
}

export function namesOfInodes({ id, root }: Snapshot, inodes: Set<string>): string[] {
  const query = `SELECT folder || '/' || name FROM entries WHERE checkpoint = ? AND kind = 'file'
    AND substr(stamp, 1, instr(stamp, ':') - 1) IN (SELECT value FROM json_each(?))`;
  const rows = database()
    .query(query)
    .values(id, JSON.stringify([...inodes]));
  return rows.map(([path]) => root + path);
}

export function setKnown(snapshot: Snapshot, path: string, old: Known | undefined, now: Known | undefined): void {
  const key = keyOf(snapshot, path);
  if (now) {
    database()
      .query("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
      .run(...key, now.kind, now.data, now.mode, now.owner, now.size, now.stamp);
  } else {
    database()
      .query("DELETE FROM entries WHERE checkpoint = ? AND folder = ? AND name = ?")
      .run(...key);
  }
  snapshot.paths += Number(Boolean(now)) - Number(Boolean(old));
  snapshot.bytes += (now?.size ?? 0) - (old?.size ?? 0);
}

/** Keeps content that the snapshot no longer shows but a running command's undo will need. */
export function hold({ id }: Snapshot, entry: Entry | undefined): void {
  if (entry?.kind === "file") database().query("INSERT OR IGNORE INTO held VALUES (?, ?)").run(id, entry.data);
}

export function releaseHeld({ id }: Snapshot): void {
  database().query("DELETE FROM held WHERE checkpoint = ?").run(id);
}

/** To the hour, so that a server can usually take over a snapshot without a write, the first of which waits for the disk. */
export function touch({ id }: Snapshot): void {
  database().query("UPDATE checkpoints SET usedAt = ?1 WHERE id = ?2 AND usedAt < ?1 - 3600000").run(Date.now(), id);
}

function copyOf(root: string, model: number): number {
  const made = database().query("INSERT INTO checkpoints VALUES (NULL, ?, 0)").run(root);
  const id = Number(made.lastInsertRowid);
  if (!tryLock(checkpointSlot(id))) throw new Error("its lock file belongs to another store");
  database()
    .query(`INSERT INTO entries SELECT ?, folder, name, ${COLUMNS} FROM entries WHERE checkpoint = ?`)
    .run(id, model);
  return id;
}

/** Takes over a snapshot that no live server keeps, or else copies one that does. Either may be out of date. */
export function openSnapshot(root: string): Snapshot {
  return transact(() => {
    const query = "SELECT id FROM checkpoints WHERE workspace = ? ORDER BY usedAt DESC";
    const ids = database().query(query).values(root).flat() as number[];
    const id = ids.find((candidate) => tryLock(checkpointSlot(candidate))) ?? copyOf(root, ids[0] ?? 0);
    const totals = database().query("SELECT count(*) AS paths, total(size) AS bytes FROM entries WHERE checkpoint = ?");
    const snapshot = { id, root, ...(totals.get(id) as { paths: number; bytes: number }) };
    announce(id, { startedAt: 0 });
    releaseHeld(snapshot);
    touch(snapshot);
    return snapshot;
  });
}

export function closeSnapshot(snapshot: Snapshot, keep: boolean): void {
  try {
    transact(() => (keep ? touch(snapshot) : dropCheckpoint(snapshot.id)));
  } finally {
    unlock(checkpointSlot(snapshot.id));
  }
}
