import * as z from "zod";
import { defineTool } from "../tool.ts";

export const review = defineTool({
  name: "Review",
  description: "This thread's changes with their undo ids, each file's net diff, and calls that wait for approval.",
  capability: "read",
  fields: {
    since: z.string().optional().describe("An undo_id, or an age such as 30m"),
    path: z.string().optional().describe("File or folder"),
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
  handle: async (context, { since, path }) => (await import("./reply.ts")).reviewReply(context, since, path),
});
