// Tells the faults that an edit made from those that were there, and places each as near to its cause as can be told.
import { diffArrays } from "diff";
import type { Fault } from "./fault.ts";

/** Lines `from` up to `to` took the place of old lines `oldFrom` up to `oldTo`. */
export interface Hunk {
  from: number;
  to: number;
  oldFrom: number;
  oldTo: number;
}

/** How far from a changed line a parser may notice what is wrong with it. */
const REACH = 2;
const DIFF_MS = 200;

export function hunksOf(before: string[], after: string[]): Hunk[] {
  const parts = diffArrays(before, after, { timeout: DIFF_MS });
  if (!parts) return [{ from: 1, to: after.length + 1, oldFrom: 1, oldTo: before.length + 1 }];
  const hunks: Hunk[] = [];
  let [line, oldLine] = [1, 1];
  for (const { added, removed, count } of parts) {
    const [from, oldFrom] = [line, oldLine];
    if (!removed) line += count;
    if (!added) oldLine += count;
    if (!added && !removed) continue;
    const last = hunks.at(-1);
    if (last?.to === from) Object.assign(last, { to: line, oldTo: oldLine });
    else hunks.push({ from, to: line, oldFrom, oldTo: oldLine });
  }
  return hunks;
}

const touches = (fault: Fault, from: number, to: number, reach: number): boolean =>
  fault.line < to + reach && (fault.lastLine ?? fault.line) >= from - reach;

const atChange = (fault: Fault, hunks: Hunk[]): Hunk | undefined =>
  hunks.find(({ from, to }) => touches(fault, from, to, REACH));

/**
 * A parser may notice a fault far from its cause. `nearby` are the faults of an excerpt, which leaves less room for
 * that. A fault that spans changed lines is put at the first of them.
 */
export function placed(faults: Fault[], nearby: Fault[] | undefined, hunks: Hunk[]): Fault[] {
  const best = [faults, nearby ?? []]
    .map((all) => all.filter((fault) => atChange(fault, hunks)))
    .find((all) => all.length);
  return (best ?? faults.slice(0, 1)).map((fault) => {
    const hunk = atChange(fault, hunks);
    if (hunk) return { ...fault, line: Math.min(Math.max(fault.line, hunk.from), fault.lastLine ?? fault.line) };
    const [only, another] = hunks;
    return only && !another ? { ...fault, message: `${fault.message} (the edit is at line ${only.from})` } : fault;
  });
}

/**
 * For a text that had faults already. One old fault hides, moves or multiplies others, so a fault counts only if it
 * is at a change, and no old one was there or reads the same.
 */
export function introduced(old: Fault[], now: Fault[], before: string[], after: string[], hunks: Hunk[]): Fault[] {
  const identity = (fault: Fault, lines: string[]): string =>
    `${fault.message.replace(/\d+/g, "")}\n${lines[fault.line - 1]?.trim()}`;
  const known = new Set(old.map((fault) => identity(fault, before)));
  const sound = hunks.filter(({ oldFrom, oldTo }) => !old.some((fault) => touches(fault, oldFrom, oldTo, REACH)));
  const wasPaired = !old.some(({ certain }) => certain);
  return now.filter(
    (fault) => (fault.certain && wasPaired) || (!known.has(identity(fault, after)) && atChange(fault, sound)),
  );
}
