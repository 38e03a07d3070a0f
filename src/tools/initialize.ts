import * as z from "zod";
import { MODE_NAMES } from "../policy/mode.ts";
import { isRecord, unquoted } from "./arguments.ts";
import { defineTool, threadIdField } from "./tool.ts";

const names = z.array(z.string()).optional();

const schema = z.object({
  any_workspace_path: z
    .string()
    .optional()
    .describe("The project's folder, made if missing. Omit if the user named none"),
  initial_files_to_read: names,
  mode_name: z.enum(MODE_NAMES).optional().describe("wcgw (default): no limits. architect: read only"),
  allowed_globs: names.describe("For code_writer: files it may write. Default all"),
  allowed_commands: names.describe("For code_writer: command prefixes. Default all"),
  task_id_to_resume: z.string().optional().describe("An id given to ContextSave"),
  type: z
    .enum(["first_call", "user_asked_mode_change", "reset_shell", "user_asked_change_workspace"])
    .default("first_call")
    .describe("All but first_call keep the thread and restart its shell"),
  thread_id: threadIdField,
});

export type InitializeArguments = z.output<typeof schema>;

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
  schema,
  reshape,
  annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  run: async (args, call) => (await import("./initialize-thread.ts")).initializeThread(args, call),
});
