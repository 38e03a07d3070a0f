// Lists a folder as git would see it, breadth first. It follows no symlink and opens no file but ignore files.
import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { lazy } from "../runtime/resources.ts";
import { shouldYield, yieldToEventLoop } from "../runtime/yielding.ts";
import { type IgnoreRules, isIgnored, rulesAround, rulesInside } from "./ignores.ts";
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
  entries?: Promise<Dirent[] | undefined>;
}

/** How many folders are listed in the background while the entries of an earlier one are classified. */
const READ_AHEAD = 32;

function trackedIn(repository: Repository | undefined): QueuedFolder["tracked"] {
  return repository && lazy(() => trackedTest(repository));
}

async function classifyEntries(
  entries: Dirent[],
  base: string,
  pending: QueuedFolder,
  listing: Listing,
): Promise<QueuedFolder[]> {
  const { prefix, around, depth } = pending;
  const folder = base + prefix;
  const has = (name: string): boolean => entries.some((entry) => entry.name === name);
  const rules = rulesInside(around, folder, has(".git"), has(".gitignore"));
  const repository = has(".git") ? repositoryAt(folder.slice(0, -1)) : undefined;
  const tracked = trackedIn(repository) ?? pending.tracked;
  let isTracked: TrackedTest | undefined;
  const below: QueuedFolder[] = [];
  for (const entry of entries) {
    const { name } = entry;
    if (name === ".git") continue;
    const path = prefix + name;
    const ignored =
      (pending.ignored && !repository) || isIgnored(rules, folder, entry.isDirectory() ? `${name}/` : name);
    if (ignored && tracked) isTracked ??= await tracked();
    const hidden = ignored && !isTracked?.(folder + name);
    if (entry.isFile()) (hidden ? listing.ignoredFiles : listing.files).push(path);
    else if (entry.isSymbolicLink()) (hidden ? listing.ignoredLinks : listing.links).push(path);
    else if (!entry.isDirectory()) listing.special++;
    else if (hidden) listing.ignoredFolders.push(path);
    else {
      listing.folders.push(path);
      if (depth > 1) below.push({ prefix: `${path}/`, around: rules, depth: depth - 1, ignored, tracked });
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
  try {
    for (let [index, asked, seen] = [0, 0, 0]; index < queue.length; index++) {
      if (seen >= maxEntries || performance.now() > deadline || signal?.aborted) return listing;
      for (; asked < Math.min(queue.length, index + READ_AHEAD); asked++) {
        const next = queue[asked] as QueuedFolder;
        next.entries = readdir(base + next.prefix, { withFileTypes: true }).catch(() => undefined);
      }
      const pending = queue[index] as QueuedFolder;
      const entries = await (timer ? Promise.race([pending.entries, late.promise]) : pending.entries);
      pending.entries = undefined;
      if (entries === "late") return listing;
      if (!entries) listing.unreadable.push(pending.prefix.slice(0, -1));
      else for (const folder of await classifyEntries(entries, base, pending, listing)) queue.push(folder);
      seen += entries?.length ?? 0;
      if (shouldYield()) await yieldToEventLoop();
    }
    return { ...listing, complete: true };
  } finally {
    clearTimeout(timer);
  }
}
