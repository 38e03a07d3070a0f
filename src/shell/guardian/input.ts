// Types the model's input into the running command.
import { Refusal } from "../../runtime/refusal.ts";
import { TTY_FLAGS } from "./os.ts";
import { type Guardian, type Pane, runningIn, type Shell, until } from "./state.ts";

/** Programs take keys that arrive together for a paste, and Escape with a key behind it for Alt. */
const KEY_GAP_MS = 15;
const ESCAPE_GAP_MS = 120;
const START_MS = 15_000;

function adapted(piece: string, shell: Shell): string {
  if (shell.applicationKeys && /^\x1b\[[A-DHF]$/.test(piece)) return piece.replace("[", "O");
  // In line mode a terminal drops the rest of a line after 1,024 or 4,096 bytes. Ctrl-D passes a part on before that.
  return shell.pty.localFlags() & TTY_FLAGS.icanon ? piece.replace(/[^\r\n]{1000}(?=[^\r\n])/g, "$&\x04") : piece;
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
    if (command.end || pane.shell?.phase !== "running") return;
    command.activeAt = performance.now();
    pane.shell.pty.write(Buffer.from(adapted(piece, pane.shell), "latin1"));
  }
}
