// Saves a thread's task for a later chat to resume.
import { existsSync, statSync } from "node:fs";
import { touchedFiles } from "../../files/read-records.ts";
import type { Mode } from "../../policy/mode.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { composeTask } from "../../tasks/save.ts";
import { taskPath, writeTask } from "../../tasks/store.ts";
import type { Thread } from "../../threads/thread.ts";
import { missingFile, realPath, resolvePath } from "../../workspace/paths.ts";
import type { Context } from "../context.ts";

export interface TaskRequest {
  id: string;
  description: string;
  /** Default: the workspace. */
  root?: string;
  globs: string[];
}

export interface SavedTask {
  path: string;
  fileCount: number;
  /** There was a task with this id before. */
  replaced: boolean;
  /** What was left out, and why. */
  warnings: string[];
}

function rootOf({ thread, files }: Context, given: string | undefined): string {
  if (!given) return thread.workspace;
  const root = realPath(resolvePath(given, thread.cwd));
  files.checkRead(root);
  if (!existsSync(root)) throw new Refusal(`project_root_path ${missingFile(root, "/").message} Nothing was saved.`);
  if (statSync(root).isDirectory()) return root;
  throw new Refusal(`project_root_path ${root} is not a folder. Give the project's folder, or leave it out.`);
}

/** The root will be the resumed thread's workspace, so globs that were relative to another one are made absolute. */
function modeFor({ mode, workspace }: Thread, root: string): Mode {
  if (root === workspace) return mode;
  return { ...mode, globs: mode.globs?.map((glob) => glob.replace(/^!?(?![/~!])/, (sign) => `${sign}${workspace}/`)) };
}

export async function saveTask(context: Context, request: TaskRequest): Promise<SavedTask> {
  const { thread, files, redactor } = context;
  const root = rootOf(context, request.root);
  const { text, saved, notices } = await composeTask({
    ...request,
    root,
    mode: modeFor(thread, root),
    active: touchedFiles(thread.id),
    git: await files.git(root),
    mayRead: files.mayRead,
    redact: redactor.redact,
  });
  context.signal.throwIfAborted();
  const replaced = existsSync(taskPath(thread.principal, request.id));
  const path = await writeTask(thread.principal, request.id, text);
  return { path, fileCount: saved, replaced, warnings: notices };
}
