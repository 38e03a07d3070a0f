import * as z from "zod";
import { MODE_NAMES } from "../../policy/mode.ts";
import { isRecord } from "../../runtime/collections.ts";
import { unquoted } from "../arguments.ts";
import { defineTool } from "../tool.ts";

const names = z.array(z.string()).optional();

const fields = {
  any_workspace_path: z
    .string()
    .optional()
    .describe("The project's folder, made if missing. Omit if the user named none"),
  initial_files_to_read: names,
  mode_name: z.enum(MODE_NAMES).optional().describe("wcgw (default): full access. architect: read only"),
  allowed_globs: names.describe("For code_writer: files it may write. Default all"),
  allowed_commands: names.describe("For code_writer: command prefixes. Default all"),
  task_id_to_resume: z.string().optional().describe("An id given to ContextSave"),
  type: z
    .enum(["first_call", "user_asked_mode_change", "reset_shell", "user_asked_change_workspace"])
    .default("first_call")
    .describe("All but first_call keep the thread and restart its shell"),
};

/** Older prompts nest the two lists. */
function reshape(raw: Record<string, unknown>): Record<string, unknown> {
  const nested = unquoted(raw.code_writer_config);
  if (!isRecord(nested)) return raw;
  const either = (name: string): unknown => {
    const outer = unquoted(raw[name]);
    return outer && !(Array.isArray(outer) && !outer.length) ? raw[name] : (nested[name] ?? raw[name]);
  };
  return { ...raw, allowed_globs: either("allowed_globs"), allowed_commands: either("allowed_commands") };
}

export const initialize = defineTool({
  name: "Initialize",
  description:
    "Call first in each chat. Gives the thread_id to pass to every tool, the workspace's git state and tree, " +
    "and the user's instructions. Change mode only if the user asks.",
  capability: "thread",
  fields,
  reshape,
  annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  async handle(call, params) {
    const { type, any_workspace_path: path, task_id_to_resume: taskId, thread_id: threadId } = params;
    const mode = { name: params.mode_name, globs: params.allowed_globs, commands: params.allowed_commands };
    const files = params.initial_files_to_read?.filter(Boolean) ?? [];
    // The trial takes as long as all the rest, so it starts first.
    if (!call.settings.unprotected) void (await import("../../sandbox/support.ts")).tryNetEarly();
    const { openedReply, restartedReply } = await import("./reply.ts");
    if (type === "first_call") return openedReply(call, { path, mode, taskId }, files);
    const toDefault = type === "user_asked_change_workspace";
    const change = { threadId, path, toDefault, mode: type === "user_asked_mode_change" ? mode : undefined };
    return restartedReply(call, change, files, Boolean(taskId));
  },
});
