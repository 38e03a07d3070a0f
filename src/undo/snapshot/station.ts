// The life of a workspace's tracker in this server: opened by need, used by one job at a time, closed when idle or
// when it fails.
import { messageOf } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { isOutOfSpace } from "../history/store.ts";
import { TurnedOff } from "./scope.ts";
import { catchUp, closeTracker, openTracker, type Tracker } from "./tracker.ts";

export interface Station {
  root: string;
  tracker?: Tracker;
  /** Why there is no tracker, and when to try again. */
  off?: { why: string; until: number };
  failures: number;
  /** The threads that know that it is off, or is being scanned. */
  told: Set<string>;
  queue: Promise<unknown>;
  jobs: number;
  usedAt: number;
  timer?: Timer;
  /** A command gave up waiting for the jobs in the queue, so the next ones do not wait at all. */
  behind: boolean;
}

type Job<T> = (tracker: Tracker) => Promise<T>;

const BUSY_DRAIN_MS = 100;
const IDLE_DRAIN_MS = 2000;
const IDLE_CLOSE_MS = 30 * 60_000;
/** It doubles with each failure, since a try can cost a scan of a huge workspace. */
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 10 * 60_000;

/** Each holds an inotify instance, of which a user often has only 128. */
const MOST_STATIONS = 16;

const isBusy = ({ jobs, tracker }: Station): boolean => jobs > 0 || Boolean(tracker?.running.length);

const stations = new Map<string, Station>();

export function stationAt(root: string): Station {
  const known = stations.get(root);
  if (known) return known;
  const [idlest] = [...stations.values()].filter((other) => !isBusy(other)).sort((a, b) => a.usedAt - b.usedAt);
  if (idlest && stations.size >= MOST_STATIONS) retire(idlest);
  const station: Station = {
    root,
    failures: 0,
    told: new Set(),
    queue: Promise.resolve(),
    jobs: 0,
    usedAt: 0,
    behind: false,
  };
  stations.set(root, station);
  return station;
}

function close(station: Station, keepSnapshot: boolean): void {
  const { tracker } = station;
  station.tracker = undefined;
  try {
    if (tracker) closeTracker(tracker, keepSnapshot);
  } catch {
    // The store cannot be written. The snapshot is unlocked, so it will expire.
  }
}

function retire(station: Station): void {
  clearTimeout(station.timer);
  close(station, true);
  stations.delete(station.root);
}

function tend(station: Station): void {
  clearTimeout(station.timer);
  const busy = isBusy(station);
  if (!busy && Date.now() - station.usedAt > IDLE_CLOSE_MS) {
    retire(station);
    return;
  }
  const tick = (): void => {
    station.tracker?.watcher?.drain();
    tend(station);
  };
  station.timer = setTimeout(tick, busy ? BUSY_DRAIN_MS : IDLE_DRAIN_MS).unref();
}

export function turnOff(station: Station, error: unknown): void {
  close(station, !(error instanceof TurnedOff));
  const why = isOutOfSpace(error) ? "the disk of the undo store is full or failing" : brief(messageOf(error), 200);
  const pause = Math.min(FIRST_RETRY_MS * 2 ** station.failures++, LONGEST_RETRY_MS);
  if (!station.off) station.told.clear();
  station.off = { why: why.replace(/\.$/, ""), until: Date.now() + pause };
}

async function run<T>(station: Station, evenIfOff: boolean, job: Job<T>): Promise<T | undefined> {
  try {
    if (station.off && !evenIfOff) return undefined;
    station.tracker ??= openTracker(station.root);
    return await job(station.tracker);
  } catch (error) {
    turnOff(station, error);
    return undefined;
  } finally {
    if (--station.jobs === 0) station.behind = false;
    station.usedAt = Date.now();
    tend(station);
  }
}

function enqueue<T>(station: Station, evenIfOff: boolean, job: Job<T>): Promise<T | undefined> {
  station.jobs++;
  const result = station.queue.then(() => run(station, evenIfOff, job));
  station.queue = result;
  return result;
}

/** Takes the snapshot in the background. A workspace that is off is tried again now and then, with nobody waiting. */
export function warmUp(station: Station): void {
  if (station.tracker || station.jobs || (station.off && Date.now() < station.off.until)) return;
  void enqueue(station, true, async (tracker) => {
    await catchUp(tracker, "before a command");
    station.off = undefined;
  });
}

/** Never rejects. Gives nothing if the workspace has no tracker, and `station.off` then says why. */
export function withTracker<T>(station: Station, job: Job<T>): Promise<T | undefined> {
  return enqueue(station, false, job);
}
