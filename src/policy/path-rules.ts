// Which files a thread may read and write. Each rule takes a resolved path and gives its objection, if it has one.
import { isInside } from "../workspace/paths.ts";
import { matchesGlobs } from "./globs.ts";
import type { Mode } from "./mode.ts";
import { exportsFile, isOwn, secretPaths } from "./own-files.ts";
import type { Ceiling } from "./principal.ts";

/** Everything that the rules depend on. The folders are resolved. */
export interface Bounds {
  mode: Mode;
  workspace: string;
  temp: string;
  ceiling: Ceiling;
}

const OWN = "it is one of Belay's own files, which a restricted thread does not change";

const withinAny = (path: string, folders: string[]): boolean => folders.some((folder) => isInside(path, folder));

export function readObjection(path: string, { workspace, temp, ceiling }: Bounds): string | undefined {
  if (ceiling.paths && !withinAny(path, [workspace, temp, ...ceiling.paths])) {
    return `the operator keeps the file tools to ${[...new Set([workspace, ...ceiling.paths]), "temp_dir"].join(", ")}`;
  }
  // The server's own memory and environment hold its tokens.
  const secret = /^\/proc\/.*\/(environ|mem)$/.test(path) || withinAny(path, secretPaths(ceiling));
  return secret ? "it may hold Belay's tokens, which a restricted thread does not see" : undefined;
}

/** What the mode alone says. `root` is the server's default workspace. */
export function modeObjection(path: string, bounds: Bounds, root: string): string | undefined {
  const { mode, workspace, temp, ceiling } = bounds;
  if (path === exportsFile(temp)) return OWN;
  if (isInside(path, temp)) return undefined;
  if (mode.name === "architect") return "architect mode writes only in $TMPDIR";
  if (isOwn(path, ceiling)) return OWN;
  if (mode.name === "wcgw") return undefined;
  if (mode.globs && !matchesGlobs(mode.globs, workspace, path)) {
    return `code_writer mode writes only ${mode.globs.join(", ")} in ${workspace}, and temp_dir`;
  }
  const operators = [ceiling.mode.globs, ceiling.outerGlobs].find((globs) => globs && !matchesGlobs(globs, root, path));
  if (operators) return `the operator allows writing only ${operators.join(", ")} in ${root}, and temp_dir`;
  // Only a glob that names a place outside opens it, and under a ceiling only the operator's does.
  const named = ceiling.mode.name === "wcgw" ? mode.globs : ceiling.mode.globs;
  const folders = [workspace, ...ceiling.writable];
  if (named || withinAny(path, folders)) return undefined;
  return `code_writer mode writes only in ${folders.join(", ")} and temp_dir`;
}

/** For the file tools. */
export function writeObjection(path: string, bounds: Bounds, root: string): string | undefined {
  if (bounds.mode.name === "architect") return "architect mode is read-only";
  return readObjection(path, bounds) ?? modeObjection(path, bounds, root);
}
