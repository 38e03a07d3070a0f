// The safety net leaves the home folder's hidden folders to programs, so a script that wipes the home folder empties
// them. They are too large and too busy to cover. So only their small files are kept, keys first, and those count as a
// command's change only if it has removed all that was kept of one program.
import { basename, dirname, join } from "node:path";
import { homeFolder, programFolders } from "../policy/net.ts";
import { createQueue } from "../runtime/queue.ts";
import { resource } from "../runtime/resources.ts";
import { shouldYield, yieldToEventLoop } from "../runtime/yielding.ts";
import { cacheHome, configHome, dataHome } from "../store/folders.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { namesIn, stampOf } from "../workspace/plain-file.ts";
import type { PathStep } from "./history/change.ts";
import { snapshotSlot, unlock } from "./history/locks.ts";
import { SHARES } from "./history/retention.ts";
import { connection } from "./history/store.ts";
import { lstatIfReachable } from "./inspect.ts";
import { folderRow, readRow } from "./snapshot/rows.ts";
import { isBelayPath, TOOL_MARKERS } from "./snapshot/scope.ts";
import {
  allPaths,
  entryOf,
  markUsed,
  openSnapshot,
  rowAt,
  type Snapshot,
  setRow,
  updateSnapshot,
} from "./snapshot/snapshot.ts";
import { type RowUpdate, storeRows } from "./snapshot/updates.ts";

/** The kept files of each program, by its folder. */
export type KeptSettings = Map<string, string[]>;

const LIMITS = { paths: 2000, bytes: 16 * 2 ** 20, fileBytes: 2 ** 20, depth: 4, entries: 200 };
/** The copy is brought up to date before a command if it is older than this. */
const FRESH_MS = 30_000;
const PATHS_PER_TRANSACTION = 100;

/** These are walked before all others, so that no limit leaves them out. */
const HOLDS_KEYS =
  /\/(\.(gnupg|aws|azure|kube|docker|password-store|pki|oci|step)|keyrings|kwalletd|gh|gcloud|sops|age|rclone|fish)$/;
/** Downloads, caches and the traces of running programs. */
const REPLACEABLE =
  /cache|^[._]?(logs?|te?mp|git|npx|node_modules|trash|bin|lib|registry|repository|toolchains|versions|extensions|install|shims|belay)$|[.-](log|lock|pid|tmp|shm|sw[op])$|^\.#/i;
/** These mark a folder that a tool can rebuild, or that is of no use in part: a browser's profile, a database, a repository. */
const SKIPPED_FOLDER_MARKERS = new Set([
  ...TOOL_MARKERS,
  "Local State",
  "cookies.sqlite",
  "CURRENT",
  "PG_VERSION",
  "data.mdb",
  "HEAD",
]);
/** A database with a journal cannot be copied while it is in use. */
const JOURNAL = /-(wal|journal)$/;

const state = resource(
  () => ({
    snapshot: undefined as Snapshot | undefined,
    kept: new Map() as KeptSettings,
    /** As the last walk found them, to spare asking the store about each path. */
    stamps: new Map<string, string>(),
    refreshedAt: 0,
    queue: createQueue(),
  }),
  ({ snapshot }) => snapshot && unlock(snapshotSlot(snapshot.id)),
);

function wantedIn(folder: string): string[] {
  const names = namesIn(folder);
  // VS Code and its forks keep their settings inside a browser's profile.
  if (names.some((name) => SKIPPED_FOLDER_MARKERS.has(name)))
    return names.includes("User") ? [join(folder, "User")] : [];
  const inUse = names.filter((name) => JOURNAL.test(name)).flatMap((name) => [name, name.replace(JOURNAL, "")]);
  const wanted = names.filter((name) => !REPLACEABLE.test(name) && !inUse.includes(name));
  return wanted
    .sort()
    .slice(0, LIMITS.entries)
    .map((name) => join(folder, name));
}

/** One folder for each program. */
function settingsFolders(): string[] {
  const shared = [configHome(), dataHome()].map((folder) => realPath(folder));
  const isWanted = (folder: string): boolean =>
    isInside(folder, homeFolder()) &&
    folder.startsWith(".", homeFolder().length + 1) &&
    !isInside(folder, realPath(cacheHome())) &&
    !REPLACEABLE.test(basename(folder)) &&
    !isBelayPath(folder);
  return programFolders()
    .filter(isWanted)
    .flatMap((folder) => (shared.includes(folder) ? wantedIn(folder) : folder));
}

/** Walks level by level, since settings lie near the top and a program's bulk below them. It fills in `stamps`. */
async function findSettings(stamps: Map<string, string>): Promise<KeptSettings> {
  const found: KeptSettings = new Map();
  const { keys = [], others = [] } = Object.groupBy(settingsFolders(), (path) =>
    HOLDS_KEYS.test(path) ? "keys" : "others",
  );
  const homeDisk = lstatIfReachable(homeFolder())?.dev;
  let [paths, bytes] = [0, 0];
  for (const folders of [keys, others]) {
    const waiting = folders.map((path) => ({ path, top: path, depth: 0 }));
    for (const { path, top, depth } of waiting) {
      if (++paths > LIMITS.paths) return found;
      const stats = lstatIfReachable(path);
      stamps.set(path, stampOf(stats));
      if (stats?.isDirectory()) {
        // What is mounted here may be an encrypted or a temporary disk, whose files must not reach an ordinary one.
        const entries = depth < LIMITS.depth && stats.dev === homeDisk ? wantedIn(path) : [];
        for (const entry of entries) waiting.push({ path: entry, top, depth: depth + 1 });
      } else if (stats?.isFile() && stats.size <= Math.min(LIMITS.fileBytes, LIMITS.bytes - bytes)) {
        bytes += stats.size;
        found.getOrInsert(top, []).push(path);
      }
      if (shouldYield()) await yieldToEventLoop();
    }
  }
  return found;
}

/** The files and the folders above them, whose permissions matter as much. */
function withFolders(files: string[]): Set<string> {
  const paths = new Set(files);
  // A set's iterator also visits what is added on the way.
  for (const path of paths) if (!isInside(homeFolder(), dirname(path))) paths.add(dirname(path));
  return paths;
}

async function save(snapshot: Snapshot, paths: string[]): Promise<void> {
  const changes: RowUpdate[] = [];
  for (const path of paths) {
    const [stats, old] = [lstatIfReachable(path), rowAt(snapshot, path)];
    if (stats?.isDirectory()) {
      const row = folderRow(path, stats);
      if (old?.kind !== row.kind || old.mode !== row.mode) changes.push({ path, row });
    } else if (stats && stats.size <= LIMITS.fileBytes && old?.stamp !== stampOf(stats)) {
      const reading = await readRow(path, stats, old, { share: SHARES.bulk, unread: false });
      if (reading.row?.kind === "file" && !reading.row.backlog) changes.push({ path, ...reading });
    }
  }
  if (changes.length) await storeRows(snapshot, changes, SHARES.bulk);
}

async function refresh(dropsOld: boolean): Promise<void> {
  const current = state.get();
  if (Date.now() - current.refreshedAt < FRESH_MS) return;
  current.refreshedAt = Date.now();
  const stamps = new Map<string, string>();
  const found = await findSettings(stamps);
  if (!found.size && !current.snapshot) return;
  // The home folder is never covered, so no other snapshot has it as its root.
  if (current.snapshot?.database !== connection()) {
    current.stamps.clear();
    current.snapshot = await openSnapshot(homeFolder(), false);
  }
  const { snapshot } = current;
  const paths = withFolders([...found.values()].flat());
  const old = dropsOld ? allPaths(snapshot).filter((path) => !paths.has(path)) : [];
  await updateSnapshot(snapshot, () => {
    markUsed(snapshot);
    for (const path of old) setRow(snapshot, path, undefined);
  });
  const waiting = [...paths].filter((path) => !stamps.has(path) || stamps.get(path) !== current.stamps.get(path));
  while (waiting.length) {
    await save(snapshot, waiting.splice(0, PATHS_PER_TRANSACTION));
    await yieldToEventLoop();
  }
  // A path that the walk passed over may be kept the next time, and must then be saved.
  Object.assign(current, { kept: found, stamps: new Map([...stamps].filter(([path]) => paths.has(path))) });
}

/** It stops at the first file that is there, so it usually costs one `lstat`. */
const isWiped = (files: string[]): boolean => !files.some(lstatIfReachable);

/**
 * Call this before a command whose programs may do anything. Never rejects. `isAlone` says that no other command runs,
 * which could still need the copies of files that are gone.
 */
export async function keepSettings(isAlone: boolean): Promise<KeptSettings> {
  const current = state.get();
  await current.queue.run(() => refresh(isAlone)).catch(() => {});
  return new Map([...current.kept].filter(([, files]) => !isWiped(files)));
}

/** The removals of those programs' files that are all gone since `keepSettings` gave them. */
export function wipedSettings(kept: KeptSettings): PathStep[] {
  const { snapshot } = state.get();
  const gone = [...withFolders([...kept.values()].filter(isWiped).flat())].filter((path) => !lstatIfReachable(path));
  const steps = snapshot ? gone.map((path) => ({ path, before: entryOf(rowAt(snapshot, path)) })) : [];
  return steps.filter(({ before }) => before);
}
