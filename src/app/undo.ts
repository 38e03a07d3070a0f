// Takes a change back for a thread.
import { recordUndone } from "../files/read-records.ts";
import { undoChange } from "../undo/undo.ts";
import { authorizeWrite } from "./access.ts";
import { logActivity } from "./activity.ts";
import type { Context } from "./context.ts";
import type { EditOptions } from "./edits.ts";

export interface ThreadUndo {
  text: string;
  /** The reasons for a hold that a person has agreed to, for the `verify` command. */
  approved: string[];
}

export async function undoForThread(context: Context, id: string, options: EditOptions = {}): Promise<ThreadUndo> {
  const { dryRun = false, verify } = options;
  const { thread } = context;
  let approved: string[] = [];
  const permit = async (links: string[]): Promise<void> => {
    approved = await authorizeWrite(context, { paths: [], links, identity: id, dryRun, verify });
  };
  const author = { principal: thread.principal, threadId: thread.id, workspace: thread.workspace };
  const { text, undoId, paths } = await undoChange(id, author, { permit, dryRun });
  if (dryRun) return { text, approved };
  for (const path of paths) recordUndone(thread.id, path, id);
  logActivity(context, { kind: "undo", text: paths.join(" "), outcome: "done", undoId });
  return { text, approved };
}
