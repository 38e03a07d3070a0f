// Reads the log's entries, and on each later call only those that were added since.
import { closeSync, fstatSync, openSync, readSync, statSync, watch } from "node:fs";
import { privateDir, stateDir } from "../store/folders.ts";
import { type LogEntry, logFiles } from "./log.ts";

/** How far each file has been read, by inode, since a full file changes its name. */
type Progress = Map<number, number>;

function newLines(path: string, before: Progress, after: Progress, skip: boolean): string[] {
  if (!statSync(path, { throwIfNoEntry: false })) return [];
  const fd = openSync(path, "r");
  const { ino, size } = fstatSync(fd);
  const known = skip ? size : (after.get(ino) ?? before.get(ino) ?? 0);
  // A new file can get the inode of one that was dropped.
  const start = known > size ? 0 : known;
  const bytes = Buffer.alloc(size - start);
  const whole = bytes.subarray(0, readSync(fd, bytes, { position: start })).lastIndexOf("\n") + 1;
  closeSync(fd);
  after.set(ino, start + whole);
  return whole ? bytes.toString("utf8", 0, whole - 1).split("\n") : [];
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
    const entries = logFiles().flatMap((path) => newLines(path, progress, next, skip).flatMap(parsed));
    progress = next;
    return entries;
  }
  if (fromNow) read(true);
  return () => read(false);
}

/** Calls `onChange` whenever the log may have grown, for as long as the process lives. */
export function watchLog(onChange: () => void): void {
  watch(privateDir(stateDir()), (_, name) => name?.startsWith("activity") !== false && onChange());
}
