// Ranks a workspace's files and folders for its overview: first the files being worked on, then READMEs, manifests and
// entry points, then source, and last tests, assets and vendored code.
import type { Listing } from "../workspace/walk.ts";

export interface TreeFolder {
  name: string;
  /** Its path from the top: empty, or ending in "/". */
  prefix: string;
  parent?: TreeFolder;
  files: string[];
  folders: TreeFolder[];
  /** Files at any depth. */
  total: number;
  weight: number;
}

/** A file of `folder`, or without a `file` the folder itself. */
export interface TreeCandidate {
  folder: TreeFolder;
  file?: string;
  value: number;
}

export type SizeOf = (path: string) => number;

/** The first pattern that matches a name gives its factor. */
type Factors = [RegExp, number][];

const FOLDER_FACTORS: Factors = [
  [/^(vendor(ed)?|third[-_]?party|deps|external|dist|build|out|target|generated|coverage)$/i, 0.1],
  [/^(_*(fixtures?|snapshots?|mocks?)_*|testdata|assets|images?|icons?|fonts?|locales?|i18n|migrations)$/i, 0.15],
  [/^\./, 0.15],
  [/^(_*tests?_*|specs?|e2e|examples?|samples?|docs?|bench\w*)$/i, 0.35],
  [/^(src|lib|app|apps|packages|crates|cmd|pkg|internal|core|source|main)$/i, 1],
];

const FILE_FACTORS: Factors = [
  [/[.-]lock(b|\.json|\.yaml)?$|\.(sum|min\.\w+|map|snap|log|png|jpe?g|gif|svg|ico|webp|woff2?|ttf|pyc|o)$/i, 0.1],
  [/^(readme(\.\w+)?|(package|deno|composer)\.json|(cargo|pyproject)\.toml|go\.mod|pom\.xml|build\.\w+(\.kts)?)$/i, 3],
  [/^((make|just|docker|gem|rake)file|cmakelists\.txt|mix\.exs|setup\.py|.*\.(sln|csproj))$/i, 2],
  [/^(\.|licen[cs]e|copying|__init__\.py$)/i, 0.3],
  [/^test_|[._-](test|spec)s?\.\w+$|Tests?\.\w+$/, 0.25],
  [/^(main|index|app|lib|cli|server)\.\w+$/i, 1.5],
  [/\.([cm]?[jt]sx?|py|go|rs|[ch](pp|c|xx)?|java|cs|rb|php|lua|exs?|sh|kt|scala|zig|swift|vue|svelte|dart)$/i, 1],
];

const [PLAIN_FOLDER, PLAIN_FILE] = [0.8, 0.5];
/** No tree has room for more folders than this, so the files of lower-ranked folders are not scored. */
const SCORED_FOLDERS = 300;
const SCORED_FILES = 300;
/** A folder with more files than this holds data, so only this many of its names are ranked. */
const MAX_NAMES = 10_000;
/** Larger files rank higher. Each size costs a system call, so only this many are looked up. */
const SIZED_FILES = 500;
/** Entries that score less than this are left out even if there is room, unless the workspace is small. */
const LEAST_VALUE = 0.09;
const SMALL_WORKSPACE = 80;

const factorOf = (factors: Factors, name: string, otherwise: number): number =>
  factors.find(([pattern]) => pattern.test(name))?.[1] ?? otherwise;

function split(path: string): [folder: string, name: string] {
  const slash = path.lastIndexOf("/");
  return [path.slice(0, Math.max(0, slash)), path.slice(slash + 1)];
}

/** Every folder by its path, parents first. The top one's path is empty. */
export function foldersOf(listing: Pick<Listing, "files" | "links" | "folders">): Map<string, TreeFolder> {
  const empty = (name: string, prefix: string): TreeFolder => ({
    name,
    prefix,
    files: [],
    folders: [],
    total: 0,
    weight: 1,
  });
  const folders = new Map([["", empty("", "")]]);
  for (const path of listing.folders) {
    const [above, name] = split(path);
    const folder = empty(name, `${path}/`);
    folder.parent = folders.get(above);
    folder.parent?.folders.push(folder);
    folders.set(path, folder);
  }
  for (const path of listing.files.concat(listing.links)) {
    const [above, name] = split(path);
    folders.get(above)?.files.push(name);
  }
  for (const folder of [...folders.values()].reverse()) {
    folder.total += folder.files.length;
    if (folder.parent) folder.parent.total += folder.total;
  }
  for (const parent of folders.values()) {
    for (const folder of parent.folders) {
      const share = (folder.total + 1) / (parent.total + 1);
      // A folder that holds all of its parent's files, as in `com/example/app`, loses no weight for its depth.
      const factor = factorOf(FOLDER_FACTORS, folder.name, share === 1 ? 1 : PLAIN_FOLDER);
      folder.weight = parent.weight * factor * share ** 0.4;
    }
  }
  return folders;
}

/** Each further file of a folder is worth less, so that no one folder takes the whole tree. */
function filesOf(folder: TreeFolder, sizeOf: SizeOf | undefined): TreeCandidate[] {
  const scored = folder.files
    .slice(0, MAX_NAMES)
    .sort()
    .map((file) => {
      const factor = factorOf(FILE_FACTORS, file, PLAIN_FILE);
      return { file, factor, order: factor * (sizeOf?.(folder.prefix + file) ?? 1) ** 0.2 };
    });
  return scored
    .sort((a, b) => b.order - a.order)
    .slice(0, SCORED_FILES)
    .map(({ file, factor }, rank) => ({ folder, file, value: (folder.weight * factor) / (1 + rank / 4) }));
}

/** Best first. `active` are the paths being worked on, the most recent first. */
export function rankEntries(folders: Map<string, TreeFolder>, active: string[], sizeOf: SizeOf): TreeCandidate[] {
  const top = folders.get("") as TreeFolder;
  // A folder with only a file or two is hardly worth a line of its own.
  const worthOf = (folder: TreeFolder): number =>
    folder.weight * Math.min(2.5, 0.5 * folder.total + 0.1) + (folder.parent === top ? 0.5 : 0);
  const heaviest = [...folders.values()].sort((a, b) => worthOf(b) - worthOf(a)).slice(0, SCORED_FOLDERS);
  let sizesLeft = SIZED_FILES;
  const files = heaviest.flatMap((folder) => {
    const sized = folder.files.length <= sizesLeft;
    if (sized) sizesLeft -= folder.files.length;
    return filesOf(folder, sized ? sizeOf : undefined);
  });
  const activeFiles = active.slice(0, SCORED_FILES).flatMap((path, rank) => {
    const [above, file] = split(path);
    const folder = folders.get(above);
    return folder?.files.includes(file) ? [{ folder, file, value: 2 / (1 + rank / 3) }] : [];
  });
  return [...heaviest.map((folder) => ({ folder, value: worthOf(folder) })), ...files, ...activeFiles]
    .sort((a, b) => b.value - a.value)
    .filter(({ value }, rank) => value >= LEAST_VALUE || rank < SMALL_WORKSPACE || top.total < SMALL_WORKSPACE);
}
