// SQLite files that several servers share. Each has a schema version: the number of migrations applied to it.
//
// SQLite's own waiting for a lock would block every call that this server is handling, so it is turned off. Readers of
// a write-ahead log need no lock, and a writer tries again between turns of the event loop.
import { Database } from "bun:sqlite";
import { closeSync, existsSync, openSync, renameSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf, Refusal } from "../runtime/refusal.ts";
import { resource } from "../runtime/resources.ts";
import { privateDir, stateDir } from "./folders.ts";

/** How long a write waits for another process's lock. */
const WRITE_WAIT_MS = 5000;
/** A reader is locked out only for the moment in which another process creates, recovers or closes the file. */
const READ_WAIT_MS = 500;
/** A run of reads checks only this often that its file is still in place. A write always checks. */
const RECHECK_MS = 10;
const SIDE_FILES = ["-wal", "-shm"];

// Bun keeps 20 prepared statements, and recording one command's changes cycles through more than that.
Database.MAX_QUERY_CACHE_SIZE = 200;

export const isBusy = (error: unknown): boolean => /^SQLITE_(BUSY|PROTOCOL)/.test(codeOf(error) ?? "");
export const isDamaged = (error: unknown): boolean => /^SQLITE_(NOTADB|CORRUPT)/.test(codeOf(error) ?? "");

/** SQLite reports a quota or a file size limit as an I/O error. */
export const isOutOfSpace = (error: unknown): boolean =>
  /^(ENOSPC|EDQUOT|EFBIG|SQLITE_FULL|SQLITE_IOERR)/.test(codeOf(error) ?? "");

/** Parses a JSON column. Call it inside `read`: SQLite does not notice damage within a value, and this does. */
export function parseStored<Value>(json: string): Value {
  try {
    const value: unknown = JSON.parse(json);
    if (value) return value as Value;
  } catch {
    // Reported below, like a column that has lost its value.
  }
  throw Object.assign(new Error("a row is damaged"), { code: "SQLITE_CORRUPT" });
}

/** A database in the state folder. If it turns out to be damaged, it is set aside and `work` runs on a new one. */
export interface Store {
  path(): string;
  exists(): boolean;
  /** Inside a `write`, this sees and joins that transaction. */
  read<Result>(work: (database: Database) => Result): Result;
  /** Runs `work` in one transaction, at once. Throws if another process holds the lock. */
  writeNow<Result>(work: (database: Database) => Result): Result;
  /** The same, but waits for the lock without holding up other calls. The first try is made before this returns. */
  write<Result>(work: (database: Database) => Result, waitMs?: number): Promise<Result>;
}

interface DamagedFile {
  path: string;
  /** Where it is now. Absent if another server moved it. */
  keptAt?: string;
}

/** The files that this process has found damaged and has not yet told anyone about. */
const damagedFiles = resource((): DamagedFile[] => []);

/** A sentence about each of those files. Each is given once. */
export function takeDamageReports(): string[] {
  return (damagedFiles.peek()?.splice(0) ?? []).map(({ path, keptAt }) => {
    const kept = keptAt ? `was moved to ${keptAt}` : "was set aside";
    return `${path} was damaged and ${kept}. Belay started a new one, without its records.`;
  });
}

const inodeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;

/** Renames the file and its log, from which a person may still recover data. `inode` is that of the damaged file. */
function setAside(path: string, inode: number | undefined): void {
  // Another server may have put a new file at this path already.
  const keptAt = inodeOf(path) === inode ? `${path}.damaged-${Date.now()}` : undefined;
  for (const suffix of keptAt ? [...SIDE_FILES, ""] : []) {
    if (existsSync(path + suffix)) renameSync(path + suffix, keptAt + suffix);
  }
  damagedFiles.get().push({ path, keptAt });
}

/**
 * Opened on first use. A released migration is never edited: add another. `cacheKb` bounds SQLite's copy of the file's
 * pages, which a long chat would otherwise fill in every process, though the system caches them too.
 */
export function stateStore(name: string, migrations: string[], cacheKb = 128): Store {
  const path = (): string => stateDir(`${name}.db`);
  let inode: number | undefined;
  let checkedAt = 0;
  let nested = false;
  const connection = resource(
    () => {
      inode = inodeOf(path());
      const database = openDatabase(path(), migrations);
      database.run(`PRAGMA cache_size = -${cacheKb}`);
      inode = inodeOf(path());
      // Made once, since making a transaction's function costs as much as running a short one.
      const transaction = database.transaction((work: (database: Database) => unknown) => work(database));
      return { database, transaction, path: path() };
    },
    ({ database }) => database.close(),
  );

  /** Another server may have set the file aside, or a person deleted it. Nobody else would see what is written there. */
  function closeIfMoved(recheckMs: number): void {
    const now = performance.now();
    if (now - checkedAt < recheckMs) return;
    checkedAt = now;
    const open = connection.peek();
    if (open && inodeOf(open.path) !== inode) connection.close();
  }

  function use<Result>(work: (database: Database) => Result, recheckMs = 0): Result {
    if (nested) return work(connection.get().database);
    closeIfMoved(recheckMs);
    nested = true;
    try {
      return work(connection.get().database);
    } catch (error) {
      if (!isDamaged(error)) throw error;
      connection.close();
      setAside(path(), inode);
      return work(connection.get().database);
    } finally {
      nested = false;
    }
  }

  /** SQLite's messages do not say which file they are about. */
  function named(error: unknown): unknown {
    if (nested || !(error instanceof Error) || !codeOf(error)?.startsWith("SQLITE_")) return error;
    return Object.assign(new Error(`${path()}: ${messageOf(error)}`), { code: codeOf(error) });
  }

  function read<Result>(work: (database: Database) => Result): Result {
    try {
      return use((database) => retryBriefly(() => work(database)), RECHECK_MS);
    } catch (error) {
      throw named(error);
    }
  }

  function writeNow<Result>(work: (database: Database) => Result): Result {
    try {
      return use(() => connection.get().transaction.immediate(work) as Result);
    } catch (error) {
      throw named(error);
    }
  }

  async function write<Result>(work: (database: Database) => Result, waitMs = WRITE_WAIT_MS): Promise<Result> {
    for (let deadline = Date.now() + waitMs, pause = 1; ; pause = Math.min(2 * pause, 20)) {
      try {
        return writeNow(work);
      } catch (error) {
        if (!isBusy(error) || Date.now() > deadline) throw error;
      }
      await Bun.sleep(pause);
    }
  }

  return { path, exists: () => Boolean(connection.peek()) || existsSync(path()), read, writeNow, write };
}

function retryBriefly<Result>(work: () => Result): Result {
  for (let deadline = 0; ; Bun.sleepSync(1)) {
    try {
      return work();
    } catch (error) {
      deadline ||= Date.now() + READ_WAIT_MS;
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
}

export function openDatabase(path: string, migrations: string[]): Database {
  privateDir(dirname(path));
  // SQLite would let everyone read a new file, and gives its side files the same mode.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const database = new Database(path, { create: true, strict: true });
  try {
    retryBriefly(() => {
      database.run("PRAGMA busy_timeout = 0; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
      if (versionOf(database) !== migrations.length) migrate(database, migrations);
    });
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
  database.run("PRAGMA journal_mode = WAL");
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

/** What is wrong with the database at `path`, if anything. It reads the whole file, and changes nothing. */
export function checkIntegrity(path: string): string | undefined {
  try {
    using database = new Database(path, { readonly: true });
    const [verdict] = retryBriefly(() => database.query("PRAGMA quick_check(1)").values().flat());
    return verdict === "ok" ? undefined : String(verdict);
  } catch (error) {
    return messageOf(error);
  }
}
