// Chooses the text that the rules see before a part of a file or of output: the lines just above it and, if those are
// rows of a table, the table's header, however far up that is.
import { LOOKBEHIND } from "./private-keys.ts";
import { firstRowIn, LONGEST_HEADER, secretTableAt } from "./tables.ts";

/** Gives the text between two offsets, which may count characters or bytes. */
export type TextSlicer = (from: number, to: number) => string;

/** How far up the start of a table is sought, if the text does not start with it. */
const FARTHEST = 32 << 20;
const STEP = 1 << 17;
/** A header may come after a border, or after a line of a sheet's column letters. */
const HEADER_AND_ROWS = /^(?:[^\n]*\n){1,5}/;

/** The offset in `text` after its last whole line that is neither a row nor a border. -1 if there is none. */
function afterLastBreak(text: string, delimiter: string): number {
  for (let end = text.lastIndexOf("\n"); end > 0; ) {
    const start = text.lastIndexOf("\n", end - 1) + 1;
    if (!start) break;
    const line = text.slice(start, end);
    if (!line.includes(delimiter) && !/^[ :+]*--[ :+-]*\r?$/.test(line)) return end + 1;
    end = start - 1;
  }
  return -1;
}

/** The first lines of the run of rows that reaches `offset`. */
function startOfRows(slice: TextSlicer, offset: number, delimiter: string): string {
  for (let to = offset; to > 0 && offset - to < FARTHEST; to -= STEP) {
    const from = Math.max(0, to - STEP - LOOKBEHIND);
    const text = slice(from, to);
    const start = afterLastBreak(from ? text : `.\n${text}`, delimiter) - (from ? 0 : 2);
    if (start < 0 && from) continue;
    const longer = slice(from, Math.min(offset, to + LOOKBEHIND));
    return HEADER_AND_ROWS.exec(longer.slice(Math.max(0, start)).slice(0, 4 * LONGEST_HEADER))?.[0] ?? "";
  }
  return "";
}

/** `rows` from its first whole row on, below the header in `start`. Nothing if that heads no secrets, or other rows. */
function belowHeader(start: string, rows: string, isFirstLine = false): string | undefined {
  const table = secretTableAt(start, isFirstLine);
  const kept = table && rows.slice(table.heading.length - LOOKBEHIND);
  const first = kept ? firstRowIn(kept, table) : -1;
  return first < 0 ? undefined : `${table?.heading}${kept?.slice(first)}`;
}

/** What to give a redactor as the text before `offset`. `unit` is how many offsets a plain character takes. */
export function lookbehindAt(slice: TextSlicer, offset: number, unit = 1): string {
  const from = Math.max(0, offset - LOOKBEHIND * unit);
  const near = slice(from, offset);
  if (!from) return near;
  // A quoted cell of CSV may hold line ends, so only the top of the text shows that such lines are rows.
  const fromTop = belowHeader(slice(0, LONGEST_HEADER * unit), near, true);
  const delimiter = !fromTop && [..."|\t,;"].find((one) => near.includes(one) && afterLastBreak(near, one) < 0);
  return fromTop ?? (delimiter ? belowHeader(startOfRows(slice, offset, delimiter), near) : undefined) ?? near;
}

/** The same, for the text that follows `before`. It has no more than `LOOKBEHIND` characters. */
export const lookbehind = (before: string): string =>
  before.length <= LOOKBEHIND ? before : lookbehindAt((from, to) => before.slice(from, to), before.length);

/** For output whose middle is left out: its `tail`, and the text before that, if a table in `head` goes on there. */
export function acrossGap(head: string, tail: string): { before: string; text: string } {
  const table = secretTableAt(lookbehind(head));
  const first = table ? firstRowIn(tail, table) : -1;
  return table && first >= 0 ? { before: table.heading, text: tail.slice(first) } : { before: "", text: tail };
}
