// Which lines each thread was shown, and of which content. Every server shares these records.
import { existsSync } from "node:fs";
import { stateDatabase } from "../store/database.ts";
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

const database = stateDatabase("reads", [
  `CREATE TABLE reads (
    thread TEXT NOT NULL, path TEXT NOT NULL, record TEXT NOT NULL, edited INTEGER NOT NULL, usedAt REAL NOT NULL,
    PRIMARY KEY (thread, path)
  ) WITHOUT ROWID`,
]);

/** Paths here are real paths. */
export function findRecord(threadId: string, path: string): ReadRecord | undefined {
  const row = database()
    .query<{ record: string }, [string, string]>("SELECT record FROM reads WHERE thread = ? AND path = ?")
    .get(threadId, path);
  return row ? JSON.parse(row.record) : undefined;
}

export function saveRecord(threadId: string, path: string, record: ReadRecord, edited = false): void {
  database()
    .query(
      `INSERT INTO reads VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
       SET record = excluded.record, edited = edited OR excluded.edited, usedAt = excluded.usedAt`,
    )
    .run(threadId, path, JSON.stringify(record), Number(edited), performance.timeOrigin + performance.now());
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

export function forgetReads(threadId: string): void {
  database().query("DELETE FROM reads WHERE thread = ?").run(threadId);
}

/** The files that the thread has read or edited, most recent first. */
export function touchedFiles(threadId: string): { path: string; edited: boolean }[] {
  return database()
    .query<{ path: string; edited: number }, [string]>(
      "SELECT path, edited FROM reads WHERE thread = ? ORDER BY usedAt DESC",
    )
    .all(threadId)
    .filter(({ path }) => existsSync(path))
    .map(({ path, edited }) => ({ path, edited: Boolean(edited) }));
}
