// A command's life, from the moment that it may run until the model knows how it ended.
//
//   begin    The server that sends it takes the checkpoint, and from then on owns the command.
//   end      When the guardian says that it has ended, or itself goes away, the owner records what it changed, writes
//            its one log entry, and stores the result.
//   collect  Any server that delivers its last output adds that result. If the owner has died, this one takes over.
import { rmdirSync } from "node:fs";
import { isRunning } from "../../runtime/processes.ts";
import { resource } from "../../runtime/resources.ts";
import { waitAtMost } from "../../runtime/timeout.ts";
import type { Report } from "../../shell/protocol.ts";
import { brief } from "../../text/strings.ts";
import { findResult, openResults, saveResult } from "../../threads/events.ts";
import { REFRESH_WAIT_MS } from "../../undo/waits.ts";
import { type Actor, logActivity } from "../activity.ts";
import type { Context } from "../context.ts";
import { postNotice, withdrawNotice } from "../notices.ts";
import { learnVariables } from "../secrets.ts";
import {
  beginCheckpoint,
  type CheckpointRequest,
  type CommandChanges,
  type CommandCover,
  cancelCheckpoint,
  changeNews,
  endCheckpoint,
  finishAbandonedCommands,
  NO_CHANGES,
  newCommandId,
} from "./checkpoints.ts";
import { coverJobs } from "./jobs.ts";
import type { CommandPlan } from "./plan.ts";
import { forgetRunLaterFiles, type RevertedFile, revertRunLaterFiles, saveRunLaterFiles } from "./run-later.ts";
import { keepUnread } from "./unread.ts";

/** How long a live owner may take to record a command before another server stops waiting for it. */
const OWNER_WAIT_MS = 30_000;

export interface CommandResult {
  /** The start of the command, with secrets hidden. */
  title: string;
  changes: CommandChanges;
  /** Git hooks and MCP configs that it changed in a restricted mode, and that were put back. */
  reverted?: RevertedFile[];
  /** It ran without the safety net. */
  withoutNet?: boolean;
  /** Its script plainly changes no file. */
  writesNothing?: boolean;
}

interface OwnedCommand {
  id: string;
  text: string;
  /** The part of the call's context that is still needed after the call. */
  owner: Actor & Pick<Context, "settings">;
  plan?: CommandPlan;
  loggedAsRunning?: boolean;
  /** Set when it ends. */
  result?: Promise<CommandResult>;
}

/** The commands that this server began, until their results are stored. */
const owned = resource(() => new Map<string, OwnedCommand>());

const ownerOf = ({ thread, redactor, settings }: Context): OwnedCommand["owner"] => ({ thread, redactor, settings });

function checkpointRequest(
  text: string,
  { folders, save, writesNothing, keepsSettings }: CommandPlan,
): CheckpointRequest {
  return { text, folders: folders.length ? folders : undefined, named: save, readOnly: writesNothing, keepsSettings };
}

/**
 * Await this just before the command is sent to the guardian. Gives its id, which names this process as its owner, and
 * how far undo could save what it will change.
 */
export async function beginCommand(
  context: Context,
  text: string,
  plan: CommandPlan,
  background: boolean,
): Promise<{ id: string; cover: CommandCover }> {
  const { thread, permissions } = context;
  const id = newCommandId();
  const cover = await beginCheckpoint(context, id, { ...checkpointRequest(text, plan), background });
  if (permissions.write.programs?.length && !plan.writesNothing) saveRunLaterFiles(thread, id);
  owned.get().set(id, { id, text, plan, owner: ownerOf(context) });
  return { id, cover };
}

/** For a command that was begun and then not sent. It leaves no trace. */
export async function cancelCommand({ settings, thread }: Context, id: string): Promise<void> {
  removeUnusedFolders(owned.get().get(id)?.plan);
  owned.get().delete(id);
  forgetRunLaterFiles(thread, id);
  await cancelCheckpoint(settings, id);
}

/** Removes the folders that were made for the command, if it has put nothing in them. */
function removeUnusedFolders(plan: CommandPlan | undefined): void {
  for (const folder of plan?.makeFolders ?? []) {
    try {
      rmdirSync(folder);
    } catch {
      // It is not empty, or was never made.
    }
  }
}

async function recordEnd(
  { id, text, plan, owner, loggedAsRunning }: OwnedCommand,
  outcome: string,
  jobGroups: number[] = [],
): Promise<CommandResult> {
  // A failed `git clone` would have left no folder. A script with `mkdir` would have, even if it failed later.
  if (outcome !== "exit 0" && !/\bmkdir\b/.test(text)) removeUnusedFolders(plan);
  // Before the checkpoint ends, so that undo sees neither the change nor its reversal.
  const reverted = plan?.writesNothing ? [] : await revertRunLaterFiles(owner.thread, id);
  if (plan && jobGroups.length) await coverJobs(owner, checkpointRequest(text, plan), jobGroups);
  const changes = await endCheckpoint(owner.settings, id);
  const title = brief(owner.redactor.redact(text.slice(0, 1000)), 60);
  const result = { title, changes, reverted, withoutNet: plan?.withoutNet, writesNothing: plan?.writesNothing };
  // After the reply, which needs neither of these.
  setImmediate(() => {
    logActivity(owner, { kind: "command", text, outcome, undoId: changes.undoId, commandId: id });
    if (loggedAsRunning) void keepUnread(owner, id);
    for (const { path } of reverted)
      logActivity(owner, { kind: "refusal", text: path, outcome: "its change was reverted" });
    if (!findResult(id)) saveResult({ id, thread: owner.thread.id, told: false, result });
    owned.get().delete(id);
  });
  return result;
}

/** `outcome` is for the log. Does nothing for a command that another server owns, or that has ended already. */
export function endCommand(id: string, outcome: string, jobGroups?: number[]): Promise<CommandResult> | undefined {
  const command = owned.get().get(id);
  if (!command) return undefined;
  command.result ??= recordEnd(command, outcome, jobGroups);
  return command.result;
}

/** The result counts as told once the call's reply has left. */
function markTold({ thread, delivered }: Context, id: string, result: CommandResult): void {
  void delivered.then((arrived) => arrived && saveResult({ id, thread: thread.id, told: true, result }));
}

function isOwnerAlive(id: string): boolean {
  const pid = Number(/^(\d+)-/.exec(id)?.[1]);
  return pid !== process.pid && isRunning(pid);
}

async function resultOfOther(context: Context, report: Report, outcome: string): Promise<CommandResult> {
  const { id, text } = report;
  for (const deadline = Date.now() + OWNER_WAIT_MS; ; await Bun.sleep(5)) {
    // Asked first, so that an owner which stores the result and then exits is not taken for one that died without.
    const waiting = isOwnerAlive(id) && Date.now() < deadline;
    const stored = findResult<CommandResult>(id);
    if (stored) return stored.result;
    if (!waiting) return recordEnd({ id, text, owner: ownerOf(context) }, outcome);
    context.signal.throwIfAborted();
  }
}

/** For a command whose changes take long to find, as in a huge folder. Gives what stands for its result meanwhile. */
function tellLater({ thread }: Context, id: string, recording: Promise<CommandResult>): CommandResult {
  function tell(result: CommandResult): void {
    const { title, changes, reverted = [] } = result;
    const putBack = reverted.length ? ` This mode put back ${reverted.map(({ path }) => path).join(", ")}.` : "";
    postNotice(thread.id, id, `\`${title}\` ${changeNews(changes)}${putBack}`);
    saveResult({ id, thread: thread.id, told: true, result });
  }
  recording.then(tell).catch(console.error);
  const text = "Undo is still recording what this command changed. A later notice gives its undo_id.";
  return { title: "", changes: { ...NO_CHANGES, caveats: [{ kind: "text", text }] } };
}

/** The result of the reported command. Nothing while it still runs. */
export async function collectCommand(context: Context, report: Report): Promise<CommandResult | undefined> {
  learnVariables(context, report.text);
  const command = owned.get().get(report.id);
  if (report.status !== "exited") {
    if (command && !command.loggedAsRunning) {
      logActivity(context, { kind: "command", text: command.text, outcome: "still running", commandId: report.id });
      command.loggedAsRunning = true;
    }
    return undefined;
  }
  // A client can drop a reply without saying so, so asking again gives the changes again.
  if (report.repeated && !command) return findResult<CommandResult>(report.id)?.result;
  const outcome = `exit ${report.exitCode}`;
  const recording = endCommand(report.id, outcome, report.jobGroups);
  const result = await (recording ? waitAtMost(REFRESH_WAIT_MS, recording) : resultOfOther(context, report, outcome));
  if (report.background) withdrawNotice(context.thread.id, report.background);
  if (result === "late") return tellLater(context, report.id, recording as Promise<CommandResult>);
  markTold(context, report.id, result);
  return result;
}

/** The thread's guardian is gone, and so are its commands. Resolves when their results are stored. */
export async function endCommandsOf(threadId: string): Promise<void> {
  const commands = [...owned.get().values()].filter(({ owner }) => owner.thread.id === threadId);
  await Promise.all(commands.map(({ id }) => endCommand(id, "ended with its shell")));
  await new Promise(setImmediate);
}

/**
 * For a thread whose guardian is gone, which can no longer deliver any result. Gives the latest one, and posts a notice
 * for each that changed files and that the model has not been given. `told` leaves the latest to the caller.
 */
export async function recoverResults(context: Context, latestIsTold: boolean): Promise<CommandChanges> {
  const { thread } = context;
  await endCommandsOf(thread.id);
  if (context.settings.checkpoints) await finishAbandonedCommands(thread.id);
  const stored = openResults<CommandResult>(thread.id);
  const latest = stored.at(-1);
  for (const entry of stored.filter(({ told }) => !told)) {
    const { title, changes } = entry.result;
    if (changes.undoId && !(latestIsTold && entry === latest)) {
      postNotice(thread.id, entry.id, `The output of \`${title}\` was lost with its shell. It ${changeNews(changes)}`);
    }
    saveResult({ ...entry, told: true });
  }
  return latest?.result.changes ?? NO_CHANGES;
}
