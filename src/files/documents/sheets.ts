// Workbooks as tables under their own row numbers and column letters. They are read here, not by the library that reads
// other documents, since that drops the numbers and letters, hidden rows and sheets, comments and charts.
import { getFormatFromId, isDateFormat } from "numfmt";
import { Refusal } from "../../runtime/refusal.ts";
import {
  type Archive,
  childOf,
  elementsIn,
  findAll,
  localName,
  paragraphsIn,
  parseXml,
  prefixed,
  textIn,
  type XmlElement,
} from "./archive.ts";
import { chartLines, openChartLines, shownNumber } from "./charts.ts";
import { commentText, type DocumentText, MERGED_LEFT, MERGED_UP, oneLine, tableRow, textWriter } from "./text.ts";

interface SheetRow {
  number: number;
  hidden: boolean;
  /** Sparse, by column from 0. */
  cells: string[];
}

/** Rows count from 1 and columns from 0. Both ends are included. */
type CellRange = [top: number, left: number, bottom: number, right: number];

interface Sheet {
  name: string;
  hidden: boolean;
  rows: SheetRow[];
  merged: CellRange[];
  hiddenColumns: [first: number, last: number][];
  /** Comments, text boxes and charts. */
  extras: string[];
}

/** A large sheet is parsed in pieces of about this length, since its whole tree would take gigabytes. */
const PIECE = 2 ** 20;
const DAYS_FROM_1900_TO_1904 = 1462;
const DAYS_FROM_1900_TO_1970 = 25_569;
/** Excel counts a 29 February 1900, so its days before March of that year are off by one. */
const FIRST_TRUE_DAY = 61;
/** The built-in short date follows the reader's region, so it is shown in the form that cannot be misread. */
const REGIONAL_FORMATS: Record<number, string> = { 14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm" };
/** These built-in formats are East Asian dates, except that 32 and 33 are times. */
const isAsianDate = (id: number): boolean => (id >= 27 && id <= 36) || (id >= 50 && id <= 58);

const lettersOfColumn = (column: number): string =>
  (column >= 26 ? lettersOfColumn(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));

function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = 26 * column + (reference.charCodeAt(at) & 31);
  return column - 1;
}

const isOn = (value: string | undefined): boolean => value === "1" || value === "true";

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
function workbookText(kind: string, sheets: Iterable<Sheet>): DocumentText {
  const out = textWriter();
  let count = 0;
  for (const { name, hidden, rows, merged, hiddenColumns, extras } of sheets) {
    const remark = (hidden ? " (hidden)" : "") + (rows.length || extras.length ? "" : " (empty)");
    out.part(`[sheet ${++count}: ${oneLine(name)}]${remark}`, { name });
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

/** The elements named `item` in the element `list`. */
function* itemsOf(xml: string, list: string, item: string): Generator<XmlElement> {
  const opener = new RegExp(`<(\\w+:)?${list}(?:\\s[^>]*)?(?<!/)>`).exec(xml);
  if (!opener) return;
  const prefix = opener[1] ?? "";
  const [closer, end] = [`</${prefix}${item}>`, xml.lastIndexOf(`</${prefix}${list}`)];
  if (end < 0) throw new Refusal("it is damaged or cut short");
  for (let from = opener.index + opener[0].length; from < end; ) {
    const next = xml.indexOf(closer, from + PIECE);
    const to = next < 0 ? end : next + closer.length;
    yield* findAll(parseXml(`<piece>${xml.slice(from, to)}</piece>`), item);
    from = to;
  }
}

/** Excel writes characters that XML forbids as `_x000D_`. */
const unescaped = (text: string): string =>
  text.replace(/_x([\dA-F]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));

/** A raised number gets `^` before it, so that it does not join the digits before it. */
function runText(run: XmlElement): string {
  const isRaised = childOf(childOf(run, "rPr"), "vertAlign")?.attributes.val === "superscript";
  return isRaised ? stringIn(run).replace(/^[-+−–\d]/, "^$&") : stringIn(run);
}

/** A string that may be in runs of several styles. Its phonetic guide is left out. */
const stringIn = (element: XmlElement | undefined): string =>
  unescaped(
    elementsIn(element)
      .map((child) =>
        localName(child.name) === "t" ? textIn(child) : localName(child.name) === "r" ? runText(child) : "",
      )
      .join(""),
  );

/** For each cell style, the function that shows a number in it. */
function numberStyles(styles: XmlElement | undefined, from1904: boolean): ((value: number | string) => string)[] {
  const own = elementsIn(childOf(styles, "numFmts")).map(({ attributes }) => attributes);
  const patterns = new Map(own.map(({ numFmtId, formatCode }) => [Number(numFmtId), formatCode]));
  return elementsIn(childOf(styles, "cellXfs")).map(({ attributes }) => {
    const id = Number(attributes.numFmtId ?? 0);
    const asian = id === 32 || id === 33 ? "h:mm:ss" : "yyyy-mm-dd";
    const pattern = patterns.get(id) ?? REGIONAL_FORMATS[id] ?? (isAsianDate(id) ? asian : getFormatFromId(id)) ?? "";
    const shift = from1904 && isDateFormat(pattern) && !/\[[hms]+\]/i.test(pattern) ? DAYS_FROM_1900_TO_1904 : 0;
    return (value) => {
      if (typeof value === "number") return shownNumber(value + shift, pattern);
      // Strict workbooks save a date in ISO form, with no time zone.
      const serial = Date.parse(value.replace(/T[\d:.]+$/, "$&Z")) / 86_400_000 + DAYS_FROM_1900_TO_1970;
      return isDateFormat(pattern) && serial >= FIRST_TRUE_DAY ? shownNumber(serial, pattern) : value;
    };
  });
}

function rowsOf(
  xml: string,
  strings: string[],
  styles: ReturnType<typeof numberStyles>,
  isUncalculated: boolean,
): SheetRow[] {
  function shown(cell: XmlElement): string {
    const { t: type = "n", s: style = "0" } = cell.attributes;
    const value = textIn(childOf(cell, "v"));
    if (!value) {
      // A workbook that a script wrote has formulas that nothing has calculated yet.
      const formula = type === "str" ? "" : textIn(childOf(cell, "f"));
      return formula ? `=${formula}` : stringIn(childOf(cell, "is"));
    }
    const pending = isUncalculated && value === "0" && textIn(childOf(cell, "f"));
    if (pending) return `=${pending}`;
    if (type === "s") return strings[Number(value)] ?? "";
    if (type === "d") return styles[Number(style)]?.(value) ?? value;
    if (type === "b") return isOn(value) ? "TRUE" : "FALSE";
    if (type !== "n" || Number.isNaN(Number(value))) return unescaped(value);
    return styles[Number(style)]?.(Number(value)) ?? shownNumber(Number(value), "");
  }
  const rows: SheetRow[] = [];
  let number = 0;
  for (const row of itemsOf(xml, "sheetData", "row")) {
    number = Number(row.attributes.r ?? number + 1);
    const cells: string[] = [];
    let column = -1;
    for (const cell of elementsIn(row)) {
      column = cell.attributes.r ? columnOf(cell.attributes.r) : column + 1;
      const text = shown(cell);
      if (text.trim()) cells[column] = text;
    }
    if (cells.length) rows.push({ number, hidden: isOn(row.attributes.hidden), cells });
  }
  return rows;
}

function layoutOf(xml: string): Pick<Sheet, "merged" | "hiddenColumns"> {
  const merged = Array.from(itemsOf(xml, "mergeCells", "mergeCell"), ({ attributes }): CellRange => {
    const [first = "", last = first] = (attributes.ref ?? "").split(":");
    return [Number(first.replace(/\D/g, "")), columnOf(first), Number(last.replace(/\D/g, "")), columnOf(last)];
  });
  const hidden = [...itemsOf(xml, "cols", "col")].filter(({ attributes }) => isOn(attributes.hidden));
  return { merged, hiddenColumns: hidden.map(({ attributes: { min, max } }) => [Number(min) - 1, Number(max) - 1]) };
}

function extrasOf(archive: Archive, sheet: string): string[] {
  return archive.links(sheet).flatMap(({ type, part }) => {
    const root = type === "comments" || type === "drawing" ? archive.xml(part) : undefined;
    const authors = findAll(root, "author").map(textIn);
    const comments = findAll(root, "comment").map((comment) => {
      const { attributes } = comment;
      const author = authors[Number(attributes.authorId)]?.replace(/^tc=.*/, "");
      // A threaded comment is saved here too, after a paragraph of apology for older versions of Excel.
      const text = stringIn(childOf(comment, "text")).replace(/^\[Threaded comment\].*?\nComment:/s, "");
      return `${attributes.ref} ${commentText(author, text)}`;
    });
    const boxes = findAll(root, "txBody").flatMap((box) => paragraphsIn(box) || []);
    const charts = (root ? archive.links(part) : []).filter((link) => link.type === "chart");
    const drawn = [
      ...boxes.map((box) => `[text box: ${oneLine(box)}]`),
      ...charts.flatMap((link) => chartLines(archive.xml(link.part))),
    ];
    return [...comments, ...drawn];
  });
}

export function excelText(archive: Archive, main: string): DocumentText {
  const [workbook, links] = [archive.xml(main), archive.links(main)];
  const listed = elementsIn(childOf(workbook, "sheets"));
  if (!listed.length) throw new Refusal("it is damaged: it lists no sheet");
  const partOf = (type: string): string => links.find((link) => link.type === type)?.part ?? "";
  const strings = Array.from(itemsOf(archive.text(partOf("sharedStrings")), "sst", "si"), stringIn);
  const styles = numberStyles(
    archive.xml(partOf("styles")),
    isOn(childOf(workbook, "workbookPr")?.attributes.date1904),
  );
  // XlsxWriter, which pandas uses, saves 0 as every formula's value and asks for a calculation on opening.
  const isUncalculated = isOn(childOf(workbook, "calcPr")?.attributes.fullCalcOnLoad);
  const sheets = listed.values().map((sheet): Sheet => {
    const { name = "", state = "visible" } = sheet.attributes;
    const part = links.find(({ id }) => id === prefixed(sheet, "id"))?.part ?? "";
    const xml = archive.text(part);
    const extras = xml ? extrasOf(archive, part) : ["[Its content is missing from the file]"];
    const rows = rowsOf(xml, strings, styles, isUncalculated);
    return { name: unescaped(name), hidden: state !== "visible", rows, extras, ...layoutOf(xml) };
  });
  return workbookText("Excel workbook", sheets);
}

/** OpenDocument writes runs of spaces, tabs and line breaks as elements. */
function openText(element: XmlElement): string {
  const spelled = (child: XmlElement | string): string => {
    if (typeof child === "string") return child;
    if (child.name === "text:s" || child.name === "text:tab") return " ";
    return child.name === "text:line-break" ? "\n" : openText(child);
  };
  return element.children?.map(spelled).join("") ?? "";
}

export const openComment = (annotation: XmlElement): string =>
  commentText(textIn(childOf(annotation, "creator")), findAll(annotation, "p").map(openText).join("\n"));

const [LAST_ROW, LAST_COLUMN] = [2 ** 20, 2 ** 14];

/** OpenDocument saves each cell's text as it is shown, and equal neighbours as one with a count. */
function openSheet(archive: Archive, table: XmlElement, hiddenStyles: Set<string | undefined>): Sheet {
  const [rows, extras, merged]: [SheetRow[], string[], CellRange[]] = [[], [], []];
  let number = 1;
  for (const row of findAll(table, "table-row")) {
    const cells: string[] = [];
    let column = 0;
    for (const cell of elementsIn(row)) {
      const next = column + Number(cell.attributes["table:number-columns-repeated"] ?? 1);
      const paragraphs = elementsIn(cell).filter(({ name }) => name === "text:p");
      const text = paragraphs.map(openText).join("\n") || (cell.attributes["office:value"] ?? "");
      for (let at = column; text && at < Math.min(next, LAST_COLUMN); at++) cells[at] = text;
      const [down = 0, across = 0] = ["rows", "columns"].map(
        (way) => Number(cell.attributes[`table:number-${way}-spanned`] ?? 1) - 1,
      );
      if (down || across) merged.push([number, column, number + down, column + across]);
      const annotation = childOf(cell, "annotation");
      if (annotation) extras.push(`${lettersOfColumn(column)}${number} ${openComment(annotation)}`);
      column = next;
    }
    const next = number + Number(row.attributes["table:number-rows-repeated"] ?? 1);
    const hidden = (row.attributes["table:visibility"] ?? "visible") !== "visible";
    for (let at = number; cells.length && at < Math.min(next, LAST_ROW + 1); at++)
      rows.push({ number: at, hidden, cells });
    number = next;
  }
  const charts = findAll(table, "object").flatMap(({ attributes }) =>
    openChartLines(objectAt(archive, attributes["xlink:href"])),
  );
  const hidden = hiddenStyles.has(table.attributes["table:style-name"]);
  const hiddenColumns: Sheet["hiddenColumns"] = [];
  let first = 0;
  for (const { attributes } of findAll(table, "table-column")) {
    const next = first + Number(attributes["table:number-columns-repeated"] ?? 1);
    if ((attributes["table:visibility"] ?? "visible") !== "visible") hiddenColumns.push([first, next - 1]);
    first = next;
  }
  return {
    name: table.attributes["table:name"] ?? "",
    hidden,
    rows,
    merged,
    hiddenColumns,
    extras: [...extras, ...charts],
  };
}

export const objectAt = (archive: Archive, link = ""): XmlElement | undefined =>
  link ? archive.xml(`${link.replace(/^\.\/|\/$/g, "")}/content.xml`) : undefined;

export function openSheetsText(archive: Archive): DocumentText {
  const root = parseXml(archive.text("content.xml"));
  const hiding = findAll(childOf(root, "automatic-styles"), "style").filter(
    (style) => childOf(style, "table-properties")?.attributes["table:display"] === "false",
  );
  const hiddenStyles = new Set(hiding.map(({ attributes }) => attributes["style:name"]));
  const sheets = findAll(childOf(root, "body"), "table").map((table) => openSheet(archive, table, hiddenStyles));
  return workbookText("OpenDocument spreadsheet", sheets);
}
