// Finds and removes what no change and no snapshot needs. It works in small transactions, so it holds up no other call.
import { renameSync } from "node:fs";
import { randomId } from "../../runtime/ids.ts";
import { forEachYielding, yieldToEventLoop } from "../../runtime/yielding.ts";
import { isFileKey, isIntact, keptPath, ownBytes, removeKept, sweepFiles } from "../file-store.ts";
import { gitKeys } from "../git/changes.ts";
import { lstatOf } from "../inspect.ts";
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
} from "./store.ts";

const ROWS_PER_STEP = 500;

/** File-store keys start with "@". Written as a range, the test can use an index. */
export const isKey = (column: string): string => `${column} >= '@' AND ${column} < 'A'`;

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

/** Gives the size of the git files that only the history still has. */
export async function removeUnneeded(): Promise<number> {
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
  const oldGitBytes = await ownBytes(gitFiles.difference(currentGitFiles));
  allowShrinking();
  while (selectNumber("PRAGMA auto_vacuum") && selectNumber("PRAGMA freelist_count") > 2 * ROWS_PER_STEP) {
    await transact(() => connection().run(`PRAGMA incremental_vacuum(${ROWS_PER_STEP})`));
    await yieldToEventLoop();
  }
  return oldGitBytes;
}

/** Removes the files that were kept for the git states among these contents, unless something else needs them. */
export async function releaseGitFiles(hashes: string[]): Promise<void> {
  const roots = gitRootsIn(hashes);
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

export async function dropUnlessInUse(id: number): Promise<void> {
  if (!tryLock(snapshotSlot(id))) return;
  await dropSnapshot(id).finally(() => unlock(snapshotSlot(id)));
}
