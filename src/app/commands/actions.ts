// What can be done to a command that has been started: wait for it, type into it, kill it, or look at its screen.
import { Refusal } from "../../runtime/refusal.ts";
import { confinementKey } from "../../sandbox/launch.ts";
import { type Link, LinkLost, type PendingRequest } from "../../shell/client/link.ts";
import type { Delivery, Methods, Wait } from "../../shell/protocol.ts";
import { lastDirectory } from "../../threads/shells.ts";
import { logActivity } from "../activity.ts";
import { requireApproval } from "../approvals.ts";
import type { Context } from "../context.ts";
import { checkShellInput } from "../secrets.ts";
import type { CommandChanges } from "./checkpoints.ts";
import { recoverResults } from "./life.ts";
import { typingReasons } from "./plan.ts";
import {
  awaitGuardian,
  type LostShells,
  lostShells,
  resultOf,
  type ShellResult,
  type WaitOptions,
  waitFor,
  waitMs,
} from "./results.ts";
import { existingLink, prepareShell, shellsOf } from "./shells.ts";

/** A check that states no wait gives the unread output of a background command after this long, since a server never ends. */
const GLANCE_MS = 500;

export type ShellAction =
  | { kind: "watch" | "kill" | "screen" | "screenshot" }
  /** `pieces` are Latin-1 for the bytes to type. `text` is the same input as the checks read it. */
  | { kind: "type"; pieces: string[]; text: string };

export type ScreenResult = { kind: "screen" } & Methods["screen"]["result"];

/** The thread has no guardian. If it had one, `changes` are those of its last command. */
export interface NoShells {
  kind: "none";
  ended: boolean;
  cwd: string;
  changes: CommandChanges;
}

async function withoutShells(context: Context, needsCommand: boolean): Promise<NoShells> {
  const last = lastDirectory(context.thread);
  const changes = await recoverResults(context, !needsCommand);
  if (!needsCommand) return { kind: "none", ended: Boolean(last), cwd: last ?? context.thread.cwd, changes };
  const cause = last ? "The thread's shells have ended, and their unread output with them." : "No command is running.";
  throw new Refusal(`${cause} Use command to start one.`);
}

async function authorizeTyping(context: Context, text: string): Promise<void> {
  checkShellInput(context, text);
  const reasons = await typingReasons(context, text);
  await requireApproval(context, { action: "type this into the running command", subject: text, reasons });
}

function request(
  context: Context,
  link: Link,
  action: ShellAction,
  target: { background?: string; wait: Wait },
): PendingRequest<Delivery> {
  if (action.kind !== "type") return link.open(action.kind === "kill" ? "kill" : "watch", target);
  // What was typed is not logged, since it may be the answer to a password prompt.
  logActivity(context, { kind: "input", text: `${action.pieces.join("").length} bytes`, outcome: "sent" });
  return link.open("type", { ...target, pieces: action.pieces, confinement: confinementKey(context.permissions) });
}

/** `background` is the id of the background command to act on, in place of the main shell's. */
export async function actOnShell(
  context: Context,
  action: ShellAction,
  { background, waitSeconds, pattern }: WaitOptions & { background?: string },
): Promise<ShellResult | ScreenResult | LostShells | NoShells> {
  const call = shellsOf(context.thread).calls.join();
  try {
    await call.turn;
    if (action.kind === "type" && action.text) await authorizeTyping(context, action.text);
    const looks = action.kind === "screen" || action.kind === "screenshot";
    const link =
      (await existingLink(context.thread)) ??
      (looks && !background ? (await prepareShell(context, 0)).link : undefined);
    if (!link) return await withoutShells(context, Boolean(background) || action.kind === "type");
    context.signal.throwIfAborted();
    if (looks) {
      const pending = link.open("screen", { background, cells: action.kind === "screenshot" });
      call.leave();
      return { kind: "screen", ...(await awaitGuardian(context, pending)) };
    }
    const glances = action.kind === "watch" && background && waitSeconds === undefined && pattern === undefined;
    const wait = {
      ...waitFor(context, waitMs(context, waitSeconds), pattern),
      unreadMs: glances ? GLANCE_MS : undefined,
    };
    const pending = request(context, link, action, { background, wait });
    call.leave();
    return await resultOf(context, pending, await awaitGuardian(context, pending));
  } catch (error) {
    if (error instanceof LinkLost) return await lostShells(context);
    throw error;
  } finally {
    call.leave();
  }
}
