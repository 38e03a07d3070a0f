// Lists a folder as git would see it, breadth first. It follows no symlink and opens no file but ignore files.
import { type Dirent, readdirSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { dropOldest } from "../runtime/collections.ts";
import { lazy, resource } from "../runtime/resources.ts";
import { shouldYield, yieldToEventLoop } from "../runtime/yielding.ts";
import { folderStamps, mayHoldMounts } from "./folder-stamps.ts";
import { areSameRules, type IgnoreRules, isIgnored, rulesAround, rulesInside } from "./ignores.ts";
import { findRepository, type Repository, repositoryAt } from "./repository.ts";
import { type TrackedTest, trackedTest } from "./tracked.ts";

export interface WalkOptions {
  /** The one folder of the root to walk. Paths stay relative to the root. */
  under?: string;
  /** How many levels to list; 1 is the start folder alone. */
  depth?: number;
  /** No further folder is entered once this many entries have been seen. */
  maxEntries?: number;
  /** On the clock of `performance.now()`. */
  deadline?: number;
  signal?: AbortSignal;
  /** Also ignores `node_modules` and its like, where no ignore file says otherwise. */
  skipDependencies?: boolean;
  /** Keeps each folder's entries for a while, so that the next such walk lists only the folders that have changed. */
  remember?: boolean;
  /** Hears now and then of all the files that are listed so far. The walk waits for it. */
  onProgress?(files: string[]): Promise<void>;
}

/** Paths are relative to the root. A folder comes before what it holds, and `.git` is left out. */
export interface Listing {
  files: string[];
  folders: string[];
  links: string[];
  ignoredFiles: string[];
  ignoredLinks: string[];
  /** Never entered. */
  ignoredFolders: string[];
  /** Folders that could not be listed. */
  unreadable: string[];
  /** How many pipes, sockets and devices there are. */
  special: number;
  /** False when a limit stopped the walk. */
  complete: boolean;
}

interface QueuedFolder {
  /** Relative to the root: empty, or ending in "/". */
  prefix: string;
  around: IgnoreRules;
  /** Levels left to list, this one included. */
  depth: number;
  /** The folder is ignored, and is entered only for the files in it that git tracks. */
  ignored?: boolean;
  /** For the repository that the folder lies in. Git is asked only once something is ignored. */
  tracked?: () => Promise<TrackedTest | undefined>;
  /** What an earlier walk found, if the folder has had no entry added or removed since. */
  known?: ListedFolder;
  entries?: Promise<Dirent[] | undefined>;
}

/** The list that an entry goes to. A tracked folder is one that would be ignored but for the files in it that git tracks. */
type EntryKind = Exclude<keyof Listing, "unreadable" | "complete"> | "trackedFolders";

/** One folder's entries, with all that decided their kinds. */
interface ListedFolder {
  paths: string[];
  kinds: EntryKind[];
  stamp?: string;
  hasGit: boolean;
  hasIgnoreFile: boolean;
  rules: IgnoreRules;
  ignored: boolean;
  /** Present if git was asked about an entry. */
  asked?: { isTracked?: TrackedTest };
}

/** How many folders are listed in the background while the entries of an earlier one are classified. */
const READ_AHEAD = 32;
const MOST_REMEMBERED = 6;
const REMEMBER_MS = 10 * 60_000;

function trackedIn(repository: Repository | undefined): QueuedFolder["tracked"] {
  return repository && lazy(() => trackedTest(repository));
}

/** By the walk's root and rules, then by the folder's prefix. */
const rememberedWalks = resource(() => new Map<string, Map<string, ListedFolder>>());

function rememberedFolders(key: string): Map<string, ListedFolder> {
  const walks = rememberedWalks.get();
  const known = walks.get(key);
  if (known) return known;
  const folders = new Map<string, ListedFolder>();
  dropOldest(walks.set(key, folders), MOST_REMEMBERED);
  setTimeout(() => walks.delete(key), REMEMBER_MS).unref();
  return folders;
}

function entriesNow(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

/** What applies inside a folder. */
function rulesOfFolder(
  folder: string,
  pending: QueuedFolder,
  { hasGit, hasIgnoreFile }: Pick<ListedFolder, "hasGit" | "hasIgnoreFile">,
) {
  const repository = hasGit ? repositoryAt(folder.slice(0, -1)) : undefined;
  return {
    rules: rulesInside(pending.around, folder, hasGit, hasIgnoreFile),
    ignored: Boolean(pending.ignored) && !repository,
    tracked: trackedIn(repository) ?? pending.tracked,
  };
}

type FolderRules = ReturnType<typeof rulesOfFolder>;

function kindOf(entry: Dirent, ignored: boolean, hidden: boolean): EntryKind {
  if (entry.isFile()) return hidden ? "ignoredFiles" : "files";
  if (entry.isSymbolicLink()) return hidden ? "ignoredLinks" : "links";
  if (!entry.isDirectory()) return "special";
  return hidden ? "ignoredFolders" : ignored ? "trackedFolders" : "folders";
}

async function classifyEntries(
  entries: Dirent[],
  folder: string,
  pending: QueuedFolder,
): Promise<[ListedFolder, FolderRules]> {
  const has = (name: string): boolean => entries.some((entry) => entry.name === name);
  const marks = { hasGit: has(".git"), hasIgnoreFile: has(".gitignore") };
  const inside = rulesOfFolder(folder, pending, marks);
  const { rules, tracked } = inside;
  const listed: ListedFolder = { paths: [], kinds: [], ...marks, rules, ignored: inside.ignored };
  for (const entry of entries) {
    const { name } = entry;
    if (name === ".git") continue;
    const ignored = inside.ignored || isIgnored(rules, folder, entry.isDirectory() ? `${name}/` : name);
    if (ignored) listed.asked ??= { isTracked: await tracked?.() };
    listed.paths.push(pending.prefix + name);
    listed.kinds.push(kindOf(entry, ignored, ignored && !listed.asked?.isTracked?.(folder + name)));
  }
  return [listed, inside];
}

/** Gives the subfolders to enter. */
function addEntries(
  { paths, kinds }: ListedFolder,
  { rules, tracked }: FolderRules,
  depth: number,
  listing: Listing,
): QueuedFolder[] {
  const below: QueuedFolder[] = [];
  for (let at = 0; at < paths.length; at++) {
    const [path, kind] = [paths[at] as string, kinds[at] as EntryKind];
    if (kind === "special") listing.special++;
    else if (kind !== "folders" && kind !== "trackedFolders") listing[kind].push(path);
    else {
      listing.folders.push(path);
      if (depth > 1)
        below.push({ prefix: `${path}/`, around: rules, depth: depth - 1, ignored: kind !== "folders", tracked });
    }
  }
  return below;
}

export async function walk(root: string, options: WalkOptions = {}): Promise<Listing> {
  const {
    under = "",
    depth = Infinity,
    maxEntries = Infinity,
    deadline = Infinity,
    signal,
    skipDependencies,
    remember,
    onProgress,
  } = options;
  const listing: Listing = {
    files: [],
    folders: [],
    links: [],
    ignoredFiles: [],
    ignoredLinks: [],
    ignoredFolders: [],
    unreadable: [],
    special: 0,
    complete: false,
  };
  const [base, start] = [join(root, "/"), join(root, under, "/")];
  const around = await rulesAround(root, start, skipDependencies);
  const tracked = trackedIn(findRepository(join(root, under)));
  const queue: QueuedFolder[] = [{ prefix: start.slice(base.length), around, depth, tracked }];
  // Listing a folder on a dead network mount never returns, so the wait itself needs the deadline.
  const late = Promise.withResolvers<"late">();
  const wait = Math.max(0, deadline - performance.now());
  const timer = wait < Infinity ? setTimeout(late.resolve, wait, "late") : undefined;
  const stampOfFolder = remember ? folderStamps(base) : undefined;
  const remembered = stampOfFolder && rememberedFolders(`${Boolean(skipDependencies)} ${base}`);
  // A local disk always answers, and listing it on this thread spares the cost of handing each folder to another.
  const isLocal = stampOfFolder && !mayHoldMounts(base);
  const list = (prefix: string) => readdir(base + prefix, { withFileTypes: true }).catch(() => undefined);
  const inTime = <T>(reading: Promise<T>) => (timer ? Promise.race([reading, late.promise]) : reading);
  try {
    for (let [index, asked, seen] = [0, 0, 0]; index < queue.length; index++) {
      if (seen >= maxEntries || performance.now() > deadline || signal?.aborted) return listing;
      for (; asked < Math.min(queue.length, index + READ_AHEAD); asked++) {
        const next = queue[asked] as QueuedFolder;
        const known = remembered?.get(next.prefix);
        if (known?.stamp && known.stamp === stampOfFolder?.(base + next.prefix)) next.known = known;
        else if (!isLocal) next.entries = list(next.prefix);
      }
      const pending = queue[index] as QueuedFolder;
      const { prefix } = pending;
      let listed = pending.known;
      let inside = listed && rulesOfFolder(base + prefix, pending, listed);
      const isValid =
        listed &&
        inside?.ignored === listed.ignored &&
        areSameRules(inside.rules, listed.rules) &&
        (!listed.asked || listed.asked.isTracked === (await inside.tracked?.()));
      if (!isValid) {
        const entries = isLocal ? entriesNow(base + prefix) : await inTime(pending.entries ?? list(prefix));
        pending.entries = undefined;
        if (entries === "late") return listing;
        [listed, inside] = entries ? await classifyEntries(entries, base + prefix, pending) : [];
        if (listed) remembered?.set(prefix, Object.assign(listed, { stamp: stampOfFolder?.(base + prefix) }));
      }
      if (!listed || !inside) listing.unreadable.push(prefix.slice(0, -1));
      else for (const folder of addEntries(listed, inside, pending.depth, listing)) queue.push(folder);
      seen += listed?.paths.length ?? 0;
      if (!shouldYield()) continue;
      await yieldToEventLoop();
      await onProgress?.(listing.files);
    }
    return { ...listing, complete: true };
  } finally {
    clearTimeout(timer);
  }
}
