// The syntax errors that a batch introduced, as lines of its reply.

import { describeProblem, newSyntaxErrors } from "../code/syntax/check.ts";
import { formatOf } from "../code/syntax/format.ts";
import { MAX_PARSE_BYTES, MAX_PARSE_MS } from "../code/syntax/limits.ts";
import type { Outcome, Planner } from "../files/edit/plan.ts";
import { displayPath } from "../workspace/paths.ts";

/** The edit is made by now, so its reply must come before the client gives up. */
const BATCH_MS = 5000;
const NAMED_FILES = 5;
const LIMITS = `${MAX_PARSE_BYTES >> 20} MiB or ${MAX_PARSE_MS / 1000} s a file, ${BATCH_MS / 1000} s a call`;

/** Each file is judged once: as the batch found it against what the batch leaves. */
export async function syntaxReport({ places, cwd, redactor }: Planner, outcomes: Outcome[]): Promise<string[]> {
  const byFile = Map.groupBy(outcomes, ({ file }) => file);
  const deadline = performance.now() + BATCH_MS;
  const [errors, unparsed]: [string[], string[]] = [[], []];
  for (const [path, { now }] of places) {
    const rewrites = (now && byFile.get(now)?.flatMap(({ rewritten }) => rewritten ?? [])) ?? [];
    const [first, last] = [rewrites[0], rewrites.at(-1)];
    if (!now?.bytes || !first || !last) continue;
    const late = performance.now() > deadline;
    const problems = late
      ? undefined
      : await newSyntaxErrors(path, now.origin && first.was, last.text, redactor.redact);
    const name = displayPath(path, cwd);
    if (problems) errors.push(...problems.map((problem) => describeProblem(name, problem)));
    else if (formatOf(path, last.text)) unparsed.push(name);
  }
  if (!unparsed.length) return errors;
  const more = unparsed.length > NAMED_FILES ? ` and ${unparsed.length - NAMED_FILES} more` : "";
  return [`[Not parsed, past the limit of ${LIMITS}: ${unparsed.slice(0, NAMED_FILES).join(", ")}${more}]`, ...errors];
}
