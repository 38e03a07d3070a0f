// What still stands of some changes, once undos are taken into account.
import { type ChangeHeading, stepsOf } from "../../undo/history/history.ts";
import type { History } from "./history.ts";
import { type ChangeSteps, type FileTrack, tracksOf } from "./tracks.ts";
import { marksBearingOn, pathsTakenBy, type UndoMark } from "./undone.ts";

const bySeq = (a: ChangeSteps, b: ChangeSteps): number => a.change.seq - b.change.seq;
const withAllSteps = (change: ChangeHeading): ChangeSteps => ({ change, steps: stepsOf(change.seq) });

/**
 * What an undo took back does not stand, and the undo does not either. Only an undo that is among `changes`, and takes back something that
 * is not, counts as a change of its own. Without a `history`, no undo is looked for. `standing` comes oldest first.
 */
export function standingWork(
  changes: ChangeHeading[],
  history?: History,
): { standing: ChangeSteps[]; tracks: FileTrack[] } {
  const all = [...new Set(changes)].map(withAllSteps).sort(bySeq);
  const ids = new Set(changes.map(({ id }) => id));
  const paths = new Set(all.flatMap(({ steps }) => steps.map(({ path }) => path)));
  const marks = history && all[0] ? marksBearingOn(history, ids, all[0].change.seq, paths) : [];
  // The changes, the undos of them, and the undos of those.
  const related = new Set(ids);
  for (const { undo, targetId } of marks.toReversed()) if (related.has(targetId)) related.add(undo.id);
  const cancelling = marks.filter(({ undo, targetId }) => related.has(targetId) || !ids.has(undo.id));
  const undos = new Map(cancelling.map(({ undo }) => [undo.id, withAllSteps(undo)]));
  const own = all.filter(({ change }) => !undos.has(change.id));
  function without(undoing: UndoMark[], list: ChangeSteps[]): ChangeSteps[] {
    const rest = list.flatMap(({ change, steps: allSteps }) => {
      const undone = pathsTakenBy(undoing, change.id);
      const steps = allSteps.filter(({ path }) => !undone.has(path));
      const git = change.git?.filter(({ gitDir }) => !undone.has(gitDir));
      return steps.length || git?.length ? { change: { ...change, git }, steps } : [];
    });
    return [...rest, ...undoing.map(({ undo }) => ({ ...(undos.get(undo.id) as ChangeSteps), cancels: true }))].sort(
      bySeq,
    );
  }
  // Mostly an undo stays in the sum, where it cancels its change exactly. One that took back something from elsewhere
  // would show as a change, and so would the sure undo of an unsure change. Those are left out with what they took back.
  const unsure = new Set(changes.flatMap(({ id, unsure }) => (unsure ? id : [])));
  const { summed = [], leftOut = [] } = Object.groupBy(cancelling, ({ targetId, paths }) =>
    related.has(targetId) && [...paths.keys()].every((id) => related.has(id) && !unsure.has(id)) ? "summed" : "leftOut",
  );
  const standing = without(cancelling, own).filter(({ cancels }) => !cancels);
  const standingSteps = new Set(standing.flatMap(({ steps }) => steps));
  const tracks = tracksOf(
    without(leftOut, [...own, ...summed.flatMap(({ undo }) => undos.get(undo.id) ?? [])]),
    standingSteps,
  );
  return { standing, tracks };
}
