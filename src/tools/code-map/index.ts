import * as z from "zod";
import { defineTool } from "../tool.ts";

const fields = {
  operation: z
    .enum(["outline", "references", "callers", "callees", "definition", "implementations", "diagnostics"])
    .optional(),
  path: z.string().optional().describe("File, folder, glob, or file:line to pick a symbol. Default: the workspace"),
  name: z.string().optional().describe("Symbol or Owner.symbol"),
  query: z.string().optional().describe("Words that rank a folder's outline"),
  max_tokens: z.number().int().min(0).optional(),
  cursor: z.string().optional(),
};

export const codeMap = defineTool({
  name: "CodeMap",
  description:
    "Maps source code as it is on disk now. outline: a file's definitions with signatures and lines, or a folder's " +
    "most relevant ones. references, callers, callees: path:line rows, never in strings or comments; by type for " +
    "Owner.symbol or file:line, else by name. definition: with type and doc. diagnostics: type errors. " +
    "JS/TS, Python, Go, Rust, C/C++, Java, C#, Ruby, PHP, Lua, Elixir, Bash, Kotlin, Scala, Zig; outlines of Markdown, JSON, YAML, TOML.",
  capability: "read",
  fields,
  annotations: { readOnlyHint: true, openWorldHint: false },
  async handle(context, { max_tokens: maxTokens, ...query }) {
    const { mapReply } = await import("./reply.ts");
    return { text: await mapReply(context, { ...query, maxTokens }) };
  },
});
