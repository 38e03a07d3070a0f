// A command's life, from the moment that it may run until the model knows how it ended.
//
//   begin    The server that sends it takes the checkpoint, and from then on owns the command.
//   end      When the guardian says that it has ended, or itself goes away, the owner records what it changed, writes
//            its one log entry, and stores the result.
//   collect  Any server that delivers its last output adds that result. If the owner has died, this one takes over.
import { randomId } from "../../runtime/ids.ts";
import { codeOf } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import type { Report } from "../../shell/protocol.ts";
import { brief } from "../../text/strings.ts";
import { findResult, openResults, saveResult } from "../../threads/events.ts";
import { type Actor, logActivity } from "../activity.ts";
import type { Context } from "../context.ts";
import { postNotice, withdrawNotice } from "../notices.ts";
import {
  beginCheckpoint,
  type CommandChanges,
  endCheckpoint,
  finishAbandonedCommands,
  NO_CHANGES,
} from "./checkpoints.ts";

/** How long a live owner may take to record a command before another server stops waiting for it. */
const OWNER_WAIT_MS = 30_000;

export interface CommandResult {
  /** The start of the command, with secrets hidden. */
  title: string;
  changes: CommandChanges;
}

interface OwnedCommand {
  id: string;
  text: string;
  /** The part of the call's context that is still needed after the call. */
  owner: Actor & Pick<Context, "settings">;
  /** No call was waiting for all of its run. */
  outlasted: boolean;
  loggedAsRunning?: boolean;
  /** Set when it ends. */
  result?: Promise<CommandResult>;
}

/** The commands that this server began, until their results are stored. */
const owned = resource(() => new Map<string, OwnedCommand>());

const ownerOf = ({ thread, redactor, settings }: Context): OwnedCommand["owner"] => ({ thread, redactor, settings });

/** Await this just before the command is sent to the guardian. Gives its id, which names this process as its owner. */
export async function beginCommand(context: Context, text: string, background: boolean): Promise<string> {
  const id = `${process.pid}-${randomId(12)}`;
  await beginCheckpoint(context, id, { text, background });
  owned.get().set(id, { id, text, owner: ownerOf(context), outlasted: background });
  return id;
}

async function record({ id, text, owner }: OwnedCommand, outcome: string): Promise<CommandResult> {
  const changes = await endCheckpoint(owner.settings, id);
  const result = { title: brief(owner.redactor.redact(text.slice(0, 1000)), 60), changes };
  // After the reply, which needs neither of these.
  setImmediate(() => {
    logActivity(owner, { kind: "command", text, outcome, undoId: changes.undoId });
    if (!findResult(id)) saveResult({ id, thread: owner.thread.id, told: false, result });
    owned.get().delete(id);
  });
  return result;
}

/** `outcome` is for the log. Does nothing for a command that another server owns, or that has ended already. */
export function endCommand(id: string, outcome: string, unattended = false): Promise<CommandResult> | undefined {
  const command = owned.get().get(id);
  if (!command) return undefined;
  command.outlasted ||= unattended;
  command.result ??= record(command, outcome);
  return command.result;
}

/** The result counts as told once the call's reply has left. */
export function markTold({ thread, delivered }: Context, id: string, result: CommandResult): void {
  void delivered.then((arrived) => arrived && saveResult({ id, thread: thread.id, told: true, result }));
}

function isOwnerAlive(id: string): boolean {
  const pid = Number(/^(\d+)-/.exec(id)?.[1]);
  if (!pid || pid === process.pid) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

async function resultOfOther(context: Context, report: Report, outcome: string): Promise<CommandResult> {
  const { id, text } = report;
  for (const deadline = Date.now() + OWNER_WAIT_MS; ; await Bun.sleep(5)) {
    // Asked first, so that an owner which stores the result and then exits is not taken for one that died without.
    const waiting = isOwnerAlive(id) && Date.now() < deadline;
    const stored = findResult<CommandResult>(id);
    if (stored) return stored.result;
    if (!waiting) return record({ id, text, owner: ownerOf(context), outlasted: true }, outcome);
    context.signal.throwIfAborted();
  }
}

/** What the reported command changed. Nothing while it still runs. */
export async function collectCommand(context: Context, report: Report): Promise<CommandChanges> {
  const command = owned.get().get(report.id);
  if (report.status !== "exited") {
    if (command && !command.loggedAsRunning) {
      logActivity(context, { kind: "command", text: command.text, outcome: "still running" });
      Object.assign(command, { outlasted: true, loggedAsRunning: true });
    }
    return NO_CHANGES;
  }
  // A client can drop a reply without saying so, so asking again gives the changes again.
  if (report.repeated && !command) return findResult<CommandResult>(report.id)?.result.changes ?? NO_CHANGES;
  const outcome = `exit ${report.exitCode}`;
  const result = await (endCommand(report.id, outcome) ?? resultOfOther(context, report, outcome));
  if (report.background) withdrawNotice(context.thread.id, report.background);
  markTold(context, report.id, result);
  return result.changes;
}

/** The thread's guardian is gone, and so are its commands. Resolves when their results are stored. */
export async function endCommandsOf(threadId: string): Promise<void> {
  const commands = [...owned.get().values()].filter(({ owner }) => owner.thread.id === threadId);
  await Promise.all(commands.map(({ id }) => endCommand(id, "ended with its shell", true)));
  await new Promise(setImmediate);
}

/**
 * For a thread whose guardian is gone, which can no longer deliver any result. Gives the latest one, and posts a notice
 * for each that changed files and that the model has not been given. `told` leaves the latest to the caller.
 */
export async function recoverResults(context: Context, latestIsTold: boolean): Promise<CommandChanges> {
  const { thread } = context;
  await endCommandsOf(thread.id);
  if (context.settings.checkpoints) await finishAbandonedCommands();
  const stored = openResults<CommandResult>(thread.id);
  const latest = stored.at(-1);
  for (const entry of stored.filter(({ told }) => !told)) {
    const { title, changes } = entry.result;
    if (changes.undoId && !(latestIsTold && entry === latest)) {
      const what = `The output of \`${title}\` was lost with its shell. It changed ${changes.changed ? `files: ${changes.changed}` : `git: ${changes.git}`}.`;
      postNotice(thread.id, entry.id, `${what} Its undo_id is ${changes.undoId}.`);
    }
    saveResult({ ...entry, told: true });
  }
  return latest?.result.changes ?? NO_CHANGES;
}
