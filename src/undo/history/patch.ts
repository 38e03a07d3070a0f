// A change as a unified diff, for the person to read.
import { structuredPatch } from "diff";
import { shown } from "../names.ts";
import type { Entry, Step } from "./change.ts";
import { getContent } from "./store.ts";
import { notable, stepName, verbOf } from "./summary.ts";

const DIFF_MS = 2000;

/** Latin-1 gives each byte a character of its own, so lines are compared as the bytes that they are. */
function textOf(entry: Entry | undefined): string {
  return entry?.kind === "file" ? getContent(entry.data).toString("latin1") : "";
}

function describe(entry: Entry): string {
  return entry.kind === "link"
    ? `link to ${shown(entry.data, "")}`
    : `${entry.kind} ${entry.mode?.toString(8) ?? ""}`.trim();
}

function heading(step: Step, folder: string): string {
  const states = [step.before, step.after].flatMap((entry) => (entry ? [describe(entry)] : []));
  const plain = states.every((state) => state === states[0] && !state.startsWith("link"));
  return `${verbOf(step)} ${stepName(step, folder)}${plain ? "" : ` (${states.join(" → ")})`}`;
}

function hunksOf({ path, before, after }: Step, folder: string): string[] {
  const [old, now] = [textOf(before), textOf(after)];
  if (old === now) return [];
  const sizes = `${old.length} → ${now.length} bytes`;
  if (old.includes("\0") || now.includes("\0")) return [`(binary: ${sizes})`];
  const patch = structuredPatch("", "", old, now, undefined, undefined, { context: 3, timeout: DIFF_MS });
  if (!patch) return [`(too many differences to show: ${sizes})`];
  const side = (entry: Entry | undefined, prefix: string): string =>
    entry?.kind === "file" ? `${prefix}/${shown(path, folder)}` : "/dev/null";
  const range = (start: number, count: number): string => `${count ? start : start - 1},${count}`;
  const hunks = patch.hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    Buffer.from(hunk.lines.join("\n"), "latin1").toString(),
  ]);
  return [`--- ${side(before, "a")}`, `+++ ${side(after, "b")}`, ...hunks];
}

/** One piece of text for each path, so that a large change is never held whole. */
export function* patchOf(steps: Step[], folder: string): Generator<string> {
  for (const step of notable(steps)) yield [heading(step, folder), ...hunksOf(step, folder)].join("\n");
}
