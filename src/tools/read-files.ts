import * as z from "zod";
import { Refusal } from "../runtime/refusal.ts";
import { defineTool, threadIdField } from "./tool.ts";

export const readFiles = defineTool({
  name: "ReadFiles",
  description: "Not available.",
  schema: z.object({ thread_id: threadIdField }),
  annotations: {},
  async run() {
    throw new Refusal("ReadFiles is not available in this build.");
  },
});
