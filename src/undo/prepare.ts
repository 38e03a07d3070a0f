// Gets a covered folder's snapshot ready for a command, within the time that the command may be held up.
import { isHomeOrAbove } from "../policy/net.ts";
import { resource } from "../runtime/resources.ts";
import { waitAtMost } from "../runtime/timeout.ts";
import type { WritableMapping } from "./open-files.ts";
import { workOffBacklog } from "./snapshot/backlog.ts";
import { handleFor, type TrackerHandle, withTracker } from "./snapshot/pool.ts";
import { BACKLOG, nextBacklog } from "./snapshot/snapshot.ts";
import { catchUp, noteMappings } from "./snapshot/tracker.ts";
import { BACKLOG_WAIT_MS, REFRESH_WAIT_MS } from "./waits.ts";

/** A look at a folder gets this long even if others have used up the command's wait. */
const LEAST_LOOK_MS = 1000;
/** A folder whose refresh outlasts a command's wait is not covered for this long. */
const SLOW_FOLDER_PAUSE_MS = 600_000;

export const STILL_SAVING = "Belay is still saving it";
const NOT_ALL_SAVED =
  "some of it could not be saved, as it has too many files, the undo store is full or a large file kept changing";

/** For each folder that is too slow to cover. */
const pausedUntil = resource(() => new Map<string, number>());

export const resumeCover = (folder: string): boolean => pausedUntil.get().delete(folder);

/** Starts the first snapshot in the background. */
export function prepareCheckpoints(folder: string): void {
  const handle = isHomeOrAbove(folder) ? undefined : handleFor(folder);
  if (!handle || handle.tracker || handle.jobs) return;
  void withTracker(handle, (tracker) => catchUp(tracker, "before a reader")).then(() => workOffBacklog(handle));
}

const isSaving = (backlog: number): boolean => backlog !== BACKLOG.none && backlog !== BACKLOG.failed;

/** Brings a folder's snapshot up to date, and says why if it is not fully saved. The command's wait began at `since`. */
export async function prepareFolder(
  folder: string,
  { readOnly }: { readOnly?: boolean },
  mappings: WritableMapping[] | undefined,
  since: number,
): Promise<{ handle?: TrackerHandle; gap?: string }> {
  const slowFolders = pausedUntil.get();
  const tooSlow = { gap: `looking at it takes over ${REFRESH_WAIT_MS / 1000} s` };
  if (isHomeOrAbove(folder)) return { gap: "it holds the whole home folder" };
  if (Date.now() < (slowFolders.get(folder) ?? 0)) return tooSlow;
  const handle = handleFor(folder);
  // Without a watcher the folder would be scanned twice, which costs far more than a command that only reads.
  if (readOnly && handle.tracker?.position && handle.tracker.watcher.state !== "watching") return {};
  for (let hasWaited = false; ; hasWaited = true) {
    const lookedAt = Date.now();
    const refreshing = withTracker(handle, async (tracker) => {
      if (mappings) noteMappings(tracker, mappings);
      await catchUp(tracker, readOnly ? "before a reader" : "before a writer");
      return nextBacklog(tracker.snapshot);
    });
    const backlog = await waitAtMost(Math.max(LEAST_LOOK_MS, since + REFRESH_WAIT_MS - lookedAt), refreshing);
    const lookMs = Date.now() - lookedAt;
    if (backlog === "late") {
      // It is not this folder's fault if the time was spent on others, or on waiting.
      if (lookMs > REFRESH_WAIT_MS / 2) slowFolders.set(folder, Date.now() + SLOW_FOLDER_PAUSE_MS);
      return hasWaited ? { gap: STILL_SAVING } : tooSlow;
    }
    if (backlog === undefined) return { gap: handle.failure?.reason };
    if (backlog === BACKLOG.failed) return { handle, gap: NOT_ALL_SAVED };
    if (!isSaving(backlog)) return { handle };
    workOffBacklog(handle);
    if (readOnly) return { handle };
    // After the wait the folder is looked at again, which for a large one is a whole scan. That must fit the time too.
    const deadline = since + Math.min(BACKLOG_WAIT_MS, REFRESH_WAIT_MS - 2 * lookMs);
    handle.isBehind ||= Date.now() >= deadline;
    // Saving a large file that is still being written would never finish, so it is waited for only once.
    if (handle.isBehind || (hasWaited && backlog === BACKLOG.largeFile)) return { handle, gap: STILL_SAVING };
    await waitAtMost(deadline - Date.now(), handle.saving ?? Promise.resolve());
  }
}
