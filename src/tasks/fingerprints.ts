// Tells which of a task's files have changed since it was saved, by their content.
import { lstatSync, readlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { forEachYielding } from "../runtime/yielding.ts";
import { quoteName } from "../text/wording.ts";
import type { Git } from "../workspace/git.ts";
import { committedSince, gitStatus } from "../workspace/git-state.ts";
import { expandGlobs } from "../workspace/globs.ts";
import { displayPath } from "../workspace/paths.ts";
import { readPlainFile, statsOf } from "../workspace/plain-file.ts";
import type { Task } from "./format.ts";

/** A larger file is not saved, and is known by its size and time. */
export const FILE_BYTES = 8 * 2 ** 20;
const ABSENT = "absent";

export const fingerprintOfBytes = (bytes: Uint8Array | string): string => Bun.SHA256.hash(bytes, "hex").slice(0, 16);

export function fingerprintOf(path: string): string {
  try {
    const stats = statsOf(path);
    if (!stats?.isFile()) return lstatSync(path).isSymbolicLink() ? fingerprintOfBytes(readlinkSync(path)) : "other";
    const file = stats.size <= FILE_BYTES && readPlainFile(path, FILE_BYTES);
    return file ? fingerprintOfBytes(file.bytes) : `${stats.size}:${stats.mtimeMs}`;
  } catch {
    return ABSENT;
  }
}

/** Other programs kept the whole SHA-256, also of large files. */
const isSame = (saved: string, now: string): boolean =>
  saved.length === 64 ? saved.startsWith(now) || now.includes(":") : saved === now;

/** Absolute. Whatever git finds changed that has no fingerprint was clean when the task was saved. */
async function changedInGit(git: Git, commit: string, root: string): Promise<string[] | undefined> {
  const [committed, status] = await Promise.all([
    committedSince(git, commit, root),
    gitStatus(git, { within: root, everyFile: true }),
  ]);
  if (!committed || "failure" in status) return undefined;
  const uncommitted = status.changes.flatMap(({ path, from }) => (from ? [path, from] : [path]));
  return [...committed, ...uncommitted].map((path) => join(git.root, path));
}

/** `root` is where the task's workspace is now. `whole` is false when only the fingerprinted files could be judged. */
export async function changedSinceSaved(
  task: Task,
  root: string,
  git: Git | undefined,
  mayRead: (path: string) => boolean,
): Promise<{ changed: string[]; whole: boolean }> {
  const [inGit, matched] = await Promise.all([
    git && task.commit ? changedInGit(git, task.commit, root) : undefined,
    expandGlobs(task.globs, root, mayRead),
  ]);
  const saved = new Map([...task.fingerprints].map(([name, fingerprint]) => [resolve(root, name), fingerprint]));
  const fromGit = new Set(inGit);
  const changed: string[] = [];
  await forEachYielding(new Set([...saved.keys(), ...fromGit, ...matched.paths]), (path) => {
    if (!mayRead(path)) return;
    const before = saved.get(path) ?? (fromGit.has(path) ? "clean" : ABSENT);
    const now = saved.has(path) ? fingerprintOf(path) : statsOf(path) ? "there" : ABSENT;
    if (isSame(before, now)) return;
    const how = now === ABSENT ? " (deleted)" : before === ABSENT ? " (new)" : "";
    changed.push(quoteName(displayPath(path, root)) + how);
  });
  return { changed, whole: Boolean(inGit) };
}
