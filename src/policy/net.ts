// The safety net's map of the disk: where programs may destroy files freely, which folders undo covers, and what must be
// opened for one command that names something else. Every path is absolute, with symlinks resolved.
import { readFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { MAC } from "../runtime/platform.ts";
import { lazy } from "../runtime/resources.ts";
import { cacheHome, configHome, dataHome, stateDir } from "../store/folders.ts";
import { isInside, isInsideAny, realPath } from "../workspace/paths.ts";
import { entriesOf, entryStats, isDirectory, namesIn, statsOf } from "../workspace/plain-file.ts";
import { findRepository } from "../workspace/repository.ts";

/** Permission to destroy files at `path` and everywhere below it. */
export interface Grant {
  path: string;
  /** Removal includes renaming. A folder can only be removed once it is empty, so `folder-removal` risks no file. */
  allows: "everything" | "removal" | "folder-removal";
  /**
   * The folder is opened only for these paths in it, and for new files. Whatever else is in it already is to be spared.
   */
  onlyFor?: string[];
}

const SYSTEM_FOLDERS = MAC
  ? "/Applications /Library /System /bin /cores /dev /nix /opt /private /sbin /usr"
  : "/bin /boot /dev /etc /gnu /home/linuxbrew /lib /lib32 /lib64 /nix /opt /proc /run /sbin /snap /sys /tmp /usr /var";

/** Where desktops and image-based systems put disks and home folders among the system's folders. */
const PERSONAL_FOLDERS = ["/run/media", "/var/home", "/var/mnt", "/var/roothome"];

/** What is mounted here is the system's own, whatever the disk. */
const SYSTEM_MOUNTS = /^\/(tmp|var\/(tmp|lib|log|cache|spool|snap)|usr|etc|boot|dev|proc|sys|nix|gnu|snap)(\/|$)/;
const VIRTUAL_FILE_SYSTEMS = /^(tmpfs|ramfs|overlay|nsfs|efivarfs|rpc_pipefs|fuse\.portal)$/;

/** Hidden folders that hold a person's keys or other people's disks, and no program's settings. */
const PROTECTED_HIDDEN = [".ssh", ".gvfs"];

export const homeFolder = lazy(() => realPath(homedir()));

export const isHomeOrAbove = (path: string): boolean => isInside(homeFolder(), path);

export const tempFolders = lazy(() =>
  [...new Set(["/tmp", "/var/tmp", tmpdir()].map((path) => realPath(path)))].filter((path) => path !== "/"),
);

export const systemFolders = lazy(() => {
  const runtime = process.env.XDG_RUNTIME_DIR ?? "";
  const folders = [...SYSTEM_FOLDERS.split(" "), ...tempFolders(), ...(isAbsolute(runtime) ? [runtime] : [])];
  return [...new Set(folders.filter(isDirectory).map((path) => realPath(path)))];
});

/** The writable disks and network shares in the text of `/proc/self/mounts` that are not part of the system. */
export function personalMounts(table: string): string[] {
  return table.split("\n").flatMap((line) => {
    const [, escaped = "", type = "", options = ""] = line.split(" ");
    const point = escaped.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
    const isSystem = !/^\/[^/]+\/./.test(point) || SYSTEM_MOUNTS.test(point) || VIRTUAL_FILE_SYSTEMS.test(type);
    return isSystem || !options.startsWith("rw") ? [] : [point];
  });
}

/** The folders that hold a person's files although they lie inside one of the system's folders. */
export function protectedInSystem(): string[] {
  const mounts = statsOf("/proc/self/mounts") ? personalMounts(readFileSync("/proc/self/mounts", "utf8")) : [];
  const folders = [homeFolder(), ...[...PERSONAL_FOLDERS, ...mounts].filter(isDirectory)];
  return folders.filter((path) => isInsideAny(path, systemFolders()) && !path.startsWith("/home/linuxbrew/"));
}

const foldersIn = (folder: string): string[] =>
  entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? join(folder, entry.name) : []));

function hiddenFolders(home: string): string[] {
  return entriesOf(home).flatMap((entry) => {
    const path = join(home, entry.name);
    if (!entry.name.startsWith(".") || PROTECTED_HIDDEN.includes(entry.name) || !isDirectory(path)) return [];
    // A link such as `.cache` may lead to another disk. One that leads among the person's own folders opens nothing.
    const real = entry.isSymbolicLink() ? realPath(path) : path;
    return isInside(real, home) && (real[home.length + 1] !== "." || basename(real) === ".ssh") ? [] : [real];
  });
}

/** The folders in `folder`, or else itself, that together leave out Belay's state. */
function withoutState(folder: string, state: string): string[] {
  if (!isInside(state, folder)) return [folder];
  const entries = folder === state ? [] : foldersIn(folder);
  return entries.flatMap((entry) => withoutState(entry, state));
}

/**
 * The existing folders, outside the system's, in which programs keep their own settings, data and caches. Undo's
 * history is left out: a program that wipes the home folder would otherwise take the workspace and its saved copy
 * together.
 */
export function programFolders(): string[] {
  const [home, state] = [homeFolder(), realPath(stateDir())];
  const named = [cacheHome(), configHome(), dataHome(), join(home, MAC ? "Library" : "snap")];
  const others = [...named, join(home, "go/pkg"), join(home, "go/bin")]
    .filter(isDirectory)
    .map((path) => realPath(path));
  const folders = [...new Set([...hiddenFolders(home), ...others])].filter((path) => !isHomeOrAbove(path));
  // Each thread's temp folder lies in `threads`.
  return [...new Set([...folders.flatMap((folder) => withoutState(folder, state)), join(state, "threads")])];
}

/** Usually `~/.local/state` and `~/.local`. */
const foldersAboveState = (): string[] => [dirname(stateDir()), dirname(dirname(stateDir()))];

/** The folders whose entries are opened one by one, so that a new entry in one calls for a new net. */
export const partlyOpenFolders = (): string[] => [homeFolder(), join(homeFolder(), "go"), ...foldersAboveState()];

/** Programs may also rename the folders beside Belay's state, as pip does with `~/.local/bin` when it empties it. */
export function programGrants(): Grant[] {
  const above = foldersAboveState()
    .map((path) => realPath(path))
    .filter((path) => basename(path) === ".local" || basename(dirname(path)) === ".local");
  return [
    ...programFolders().map((path): Grant => ({ path, allows: "everything" })),
    ...above.map((path): Grant => ({ path, allows: "folder-removal" })),
  ];
}

/** Tells the paths that programs may destroy without naming them. It reads the disk once, so make one for each use. */
export function freePathTest(): (path: string) => boolean {
  const [programs, except] = [programFolders(), protectedInSystem()];
  // A system folder above a protected one is opened entry by entry, so what lies directly in it is not free.
  const isSystem = (path: string): boolean =>
    isInsideAny(path, systemFolders()) && !except.some((kept) => isInside(path, kept) || isInside(kept, path));
  return (path) => isInsideAny(path, programs) || isSystem(path);
}

export const isInTemp = (path: string): boolean =>
  isInsideAny(path, tempFolders()) && !isInside(path, homeFolder()) && !isHomeOrAbove(path);

/** A folder that undo covers and the net leaves open, and the git folder that goes with it if that lies elsewhere. */
export interface Project {
  root: string;
  gitDir?: string;
}

function repositoryProject(folder: string): Project | undefined {
  const repository = findRepository(folder);
  if (!repository || isHomeOrAbove(repository.root)) return undefined;
  const { root, commonDir } = repository;
  return { root, gitDir: isInside(commonDir, root) || isHomeOrAbove(commonDir) ? undefined : realPath(commonDir) };
}

/** Git changes files all over its work tree, so a workspace inside a repository brings the rest of it along. */
export function workspaceProject(workspace: string): Project | undefined {
  return isHomeOrAbove(workspace) ? undefined : (repositoryProject(workspace) ?? { root: workspace });
}

/** The project around `folder`: its repository, or else the topmost folder above it that was made after `since`. */
export function projectAround(folder: string, since: number): Project | undefined {
  let made: string | undefined;
  for (let at = folder; !isHomeOrAbove(at); at = dirname(at)) {
    if ((statsOf(at)?.birthtimeMs ?? 0) >= since) made = at;
  }
  return repositoryProject(folder) ?? (made ? { root: made } : undefined);
}

export const projectGrants = ({ root, gitDir }: Project): Grant[] =>
  [root, ...(gitDir ? [gitDir] : [])].map((path) => ({ path, allows: "everything" }));

/** A path that a command is going to change. */
export interface PathToOpen {
  path: string;
  /** The path itself, or a temporary file beside it, is removed or renamed. */
  needsParent: boolean;
  /** The script removes the folder and makes it again. A grant on the old folder does not reach the new one. */
  remade?: boolean;
  /** It comes from the `writes` field, and not from reading the script. */
  explicit: boolean;
}

/** What programs add to a file's name, or put in place of its ending, for its backup, lock, journal or next version. */
const COMPANION_ENDING =
  /^(~|[-._](bak|backup|old|orig|prev|save|new|tmp|temp|lock|part|sw[a-p]|un~|wal|shm|journal|\d))$/i;

/** The files that are beside `path` already, and that a program may replace or remove as it saves `path`. */
function companionsOf(path: string): string[] {
  const [folder, name] = [dirname(path), basename(path)];
  const starts = [name, `.${name}`, name.replace(/(?<=.)\.[^.]+$/, "")];
  return namesIn(folder)
    .filter((other) =>
      starts.some((start) => other.startsWith(start) && COMPANION_ENDING.test(other.slice(start.length))),
    )
    .map((other) => join(folder, other))
    .filter((other) => entryStats(other)?.isFile());
}

function nearestFolder(path: string): string {
  return isDirectory(path) ? path : nearestFolder(dirname(path));
}

/**
 * What to open so that a command can change `named`, given the places that `isOpen` already. Landlock attaches the right
 * to remove a file to its folder, and rights reach all the way down. So such a path can only be opened together with its
 * neighbours. That is safe if nothing else in the script can destroy a file. It is also done, with `onlyFor`, if the
 * caller named the path. Otherwise it is `blocked`.
 */
export function grantsFor(
  named: PathToOpen[],
  judgedWhole: boolean,
  isOpen: (path: string) => boolean,
): { grants: Grant[]; blocked: string[] } {
  const [grants, blocked]: [Grant[], string[]] = [[], []];
  const guarded = new Map<string, string[]>();
  for (const { path, needsParent, explicit, remade } of named) {
    const stats = entryStats(path);
    const parent = nearestFolder(dirname(path));
    if (stats ? !isOpen(path) : MAC && !isOpen(parent)) grants.push({ path, allows: "everything" });
    if (isOpen(parent)) continue;
    if (stats?.isDirectory() && !remade) {
      if (needsParent) grants.push({ path: parent, allows: "folder-removal" });
    } else if (explicit && !judgedWhole) guarded.getOrInsert(parent, []).push(path, ...companionsOf(path));
    else if (explicit || (judgedWhole && (!stats || remade))) grants.push({ path: parent, allows: "everything" });
    else if (needsParent && judgedWhole) grants.push({ path: parent, allows: "removal" });
    else if (needsParent) blocked.push(path);
  }
  const distinct = new Map(grants.map((grant) => [grant.allows + grant.path, grant])).values();
  const partial = [...guarded].map(([path, onlyFor]): Grant => ({ path, allows: "everything", onlyFor }));
  return { grants: [...distinct, ...partial], blocked };
}
