// Makes a change all or nothing. It is recorded as pending, with all the content needed to take it back, before any
// file is touched. Its writer has the files' locks throughout, so whoever gets them knows that the writer has stopped.
import { getSystemErrorMap } from "node:util";
import { codeOf, messageOf, Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { waitAtMost } from "../../runtime/timeout.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import { isOutOfSpace } from "../../store/database.ts";
import { isFileKey, keyOf } from "../file-store.ts";
import { lstatOf } from "../inspect.ts";
import { shown } from "../names.ts";
import { apply, removeTemporaries, StepError, type WritePlan } from "./apply.ts";
import { contentOf, isFolder, type PathStep, same } from "./change.ts";
import {
  addChange,
  type ChangeDraft,
  changeAt,
  dropChange,
  historyNow,
  type StoredChange,
  settleChange,
} from "./history.ts";
import { isLocked, slotOf, withLocks } from "./locks.ts";
import { trimSoon } from "./retention.ts";
import { planReversal, type Resolver } from "./reversal.ts";
import { getContent, putContent, transact, undoStore } from "./store.ts";
import { isMixOf } from "./write.ts";

/** How long a call that has written its files waits to mark its change as done. It then replies without waiting. */
const SETTLE_WAIT_MS = 200;
const SETTLE_RETRY_MS = 60_000;

/** The pending changes that this process is writing now. */
const writing = resource(() => new Set<number>());

/** Takes a path back from any state that `apply` passes through. */
const rollBackPath: Resolver<PathStep> = ({ before, after, inPlace }, now, state) => {
  function isOwnWork(): boolean {
    if (same(after, now) || same(before, now)) return true;
    if (!now) return isFolder(before) !== isFolder(after);
    if (isFolder(now)) return isFolder(before) || isFolder(after);
    if (now.data === after?.data || now.data === before?.data) return Boolean(inPlace);
    if (!inPlace || !state?.bytes || !before || !after) return false;
    return isMixOf(state.bytes, getContent(before.data), getContent(after.data));
  }
  return isOwnWork() ? { target: before } : undefined;
};

function explain(error: unknown, workspace: string): string {
  const code = codeOf(error);
  const known = [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1];
  return `${error instanceof StepError ? shown(error.path, workspace) : "the undo store"}: ${known ?? messageOf(error)}`;
}

/**
 * The steps to store once a change is written, if those differ. Git's files are left out, and large files get their new
 * keys.
 */
function finalSteps({ steps }: StoredChange): PathStep[] | undefined {
  const restoresLargeFile = ({ after }: PathStep): boolean => isFileKey(contentOf(after) ?? "");
  if (!steps.some((step) => step.inGit || restoresLargeFile(step))) return undefined;
  return steps
    .filter(({ inGit }) => !inGit)
    .map((step) => {
      const stats = restoresLargeFile(step) ? lstatOf(step.path) : undefined;
      return stats && step.after ? { ...step, after: { ...step.after, data: keyOf(stats) } } : step;
    });
}

/** Never rejects. A change that stays pending although all of it is written is settled by the next recovery. */
async function settle(change: StoredChange): Promise<void> {
  const attempt = async (): Promise<void> => {
    const steps = finalSteps(change);
    await transact(() => settleChange(change, steps), SETTLE_RETRY_MS);
  };
  const settled = attempt()
    .catch((error) => console.error(`belay: could not mark change ${change.id} as done: ${messageOf(error)}`))
    .finally(() => writing.get().delete(change.seq));
  await waitAtMost(SETTLE_WAIT_MS, settled);
}

async function rollBack(change: StoredChange): Promise<void> {
  try {
    await removeTemporaries(change.id, change.steps);
    const plan = await planReversal(change.steps, rollBackPath);
    await apply(change.id, plan);
    const [kept] = plan.conflicts;
    if (kept) console.error(`belay: rolled back an unfinished ${change.kind}, but for later changes such as ${kept}`);
  } catch (error) {
    await removeTemporaries(change.id, change.steps);
    // A full disk can be mended, so the rollback is tried again. After any other error the change is kept.
    if (!isOutOfSpace(error)) await settle(change);
    throw new Refusal(
      `An unfinished ${change.kind} could not be rolled back (${explain(error, change.workspace)}). ` +
        `Its files may be partly changed. Fix that, then undo ${change.id}.`,
    );
  }
  // If the store cannot be written, the next recovery finds the files as they were and only drops the record.
  await transact(() => dropChange(change.seq)).catch(() => {});
}

/** Call this with the files locked. `check` runs in the transaction that records the change. */
export async function commit(
  draft: Omit<ChangeDraft, "steps">,
  plan: WritePlan,
  check?: () => void,
): Promise<StoredChange> {
  let change: StoredChange | undefined;
  try {
    change = await transact(() => {
      check?.();
      for (const [hash, bytes] of plan.contents ?? []) putContent(hash, bytes);
      return addChange({ ...draft, steps: plan.steps }, true);
    });
    writing.get().add(change.seq);
    await apply(change.id, plan);
  } catch (error) {
    const failed = change;
    if (failed) await rollBack(failed).finally(() => writing.get().delete(failed.seq));
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `Could not write ${explain(error, draft.workspace)}. Nothing was changed. Fix that and try again.`,
    );
  }
  await settle(change);
  trimSoon();
  return change;
}

function othersPending(): StoredChange[] {
  return historyNow().pending.flatMap((seq) => (writing.get().has(seq) ? [] : (changeAt(seq) ?? [])));
}

/** A folder that a change makes or removes is not locked, since two changes may need the same one. */
function slotsOfChange({ steps }: StoredChange): Set<number> {
  const files = steps.filter(({ before, after }) => !isFolder(before ?? after) || !isFolder(after ?? before));
  return new Set((files.length ? files : steps).map(({ path }) => slotOf(path)));
}

async function isFullyWritten({ steps }: StoredChange): Promise<boolean> {
  const { conflicts } = await planReversal(steps, ({ after }, now) => (same(after, now) ? { target: now } : undefined));
  return !conflicts.length;
}

function recover(change: StoredChange): Promise<void> {
  return withLocks(slotsOfChange(change), async () => {
    if (!historyNow().pending.includes(change.seq)) return;
    await ((await isFullyWritten(change).catch(() => false)) ? settle(change) : rollBack(change));
  });
}

async function slotsOfPaths(paths: string[]): Promise<Set<number>> {
  const slots = new Set<number>();
  await forEachYielding(paths, (path) => {
    slots.add(slotOf(path));
    try {
      const stats = lstatOf(path);
      if (stats?.isFile() && stats.nlink > 1) slots.add(slotOf(`${stats.dev}:${stats.ino}`));
    } catch {
      // The caller meets the same error when it reads the file, and reports it.
    }
  });
  return slots;
}

/**
 * Runs `work` while no other call, in any server, writes these files. A dead server's half-written change is rolled
 * back first.
 */
export async function lockFiles<T>(paths: string[], work: () => Promise<T>): Promise<T> {
  await recoverAbandoned();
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

/** Rolls back the changes whose writer was killed, be that a server, the page or `belay undo`. */
export async function recoverAbandoned(): Promise<void> {
  for (const change of othersPending()) {
    // A live writer has every one of its locks. A single taken lock may belong to another path with the same slot.
    if ([...slotsOfChange(change)].every(isLocked)) continue;
    await recover(change).catch((error) => console.error(`belay: ${messageOf(error)}`));
  }
}

async function recoverAll(): Promise<void> {
  if (!undoStore.exists()) return;
  await recoverAbandoned();
  trimSoon();
}

const recovery = resource(() => recoverAll().catch((error) => console.error(`belay: ${messageOf(error)}`)));

/** Rolls back what a kill cut short. It runs once in a process, and never rejects. */
export const recoverInterrupted = (): Promise<void> => recovery.get();
