// What others did in a workspace between two looks at it: edits, undos, and commands that other snapshots watched.
import { paced } from "../runtime/pace.ts";
import { isInside } from "../workspace/paths.ts";
import { type Account, ownParts } from "./attribution.ts";
import type { Step } from "./change.ts";
import { changeAt, changesAfter, historyNow, type Recorded } from "./history.ts";
import { changedSince, statsOf } from "./inspect.ts";
import { entryOf, knownAt, runningElsewhere, type Snapshot } from "./snapshot.ts";

/** Where the history stood around one look at the workspace. */
export interface Look {
  /** The last change when the look began, and those still being written. */
  seq: number;
  pending: number[];
  /** The last change, and the time, when it ended. */
  endSeq: number;
  endedAt: number;
  /** The command that was recorded from it. */
  own?: number;
}

export function beginLook(): Look {
  const { seq, pending } = historyNow();
  return { seq, pending, endSeq: seq, endedAt: Date.now() };
}

function accountsBetween(last: Look, look: Look, startedAt: number): Map<string, Account[]> {
  const unfinished = last.pending.flatMap((seq) => changeAt(seq) ?? []);
  const counts = (change: Recorded): boolean =>
    change.kind !== "command" || (change.seq !== last.own && change.startedAt > startedAt);
  const accounts = [...unfinished, ...changesAfter(last.seq)].filter(counts).flatMap((change) => {
    const early = change.seq <= last.endSeq || (change.kind === "command" && change.startedAt < last.endedAt);
    const late = change.seq > look.seq || look.pending.includes(change.seq);
    return change.steps.map((step) => ({ ...step, early, late }));
  });
  return Map.groupBy(accounts, ({ path }) => path);
}

export interface Share {
  parts: Step[];
  /** Some of the differences fell to a later command that is still running. */
  yielded: boolean;
}

/** The share of `differences` that falls to the command that began at `startedAt`. */
export async function shareOf(
  snapshot: Snapshot,
  differences: Step[],
  looks: [Look, Look],
  startedAt: number,
): Promise<Share> {
  const share: Share = { parts: [], yielded: false };
  if (!differences.length && looks[1].endSeq === looks[0].seq && !looks[0].pending.length) return share;
  // In this order, because a command is recorded before it stops being announced.
  const later = runningElsewhere(snapshot).filter((other) => other.startedAt > startedAt);
  const accounts = accountsBetween(...looks, startedAt);
  const paths = new Set(differences.map(({ path }) => path));
  // A command that took an edit back leaves no difference between the two looks.
  const level: Step[] = [];
  await paced(accounts.keys(), (path) => {
    if (paths.has(path) || !isInside(path, snapshot.root)) return;
    const entry = entryOf(knownAt(snapshot, path));
    if (entry ? entry.kind !== "skipped" : !statsOf(path)) level.push({ path, before: entry, after: entry });
  });
  await paced([...differences, ...level], (difference) => {
    const { path, after } = difference;
    // An edit may write a file too large for a checkpoint. Its undo covers that.
    if (after?.kind === "skipped" && accounts.has(path)) return;
    const parts = ownParts(difference, accounts.get(path) ?? []);
    if (!parts.length) return;
    if (later.some((other) => isInside(path, other.workspace) && changedSince(path, other.startedAt))) {
      share.yielded = true;
    } else share.parts.push(...parts);
  });
  return share;
}
