// Tells the owner from a model: what only a person may do is refused in a shell of Belay's.
import { readFileSync } from "node:fs";
import { isInsideSandbox } from "../sandbox/support.ts";

function processInfo(pid: number): { parent: number; command: string } {
  if (process.platform !== "linux") {
    const line = Bun.spawnSync(["/bin/ps", "-ww", "-o", "ppid=,command=", "-p", String(pid)]).stdout.toString();
    return { parent: Number.parseInt(line, 10), command: line.trim().replace(/^\d+\s+/, "") };
  }
  try {
    const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, "utf8");
    return {
      parent: Number(/^PPid:\s*(\d+)/m.exec(read("status"))?.[1]),
      command: read("cmdline").replaceAll("\0", " "),
    };
  } catch {
    return { parent: 0, command: "" };
  }
}

/**
 * No process can leave a sandbox. A shell without one is known by its variable, which `env -i` and `sudo` remove, or by
 * its guardian, which `setsid` leaves behind.
 */
export function inBelayShell(): boolean {
  if (isInsideSandbox() || process.env.BELAY_THREAD_ID) return true;
  for (let pid = process.ppid; pid > 1; ) {
    const { parent, command } = processInfo(pid);
    if (/(belay[^/ ]*|main\.ts) guardian( |$)/.test(command)) return true;
    pid = parent;
  }
  return false;
}
