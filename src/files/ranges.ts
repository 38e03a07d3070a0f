// Sets of line numbers, as sorted ranges that neither touch nor overlap.

/** Lines count from 1, and both ends are included. */
export type Range = [first: number, last: number];

export function union(ranges: Range[]): Range[] {
  const merged: Range[] = [];
  for (const [first, last] of ranges.filter(([a, b]) => a <= b).sort(([a], [b]) => a - b)) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

/** The lines of `wanted` that `have` lacks. */
export function lacking(wanted: Range[], have: Range[]): Range[] {
  return union(wanted).flatMap(([first, last]) => {
    const gaps: Range[] = [];
    let next = first;
    for (const [from, to] of have) {
      if (from > last) break;
      if (from > next) gaps.push([next, from - 1]);
      next = Math.max(next, to + 1);
    }
    return next <= last ? [...gaps, [next, last] as Range] : gaps;
  });
}

export const spelled = ([first, last]: Range): string => `${first}-${last}`;
