// What can be done to a command that has been started: wait, type, look, kill.
import { Refusal } from "../runtime/refusal.ts";
import type { Link, Pending } from "../shell/client/link.ts";
import type { Delivery, Wait } from "../shell/protocol.ts";
import { lastDirectory } from "../threads/shells.ts";
import type { Thread } from "../threads/thread.ts";
import { guardTyped } from "./guard.ts";
import { logActivity } from "./guard-log.ts";
import { type CommandOptions, waitMs } from "./run-command.ts";
import { confinementOf, existingLink, prepareShell } from "./shell-link.ts";
import { enterGate } from "./shell-order.ts";
import { awaitAnswer, facts, replyWith, waitFor } from "./shell-reply.ts";
import { showScreen } from "./shell-screen.ts";
import type { Call, Reply } from "./tool.ts";

export type Action =
  | { kind: "watch" | "kill" | "screen" | "screenshot" }
  /** `pieces` are Latin-1 for the bytes; `text` is what the rules judge. */
  | { kind: "type"; pieces: string[]; text: string };

function withoutShells(thread: Thread, action: Action, background: string | undefined): Reply {
  const last = lastDirectory(thread);
  const cause = last ? "The thread's shells have ended, and their unread output with them." : "No command is running.";
  if (background || action.kind === "type") throw new Refusal(`${cause} Use command to start one.`);
  return { text: `---\n${cause}\n${facts(undefined, last ?? thread.cwd)}` };
}

function request(
  call: Call,
  thread: Thread,
  link: Link,
  action: Action,
  target: { background?: string; wait: Wait },
): Pending<Delivery> {
  if (action.kind !== "type") return link.open(action.kind === "kill" ? "kill" : "watch", target);
  // What was typed is not logged: it may be the answer to a password prompt.
  logActivity(call, thread, { kind: "input", text: `${action.pieces.join("").length} bytes`, outcome: "sent" });
  return link.open("type", { ...target, pieces: action.pieces, confinement: confinementOf(call, thread) });
}

export async function act(
  call: Call,
  thread: Thread,
  action: Action,
  { background, waitSeconds, pattern }: CommandOptions & { background?: string },
): Promise<Reply> {
  const gate = enterGate(thread.id);
  try {
    await gate.turn;
    if (action.kind === "type" && action.text) await guardTyped(call, thread, action.text);
    const looking = action.kind === "screen" || action.kind === "screenshot";
    const link =
      (await existingLink(thread)) ?? (looking && !background ? (await prepareShell(call, thread, 0)).link : undefined);
    if (!link) return withoutShells(thread, action, background);
    call.signal.throwIfAborted();
    if (looking) return showScreen(call, thread, link, background, action.kind === "screenshot");
    const wait = waitFor(call, thread, waitMs(call, waitSeconds), pattern);
    const pending = request(call, thread, link, action, { background, wait });
    gate.leave();
    return await replyWith(call, thread, pending, await awaitAnswer(call, pending));
  } finally {
    gate.leave();
  }
}
