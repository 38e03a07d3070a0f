import { realpathSync } from "node:fs";
import * as z from "zod";
import { createThread, tempDir } from "../thread/thread.ts";
import { defaultWorkspace, useThread } from "./threads.ts";
import { defineTool, threadIdField } from "./tool.ts";

export const initialize = defineTool({
  name: "Initialize",
  description: "Opens a thread on a workspace.",
  schema: z.object({ any_workspace_path: z.string().optional(), thread_id: threadIdField }),
  annotations: { destructiveHint: false, openWorldHint: false },
  async run(args, call) {
    const workspace = realpathSync(args.any_workspace_path ?? (await defaultWorkspace(call)));
    const thread = useThread(call, createThread(call.principal.name, workspace, call.principal.ceiling.mode));
    return { text: `thread_id=${thread.id}\nworkspace_root = ${workspace}\ntemp_dir = ${tempDir(thread.id)}` };
  },
});
