// A command's life, from the request to its end.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brief } from "../../text/strings.ts";
import { createLog, release } from "../output/log.ts";
import { type Command, type Guardian, type Pane, runningIn, type Shell, wake } from "./state.ts";
import { announce, tidyScreen } from "./viewers.ts";
import { screenText } from "./waiting.ts";

/** Results that nobody asks for are kept up to this many. */
const KEPT_RESULTS = 64;

export const scriptPath = (folder: string): string => join(folder, "command");

export interface Order {
  id: string;
  text: string;
  script?: string;
  background?: string;
}

/** The line editor would complete tabs and expand `!`, so the script goes in a file and only an alias is typed. */
export function addCommand(guardian: Guardian, pane: Pane, folder: string, order: Order): Command {
  const { id, text, script = text, background } = order;
  // A new file each time: truncating one is slow on some file systems.
  rmSync(scriptPath(folder), { force: true });
  writeFileSync(scriptPath(folder), script, { mode: 0o600 });
  const command: Command = {
    id,
    text: brief(text, 200),
    background,
    startedAt: Date.now(),
    lastJobPid: 0,
    scriptPath: scriptPath(folder),
    log: createLog(guardian.folder),
    delivered: 0,
    readers: 0,
    claimed: false,
    activeAt: performance.now(),
    endDelivered: false,
  };
  const unread = pane.commands.filter((earlier) => !earlier.endDelivered);
  if (unread.length >= KEPT_RESULTS && !unread[0]?.readers) release((unread.shift() as Command).log);
  pane.commands = [...unread, command];
  guardian.activeAt = command.startedAt;
  return command;
}

export function trigger(pane: Pane, shell: Shell, text: string): void {
  shell.phase = "triggered";
  shell.person = undefined;
  shell.pty.write(" __belay\n");
  announce(pane, text);
}

/** Tells the shell that no more input is coming, so that it can discard what was left unread. */
export function endInput(shell: Shell): void {
  shell.pty.write(`\n : ${shell.nonce} :\n`);
}

export function endCommand(guardian: Guardian, pane: Pane, end: NonNullable<Command["end"]>): void {
  const command = runningIn(pane);
  if (!command) return;
  command.end = end;
  guardian.activeAt = Date.now();
  if (pane.screen.alternate) command.lastScreen = screenText(pane);
  tidyScreen(pane);
  const event = { event: "ended", command: command.id, exitCode: end.exitCode, awaited: command.readers > 0 } as const;
  for (const client of guardian.clients) if (!client.viewing) client.wire.send(event);
  wake(guardian);
}
