// The changes in the store, oldest first by `seq`. A pending one is being written, or was cut short.
import { randomId } from "../../runtime/ids.ts";
import type { Change } from "./change.ts";
import { database } from "./store.ts";
import { summarize } from "./summary.ts";

export interface Recorded extends Change {
  seq: number;
  pending: boolean;
  summary: string;
}

export type Heading = Pick<Recorded, "id" | "kind" | "title" | "summary"> & { at: number };

type Row = Omit<Recorded, "steps" | "pending"> & { steps: string; pending: number };

function select(condition: string, ...values: (string | number)[]): Recorded[] {
  return database()
    .query<Row, typeof values>(
      `SELECT *, seq IN (SELECT seq FROM pending) AS pending FROM changes WHERE ${condition} ORDER BY seq`,
    )
    .all(...values)
    .map((row) => ({ ...row, steps: JSON.parse(row.steps), pending: Boolean(row.pending) }));
}

export const findChange = (id: string): Recorded | undefined => select("id = ?", id)[0];
export const changesAfter = (seq: number): Recorded[] => select("seq > ?", seq);
export const changeAt = (seq: number): Recorded | undefined => select("seq = ?", seq)[0];

export const hasChange = (id: string): boolean =>
  Boolean(database().query("SELECT 1 FROM changes WHERE id = ?").get(id));

/** The last change, and those still being written. One query, since every command asks twice. */
export function historyNow(): { seq: number; pending: number[] } {
  const query = "SELECT coalesce(max(seq), 0) FROM changes UNION ALL SELECT seq FROM pending";
  const [seq = 0, ...pending] = database().query(query).values().flat() as number[];
  return { seq, pending };
}

/** Changes made in a workspace at or inside `folder`, or to its files from any other; newest first. */
export function recentChanges(folder: string, count: number): Heading[] {
  const prefix = folder.replace(/\/?$/, "/");
  return database()
    .query<Heading, [string, string, number]>(
      `SELECT id, kind, title, at, summary FROM changes WHERE seq NOT IN (SELECT seq FROM pending)
       AND (instr(workspace || '/', ?1) = 1 OR instr(steps, ?2)) ORDER BY seq DESC LIMIT ?3`,
    )
    .all(prefix, `"path":${JSON.stringify(prefix).slice(0, -1)}`, count);
}

export function addChange(draft: Omit<Change, "id">, pending: boolean): Recorded {
  let id = randomId(6);
  while (hasChange(id)) id = randomId(6);
  const { kind, principal, threadId, workspace, startedAt, title, caveat = "", steps } = draft;
  const summary = summarize(steps, workspace, kind);
  const { lastInsertRowid } = database()
    .query("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
    .run(
      id,
      kind,
      principal,
      threadId,
      workspace,
      startedAt,
      Date.now(),
      title,
      caveat,
      summary,
      JSON.stringify(steps),
    );
  if (pending) database().query("INSERT INTO pending VALUES (?)").run(lastInsertRowid);
  return { ...draft, id, seq: Number(lastInsertRowid), pending, summary };
}

export function settleChange(seq: number): void {
  database().query("DELETE FROM pending WHERE seq = ?").run(seq);
}

export function dropChange(seq: number): void {
  database().query("DELETE FROM changes WHERE seq = ?").run(seq);
  settleChange(seq);
}
