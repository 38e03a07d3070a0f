// Which lines each thread was shown, and of which content. Every server shares these records.
import { existsSync } from "node:fs";
import { stateStore } from "../store/database.ts";
import { writeBehind } from "../store/write-behind.ts";
import { type Range, union } from "./ranges.ts";

export interface ReadRecord {
  revision: string;
  lines: Range[];
  /** The encoding that was named for the file, which an edit then need not repeat. */
  encoding?: string;
  /** Lines that were cut, each with its first character that has not been shown. */
  partial?: Record<number, number>;
  /** Lines that the thread's own edits have moved down by `by` since they were shown. */
  moved?: { lines: Range; by: number }[];
  /** The revision of a replacement that was refused as a likely slip. It is accepted when it comes again. */
  warned?: string;
  /** The record as it was before the thread's last edit. */
  before?: { undoId: string; record: ReadRecord };
}

const store = stateStore("reads", [
  `CREATE TABLE reads (
    thread TEXT NOT NULL, path TEXT NOT NULL, record TEXT NOT NULL, edited INTEGER NOT NULL, usedAt REAL NOT NULL,
    PRIMARY KEY (thread, path)
  ) WITHOUT ROWID`,
]);

interface Row {
  thread: string;
  path: string;
  /** A `ReadRecord` as JSON. */
  record: string;
  edited: number;
  usedAt: number;
}

const rows = writeBehind<Row>(store, (database, row) =>
  database
    .query(
      `INSERT INTO reads VALUES ($thread, $path, $record, $edited, $usedAt) ON CONFLICT DO UPDATE
       SET record = excluded.record, edited = edited OR excluded.edited, usedAt = excluded.usedAt`,
    )
    .run({ ...row }),
);

/** Paths here are real paths. */
export function findRecord(threadId: string, path: string): ReadRecord | undefined {
  const query = "SELECT record FROM reads WHERE thread = ? AND path = ?";
  const row =
    rows.unsaved().get(threadId + path) ??
    rows.read((database) => database.query<Pick<Row, "record">, string[]>(query).get(threadId, path), null);
  return row ? JSON.parse(row.record) : undefined;
}

/** Never waits and never fails, so it is safe to call after a file has been written. */
export function saveRecord(threadId: string, path: string, record: ReadRecord, edited = false): void {
  const key = threadId + path;
  rows.put(key, {
    thread: threadId,
    path,
    record: JSON.stringify(record),
    edited: Number(edited) || (rows.unsaved().get(key)?.edited ?? 0),
    usedAt: performance.timeOrigin + performance.now(),
  });
}

export interface Shown extends Pick<ReadRecord, "revision" | "lines" | "encoding"> {
  /** Parts of lines: from one character up to another, or to the end. */
  pieces?: { line: number; from: number; to?: number }[];
}

/** Adds to what the thread has seen of this revision. What it saw of another is forgotten. */
export function recordShown(threadId: string, path: string, { pieces = [], ...shown }: Shown): void {
  const known = findRecord(threadId, path);
  const kept = known?.revision === shown.revision ? known : undefined;
  const lines = [...(kept?.lines ?? []), ...shown.lines];
  const partial = { ...kept?.partial };
  for (const { line, from, to } of pieces) {
    const reached = partial[line] ?? 1;
    if (from > reached) continue;
    if (to === undefined) lines.push([line, line]);
    else partial[line] = Math.max(reached, to);
  }
  saveRecord(threadId, path, { ...kept, ...shown, lines: union(lines), partial });
}

/** When a thread takes back its own last edit of a file, it again knows what it knew before. */
export function recordUndone(threadId: string, path: string, undoId: string): void {
  const { before } = findRecord(threadId, path) ?? {};
  if (before?.undoId === undoId) saveRecord(threadId, path, before.record, true);
}

export async function forgetReads(threadId: string): Promise<void> {
  for (const [key, { thread }] of rows.unsaved()) if (thread === threadId) rows.unsaved().delete(key);
  await store.write((database) => database.query("DELETE FROM reads WHERE thread = ?").run(threadId));
}

/** The files that the thread has read or edited, most recent first. */
export function touchedFiles(threadId: string): { path: string; edited: boolean }[] {
  const query = "SELECT path, edited FROM reads WHERE thread = ? ORDER BY usedAt DESC";
  const saved = rows.read(
    (database) => database.query<Pick<Row, "path" | "edited">, [string]>(query).all(threadId),
    [],
  );
  const unsaved = [...rows.unsaved().values()].filter(({ thread }) => thread === threadId);
  const byPath = Map.groupBy([...unsaved.sort((a, b) => b.usedAt - a.usedAt), ...saved], ({ path }) => path);
  return [...byPath]
    .filter(([path]) => existsSync(path))
    .map(([path, group]) => ({ path, edited: group.some(({ edited }) => edited) }));
}
