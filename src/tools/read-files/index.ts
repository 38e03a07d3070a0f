import * as z from "zod";
import { defineTool } from "../tool.ts";

export const readFiles = defineTool({
  name: "ReadFiles",
  description:
    "Read text files of any size as numbered lines. A path may end in :10-40, :10-, :-40, #symbol or #Class.method. " +
    "Ask for all the files you need in one call. Editing a file needs a read first.",
  capability: "read",
  fields: {
    file_paths: z.array(z.string()).min(1),
    encoding: z.string().optional().describe("If not UTF-8, e.g. latin1"),
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
  tokens: 24_000,
  reshape: (raw) => ({ ...raw, file_paths: raw.file_paths ?? raw.file_path }),
  handle: async (context, { file_paths, encoding }) =>
    (await import("./reply.ts")).readPaths(context, file_paths, encoding),
});
