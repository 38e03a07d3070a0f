// Which steps an undo is about: those of one change or of several as one, for all paths or some.
import { Refusal } from "../../runtime/refusal.ts";
import { isInside } from "../../workspace/paths.ts";
import { statsOf } from "../inspect.ts";
import { foldersAbove } from "../names.ts";
import { byPath, type Change, chain, type Step, same } from "./change.ts";
import { listPaths } from "./summary.ts";

interface Selection {
  steps: Step[];
  /** Paths that something else changed between two of the changes. */
  conflicts: string[];
}

function combine(changes: Change[]): Selection {
  const steps = new Map<string, Step>();
  const conflicts = new Set<string>();
  for (const step of changes.flatMap((change) => change.steps)) {
    const known = steps.get(step.path);
    // Two servers whose commands start and end in the same instant may both have claimed it.
    if (known && same(known.before, step.before) && same(known.after, step.after)) continue;
    const follows = !known || same(known.after, step.before);
    // A long command is recorded at its end, so after the edits that built on its work.
    const precedes = !follows && same(step.after, known.before);
    if (!follows && !precedes) conflicts.add(step.path);
    steps.set(step.path, !known ? step : precedes ? chain(step, known) : chain(known, step));
  }
  return { steps: [...steps.values()].filter(({ before, after }) => !same(before, after)), conflicts: [...conflicts] };
}

/** `changes` come oldest first. `only` holds absolute paths of files and folders. */
export function selectSteps(changes: [Change, ...Change[]], only?: string[]): Selection {
  const whole = combine(changes);
  const wanted = (path: string): boolean => only?.some((root) => isInside(path, root)) ?? true;
  const steps = whole.steps.filter(({ path }) => wanted(path));
  const missed = only?.filter((root) => !steps.some(({ path }) => isInside(path, root)));
  if (missed?.length) {
    const [{ id, workspace }] = changes;
    throw new Refusal(
      `That change did not touch ${listPaths(missed, workspace)}. See it with: belay undo ${id} --diff`,
    );
  }
  // A folder that went with a wanted file comes back with it, as it was.
  const above = new Set(only ? steps.flatMap(({ path, before }) => (before ? [...foldersAbove(path)] : [])) : []);
  const folders = whole.steps.filter(({ path, after }) => above.has(path) && !wanted(path) && !after && !statsOf(path));
  // A path that ends as it began needs no undo, whoever changed it on the way.
  const changed = new Set(steps.map(({ path }) => path));
  return { steps: [...steps, ...folders].sort(byPath), conflicts: whole.conflicts.filter((path) => changed.has(path)) };
}
