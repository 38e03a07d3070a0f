// Turns a path as a model or a client gives it into one on this machine, and back into a short one.
import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { codeOf, Refusal } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import { asSpelledOnDisk, nearPaths } from "./near-names.ts";
import { currentWsl, fromWindowsPath, isWindowsPath } from "./windows-paths.ts";

const LONGEST_PATH = 4095;
const MAX_LINKS = 40;

function fromUri(uri: string): string {
  const [, host = "", encoded = ""] = /^file:(?:\/\/([^/]*))?(.*)$/is.exec(uri) ?? [];
  let path: string;
  try {
    path = decodeURIComponent(host === "" || host === "localhost" ? encoded : `//${host}${encoded}`);
  } catch {
    throw new Refusal(`${brief(uri)} is not a valid file:// URI: a % must begin an escape. Give the plain path.`);
  }
  // `file:///C:/x` and `file://C:/x` are both in use for a drive.
  if (/^\/\/?[a-z]:(\/|$)/i.test(path)) return path.replace(/^\/+/, "");
  if (!path.startsWith("//") || isWindowsPath(path)) return path;
  throw new Refusal(`${brief(uri)} names another host. Give a path on this machine, such as file:///home/me/a.txt.`);
}

function fromWindows(path: string, cwd: string): string {
  const wsl = currentWsl();
  if (!isWindowsPath(path)) {
    // A backslash is a legal part of a name here, so it is a separator only if no such file exists.
    return wsl && path.includes("\\") && !existsSync(resolve(cwd, path)) ? path.replaceAll("\\", "/") : path;
  }
  if (wsl) return fromWindowsPath(path, wsl);
  if (existsSync(resolve(cwd, path))) return path;
  throw new Refusal(`${brief(path)} is a Windows path, and this is not WSL. Give a path such as ${join(cwd, "name")}.`);
}

/** Resolves as the kernel does: `..` after a symlink leads to the parent of the link's target. */
function absolute(path: string, cwd: string, links = 0): string {
  if (!path.includes("..")) return resolve(cwd, path);
  const step = (at: string, part: string): string => {
    if (part !== "..") return join(at, part);
    const [lexical, physical] = [dirname(at), dirname(realPath(at, links))];
    return realPath(lexical, links) === physical ? lexical : physical;
  };
  return resolve(path.split("/").reduce(step, isAbsolute(path) ? "/" : cwd));
}

/** Refuses URLs, `$HOME/x` and `~user/x`. Taken literally, they would create a file in a folder that nobody meant. */
function refuseUnexpanded(path: string, cwd: string): void {
  if (/^https?:\/\//i.test(path)) throw new Refusal(`${brief(path)} is a URL. Download it with BashCommand first.`);
  const start = /^(?:\$[A-Z_][A-Z\d_]*|\$\{\w+\}|~[a-z][\w-]*)(?=\/)/.exec(path)?.[0];
  if (start && !existsSync(join(cwd, start))) {
    throw new Refusal(
      `${brief(start)} is not expanded in a path. Give the full path, or begin with ./ if that is a name.`,
    );
  }
}

/** The absolute path that `input` means in the folder `cwd`. It need not exist, and its symlinks are kept. */
export function resolvePath(input: string, cwd: string): string {
  const path = /^file:\//i.test(input) ? fromUri(input) : input;
  if (path.includes("\0")) throw new Refusal("A path cannot hold a NUL character. Remove it.");
  if (path.length > LONGEST_PATH) throw new Refusal(`${brief(path)} is too long for a path. Give the file's name.`);
  refuseUnexpanded(path, cwd);
  const local = fromWindows(path, cwd);
  return asSpelledOnDisk(absolute(local === "~" || local.startsWith("~/") ? homedir() + local.slice(1) : local, cwd));
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** Where a write to the absolute `path` would land: every symlink is followed, also one whose target is missing. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) === "ELOOP") links = MAX_LINKS;
  }
  if (links >= MAX_LINKS)
    throw new Refusal(`${path} leads into a loop of symlinks. Mend the link or use another path.`);
  const folder = realPath(dirname(path), links);
  const joined = join(folder, basename(path));
  const target = linkTarget(joined);
  return target === undefined ? joined : realPath(absolute(target, folder, links + 1), links + 1);
}

/** Like `realPath`, but a symlink at the end of the path is kept, for when the link itself is meant. */
export const withRealParent = (path: string): string => join(realPath(dirname(path)), basename(path));

export const isInside = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);

export const isInsideAny = (path: string, folders: string[]): boolean =>
  folders.some((folder) => isInside(path, folder));

/** The deepest folder that holds all of these absolute paths. */
export function commonFolder(paths: string[]): string {
  let folder = dirname(paths[0] ?? "/");
  for (const path of paths) while (folder !== "/" && !isInside(path, folder)) folder = dirname(folder);
  return folder;
}

/** The shortest plain form of `path` that means the same file when it is sent back. */
export function displayPath(path: string, cwd: string): string {
  if (path === cwd) return ".";
  if (cwd === "/" || !isInside(path, cwd)) return path;
  const below = path.slice(cwd.length + 1);
  return /^([~$]|file:|[a-z]:)/i.test(below) ? `./${below}` : below;
}

/** Whether a message may name this path. */
export type MayName = (path: string) => boolean;

/** What `path`, which was resolved in `cwd`, would mean in the workspace's root. Models often forget their own `cd`. */
export const fromWorkspaceRoot = (path: string, cwd: string, workspace: string): string | undefined =>
  cwd !== workspace && isInside(path, cwd) ? join(workspace, relative(cwd, path)) : undefined;

export function missingFile(path: string, cwd: string, mayName: MayName = () => true, workspace = cwd): Refusal {
  const rooted = fromWorkspaceRoot(path, cwd, workspace);
  const similar = nearPaths(path, isInside(path, cwd) ? cwd : undefined);
  const near = [...new Set([...(rooted && existsSync(rooted) ? [rooted] : []), ...similar])]
    .filter(mayName)
    .map((other) => displayPath(other, cwd));
  const shown = displayPath(path, cwd);
  const next = near.length ? `Did you mean ${near.join(" or ")}?` : "Check the path.";
  return new Refusal(
    `${shown} does not exist${shown === path || (near.length && !rooted) ? "" : ` in ${cwd}`}. ${next}`,
  );
}
