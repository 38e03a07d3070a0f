// Reads the log's entries, and on each later call only those that were added since.
import { closeSync, fstatSync, openSync, readSync, statSync, watch } from "node:fs";
import { privateDir, stateDir } from "../store/folders.ts";
import { type LogEntry, logFiles } from "./log.ts";

/** How far each file has been read, by inode, since a full file changes its name. */
type Progress = Map<number, number>;

/** Several times the longest entry. The log is read in pieces, so that no more of it is in memory than a reader keeps. */
const PIECE_BYTES = 256 << 10;

function* newLines(path: string, before: Progress, after: Progress, skip: boolean): Generator<string> {
  if (!statSync(path, { throwIfNoEntry: false })) return;
  const fd = openSync(path, "r");
  try {
    const { ino, size } = fstatSync(fd);
    const known = skip ? size : (after.get(ino) ?? before.get(ino) ?? 0);
    // A new file can get the inode of one that was dropped.
    let position = known > size ? 0 : known;
    const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, size - position));
    while (position < size) {
      const bytes = piece.subarray(0, readSync(fd, piece, { position }));
      const whole = bytes.lastIndexOf("\n") + 1;
      if (whole) yield* bytes.toString("utf8", 0, whole - 1).split("\n");
      else if (bytes.length < PIECE_BYTES) break;
      // A whole piece without a line break is damage, such as a crash leaves. An entry may begin in its second half.
      position += whole || PIECE_BYTES / 2;
    }
    after.set(ino, position);
  } finally {
    closeSync(fd);
  }
}

/** A line that a full disk cut short is left out. */
function parsed(line: string): LogEntry[] {
  try {
    const entry: LogEntry = JSON.parse(line.slice(line.lastIndexOf('{"v":')));
    return [entry.time, entry.text, entry.outcome].every((field) => typeof field === "string") ? [entry] : [];
  } catch {
    return [];
  }
}

/** Entries come oldest first. With `fromNow`, those that are there already are passed over. */
export function logReader(fromNow = false): () => LogEntry[] {
  let progress: Progress = new Map();
  function read(skip: boolean): LogEntry[] {
    const next: Progress = new Map();
    const entries = logFiles().flatMap((path) => [...newLines(path, progress, next, skip).flatMap(parsed)]);
    progress = next;
    return entries;
  }
  if (fromNow) read(true);
  return () => read(false);
}

/** Oldest first. With `threadId`, only that thread's entries and a person's, which have no thread. */
export function* logEntries(threadId?: string): Generator<LogEntry> {
  const fields = [threadId, ""].map((id) => `"thread":${JSON.stringify(id)}`);
  const progress: Progress = new Map();
  for (const path of logFiles()) {
    for (const line of newLines(path, progress, progress, false)) {
      if (!threadId || fields.some((field) => line.includes(field))) yield* parsed(line);
    }
  }
}

/** Calls `onChange` whenever the log may have grown, for as long as the process lives. */
export function watchLog(onChange: () => void): void {
  watch(privateDir(stateDir()), (_, name) => name?.startsWith("activity") !== false && onChange());
}
