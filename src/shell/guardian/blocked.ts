// Tells whether a terminal's foreground program waits for input.
import { LINUX } from "../../runtime/platform.ts";
import { listProc, listProcesses, readProc, readProcLink } from "../../runtime/processes.ts";
import { TTY_FLAGS } from "./pty.ts";

/** The numbers of the system calls in which a program waits. */
const CALLS =
  process.arch === "x64"
    ? { read: [0, 19], select: [23, 270], poll: [7, 271, 232, 281, 441] }
    : { read: [63, 65], select: [72], poll: [73, 22, 441] };

type Blocked = "reading" | "polling" | "working" | "unknown" | "other";

function blockedOn(pid: number, terminal: string): Blocked[] {
  const isTerminal = (fd: number): boolean => [terminal, "/dev/tty"].includes(readProcLink(`${pid}/fd/${fd}`));
  return listProc(`${pid}/task`).map((thread) => {
    const line = readProc(`${pid}/task/${thread}/syscall`);
    if (!line) return "unknown";
    if (line.startsWith("running")) return "working";
    const [call = -1, first = -1] = line.split(" ").map(Number);
    if (CALLS.read.includes(call)) return isTerminal(first) ? "reading" : "other";
    // A `select` on one descriptor can only be on stdin, as in `read -t`; on none, it is a sleep.
    if (CALLS.select.includes(call) && first < 2) return first === 1 && isTerminal(0) ? "reading" : "other";
    return CALLS.select.includes(call) || CALLS.poll.includes(call) ? "polling" : "other";
  });
}

/**
 * Whether the terminal's foreground group is waiting for a person at this instant. On Linux a blocked `read` shows.
 * REPLs and editors poll instead, with line mode off. Where calls cannot be seen (macOS, `sudo`), only the modes tell.
 */
export function awaitsInput(shellPid: number, localFlags: number): boolean {
  const all = listProcesses();
  const { foreground, terminal = "/dev/tty" } = all.find(({ pid }) => pid === shellPid) ?? {};
  const group = all.filter((process) => process.group === foreground);
  const states = group.flatMap(({ pid }): Blocked[] => (LINUX ? blockedOn(pid, terminal) : ["unknown"]));
  if (group.some(({ running }) => running) || states.includes("working")) return false;
  if (states.includes("reading")) return true;
  const [lineMode, echo] = [localFlags & TTY_FLAGS.icanon, localFlags & TTY_FLAGS.echo];
  return states.includes("unknown") ? !lineMode || !echo : !lineMode && states.includes("polling");
}
