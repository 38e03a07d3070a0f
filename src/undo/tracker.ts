// Keeps one workspace's snapshot current, and hands each difference to the latest command that is running there.

import { paced } from "../runtime/pace.ts";
import { type Claim, extendClaim } from "./attribution.ts";
import type { Author } from "./change.ts";
import type { Head } from "./head.ts";
import { lastSeq } from "./history.ts";
import { statsOf } from "./inspect.ts";
import { keepToLimits, LIMITS, makeRoom } from "./limits.ts";
import { beginLook, type Look, shareOf } from "./others.ts";
import { refreshSnapshot } from "./refresh.ts";
import { checkWorkspace, TurnedOff } from "./scope.ts";
import { closeSnapshot, openSnapshot, type Snapshot } from "./snapshot.ts";
import { startWatcher, type Watcher, watcherKind } from "./watcher.ts";

export interface Running extends Author, Claim {
  command: string;
  startedAt: number;
  head?: Head;
  /** What changed for a while fell to a later command that has not ended. */
  yielded: boolean;
}

export interface Tracker {
  snapshot: Snapshot;
  watcher?: Watcher;
  /** The root and the kind of watcher. When either changes, watching starts again. */
  watching?: string;
  last?: Look;
  /** Folders whose ignore file has changed since they were last held against it. */
  unjudged: Set<string>;
  /** Oldest first. */
  running: Running[];
}

/** Each command pays for two scans. */
const SCAN_MS = 2000;

export function openTracker(root: string): Tracker {
  checkWorkspace(root);
  return { snapshot: openSnapshot(root), unjudged: new Set(), running: [] };
}

export function closeTracker({ watcher, snapshot }: Tracker, keepSnapshot: boolean): void {
  watcher?.close();
  closeSnapshot(snapshot, keepSnapshot);
}

async function namedPaths(tracker: Tracker): Promise<Set<string> | undefined> {
  const { root, paths } = tracker.snapshot;
  const stats = statsOf(root);
  const kind = watcherKind(root, paths);
  const watching = `${stats?.ino} ${stats?.birthtimeMs} ${kind}`;
  if (tracker.watcher && tracker.watching === watching) return tracker.watcher.take();
  tracker.watcher?.close();
  Object.assign(tracker, { watcher: startWatcher(root, kind), watching });
  return undefined;
}

/** Looks at whatever has changed since the last call. Calls on one tracker must not overlap. */
export async function catchUp(tracker: Tracker, moment: "before a command" | "after a command"): Promise<void> {
  const { snapshot, last, unjudged } = tracker;
  const latest = tracker.running.at(-1);
  const rejudge = moment === "before a command";
  const startedAt = Date.now();
  const look = beginLook();
  const named = await namedPaths(tracker);
  const watcher = tracker.watcher as Watcher;
  const idle = named?.size === 0 && !(rejudge && unjudged.size);
  const refresh = { snapshot, watcher, unjudged, claimed: Boolean(latest) };
  const differences = idle ? [] : await refreshSnapshot(refresh, named, rejudge);
  tracker.last = idle ? look : { ...look, endSeq: lastSeq(), endedAt: Date.now() };
  if (latest && last) {
    const { parts, yielded } = await shareOf(snapshot, differences, [last, tracker.last], latest.startedAt);
    await paced(parts, (part) => extendClaim(latest, part));
    latest.yielded ||= yielded;
    if (watcher.state !== "watching" && !latest.steps.size && Date.now() - startedAt > SCAN_MS) {
      throw new TurnedOff(`it cannot be watched, and scanning it takes over ${SCAN_MS / 1000} s`);
    }
  }
  if (idle) return;
  keepToLimits();
  if (!latest && !(await makeRoom())) {
    throw new TurnedOff(`the workspaces in use fill the undo store (${LIMITS.bytes / 2 ** 30} GiB)`);
  }
}
