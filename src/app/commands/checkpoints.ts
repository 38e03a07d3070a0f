// Tells undo when a command begins and ends. Undo's code is loaded only if checkpoints are on.
import { record } from "../../activity/log.ts";
import { randomId } from "../../runtime/ids.ts";
import { lazy, resource } from "../../runtime/resources.ts";
import type { Settings } from "../../runtime/settings.ts";
import { liveGuardians } from "../../shell/client/guardians.ts";
import { brief } from "../../text/strings.ts";
import { startingPlace } from "../../threads/variables.ts";
import type { CommandCover, CommandStart, NamedPath, RecordedChanges } from "../../undo/checkpoints.ts";
import { caveatText, summaryText } from "../../undo/wording.ts";
import type { Context } from "../context.ts";
import { postNotice, SUMMARY_IN_NOTICE, withdrawNotice } from "../notices.ts";

export type { CommandCover, NamedPath };

export interface CommandChanges extends RecordedChanges {
  /** The summary in words. */
  changed?: string;
}

export interface CheckpointRequest
  extends Pick<CommandStart, "background" | "folders" | "named" | "readOnly" | "keepsSettings"> {
  text: string;
}

export type CheckpointOwner = Pick<Context, "settings" | "thread" | "redactor">;

export const NO_CHANGES: CommandChanges = { workspace: "/", summary: [], caveats: [] };

const TITLE_LENGTH = 200;
/** How often a dead server's command that still runs is asked about. */
const ABANDONED_CHECK_MS = 5000;

const engine = lazy(() => import("../../undo/checkpoints.ts"));
const abandoned = resource(() => ({ checkedAt: 0 }));

async function engineFor({ undoBytes }: Settings): ReturnType<typeof engine> {
  const loaded = await engine();
  loaded.setStoreLimit(undoBytes);
  return loaded;
}

const worded = (changes: RecordedChanges): CommandChanges => ({
  ...changes,
  changed: summaryText(changes.summary, changes.workspace) || undefined,
});

/** For a notice: completes a sentence about a command with what it changed, and adds the undo id and the caveats. */
export function changeNews({ changed, git, undoId, caveats, workspace }: CommandChanges): string {
  const what = brief(changed ? `files: ${changed}` : `git: ${git}`, SUMMARY_IN_NOTICE);
  const news = undoId ? `changed ${what}. Its undo_id is ${undoId}.` : "made no change that undo has recorded.";
  return [news, ...caveats.map((caveat) => caveatText(caveat, workspace, undoId))].join(" ");
}

/** It names this process, so that another server can tell whether the command's owner is alive. */
export const newCommandId = (): string => `${process.pid}-${randomId(12)}`;

/** Starts a covered folder's first snapshot in the background. */
export async function watchWorkspace({ settings, thread }: Context, folder = thread.workspace): Promise<void> {
  if (settings.checkpoints) (await engineFor(settings)).prepareCheckpoints(folder);
}

async function logLostCommand(thread: string, undoId: string): Promise<void> {
  const change = (await import("../../undo/history/history.ts")).findChange(undoId);
  if (!change) return;
  record({
    thread,
    principal: change.principal,
    kind: "command",
    text: change.title,
    outcome: "ended with its shell",
    undoId,
  });
}

/**
 * Records the commands that have ended since their server died, and tells their threads the ids. Never rejects.
 * `lostThread` is one whose guardian has died, though it may have a new one by now.
 */
export async function finishAbandonedCommands(lostThread?: string): Promise<void> {
  const { abandonedCommands, finishTracking } = await engine();
  const commands = abandonedCommands();
  if (!commands.length) return;
  abandoned.get().checkedAt = Date.now();
  const guardians = await liveGuardians((id) => commands.some(({ threadId }) => threadId === id)).catch(
    () => undefined,
  );
  for (const { commandId, threadId } of guardians ? commands : []) {
    if (guardians?.get(threadId)?.jobs.some(({ id }) => id === commandId)) continue;
    const changes = worded(await finishTracking(commandId));
    const { undoId } = changes;
    if (undoId) postNotice(threadId, commandId, `A command outlived its server, and ${changeNews(changes)}`);
    // While the guardian lives, the server that collects the output writes the entry, with the exit code.
    if (undoId && (threadId === lostThread || !guardians?.has(threadId))) await logLostCommand(threadId, undoId);
  }
}

/** Await this just before the command starts. What changed until then is not the command's doing. Never rejects. */
export async function beginCheckpoint(
  { settings, thread, redactor }: CheckpointOwner,
  commandId: string,
  { text, ...request }: CheckpointRequest,
): Promise<CommandCover> {
  if (!settings.checkpoints) {
    const unsaved = (request.named ?? []).map(({ path, destroys }) => ({
      path,
      destroys,
      reason: "checkpoints off" as const,
    }));
    return { complete: false, unsaved };
  }
  const { startTracking } = await engineFor(settings);
  if (Date.now() - abandoned.get().checkedAt > ABANDONED_CHECK_MS) await finishAbandonedCommands();
  const title = brief(redactor.redact(text.slice(0, 16_384)), TITLE_LENGTH);
  const { workspace, principal, id: threadId } = thread;
  const place = request.keepsSettings ? startingPlace(thread) : undefined;
  return startTracking({ workspace, principal, threadId, commandId, command: text, title, place, ...request });
}

/** For a command that was begun, and then held or refused. It leaves no trace. */
export async function cancelCheckpoint(settings: Settings, commandId: string): Promise<void> {
  if (settings.checkpoints) await (await engine()).cancelTracking(commandId);
}

/** Records what the command changed. It may have been begun by a server that has since died. Never rejects. */
export async function endCheckpoint(settings: Settings, commandId: string): Promise<CommandChanges> {
  if (!settings.checkpoints) return NO_CHANGES;
  const changes = await (await engineFor(settings)).finishTracking(commandId);
  // The caller gives the model the id, so a notice that `finishAbandonedCommands` left would only repeat it.
  if (changes.recoveredFor) withdrawNotice(changes.recoveredFor, commandId);
  return worded(changes);
}
