// Turns raw terminal output into the text that a person would see. Most output only needs its colours removed.
import { boundary } from "../../text/strings.ts";
import { createEmulator, rebaseSavedCursor, rowsAsText, type TerminalSize } from "./xterm.ts";

const SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?/g;
/** Sequences that move the cursor or erase. Erasing the scrollback is left out: those lines were output too. */
const DRAWS = /^\x1b(?:\[(?!3J)[\d;]{0,16}[@A-HJ-MPSTXZ`abdefrsu]|[78DEMc])$/;
const INVISIBLE = /[\x00-\x07\x0e-\x1a\x1c-\x1f\x7f-\x9f]/g;
/** Erasing to the end of the line or screen does nothing unless the cursor has moved back. */
const MOVES = /\r(?![\r\n])|\x08|\x1b(?!\[0?[KJ])/;
const JUMPS = /\x1b\[[\d;]*[Hfd]/;
const ANYTHING_BUT_TEXT = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)/;
/** Saves the cursor, goes to another row or sets the scrolling region, and restores the cursor within the same line. */
const EXCURSION = /\x1b(?:7|\[s)\x1b\[(?:(\d+);\d*[Hf][^\n]{0,2000}?|[\d;]*r)\x1b(?:8|\[u)/g;
const PIECE = 4096;

/** A bar that is pinned to the last row, like apt's, would be mixed into the lines of a poll that missed its set-up. */
const withoutStatusBar = (raw: string, { rows }: TerminalSize): string =>
  raw.replace(EXCURSION, (whole, row) => (Number(row) < rows ? whole : ""));

const withoutStyles = (raw: string): string =>
  raw
    .replace(SEQUENCE, (sequence) => (DRAWS.test(sequence) ? sequence : ""))
    .replace(INVISIBLE, "")
    .replace(/[\v\f]/g, "\r\n");

const withoutDrawing = (text: string): string => text.replace(SEQUENCE, "").replace(/[\r\x08]/g, "");

/** The text without emulation, so that what was overwritten is still there. */
export const plainText = (raw: string): string =>
  withoutDrawing(withoutStyles(raw).replace(/(?<=[^\r\n])\r(?![\r\n])/g, "\n"));

/** Whether output redraws a screen that it did not start, and so means nothing by itself. */
export const redrawsScreen = (raw: string, size: TerminalSize): boolean =>
  JUMPS.test(withoutStatusBar(raw, size)) && !/\x1b\[2J|\x1bc|\x1b\[(?:1;1)?H\x1b\[0?J/.test(raw);

function expandTabs(line: string): string {
  const fields = line.split("\t");
  const last = fields.pop();
  return fields.map((field) => field + " ".repeat(8 - (Bun.stringWidth(field) % 8))).join("") + last;
}

/** The emulator turns tabs into spaces. A line that it changed in no other way gets them back. */
function restoreTabs(drawn: string, source: string): string {
  if (!source.includes("\t")) return drawn;
  const tabbed = plainText(source)
    .split("\n")
    .filter((line) => line.includes("\t"));
  const originals = new Map(tabbed.map((line) => [expandTabs(line).trimEnd(), line]));
  return drawn.replace(/.+/g, (line) => originals.get(line.trimEnd()) ?? line);
}

/** A quick stand-in for emulation: of a line that was redrawn after a carriage return, only the last state is kept. */
function approximate(text: string): string {
  const lastState = (line: string): string => line.split("\r").findLast(Boolean) ?? "";
  return text.replace(SEQUENCE, "").replaceAll("\x08", "").split("\n").map(lastState).join("\n");
}

/** Where the piece that begins at `start` ends, outside any character or short sequence. */
function pieceEnd(text: string, start: number): number {
  const limit = boundary(text, start + PIECE);
  const lastSequence = text.slice(limit - 24, limit).lastIndexOf("\x1b");
  return limit < text.length && lastSequence >= 0 ? limit - 24 + lastSequence : Math.min(limit, text.length);
}

/**
 * Feeds the emulator in pieces, taking out the rows that scroll off after each, so that its memory stays small.
 * What is left at the deadline is approximated.
 */
async function emulate(text: string, size: TerminalSize, deadline: number): Promise<string> {
  const terminal = await createEmulator(size, 2 * PIECE);
  let [drawn, done] = ["", 0];
  await new Promise<void>((resolve) => {
    const feedNext = (): void => {
      const start = done;
      done = pieceEnd(text, start);
      terminal.write(`\x1b[3J${text.slice(start, done)}`, () => {
        drawn += rowsAsText(terminal, 0, terminal.buffer.active.baseY);
        rebaseSavedCursor(terminal);
        if (done < text.length && performance.now() < deadline) feedNext();
        else resolve();
      });
    };
    feedNext();
  });
  const { baseY, cursorY } = terminal.buffer.active;
  drawn += rowsAsText(terminal, baseY, baseY + cursorY + 1);
  drawn += rowsAsText(terminal, baseY + cursorY + 1, baseY + size.rows).trimEnd();
  terminal.dispose();
  if (done < text.length) {
    const lineStart = drawn.lastIndexOf("\n") + 1;
    drawn = drawn.slice(0, lineStart) + approximate(drawn.slice(lineStart) + text.slice(done));
  }
  // What is laid out on a screen is padded to its edges.
  return JUMPS.test(text) ? drawn.replace(/^\n+|(?<! ) +(?=\n)/g, "") : drawn.replace(/^\n/, "");
}

/** `deadline` is a time of `performance.now`. */
export async function render(raw: string, size: TerminalSize, deadline: number = Infinity): Promise<string> {
  if (!ANYTHING_BUT_TEXT.test(raw)) return raw.replaceAll("\r\n", "\n");
  // With `stty -opost`, and at the end of a mark, lines end without a carriage return; they still start at the left.
  const text = withoutStyles(withoutStatusBar(raw, size)).replace(/(?<!\r)\n/g, "\r\n");
  const move = text.search(MOVES);
  if (move < 0) return withoutDrawing(text);
  // Nothing can move the cursor higher than one screen.
  let start = move;
  for (let row = 0; row < size.rows && start > 0; row++) start = text.lastIndexOf("\n", start - 1);
  start = start > 0 ? start + 1 : 0;
  const moving = text.slice(start);
  return withoutDrawing(text.slice(0, start)) + restoreTabs(await emulate(moving, size, deadline), moving);
}

/** How many bytes at the end belong to a character, sequence or line end that is not complete yet. */
export function unfinishedBytes(bytes: Buffer): number {
  const end = bytes.toString("latin1", Math.max(0, bytes.length - 2048));
  const unfinished =
    /(?:\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)|\r|[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/;
  return unfinished.exec(end)?.[0].length ?? 0;
}
