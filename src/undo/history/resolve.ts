// Decides what an undo makes of one path: what it was before, or a merge of that with what has changed since.
import { isFileKey } from "../file-store.ts";
import type { FileState } from "../inspect.ts";
import { type PathEntry, same, sameAttributes } from "./change.ts";
import { isSharedMemory } from "./databases.ts";
import { mergeText } from "./merge.ts";
import type { Resolution } from "./reversal.ts";
import type { NetStep } from "./selection.ts";
import { getContent, hasContent, hashOf } from "./store.ts";

/** The value that keeps both the undo's change from `base` to `wanted` and a later one from `base` to `now`. */
function mergeValue<Value>(base: Value, wanted: Value, now: Value): { value: Value } | undefined {
  if (wanted === base || wanted === now) return { value: now };
  return now === base ? { value: wanted } : undefined;
}

/** Takes one part back from a file that has changed since. */
function mergeFile(before: PathEntry, after: PathEntry, { target: now, bytes }: Resolution): Resolution | undefined {
  if (now?.kind !== "file") return undefined;
  const mode = mergeValue(after.mode ?? now.mode, before.mode ?? now.mode, now.mode);
  const data = mergeValue(after.data, before.data, now.data);
  if (!mode) return undefined;
  const target = { ...now, mode: mode.value };
  if (data)
    return data.value === now.data ? { target, bytes } : { target: { ...target, data: data.value, size: before.size } };
  const isReadable = ({ data: hash }: PathEntry): boolean => !isFileKey(hash) && hasContent(hash);
  if (!isReadable(before) || !isReadable(after) || !(bytes || isReadable(now))) return undefined;
  const merged = mergeText(getContent(after.data), getContent(before.data), bytes ?? getContent(now.data));
  return merged && { target: { ...target, data: hashOf(merged), size: merged.length }, bytes: merged };
}

/** Gives nothing for a conflict. */
export function resolveStep(step: NetStep, now: PathEntry | undefined, state?: FileState): Resolution | undefined {
  // The attributes stay as they are now, unless the change itself altered them.
  const keepsAttributes = now && step.before?.kind === now.kind && sameAttributes(step.before, step.after);
  const withAttributes = (target: PathEntry | undefined): PathEntry | undefined =>
    target && { ...target, attributes: keepsAttributes ? now.attributes : step.before?.attributes };
  // A file that was moved in may have been moved on by the person, as a refusal asks them to.
  const isFree = (step.movedIn && !now) || (isSharedMemory(step.path) && !step.inGit);
  if (same(step.before, now) || isFree) return { target: withAttributes(step.before) };
  let resolution: Resolution | undefined = { target: now, bytes: state?.bytes };
  for (const { before, after } of step.parts.toReversed()) {
    if (same(after, resolution.target)) resolution = { target: before };
    else if (same(before, resolution.target)) continue;
    else if (before?.kind !== "file" || after?.kind !== "file" || step.inGit) return undefined;
    else resolution = mergeFile(before, after, resolution);
    if (!resolution) return undefined;
  }
  return { ...resolution, target: withAttributes(resolution.target) };
}
