// Takes other users' read access from state files, which may hold secrets. Files that an earlier release made have it.
import { chmodSync, lstatSync } from "node:fs";
import { exportsFile } from "../policy/own-files.ts";
import { lazy } from "../runtime/resources.ts";
import { cacheDir, stateDir } from "../store/folders.ts";
import { tempDir, threadDir } from "../threads/thread.ts";
import { namesIn, pathsIn } from "../workspace/plain-file.ts";

/** True if others could read the file. A symlink is left alone, since a shell can put one in its temp folder. */
function makePrivate(path: string): boolean {
  try {
    const stats = lstatSync(path);
    if (!stats.isFile() || !(stats.mode & 0o077)) return false;
    chmodSync(path, stats.mode & 0o700);
    return true;
  } catch {
    // It is gone, or on a disk that has no modes.
    return false;
  }
}

/** Runs once in a process. The threads' folders are many, so they are visited only if a database was open to others. */
export const makeStatePrivate: () => void = lazy(() => {
  if (![stateDir(), cacheDir()].flatMap(pathsIn).filter(makePrivate).length) return;
  for (const id of namesIn(stateDir("threads")))
    [...pathsIn(threadDir(id)), exportsFile(tempDir(id))].forEach(makePrivate);
});
