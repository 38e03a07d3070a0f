// A document as lines of text, with the places of its pages, slides, sheets or cells, and of its headings.
import type { Heading } from "../../code/outlines/sections.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { countNewlines } from "../../text/strings.ts";
import { mebibytes } from "../../text/wording.ts";
import { MAX_TEXT_CHARACTERS } from "./limits.ts";

export interface DocumentPart {
  /** The line of its marker. It reaches to the next part. */
  line: number;
  /** A sheet's name. */
  name?: string;
  /** It shows more than its text tells, as a scanned page or a cell with a plot does. */
  isPicture?: boolean;
}

export interface DocumentText {
  /** As a reply names it, such as `PDF` or `Excel workbook`. */
  kind: string;
  unit?: "page" | "slide" | "sheet" | "cell";
  parts: DocumentPart[];
  headings: Heading[];
  /** What the reader should know is missing. */
  caveat?: string;
  /** Time ran out before its last pages. */
  isPartial?: boolean;
  /** Every line ends with a line feed. */
  text: string;
  total: number;
}

export interface TextWriter {
  /** Adds a line, or several if the text has line feeds. */
  write(text: string): void;
  /** Starts a page, slide, sheet or cell with its marker. */
  part(marker: string, details?: Omit<DocumentPart, "line">): void;
  /** Notes that a heading stands on the next line, or that many lines further on. */
  heading(title: string, level: number, ahead?: number): void;
  finish(about: Pick<DocumentText, "kind" | "unit" | "caveat">): DocumentText;
}

export function textWriter(): TextWriter {
  const [pieces, parts, headings]: [string[], DocumentPart[], Heading[]] = [[], [], []];
  let [total, length] = [0, 0];
  function write(text: string): void {
    length += text.length + 1;
    if (length > MAX_TEXT_CHARACTERS) throw new Refusal(`its text is over ${mebibytes(MAX_TEXT_CHARACTERS)}`);
    pieces.push(text, "\n");
    total += 1 + countNewlines(text);
  }
  return {
    write,
    part(marker, details) {
      parts.push({ ...details, line: total + 1 });
      write(marker);
    },
    heading(title, level, ahead = 0) {
      // A heading at the top of a part takes the part's marker with it.
      const atTop = !ahead && parts.at(-1)?.line === total;
      headings.push({ title, level, line: atTop ? total : total + 1 + ahead });
    },
    finish: (about) => ({ ...about, parts, headings, text: pieces.join(""), total }),
  };
}

/** Text for one line, such as a table's cell. */
export const onOneLine = (text: string): string =>
  text.trim().replace(/\s+/g, (gap) => (/[\r\n]/.test(gap) ? " <br> " : gap));

/** A row of a table. Nothing but the bar is escaped, so that secrets keep the forms by which they are found. */
export const tableRow = (cells: string[]): string =>
  `| ${cells.map((cell) => onOneLine(cell).replaceAll("|", "\\|")).join(" | ")} |`;

/** What stands in a table for a cell that is merged with the one above, or the one to its left. */
export const [MERGED_UP, MERGED_LEFT] = ["↑", "←"];

export const commentText = (author: string | undefined, text: string): string =>
  `[comment${author ? ` by ${author}` : ""}: ${onOneLine(text)}]`;
