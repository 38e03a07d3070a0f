// The summaries of a folder's files, kept in memory between calls. What a call has no time to parse is parsed in the
// background.
import { resource } from "../../runtime/resources.ts";
import { forEachYielding, type TimeLimit } from "../../runtime/yielding.ts";
import { isOlderThanTick } from "../../workspace/folder-stamps.ts";
import { entryStats, stampOf } from "../../workspace/plain-file.ts";
import { fileVersion, type SourceFile, type SourceScope } from "./scope.ts";
import { isSkip, type SkippedFile } from "./source.ts";
import { type IndexedFile, isCurrent, type MappedFile, type StaleFile, summarizeFiles } from "./summarize-files.ts";

export interface FolderIndex {
  /** The same array as last time if nothing has changed, so that what is derived from it can be reused. */
  files: MappedFile[];
  skipped: SkippedFile[];
  /** How many files there was no time for. */
  pending: number;
  /** Changes when any file does. */
  version: number;
}

interface RecentFolder {
  entries: Map<string, IndexedFile>;
  files: MappedFile[];
  /** The files that are left to the background, the next one last. Absent while nothing runs there. */
  backlog?: StaleFile[];
  expiry: Timer;
}

/** Gives a number for each file. Those with a higher one are parsed first. */
export type ParsePriorities = (files: SourceFile[]) => Promise<number[]>;

/** After this long, a call answers with what it has if many files are left and it could not finish them anyway. */
const FIRST_ANSWER_MS = 1000;
const MANY_FILES = 1000;
const KEEP_MS = 10 * 60_000;
const MAX_FOLDERS = 4;
/** Entries that the last call did not use may serve another glob, so they are dropped only when there are many. */
const SPARE_ENTRIES = 10_000;

/** By root, least recently used first. */
const recentFolders = resource(
  () => new Map<string, RecentFolder>(),
  (folders) => {
    for (const { expiry } of folders.values()) clearTimeout(expiry);
  },
);

function recentFolder(root: string): RecentFolder {
  const folders = recentFolders.get();
  const folder = folders.get(root) ?? {
    entries: new Map(),
    files: [],
    expiry: setTimeout(() => folders.delete(root), KEEP_MS).unref(),
  };
  folder.expiry.refresh();
  folders.delete(root);
  folders.set(root, folder);
  for (const [oldest, { expiry }] of [...folders].slice(0, -MAX_FOLDERS)) {
    clearTimeout(expiry);
    folders.delete(oldest);
  }
  return folder;
}

function keepOnly(entries: Map<string, IndexedFile>, files: SourceFile[]): void {
  const present = new Set(files.map(({ path }) => path));
  for (const path of entries.keys()) if (!present.has(path)) entries.delete(path);
}

/** Ends when the backlog is empty or the folder is forgotten, as it is when Belay ends. */
async function parseInBackground(root: string, folder: RecentFolder, files: StaleFile[]): Promise<void> {
  const { entries, backlog } = folder;
  const added = new Set(files.map(({ path }) => path));
  folder.backlog = [...(backlog?.filter(({ path }) => !added.has(path)) ?? []), ...files.toReversed()];
  if (backlog) return;
  const next = (): StaleFile | undefined =>
    recentFolders.peek()?.get(root) === folder ? folder.backlog?.pop() : undefined;
  try {
    while (folder.backlog.length && recentFolders.peek()?.get(root) === folder)
      await summarizeFiles({ root, entries, next, limit: { deadline: Infinity }, isBackground: true });
  } finally {
    folder.backlog = undefined;
  }
}

async function refresh(
  root: string,
  folder: RecentFolder,
  stale: StaleFile[],
  prioritiesOf: ParsePriorities,
  limit: TimeLimit,
): Promise<void> {
  const { entries } = folder;
  const priorities = await prioritiesOf(stale);
  const queue = [...stale.keys()]
    .sort((a, b) => (priorities[b] as number) - (priorities[a] as number))
    .map((index) => stale[index] as StaleFile);
  const start = performance.now();
  let taken = 0;
  function next(): StaleFile | undefined {
    const [now, left] = [performance.now(), queue.length - taken];
    const isHopeless =
      left > MANY_FILES && now - start > FIRST_ANSWER_MS && now + ((now - start) * left) / taken > limit.deadline;
    return isHopeless ? undefined : queue[taken++];
  }
  await summarizeFiles({ root, entries, next, limit });
  const left = queue.filter(({ path, version }) => entries.get(path)?.version !== version);
  // An outdated summary is never shown.
  for (const { path } of left) entries.delete(path);
  if (left.length && !limit.signal?.aborted) void parseInBackground(root, folder, left).catch(console.error);
}

export async function indexFolder(
  scope: SourceScope,
  prioritiesOf: ParsePriorities,
  limit: TimeLimit,
): Promise<FolderIndex> {
  const folder = recentFolder(scope.root);
  const { entries } = folder;
  const stale: StaleFile[] = [];
  const now = Date.now();
  const unchanged: (IndexedFile["result"] | undefined)[] = [];
  let version = 0;
  function check(file: SourceFile, index: number): void {
    const stats = entryStats(scope.root + file.path);
    const stamp = stampOf(stats);
    const before = entries.get(file.path);
    const current = isCurrent(before, stamp) ? before : undefined;
    const own = current?.version ?? fileVersion(file.path, stamp);
    version += own;
    unchanged[index] = current?.result;
    if (unchanged[index]) return;
    stale.push({ ...file, version: own, stamp: stats && isOlderThanTick(stats.ctimeMs, now) ? stamp : undefined });
  }
  const checked = scope.files.slice(0, await forEachYielding(scope.files, check, limit));
  if (stale.length) await refresh(scope.root, folder, stale, prioritiesOf, limit);

  const [files, skipped]: [MappedFile[], SkippedFile[]] = [[], []];
  checked.forEach(({ path }, index) => {
    const result = unchanged[index] ?? entries.get(path)?.result;
    if (isSkip(result)) skipped.push({ why: result, path });
    else if (result) files.push(result);
  });
  if (files.length !== folder.files.length || files.some((file, index) => file !== folder.files[index])) {
    folder.files = files;
    if (entries.size > 2 * checked.length + SPARE_ENTRIES) keepOnly(entries, checked);
  }
  const pending = scope.files.length - files.length - skipped.length;
  return { files: folder.files, skipped: [...scope.skipped, ...skipped], pending, version };
}
