// The disk cache of file summaries, keyed by content and shared by every server. It may be deleted at any time.
import type { Database } from "bun:sqlite";
import { existsSync, rmSync } from "node:fs";
import { version } from "../../../package.json";
import { resource } from "../../runtime/resources.ts";
import { isBusy, isDamaged, openDatabase } from "../../store/database.ts";
import { cacheDir } from "../../store/folders.ts";
import type { Grammar } from "../syntax/languages.ts";

const MAX_BYTES = 512 << 20;
const MAX_WAITING = 5000;
/** Raised when the same text gives another summary, so that the older ones are no longer found. */
const FORMAT = 2;
const FLUSHED_AT = 500;
const DAY_MS = 86_400_000;

const MIGRATIONS = [
  `CREATE TABLE facts (key INTEGER PRIMARY KEY, day INTEGER NOT NULL, checksum INTEGER NOT NULL, bytes BLOB NOT NULL);
   CREATE INDEX byDay ON facts (day)`,
];

interface CacheState {
  /** Open only while `users` is above zero. */
  database?: Database;
  users: number;
  /** Summaries that wait to be written. */
  added: { key: bigint; bytes: Uint8Array }[];
  /** Keys whose day of last use waits to be updated. */
  reused: bigint[];
}

const state = resource(
  (): CacheState => ({ users: 0, added: [], reused: [] }),
  ({ database }) => database?.close(),
);
const seeds = resource(() => new Map<Grammar, bigint>());

const file = (): string => cacheDir("codemap.db");
const today = (): number => Math.floor(Date.now() / DAY_MS);

/** The key includes the release and the query, because either can change the summary of the same bytes. */
export function contentKey(grammar: Grammar, bytes: Uint8Array): bigint {
  const seed = seeds.get().get(grammar) ?? Bun.hash.wyhash(`${version} ${FORMAT} ${grammar.id} ${grammar.definitions}`);
  seeds.get().set(grammar, seed);
  return BigInt.asIntN(64, Bun.hash.wyhash(bytes, seed));
}

/** Without a cache the map is only slower, so no failure reaches the caller, and no lock is waited for. */
function attempt<T>(work: (database: Database) => T): T | undefined {
  const { database } = state.get();
  try {
    return database && work(database);
  } catch (error) {
    if (!isBusy(error)) closeFile(error);
  }
}

function closeFile(error?: unknown): void {
  const cache = state.get();
  cache.database?.close();
  cache.database = undefined;
  if (isDamaged(error)) removeFiles();
}

function removeFiles(): void {
  for (const suffix of ["", "-wal", "-shm"]) rmSync(file() + suffix, { force: true });
}

function openFile(): Database | undefined {
  try {
    // A log that outlived its deleted database would be applied to the new one.
    if (!existsSync(file())) removeFiles();
    return openDatabase(file(), MIGRATIONS);
  } catch (error) {
    closeFile(error);
  }
}

/** The file is open only during `work`, so that a person can delete or empty it between calls. */
export async function withCache(work: () => Promise<void>): Promise<void> {
  const cache = state.get();
  cache.users++;
  cache.database ??= openFile();
  try {
    await work();
  } finally {
    flushCache();
    if (--cache.users === 0) closeFile();
  }
}

export function cachedSummary(key: bigint): Uint8Array | undefined {
  type Row = { day: number; checksum: number; bytes: Uint8Array };
  const row = attempt((open) =>
    open.query<Row, [bigint]>("SELECT day, checksum, bytes FROM facts WHERE key = ?").get(key),
  );
  if (!row || Bun.hash.crc32(row.bytes) !== row.checksum) return undefined;
  if (row.day !== today() && state.get().reused.push(key) % FLUSHED_AT === 0) flushCache();
  return row.bytes;
}

export function cacheSummary(key: bigint, bytes: Uint8Array): void {
  if (state.get().added.push({ key, bytes }) % FLUSHED_AT === 0) flushCache();
}

function bytesInUse(open: Database): number {
  const sql =
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
  return Number(open.query(sql).values()[0]?.[0]);
}

/** Writes what is waiting, and drops the least recently used summaries to stay within `maxBytes`. */
export function flushCache(maxBytes: number = MAX_BYTES): void {
  const cache = state.get();
  const { added, reused } = cache;
  if (!added.length && !reused.length) return;
  const write = (open: Database): true => {
    const insert = open.query("INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?)");
    for (const { key, bytes } of added) insert.run(key, today(), Bun.hash.crc32(bytes), bytes);
    for (const key of reused) open.query("UPDATE facts SET day = ? WHERE key = ?").run(today(), key);
    const evict = open.query("DELETE FROM facts WHERE key IN (SELECT key FROM facts ORDER BY day LIMIT 20)");
    while (bytesInUse(open) > maxBytes && evict.run().changes);
    return true;
  };
  const written = attempt((open) => open.transaction(write).immediate(open));
  // If another server holds the lock, the next flush tries again.
  if (written || !cache.database || added.length + reused.length > MAX_WAITING) [cache.added, cache.reused] = [[], []];
}
