// Where saved tasks live: one file each, in a folder for each principal.
import { open, rename, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { LOCAL } from "../policy/principal.ts";
import { randomId } from "../runtime/ids.ts";
import { messageOf, Refusal } from "../runtime/refusal.ts";
import { dataDir, privateDir } from "../store/folders.ts";
import { namesIn, readPlainFile } from "../workspace/plain-file.ts";
import { parseHeader, parseTask, type Task } from "./format.ts";

/** A task as a list shows it. */
export interface TaskEntry {
  id: string;
  path: string;
  /** The program that saved it. */
  source: "belay" | "wcgw" | "winx";
  savedAt?: string;
  root?: string;
  summary: string;
}

export const TASK_BYTES = 64 * 2 ** 20;
export const HEAD_BYTES = 2 ** 17;

/** Turns any text into a file name that is unique to it, even where a disk ignores letter case. */
export function fileNameFor(id: string): string {
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(id)) return id;
  const words = id.toLowerCase().match(/[a-z0-9]+/g) ?? ["task"];
  return `${words.join("-").slice(0, 48)}.${Bun.SHA256.hash(id.normalize(), "hex").slice(0, 12)}`;
}

const folderOf = (principal: string): string =>
  principal === LOCAL ? dataDir("tasks") : dataDir("tasks", "principals", fileNameFor(principal));

export const taskPath = (principal: string, id: string): string => join(folderOf(principal), `${fileNameFor(id)}.txt`);

/** The write is atomic: after a crash, the file holds either the earlier task or this one. */
export async function writeTask(principal: string, id: string, text: string): Promise<string> {
  const [folder, path] = [folderOf(principal), taskPath(principal, id)];
  const draft = join(folder, `.${randomId(8)}.draft`);
  try {
    privateDir(folder);
    await using file = await open(draft, "wx", 0o600);
    await file.writeFile(text);
    await file.sync();
    await rename(draft, path);
    return path;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new Refusal(`The task was not saved: ${messageOf(error)}. Make room in or access to ${folder}, then retry.`);
  }
}

/** An editor may have given the file a BOM or other line ends. */
export function taskText(path: string, maxBytes: number): string {
  const file = readPlainFile(path, maxBytes);
  if (!file) throw new Refusal("cannot be read");
  const text = new TextDecoder().decode(file.bytes);
  return text.replaceAll(text.includes("\n") ? "\r\n" : "\r", "\n");
}

/** Headings and fingerprints come on top of what `TASK_BYTES` counts. */
export const readTask = (path: string): Task => parseTask(taskText(path, 2 * TASK_BYTES));

/** The first line that is not a heading. */
export const taskSummary = (body: string): string => /^(?!#)\s*(\S.*)/m.exec(body.replace(/^#.*/gm, ""))?.[1] ?? "";

function entryOf(path: string): TaskEntry {
  try {
    const text = taskText(path, HEAD_BYTES);
    const { id, root, savedAt, bodyStart } = parseHeader(text);
    return { id, path, source: "belay", savedAt, root, summary: taskSummary(text.slice(bodyStart)) };
  } catch (error) {
    return { id: basename(path, ".txt"), path, source: "belay", summary: `This task ${messageOf(error)}.` };
  }
}

function entriesIn(folder: string): TaskEntry[] {
  return namesIn(folder).flatMap((name) => (name.endsWith(".txt") ? [entryOf(join(folder, name))] : []));
}

export const ownTasks = (principal: string): TaskEntry[] => entriesIn(folderOf(principal));

/** The tasks of every HTTP principal, for the machine's owner. */
export function principalsTasks(): (TaskEntry & { principal: string })[] {
  const folder = dataDir("tasks", "principals");
  return namesIn(folder).flatMap((principal) =>
    entriesIn(join(folder, principal)).map((entry) => ({ ...entry, principal })),
  );
}

export const newestFirst = <Entry extends TaskEntry>(entries: Entry[]): Entry[] =>
  entries.toSorted((a, b) => (b.savedAt ?? "").localeCompare(a.savedAt ?? ""));
