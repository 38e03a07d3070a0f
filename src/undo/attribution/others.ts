// What others did in a workspace between two looks at it: edits, undos, and commands that other snapshots watched.
import { paced } from "../../runtime/pace.ts";
import { isInside } from "../../workspace/paths.ts";
import { isFolder, type Step, same } from "../history/change.ts";
import { changeAt, changesAfter, historyNow } from "../history/history.ts";
import { changedSince, statsOf } from "../inspect.ts";
import { foldersAbove } from "../names.ts";
import { entryOf, knownAt, type Snapshot } from "../snapshot/snapshot.ts";
import { type Rival, rivalsOf } from "./activity.ts";
import { type Account, ownParts } from "./attribution.ts";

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

/** How long another server is given to record a command. */
const PATIENCE_MS = 3000;

export function beginLook(): Look {
  const { seq, pending } = historyNow();
  return { seq, pending, endSeq: seq, endedAt: Date.now() };
}

function accountsBetween(last: Look, look: Look): Map<string, Account[]> {
  const unfinished = last.pending.flatMap((seq) => changeAt(seq) ?? []);
  const others = [...unfinished, ...changesAfter(last.seq)].filter(({ seq }) => seq !== last.own);
  const accounts = others.flatMap((change) => {
    const early = change.seq <= last.endSeq || (change.kind === "command" && change.startedAt < last.endedAt);
    const late = change.seq > look.seq || look.pending.includes(change.seq);
    return change.steps.map((step) => ({ ...step, early, late }));
  });
  return Map.groupBy(accounts, ({ path }) => path);
}

/**
 * What a command that is still running on another snapshot will claim of `difference`, going by what that snapshot held
 * when it began. Nothing if the snapshot no longer tells.
 */
function accountAhead(rival: Rival, { path, after }: Step, last: Look): Account | undefined {
  const before = entryOf(knownAt(rival, path));
  const above = foldersAbove(path).filter((folder) => isInside(folder, rival.root));
  const isCovered = before || isFolder(above.map((folder) => knownAt(rival, folder)).find(Boolean));
  if (!isCovered || rival.movedOn) return undefined;
  return { path, before, after, early: rival.startedAt < last.endedAt, late: false };
}

interface Share {
  parts: Step[];
  /** Some of the differences fell to a later command that is still running. */
  yielded: boolean;
}

async function shareBeside(
  rivals: Rival[],
  snapshot: Snapshot,
  differences: Step[],
  looks: [Look, Look],
): Promise<Share> {
  const share: Share = { parts: [], yielded: false };
  const accounts = accountsBetween(...looks);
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
    const rival = parts.length ? rivals.find(({ root }) => isInside(path, root)) : undefined;
    const ahead = rival && !accounts.has(path) && accountAhead(rival, difference, looks[0]);
    // Times are the last resort, since a deleted path has only its folder's.
    const yields = ahead ? ahead.early || !same(ahead.before, after) : rival && changedSince(path, rival.startedAt);
    share.parts.push(...(!yields ? parts : ahead ? ownParts(difference, [ahead]) : []));
    share.yielded ||= Boolean(yields);
  });
  return share;
}

/** The share of `differences` that falls to the command that began at `startedAt`. */
export async function shareOf(
  snapshot: Snapshot,
  differences: Step[],
  looks: [Look, Look],
  startedAt: number,
): Promise<Share> {
  const [last, look] = looks;
  if (!differences.length && look.endSeq === last.seq && !last.pending.length) return { parts: [], yielded: false };
  // A command that is ending takes no more, and what it took is not on record yet. Only later ones are waited for, so
  // no two wait for each other.
  for (const deadline = Date.now() + PATIENCE_MS; ; await Bun.sleep(2)) {
    const [rivals, late] = [rivalsOf(snapshot, startedAt), Date.now() > deadline];
    if (!late && rivals.some(({ ending }) => ending)) continue;
    const share = await shareBeside(rivals, snapshot, differences, looks);
    if (late || !rivals.length || Bun.deepEquals(rivals, rivalsOf(snapshot, startedAt))) return share;
  }
}
