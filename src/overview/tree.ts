// Draws the best-ranked part of a workspace within a token budget, one line to a folder.
import { estimateTokens } from "../text/estimate.ts";
import { counted, quoteName } from "../text/wording.ts";
import type { Listing } from "../workspace/walk.ts";
import { foldersOf, rankEntries, type SizeOf, type TreeCandidate, type TreeFolder } from "./tree-rank.ts";

/** The folders to draw, each with the files to name. */
type Shown = Map<TreeFolder, Set<string>>;

/** A line's end, indentation, slash and count. */
const LINE_TOKENS = 6;
const HEADING_TOKENS = 45;

function choose(top: TreeFolder, ranked: TreeCandidate[], tokens: number): Shown {
  const shown: Shown = new Map([[top, new Set()]]);
  let left = tokens - LINE_TOKENS;
  for (const { folder, file } of ranked) {
    if (left <= 0) break;
    if (file !== undefined && shown.get(folder)?.has(file)) continue;
    const missing: TreeFolder[] = [];
    for (let at: TreeFolder | undefined = folder; at && !shown.has(at); at = at.parent) missing.push(at);
    const names = [...missing.map(({ name }) => name), ...(file === undefined ? [] : [file])];
    const cost = estimateTokens(names.map(quoteName).join(" ")) + missing.length * LINE_TOKENS;
    if (cost > left) continue;
    left -= cost;
    for (const added of missing) shown.set(added, new Set());
    if (file !== undefined) shown.get(folder)?.add(file);
  }
  return shown;
}

function linesOf(folder: TreeFolder, shown: Shown, indent: string, path: string): string[] {
  const files = [...(shown.get(folder) ?? [])].sort();
  const below = folder.folders.filter((child) => shown.has(child)).sort((a, b) => (a.name < b.name ? -1 : 1));
  const rest = below.reduce((count, child) => count - child.total, folder.total - files.length);
  const [only] = below;
  if (only && below.length === 1 && folder.parent && !files.length && !rest) {
    return linesOf(only, shown, indent, `${path}${only.name}/`);
  }
  const line = [indent + quoteName(path), ...files.map(quoteName), ...(rest ? [`+${rest}`] : [])].join(" ");
  const deeper = folder.parent ? `${indent}  ` : "";
  return [line, ...below.flatMap((child) => linesOf(child, shown, deeper, `${child.name}/`))];
}

/** `active` are the paths being worked on, the most recent first. */
export function drawTree(listing: Listing, active: string[], sizeOf: SizeOf, tokens: number): string {
  const folders = foldersOf(listing);
  const top = folders.get("") as TreeFolder;
  const shown = choose(top, rankEntries(folders, active, sizeOf), tokens - HEADING_TOKENS);
  const named = [...shown.values()].reduce((count, files) => count + files.size, 0);
  const notes = [
    listing.complete ? counted(top.total, "file") : `too large to list whole: ${counted(top.total, "file")} seen`,
    named < top.total && "+N: more files, which CodeMap or ls shows",
    listing.unreadable.length > 0 && `${counted(listing.unreadable.length, "unreadable folder")} skipped`,
    listing.special > 0 && `${counted(listing.special, "special file")} skipped`,
  ];
  const lines = linesOf(top, shown, "", "./").filter((line) => line !== "./");
  return [`# Tree (${notes.filter(Boolean).join("; ")})`, ...lines].join("\n");
}
