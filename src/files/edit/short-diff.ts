// The diff in an edit's reply. It has no context lines: its reader wrote the edit, and needs only to see where it fell.

import { lineOf } from "../lines.ts";
import { sharedEnds } from "./document.ts";
import type { Difference } from "./hunks.ts";
import { clipped } from "./match/nearest.ts";
import type { Rewritten } from "./rewrite.ts";

/** A last line that only gains or loses its line end reads the same, and is left out. */
function visible(hunk: Difference, { before, after }: Rewritten["shown"]): Difference {
  const { from, removed, to, added } = hunk;
  const same = removed && added && removed !== added && lineOf(before, from + 1) === lineOf(after, to + 1);
  return same ? { from: from + 1, removed: removed - 1, to: to + 1, added: added - 1 } : hunk;
}

/** At most `limit` changed lines, under the new number of each hunk's first line. */
export function shortDiff(name: string, { hunks, shown }: Rewritten, limit: number): string[] {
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
    const focus = (at: number): number => (at < removed && at < added ? sharedEnds(old(at), now(at)).head : 0);
    for (let at = 0; at < olds; at++) rows.push(`-${clipped(old(at), focus(at))}`);
    for (let at = 0; at < news; at++) rows.push(`+${clipped(now(at), focus(at))}`);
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
