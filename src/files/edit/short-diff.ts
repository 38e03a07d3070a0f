// The diff in an edit's reply. It has no context lines: the model wrote the edit, and only needs to see where it applied.
import type { LineChange } from "../../text/diff.ts";
import { type IndexedText, lineOf } from "../lines.ts";
import { commonAffixes } from "./document.ts";
import { clip } from "./match/explain.ts";

/** No reply shows more changed lines than this for one entry. */
export const MAX_SAMPLED_LINES = 400;
const LISTED_HUNKS = 8;

/** The start of an edit's diff. It refers to neither text, so a batch holds one small sample for each entry. */
export interface DiffSample {
  /** The first hunks, each with its first removed and added lines, clipped. */
  hunks: (LineChange & { oldLines: string[]; newLines: string[] })[];
  /** The lines added and removed by the whole edit. */
  added: number;
  removed: number;
  /** The last line that the edit changed, and the last line of the new text. */
  lastChanged: number;
  total: number;
}

/** A substring keeps the whole text alive, so the sample holds copies. */
const copyOf = (text: string): string => Buffer.from(text).toString();

/** A last line that only gains or loses its line end reads the same, and is left out. */
function visible(hunk: LineChange, before: IndexedText, after: IndexedText): LineChange {
  const { from, removed, to, added } = hunk;
  const skip = Number(removed && added && removed !== added && lineOf(before, from + 1) === lineOf(after, to + 1));
  return { from: from + skip, removed: removed - skip, to: to + skip, added: added - skip };
}

export function sampleDiff(changes: LineChange[], before: IndexedText, after: IndexedText): DiffSample {
  const hunks: DiffSample["hunks"] = [];
  let left = MAX_SAMPLED_LINES;
  for (const change of changes) {
    const hunk = visible(change, before, after);
    const oldLine = (at: number): string => lineOf(before, hunk.from + at + 1);
    const newLine = (at: number): string => lineOf(after, hunk.to + at + 1);
    const focus = (at: number): number =>
      at < hunk.removed && at < hunk.added ? commonAffixes(oldLine(at), newLine(at)).head : 0;
    const sample = (count: number, line: typeof oldLine): string[] =>
      Array.from({ length: Math.min(count, left) }, (_, at) => copyOf(clip(line(at), focus(at))));
    hunks.push({ ...hunk, oldLines: sample(hunk.removed, oldLine), newLines: sample(hunk.added, newLine) });
    left -= hunk.removed + hunk.added;
    if (left < 0) break;
  }
  const sum = (key: "added" | "removed"): number => changes.reduce((total, change) => total + change[key], 0);
  const last = changes.at(-1);
  const lastChanged = last ? last.to + last.added : 0;
  return { hunks, added: sum("added"), removed: sum("removed"), lastChanged, total: after.total };
}

/** Where an edit applied and how much it changed, without its lines. */
export function diffPlaces({ hunks, added, removed }: DiffSample): string {
  const lines = hunks.map(({ to }) => `${to + 1}`);
  const more = lines.length > LISTED_HUNKS ? ", …" : "";
  return `@@ line ${lines.slice(0, LISTED_HUNKS).join(", ")}${more}: +${added} -${removed}`;
}

/** At most `limit` changed lines, under the new number of each hunk's first line. */
export function shortDiff(name: string, diff: DiffSample, limit: number): string[] {
  const rows: string[] = [];
  let left = limit;
  for (const { removed, to, added, oldLines, newLines } of diff.hunks) {
    const olds = Math.min(removed, Math.max(Math.ceil(left / 3), left - added));
    const news = Math.min(added, left - olds);
    if (olds + news) rows.push(`@@ line ${to + 1}`);
    rows.push(
      ...oldLines.slice(0, olds).map((line) => `-${line}`),
      ...newLines.slice(0, news).map((line) => `+${line}`),
    );
    left -= olds + news;
    if (olds + news === removed + added) continue;
    const cutAt = news < added ? to + news + 1 : to + 1;
    const [first, last] = [cutAt, Math.max(cutAt, diff.lastChanged)].map((line) => Math.min(line, diff.total));
    const rest = last ? `; the rest is in ${name}:${first}-${last}` : "";
    return [...rows, `[+${diff.added} -${diff.removed} lines in all${rest}]`];
  }
  return rows;
}
