// Words what a shell had to say as a reply: the output, a `---` line, notices, and the facts.
import { withBudget, withCwd } from "../../app/calls.ts";
import type { NoShells } from "../../app/commands/actions.ts";
import type { CommandChanges } from "../../app/commands/checkpoints.ts";
import { endingsDuring } from "../../app/commands/endings.ts";
import type { CommandReport, LostShells, ShellResult } from "../../app/commands/results.ts";
import type { ShellEvent } from "../../app/commands/shells.ts";
import type { Context } from "../../app/context.ts";
import { type Report, type ShellNotice, UNSURE_OUTPUT } from "../../shell/protocol.ts";
import { type Budget, share, spend, surelyFits } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import { tempDir } from "../../threads/thread.ts";
import { caveatText, UNSURE_BECAUSE } from "../../undo/wording.ts";
import type { Reply } from "../tool.ts";
import { citedRows, crashRows, readableCitations } from "./citations.ts";
import { conflictRows, namesConflicts } from "./conflicts.ts";
import { withRelativeFrames } from "./noise.ts";
import { fitsWhole, type ShownOutput, showOutput } from "./output.ts";
import { sandboxNotices } from "./sandbox-notices.ts";

/** A check that passed has answered its question, so output longer than the first of these is cut to the second. */
const PASSED_CHECK_TOKENS = 1000;
const PASSED_SUMMARY_TOKENS = 250;
/** The part of a failed command's reply that is kept free for the source lines that it cites. */
const CITED_SHARE = 0.15;
const STATUS = { exited: "process exited", running: "still running", waiting: "waiting for input" };
const WITHOUT_RC = "so the shell was started without rc files. belay doctor tells the user more.";
const NOTICES: Record<ShellNotice, string> = {
  "person-moved": "The person changed the shell's directory.",
  "job-left":
    "What an & job prints between commands shows only in screen. To keep it all, use is_background instead of &.",
  "rc-asked": `An rc file stopped to ask something, ${WITHOUT_RC}`,
  "rc-hung": `An rc file did not finish in time, ${WITHOUT_RC}`,
  "rc-exited": `An rc file ended the shell, ${WITHOUT_RC}`,
  "reply-unsure": `A server ended as its reply left. If that is missing, its output is in $BELAY_TEMP_DIR/${UNSURE_OUTPUT}.`,
  "shell-replaced": "The shell had to be replaced; its functions and unexported variables are gone.",
};

/** How zsh rejects `${!name}`, `${name^^}`, `read -a`, `export -f`, `mapfile` and their like. Bash words its errors otherwise. */
const BASH_ONLY =
  /^(?:script|\(anon\))(?::\w+)?:\d+: (?:bad substitution|bad option|invalid option|-p: no coprocess|command not found: (?:mapfile|readarray|shopt)$)/m;

function describeEvent(event: ShellEvent, threadId: string): string {
  switch (event.kind) {
    case "restarted":
      return "The thread's shells had ended. This is a new shell in the last directory, without their variables.";
    case "no-screen":
      return `--screen needs GNU screen, which is not installed. The user can run: belay attach ${threadId}`;
    case "moved":
      return `${event.from} ${event.exists ? "cannot be entered" : "no longer exists"}, so the new shell started in ${event.to}.`;
  }
}

function noticesOf(report: Report): (string | false | undefined)[] {
  const { output, shellEnded, neverRan, repeated, background, leftJobApart } = report;
  const ended = !repeated && shellEnded && !background;
  return [
    output.binary && "The output holds bytes that are not UTF-8 text (binary, or another encoding): use xxd or iconv.",
    output.droppedBytes ? "The output passed the limit of 64 MiB, so only its head and tail were kept." : undefined,
    BASH_ONLY.test(output.head) && "This shell is zsh. Run what only bash has in bash -c '…' or bash <<'EOF'.",
    output.screen && "This is the screen of a full-screen program.",
    neverRan &&
      (output.head ? "The command did not run." : "The shell ended before it ran the command. Send it again."),
    leftJobApart &&
      "Its & job ran in a shell of its own, so $! and %1 will not name it. Use its pid, or is_background.",
    ended && "The shell ended. The next command gets a new one with the same directory and exported variables.",
  ];
}

const lines = (parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n");
const trimmed = (text: string): string => (text.endsWith("\n") ? text.slice(0, -1) : text);

export function facts(report: Report | undefined, cwd: string): string {
  return lines([
    `status = ${STATUS[report?.status ?? "exited"]}`,
    report?.exitCode !== undefined && `exit code = ${report.exitCode}`,
    `cwd = ${cwd}`,
    report?.background && `bg_command_id = ${report.background}`,
  ]);
}

const fullOutput = (file: string | undefined): string | undefined => file && `full output = ${file}`;

async function earlierResult(context: Context, report: CommandReport): Promise<string> {
  const { thread, redactor, budget } = context;
  const shown = await showOutput(report, redactor, budget, tempDir(thread.id));
  return lines([
    `[earlier command \`${brief(redactor.redact(report.text), 60)}\` ended]`,
    trimmed(shown.text),
    ...noticesOf(report),
    ...sandboxNotices(context, report, thread.cwd),
    ...changeNotices(report.changes),
    `exit code = ${report.exitCode}`,
    fullOutput(shown.file),
    ...changeFields(report.changes, "undo_id"),
  ]);
}

/** A failed command's output, and the source lines that it cites, which together keep to the context's budget. */
async function showFailure(context: Context, report: CommandReport): Promise<[ShownOutput, string]> {
  const { thread, redactor, budget } = context;
  const show = (room: Budget): Promise<ShownOutput> => showOutput(report, redactor, room, tempDir(thread.id));
  const printed = `${report.output.head}\n${report.output.cut?.tail ?? ""}`;
  const isShort = !report.output.cut && surelyFits(printed, share(budget, 1 - 2 * CITED_SHARE));
  const reserves = !isShort && (namesConflicts(printed) || readableCitations(context, report.text, printed).length > 0);
  const shown = await show(reserves ? share(budget, 1 - CITED_SHARE) : budget);
  const { text } = shown;
  const forRows = withBudget(context, reserves ? share(budget, CITED_SHARE) : share(spend(budget, text), 0.5));
  const rows = namesConflicts(text)
    ? await conflictRows(forRows, text)
    : await citedRows(forRows, readableCitations(context, report.text, text), text);
  // A file's text must stay exact, and a background shell's directory is not the one that the model's paths start from.
  const isExact = report.writesNothing || report.background;
  return [isExact ? shown : { ...shown, text: withRelativeFrames(text, thread.cwd) }, rows];
}

async function showPassedCheck({ thread, redactor, budget }: Context, report: CommandReport): Promise<ShownOutput> {
  const upTo = (tokens: number): Budget => share(budget, Math.min(1, tokens / budget.tokens));
  const isShort = !report.output.cut && (await fitsWhole(report.output.head, upTo(PASSED_CHECK_TOKENS)));
  return showOutput(report, redactor, isShort ? budget : upTo(PASSED_SUMMARY_TOKENS), tempDir(thread.id));
}

async function showResult(context: Context, report: CommandReport, label: UndoLabel): Promise<[ShownOutput, string]> {
  if (report.exitCode) return showFailure(context, report);
  if (label === "verify_undo_id" && report.exitCode === 0) return [await showPassedCheck(context, report), ""];
  return [await showOutput(report, context.redactor, context.budget, tempDir(context.thread.id)), ""];
}

async function compose(context: Context, result: ShellResult, label: UndoLabel): Promise<[string, ShownOutput]> {
  const { thread, budget } = context;
  const { cwd, reports } = result;
  const report = reports.at(-1);
  const before: string[] = [];
  for (const earlier of reports.slice(0, -1)) {
    before.push(await earlierResult(withBudget(context, share(budget, 0.4 / (reports.length - 1))), earlier));
  }
  if (before.length) before.push("[this command]");

  const notices = lines([
    ...result.events.map((event) => describeEvent(event, thread.id)),
    ...result.notices.map((notice) => NOTICES[notice]),
    ...(report ? noticesOf(report) : ["No command is running."]),
    result.person && "The person is running a command of their own in this shell.",
    !result.cwdExists && "The shell's directory no longer exists: cd to one that does.",
    ...(report ? [...sandboxNotices(context, report, cwd), ...changeNotices(report.changes)] : []),
  ]);
  const [status, changes] = [facts(report, cwd), report ? changeFields(report.changes, label) : []];
  const left = spend(budget, lines([...before, "\n---", notices, status, fullOutput(tempDir(thread.id)), ...changes]));

  const inShell = withCwd(context, cwd);
  const [shown, rows]: [ShownOutput, string] = report
    ? await showResult(withBudget(inShell, left), report, label)
    : [{ text: "" }, ""];

  const output = shown.text && !shown.text.endsWith("\n") ? `${shown.text}\n` : shown.text;
  const endings = report && !report.background ? await endingsDuring(context, report) : [];
  const crash = endings.length > 0 && (await crashRows(withBudget(inShell, spend(left, output + rows)), endings));
  const trailer = lines(["---", notices, rows, crash, status, fullOutput(shown.file), ...changes]);
  return [[...before, output + trailer].join("\n"), shown];
}

export async function shellReply(
  context: Context,
  result: ShellResult | LostShells | NoShells,
  label: UndoLabel = "undo_id",
): Promise<Reply> {
  if (result.kind === "lost") {
    const cause =
      "The thread's shells were ended during this call, so its result is unknown. " +
      "The next command starts a new shell in the last directory; check what was done before you repeat it.";
    const text = lines([cause, ...changeNotices(result.changes), ...changeFields(result.changes, label)]);
    return { text, isError: true };
  }
  if (result.kind === "none") {
    const { ended, cwd, changes } = result;
    const cause = ended
      ? "The thread's shells have ended, and their unread output with them."
      : "No command is running.";
    const text = lines([
      "---",
      cause,
      ...changeNotices(changes),
      facts(undefined, cwd),
      ...changeFields(changes, label),
    ]);
    return { text };
  }
  try {
    const [text, { memo }] = await compose(context, result, label);
    result.deliver(memo);
    return { text };
  } catch (error) {
    result.discard();
    throw error;
  }
}

export type UndoLabel = "undo_id" | "verify_undo_id";

/** Whole sentences, which come before the status. */
function changeNotices({ caveats, workspace, undoId, unsure }: CommandChanges): string[] {
  const doubt = unsure && `These changes are unsure: ${UNSURE_BECAUSE[unsure]}, so they may include a person's.`;
  return [...caveats.map((caveat) => caveatText(caveat, workspace, undoId)), ...(doubt ? [doubt] : [])];
}

/** The `name = value` lines that end the reply. */
function changeFields({ changed, git, undoId }: CommandChanges, label: UndoLabel): string[] {
  const fields = { changed, git, [label]: undoId };
  return Object.entries(fields).flatMap(([name, value]) => (value ? `${name} = ${value}` : []));
}
