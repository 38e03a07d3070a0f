export interface Lines {
  /** The 1-based line that holds a character. */
  at(index: number): number;
  text(line: number): string;
}

export function linesOf(text: string): Lines {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return {
    at: (index) => countUpTo(starts, index),
    text: (line) => text.slice(starts[line - 1], starts[line]).trim(),
  };
}

/** How many of the ascending `values` are at most `limit`. */
export function countUpTo(values: ArrayLike<number>, limit: number): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((values[middle] as number) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
