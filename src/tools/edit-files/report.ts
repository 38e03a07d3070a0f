// What EditFiles says of a batch that was made.

import { BATCH_PARSE_MS, type SyntaxReport } from "../../app/edit-syntax.ts";
import type { MadeEdits } from "../../app/edits.ts";
import { MAX_PARSE_BYTES, MAX_PARSE_MS } from "../../code/syntax/limits.ts";
import type { Outcome } from "../../files/edit/plan.ts";
import { shortDiff } from "../../files/edit/short-diff.ts";
import { type Budget, roughHead, share, surelyFits } from "../../text/budget.ts";
import { firstFew } from "../../text/wording.ts";
import { displayPath } from "../../workspace/paths.ts";

/** The changed lines shown for each entry: the first of these with which the reply fits. */
const DIFF_LINES = [12, 4, 0];
const PREVIEW_LINES = [400, 60, ...DIFF_LINES];
const WOULD = { created: "create", edited: "edit", deleted: "delete", moved: "move", unchanged: "not change" };

function describe({ step, verb, rewritten }: Outcome, cwd: string, dryRun: boolean, limit: number): string[] {
  const action = `${dryRun ? `would ${WOULD[verb]}` : verb} ${step.name}`;
  if (!rewritten) return [step.to ? `${action} to ${displayPath(step.to, cwd)}` : action];
  const { total } = rewritten.shown.after;
  const notes = [
    ...(verb === "created" ? [`${total} line${total === 1 ? "" : "s"}`] : []),
    ...rewritten.notes,
    ...(verb === "unchanged" ? ["the new text equals the old; line ends do not count"] : []),
    ...(rewritten.strayPlaceholder ? ["its placeholder is plain text, not the hidden value"] : []),
  ];
  const heading = notes.length ? `${action} (${notes.join("; ")})` : action;
  return verb === "edited" ? [heading, ...shortDiff(step.name, rewritten, limit)] : [heading];
}

function syntaxLines({ errors, unparsed }: SyntaxReport): string[] {
  if (!unparsed.length) return errors;
  const limits = `${MAX_PARSE_BYTES >> 20} MiB or ${MAX_PARSE_MS / 1000} s a file, ${BATCH_PARSE_MS / 1000} s a call`;
  return [`[Not parsed, past the limit of ${limits}: ${firstFew(unparsed, 5)}]`, ...errors];
}

export function successText(
  { outcomes, syntax, undoId }: MadeEdits,
  dryRun: boolean,
  cwd: string,
  budget: Budget,
): string {
  const lastOf = new Map(outcomes.filter(({ verb }) => verb !== "moved").map((outcome) => [outcome.file, outcome]));
  const allProblems = syntaxLines(syntax).join("\n");
  const problems = roughHead(allProblems, share(budget, 0.4)).trimEnd();
  const ending = [
    problems,
    problems.length < allProblems.trimEnd().length ? "[More syntax errors follow; a compiler lists them]" : "",
    dryRun ? "Dry run: nothing was written." : "",
    undoId ? `undo_id = ${undoId}` : "",
  ].filter(Boolean);
  let text = "";
  for (const limit of dryRun ? PREVIEW_LINES : DIFF_LINES) {
    const entries = outcomes.flatMap((outcome) => {
      const final = !dryRun && outcome.rewritten && lastOf.get(outcome.file) === outcome;
      return [
        ...describe(outcome, cwd, dryRun, limit),
        ...(final ? [`revision = ${outcome.rewritten?.record.revision}`] : []),
      ];
    });
    text = [...entries, ...ending].join("\n");
    if (surelyFits(text, dryRun ? budget : share(budget, 0.5))) break;
  }
  return text;
}
