// Which part of a difference is a running command's own: what no edit, undo or later command accounts for.
import { chain, type Entry, isFolder, type Step, same } from "../history/change.ts";
import { foldersAbove } from "../names.ts";

/** Another change's step on the same path. */
export interface Account extends Step {
  /** It had begun when the path was last looked at, so that look may have seen it. */
  early: boolean;
  /** It had not ended when this look began, so this look may have missed it. */
  late: boolean;
}

/** What a command has done so far. */
export interface Claim {
  steps: Map<string, Step>;
  /** Paths where another change came between two of its own. Only the last of its own can be taken back. */
  interrupted: Set<string>;
}

/** The stretches of `difference` that lie before, between and after the `accounts`, which come oldest first. */
export function ownParts(difference: Step, accounts: Account[]): Step[] {
  if (!accounts.length) return [difference];
  const { path, after: now } = difference;
  const parts: Step[] = [];
  let state: Entry | undefined = difference.before;
  const own = (after: Entry | undefined): void => {
    if (!same(state, after)) parts.push({ path, before: state, after, replaced: difference.replaced });
  };
  for (const [index, account] of accounts.entries()) {
    const next = index + 1 < accounts.length ? accounts[index + 1]?.before : now;
    if ((account.early || account.late) && !same(account.after, next)) continue;
    if (!account.early) own(account.before);
    state = account.after;
  }
  own(now);
  return parts;
}

export function extendClaim({ steps, interrupted }: Claim, part: Step): void {
  const { path, after } = part;
  const earlier = steps.get(path);
  if (earlier && same(earlier.after, part.before)) {
    if (same(earlier.before, after) && after?.kind !== "skipped") steps.delete(path);
    else steps.set(path, chain(earlier, part));
    return;
  }
  if (earlier) interrupted.add(path);
  steps.set(path, part);
}

const isSkipped = ({ before, after }: Step): boolean => before?.kind === "skipped" || after?.kind === "skipped";

/** Parts the steps that an undo can take back from those that it cannot. */
export function splitCovered(steps: Map<string, Step>): { covered: Step[]; uncovered: Step[] } {
  const uncovered = new Set([...steps.values()].filter(isSkipped));
  const staying = new Set<Step>();
  const blocked = new Set<string>();
  for (const { path, after } of [...uncovered]) {
    if (!after) continue;
    if (!isFolder(after)) blocked.add(path);
    // What stays keeps the folders above it, and so whatever they replaced cannot come back.
    for (const folder of foldersAbove(path)) {
      const step = steps.get(folder);
      if (step && !isFolder(step.before)) (step.before ? uncovered : staying).add(step);
    }
  }
  const isCovered = (step: Step): boolean =>
    !uncovered.has(step) &&
    !staying.has(step) &&
    !(blocked.size && foldersAbove(step.path).some((up) => blocked.has(up)));
  return { covered: [...steps.values()].filter(isCovered), uncovered: [...uncovered] };
}
