// wcgw's three editing tools, each one entry of EditFiles under another name.

import * as z from "zod";
import type { Context } from "../../app/context.ts";
import { opensWithBlock } from "../../files/edit/blocks.ts";
import type { EditEntry } from "../../files/edit/request.ts";
import { defineTool, type Reply, type Tool } from "../tool.ts";

const annotations = { destructiveHint: true, openWorldHint: false };

const BLOCKS = `Each search must match one place in the original text:
<<<<<<< SEARCH
old lines
=======
new lines
>>>>>>> REPLACE`;

async function editOne(context: Context, entry: EditEntry): Promise<Reply> {
  return (await import("../edit-files/reply.ts")).editReply(context, [entry]);
}

const writeIfEmpty = defineTool({
  name: "WriteIfEmpty",
  description: "Write a new or empty file, making its folders.",
  capability: "edit",
  family: "wcgw",
  fields: { file_path: z.string(), file_content: z.string() },
  annotations: { ...annotations, destructiveHint: false },
  handle: (context, { file_path, file_content }) =>
    editOne(context, { file_path, mode: "create", content: file_content }),
});

const fileEdit = defineTool({
  name: "FileEdit",
  description: `Edit a file that you have read, with one or more blocks. ${BLOCKS}`,
  capability: "edit",
  family: "wcgw",
  fields: {
    file_path: z.string(),
    file_edit_using_search_replace_blocks: z.string(),
  },
  annotations,
  handle: (context, { file_path, file_edit_using_search_replace_blocks: content }) =>
    editOne(context, { file_path, mode: "search_replace", content }),
});

const fileWriteOrEdit = defineTool({
  name: "FileWriteOrEdit",
  description:
    "Write or edit a file; read an existing one first. " +
    "With percentage_to_change from 1 to 50, send blocks as for FileEdit; otherwise the whole text.",
  capability: "edit",
  family: "wcgw",
  fields: {
    file_path: z.string(),
    percentage_to_change: z.number().optional(),
    text_or_search_replace_blocks: z.string(),
  },
  annotations,
  handle(context, { file_path, percentage_to_change: percentage = 100, text_or_search_replace_blocks: content }) {
    const blocks = (percentage > 0 && percentage <= 50) || opensWithBlock(content);
    return editOne(context, { file_path, mode: blocks ? "search_replace" : "replace", content });
  },
});

export const wcgwEditors: Tool[] = [writeIfEmpty, fileEdit, fileWriteOrEdit];
