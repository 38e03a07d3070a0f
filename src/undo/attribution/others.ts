// Subtracts from a snapshot's differences what others did between two refreshes: edits, undos, and the commands that
// ran on other snapshots.
import { forEachYielding } from "../../runtime/yielding.ts";
import { isInside } from "../../workspace/paths.ts";
import { isFileKey } from "../file-store.ts";
import type { GitSpan } from "../git/changes.ts";
import { contentOf, isFolder, type PathEntry, type PathStep, same } from "../history/change.ts";
import { changeAt, headingsAfter, withSteps } from "../history/history.ts";
import { changedSince, lstatOf } from "../inspect.ts";
import { foldersAbove } from "../names.ts";
import { entryOf, rowAt, type Snapshot } from "../snapshot/snapshot.ts";
import { type OtherStep, ownParts } from "./attribution.ts";
import { type HistoryPosition, type LaterCommand, laterCommands } from "./running.ts";

/** What differed between two refreshes of a snapshot. */
export interface SnapshotInterval {
  snapshot: Snapshot;
  from: HistoryPosition;
  to: HistoryPosition;
  steps: PathStep[];
  gitSpans: GitSpan[];
}

interface CommandShare {
  parts: PathStep[];
  gitSpans: GitSpan[];
  /** Some of the differences were left to a later command that is still running. */
  yielded: boolean;
}

/** How long another server is given to record a command. */
const RECORD_WAIT_MS = 3000;

/** A git folder's state is one string, so it is divided between changes in the same way as a file's content. */
function spanAsStep({ gitDir, before, after }: GitSpan): PathStep {
  const entry = (root: string | undefined): PathEntry | undefined => (root ? { kind: "file", data: root } : undefined);
  return { path: gitDir, before: entry(before), after: entry(after) };
}

/** The steps of other changes, by path. */
function otherSteps({ snapshot, from, to }: SnapshotInterval): Record<"files" | "git", Map<string, OtherStep[]>> {
  // Commands that ran on this snapshot are skipped, since a refresh between them has already separated their changes.
  const later = headingsAfter(from.seq).filter(({ snapshots }) => !snapshots?.includes(snapshot.id));
  const changes = [...from.pending.flatMap((seq) => changeAt(seq) ?? []), ...later.map(withSteps)];
  const byPath = (stepsOf: (change: (typeof changes)[number]) => PathStep[]): Map<string, OtherStep[]> => {
    const steps = changes.flatMap((change) => {
      const early = change.seq <= from.endSeq || (change.kind === "command" && change.startedAt < from.endedAt);
      const late = change.seq > to.seq || to.pending.includes(change.seq);
      return stepsOf(change).map((step) => ({ ...step, early, late }));
    });
    return Map.groupBy(steps, ({ path }) => path);
  };
  return { files: byPath(({ steps }) => steps), git: byPath(({ git = [] }) => git.map(spanAsStep)) };
}

/**
 * The step that a later, still running command will record for a path, going by what its snapshot showed when it began.
 * Gives nothing if that snapshot has been refreshed since, and so no longer shows that state.
 */
function expectedStep(later: LaterCommand, { path, after }: PathStep, from: HistoryPosition): OtherStep | undefined {
  const before = entryOf(rowAt(later, path));
  const above = foldersAbove(path).map((folder) => rowAt(later, folder));
  const isCovered = before || path === later.root || isFolder(above.find(Boolean));
  if (!isCovered || later.refreshed) return undefined;
  return { path, before, after, early: later.startedAt < from.endedAt, late: false };
}

async function divide(interval: SnapshotInterval, laters: LaterCommand[]): Promise<CommandShare> {
  const { snapshot, from, steps } = interval;
  const { files, git } = otherSteps(interval);
  const gitSpans = interval.gitSpans
    .flatMap((span) => ownParts(spanAsStep(span), git.get(span.gitDir) ?? []))
    .map(({ path, before, after }) => ({ gitDir: path, before: before?.data, after: after?.data }));
  const share: CommandShare = { parts: [], gitSpans, yielded: false };
  const differing = new Set(steps.map(({ path }) => path));
  // A command that reverted an edit leaves no difference between the two refreshes, so those paths are added.
  const unchanged: PathStep[] = [];
  await forEachYielding(files, ([path, others]) => {
    if (differing.has(path) || !isInside(path, snapshot.root) || others.some(({ inGit }) => inGit)) return;
    const entry = entryOf(rowAt(snapshot, path));
    const parent = foldersAbove(path).map((folder) => rowAt(snapshot, folder));
    const isCovered = entry ? entry.kind !== "skipped" : !lstatOf(path) && parent.find(Boolean)?.kind !== "skipped";
    if (isCovered) unchanged.push({ path, before: entry, after: entry });
  });
  await forEachYielding([...steps, ...unchanged], (difference) => {
    const { path, after } = difference;
    const others = files.get(path) ?? [];
    // An edit names a large file by its hash and a snapshot by its key, so the two cannot be compared.
    const isEdited = others.some((other) => !isFileKey(contentOf(other.after) ?? "@"));
    if (isEdited && (after?.kind === "skipped" || isFileKey(contentOf(after) ?? ""))) return;
    const parts = ownParts(difference, others);
    const later = parts.length ? laters.find(({ root }) => isInside(path, root)) : undefined;
    const expected = later && !others.length && expectedStep(later, difference, from);
    // File times are used only if nothing else decides, since a deleted path can only be dated by its folder.
    const yields = expected
      ? expected.early || !same(expected.before, after)
      : later && changedSince(path, later.startedAt);
    share.parts.push(...(!yields ? parts : expected ? ownParts(difference, [expected]) : []));
    share.yielded ||= Boolean(yields);
  });
  return share;
}

/** Those of the differences that were made by the command that began at `startedAt`. */
export async function shareOf(interval: SnapshotInterval, startedAt: number): Promise<CommandShare> {
  const { snapshot, from, to, steps, gitSpans } = interval;
  const isIdle = !steps.length && !gitSpans.length && to.endSeq === from.seq && !from.pending.length;
  if (isIdle) return { parts: [], gitSpans: [], yielded: false };
  // A command that is ending is waited for, since its change is not on record yet. Only later commands are waited for,
  // so no two wait for each other.
  for (const deadline = Date.now() + RECORD_WAIT_MS; ; await Bun.sleep(2)) {
    const [laters, isLate] = [laterCommands(snapshot, startedAt), Date.now() > deadline];
    if (!isLate && laters.some(({ ending }) => ending)) continue;
    const share = await divide(interval, laters);
    if (isLate || !laters.length || Bun.deepEquals(laters, laterCommands(snapshot, startedAt))) return share;
  }
}
