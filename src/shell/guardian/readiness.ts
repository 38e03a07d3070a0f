// When the main shell can take a command.
import { listProcesses } from "../../runtime/processes.ts";
import type { Readiness } from "../protocol.ts";
import { endInput } from "./commands.ts";
import { inLineMode } from "./pty.ts";
import { closePane } from "./shells.ts";
import { type Guardian, jobOf, nextChange, type Pane, runningIn, type Shell } from "./state.ts";
import { probe, QUIET_MS } from "./waiting.ts";

/** A person who has typed nothing for this long has left the half-typed line, which is then cleared. */
const TYPING_MS = 3000;
/** Lines that a person typed ahead start within this of the prompt. */
const TYPED_AHEAD_MS = 100;
/** Prompt hooks get at least this long to finish, however short the caller's wait is. */
const HOOKS_MS = 5000;
const PROMPT_MS = 1000;
const NUDGE_MS = 1000;
const INPUT_PROBE_MS = 200;

/** Whether a person's command is running. One that was typed ahead is recognised by its process or, for a builtin, by line mode. */
export function personRuns({ person, pty, editsLines }: Shell): boolean {
  if (!person) return false;
  return person.entered || (editsLines && inLineMode(pty)) || listProcesses(pty.pid)[0]?.foreground !== pty.pid;
}

/** Just after a prompt's mark, the shell's own hooks look like a line that was typed ahead. */
function personOccupies(shell: Shell): boolean {
  const { person } = shell;
  if (!person) return false;
  return person.entered || person.halfTyped || (performance.now() - person.at > PROMPT_MS && personRuns(shell));
}

/** Gives the shell back to the model if the person has finished with it. */
function reclaim(shell: Shell): void {
  const { person } = shell;
  if (!person || personRuns(shell)) return;
  if (performance.now() - person.at < (person.halfTyped ? TYPING_MS : TYPED_AHEAD_MS)) return;
  shell.person = undefined;
  if (!person.halfTyped) return;
  shell.phase = "closing";
  shell.pty.write("\x03");
}

export function readyShell({ main }: Guardian): Shell | undefined {
  const { shell } = main;
  return shell?.phase === "idle" && !shell.person && !main.starting && !runningIn(main) ? shell : undefined;
}

/** Ends a main shell that runs under other rules. Its variables do not pass to the next. */
async function leaveConfinement(guardian: Guardian, confinement: string): Promise<void> {
  const { main } = guardian;
  if (main.confinement === undefined || main.confinement === confinement) return;
  Object.assign(main, { confinement: undefined, exports: undefined });
  if (main.shell) guardian.notices.add("shell-replaced");
  await closePane(guardian, main);
}

/** Gives a function to call repeatedly. It is true once the running command is known to wait for input. */
function inputWatcher(pane: Pane): () => boolean {
  let [probeAt, suspectedAt] = [0, -1];
  return () => {
    const [job, now] = [runningIn(pane), performance.now()];
    if (!job || now < probeAt || now - job.activeAt < QUIET_MS) return false;
    const asking = probe(pane, job);
    if (asking && (job.toldWaitingAt === job.activeAt || suspectedAt === job.activeAt)) return true;
    [probeAt, suspectedAt] = [now + INPUT_PROBE_MS, asking ? job.activeAt : -1];
    return false;
  };
}

export async function prepare(
  guardian: Guardian,
  confinement: string,
  waitMs: number,
  request: { cancelled: boolean },
): Promise<Readiness> {
  const { main } = guardian;
  await main.starting;
  const start = performance.now();
  const waitsForInput = inputWatcher(main);
  for (let nudged = false; ; await nextChange(guardian, 50)) {
    const job = runningIn(main);
    if (!job && !main.starting && main.confinement !== confinement) await leaveConfinement(guardian, confinement);
    const { shell, failure } = main;
    if (!shell && !main.starting) {
      main.failure = undefined;
      return failure === undefined ? { state: "absent" } : { state: "failed", output: failure };
    }
    if (shell) reclaim(shell);
    if (readyShell(guardian)) return { state: "ready", cwd: main.cwd ?? "/", program: shell?.launch.program };
    const elapsed = performance.now() - start;
    const occupied = job || (shell && personOccupies(shell));
    const waiting = waitsForInput();
    if (waiting || request.cancelled || elapsed >= (occupied ? waitMs : Math.max(waitMs, HOOKS_MS))) {
      return { state: "busy", job: job && jobOf(job), person: Boolean(shell?.person), waiting };
    }
    // A Ctrl-C just as a command ended can have flushed the line that the shell is waiting for.
    if (shell?.phase === "closing" && elapsed > NUDGE_MS && !nudged) {
      nudged = true;
      endInput(shell);
    }
  }
}
