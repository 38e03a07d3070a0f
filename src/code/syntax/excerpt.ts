// Cuts a file down to the changed statements inside what encloses them, so that checking an edit costs about the same
// in a file of any length. The cut follows indentation. If it is wrong, the old text's excerpt fails to parse, and
// the caller checks the whole file instead.

export interface EditExcerpt {
  before: string;
  after: string;
  /** For each line of `after`, its number in the whole new text. */
  lines: number[];
}

/** Blank lines, comments and directives, whose indentation says nothing. */
const NOT_CODE = /^\s*($|#(?!\[)|\/\/|\/\*|\*(\s|\/|$)|--)/;

/** A line that belongs to the statement above it, though it is indented no further. */
const CONTINUES =
  /^\s*([)\]{}.|&?:>]|(else|elif|elsif|elseif|except|finally|catch|rescue|ensure|when|in|case|default|end\w*|until|after|fi|done|esac|then|do|where|public:|private:|protected:)(?![\w-]))/;

/** A neighbouring statement is kept unless it is longer than this and set apart by a blank line. */
const LONG_NEIGHBOR = 8;

const depthOf = (line: string): number => (NOT_CODE.test(line) ? Infinity : line.search(/\S/));

/** The rows of `lines` to keep for a change of rows `from` to `to`, whose shallowest line is at `depth`. */
function keptRanges(lines: string[], from: number, to: number, depth: number): [number, number][] {
  const depthAt = (row: number): number => (row < 0 || row >= lines.length ? -1 : depthOf(lines[row] ?? ""));
  const isEdge = (row: number, level: number): boolean => {
    const own = depthAt(row);
    return own < level || (own === level && !CONTINUES.test(lines[row] ?? ""));
  };
  const seek = (start: number, step: number, stop: (row: number) => boolean): number => {
    let row = start;
    while (!stop(row)) row += step;
    return row;
  };
  /** The start of the statement at `level` that holds `row`, or of the block if there is none. */
  const startOf = (row: number, level: number): number => {
    const edge = seek(row, -1, (at) => isEdge(at, level));
    return depthAt(edge) < level ? edge + 1 : edge;
  };
  const endOf = (row: number, level: number): number => seek(row, 1, (at) => isEdge(at, level));

  let [start, end] = [startOf(from - 1, depth), endOf(to, depth)];
  const apart = (row: number): boolean => lines[row - 1]?.trim() === "";
  if (from - start > LONG_NEIGHBOR && apart(from) && isEdge(from, depth)) start = from;
  if (depthAt(end) === depth) {
    const further = endOf(end + 1, depth);
    if (further - end <= LONG_NEIGHBOR || !apart(end)) end = further;
  }
  const ranges: [number, number][] = [
    [start, from],
    [to, end],
  ];
  for (let level = depth; level > 0; ) {
    const header = seek(start - 1, -1, (row) => depthAt(row) < level);
    const closer = seek(end, 1, (row) => depthAt(row) < level);
    level = Math.max(0, depthAt(header));
    [start, end] = [Math.max(0, startOf(header, level)), endOf(closer, level)];
    ranges.unshift([start, header + 1]);
    ranges.push([closer, end]);
  }
  return ranges;
}

/** Undefined if the excerpt would be more than a third of the file. */
export function editExcerptOf(before: string[], after: string[]): EditExcerpt | undefined {
  const shared = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shared && before[head] === after[head]) head++;
  while (head + tail < shared && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [oldEnd, newEnd] = [before.length - tail, after.length - tail];
  if (newEnd - head > after.length / 3) return undefined;
  const changed = [...before.slice(head, oldEnd), ...after.slice(head, newEnd)];
  const isCode = (line: string): boolean => depthOf(line) < Infinity;
  const around = [before.slice(0, head).findLast(isCode), before.slice(oldEnd).find(isCode)];
  // Changed lines that are indented deeper than both neighbours may still belong to the neighbours' block.
  const deepest = Math.max(...around.map((line) => (line ? depthOf(line) : 0)));
  const depth = changed.reduce((least, line) => Math.min(least, depthOf(line)), deepest);
  const rowsOf = ([from, to]: [number, number]): number[] => Array.from({ length: to - from }, (_, at) => from + at);
  const kept = keptRanges(before, head, oldEnd, depth).flatMap(rowsOf);
  if (kept.length > after.length / 3) return undefined;
  const [above, below] = [kept.filter((row) => row < head), kept.filter((row) => row >= oldEnd)];
  // Without its opening tag, PHP is all text.
  if (before[0]?.startsWith("<?") && head > 0 && above[0] !== 0) above.unshift(0);
  const oldRows = [...above, ...rowsOf([head, oldEnd]), ...below];
  const newRows = [...above, ...rowsOf([head, newEnd]), ...below.map((row) => row + newEnd - oldEnd)];
  const textOf = (lines: string[], rows: number[]): string => `${rows.map((row) => lines[row]).join("\n")}\n`;
  return { before: textOf(before, oldRows), after: textOf(after, newRows), lines: newRows.map((row) => row + 1) };
}
