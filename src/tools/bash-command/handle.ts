// Works out which one action a call to BashCommand means, and does it.
import { actOnShell, type ShellAction } from "../../app/commands/actions.ts";
import { runCommand, runInBackground } from "../../app/commands/run.ts";
import type { Context } from "../../app/context.ts";
import { messageOf, Refusal } from "../../runtime/refusal.ts";
import { keyBytes } from "../../shell/client/keys.ts";
import type { Reply } from "../tool.ts";
import { ACTIONS, type BashParams } from "./fields.ts";
import { shellReply } from "./reply.ts";
import { screenReply } from "./screen.ts";

const MAX_TYPED_BYTES = 1 << 20;

/** Some models fill every field, with `false` and `""` for those that they do not mean. */
function chosenActions(args: BashParams): (typeof ACTIONS)[number][] {
  const given = ACTIONS.filter((name) => (Array.isArray(args[name]) ? args[name].length : args[name]));
  const named = args.type === "wait_for_turn" || (!args.type && args.wait_for_turn) ? "status_check" : args.type;
  if (named && (given.includes(named) || !given.length)) return [named];
  if (given.length) return given.length > 1 ? given.filter((name) => name !== "status_check") : given;
  if (args.send_text === "" && args.command === undefined) return ["send_text"];
  const waits = args.bg_command_id || args.wait_for || args.wait_for_seconds !== undefined;
  return waits && args.command === undefined ? ["status_check"] : [];
}

/** Text, then bytes, then named keys. Keys that follow text take the place of its Enter. */
function typing(args: BashParams, actions: string[]): ShellAction {
  const text = actions.includes("send_text") ? (args.send_text ?? "") : "";
  const bytes = Buffer.from(actions.includes("send_ascii") ? (args.send_ascii ?? []) : []);
  const keys = actions.includes("send_specials") ? (args.send_specials ?? []).map(keyBytes) : [];
  const enter = actions.includes("send_text") && (args.submit ?? actions.length === 1) && !keys.includes("\r");
  const pieces = [Buffer.from(text).toString("latin1"), bytes.toString("latin1"), ...keys, enter ? "\r" : ""].filter(
    Boolean,
  );
  if (!pieces.length) throw new Refusal(`${actions[0]} is empty. Give what to type.`);
  if (pieces.join("").length > MAX_TYPED_BYTES) throw new Refusal("Typed input is limited to 1 MiB. Put it in a file.");
  return { kind: "type", pieces, text: text + bytes.toString() };
}

function checkedPattern(source: string | undefined): string | undefined {
  // JavaScript spells the usual "ignore case" prefix as a group.
  const pattern = source?.replace(/^\(\?i\)([\s\S]*)/, "(?i:$1)");
  try {
    return pattern ? new RegExp(pattern, "m").source : undefined;
  } catch (error) {
    throw new Refusal(`wait_for: ${messageOf(error)}. Escape special characters with a backslash.`);
  }
}

export async function handle(context: Context, args: BashParams): Promise<Reply> {
  const actions = chosenActions(args);
  const [action] = actions;
  const types = actions.every((name) => name.startsWith("send_"));
  if (!action || (actions.length > 1 && !types)) {
    const cause = action ? `${actions.join(" and ")} cannot go in one call` : "No action was given";
    throw new Refusal(`${cause}. Give one of ${ACTIONS.join(", ")}.`);
  }
  const options = { waitSeconds: args.wait_for_seconds, pattern: checkedPattern(args.wait_for) };

  if (action !== "command") {
    const kind = action === "status_check" ? "watch" : (action as "kill" | "screen" | "screenshot");
    const target = { ...options, background: args.bg_command_id };
    const result = await actOnShell(context, types ? typing(args, actions) : { kind }, target);
    return result.kind === "screen" ? screenReply(context, result, kind === "screenshot") : shellReply(context, result);
  }
  if (!args.command) throw new Refusal("command is empty. Give the script to run.");
  if (args.bg_command_id && !args.is_background) {
    throw new Refusal(
      "A background shell runs one command. Use send_text to type into it, or leave bg_command_id out.",
    );
  }
  const run = args.is_background ? runInBackground : runCommand;
  return shellReply(
    context,
    await run(context, { text: args.command, writes: args.writes, unprotected: args.unprotected, ...options }),
  );
}
