import * as z from "zod";
import { threadFor } from "./threads.ts";
import { defineTool, threadIdField } from "./tool.ts";

export const readFiles = defineTool({
  name: "ReadFiles",
  description:
    "Read text files of any size as numbered lines. A path may end in :10-40, :10-, :-40, #symbol or #Class.method. " +
    "Ask for all the files you need in one call. Editing a file needs a read first.",
  schema: z.object({
    file_paths: z.array(z.string()).min(1),
    encoding: z.string().optional().describe("If not UTF-8, e.g. latin1"),
    thread_id: threadIdField,
  }),
  annotations: { readOnlyHint: true, openWorldHint: false },
  tokens: 24_000,
  reshape: (raw) => ({ ...raw, file_paths: raw.file_paths ?? raw.file_path }),
  async run(args, call) {
    const { readPaths } = await import("./reading.ts");
    return readPaths(call, await threadFor(call, args.thread_id), args.file_paths, args.encoding);
  },
});
