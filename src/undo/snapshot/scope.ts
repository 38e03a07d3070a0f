// Which folders a snapshot covers: all of them, except the ignored ones that a tool can rebuild.
import { basename, dirname } from "node:path";
import { lazy } from "../../runtime/resources.ts";
import { cacheDir, runtimeDir, stateDir } from "../../store/folders.ts";
import { ignoreTest } from "../../workspace/ignores.ts";
import { isInside, realPath } from "../../workspace/paths.ts";
import { isDirectory, namesIn, statsOf } from "../../workspace/plain-file.ts";
import { findRepository } from "../../workspace/repository.ts";
import { trackedTest } from "../../workspace/tracked.ts";
import { childOf, foldersAbove } from "../names.ts";

/** An `ignored` folder is covered, but is saved after the `source` folders. */
export type FolderKind = "source" | "ignored" | "regenerable";

/** Names that only tools give to a folder. */
const TOOL_NAMES = new Set(
  `node_modules bower_components .pnpm-store .next .nuxt .svelte-kit .turbo .parcel-cache .angular .docusaurus .vite
   .nyc_output __pycache__ __pypackages__ .venv .tox .nox .eggs .mypy_cache .pytest_cache .ruff_cache htmlcov .gradle
   .dart_tool .stack-work dist-newstyle elm-stuff .zig-cache zig-cache zig-out DerivedData Pods CMakeFiles`.split(
    /\s+/,
  ),
);
const TOOL_NAME_PATTERN = /\.egg-info$|^cmake-build-/;
/** Names that people use too. Inside another ignored folder, such as `data/target`, they are taken for a person's. */
const BUILD_NAMES = new Set(["build", "dist", "target", "_build", ".build", "coverage", ".cache"]);
/** These need no project file beside them, if they lie at the top of the covered folder. */
const TOP_BUILD_NAMES = new Set(["build", "dist", "target"]);
const PROJECT_FILE =
  /^(package\.json|deno\.jsonc?|Cargo\.toml|go\.mod|pom\.xml|pyproject\.toml|(setup|conf)\.py|(GNU)?[Mm]akefile|CMakeLists\.txt|meson\.build|mix\.exs|rebar\.config|dune-project|Package\.swift|pubspec\.yaml|Gemfile|composer\.json|project\.clj|deps\.edn)$|\.(gradle|gradle\.kts|sbt|xcodeproj|sln|csproj)$/;
/** A file that a tool leaves in a folder which it manages. */
export const TOOL_MARKERS = [
  "CACHEDIR.TAG",
  "pyvenv.cfg",
  "conda-meta",
  "CMakeCache.txt",
  "meson-private",
  "project.assets.json",
];

const belayFolders = lazy(() => [stateDir(), cacheDir(), runtimeDir()].map((folder) => realPath(folder)));

export const isBelayPath = (path: string): boolean => belayFolders().some((folder) => isInside(path, folder));

const has = (folder: string, name: string): boolean => Boolean(statsOf(childOf(folder, name)));

export function isMadeByTool(folder: string): boolean {
  const name = basename(folder);
  if (TOOL_NAMES.has(name) || TOOL_NAME_PATTERN.test(name)) return true;
  // `cmake .` and `python -m venv .` leave their markers among a person's source files.
  const isSource = (file: string): boolean => file === "CMakeLists.txt" || /\.(py|ipynb)$/.test(file);
  return TOOL_MARKERS.some((marker) => has(folder, marker)) && !namesIn(folder).some(isSource);
}

/** A person's `ml/target` or `coverage` has no project file beside it from which a tool could rebuild it. */
function isBuildFolder(folder: string, root: string): boolean {
  const [name, parent] = [basename(folder), dirname(folder)];
  if (parent === root && TOP_BUILD_NAMES.has(name)) return true;
  return BUILD_NAMES.has(name) && namesIn(parent).some((file) => PROJECT_FILE.test(file));
}

async function holdsTrackedFiles(folder: string): Promise<boolean> {
  const repository = findRepository(dirname(folder));
  if (!repository) return false;
  // If git cannot say, a folder that people also use is taken to hold their files.
  return (await trackedTest(repository))?.(folder) ?? !isMadeByTool(folder);
}

/** Classifies the folders inside `root`. Each ignore file is read once, so make a new classifier when one changes. */
export function folderClassifier(root: string): (folder: string) => Promise<FolderKind> {
  const rules = lazy(() => ignoreTest(root));
  return async (folder) => {
    if (folder === root) return "source";
    if (belayFolders().includes(folder)) return "regenerable";
    const test = await rules();
    const isIgnored = (path: string): boolean => path !== root && test(path.slice(childOf(root, "").length), true);
    /** Below a build folder that holds tracked files, the folders that hold none are still regenerable. */
    const isRebuilt = (path: string): boolean =>
      !has(path, ".git") &&
      (isMadeByTool(path) || (isIgnored(dirname(path)) ? isRebuilt(dirname(path)) : isBuildFolder(path, root)));
    // Virtual environments and some caches ignore themselves, with a .gitignore that matches any name.
    const ignoresItself = (): boolean =>
      has(folder, ".gitignore") && isIgnored(`${folder}/\x01`) && isMadeByTool(folder);
    if (!isIgnored(folder) && !ignoresItself()) return "source";
    if (!isRebuilt(folder)) return "ignored";
    return (await holdsTrackedFiles(folder)) ? "source" : "regenerable";
  };
}

/** Whether `path` is a regenerable folder or lies in one. `workspace` gives the ignore rules outside a repository. */
export async function isRegenerable(path: string, workspace: string): Promise<boolean> {
  if (isBelayPath(path)) return true;
  const root = isInside(path, workspace) ? workspace : (findRepository(dirname(path))?.root ?? dirname(path));
  const classify = folderClassifier(root);
  const folders = [...(isDirectory(path) ? [path] : []), ...foldersAbove(path)];
  for (const folder of folders) if (isInside(folder, root) && (await classify(folder)) === "regenerable") return true;
  return false;
}
