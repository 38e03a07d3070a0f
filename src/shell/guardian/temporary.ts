// Runs one command of the main terminal in a temporary shell, which may have other rights than the main shell. A sandbox
// cannot be widened once it is on, so such a command needs a process of its own.
//
// 1. The main shell writes its state to a file and waits. Meanwhile the temporary shell starts, and writes its own.
// 2. The temporary shell takes the pane, runs a script that makes up the difference, and then the command.
// 3. It writes its state again. The main shell takes the pane back, and runs a script of what the command changed.
// 4. The temporary shell stays for as long as the command's jobs run, since they write to its terminal.
//
// With `keep`, the new shell stays as the main one, and the old one lasts only as long as its jobs.
import { closeSync, fstatSync, openSync, readSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { randomId } from "../../runtime/ids.ts";
import { messageOf, Refusal } from "../../runtime/refusal.ts";
import { checkedRuntimeDir, privateDir, runtimeDirs } from "../../store/folders.ts";
import { type CarriedState, changeScript, parseState, withoutPromptState } from "../carry-over.ts";
import type { Launch, LaunchAttempt } from "../protocol.ts";
import { addCommand, failCommand, type PaneCommand, trigger, typedWord } from "./commands.ts";
import { disposeShell, familyOf, forgetShell, spawnShell, tryAttempts, whileJobsRun } from "./shells.ts";
import { type Command, type Guardian, type Shell, until, wake } from "./state.ts";

/** How long either shell may take to write its state. */
const HANDOVER_MS = 20_000;
/** Far more than the state of a shell with many plug-ins takes. */
const ROOM_BYTES = 8 << 20;
const MAX_STATE_BYTES = 64 << 20;
const NO_STATE =
  "The shell's variables could not be handed to this command. The disk may be full: " +
  "first free some space with a command that needs neither writes nor unprotected.";

/** A file that a shell appends its state to. It is read by its descriptor, since a command could put anything at its name. */
interface StateFile {
  path: string;
  /** The state that was written since the last call, if it is whole. */
  take(): CarriedState | undefined;
}

interface HandoverFiles {
  /** Where this command's files are, and the start of their names. */
  prefix: string;
  descriptors: number[];
  paths: string[];
}

/** The thread's temp folder, which any sandbox leaves writable, unless a runtime folder has room and it has not. */
function roomiestFolder(main: Shell): string {
  const { exportsFile } = main.launch;
  const candidates = runtimeDirs().map((folder) => () => checkedRuntimeDir(folder));
  if (exportsFile) candidates.unshift(() => privateDir(dirname(exportsFile)));
  let best = { folder: "", room: -1 };
  for (const open of candidates) {
    try {
      const folder = open();
      const { bavail, bsize, files, ffree } = statfsSync(folder);
      const room = files && ffree < 8 ? 0 : bavail * bsize;
      if (room >= ROOM_BYTES) return folder;
      if (room > best.room) best = { folder, room };
    } catch {
      // The folder cannot be made, so the next is tried.
    }
  }
  if (!best.folder) throw new Refusal(NO_STATE);
  return best.folder;
}

function newPath(handover: HandoverFiles): string {
  const path = `${handover.prefix}-${handover.paths.length}`;
  handover.paths.push(path);
  return path;
}

function createStateFile(handover: HandoverFiles): StateFile {
  const path = newPath(handover);
  const fd = openSync(path, "wx+", 0o600);
  handover.descriptors.push(fd);
  let taken = 0;
  function take(): CarriedState | undefined {
    const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(MAX_STATE_BYTES, fstatSync(fd).size - taken)));
    const length = readSync(fd, bytes, 0, bytes.length, taken);
    taken += length;
    return parseState(bytes.toString("latin1", 0, length));
  }
  return { path, take };
}

/** Writes the script that changes `shell` from one state to the other, and returns the words that run it. */
function writeChange(handover: HandoverFiles, shell: Shell, from: CarriedState, to: CarriedState): string {
  const path = newPath(handover);
  const script = changeScript(shell.launch.program?.kind ?? "bash", from, to);
  writeFileSync(path, script, { encoding: "latin1", flag: "wx", mode: 0o600 });
  return `builtin . ${typedWord(Buffer.from(path))} 2>/dev/null`;
}

interface TemporaryRun {
  main: Shell;
  command: Command;
  handover: HandoverFiles;
  temporary?: { shell: Shell; file: StateFile };
  /** The main shell's state before the command. */
  state?: CarriedState;
}

const hasWrittenState = ({ phase, exited }: Shell): boolean => phase === "parked" || Boolean(exited);

/** Resolves when the shell has written its state to the file, or has failed to. */
async function startTemporary(guardian: Guardian, run: TemporaryRun, launch: Launch, file: StateFile): Promise<Shell> {
  const attempt = launch.attempts[0] as LaunchAttempt;
  const env = { ...attempt.env, BELAY_STATE: file.path };
  const shell = spawnShell(guardian, guardian.main, launch, { ...attempt, env });
  shell.temporary = true;
  run.temporary = { shell, file };
  await until(guardian, () => run.command.end || hasWrittenState(shell), HANDOVER_MS);
  if (shell.phase !== "parked") throw new Refusal(`No shell could be started for this command: ${shell.printed}`);
  return shell;
}

/** The same, for a shell that is to replace the main one. */
async function startSuccessor(guardian: Guardian, run: TemporaryRun, launch: Launch, file: StateFile): Promise<Shell> {
  const pane = guardian.main;
  await tryAttempts(guardian, pane, launch);
  const { shell, failure } = pane;
  pane.failure = undefined;
  if (!shell) throw new Refusal(`No shell could be started for this command: ${failure}`);
  run.temporary = { shell, file };
  shell.phase = "closing";
  shell.pty.write(` __belay_dump ${typedWord(Buffer.from(file.path))}\n`);
  await until(guardian, () => run.command.end || shell.phase !== "closing", HANDOVER_MS);
  return shell;
}

async function lend(guardian: Guardian, run: TemporaryRun, given: Launch, request: PaneCommand): Promise<void> {
  const { main, handover, command } = run;
  const launch = { ...given, exportsFile: main.launch.exportsFile };
  handover.prefix = join(roomiestFolder(main), `.state-${randomId(8)}`);
  const [mainFile, file] = [createStateFile(handover), createStateFile(handover)];
  main.phase = "triggered";
  guardian.main.parked.add(main);
  main.pty.write(` __belay_lend ${typedWord(Buffer.from(mainFile.path))}; builtin eval "$__belay_reply"\n`);
  const shell = await (launch.keep ? startSuccessor : startTemporary)(guardian, run, launch, file);
  await until(guardian, () => command.end || hasWrittenState(main), HANDOVER_MS);
  if (command.end) return;
  // A command must never run without its variables: `rm -r "$dir"/*` would mean something else.
  const [fresh, state] = [file.take(), mainFile.take()].map((each) =>
    launch.keep ? each && withoutPromptState(each) : each,
  );
  if (!fresh || !state) throw new Refusal(hasWrittenState(main) ? NO_STATE : "The main shell did not answer.");
  const change = writeChange(handover, shell, fresh, state);
  run.state = state;
  command.startedAt = Date.now();
  trigger(guardian, guardian.main, shell, request, ` ${change} || builtin exit;`);
}

/** The words that give the main shell what the command changed. If its shell wrote no state, that is only the directory. */
function changeBack(guardian: Guardian, { main, handover, temporary, state }: TemporaryRun): string {
  try {
    const after = temporary?.file.take();
    if (state && after) return writeChange(handover, main, state, after);
  } catch {
    // The command has filled the disk.
  }
  return `builtin cd -- ${typedWord(Buffer.from(guardian.main.cwd ?? "."))} 2>/dev/null`;
}

async function takeBack(guardian: Guardian, run: TemporaryRun): Promise<void> {
  const { main, command, temporary } = run;
  const pane = guardian.main;
  const replaced = run.state && temporary?.shell.launch.keep;
  if (replaced) void keepForJobs(guardian, main);
  await until(guardian, () => command.end);
  if (replaced) return;
  if (temporary && run.state) await until(guardian, () => hasWrittenState(temporary.shell), HANDOVER_MS);
  // The main shell is not parked if the thread's shells were reset meanwhile, or if it was never asked.
  if (!pane.parked.delete(main)) return;
  pane.shell = main;
  if (temporary) void keepForJobs(guardian, temporary.shell);
  if (main.exited) {
    guardian.notices.add("shell-replaced");
    return forgetShell(guardian, pane, main, 0);
  }
  // The waiting shell reads one line, so the script that runs the change must fit it.
  const change = changeBack(guardian, run).replaceAll("\\\n", "");
  main.phase = "closing";
  main.pty.resize(pane.screen.size);
  main.pty.write(` ${change}; __belay_code=${command.end?.exitCode}; : ${main.nonce}\n`);
  wake(guardian);
  await until(guardian, () => main.phase !== "closing" || main.exited, HANDOVER_MS);
}

async function keepForJobs(guardian: Guardian, shell: Shell): Promise<void> {
  const { parked, markers } = guardian.main;
  parked.add(shell);
  // Listing processes takes a while, and the reply and the main shell go first.
  await Bun.sleep(50);
  await whileJobsRun(() => parked.has(shell) && familyOf(shell).length > 0);
  if (!parked.delete(shell)) return;
  disposeShell(shell);
  if (markers.includes(shell.marker)) markers.splice(markers.indexOf(shell.marker), 1);
}

/** Starts the command, and returns at once. The main shell must be ready. */
export function runInTemporaryShell(guardian: Guardian, main: Shell, launch: Launch, request: PaneCommand): void {
  const pane = guardian.main;
  const handover: HandoverFiles = { prefix: "", descriptors: [], paths: [] };
  const run: TemporaryRun = { main, command: addCommand(guardian, pane, request), handover };
  pane.starting = lend(guardian, run, launch, request)
    .catch((error) => failCommand(guardian, pane, messageOf(error)))
    .then(() => {
      pane.starting = undefined;
      wake(guardian);
    });
  void pane.starting
    .then(() => takeBack(guardian, run))
    .finally(() => {
      for (const fd of handover.descriptors) closeSync(fd);
      for (const path of handover.paths) rmSync(path, { force: true });
    });
}
