// What a step did to a file's text, as the hunks of a unified diff.
import { structuredPatch } from "diff";
import { isFileKey, sizeOfKey } from "../file-store.ts";
import { contentOf, notableSteps, type PathEntry, type PathStep } from "./change.ts";
import { getContent, hasContent } from "./store.ts";

export interface FileDiff extends Pick<PathStep, "path" | "before" | "after"> {
  /** Each starts with its `@@` line. */
  hunks: string[];
  /** Why a changed content has no hunks. */
  omitted?: { reason: "binary" | "too large" | "too many differences" | "not saved"; sizes: [number, number] };
}

const DIFF_MS = 2000;

/** Latin-1 gives each byte a character of its own, so lines are compared as the bytes that they are. */
const textOf = (hash: string | undefined): string => (hash ? getContent(hash).toString("latin1") : "");

function sizeOf(entry: PathEntry | undefined): number {
  const data = contentOf(entry) ?? "";
  return isFileKey(data) ? sizeOfKey(data) : (entry?.size ?? 0);
}

function diffOf({ path, before, after }: PathStep): FileDiff {
  const diff = { path, before, after, hunks: [] };
  const hashes = [contentOf(before), contentOf(after)];
  if (hashes[0] === hashes[1]) return diff;
  const missing = hashes.find((hash) => hash && (isFileKey(hash) || !hasContent(hash)));
  if (missing) {
    const reason = isFileKey(missing) ? "too large" : "not saved";
    return { ...diff, omitted: { reason, sizes: [sizeOf(before), sizeOf(after)] } };
  }
  const [old = "", now = ""] = hashes.map(textOf);
  const sizes: [number, number] = [old.length, now.length];
  if (old.includes("\0") || now.includes("\0")) return { ...diff, omitted: { reason: "binary", sizes } };
  const patch = structuredPatch("", "", old, now, undefined, undefined, { context: 3, timeout: DIFF_MS });
  if (!patch) return { ...diff, omitted: { reason: "too many differences", sizes } };
  const range = (start: number, count: number): string => `${count ? start : start - 1},${count}`;
  const hunks = patch.hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) => {
    const text = Buffer.from(lines.join("\n"), "latin1").toString();
    return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${text}`;
  });
  return { ...diff, hunks };
}

/** Gives one path at a time, so that a large change is never in memory whole. */
export function* diffsOf(steps: PathStep[]): Generator<FileDiff> {
  for (const step of notableSteps(steps)) yield diffOf(step);
}
