import * as z from "zod";
import { defineTool, threadIdField } from "./tool.ts";

const schema = z.object({
  id: z.string().trim().min(1).max(200).describe("A short name; reusing one replaces that task"),
  description: z.string().describe("Goal, the user's instructions, progress, next steps"),
  project_root_path: z.string().optional().describe("Default: the workspace"),
  relevant_file_globs: z.array(z.string()).max(1000).default([]),
  thread_id: threadIdField,
});

export type ContextSaveArguments = z.output<typeof schema>;

export const contextSave = defineTool({
  name: "ContextSave",
  description:
    "Saves a task, with git's status and diff and the files given, for a new chat to resume with Initialize.",
  schema,
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  run: async (args, call) => (await import("./context-save-task.ts")).saveTask(args, call),
});
