// The activity log: JSON lines that every server appends to. When the file is full it replaces the older one.
import { closeSync, fstatSync, openSync, renameSync, statSync, writeSync } from "node:fs";
import { messageOf } from "../runtime/refusal.ts";
import { privateDir, stateDir } from "../store/folders.ts";
import { boundary } from "../text/strings.ts";

export interface Activity {
  thread: string;
  principal: string;
  kind: "command" | "input" | "edit" | "undo" | "refusal" | "approval" | "mode";
  text: string;
  outcome: string;
  undoId?: string;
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

let fd: number | undefined;
let warned = false;

function openLog(): number {
  const [older, current] = logFiles();
  if (fd !== undefined) {
    const { size, nlink, ino } = fstatSync(fd);
    if (nlink > 0 && size < LOG_FILE_BYTES) return fd;
    closeSync(fd);
    fd = undefined;
    // Another server may have moved it already.
    if (statSync(current, { throwIfNoEntry: false })?.ino === ino) renameSync(current, older);
  }
  privateDir(stateDir());
  fd = openSync(current, "a", 0o600);
  return fstatSync(fd).size < LOG_FILE_BYTES ? fd : openLog();
}

const clipped = (text: string): string =>
  text.length > LONGEST_TEXT ? `${text.slice(0, boundary(text, LONGEST_TEXT))}…` : text;

/** Never throws: a full disk must not turn a finished command into a failure. */
export function record(activity: Activity): void {
  const { text, outcome } = activity;
  const entry: LogEntry = { v: 1, time: new Date().toISOString(), ...activity };
  try {
    writeSync(openLog(), `${JSON.stringify({ ...entry, text: clipped(text), outcome: clipped(outcome) })}\n`);
  } catch (error) {
    if (!warned) console.error(`belay: the activity log cannot be written: ${messageOf(error)}`);
    warned = true;
  }
}
