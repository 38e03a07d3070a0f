import { isRecord } from "../../runtime/collections.ts";
import { lazy } from "../../runtime/resources.ts";
import { unquoted } from "../arguments.ts";
import { defineTool } from "../tool.ts";
import { fields } from "./fields.ts";

/** Every call waits on this one promise, so they reach the shell in the order in which they came. */
const handler = lazy(() => import("./handle.ts"));

export const bashCommand = defineTool({
  name: "BashCommand",
  description:
    "Runs a command in the thread's persistent terminal (cwd and variables last), or acts on the running one. " +
    "One action per call. Returns as soon as the command exits, asks for input or matches wait_for, " +
    "so never sleep or poll. File changes are listed, with an undo_id. A failure comes with the source lines or merge conflicts that it names.",
  capability: "command",
  fields,
  unlisted: ["type", "wait_for_turn"],
  annotations: { destructiveHint: true, openWorldHint: true },
  reshape({ action_json, ...outer }) {
    const nested = unquoted(action_json);
    const given = Object.entries(isRecord(nested) ? nested : {}).filter(([, value]) => value !== null);
    return { ...outer, ...Object.fromEntries(given.filter(([name, value]) => value !== "" || !(name in outer))) };
  },
  handle: async (context, params) => (await handler()).handle(context, params),
});
