// The undo database, and the file contents in it. Each content is kept once, by its hash.
import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { codeOf } from "../../runtime/refusal.ts";
import { stateStore } from "../../store/database.ts";
import { stateDir } from "../../store/folders.ts";

const store = stateStore("undo", [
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
]);

export function database(): Database {
  const open = store.read((database) => database);
  open.run("PRAGMA busy_timeout = 5000");
  return open;
}

export const storeExists = (): boolean => existsSync(stateDir("undo.db"));

/** SQLite reports a quota or a file size limit as an I/O error. */
export const isOutOfSpace = (error: unknown): boolean =>
  /^(ENOSPC|EDQUOT|EFBIG|SQLITE_FULL|SQLITE_IOERR)/.test(codeOf(error) ?? "");

export const transact = <T>(work: () => T): T => database().transaction(work).immediate();

/** 132 bits of SHA-256. */
export const hashOf = (bytes: Uint8Array): string => Bun.CryptoHasher.hash("sha256", bytes, "base64url").slice(0, 22);

/** Call this in the transaction that refers to the content, or a sweep could come between the two. */
export function putContent(hash: string, bytes: Uint8Array): void {
  if (database().query("SELECT 1 FROM contents WHERE hash = ?").get(hash)) return;
  database()
    .query("INSERT INTO contents VALUES (?, ?)")
    .run(hash, Bun.zstdCompressSync(bytes, { level: 1 }));
}

export function getContent(hash: string): Buffer {
  const row = database()
    .query<{ packed: Uint8Array }, [string]>("SELECT packed FROM contents WHERE hash = ?")
    .get(hash);
  const bytes = row && Bun.zstdDecompressSync(row.packed);
  if (!bytes || hashOf(bytes) !== hash) throw new Error("its content is missing from the undo store, or damaged");
  return bytes;
}
