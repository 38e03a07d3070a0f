// The terminal emulator, loaded only when something needs it.
import type { Terminal } from "@xterm/headless";

export interface Size {
  columns: number;
  rows: number;
}

export async function createEmulator(size: Size, scrollback: number): Promise<Terminal> {
  const [headless, unicode] = await Promise.all([import("@xterm/headless"), import("@xterm/addon-unicode11")]);
  const options = { cols: size.columns, rows: size.rows, scrollback, allowProposedApi: true, logLevel: "off" } as const;
  const terminal = new headless.Terminal(options);
  terminal.loadAddon(new unicode.Unicode11Addon());
  terminal.unicode.activeVersion = "11";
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
