// Takes the state of a git folder from the disk, without starting git. Files whose stamps are unchanged are not read.
import * as fs from "node:fs";
import { basename } from "node:path";
import { codeOf } from "../../runtime/refusal.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import { isInside, realPath } from "../../workspace/paths.ts";
import { isSettled, stampOf } from "../../workspace/plain-file.ts";
import { repositoryAt } from "../../workspace/repository.ts";
import { keepFile } from "../file-store.ts";
import { lstatIfReachable, mayRead, modeOf, ownerOf, SMALL_FILE_BYTES } from "../inspect.ts";
import { listFolder, onDisk } from "../names.ts";
import { dataOf, type GitFile, isObjectFile, isObjectFolder, keepListing, rootOf, toGitName } from "./tree.ts";

export interface GitSnapshot {
  gitDir: string;
  /** Stands for everything in the folder. Absent if there is no such folder. */
  root: string | undefined;
  top?: CapturedFile;
}

interface CapturedFile {
  path: string;
  file: GitFile;
  stamp: string;
  /** False if it had only just changed, so that a further change might leave the stamp as it is. */
  settled: boolean;
  /** An object's stamp is only its identity, and its folder's stamp shows when to look at it again. */
  isObject?: boolean;
  children?: Map<string, CapturedFile>;
}

type WatchFolder = (folder: string) => void;

interface ScanOptions {
  watch?: WatchFolder;
  withUnfinished?: boolean;
}

/** Files that git may rewrite are copied up to this size. A larger one is linked, as a copy would cost too much. */
const COPY_BYTES = 100 * 2 ** 20;
const TRIES = 3;
/** What a running git has not finished writing, or a killed one left. A branch may have such a name too. */
const UNFINISHED = /^(?!(.*\/)?refs\/)(.*\/)?(objects\/([^/]+\/)?(tmp_|\.tmp-|incoming-)[^/]*|lfs\/tmp\/.+)$/;
const OWN_TEMPORARY = /(^|\/)\.belay-[^/]+\.tmp$/;
const LOCK = /^(?!(.*\/)?hooks\/).*\.lock$/;
/** Git moves loose refs into packed-refs, and writes objects before what names them. This order then misses nothing. */
const READ_LAST = ["packed-refs", "lfs", "objects"];

/** The git folders behind these work trees. A submodule's or a linked worktree's goes with the one around it. */
export function gitFoldersOf(workTrees: Iterable<string>): string[] {
  const found = new Set<string>();
  for (const root of workTrees) {
    const dotGit = `${root}/.git`;
    // A damaged repository is covered too.
    const folder = repositoryAt(root)?.commonDir ?? (lstatIfReachable(dotGit)?.isDirectory() ? dotGit : undefined);
    const real = folder && realPath(folder);
    // A `commondir` file can name any folder at all.
    if (real && (basename(real) === ".git" || (lstatIfReachable(`${real}/HEAD`) && lstatIfReachable(`${real}/refs`))))
      found.add(real);
  }
  return [...found].filter((folder) => !found.values().some((other) => other !== folder && isInside(folder, other)));
}

/** Nothing if the file went away, or may not be read. A failure of the store is thrown. */
async function dataAt(path: string, name: string, stats: fs.Stats): Promise<string | undefined> {
  try {
    if (stats.isSymbolicLink()) return `=${fs.readlinkSync(onDisk(path), "latin1")}`;
    if (isObjectFile(name)) return await keepFile(path, stats, { link: true, name: basename(name) });
    if (stats.size > SMALL_FILE_BYTES) return await keepFile(path, stats, { link: stats.size > COPY_BYTES });
    return dataOf(fs.readFileSync(onDisk(path)));
  } catch (error) {
    if (codeOf(error) === "ESTALE" || !mayRead(path)) return undefined;
    throw error;
  }
}

function namesInOrder(folder: string): string[] {
  try {
    return listFolder(folder)
      .sort()
      .sort((a, b) => READ_LAST.indexOf(a) - READ_LAST.indexOf(b));
  } catch {
    return [];
  }
}

/** `name` is the path inside the git folder. */
async function scan(
  path: string,
  name: string,
  last: CapturedFile | undefined,
  options: ScanOptions,
): Promise<CapturedFile | undefined> {
  const isSkipped = OWN_TEMPORARY.test(name) || (!options.withUnfinished && UNFINISHED.test(name));
  const stats = isSkipped ? undefined : lstatIfReachable(path);
  if (!stats) return undefined;
  const [stamp, settled] = [stampOf(stats), isSettled(stats)];
  const unchanged = last?.settled && last.stamp === stamp;
  const access = { mode: stats.isSymbolicLink() ? 0 : modeOf(stats), owner: ownerOf(stats) };
  if (stats.isDirectory()) {
    options.watch?.(path);
    // A file that came between the stamp and the watch shows when the stamps are checked after the scan.
    if (unchanged && isObjectFolder(name) && !name.includes("lfs/objects/")) return last;
    const children = new Map<string, CapturedFile>();
    await forEachYielding(namesInOrder(path), async (child) => {
      const own = toGitName(child);
      const found = await scan(`${path}/${child}`, name ? `${name}/${own}` : own, last?.children?.get(own), options);
      if (found) children.set(own, found);
    });
    const isAsListed = ([own, { file }]: [string, CapturedFile]): boolean => last?.children?.get(own)?.file === file;
    const same = last?.children?.size === children.size && children.entries().every(isAsListed);
    const data = same ? last.file.data : keepListing([...children].map(([own, { file }]) => [own, file]));
    const file: GitFile = { kind: "folder", data, ...access };
    return { path, file: last && Bun.deepEquals(last.file, file) ? last.file : file, stamp, settled, children };
  }
  if (!name || !(stats.isFile() || stats.isSymbolicLink())) return undefined;
  if (LOCK.test(name)) return { path, file: { kind: "lock", data: "", ...access }, stamp, settled };
  const isObject = stats.isFile() && isObjectFile(name);
  const identity = `${stats.ino}:${stats.birthtimeMs}:${stats.size}:${stats.mode}`;
  if (isObject ? last?.stamp === identity : unchanged) return last;
  const data = await dataAt(path, name, stats);
  if (data === undefined) return undefined;
  const file: GitFile = { kind: stats.isFile() ? "file" : "link", data, ...access, mtime: Math.floor(stats.mtimeMs) };
  return { path, file, stamp: isObject ? identity : stamp, settled, isObject };
}

function isCurrent(captured: CapturedFile, mustBeSettled: boolean, watch?: WatchFolder): boolean {
  if (captured.isObject) return true;
  if (captured.children) watch?.(captured.path);
  if ((mustBeSettled && !captured.settled) || stampOf(lstatIfReachable(captured.path)) !== captured.stamp) return false;
  for (const child of captured.children?.values() ?? []) if (!isCurrent(child, mustBeSettled, watch)) return false;
  return true;
}

async function scanUntilStill(
  gitDir: string,
  last: CapturedFile | undefined,
  options: ScanOptions,
): Promise<GitSnapshot> {
  let top = last;
  // A git that works meanwhile, such as a gc in the background, can make one pass see half of a change.
  for (let tries = 0; tries < TRIES; tries++) {
    top = await scan(gitDir, "", top, options);
    if (!top || isCurrent(top, false)) break;
  }
  return { gitDir, root: top && rootOf(top.file), top };
}

/** Gives `previous` itself if no stamp has changed. `watch` is told of every folder before that is relied on. */
export async function captureGit(gitDir: string, previous?: GitSnapshot, watch?: WatchFolder): Promise<GitSnapshot> {
  const top = previous?.top;
  const isUnchanged = top ? isCurrent(top, true, watch) : !previous?.root && !lstatIfReachable(gitDir)?.isDirectory();
  return previous && isUnchanged ? previous : scanUntilStill(gitDir, top, { watch });
}

/** Also takes git's unfinished files, which an undo must know of if it is to remove the folders that hold them. */
export const captureAll = (gitDir: string): Promise<GitSnapshot> =>
  scanUntilStill(gitDir, undefined, { withUnfinished: true });
