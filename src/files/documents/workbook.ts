// Workbooks as tables under their own row numbers and column letters. Belay reads them itself, since the library that reads
// other documents drops the numbers and letters, hidden rows and sheets, comments and charts.
import { type DocumentText, MERGED_LEFT, MERGED_UP, onOneLine, tableRow, textWriter } from "./text.ts";

export interface SheetRow {
  number: number;
  hidden: boolean;
  /** Sparse, by column from 0. */
  cells: string[];
}

/** Rows count from 1 and columns from 0. Both ends are included. */
export type CellRange = [top: number, left: number, bottom: number, right: number];

export interface Sheet {
  name: string;
  hidden: boolean;
  rows: SheetRow[];
  merged: CellRange[];
  hiddenColumns: [first: number, last: number][];
  /** Comments, text boxes and charts. */
  extras: string[];
}

export const [LAST_ROW, LAST_COLUMN] = [2 ** 20, 2 ** 14];

export const lettersOfColumn = (column: number): string =>
  (column >= 26 ? lettersOfColumn(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));

/** Merged cells show the first one's value. Any that the file keeps for the others is replaced by an arrow towards it. */
function markMerged(rows: SheetRow[], columns: number[], merged: CellRange[]): void {
  if (!merged.length) return;
  const byNumber = new Map(rows.map(({ number, cells }) => [number, cells]));
  const lastRow = rows.at(-1)?.number ?? 0;
  for (const [top, left, bottom, right] of merged) {
    const isFilled = Boolean(byNumber.get(top)?.[left]);
    const covered = columns.filter((column) => left <= column && column <= right);
    for (let number = top; number <= Math.min(bottom, lastRow); number++) {
      const cells = byNumber.get(number) ?? [];
      for (const column of covered) {
        if (number > top || column > left) cells[column] = !isFilled ? "" : number > top ? MERGED_UP : MERGED_LEFT;
      }
    }
  }
}

/** Rows and columns with nothing in them are left out. */
export function workbookText(kind: string, sheets: Iterable<Sheet>): DocumentText {
  const out = textWriter();
  let count = 0;
  for (const { name, hidden, rows, merged, hiddenColumns, extras } of sheets) {
    const remark = (hidden ? " (hidden)" : "") + (rows.length || extras.length ? "" : " (empty)");
    out.part(`[sheet ${++count}: ${onOneLine(name)}]${remark}`, { name });
    const used = new Set<number>();
    for (const { cells } of rows) for (const column in cells) used.add(Number(column));
    const columns = [...used].sort((a, b) => a - b);
    markMerged(rows, columns, merged);
    const label = (column: number): string =>
      lettersOfColumn(column) +
      (hiddenColumns.some(([first, last]) => first <= column && column <= last) ? " (hidden)" : "");
    if (rows.length) out.write(tableRow(["row", ...columns.map(label)]));
    for (const { number, cells, hidden: folded } of rows) {
      const shown = columns.filter((column) => column < cells.length).map((column) => cells[column] ?? "");
      out.write(tableRow([folded ? `${number} (hidden)` : String(number), ...shown]));
    }
    for (const line of extras) out.write(line);
  }
  return out.finish({ kind, unit: "sheet" });
}
