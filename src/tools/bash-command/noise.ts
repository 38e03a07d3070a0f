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
/** Fewer lines cost less than naming the file that holds them. */
const WORTH_LEAVING_OUT = 15;

/** Every line keeps its place and its words. */
export function withShortRules(text: string): string {
  if (text.search(COSTLY_RULE) < 0) return text;
  const shorten = (line: string): string => (line.length < FULL_WIDTH ? line : line.replace(COSTLY_RULE, "$1$1$1"));
  return text.split("\n").map(shorten).join("\n");
}

/** The runs of lines that only report passing tests, each as its first index and the one after its last. */
function passingRuns(lines: string[]): [number, number][] {
  const passed = lines.map((line) => line.length <= LONGEST_PASS && PASSED.test(line));
  const isHeading = (at: number): boolean => TAP_HEADING.test(lines[at] ?? "");
  const runs: [number, number][] = [];
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    let lastHeading: number | undefined;
    for (; passed[end] || (isHeading(end) && passed[end + 1]); end++) if (isHeading(end)) lastHeading = end;
    // The failure that ends a run may belong to the run's last heading.
    const stop = isHeading(end) ? end : (lastHeading ?? end);
    if (stop - start >= SHORTEST_RUN) runs.push([start, stop]);
  }
  return runs;
}

/** A failed run's output with a note in place of each long list of passes, or nothing if it has too few. */
export function withoutPasses(text: string): string | undefined {
  const lines = text.split("\n");
  const runs = passingRuns(lines);
  if (runs.reduce((sum, [start, end]) => sum + end - start, 0) < WORTH_LEAVING_OUT) return undefined;
  const parts = runs.flatMap(([start, end], at) => [
    ...lines.slice(runs[at - 1]?.[1] ?? 0, start),
    `[lines ${start + 1}-${end} left out: passing tests]`,
  ]);
  return [...parts, ...lines.slice(runs.at(-1)?.[1])].join("\n");
}
