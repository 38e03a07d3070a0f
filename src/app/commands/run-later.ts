// A sandbox that lets programs write the workspace lets them write its git hooks and MCP configs too. So in a restricted
// mode these are saved before each command, and a change that would make them run something is taken back after it.

import { mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CLIENT_CONFIGS, settingRuns } from "../../policy/run-later.ts";
import { randomId } from "../../runtime/ids.ts";
import { privateDir } from "../../store/folders.ts";
import { type Thread, threadDir } from "../../threads/thread.ts";
import { gitConfigIn } from "../../workspace/git.ts";
import { realPath } from "../../workspace/paths.ts";
import { entryStats, namesIn, readPlainFile } from "../../workspace/plain-file.ts";
import { findRepository } from "../../workspace/repository.ts";

const MOST_BYTES = 1 << 20;

/** A file's bytes as Latin-1, or a symlink's target. */
interface SavedFile {
  text: string;
  mode?: number;
  isLink?: boolean;
}

export interface RevertedFile {
  path: string;
  /** A copy of what the command had put there, which may have been a person's edit at the same time. */
  keptAt?: string;
}

/** A git folder's own files, and those of its worktrees and submodules. A submodule's name may hold slashes. */
function filesOfGit(gitDir: string, depth = 0): string[] {
  const below = (folder: string): string[] =>
    depth < 8 ? namesIn(folder).flatMap((name) => filesOfGit(join(folder, name), depth + 1)) : [];
  if (depth && !entryStats(join(gitDir, "HEAD"))) return below(gitDir);
  const hooks = namesIn(join(gitDir, "hooks")).filter((name) => !name.endsWith(".sample"));
  const own = ["config", "config.worktree", "commondir", "hooks", ...hooks.map((name) => `hooks/${name}`)];
  return [
    ...own.map((name) => join(gitDir, name)),
    ...below(join(gitDir, "worktrees")),
    ...below(join(gitDir, "modules")),
  ];
}

function savedFile(path: string): SavedFile | undefined {
  const stats = entryStats(path);
  if (stats?.isSymbolicLink()) return { text: readlinkSync(path), isLink: true };
  const bytes = stats?.isFile() ? readPlainFile(path, MOST_BYTES)?.bytes : undefined;
  return bytes && { text: bytes.toString("latin1"), mode: (stats?.mode ?? 0) & 0o777 };
}

function capture(workspace: string): Record<string, SavedFile> {
  const gitDir = findRepository(workspace)?.commonDir;
  const paths = [
    ...[".git", ...CLIENT_CONFIGS].map((name) => join(workspace, name)),
    ...(gitDir ? filesOfGit(gitDir) : []),
  ];
  return Object.fromEntries(paths.flatMap((path) => [[path, savedFile(path)]].filter(([, file]) => file)));
}

/** It is kept on disk, since another server may see the command end. */
const baselinePath = (thread: Thread, commandId: string): string => threadDir(thread.id, `run-later-${commandId}.json`);

export function saveRunLaterFiles(thread: Thread, commandId: string): void {
  try {
    writeFileSync(baselinePath(thread, commandId), JSON.stringify(capture(thread.workspace)), { mode: 0o600 });
  } catch (error) {
    // On a full disk the command must still run.
    console.error(error);
  }
}

export function forgetRunLaterFiles(thread: Thread, commandId: string): void {
  rmSync(baselinePath(thread, commandId), { force: true });
}

async function addsProgram(path: string, before: SavedFile | undefined, now: SavedFile): Promise<boolean> {
  // `git worktree add` writes this, and it is harmless as long as it leads back to its own repository.
  if (basename(path) === "commondir" && /\/worktrees\/[^/]+\/commondir$/.test(path)) return now.text.trim() !== "../..";
  if (now.isLink || !/^config(\.worktree)?$/.test(basename(path))) return true;
  const [old, settings] = await Promise.all([before?.text ?? "", now.text].map(gitConfigIn));
  const isNew = (setting: [string, string]): boolean => !old?.some((other) => Bun.deepEquals(other, setting));
  return !settings || settings.some((setting) => isNew(setting) && settingRuns(...setting));
}

function revert(thread: Thread, path: string, before: SavedFile | undefined, now: SavedFile): RevertedFile {
  // Removed first, so that a link which the command has put at this name is not written through.
  rmSync(path);
  mkdirSync(dirname(path), { recursive: true });
  if (before?.isLink) symlinkSync(before.text, path);
  else if (before) writeFileSync(path, before.text, { encoding: "latin1", mode: before.mode, flag: "wx" });
  if (now.isLink) return { path };
  const keptAt = join(privateDir(threadDir(thread.id, "reverted")), `${randomId(4)}-${basename(path)}`);
  writeFileSync(keptAt, now.text, { encoding: "latin1", mode: 0o600 });
  return { path, keptAt };
}

/** Takes back what the command changed of these files, if they were saved for it. Never rejects. */
export async function revertRunLaterFiles(thread: Thread, commandId: string): Promise<RevertedFile[]> {
  const reverted: RevertedFile[] = [];
  try {
    const baseline = baselinePath(thread, commandId);
    if (!entryStats(baseline)) return [];
    const saved: Record<string, SavedFile> = JSON.parse(readFileSync(baseline, "utf8"));
    rmSync(baseline);
    // Files are looked at anew after each one, since a reverted link or `.git` file changes what the other paths mean.
    for (const judged = new Set<string>(); ; ) {
      const changed = ([path, now]: [string, SavedFile]): boolean =>
        !judged.has(path) && !Bun.deepEquals(saved[path], now);
      const [path, now] = Object.entries(capture(thread.workspace)).find(changed) ?? [];
      if (!path || !now) return reverted;
      judged.add(path);
      // The server must not be led through a link to change a file that the sandbox could not.
      if (realPath(dirname(path)) !== dirname(path) && !saved[path]) reverted.push(unlinkWay(path));
      else if (await addsProgram(path, saved[path], now)) reverted.push(revert(thread, path, saved[path], now));
    }
  } catch (error) {
    console.error(error);
    return reverted;
  }
}

/** Removes the nearest symlink above `path`, and nothing that it leads to. */
function unlinkWay(path: string): RevertedFile {
  if (!entryStats(path)?.isSymbolicLink()) return unlinkWay(dirname(path));
  rmSync(path);
  return { path };
}
