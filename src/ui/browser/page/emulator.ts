// Draws a terminal's frames with xterm.js, and takes the person's keys. It is loaded when a terminal is first opened.
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { type ITheme, Terminal } from "@xterm/xterm";
import type { TerminalFrame } from "../../protocol.ts";

const FONT_SIZE = 13;
const SMALLEST_FONT = 9;
const SCROLLBAR_WIDTH = 14;
/** A frame has at most 700 rows of 500 columns, and a phone wraps them. */
const SCROLLBACK = 10_000;

const THEME: ITheme = {
  background: "#0f1218",
  foreground: "#d9dee8",
  cursor: "#8fb0ff",
  selectionBackground: "#31456f",
  black: "#2a303c",
  red: "#f2777a",
  green: "#7ccf92",
  yellow: "#e8c06c",
  blue: "#7aa5ff",
  magenta: "#c79bf2",
  cyan: "#6ccbd6",
  white: "#d9dee8",
  brightBlack: "#7d8698",
  brightRed: "#ff9a9c",
  brightGreen: "#9be6ae",
  brightYellow: "#f7d994",
  brightBlue: "#a3c1ff",
  brightMagenta: "#dcbcff",
  brightCyan: "#95e3ec",
  brightWhite: "#ffffff",
};

/** xterm adds style elements and has no option for a nonce, so they get the page's as they are made. */
function allowStyles(): void {
  const nonce = document.querySelector<HTMLLinkElement>("link[rel=stylesheet]")?.nonce;
  document.createElement = (tag: string) =>
    Object.assign(Document.prototype.createElement.call(document, tag), tag === "style" ? { nonce } : {});
}

export interface Emulator {
  show(frame: TerminalFrame): void;
  dispose(): void;
}

interface EmulatorEvents {
  onKeys(keys: string): void;
  /** New output is held back while the person has scrolled up or selected text, since a frame redraws everything. */
  onPaused(paused: boolean): void;
}

export function openEmulator(holder: HTMLElement, { onKeys, onPaused }: EmulatorEvents): Emulator {
  allowStyles();
  const { fontFamily } = getComputedStyle(holder);
  const terminal = new Terminal({
    fontFamily,
    fontSize: FONT_SIZE,
    lineHeight: 1.15,
    scrollback: SCROLLBACK,
    theme: THEME,
    allowProposedApi: true,
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  terminal.open(holder);
  let frame: TerminalFrame | undefined;
  let [stale, writing] = [false, false];

  function cellSize(): { width: number; height: number } {
    const { width = 0, height = 0 } = holder.querySelector(".xterm-screen")?.getBoundingClientRect() ?? {};
    return { width: width / terminal.cols, height: height / terminal.rows };
  }
  const cell = cellSize();

  /** Lines are wrapped to the room there is. A full-screen program keeps its grid, in a smaller font if need be. */
  function fit(grid: TerminalFrame["grid"]): void {
    const columns = (holder.offsetWidth - SCROLLBAR_WIDTH) / cell.width;
    const rows = holder.offsetHeight / cell.height;
    if (!(columns >= 2 && rows >= 2 && Number.isFinite(columns + rows))) return;
    const scale = grid ? Math.min(1, columns / grid.columns, rows / grid.rows) : 1;
    terminal.options.fontSize = Math.max(SMALLEST_FONT, Math.floor(FONT_SIZE * scale * 2) / 2);
    terminal.resize(grid?.columns ?? Math.floor(columns), grid?.rows ?? Math.floor(rows));
  }

  function draw(): void {
    if (writing) return;
    const { viewportY, baseY } = terminal.buffer.active;
    const paused = stale && (terminal.hasSelection() || viewportY < baseY);
    onPaused(paused);
    if (!frame || !stale || paused) return;
    [stale, writing] = [false, true];
    fit(frame.grid);
    terminal.write(frame.text, () => {
      terminal.scrollToBottom();
      writing = false;
      draw();
    });
  }

  function show(next: TerminalFrame | undefined): void {
    [frame, stale] = [next, true];
    draw();
  }

  terminal.onData(onKeys);
  terminal.onScroll(draw);
  terminal.onSelectionChange(draw);
  terminal.attachCustomKeyEventHandler(({ ctrlKey, key }) => {
    if (ctrlKey && key === "]") holder.focus();
    // With text selected, Ctrl-C copies it and interrupts nothing.
    return !(ctrlKey && (key === "]" || (key === "c" && terminal.hasSelection())));
  });
  const observer = new ResizeObserver(() => show(frame));
  observer.observe(holder, { box: "border-box" });
  return {
    show,
    dispose() {
      observer.disconnect();
      terminal.dispose();
    },
  };
}
