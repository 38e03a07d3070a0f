// A thread is one conversation's workspace, mode and shell directory. Its row is shared by every server.
import { join } from "node:path";
import type { Mode } from "../policy/mode.ts";
import { randomId } from "../runtime/ids.ts";
import { lazy } from "../runtime/resources.ts";
import { isOutOfSpace, parseStored, stateStore } from "../store/database.ts";
import { privateDir, threadDir } from "../store/folders.ts";
import { writeBehind } from "../store/write-behind.ts";
import { realPath } from "../workspace/paths.ts";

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

const store = stateStore("threads", [
  `CREATE TABLE threads (
    id TEXT PRIMARY KEY, principal TEXT NOT NULL, workspace TEXT NOT NULL, cwd TEXT NOT NULL,
    mode TEXT NOT NULL, usedAt INTEGER NOT NULL
  ) WITHOUT ROWID`,
]);

const fromRow = (row: Row): Thread => ({ ...row, mode: parseStored(row.mode) });

export { threadDir };

/** The part of a thread's folder that its shells and file tools may use. */
export const tempDir = (id: string): string => threadDir(id, "tmp");

const realThreadsDir = lazy(() => realPath(threadDir("")));

/** The temp folder, for comparing with resolved paths. A symlink put in its place is not followed. */
export const realTempDir = (id: string): string => join(realThreadsDir(), id, "tmp");

/** Makes the thread's temp folder if the disk has room. A command must run without it, so that space can be freed. */
export function makeTempDir(id: string): string {
  try {
    return privateDir(tempDir(id));
  } catch (error) {
    if (!isOutOfSpace(error)) throw error;
    return tempDir(id);
  }
}

type ThreadChange = Partial<Pick<Thread, "workspace" | "cwd" | "mode">>;

/** Only the changed fields are written over a stored row, so that two servers do not undo each other's changes. */
const rows = writeBehind<{ thread: Thread; change: ThreadChange }>(store, (database, { thread, change }) =>
  database
    .query(
      `INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
       SET workspace = coalesce(?7, workspace), cwd = coalesce(?8, cwd), mode = coalesce(?9, mode), usedAt = ?6`,
    )
    .run(
      ...[thread.id, thread.principal, thread.workspace, thread.cwd, JSON.stringify(thread.mode), thread.usedAt],
      ...[change.workspace ?? null, change.cwd ?? null, JSON.stringify(change.mode) ?? null],
    ),
);

export function createThread(principal: string, workspace: string, mode: Mode): Thread {
  const thread = { id: randomId(6), principal, workspace, cwd: workspace, mode, usedAt: Date.now() };
  rows.put(thread.id, { thread, change: {} });
  makeTempDir(thread.id);
  return thread;
}

export function updateThread(thread: Thread, change: ThreadChange): Thread {
  const earlier = rows.unsaved().get(thread.id)?.change;
  const usedAt = Date.now();
  const stored = { ...(findThread(thread.id) ?? thread), ...change, usedAt };
  rows.put(thread.id, { thread: stored, change: { ...earlier, ...change } });
  return { ...thread, ...change, usedAt };
}

export function findThread(id: string): Thread | undefined {
  const unsaved = rows.unsaved().get(id);
  if (unsaved) return unsaved.thread;
  const query = "SELECT * FROM threads WHERE id = ?";
  return rows.read((database) => database.query<Row, [string]>(query).all(id).map(fromRow), [])[0];
}

/** Throws, with the file's name, if the stored threads cannot be read. Lookups then find only this server's new ones. */
export function checkThreadStore(): void {
  store.read((database) => database.query("SELECT 1 FROM threads LIMIT 1").get());
}

/** Most recently used first. */
export function allThreads(): Thread[] {
  const unsaved = rows.unsaved();
  const saved = rows.read((database) => database.query<Row, []>("SELECT * FROM threads").all().map(fromRow), []);
  return saved
    .filter(({ id }) => !unsaved.has(id))
    .concat([...unsaved.values()].map(({ thread }) => thread))
    .sort((a, b) => b.usedAt - a.usedAt);
}

export async function deleteThread(id: string): Promise<void> {
  rows.unsaved().delete(id);
  await store.write((database) => database.query("DELETE FROM threads WHERE id = ?").run(id));
}
