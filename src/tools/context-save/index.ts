import * as z from "zod";
import { counted } from "../../text/wording.ts";
import { defineTool } from "../tool.ts";

const fields = {
  id: z.string().trim().min(1).max(200).describe("A short name; reusing one replaces that task"),
  description: z.string().describe("Goal, the user's instructions, progress, next steps"),
  project_root_path: z.string().optional().describe("Default: the workspace"),
  relevant_file_globs: z.array(z.string()).max(1000).default([]),
};

export const contextSave = defineTool({
  name: "ContextSave",
  description:
    "Saves a task, with git's status and diff and the files given, for a new chat to resume with Initialize.",
  capability: "save",
  fields,
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: true, openWorldHint: false },
  async handle(context, { id, description, project_root_path: root, relevant_file_globs: globs }) {
    const { saveTask } = await import("../../app/threads/tasks.ts");
    const saved = await saveTask(context, { id, description, root, globs: globs.filter(Boolean) });
    const holds = `The task holds ${counted(saved.fileCount, "file")}${saved.replaced ? ", and replaces the earlier one" : ""}.`;
    const resume = `Resume it with task_id_to_resume ${JSON.stringify(id)}.`;
    return { text: [`saved = ${saved.path}`, `${holds} ${resume}`, ...saved.warnings].join("\n") };
  },
});
