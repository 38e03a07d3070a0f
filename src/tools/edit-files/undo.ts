// The undo fields of EditFiles, and its reply to them.
import * as z from "zod";
import type { Context } from "../../app/context.ts";
import type { EditOptions } from "../../app/edits.ts";
import type { Reply } from "../tool.ts";

export const undoFields = {
  undo_id: z.string().optional().describe("Instead of files: take back that edit or command"),
};

export type UndoParams = z.output<z.ZodObject<typeof undoFields>>;

export async function undoReply(context: Context, params: UndoParams, options: EditOptions): Promise<Reply> {
  const [{ undoForThread }, { withVerification }] = await Promise.all([
    import("../../app/undo.ts"),
    import("./verify.ts"),
  ]);
  const { text, approved } = await undoForThread(context, params.undo_id?.trim() ?? "", options);
  return { text: await withVerification(context, text, options, approved) };
}
