// The undo fields of EditFiles, and its reply to them.
import * as z from "zod";
import type { Context } from "../../app/context.ts";
import type { EditOptions } from "../../app/edits.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { Reply } from "../tool.ts";

export const undoFields = {
  undo_id: z.string().optional().describe("Instead of files: take back that edit or command"),
  undo_paths: z.array(z.string()).optional().describe('Restore only these; ["."] is all'),
  undo_later: z.boolean().optional().describe("Also undo every later change"),
};

export type UndoParams = z.output<z.ZodObject<typeof undoFields>>;

export async function undoReply(context: Context, params: UndoParams, options: EditOptions): Promise<Reply> {
  const [{ undoForThread }, { doneText, problemText }, { withVerification }] = await Promise.all([
    import("../../app/undo.ts"),
    import("../../views/undo.ts"),
    import("./verify.ts"),
  ]);
  const [id, { dryRun }] = [params.undo_id?.trim() ?? "", options];
  const request = { id, later: params.undo_later, paths: params.undo_paths?.filter(Boolean), dryRun };
  const { answer, approved } = await undoForThread(context, request, options);
  const subject = { reader: "model", id, count: answer.count, folder: context.thread.workspace, dryRun } as const;
  if (answer.problem) throw new Refusal(problemText(answer.problem, subject));
  return { text: await withVerification(context, doneText(answer.done, subject), options, approved) };
}
