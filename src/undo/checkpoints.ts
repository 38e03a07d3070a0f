// Undo for shell commands. Nothing here throws, since a command never fails for its checkpoint.
//
//   begin    Brings the snapshots of the covered folders up to date, saves the named paths, and stores the command.
//   finish   Looks again, and records the differences as one change. Any server can do this once the first has died.
import { resource } from "../runtime/resources.ts";
import { isInside } from "../workspace/paths.ts";
import { stampOf } from "../workspace/plain-file.ts";
import { emptyClaim } from "./attribution/attribution.ts";
import {
  type CommandChanges,
  changesOf,
  type EndedCommand,
  recordOutcome,
  releaseCommand,
} from "./attribution/outcome.ts";
import { abandonedRows, addRunning, type CommandRecord, rowsOfCommand } from "./attribution/running.ts";
import type { Author, Caveat, UnsureReason } from "./history/change.ts";
import { changeOfCommand } from "./history/history.ts";
import { snapshotSlot, tryLock, unlock } from "./history/locks.ts";
import { transact, undoStore } from "./history/store.ts";
import { changedSince, lstatOf, SMALL_FILE_BYTES } from "./inspect.ts";
import { discard, type NamedPath, saveNamedPaths, type UnsavedPath, unsavedAfterFailure } from "./named-paths.ts";
import { type WritableMapping, writableMappings } from "./open-files.ts";
import {
  exclusively,
  fail,
  handleFor,
  newHandle,
  reasonOf,
  type TrackerHandle,
  withTracker,
  workOffBacklog,
} from "./snapshot/pool.ts";
import { holdsHome } from "./snapshot/scope.ts";
import { BACKLOG, checkSnapshot, loadSnapshot, nextBacklog, rowAt } from "./snapshot/snapshot.ts";
import { catchUp, type FolderTracker, noteMappings, publish, trackerOf } from "./snapshot/tracker.ts";

export { setStoreLimit } from "./history/retention.ts";
export type { CommandChanges, NamedPath, UnsavedPath };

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
  /** When `beginCommand` returned, so that Belay's own work does not count as the command's time. */
  releasedAt: number;
  readOnly?: boolean;
  result?: Promise<CommandChanges>;
}

/** A command that takes longer is unsure. */
const UNSURE_MS = Number(process.env.BELAY_UNSURE_MS || 2000);
/** How long a command waits for a folder's backlog. It then runs, with its named paths saved. */
const BACKLOG_WAIT_MS = Number(process.env.BELAY_SNAPSHOT_WAIT_MS || 5000);
/** A folder whose refresh takes longer than this is not covered for the next ten minutes. */
const REFRESH_WAIT_MS = Math.max(20_000, BACKLOG_WAIT_MS);
const SLOW_FOLDER_PAUSE_MS = 600_000;
/** How long to wait for a live server to finish its own command. */
const OWNER_WAIT_MS = 10_000;
/** If the named paths took longer to save, the folders are looked at again before the command starts. */
const FRESH_MS = 50;
const UNNAMED_MOVE = /\bmv\s[^;&|\n]*[$`{]|\bxargs\s[^;|\n]*\bmv\b|shutil\.move|--remove-source-files/;

const state = resource(() => ({
  commands: new Map<string, OwnCommand>(),
  lastStart: 0,
  /** Until when each folder is too slow to cover. */
  slowFolders: new Map<string, number>(),
}));

async function within<Value>(promise: Promise<Value>, ms: number): Promise<Value | "late"> {
  const late = Promise.withResolvers<"late">();
  const timer = setTimeout(late.resolve, ms, "late");
  return Promise.race([promise, late.promise]).finally(() => clearTimeout(timer));
}

/** Starts the first snapshot in the background. */
export function prepareCheckpoints(folder: string): void {
  const handle = holdsHome(folder) ? undefined : handleFor(folder);
  if (!handle || handle.tracker || handle.jobs) return;
  void withTracker(handle, (tracker) => catchUp(tracker, "before a reader")).then(() => workOffBacklog(handle));
}

const isSaving = (backlog: number): boolean => backlog !== BACKLOG.none && backlog !== BACKLOG.failed;

/** Brings a folder's snapshot up to date. Gives the reason if the folder is not fully saved. */
async function prepareFolder(
  folder: string,
  { readOnly }: CommandStart,
  mappings: WritableMapping[] | undefined,
): Promise<{ handle?: TrackerHandle; gap?: string }> {
  const { slowFolders } = state.get();
  const tooSlow = { gap: `looking at it takes over ${REFRESH_WAIT_MS / 1000} s` };
  if (holdsHome(folder)) return { gap: "it holds the whole home folder" };
  if (Date.now() < (slowFolders.get(folder) ?? 0)) return tooSlow;
  const handle = handleFor(folder);
  // Two scans would cost far more than such a command does.
  if (readOnly && handle.tracker?.position && handle.tracker.watcher.state !== "watching") return {};
  for (const deadline = Date.now() + BACKLOG_WAIT_MS; ; ) {
    const refreshing = withTracker(handle, async (tracker) => {
      if (mappings) noteMappings(tracker, mappings);
      await catchUp(tracker, readOnly ? "before a reader" : "before a writer");
      return nextBacklog(tracker.snapshot);
    });
    const backlog = await within(refreshing, REFRESH_WAIT_MS);
    if (backlog === "late") {
      slowFolders.set(folder, Date.now() + SLOW_FOLDER_PAUSE_MS);
      return tooSlow;
    }
    if (backlog === undefined) return { gap: handle.failure?.reason };
    if (backlog === BACKLOG.failed) return { handle, gap: "some of it is too large for the undo store" };
    if (!isSaving(backlog)) return { handle };
    workOffBacklog(handle);
    if (readOnly) return { handle };
    handle.isBehind ||= Date.now() >= deadline;
    if (handle.isBehind) return { handle, gap: "Belay is still saving it" };
    await within(handle.saving ?? Promise.resolve(), deadline - Date.now());
  }
}

/** Files that may have changed unseen since they were read: a database that is being written, and large mapped files. */
function stalePathsOf({ snapshot, noted, mapped }: FolderTracker): string[] {
  const stale = [...mapped].filter((path) => (rowAt(snapshot, path)?.size ?? 0) > SMALL_FILE_BYTES);
  // The last field of a stamp is the ctime, which also changes when the file store links the file.
  const contentStamp = (stamp = ""): string => stamp.replace(/[^:]*$/, "");
  for (const journal of noted.journals) {
    const files = [journal, journal.replace(/-\w+$/, "")];
    if (!lstatOf(journal)) noted.journals.delete(journal);
    const isCurrent = (path: string): boolean =>
      contentStamp(rowAt(snapshot, path)?.stamp) === contentStamp(stampOf(lstatOf(path)));
    if (!files.every(isCurrent)) stale.push(...files);
  }
  return stale;
}

/** Enters the command in its trackers and in the store. */
function register(own: OwnCommand, lookAgain: boolean): Promise<void> {
  const { record, handles } = own;
  return exclusively(handles, async () => {
    const trackers = handles.flatMap(({ tracker }) => tracker ?? []);
    for (const tracker of trackers) if (lookAgain && !tracker.isBrief) await catchUp(tracker, "before a reader");
    const clock = state.get();
    record.startedAt = clock.lastStart = Math.max(Date.now(), clock.lastStart + 0.001);
    const records = trackers.map((tracker) => ({ ...record, stalePaths: own.readOnly ? [] : stalePathsOf(tracker) }));
    await transact(() => {
      for (const [index, { snapshot, position }] of trackers.entries()) {
        checkSnapshot(snapshot);
        addRunning(snapshot, records[index] as CommandRecord, position);
      }
    });
    for (const [index, tracker] of trackers.entries()) {
      tracker.running.push({ ...(records[index] as CommandRecord), claim: emptyClaim() });
      publish(tracker);
    }
  });
}

/** Await this just before the command starts. Whatever changed until then is not the command's doing. */
export async function beginCommand(start: CommandStart): Promise<CommandCover> {
  const { principal, threadId, workspace, commandId, command, title, background, named = [], readOnly } = start;
  const facts = { commandId, title, background, movesUnnamedFiles: UNNAMED_MOVE.test(command), startedAt: 0 };
  const record: CommandRecord = { principal, threadId, workspace, ...facts, gaps: [] };
  const own: OwnCommand = { record, handles: [], releasedAt: 0, readOnly };
  let unsaved: UnsavedPath[] = [];
  try {
    const mappings = named.some(({ destroys }) => destroys) ? await writableMappings() : undefined;
    record.checkedMappings = Boolean(mappings);
    const all = [...new Set(start.folders ?? [workspace])];
    const isInner = (folder: string): boolean =>
      all.some((up) => up !== folder && isInside(folder, up) && !holdsHome(up));
    for (const folder of all.filter((one) => !isInner(one))) {
      const { handle, gap } = await prepareFolder(folder, start, mappings);
      if (handle) own.handles.push(handle);
      if (gap) record.gaps.push({ kind: "incomplete", folder, reason: gap });
    }
    const preparedAt = Date.now();
    const trackers = own.handles.flatMap(({ tracker }) => tracker ?? []);
    const saved = await saveNamedPaths({ command: readOnly ? "" : command, workspace, named }, trackers);
    unsaved = saved.unsaved;
    own.handles.push(...saved.handles);
    if (own.handles.length) await register(own, Date.now() - preparedAt > FRESH_MS);
  } catch (error) {
    for (const handle of own.handles.splice(0)) {
      await (handle.tracker?.isBrief ? discard(handle) : exclusively([handle], async () => fail(handle, error)));
    }
    record.gaps = [{ kind: "incomplete", folder: workspace, reason: reasonOf(error) }];
    unsaved = await unsavedAfterFailure(named, workspace, error);
  }
  own.releasedAt = Date.now();
  state.get().commands.set(commandId, own);
  return { complete: !record.gaps.length, unsaved };
}

/** Takes the command out of its trackers' lists, and gives what it was in each. */
function withdraw(commandId: string, trackers: FolderTracker[]): EndedCommand[] {
  return trackers.flatMap((tracker) => {
    const index = tracker.running.findIndex((command) => command.commandId === commandId);
    const [command] = index < 0 ? [] : tracker.running.splice(index, 1);
    if (command) command.claim.yielded ||= tracker.running.slice(index).some(({ claim }) => claim.steps.size);
    return command ? { tracker, command } : [];
  });
}

async function release(handles: TrackerHandle[]): Promise<void> {
  for (const handle of handles) {
    if (handle.tracker?.isBrief) await discard(handle);
    else workOffBacklog(handle);
  }
}

/** For a command that was begun but is not run. It leaves no trace. */
export async function cancelCommand(commandId: string): Promise<void> {
  const { handles = [] } = state.get().commands.get(commandId) ?? {};
  state.get().commands.delete(commandId);
  await exclusively(handles, async () => {
    const trackers = handles.flatMap(({ tracker }) => tracker ?? []);
    withdraw(commandId, trackers);
    for (const tracker of trackers) publish(tracker);
    if (trackers.length) await transact(() => releaseCommand(commandId, trackers, false));
  }).catch(() => {});
  await release(handles);
}

/** Looks at the command's folders once more, and records its change. */
function conclude(
  commandId: string,
  handles: TrackerHandle[],
  isSlow: (ended: EndedCommand[]) => boolean,
): Promise<CommandChanges> {
  return exclusively(handles, async () => {
    const trackers = handles.flatMap(({ tracker }) => tracker ?? []);
    const runsIn = ({ running }: FolderTracker): boolean => running.some((command) => command.commandId === commandId);
    const isWhole = trackers.filter(runsIn).length === handles.length;
    try {
      if (!isWhole) throw new Error("its snapshot was closed");
      for (const tracker of trackers) publish(tracker, true);
      for (const tracker of trackers) await catchUp(tracker, "after a command");
      const ended = withdraw(commandId, trackers);
      const hasClaims = ended.some(({ command: { claim } }) => claim.steps.size || claim.gitSpans.length);
      const overlapped = hasClaims && rowsOfCommand(commandId).some((row) => row.overlapped);
      const unsure: UnsureReason | undefined = ended[0]?.command.background
        ? "background"
        : isSlow(ended)
          ? "slow"
          : overlapped
            ? "overlap"
            : undefined;
      const changes = await recordOutcome(ended, unsure);
      for (const tracker of trackers) publish(tracker);
      return changes;
    } catch (error) {
      // Closing them frees their locks, so that the command can be finished from the store.
      for (const handle of handles) if (handle.tracker && (isWhole || runsIn(handle.tracker))) fail(handle, error);
      throw error;
    }
  });
}

/** Finishes a command from what its snapshots have stored. It waits while a live server has them. */
async function finishStored(commandId: string, ranMs = 0): Promise<CommandChanges | undefined> {
  for (const deadline = Date.now() + OWNER_WAIT_MS; ; await Bun.sleep(5)) {
    const ids = undoStore.exists() ? rowsOfCommand(commandId).map(({ snapshot }) => snapshot) : [];
    if (!ids.length) {
      const change = changeOfCommand(commandId);
      return change && { ...changesOf(change), recoveredFor: change.threadId };
    }
    const locked = new Set(ids.filter((id) => tryLock(snapshotSlot(id))));
    const handles: TrackerHandle[] = [];
    try {
      if (locked.size === ids.length && rowsOfCommand(commandId).length) {
        for (const snapshot of ids.flatMap((id) => loadSnapshot(id) ?? [])) {
          handles.push(newHandle(snapshot.root, trackerOf(snapshot, true)));
          // The tracker now has the lock, and frees it when it is closed.
          locked.delete(snapshot.id);
        }
        // Nobody saw it end, so the files' own times must show that nothing changed after its first moments.
        const isLate = ({ command: { claim, startedAt } }: EndedCommand): boolean =>
          (claim.gitSpans.length > 0 && Date.now() - startedAt > UNSURE_MS) ||
          claim.steps.keys().some((path) => changedSince(path, startedAt + UNSURE_MS));
        return await conclude(commandId, handles, (ended) => ranMs > UNSURE_MS || ended.some(isLate));
      }
    } finally {
      for (const id of locked) unlock(snapshotSlot(id));
      for (const handle of handles) await discard(handle);
    }
    if (Date.now() > deadline) throw new Error("another server has not yet recorded it");
  }
}

/** Each thread is told once what is wrong with a folder, and again with every change that it affects. */
function untold({ record }: OwnCommand, caveats: Caveat[], folder: string): Caveat[] {
  const { told } = handleFor(folder);
  return caveats.filter((caveat) => {
    const key = `${record.threadId} ${JSON.stringify(caveat)}`;
    return !told.has(key) && told.add(key);
  });
}

async function finishOwn(own: OwnCommand, ranMs: number): Promise<CommandChanges> {
  const { handles, record } = own;
  const { commandId, workspace } = record;
  let changes: CommandChanges | undefined;
  let { gaps } = record;
  try {
    if (handles.length) {
      changes = await conclude(commandId, handles, () => ranMs > UNSURE_MS).catch(() => finishStored(commandId, ranMs));
      if (!changes) throw new Error(handles.find(({ failure }) => failure)?.failure?.reason);
    }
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
 * command took, if the caller knows that better than the time since `beginCommand`.
 */
export async function finishCommand(commandId: string, ranMs?: number): Promise<CommandChanges> {
  const { commands } = state.get();
  const own = commands.get(commandId);
  if (own) {
    own.result ??= finishOwn(own, ranMs ?? Date.now() - own.releasedAt).finally(() => commands.delete(commandId));
    return own.result;
  }
  const nothing: CommandChanges = { workspace: "/", summary: [], caveats: [] };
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
