import * as z from "zod";
import { isRecord } from "../../runtime/collections.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { unquoted } from "../arguments.ts";
import { defineTool } from "../tool.ts";
import { undoFields, undoReply } from "./undo.ts";

const MAX_ENTRIES = 200;

const patch = z.object({
  start_line: z.number().int().min(1),
  delete_lines: z.number().int().min(0),
  replacement: z.string(),
});

const entry = z.object({
  file_path: z.string(),
  mode: z.enum(["replace", "search_replace", "line_patch", "delete", "move", "rename"]).optional(),
  content: z.string().optional(),
  search: z.string().optional(),
  replace: z.string().optional(),
  replace_all: z.boolean().optional(),
  expected_revision: z.string().optional(),
  patches: z.array(patch).optional(),
  to: z.string().optional(),
  update_imports: z.boolean().optional(),
  symbol: z.string().optional(),
  new_name: z.string().optional(),
  encoding: z.string().optional(),
});

/** Models also send the field names of their own client's edit tool. */
function withOwnNames(file: unknown): unknown {
  if (!isRecord(file)) return file;
  return {
    ...file,
    file_path: file.file_path ?? file.path,
    search: file.search ?? file.old_string ?? file.old_str,
    replace: file.replace ?? file.new_string ?? file.new_str,
  };
}

/** Winx asks for an undo in an entry, and a model with one edit may leave out the list around it. */
function reshape(raw: Record<string, unknown>): Record<string, unknown> {
  const files = [unquoted(raw.files ?? (raw.file_path || raw.path ? raw : []))].flat().map(unquoted);
  const undo = files.find((file) => isRecord(file) && String(file.mode).toLowerCase() === "undo");
  if (!isRecord(undo)) return { ...raw, files: files.filter((file) => file !== "").map(withOwnNames) };
  if (files.length > 1 || !(undo.undo_id || raw.undo_id))
    throw new Refusal("An undo is a call of its own, with undo_id and no other entry.");
  return { ...raw, files: undefined, undo_id: undo.undo_id || raw.undo_id };
}

export const editFiles = defineTool({
  name: "EditFiles",
  description: `Edit up to ${MAX_ENTRIES} files, all or nothing. Read a file first, unless search has one exact match. Modes (inferred if plain):
- search_replace: search + replace; search must be unique unless replace_all. Or content with blocks, each matched against the original:
<<<<<<< SEARCH
old
=======
new
>>>>>>> REPLACE
- replace: content is the whole file; creates it and its folders
- line_patch: patches, numbered as in expected_revision
- delete; move (to, update_imports)
- rename: symbol to new_name everywhere, by type
Replies with an undo_id, new errors, and a diff unless it applied exactly as given: no need to read again.`,
  capability: "edit",
  family: "belay",
  fields: {
    files: z.array(entry).max(MAX_ENTRIES, `at most ${MAX_ENTRIES} entries in one call; split it`).optional(),
    verify_command: z.string().optional().describe("Shell command to run after the edit, e.g. tests"),
    dry_run: z.boolean().optional(),
    ...undoFields,
  },
  annotations: { destructiveHint: true, openWorldHint: true },
  reshape,
  async handle(context, { files = [], dry_run, verify_command, ...undo }) {
    if (undo.undo_id && files.length) throw new Refusal("Give either files or undo_id, not both.");
    if (!undo.undo_id && !files.length) throw new Refusal("Give files, a list of edits, or undo_id to take one back.");
    const options = { dryRun: dry_run, verify: verify_command?.trim() ? verify_command : undefined };
    if (undo.undo_id) return undoReply(context, undo, options);
    return (await import("./reply.ts")).editReply(context, files, options);
  },
});
