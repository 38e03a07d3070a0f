// When git stops on conflicts, they come with the reply, so that resolving them is the next call.
import { join } from "node:path";
import type { Context } from "../../app/context.ts";
import { excerptOf } from "../../app/reads.ts";
import type { LineRange } from "../../files/ranges.ts";
import type { FileExcerpt } from "../../files/read/excerpt.ts";
import { hasCapability } from "../../policy/principal.ts";
import { showParts } from "../read-files/reply.ts";

/** Merge, rebase, cherry-pick, revert and stash all print this, with a path from the repository's root. */
const CONFLICT = /^CONFLICT \([\w/]+\): Merge conflict in (.+)$/gm;
const MAX_FILES = 10;
const MAX_FILE_BYTES = 1 << 20;
/** Longer conflicts, as in a lock file, are mostly settled by taking one side or by running a tool. */
const MAX_LINES = 150;
const CONTEXT_LINES = 2;

/** Each conflict's lines, from its first marker to its last. */
export function conflictRanges(text: string): LineRange[] {
  const ranges: LineRange[] = [];
  let first = 0;
  for (const [at, line] of text.split("\n").entries()) {
    if (line.startsWith("<<<<<<< ")) first = at + 1;
    if (!first || !line.startsWith(">>>>>>> ")) continue;
    ranges.push([first, at + 1]);
    first = 0;
  }
  return ranges;
}

async function conflictsIn(context: Context, path: string): Promise<FileExcerpt | undefined> {
  const ranges = conflictRanges(context.files.read(path, MAX_FILE_BYTES).toString());
  if (!ranges.length || ranges.reduce((sum, [first, last]) => sum + last - first, 0) > MAX_LINES) return undefined;
  const wider = ranges.map(([first, last]): LineRange => [first - CONTEXT_LINES, last + CONTEXT_LINES]);
  return excerptOf(context, { path, ranges: wider, asStored: true });
}

/** Whether the output names conflicts and does not show them. */
export const namesConflicts = (output: string): boolean => output.search(CONFLICT) >= 0 && !output.includes("<<<<<<< ");

export async function conflictRows(context: Context, output: string): Promise<string> {
  const { thread, permissions, files } = context;
  const git = hasCapability(permissions, "read") && (await files.git(thread.cwd));
  if (!git) return "";
  const names = new Set(Array.from(output.matchAll(CONFLICT), ([, name = ""]) => name));
  const excerpts: FileExcerpt[] = [];
  for (const name of [...names].slice(0, MAX_FILES)) {
    const excerpt = await conflictsIn(context, join(git.root, name)).catch(() => undefined);
    if (excerpt) excerpts.push(excerpt);
  }
  return excerpts.length ? (await showParts(context, excerpts)).text : "";
}
