// The trackers of this server. Each is opened on first use, does one job at a time, works off its backlog in the
// background, and is closed when it is idle or has failed.
import { createQueue, type Queue } from "../../runtime/queue.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { isOutOfSpace } from "../../store/database.ts";
import { brief } from "../../text/strings.ts";
import { looksLike } from "../file-store.ts";
import { SHARES } from "../history/retention.ts";
import { lstatOf } from "../inspect.ts";
import { saveLargeFile } from "./large-files.ts";
import { refreshSnapshot } from "./refresh.ts";
import {
  BACKLOG,
  backlogPaths,
  nextBacklog,
  openSnapshot,
  rowAt,
  SnapshotLost,
  setRow,
  updateSnapshot,
} from "./snapshot.ts";
import { closeTracker, type FolderTracker, publish, refreshGit, trackerOf } from "./tracker.ts";

export interface TrackerHandle {
  root: string;
  tracker?: FolderTracker;
  /** Why there is no tracker, and when to try again. */
  failure?: { reason: string; retryAt: number };
  failures: number;
  queue: Queue;
  jobs: number;
  usedAt: number;
  timer?: Timer;
  /** Settles when the backlog is worked off. */
  saving?: Promise<void>;
  /** A command has given up waiting for the backlog, so the next ones do not wait for it. */
  isBehind: boolean;
  /** When the paths that found no room were last tried. */
  retriedAt: number;
  /** What each thread has been told of this folder, as `thread reason`. */
  told: Set<string>;
}

const BUSY_DRAIN_MS = 100;
const IDLE_DRAIN_MS = 2000;
const IDLE_CLOSE_MS = 30 * 60_000;
/** The pause doubles with each failure, since a try can cost a scan of a huge folder. */
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
const RETRY_UNSAVED_MS = 60_000;
/** No folder is first read while a command this young runs, since half of its work would then count as the start. */
const YOUNG_COMMAND_MS = 10_000;
const FOLDERS_PER_JOB = 500;
/** Each has an inotify instance, of which a user often has only 128. */
const MOST_TRACKERS = 16;

const pool = resource(
  () => new Map<string, TrackerHandle>(),
  (handles) => handles.forEach(closeHandle),
);

const isBusy = ({ jobs, tracker, saving }: TrackerHandle): boolean =>
  Boolean(jobs || saving || tracker?.running.length);

export function closeHandle(handle: TrackerHandle): void {
  clearTimeout(handle.timer);
  if (handle.tracker) closeTracker(handle.tracker);
  handle.tracker = undefined;
}

function retire(handle: TrackerHandle): void {
  closeHandle(handle);
  pool.get().delete(handle.root);
}

/** A handle outside the pool, for a tracker that serves one command. */
export function newHandle(root: string, tracker?: FolderTracker): TrackerHandle {
  const times = { usedAt: Date.now(), retriedAt: 0 };
  return { root, tracker, failures: 0, queue: createQueue(), jobs: 0, ...times, isBehind: false, told: new Set() };
}

export function handleFor(root: string): TrackerHandle {
  const handles = pool.get();
  if (!handles.has(root)) {
    const [idlest] = [...handles.values()].filter((other) => !isBusy(other)).sort((a, b) => a.usedAt - b.usedAt);
    if (idlest && handles.size >= MOST_TRACKERS) retire(idlest);
    handles.set(root, newHandle(root));
  }
  return handles.get(root) as TrackerHandle;
}

function drainRegularly(handle: TrackerHandle): void {
  clearTimeout(handle.timer);
  const { tracker } = handle;
  if (!tracker || tracker.isBrief) return;
  if (!isBusy(handle) && Date.now() - handle.usedAt > IDLE_CLOSE_MS) {
    retire(handle);
    return;
  }
  const tick = (): void => {
    tracker.watcher.drain();
    drainRegularly(handle);
  };
  handle.timer = setTimeout(tick, isBusy(handle) ? BUSY_DRAIN_MS : IDLE_DRAIN_MS).unref();
}

export const reasonOf = (error: unknown): string =>
  isOutOfSpace(error) ? "the disk of the undo store is full" : brief(messageOf(error), 200).replace(/\.$/, "");

/** Closes the tracker. Its running commands stay in the store, and are finished from there. */
export function fail(handle: TrackerHandle, error: unknown): void {
  closeHandle(handle);
  const pause = Math.min(FIRST_RETRY_MS * 2 ** handle.failures++, LONGEST_RETRY_MS);
  handle.failure = { reason: reasonOf(error), retryAt: error instanceof SnapshotLost ? 0 : Date.now() + pause };
}

/** Runs `job` when none of the handles has another. All queues are joined at once, so two callers cannot deadlock. */
export async function exclusively<Result>(handles: TrackerHandle[], job: () => Promise<Result>): Promise<Result> {
  const tickets = handles.map((handle) => handle.queue.join());
  for (const handle of handles) handle.jobs++;
  try {
    for (const { turn } of tickets) await turn;
    return await job();
  } finally {
    for (const handle of handles) {
      Object.assign(handle, { jobs: handle.jobs - 1, usedAt: Date.now() });
      drainRegularly(handle);
    }
    for (const ticket of tickets) ticket.leave();
  }
}

/** Opens the tracker if need be. Never rejects: after a failure it gives nothing, and `handle.failure` says why. */
export function withTracker<Result>(
  handle: TrackerHandle,
  job: (tracker: FolderTracker) => Promise<Result>,
): Promise<Result | undefined> {
  return exclusively([handle], async () => {
    // The second try is for a store that was found damaged, and has been replaced.
    for (let tries = 0; tries < 2 && (handle.tracker || Date.now() >= (handle.failure?.retryAt ?? 0)); tries++) {
      try {
        if (!handle.tracker) {
          handle.tracker = trackerOf(await openSnapshot(handle.root, false), false);
          publish(handle.tracker);
        }
        const result = await job(handle.tracker);
        handle.failure = undefined;
        return result;
      } catch (error) {
        fail(handle, error);
      }
    }
    return undefined;
  });
}

/** Saves a large file that the snapshot already shows. Call `markSaved` with the result. */
export async function saveRow(tracker: FolderTracker, path: string, share: number, mustCopy = false): Promise<boolean> {
  const [row, stats] = [rowAt(tracker.snapshot, path), lstatOf(path)];
  return Boolean(row && stats && looksLike(row.data, stats) && (await saveLargeFile(path, stats, share, mustCopy)));
}

/** `key` is the content that was saved, which the row may no longer show. */
export function markSaved({ snapshot }: FolderTracker, path: string, key: unknown, saved: boolean): Promise<void> {
  return updateSnapshot(snapshot, () => {
    const row = rowAt(snapshot, path);
    if (row && row.data === key) setRow(snapshot, path, { ...row, backlog: saved ? BACKLOG.none : BACKLOG.failed });
  });
}

async function readFolders(tracker: FolderTracker, backlog: number): Promise<void> {
  const { snapshot, watcher, noted } = tracker;
  const paths = new Set(backlogPaths(snapshot, backlog, backlog === BACKLOG.failed ? -1 : FOLDERS_PER_JOB));
  const workTrees = noted.workTrees.size;
  await refreshSnapshot({ snapshot, watcher, noted, reclassify: false, backlog }, paths);
  if (noted.workTrees.size === workTrees) return;
  await refreshGit(tracker, { revealedWorkTrees: noted.workTrees }, () => false);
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
  if (backlog === BACKLOG.failed) {
    if (tracker.running.length || Date.now() - handle.retriedAt < RETRY_UNSAVED_MS) return false;
    handle.retriedAt = Date.now();
    await inTurn(async () => (tracker.running.length ? undefined : readFolders(tracker, backlog)));
    return true;
  }
  const mustWait = (): boolean =>
    handle.isBehind && tracker.running.some(({ startedAt }) => Date.now() - startedAt < YOUNG_COMMAND_MS);
  if (backlog && mustWait()) await Bun.sleep(BUSY_DRAIN_MS);
  else if (backlog) await inTurn(async () => (mustWait() ? undefined : readFolders(tracker, backlog)));
  return backlog !== BACKLOG.none;
}

/** Starts to save, in the background, the folders and large files that a refresh has left for later. */
export function workOffBacklog(handle: TrackerHandle): void {
  const { tracker } = handle;
  if (!tracker || tracker.isBrief || handle.saving) return;
  async function work(current: FolderTracker): Promise<void> {
    try {
      while (handle.tracker === current && (await saveNext(handle, current)));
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
