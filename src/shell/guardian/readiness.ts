// When the main shell can take a command.
import type { Readiness } from "../protocol.ts";
import { endInput } from "./commands.ts";
import { listProcesses } from "./os.ts";
import { inLineMode } from "./pty.ts";
import { closePane } from "./shells.ts";
import { type Guardian, jobOf, nap, runningIn, type Shell } from "./state.ts";

/** A person who has typed nothing for this long has left the half-typed line, which is then cleared. */
const TYPING_MS = 3000;
/** Lines that a person typed ahead start within this of the prompt. */
const TYPED_AHEAD_MS = 100;
/** The prompt's hooks belong to no command, so they get this long whatever the wait. */
const HOOKS_MS = 5000;
const PROMPT_MS = 1000;
const NUDGE_MS = 1000;

/** A line that was typed ahead shows by its process, or if it is a builtin such as `read`, by line mode. */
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

/** Nothing passes from a shell to one under other rules. */
async function leaveConfinement(guardian: Guardian, confinement: string): Promise<void> {
  const { main } = guardian;
  if (main.confinement === undefined || main.confinement === confinement) return;
  Object.assign(main, { confinement: undefined, exports: undefined });
  if (main.shell) guardian.notices.add("shell-replaced");
  await closePane(guardian, main);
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
  for (let nudged = false; ; await nap(guardian, 50)) {
    const job = runningIn(main);
    if (!job && !main.starting && main.confinement !== confinement) await leaveConfinement(guardian, confinement);
    const { shell, failure } = main;
    if (!shell && !main.starting) {
      main.failure = undefined;
      return failure === undefined ? { state: "absent" } : { state: "failed", output: failure };
    }
    if (shell) reclaim(shell);
    if (readyShell(guardian)) return { state: "ready", cwd: main.cwd ?? "/" };
    const elapsed = performance.now() - start;
    const occupied = job || (shell && personOccupies(shell));
    if (request.cancelled || elapsed >= (occupied ? waitMs : Math.max(waitMs, HOOKS_MS))) {
      return { state: "busy", job: job && jobOf(job), person: Boolean(shell?.person) };
    }
    // A Ctrl-C just as a command ended can have flushed the line that the shell is waiting for.
    if (shell?.phase === "closing" && elapsed > NUDGE_MS && !nudged) {
      nudged = true;
      endInput(shell);
    }
  }
}
