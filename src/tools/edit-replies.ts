// What EditFiles says when a batch is made, and when it is refused.
import { isWhole, render, specsFor } from "../files/excerpt.ts";
import type { Failure, Outcome } from "../files/plan.ts";
import { findRecord, recordShown, saveRecord } from "../files/read-records.ts";
import { shortDiff } from "../files/short-diff.ts";
import { brief } from "../text/boundary.ts";
import { type Budget, roughHead, share, spend, surelyFits, take } from "../text/budget.ts";
import type { Thread } from "../thread/thread.ts";
import { displayPath } from "../workspace/paths.ts";
import { excerptOf } from "./excerpts.ts";
import { countAsRead } from "./reading.ts";
import type { Call } from "./tool.ts";

export interface Report {
  outcomes: Outcome[];
  syntax: string[];
  dryRun: boolean;
  undoId?: string;
}

/** The changed lines shown for each entry: the first of these with which the reply fits. */
const DIFF_LINES = [12, 4, 0];
const PREVIEW_LINES = [400, 60, ...DIFF_LINES];
const MOST_NOTES = 6;
const WOULD = { created: "create", edited: "edit", deleted: "delete", moved: "move", unchanged: "not change" };

function describe({ step, verb, rewritten }: Outcome, cwd: string, dryRun: boolean, limit: number): string[] {
  const action = `${dryRun ? `would ${WOULD[verb]}` : verb} ${step.name}`;
  if (!rewritten) return [step.to ? `${action} to ${displayPath(step.to, cwd)}` : action];
  const { total } = rewritten.shown.after;
  const notes = [
    ...(verb === "created" ? [`${total} line${total === 1 ? "" : "s"}`] : []),
    ...rewritten.notes.slice(0, MOST_NOTES),
    ...(rewritten.notes.length > MOST_NOTES ? [`${rewritten.notes.length - MOST_NOTES} more matched loosely`] : []),
    ...(rewritten.strayPlaceholder ? ["its placeholder is plain text, not the hidden value"] : []),
  ];
  const heading = notes.length ? `${action} (${notes.join("; ")})` : action;
  return verb === "edited" ? [heading, ...shortDiff(step.name, rewritten, limit)] : [heading];
}

export function successText({ outcomes, syntax, dryRun, undoId }: Report, cwd: string, budget: Budget): string {
  const lastOf = new Map(outcomes.filter(({ verb }) => verb !== "moved").map((outcome) => [outcome.file, outcome]));
  const allProblems = syntax.join("\n");
  const problems = roughHead(allProblems, share(budget, 0.4)).trimEnd();
  const ending = [
    problems,
    problems.length < allProblems.trimEnd().length
      ? "[More syntax errors follow; a dry_run of fewer files, or a compiler, lists them]"
      : "",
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

/** The text that a thread must see before its edit can be made, or else the ranges that hold it. */
async function withText(
  call: Call,
  thread: Thread,
  failure: Failure,
  budget: Budget,
): Promise<{ text: string; left: Budget }> {
  const { path, encoding, unseen = [], needed = unseen } = failure.remedy as NonNullable<Failure["remedy"]>;
  const excerpt = await excerptOf({ ...call, budget }, thread, {
    path,
    encoding,
    ranges: unseen,
    width: Infinity,
  }).catch(() => undefined);
  const text =
    excerpt && isWhole(excerpt)
      ? ` Here is the text, now counted as read; check your edit and send it again.\n${render(excerpt)}`
      : "";
  const taken = text && text.length <= budget.characters ? await take(text, budget) : undefined;
  if (excerpt && taken?.head === text) {
    countAsRead(call, thread, excerpt);
    return { text, left: taken.left };
  }
  return {
    text: ` Read ${specsFor(displayPath(path, thread.cwd), needed, excerpt?.total ?? Infinity)} first.`,
    left: budget,
  };
}

function remember(thread: Thread, { remedy }: Failure, whole: boolean): void {
  if (!remedy) return;
  const { path, revision, encoding, shown, warned } = remedy;
  if (shown && whole) recordShown(thread.id, path, { revision, encoding, lines: shown });
  const record = warned ? findRecord(thread.id, path) : undefined;
  if (record) saveRecord(thread.id, path, { ...record, warned });
}

const labelled = ({ name, message }: Failure): string =>
  message.startsWith(`${name} `) ? message : `${brief(name, 300)}: ${message}`;

export async function refusalText(call: Call, thread: Thread, failures: Failure[], entries: number): Promise<string> {
  const opening =
    entries > 1
      ? `Nothing was changed: ${failures.length} of ${entries} entries failed. Send the whole call again.`
      : "Nothing was changed.";
  let texts = failures.map(labelled);
  const whole = surelyFits(texts.join("\n"), share(call.budget, 0.8));
  if (!whole) texts = texts.map((text) => roughHead(text, share(call.budget, 0.8 / texts.length)).trimEnd());
  // Room is kept for naming the ranges of every file whose text does not fit.
  const reserved = failures.map(({ name, remedy }) => (remedy?.unseen ? ` Read ${name}:10000-10000 first.` : ""));
  let left = spend(share(call.budget, 0.97), [opening, ...texts, ...reserved].join("\n"));
  const shown = new Set<string>();
  for (const [index, failure] of failures.entries()) {
    remember(thread, failure, whole);
    const key = `${failure.remedy?.path} ${failure.remedy?.unseen}`;
    if (!failure.remedy?.unseen || shown.has(key)) continue;
    shown.add(key);
    const remedy = await withText(call, thread, failure, left);
    texts[index] += remedy.text;
    left = remedy.left;
  }
  return [opening, ...texts].join("\n");
}
