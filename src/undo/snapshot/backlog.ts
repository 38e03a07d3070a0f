// Saves in the background what a refresh has left for later: source folders first, then ignored ones, then large files.
import { yieldToEventLoop } from "../../runtime/yielding.ts";
import { looksLike } from "../file-store.ts";
import { SHARES, spareBytes } from "../history/retention.ts";
import { lstatIfReachable } from "../inspect.ts";
import { saveLargeFile } from "./large-files.ts";
import { exclusively, fail, type TrackerHandle } from "./pool.ts";
import { refreshSnapshot } from "./refresh.ts";
import { BACKLOG, backlogPaths, nextBacklog, requeueFailed, rowAt, setRow, updateSnapshot } from "./snapshot.ts";
import { type FolderTracker, refreshGit } from "./tracker.ts";

/** Reading new folders waits for a command this young, or its half-done work would be saved as the state before it. */
const YOUNG_COMMAND_MS = 10_000;
const PAUSE_MS = 100;
const PATHS_PER_JOB = 2000;
/** The paths that found no room are tried again when this much more is free. */
const RETRY_BYTES = 2 ** 20;

/** Saves a large file that the snapshot already shows. Call `markSaved` with the result. */
export async function saveRow(tracker: FolderTracker, path: string, share: number, mustCopy = false): Promise<boolean> {
  const [row, stats] = [rowAt(tracker.snapshot, path), lstatIfReachable(path)];
  return Boolean(row && stats && looksLike(row.data, stats) && (await saveLargeFile(path, stats, share, mustCopy)));
}

/** `key` is the content that was saved, which the row may no longer show. */
export function markSaved({ snapshot }: FolderTracker, path: string, key: unknown, saved: boolean): Promise<void> {
  return updateSnapshot(snapshot, () => {
    const row = rowAt(snapshot, path);
    if (row && row.data === key) setRow(snapshot, path, { ...row, backlog: saved ? BACKLOG.none : BACKLOG.failed });
  });
}

async function readPaths(tracker: FolderTracker, backlog: number): Promise<void> {
  const { snapshot, watcher, noted, running } = tracker;
  const workTrees = noted.workTrees.size;
  const request = { snapshot, watcher, noted, command: running.at(-1), reclassify: false, backlog };
  const { differences } = await refreshSnapshot(request, new Set(backlogPaths(snapshot, backlog, PATHS_PER_JOB)));
  if (differences.length) tracker.unassigned.push({ files: differences });
  if (noted.workTrees.size !== workTrees)
    await refreshGit(tracker, { revealedWorkTrees: noted.workTrees }, () => false);
}

async function requeue({ snapshot }: FolderTracker): Promise<void> {
  while (await updateSnapshot(snapshot, () => requeueFailed(snapshot))) await yieldToEventLoop();
}

/** One piece of the backlog. Gives false when there is nothing more to do for now. */
async function saveNext(handle: TrackerHandle, tracker: FolderTracker): Promise<boolean> {
  const inTurn = (job: () => Promise<void>): Promise<unknown> =>
    exclusively([handle], async () => handle.tracker === tracker && job());
  const backlog = nextBacklog(tracker.snapshot);
  if (backlog === BACKLOG.largeFile) {
    // The copy is made outside the queue, so that commands can begin and end meanwhile.
    const [path = ""] = backlogPaths(tracker.snapshot, backlog, 1);
    const key = rowAt(tracker.snapshot, path)?.data;
    const saved = await saveRow(tracker, path, SHARES.bulk);
    await inTurn(() => markSaved(tracker, path, key, saved));
    return true;
  }
  if (backlog === BACKLOG.failed) return false;
  const mustWait = (): boolean =>
    handle.isBehind && tracker.running.some(({ startedAt }) => Date.now() - startedAt < YOUNG_COMMAND_MS);
  if (backlog && mustWait()) await Bun.sleep(PAUSE_MS);
  else if (backlog) await inTurn(async () => (mustWait() ? undefined : readPaths(tracker, backlog)));
  return backlog !== BACKLOG.none;
}

/** Starts to save, in the background, the folders and large files that a refresh has left for later. */
export function workOffBacklog(handle: TrackerHandle): void {
  const { tracker } = handle;
  if (!tracker || tracker.isBrief || handle.saving) return;
  async function work(current: FolderTracker): Promise<void> {
    try {
      if (spareBytes(SHARES.bulk) > handle.spareBytes + RETRY_BYTES)
        await exclusively([handle], () => requeue(current));
      while (handle.tracker === current && (await saveNext(handle, current))) await yieldToEventLoop();
      handle.spareBytes = spareBytes(SHARES.bulk);
    } catch (error) {
      await exclusively([handle], async () => handle.tracker === current && fail(handle, error));
    }
  }
  try {
    if (!nextBacklog(tracker.snapshot)) return;
  } catch {
    // The next job meets the same error, and closes the tracker.
    return;
  }
  handle.saving = work(tracker).finally(() => Object.assign(handle, { saving: undefined, isBehind: false }));
}
