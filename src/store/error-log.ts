// Keeps the errors that nothing caught, for `belay doctor`. A guardian has no stderr, and few people find a server's.
import { appendFileSync, readFileSync, renameSync, statSync } from "node:fs";
import { VERSION } from "../runtime/self.ts";
import { privateDir, stateDir } from "./folders.ts";

export interface LoggedError {
  time: string;
  version: string;
  /** Such as `server`, or `guardian of <thread>`. */
  source: string;
  /** The message and the stack. */
  text: string;
}

/** When the log reaches this size, it becomes the older file and a new one is started. */
const ERROR_LOG_BYTES = 128 << 10;
const LONGEST_TEXT = 4000;

/** Oldest first. */
export const errorLogFiles = (): [string, string] => [stateDir("errors.1.jsonl"), stateDir("errors.jsonl")];

export function logError(source: string, error: unknown): void {
  try {
    const [older, current] = errorLogFiles();
    const text = ((error instanceof Error && error.stack) || String(error)).slice(0, LONGEST_TEXT);
    const entry: LoggedError = { time: new Date().toISOString(), version: VERSION, source, text };
    privateDir(stateDir());
    if ((statSync(current, { throwIfNoEntry: false })?.size ?? 0) >= ERROR_LOG_BYTES) renameSync(current, older);
    appendFileSync(current, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
  } catch {
    // This is the last handler of an error, so it must not raise another.
  }
}

function readLines(path: string): string[] {
  return statSync(path, { throwIfNoEntry: false }) ? readFileSync(path, "utf8").split("\n") : [];
}

/** Oldest first. A line that a full disk cut short is left out. */
export function loggedErrors(): LoggedError[] {
  return errorLogFiles()
    .flatMap(readLines)
    .flatMap((line) => {
      try {
        const entry = JSON.parse(line) as LoggedError;
        return typeof entry.text === "string" ? [entry] : [];
      } catch {
        return [];
      }
    });
}
