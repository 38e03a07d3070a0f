// The instruction files that bind in a workspace, from the user's own down to the nearest.
import { existsSync, lstatSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { configDir } from "../store/folders.ts";
import { textOfBytes } from "../text/encoding.ts";
import { readPlainFile } from "../workspace/plain-file.ts";
import { findRepository } from "../workspace/repository.ts";

export interface Instructions {
  files: { path: string; text: string; caveat: string; usersOwn: boolean }[];
  /** Those that exist, but could not be read as text. */
  skipped: string[];
}

const NAMES = ["AGENTS.md", "CLAUDE.md"];
/** Far more than any reply can show. */
const MOST_BYTES = 2 ** 20;

const filesIn = (folders: string[]): string[] =>
  folders.flatMap((folder) => NAMES.map((name) => join(folder, name))).filter((path) => existsSync(path));

const foldersDown = (top: string, folder: string): string[] =>
  folder === top ? [top] : [...foldersDown(top, dirname(folder)), folder];

/** `mayRead` is asked about a project's symlinks, which could lead anywhere. */
export async function findInstructions(workspace: string, mayRead: (path: string) => boolean): Promise<Instructions> {
  const users = filesIn([join(homedir(), ".wcgw"), join(homedir(), ".winx"), configDir()]);
  const projects = filesIn(foldersDown(findRepository(workspace)?.root ?? workspace, workspace));
  const { files, skipped }: Instructions = { files: [], skipped: [] };
  for (const path of [...users, ...projects]) {
    const usersOwn = users.includes(path);
    const allowed = usersOwn || !lstatSync(path).isSymbolicLink() || mayRead(path);
    const file = allowed ? readPlainFile(path, MOST_BYTES) : undefined;
    const decoded = file && (await textOfBytes(file.bytes));
    const text = decoded?.text.replaceAll("\r\n", "\n") ?? "";
    const isNews = text.trim() && !files.some((other) => other.text.trim() === text.trim());
    if (!decoded) skipped.push(path);
    else if (isNews) files.push({ path, text, caveat: decoded.caveat, usersOwn });
  }
  return { files, skipped };
}
