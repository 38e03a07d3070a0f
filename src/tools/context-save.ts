import * as z from "zod";
import { Refusal } from "../runtime/refusal.ts";
import { defineTool, threadIdField } from "./tool.ts";

export const contextSave = defineTool({
  name: "ContextSave",
  description: "Not available.",
  schema: z.object({ thread_id: threadIdField }),
  annotations: {},
  async run() {
    throw new Refusal("ContextSave is not available in this build.");
  },
});
