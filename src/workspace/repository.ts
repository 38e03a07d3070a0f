// Finds the git repository around a folder from the disk alone, without starting git.
import { dirname, join, resolve } from "node:path";
import { readPlainText, statsOf } from "./plain-file.ts";

export interface Repository {
  /** The top of the work tree. */
  root: string;
  gitDir: string;
  /** What all worktrees of the repository share; otherwise the same as `gitDir`. */
  commonDir: string;
}

const POINTER_BYTES = 8192;
const pointer = (path: string): string | undefined => readPlainText(path, POINTER_BYTES)?.trimEnd();

/** The repository whose top is exactly `root`. In a worktree or submodule, `.git` is a file that names the real one. */
export function repositoryAt(root: string): Repository | undefined {
  const dotGit = join(root, ".git");
  const stats = statsOf(dotGit);
  if (!stats) return undefined;
  const named = stats.isDirectory() ? dotGit : pointer(dotGit)?.match(/^gitdir: (.+)/s)?.[1];
  const gitDir = named && resolve(root, named);
  if (!gitDir || !statsOf(join(gitDir, "HEAD"))) return undefined;
  return { root, gitDir, commonDir: resolve(gitDir, pointer(join(gitDir, "commondir")) ?? ".") };
}

export function findRepository(folder: string): Repository | undefined {
  return repositoryAt(folder) ?? (folder === dirname(folder) ? undefined : findRepository(dirname(folder)));
}
