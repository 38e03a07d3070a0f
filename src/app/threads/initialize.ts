// Opens a thread, perhaps from a saved task, or gives an open one a new shell, mode or workspace.
import { accessSync, constants, existsSync, mkdirSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { type AskedMode, isDefaultMode, isReadOnly, type Mode, modeFrom } from "../../policy/mode.ts";
import { playground } from "../../policy/own-files.ts";
import { codeOf, messageOf, Refusal } from "../../runtime/refusal.ts";
import type { OpenedTask } from "../../tasks/find.ts";
import { createThread, updateThread } from "../../threads/thread.ts";
import { nearPaths } from "../../workspace/near-names.ts";
import { unreachable } from "../../workspace/open-file.ts";
import { realPath, resolvePath } from "../../workspace/paths.ts";
import { isDirectory } from "../../workspace/plain-file.ts";
import { logActivity } from "../activity.ts";
import { contextFor } from "../calls.ts";
import { endShells } from "../commands/shells.ts";
import type { Call, Context } from "../context.ts";
import { noteClient } from "./client-name.ts";
import { checkWorkspace, defaultWorkspace, grantMode, threadFor, underCeiling, useThread } from "./lookup.ts";

export interface EnteredWorkspace {
  /** With symlinks resolved. */
  path: string;
  /** The file that was named in place of its folder. */
  namedFile?: string;
  /** It did not exist before. */
  made?: boolean;
  /** Nobody named a project, so this is Belay's playground. */
  fallback?: boolean;
}

export interface OpenedThread {
  context: Context;
  workspace: EnteredWorkspace;
  task?: OpenedTask;
  /** The task's own workspace is gone or not allowed, or else was used though another was named. */
  taskWorkspace?: "lost" | "preferred";
}

export interface RestartedThread {
  context: Context;
  workspace: EnteredWorkspace;
  moved: boolean;
  /** How many background commands a change of mode ended. */
  endedCommands: number;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw unreachable(error, path, "/");
  }
}

function makeFolder(path: string, mode: Mode): void {
  const hasParent = existsSync(dirname(path));
  if (!hasParent || isReadOnly(mode)) {
    const why = hasParent ? `${mode.name} mode may not make it` : "nor does its parent folder";
    const near = nearPaths(path, undefined);
    const next = near.length ? `Did you mean ${near.join(" or ")}?` : "Give a folder that exists.";
    throw new Refusal(`${path} does not exist, and ${why}. ${next}`);
  }
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    const cause = codeOf(error) ?? messageOf(error);
    throw new Refusal(`${path} does not exist and cannot be made (${cause}). Give another folder.`);
  }
}

/** `given` is absolute. A missing folder is made last, so that a refusal leaves nothing behind. */
async function enterWorkspace(call: Call, given: string, mode: Mode): Promise<EnteredWorkspace> {
  const stats = statOf(given);
  const path = realPath(stats && !stats.isDirectory() ? dirname(given) : given);
  await checkWorkspace(call, path);
  if (!stats) makeFolder(path, mode);
  try {
    accessSync(path, constants.R_OK | constants.X_OK);
  } catch (error) {
    throw unreachable(error, path, "/");
  }
  return { path, namedFile: stats?.isFile() ? given : undefined, made: !stats, fallback: path === playground() };
}

/** Prompts send the default mode's name when the person said nothing, so that does not overrule the task's mode. */
function modeToResume(call: Call, asked: Mode, task: OpenedTask | undefined): Mode {
  if (!isDefaultMode(asked) || !task?.mode) return grantMode(call, asked);
  try {
    return grantMode(call, task.mode);
  } catch (error) {
    throw new Refusal(
      `The task's mode cannot be restored; to resume it, give another mode_name than wcgw. ${messageOf(error)}`,
    );
  }
}

/** The task's root, if it is still there and the operator allows it. */
async function rootToResume(call: Call, root: string | undefined): Promise<string | undefined> {
  if (!root || !isDirectory(root)) return undefined;
  return checkWorkspace(call, root).then(
    () => root,
    () => undefined,
  );
}

/** Before there is a shell, a relative path starts from the default workspace. */
async function askedPath(call: Call, given: string | undefined): Promise<string> {
  if (given && /^(\/|~\/|~$|file:\/)/.test(given)) return resolvePath(given, "/");
  return resolvePath(given ?? ".", await defaultWorkspace(call));
}

export async function openThread(
  call: Call,
  asked: { path?: string; mode: AskedMode; taskId?: string },
): Promise<OpenedThread> {
  const task = asked.taskId ? (await import("../../tasks/find.ts")).openTask(call.principal, asked.taskId) : undefined;
  const mode = modeToResume(call, modeFrom(asked.mode), task);
  const root = await rootToResume(call, task?.root);
  const path = asked.path || !root ? await askedPath(call, asked.path) : undefined;
  const workspace = await enterWorkspace(call, root ?? (path as string), mode);
  const created = noteClient(call, createThread(call.principal.name, workspace.path, mode));
  const thread = await underCeiling(call, useThread(call, created));
  const preferred = root && path && realPath(path) !== workspace.path;
  const taskWorkspace = task?.root && !root ? "lost" : preferred ? "preferred" : undefined;
  return { context: await contextFor(call, thread), workspace, task, taskWorkspace };
}

function describeMode({ name, globs, commands }: Mode): string {
  return [name, globs && `globs ${globs.join(", ")}`, commands && `commands ${commands.join(", ")}`]
    .filter(Boolean)
    .join("; ");
}

/** `toDefault` moves the thread to the default workspace when no path is given. */
export async function restartThread(
  call: Call,
  asked: { threadId?: string; path?: string; toDefault: boolean; mode?: AskedMode },
): Promise<RestartedThread> {
  const before = await threadFor(call, asked.threadId);
  const mode = asked.mode ? grantMode(call, asked.mode) : before.mode;
  const path = asked.path ? resolvePath(asked.path, before.cwd) : asked.toDefault && (await defaultWorkspace(call));
  const workspace = path ? await enterWorkspace(call, path, mode) : { path: before.workspace };
  const moved = workspace.path !== before.workspace;
  const cwd = asked.mode && !moved ? before.cwd : workspace.path;
  const thread = await underCeiling(call, updateThread(before, { workspace: workspace.path, cwd, mode }));
  const context = await contextFor(call, thread);
  if (asked.mode) {
    logActivity(context, { kind: "mode", text: describeMode(mode), outcome: `was ${describeMode(before.mode)}` });
  }
  const endedCommands = await endShells(thread, asked.mode ? "all" : "main");
  return { context, workspace, moved, endedCommands };
}
