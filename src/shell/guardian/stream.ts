// Follows a shell by what it prints: its marks move it from phase to phase, and the phase says where bytes go.
import { closeSync, constants, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jobGroupsOf } from "../family.ts";
import { append } from "../output/log.ts";
import type { Mark, StreamEvent } from "../output/scanner.ts";
import { feed, withEmulator } from "../output/screen.ts";
import { LAST_DIRECTORY } from "../protocol.ts";
import { endInput, markEnded } from "./commands.ts";
import { type Guardian, type Pane, runningIn, type Shell, wake } from "./state.ts";
import { show } from "./viewers.ts";

/** The exit code of a script that `kill` cut short, if the shell says 0 because its last step did. */
const INTERRUPTED = 130;

/** Larger than any environment that the system allows. Only the part that is filled takes memory. */
const exportsBuffer = Buffer.allocUnsafe(4 << 20);

function readExports(path: string): string | undefined {
  try {
    // Commands can put anything at this name; a pipe must not block the guardian.
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    try {
      const end = exportsBuffer.subarray(0, readSync(fd, exportsBuffer)).indexOf(0);
      return end > 0 ? exportsBuffer.toString("latin1", 0, end) : undefined;
    } finally {
      closeSync(fd);
    }
  } catch {
    return undefined;
  }
}

function noteDirectory(guardian: Guardian, pane: Pane, cwd: string): void {
  if (!cwd.startsWith("/") || cwd === pane.cwd) return;
  pane.cwd = cwd;
  if (pane !== guardian.main) return;
  if (pane.shell?.person) guardian.notices.add("person-moved");
  try {
    writeFileSync(join(guardian.folder, LAST_DIRECTORY), cwd, { mode: 0o600 });
  } catch {
    // On a full disk, the next guardian starts from the directory that the server has recorded.
  }
}

function onMark(guardian: Guardian, pane: Pane, shell: Shell, mark: Mark): void {
  const command = runningIn(pane);
  noteDirectory(guardian, pane, mark.cwd);
  if (mark.kind === "S" && shell.phase === "triggered" && command) {
    shell.phase = "running";
    command.lastJobPid = Number(mark.value);
    command.activeAt = performance.now();
  } else if (mark.kind === "J") {
    if (command) command.leftJobApart = shell.temporary;
    if (command) command.jobGroups = jobGroupsOf(shell.pty.pid, command.startedAt);
    if (!guardian.toldOfJobs) guardian.notices.add("job-left");
    guardian.toldOfJobs = true;
  } else if (mark.kind === "E" || (mark.kind === "R" && shell.phase === "running")) {
    const ours = shell.phase === "running";
    shell.phase = "closing";
    shell.pty.restoreModes();
    endInput(shell);
    if (ours) markEnded(guardian, pane, { exitCode: Number(mark.value) || (command?.killed ? INTERRUPTED : 0) });
  } else if (mark.kind === "P" || mark.kind === "X") {
    if (shell.launch.exportsFile) pane.exports = readExports(shell.launch.exportsFile) ?? pane.exports;
    if (mark.kind === "P" && (shell.phase === "starting" || shell.phase === "closing")) {
      shell.phase = shell.temporary ? "parked" : "idle";
    }
    if (shell.person) shell.person = { ...shell.person, entered: false, at: performance.now() };
  }
  wake(guardian);
}

/** Answers a program's question to the terminal. If its command has ended meanwhile, the answer is dropped, or the next would read it. */
function answerQuery(pane: Pane, shell: Shell, query: Buffer): void {
  const asker = runningIn(pane);
  void withEmulator(pane.screen, () => {
    pane.screen.answer = (data) => {
      if (asker) asker.activeAt = performance.now();
      if (!asker?.end) shell.pty.write(data);
    };
  });
  feed(pane.screen, query);
  void withEmulator(pane.screen, () => {
    pane.screen.answer = undefined;
  });
}

function onOutput(pane: Pane, shell: Shell, event: Exclude<StreamEvent, Mark>): void {
  const command = shell.phase === "running" ? runningIn(pane) : undefined;
  if (command) command.activeAt = performance.now();
  if (event.type === "query") answerQuery(pane, shell, event.bytes);
  if (event.type === "application-keys") shell.applicationKeys = event.on;
  // In these phases the terminal only echoes what the guardian typed.
  if (event.type === "query" || shell.phase === "triggered" || shell.phase === "closing") return;
  if (shell.temporary && shell.phase === "starting") return;
  show(pane, event.bytes);
  if (event.type === "alternate-screen") {
    pane.screen.alternate = event.on;
    void withEmulator(pane.screen, () => {});
  } else if (command && !pane.screen.alternate) append(command.log, event.bytes);
}

/** Only its jobs print on a parked shell's terminal. That shows in the pane, as if they were jobs of the shell that has it. */
function onParkedEvent(guardian: Guardian, pane: Pane, shell: Shell, event: StreamEvent): void {
  if (event.type === "mark" && event.kind === "L") {
    shell.phase = "parked";
    wake(guardian);
  } else if (event.type === "text" && shell.phase !== "triggered") {
    const command = pane.shell?.phase === "running" ? runningIn(pane) : undefined;
    show(pane, event.bytes);
    if (!command || pane.screen.alternate) return;
    command.activeAt = performance.now();
    append(command.log, event.bytes);
  }
}

export function onStreamEvent(guardian: Guardian, pane: Pane, shell: Shell, event: StreamEvent): void {
  if (pane.parked.has(shell)) onParkedEvent(guardian, pane, shell, event);
  else if (event.type === "mark") onMark(guardian, pane, shell, event);
  else onOutput(pane, shell, event);
}
