// The stored changes, oldest first by `seq`. A pending one is being written, or was cut short by a kill.
import { randomId } from "../../runtime/ids.ts";
import { isFileKey } from "../file-store.ts";
import type { GitChange } from "../git/changes.ts";
import {
  type Author,
  type Caveat,
  contentOf,
  type PathStep,
  type StepGroup,
  summarize,
  type UnsureReason,
} from "./change.ts";
import { execute, GIT_ROOT, selectNumber, selectRows, selectValues, undoStore } from "./store.ts";

export interface ChangeDraft extends Author {
  kind: "edit" | "command" | "undo";
  /** The command, or what was undone. */
  title: string;
  startedAt: number;
  steps: PathStep[];
  commandId?: string;
  git?: GitChange[];
  unsure?: UnsureReason;
  caveats?: Caveat[];
  /** The snapshots from which a command's change was taken. */
  snapshots?: number[];
}

/** A change without its steps, which may be many. */
export interface ChangeHeading extends Omit<ChangeDraft, "steps"> {
  id: string;
  seq: number;
  /** When it was recorded. */
  at: number;
  pending: boolean;
  summary: StepGroup[];
}

export interface StoredChange extends ChangeHeading {
  steps: PathStep[];
}

/** The changes that one undo takes back, oldest first. */
export type ChangeList = [StoredChange, ...StoredChange[]];

type ChangeRow = Omit<ChangeHeading, "pending" | "summary"> & { details: string; pending: number };

export function stepsOf(seq: number): PathStep[] {
  return JSON.parse(selectValues<string>("SELECT steps FROM changes WHERE seq = ?", seq)[0] ?? "[]");
}

function selectHeadings(clauses: string, ...values: (string | number | null)[]): ChangeHeading[] {
  if (!undoStore.exists()) return [];
  const columns = "seq, id, kind, principal, threadId, workspace, startedAt, at, title, details";
  const query = `SELECT ${columns}, seq IN (SELECT seq FROM pending) AS pending FROM changes WHERE ${clauses}`;
  return selectRows<ChangeRow>(query, ...values).map(({ details, pending, ...row }) => {
    const heading = { ...row, ...JSON.parse(details), pending: Boolean(pending) };
    heading.summary ??= summarize(stepsOf(row.seq), row.workspace);
    return heading;
  });
}

export const withSteps = (heading: ChangeHeading): StoredChange => ({ ...heading, steps: stepsOf(heading.seq) });

export const findChange = (id: string): StoredChange | undefined => selectHeadings("id = ?", id).map(withSteps)[0];
export const changeAt = (seq: number): StoredChange | undefined => selectHeadings("seq = ?", seq).map(withSteps)[0];
export const headingsAfter = (seq: number): ChangeHeading[] => selectHeadings("seq > ? ORDER BY seq", seq);
export const findHeading = (id: string): ChangeHeading | undefined => selectHeadings("id = ?", id)[0];
export const headingsBetween = (from: number, before: number): ChangeHeading[] =>
  selectHeadings("seq >= ? AND seq < ? ORDER BY seq", from, before);
export const headingsOfThread = (id: string): ChangeHeading[] => selectHeadings("threadId = ? ORDER BY seq", id);
export const changeOfCommand = (id: string): ChangeHeading | undefined => selectHeadings("commandId = ?", id)[0];
export const hasChange = (id: string): boolean => Boolean(selectNumber("SELECT 1 FROM changes WHERE id = ?", id));

/** The last change, and those still being written. It is one query, since every command asks twice. */
export function historyNow(): { seq: number; pending: number[] } {
  const query = "SELECT coalesce(max(seq), 0) FROM changes UNION ALL SELECT seq FROM pending";
  const [seq = 0, ...pending] = selectValues<number>(query);
  return { seq, pending };
}

/** Changes made in a workspace at or inside `folder`, or to its files from any other; newest first. */
export function recentChanges(folder: string, count = -1, principal?: string): ChangeHeading[] {
  const prefix = folder.replace(/\/?$/, "/");
  const start = JSON.stringify(prefix).slice(0, -1);
  const clauses = `seq NOT IN (SELECT seq FROM pending) AND (instr(workspace || '/', ?) = 1 OR instr(steps, ?)
    OR instr(details, ?)) AND principal = coalesce(?, principal) ORDER BY seq DESC LIMIT ?`;
  return selectHeadings(clauses, prefix, `"path":${start}`, `"gitDir":${start}`, principal ?? null, count);
}

/**
 * The contents that must be kept for `steps`. What a small file became is needed for merging and for diffs. What a
 * large file became is on the disk, and an undo saves it before it overwrites it.
 */
export function contentsNeeded(
  steps: Iterable<PathStep>,
  git: { before?: string; after?: string }[] = [],
): Set<string> {
  const needed = new Set<string>();
  for (const step of steps) {
    const [before, after] = [contentOf(step.before), contentOf(step.after)];
    if (before) needed.add(before);
    if (after && !isFileKey(after)) needed.add(after);
  }
  for (const root of git.flatMap(({ before, after }) => [before, after])) if (root) needed.add(GIT_ROOT + root);
  return needed;
}

function keepContents({ seq, steps, git }: StoredChange): void {
  const needed = JSON.stringify([...contentsNeeded(steps, git)]);
  execute("INSERT INTO change_contents SELECT value, ? FROM json_each(?)", seq, needed);
}

// The functions below are called inside a transaction.

export function addChange(draft: ChangeDraft, pending: boolean): StoredChange {
  let id = randomId(6);
  while (hasChange(id)) id = randomId(6);
  const { kind, principal, threadId, workspace, startedAt, title, commandId = null } = draft;
  const at = Date.now();
  const { steps, git, unsure, caveats, snapshots } = draft;
  const shown = steps.filter(({ inGit }) => !inGit);
  const summary = summarize(shown, workspace);
  const details = JSON.stringify({ git, unsure, caveats, snapshots, summary });
  const values = [id, kind, principal, threadId, workspace, startedAt, at, title, JSON.stringify(steps)];
  const insert = "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
  const seq = Number(execute(insert, ...values, commandId, details).lastInsertRowid);
  const change = { ...draft, id, seq, at, pending, summary };
  keepContents(change);
  if (pending) execute("INSERT INTO pending VALUES (?)", seq);
  return change;
}

/** Marks a pending change as written. `steps` replace the stored ones. */
export function settleChange(change: StoredChange, steps?: PathStep[]): void {
  const wasPending = execute("DELETE FROM pending WHERE seq = ?", change.seq).changes;
  if (!wasPending || !steps) return;
  execute("UPDATE changes SET steps = ? WHERE seq = ?", JSON.stringify(steps), change.seq);
  execute("DELETE FROM change_contents WHERE seq = ?", change.seq);
  keepContents({ ...change, steps });
}

export function dropChange(seq: number): void {
  for (const table of ["changes", "pending", "change_contents"]) execute(`DELETE FROM ${table} WHERE seq = ?`, seq);
}
