// Finds the syntax errors that a batch of edits introduced.
import { describeProblem, newSyntaxErrors } from "../code/syntax/check.ts";
import { formatOf } from "../code/syntax/format.ts";
import type { Outcome, Planner } from "../files/edit/plan.ts";
import { displayPath } from "../workspace/paths.ts";

/** The edit is made by now, so its reply must come before the client gives up. */
export const BATCH_PARSE_MS = 5000;

export interface SyntaxReport {
  /** Each names its file and line. */
  errors: string[];
  /** The files that were too large, or came too late, to be parsed. */
  unparsed: string[];
}

/** Each file is checked once: as the batch found it, against what the batch leaves. Never rejects. */
export async function checkSyntax({ places, cwd, redactor }: Planner, outcomes: Outcome[]): Promise<SyntaxReport> {
  const byFile = Map.groupBy(outcomes, ({ file }) => file);
  const deadline = performance.now() + BATCH_PARSE_MS;
  const report: SyntaxReport = { errors: [], unparsed: [] };
  for (const [path, { now }] of places) {
    const rewrites = (now && byFile.get(now)?.flatMap(({ rewritten }) => rewritten ?? [])) ?? [];
    const [first, last] = [rewrites[0], rewrites.at(-1)];
    if (!now?.bytes || !first || !last) continue;
    const problems =
      performance.now() > deadline
        ? undefined
        : await newSyntaxErrors(path, now.origin && first.was, last.text, redactor.redact).catch(() => undefined);
    const name = displayPath(path, cwd);
    if (problems) report.errors.push(...problems.map((problem) => describeProblem(name, problem)));
    else if (formatOf(path, last.text)) report.unparsed.push(name);
  }
  return report;
}
