// Types the model's input into the running command.
import { listProcesses, signal } from "../../runtime/processes.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { withEmulator } from "../output/screen.ts";
import { inLineMode } from "./pty.ts";
import { type Command, type Guardian, type Pane, runningIn, type Shell, until } from "./state.ts";

/** Programs take keys that arrive together for a paste, and Escape with a key behind it for Alt. */
const KEY_GAP_MS = 15;
const ESCAPE_GAP_MS = 120;
const START_MS = 15_000;
const SUSPENSION_CHECKS_MS = [100, 200, 400, 1500];

function adapted(piece: string, shell: Shell): string {
  if (shell.applicationKeys && /^\x1b\[[A-DHF]$/.test(piece)) return piece.replace("[", "O");
  // In line mode a terminal drops the rest of a line after 1,024 or 4,096 bytes. Ctrl-D passes a part on before that.
  return inLineMode(shell.pty) ? piece.replace(/[^\r\n]{1000}(?=[^\r\n])/g, "$&\x04") : piece;
}

/** A line editor would indent typed code again and complete its tabs, so one that takes pastes gets it as a paste. */
async function pasted(piece: string, { screen, shell }: Pane): Promise<string> {
  const isCode = /\n[ \t]/.test(piece) && !/[\x00-\x08\x0b-\x1f\x7f]/.test(piece);
  if (!isCode || screen.alternate || !shell || inLineMode(shell.pty)) return piece;
  if (!(await withEmulator(screen, ({ modes }) => modes.bracketedPasteMode))) return piece;
  const code = piece.replace(/(?<!\n)\n+$/, "");
  return `\x1b[200~${code}\x1b[201~${"\r".repeat(piece.length - code.length)}`;
}

/**
 * A Ctrl-Z that arrives while the shell is starting a job can hang it. Either only a part of a pipeline stops, or zsh's
 * child stops before it has reported to its parent. So a stopped job that still has the terminal is resumed and stopped again.
 */
async function completeSuspension(guardian: Guardian, shell: Shell, command: Command): Promise<void> {
  for (const pause of SUSPENSION_CHECKS_MS) {
    if (await until(guardian, () => command.end, pause)) return;
    const all = listProcesses();
    const job = all.find(({ pid }) => pid === shell.pty.pid)?.foreground ?? 0;
    if (job <= 1 || !all.some(({ group, stopped }) => group === job && stopped)) continue;
    signal(-job, "SIGCONT");
    await Bun.sleep(pause / 4);
    signal(-job, "SIGTSTP");
  }
}

export async function typeInto(guardian: Guardian, pane: Pane, pieces: string[], confinement: string): Promise<void> {
  const command = runningIn(pane);
  if (!command) {
    throw new Refusal(
      "No command is running, so nothing was typed. Use command to run one, or status_check for a result.",
    );
  }
  if (pane.confinement !== confinement) {
    throw new Refusal("That command was started under another mode, so it takes no input now. Use kill to end it.");
  }
  await until(guardian, () => command.end || pane.shell?.phase === "running", START_MS);
  for (const [index, piece] of pieces.entries()) {
    if (index) await Bun.sleep(pieces[index - 1] === "\x1b" ? ESCAPE_GAP_MS : KEY_GAP_MS);
    const keys = await pasted(piece, pane);
    if (command.end || pane.shell?.phase !== "running") return;
    command.activeAt = performance.now();
    pane.shell.pty.write(Buffer.from(adapted(keys, pane.shell), "latin1"));
    if (/[\x03\x1a\x1c]/.test(keys)) command.interruptedAt = command.activeAt;
    if (keys.includes("\x1a")) void completeSuspension(guardian, pane.shell, command);
  }
}
