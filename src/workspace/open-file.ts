// Opens a user's file for reading, or says what is there instead.
import { closeSync, constants, fstatSync, openSync, type Stats, statSync } from "node:fs";
import { codeOf, Refusal } from "../runtime/refusal.ts";
import { firstFew } from "../text/wording.ts";
import { displayPath, type MayName, missingFile } from "./paths.ts";
import { entriesOf } from "./plain-file.ts";

const LISTED_ENTRIES = 40;

function notAFile(path: string, stats: Stats, cwd: string): Refusal {
  const shown = displayPath(path, cwd);
  if (!stats.isDirectory()) {
    const kind = stats.isFIFO() ? "pipe" : stats.isSocket() ? "socket" : "device";
    return new Refusal(`${shown} is a ${kind}, not a file. Use BashCommand for it.`);
  }
  const names = entriesOf(path).map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
  const listed = firstFew(names.sort(), LISTED_ENTRIES);
  return new Refusal(`${shown} is a folder, not a file. ${listed ? `It holds ${listed}` : "It is empty"}.`);
}

/** The refusal that a failure to reach `path` amounts to, or the failure itself. */
export function unreachable(error: unknown, path: string, cwd: string, mayName?: MayName, workspace?: string): unknown {
  const shown = displayPath(path, cwd);
  switch (codeOf(error)) {
    case "ENOENT":
      return missingFile(path, cwd, mayName, workspace);
    case "ENOTDIR":
      return new Refusal(`${shown} cannot exist: a part of its path is a file, not a folder. Check the path.`);
    case "EACCES":
    case "EPERM":
      return new Refusal(`Permission to read ${shown} is denied. Check its owner and mode with ls -l.`);
    case "ELOOP":
      return new Refusal(`${shown} leads into a loop of symlinks. Mend the link or use another path.`);
    case "ENAMETOOLONG":
      return new Refusal(`${shown} is too long for a file's name. Check the path.`);
    default:
      return error;
  }
}

/** The caller closes `fd`. Only a regular file is opened: opening a pipe would wake its writer. */
export function openFile(
  path: string,
  cwd: string,
  mayName?: MayName,
  workspace?: string,
): { fd: number; stats: Stats } {
  try {
    const seen = statSync(path);
    if (!seen.isFile()) throw notAFile(path, seen, cwd);
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(fd);
    if (stats.isFile()) return { fd, stats };
    closeSync(fd);
    throw notAFile(path, stats, cwd);
  } catch (error) {
    throw unreachable(error, path, cwd, mayName, workspace);
  }
}
