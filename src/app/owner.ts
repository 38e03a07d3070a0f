// Tells the owner from a model: what only a person may do is refused in a shell of Belay's.
import { commandLines, listProcesses } from "../runtime/processes.ts";
import { isInsideSandbox } from "../sandbox/support.ts";

/**
 * No process can leave a sandbox. A shell without one is known by its variable, which `env -i` and `sudo` remove, or by
 * its guardian, which `setsid` leaves behind.
 */
export function inBelayShell(): boolean {
  if (isInsideSandbox() || process.env.BELAY_THREAD_ID) return true;
  for (let pid = process.ppid; pid > 1; pid = listProcesses(pid)[0]?.parent ?? 0) {
    if (commandLines(pid).some(([, line]) => /(belay[^/ ]*|main\.ts) guardian( |$)/.test(line))) return true;
  }
  return false;
}
