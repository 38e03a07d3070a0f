// The database of calls that wait for a person, and of what people have agreed to. Every server shares it.
import type { Database } from "bun:sqlite";
import { randomId } from "../runtime/ids.ts";
import { stateStore } from "../store/database.ts";

/** `once` covers one exact call. `thread` also covers the thread's later calls that are held for the same reasons. */
export type ApprovalScope = "once" | "thread";

export interface HeldCall {
  id: string;
  thread: string;
  principal: string;
  /** What the person is asked, with secrets hidden. */
  question: string;
  /** The two parts of the question: what Belay would do, and the exact command, text or paths. */
  action: string;
  subject: string;
  reasons: string[];
  heldAt: number;
}

export const APPROVAL_MINUTES = 60;
const MOST_HELD = 100;

const store = stateStore("approvals", [
  `CREATE TABLE held (
    id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, thread TEXT NOT NULL, principal TEXT NOT NULL,
    question TEXT NOT NULL, approved INTEGER NOT NULL DEFAULT 0, heldAt INTEGER NOT NULL
  )`,
  `ALTER TABLE held ADD COLUMN reasons TEXT NOT NULL DEFAULT '[]';
   CREATE TABLE allowed (thread TEXT NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (thread, reason)) WITHOUT ROWID`,
  `ALTER TABLE held ADD COLUMN action TEXT NOT NULL DEFAULT 'make this call';
   ALTER TABLE held ADD COLUMN subject TEXT NOT NULL DEFAULT '';
   ALTER TABLE held ADD COLUMN denied INTEGER NOT NULL DEFAULT 0;
   UPDATE held SET subject = question`,
]);

const oldestValid = (): number => Date.now() - APPROVAL_MINUTES * 60_000;

function dropExpired(database: Database): void {
  database
    .query("DELETE FROM held WHERE heldAt < ? OR id NOT IN (SELECT id FROM held ORDER BY heldAt DESC LIMIT ?)")
    .run(oldestValid(), MOST_HELD);
}

/** Gives the id to approve. `digest` stands for the exact call, which keeps its id when it is made again. */
export function holdCall(digest: string, call: Omit<HeldCall, "id" | "heldAt">): Promise<string> {
  return store.write((database) => {
    dropExpired(database);
    const row = database
      .query(
        `INSERT INTO held (id, digest, thread, principal, question, action, subject, reasons, heldAt)
         VALUES ($id, $digest, $thread, $principal, $question, $action, $subject, $reasons, $heldAt)
         ON CONFLICT (digest) DO UPDATE SET heldAt = $heldAt RETURNING id`,
      )
      .get({ ...call, reasons: JSON.stringify(call.reasons), id: randomId(6), digest, heldAt: Date.now() });
    return (row as Pick<HeldCall, "id">).id;
  });
}

/** Uses up the approval of this exact call. True for one caller only, however many servers ask at once. */
export async function spendApproval(digest: string): Promise<boolean> {
  const condition = "FROM held WHERE digest = ? AND approved AND heldAt >= ?";
  if (
    !store.exists() ||
    !store.read((database) => database.query(`SELECT 1 ${condition}`).get(digest, oldestValid()))
  ) {
    return false;
  }
  return store.write((database) => database.query(`DELETE ${condition}`).run(digest, oldestValid()).changes > 0);
}

/** The reasons for which a person has let this thread's calls through from now on. */
export function reasonsAllowedFor(thread: string): string[] {
  if (!store.exists()) return [];
  const query = "SELECT reason FROM allowed WHERE thread = ?";
  return store.read((database) => database.query(query).values(thread).flat() as string[]);
}

export function allowForThread(thread: string, reasons: string[]): Promise<void> {
  return store.write((database) => {
    for (const reason of reasons) database.query("INSERT OR IGNORE INTO allowed VALUES (?, ?)").run(thread, reason);
  });
}

/** Oldest first. A person who has denied a call can still change their mind, so those can be asked for too. */
export function heldCalls(withDenied = false): HeldCall[] {
  if (!store.exists()) return [];
  const query = `SELECT id, thread, principal, question, action, subject, reasons, heldAt FROM held
    WHERE NOT approved AND denied <= ? AND heldAt >= ? ORDER BY heldAt`;
  return store
    .read((database) =>
      database.query<HeldCall & { reasons: string }, [number, number]>(query).all(Number(withDenied), oldestValid()),
    )
    .map((row) => ({ ...row, reasons: JSON.parse(row.reasons) }));
}

export async function dropHeldCall(digest: string): Promise<void> {
  if (store.exists()) await store.write((database) => database.query("DELETE FROM held WHERE digest = ?").run(digest));
}

export async function markApproved(id: string): Promise<void> {
  await store.write((database) =>
    database.query("UPDATE held SET approved = 1, denied = 0, heldAt = ? WHERE id = ?").run(Date.now(), id),
  );
}

export async function markDenied(id: string): Promise<void> {
  await store.write((database) =>
    database.query("UPDATE held SET denied = 1, heldAt = ? WHERE id = ?").run(Date.now(), id),
  );
}

/** The id under which a person has denied this exact call, if they have. */
export function denialOf(digest: string): string | undefined {
  if (!store.exists()) return undefined;
  const query = "SELECT id FROM held WHERE digest = ? AND denied AND heldAt >= ?";
  return store.read(
    (database) => database.query<{ id: string }, [string, number]>(query).get(digest, oldestValid())?.id,
  );
}

export async function forgetApprovals(thread: string): Promise<void> {
  if (!store.exists()) return;
  await store.write((database) => {
    for (const table of ["held", "allowed"]) database.query(`DELETE FROM ${table} WHERE thread = ?`).run(thread);
  });
}
