// Reads the sheets of an OpenDocument spreadsheet.
import { type Archive, childNamed, elementsIn, findAll, parseXml, textIn, type XmlElement } from "./archive.ts";
import { openChartLines } from "./charts.ts";
import { commentText, type DocumentText } from "./text.ts";
import {
  type CellRange,
  LAST_COLUMN,
  LAST_ROW,
  lettersOfColumn,
  type Sheet,
  type SheetRow,
  workbookText,
} from "./workbook.ts";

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
  commentText(textIn(childNamed(annotation, "creator")), findAll(annotation, "p").map(openText).join("\n"));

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
      const annotation = childNamed(cell, "annotation");
      if (annotation) extras.push(`${lettersOfColumn(column)}${number} ${openComment(annotation)}`);
      column = Math.min(next, LAST_COLUMN);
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
  const hiding = findAll(childNamed(root, "automatic-styles"), "style").filter(
    (style) => childNamed(style, "table-properties")?.attributes["table:display"] === "false",
  );
  const hiddenStyles = new Set(hiding.map(({ attributes }) => attributes["style:name"]));
  const sheets = findAll(childNamed(root, "body"), "table").map((table) => openSheet(archive, table, hiddenStyles));
  return workbookText("OpenDocument spreadsheet", sheets);
}
