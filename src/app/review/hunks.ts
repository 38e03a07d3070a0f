// The hunks of a unified diff between two texts.
import { diffArrays } from "diff";
import { linesWithEnds } from "../../text/strings.ts";
import type { DiffHunk } from "./data.ts";

export const NO_NEWLINE = "\\ No newline at end of file";
const CONTEXT_LINES = 3;
/** The search takes time by the square of this, about a second at the most. */
const MOST_DIFFERENCES = 4000;

/** The old lines from `oldFrom` up to `oldTo` gave way to the new ones from `newFrom` up to `newTo`. */
interface LineReplacement {
  oldFrom: number;
  oldTo: number;
  newFrom: number;
  newTo: number;
}

/**
 * A line that only one text has cannot be paired, so it is kept out of the search. That makes a file that was rewritten
 * or reformatted as quick as a small edit.
 */
function replacementsBetween(old: string[], now: string[]): LineReplacement[] | undefined {
  function shared(lines: string[], others: string[]): number[] {
    const known = new Set(others);
    return [...lines.keys()].filter((index) => known.has(lines[index] as string));
  }
  const [oldShared, newShared] = [shared(old, now), shared(now, old)];
  const parts = diffArrays(
    oldShared.map((index) => old[index]),
    newShared.map((index) => now[index]),
    { maxEditLength: MOST_DIFFERENCES },
  );
  if (!parts) return undefined;
  const replacements: LineReplacement[] = [];
  let [oldFrom, newFrom, oldAt, newAt] = [0, 0, 0, 0];
  function pair(oldTo: number, newTo: number): void {
    if (oldTo > oldFrom || newTo > newFrom) replacements.push({ oldFrom, oldTo, newFrom, newTo });
    [oldFrom, newFrom] = [oldTo + 1, newTo + 1];
  }
  for (const { added, removed, count } of parts) {
    if (added) newAt += count;
    else if (removed) oldAt += count;
    else for (let left = count; left; left--) pair(oldShared[oldAt++] as number, newShared[newAt++] as number);
  }
  pair(old.length, now.length);
  return replacements;
}

/** Nothing if the texts have too many of the same lines in another order. */
export function hunksBetween(oldText: string, newText: string): DiffHunk[] | undefined {
  if (oldText === newText) return [];
  const [old, now] = [linesWithEnds(oldText), linesWithEnds(newText)];
  const replacements = replacementsBetween(old, now);
  const groups: LineReplacement[][] = [];
  for (const replacement of replacements ?? []) {
    const gap = replacement.oldFrom - (groups.at(-1)?.at(-1)?.oldTo ?? -Infinity);
    if (gap > 2 * CONTEXT_LINES) groups.push([]);
    groups.at(-1)?.push(replacement);
  }

  function hunkOf(group: LineReplacement[]): DiffHunk {
    const [first, last] = [group[0], group.at(-1)] as [LineReplacement, LineReplacement];
    const [above, below] = [Math.min(CONTEXT_LINES, first.oldFrom), Math.min(CONTEXT_LINES, old.length - last.oldTo)];
    const lines: string[] = [];
    function add(mark: string, source: string[], from: number, to: number): void {
      for (const line of source.slice(from, to)) {
        if (line.endsWith("\n")) lines.push(mark + line.slice(0, -1));
        else lines.push(mark + line, NO_NEWLINE);
      }
    }
    let at = first.oldFrom - above;
    for (const { oldFrom, oldTo, newFrom, newTo } of group) {
      add(" ", old, at, oldFrom);
      add("-", old, oldFrom, oldTo);
      add("+", now, newFrom, newTo);
      at = oldTo;
    }
    add(" ", old, at, at + below);
    const [oldLines, newLines] = [
      above + last.oldTo - first.oldFrom + below,
      above + last.newTo - first.newFrom + below,
    ];
    // An empty range starts at the line before it.
    const [oldStart, newStart] = [
      first.oldFrom - above + Math.sign(oldLines),
      first.newFrom - above + Math.sign(newLines),
    ];
    return { oldStart, oldLines, newStart, newLines, lines };
  }
  return replacements && groups.map(hunkOf);
}
