// The activity log: JSON lines that every server appends to. When the file is full it replaces the older one.
import { closeSync, fstatSync, openSync, renameSync, statSync, writeSync } from "node:fs";
import { messageOf } from "../runtime/refusal.ts";
import { resource } from "../runtime/resources.ts";
import { privateDir, stateDir } from "../store/folders.ts";
import { clipped } from "../text/strings.ts";

export interface Activity {
  thread: string;
  principal: string;
  kind: "command" | "input" | "edit" | "undo" | "refusal" | "approval" | "mode";
  text: string;
  outcome: string;
  undoId?: string;
  /** Absent in the first release's entries. */
  workspace?: string;
  /** A command that outlasts its call has two entries with this id. */
  commandId?: string;
}

export interface LogEntry extends Activity {
  /** The version of this format. */
  v: 1;
  time: string;
}

export const LOG_FILE_BYTES = 4 << 20;
export const LONGEST_TEXT = 4000;

/** Oldest first. */
export const logFiles = (): [string, string] => [stateDir("activity.1.jsonl"), stateDir("activity.jsonl")];

const logFile = resource(() => {
  privateDir(stateDir());
  return openSync(logFiles()[1], "a", 0o600);
}, closeSync);

/** A log that cannot be written is reported once. */
const warning = resource(() => ({ given: false }));

/** The descriptor of the current file. A full one becomes the older file first. */
function currentLog(): number {
  const { size, nlink, ino } = fstatSync(logFile.get());
  if (nlink > 0 && size < LOG_FILE_BYTES) return logFile.get();
  logFile.close();
  const [older, current] = logFiles();
  // Another server may have renamed it already.
  if (statSync(current, { throwIfNoEntry: false })?.ino === ino) renameSync(current, older);
  return currentLog();
}

/** Never throws: a full disk must not turn a finished command into a failure. */
export function record(activity: Activity): void {
  const { text, outcome } = activity;
  const entry: LogEntry = { v: 1, time: new Date().toISOString(), ...activity };
  try {
    writeSync(
      currentLog(),
      `${JSON.stringify({ ...entry, text: clipped(text, LONGEST_TEXT), outcome: clipped(outcome, LONGEST_TEXT) })}\n`,
    );
  } catch (error) {
    if (!warning.get().given) console.error(`belay: the activity log cannot be written: ${messageOf(error)}`);
    warning.get().given = true;
  }
}
