// Keeps the store to its size and age, oldest first. Content goes only when nothing refers to it.
import { messageOf } from "../../runtime/refusal.ts";
import { historyNow } from "./history.ts";
import { checkpointSlot, isLocked } from "./locks.ts";
import { database, transact } from "./store.ts";

export const LIMITS = { bytes: 2 ** 30, days: 7 };

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const ROUNDS = 8;
const CHECK_MS = 250;
/** Shares of the limit. Trimming starts short of it, since writes go on meanwhile and the file never shrinks. */
const CROWDED = 0.9;
/** Making more room than is needed keeps sweeps, which read every reference, rare. */
const ROOMY = 0.75;
const VACUUM_BYTES = 64 * 2 ** 20;

const number = (query: string): number => Number(database().query(query).values()[0]?.[0]);
const pageBytes = (pages: number): number => pages * number("PRAGMA page_size");
const freeBytes = (): number => pageBytes(number("PRAGMA freelist_count"));
const usedBytes = (): number => pageBytes(number("PRAGMA page_count")) - freeBytes();

interface Item {
  source: "change" | "checkpoint";
  key: number;
  at: number;
}

/** What may go, oldest first: finished changes, and checkpoints that no live server keeps. */
function disposable(until: number): Item[] {
  return database()
    .query<Item, [number]>(
      `SELECT 'change' AS source, seq AS key, at FROM changes WHERE at <= ?1 AND seq NOT IN (SELECT seq FROM pending)
       UNION ALL SELECT 'checkpoint', id, usedAt FROM checkpoints WHERE usedAt <= ?1 ORDER BY at, key`,
    )
    .all(until)
    .filter(({ source, key }) => source === "change" || !isLocked(checkpointSlot(key)));
}

export function dropCheckpoint(id: number): void {
  for (const table of ["entries", "held"]) database().query(`DELETE FROM ${table} WHERE checkpoint = ?`).run(id);
  database().query("DELETE FROM checkpoints WHERE id = ?").run(id);
}

function dropAndSweep(items: Item[]): void {
  for (const { source, key } of items) {
    if (source === "checkpoint") dropCheckpoint(key);
    else database().query("DELETE FROM changes WHERE seq = ?").run(key);
  }
  database().run(
    `DELETE FROM contents WHERE hash NOT IN (
       SELECT data FROM entries WHERE kind = 'file' UNION ALL SELECT hash FROM held
       UNION ALL SELECT coalesce(value ->> '$.before.data', '') FROM changes, json_each(steps)
       UNION ALL SELECT coalesce(value ->> '$.after.data', '') FROM changes, json_each(steps))`,
  );
}

function dropExpired(): void {
  const cutoff = Date.now() - LIMITS.days * DAY_MS;
  database().query("DELETE FROM outcomes WHERE at <= ?").run(cutoff);
  // A little more than is due goes, or every change would bring a sweep of its own as it expires.
  if (disposable(cutoff).length) transact(() => dropAndSweep(disposable(cutoff + HOUR_MS)));
  if (freeBytes() > VACUUM_BYTES && usedBytes() < VACUUM_BYTES) database().run("VACUUM");
}

/** False if live checkpoints and the newest change, which always stay, crowd the store by themselves. */
export async function makeRoom(bytes = LIMITS.bytes): Promise<boolean> {
  if (usedBytes() <= bytes * CROWDED) return true;
  const oldest = (): Item[] => {
    const newest = historyNow().seq;
    return disposable(Number.MAX_SAFE_INTEGER).filter(({ source, key }) => source !== "change" || key !== newest);
  };
  const round = Math.ceil(oldest().length / ROUNDS);
  // Content that nothing refers to goes first, and may be enough.
  transact(() => dropAndSweep([]));
  while (usedBytes() > bytes * ROOMY && oldest().length) {
    await new Promise(setImmediate);
    transact(() => dropAndSweep(oldest().slice(0, round || 1)));
  }
  return usedBytes() <= bytes * CROWDED;
}

let due = false;
let expiredAt = 0;

async function trim(): Promise<void> {
  try {
    if (Date.now() - expiredAt > HOUR_MS / 6) {
      expiredAt = Date.now();
      dropExpired();
    }
    await makeRoom();
  } catch (error) {
    console.error(`belay: could not trim the undo store: ${messageOf(error)}`);
  }
  due = false;
}

/** Trims soon, outside the call that wrote. */
export function keepToLimits(): void {
  if (!due) setTimeout(trim, CHECK_MS).unref();
  due = true;
}
