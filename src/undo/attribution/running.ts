// The commands that are running on each snapshot. They are stored, so that another server can finish them if theirs
// dies, and so that the servers can tell whose change is whose.
import { readSync, writeSync } from "node:fs";
import type { Author, Caveat } from "../history/change.ts";
import { isLocked, lockFile, snapshotSlot } from "../history/locks.ts";
import { execute, selectRows } from "../history/store.ts";
import type { MovingCommand } from "../snapshot/moves.ts";
import type { SnapshotRef } from "../snapshot/snapshot.ts";
import type { LooseFile } from "../snapshot/sources.ts";
import { type Claim, emptyClaim } from "./attribution.ts";

/** Where the history stood around one refresh of a snapshot. */
export interface HistoryPosition {
  /** The last change when the refresh began, and those that were still being written. */
  seq: number;
  pending: number[];
  /** The last change, and the time, when it ended. */
  endSeq: number;
  endedAt: number;
}

/** This shape is stored as JSON. */
export interface CommandRecord extends Author, MovingCommand {
  commandId: string;
  title: string;
  background?: boolean;
  /** The folders that were not fully saved when it began. */
  gaps: Caveat[];
  /** Every file that a process had mapped into memory was read again just before it began. */
  checkedMappings?: boolean;
  /** The paths whose saved content may not be what the command found. */
  stalePaths?: string[];
  /** The files outside the covered folders that it may copy in and then remove. */
  looseFiles?: LooseFile[];
}

export interface RunningCommand extends CommandRecord {
  claim: Claim;
  /** It is not expected to change anything, and has no row in the store as yet. */
  isUnstored?: boolean;
}

/** What a snapshot's latest command is doing. It changes too often for a transaction, so it is kept in the lock file. */
interface SnapshotStatus {
  /** When that command began, or 0 if none runs. */
  startedAt: number;
  /** The snapshot has been refreshed while a command ran, so it may no longer show what that command found. */
  refreshed?: boolean;
  /** A command has ended and is about to be recorded. */
  ending?: boolean;
}

/** A command that began later, on another snapshot of some of the same files. */
export type LaterCommand = SnapshotStatus & SnapshotRef;

const STATUS_BYTES = 3 * Float64Array.BYTES_PER_ELEMENT;
const OVERLAPS_ROOT = "(instr(?1, root || '/') = 1 OR instr(root || '/', ?1) = 1)";

export function publishStatus({ id }: SnapshotRef, { startedAt, refreshed, ending }: SnapshotStatus): void {
  const values = Float64Array.of(startedAt, refreshed ? 1 : 0, ending ? 1 : 0);
  writeSync(lockFile(), values, 0, STATUS_BYTES, id * STATUS_BYTES);
}

function statusOf(id: number): SnapshotStatus {
  const values = new Float64Array(3);
  readSync(lockFile(), values, 0, STATUS_BYTES, id * STATUS_BYTES);
  return { startedAt: values[0] ?? 0, refreshed: Boolean(values[1]), ending: Boolean(values[2]) };
}

/** The live commands that began after `time` on other snapshots of the same files, oldest first. */
export function laterCommands({ id, root }: SnapshotRef, time: number): LaterCommand[] {
  return selectRows<SnapshotRef>(`SELECT id, root FROM snapshots WHERE id != ?2 AND ${OVERLAPS_ROOT}`, `${root}/`, id)
    .map((other) => ({ ...other, ...statusOf(other.id) }))
    .filter((other) => other.startedAt > time && isLocked(snapshotSlot(other.id)))
    .sort((a, b) => a.startedAt - b.startedAt);
}

export interface RunningRow {
  commandId: string;
  snapshot: number;
  threadId: string;
  /** Another thread's command ran on the same files at the same time. */
  overlapped: number;
}

const ROW = "commandId, snapshot, threadId, overlapped";

export const rowsOfCommand = (commandId: string): RunningRow[] =>
  selectRows(`SELECT ${ROW} FROM running WHERE commandId = ?`, commandId);

export const isAnyRunning = (): boolean => selectRows("SELECT 1 FROM running LIMIT 1").length > 0;

/** The commands whose server has died, or has had to close their snapshot. */
export const abandonedRows = (): RunningRow[] =>
  selectRows<RunningRow>(`SELECT ${ROW} FROM running`).filter(({ snapshot }) => !isLocked(snapshotSlot(snapshot)));

/** A snapshot's stored commands, oldest first, with the position of its last refresh. */
export function loadRunning({ id }: SnapshotRef): { running: RunningCommand[]; position?: HistoryPosition } {
  const rows = selectRows<{ command: string; position: string; claim: string | null }>(
    "SELECT command, position, claim FROM running LEFT JOIN claims USING (commandId, snapshot) WHERE snapshot = ?",
    id,
  );
  const running = rows.map(({ command, claim }): RunningCommand => {
    const saved = claim && JSON.parse(claim);
    const loaded = saved && { ...saved, steps: new Map(saved.steps), interrupted: new Set(saved.interrupted) };
    return { ...JSON.parse(command), claim: loaded || emptyClaim() };
  });
  return {
    running: running.sort((a, b) => a.startedAt - b.startedAt),
    position: rows[0] && JSON.parse(rows[0].position),
  };
}

// The functions below are called inside a transaction.

export function savePosition({ id }: SnapshotRef, position: HistoryPosition | undefined): void {
  if (position) execute("UPDATE running SET position = ? WHERE snapshot = ?", JSON.stringify(position), id);
}

export function addRunning(snapshot: SnapshotRef, command: CommandRecord, position: HistoryPosition | undefined): void {
  const { commandId, threadId } = command;
  const query = `SELECT ${ROW} FROM running JOIN snapshots ON id = snapshot WHERE threadId != ?2 AND ${OVERLAPS_ROOT}`;
  const others = selectRows<RunningRow>(query, `${snapshot.root}/`, threadId).filter((other) =>
    isLocked(snapshotSlot(other.snapshot)),
  );
  for (const other of others) execute("UPDATE running SET overlapped = 1 WHERE commandId = ?", other.commandId);
  const values = [commandId, snapshot.id, threadId, others.length > 0, JSON.stringify(command)];
  execute("INSERT OR REPLACE INTO running VALUES (?, ?, ?, ?, 'null', ?)", ...values);
  savePosition(snapshot, position);
}

export function saveClaim({ id }: SnapshotRef, { commandId, claim }: RunningCommand): void {
  const saved = JSON.stringify({ ...claim, steps: [...claim.steps], interrupted: [...claim.interrupted] });
  execute("INSERT OR REPLACE INTO claims VALUES (?, ?, ?)", commandId, id, saved);
}

export function removeRunning(commandId: string): void {
  for (const table of ["running", "claims"]) execute(`DELETE FROM ${table} WHERE commandId = ?`, commandId);
}
