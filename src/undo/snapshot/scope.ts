// What a checkpoint covers.
import { homedir } from "node:os";
import { cacheDir, runtimeDir, stateDir } from "../../store/folders.ts";
import { ignoreTest } from "../../workspace/ignores.ts";
import { isInside, realPath } from "../../workspace/paths.ts";

export const CHECKPOINT_BYTES = 8 * 2 ** 20;
const WORKSPACE_PATHS = 200_000;
const WORKSPACE_BYTES = 768 * 2 ** 20;

/** Why a workspace has no checkpoint. The message completes "… is off: ". */
export class TurnedOff extends Error {}

export function checkWorkspace(root: string): void {
  if (isInside(realPath(homedir()), root)) {
    throw new TurnedOff("it holds the whole home directory. It works in a project's own folder");
  }
}

export function checkSize(paths: number, bytes: number): void {
  if (paths <= WORKSPACE_PATHS && bytes <= WORKSPACE_BYTES) return;
  const limit = bytes > WORKSPACE_BYTES ? `${WORKSPACE_BYTES / 2 ** 20} MiB` : `${WORKSPACE_PATHS / 1000},000 paths`;
  throw new TurnedOff(`it has over ${limit} outside ignored folders. Listing the large ones in .gitignore mends that`);
}

let ownFolders: string[] | undefined;

export function isOwnFolder(folder: string): boolean {
  ownFolders ??= [stateDir(), cacheDir(), runtimeDir()].map((own) => realPath(own));
  return ownFolders.includes(folder);
}

/** Tells the folders of `root` that are left out, by the ignore files as they are now. Paths are absolute. */
export async function folderTest(root: string): Promise<(folder: string) => boolean> {
  const ignored = await ignoreTest(root);
  return (folder) => folder !== root && (isOwnFolder(folder) || ignored(folder.slice(root.length + 1), true));
}
