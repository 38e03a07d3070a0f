// Reads the sheets of an Excel workbook.
import { getFormatFromId, isDateFormat } from "numfmt";
import { Refusal } from "../../runtime/refusal.ts";
import {
  type Archive,
  childNamed,
  elementsIn,
  findAll,
  localName,
  paragraphsIn,
  parseXml,
  prefixedAttribute,
  textIn,
  type XmlElement,
} from "./archive.ts";
import { chartLines, shownNumber } from "./charts.ts";
import { commentText, type DocumentText, onOneLine } from "./text.ts";
import { type CellRange, LAST_COLUMN, type Sheet, type SheetRow, workbookText } from "./workbook.ts";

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

function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = 26 * column + (reference.charCodeAt(at) & 31);
  if (column > LAST_COLUMN) throw new Refusal("it is damaged");
  return column - 1;
}

const isOn = (value: string | undefined): boolean => value === "1" || value === "true";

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
  const isRaised = childNamed(childNamed(run, "rPr"), "vertAlign")?.attributes.val === "superscript";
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
  const own = elementsIn(childNamed(styles, "numFmts")).map(({ attributes }) => attributes);
  const patterns = new Map(own.map(({ numFmtId, formatCode }) => [Number(numFmtId), formatCode]));
  return elementsIn(childNamed(styles, "cellXfs")).map(({ attributes }) => {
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
    const value = textIn(childNamed(cell, "v"));
    if (!value) {
      // A workbook that a script wrote has formulas that nothing has calculated yet.
      const formula = type === "str" ? "" : textIn(childNamed(cell, "f"));
      return formula ? `=${formula}` : stringIn(childNamed(cell, "is"));
    }
    const pending = isUncalculated && value === "0" && textIn(childNamed(cell, "f"));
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
      const text = stringIn(childNamed(comment, "text")).replace(/^\[Threaded comment\].*?\nComment:/s, "");
      return `${attributes.ref} ${commentText(author, text)}`;
    });
    const boxes = findAll(root, "txBody").flatMap((box) => paragraphsIn(box) || []);
    const charts = (root ? archive.links(part) : []).filter((link) => link.type === "chart");
    const drawn = [
      ...boxes.map((box) => `[text box: ${onOneLine(box)}]`),
      ...charts.flatMap((link) => chartLines(archive.xml(link.part))),
    ];
    return [...comments, ...drawn];
  });
}

export function excelText(archive: Archive, main: string): DocumentText {
  const [workbook, links] = [archive.xml(main), archive.links(main)];
  const listed = elementsIn(childNamed(workbook, "sheets"));
  if (!listed.length) throw new Refusal("it is damaged: it lists no sheet");
  const partOf = (type: string): string => links.find((link) => link.type === type)?.part ?? "";
  const strings = Array.from(itemsOf(archive.text(partOf("sharedStrings")), "sst", "si"), stringIn);
  const styles = numberStyles(
    archive.xml(partOf("styles")),
    isOn(childNamed(workbook, "workbookPr")?.attributes.date1904),
  );
  // XlsxWriter, which pandas uses, saves 0 as every formula's value and asks for a calculation on opening.
  const isUncalculated = isOn(childNamed(workbook, "calcPr")?.attributes.fullCalcOnLoad);
  const sheets = listed.values().map((sheet): Sheet => {
    const { name = "", state = "visible" } = sheet.attributes;
    const part = links.find(({ id }) => id === prefixedAttribute(sheet, "id"))?.part ?? "";
    const xml = archive.text(part);
    const extras = xml ? extrasOf(archive, part) : ["[Its content is missing from the file]"];
    const rows = rowsOf(xml, strings, styles, isUncalculated);
    return { name: unescaped(name), hidden: state !== "visible", rows, extras, ...layoutOf(xml) };
  });
  return workbookText("Excel workbook", sheets);
}
