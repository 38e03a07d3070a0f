// Keeps the store within its size and age. Everything here works in small transactions, so it holds up no other call.
import { renameSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { createQueue } from "../../runtime/queue.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { forEachYielding, yieldToEventLoop } from "../../runtime/yielding.ts";
import { isFileKey, isIntact, keptPath, ownBytes, removeKept, sweepFiles } from "../file-store.ts";
import { gitKeys } from "../git/changes.ts";
import { lstatOf } from "../inspect.ts";
import { dropChange } from "./history.ts";
import { isLocked, snapshotSlot, tryLock, unlock } from "./locks.ts";
import {
  allowShrinking,
  connection,
  execute,
  GIT_ROOT,
  selectNumber,
  selectRows,
  selectValues,
  transact,
  undoStore,
  usedPages,
} from "./store.ts";

const KEPT_DAYS = 7;

/** How much of the limit each kind of content may fill, so that bulk data always leaves room for source files. */
export const SHARES = { bulk: 0.75, ordinary: 0.9, named: 1 };

const DAY_MS = 86_400_000;
/** Trimming goes down to this share of the limit, so that it is needed rarely. */
const TRIMMED_SHARE = 0.7;
const TRIM_DELAY_MS = 250;
const TRIM_EVERY_MS = 600_000;
/** After a try that could not make room, the next one waits this long. */
const RETRY_MS = 10_000;
const MEASURE_EVERY_MS = 100;
const ROWS_PER_STEP = 500;

const retention = resource(
  () => ({
    /** From `--undo-size`. */
    chosenLimit: undefined as number | undefined,
    measured: { at: 0, used: 0, limit: 0 },
    queue: createQueue(),
    timer: undefined as Timer | undefined,
    /** What the last sweep found of git files that only the history has, such as old indexes and packs. */
    oldGitBytes: 0,
    /** The size of the copies that are being made, and are not yet in the store. */
    copying: 0,
    trimmedAt: 0,
    crowdedAt: 0,
  }),
  ({ timer }) => clearTimeout(timer),
);

export function setStoreLimit(bytes: number | undefined): void {
  retention.get().chosenLimit = bytes;
}

/** `used` is what the store itself has written. A hard link or a clone took no space when it was made. */
function measure(): { at: number; used: number; limit: number } {
  const copies = selectNumber("SELECT total(bytes) FROM copies") + retention.get().copying;
  const used = usedPages() * selectNumber("PRAGMA page_size") + copies;
  const { bavail, bsize } = statfsSync(dirname(undoStore.path()));
  const free = bavail * bsize;
  const limit = Math.min(retention.get().chosenLimit ?? (free + used) / 10, used + free / 2);
  retention.get().measured = { at: Date.now(), used, limit };
  return retention.get().measured;
}

/** File-store keys start with "@". Written as a range, the test can use an index. */
const isKey = (column: string): string => `${column} >= '@' AND ${column} < 'A'`;

/** The size of the linked or cloned files that only the history still has. A key starts with its file's size. */
function removedBytes(): number {
  return (
    retention.get().oldGitBytes +
    selectNumber(
      `SELECT total(CAST(substr(hash, 2) AS INTEGER)) FROM (SELECT DISTINCT hash FROM change_contents WHERE ${isKey("hash")})
     WHERE hash NOT IN (SELECT key FROM copies) AND NOT EXISTS (SELECT 1 FROM entries WHERE kind = 'file' AND data = hash)`,
    )
  );
}

const isInHistory = (
  hash: string,
): string => `(EXISTS (SELECT 1 FROM change_contents WHERE change_contents.hash = ${hash})
  OR EXISTS (SELECT 1 FROM retained WHERE retained.hash = ${hash}))`;

/** A snapshot does not need a large file that has left the disk, unless a running command may be what removed it. */
function isFileNeeded(key: string): boolean {
  if (selectNumber(`SELECT ${isInHistory("?1")}`, key)) return true;
  const rows = selectRows<{ path: string; stamp: string; busy: number }>(
    `SELECT iif(folder = '.', root, root || folder || '/' || name) AS path, stamp,
       id IN (SELECT snapshot FROM running) AS busy
     FROM entries JOIN snapshots ON id = snapshot WHERE kind = 'file' AND data = ?`,
    key,
  );
  return rows.some(({ path, stamp, busy }) => {
    try {
      const stats = lstatOf(path);
      return busy || stamp.startsWith(`${stats?.ino}:${stats?.size}:${stats?.mtimeMs}:`);
    } catch {
      return true;
    }
  });
}

/** Removes those of these large files that nothing needs, or that a write in place has spoiled. */
export async function releaseFiles(keys: Iterable<string>): Promise<void> {
  const isUseless = (key: string): boolean => Boolean(lstatOf(keptPath(key))) && !(isIntact(key) && isFileNeeded(key));
  await forEachYielding(keys, async (key) => {
    const isCounted = (): boolean => Boolean(selectNumber("SELECT 1 FROM copies WHERE key = ?", key));
    if (!isFileKey(key) || !(isUseless(key) || (!isIntact(key) && isCounted()))) return;
    // It is renamed in a transaction, so that no change can come to need it between the check and its removal.
    const doomed = `${randomId(12)}.tmp`;
    await transact(() => {
      if (isUseless(key)) renameSync(keptPath(key), keptPath(doomed));
      if (!isIntact(key)) execute("DELETE FROM copies WHERE key = ?", key);
    });
    await removeKept(doomed);
  });
}

/** Whether only this snapshot needs a large file, apart from the snapshots that no server uses. */
export function isNeededOnlyBy(snapshot: number, key: string): boolean {
  const others = selectRows<{ id: number; busy: number }>(
    `SELECT snapshot AS id, snapshot IN (SELECT snapshot FROM running) AS busy FROM entries WHERE kind = 'file' AND data = ?`,
    key,
  );
  const isInUse = others.some(({ id, busy }) => busy || (id !== snapshot && isLocked(snapshotSlot(id))));
  return !isInUse && !selectNumber(`SELECT ${isInHistory("?1")}`, key);
}

const gitRootsIn = (hashes: string[]): string[] =>
  hashes.filter((hash) => hash.startsWith(GIT_ROOT)).map((hash) => hash.slice(GIT_ROOT.length));

function neededGitKeys(): Promise<Set<string>> {
  const listed = ["change_contents", "retained"].flatMap((table) =>
    selectValues<string>(`SELECT DISTINCT hash FROM ${table} WHERE hash >= 'git:' AND hash < 'git;'`),
  );
  return gitKeys([...gitRootsIn(listed), ...selectValues<string>("SELECT root FROM git_roots")]);
}

async function sweep(): Promise<void> {
  const last = selectNumber("SELECT max(rowid) FROM contents");
  const unused = `NOT ${isInHistory("contents.hash")}
    AND NOT EXISTS (SELECT 1 FROM entries WHERE kind = 'file' AND data = contents.hash)`;
  for (let done = 0; done < last; await yieldToEventLoop()) {
    const batch = selectValues<number>("SELECT rowid FROM contents WHERE rowid > ? LIMIT ?", done, ROWS_PER_STEP);
    const end = batch.at(-1) ?? last;
    const query = `SELECT rowid FROM contents WHERE rowid > ? AND rowid <= ? AND ${unused}`;
    // A content may be megabytes, so each goes in a transaction of its own, which checks again that it is unused.
    await forEachYielding(selectValues<number>(query, done, end), (row) =>
      transact(() => execute(`DELETE FROM contents WHERE rowid = ? AND ${unused}`, row)),
    );
    done = end;
  }
  const keys = selectValues<string>(
    `SELECT data FROM entries WHERE kind = 'file' AND ${isKey("data")} UNION SELECT key FROM copies
     UNION SELECT hash FROM change_contents WHERE ${isKey("hash")} UNION SELECT hash FROM retained WHERE ${isKey("hash")}`,
  );
  const gitFiles = await neededGitKeys();
  await releaseFiles(keys.filter((key) => !gitFiles.has(key)));
  await sweepFiles(gitFiles.union(new Set(keys)));
  const currentGitFiles = await gitKeys(selectValues<string>("SELECT root FROM git_roots"));
  retention.get().oldGitBytes = await ownBytes(gitFiles.difference(currentGitFiles));
  allowShrinking();
  while (selectNumber("PRAGMA auto_vacuum") && selectNumber("PRAGMA freelist_count") > 2 * ROWS_PER_STEP) {
    await transact(() => connection().run(`PRAGMA incremental_vacuum(${ROWS_PER_STEP})`));
    await yieldToEventLoop();
  }
}

/** Removes files that were kept for git folders in these states, unless something else needs them. */
async function releaseGitFiles(roots: string[]): Promise<void> {
  if (!roots.length) return;
  const unused = (await gitKeys(roots)).difference(await neededGitKeys());
  await releaseFiles(unused);
}

/** Removes a snapshot whose lock the caller has, with the large files that only it needed. */
export async function dropSnapshot(id: number): Promise<void> {
  const keys = selectValues<string>(`SELECT data FROM entries WHERE snapshot = ? AND ${isKey("data")}`, id);
  // If this is cut short, the mark keeps any server from starting from the rest.
  await transact(() => execute("UPDATE snapshots SET temporary = 1 WHERE id = ?", id));
  const step = `DELETE FROM entries WHERE snapshot = ?1
    AND (folder, name) IN (SELECT folder, name FROM entries WHERE snapshot = ?1 LIMIT ${ROWS_PER_STEP})`;
  while ((await transact(() => execute(step, id))).changes === ROWS_PER_STEP) await yieldToEventLoop();
  await transact(() => {
    for (const table of ["git_roots", "retained", "differences", "running", "claims"]) {
      execute(`DELETE FROM ${table} WHERE snapshot = ?`, id);
    }
    execute("DELETE FROM snapshots WHERE id = ?", id);
  });
  await releaseFiles(keys);
}

async function dropUnlessInUse(id: number): Promise<void> {
  if (!tryLock(snapshotSlot(id))) return;
  await dropSnapshot(id).finally(() => unlock(snapshotSlot(id)));
}

const changesBefore = (time: number): number[] =>
  selectValues("SELECT seq FROM changes WHERE at <= ? AND seq NOT IN (SELECT seq FROM pending) ORDER BY at", time);

const dropChanges = (seqs: number[]): Promise<number> =>
  forEachYielding(seqs, (seq) => transact(() => dropChange(seq)));

const IDLE = "id NOT IN (SELECT snapshot FROM running)";

/** Drops idle snapshots and old changes until the store holds at most `target` bytes. The last 24 hours of history stay. */
async function shrinkTo(target: number): Promise<void> {
  const fits = (): boolean => measure().used + removedBytes() <= target;
  const old = changesBefore(Date.now() - DAY_MS);
  const idle = selectValues<number>(`SELECT id FROM snapshots WHERE ${IDLE} ORDER BY usedAt`);
  const unused = idle.filter((id) => !isLocked(snapshotSlot(id)));
  const perRound = Math.ceil(old.length / 8);
  for (await sweep(); !fits() && (unused.length || old.length); await sweep()) {
    if (unused.length) await dropUnlessInUse(unused.shift() as number);
    else await dropChanges(old.splice(0, perRound));
  }
}

/** The bytes that may still be stored within `share` of the limit. */
export function spareBytes(share: number): number {
  const last = retention.get().measured;
  const { used, limit } = Date.now() - last.at > MEASURE_EVERY_MS ? measure() : last;
  return limit * share - used;
}

/** The same, by a measure that is taken now. */
export function measuredSpareBytes(share: number): number {
  measure();
  return spareBytes(share);
}

/** Whether `bytes` more do not fit, and a try to make room has just failed. */
export const isCrowded = (bytes: number, share: number): boolean =>
  Date.now() - retention.get().crowdedAt < RETRY_MS && bytes > spareBytes(share);

/** Whether `bytes` more fit. If so, they count as used until the next measure. It never waits. */
export function takeRoomNow(bytes: number, share: number): boolean {
  if (bytes > spareBytes(share)) return false;
  retention.get().measured.used += bytes;
  return true;
}

/** The same, after making room if that is needed and possible. */
export async function takeRoom(bytes: number, share: number): Promise<boolean> {
  if (takeRoomNow(bytes, share)) return true;
  if (isCrowded(bytes, share)) return false;
  const state = retention.get();
  const { limit } = measure();
  if (takeRoomNow(bytes, share)) return true;
  if (bytes > limit * share) return false;
  await state.queue.run(() => shrinkTo(Math.min(limit * TRIMMED_SHARE, limit * share - bytes)));
  measure();
  if (takeRoomNow(bytes, share)) return true;
  state.crowdedAt = Date.now();
  return false;
}

/** Counts `bytes` as used while `copy` runs. */
export function whileCopying(bytes: number, copy: () => Promise<void>): Promise<void> {
  const state = retention.get();
  state.copying += bytes;
  return copy().finally(() => {
    state.copying -= bytes;
  });
}

/** The most that could be stored, if everything that may be dropped were. */
export const storeLimit = (): number => measure().limit;

async function trim(): Promise<void> {
  const cutoff = Date.now() - KEPT_DAYS * DAY_MS;
  await dropChanges(changesBefore(cutoff));
  const expired = `SELECT id FROM snapshots WHERE usedAt <= ? OR (temporary AND ${IDLE})`;
  for (const id of selectValues<number>(expired, cutoff)) await dropUnlessInUse(id);
  await sweep();
  const { used, limit } = measure();
  if (used + removedBytes() > limit * SHARES.ordinary) await shrinkTo(limit * TRIMMED_SHARE);
}

/** Trims the store outside the call that wrote to it, at most once in ten minutes. */
export function trimSoon(): void {
  const state = retention.get();
  if (Date.now() - state.trimmedAt < TRIM_EVERY_MS) return;
  state.trimmedAt = Date.now();
  const report = (error: unknown): void => console.error(`belay: could not trim the undo store: ${messageOf(error)}`);
  state.timer = setTimeout(() => state.queue.run(trim).catch(report), TRIM_DELAY_MS).unref();
}

/** Drops a change now, with the content that only it needed. */
export async function forgetChange(seq: number): Promise<void> {
  const needed = selectValues<string>("SELECT hash FROM change_contents WHERE seq = ?", seq);
  await transact(() => {
    dropChange(seq);
    // Another server's snapshot may still show a git folder that is gone.
    const roots = selectValues<string>(
      "SELECT gitDir FROM git_roots WHERE snapshot NOT IN (SELECT snapshot FROM running)",
    );
    for (const gitDir of roots) if (!lstatOf(gitDir)) execute("DELETE FROM git_roots WHERE gitDir = ?", gitDir);
  });
  await releaseFiles(needed);
  await releaseGitFiles(gitRootsIn(needed));
  await retention.get().queue.run(sweep);
}
