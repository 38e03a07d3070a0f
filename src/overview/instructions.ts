// Finds the instruction files that apply in a workspace, from the user's own down to those of the nearest folder.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { configDir } from "../store/folders.ts";
import { textOfBytes } from "../text/encoding.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { readPlainFile } from "../workspace/plain-file.ts";
import { findRepository } from "../workspace/repository.ts";

export interface InstructionFile {
  path: string;
  text: string;
  caveat: string;
  usersOwn: boolean;
}

export interface Instructions {
  files: InstructionFile[];
  /** Those that exist, but could not be read as text. */
  skipped: string[];
}

const NAMES = ["AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md"];
/** Instructions in these folders were written for another project. */
const DEPENDENCY_FOLDER = /\/(?:node_modules|site-packages|vendor|third_party|\.git)(?:\/|$)/;
/** Far more than any reply can show. */
const MAX_BYTES = 2 ** 20;

const filesIn = (folders: string[]): string[] =>
  folders.flatMap((folder) => NAMES.map((name) => join(folder, name))).filter((path) => existsSync(path));

const foldersDown = (top: string, folder: string): string[] =>
  folder === top ? [top] : [...foldersDown(top, dirname(folder)), folder];

/** The instruction files of the folders between the workspace's root and each of `paths`, outermost first. */
export function instructionPathsBelow(workspace: string, paths: string[]): string[] {
  const inside = paths.filter((path) => isInside(dirname(path), workspace));
  const folders = new Set(inside.flatMap((path) => foldersDown(workspace, dirname(path)).slice(1)));
  return filesIn([...folders].filter((folder) => !DEPENDENCY_FOLDER.test(folder.slice(workspace.length))));
}

/** `mayRead` is asked about a project's symlinks, which could lead anywhere. */
export async function findInstructions(workspace: string, mayRead: (path: string) => boolean): Promise<Instructions> {
  const users = filesIn([join(homedir(), ".wcgw"), join(homedir(), ".winx"), configDir()]);
  const projects = filesIn(foldersDown(findRepository(workspace)?.root ?? workspace, workspace));
  const allowed = (path: string): boolean => users.includes(path) || realPath(path) === path || mayRead(path);
  return loadInstructions([...users, ...projects], users, allowed);
}

/** Leaves out empty files, and those that repeat an earlier one, as a CLAUDE.md that links to AGENTS.md does. */
export async function loadInstructions(
  paths: string[],
  users: string[] = [],
  allowed: (path: string) => boolean = () => true,
): Promise<Instructions> {
  const { files, skipped }: Instructions = { files: [], skipped: [] };
  for (const path of paths) {
    const usersOwn = users.includes(path);
    const file = allowed(path) ? readPlainFile(path, MAX_BYTES) : undefined;
    const decoded = file && (await textOfBytes(file.bytes));
    const text = decoded?.text.replaceAll("\r\n", "\n") ?? "";
    const isNews = text.trim() && !files.some((other) => other.text.trim() === text.trim());
    if (!decoded) skipped.push(path);
    else if (isNews) files.push({ path, text, caveat: decoded.caveat, usersOwn });
  }
  return { files, skipped };
}
