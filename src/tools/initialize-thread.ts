// What Initialize does: opens a thread, perhaps from a saved task, or gives one a new shell, mode or workspace.
import type { Mode } from "../policy/mode.ts";
import { modeFrom } from "../policy/narrowing.ts";
import { messageOf, Refusal } from "../runtime/refusal.ts";
import type { OpenedTask } from "../tasks/find.ts";
import { counted } from "../text/wording.ts";
import { resetShells } from "../threads/shells.ts";
import { createThread, type Thread, updateThread } from "../threads/thread.ts";
import { realPath, resolvePath } from "../workspace/paths.ts";
import { statsOf } from "../workspace/plain-file.ts";
import { admitThread, grantMode, guardWorkspace } from "./guard-mode.ts";
import type { InitializeArguments } from "./initialize.ts";
import { composeReply, type Opening } from "./initialize-reply.ts";
import { enterWorkspace, type Place } from "./initialize-workspace.ts";
import { warmShell } from "./run-command.ts";
import { enterGate } from "./shell-order.ts";
import { defaultWorkspace, threadFor, useThread } from "./threads.ts";
import type { Call, Reply } from "./tool.ts";

const askedMode = (args: InitializeArguments): Mode =>
  modeFrom({ name: args.mode_name, globs: args.allowed_globs, commands: args.allowed_commands });

/** `wcgw` is what prompts send when nothing was said, so it does not overrule the task's mode. */
async function modeToResume(call: Call, asked: Mode, task: OpenedTask | undefined): Promise<Mode> {
  if (asked.name !== "wcgw" || !task?.mode) return grantMode(call, asked);
  return grantMode(call, task.mode).catch((error) => {
    throw new Refusal(
      `The task's mode cannot be restored; to resume it, give another mode_name than wcgw. ${messageOf(error)}`,
    );
  });
}

/** The task's root, if it is still there and the operator allows it. */
async function rootToResume(call: Call, root: string | undefined): Promise<string | undefined> {
  if (!root || !statsOf(root)?.isDirectory()) return undefined;
  return guardWorkspace(call, root).then(
    () => root,
    () => undefined,
  );
}

/** Before there is a shell, a relative path starts from the default workspace. */
async function askedPath(call: Call, given: string | undefined): Promise<string> {
  if (given && /^(\/|~\/|~$|file:\/)/.test(given)) return resolvePath(given, "/");
  return resolvePath(given ?? ".", await defaultWorkspace(call));
}

function filesToRead({ initial_files_to_read: asked = [] }: InitializeArguments, { file }: Place): string[] {
  const files = asked.filter(Boolean);
  return files.length || !file ? files : [file];
}

const madeNotice = ({ made }: Place): string[] => (made ? ["The workspace folder did not exist, and was made."] : []);

function taskNotices(task: OpenedTask, rooted: boolean, given: string | undefined, { workspace }: Place): string[] {
  return [
    task.root &&
      !rooted &&
      `The task's workspace, ${task.root}, is gone or not allowed here. If it moved, resume with any_workspace_path.`,
    rooted && given && realPath(given) !== workspace && "The task's workspace was used, not any_workspace_path.",
    !task.mode && `The task's mode is not restored: the state file that ${task.source} kept is damaged.`,
  ].filter((notice): notice is string => Boolean(notice));
}

async function openThread(args: InitializeArguments, call: Call): Promise<Opening> {
  const { task_id_to_resume: id, any_workspace_path: given } = args;
  const task = id ? (await import("../tasks/find.ts")).openTask(call.principal, id) : undefined;
  const mode = await modeToResume(call, askedMode(args), task);
  const root = await rootToResume(call, task?.root);
  const path = given || !root ? await askedPath(call, given) : undefined;
  const place = await enterWorkspace(call, root ?? (path as string), mode);
  const thread = await admitThread(call, useThread(call, createThread(call.principal.name, place.workspace, mode)));
  const notices = [...madeNotice(place), ...(task ? taskNotices(task, Boolean(root), path, place) : [])];
  return { thread, task, notices, files: filesToRead(args, place), shows: "everything" };
}

/** A shell that an earlier call is still starting would otherwise come up after the reset, in the old place. */
async function endShells(thread: Thread, which: "main" | "all"): Promise<number> {
  const gate = enterGate(thread.id);
  await gate.turn;
  return resetShells(thread, which).finally(gate.leave);
}

async function restartThread(args: InitializeArguments, call: Call): Promise<Opening> {
  const { type, any_workspace_path: given } = args;
  const before = await threadFor(call, args.thread_id);
  const changesMode = type === "user_asked_mode_change";
  const changesWorkspace = type === "user_asked_change_workspace";
  const mode = changesMode ? await grantMode(call, askedMode(args)) : undefined;
  const path = given ? resolvePath(given, before.cwd) : changesWorkspace && (await defaultWorkspace(call));
  const place = path ? await enterWorkspace(call, path, mode ?? before.mode) : { workspace: before.workspace };
  const { workspace } = place;
  const moved = workspace !== before.workspace;
  const cwd = changesMode && !moved ? before.cwd : workspace;
  const thread = await admitThread(call, updateThread(before, { workspace, cwd, mode: mode ?? before.mode }));
  const ended = await endShells(thread, changesMode ? "all" : "main");
  const notices = [
    ...madeNotice(place),
    `The shell is new${cwd === workspace ? "" : `, in ${cwd}`}.` +
      (ended ? ` The change of mode ended ${counted(ended, "background command")}.` : ""),
    ...(args.task_id_to_resume ? ["No task was resumed: that needs type first_call."] : []),
  ];
  const files = moved || changesWorkspace ? filesToRead(args, place) : filesToRead(args, { workspace });
  return { thread, notices, files, shows: moved || changesWorkspace ? "workspace" : "thread" };
}

export async function initializeThread(args: InitializeArguments, call: Call): Promise<Reply> {
  const opening = await (args.type === "first_call" ? openThread : restartThread)(args, call);
  const text = await composeReply(call, opening);
  warmShell(call, opening.thread);
  return { text };
}
