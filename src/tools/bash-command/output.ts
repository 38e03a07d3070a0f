// Fits a command's output into a reply: hides secrets, then keeps a head and a tail.
import { LOOKBEHIND, type Redactor } from "../../secrets/redact.ts";
import { openSpill } from "../../shell/output/spill.ts";
import type { Report } from "../../shell/protocol.ts";
import { type Budget, fits, roughHead, roughTail, share, surelyFits } from "../../text/budget.ts";
import { estimateTokens } from "../../text/estimate.ts";
import { countLines, countNewlines } from "../../text/strings.ts";

/** Left with the guardian between polls, so that a secret which arrives across two of them is still hidden. */
export interface Memo {
  /** The end of what was delivered. */
  before: string;
  /** What came after that and may be the start of a secret. */
  held: string;
}

export interface Shown {
  text: string;
  file?: string;
  memo?: Memo;
}

/** Past this many times the budget by the estimate, text is cut without the cost of an exact count. */
const WORTH_COUNTING = 4;

async function fitsWhole(text: string, budget: Budget): Promise<boolean> {
  if (surelyFits(text, budget)) return true;
  return (
    text.length <= budget.characters && estimateTokens(text) <= WORTH_COUNTING * budget.tokens && fits(text, budget)
  );
}

function cut(head: string, tail: string, lines: number, file: string | undefined, budget: Budget): string {
  // Errors and summaries are at the end, and the rest is one read away.
  const [start, end] = [roughHead(head, share(budget, 0.1)), roughTail(tail, share(budget, 0.25))];
  const first = countNewlines(start) + 1;
  const last = Math.max(first, lines - countLines(end) + (tail[tail.length - end.length - 1] === "\n" ? 0 : 1));
  const next = file ? `ReadFiles ${file}:${first}-${last}` : "the disk is full, so they were not kept";
  const what = first === last ? `part of line ${first}` : `lines ${first}-${last} of ${lines}`;
  return `${start}${start.endsWith("\n") ? "" : "\n"}[${what} left out: ${next}]\n${end}`;
}

/** `text` if it fits; else its head and tail, with `whole` in a file. */
export async function fitted(text: string, budget: Budget, tempDir: string, whole: string = text): Promise<Shown> {
  if (await fitsWhole(text, budget)) return { text };
  const spill = openSpill(tempDir);
  spill.write(whole);
  const file = spill.finish();
  return { file, text: cut(text, text, countLines(text), file, budget) };
}

export async function showOutput(report: Report, redactor: Redactor, budget: Budget, tempDir: string): Promise<Shown> {
  const { before = "", held = "" } = (report.memo ?? {}) as Partial<Memo>;
  const { output } = report;
  const [start, context] = [held + output.head, output.cut ? "" : before];
  const raw = output.cut?.tail ?? start;
  // A prompt is shown whole: the command will print no more until it is answered.
  const holding = report.status === "running" && !output.screen ? redactor.unfinishedTail(raw, context) : 0;
  const given = raw.slice(0, raw.length - holding);
  const memo = { before: (context + given).slice(-LOOKBEHIND), held: raw.slice(given.length) };
  const tail = redactor.redact(given, context);
  const shown = { memo: report.status === "exited" ? undefined : memo };
  if (output.cut) {
    const { lines, file } = output.cut;
    return { ...shown, file, text: cut(redactor.redact(start, before), tail, lines, file, budget) };
  }
  return { ...shown, ...(await fitted(tail, budget, tempDir, given)) };
}
