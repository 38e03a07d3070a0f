// Initialize's reply. Every chat pays for it, so the tree is kept small, and what a thread knows is not said again.
import { constants, copyFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type Excerpt, fitExcerpts } from "../overview/excerpts.ts";
import { findInstructions } from "../overview/instructions.ts";
import { describeSystem, survey } from "../overview/overview.ts";
import { randomId } from "../runtime/ids.ts";
import { messageOf } from "../runtime/refusal.ts";
import { findShell } from "../shell/client/program.ts";
import type { OpenedTask } from "../tasks/find.ts";
import { type Budget, roughHead, share, spend, take } from "../text/budget.ts";
import { brief } from "../text/strings.ts";
import { firstFew } from "../text/wording.ts";
import { runningJobs } from "../threads/shells.ts";
import { type Thread, tempDir } from "../threads/thread.ts";
import type { Git } from "../workspace/git.ts";
import { displayPath } from "../workspace/paths.ts";
import { gitFor } from "./context-git.ts";
import { mayRead } from "./guard.ts";
import { describeMode } from "./guard-mode.ts";
import { redactorFor } from "./guard-secrets.ts";
import type { Call } from "./tool.ts";

export interface Opening {
  thread: Thread;
  task?: OpenedTask;
  notices: string[];
  /** To be read as by ReadFiles. */
  files: string[];
  /** How much is news to the chat. */
  shows: "everything" | "workspace" | "thread";
}

/** By the estimate, which errs high. */
const TREE_TOKENS = 1000;
const TREE_SHARE = 0.15;
/** What instructions and a task may take when files were asked for too. They also get what the files leave. */
const TEXTS_SHARE = 0.5;
const LISTED_JOBS = 10;
const LISTED_CHANGES = 40;

function describeShell({ settings }: Call): string {
  try {
    return findShell(settings.shell).kind;
  } catch (error) {
    return `none. ${messageOf(error)}`;
  }
}

async function describeJobs(call: Call, thread: Thread): Promise<string> {
  const jobs = await runningJobs(call.principal.name, thread.workspace);
  const rows = jobs.slice(0, LISTED_JOBS).map(({ threadId, backgroundId, command, startedAt }) => {
    const ids = `thread_id ${threadId}${backgroundId ? `, bg_command_id ${backgroundId}` : ""}`;
    return `${ids}, ${Math.round((Date.now() - startedAt) / 60_000)} min: ${brief(redactorFor(call).redact(command))}`;
  });
  const more = jobs.length > rows.length ? [`and ${jobs.length - rows.length} more`] : [];
  return rows.length ? ["# Still running here (BashCommand reaches each by its ids)", ...rows, ...more].join("\n") : "";
}

/** Where the operator keeps ReadFiles from the file itself, the rest of a cut text is read from a copy. */
function excerptOf(call: Call, thread: Thread, path: string, shown: Omit<Excerpt, "readablePath">): Excerpt {
  const readablePath = (): string => {
    if (mayRead(call, thread, path)) return displayPath(path, thread.cwd);
    const copy = join(tempDir(thread.id), `${randomId(6)}-${basename(path)}`);
    copyFileSync(path, copy, constants.COPYFILE_EXCL);
    return copy;
  };
  // Twice what can be shown, so that no secret is met cut in two.
  const text = redactorFor(call).redact(shown.text.slice(0, 2 * call.budget.characters));
  return { ...shown, text, readablePath };
}

async function instructionsFor(
  call: Call,
  { thread, shows }: Opening,
): Promise<{ excerpts: Excerpt[]; notice: string }> {
  const found = await findInstructions(thread.workspace, (path) => mayRead(call, thread, path));
  const excerpts = found.files
    .filter(({ usersOwn }) => shows === "everything" || !usersOwn)
    .map(({ path, text, caveat }) => {
      const heading = `# Instructions from ${displayPath(path, thread.workspace)}${caveat}`;
      return excerptOf(call, thread, path, { heading, text, firstLine: 1 });
    });
  const skipped = found.skipped.map((path) => displayPath(path, thread.workspace));
  return { excerpts, notice: skipped.length ? `Not readable as instructions: ${skipped.join(", ")}.` : "" };
}

async function taskFor(call: Call, thread: Thread, task: OpenedTask, git: Git | undefined): Promise<Excerpt> {
  const { changedSince } = await import("../tasks/fingerprints.ts");
  const { changed, whole } = await changedSince(task, thread.workspace, git, (path) => mayRead(call, thread, path));
  const by = task.source === "belay" ? "" : ` by ${task.source}`;
  const none = whole
    ? "No file has changed since."
    : task.fingerprints.size
      ? "None of its files has changed since."
      : "";
  const heading = [
    `# Resumed task ${JSON.stringify(task.id)}, saved${by} ${task.savedAt.slice(0, 16)}Z`,
    changed.length ? `Changed since: ${firstFew(changed, LISTED_CHANGES, call.budget.tokens / 4)}` : none,
  ].filter(Boolean);
  const shown = { heading: heading.join("\n"), text: task.body, firstLine: task.bodyLine };
  return excerptOf(call, thread, task.path, shown);
}

async function describeWorkspace(
  call: Call,
  opening: Opening,
): Promise<{ git: string; tree: string; notice: string; excerpts: Excerpt[] }> {
  const { thread, task, files } = opening;
  const git = gitFor(call, thread, thread.workspace);
  const known = [...files, ...(task?.fingerprints.keys() ?? [])].map((path) => resolve(thread.workspace, path));
  const [surveyed, resumed] = await Promise.all([
    survey(thread.workspace, git, known, Math.min(TREE_TOKENS, call.budget.tokens * TREE_SHARE)),
    task ? git.then(async (opened) => [await taskFor(call, thread, task, opened)]) : [],
  ]);
  const { excerpts, notice } = await instructionsFor(call, opening);
  return { ...surveyed, notice, excerpts: [...excerpts, ...resumed] };
}

/** Files are read once, with their final budget, because what is shown of them counts as read. */
async function readFiles(call: Call, { thread, files }: Opening, excerpts: Excerpt[], left: Budget): Promise<string> {
  if (!files.length) return "";
  const { readPaths } = await import("./reading.ts");
  const texts = excerpts.map(({ heading, text }) => `${heading}\n${text}\n\n`).join("");
  const budget = spend(left, `${roughHead(texts, share(left, TEXTS_SHARE))}# Files\n\n\n`);
  return `# Files\n${(await readPaths({ ...call, budget }, thread, files)).text}`;
}

const joined = (parts: (string | false | undefined)[], separator: string): string =>
  parts.filter(Boolean).join(separator);

export async function composeReply(call: Call, opening: Opening): Promise<string> {
  const { thread, notices, shows } = opening;
  const [jobs, workspace] = await Promise.all([
    describeJobs(call, thread),
    shows === "thread" ? undefined : describeWorkspace(call, opening),
  ]);
  const facts = [
    `thread_id=${thread.id}`,
    `workspace_root = ${thread.workspace}`,
    `temp_dir = ${tempDir(thread.id)}`,
    describeMode(call, thread),
    shows === "everything" && `system = ${describeSystem()}\nshell = ${describeShell(call)}`,
    workspace?.git,
    ...notices,
    workspace?.notice,
  ];
  // Some clients drop the instructions that come with the handshake.
  const operators = shows === "everything" && call.settings.instructions;
  const head = joined(
    [joined(facts, "\n"), jobs, workspace?.tree, operators && `# Instructions from the operator\n${operators}`],
    "\n\n",
  );
  const [left, excerpts] = [spend(call.budget, `${head}\n\n`), workspace?.excerpts ?? []];
  const files = await readFiles(call, opening, excerpts, left);
  const texts = excerpts.length ? await fitExcerpts(excerpts, (await take(files, left)).left) : [];
  return joined([head, ...texts, files], "\n\n");
}
