// The model sees placeholders in place of secrets, so edits are planned on text that has the same placeholders.
// This module makes that text, and puts the real values back into an edit before it is written.
import { countWhile } from "../runtime/collections.ts";
import { Refusal } from "../runtime/refusal.ts";
import { MULTILINE_KINDS, PLACEHOLDER, placeholder, type Redactor } from "../secrets/redact.ts";
import type { TextSpan } from "../text/strings.ts";
import { type IndexedText, indexText, lineAt, lineOf, startOf } from "./lines.ts";
import { applySplices, type MappedText, mapText, type Splice, splicedSpans } from "./splice.ts";

export interface MaskedText extends MappedText {
  /** The placeholders' offsets in the masked text. */
  hidden: TextSpan[];
}

export function maskSecrets(text: string, redactor: Redactor, before = ""): MaskedText {
  const swaps = redactor
    .findSecrets(text, before)
    .map(({ start, end, kind }) => ({ start, end, text: placeholder(kind) }));
  return { ...mapText(text, swaps), hidden: splicedSpans(swaps) };
}

/** Whether an offset lies strictly inside one of the spans, which are in order. */
export function isInsideSpan(spans: TextSpan[], offset: number): boolean {
  const span = spans[countWhile(spans.length, (index) => (spans[index] as TextSpan).start < offset) - 1];
  return span !== undefined && offset < span.end;
}

/** Consecutive placeholders that stand for one value. A private key, for example, has one for each of its lines. */
interface PlaceholderRun extends TextSpan {
  parts: TextSpan[];
  /** The placeholders' text, which a copy must repeat. */
  shape: string;
  /** The index of the splice that holds it. */
  splice: number;
}

const LINE_PLACEHOLDERS = MULTILINE_KINDS.map(placeholder);
const ANY_PLACEHOLDER = new RegExp(PLACEHOLDER, "g");
/** How far up the lines above a placeholder are compared, to tell which value it stands for. */
const CONTEXT_LINES = 20;
/** How many new lines with a placeholder are compared with every old line. */
const MOST_COMPARED = 20;

function runsIn(text: string, regions: TextSpan[]): PlaceholderRun[] {
  const runs: PlaceholderRun[] = [];
  for (const [splice, region] of regions.entries()) {
    for (const { index, 0: shape } of text.slice(region.start, region.end).matchAll(ANY_PLACEHOLDER)) {
      const part = { start: region.start + index, end: region.start + index + shape.length };
      const run = runs.at(-1);
      if (
        LINE_PLACEHOLDERS.includes(shape) &&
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

/** At depth 0, the text before the run on its own line. At depth N, the Nth line above it. */
function contextOf(lines: IndexedText, run: PlaceholderRun, depth: number): string | undefined {
  const line = lineAt(lines, run.start);
  if (!depth) return lines.text.slice(Math.max(startOf(lines, line), run.start - 200), run.start).trim();
  return depth < line
    ? lineOf(lines, line - depth)
        .slice(0, 1000)
        .trim()
    : undefined;
}

const afterOf = (lines: IndexedText, run: PlaceholderRun): string =>
  (lines.text.slice(run.end, run.end + 200).split("\n", 1)[0] as string).trim();

/** Returns a function that finds which replaced run a run in the new text copies, or undefined if that is ambiguous. */
function originFinder(
  view: MaskedText,
  replaced: PlaceholderRun[],
  after: IndexedText,
): (run: PlaceholderRun) => PlaceholderRun | undefined {
  const before = indexText(view.text);
  const values = new Map(
    replaced.map((run) => [run, view.source.slice(view.toSource(run.start), view.toSource(run.end))]),
  );
  const only = (runs: PlaceholderRun[] = []): PlaceholderRun | undefined =>
    runs.every((run) => values.get(run) === values.get(runs[0] as PlaceholderRun)) ? runs[0] : undefined;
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

const ambiguousPlaceholder = (line: number, text: string): Refusal =>
  new Refusal(
    `${text} on new line ${line} is a placeholder, and it is unclear which hidden value it stands for. ` +
      "Leave the value out of the edit, or use a search that holds just that one value, placeholders as they were shown.",
  );

/** The quote that directly encloses a run, if any. */
function quoteAround(text: string, { start, end }: TextSpan): string {
  const quote = text[start - 1] ?? "";
  return /["']/.test(quote) && text[end] === quote ? quote : "";
}

/** The characters that are special, in shells and in most formats, without quotes and inside each kind. */
const SPECIAL: Record<string, RegExp> = { "": /[^\w./+=@:%,-]/, '"': /["\\$`]/, "'": /['\\]/ };

/** The model cannot see what a value holds, so it cannot tell whether other quotes would break it. */
const meansTheSame = (value: string, from: string, to: string): boolean =>
  from === to || value.includes("\n") || !(SPECIAL[to]?.test(value) || (from && /\\|''/.test(value)));

const requoted = (line: number): Refusal =>
  new Refusal(
    `The hidden value on new line ${line} has characters that its new quoting would break. Keep the quotes that it has.`,
  );

/** Converts splices of the masked text to splices of the real text, with each placeholder's value put back. */
export function restoreSecrets(view: MaskedText, splices: Splice[]): Splice[] {
  if (!view.hidden.length) {
    for (const splice of splices) refuseOverwriting(view.text, splice);
    return splices;
  }
  const after = indexText(applySplices(view.text, splices));
  const regions = splicedSpans(splices);
  const replaced = runsIn(view.text, splices);
  const originOf = originFinder(view, replaced, after);
  const values: Splice[][] = splices.map(() => []);
  for (const run of runsIn(after.text, regions)) {
    const origin = originOf(run);
    if (!origin) throw ambiguousPlaceholder(lineAt(after, run.start), PLACEHOLDER.exec(run.shape)?.[0] ?? "");
    const value = view.source.slice(view.toSource(origin.start), view.toSource(origin.end));
    if (!meansTheSame(value, quoteAround(view.text, origin), quoteAround(after.text, run)))
      throw requoted(lineAt(after, run.start));
    const base = (regions[run.splice] as TextSpan).start;
    for (const [index, { start, end }] of run.parts.entries()) {
      const old = origin.parts[index] as TextSpan;
      const text = view.source.slice(view.toSource(old.start), view.toSource(old.end));
      values[run.splice]?.push({ start: start - base, end: end - base, text });
    }
  }
  for (const index of new Set(replaced.map(({ splice }) => splice))) refuseMangled(view, splices[index] as Splice);
  return splices.map(({ start, end, text }, index) => ({
    start: view.toSource(start),
    end: view.toSource(end),
    text: applySplices(text, values[index] ?? []),
  }));
}

/** A placeholder copied inexactly, such as `[REDACTED]`, would otherwise be written as text over its value. */
function refuseMangled(view: MaskedText, { start, end, text }: Splice): void {
  const mentions = (part: string): number => part.replace(ANY_PLACEHOLDER, "").match(/REDACTED/g)?.length ?? 0;
  if (mentions(text) <= mentions(view.text.slice(start, end))) return;
  throw new Refusal(
    "The new text has a changed placeholder where a hidden value is. Copy the placeholder as it was shown.",
  );
}

/**
 * In a file with nothing hidden, a placeholder is plain text. But a value can stop being hidden between a read and an
 * edit, as when another server makes the edit, and its placeholder must not then take its place.
 */
function refuseOverwriting(text: string, splice: Splice): void {
  if (splice.start === splice.end || !PLACEHOLDER.test(splice.text)) return;
  const old = text.slice(splice.start, splice.end);
  if (PLACEHOLDER.test(old)) return;
  const oldLines = old.split("\n");
  const newLines = splice.text.split("\n").filter((line) => PLACEHOLDER.test(line));
  for (const line of newLines.slice(0, MOST_COMPARED)) {
    const parts = line.split(PLACEHOLDER);
    const [before = "", after = ""] = [parts[0], parts.at(-1)];
    const holdsValue = (one: string): boolean =>
      one.length > before.length + after.length && one.startsWith(before) && one.endsWith(after);
    if (!before.trim() || !oldLines.some(holdsValue)) continue;
    throw new Refusal(
      `${PLACEHOLDER.exec(line)?.[0]} would be written as text over a real value, which is not hidden now. Read the file again, and copy that line as it is shown.`,
    );
  }
}
