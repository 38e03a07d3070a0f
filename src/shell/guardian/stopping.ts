// `kill`: ends a command and all that it started, and keeps the shell if that can be done.
import { endProcesses, signal } from "../../runtime/processes.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { personRuns } from "./readiness.ts";
import { abandonShell, closePane, startedBy } from "./shells.ts";
import { type Guardian, type Pane, runningIn, until } from "./state.ts";

const RETURN_MS = 2000;
const TRAP_MS = 50;

/** With no command of the model's running, only what a person left behind or a stuck prompt hook can be in the way. */
async function freeShell(guardian: Guardian, pane: Pane): Promise<void> {
  const { shell } = pane;
  if (!shell) return;
  const person = personRuns(shell);
  if (person && [...pane.viewers].some(({ keepsAlive }) => keepsAlive)) {
    throw new Refusal("That is the person's own command, and they are attached. Ask them, or use is_background.");
  }
  const free = (): boolean => pane.shell !== shell || (shell.phase === "idle" && !personRuns(shell));
  if (!person && (await until(guardian, free, RETURN_MS))) return;
  shell.pty.write("\x03");
  if (await until(guardian, free, RETURN_MS)) return;
  if (!shell.temporary) guardian.notices.add("shell-replaced");
  await abandonShell(guardian, pane);
}

export async function stopCommand(guardian: Guardian, pane: Pane): Promise<void> {
  await pane.starting;
  const command = runningIn(pane);
  if (!command) return pane === guardian.main ? freeShell(guardian, pane) : closePane(guardian, pane);
  await until(guardian, () => pane.shell?.phase !== "triggered", RETURN_MS);
  const { shell } = pane;
  if (!shell) return;
  command.killed = true;
  // Once its current child has ended, the shell's trap for SIGURG drops the rest of the script.
  if (!command.end) for (const name of ["SIGURG", "SIGCONT"] as const) signal(shell.pty.pid, name);
  const before = new Set(startedBy(command, shell).map(({ pid }) => pid));
  // SIGINT ends a builtin that blocks. Bash 3 dies of it while it runs the trap for SIGURG, so it comes later.
  if (!(await until(guardian, () => command.end, TRAP_MS))) signal(shell.pty.pid, "SIGINT");
  // Once the command has ended, new processes are the prompt's or the next command's.
  const find = () =>
    startedBy(command, shell).filter(({ pid, parent }) => !command.end || before.has(pid) || before.has(parent));
  const left = await endProcesses(find, ["SIGTERM"]);
  if (left.length) {
    const pids = left.map(({ pid }) => pid).join(", ");
    throw new Refusal(`Process ${pids} could not be ended; it may belong to another user. Try send_specials Ctrl-c.`);
  }
  if (!(await until(guardian, () => command.end, RETURN_MS)) || pane !== guardian.main) {
    await abandonShell(guardian, pane);
    await until(guardian, () => command.end, RETURN_MS);
  }
}
