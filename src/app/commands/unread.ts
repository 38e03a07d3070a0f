// The output that a guardian still holds for the model. Looking at it here does not count as reading it.
import { keepOutput, type OutputPiece } from "../../activity/outputs.ts";
import { withLink } from "../../shell/client/guardians.ts";
import type { Actor } from "../activity.ts";

const SILENCE_MS = 1000;

/** The start of a line that a reply kept back, since it may begin a secret, and the text before that. */
export const heldBack = (memo: unknown): { before: string; held: string } => ({
  before: "",
  held: "",
  ...(memo ?? {}),
});

/** Nothing if the guardian is gone, is too old to answer, or no longer has the command. */
export async function unreadOutput(
  threadId: string,
  id: string,
): Promise<Pick<OutputPiece, "before" | "head" | "tail"> | undefined> {
  const unread = await withLink(threadId, (link) => link.ask("unread", { id }), SILENCE_MS).catch(() => undefined);
  if (unread?.head === undefined) return undefined;
  const { before, held } = heldBack(unread.memo);
  return { before, head: held + unread.head, tail: unread.tail };
}

/** For a command that ended after its call, since the model may never ask for the rest. */
export async function keepUnread({ thread, redactor }: Actor, command: string): Promise<void> {
  const unread = await unreadOutput(thread.id, command);
  if (unread) keepOutput({ ...unread, command, thread: thread.id, redactor, kind: "unread" });
}
