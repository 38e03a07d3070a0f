// Draws a terminal's screen as a picture.
import { draw, xmlText } from "./draw.ts";
import { fit, type Picture } from "./fit.ts";

/** An index into xterm's 256 colours, or `#rrggbb`. Absent for the default. */
export type Color = number | string | undefined;

/** Cells of one row that look alike. `column` counts from 0, and `width` is in cells. */
export interface CellRun {
  text: string;
  column: number;
  width: number;
  foreground?: Color;
  background?: Color;
  bold?: boolean;
  italic?: boolean;
  underline?: boolean;
  inverse?: boolean;
  dim?: boolean;
}

export interface StyledScreen {
  columns: number;
  rows: CellRun[][];
  cursor?: { row: number; column: number };
}

const CELL_WIDTH = 9;
const CELL_HEIGHT = 17;
const BASELINE = 13;
const MARGIN = 6;
/** Every glyph of DejaVu Sans Mono advances 1233/2048 of the font's size. */
const FONT_SIZE = (CELL_WIDTH * 2048) / 1233;

const FOREGROUND = "#dcdcdc";
const BACKGROUND = "#141414";
const NAMED = [
  ...["#000000", "#d9453d", "#3fb950", "#d7b02a", "#4a86e8", "#bc5fd0", "#2fb5c0", "#d0d0d0"],
  ...["#777777", "#ff6e64", "#63e075", "#f5dc52", "#7aaaff", "#e08cf2", "#5fe0ea", "#ffffff"],
];

function cssColor(color: Color, fallback: string): string {
  if (typeof color !== "number") return color && /^#[\da-f]{6}$/i.test(color) ? color : fallback;
  if (color < 16) return NAMED[color] ?? fallback;
  const cube = (place: number): number => Math.floor((color - 16) / place) % 6;
  const channels = [36, 6, 1].map((place) =>
    color >= 232 ? 8 + 10 * (color - 232) : cube(place) && 55 + 40 * cube(place),
  );
  return `rgb(${channels.join()})`;
}

/** Latin letters and box drawing, which the font has in full, so a run of them stays aligned with the cells. */
const ON_GRID = /^[ -~\xa0-\xac\xae-\u017f\u2500-\u259f]+$/;
const graphemes = new Intl.Segmenter();

/** `text` in pieces that each start at a known cell. Any other character may be wide or come from another font. */
function pieces(text: string): { text: string; offset: number }[] {
  if (ON_GRID.test(text)) return [{ text, offset: 0 }];
  const found: { text: string; offset: number }[] = [];
  let offset = 0;
  for (const { segment } of graphemes.segment(text)) {
    const last = found.at(-1);
    if (last && ON_GRID.test(last.text + segment)) last.text += segment;
    else found.push({ text: segment, offset });
    offset += Math.max(1, Bun.stringWidth(segment));
  }
  return found;
}

function box(row: number, column: number, cells: number, paint: string, top = 0, height = CELL_HEIGHT): string {
  const [x, y] = [column * CELL_WIDTH, row * CELL_HEIGHT + top];
  return `<rect x="${x}" y="${y}" width="${cells * CELL_WIDTH}" height="${height}" ${paint}/>`;
}

function drawRun(run: CellRun, row: number): { behind: string; ink: string } {
  const colors = [cssColor(run.foreground, FOREGROUND), cssColor(run.background, BACKGROUND)];
  const [front, back] = run.inverse ? colors.reverse() : colors;
  const paint = `fill="${front}"${run.dim ? ' fill-opacity="0.6"' : ""}`;
  const letters = pieces(run.text)
    .filter(({ text }) => text.trim())
    .map(({ text, offset }) => {
      const place = `translate(${(run.column + offset) * CELL_WIDTH} ${row * CELL_HEIGHT + BASELINE})`;
      const style = `transform="${place}${run.italic ? " skewX(-11)" : ""}"${run.bold ? ' font-weight="bold"' : ""}`;
      return `<text ${style} ${paint}>${xmlText(text)}</text>`;
    });
  return {
    behind: back === BACKGROUND ? "" : box(row, run.column, run.width, `fill="${back}"`),
    ink: letters.join("") + (run.underline ? box(row, run.column, run.width, paint, BASELINE + 2, 1) : ""),
  };
}

export function terminalSvg({ columns, rows, cursor }: StyledScreen): string {
  const runs = rows.flatMap((row, index) => row.map((run) => drawRun(run, index)));
  const [width, height] = [columns * CELL_WIDTH + 2 * MARGIN, rows.length * CELL_HEIGHT + 2 * MARGIN];
  const cursorPaint = `fill="${FOREGROUND}" fill-opacity="0.45" stroke="${FOREGROUND}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" xml:space="preserve">`,
    `<g transform="translate(${MARGIN} ${MARGIN})" font-family="DejaVu Sans Mono" font-size="${FONT_SIZE}">`,
    ...runs.map(({ behind }) => behind),
    ...runs.map(({ ink }) => ink),
    cursor ? box(cursor.row, Math.min(cursor.column, columns - 1), 1, cursorPaint) : "",
    "</g></svg>",
  ].join("");
}

export async function drawTerminal(screen: StyledScreen): Promise<Picture> {
  const { png } = await draw(terminalSvg(screen), BACKGROUND);
  const { data, mimeType } = await fit(Uint8Array.fromBase64(png), true);
  return { data, mimeType };
}
