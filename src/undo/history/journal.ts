// Makes a change all or nothing. It is recorded as pending, with all the content needed to take it back, before any
// file is touched. Its maker holds the files' locks throughout, so whoever gets them knows that the maker is dead.
import { getSystemErrorMap } from "node:util";
import { paced } from "../../runtime/pace.ts";
import { codeOf, messageOf, Refusal } from "../../runtime/refusal.ts";
import { statsOf } from "../inspect.ts";
import { shown } from "../names.ts";
import { apply, type Plan, removeTemporaries, StepError } from "./apply.ts";
import { type Change, isFolder } from "./change.ts";
import { addChange, changeAt, dropChange, historyNow, type Recorded, settleChange } from "./history.ts";
import { keepToLimits } from "./limits.ts";
import { isLocked, slotOf, withLocks } from "./locks.ts";
import { type Accept, asLeft, planReversal } from "./reversal.ts";
import { getContent, isOutOfSpace, putContent, storeExists, transact } from "./store.ts";
import { listPaths } from "./summary.ts";
import { isMixOf } from "./write.ts";

/** The pending changes that this process is making now. */
const making = new Set<number>();

/** Also takes the states that `apply` passes through. */
const asLeftOrHalfway: Accept = (step, sight) => {
  const { before, after } = step;
  if (asLeft(step, sight)) return true;
  if (!sight) return isFolder(before) !== isFolder(after);
  if (isFolder(sight.entry)) return isFolder(before) || isFolder(after);
  if (sight.entry.data === after?.data || sight.entry.data === before?.data) return Boolean(step.inPlace);
  if (!step.inPlace || !sight.bytes || !before || !after) return false;
  return isMixOf(sight.bytes, getContent(before.data), getContent(after.data));
};

async function rollBack(change: Recorded): Promise<void> {
  try {
    await removeTemporaries(change.id, change.steps);
    const plan = await planReversal(change.steps, asLeftOrHalfway);
    await apply(change.id, plan);
    if (plan.conflicts.length) {
      console.error(`belay: rolled back an unfinished ${change.kind}, but for ${listPaths(plan.conflicts, "/")}`);
    }
  } catch (error) {
    await removeTemporaries(change.id, change.steps);
    // Lack of space passes. Anything else would hold these files for ever, so the change stands and can be undone.
    if (!isOutOfSpace(error)) settleChange(change.seq);
    throw new Refusal(
      `An unfinished ${change.kind} could not be rolled back (${explain(error, change.workspace)}). ` +
        `Its files may be partly changed. Fix that, then undo ${change.id}.`,
    );
  }
  try {
    transact(() => dropChange(change.seq));
  } catch {
    // The store is full too. The files are as they were, so the next rollback only drops the record.
  }
}

function explain(error: unknown, workspace: string): string {
  const code = codeOf(error);
  const known = [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1];
  return `${error instanceof StepError ? shown(error.path, workspace) : "the undo store"}: ${known ?? messageOf(error)}`;
}

/** Call this with the files locked. `check` runs in the transaction that records the change. */
export async function commit(draft: Omit<Change, "id" | "steps">, plan: Plan, check?: () => void): Promise<string> {
  let change: Recorded | undefined;
  try {
    change = transact(() => {
      check?.();
      for (const [hash, bytes] of plan.contents ?? []) putContent(hash, bytes);
      return addChange({ ...draft, steps: plan.steps }, true);
    });
    making.add(change.seq);
    await apply(change.id, plan);
    settleChange(change.seq);
    return change.id;
  } catch (error) {
    if (change) await rollBack(change);
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `Could not write ${explain(error, draft.workspace)}. Nothing was changed. Fix that and try again.`,
    );
  } finally {
    if (change) making.delete(change.seq);
    keepToLimits();
  }
}

function othersPending(): Recorded[] {
  return historyNow().pending.flatMap((seq) => (making.has(seq) ? [] : (changeAt(seq) ?? [])));
}

/** A folder that a change makes or removes is not locked: two changes may need the same one. */
function slotsOfChange({ steps }: Recorded): Set<number> {
  const files = steps.filter(({ before, after }) => !isFolder(before ?? after) || !isFolder(after ?? before));
  return new Set((files.length ? files : steps).map(({ path }) => slotOf(path)));
}

function recover(change: Recorded): Promise<void> {
  return withLocks(slotsOfChange(change), async () => {
    if (historyNow().pending.includes(change.seq)) await rollBack(change);
  });
}

async function slotsOfPaths(paths: string[]): Promise<Set<number>> {
  const slots = new Set<number>();
  await paced(paths, (path) => {
    slots.add(slotOf(path));
    try {
      const stats = statsOf(path);
      if (stats?.isFile() && stats.nlink > 1) slots.add(slotOf(`${stats.dev}:${stats.ino}`));
    } catch {
      // Whoever reads the file will name the cause.
    }
  });
  return slots;
}

/** Runs `work` while no other call, in any server, writes these files. What a dead one left is rolled back first. */
export async function lockFiles<T>(paths: string[], work: () => Promise<T>): Promise<T> {
  const slots = await slotsOfPaths(paths);
  for (const recovered = new Set<number>(); ; ) {
    const result = await withLocks(slots, async () => {
      const left = othersPending().find((old) => !recovered.has(old.seq) && !slots.isDisjointFrom(slotsOfChange(old)));
      return left ? { left } : { value: await work() };
    });
    if (!result.left) return result.value;
    await recover(result.left);
    recovered.add(result.left.seq);
  }
}

async function recoverAll(): Promise<void> {
  if (!storeExists()) return;
  for (const change of othersPending()) {
    // A live maker holds every one of its locks. One that is held may be chance, or another server's rollback.
    if ([...slotsOfChange(change)].every(isLocked)) continue;
    await recover(change).catch((error) => console.error(`belay: ${messageOf(error)}`));
  }
  keepToLimits();
}

let recovery: Promise<void> | undefined;

/** Rolls back what a kill cut short. It runs once in a process, and never rejects. */
export function recoverInterrupted(): Promise<void> {
  recovery ??= recoverAll().catch((error) => console.error(`belay: the undo store: ${messageOf(error)}`));
  return recovery;
}
