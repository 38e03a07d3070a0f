// The end of a command: one more look at its folders, and the record of its change. It works from the store alone if the
// server that began the command has died.
import { changesOf, type EndedCommand, type RecordedChanges, recordOutcome } from "./attribution/outcome.ts";
import { rowsOfCommand } from "./attribution/running.ts";
import type { PathStep, UnsureReason } from "./history/change.ts";
import { changeOfCommand } from "./history/history.ts";
import { snapshotSlot, tryLock, unlock } from "./history/locks.ts";
import { undoStore } from "./history/store.ts";
import { changedSince } from "./inspect.ts";
import { discard } from "./named-paths.ts";
import { exclusively, fail, newHandle, type TrackerHandle } from "./snapshot/pool.ts";
import { loadSnapshot } from "./snapshot/snapshot.ts";
import { catchUp, type FolderTracker, publish, trackerOf } from "./snapshot/tracker.ts";

/** A command that takes longer is unsure. */
const UNSURE_MS = Number(process.env.BELAY_UNSURE_MS || 2000);
/** How long to wait for a live server to finish its own command. */
const OWNER_WAIT_MS = 10_000;

export const slowIf = (ranMs: number): "slow" | undefined => (ranMs > UNSURE_MS ? "slow" : undefined);

/** Takes the command out of its trackers' lists, and gives its record from each. */
export function withdraw(commandId: string, trackers: FolderTracker[]): EndedCommand[] {
  return trackers.flatMap((tracker) => {
    const index = tracker.running.findIndex((command) => command.commandId === commandId);
    const [command] = index < 0 ? [] : tracker.running.splice(index, 1);
    if (command) command.claim.yielded ||= tracker.running.slice(index).some(({ claim }) => claim.steps.size);
    return command ? { tracker, command } : [];
  });
}

function unsureReason(
  [first]: EndedCommand[],
  late: UnsureReason | undefined,
  overlapped: boolean,
): UnsureReason | undefined {
  if (first?.command.background) return "background";
  return late ?? (overlapped ? "overlap" : undefined);
}

/** Looks at the command's folders once more, and records its change together with the `wiped` settings. */
export function conclude(
  commandId: string,
  handles: TrackerHandle[],
  whyLate: (ended: EndedCommand[]) => "slow" | "unseen" | undefined,
  wiped: PathStep[] = [],
): Promise<RecordedChanges> {
  return exclusively(handles, async () => {
    const trackers = handles.flatMap(({ tracker }) => tracker ?? []);
    const runsIn = ({ running }: FolderTracker): boolean => running.some((command) => command.commandId === commandId);
    const isWhole = trackers.filter(runsIn).length === handles.length;
    try {
      if (!isWhole) throw new Error("its snapshot was closed");
      for (const tracker of trackers) publish(tracker, true);
      for (const tracker of trackers) await catchUp(tracker, { after: commandId });
      const ended = withdraw(commandId, trackers);
      const hasClaims = ended.some(({ command: { claim } }) => claim.steps.size || claim.gitSpans.length);
      const overlapped = hasClaims && rowsOfCommand(commandId).some((row) => row.overlapped);
      const unsure = unsureReason(ended, whyLate(ended), overlapped);
      const changes = await recordOutcome(ended, unsure, wiped);
      for (const tracker of trackers) publish(tracker);
      return changes;
    } catch (error) {
      // Closing them frees their locks, so that the command can be finished from the store.
      for (const handle of handles) if (handle.tracker && (isWhole || runsIn(handle.tracker))) fail(handle, error);
      throw error;
    }
  });
}

/** Finishes a command from what its snapshots have stored. It waits while a live server has them. */
export async function finishStored(commandId: string, ranMs = 0): Promise<RecordedChanges | undefined> {
  for (const deadline = Date.now() + OWNER_WAIT_MS; ; await Bun.sleep(5)) {
    const ids = undoStore.exists() ? rowsOfCommand(commandId).map(({ snapshot }) => snapshot) : [];
    if (!ids.length) {
      const change = changeOfCommand(commandId);
      return change && { ...changesOf(change), recoveredFor: change.threadId };
    }
    const locked = new Set(ids.filter((id) => tryLock(snapshotSlot(id))));
    const handles: TrackerHandle[] = [];
    try {
      if (locked.size === ids.length && rowsOfCommand(commandId).length) {
        for (const snapshot of ids.flatMap((id) => loadSnapshot(id) ?? [])) {
          handles.push(newHandle(snapshot.root, trackerOf(snapshot, true)));
          // The tracker now has the lock, and frees it when it is closed.
          locked.delete(snapshot.id);
        }
        // No server saw the command end, so it is unsure unless the files' times show that it was quick.
        const isLate = ({ command: { claim, startedAt } }: EndedCommand): boolean =>
          (claim.gitSpans.length > 0 && Date.now() - startedAt > UNSURE_MS) ||
          claim.steps.keys().some((path) => changedSince(path, startedAt + UNSURE_MS));
        return await conclude(
          commandId,
          handles,
          (ended) => slowIf(ranMs) ?? (ended.some(isLate) ? "unseen" : undefined),
        );
      }
    } finally {
      for (const id of locked) unlock(snapshotSlot(id));
      for (const handle of handles) await discard(handle);
    }
    if (Date.now() > deadline) throw new Error("another server has not yet recorded it");
  }
}
