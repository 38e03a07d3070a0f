// Starting and ending shells.
import { closeSync, constants, fchmodSync, openSync, rmSync } from "node:fs";
import { randomId } from "../../runtime/ids.ts";
import {
  endProcesses,
  listProcesses,
  type ProcessInfo,
  START_ERROR_MS,
  withDescendants,
} from "../../runtime/processes.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { supervisorVariables } from "../../sandbox/supervisor/start.ts";
import { MARKER_VARIABLE, processesOf } from "../family.ts";
import { plainText } from "../output/render.ts";
import { createScanner } from "../output/scanner.ts";
import type { Launch, LaunchAttempt, ShellNotice } from "../protocol.ts";
import { awaitsInput } from "./blocked.ts";
import { markEnded, scriptPath } from "./commands.ts";
import { openPty } from "./pty.ts";
import { type Command, type Guardian, nextChange, type Pane, runningIn, type Shell, wake } from "./state.ts";
import { onStreamEvent } from "./stream.ts";
import { tell } from "./viewers.ts";

/** How long rc files may sit idle, and how long they may take in all, before the shell is started without them. */
const RC_IDLE_MS = 4500;
const RC_MS = 15_000;
const PLAIN_START_MS = 30_000;
const PROBE_MS = 150;
const MAX_JOB_POLL_MS = 10_000;

/** The shell would create the file under the person's umask, and it holds their secrets. */
function createPrivately(path: string): void {
  try {
    const fd = openSync(
      path,
      constants.O_CREAT | constants.O_RDWR | constants.O_NOFOLLOW | constants.O_NONBLOCK,
      0o600,
    );
    fchmodSync(fd, 0o600);
    closeSync(fd);
  } catch {
    // On a full disk the shell runs without saving its variables.
  }
}

export function spawnShell(guardian: Guardian, pane: Pane, launch: Launch, attempt: LaunchAttempt): Shell {
  if (launch.exportsFile) createPrivately(launch.exportsFile);
  const nonce = randomId(12);
  const marker = `${guardian.id}-${randomId(6)}`;
  const scan = createScanner(nonce);
  const own = { BELAY_NONCE: nonce, BELAY_SCRIPT: scriptPath(launch.folder), BELAY_EXPORTS: launch.exportsFile ?? "" };
  const program = {
    argv: attempt.argv,
    cwd: launch.startIn ?? launch.cwd,
    env: { ...attempt.env, ...own, ...supervisorVariables(attempt.argv), [MARKER_VARIABLE]: marker },
  };
  const pty = openPty(program, pane.screen.size, (bytes) => {
    if (pane.shell !== shell && !pane.parked.has(shell)) return;
    if (shell.phase === "starting") shell.printed = (shell.printed + plainText(bytes.toString())).slice(-1000);
    for (const event of scan(bytes)) onStreamEvent(guardian, pane, shell, event);
  });
  const shell: Shell = { launch, pty, nonce, marker, phase: "starting", applicationKeys: false, printed: "" };
  pane.shell = shell;
  pane.markers.push(marker);
  if (attempt.typed) pty.write(attempt.typed);
  void pty.exited.then((exitCode) => onExit(guardian, pane, shell, exitCode));
  return shell;
}

function onExit(guardian: Guardian, pane: Pane, shell: Shell, exitCode: number): void {
  shell.exited = true;
  wake(guardian);
  // The jobs of a temporary shell keep its terminal.
  if (!shell.temporary) shell.pty.close();
  if (pane.shell !== shell) return;
  if (shell.temporary) {
    if (!pane.starting) markEnded(guardian, pane, { exitCode, neverRan: shell.phase === "triggered" });
  } else if (shell.phase === "starting") {
    pane.shell = undefined;
    pane.failure = shell.printed.trim() || `exit code ${exitCode}`;
  } else {
    if (pane === guardian.main && !runningIn(pane)) guardian.notices.add("shell-replaced");
    forgetShell(guardian, pane, shell, exitCode);
  }
}

/** Takes the shell out of its pane, and ends the command that it was running. */
export function forgetShell(guardian: Guardian, pane: Pane, shell: Shell, exitCode: number): void {
  pane.shell = undefined;
  rmSync(shell.launch.folder, { recursive: true, force: true });
  markEnded(guardian, pane, { exitCode, shellEnded: true, neverRan: shell.phase === "triggered" });
  if (pane === guardian.main) tell(pane, "the shell has ended; the model's next command starts a new one");
  wake(guardian);
}

/** Why the shell did not reach its prompt, if it did not. */
async function awaitPrompt(
  guardian: Guardian,
  pane: Pane,
  shell: Shell,
  rc: boolean,
): Promise<ShellNotice | undefined> {
  const start = performance.now();
  for (let asking = 0, idle = 0, probes = 1; pane.shell === shell; await nextChange(guardian, PROBE_MS)) {
    const elapsed = performance.now() - start;
    if (shell.phase !== "starting") return undefined;
    if (elapsed > (rc ? RC_MS : PLAIN_START_MS)) return "rc-hung";
    if (!rc || elapsed < probes * PROBE_MS) continue;
    probes = Math.floor(elapsed / PROBE_MS) + 1;
    asking = awaitsInput(shell.pty.pid, shell.pty.localFlags()) ? asking + 1 : 0;
    if (asking === 3) return "rc-asked";
    if (!processesOf([], [shell.pty.pid]).some(({ running }) => running)) idle += PROBE_MS;
    if (idle > RC_IDLE_MS) return "rc-hung";
  }
  return "rc-exited";
}

/** Why the attempt gave no shell at its prompt, if it gave none. */
async function tryAttempt(guardian: Guardian, pane: Pane, launch: Launch, attempt: LaunchAttempt) {
  const shell = spawnShell(guardian, pane, launch, attempt);
  const failure = await awaitPrompt(guardian, pane, shell, attempt !== launch.attempts.at(-1));
  pane.failure = failure && (pane.failure ?? "it never reached its prompt");
  if (!failure) return undefined;
  pane.shell = undefined;
  shell.pty.close();
  await endProcesses(() => processesOf([shell.marker], [shell.pty.pid]), ["SIGKILL"]);
  return failure;
}

/** Ends with a shell at its prompt in the pane, or with a `pane.failure`. */
export async function tryAttempts(guardian: Guardian, pane: Pane, launch: Launch): Promise<void> {
  const { guarded } = launch;
  const [first, plain] = launch.attempts as [LaunchAttempt, LaunchAttempt?];
  let trouble = await tryAttempt(guardian, pane, launch, (guardian.rcNeedsGuard && guarded) || first);
  if (guarded && trouble && trouble !== "rc-hung" && !guardian.rcNeedsGuard && !guardian.ending) {
    trouble = await tryAttempt(guardian, pane, launch, guarded);
    guardian.rcNeedsGuard = !trouble;
  }
  if (!trouble || !plain || guardian.ending || (await tryAttempt(guardian, pane, launch, plain))) return;
  guardian.notices.add(trouble);
  guardian.rcFailed = true;
}

/** Returns at once. `pane.starting` settles when there is a shell at its prompt, or a `pane.failure`. */
export function startShell(guardian: Guardian, pane: Pane, launch: Launch): void {
  pane.failure = undefined;
  pane.confinement = launch.confinement;
  pane.starting = tryAttempts(guardian, pane, launch)
    .catch((error) => {
      pane.failure = messageOf(error);
    })
    .then(() => {
      if (!pane.shell) rmSync(launch.folder, { recursive: true, force: true });
      pane.starting = undefined;
      wake(guardian);
    });
}

/** The id of a shell that has exited may soon be another process's. */
const livePids = (shells: Shell[]): number[] => shells.flatMap(({ exited, pty }) => (exited ? [] : pty.pid));

/** The processes that the shell has started, without itself. Older ones are left out first, since reading their environments is slow. */
export function familyOf({ marker, pty }: Shell): ProcessInfo[] {
  const all = listProcesses();
  const since = (all.find(({ pid }) => pid === pty.pid)?.startedAt ?? 0) - START_ERROR_MS;
  const recent = all.filter(({ startedAt }) => startedAt >= since);
  return processesOf([marker], [pty.pid], recent).filter(({ pid }) => pid !== pty.pid);
}

/** Frees what is left of a shell that has ended, or that has no jobs and may be killed. */
export function disposeShell({ exited, pty, launch }: Shell): void {
  if (!exited) pty.kill();
  pty.close();
  rmSync(launch.folder, { recursive: true, force: true });
}

/** Hangs up on the pane's shells and ends all that they have started. */
export async function closePane(guardian: Guardian, pane: Pane): Promise<void> {
  const shells = [...pane.parked, ...(pane.shell ? [pane.shell] : [])];
  const [markers, pids] = [pane.markers.splice(0), livePids(shells)];
  pane.parked.clear();
  if (pane.shell) forgetShell(guardian, pane, pane.shell, 129);
  await endProcesses(() => processesOf(markers, pids), ["SIGHUP", "SIGTERM"]);
  for (const shell of shells) disposeShell(shell);
}

/** For a shell that does not come back to its prompt. A temporary one goes alone, and the main shell lives on. */
export async function abandonShell(guardian: Guardian, pane: Pane): Promise<void> {
  const { shell } = pane;
  if (!shell?.temporary) return closePane(guardian, pane);
  const pids = livePids([shell]);
  await endProcesses(() => processesOf([shell.marker], pids), ["SIGHUP", "SIGTERM"]);
}

/** Those of the shell's processes that `command` started. Jobs of earlier commands, and their children, are left out. */
export function startedBy(command: Command, shell: Shell): ProcessInfo[] {
  const family = familyOf(shell);
  const pids = new Set(family.map(({ pid }) => pid));
  const isNew = ({ pid, startedAt }: ProcessInfo): boolean =>
    Math.abs(startedAt - command.startedAt) > START_ERROR_MS ? startedAt > command.startedAt : pid > command.lastJobPid;
  // `fg` makes an older job the command's own.
  const inFront = ({ group, foreground }: ProcessInfo): boolean => group === foreground && group !== shell.pty.pid;
  const roots = family.filter(
    (process) =>
      !pids.has(process.parent) && (isNew(process) || (process.parent === shell.pty.pid && inFront(process))),
  );
  return withDescendants(roots, family);
}

/** Resolves when `hasJobs` gives false. Nothing signals the end of a daemon, so it is asked at growing intervals. */
export async function whileJobsRun(hasJobs: () => boolean): Promise<void> {
  for (let pause = 100; hasJobs(); pause = Math.min(2 * pause, MAX_JOB_POLL_MS)) await Bun.sleep(pause);
}
