// Edits are planned on the text as it was shown, with placeholders for secrets. This puts the real values back.

import { Refusal } from "../runtime/refusal.ts";
import { PLACEHOLDER, placeholder, type Redactor } from "../secrets/redact.ts";
import { type Lines, lineAt, lineOf, linesOf, startOf } from "./lines.ts";
import { countWhile, landed, type Span, type Splice, spliced, type View, viewOf } from "./splice.ts";

export interface Masked extends View {
  /** Where the placeholders are, in the view. */
  hidden: Span[];
}

export function masked(text: string, redactor: Redactor, before = ""): Masked {
  const swaps = redactor
    .findSecrets(text, before)
    .map(({ start, end, kind }) => ({ start, end, text: placeholder(kind) }));
  return { ...viewOf(text, swaps), hidden: landed(swaps) };
}

/** Whether an offset lies strictly inside one of the spans, which are in order. */
export function within(spans: Span[], offset: number): boolean {
  const span = spans[countWhile(spans.length, (index) => (spans[index] as Span).start < offset) - 1];
  return span !== undefined && offset < span.end;
}

/** Placeholders that stand together for one value: a key block has one for each line. */
interface Run extends Span {
  parts: Span[];
  /** The placeholders' text, which a copy must repeat. */
  shape: string;
  /** The index of the splice that holds it. */
  splice: number;
}

const KEY_LINE = placeholder("private-key");
const ANY_PLACEHOLDER = new RegExp(PLACEHOLDER, "g");
/** How far up the lines above a placeholder are compared, to tell which value it stands for. */
const CONTEXT_LINES = 20;

function runsIn(text: string, regions: Span[]): Run[] {
  const runs: Run[] = [];
  for (const [splice, region] of regions.entries()) {
    for (const { index, 0: shape } of text.slice(region.start, region.end).matchAll(ANY_PLACEHOLDER)) {
      const part = { start: region.start + index, end: region.start + index + shape.length };
      const run = runs.at(-1);
      if (
        shape === KEY_LINE &&
        run?.splice === splice &&
        run.shape.endsWith(shape) &&
        /^\s+$/.test(text.slice(run.end, part.start))
      ) {
        run.parts.push(part);
        run.shape += shape;
        run.end = part.end;
      } else runs.push({ ...part, parts: [part], shape, splice });
    }
  }
  return runs;
}

/** What stands before a run on its line (depth 0), and on each line above. */
function contextOf(lines: Lines, run: Run, depth: number): string | undefined {
  const line = lineAt(lines, run.start);
  if (!depth) return lines.text.slice(Math.max(startOf(lines, line), run.start - 200), run.start).trim();
  return depth < line
    ? lineOf(lines, line - depth)
        .slice(0, 1000)
        .trim()
    : undefined;
}

const afterOf = (lines: Lines, run: Run): string =>
  (lines.text.slice(run.end, run.end + 200).split("\n", 1)[0] as string).trim();

/** Gives the run among those replaced that a new run stands for, if that is beyond doubt. */
function originFinder(view: Masked, replaced: Run[], after: Lines): (run: Run) => Run | undefined {
  const before = linesOf(view.text);
  const values = new Map(
    replaced.map((run) => [run, view.source.slice(view.toSource(run.start), view.toSource(run.end))]),
  );
  const only = (runs: Run[] = []): Run | undefined =>
    runs.every((run) => values.get(run) === values.get(runs[0] as Run)) ? runs[0] : undefined;
  const byLead = Map.groupBy(replaced, (run) => run.shape + contextOf(before, run, 0));
  const bySplice = Map.groupBy(replaced, (run) => run.shape + run.splice);
  return (run) => {
    let left = byLead.get(run.shape + contextOf(after, run, 0)) ?? [];
    const sameLine = left.filter((old) => afterOf(before, old) === afterOf(after, run));
    if (sameLine.length) left = sameLine;
    for (let depth = 1; left.length && !only(left) && depth <= CONTEXT_LINES; depth++) {
      const wanted = contextOf(after, run, depth);
      left = left.filter((old) => contextOf(before, old, depth) === wanted);
    }
    return only(left) ?? only(bySplice.get(run.shape + run.splice));
  };
}

const unplaced = (line: number, text: string): Refusal =>
  new Refusal(
    `${text} on new line ${line} is a placeholder, and it is unclear which hidden value it stands for. ` +
      "Leave the value out of the edit, or use a search that holds just that one value, placeholders as they were shown.",
  );

/** Splices of the view as splices of the real text. */
export function unmasked(view: Masked, splices: Splice[]): Splice[] {
  if (!view.hidden.length) return splices;
  const after = linesOf(spliced(view.text, splices));
  const regions = landed(splices);
  const replaced = runsIn(view.text, splices);
  const originOf = originFinder(view, replaced, after);
  const values: Splice[][] = splices.map(() => []);
  for (const run of runsIn(after.text, regions)) {
    const origin = originOf(run);
    if (!origin) throw unplaced(lineAt(after, run.start), PLACEHOLDER.exec(run.shape)?.[0] ?? "");
    const base = (regions[run.splice] as Span).start;
    for (const [index, { start, end }] of run.parts.entries()) {
      const old = origin.parts[index] as Span;
      const text = view.source.slice(view.toSource(old.start), view.toSource(old.end));
      values[run.splice]?.push({ start: start - base, end: end - base, text });
    }
  }
  for (const index of new Set(replaced.map(({ splice }) => splice))) refuseMangled(view, splices[index] as Splice);
  return splices.map(({ start, end, text }, index) => ({
    start: view.toSource(start),
    end: view.toSource(end),
    text: spliced(text, values[index] ?? []),
  }));
}

/** A placeholder copied inexactly, such as `[REDACTED]`, would otherwise be written as text over its value. */
function refuseMangled(view: Masked, { start, end, text }: Splice): void {
  const mentions = (part: string): number => part.replace(ANY_PLACEHOLDER, "").match(/REDACTED/g)?.length ?? 0;
  if (mentions(text) <= mentions(view.text.slice(start, end))) return;
  throw new Refusal(
    "The new text has a changed placeholder where a hidden value is. Copy the placeholder as it was shown.",
  );
}
