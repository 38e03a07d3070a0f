// Plans how steps are taken back from the files as they are now: which folders must be made, and which cannot go.
import type { Stats } from "node:fs";
import { forEachYielding } from "../../runtime/yielding.ts";
import { isFileKey, keyOf, looksLike, sameContent, sizeOfKey } from "../file-store.ts";
import { EDIT_BYTES, type FileState, inspect, lstatOf, SMALL_FILE_BYTES, strictLstat, UNREADABLE } from "../inspect.ts";
import { childOf, foldersAbove, listFolder } from "../names.ts";
import type { WritePlan } from "./apply.ts";
import { byPath, contentOf, identical, isFolder, type PathEntry, type PathStep, same } from "./change.ts";
import { hasContent } from "./store.ts";
import { needsInPlace } from "./write.ts";

export interface Reversal extends WritePlan {
  contents: Map<string, Uint8Array>;
  /** Paths that hold later work. The steps leave them alone. */
  conflicts: string[];
  /** Paths that came later, and keep a folder from being removed. */
  occupants: string[];
  /** Paths where later work is kept by a merge. */
  merged: string[];
}

/** What a path should become. `bytes` is the content that a merge has made. */
export interface Resolution {
  target: PathEntry | undefined;
  bytes?: Uint8Array;
}

/** Gives nothing for a conflict. `now` is the path's entry, named by a key of `step` if it has that key's content. */
export type Resolver<Done> = (step: Done, now: PathEntry | undefined, state?: FileState) => Resolution | undefined;

/** A restored large file has a new key, so only its bytes show that it is the one that a step means. */
async function entryAsKnown(step: PathStep, { entry, stats }: FileState): Promise<PathEntry> {
  const content = contentOf(step.after);
  // Where the step only changed the mode, a file that may not be read can still get that back.
  if (entry.kind === "skipped" && entry.data === UNREADABLE && content && content === contentOf(step.before)) {
    return { ...entry, kind: "file", data: content };
  }
  for (const key of entry.kind === "file" ? [contentOf(step.after), contentOf(step.before)] : []) {
    if (!key || !isFileKey(key) || sizeOfKey(key) !== stats.size) continue;
    const matches = step.inGit ? looksLike(key, stats) : keyOf(stats) === key || (await sameContent(key, step.path));
    if (matches) return { ...entry, data: key };
  }
  return entry;
}

/** A file that is probably the one which a key names is not read. */
function readLimit({ after, inGit }: PathStep, { size }: Stats): number {
  const key = contentOf(after) ?? "";
  if (!isFileKey(key)) return EDIT_BYTES;
  return inGit || sizeOfKey(key) === size ? -1 : SMALL_FILE_BYTES;
}

/** Whether `path` is now as `entry` describes it. */
export async function hasContentOf(path: string, entry: PathEntry | undefined): Promise<boolean> {
  const [stats, step] = [lstatOf(path), { path, after: entry }];
  return Boolean(stats && same(await entryAsKnown(step, inspect(path, stats, readLimit(step, stats))), entry));
}

function reversedStep(
  step: PathStep,
  state: FileState | undefined,
  now: PathEntry | undefined,
  target?: PathEntry,
): PathStep {
  const { path, otherEnd, replaced, inGit } = step;
  // A large file that was rewritten with its size and time kept seems to have its old key still.
  const before = inGit || state?.entry.kind === "skipped" || state?.entry.data === target?.data ? now : state?.entry;
  const rewrites = now?.kind === "file" && target?.kind === "file" && now.data !== target.data;
  const isSmall = rewrites && !isFileKey(target.data) && state?.bytes;
  const hasOtherLinks = replaced && (state?.stats.nlink ?? 0) > 1;
  const inPlace = (isSmall && !inGit && !hasOtherLinks && needsInPlace(path, state.stats)) || undefined;
  // If the content does not change, both sides get the same key or hash, so that the file is not rewritten.
  const after =
    before && target && now?.kind === target.kind && now.data === target.data
      ? { ...target, data: before.data }
      : target;
  return { path, before, after, otherEnd, inPlace, inGit };
}

export async function planReversal<Done extends PathStep>(done: Done[], resolve: Resolver<Done>): Promise<Reversal> {
  const find = strictLstat(done.map(({ path }) => path));
  const steps = new Map<string, PathStep>();
  const plan: Reversal = { steps: [], seen: new Map(), contents: new Map(), conflicts: [], occupants: [], merged: [] };

  /** Adds the steps that make the folders above `path`. False if something else has the place of one. */
  function makeWay(path: string): boolean {
    const missing: string[] = [];
    for (const folder of foldersAbove(path)) {
      const [step, stats] = [steps.get(folder), steps.has(folder) ? undefined : find(folder)];
      if (step ? isFolder(step.after) : stats?.isDirectory()) break;
      if (step || stats) return false;
      missing.push(folder);
    }
    for (const folder of missing) steps.set(folder, { path: folder, after: { kind: "folder", data: "" } });
    return true;
  }

  const sorted = done.toSorted(byPath);
  await forEachYielding(sorted, async (step) => {
    const { path } = step;
    const stats = find(path);
    const state = stats && inspect(path, stats, readLimit(step, stats));
    const now = state && (await entryAsKnown(step, state));
    const resolution = resolve(step, now, state);
    if (resolution && identical(resolution.target, now)) return;
    if (!resolution || (resolution.target && !makeWay(path))) return void plan.conflicts.push(path);
    const { target, bytes } = resolution;
    steps.set(path, reversedStep(step, state, now, target));
    if (state) plan.seen.set(path, state.stats);
    // The content that the change wrote is stored already, unless there was no room. Any other content must be stored now.
    const isKept = state?.entry.data === step.after?.data && hasContent(step.after?.data ?? "");
    if (state?.bytes && !isKept) plan.contents.set(state.entry.data, state.bytes);
    if (bytes && target) plan.contents.set(target.data, bytes);
    if (!same(target, step.before)) plan.merged.push(path);
  });

  // A file that had a hard link becomes a name of that file again, if that still has its content.
  await forEachYielding(sorted, async ({ path, linkedTo }) => {
    const step = steps.get(path);
    if (!step || !linkedTo || steps.has(linkedTo) || !find(linkedTo)) return;
    if (!(await hasContentOf(linkedTo, step.after))) return;
    Object.assign(step, { linkedTo, inPlace: undefined });
  });

  const blocked = new Set(plan.conflicts);
  await forEachYielding(sorted.toReversed(), ({ path }) => {
    const step = steps.get(path);
    if (!step || !isFolder(step.before) || isFolder(step.after)) return;
    const staying = listFolder(path)
      .map((name) => childOf(path, name))
      .filter((child) => !steps.has(child) || steps.get(child)?.after);
    if (!staying.length) return;
    steps.delete(path);
    if (step.after) plan.conflicts.push(path);
    else for (const child of staying) if (!blocked.has(child)) plan.occupants.push(child);
    blocked.add(path);
  });
  return { ...plan, steps: [...steps.values()] };
}
