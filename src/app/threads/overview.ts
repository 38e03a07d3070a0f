// What a chat needs to know of its workspace at the start: git's state, the tree, instructions and a resumed task.
import { chmodSync, constants, copyFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { findInstructions, type Instructions } from "../../overview/instructions.ts";
import { describeWorkspace } from "../../overview/overview.ts";
import { randomId } from "../../runtime/ids.ts";
import type { OpenedTask } from "../../tasks/find.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Context } from "../context.ts";

export interface WorkspaceOverview {
  git: string;
  tree: string;
  instructions: Instructions;
  /** The files that have changed since the task was saved. `whole` is false if only its own files could be judged. */
  sinceTask?: { changed: string[]; whole: boolean };
}

/** `wanted` are paths that the chat is known to care about, which the tree shows first. */
export async function overviewOf(
  { thread, files }: Context,
  { wanted, task, treeTokens }: { wanted: string[]; task?: OpenedTask; treeTokens: number },
): Promise<WorkspaceOverview> {
  const { workspace } = thread;
  const git = files.git(workspace);
  const touched = [...wanted, ...(task?.fingerprints.keys() ?? [])].map((path) => resolve(workspace, path));
  const changesSince = async (saved: OpenedTask): Promise<WorkspaceOverview["sinceTask"]> =>
    (await import("../../tasks/fingerprints.ts")).changedSinceSaved(saved, workspace, await git, files.mayRead);
  const [described, sinceTask] = await Promise.all([
    describeWorkspace({ workspace, git, walk: files.walk, touched, treeTokens }),
    task && changesSince(task),
  ]);
  return { ...described, sinceTask, instructions: await findInstructions(workspace, files.mayRead) };
}

/** A path at which ReadFiles finds an instruction file or a task: that of a copy, if the thread may not read it there. */
export function readablePath({ thread, files, permissions }: Context, path: string): string {
  if (files.mayRead(path)) return displayPath(path, thread.cwd);
  const copy = join(permissions.tempDir, `${randomId(6)}-${basename(path)}`);
  copyFileSync(path, copy, constants.COPYFILE_EXCL);
  chmodSync(copy, 0o600);
  return copy;
}
