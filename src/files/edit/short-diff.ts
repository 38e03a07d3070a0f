// The diff in an edit's reply. It has no context lines: the model wrote the edit, and only needs to see where it
// applied.

import { lineOf } from "../lines.ts";
import type { LineChange } from "../ranges.ts";
import { commonAffixes } from "./document.ts";
import { clip } from "./match/explain.ts";
import type { TextEditResult } from "./rewrite.ts";

/** A last line that only gains or loses its line end reads the same, and is left out. */
function visible(hunk: LineChange, { before, after }: TextEditResult["shown"]): LineChange {
  const { from, removed, to, added } = hunk;
  const same = removed && added && removed !== added && lineOf(before, from + 1) === lineOf(after, to + 1);
  return same ? { from: from + 1, removed: removed - 1, to: to + 1, added: added - 1 } : hunk;
}

/** At most `limit` changed lines, under the new number of each hunk's first line. */
export function shortDiff(name: string, { hunks, shown }: TextEditResult, limit: number): string[] {
  const rows: string[] = [];
  let left = limit;
  let cutAt: number | undefined;
  for (const hunk of hunks) {
    const { from, removed, to, added } = visible(hunk, shown);
    const olds = Math.min(removed, Math.max(Math.ceil(left / 3), left - added));
    const news = Math.min(added, left - olds);
    if (olds + news) rows.push(`@@ line ${to + 1}`);
    const [old, now] = [
      (at: number) => lineOf(shown.before, from + at + 1),
      (at: number) => lineOf(shown.after, to + at + 1),
    ];
    const focus = (at: number): number => (at < removed && at < added ? commonAffixes(old(at), now(at)).head : 0);
    for (let at = 0; at < olds; at++) rows.push(`-${clip(old(at), focus(at))}`);
    for (let at = 0; at < news; at++) rows.push(`+${clip(now(at), focus(at))}`);
    left -= olds + news;
    if (olds + news === removed + added) continue;
    cutAt = news < added ? to + news + 1 : to + 1;
    break;
  }
  const last = hunks.at(-1);
  if (cutAt === undefined || !last) return rows;
  const sum = (key: "added" | "removed"): number => hunks.reduce((total, hunk) => total + hunk[key], 0);
  const [first, end] = [cutAt, Math.max(cutAt, last.to + last.added)].map((line) => Math.min(line, shown.after.total));
  return [
    ...rows,
    `[+${sum("added")} -${sum("removed")} lines in all${end ? `; the rest is in ${name}:${first}-${end}` : ""}]`,
  ];
}
