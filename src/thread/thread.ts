// A thread is one conversation's workspace, mode and shell directory. Its row is shared by every server.
import type { Mode } from "../policy/mode.ts";
import { randomId } from "../runtime/ids.ts";
import { stateDatabase } from "../store/database.ts";
import { privateDir, stateDir } from "../store/folders.ts";

export interface Thread {
  id: string;
  principal: string;
  /** Absolute, with symlinks resolved. */
  workspace: string;
  /** Where the main shell last was. */
  cwd: string;
  mode: Mode;
  usedAt: number;
}

type Row = Omit<Thread, "mode"> & { mode: string };

const database = stateDatabase("threads", [
  `CREATE TABLE threads (
    id TEXT PRIMARY KEY, principal TEXT NOT NULL, workspace TEXT NOT NULL, cwd TEXT NOT NULL,
    mode TEXT NOT NULL, usedAt INTEGER NOT NULL
  ) WITHOUT ROWID`,
]);

const fromRow = (row: Row): Thread => ({ ...row, mode: JSON.parse(row.mode) });

/** Everything on disk that goes with the thread. */
export const threadDir = (id: string, ...parts: string[]): string => stateDir("threads", id, ...parts);

/** The part of it that the thread's shells and file tools may use. */
export const tempDir = (id: string): string => threadDir(id, "tmp");

export function createThread(principal: string, workspace: string, mode: Mode): Thread {
  const thread = { id: randomId(6), principal, workspace, cwd: workspace, mode, usedAt: Date.now() };
  database()
    .query("INSERT INTO threads VALUES ($id, $principal, $workspace, $cwd, $mode, $usedAt)")
    .run({ ...thread, mode: JSON.stringify(mode) });
  privateDir(tempDir(thread.id));
  return thread;
}

/** Writes only the given fields, so that calls running side by side do not undo each other's changes. */
export function updateThread(thread: Thread, change: Partial<Pick<Thread, "workspace" | "cwd" | "mode">>): Thread {
  const usedAt = Date.now();
  database()
    .query(
      `UPDATE threads SET workspace = coalesce(?, workspace), cwd = coalesce(?, cwd), mode = coalesce(?, mode),
       usedAt = ? WHERE id = ?`,
    )
    .run(change.workspace ?? null, change.cwd ?? null, JSON.stringify(change.mode) ?? null, usedAt, thread.id);
  return { ...thread, ...change, usedAt };
}

export function findThread(id: string): Thread | undefined {
  const row = database().query<Row, [string]>("SELECT * FROM threads WHERE id = ?").get(id);
  return row ? fromRow(row) : undefined;
}

/** Most recently used first. */
export function allThreads(): Thread[] {
  return database().query<Row, []>("SELECT * FROM threads ORDER BY usedAt DESC").all().map(fromRow);
}

export function deleteThread(id: string): void {
  database().query("DELETE FROM threads WHERE id = ?").run(id);
}
