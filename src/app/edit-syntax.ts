// Finds the syntax errors that a batch of edits introduced.
import { describeProblem, newSyntaxErrors } from "../code/syntax/check.ts";
import { syntaxOf } from "../code/syntax/detect.ts";
import type { PlanContext } from "../files/edit/plan.ts";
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
export async function checkSyntax({ paths, cwd, redactor }: PlanContext): Promise<SyntaxReport> {
  const deadline = performance.now() + BATCH_PARSE_MS;
  const report: SyntaxReport = { errors: [], unparsed: [] };
  for (const [path, { now }] of paths) {
    if (!now?.texts) continue;
    const { before, after } = now.texts;
    const problems =
      performance.now() > deadline
        ? undefined
        : await newSyntaxErrors(path, now.origin && before, after, redactor.redact).catch(() => undefined);
    const name = displayPath(path, cwd);
    if (problems) report.errors.push(...problems.map((problem) => describeProblem(name, problem)));
    else if (syntaxOf(path, after)) report.unparsed.push(name);
  }
  return report;
}
