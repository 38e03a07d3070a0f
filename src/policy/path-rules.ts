// Checks one path against a call's permissions. Each check takes a resolved path, and gives its objection if it has one.

import { stateDir } from "../store/folders.ts";
import { isInside, isInsideAny, realPath } from "../workspace/paths.ts";
import { matchesGlobs } from "./globs.ts";
import { isHidden } from "./hidden.ts";
import { exportsFile, isOwn } from "./own-files.ts";
import type { Permissions } from "./permissions.ts";
import { runsLater } from "./run-later.ts";

const OWN = "it is one of Belay's own files, which a restricted thread does not change";

export function readObjection(path: string, { read, tempDir, restricted }: Permissions): string | undefined {
  if (read.only && !isInsideAny(path, [tempDir, ...read.only])) {
    return `the operator keeps the file tools to ${[...read.only, "temp_dir"].join(", ")}`;
  }
  const isOutsideTemp = !isInside(path, tempDir);
  if (read.hidden && isOutsideTemp && isHidden(path, read.hidden)) return "the operator has hidden it";
  // The server's own memory and environment hold its tokens.
  const secret = (restricted && /^\/proc\/.*\/(environ|mem)$/.test(path)) || isInsideAny(path, read.denied);
  if (secret) return "it may hold Belay's tokens, which a restricted thread does not see";
  const closesState = (read.hidden || read.denied.length || read.ownWorkOnly) && isOutsideTemp;
  return closesState && isInside(path, realPath(stateDir()))
    ? "it is one of Belay's own files, which hold other callers' work and copies of hidden files"
    : undefined;
}

/** For a script's redirects. The file tools are held to this too. */
export function redirectTargetObjection(path: string, permissions: Permissions): string | undefined {
  const { mode, write, tempDir, restricted } = permissions;
  if (restricted && path === exportsFile(tempDir)) return OWN;
  if (isInside(path, tempDir)) return undefined;
  if (write.only?.length === 0) return `${mode.name} mode writes only in $TMPDIR`;
  if (isOwn(path, write.denied)) return OWN;
  if (write.programs && runsLater(path)) {
    return `what it names is later run outside the sandbox, so ${mode.name} mode does not change it`;
  }
  const broken = write.globs.find(({ globs, root }) => !matchesGlobs(globs, root, path));
  if (broken) {
    const who = broken.setBy === "operator" ? "the operator allows writing" : `${mode.name} mode writes`;
    return `${who} only ${broken.globs.join(", ")} in ${broken.root}, and temp_dir`;
  }
  if (!write.only || isInsideAny(path, write.only)) return undefined;
  return `${mode.name} mode writes only in ${write.only.join(", ")} and temp_dir`;
}

/** For the file tools. */
export function writeObjection(path: string, permissions: Permissions): string | undefined {
  if (!permissions.write.fileTools) return `${permissions.mode.name} mode is read-only`;
  return readObjection(path, permissions) ?? redirectTargetObjection(path, permissions);
}
