// What each checkpoint's commands are doing, for the other servers. It is kept in the lock file, where it needs no
// transaction, and counts only while the checkpoint's lock is held.
import { readSync, writeSync } from "node:fs";
import { checkpointSlot, isLocked, lockFile } from "../history/locks.ts";
import { database } from "../history/store.ts";

interface Activity {
  /** When the latest command began, or 0 for none. */
  startedAt: number;
  /** The snapshot has changed while a command ran, so it may not show what that began with. */
  movedOn?: boolean;
  /** A command has ended and is about to be recorded. */
  ending?: boolean;
}

export interface Rival extends Activity {
  /** Of its snapshot. */
  id: number;
  root: string;
}

const BYTES = 3 * Float64Array.BYTES_PER_ELEMENT;

export function announce(checkpoint: number, { startedAt, movedOn, ending }: Activity): void {
  writeSync(lockFile(), Float64Array.of(startedAt, movedOn ? 1 : 0, ending ? 1 : 0), 0, BYTES, checkpoint * BYTES);
}

function announced(checkpoint: number): Activity {
  const values = new Float64Array(3);
  readSync(lockFile(), values, 0, BYTES, checkpoint * BYTES);
  return { startedAt: values[0] ?? 0, movedOn: Boolean(values[1]), ending: Boolean(values[2]) };
}

/** The commands that began after `time` on other checkpoints of the same files and still run, oldest first. */
export function rivalsOf(snapshot: { id: number; root: string }, time: number): Rival[] {
  return database()
    .query<Pick<Rival, "id" | "root">, [number, string]>(
      `SELECT id, workspace AS root FROM checkpoints
       WHERE id != ?1 AND (instr(?2, workspace || '/') = 1 OR instr(workspace || '/', ?2) = 1)`,
    )
    .all(snapshot.id, `${snapshot.root}/`)
    .map((other) => ({ ...other, ...announced(other.id) }))
    .filter(({ id, startedAt }) => startedAt > time && isLocked(checkpointSlot(id)))
    .sort((a, b) => a.startedAt - b.startedAt);
}
