// Lists processes on Linux and macOS, and ends them.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { LINUX } from "./platform.ts";
import { codeOf } from "./refusal.ts";
import { lazy } from "./resources.ts";

/** How far off a process's start time can be. */
export const START_ERROR_MS = LINUX ? 30 : 1100;

/** How long a process has to end by itself before it gets SIGKILL. */
const GRACE_MS = 1500;
const GIVE_UP_MS = 5000;

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  session: number;
  /** Linux only: the path of its controlling terminal, if that is a PTY. */
  terminal?: string;
  /** The foreground group of its terminal. */
  foreground: number;
  running: boolean;
  stopped: boolean;
  startedAt: number;
}

/** A file under /proc. Empty if the process has ended or belongs to another user. */
export function readProc(path: string, encoding: BufferEncoding = "latin1"): string {
  try {
    return readFileSync(`/proc/${path}`, encoding);
  } catch {
    return "";
  }
}

/** The same for the target of a link under /proc. */
export function readProcLink(path: string): string {
  try {
    return readlinkSync(`/proc/${path}`);
  } catch {
    return "";
  }
}

/** The same for the entries of a folder under /proc. */
export function listProc(path: string): string[] {
  try {
    return readdirSync(`/proc/${path}`);
  } catch {
    return [];
  }
}

export const linuxPids = (): number[] => listProc("").map(Number).filter(Number.isInteger);

function linuxProcess(pid: number, bootedAt: number): ProcessInfo[] {
  const stat = readProc(`${pid}/stat`);
  const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (!stat || state === "Z") return [];
  const [parent = 0, group = 0, session = 0, device = 0, foreground = 0] = fields.map(Number);
  const startedAt = bootedAt + 10 * Number(fields[18]);
  // The minor number, which proc(5) splits over bits 0 to 7 and 20 to 31.
  const terminal = `/dev/pts/${(device & 0xff) | ((device >>> 12) & 0xfff00)}`;
  const running = state === "R" || state === "D";
  return [{ pid, parent, group, session, terminal, foreground, running, stopped: state === "T", startedAt }];
}

/** In a UTF-8 locale, so that `ps` does not escape the letters of a path. */
const ps = (...args: string[]): string =>
  Bun.spawnSync(["/bin/ps", ...args], { env: { LC_ALL: "en_US.UTF-8" } }).stdout.toString();

/** The `ps` of macOS prints 0 for every session, so the system is asked directly. */
const getsid = lazy(() => {
  const { dlopen } = require("bun:ffi") as typeof import("bun:ffi");
  const library = LINUX ? "libc.so.6" : "/usr/lib/libSystem.B.dylib";
  return dlopen(library, { getsid: { args: ["i32"], returns: "i32" } }).symbols.getsid;
});

/** Reads the output of `ps -o pid=,ppid=,pgid=,tpgid=,stat=,etime=`. */
export function parsePs(table: string, now: number): ProcessInfo[] {
  return table.split("\n").flatMap((line) => {
    const [pid, parent, group, foreground, state = "Z", elapsed = ""] = line.trim().split(/\s+/);
    if (state.startsWith("Z")) return [];
    const [seconds = 0, minutes = 0, hours = 0, days = 0] = elapsed.split(/[-:]/).map(Number).reverse();
    const startedAt = now - (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
    const ids = { pid: Number(pid), parent: Number(parent), group: Number(group), foreground: Number(foreground) };
    return [
      { ...ids, session: getsid()(ids.pid), running: /^[RU]/.test(state), stopped: state.startsWith("T"), startedAt },
    ];
  });
}

/** The live processes: all, or just one. */
export function listProcesses(only?: number): ProcessInfo[] {
  if (!LINUX) return parsePs(ps(only ? `-p${only}` : "-A", "-o", "pid=,ppid=,pgid=,tpgid=,stat=,etime="), Date.now());
  const bootedAt = Date.now() - 1000 * Number.parseFloat(readProc("uptime"));
  return (only ? [only] : linuxPids()).flatMap((pid) => linuxProcess(pid, bootedAt));
}

/** The arguments of every process, or of one, joined by spaces. */
export function commandLines(only?: number): [pid: number, line: string][] {
  if (LINUX) {
    const lineOf = (pid: number): string => readProc(`${pid}/cmdline`, "utf8").slice(0, -1).replaceAll("\0", " ");
    return (only ? [only] : linuxPids()).map((pid) => [pid, lineOf(pid)]);
  }
  const table = ps(only ? `-p${only}` : "-A", "-ww", "-o", "pid=,command=");
  return [...table.matchAll(/^ *(\d+) (.*)$/gm)].map(([, pid, line = ""]) => [Number(pid), line]);
}

/** The processes whose environment has an entry that begins with `assignment`. macOS hides that of Apple's programs. */
export function startedWith(assignment: string, processes: ProcessInfo[]): ProcessInfo[] {
  if (LINUX) return processes.filter(({ pid }) => `\0${readProc(`${pid}/environ`)}`.includes(`\0${assignment}`));
  const lines = ps("-AEww", "-o", "pid=,command=").split("\n");
  const pids = new Set(
    lines.filter((line) => line.includes(` ${assignment}`)).map((line) => Number.parseInt(line, 10)),
  );
  return processes.filter(({ pid }) => pids.has(pid));
}

export function withDescendants(roots: ProcessInfo[], all: ProcessInfo[]): ProcessInfo[] {
  const children = Map.groupBy(all, ({ parent }) => parent);
  const found = new Set(roots);
  for (const { pid } of found) for (const child of children.get(pid) ?? []) found.add(child);
  return [...found];
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended, or belongs to another user.
  }
}

/** Sends the signals, and later SIGKILL, until `find` finds nothing. Returns the processes that could not be ended. */
export async function endProcesses(find: () => ProcessInfo[], signals: NodeJS.Signals[]): Promise<ProcessInfo[]> {
  const start = performance.now();
  const signalled = new Set<number>();
  for (let pause = 2; ; pause = Math.min(2 * pause, 50)) {
    const left = find();
    const elapsed = performance.now() - start;
    if (!left.length || elapsed > GIVE_UP_MS) return left;
    for (const { pid } of left) {
      // A stopped process acts on no signal until it is continued.
      if (!signalled.has(pid)) for (const name of [...signals, "SIGCONT" as const]) signal(pid, name);
      else if (elapsed > GRACE_MS) signal(pid, "SIGKILL");
      signalled.add(pid);
    }
    await Bun.sleep(pause);
  }
}

/** Whether a process has this id. Another user's counts too. */
export function isRunning(pid: number): boolean {
  try {
    // To `kill`, 0 and the negative ids mean process groups.
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

export function isGroupAlive(group: number): boolean {
  try {
    return process.kill(-group, 0);
  } catch {
    return false;
  }
}

/** The resident memory of each process group, in bytes. */
export function memoryOf(groups: number[]): number[] {
  const kilobytes = (pid: number): number => Number(/VmRSS:\s*(\d+)/.exec(readProc(`${pid}/status`))?.[1] ?? 0);
  const rows = LINUX
    ? listProcesses().flatMap(({ pid, group }) => (groups.includes(group) ? [[group, kilobytes(pid)]] : []))
    : ps("-A", "-o", "pgid=,rss=")
        .split("\n")
        .map((line) => line.trim().split(/\s+/).map(Number));
  return groups.map((wanted) => rows.reduce((sum, [group, size = 0]) => sum + (group === wanted ? 1024 * size : 0), 0));
}
