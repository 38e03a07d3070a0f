// SQLite files that several servers share. Each has a schema version: the number of migrations applied to it.
import { Database } from "bun:sqlite";
import { dirname } from "node:path";
import { codeOf, Refusal } from "../runtime/refusal.ts";
import { privateDir, stateDir } from "./folders.ts";

const BUSY_MS = 5000;

/** A database in the state folder, opened on first use. A released migration is never edited: add another. */
export function stateDatabase(name: string, migrations: string[]): () => Database {
  let database: Database | undefined;
  return () => {
    database ??= openDatabase(stateDir(`${name}.db`), migrations);
    return database;
  };
}

export function openDatabase(path: string, migrations: string[]): Database {
  privateDir(dirname(path));
  const database = new Database(path, { create: true, strict: true });
  try {
    database.run(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON`);
    if (versionOf(database) !== migrations.length) migrate(database, migrations);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

function versionOf(database: Database): number {
  return database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
}

function migrate(database: Database, migrations: string[]): void {
  // A new file has nothing to lose, and setting it up would otherwise wait for the disk five times.
  if (!versionOf(database)) database.run("PRAGMA synchronous = OFF");
  useWriteAheadLog(database);
  const apply = database.transaction(() => {
    const version = versionOf(database);
    if (version > migrations.length) {
      throw new Refusal(`${database.filename} was written by a newer Belay. Upgrade Belay to use it.`);
    }
    for (const migration of migrations.slice(version)) database.run(migration);
    database.run(`PRAGMA user_version = ${migrations.length}`);
  });
  apply.immediate();
  database.run("PRAGMA synchronous = NORMAL");
}

/** SQLite does not wait for this lock, which two servers that start together both want. */
function useWriteAheadLog(database: Database): void {
  for (const deadline = Date.now() + BUSY_MS; ; Bun.sleepSync(2)) {
    try {
      database.run("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!codeOf(error)?.startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
    }
  }
}
