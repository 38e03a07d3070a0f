// Fits a command's output into a reply: hides secrets, then keeps a head and a tail.

import type { CommandReport } from "../../app/commands/results.ts";
import { acrossGap, lookbehind } from "../../secrets/lookbehind.ts";
import { LOOKBEHIND, type Redactor } from "../../secrets/redact.ts";
import { openSpill } from "../../shell/output/spill.ts";
import { type Budget, fits, roughHead, roughTail, share, surelyFits, take } from "../../text/budget.ts";
import { estimateTokens } from "../../text/estimate.ts";
import { countLines, countNewlines } from "../../text/strings.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import { withoutNoise, withShortRules } from "./noise.ts";

/** Left with the guardian between polls, so that a secret which arrives across two of them is still hidden. */
export interface RedactionMemo {
  /** The end of what was delivered. */
  before: string;
  /** What came after that and may be the start of a secret. */
  held: string;
}

export interface ShownOutput {
  text: string;
  file?: string;
  memo?: RedactionMemo;
}

/** Past this many times the budget by the estimate, text is cut without the cost of an exact count. */
const WORTH_COUNTING = 4;
/** Output of more than this many times the budget is a flood. */
const FLOOD = 3;
/** A flood keeps this many characters if the budget has room for them, so that a small budget is not cut further. */
const LEAST_OF_FLOOD = 8000;

export async function fitsWhole(text: string, budget: Budget): Promise<boolean> {
  if (surelyFits(text, budget)) return true;
  return (
    text.length <= budget.characters && estimateTokens(text) <= WORTH_COUNTING * budget.tokens && fits(text, budget)
  );
}

/** Output that does not fit, with its two ends. `size` is its whole length, roughly. */
interface LongOutput {
  head: string;
  tail: string;
  size: number;
  lines: number;
  file: string | undefined;
  /** The most characters that may be shown of each end. */
  longestEnd: number;
}

/**
 * Output that is too long fills the budget, just as output that fits does. The longer a flood is, the less of it is
 * kept, down to a third of that, since its errors and summary are at the end and the rest is one read away.
 */
async function shorten(output: LongOutput, budget: Budget): Promise<string> {
  const { head, tail, size, longestEnd } = output;
  const sample = roughTail(tail, share(budget, 0.25));
  const short = joinEnds(output, roughHead(head, share(budget, 0.1)), sample);
  // The estimate will do for a large flood, which spares the cost of loading the tokenizer.
  const estimatedRoom = 4 * sample.length;
  const isLarge = size > FLOOD * FLOOD * Math.min(budget.characters, WORTH_COUNTING * estimatedRoom);
  const room = isLarge ? estimatedRoom : (await take(head + tail, budget)).head.length;
  const wanted = Math.min(room, size, Math.max(room / FLOOD, LEAST_OF_FLOOD, (FLOOD * room * room) / size));
  const upTo = (characters: number): Budget => ({ tokens: Infinity, characters: Math.floor(characters) });
  for (let length = wanted * 0.98; length > short.length; length *= 0.95) {
    const end = roughTail(tail, upTo(Math.min(length * 0.7, longestEnd)));
    const text = joinEnds(output, roughHead(head, upTo(Math.min(length - end.length, longestEnd))), end);
    if (await fits(text, budget)) return text;
  }
  return short;
}

function joinEnds({ tail, lines, file }: LongOutput, start: string, end: string): string {
  const first = countNewlines(start) + 1;
  const last = Math.max(first, lines - countLines(end) + (tail[tail.length - end.length - 1] === "\n" ? 0 : 1));
  const next = file ? `ReadFiles ${file}:${first}-${last}` : "the disk is full, so they were not kept";
  const what = first === last ? `part of line ${first}` : `lines ${first}-${last} of ${lines}`;
  return `${start}${start.endsWith("\n") ? "" : "\n"}[${what} left out: ${next}]\n${end}`;
}

function spilled(text: string, tempDir: string): string | undefined {
  const spill = openSpill(tempDir);
  spill.write(text);
  return spill.finish();
}

/** `text` if it fits; else its head and tail, with `whole` in a file. */
export async function fitted(
  text: string,
  budget: Budget,
  tempDir: string,
  whole: string = text,
): Promise<ShownOutput> {
  if (await fitsWhole(text, budget)) return { text };
  const file = spilled(whole, tempDir);
  const output = { head: text, tail: text, size: text.length, lines: countLines(text), file, longestEnd: Infinity };
  return { file, text: await shorten(output, budget) };
}

export async function showOutput(
  report: CommandReport,
  redactor: Redactor,
  budget: Budget,
  tempDir: string,
): Promise<ShownOutput> {
  const { before = "", held = "" } = (report.memo ?? {}) as Partial<RedactionMemo>;
  const { output } = report;
  const start = held + output.head;
  const { before: context, text: raw } = output.cut
    ? acrossGap(before + start, output.cut.tail)
    : { before, text: start };
  // A prompt is shown whole: the command will print no more until it is answered.
  const holding = report.status === "running" && !output.screen ? redactor.unfinishedTail(raw, context) : 0;
  const given = raw.slice(0, raw.length - holding);
  const memo = { before: lookbehind(context + given), held: raw.slice(given.length) };
  const tail = redactor.redact(given, context);
  const shown = { memo: report.status === "exited" ? undefined : memo };
  if (output.cut) {
    const { lines, file } = output.cut;
    const size = (file && statsOf(file)?.size) || Infinity;
    // A secret may cross the inner edge of either end, where it cannot be recognized, so the edges are never shown.
    const head = redactor.redact(start, before);
    const longestEnd = Math.max(0, Math.min(head.length, tail.length) - LOOKBEHIND);
    return { ...shown, file, text: await shorten({ head, tail, size, lines, file, longestEnd }, budget) };
  }
  // What `cat` or `git diff` prints is a file's text, which an edit must be able to quote.
  if (report.writesNothing || output.screen) return { ...shown, ...(await fitted(tail, budget, tempDir, given)) };
  const text = withShortRules(tail);
  const failures = report.exitCode ? withoutNoise(text) : undefined;
  const file = failures && (await fitsWhole(failures, budget)) && spilled(given, tempDir);
  return { ...shown, ...(file ? { text: failures, file } : await fitted(text, budget, tempDir, given)) };
}
