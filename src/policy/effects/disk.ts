// The disk as a script will find it at each step: what is there now, together with what its earlier commands change.
import { constants, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isInside, realPath } from "../../workspace/paths.ts";
import { canAccess, entryStats } from "../../workspace/plain-file.ts";
import { physicalPath } from "../script/flow.ts";
import { ANYTHING } from "./expand.ts";

/**
 * What a command leaves at a path. A `tree` is a file or folder whose content cannot be read from the disk yet, such as a
 * copy or a clone. `gone` means that it was removed.
 */
export type PathContent = "file" | "folder" | "tree" | "link" | "gone";

/** What earlier commands may have left, by physical path; `folder/ANYTHING` stands for a folder's content. They may also have failed or been skipped. */
export type PlannedChanges = Map<string, PathContent>;

export const mayAccess = (folder: string, write: boolean): boolean =>
  canAccess(`${folder}/`, constants.X_OK | (write ? constants.W_OK : 0));

/** The path and each folder above it, the root aside. */
export function* withAncestors(path: string): Generator<string> {
  for (let at = path; at !== "/"; at = dirname(at)) yield at;
}

/** Whether an earlier command may have removed or replaced the path, or a folder above it. */
export const isReplaced = (path: string, planned: PlannedChanges): boolean =>
  withAncestors(path).some((at) =>
    /gone|tree|link/.test(`${planned.get(at)} ${planned.get(join(dirname(at), ANYTHING))}`),
  );

const holdsUnknownNames = (folder: string, planned: PlannedChanges): boolean =>
  planned.get(folder) === "tree" || /tree|link/.test(planned.get(join(folder, ANYTHING)) ?? "");

/** Notes a change. A path that may have been removed or replaced stays marked as such, whatever is put there later. */
export function plan(planned: PlannedChanges, path: string, content: PathContent): void {
  const order = ["folder", "file", "gone", "tree", "link"];
  if (order.indexOf(content) > order.indexOf(planned.get(path) ?? "")) planned.set(path, content);
}

/**
 * The physical path that `path` means in `folder`. The last part is followed if `followLast` is set or a slash comes after
 * it. `certain` is false if the way leads into a tree that the script makes, since that could hold symlinks. The result is
 * undefined if the way leads through a symlink that the script makes or removes, or into a loop.
 */
export function locate(
  folder: string,
  path: string,
  followLast: boolean,
  planned: PlannedChanges,
): { path: string; certain: boolean } | undefined {
  let [certain, known] = [true, true];
  const resolveLink = (at: string): string => {
    const isLink = entryStats(at)?.isSymbolicLink();
    certain &&= !holdsUnknownNames(dirname(at), planned);
    known &&= planned.get(at) !== "link" && !(isLink && isReplaced(at, planned));
    return isLink ? realPath(at) : at;
  };
  try {
    const whole = followLast || /(\/|(^|\/)\.\.?)$/.test(path);
    const parent = physicalPath(folder, whole ? path : dirname(path), resolveLink);
    return known ? { path: whole ? parent : join(parent, basename(path)), certain } : undefined;
  } catch {
    return undefined;
  }
}

/** The names that a folder may hold. It includes `ANYTHING` if the script fills the folder with names that are not known. */
export function possibleNames(folder: string, planned: PlannedChanges): string[] {
  if (withAncestors(folder).some((at) => holdsUnknownNames(at, planned))) return [ANYTHING];
  const made = planned.keys().filter((path) => path !== folder && isInside(path, folder));
  const names = new Set(made.map((path) => path.slice(folder.length).split("/").find(Boolean) as string));
  try {
    for (const name of readdirSync(folder)) names.add(name);
  } catch {
    // A glob finds nothing in a folder that is missing or cannot be read.
  }
  return [...names];
}

const SMALL_FOLDER = { entries: 500, bytes: 64 << 20 };

/** Whether the path is a folder that holds more than `SMALL_FOLDER`. It stops counting there. */
export function isLargeFolder(path: string): boolean {
  const paths = entryStats(path)?.isDirectory() ? [path] : [];
  let bytes = 0;
  for (const next of paths) {
    const stats = entryStats(next);
    const names = stats?.isDirectory() ? possibleNames(next, new Map()) : [];
    bytes += stats?.size ?? 0;
    if (bytes > SMALL_FOLDER.bytes || paths.length + names.length > SMALL_FOLDER.entries) return true;
    paths.push(...names.map((name) => join(next, name)));
  }
  return false;
}

/** The outermost of the path and its ancestors that does not exist now. Undefined if the path exists. */
export function firstMissing(path: string): string | undefined {
  let missing: string | undefined;
  for (const at of withAncestors(path)) {
    if (entryStats(at)) break;
    missing = at;
  }
  return missing;
}
