// Works out which part of a file's change a running command made: the part that no edit, undo or later command explains.
import type { GitSpan } from "../git/changes.ts";
import { chain, identical, type PathEntry, type PathStep, same } from "../history/change.ts";

/** Another change's step on the same path. */
export interface OtherStep extends PathStep {
  /** It had begun before the previous refresh ended, so that refresh may have seen it already. */
  early: boolean;
  /** It had not ended when this refresh began, so this refresh may have missed it. */
  late: boolean;
}

/** What a running command has done so far. */
export interface Claim {
  steps: Map<string, PathStep>;
  gitSpans: GitSpan[];
  /** Paths where another change came between two of its own. Only the last of its own can be taken back. */
  interrupted: Set<string>;
  /** Some of what changed while it ran was given to a later command. */
  yielded: boolean;
}

export const emptyClaim = (): Claim => ({ steps: new Map(), gitSpans: [], interrupted: new Set(), yielded: false });

/** The parts of `difference` that lie before, between and after the `others`, which come oldest first. */
export function ownParts(difference: PathStep, others: OtherStep[]): PathStep[] {
  if (!others.length) return [difference];
  const { path, after: now, replaced, stale } = difference;
  const parts: PathStep[] = [];
  let state: PathEntry | undefined = difference.before;
  const claimUpTo = (after: PathEntry | undefined): void => {
    if (!same(state, after)) parts.push({ path, before: state, after, replaced, stale });
  };
  for (const [index, other] of others.entries()) {
    const next = index + 1 < others.length ? others[index + 1]?.before : now;
    if ((other.early || other.late) && !same(other.after, next)) continue;
    if (!other.early) claimUpTo(other.before);
    state = other.after;
  }
  claimUpTo(now);
  return parts;
}

export function extendClaim({ steps, interrupted }: Claim, part: PathStep): void {
  const { path, after } = part;
  const earlier = steps.get(path);
  if (earlier && same(earlier.after, part.before)) {
    if (identical(earlier.before, after) && after?.kind !== "skipped") steps.delete(path);
    else steps.set(path, chain(earlier, part));
    return;
  }
  if (earlier) interrupted.add(path);
  steps.set(path, part);
}
