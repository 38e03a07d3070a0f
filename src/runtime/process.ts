import { codeOf } from "./refusal.ts";

/** Whether a process has this id. Another user's counts too. */
export function isRunning(pid: number): boolean {
  try {
    // To `kill`, 0 and the negative ids mean process groups.
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
