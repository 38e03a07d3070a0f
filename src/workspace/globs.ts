// Expands globs to files. Wildcards skip ignored files, but a path that is spelled out is found even if it is ignored.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { forEachYielding } from "../runtime/yielding.ts";
import { isInside, resolvePath } from "./paths.ts";
import { statsOf } from "./plain-file.ts";
import { walk } from "./walk.ts";

interface GlobMatches {
  /** Absolute. */
  paths: string[];
  /** Folders that could not be listed. */
  unreadable: number;
  /** False when the search met its limit. */
  complete: boolean;
}

interface GlobParts {
  base: string;
  /** Empty when `base` is all there is. */
  pattern: string;
}

const WILDCARD = /[*?[{\\]/;
/** The search stops once it has found more than this, so a caller can tell that the limit was passed. */
export const MOST_MATCHES = 10_000;
const MOST_ENTRIES = 500_000;
const SEARCH_MS = 10_000;

/** Splits a glob into the path that it spells out and the pattern below that. An existing `app/[id]` is no pattern. */
export function splitGlob(glob: string, root: string): GlobParts {
  const whole = resolvePath(glob, root);
  const parts = whole.split("/");
  const first = parts.findIndex((part, at) => WILDCARD.test(part) && !existsSync(parts.slice(0, at + 1).join("/")));
  if (first < 0) return { base: whole, pattern: "" };
  return { base: parts.slice(0, first).join("/") || "/", pattern: parts.slice(first).join("/") };
}

/** A folder stands for all that is in it. `deadline` is by `performance.now()`. */
async function expand({ base, pattern }: GlobParts, root: string, deadline: number): Promise<GlobMatches> {
  const stats = statsOf(base);
  if (!stats?.isDirectory()) return { paths: stats && !pattern ? [base] : [], unreadable: 0, complete: true };
  const depth = !pattern || pattern.includes("**") ? Infinity : pattern.split("/").length;
  // Start from the root if possible, so that its ignore files apply even where there is no git repository.
  const [top, under] = base.startsWith(`${root}/`) ? [root, base.slice(root.length + 1)] : [base, ""];
  const listing = await walk(top, { under, depth, deadline, maxEntries: MOST_ENTRIES, skipDependencies: true });
  const matcher = new Bun.Glob(pattern || "**");
  const matching = (paths: string[]): string[] =>
    paths.filter((path) => matcher.match(under ? path.slice(under.length + 1) : path)).map((path) => join(top, path));
  const found = [...matching(listing.files), ...matching(listing.links).filter((link) => statsOf(link)?.isFile())];
  // A pattern such as `*.log` that matches only ignored files must mean those. A bare `*` must not reveal `.env`.
  const paths = found.length || /^[*/]*$/.test(pattern) ? found : matching(listing.ignoredFiles);
  return { paths: paths.sort(), unreadable: listing.unreadable.length, complete: listing.complete };
}

export interface GlobExpansion extends GlobMatches {
  /** The globs that matched nothing. */
  unmatched: string[];
  /** Whether `mayRead` refused anything. */
  forbidden: boolean;
}

function excludes(glob: string, root: string): (path: string) => boolean {
  const { base, pattern } = splitGlob(glob, root);
  const matcher = new Bun.Glob(pattern);
  return (path) => isInside(path, base) && (!pattern || matcher.match(path.slice(join(base, "/").length)));
}

/** Each file once, in the order of the globs. One that starts with `!` takes its matches out. */
export async function expandGlobs(
  globs: string[],
  root: string,
  mayRead: (path: string) => boolean,
): Promise<GlobExpansion> {
  const deadline = performance.now() + SEARCH_MS;
  const exclusions = globs.filter((glob) => glob.startsWith("!")).map((glob) => excludes(glob.slice(1), root));
  const found = new Set<string>();
  const result = { unmatched: [] as string[], forbidden: false, unreadable: 0, complete: true };
  const allowed = (path: string): boolean => {
    const may = mayRead(path);
    result.forbidden ||= !may;
    return may;
  };
  for (const glob of globs.filter((glob) => !glob.startsWith("!"))) {
    const split = splitGlob(glob, root);
    // A forbidden folder is not searched at all, because the reply would reveal what is in it.
    if (!allowed(split.base)) continue;
    const matches = await expand(split, root, deadline);
    await forEachYielding(matches.paths, (path) => {
      if (found.size > MOST_MATCHES) return;
      if (!exclusions.some((excluded) => excluded(path)) && allowed(path)) found.add(path);
    });
    if (!matches.paths.length && matches.complete) result.unmatched.push(glob);
    result.unreadable = Math.max(result.unreadable, matches.unreadable);
    result.complete &&= matches.complete;
  }
  return { ...result, paths: [...found] };
}
