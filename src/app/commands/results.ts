// Waits for a guardian's answer, and joins it with what the server knows of the commands in it.
import { existsSync } from "node:fs";
import { keepOutput } from "../../activity/outputs.ts";
import { DEFAULT_WAIT_SECONDS } from "../../runtime/settings.ts";
import { LOOKBEHIND } from "../../secrets/redact.ts";
import { canEnter } from "../../shell/client/directory.ts";
import type { PendingRequest } from "../../shell/client/link.ts";
import type { Delivery, Report, Wait } from "../../shell/protocol.ts";
import { tempDir, updateThread } from "../../threads/thread.ts";
import type { Context } from "../context.ts";
import { type CommandChanges, NO_CHANGES } from "./checkpoints.ts";
import { type CommandResult, collectCommand, recoverResults } from "./life.ts";
import { type ShellEvent, shellsOf } from "./shells.ts";
import { heldBack } from "./unread.ts";

export interface WaitOptions {
  waitSeconds?: number;
  /** A regular expression that ends the wait. */
  pattern?: string;
}

export type CommandReport = Report & Omit<CommandResult, "title">;

/** What the shell has to say. Its output stays unread until `deliver` is called and the reply has left. */
export interface ShellResult extends Pick<Delivery, "notices" | "person"> {
  kind: "result";
  /** Unread results of earlier commands, then the command that was asked about, if any has run. */
  reports: CommandReport[];
  cwd: string;
  cwdExists: boolean;
  events: ShellEvent[];
  /** `memo` comes back with the command's next output. */
  deliver(memo: unknown): void;
  /** Gives the output back, for a later call. */
  discard(): void;
}

/** The guardian has gone, and with it all unread output. `changes` are those of the thread's last command. */
export interface LostShells {
  kind: "lost";
  changes: CommandChanges;
}

export const waitMs = ({ settings }: Context, seconds: number = DEFAULT_WAIT_SECONDS): number =>
  1000 * Math.max(0, Math.min(seconds, settings.maxWaitSeconds));

/** The guardian sends more than can be shown, so that a secret at the edge of a cut is recognised. */
export function waitFor({ budget, thread, clientName }: Context, ms: number, pattern?: string): Wait {
  const characters = Math.ceil(budget.characters / 2) + LOOKBEHIND;
  // Gemini CLI drops a reply on Esc and sends no cancellation, so it must be able to ask for the output again.
  return { ms, pattern, characters, tempDir: tempDir(thread.id), repeatable: /gemini/i.test(clientName) };
}

/** Passes a cancellation on to the guardian, where an abandoned wait would otherwise swallow output. */
export async function awaitGuardian<Result>({ signal }: Context, pending: PendingRequest<Result>): Promise<Result> {
  const cancel = (): void => pending.settle(false);
  if (signal.aborted) cancel();
  signal.addEventListener("abort", cancel);
  try {
    return await pending.result;
  } finally {
    signal.removeEventListener("abort", cancel);
  }
}

export const lostShells = async (context: Context): Promise<LostShells> => ({
  kind: "lost",
  changes: await recoverResults(context, true),
});

/** Keeps the output for the owner. What the reply held back of a running command's comes with the next report. */
function keepDelivered({ thread, redactor }: Context, report: Report, memo: unknown): void {
  const { id: command, output, status, repeated } = report;
  if (repeated) return;
  const { before, held } = heldBack(report.memo);
  const kept = (text: string): string =>
    text.slice(0, text.length - (status === "exited" ? 0 : heldBack(memo).held.length));
  const ends = output.cut
    ? { head: held + output.head, tail: kept(output.cut.tail) }
    : { head: kept(held + output.head) };
  keepOutput({ ...ends, before, command, thread: thread.id, redactor, kind: status === "exited" ? "last" : "part" });
}

export async function resultOf(
  context: Context,
  pending: PendingRequest<unknown>,
  delivery: Delivery,
): Promise<ShellResult> {
  const { thread } = context;
  const { cwd = thread.cwd, notices, person } = delivery;
  const discard = (): void => pending.settle(false);
  const reports: CommandReport[] = [];
  try {
    context.signal.throwIfAborted();
    if (!delivery.reports.at(-1)?.background && cwd !== thread.cwd) updateThread(thread, { cwd });
    for (const report of delivery.reports) {
      reports.push({ ...report, changes: NO_CHANGES, ...(await collectCommand(context, report)) });
    }
  } catch (error) {
    discard();
    throw error;
  }
  function deliver(memo: unknown): void {
    context.onLeaving?.push(() => pending.leaving(memo));
    void context.delivered.then((arrived) => {
      pending.settle(arrived, memo);
      for (const report of arrived ? reports : []) keepDelivered(context, report, memo);
    });
  }
  const [events, cwdExists] = [shellsOf(thread).events.splice(0), existsSync(cwd) || canEnter(cwd)];
  return { kind: "result", reports, cwd, cwdExists, notices, person, events, deliver, discard };
}
