// wcgw's three editing tools, each one entry of EditFiles under another name.
import * as z from "zod";
import { opensWithBlock } from "../files/edit/blocks.ts";
import type { Entry } from "../files/edit/request.ts";
import { threadFor } from "./threads.ts";
import { type Call, defineTool, type Reply, type Tool, threadIdField } from "./tool.ts";

const annotations = { destructiveHint: true, openWorldHint: false };

const BLOCKS = `Each search must match one place in the original text:
<<<<<<< SEARCH
old lines
=======
new lines
>>>>>>> REPLACE`;

async function editOne(call: Call, threadId: string | undefined, entry: Entry): Promise<Reply> {
  const { makeEdits } = await import("./editing.ts");
  return makeEdits(call, await threadFor(call, threadId), [entry]);
}

const writeIfEmpty = defineTool({
  name: "WriteIfEmpty",
  description: "Write a new or empty file, making its folders.",
  schema: z.object({ file_path: z.string(), file_content: z.string(), thread_id: threadIdField }),
  annotations: { ...annotations, destructiveHint: false },
  run: ({ file_path, file_content, thread_id }, call) =>
    editOne(call, thread_id, { file_path, mode: "create", content: file_content }),
});

const fileEdit = defineTool({
  name: "FileEdit",
  description: `Edit a file that you have read, with one or more blocks. ${BLOCKS}`,
  schema: z.object({
    file_path: z.string(),
    file_edit_using_search_replace_blocks: z.string(),
    thread_id: threadIdField,
  }),
  annotations,
  run: ({ file_path, file_edit_using_search_replace_blocks: content, thread_id }, call) =>
    editOne(call, thread_id, { file_path, mode: "search_replace", content }),
});

const fileWriteOrEdit = defineTool({
  name: "FileWriteOrEdit",
  description:
    "Write or edit a file; read an existing one first. " +
    "With percentage_to_change from 1 to 50, send blocks as for FileEdit; otherwise the whole text.",
  schema: z.object({
    file_path: z.string(),
    percentage_to_change: z.number().optional(),
    text_or_search_replace_blocks: z.string(),
    thread_id: threadIdField,
  }),
  annotations,
  run({ file_path, percentage_to_change: percentage = 100, text_or_search_replace_blocks: content, thread_id }, call) {
    const blocks = (percentage > 0 && percentage <= 50) || opensWithBlock(content);
    return editOne(call, thread_id, { file_path, mode: blocks ? "search_replace" : "replace", content });
  },
});

export const wcgwEditors: Tool[] = [writeIfEmpty, fileEdit, fileWriteOrEdit];
