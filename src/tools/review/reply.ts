// Words a thread's work for the model: held calls, the changes with their ids, and then as many diffs as fit.
import type { Context } from "../../app/context.ts";
import { waitingCalls } from "../../app/review/actions.ts";
import { newCardKey } from "../../app/review/card-keys.ts";
import { CARD_META, type CardTicket, type FileComparison, type FileScope } from "../../app/review/data.ts";
import { comparisonOf, cutTo, namedBy, type ReviewedWork, reviewedWork } from "../../app/review/files.ts";
import { currentHistory, reviewedPath, sinceScope } from "../../app/review/history.ts";
import { timelineEntryOf, timelineRows, unfinishedCommands } from "../../app/review/timeline.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import { type Budget, roughHead, share, spend, surelyFits } from "../../text/budget.ts";
import { brief, clipped } from "../../text/strings.ts";
import { counted, scriptOnOneLine } from "../../text/wording.ts";
import { stepsOf } from "../../undo/history/history.ts";
import { changeText, fileLine, folded, gapLines, unifiedDiff } from "../../views/review.ts";
import { displayPath, isInside } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import type { Reply } from "../tool.ts";

const MOST_CHANGES = 40;
const MOST_FILES = 200;
const MOST_HELD = 5;
const LONGEST_LINE = 500;
/** Without a path, the reply is an overview, and takes only this much of the budget. */
const OVERVIEW_SHARE = 0.6;

/** The first of the lines that surely fit. */
function fitting(lines: string[], budget: Budget): string[] {
  return roughHead(`${lines.join("\n")}\n`, budget)
    .split("\n")
    .slice(0, -1)
    .filter(Boolean);
}

function heldLines(context: Context): string[] {
  const held = waitingCalls({ context });
  const lines = held
    .slice(-MOST_HELD)
    .map(
      ({ id, subject, reasons }) => `held = ${id} \`${scriptOnOneLine(subject, 80)}\` (${brief(reasons.join("; "))})`,
    );
  const how = context.showsCards
    ? "The user can allow or deny it in this call's card"
    : "The user allows it with `belay approve <id>` or in `belay ui`";
  return held.length ? [...lines, `${how}; then make exactly that call again.`] : [];
}

function changeLines(context: Context, scope: FileScope, budget: Budget): string[] {
  const { path } = scope;
  const rows = timelineRows({ context }, scope).filter(
    ({ change }) => change && (!path || stepsOf(change.seq).some((step) => isInside(step.path, path))),
  );
  const history = currentHistory();
  const lines = rows.slice(0, MOST_CHANGES).flatMap((row) => {
    const { kind, title, change, byPerson } = timelineEntryOf({ context }, history, row);
    const what =
      kind === "command"
        ? `\`${brief(title, 60)}\``
        : kind === "undo"
          ? `${byPerson ? "the user's " : ""}undo of ${row.change?.title}`
          : kind;
    const files = change && changeText(change, context.thread.workspace, kind);
    return change ? `${change.undoId} ${what}${files ? `: ${files}` : ""}` : [];
  });
  const shown = fitting(lines, budget).reverse();
  const older = rows.length - shown.length;
  const more = older ? [`[${older} older, from ${rows.at(-1)?.undoId}; path picks one file's]`] : [];
  return [`changes = ${rows.length}`, ...more, ...shown];
}

/** The smallest diffs are shown first, so that one large file does not hide all the others. One file alone is cut to fit. */
function fittingDiffs(files: FileComparison[], budget: Budget): Map<FileComparison, string> {
  const texts = files.map((file): [FileComparison, string] => [
    file,
    unifiedDiff(file)
      .map((line) => clipped(line, LONGEST_LINE))
      .join("\n"),
  ]);
  const chosen = new Map<FileComparison, string>();
  let left = budget;
  for (const [file, text] of texts.sort((a, b) => a[1].length - b[1].length)) {
    if (!file.cutLines && surelyFits(text, left)) chosen.set(file, text);
    else if (files.length === 1) {
      const lines = fitting([text], share(left, 0.95));
      const rest = text.split("\n").length - lines.length + (file.cutLines ?? 0);
      chosen.set(file, [...lines, `[${counted(rest, "more line")}; ReadFiles shows the file as it is now]`].join("\n"));
    }
    left = spend(left, `${chosen.get(file) ?? ""}\n`);
  }
  return chosen;
}

async function fileLines(
  context: Context,
  work: ReviewedWork,
  path: string | undefined,
  budget: Budget,
): Promise<string[]> {
  const { workspace } = context.thread;
  const files: FileComparison[] = [];
  const withLines = new Set<FileComparison>();
  // No more lines than this can fit, so no more are kept.
  const mostLines = Math.min(budget.tokens, 20_000);
  let looked = 0;
  await forEachYielding(work.tracks, async (track) => {
    if (files.length >= MOST_FILES) return;
    context.signal.throwIfAborted();
    looked++;
    const whole = await comparisonOf({ context }, work, track);
    if (!whole) return;
    const file = cutTo(folded(whole, namedBy(path, whole)), mostLines);
    files.push(file);
    if (whole.added || whole.removed) withLines.add(file);
  });
  const headings = fitting(
    files.map((file) => fileLine(file, workspace)),
    share(budget, files.length > 1 ? 0.5 : 1),
  );
  const listed = files.slice(0, headings.length);
  const count = files.length + work.tracks.length - looked;
  const diffs = fittingDiffs(listed, share(spend(budget, headings.join("\n")), 0.9));
  const unshown = listed.filter((file) => withLines.has(file) && !diffs.get(file)).length;
  return [
    `files = ${count}`,
    ...listed.flatMap((file, index) => [headings[index] as string, diffs.get(file) || []].flat()),
    ...(count > listed.length ? [`[${counted(count - listed.length, "more file")}; path picks a folder]`] : []),
    ...(unshown ? [`[${counted(unshown, "diff")} left out; path shows a file's, or a folder's unsure ones]`] : []),
  ];
}

async function reviewText(context: Context, scope: FileScope): Promise<string> {
  const { path } = scope;
  const budget = share(context.budget, path ? 0.95 : OVERVIEW_SHARE);
  const work = reviewedWork({ context }, scope);
  const [held, changes] = [heldLines(context), changeLines(context, scope, share(budget, 0.3))];
  const gaps = gapLines(work, await unfinishedCommands({ context }, scope));
  if (changes.length === 1 && !work.tracks.length) {
    const where = path ? ` in ${brief(displayPath(path, context.thread.workspace), 200)}` : "";
    const when = scope.since || scope.sinceId ? " since then" : "";
    return [`This thread has changed nothing${where}${when}.`, ...gaps, ...changes, ...held].join("\n");
  }
  const advice = "EditFiles with an undo_id takes that change back, and with undo_later all since.";
  const end = [...gaps, ...(context.permissions.write.fileTools ? [advice] : []), ...held];
  const files = await fileLines(context, work, path, spend(budget, [...changes, ...end].join("\n")));
  return [...changes, ...files, ...end].join("\n");
}

/** Replies show paths relative to the workspace, while the other tools take them from the shell's folder. */
function pathMeant(context: Context, text: string): string {
  const { workspace, cwd } = context.thread;
  const [first, second] = [workspace, cwd].map((base) => reviewedPath(text, base)) as [string, string];
  const path = first === second || reviewedWork({ context }, { path: first }).tracks.length ? first : second;
  context.files.checkRead(path);
  // "Changed nothing" would mislead a model that meant a pattern.
  if (/[*?]/.test(text) && !statsOf(path) && !reviewedWork({ context }, { path }).tracks.length)
    throw new Refusal("path takes one file or folder, and no pattern. Give a folder, or leave path out.");
  return path;
}

export async function reviewReply(
  context: Context,
  since: string | undefined,
  path: string | undefined,
): Promise<Reply> {
  const { id: threadId, workspace } = context.thread;
  // A command is logged just after its reply.
  await new Promise(setImmediate);
  const scope = { ...sinceScope(since), threadId, path: path ? pathMeant(context, path) : undefined };
  const text = await reviewText(context, scope);
  const key = context.showsCards ? newCardKey(threadId) : undefined;
  return key ? { text, meta: { [CARD_META]: { key, threadId, workspace, scope } satisfies CardTicket } } : { text };
}
