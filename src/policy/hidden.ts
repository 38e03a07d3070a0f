// The files that `--hide` keeps from the model.
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { configHome } from "../store/folders.ts";
import { splitGlob } from "../workspace/globs.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { statsOf } from "../workspace/plain-file.ts";
import { matchesGlobs } from "./globs.ts";

export interface HiddenRules {
  globs: string[];
  /** The folders that relative globs start from: the thread's workspace, and the server's default one. */
  roots: string[];
  /** Folders that are wholly hidden but for `shown`, as `WINX_SANDBOX` hides the home folder. */
  folders: string[];
  shown: string[];
}

/** Searching stops here, so that a glob such as `~/**` cannot hold up every call. */
const MOST_MATCHES = 5000;

/** As in a `.gitignore`, a name without a slash counts at any depth. */
const atAnyDepth = (glob: string): string => (/^~|\/./.test(glob) ? glob : `**/${glob}`);

/** `path` has its symlinks resolved. Whatever is in a hidden folder is hidden too. */
export function isHidden(path: string, { globs, roots, folders, shown }: HiddenRules): boolean {
  const within = (folder: string): boolean => isInside(path, folder);
  if (folders.some(within) && !shown.some(within)) return true;
  // Written as exclusions, which also stop another spelling on a disk that ignores case.
  const visible = ["/**", ...globs.map((glob) => `!${atAnyDepth(glob).replace(/(?<=.)\/$/, "")}`)];
  for (let at = path; globs.length && at !== "/"; at = dirname(at)) {
    if (roots.some((root) => !matchesGlobs(visible, root, at))) return true;
  }
  return false;
}

/** Git gives up if it cannot read the user's settings, so it is told that there are none. */
export function gitVariables(hidden: HiddenRules | undefined): Record<string, string> {
  const files = hidden ? [join(homedir(), ".gitconfig"), join(configHome(), "git/config")] : [];
  const isClosed = hidden && files.some((file) => statsOf(file) && isHidden(realPath(file), hidden));
  return isClosed ? { GIT_CONFIG_GLOBAL: "/dev/null" } : {};
}

/** The files and folders that the globs match now. */
export function hiddenPaths({ globs, roots }: HiddenRules): string[] {
  const found = new Set<string>();
  for (const glob of globs.map(atAnyDepth)) {
    for (const root of isAbsolute(glob) || glob.startsWith("~") ? ["/"] : roots) {
      const { base, pattern } = splitGlob(glob.replace(/\/(\*\*)?$/, ""), root);
      if (!statsOf(base)) continue;
      for (const path of pattern ? filesMatching(base, pattern, false) : [base]) found.add(realPath(path));
    }
  }
  return [...found];
}

/** Absolute. With `onlyFiles` false, folders too. */
export function filesMatching(folder: string, pattern: string, onlyFiles: boolean): string[] {
  const paths: string[] = [];
  try {
    for (const path of new Bun.Glob(pattern).scanSync({ cwd: folder, dot: true, onlyFiles })) {
      if (paths.push(join(folder, path)) >= MOST_MATCHES) break;
    }
  } catch {
    // A folder that cannot be listed ends the search. The shell runs as the same user, and cannot list it either.
  }
  return paths;
}
