// Facts by the content that they came from, shared by every server. The file may be deleted or damaged at any time.
import type { Database } from "bun:sqlite";
import { existsSync, rmSync } from "node:fs";
import { version } from "../../../package.json";
import { codeOf } from "../../runtime/refusal.ts";
import { openDatabase } from "../../store/database.ts";
import { cacheDir } from "../../store/folders.ts";
import type { Grammar } from "../syntax/languages.ts";

const MAX_BYTES = 512 << 20;
const DAY_MS = 86_400_000;

const MIGRATIONS = [
  `CREATE TABLE facts (key INTEGER PRIMARY KEY, day INTEGER NOT NULL, checksum INTEGER NOT NULL, bytes BLOB NOT NULL);
   CREATE INDEX byDay ON facts (day)`,
];

let database: Database | undefined;
let users = 0;
let fresh: { key: bigint; bytes: Uint8Array }[] = [];
let reused: bigint[] = [];

const file = (): string => cacheDir("codemap.db");
const today = (): number => Math.floor(Date.now() / DAY_MS);
const seeds = new Map<Grammar, bigint>();

/** Another release, or another query, may find other facts in the same bytes. */
export function contentKey(grammar: Grammar, bytes: Uint8Array): bigint {
  const seed = seeds.get(grammar) ?? Bun.hash.wyhash(`${version} ${grammar.id} ${grammar.definitions}`);
  seeds.set(grammar, seed);
  return BigInt.asIntN(64, Bun.hash.wyhash(bytes, seed));
}

/** Without a cache the map is only slower, so no failure here reaches the caller. */
function attempt<T>(work: (database: Database) => T): T | undefined {
  try {
    return database && work(database);
  } catch (error) {
    close(error);
  }
}

function close(error?: unknown): void {
  database?.close();
  database = undefined;
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? "")) removeFiles();
}

function removeFiles(): void {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(file() + suffix, { force: true });
}

function openFile(): void {
  try {
    if (!existsSync(file())) removeFiles();
    database = openDatabase(file(), MIGRATIONS);
    // Waiting for another server's write would hold up every call to this one.
    database.run("PRAGMA busy_timeout = 50");
  } catch (error) {
    close(error);
  }
}

/** The file is open only meanwhile, so that deleting it frees its space and emptying it crashes nothing. */
export async function withCache(work: () => Promise<void>): Promise<void> {
  users++;
  if (!database) openFile();
  try {
    await work();
  } finally {
    flushCache();
    if (--users === 0) close();
  }
}

export function cachedFacts(key: bigint): Uint8Array | undefined {
  type Row = { day: number; checksum: number; bytes: Uint8Array };
  const row = attempt((open) =>
    open.query<Row, [bigint]>("SELECT day, checksum, bytes FROM facts WHERE key = ?").get(key),
  );
  if (!row || Bun.hash.crc32(row.bytes) !== row.checksum) return undefined;
  if (row.day !== today() && reused.push(key) >= 500) flushCache();
  return row.bytes;
}

export function cacheFacts(key: bigint, bytes: Uint8Array): void {
  if (fresh.push({ key, bytes }) >= 100) flushCache();
}

function bytesInUse(open: Database): number {
  const sql =
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
  return Number(open.query(sql).values()[0]?.[0]);
}

/** Writes what is waiting, and drops the longest unused facts to stay within `maxBytes`. */
export function flushCache(maxBytes: number = MAX_BYTES): void {
  const [added, used] = [fresh, reused];
  [fresh, reused] = [[], []];
  if (!added.length && !used.length) return;
  const write = (open: Database): void => {
    const insert = open.query("INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?)");
    for (const { key, bytes } of added) insert.run(key, today(), Bun.hash.crc32(bytes), bytes);
    for (const key of used) open.query("UPDATE facts SET day = ? WHERE key = ?").run(today(), key);
    const evict = open.query("DELETE FROM facts WHERE key IN (SELECT key FROM facts ORDER BY day LIMIT 20)");
    while (bytesInUse(open) > maxBytes && evict.run().changes);
  };
  attempt((open) => open.transaction(write).immediate(open));
}
