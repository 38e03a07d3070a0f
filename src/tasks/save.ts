// Gathers what a task holds: the description, the state of git and the files.
import { join } from "node:path";
import { describeBranch } from "../overview/overview.ts";
import type { Mode } from "../policy/mode.ts";
import { Refusal } from "../runtime/refusal.ts";
import { forEachYielding } from "../runtime/yielding.ts";
import { textOfBytes } from "../text/encoding.ts";
import { brief } from "../text/strings.ts";
import { counted, firstFew, mebibytes, quoteName } from "../text/wording.ts";
import type { Git } from "../workspace/git.ts";
import { gitDiff, gitStatus } from "../workspace/git-state.ts";
import { expandGlobs, MOST_MATCHES as MOST_FILES } from "../workspace/globs.ts";
import { displayPath } from "../workspace/paths.ts";
import { readPlainFile, statsOf } from "../workspace/plain-file.ts";
import { FILE_BYTES, fingerprintOf, fingerprintOfBytes } from "./fingerprints.ts";
import { formatTask } from "./format.ts";
import { TASK_BYTES } from "./store.ts";

export interface TaskDraft {
  id: string;
  description: string;
  /** Absolute, with symlinks resolved. */
  root: string;
  mode: Mode;
  globs: string[];
  /** The files that the thread read or edited, the most recent first. */
  active: { path: string; edited: boolean }[];
  git?: Git;
  mayRead(path: string): boolean;
  redact(text: string): string;
}

/** What one source adds to the task. Fingerprints are by absolute path. */
interface TaskPart {
  sections: string[];
  fingerprints: Map<string, string>;
  notices: string[];
}

const DIFF_BYTES = 8 * 2 ** 20;
const LISTED = 10;

/** Wraps the text in a code fence that is longer than any fence inside it. */
function fenced(text: string): string {
  const longest = [...text.matchAll(/`{3,}/g)].reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}${text.endsWith("\n") || !text ? "" : "\n"}${fence}`;
}

async function fingerprintsOf(paths: string[]): Promise<Map<string, string>> {
  const fingerprints = new Map<string, string>();
  await forEachYielding(paths, (path) => fingerprints.set(path, fingerprintOf(path)));
  return fingerprints;
}

async function activePart({ active, root, mayRead }: TaskDraft): Promise<TaskPart> {
  const files = active.filter(({ path }) => mayRead(path)).slice(0, MOST_FILES);
  const rows = files.map(({ path, edited }) => quoteName(displayPath(path, root)) + (edited ? " (edited)" : ""));
  const sections = rows.length ? [`# Active files\n${rows.join("\n")}`] : [];
  return { sections, fingerprints: await fingerprintsOf(files.map(({ path }) => path)), notices: [] };
}

async function gitPart({
  git,
  root,
  redact,
  mayRead,
}: TaskDraft): Promise<TaskPart & { commit?: string; diff?: string }> {
  const nothing = { sections: [], fingerprints: new Map(), notices: [] };
  if (!git) return nothing;
  const status = await gitStatus(git, { within: root, everyFile: true, timeoutMs: 20_000 });
  if ("failure" in status) return { ...nothing, notices: [`The state of git is not saved: ${status.failure}.`] };
  const dirty = status.changes.flatMap(({ path, from }) => (from ? [path, from] : [path]));
  const readable = dirty.map((path) => join(git.root, path)).filter(mayRead);
  const diff = await gitDiff(git, status, readable.length === dirty.length ? [root] : readable, DIFF_BYTES);
  const shown = (path: string): string => quoteName(displayPath(join(git.root, path), root));
  const rows = status.changes.map(
    ({ code, path, from }) => `${code} ${from ? `${shown(from)} -> ` : ""}${shown(path)}`,
  );
  const problem = diff.cut ? `it passes ${mebibytes(DIFF_BYTES)}` : diff.error;
  const notices = problem ? [`The git diff is not saved whole: ${problem}.`] : [];
  const head = `# Git\n${describeBranch(status)}${status.commit ? ` at ${status.commit.slice(0, 12)}` : ""}`;
  const sections = [[head, ...(rows.length ? rows : ["no uncommitted changes"]), ...notices].join("\n")];
  const diffSection = diff.text ? `# Uncommitted diff\n${fenced(redact(diff.text))}` : undefined;
  if (dirty.length > MOST_FILES) return { ...nothing, sections, notices, diff: diffSection };
  const fingerprints = await fingerprintsOf(readable);
  return { sections, fingerprints, notices, commit: status.commit, diff: diffSection };
}

function refuseIfTooMuch(paths: string[]): void {
  const sizeOf = (path: string): number => statsOf(path)?.size ?? 0;
  const sizes = paths.length > MOST_FILES ? [Infinity] : paths.map(sizeOf).filter((size) => size <= FILE_BYTES);
  if (sizes.reduce((sum, size) => sum + size, 0) <= TASK_BYTES) return;
  throw new Refusal(
    `relevant_file_globs match more than a task holds: ${MOST_FILES} files, ${mebibytes(TASK_BYTES)} together. ` +
      "Nothing was saved. Narrow the globs and call again.",
  );
}

async function filesPart({ globs, root, mayRead, redact }: TaskDraft): Promise<TaskPart & { saved: number }> {
  const { paths, unmatched, forbidden, unreadable, complete } = await expandGlobs(globs, root, mayRead);
  refuseIfTooMuch(paths);
  const [sections, skipped, fingerprints] = [[] as string[], [] as string[], new Map()];
  await forEachYielding(paths, async (path) => {
    const name = quoteName(displayPath(path, root));
    const file = readPlainFile(path, FILE_BYTES);
    const bytes = file && file.size <= FILE_BYTES ? file.bytes : undefined;
    const decoded = bytes && (await textOfBytes(bytes));
    fingerprints.set(path, bytes ? fingerprintOfBytes(bytes) : fingerprintOf(path));
    if (decoded) sections.push(`# File ${name}${decoded.caveat}\n${fenced(redact(decoded.text))}`);
    else skipped.push(`${name} (${bytes ? "binary" : file ? `over ${mebibytes(FILE_BYTES)}` : "not a readable file"})`);
  });
  const missed = unmatched.map((glob) => JSON.stringify(brief(glob)));
  const notices = [
    missed.length > 0 &&
      `No file matches ${firstFew(missed, LISTED)} in ${root}. To add files, correct that and save again.`,
    skipped.length > 0 && `Named in the task, but not copied: ${firstFew(skipped, LISTED)}.`,
    forbidden && "What this thread may not read was left out.",
    unreadable > 0 && `Skipped ${counted(unreadable, "unreadable folder")}.`,
    !complete && "A folder was too large to search whole. Narrow the globs and save again.",
  ].filter((notice) => notice !== false);
  const notCopied = skipped.length ? [`# Files not copied\n${skipped.join("\n")}`] : [];
  return { sections: [...notCopied, ...sections], fingerprints, notices, saved: sections.length };
}

export async function composeTask(draft: TaskDraft): Promise<{ text: string; saved: number; notices: string[] }> {
  const { id, root, mode, redact } = draft;
  const files = await filesPart(draft);
  const git = await gitPart(draft);
  const parts = [await activePart(draft), git, files];
  // The diff comes last, so that a reply which has no room for everything still has the files that were chosen.
  const sections = [...parts.flatMap((part) => part.sections), ...(git.diff ? [git.diff] : [])];
  const body = [redact(draft.description), ...sections].join("\n\n");
  const fingerprints = parts.flatMap((part) => [...part.fingerprints]);
  const header = {
    id,
    root,
    savedAt: new Date().toISOString(),
    mode: { ...mode, commands: mode.commands?.map((command) => redact(command)) },
    globs: draft.globs,
    commit: git.commit,
  };
  const text = formatTask(header, body, new Map(fingerprints.map(([path, print]) => [displayPath(path, root), print])));
  return { text, saved: files.saved, notices: parts.flatMap(({ notices }) => notices) };
}
