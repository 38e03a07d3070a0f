// Undo for shell commands. Nothing here throws, since a command never fails for its checkpoint.
//
//   begin    Brings the snapshots of the covered folders up to date, saves the named paths, and stores the command.
//   finish   Looks again, and records the differences as one change. Any server can do this once the first has died.
import { isHomeOrAbove } from "../policy/net.ts";
import type { ScriptPlace } from "../policy/script/mentions.ts";
import { resource } from "../runtime/resources.ts";
import { isBusy } from "../store/database.ts";
import { isInside } from "../workspace/paths.ts";
import { stampOf } from "../workspace/plain-file.ts";
import { emptyClaim } from "./attribution/attribution.ts";
import { type RecordedChanges, recordRemovals, releaseCommand } from "./attribution/outcome.ts";
import { abandonedRows, addRunning, type CommandRecord, isAnyRunning } from "./attribution/running.ts";
import { isFileKey } from "./file-store.ts";
import { conclude, finishStored, slowIf, withdraw } from "./finish.ts";
import type { Author, Caveat } from "./history/change.ts";
import { recoverAbandoned } from "./history/journal.ts";
import { transact, undoStore } from "./history/store.ts";
import { type KeptSettings, keepSettings, wipedSettings } from "./home-settings.ts";
import { lstatIfReachable } from "./inspect.ts";
import { discard, type NamedPath, saveNamedPaths, type UnsavedPath, unsavedAfterFailure } from "./named-paths.ts";
import { writableMappings } from "./open-files.ts";
import { prepareFolder, resumeCover, STILL_SAVING } from "./prepare.ts";
import { workOffBacklog } from "./snapshot/backlog.ts";
import { fileClockLag, movesIn } from "./snapshot/moves.ts";
import { exclusively, fail, handleFor, reasonOf, type TrackerHandle, withTracker } from "./snapshot/pool.ts";
import { checkSnapshot, rowAt } from "./snapshot/snapshot.ts";
import { looseFilesOf } from "./snapshot/sources.ts";
import { catchUp, type FolderTracker, publish, storeRunning } from "./snapshot/tracker.ts";

export { setStoreLimit } from "./history/retention.ts";
export { prepareCheckpoints } from "./prepare.ts";
export type { NamedPath, RecordedChanges, UnsavedPath };

export interface CommandStart extends Author {
  commandId: string;
  command: string;
  /** The start of the command, with secrets hidden. Only this is stored. */
  title: string;
  background?: boolean;
  /** The covered folders. The default is the workspace. */
  folders?: string[];
  named?: NamedPath[];
  /** The script plainly writes nothing, so no scan or copy is made for its sake. */
  readOnly?: boolean;
  /** It runs programs that are free to wipe the hidden folders in the home folder. */
  keepsSettings?: boolean;
  /** Where it begins. Given if it runs programs whose changes cannot be read from its text. */
  place?: ScriptPlace;
}

export interface CommandCover {
  /** Every covered folder is fully saved. */
  complete: boolean;
  unsaved: UnsavedPath[];
}

/** A command that this server has begun. */
interface OwnCommand {
  record: CommandRecord;
  handles: TrackerHandle[];
  /** When `startTracking` returned, so that Belay's own work does not count as the command's time. */
  releasedAt: number;
  readOnly?: boolean;
  storeTimer?: Timer;
  settings?: KeptSettings;
  result?: Promise<RecordedChanges>;
}

/** If the named paths took longer to save, the folders are looked at again before the command starts. */
const FRESH_MS = 50;
/**
 * A script that plainly writes nothing is still watched, since a function can stand in for `cat`. Most are over at once,
 * so one that runs alone is stored only after this long, or when a change is seen.
 */
const UNSTORED_MS = 10;

const state = resource(() => ({ commands: new Map<string, OwnCommand>(), lastStart: 0 }));

/** Files that may have changed unseen since they were read: a database that is being written, and large mapped files. */
function stalePathsOf({ snapshot, noted, mapped }: FolderTracker): string[] {
  const stale = [...mapped].filter((path) => isFileKey(rowAt(snapshot, path)?.data ?? ""));
  // The last field of a stamp is the ctime, which also changes when the file store links the file.
  const contentStamp = (stamp = ""): string => stamp.replace(/[^:]*$/, "");
  for (const journal of noted.journals) {
    const files = [journal, journal.replace(/-\w+$/, "")];
    if (!lstatIfReachable(journal)) noted.journals.delete(journal);
    const isCurrent = (path: string): boolean =>
      contentStamp(rowAt(snapshot, path)?.stamp) === contentStamp(stampOf(lstatIfReachable(path)));
    if (!files.every(isCurrent)) stale.push(...files);
  }
  return stale;
}

/** Enters the command in its trackers and in the store. */
function register(own: OwnCommand, lookAgain: boolean): Promise<void> {
  const { record, handles } = own;
  return exclusively(handles, async () => {
    const trackers = handles.flatMap(({ tracker }) => tracker ?? []);
    const isReady = trackers.length === handles.length && trackers.every(({ position }) => position);
    if (!isReady) throw new Error("its snapshot was closed");
    for (const tracker of trackers) if (lookAgain && !tracker.isBrief) await catchUp(tracker, "before a reader");
    const clock = state.get();
    record.startedAt = clock.lastStart = Math.max(Date.now(), clock.lastStart + 0.001);
    record.clockLagMs = fileClockLag(record.startedAt);
    const records = trackers.map((tracker) => ({ ...record, stalePaths: own.readOnly ? [] : stalePathsOf(tracker) }));
    const isUnstored = own.readOnly && handles.length === 1 && !handles[0]?.saving && !isAnyRunning();
    if (isUnstored) own.storeTimer = setTimeout(withTracker, UNSTORED_MS, handles[0], storeRunning);
    else {
      await transact(() => {
        for (const [index, { snapshot, position }] of trackers.entries()) {
          checkSnapshot(snapshot);
          addRunning(snapshot, records[index] as CommandRecord, position);
        }
      });
    }
    for (const [index, tracker] of trackers.entries()) {
      tracker.running.push({ ...(records[index] as CommandRecord), claim: emptyClaim(), isUnstored });
      publish(tracker);
    }
    for (const handle of handles) handle.failures = 0;
  });
}

/** Fills in `own` with the command's trackers and gaps, and gives the named paths that could not be saved. */
async function cover(start: CommandStart, own: OwnCommand): Promise<UnsavedPath[]> {
  const { workspace, command, named = [], readOnly } = start;
  if (!readOnly) await recoverAbandoned();
  const all = [...new Set(start.folders ?? [workspace])];
  // Listing mapped files takes milliseconds. So it is done first only for a command that names a covered file, and
  // otherwise afterwards, if files have changed.
  const changesFiles = named.some(({ path }) => all.some((folder) => isInside(path, folder)) && lstatIfReachable(path));
  const mappings = changesFiles ? await writableMappings() : undefined;
  Object.assign(own.record, { checkedMappings: changesFiles, gaps: [] });
  const isInner = (folder: string): boolean =>
    all.some((up) => up !== folder && isInside(folder, up) && !isHomeOrAbove(up));
  const since = Date.now();
  for (const folder of all.filter((one) => !isInner(one))) {
    const { handle, gap } = await prepareFolder(folder, start, mappings, since);
    if (handle) own.handles.push(handle);
    if (gap) own.record.gaps.push({ kind: "incomplete", folder, reason: gap });
  }
  const preparedAt = Date.now();
  const trackers = own.handles.flatMap(({ tracker }) => tracker ?? []);
  const { handles, unsaved } = await saveNamedPaths({ command: readOnly ? "" : command, workspace, named }, trackers);
  own.handles.push(...handles);
  if (own.handles.length) await register(own, Date.now() - preparedAt > FRESH_MS);
  return unsaved;
}

/** Await this just before the command starts. Whatever changed until then is not the command's doing. */
export async function startTracking(start: CommandStart): Promise<CommandCover> {
  const { principal, threadId, workspace, commandId, command, title, background, named = [], readOnly } = start;
  const known = [...(start.folders ?? [workspace]), ...named.map(({ path }) => path)];
  const facts = { commandId, title, background, ...movesIn(readOnly ? "" : command, known), startedAt: 0 };
  const record: CommandRecord = { principal, threadId, workspace, ...facts, gaps: [] };
  const own: OwnCommand = { record, handles: [], releasedAt: 0, readOnly };
  if (start.keepsSettings) own.settings = await keepSettings(!state.get().commands.size);
  if (start.place) record.looseFiles = looseFilesOf(command, start.place, known);
  let unsaved: UnsavedPath[] | undefined;
  // A second try opens new trackers, which gets past a temporary failure.
  for (let tries = 1; !unsaved; tries++) {
    try {
      unsaved = await cover(start, own);
    } catch (error) {
      for (const handle of own.handles.splice(0)) {
        if (handle.tracker?.isBrief) await discard(handle);
        else await exclusively([handle], async () => handle.tracker && fail(handle, error));
      }
      record.gaps = [{ kind: "incomplete", folder: workspace, reason: reasonOf(error) }];
      if (tries > 1 || isBusy(error)) unsaved = await unsavedAfterFailure(named, workspace, error);
    }
  }
  own.releasedAt = Date.now();
  state.get().commands.set(commandId, own);
  return { complete: !record.gaps.length, unsaved };
}

async function release(handles: TrackerHandle[]): Promise<void> {
  for (const handle of handles) {
    if (handle.tracker?.isBrief) await discard(handle);
    else workOffBacklog(handle);
  }
}

/** For a command that was begun but is not run. It leaves no trace. */
export async function cancelTracking(commandId: string): Promise<void> {
  const { handles = [], storeTimer } = state.get().commands.get(commandId) ?? {};
  clearTimeout(storeTimer);
  state.get().commands.delete(commandId);
  await exclusively(handles, async () => {
    const trackers = handles.flatMap(({ tracker }) => tracker ?? []);
    withdraw(commandId, trackers);
    for (const tracker of trackers) publish(tracker);
    if (trackers.length) await transact(() => releaseCommand(commandId, trackers, false));
  }).catch(() => {});
  await release(handles);
}

/**
 * Each thread is told once what is wrong with a folder, and again with every change that it affects. A change in a part
 * that is still to be saved is not noticed, so that gap is told with every command until it has closed.
 */
function untold({ record, readOnly }: OwnCommand, caveats: Caveat[], folder: string): Caveat[] {
  const { told } = handleFor(folder);
  // Once the folder is fully covered, a later problem with it is reported again.
  if (!caveats.length && !readOnly) told.clear();
  return caveats.filter((caveat) => {
    if (caveat.kind === "incomplete" && caveat.reason === STILL_SAVING) return true;
    const key = `${record.threadId} ${JSON.stringify(caveat)}`;
    return !told.has(key) && told.add(key);
  });
}

async function finishOwn(own: OwnCommand, ranMs: number): Promise<RecordedChanges> {
  const { handles, record } = own;
  clearTimeout(own.storeTimer);
  const { commandId, workspace } = record;
  let changes: RecordedChanges | undefined;
  let { gaps } = record;
  try {
    const wiped = own.settings ? wipedSettings(own.settings) : [];
    if (handles.length) {
      const concluding = conclude(commandId, handles, () => slowIf(ranMs), wiped);
      changes = await concluding.catch(() => finishStored(commandId, ranMs));
      if (!changes) throw new Error(handles.find(({ failure }) => failure)?.failure?.reason);
      // A later command may have taken a folder for a slow one, when it only waited behind this recording.
      for (const { root } of handles) resumeCover(root);
    } else if (wiped.length) changes = await recordRemovals(record, wiped);
  } catch (error) {
    gaps = [{ kind: "incomplete", folder: workspace, reason: reasonOf(error) }];
  }
  const isScanned = handles.some(({ tracker }) => tracker?.watcher.state === "exhausted");
  const news = untold(
    own,
    [...(own.readOnly ? [] : gaps), ...(isScanned ? [{ kind: "no watches" } as const] : [])],
    workspace,
  );
  await release(handles);
  changes ??= { workspace, summary: [], caveats: [] };
  const stored = changes.caveats;
  return { ...changes, caveats: [...stored, ...news.filter((one) => !stored.some((old) => Bun.deepEquals(old, one)))] };
}

/**
 * Call this as soon as the command has ended. Any server may call it, and more than once. `ranMs` is how long the
 * command took, if the caller knows that better than the time since `startTracking`.
 */
export async function finishTracking(commandId: string, ranMs?: number): Promise<RecordedChanges> {
  const { commands } = state.get();
  const own = commands.get(commandId);
  if (own) {
    own.result ??= finishOwn(own, ranMs ?? Date.now() - own.releasedAt).finally(() => commands.delete(commandId));
    return own.result;
  }
  const nothing: RecordedChanges = { workspace: "/", summary: [], caveats: [] };
  try {
    return (await finishStored(commandId, ranMs)) ?? nothing;
  } catch (error) {
    return { ...nothing, caveats: [{ kind: "incomplete", folder: "/", reason: reasonOf(error) }] };
  }
}

/** The commands that were begun by a server which has died, and that nobody has finished. */
export function abandonedCommands(): { commandId: string; threadId: string }[] {
  try {
    const rows = undoStore.exists() ? abandonedRows() : [];
    const others = rows.filter(({ commandId }) => !state.get().commands.has(commandId));
    return [...new Map(others.map(({ commandId, threadId }) => [commandId, { commandId, threadId }])).values()];
  } catch {
    return [];
  }
}
