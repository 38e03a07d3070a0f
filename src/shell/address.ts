// Where a thread's guardian is found.
//
// Its socket is in a runtime folder, but which one depends on the environment of the server that started it. So the
// guardian also writes its address into the thread's state folder, which every program with the same HOME finds.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { commandLines } from "../runtime/processes.ts";
import { runtimeDirs, threadDir } from "../store/folders.ts";

export const ADDRESS_FILE = "guardian.json";

export interface GuardianAddress {
  pid: number;
  socket: string;
}

/** Makes a guardian put its socket back. Other programs ignore this signal. */
export const RESTORE_SIGNAL = "SIGURG";

/** Nothing if the guardian has ended in good order, could not write to the disk, or is of the first release. */
export function readAddress(folder: string): GuardianAddress | undefined {
  try {
    const { pid, socket } = JSON.parse(readFileSync(join(folder, ADDRESS_FILE), "utf8"));
    return Number.isInteger(pid) && pid > 1 && typeof socket === "string" ? { pid, socket } : undefined;
  } catch {
    return undefined;
  }
}

/** Every path at which the thread's socket may be, the likeliest first. */
export function socketPaths(threadId: string): string[] {
  const recorded = readAddress(threadDir(threadId))?.socket;
  const usual = runtimeDirs().map((folder) => join(folder, `${threadId}.sock`));
  return [...new Set(recorded ? [recorded, ...usual] : usual)];
}

/** The folder of the start-up files and scripts of a guardian's shells. */
export const launchesFolder = (socket: string): string => socket.replace(/\.sock$/, "");

/** The processes, among all or among one, whose arguments are those of this thread's guardian. */
export function guardianPids(threadId: string, only?: number): number[] {
  const ending = `/${threadId}.sock ${threadDir(threadId)}`;
  return commandLines(only).flatMap(([pid, line]) =>
    line.endsWith(ending) && line.includes(" guardian /") ? pid : [],
  );
}
