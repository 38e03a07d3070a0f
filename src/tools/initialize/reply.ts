// Initialize's reply. Every chat pays for it, so the tree is kept small, and what a thread knows is not said again.
import { withBudget } from "../../app/calls.ts";
import { warmShell } from "../../app/commands/run.ts";
import { shellProgram, warmGuardian } from "../../app/commands/shells.ts";
import type { Call, Context } from "../../app/context.ts";
import { noteShown } from "../../app/secrets.ts";
import { type EnteredWorkspace, type OpenedThread, openThread, restartThread } from "../../app/threads/initialize.ts";
import { overviewOf, readablePath, type WorkspaceOverview } from "../../app/threads/overview.ts";
import { type FileText, fitTexts } from "../../overview/file-texts.ts";
import { describeSystem } from "../../overview/overview.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { tryNetEarly } from "../../sandbox/support.ts";
import type { OpenedTask } from "../../tasks/find.ts";
import { type Budget, roughHead, share, spend, take } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import { counted, firstFew } from "../../text/wording.ts";
import { runningJobs } from "../../threads/shells.ts";
import { tempDir } from "../../threads/thread.ts";
import { displayPath } from "../../workspace/paths.ts";
import type { Reply } from "../tool.ts";
import { describePermissions } from "./permissions.ts";

interface ReplyContent {
  task?: OpenedTask;
  notices: (string | false | undefined)[];
  /** To be read as by ReadFiles. */
  files: string[];
  /** How much is new to the chat. */
  shows: "everything" | "workspace" | "thread";
}

/** By the estimate, which errs high. */
const TREE_TOKENS = 1000;
const TREE_SHARE = 0.15;
/** What instructions and a task may take when files were asked for too. They also get what the files leave. */
const TEXTS_SHARE = 0.5;
const LISTED_JOBS = 10;
const LISTED_CHANGES = 40;

const joined = (parts: (string | false | undefined)[], separator: string): string =>
  parts.filter(Boolean).join(separator);

function describeShell(context: Context): string {
  try {
    return shellProgram(context).kind;
  } catch (error) {
    return `none. ${messageOf(error)}`;
  }
}

async function describeJobs({ thread, redactor }: Context): Promise<string> {
  const jobs = await runningJobs(thread.principal, thread.workspace);
  const rows = jobs.slice(0, LISTED_JOBS).map(({ threadId, backgroundId, command, startedAt }) => {
    const ids = `thread_id ${threadId}${backgroundId ? `, bg_command_id ${backgroundId}` : ""}`;
    return `${ids}, ${Math.round((Date.now() - startedAt) / 60_000)} min: ${brief(redactor.redact(command))}`;
  });
  const more = jobs.length > rows.length ? [`and ${jobs.length - rows.length} more`] : [];
  return rows.length ? ["# Still running here (BashCommand reaches each by its ids)", ...rows, ...more].join("\n") : "";
}

function fileText(context: Context, path: string, shown: Omit<FileText, "readablePath">): FileText {
  // Twice what can be shown is redacted, so that no secret is met cut in two.
  const text = context.redactor.redact(shown.text.slice(0, 2 * context.budget.characters));
  return { ...shown, text, readablePath: () => readablePath(context, path) };
}

function taskHeading(
  task: OpenedTask,
  { changed, whole }: { changed: string[]; whole: boolean },
  room: Budget,
): string {
  const by = task.source === "belay" ? "" : ` by ${task.source}`;
  const unchanged = whole
    ? "No file has changed since."
    : task.fingerprints.size > 0 && "None of its files has changed since.";
  const title = `# Resumed task ${JSON.stringify(task.id)}, saved${by} ${task.savedAt.slice(0, 16)}Z`;
  const since = changed.length ? `Changed since: ${firstFew(changed, LISTED_CHANGES, room.tokens / 4)}` : unchanged;
  return joined([title, since], "\n");
}

/** The instruction files, then the resumed task. */
function textsOf(context: Context, { task, shows }: ReplyContent, overview: WorkspaceOverview): FileText[] {
  const texts = overview.instructions.files
    .filter(({ usersOwn }) => shows === "everything" || !usersOwn)
    .map(({ path, text, caveat }) => {
      const heading = `# Instructions from ${displayPath(path, context.thread.workspace)}${caveat}`;
      return fileText(context, path, { heading, text, firstLine: 1 });
    });
  if (!task || !overview.sinceTask) return texts;
  const heading = taskHeading(task, overview.sinceTask, context.budget);
  return [...texts, fileText(context, task.path, { heading, text: task.body, firstLine: task.bodyLine })];
}

/** Files are read once, with their final budget, because what is shown of them counts as read. */
async function readFiles(context: Context, files: string[], texts: FileText[], left: Budget): Promise<string> {
  if (!files.length) return "";
  const { readPaths } = await import("../read-files/reply.ts");
  const others = texts.map(({ heading, text }) => `${heading}\n${text}\n\n`).join("");
  const budget = spend(left, `${roughHead(others, share(left, TEXTS_SHARE))}# Files\n\n\n`);
  return `# Files\n${(await readPaths(withBudget(context, budget), files)).text}`;
}

async function compose(context: Context, content: ReplyContent): Promise<Reply> {
  const { thread, budget, settings } = context;
  const { task, files, notices, shows } = content;
  const treeTokens = Math.min(TREE_TOKENS, budget.tokens * TREE_SHARE);
  warmGuardian(context);
  const [jobs, overview] = await Promise.all([
    describeJobs(context),
    shows === "thread" ? undefined : overviewOf(context, { wanted: files, task, treeTokens }),
    context.permissions.net && tryNetEarly(),
  ]);
  const skipped = overview?.instructions.skipped.map((path) => displayPath(path, thread.workspace)).join(", ");
  const facts = [
    `thread_id=${thread.id}`,
    `workspace_root = ${thread.workspace}`,
    `temp_dir = ${tempDir(thread.id)}`,
    describePermissions(context.permissions),
    shows === "everything" && `system = ${describeSystem()}\nshell = ${describeShell(context)}`,
    overview?.git,
    ...notices,
    skipped && `Not readable as instructions: ${skipped}.`,
  ];
  // Some clients drop the instructions that come with the handshake.
  const operators = shows === "everything" && settings.instructions;
  const head = joined(
    [joined(facts, "\n"), jobs, overview?.tree, operators && `# Instructions from the operator\n${operators}`],
    "\n\n",
  );
  const [left, texts] = [spend(budget, `${head}\n\n`), overview ? textsOf(context, content, overview) : []];
  const read = await readFiles(context, files, texts, left);
  const fitted = texts.length ? await fitTexts(texts, (await take(read, left)).left) : [];
  const text = joined([context.redactor.redact(head), ...fitted, read], "\n\n");
  noteShown(context, text);
  warmShell(context);
  return { text };
}

function workspaceNotices({ made, fallback }: EnteredWorkspace): ReplyContent["notices"] {
  return [
    made && "The workspace folder did not exist, and was made.",
    fallback &&
      "No project was named, so this workspace is only a fallback, Belay's playground. " +
        "To work on a project, call Initialize with any_workspace_path.",
  ];
}

function taskNotices({ task, taskWorkspace }: OpenedThread): ReplyContent["notices"] {
  return [
    taskWorkspace === "lost" &&
      `The task's workspace, ${task?.root}, is gone or not allowed here. If it moved, resume with any_workspace_path.`,
    taskWorkspace === "preferred" && "The task's workspace was used, not any_workspace_path.",
    task && !task.mode && `The task's mode is not restored: the state file that ${task.source} kept is damaged.`,
  ];
}

/** A file that was named as the workspace is read, unless other files were asked for. */
const filesToRead = (files: string[], { namedFile }: EnteredWorkspace): string[] =>
  files.length || !namedFile ? files : [namedFile];

export async function openedReply(
  call: Call,
  asked: Parameters<typeof openThread>[1],
  files: string[],
): Promise<Reply> {
  const opened = await openThread(call, asked);
  const { context, workspace, task } = opened;
  const notices = [...workspaceNotices(workspace), ...taskNotices(opened)];
  return compose(context, { task, notices, files: filesToRead(files, workspace), shows: "everything" });
}

export async function restartedReply(
  call: Call,
  asked: Parameters<typeof restartThread>[1],
  files: string[],
  namedTask: boolean,
): Promise<Reply> {
  const { context, workspace, moved, endedCommands } = await restartThread(call, asked);
  const { cwd } = context.thread;
  const ended = endedCommands ? ` The change of mode ended ${counted(endedCommands, "background command")}.` : "";
  const notices = [
    ...workspaceNotices(workspace),
    `The shell is new${cwd === workspace.path ? "" : `, in ${cwd}`}.${ended}`,
    namedTask && "No task was resumed: that needs type first_call.",
  ];
  if (!moved && !asked.toDefault) return compose(context, { notices, files, shows: "thread" });
  return compose(context, { notices, files: filesToRead(files, workspace), shows: "workspace" });
}
