// Recognises the files that make up one database. They are only ever restored together, and never while a program has
// them open.
import { dirname } from "node:path";
import { lazy } from "../../runtime/resources.ts";
import { isFileKey, keptPath } from "../file-store.ts";
import { lstatIfReachable, readStart } from "../inspect.ts";
import { childOf, listFolder } from "../names.ts";
import type { PathEntry } from "./change.ts";
import { getContent, hasContent } from "./store.ts";

/** SQLite's journals and shared memory, DuckDB's log, and LMDB's lock. */
const SIDE_SUFFIXES = ["-wal", "-journal", "-shm", ".wal", "-lock"];
const DATABASE_NAME = /\.(db3?|sqlite3?|duckdb|mdb|realm)$/i;
const SQLITE_HEADER = "SQLite format 3\0";
/** Each list marks the folder of a database: PostgreSQL, MySQL, MongoDB, LMDB, and LevelDB or RocksDB. */
const FOLDER_MARKERS = [["PG_VERSION", "global"], ["ibdata1"], ["WiredTiger"], ["data.mdb"], ["CURRENT", "LOCK"]];
/** A bare git repository counts as one where its objects changed, since later commits may need those. */
const BARE_REPOSITORY = ["HEAD", "objects", "refs"];
const GIT_OBJECT = /^(.+)\/objects\/(?:[0-9a-f]{2}|pack)\/[^/]+$/s;

/** SQLite rebuilds this file when the database is next opened, and even readers write to it. */
export const isSharedMemory = (path: string): boolean => path.endsWith("-shm");

function isSqlite(path: string): boolean {
  const stats = lstatIfReachable(path);
  // A database is a whole number of pages, which spares reading nearly every other file.
  if (!stats?.isFile() || !stats.size || stats.size % 512) return false;
  try {
    return readStart(path, SQLITE_HEADER.length).toString("latin1") === SQLITE_HEADER;
  } catch {
    return false;
  }
}

/** The same for a stored content, since a deleted database may have any name. */
export function wasSqlite(entry: PathEntry | undefined): boolean {
  if (entry?.kind !== "file" || !entry.size || entry.size % 512 || !hasContent(entry.data)) return false;
  if (isFileKey(entry.data)) return isSqlite(keptPath(entry.data));
  return getContent(entry.data).toString("latin1", 0, SQLITE_HEADER.length) === SQLITE_HEADER;
}

/**
 * Gives a function that tells to which database a path belongs: its main file, or its folder with a "/" at the end.
 * `changed` are paths that may no longer exist.
 */
export function databaseFinder(changed: ReadonlySet<string>): (path: string) => string | undefined {
  const exists = (path: string): boolean => changed.has(path) || Boolean(lstatIfReachable(path));
  const isMainFile = (path: string): boolean =>
    DATABASE_NAME.test(path) || changed.has(`${path}-wal`) || changed.has(`${path}-journal`) || isSqlite(path);
  const folders = new Map<string, string | undefined>();
  const withObjects = lazy(() => new Set(changed.values().map((path) => GIT_OBJECT.exec(path)?.[1])));

  function databaseFolder(folder: string): string | undefined {
    if (!folders.has(folder)) {
      const hasAll = (names: string[]): boolean => names.every((name) => exists(childOf(folder, name)));
      const isMarked = FOLDER_MARKERS.some(hasAll) || (withObjects().has(folder) && hasAll(BARE_REPOSITORY));
      const outer = folder === "/" ? undefined : databaseFolder(dirname(folder));
      folders.set(folder, outer ?? (isMarked ? `${folder}/` : undefined));
    }
    return folders.get(folder);
  }

  return (path) => {
    const suffix = SIDE_SUFFIXES.find((ending) => path.endsWith(ending));
    const main = suffix && path.slice(0, -suffix.length);
    if (main && exists(main) && isMainFile(main)) return main;
    return databaseFolder(dirname(path)) ?? (isMainFile(path) ? path : undefined);
  };
}

function filesUnder(folder: string): string[] {
  if (!lstatIfReachable(folder)?.isDirectory()) return [folder];
  try {
    return listFolder(folder).flatMap((name) => filesUnder(childOf(folder, name)));
  } catch {
    return [];
  }
}

/** The paths that are, or may be, part of a database that `databaseFinder` gave. */
export function filesOfDatabase(database: string): string[] {
  if (database.endsWith("/")) return filesUnder(database.slice(0, -1));
  return [database, ...SIDE_SUFFIXES.map((suffix) => database + suffix)];
}
