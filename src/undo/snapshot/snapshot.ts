// One server's record of what is in a folder. It is a table in the store, so it costs little memory, keeps its content
// from being swept, and is still there when the server has died.
import type { Database, SQLQueryBindings } from "bun:sqlite";
import { isInside } from "../../workspace/paths.ts";
import type { PathEntry } from "../history/change.ts";
import { snapshotSlot, tryLock, unlock } from "../history/locks.ts";
import { connection, execute, selectNumber, selectRows, selectValues, transact } from "../history/store.ts";

export interface SnapshotRef {
  id: number;
  root: string;
}

export interface Snapshot extends SnapshotRef {
  /** It covers a path that a command named, and is dropped when that command ends. */
  temporary: boolean;
  paths: number;
  database: Database;
}

/** What remains to be saved of a path. Lower numbers are done first. */
export const BACKLOG = { none: 0, sourceFolder: 1, ignoredFolder: 2, largeFile: 3, failed: 4 };

/** Why a folder is `skipped`. */
export const SKIPPED = {
  regenerable: "regenerable",
  notYetSaved: "not yet saved",
  tooMany: "too many files",
  closed: "closed to you",
  tooDeep: "nested too deep",
};

export interface SnapshotRow extends Required<Omit<PathEntry, "inode">> {
  /** From `lstat`, inode first. A file whose stamp is unchanged is not read again. */
  stamp: string;
  /** How many hard links the file has, not counting the file store's. */
  links: number;
  backlog: number;
}

/** The database was damaged and has been set aside, and the snapshot with it. */
export class SnapshotLost extends Error {}

const COLUMNS = "kind, data, mode, owner, size, stamp, attributes, links, backlog";

export const inodeOf = ({ stamp }: SnapshotRow): string => stamp.slice(0, stamp.indexOf(":"));

export function entryOf(row: SnapshotRow | undefined): PathEntry | undefined {
  if (!row) return undefined;
  const { kind, data, mode, owner, attributes, size, links } = row;
  if (kind === "link" || kind === "skipped") return { kind, data, mode, owner };
  const entry = { kind, data, mode, owner, attributes };
  return kind === "folder" ? entry : { ...entry, size, inode: links > 1 ? inodeOf(row) : undefined };
}

export function checkSnapshot({ database }: Snapshot): void {
  if (database !== connection()) throw new SnapshotLost("the undo store was damaged");
}

/** A transaction that writes to `snapshot`. */
export function updateSnapshot<Result>(snapshot: Snapshot, work: () => Result): Promise<Result> {
  return transact(() => {
    checkSnapshot(snapshot);
    return work();
  });
}

function keyOf({ id, root }: SnapshotRef, path: string): [number, string, string] {
  const cut = path.lastIndexOf("/");
  return path === root ? [id, ".", ""] : [id, path.slice(root.length, cut), path.slice(cut + 1)];
}

export function rowAt(snapshot: SnapshotRef, path: string): SnapshotRow | undefined {
  const query = `SELECT ${COLUMNS} FROM entries WHERE snapshot = ? AND folder = ? AND name = ?`;
  return isInside(path, snapshot.root) ? selectRows<SnapshotRow>(query, ...keyOf(snapshot, path))[0] : undefined;
}

/** By name. */
export function rowsIn({ id, root }: Snapshot, folder: string): Map<string, SnapshotRow> {
  const query = `SELECT name, ${COLUMNS} FROM entries WHERE snapshot = ? AND folder = ?`;
  const rows = selectRows<SnapshotRow & { name: string }>(query, id, folder.slice(root.length));
  return new Map(rows.map((row) => [row.name, row]));
}

function pathsWhere({ id, root }: Snapshot, clauses: string, ...values: SQLQueryBindings[]): string[] {
  const query = `SELECT iif(folder = '.', '', folder || '/' || name) FROM entries ${clauses}`;
  return selectValues<string>(query, id, ...values).map((path) => root + path);
}

export const allPaths = (snapshot: Snapshot): string[] => pathsWhere(snapshot, "WHERE snapshot = ?");

export function namesOfInodes(snapshot: Snapshot, inodes: Set<string>): string[] {
  const clauses = `WHERE snapshot = ? AND kind = 'file'
    AND substr(stamp, 1, instr(stamp, ':') - 1) IN (SELECT value FROM json_each(?))`;
  return pathsWhere(snapshot, clauses, JSON.stringify([...inodes]));
}

const IN_BACKLOG = "INDEXED BY entries_in_backlog WHERE snapshot = ? AND backlog > 0";

export const backlogPaths = (snapshot: Snapshot, backlog: number, limit = -1): string[] =>
  pathsWhere(snapshot, `${IN_BACKLOG} AND backlog = ? LIMIT ?`, backlog, limit);

/** The paths at or inside `path` that are not saved. */
export function unsavedPaths(snapshot: Snapshot, path: string, limit: number): string[] {
  const inside = "instr(iif(folder = '.', '/', folder || '/' || name || '/'), ?) = 1";
  return pathsWhere(snapshot, `${IN_BACKLOG} AND ${inside} LIMIT ?`, `${path.slice(snapshot.root.length)}/`, limit);
}

/** The kind of work that comes next in the backlog. */
export const nextBacklog = ({ id }: Snapshot): number =>
  selectNumber(`SELECT backlog FROM entries ${IN_BACKLOG} ORDER BY backlog LIMIT 1`, id);

/** Puts some of the paths that could not be saved back into the backlog, and gives how many. */
export function requeueFailed({ id }: Snapshot): number {
  const some = `SELECT folder, name FROM entries ${IN_BACKLOG} AND backlog = ${BACKLOG.failed} LIMIT 1000`;
  const backlog = `iif(kind = 'file' AND data LIKE '@%', ${BACKLOG.largeFile}, ${BACKLOG.ignoredFolder})`;
  return execute(`UPDATE entries SET backlog = ${backlog} WHERE snapshot = ? AND (folder, name) IN (${some})`, id, id)
    .changes;
}

/** Call this in `updateSnapshot`. */
export function setRow(snapshot: Snapshot, path: string, row: SnapshotRow | undefined): void {
  const key = keyOf(snapshot, path);
  if (row) {
    const { kind, data, mode, owner, size, stamp, attributes, links, backlog } = row;
    const values = [kind, data, mode, owner, size, stamp, attributes, links, backlog];
    execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", ...key, ...values);
  } else execute("DELETE FROM entries WHERE snapshot = ? AND folder = ? AND name = ?", ...key);
}

/** Keeps content that the snapshot no longer shows, but that a running command's undo will need. */
export function retain({ id }: Snapshot, hash: string): void {
  execute("INSERT OR IGNORE INTO retained VALUES (?, ?)", id, hash);
}

export function markUsed({ id }: SnapshotRef): void {
  execute("UPDATE snapshots SET usedAt = ?1 WHERE id = ?2 AND usedAt < ?1 - 3600000", Date.now(), id);
}

/** For a snapshot whose lock the caller has. */
export function loadSnapshot(id: number): Snapshot | undefined {
  const [row] = selectRows<{ root: string; temporary: number }>(
    "SELECT root, temporary FROM snapshots WHERE id = ?",
    id,
  );
  const paths = selectNumber("SELECT count(*) FROM entries WHERE snapshot = ?", id);
  return row && { id, root: row.root, temporary: Boolean(row.temporary), paths, database: connection() };
}

function createSnapshot(root: string, temporary: boolean): number {
  for (;;) {
    const id = Number(execute("INSERT INTO snapshots VALUES (NULL, ?, 0, ?)", root, temporary).lastInsertRowid);
    if (tryLock(snapshotSlot(id))) return id;
    // A server that still uses a database which was set aside has this number.
    execute("DELETE FROM snapshots WHERE id = ?", id);
  }
}

/**
 * Takes over a snapshot that no server uses, or else copies another of the same folder. Either may be out of date.
 * One that still has a dead server's command is left for `finishTracking`.
 */
export async function openSnapshot(root: string, temporary: boolean): Promise<Snapshot> {
  let id: number | undefined;
  try {
    return await transact(() => {
      const query = `SELECT id, id IN (SELECT snapshot FROM running) AS busy FROM snapshots
        WHERE root = ? AND NOT temporary ORDER BY usedAt DESC`;
      const others = temporary ? [] : selectRows<{ id: number; busy: number }>(query, root);
      id = others.find((other) => !other.busy && tryLock(snapshotSlot(other.id)))?.id;
      if (id === undefined) {
        id = createSnapshot(root, temporary);
        const copy = `INSERT INTO entries SELECT ?, folder, name, ${COLUMNS} FROM entries WHERE snapshot = ?`;
        if (others[0]) execute(copy, id, others[0].id);
      }
      for (const table of ["retained", "differences"]) execute(`DELETE FROM ${table} WHERE snapshot = ?`, id);
      markUsed({ id, root });
      return loadSnapshot(id) as Snapshot;
    });
  } catch (error) {
    if (id !== undefined) unlock(snapshotSlot(id));
    throw error;
  }
}
