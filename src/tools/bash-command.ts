import * as z from "zod";
import { messageOf, Refusal } from "../runtime/refusal.ts";
import { KEY_NAMES, keyBytes } from "../shell/client/keys.ts";
import { isRecord, unquoted } from "./arguments.ts";
import { DEFAULT_WAIT_SECONDS, runCommand, runInBackground } from "./run-command.ts";
import { type Action, act } from "./shell-actions.ts";
import { threadFor } from "./threads.ts";
import { defineTool, threadIdField } from "./tool.ts";

const MAX_TYPED_BYTES = 1 << 20;
const ACTIONS = [
  "command",
  "status_check",
  "send_text",
  "send_specials",
  "send_ascii",
  "screen",
  "screenshot",
  "kill",
] as const;

const schema = z.object({
  command: z.string().optional().describe("Any script, run as given"),
  is_background: z.boolean().optional().describe("Run command in its own shell, for servers and watchers"),
  status_check: z.boolean().optional().describe("Wait for more output"),
  send_text: z.string().optional().describe("Type into the running command, then Enter unless submit is false"),
  submit: z.boolean().optional(),
  send_specials: z.array(z.string()).optional().describe(KEY_NAMES),
  send_ascii: z.array(z.int().min(0).max(255)).optional().describe("Raw bytes"),
  screen: z.boolean().optional().describe("The terminal as text"),
  screenshot: z.boolean().optional(),
  kill: z.boolean().optional().describe("End the command and its children"),
  bg_command_id: z.string().optional().describe("Aim the action at this background command"),
  wait_for_seconds: z.number().optional().describe(`Longest wait, default ${DEFAULT_WAIT_SECONDS}; never kills`),
  wait_for: z.string().optional().describe("Regex: return once new output matches"),
  thread_id: threadIdField,
  type: z.enum([...ACTIONS, "wait_for_turn"]).optional(),
  wait_for_turn: z.boolean().optional(),
});

type Args = z.output<typeof schema>;

/** Some models fill every field, with `false` and `""` for those that they do not mean. */
function chosenActions(args: Args): (typeof ACTIONS)[number][] {
  const given = ACTIONS.filter((name) => (Array.isArray(args[name]) ? args[name].length : args[name]));
  const named = args.type === "wait_for_turn" || (!args.type && args.wait_for_turn) ? "status_check" : args.type;
  if (named && (given.includes(named) || !given.length)) return [named];
  if (given.length) return given.length > 1 ? given.filter((name) => name !== "status_check") : given;
  if (args.send_text === "" && args.command === undefined) return ["send_text"];
  const waits = args.bg_command_id || args.wait_for || args.wait_for_seconds !== undefined;
  return waits && args.command === undefined ? ["status_check"] : [];
}

/** Text, then bytes, then named keys. Keys that follow text take the place of its Enter. */
function typing(args: Args, actions: string[]): Action {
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

export const bashCommand = defineTool({
  name: "BashCommand",
  description:
    "Runs a command in the thread's persistent terminal (cwd and variables last), or acts on the running one. " +
    "One action per call. Returns as soon as the command exits, asks for input or matches wait_for, " +
    "so never sleep or poll. File changes come with an undo_id.",
  schema,
  unlisted: ["type", "wait_for_turn"],
  annotations: { destructiveHint: true, openWorldHint: true },
  reshape({ action_json, ...outer }) {
    const nested = unquoted(action_json);
    const given = Object.entries(isRecord(nested) ? nested : {}).filter(([, value]) => value !== null);
    return { ...outer, ...Object.fromEntries(given.filter(([name, value]) => value !== "" || !(name in outer))) };
  },
  async run(args, call) {
    const actions = chosenActions(args);
    const [action] = actions;
    const types = actions.every((name) => name.startsWith("send_"));
    if (!action || (actions.length > 1 && !types)) {
      const cause = action ? `${actions.join(" and ")} cannot go in one call` : "No action was given";
      throw new Refusal(`${cause}. Give one of ${ACTIONS.join(", ")}.`);
    }
    const options = { waitSeconds: args.wait_for_seconds, pattern: checkedPattern(args.wait_for) };
    const thread = await threadFor(call, args.thread_id);
    if (action !== "command") {
      const kind = action === "status_check" ? "watch" : (action as "kill" | "screen" | "screenshot");
      return act(call, thread, types ? typing(args, actions) : { kind }, {
        ...options,
        background: args.bg_command_id,
      });
    }
    if (!args.command) throw new Refusal("command is empty. Give the script to run.");
    if (args.bg_command_id && !args.is_background) {
      throw new Refusal(
        "A background shell runs one command. Use send_text to type into it, or leave bg_command_id out.",
      );
    }
    return (args.is_background ? runInBackground : runCommand)(call, thread, args.command, options);
  },
});
