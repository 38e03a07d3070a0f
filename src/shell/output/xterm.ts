// The terminal emulator, loaded only when something needs it.
import type { Terminal } from "@xterm/headless";

export interface TerminalSize {
  columns: number;
  rows: number;
}

interface CsiHooks {
  registerCsiHandler(id: { final: string }, handler: (sequence: { params: Int32Array }) => boolean): void;
}

/** xterm repeats these sequences as often as their count says, which may be billions of times. The public hooks get only a copy of it. */
function limitCounts(terminal: Terminal): void {
  for (const final of "LMSTIZb") {
    (terminal as unknown as { _core: CsiHooks })._core.registerCsiHandler({ final }, ({ params }) => {
      params[0] = Math.min(params[0] ?? 0, "LMST".includes(final) ? terminal.rows : terminal.cols);
      return false;
    });
  }
}

export async function createEmulator(size: TerminalSize, scrollback: number): Promise<Terminal> {
  const [headless, unicode] = await Promise.all([import("@xterm/headless"), import("@xterm/addon-unicode11")]);
  const options = { cols: size.columns, rows: size.rows, scrollback, allowProposedApi: true, logLevel: "off" } as const;
  const terminal = new headless.Terminal(options);
  terminal.loadAddon(new unicode.Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  limitCounts(terminal);
  return terminal;
}

export function written(terminal: Terminal, data: string | Uint8Array): Promise<void> {
  return new Promise((resolve) => terminal.write(data, resolve));
}

/** Rows of the buffer as text. A row that continues the one before has no newline in front. */
export function rowsAsText(terminal: Terminal, from: number, to: number): string {
  let text = "";
  for (let y = from; y < to; y++) {
    const line = terminal.buffer.active.getLine(y);
    if (line) text += (line.isWrapped ? "" : "\n") + line.translateToString(true);
  }
  return text;
}

/** To be called before the scrollback is erased: xterm counts a saved cursor's row from its top, and does not adjust it. */
export function rebaseSavedCursor(terminal: Terminal): void {
  const { buffer } = (terminal as unknown as { _core: { buffer: { savedY: number } } })._core;
  buffer.savedY = Math.max(0, buffer.savedY - terminal.buffer.active.baseY);
}
