// Tells from a command's output whether the sandbox is what stopped it. The kernel gives the same errors as it does for
// a file's permissions, so the paths in the message are looked at to tell the two apart.
import { accessSync, constants } from "node:fs";
import { dirname, resolve } from "node:path";
import { LINUX } from "../runtime/platform.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { CLOCK_TICK_MS, entryStats, pathsIn, statsOf } from "../workspace/plain-file.ts";
import { hiddenPaths, isHidden } from "./hidden.ts";
import { freePathTest, homeFolder, workspaceProject } from "./net.ts";
import type { Permissions } from "./permissions.ts";

export type Denial = "files" | "privileges" | "hidden" | "beside-hidden" | "network";

const DENIED =
  /permission denied|operation not permitted|\bE(?:ACCES|PERM|XDEV)\b|AccessDenied|cross-device link|\bE(?:207|886): Can't (?:delete|rename)/i;
const PRIVILEGES =
  /no new privileges|effective uid is not 0|must be (?:owned by uid 0|setuid)|\b(?:bwrap|newuidmap|snap-confine|fusermount3?|mount|sandbox-exec): |su: Authentication failure/;
const NO_NETWORK =
  /could not resolve|couldn't connect|failed to connect|name resolution|EAI_AGAIN|ENOTFOUND|\b(?:socket|SocketException|tcp)\b.{0,200}not permitted|not permitted - socket|\[Errno 1\] Operation not permitted(?!:)|(?:connect|listen) EPERM/i;
const SIGNING_FAILED = /gpg failed to sign|can't connect to the (?:gpg-)?agent/;
/** A server's refusal of a login, and a file that is not executable. */
const OTHER_CAUSES = /denied \((?:publickey|password|keyboard)|please try again|denied for |denied to /i;
const PATH = /(?:^|[\s'"`‘(=])((?:~|\.\.?)?\/[^\s'"`’):]+)/g;

/** Only the last lines are looked at, since a flood of errors all say the same. */
const MOST_LINES = 20;

/** Whether the user could change the path if there were no sandbox. */
function isUsers(path: string): boolean {
  const folder = dirname(path);
  if (!statsOf(folder) && folder !== path) return isUsers(folder);
  try {
    accessSync(folder, constants.W_OK);
    const stats = statsOf(path);
    if (stats) accessSync(path, stats.isDirectory() ? constants.R_OK | constants.X_OK : constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

function openPathTest({ workspace, tempDir, write }: Permissions): (path: string) => boolean {
  const open = [tempDir, ...(write.programs ?? [workspaceProject(workspace)?.root ?? tempDir])];
  const isFree = write.programs ? () => false : freePathTest();
  return (path) => open.some((folder) => isInside(dirname(path), folder)) || isFree(dirname(path));
}

function pathsNamedIn(line: string, cwd: string): string[] {
  return [...line.matchAll(PATH)].flatMap(([, path = ""]) => {
    try {
      return realPath(resolve(cwd, path));
    } catch {
      return [];
    }
  });
}

const wasMadeSince = (path: string, time: number): boolean =>
  (entryStats(path)?.birthtimeMs ?? 0) >= time - CLOCK_TICK_MS;

/** Landlock hides a path by opening the others in each folder above it, so a file that is added there later is closed. */
function liesBesideHidden(paths: string[], { read, workspace }: Permissions): boolean {
  const hidden = LINUX && read.hidden && paths.length ? hiddenPaths(read.hidden) : [];
  const outside = hidden.filter((path) => !isInside(path, workspace));
  return paths.some((path) => isUsers(path) && outside.some((other) => isInside(other, dirname(path))));
}

export interface DeniedCommand {
  cwd: string;
  startedAt: number;
  /** It may write, and ran under the net or in a restricted mode's sandbox. */
  confined: boolean;
}

export function denialIn(output: string, command: DeniedCommand, permissions: Permissions): Denial | undefined {
  const { cwd, startedAt, confined } = command;
  const { network, read, write } = permissions;
  if (!network && NO_NETWORK.test(output)) return "network";
  if (confined && PRIVILEGES.test(output)) return "privileges";
  if (confined && write.programs && SIGNING_FAILED.test(output)) return "files";
  if (!DENIED.test(output)) return undefined;

  const lines = output.split("\n").filter((line) => DENIED.test(line) && !OTHER_CAUSES.test(line));
  const named = lines.slice(-MOST_LINES).map((line) => pathsNamedIn(line.slice(0, 2000), cwd));
  if (named.flat().some((path) => read.hidden && isHidden(path, read.hidden))) return "hidden";
  // A confined command may have failed to remove an older file there.
  const unreadable = named.flat().filter((path) => !confined || wasMadeSince(path, startedAt));
  if (liesBesideHidden(unreadable, permissions)) return "beside-hidden";
  if (!confined) return undefined;
  const isOpen = openPathTest(permissions);
  // Many programs name no path, or only its last part. The sandbox is then the likeliest cause.
  const blamesSandbox = (paths: string[]): boolean =>
    !paths.length || paths.some((path) => !isOpen(path) && isUsers(path));
  return named.some(blamesSandbox) ? "files" : undefined;
}

/**
 * What has been made directly in the home folder since this time. The net lets a program make a lock file or a folder there,
 * but not remove it again, and what is left can make a second try fail.
 */
export function madeAtHomeSince(time: number): string[] {
  return pathsIn(homeFolder()).filter((path) => wasMadeSince(path, time));
}
