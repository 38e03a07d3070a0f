// Tasks that wcgw or Winx saved: `<id>.txt`, and beside it `<id>_bash_state.json`. They are only ever read.
import { existsSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as z from "zod";
import { MODE_NAMES, type Mode, takesLists } from "../policy/mode.ts";
import { Refusal } from "../runtime/refusal.ts";
import { dataHome } from "../store/folders.ts";
import { displayPath, resolvePath } from "../workspace/paths.ts";
import { namesIn } from "../workspace/plain-file.ts";
import type { Task } from "./format.ts";
import { HEAD_BYTES, TASK_BYTES, type TaskEntry, taskSummary, taskText } from "./store.ts";

const SOURCES = ["wcgw", "winx"] as const;

/** Absent when the task was saved without a root. */
const ROOT_LINE = /^(?:# PROJECT ROOT = (?<quoted>.*)|Project root path:(?<plain>.*))\n*/;

/** "all", "none" or a list. */
const allowance = z.union([z.string(), z.array(z.string())]).optional();

const stateSchema = z.object({
  mode: z.enum(MODE_NAMES).default("wcgw"),
  workspace_root: z.string().optional(),
  file_edit_mode: z.object({ allowed_globs: allowance }).optional(),
  bash_command_mode: z.object({ allowed_commands: allowance }).optional(),
  /** The SHA-256 of each file that the chat had read. Early versions kept a list of paths. */
  whitelist_for_overwrite: z.record(z.string(), z.object({ file_hash: z.string() })).catch({}),
});

type State = z.output<typeof stateSchema>;

/** Undoes Python's `shlex.quote`. */
const unquote = (word: string): string => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2");

function splitRoot(text: string): { root?: string; body: string; bodyLine: number } {
  const match = ROOT_LINE.exec(text);
  const { quoted, plain } = match?.groups ?? {};
  const root = quoted === undefined ? plain?.trim() : unquote(quoted.trim());
  const line = match?.[0] ?? "";
  return { root: root || undefined, body: text.slice(line.length), bodyLine: line.split("\n").length };
}

function stateOf(taskFile: string): State | undefined {
  const path = taskFile.replace(/\.txt$/, "_bash_state.json");
  if (!existsSync(path)) return stateSchema.parse({});
  try {
    return stateSchema.parse(JSON.parse(taskText(path, TASK_BYTES)));
  } catch {
    return undefined;
  }
}

/** A mode's list cannot be empty, so an empty one becomes `nothing`, an entry that allows next to nothing. */
function listOf(value: z.output<typeof allowance>, nothing: string): string[] | undefined {
  if (value === "all" || value === undefined) return undefined;
  return value === "none" || !value.length ? [nothing] : [value].flat();
}

function modeOf(state: State): Mode {
  if (!takesLists(state.mode)) return { name: state.mode };
  // wcgw stores the globs joined to the workspace.
  const prefix = `${state.workspace_root}/`;
  const globs = listOf(state.file_edit_mode?.allowed_globs, "!**")?.map((glob) =>
    glob.startsWith(prefix) ? glob.slice(prefix.length) : glob,
  );
  return { name: state.mode, globs, commands: listOf(state.bash_command_mode?.allowed_commands, "true") };
}

export function foreignTasks(): TaskEntry[] {
  return SOURCES.flatMap((source) => {
    const folder = join(dataHome(), source, "memory");
    const names = namesIn(folder).filter((name) => name.endsWith(".txt"));
    return names.map((name) => {
      const entry = { id: name.slice(0, -".txt".length), path: join(folder, name), source };
      try {
        const { root, body } = splitRoot(taskText(entry.path, HEAD_BYTES));
        return { ...entry, root, savedAt: statSync(entry.path).mtime.toISOString(), summary: taskSummary(body) };
      } catch {
        return { ...entry, summary: "This task cannot be read." };
      }
    });
  });
}

/** Winx names the file after the id with some characters replaced, and gives a long one a random end. */
export function isForeignTask(entry: TaskEntry, id: string): boolean {
  if (entry.id.normalize() === id.normalize()) return true;
  if (entry.source !== "winx") return false;
  const name = [...id.replace(/[/\\:*?"<>|]/g, "_")];
  if (name.length <= 50) return entry.id === name.join("");
  return entry.id.replace(/-\d{4}$/, "") === name.slice(0, 45).join("");
}

/** The task has no `mode` if its state file is damaged. */
export function readForeignTask({ id, path, savedAt = "" }: TaskEntry): Task {
  const text = taskText(path, TASK_BYTES);
  if (!text.trim() || text.slice(0, 1000).includes("\0")) throw new Refusal("is damaged: it holds no text");
  const { root: named, body, bodyLine } = splitRoot(text);
  const state = stateOf(path);
  const workspace = state?.workspace_root && isAbsolute(state.workspace_root) ? state.workspace_root : undefined;
  const root = named && (workspace || /^[/~]/.test(named)) ? resolvePath(named, workspace ?? "/") : workspace;
  const read = Object.entries(state?.whitelist_for_overwrite ?? {}).filter(([, { file_hash }]) => file_hash);
  const fingerprints = new Map(read.map(([file, { file_hash }]) => [displayPath(file, root ?? "/"), file_hash]));
  return { id, root, savedAt, mode: state && modeOf(state), globs: [], body, bodyLine, fingerprints };
}
