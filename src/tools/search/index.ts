import * as z from "zod";
import { defineTool } from "../tool.ts";

/** Models also send the arguments of their own client's search tool. */
const reshape = (raw: Record<string, unknown>): Record<string, unknown> => ({
  ...raw,
  pattern: raw.pattern ?? raw.query ?? raw.regex,
  glob: raw.glob ?? raw.include,
  ignore_case: raw.ignore_case ?? raw["-i"] ?? raw.case_insensitive ?? (raw.case_sensitive === false || undefined),
  context: raw.context ?? raw["-C"] ?? raw["-A"] ?? raw["-B"],
});

export const search = defineTool({
  name: "Search",
  description:
    "Search files as ripgrep does: path:line: text rows, and counts if there are many. Without pattern, lists files.",
  capability: "read",
  fields: {
    pattern: z.string().optional().describe("Regex, within one line"),
    path: z.string().optional().describe("File, folder or glob. Default: the workspace"),
    literal: z.boolean().optional(),
    ignore_case: z.boolean().optional(),
    context: z.number().int().min(0).optional().describe("Lines around"),
    include_ignored: z.boolean().optional(),
    cursor: z.string().optional(),
    glob: z.string().optional(),
  },
  unlisted: ["glob"],
  annotations: { readOnlyHint: true, openWorldHint: false },
  reshape,
  async handle(context, params) {
    const { pattern: text, literal, ignore_case: ignoreCase, path, glob } = params;
    const pattern = text ? { text, literal, ignoreCase } : undefined;
    const query = {
      pattern,
      path,
      glob: glob || undefined,
      around: params.context ?? 0,
      includeIgnored: params.include_ignored,
    };
    return (await import("./reply.ts")).searchReply(context, query, params.cursor?.trim());
  },
});
