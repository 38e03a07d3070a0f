// Follows moves across the edge of what is covered, which an undo cannot reverse and so must own up to.
import type { Step } from "../history/change.ts";
import { inodeOf, type Known } from "./snapshot.ts";

export interface Difference {
  step: Step;
  old?: Known;
  now?: Known;
  /** `now` is the only name of a file that is older than the command. */
  elder?: boolean;
}

/**
 * Gives the steps, with `twin` on an uncovered path that was moved and `movedIn` on a file that was in no covered place.
 * `inodes` are those that the changed paths had.
 */
export function traceMoves(differences: Difference[], inodes: Set<string>): Step[] {
  const uncovered = new Map<string, Step>();
  for (const { step, old, now } of differences) {
    if (old?.kind === "skipped" && !now) uncovered.set(old.stamp, step);
  }
  for (const { step, old, now, elder } of differences) {
    const source = now?.kind === "skipped" && !old ? uncovered.get(now.stamp) : undefined;
    if (source) [source.twin, step.twin] = [step.path, source.path];
    if (now && elder && !inodes.has(inodeOf(now))) step.movedIn = true;
  }
  return differences.map(({ step }) => step);
}
