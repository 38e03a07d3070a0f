// The undo database, and the contents of small files in it. Each content is kept once, by its hash.
import type { Database, SQLQueryBindings } from "bun:sqlite";
import { resource } from "../../runtime/resources.ts";
import { stateStore } from "../../store/database.ts";
import { isFileKey, isIntact } from "../file-store.ts";

const MIGRATIONS = [
  `CREATE TABLE contents (hash TEXT NOT NULL UNIQUE, packed BLOB NOT NULL);
  CREATE TABLE changes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, principal TEXT NOT NULL,
    threadId TEXT NOT NULL, workspace TEXT NOT NULL, startedAt REAL NOT NULL, at INTEGER NOT NULL,
    title TEXT NOT NULL, caveat TEXT NOT NULL, summary TEXT NOT NULL, steps TEXT NOT NULL
  );
  CREATE TABLE pending (seq INTEGER PRIMARY KEY);
  CREATE TABLE outcomes (commandId TEXT PRIMARY KEY, at INTEGER NOT NULL, report TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE checkpoints (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT NOT NULL, usedAt INTEGER NOT NULL);
  CREATE TABLE entries (
    checkpoint INTEGER NOT NULL, folder TEXT NOT NULL, name TEXT NOT NULL,
    kind TEXT NOT NULL, data TEXT NOT NULL, mode INTEGER NOT NULL, owner TEXT NOT NULL,
    size INTEGER NOT NULL, stamp TEXT NOT NULL,
    PRIMARY KEY (checkpoint, folder, name)
  ) WITHOUT ROWID;
  CREATE TABLE held (checkpoint INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (checkpoint, hash)) WITHOUT ROWID`,

  // The history is carried over whole. Snapshots are only a cache of the disk, and are taken again.
  `ALTER TABLE changes ADD COLUMN commandId TEXT;
  ALTER TABLE changes ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
  UPDATE changes SET
    steps = replace(steps, ',"twin":"', ',"otherEnd":"'),
    details = json_patch('{}', json_object(
      'unsure', iif(kind = 'command' AND at - startedAt > 2000, 'slow', NULL),
      'caveats', json(iif(caveat = '', NULL, json_array(json_object('kind', 'text', 'text', caveat))))));
  UPDATE changes SET
    commandId = outcomes.commandId,
    details = iif(instr(report, 'may include a person'), json_set(details, '$.unsure', 'background'), details)
    FROM outcomes WHERE report ->> 'undoId' = id;
  ALTER TABLE changes DROP COLUMN caveat;
  ALTER TABLE changes DROP COLUMN summary;
  CREATE INDEX changes_by_command ON changes (commandId) WHERE commandId IS NOT NULL;
  CREATE INDEX changes_by_time ON changes (at);

  CREATE TABLE change_contents (hash TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (hash, seq)) WITHOUT ROWID;
  CREATE INDEX change_contents_by_seq ON change_contents (seq);
  INSERT OR IGNORE INTO change_contents
    SELECT side.value ->> 'data', seq FROM changes, json_each(steps) AS step, json_each(step.value) AS side
    WHERE iif(side.key IN ('before', 'after'), side.value ->> 'kind' = 'file', 0);

  DROP TABLE outcomes;
  DROP TABLE entries;
  DROP TABLE held;
  DELETE FROM checkpoints;
  ALTER TABLE checkpoints RENAME TO snapshots;
  ALTER TABLE snapshots RENAME COLUMN workspace TO root;
  ALTER TABLE snapshots ADD COLUMN temporary INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE entries (
    snapshot INTEGER NOT NULL, folder TEXT NOT NULL, name TEXT NOT NULL,
    kind TEXT NOT NULL, data TEXT NOT NULL, mode INTEGER NOT NULL, owner TEXT NOT NULL, size INTEGER NOT NULL,
    stamp TEXT NOT NULL, attributes TEXT NOT NULL, links INTEGER NOT NULL, backlog INTEGER NOT NULL,
    PRIMARY KEY (snapshot, folder, name)
  ) WITHOUT ROWID;
  CREATE INDEX entries_by_content ON entries (data) WHERE kind = 'file';
  CREATE INDEX entries_in_backlog ON entries (snapshot, backlog) WHERE backlog > 0;
  CREATE TABLE git_roots (
    snapshot INTEGER NOT NULL, gitDir TEXT NOT NULL, root TEXT NOT NULL, PRIMARY KEY (snapshot, gitDir)
  ) WITHOUT ROWID;
  CREATE TABLE retained (snapshot INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (snapshot, hash)) WITHOUT ROWID;
  CREATE INDEX retained_by_content ON retained (hash);
  CREATE TABLE differences (snapshot INTEGER NOT NULL, batch TEXT NOT NULL);
  CREATE TABLE running (
    commandId TEXT NOT NULL, snapshot INTEGER NOT NULL, threadId TEXT NOT NULL, overlapped INTEGER NOT NULL,
    position TEXT NOT NULL, command TEXT NOT NULL, PRIMARY KEY (commandId, snapshot)
  ) WITHOUT ROWID;
  CREATE TABLE claims (
    commandId TEXT NOT NULL, snapshot INTEGER NOT NULL, claim TEXT NOT NULL, PRIMARY KEY (commandId, snapshot)
  );
  CREATE TABLE copies (key TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID`,
];

/** A snapshot writes thousands of rows at a time, all over its indexes. */
const CACHE_KB = 2000;

export const undoStore = stateStore("undo", MIGRATIONS, CACHE_KB);

/** A database with up to this many pages in use is rebuilt in a few milliseconds. */
const FEW_PAGES = 256;
const FAST = { level: 1 };

export const selectRows = <Row>(sql: string, ...values: SQLQueryBindings[]): Row[] =>
  undoStore.read((database) => database.query(sql).all(...values) as Row[]);

/** The first column of each row. */
export const selectValues = <Value>(sql: string, ...values: SQLQueryBindings[]): Value[] =>
  undoStore.read((database) => database.query(sql).values(...values)).map((row) => row[0] as Value);

export const selectNumber = (sql: string, ...values: SQLQueryBindings[]): number =>
  Number(selectValues(sql, ...values)[0] ?? 0);

/** Call this inside `transact`. */
export const execute = (sql: string, ...values: SQLQueryBindings[]): { changes: number; lastInsertRowid: unknown } =>
  undoStore.read((database) => database.query(sql).run(...values));

/** The open connection. It is a new object after a damaged file has been set aside. */
export const connection = (): Database => undoStore.read((database) => database);

export const usedPages = (): number => selectNumber("PRAGMA page_count") - selectNumber("PRAGMA freelist_count");

/**
 * Lets the file shrink in small steps, so that no long VACUUM is ever needed. Switching that on takes one VACUUM, so it
 * is done only while the database is nearly empty.
 */
export function allowShrinking(): void {
  if (selectNumber("PRAGMA auto_vacuum") || usedPages() > FEW_PAGES) return;
  try {
    connection().run("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
  } catch {
    // Another server is writing, or the disk is full. The next trim tries again.
  }
}

const firstWrite = resource(allowShrinking);

/** Runs `work` in one transaction. Waiting for another process's lock holds up no other call. */
export async function transact<Result>(work: () => Result, waitMs?: number): Promise<Result> {
  firstWrite.get();
  return undoStore.write(work, waitMs);
}

/** 132 bits of SHA-256. */
export const hashOf = (bytes: Uint8Array): string => Bun.CryptoHasher.hash("sha256", bytes, "base64url").slice(0, 22);

/** Whether the content with this hash or file-store key can be restored. */
export const hasContent = (data: string): boolean =>
  isFileKey(data) ? isIntact(data) : Boolean(selectNumber("SELECT 1 FROM contents WHERE hash = ?", data));

/** Call this in the transaction that refers to the content, or a sweep could come between the two. */
export function putContent(hash: string, bytes: Uint8Array, packed?: Uint8Array): void {
  if (!packed && hasContent(hash)) return;
  execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", hash, packed ?? Bun.zstdCompressSync(bytes, FAST));
}

/** Compresses for `putContent`. All but the smallest contents are done on another thread. */
export const packContent = (bytes: Uint8Array): Uint8Array | Promise<Uint8Array> =>
  bytes.length < 4096 ? Bun.zstdCompressSync(bytes, FAST) : Bun.zstdCompress(bytes, FAST);

export function getContent(hash: string): Buffer {
  const [packed] = selectValues<Uint8Array>("SELECT packed FROM contents WHERE hash = ?", hash);
  const bytes = packed && Bun.zstdDecompressSync(packed);
  if (!bytes || hashOf(bytes) !== hash) throw new Error("its content is missing from the undo store, or damaged");
  return bytes;
}

/** How the root of a git folder's state is written where content hashes are listed. */
export const GIT_ROOT = "git:";
