// Sets of line numbers, as sorted ranges that neither touch nor overlap.

/** Lines count from 1, and both ends are included. */
export type LineRange = [first: number, last: number];

export function mergeRanges(ranges: LineRange[]): LineRange[] {
  const merged: LineRange[] = [];
  for (const [first, last] of ranges.filter(([a, b]) => a <= b).sort(([a], [b]) => a - b)) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

/** The lines of `wanted` that `have` lacks. */
export function subtractRanges(wanted: LineRange[], have: LineRange[]): LineRange[] {
  return mergeRanges(wanted).flatMap(([first, last]) => {
    const gaps: LineRange[] = [];
    let next = first;
    for (const [from, to] of have) {
      if (from > last) break;
      if (from > next) gaps.push([next, from - 1]);
      next = Math.max(next, to + 1);
    }
    return next <= last ? [...gaps, [next, last] as LineRange] : gaps;
  });
}

export const formatRange = ([first, last]: LineRange): string => `${first}-${last}`;
