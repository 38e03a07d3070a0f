// What a checkpoint covers.
import { homedir } from "node:os";
import { cacheDir, runtimeDir, stateDir } from "../store/folders.ts";
import { ignoreTest } from "../workspace/ignores.ts";
import { isInside, realPath } from "../workspace/paths.ts";

export const CHECKPOINT_BYTES = 8 * 2 ** 20;
export const WORKSPACE_PATHS = 200_000;
export const WORKSPACE_BYTES = 768 * 2 ** 20;

/** Why a workspace has no checkpoint. The message completes "… is off: ". */
export class TurnedOff extends Error {}

export function checkWorkspace(root: string): void {
  if (isInside(realPath(homedir()), root)) throw new TurnedOff("it holds your whole home directory");
}

export function checkSize(paths: number, bytes: number): void {
  if (paths > WORKSPACE_PATHS) {
    throw new TurnedOff(`it has over ${WORKSPACE_PATHS.toLocaleString("en")} paths outside ignored folders`);
  }
  if (bytes > WORKSPACE_BYTES) {
    throw new TurnedOff(`it has over ${WORKSPACE_BYTES / 2 ** 20} MiB outside ignored folders`);
  }
}

let ownFolders: string[] | undefined;

/** Tells the folders of `root` that are left out, by the ignore files as they are now. Paths are absolute. */
export async function folderTest(root: string): Promise<(folder: string) => boolean> {
  ownFolders ??= [stateDir(), cacheDir(), runtimeDir()].map((folder) => realPath(folder));
  const own = ownFolders;
  const ignored = await ignoreTest(root);
  return (folder) => folder !== root && (own.includes(folder) || ignored(folder.slice(root.length + 1), true));
}
