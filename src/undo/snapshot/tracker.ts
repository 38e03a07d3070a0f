// Keeps one workspace's snapshot current, and hands each difference to the latest command that is running there.
import { paced } from "../../runtime/pace.ts";
import { findRepository } from "../../workspace/repository.ts";
import { announce } from "../attribution/activity.ts";
import { type Claim, extendClaim } from "../attribution/attribution.ts";
import { beginLook, type Look, shareOf } from "../attribution/others.ts";
import type { Head } from "../head.ts";
import type { Author, Step } from "../history/change.ts";
import { historyNow } from "../history/history.ts";
import { keepToLimits, LIMITS, makeRoom } from "../history/limits.ts";
import { statsOf } from "../inspect.ts";
import { type Landmarks, noLandmarks, siftNamed } from "./landmarks.ts";
import { refreshSnapshot } from "./refresh.ts";
import { checkWorkspace, TurnedOff } from "./scope.ts";
import { closeSnapshot, openSnapshot, type Snapshot } from "./snapshot.ts";
import { startWatcher, type Watcher, watcherKind } from "./watcher.ts";

export interface Running extends Author, Claim {
  command: string;
  startedAt: number;
  /** By repository. */
  heads: Map<string, Head | undefined>;
  /** Ignored folders in which something changed. */
  stirred: Set<string>;
  /** What changed for a while fell to a later command that has not ended. */
  yielded: boolean;
}

export interface Tracker {
  snapshot: Snapshot;
  watcher?: Watcher;
  /** Which folder is at the root, and how it is watched. When either changes, watching starts again. */
  watching?: { folder: string; kind: string };
  landmarks: Landmarks;
  /** The last command took the workspace past its limits. The snapshot served for its undo, and is now of no use. */
  outgrown?: TurnedOff;
  last?: Look;
  /** Folders whose ignore file has changed since they were last held against it. */
  unjudged: Set<string>;
  /** Oldest first. */
  running: Running[];
  /** The snapshot has changed since the last moment when no command ran. */
  movedOn: boolean;
}

/** Each command pays for two scans. */
const SCAN_MS = 2000;

export function openTracker(root: string): Tracker {
  checkWorkspace(root);
  const landmarks = noLandmarks();
  const around = findRepository(root);
  if (around) landmarks.repositories.add(around.root);
  return { snapshot: openSnapshot(root), landmarks, unjudged: new Set(), running: [], movedOn: false };
}

export function closeTracker({ watcher, snapshot }: Tracker, keepSnapshot: boolean): void {
  watcher?.close();
  closeSnapshot(snapshot, keepSnapshot);
}

export function announceRunning(tracker: Tracker, ending = false): void {
  const startedAt = tracker.running.at(-1)?.startedAt ?? 0;
  tracker.movedOn &&= startedAt > 0;
  announce(tracker.snapshot.id, { startedAt, movedOn: tracker.movedOn, ending });
}

async function namedPaths(tracker: Tracker): Promise<Set<string> | undefined> {
  const { root, paths } = tracker.snapshot;
  const stats = statsOf(root);
  const folder = `${stats?.dev} ${stats?.ino} ${stats?.birthtimeMs}`;
  const last = tracker.watching?.folder === folder ? tracker.watching.kind : undefined;
  const kind = last === "inotify" ? last : watcherKind(root, paths);
  if (tracker.watcher && kind === last) {
    const named = await tracker.watcher.take();
    if (named) siftNamed(tracker.landmarks, named, tracker.running.at(-1)?.startedAt);
    return named;
  }
  tracker.watcher?.close();
  Object.assign(tracker, { watcher: startWatcher(root, kind), watching: { folder, kind } });
  return undefined;
}

/** What a command deleted can still be restored when it also made more than a checkpoint holds. */
async function differencesOf(tracker: Tracker, named: Set<string> | undefined, rejudge: boolean): Promise<Step[]> {
  const refresh = { ...tracker, watcher: tracker.watcher as Watcher, since: tracker.running.at(-1)?.startedAt };
  if (refresh.since && !tracker.movedOn) {
    tracker.movedOn = true;
    announceRunning(tracker, !rejudge);
  }
  try {
    return await refreshSnapshot(refresh, named, rejudge);
  } catch (error) {
    if (rejudge || !(error instanceof TurnedOff)) throw error;
    tracker.outgrown = error;
    return refreshSnapshot({ ...refresh, full: true }, named, rejudge);
  }
}

/** Looks at whatever has changed since the last call. Calls on one tracker must not overlap. */
export async function catchUp(tracker: Tracker, moment: "before a command" | "after a command"): Promise<void> {
  const { snapshot, last, unjudged, landmarks } = tracker;
  const latest = tracker.running.at(-1);
  const rejudge = moment === "before a command";
  const startedAt = Date.now();
  const look = beginLook();
  const named = await namedPaths(tracker);
  const idle = named?.size === 0 && !(rejudge && unjudged.size);
  const differences = idle ? [] : await differencesOf(tracker, named, rejudge);
  tracker.last = idle ? look : { ...look, endSeq: historyNow().seq, endedAt: Date.now() };
  for (const folder of landmarks.stirred) latest?.stirred.add(folder);
  landmarks.stirred.clear();
  if (latest && last) {
    const { parts, yielded } = await shareOf(snapshot, differences, [last, tracker.last], latest.startedAt);
    if (parts.length) await paced(parts, (part) => extendClaim(latest, part));
    latest.yielded ||= yielded;
    if (tracker.watcher?.state !== "watching" && !latest.steps.size && Date.now() - startedAt > SCAN_MS) {
      throw new TurnedOff(`it cannot be watched, and scanning it takes over ${SCAN_MS / 1000} s`);
    }
  }
  if (idle) return;
  keepToLimits();
  if (!latest && !(await makeRoom())) {
    throw new TurnedOff(`the workspaces in use fill the undo store (${LIMITS.bytes / 2 ** 30} GiB)`);
  }
}
