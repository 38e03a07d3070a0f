// A thread's command results and notices. They are stored, since any server may handle the thread's next call.
import { parseStored, stateStore } from "../store/database.ts";
import { writeBehind } from "../store/write-behind.ts";

/** Far more than the guardians keep unread. */
const KEPT_RESULTS = 10_000;

const store = stateStore("events", [
  `CREATE TABLE results (
     seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, thread TEXT NOT NULL, told INTEGER NOT NULL, result TEXT NOT NULL
   );
   CREATE INDEX resultsByThread ON results (thread);
   CREATE TABLE notices (seq INTEGER PRIMARY KEY, thread TEXT NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL,
     UNIQUE (thread, key))`,
]);

export interface StoredResult<Result> {
  /** The command's id. */
  id: string;
  thread: string;
  /** The model has been given it. */
  told: boolean;
  result: Result;
}

type ResultRow = { id: string; thread: string; told: number; result: string };

const results = writeBehind<StoredResult<unknown>>(store, (database, { id, thread, told, result }) => {
  database
    .query("INSERT INTO results VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET told = told OR excluded.told")
    .run(id, thread, Number(told), JSON.stringify(result));
  database.query("DELETE FROM results WHERE seq <= (SELECT max(seq) FROM results) - ?").run(KEPT_RESULTS);
});

export const saveResult = <Result>(stored: StoredResult<Result>): void => results.put(stored.id, stored);

function selectResults<Result>(condition: string, value: string): StoredResult<Result>[] {
  if (!store.exists()) return [];
  const query = `SELECT id, thread, told, result FROM results WHERE ${condition}`;
  const fromRow = (row: ResultRow): StoredResult<Result> => ({
    ...row,
    told: Boolean(row.told),
    result: parseStored(row.result),
  });
  return results.read((database) => database.query<ResultRow, [string]>(query).all(value).map(fromRow), []);
}

export function findResult<Result>(id: string): StoredResult<Result> | undefined {
  return (results.unsaved().get(id) as StoredResult<Result> | undefined) ?? selectResults<Result>("id = ?", id)[0];
}

/** The thread's results that the model has not been given, and its latest one. Oldest first. */
export function openResults<Result>(thread: string): StoredResult<Result>[] {
  const latest = "seq = (SELECT max(seq) FROM results WHERE thread = ?1)";
  const saved = selectResults<Result>(`thread = ?1 AND (NOT told OR ${latest}) ORDER BY seq`, thread);
  const unsaved = [...results.unsaved().values()].filter((stored) => stored.thread === thread);
  return [...saved.filter(({ id }) => !results.unsaved().has(id)), ...(unsaved as StoredResult<Result>[])];
}

export interface StoredNotice {
  thread: string;
  /** What it is about. A later notice with the same key replaces it. */
  key: string;
  text: string;
}

/** A notice without text has been told, or no longer needs telling. */
const notices = writeBehind<StoredNotice>(store, (database, { thread, key, text }) => {
  if (text) database.query("INSERT OR REPLACE INTO notices VALUES (NULL, ?, ?, ?)").run(thread, key, text);
  else database.query("DELETE FROM notices WHERE thread = ? AND key = ?").run(thread, key);
});

export const saveNotice = (notice: StoredNotice): void => notices.put(`${notice.thread} ${notice.key}`, notice);

export const dropNotice = (thread: string, key: string): void => saveNotice({ thread, key, text: "" });

/** Oldest first. */
export function noticesFor(thread: string): StoredNotice[] {
  const query = "SELECT thread, key, text FROM notices WHERE thread = ? ORDER BY seq";
  const saved = store.exists()
    ? notices.read((database) => database.query<StoredNotice, [string]>(query).all(thread), [])
    : [];
  const unsaved = notices.unsaved();
  return [
    ...saved.filter(({ key }) => !unsaved.has(`${thread} ${key}`)),
    ...[...unsaved.values()].filter((notice) => notice.thread === thread && notice.text),
  ];
}

export async function forgetEvents(thread: string): Promise<void> {
  if (!store.exists()) return;
  await store.write((database) => {
    for (const table of ["results", "notices"]) database.query(`DELETE FROM ${table} WHERE thread = ?`).run(thread);
  });
}
