// Follows a shell by what it prints: its marks move it from phase to phase, and the phase says where bytes go.
import { closeSync, constants, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { append } from "../output/log.ts";
import type { Mark, Piece } from "../output/scanner.ts";
import { catchUp, feed } from "../output/screen.ts";
import { LAST_DIRECTORY } from "../protocol.ts";
import { endCommand, endInput } from "./commands.ts";
import { type Guardian, type Pane, runningIn, type Shell, wake } from "./state.ts";
import { show } from "./viewers.ts";

/** The exit code of a script that `kill` cut short, if the shell says 0 because its last step did. */
const INTERRUPTED = 130;

/** More than the system lets a process's environment be. Only the part that is read into takes memory. */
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
    writeFileSync(join(guardian.folder, LAST_DIRECTORY), cwd);
  } catch {
    // On a full disk the thread's own record, which a server keeps, has to do.
  }
}

function onMark(guardian: Guardian, pane: Pane, shell: Shell, mark: Mark): void {
  const command = runningIn(pane);
  noteDirectory(guardian, pane, mark.cwd);
  if (mark.kind === "S" && shell.phase === "triggered" && command) {
    shell.phase = "running";
    command.lastJobPid = Number(mark.value);
    command.activeAt = performance.now();
  } else if (mark.kind === "J" && !guardian.toldOfJobs) {
    guardian.toldOfJobs = true;
    guardian.notices.add("job-left");
  } else if (mark.kind === "E" || (mark.kind === "R" && shell.phase === "running")) {
    const ours = shell.phase === "running";
    shell.phase = "closing";
    shell.pty.restoreModes();
    endInput(shell);
    if (ours) endCommand(guardian, pane, { exitCode: Number(mark.value) || (command?.killed ? INTERRUPTED : 0) });
  } else if (mark.kind === "P" || mark.kind === "X") {
    if (shell.launch.exportsFile) pane.exports = readExports(shell.launch.exportsFile) ?? pane.exports;
    if (mark.kind === "P" && (shell.phase === "starting" || shell.phase === "closing")) shell.phase = "idle";
    if (shell.person) shell.person = { ...shell.person, entered: false, at: performance.now() };
  }
  wake(guardian);
}

/** Programs wait for the answer. One that comes after the asker has ended would be typed into the next. */
function answerQuery(pane: Pane, shell: Shell, query: Buffer): void {
  const asker = runningIn(pane);
  void catchUp(pane.screen, () => {
    pane.screen.answer = (data) => {
      if (asker) asker.activeAt = performance.now();
      if (!asker?.end) shell.pty.write(data);
    };
  });
  feed(pane.screen, query);
  void catchUp(pane.screen, () => {
    pane.screen.answer = undefined;
  });
}

function onOutput(pane: Pane, shell: Shell, piece: Exclude<Piece, Mark>): void {
  const command = shell.phase === "running" ? runningIn(pane) : undefined;
  if (command) command.activeAt = performance.now();
  if (piece.type === "query") answerQuery(pane, shell, piece.bytes);
  if (piece.type === "application-keys") shell.applicationKeys = piece.on;
  // The echo of what the guardian itself types is nobody's business.
  if (piece.type === "query" || shell.phase === "triggered" || shell.phase === "closing") return;
  show(pane, piece.bytes);
  if (piece.type === "alternate-screen") {
    pane.screen.alternate = piece.on;
    void catchUp(pane.screen, () => {});
  } else if (command && !pane.screen.alternate) append(command.log, piece.bytes);
}

export function onPiece(guardian: Guardian, pane: Pane, shell: Shell, piece: Piece): void {
  if (piece.type === "mark") onMark(guardian, pane, shell, piece);
  else onOutput(pane, shell, piece);
}
