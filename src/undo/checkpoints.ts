// Undo for shell commands, as the shell tool sees it. Nothing here throws: a command never fails for a checkpoint.

import { type CommandChanges, recordOutcome, savedOutcome, saveOutcome } from "./attribution/outcome.ts";
import { headOf } from "./head.ts";
import type { Author } from "./history/change.ts";
import { type Station, stationAt, turnOff, warmUp, withTracker } from "./snapshot/station.ts";
import { announceRunning, catchUp, type Running, type Tracker } from "./snapshot/tracker.ts";

export type { CommandChanges };

interface Begun {
  station: Station;
  threadId: string;
  /** Why checkpoints were off when it began. */
  off: Station["off"];
  /** Absent when the command is not being watched. */
  running?: Running;
}

const WAIT_MS = 5000;
const REMEMBERED = 1024;
const SCANNING = "The system has no file watches left, so undo now scans the workspace around each command.";

const begun = new Map<string, Begun>();
const ended = new Map<string, Promise<CommandChanges>>();
let lastStart = 0;

const notWatched = (why: string): CommandChanges => ({
  notices: [`This command was not watched from start to end (${why}), so it cannot be undone.`],
});

function onceFor({ told }: Station, threadId: string, notice: string): string[] {
  if (told.has(threadId)) return [];
  told.add(threadId);
  return [notice];
}

const offNotice = (station: Station, threadId: string, off: Station["off"]): string[] =>
  off ? onceFor(station, threadId, `Undo for commands is off in this workspace: ${off.why}.`) : [];

/** Starts the first snapshot in the background. */
export function prepareCheckpoints(workspace: string): void {
  warmUp(stationAt(workspace));
}

/** Await this just before the command starts. Whatever changed until now is not the command's doing. */
export async function beginCommand(start: Author & { commandId: string; command: string }): Promise<void> {
  const { workspace, principal, threadId, commandId, command } = start;
  const station = stationAt(workspace);
  const entry: Begun = { station, threadId, off: station.off };
  begun.set(commandId, entry);
  if (station.off) warmUp(station);
  if (station.off || station.behind) return;
  const { promise, resolve } = Promise.withResolvers<void>();
  let waiting = true;
  const late = setTimeout(() => {
    waiting = false;
    station.behind = true;
    resolve();
  }, WAIT_MS);
  withTracker(station, async (tracker) => {
    await catchUp(tracker, "before a command");
    const heads: Running["heads"] = new Map();
    for (const root of tracker.landmarks.repositories) heads.set(root, await headOf(root));
    if (!waiting || !begun.has(commandId)) return;
    lastStart = Math.max(Date.now(), lastStart + 0.001);
    const claim = { steps: new Map(), interrupted: new Set<string>(), stirred: new Set<string>(), yielded: false };
    entry.running = { workspace, principal, threadId, command, startedAt: lastStart, heads, ...claim };
    tracker.running.push(entry.running);
    announceRunning(tracker);
  }).then(() => resolve());
  await promise;
  clearTimeout(late);
}

async function finish(
  commandId: string,
  { station, threadId, running, off }: Begun,
  outlasted: boolean,
): Promise<CommandChanges> {
  const watched = async (tracker: Tracker): Promise<CommandChanges | undefined> => {
    if (!running || !tracker.running.includes(running)) return undefined;
    announceRunning(tracker, true);
    await catchUp(tracker, "after a command");
    running.yielded ||= tracker.running.slice(tracker.running.indexOf(running) + 1).some(({ steps }) => steps.size);
    tracker.running = tracker.running.filter((other) => other !== running);
    const changes = await recordOutcome(tracker, commandId, running, outlasted);
    announceRunning(tracker);
    if (tracker.outgrown) {
      turnOff(station, tracker.outgrown);
      changes.notices.push(...offNotice(station, threadId, station.off));
    } else if (tracker.watcher?.state === "exhausted") changes.notices.push(...onceFor(station, threadId, SCANNING));
    return changes;
  };
  const changes = running && (await withTracker(station, watched));
  if (changes) return changes;
  if (station.off ?? off) return { notices: offNotice(station, threadId, station.off ?? off) };
  const missed = notWatched(running ? "watching broke off" : `the snapshot took over ${WAIT_MS / 1000} s`);
  try {
    saveOutcome(commandId, missed);
  } catch {
    // Without a record, another server says the same.
  }
  return missed;
}

/** Call this as soon as the command has ended, or has failed to start. */
export async function endCommand(commandId: string, { outlasted }: { outlasted: boolean }): Promise<void> {
  const entry = begun.get(commandId);
  if (entry) {
    begun.delete(commandId);
    ended.set(commandId, finish(commandId, entry, outlasted));
    if (ended.size > REMEMBERED) ended.delete(ended.keys().next().value as string);
  }
  await ended.get(commandId);
}

/** What to say of a command that has ended, whichever server started it. */
export async function changesOf(commandId: string): Promise<CommandChanges> {
  if (begun.has(commandId)) await endCommand(commandId, { outlasted: true });
  try {
    return (await ended.get(commandId)) ?? savedOutcome(commandId) ?? notWatched("its server stopped");
  } catch {
    return notWatched("the undo store cannot be read");
  }
}
