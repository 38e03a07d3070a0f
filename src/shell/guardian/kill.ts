// Finds what a shell or a command has started, and ends it.
import { listProcesses, type Process, START_ERROR_MS, startedWith } from "./os.ts";
import { type Command, type Guardian, nap, type Shell } from "./state.ts";

/** The variable by which a shell's daemons are known after they have left its tree and session. */
export const MARKER = "BELAY_SHELL_ID";
const GRACE_MS = 1500;
const GIVE_UP_MS = 5000;

function withDescendants(roots: Process[], all: Process[]): Process[] {
  const children = Map.groupBy(all, ({ parent }) => parent);
  const found = new Set(roots);
  for (const { pid } of found) for (const child of children.get(pid) ?? []) found.add(child);
  return [...found];
}

/** The shell itself, its session, whatever carries one of the markers, and their descendants. */
export function processesOf(markers: string[], shellPid?: number): Process[] {
  const all = listProcesses();
  const own = shellPid ? all.filter(({ pid, session }) => pid === shellPid || session === shellPid) : [];
  const marked = markers.flatMap((marker) => startedWith(`${MARKER}=${marker}`, all));
  return withDescendants([...own, ...marked], all);
}

/** Those of the shell's processes that `command` started. Jobs of earlier commands, and their children, are not. */
export function startedBy(command: Command, shell: Shell): Process[] {
  const family = processesOf([shell.marker], shell.pty.pid).filter(({ pid }) => pid !== shell.pty.pid);
  const pids = new Set(family.map(({ pid }) => pid));
  const isNew = ({ pid, startedAt }: Process): boolean =>
    Math.abs(startedAt - command.startedAt) > START_ERROR_MS ? startedAt > command.startedAt : pid > command.lastJobPid;
  // `fg` makes an older job the command's own.
  const inFront = ({ group, foreground }: Process): boolean => group === foreground && group !== shell.pty.pid;
  const roots = family.filter(
    (process) =>
      !pids.has(process.parent) && (isNew(process) || (process.parent === shell.pty.pid && inFront(process))),
  );
  return withDescendants(roots, family);
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended, or belongs to another user; the caller looks again.
  }
}

/** Sends the signals, then SIGKILL, until `find` finds nothing. Gives the processes that could not be ended. */
export async function endProcesses(
  guardian: Guardian,
  find: () => Process[],
  signals: NodeJS.Signals[],
): Promise<Process[]> {
  const start = performance.now();
  const asked = new Set<number>();
  for (let pause = 2; ; pause = Math.min(2 * pause, 50)) {
    const left = find();
    const elapsed = performance.now() - start;
    if (!left.length || elapsed > GIVE_UP_MS) return left;
    for (const { pid } of left) {
      // A stopped process acts on no signal until it is continued.
      if (!asked.has(pid)) for (const name of [...signals, "SIGCONT" as const]) signal(pid, name);
      else if (elapsed > GRACE_MS) signal(pid, "SIGKILL");
      asked.add(pid);
    }
    await nap(guardian, pause);
  }
}
