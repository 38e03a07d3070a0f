// Keeps the store within its size and age: says whether more fits, and chooses what is dropped to make room.
import { statfsSync } from "node:fs";
import { dirname } from "node:path";
import { createQueue } from "../../runtime/queue.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import { lstatOf } from "../inspect.ts";
import { dropUnlessInUse, isKey, releaseFiles, releaseGitFiles, removeUnneeded } from "./garbage.ts";
import { dropChange } from "./history.ts";
import { isLocked, snapshotSlot } from "./locks.ts";
import { execute, selectNumber, selectValues, transact, undoStore, usedPages } from "./store.ts";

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

async function sweep(): Promise<void> {
  retention.get().oldGitBytes = await removeUnneeded();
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
  await releaseGitFiles(needed);
  await retention.get().queue.run(sweep);
}
