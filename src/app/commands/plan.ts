// Decides, before a command runs, whether it may, and whether a person must agree first.
import { Refusal } from "../../runtime/refusal.ts";
import { loggedRefusal } from "../activity.ts";
import { CONFIRM_ALL } from "../approvals.ts";
import type { Context } from "../context.ts";
import { checkPlaceholders } from "../secrets.ts";

const MAX_COMMAND_BYTES = 1 << 20;

export interface CommandRequest {
  /** The script. */
  text: string;
}

export interface CommandPlan {
  /** Why a person must agree first. Empty for most commands. */
  holdReasons: string[];
}

/** The refusals that need no shell, and so come before the command waits for one. */
export function checkText(context: Context, text: string): void {
  if (context.permissions.commands.allowed === "none") {
    throw new Refusal("The operator does not allow commands here. Leave the command out.");
  }
  if (text.length > MAX_COMMAND_BYTES / 3 && Buffer.byteLength(text) > MAX_COMMAND_BYTES) {
    throw new Refusal("The command is over the limit of 1 MiB. Write it to a file with EditFiles, then run the file.");
  }
  if (text.includes("\0")) throw new Refusal("A shell cannot take a NUL character. Write it as printf '\\0'.");
  checkPlaceholders(context, text);
}

/** Why `--confirm` holds this text. `typed` says that it is input for a running command. */
export async function confirmReasons({ permissions }: Context, text: string, typed: boolean): Promise<string[]> {
  if (permissions.confirm === "off") return [];
  const risk = await (await import("../../policy/risks.ts")).riskOf(text, typed);
  return risk ? [risk] : permissions.confirm === "all" ? [CONFIRM_ALL] : [];
}

/** Throws if the command may not run. Its relative paths are judged from `context.thread.cwd`. */
export async function planCommand(context: Context, { text }: CommandRequest): Promise<CommandPlan> {
  const { permissions, thread } = context;
  checkText(context, text);
  if (permissions.restricted) {
    const { scriptObjection } = await import("../../policy/command-check.ts");
    const objection = await scriptObjection(text, thread.cwd, permissions);
    if (objection) throw loggedRefusal(context, text, `${objection} Nothing was run.`);
  }
  return { holdReasons: await confirmReasons(context, text, false) };
}
