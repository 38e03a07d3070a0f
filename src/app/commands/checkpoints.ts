// The bridge from a command's life to undo. The engine is loaded only if checkpoints are on.
import { lazy } from "../../runtime/resources.ts";
import type { Settings } from "../../runtime/settings.ts";
import type { CommandChanges } from "../../undo/checkpoints.ts";
import type { Context } from "../context.ts";

export type { CommandChanges };

export const NO_CHANGES: CommandChanges = { notices: [] };

const engine = lazy(() => import("../../undo/checkpoints.ts"));

/** Starts the workspace's first snapshot in the background. */
export async function watchWorkspace({ settings, thread }: Context): Promise<void> {
  if (settings.checkpoints) (await engine()).prepareCheckpoints(thread.workspace);
}

/** Await this just before the command starts. What changed until then is not the command's doing. */
export async function beginCheckpoint({ settings, thread }: Context, commandId: string, text: string): Promise<void> {
  if (!settings.checkpoints) return;
  const { workspace, principal } = thread;
  await (await engine()).beginCommand({ workspace, principal, threadId: thread.id, commandId, command: text });
}

/**
 * Records what the command changed. It may have been begun by a server that has since died. `outlasted` says that no
 * call was waiting for all of its run. Never rejects.
 */
export async function endCheckpoint(
  settings: Settings,
  commandId: string,
  outlasted: boolean,
): Promise<CommandChanges> {
  if (!settings.checkpoints) return NO_CHANGES;
  const { endCommand, changesOf } = await engine();
  void endCommand(commandId, { outlasted });
  return changesOf(commandId);
}
