// Calls that wait for `belay approve`. An approval is for one exact call, and is spent when that call is made again.
import { randomId } from "../runtime/ids.ts";
import { stateStore } from "../store/database.ts";

export interface Held {
  id: string;
  thread: string;
  principal: string;
  question: string;
}

export const APPROVAL_MINUTES = 60;
const MOST_HELD = 100;

const store = stateStore("approvals", [
  `CREATE TABLE held (
    id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, thread TEXT NOT NULL, principal TEXT NOT NULL,
    question TEXT NOT NULL, approved INTEGER NOT NULL DEFAULT 0, heldAt INTEGER NOT NULL
  )`,
]);

const database = () => store.read((open) => open);

function current(): ReturnType<typeof database> {
  database()
    .query("DELETE FROM held WHERE heldAt < ? OR id NOT IN (SELECT id FROM held ORDER BY heldAt DESC LIMIT ?)")
    .run(Date.now() - APPROVAL_MINUTES * 60_000, MOST_HELD);
  return database();
}

/** Gives the id to approve. The same call keeps the same id. */
export function hold(digest: string, held: Omit<Held, "id">): string {
  const row = current()
    .query(
      `INSERT INTO held (id, digest, thread, principal, question, heldAt)
       VALUES ($id, $digest, $thread, $principal, $question, $heldAt)
       ON CONFLICT (digest) DO UPDATE SET heldAt = $heldAt RETURNING id`,
    )
    .get({ ...held, id: randomId(6), digest, heldAt: Date.now() });
  return (row as Pick<Held, "id">).id;
}

/** True for one caller only, however many servers ask at once. */
export function spendApproval(digest: string): boolean {
  return current().query("DELETE FROM held WHERE digest = ? AND approved").run(digest).changes > 0;
}

/** Oldest first. */
export function waitingCalls(): Held[] {
  return current()
    .query<Held, []>("SELECT id, thread, principal, question FROM held WHERE NOT approved ORDER BY heldAt")
    .all();
}

export function approve(id: string): void {
  current().query("UPDATE held SET approved = 1, heldAt = ? WHERE id = ?").run(Date.now(), id);
}
