// Words a guardian's answer as a reply: the output, a `---` line, notices, and the facts.
import { existsSync } from "node:fs";
import { Refusal } from "../runtime/refusal.ts";
import { LOOKBEHIND } from "../secrets/redact.ts";
import { canEnter } from "../shell/client/directory.ts";
import { LinkLost, type Pending } from "../shell/client/link.ts";
import { type Delivery, type Notice, type Report, UNSURE_OUTPUT, type Wait } from "../shell/protocol.ts";
import { share, spend } from "../text/budget.ts";
import { brief } from "../text/strings.ts";
import { type Thread, tempDir, updateThread } from "../threads/thread.ts";
import type { CommandChanges } from "../undo/checkpoints.ts";
import { redactorFor } from "./guard-secrets.ts";
import { citedRows } from "./shell-citations.ts";
import { takeNotices } from "./shell-link.ts";
import { type Shown, showOutput } from "./shell-output.ts";
import { changesFor } from "./shell-tracking.ts";
import type { Call, Reply } from "./tool.ts";

export type UndoLabel = "undo_id" | "verify_undo_id";

/** A check that passed has answered its question, so a long list of passes is cut. */
const PASSED_CHECK_TOKENS = 1000;
const STATUS = { exited: "process exited", running: "still running", waiting: "waiting for input" };
const WITHOUT_RC = "so the shell was started without rc files. belay doctor tells the user more.";
const NOTICES: Record<Notice, string> = {
  "person-moved": "The person changed the shell's directory.",
  "job-left":
    "What an & job prints between commands shows only in screen. To keep it all, use is_background instead of &.",
  "rc-asked": `An rc file stopped to ask something, ${WITHOUT_RC}`,
  "rc-hung": `An rc file did not finish in time, ${WITHOUT_RC}`,
  "rc-exited": `An rc file ended the shell, ${WITHOUT_RC}`,
  "reply-unsure": `A server ended as its reply left. If that is missing, its output is in $BELAY_TEMP_DIR/${UNSURE_OUTPUT}.`,
  "shell-replaced": "The shell had to be replaced; its functions and unexported variables are gone.",
};

/** The guardian sends more than can be shown, so that a secret at the edge of a cut is recognised. */
export function waitFor(call: Call, thread: Thread, ms: number, pattern?: string): Wait {
  const characters = Math.ceil(call.budget.characters / 2) + LOOKBEHIND;
  return { ms, pattern, characters, tempDir: tempDir(thread.id) };
}

/** Passes a cancel on to the guardian, where an abandoned wait would otherwise swallow output. */
export async function awaitAnswer<Result>(call: Call, pending: Pending<Result>): Promise<Result> {
  const cancel = (): void => pending.settle(false);
  if (call.signal.aborted) cancel();
  call.signal.addEventListener("abort", cancel);
  try {
    return await pending.result;
  } catch (error) {
    if (!(error instanceof LinkLost)) throw error;
    throw new Refusal(
      "The thread's shells were ended during this call, so its result is unknown. " +
        "The next command starts a new shell in the last directory; check what was done before you repeat it.",
    );
  } finally {
    call.signal.removeEventListener("abort", cancel);
  }
}

function noticesOf({ output, shellEnded, neverRan, repeated, background }: Report): (string | false | undefined)[] {
  const ended = !repeated && shellEnded && !background;
  return [
    output.binary && "The output holds bytes that are not UTF-8 text (binary, or another encoding): use xxd or iconv.",
    output.droppedBytes ? "The output passed the limit of 64 MiB, so only its head and tail were kept." : undefined,
    output.screen && "This is the screen of a full-screen program.",
    neverRan && "The shell ended before it ran the command. Send it again.",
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

function leftovers({ file }: Pick<Shown, "file">, { changed, undoId }: CommandChanges, label: UndoLabel): string {
  return lines([file && `full output = ${file}`, changed && `changed = ${changed}`, undoId && `${label} = ${undoId}`]);
}

async function earlierResult(call: Call, thread: Thread, report: Report): Promise<string> {
  const redactor = redactorFor(call);
  const changes = await changesFor(call, thread, report);
  const shown = await showOutput(report, redactor, call.budget, tempDir(thread.id));
  const label = `[earlier command \`${brief(redactor.redact(report.text), 60)}\` ended]`;
  const end = [...noticesOf(report), ...changes.notices, `exit code = ${report.exitCode}`];
  return lines([label, trimmed(shown.text), ...end, leftovers(shown, changes, "undo_id")]);
}

async function compose(call: Call, thread: Thread, delivery: Delivery, label: UndoLabel): Promise<[string, Shown]> {
  const { cwd = thread.cwd, reports } = delivery;
  const report = reports.at(-1);
  if (!report?.background && cwd !== thread.cwd) updateThread(thread, { cwd });
  const before: string[] = [];
  for (const earlier of reports.slice(0, -1)) {
    before.push(
      await earlierResult({ ...call, budget: share(call.budget, 0.4 / (reports.length - 1)) }, thread, earlier),
    );
  }
  if (before.length) before.push("[this command]");
  const changes = report ? await changesFor(call, thread, report) : { notices: [] };
  const notices = lines([
    ...takeNotices(thread),
    ...delivery.notices.map((notice) => NOTICES[notice]),
    ...(report ? noticesOf(report) : ["No command is running."]),
    delivery.person && "The person is running a command of their own in this shell.",
    !existsSync(cwd) && !canEnter(cwd) && "The shell's directory no longer exists: cd to one that does.",
    ...changes.notices,
  ]);
  const status = facts(report, cwd);
  const left = spend(
    call.budget,
    lines([...before, "\n---", notices, status, leftovers({ file: tempDir(thread.id) }, changes, label)]),
  );
  const passed = label === "verify_undo_id" && report?.exitCode === 0;
  const room = passed ? share(left, Math.min(1, PASSED_CHECK_TOKENS / left.tokens)) : left;
  const shown = report ? await showOutput(report, redactorFor(call), room, tempDir(thread.id)) : { text: "" };
  const failed = report?.exitCode && shown.text;
  const rows = failed
    ? await citedRows(
        { ...call, budget: share(spend(left, shown.text), 0.5) },
        { ...thread, cwd },
        report.text,
        shown.text,
      )
    : "";
  const output = shown.text && !shown.text.endsWith("\n") ? `${shown.text}\n` : shown.text;
  const trailer = lines(["---", notices, rows, status, leftovers(shown, changes, label)]);
  return [[...before, output + trailer].join("\n"), shown];
}

/** The output counts as read only once the reply has left. */
export async function replyWith(
  call: Call,
  thread: Thread,
  pending: Pending<unknown>,
  delivery: Delivery,
  label: UndoLabel = "undo_id",
): Promise<Reply> {
  try {
    if (call.signal.aborted) throw new Refusal("The call was cancelled.");
    const [text, { memo }] = await compose(call, thread, delivery, label);
    call.onLeaving?.push(() => pending.leaving(memo));
    void call.delivered.then((arrived) => pending.settle(arrived, memo));
    return { text };
  } catch (error) {
    pending.settle(false);
    throw error;
  }
}
