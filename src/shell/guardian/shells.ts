// Starting and ending shells.
import { rmSync } from "node:fs";
import { randomId } from "../../runtime/ids.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { plainText } from "../output/render.ts";
import { createScanner } from "../output/scanner.ts";
import type { Launch, Notice } from "../protocol.ts";
import { endCommand, scriptPath } from "./commands.ts";
import { endProcesses, MARKER, processesOf } from "./kill.ts";
import { awaitsInput } from "./os.ts";
import { openPty } from "./pty.ts";
import { type Guardian, nap, type Pane, runningIn, type Shell, wake } from "./state.ts";
import { onPiece } from "./stream.ts";
import { tell } from "./viewers.ts";

/** How long rc files may sit idle, and how long they may take in all, before the shell is started without them. */
const RC_IDLE_MS = 4500;
const RC_MS = 15_000;
const PLAIN_START_MS = 30_000;
const PROBE_MS = 150;

function spawnShell(guardian: Guardian, pane: Pane, launch: Launch, attempt: Launch["attempts"][number]): Shell {
  const nonce = randomId(12);
  const marker = `${guardian.id}-${randomId(6)}`;
  const scan = createScanner(nonce);
  const own = { BELAY_NONCE: nonce, BELAY_SCRIPT: scriptPath(launch.folder), BELAY_EXPORTS: launch.exportsFile ?? "" };
  const program = {
    argv: attempt.argv,
    cwd: launch.startIn ?? launch.cwd,
    env: { ...attempt.env, ...own, [MARKER]: marker },
  };
  let printed = "";
  const pty = openPty(program, pane.screen.size, (bytes) => {
    if (pane.shell !== shell) return;
    if (shell.phase === "starting") printed = (printed + bytes.toString()).slice(-1000);
    for (const piece of scan(bytes)) onPiece(guardian, pane, shell, piece);
  });
  const shell: Shell = { launch, pty, nonce, marker, phase: "starting", applicationKeys: false };
  pane.shell = shell;
  pane.markers.push(marker);
  void pty.exited.then((exitCode) => {
    pty.close();
    if (pane.shell !== shell) return;
    if (pane === guardian.main && shell.phase !== "starting" && !runningIn(pane))
      guardian.notices.add("shell-replaced");
    if (shell.phase !== "starting") return forget(guardian, pane, shell, exitCode);
    pane.shell = undefined;
    pane.failure = plainText(printed).trim() || `exit code ${exitCode}`;
    wake(guardian);
  });
  return shell;
}

function forget(guardian: Guardian, pane: Pane, shell: Shell, exitCode: number): void {
  pane.shell = undefined;
  rmSync(shell.launch.folder, { recursive: true, force: true });
  endCommand(guardian, pane, { exitCode, shellEnded: true, neverRan: shell.phase === "triggered" });
  if (pane === guardian.main) tell(pane, "the shell has ended; the model's next command starts a new one");
  wake(guardian);
}

/** Why the shell did not reach its prompt, if it did not. */
async function awaitPrompt(guardian: Guardian, pane: Pane, shell: Shell, rc: boolean): Promise<Notice | undefined> {
  const start = performance.now();
  for (let asking = 0, idle = 0, probes = 1; pane.shell === shell; await nap(guardian, PROBE_MS)) {
    const elapsed = performance.now() - start;
    if (shell.phase !== "starting") return undefined;
    if (elapsed > (rc ? RC_MS : PLAIN_START_MS)) return "rc-hung";
    if (!rc || elapsed < probes * PROBE_MS) continue;
    probes = Math.floor(elapsed / PROBE_MS) + 1;
    asking = awaitsInput(shell.pty.pid, shell.pty.localFlags()) ? asking + 1 : 0;
    if (asking === 3) return "rc-asked";
    if (!processesOf([], shell.pty.pid).some(({ running }) => running)) idle += PROBE_MS;
    if (idle > RC_IDLE_MS) return "rc-hung";
  }
  return "rc-exited";
}

async function tryAttempts(guardian: Guardian, pane: Pane, launch: Launch): Promise<void> {
  let trouble: Notice | undefined;
  for (const [index, attempt] of launch.attempts.entries()) {
    const shell = spawnShell(guardian, pane, launch, attempt);
    const failure = await awaitPrompt(guardian, pane, shell, index + 1 < launch.attempts.length);
    if (!failure) {
      pane.failure = undefined;
      if (trouble) guardian.notices.add(trouble);
      guardian.rcFailed ||= Boolean(trouble);
      return;
    }
    trouble = failure;
    pane.shell = undefined;
    pane.failure ??= "it never reached its prompt";
    shell.pty.close();
    await endProcesses(guardian, () => processesOf([shell.marker], shell.pty.pid), ["SIGKILL"]);
  }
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

/** Hangs up on the shell and ends all that the pane's shells have started. */
export async function closePane(guardian: Guardian, pane: Pane): Promise<void> {
  const { shell } = pane;
  const markers = pane.markers.splice(0);
  if (shell) forget(guardian, pane, shell, 129);
  await endProcesses(guardian, () => processesOf(markers, shell?.pty.pid), ["SIGHUP", "SIGTERM"]);
  shell?.pty.close();
}
