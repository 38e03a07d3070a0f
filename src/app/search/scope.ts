// The files that a search covers: one file, or those of a folder or glob that the thread may read.
import { closeSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { splitGlob } from "../../workspace/globs.ts";
import { realPath } from "../../workspace/paths.ts";
import { namesFolder } from "../access.ts";
import type { Context } from "../context.ts";

export interface ScopeQuery {
  path?: string;
  /** A further condition on the files of `path`. */
  glob?: string;
  includeIgnored?: boolean;
}

export interface SearchScope {
  /** A real path that ends in "/". The other paths are relative to it. */
  root: string;
  /** The root as the caller spelled it. */
  base: string;
  files: string[];
  /** The caller named this one file. */
  isFile: boolean;
  /** Ignore rules kept something out. */
  hasIgnored: boolean;
  unreadableFolders: string[];
  /** False when there was no time to list everything. */
  complete: boolean;
}

const MAX_ENTRIES = 2_000_000;

/** As in ripgrep, a glob with no slash matches a name at any depth, and one that starts with `!` excludes. */
function globTest(glob: string, isBare: boolean): (path: string) => boolean {
  const excludes = glob.startsWith("!");
  const own = glob.slice(Number(excludes)).replace(/\/$/, "/**");
  const matcher = new Bun.Glob(isBare ? `**/${own}` : own);
  if (!excludes) return (path) => matcher.match(path);
  const inside = new Bun.Glob(`${isBare ? "**/" : ""}${own}/**`);
  return (path) => !matcher.match(path) && !inside.match(path);
}

export async function searchScopeOf(context: Context, query: ScopeQuery, limit: TimeLimit): Promise<SearchScope> {
  const { thread, files } = context;
  const given = query.path ?? thread.workspace;
  const { base, pattern } = given.startsWith("!") ? { base: thread.cwd, pattern: given } : splitGlob(given, thread.cwd);
  files.checkRead(base);
  const real = realPath(base);
  const scope = { files: [] as string[], hasIgnored: false, unreadableFolders: [] as string[], complete: true };
  if (!namesFolder(context, base)) {
    closeSync(files.open(base).fd);
    return { ...scope, root: join(dirname(real), "/"), base, files: [basename(real)], isFile: true };
  }

  const tests = [
    ...(pattern ? [globTest(pattern, !given.includes("/"))] : []),
    ...(query.glob ? [globTest(query.glob, !query.glob.includes("/"))] : []),
  ];
  const wanted = (paths: string[]): string[] =>
    tests.length ? paths.filter((path) => tests.every((test) => test(path))) : paths;
  // The walk starts from the workspace if it can, so that the ignore files there apply even without a repository.
  const top = real.startsWith(`${thread.workspace}/`) ? thread.workspace : real;
  const root = join(real, "/");
  const start = root.slice(join(top, "/").length);
  const fromRoot = (paths: string[]): string[] => (start ? paths.map((path) => path.slice(start.length)) : paths);
  // Listing may take half of the time at most, so that some is left for reading.
  const limits = { deadline: (performance.now() + limit.deadline) / 2, maxEntries: MAX_ENTRIES, signal: limit.signal };
  const ignoredFiles: string[] = [];
  const folders = [start];
  for (const under of folders) {
    if (!files.mayRead(join(top, under))) continue;
    const listing = await files.walk(top, { ...limits, under, remember: true });
    limit.signal?.throwIfAborted();
    for (const path of wanted(fromRoot(listing.files))) scope.files.push(path);
    for (const path of wanted(fromRoot(listing.ignoredFiles))) ignoredFiles.push(path);
    scope.unreadableFolders.push(...fromRoot(listing.unreadable.filter((path) => files.mayRead(join(top, path)))));
    scope.complete &&= listing.complete;
    if (!scope.complete) break;
    if (query.includeIgnored) for (const folder of listing.ignoredFolders) folders.push(folder);
    else scope.hasIgnored = listing.ignoredFolders.length > 0;
  }
  // A glob such as `*.log` that matches only ignored files must mean those.
  const meansIgnored = !scope.files.length && /^[^!].*[^*/]$/.test(query.glob ?? pattern);
  if (query.includeIgnored || meansIgnored) scope.files = scope.files.concat(ignoredFiles);
  else scope.hasIgnored ||= ignoredFiles.length > 0;
  return { ...scope, root, base, isFile: false };
}
