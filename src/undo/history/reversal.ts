// Decides how steps can be taken back from the files as they are now, without losing later work.

import { paced } from "../../runtime/pace.ts";
import { type Sight, surveyor } from "../inspect.ts";
import { childOf, foldersAbove, namesIn } from "../names.ts";
import type { Plan } from "./apply.ts";
import { byPath, type Entry, isFolder, type Step, same } from "./change.ts";
import { needsInPlace } from "./write.ts";

export interface Reversal extends Plan {
  /** Paths that hold later work. The steps leave them alone. */
  conflicts: string[];
  /** Paths that keep a folder from being removed. */
  strangers: string[];
}

/** Whether the path is as the step left it. */
export type Accept = (step: Step, sight: Sight | undefined) => boolean;

export const asLeft: Accept = (step, sight) => same(step.after, sight?.entry);

function reverse(step: Step, sight: Sight | undefined): Step {
  const { path, twin, replaced, before: after } = step;
  const rewrites = sight?.entry.kind === "file" && after?.kind === "file" && sight.entry.data !== after.data;
  const shared = replaced && (sight?.stats.nlink ?? 0) > 1;
  const inPlace = (rewrites && !shared && needsInPlace(path, sight.stats)) || undefined;
  return { path, before: sight?.entry, after, twin, inPlace };
}

export async function planReversal(done: Step[], accept: Accept): Promise<Reversal> {
  const look = surveyor(done.map(({ path }) => path));
  const steps = new Map<string, Step>();
  const plan: Reversal = { steps: [], seen: new Map(), conflicts: [], strangers: [] };
  const foldersNow = new Map<string, Entry | undefined>();

  /** Adds the steps that make the folders above `path`. False if something else has the place of one. */
  function makeWay(path: string): boolean {
    const missing: string[] = [];
    for (const folder of foldersAbove(path)) {
      if (!steps.has(folder) && !foldersNow.has(folder)) foldersNow.set(folder, look(folder)?.entry);
      const entry = steps.has(folder) ? steps.get(folder)?.after : foldersNow.get(folder);
      if (isFolder(entry)) break;
      if (entry || steps.has(folder)) return false;
      missing.push(folder);
    }
    for (const folder of missing) steps.set(folder, { path: folder, after: { kind: "folder", data: "" } });
    return true;
  }

  const sorted = done.toSorted(byPath);
  await paced(sorted, (step) => {
    const sight = look(step.path);
    if (same(step.before, sight?.entry)) return;
    if (!accept(step, sight) || (step.before && !makeWay(step.path))) return void plan.conflicts.push(step.path);
    steps.set(step.path, reverse(step, sight));
    if (sight) plan.seen.set(step.path, sight.stats);
  });

  const stuck = new Set(plan.conflicts);
  await paced(sorted.toReversed(), ({ path }) => {
    const step = steps.get(path);
    if (!step || !isFolder(step.before) || isFolder(step.after)) return;
    const staying = namesIn(path)
      .map((name) => childOf(path, name))
      .filter((child) => !steps.has(child));
    if (!staying.length) return;
    steps.delete(path);
    const strangers = staying.filter((child) => !stuck.has(child));
    stuck.add(path);
    if (step.after) plan.conflicts.push(path);
    else for (const stranger of strangers) plan.strangers.push(stranger);
  });
  return { ...plan, steps: [...steps.values()] };
}
