// The changes in the store, oldest first by `seq`. A pending one is being written, or was cut short.
import { randomId } from "../runtime/ids.ts";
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

export const pendingSeqs = (): number[] => database().query("SELECT seq FROM pending").values().flat() as number[];

export const lastSeq = (): number =>
  database().query<{ seq: number | null }, []>("SELECT max(seq) AS seq FROM changes").get()?.seq ?? 0;

/** Changes made in `folder`, in a workspace around it or in one inside it, newest first. */
export function recentChanges(folder: string, count: number): Heading[] {
  return database()
    .query<Heading, [string, number]>(
      `SELECT id, kind, title, at, summary FROM changes WHERE seq NOT IN (SELECT seq FROM pending)
       AND (instr(?1, workspace || '/') = 1 OR instr(workspace || '/', ?1) = 1) ORDER BY seq DESC LIMIT ?2`,
    )
    .all(folder.replace(/\/?$/, "/"), count);
}

export function addChange(draft: Omit<Change, "id">, pending: boolean): Recorded {
  let id = randomId(6);
  while (hasChange(id)) id = randomId(6);
  const { kind, principal, threadId, workspace, startedAt, title, caveat = "", steps } = draft;
  const summary = summarize(steps, workspace);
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
