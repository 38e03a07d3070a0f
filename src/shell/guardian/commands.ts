// A command's life in the guardian: it is recorded, typed into a shell, and ends.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../runtime/refusal.ts";
import { checkedRuntimeDir, privateDir } from "../../store/folders.ts";
import { quotedBytes } from "../../text/shell-quote.ts";
import { brief } from "../../text/strings.ts";
import { append, createLog, release } from "../output/log.ts";
import { screenText } from "../output/screen.ts";
import { type Command, type Guardian, type Pane, runningIn, type Shell, wake } from "./state.ts";
import { announce, tidyScreen } from "./viewers.ts";

/** Results that nobody asks for are kept up to this many. */
const KEPT_RESULTS = 64;
/** Escaped, this many bytes still fit the 1,024 that a terminal in line mode takes on macOS. */
const TYPED_LINE_BYTES = 200;
const NOT_STARTED = 127;

export const scriptPath = (folder: string): string => join(folder, "command");

export interface PaneCommand {
  id: string;
  text: string;
  /** What the shell runs, if that is not `text`. */
  script?: string;
  background?: string;
}

export function addCommand(guardian: Guardian, pane: Pane, { id, text, background }: PaneCommand): Command {
  const command: Command = {
    id,
    text: brief(text, 200),
    background,
    startedAt: Date.now(),
    lastJobPid: 0,
    log: createLog(guardian.folder),
    delivered: 0,
    readers: 0,
    claimed: false,
    activeAt: performance.now(),
    endDelivered: false,
  };
  for (const earlier of pane.commands) if (earlier.endDelivered && !earlier.claimed) release(earlier.log);
  const unread = pane.commands.filter((earlier) => !earlier.endDelivered);
  if (unread.length >= KEPT_RESULTS && !unread[0]?.readers) release((unread.shift() as Command).log);
  pane.commands = [...unread, command];
  guardian.activeAt = command.startedAt;
  return command;
}

function writeScript(folder: string, script: string): void {
  // A cleaner may have removed the folder, and another user may then have made one of the same name.
  checkedRuntimeDir(dirname(dirname(folder)));
  if (!existsSync(folder)) privateDir(folder);
  // A new file each time: truncating one is slow on some file systems.
  rmSync(scriptPath(folder), { force: true });
  writeFileSync(scriptPath(folder), script, { mode: 0o600 });
}

/** One word for the shell's prompt, continued over as many lines as it takes. */
export function typedWord(bytes: Buffer): string {
  const lines = Array.from({ length: Math.ceil(bytes.length / TYPED_LINE_BYTES) || 1 }, (_, index) =>
    quotedBytes(bytes.subarray(index * TYPED_LINE_BYTES, (index + 1) * TYPED_LINE_BYTES)),
  );
  return lines.join("\\\n");
}

/**
 * Makes the shell run the pane's latest command. The line editor would complete tabs and expand `!`, so the script goes
 * in a file and only an alias is typed. If the file cannot be written, as on a full disk, the script is typed, escaped.
 * `prefix` is typed first, on the same line.
 */
export function trigger(guardian: Guardian, pane: Pane, shell: Shell, request: PaneCommand, prefix = ""): void {
  const { text, script = text } = request;
  const { folder, program } = shell.launch;
  let line = " __belay\n";
  try {
    writeScript(folder, script);
  } catch (error) {
    if (!program) {
      failCommand(guardian, pane, messageOf(error));
      return;
    }
    line = ` __belay_text=${typedWord(Buffer.from(script))}; __belay_typed\n`;
  }
  const command = runningIn(pane);
  if (command) command.scriptPath = scriptPath(folder);
  shell.phase = "triggered";
  shell.person = undefined;
  shell.pty.write(prefix + line);
  announce(pane, text);
}

/** Tells the shell that no more input is coming, so that it can discard what was left unread. */
export function endInput(shell: Shell): void {
  shell.pty.write(`\n : ${shell.nonce} :\n`);
}

export function markEnded(guardian: Guardian, pane: Pane, end: NonNullable<Command["end"]>): void {
  const command = runningIn(pane);
  if (!command) return;
  command.end = end;
  command.endedAt = performance.now();
  guardian.activeAt = Date.now();
  if (pane.screen.alternate) command.lastScreen = screenText(pane.screen);
  tidyScreen(pane);
  const { id, background, readers, jobGroups } = command;
  const event = {
    event: "ended",
    command: id,
    background,
    exitCode: end.exitCode,
    awaited: readers > 0,
    jobGroups,
  } as const;
  const tell = (): void => {
    for (const client of guardian.clients) if (!client.viewing) client.wire.send(event);
  };
  // A server that gets the result first can reply at once, and store it afterwards.
  if (readers && !background) setImmediate(tell);
  else tell();
  wake(guardian);
}

/** Ends a command that no shell could run, with the cause as its output. */
export function failCommand(guardian: Guardian, pane: Pane, cause: string): void {
  const command = runningIn(pane);
  if (command) append(command.log, Buffer.from(cause));
  markEnded(guardian, pane, { exitCode: NOT_STARTED, neverRan: true });
}
