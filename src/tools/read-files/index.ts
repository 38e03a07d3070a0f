import * as z from "zod";
import { lazy } from "../../runtime/resources.ts";
import { defineTool } from "../tool.ts";

const reply = lazy(() => import("./reply.ts"));

/** Models also send the arguments of their own client's read tool: one path, and a range in fields of its own. */
function reshape(raw: Record<string, unknown>): Record<string, unknown> {
  const given = raw.file_paths ?? raw.file_path ?? raw.paths ?? raw.path;
  const [path, another] = [given].flat();
  const first = Math.max(1, Number(raw.start_line ?? raw.offset ?? 1));
  const last = Number(raw.end_line ?? (raw.limit ? first + Number(raw.limit) - 1 : 0));
  const hasRange = (first > 1 || last > 0) && typeof path === "string" && !another && !/#|:[\d-]+$|^\[/.test(path);
  return { ...raw, file_paths: hasRange ? `${path}:${first}-${last > 0 ? last : ""}` : given };
}

export const readFiles = defineTool({
  name: "ReadFiles",
  description:
    "Read text files of any size, PDF, Office, EPUB and notebooks as numbered lines. A path may end in :10-40, :10-, " +
    ":-40, :last20, #symbol, #Class.method, #Heading, #key.path, #Sheet or #3-5 (pages, slides, cells). " +
    "Ask for all the files you need in one call.",
  capability: "read",
  fields: {
    file_paths: z.array(z.string()).min(1),
    encoding: z.string().optional().describe("If not UTF-8, e.g. latin1"),
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
  tokens: 24_000,
  reshape,
  handle: async (context, { file_paths, encoding }) => (await reply()).readPaths(context, file_paths, encoding),
});
