// Undo for what a command's `&` jobs change after the command itself has ended. They count as one background command.
import { isGroupAlive } from "../../runtime/processes.ts";
import { brief } from "../../text/strings.ts";
import { postNotice } from "../notices.ts";
import {
  beginCheckpoint,
  type CheckpointOwner,
  type CheckpointRequest,
  changeNews,
  endCheckpoint,
  newCommandId,
} from "./checkpoints.ts";

/** Nothing signals the end of another process's child. What a person changes until it is noticed counts as the job's. */
const POLL_MS = 100;

/** Await this before the command's own checkpoint ends, so that no change falls between the two. */
export async function coverJobs(owner: CheckpointOwner, request: CheckpointRequest, groups: number[]): Promise<void> {
  if (!owner.settings.checkpoints || request.readOnly) return;
  const id = newCommandId();
  await beginCheckpoint(owner, id, { ...request, background: true });
  const timer = setInterval(async () => {
    if (groups.some(isGroupAlive)) return;
    clearInterval(timer);
    const changes = await endCheckpoint(owner.settings, id);
    const job = `The & job of \`${brief(owner.redactor.redact(request.text.slice(0, 1000)), 40)}\``;
    const text = `${job} ended. It, or a person meanwhile, ${changeNews(changes)}`;
    if (changes.undoId) postNotice(owner.thread.id, id, text);
  }, POLL_MS).unref();
}
