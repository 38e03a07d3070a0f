// Turns the path that Initialize was given into a folder to work in.
import { accessSync, constants, existsSync, mkdirSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Mode } from "../policy/mode.ts";
import { codeOf, messageOf, Refusal } from "../runtime/refusal.ts";
import { nearPaths } from "../workspace/near-names.ts";
import { unreachable } from "../workspace/open-file.ts";
import { realPath } from "../workspace/paths.ts";
import { guardWorkspace } from "./guard-mode.ts";
import type { Call } from "./tool.ts";

export interface Place {
  /** With symlinks resolved. */
  workspace: string;
  /** The file that was named instead of its folder. */
  file?: string;
  made?: boolean;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw unreachable(error, path, "/");
  }
}

function makeFolder(path: string, mode: Mode): void {
  const hasParent = existsSync(dirname(path));
  if (!hasParent || mode.name === "architect") {
    const why = hasParent ? `${mode.name} mode may not make it` : "nor does its parent folder";
    const near = nearPaths(path, undefined);
    const next = near.length ? `Did you mean ${near.join(" or ")}?` : "Give a folder that exists.";
    throw new Refusal(`${path} does not exist, and ${why}. ${next}`);
  }
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    throw new Refusal(
      `${path} does not exist and cannot be made (${codeOf(error) ?? messageOf(error)}). Give another folder.`,
    );
  }
}

/** `path` is absolute. Making a missing folder comes last, so that a refusal leaves nothing behind. */
export async function enterWorkspace(call: Call, path: string, mode: Mode): Promise<Place> {
  const stats = statOf(path);
  const file = stats && !stats.isDirectory() ? path : undefined;
  const workspace = realPath(file ? dirname(path) : path);
  await guardWorkspace(call, workspace);
  if (!stats) makeFolder(workspace, mode);
  try {
    accessSync(workspace, constants.R_OK | constants.X_OK);
  } catch (error) {
    throw unreachable(error, workspace, "/");
  }
  return { workspace, file: stats?.isFile() ? file : undefined, made: !stats };
}
