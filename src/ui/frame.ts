// Turns what a terminal shows into a frame for the page, with its secrets masked.
//
// The page gets frames and never a program's own bytes. So a secret is found however it was drawn, a flood costs the browser
// nothing, and the browser's emulator never sees a link, a clipboard request or a query that it would answer by typing.
import type { IBufferCell, Terminal } from "@xterm/headless";
import type { Redactor } from "../secrets/redact.ts";
import type { TerminalFrame } from "./protocol.ts";

/** A character, or the break after a row. `text` is what is searched for secrets, and `drawn` what is shown in its place. */
interface Glyph {
  text: string;
  drawn?: string;
  style: string;
  width: number;
}

const SAVE_CURSOR = "\x1b7";
const RESTORE_CURSOR = "\x1b8";

/** xterm draws true colours with inline styles, which the page's policy forbids, so they become the nearest of the 256. */
function nearestInPalette(rgb: number): number {
  const step = (value: number): number => (value < 48 ? 0 : Math.max(1, Math.round((value - 55) / 40)));
  return 16 + 36 * step(rgb >> 16) + 6 * step((rgb >> 8) & 255) + step(rgb & 255);
}

function styleOf(cell: IBufferCell): string {
  if (cell.isAttributeDefault()) return "";
  const colour = (code: number, value: number, rgb: boolean): string | false =>
    value >= 0 && `${code};5;${rgb ? nearestInPalette(value) : value}`;
  const codes = [
    cell.isBold() && 1,
    cell.isDim() && 2,
    cell.isItalic() && 3,
    cell.isUnderline() && 4,
    cell.isInverse() && 7,
    cell.isInvisible() && 8,
    cell.isStrikethrough() && 9,
    colour(38, cell.getFgColor(), cell.isFgRGB()),
    colour(48, cell.getBgColor(), cell.isBgRGB()),
  ];
  return codes.filter(Boolean).join(";");
}

/** A wrapped row is joined to the one before, so that the page can wrap it at its own width. */
function glyphsOf(terminal: Terminal): Glyph[] {
  const buffer = terminal.buffer.active;
  const cursor = { x: buffer.cursorX, y: buffer.baseY + buffer.cursorY };
  const cursorMark: Glyph = { text: "", drawn: SAVE_CURSOR, style: "", width: 0 };
  const cell = buffer.getNullCell();
  const glyphs: Glyph[] = [];
  let lastRow = buffer.length - 1;
  while (lastRow > cursor.y && !buffer.getLine(lastRow)?.translateToString(true)) lastRow--;
  for (let y = 0; y <= lastRow; y++) {
    const line = buffer.getLine(y);
    if (!line) continue;
    // Blank rows at the top are left out, unless a full-screen program has placed what follows.
    const followsRow = glyphs.length > 0 || (y > 0 && buffer.type === "alternate");
    if (followsRow && !line.isWrapped) glyphs.push({ text: "\n", drawn: "\r\n", style: "", width: 0 });
    const isBlank = (x: number): boolean => !line.getCell(x, cell)?.getChars().trim() && cell.isAttributeDefault();
    let end = terminal.cols;
    if (!buffer.getLine(y + 1)?.isWrapped) while (end > (y === cursor.y ? cursor.x : 0) && isBlank(end - 1)) end--;
    for (let x = 0; x <= end; x++) {
      if (y === cursor.y && x === cursor.x) glyphs.push(cursorMark);
      if (x === end || !line.getCell(x, cell)?.getWidth()) continue;
      glyphs.push({ text: cell.getChars() || " ", style: styleOf(cell), width: cell.getWidth() });
    }
  }
  return glyphs;
}

export function frameOf(terminal: Terminal, redactor: Redactor): TerminalFrame {
  const glyphs = glyphsOf(terminal);
  const secrets = redactor.findSecrets(glyphs.map(({ text }) => text).join(""));
  let [text, style, offset, next] = ["", "", 0, 0];
  for (const glyph of glyphs) {
    while ((secrets[next]?.end ?? Infinity) <= offset) next++;
    offset += glyph.text.length;
    if (glyph.style !== style) text += `\x1b[0;${glyph.style}m`;
    style = glyph.style;
    const isSecret = offset > (secrets[next]?.start ?? Infinity);
    text += glyph.drawn ?? (isSecret ? "•".repeat(glyph.width) : glyph.text);
  }
  const { applicationCursorKeysMode, bracketedPasteMode } = terminal.modes;
  const fullScreen = terminal.buffer.active.type === "alternate";
  const mode = (number: number, on: boolean): string => `\x1b[?${number}${on ? "h" : "l"}`;
  const modes = mode(1047, fullScreen) + mode(1, applicationCursorKeysMode) + mode(2004, bracketedPasteMode);
  return {
    text: `${modes}\x1b[m\x1b[H\x1b[2J\x1b[3J${text}${RESTORE_CURSOR}`,
    grid: fullScreen ? { columns: terminal.cols, rows: terminal.rows } : undefined,
  };
}
