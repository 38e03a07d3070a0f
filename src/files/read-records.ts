// Which lines each thread was shown, and of which content. Every server shares these records.
import { stateDatabase } from "../store/database.ts";
import { type Range, union } from "./ranges.ts";

export interface ReadRecord {
  revision: string;
  lines: Range[];
  /** The encoding that was named for the file, which an edit then need not repeat. */
  encoding?: string;
  /** A line too long for one reply, and how many of its characters have been shown. */
  partial?: { line: number; characters: number };
  /** The revision of a replacement that was refused for leaving code out. It is accepted when it comes again. */
  warned?: string;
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

/** Adds to what the thread has seen of this revision. What it saw of another is forgotten. */
export function recordShown(threadId: string, path: string, shown: ReadRecord): void {
  const known = findRecord(threadId, path);
  const kept = known?.revision === shown.revision ? known : undefined;
  saveRecord(threadId, path, { ...kept, ...shown, lines: union([...(kept?.lines ?? []), ...shown.lines]) });
}

export function forgetFile(threadId: string, path: string): void {
  database().query("DELETE FROM reads WHERE thread = ? AND path = ?").run(threadId, path);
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
    .map(({ path, edited }) => ({ path, edited: Boolean(edited) }));
}
