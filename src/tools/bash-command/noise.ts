// What test runners print for a person's eye, and a model pays for without learning anything.

/** Wider than a line that was written by hand, so it was drawn to fill the terminal. */
const FULL_WIDTH = 120;
/** Each of these costs a token or two, unlike `=` or `-`, of which one token holds dozens. */
const COSTLY_RULE = /([⎯─━═]|_ )\1{15,}/g;

/** A line that reports a passing test in TAP, vitest, jest, mocha, bun, go, cargo, unittest or pytest. */
const PASSED =
  /^\s*(?:ok \d+\b|[✓✔√] |\(pass\) |PASS |--- PASS: |=== RUN )| \.\.\. ok$|::\S.* PASSED(?: +\[ *\d+%\])?$/;
const TAP_HEADING = /^# /;
const LONGEST_PASS = 400;
const SHORTEST_RUN = 5;
/** Fewer passes cost less than naming the file that holds them. */
const WORTH_LEAVING_OUT = 15;

export const STACK_FRAME = /^\s+at /;
/** A frame in a package or in Node itself. One that ends in a brace also opens the error's fields. */
const FOREIGN_FRAME = /^\s+at (?=.*[\d)]$)(?:.*node_modules\/|(?:.*[ (])?node:)/;
/** A frame costs about as much as this many passes. */
const PASSES_PER_FRAME = 4;

/** Fewer lines than this may be alike by chance. */
const SHORTEST_REPEAT = 8;
/** In characters. Short output is easier to read whole. */
const REPEATS_WORTH_LEAVING_OUT = 2000;

/** Lines to leave out, from the index `start` to just before `end`. */
interface Run {
  start: number;
  end: number;
  what: string;
}

/** Every line keeps its place and its words. */
export function withShortRules(text: string): string {
  if (text.search(COSTLY_RULE) < 0) return text;
  const shorten = (line: string): string => (line.length < FULL_WIDTH ? line : line.replace(COSTLY_RULE, "$1$1$1"));
  return text.split("\n").map(shorten).join("\n");
}

/** The runs of lines that only report passing tests. */
function passingRuns(lines: string[]): Run[] {
  const passed = lines.map((line) => line.length <= LONGEST_PASS && PASSED.test(line));
  const isHeading = (at: number): boolean => TAP_HEADING.test(lines[at] ?? "");
  const runs: Run[] = [];
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    let lastHeading: number | undefined;
    for (; passed[end] || (isHeading(end) && passed[end + 1]); end++) if (isHeading(end)) lastHeading = end;
    // The failure that ends a run may belong to the run's last heading.
    const stop = isHeading(end) ? end : (lastHeading ?? end);
    if (stop - start >= SHORTEST_RUN) runs.push({ start, end: stop, what: "passing tests" });
  }
  return runs;
}

/** The runs of stack frames that lie in dependencies. A stack's first frame stays, since the error was thrown there. */
function foreignRuns(lines: string[]): Run[] {
  const isForeign = (at: number): boolean =>
    FOREIGN_FRAME.test(lines[at] ?? "") && STACK_FRAME.test(lines[at - 1] ?? "");
  const runs: Run[] = [];
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (isForeign(end)) end++;
    if (end - start > 1) runs.push({ start, end, what: "frames in dependencies" });
  }
  return runs;
}

/**
 * The runs that an earlier run has word for word, as when one broken fixture fails every test. The first and last lines
 * of each stay, to show which it is. None overlaps `others`.
 */
function repeatedRuns(lines: string[], others: Run[]): Run[] {
  const lastIndexes = new Map(lines.map((line, at) => [line, at]));
  const ids = lines.map((line) => lastIndexes.get(line));
  for (const { start, end } of others) for (let at = start; at < end; at++) ids[at] = -1 - at;
  const [firstStarts, runs] = [new Map<string, number>(), [] as Run[]];
  for (let start = 0; start + SHORTEST_REPEAT <= lines.length; start++) {
    if (!lines[start]?.trim()) continue;
    const key = ids.slice(start, start + SHORTEST_REPEAT).join();
    const source = firstStarts.get(key) ?? start;
    firstStarts.set(key, source);
    if (start - source < SHORTEST_REPEAT) continue;
    let length = SHORTEST_REPEAT;
    while (source + length < start && ids[source + length] === ids[start + length]) length++;
    const last = start + lines.slice(start, start + length).findLastIndex((line) => line.trim());
    if (last - start + 1 >= SHORTEST_REPEAT) runs.push({ start: start + 1, end: last, what: "as printed above" });
    start += length - 1;
  }
  return runs;
}

const noteFor = ({ start, end, what }: Run): string => `[lines ${start + 1}-${end} left out: ${what}]`;

/** The repeats that are longer than their notes, or none if they save too little together. */
function costlyRepeats(lines: string[], others: Run[]): Run[] {
  const saving = (run: Run): number => lines.slice(run.start, run.end).join("\n").length - noteFor(run).length;
  const runs = repeatedRuns(lines, others).filter((run) => saving(run) > 0);
  return runs.reduce((sum, run) => sum + saving(run), 0) < REPEATS_WORTH_LEAVING_OUT ? [] : runs;
}

const lengthOf = (runs: Run[]): number => runs.reduce((sum, { start, end }) => sum + end - start, 0);

/** A failed run's output with a note in place of its passes, frames and repeats, or nothing if it has too few. */
export function withoutNoise(text: string): string | undefined {
  const lines = text.split("\n");
  const [passes, frames] = [passingRuns(lines), foreignRuns(lines)];
  // The note in a run's place costs as much as a frame.
  const savedFrames = lengthOf(frames) - frames.length;
  const lists = lengthOf(passes) + PASSES_PER_FRAME * savedFrames < WORTH_LEAVING_OUT ? [] : [...passes, ...frames];
  const runs = [...lists, ...costlyRepeats(lines, lists)].sort((a, b) => a.start - b.start);
  if (!runs.length) return undefined;
  const parts = runs.flatMap((run, at) => [...lines.slice(runs[at - 1]?.end ?? 0, run.start), noteFor(run)]);
  return [...parts, ...lines.slice(runs.at(-1)?.end)].join("\n");
}

/** Gives the paths in stack frames relative to `cwd`, which they would otherwise each repeat. */
export function withRelativeFrames(text: string, cwd: string): string {
  if (!text.includes(`${cwd}/`)) return text;
  const prefix = new RegExp(`^([ \\t]+(?:at (?:[^(\\n]* \\(|async )?|File "))(?:file://)?${RegExp.escape(cwd)}/`, "gm");
  return text.replace(prefix, "$1");
}
