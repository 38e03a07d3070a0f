// What a terminal shows. Emulating every byte would halve the speed of a flood, so bytes wait until somebody looks.
import type { IBufferCell, Terminal } from "@xterm/headless";
import type { Cell, ScreenView } from "../protocol.ts";
import { createEmulator, rowsAsText, type TerminalSize, written } from "./xterm.ts";

export const DEFAULT_SIZE: TerminalSize = { columns: 160, rows: 40 };
const WAITING_BYTES = 128 << 10;
const SCROLLBACK = 500;
/** How far the emulator may fall behind a full-screen program before its bytes are skipped too. */
const MAX_BEHIND_BYTES = 4 << 20;

export interface Screen {
  size: TerminalSize;
  alternate: boolean;
  waiting: Buffer;
  waitingBytes: number;
  behindBytes: number;
  /** Settles when the emulator has been given everything taken from `waiting`. */
  current?: Promise<Terminal>;
  /** Takes the emulator's answers to queries. */
  answer?(data: string): void;
}

export function createScreen(): Screen {
  return { size: DEFAULT_SIZE, alternate: false, waiting: Buffer.alloc(0), waitingBytes: 0, behindBytes: 0 };
}

async function start(screen: Screen): Promise<Terminal> {
  const terminal = await createEmulator(screen.size, SCROLLBACK);
  terminal.onData((data) => screen.answer?.(data));
  return terminal;
}

/** Runs `look` on the emulator when it has exactly the bytes fed so far. */
export function withEmulator<Result>(
  screen: Screen,
  look: (terminal: Terminal) => Result | Promise<Result>,
): Promise<Result> {
  const bytes = Buffer.from(screen.waiting.subarray(0, screen.waitingBytes));
  screen.waitingBytes = 0;
  screen.behindBytes += bytes.length;
  const before = screen.current ?? start(screen);
  const result = before.then(async (terminal) => {
    if (bytes.length) await written(terminal, bytes);
    screen.behindBytes -= bytes.length;
    return look(terminal);
  });
  const next = (): Promise<Terminal> => before;
  screen.current = result.then(next, next);
  return result;
}

/** Old lines have scrolled off and can be dropped. A full-screen program's old bytes may still show. */
function makeRoom(screen: Screen): void {
  if (screen.alternate && screen.behindBytes < MAX_BEHIND_BYTES) return void withEmulator(screen, () => {});
  const half = screen.waitingBytes >> 1;
  const start = screen.waiting.subarray(0, Math.min(screen.waitingBytes, half + 4096)).indexOf(10, half) + 1 || half;
  screen.waiting.copyWithin(0, start, screen.waitingBytes);
  screen.waitingBytes -= start;
}

export function feed(screen: Screen, bytes: Buffer): void {
  if (!screen.waiting.length) screen.waiting = Buffer.allocUnsafe(WAITING_BYTES);
  for (let done = 0; done < bytes.length; ) {
    if (screen.waitingBytes === WAITING_BYTES) makeRoom(screen);
    const copied = bytes.copy(screen.waiting, screen.waitingBytes, done);
    screen.waitingBytes += copied;
    done += copied;
  }
}

export function resizeScreen(screen: Screen, size: TerminalSize): void {
  void withEmulator(screen, (terminal) => terminal.resize(size.columns, size.rows));
  screen.size = size;
}

function cellOf(cell: IBufferCell): Cell {
  const colour = (value: number, rgb: boolean): number | string | undefined =>
    value < 0 ? undefined : rgb ? `#${value.toString(16).padStart(6, "0")}` : value;
  const flag = (value: number): true | undefined => (value ? true : undefined);
  return {
    text: cell.isInvisible() ? " " : cell.getChars() || " ",
    width: cell.getWidth(),
    foreground: colour(cell.getFgColor(), cell.isFgRGB()),
    background: colour(cell.getBgColor(), cell.isBgRGB()),
    bold: flag(cell.isBold()),
    italic: flag(cell.isItalic()),
    underline: flag(cell.isUnderline()),
    inverse: flag(cell.isInverse()),
    dim: flag(cell.isDim()),
  };
}

export function view(screen: Screen, withCells: boolean): Promise<ScreenView> {
  return withEmulator(screen, (terminal) => {
    const buffer = terminal.buffer.active;
    const rows = Array.from({ length: terminal.rows }, (_, y) => {
      const line = buffer.getLine(buffer.baseY + y);
      const cells = Array.from({ length: withCells ? terminal.cols : 0 }, (_, x) => line?.getCell(x) ?? []).flat();
      return {
        text: line?.translateToString(true) ?? "",
        wrapped: line?.isWrapped ?? false,
        cells: withCells ? cells.filter((cell) => cell.getWidth()).map(cellOf) : undefined,
      };
    });
    const cursor = { row: buffer.cursorY, column: Math.min(buffer.cursorX, terminal.cols - 1) };
    const above = rowsAsText(terminal, Math.max(0, buffer.baseY - 100), buffer.baseY);
    return { columns: terminal.cols, rows, cursor, above };
  });
}

export async function screenText(screen: Screen): Promise<string> {
  const { rows } = await view(screen, false);
  return rows.map(({ text }, y) => (rows[y + 1]?.wrapped ? text : `${text.trimEnd()}\n`)).join("");
}

/** Bytes that draw the screen and its scrollback on another terminal. */
export function replay(screen: Screen): Promise<string> {
  const loading = import("@xterm/addon-serialize");
  return withEmulator(screen, async (terminal) => {
    const addon = new (await loading).SerializeAddon();
    terminal.loadAddon(addon);
    const text = addon.serialize();
    addon.dispose();
    return text;
  });
}
