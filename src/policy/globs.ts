// The globs of `code_writer`. They are matched against resolved paths.
import { homedir } from "node:os";
import { dirname } from "node:path";
import { Refusal } from "../runtime/refusal.ts";
import { brief } from "../text/strings.ts";
import { foldCase, ignoresCase } from "../workspace/letter-case.ts";
import { isInside, realPath } from "../workspace/paths.ts";

const WILDCARD = /[*?[{\\]/;

function flawOf(glob: string): string | undefined {
  const bare = glob.replace(/\\./g, "x").replace(/\[[^\]]+\]/g, "x");
  if (/^!?\s*$/.test(glob)) return "it is empty";
  if (/[[\]]/.test(bare)) return "its [ and ] do not pair up";
  if (bare.includes("\\")) return "it ends in a backslash";
  if (/(^|[!/{,])\.\.($|[/},])/.test(bare)) return "it holds .., where an absolute path is needed";
  let depth = 0;
  for (const [brace] of bare.matchAll(/[{}]/g)) {
    depth += brace === "{" ? 1 : -1;
    if (depth < 0) break;
  }
  return depth === 0 ? undefined : "its { and } do not pair up";
}

export function checkGlob(glob: string): string {
  const flaw = flawOf(glob);
  if (flaw) throw new Refusal(`The glob "${brief(glob)}" is broken: ${flaw}. Write globs like src/** or *.{ts,md}.`);
  return glob;
}

/** The folder that a glob starts from, and the pattern below it. */
function anchor(glob: string, root: string): [string, string] {
  const pattern = glob.replace(/^~(?=\/|$)/, homedir).replace(/^(\.(\/+|$))+/, "");
  if (!pattern.startsWith("/")) return [root, pattern];
  if (isInside(pattern, root)) return [root, pattern.slice(root.length).replace(/^\//, "")];
  const parts = pattern.split("/");
  const wild = parts.findIndex((part) => WILDCARD.test(part));
  const fixed = wild < 0 ? parts.length : wild;
  return [realPath(parts.slice(0, fixed).join("/") || "/"), parts.slice(fixed).join("/")];
}

function matchesBelow(folder: string, pattern: string, path: string): boolean {
  // Checked first, since `**` would match `../x`.
  if (!isInside(path, folder)) return false;
  const relative = path.slice(folder.length).replace(/^\//, "");
  if (!WILDCARD.test(pattern)) return !pattern || isInside(relative, pattern.replace(/\/+$/, ""));
  // Web frameworks name folders `[id]`, so brackets also stand for themselves.
  const spellings = [pattern, pattern.replace(/(?<!\\)[[\]]/g, "\\$&")];
  return spellings.some((spelling) => new Bun.Glob(spelling.replace(/\/$/, "/**")).match(relative));
}

const matches = (glob: string, root: string, path: string): boolean => matchesBelow(...anchor(glob, root), path);

/** On a disk that ignores case, SECRET/x is secret/x, so an exclusion must stop both. */
function excludes(glob: string, root: string, path: string): boolean {
  const [folder, pattern] = anchor(glob, root);
  if (matchesBelow(folder, pattern, path)) return true;
  const matchesInOtherCase = matchesBelow(foldCase(folder), foldCase(pattern), foldCase(path));
  return matchesInOtherCase && (ignoresCase(dirname(path)) || ignoresCase(folder));
}

/** A glob with no wildcard covers all that is below it. One that starts with `!` takes paths away from the others. */
export function matchesGlobs(globs: string[], root: string, path: string): boolean {
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const unwanted = globs.filter((glob) => glob.startsWith("!"));
  return (
    (wanted.length ? wanted : ["**"]).some((glob) => matches(glob, root, path)) &&
    !unwanted.some((glob) => excludes(glob.slice(1), root, path))
  );
}
