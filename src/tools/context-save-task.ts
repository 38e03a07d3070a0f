// What ContextSave does.
import { existsSync, statSync } from "node:fs";
import { touchedFiles } from "../files/read-records.ts";
import type { Mode } from "../policy/mode.ts";
import { Refusal } from "../runtime/refusal.ts";
import { composeTask } from "../tasks/save.ts";
import { taskPath, writeTask } from "../tasks/store.ts";
import { counted } from "../text/wording.ts";
import type { Thread } from "../threads/thread.ts";
import { missingFile, realPath, resolvePath } from "../workspace/paths.ts";
import { gitFor } from "./context-git.ts";
import type { ContextSaveArguments } from "./context-save.ts";
import { guardRead, mayRead } from "./guard.ts";
import { redactorFor } from "./guard-secrets.ts";
import { threadFor } from "./threads.ts";
import type { Call, Reply } from "./tool.ts";

function rootOf(call: Call, thread: Thread, given: string | undefined): string {
  if (!given) return thread.workspace;
  const root = realPath(resolvePath(given, thread.cwd));
  guardRead(call, thread, root);
  if (!existsSync(root)) throw new Refusal(`project_root_path ${missingFile(root, "/").message} Nothing was saved.`);
  if (statSync(root).isDirectory()) return root;
  throw new Refusal(`project_root_path ${root} is not a folder. Give the project's folder, or leave it out.`);
}

/** The root will be the workspace, so globs that were relative to another one are made absolute. */
function modeFor({ mode, workspace }: Thread, root: string): Mode {
  if (root === workspace) return mode;
  return { ...mode, globs: mode.globs?.map((glob) => glob.replace(/^!?(?![/~!])/, (sign) => `${sign}${workspace}/`)) };
}

export async function saveTask(args: ContextSaveArguments, call: Call): Promise<Reply> {
  const thread = await threadFor(call, args.thread_id);
  const root = rootOf(call, thread, args.project_root_path);
  const { text, saved, notices } = await composeTask({
    id: args.id,
    description: args.description,
    root,
    mode: modeFor(thread, root),
    globs: args.relevant_file_globs.filter(Boolean),
    active: touchedFiles(thread.id),
    git: await gitFor(call, thread, root),
    mayRead: (path) => mayRead(call, thread, path),
    redact: redactorFor(call).redact,
  });
  call.signal.throwIfAborted();
  const replaces = existsSync(taskPath(call.principal.name, args.id)) ? ", and replaces the earlier one" : "";
  const path = await writeTask(call.principal.name, args.id, text);
  const resume = `The task holds ${counted(saved, "file")}${replaces}. Resume it with task_id_to_resume ${JSON.stringify(args.id)}.`;
  return { text: [`saved = ${path}`, resume, ...notices].join("\n") };
}
