// The trackers of this server. Each is opened on first use, does one job at a time, and is closed when it is idle or
// has failed.
import { rmSync } from "node:fs";
import { createQueue, type Queue } from "../../runtime/queue.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { isOutOfSpace } from "../../store/database.ts";
import { brief } from "../../text/strings.ts";
import { keptPath, sharesFile } from "../file-store.ts";
import { isNeededOnlyBy } from "../history/garbage.ts";
import { lstatIfReachable } from "../inspect.ts";
import { openSnapshot, rowAt, SnapshotLost } from "./snapshot.ts";
import { catchUp, closeTracker, type FolderTracker, publish, trackerOf } from "./tracker.ts";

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
  /** The room that was left when the backlog last ended with unsaved paths. They are tried again if it grows. */
  spareBytes: number;
  /** What each thread has been told of this folder, as `thread reason`. */
  told: Set<string>;
}

const BUSY_DRAIN_MS = 100;
const IDLE_DRAIN_MS = 2000;
const IDLE_CLOSE_MS = 30 * 60_000;
/** There is no pause after a first failure. It then doubles, since a try can cost a scan of a huge folder. */
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10_000;
/** Each has an inotify instance, of which a user often has only 128. */
const MOST_TRACKERS = 16;

const pool = resource(
  () => new Map<string, TrackerHandle>(),
  (handles) => handles.forEach(retire),
);

const isBusy = ({ jobs, tracker, saving }: TrackerHandle): boolean =>
  Boolean(jobs || saving || tracker?.running.length);

export function closeHandle(handle: TrackerHandle): void {
  clearTimeout(handle.timer);
  if (handle.tracker) closeTracker(handle.tracker);
  handle.tracker = undefined;
}

/**
 * A hard link that is left behind would keep a file's space after the person has deleted it. It is quick to make again.
 */
function dropLinks({ snapshot, noted }: FolderTracker): void {
  for (const path of noted.hugeFiles) {
    const [key, stats] = [rowAt(snapshot, path)?.data, lstatIfReachable(path)];
    if (key && stats && sharesFile(key, stats) && isNeededOnlyBy(snapshot.id, key)) rmSync(keptPath(key));
  }
}

function retire(handle: TrackerHandle): void {
  try {
    if (handle.tracker) dropLinks(handle.tracker);
  } catch {
    // The store cannot be read. The links go when the snapshot expires.
  }
  closeHandle(handle);
  pool.peek()?.delete(handle.root);
}

/** A handle outside the pool, for a tracker that serves one command. */
export function newHandle(root: string, tracker?: FolderTracker): TrackerHandle {
  const start = { usedAt: Date.now(), spareBytes: Number.NEGATIVE_INFINITY };
  return { root, tracker, failures: 0, queue: createQueue(), jobs: 0, ...start, isBehind: false, told: new Set() };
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
    // Looking now frees the space of a huge file that the person has deleted.
    if (!isBusy(handle) && tracker.noted.hugeFiles.values().some((path) => !lstatIfReachable(path))) {
      void withTracker(handle, (current) => catchUp(current, "before a reader"));
    }
    drainRegularly(handle);
  };
  handle.timer = setTimeout(tick, isBusy(handle) ? BUSY_DRAIN_MS : IDLE_DRAIN_MS).unref();
}

export const reasonOf = (error: unknown): string =>
  isOutOfSpace(error) ? "the disk of the undo store is full" : brief(messageOf(error), 200).replace(/\.$/, "");

/** Closes the tracker. Its running commands stay in the store, and are finished from there. */
export function fail(handle: TrackerHandle, error: unknown): void {
  closeHandle(handle);
  const pause = Math.min(FIRST_RETRY_MS * (2 ** handle.failures++ - 1), LONGEST_RETRY_MS);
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
    // The second try is for a temporary failure, or for a damaged store that has been replaced.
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
