// All that differs between Linux and macOS: listing processes, and telling whether one waits for input.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

const LINUX = process.platform === "linux";

export const TTY_FLAGS = LINUX ? { icanon: 0x2, echo: 0x8, ixon: 0x400 } : { icanon: 0x100, echo: 0x8, ixon: 0x200 };

/** How far off a process's start time can be. */
export const START_ERROR_MS = LINUX ? 30 : 1100;

export interface Process {
  pid: number;
  parent: number;
  group: number;
  /** Linux only. */
  session?: number;
  /** Linux only: the path of its controlling terminal, if that is a PTY. */
  terminal?: string;
  /** The foreground group of its terminal. */
  foreground: number;
  running: boolean;
  startedAt: number;
}

/** Empty if the process has ended or is not ours to look into. */
function proc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "latin1");
  } catch {
    return "";
  }
}

function linuxProcess(pid: number, bootedAt: number): Process[] {
  const stat = proc(`${pid}/stat`);
  const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (!stat || state === "Z") return [];
  const [parent = 0, group = 0, session, device = 0, foreground = 0] = fields.map(Number);
  const startedAt = bootedAt + 10 * Number(fields[18]);
  // The minor number, which proc(5) splits over bits 0 to 7 and 20 to 31.
  const terminal = `/dev/pts/${(device & 0xff) | ((device >>> 12) & 0xfff00)}`;
  return [{ pid, parent, group, session, terminal, foreground, running: state === "R" || state === "D", startedAt }];
}

const ps = (...args: string[]): string =>
  Bun.spawnSync(["/bin/ps", ...args], { env: { LC_ALL: "C" } }).stdout.toString("latin1");

/** Reads `ps -o pid=,ppid=,pgid=,tpgid=,stat=,etime=`. */
export function parsePs(table: string, now: number): Process[] {
  return table.split("\n").flatMap((line) => {
    const [pid, parent, group, foreground, state = "Z", elapsed = ""] = line.trim().split(/\s+/);
    const [seconds = 0, minutes = 0, hours = 0, days = 0] = elapsed.split(/[-:]/).map(Number).reverse();
    const startedAt = now - (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
    const ids = { pid: Number(pid), parent: Number(parent), group: Number(group), foreground: Number(foreground) };
    return state.startsWith("Z") ? [] : [{ ...ids, running: /^[RU]/.test(state), startedAt }];
  });
}

/** The live processes: all, or just one. */
export function listProcesses(only?: number): Process[] {
  if (!LINUX) return parsePs(ps(only ? `-p${only}` : "-A", "-o", "pid=,ppid=,pgid=,tpgid=,stat=,etime="), Date.now());
  const bootedAt = Date.now() - 1000 * Number.parseFloat(proc("uptime"));
  const pids = only ? [only] : readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.flatMap((pid) => linuxProcess(pid, bootedAt));
}

/** Those that were started with a variable that begins with `assignment`. It finds daemons, which leave the tree. */
export function startedWith(assignment: string, processes: Process[]): Process[] {
  if (LINUX) return processes.filter(({ pid }) => `\0${proc(`${pid}/environ`)}`.includes(`\0${assignment}`));
  const lines = ps("-AEww", "-o", "pid=,command=").split("\n");
  const pids = new Set(
    lines.filter((line) => line.includes(` ${assignment}`)).map((line) => Number.parseInt(line, 10)),
  );
  return processes.filter(({ pid }) => pids.has(pid));
}

const CALLS =
  process.arch === "x64"
    ? { read: [0, 19], select: [23, 270], poll: [7, 271, 232, 281, 441] }
    : { read: [63, 65], select: [72], poll: [73, 22, 441] };

function linkTarget(path: string): string {
  try {
    return readlinkSync(`/proc/${path}`);
  } catch {
    return "";
  }
}

function threadsOf(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

type Blocked = "reading" | "polling" | "working" | "unknown" | "other";

function blockedOn(pid: number, terminal: string): Blocked[] {
  const isTerminal = (fd: number): boolean => [terminal, "/dev/tty"].includes(linkTarget(`${pid}/fd/${fd}`));
  return threadsOf(pid).map((thread) => {
    const line = proc(`${pid}/task/${thread}/syscall`);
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
