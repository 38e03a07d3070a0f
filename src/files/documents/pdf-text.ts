// The text of a PDF, page by page, with its bookmarks as headings.
import { lettersOf } from "../../code/outlines/sections.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { charactersOf, notesOn, type OpenPdf, withPage, withPdf } from "./pdfium.ts";
import { type DocumentText, onOneLine, textWriter } from "./text.ts";

interface Bookmark {
  title: string;
  level: number;
  page: number;
}

/** A scan may have this much real text, such as a stamp or a page number. */
const STAMP_CHARACTERS = 100;
const GARBLED_SHARE = 0.15;
const [IMAGE_OBJECT, FORM_OBJECT] = [3, 5];

function bookmarksOf({ call, string, document }: OpenPdf): Bookmark[] {
  const found: Bookmark[] = [];
  // In a damaged file the bookmarks can form a ring.
  const seen = new Set([0]);
  function visit(parent: number, level: number): void {
    let mark = call("FPDFBookmark_GetFirstChild", document, parent);
    for (; !seen.has(mark); mark = call("FPDFBookmark_GetNextSibling", document, mark)) {
      seen.add(mark);
      const page = call("FPDFDest_GetDestPageIndex", document, call("FPDFBookmark_GetDest", document, mark)) + 1;
      const title = onOneLine(string("FPDFBookmark_GetTitle", mark).replace(/\p{Cc}/gu, " "));
      if (title) found.push({ title, level, page });
      visit(mark, level + 1);
    }
  }
  visit(0, 1);
  return found;
}

/** PDFium joins a word that was hyphenated at a line's end, and marks the place. The line then ends after the word. */
const linesOf = (characters: string): string[] =>
  characters
    .replace(/[\x02\ufffe](\S*) ?/g, (_, rest) => `${rest.replace(/[\x02\ufffe]/g, "")}\n`)
    // It also ends a line after raised text, such as a footnote's number, even before a comma.
    .replace(/\r\n(?=[,.;:)]\s)/g, "")
    .replace(/[\ufb00-\ufb06]/g, (ligature) => ligature.normalize("NFKC"))
    .replace(/[^\P{Cc}\r\n\t]/gu, "")
    .split(/[\r\n]+/)
    .map((line) => line.trimEnd())
    .filter(Boolean);

/** Whether the page has drawings but no text, or a picture over half of it and hardly any text. */
function looksScanned({ call, view, scratch }: OpenPdf, page: number, characters: number): boolean {
  if (characters > STAMP_CHARACTERS) return false;
  const count = call("FPDFPage_CountObjects", page);
  if (!characters) return count > 0;
  const area = call("FPDF_GetPageWidthF", page) * call("FPDF_GetPageHeightF", page);
  return Array.from({ length: count }, (_, index) => call("FPDFPage_GetObject", page, index)).some((object) => {
    if (![IMAGE_OBJECT, FORM_OBJECT].includes(call("FPDFPageObj_GetType", object))) return false;
    call("FPDFPageObj_GetBounds", object, scratch, scratch + 4, scratch + 8, scratch + 12);
    const side = (at: number): number => view(scratch, 16).readFloatLE(at + 8) - view(scratch, 16).readFloatLE(at);
    return side(0) * side(4) > area / 2;
  });
}

/** A font that does not say which letter each shape is gives the shapes' numbers, many of which are control codes. */
const isGarbled = (characters: string): boolean =>
  (characters.match(/[^\P{Cc}\r\n\t]|[\p{Co}\ufffd]/gu)?.length ?? 0) > Math.max(10, GARBLED_SHARE * characters.length);

function readPage(pdf: OpenPdf, page: number, text: number): { lines: string[]; remark: string; isPicture?: boolean } {
  const characters = charactersOf(pdf, text);
  const own = linesOf(characters);
  const lines = [...own, ...new Set(notesOn(pdf, page).map((note) => note.text))];
  if (isGarbled(characters)) return { lines, remark: "its fonts garble the text", isPicture: true };
  if (looksScanned(pdf, page, own.join("").length)) return { lines, remark: "a scan or picture", isPicture: true };
  return { lines, remark: lines.length ? "" : "blank" };
}

/** The index of the line, from `from` on, that holds a bookmark's title with at most a number before it. */
function lineOfTitle(lines: string[], title: string, from: number): number {
  const wanted = lettersOf(title);
  const found = lines.findIndex((line, index) => {
    const own = index < from ? "" : lettersOf(line);
    const isFirstHalf = own.length > 15 && wanted.startsWith(own);
    return own && (isFirstHalf || (own.endsWith(wanted) && own.length - wanted.length < 6));
  });
  return found < 0 ? from : found;
}

/** No page but the first is begun after `allowedMs`, so that a slow document still gives its start. */
export function pdfText(bytes: Uint8Array, allowedMs: number): Promise<DocumentText> {
  const end = performance.now() + allowedMs;
  return withPdf(bytes, (pdf) => {
    const out = textWriter();
    const bookmarks = Map.groupBy(bookmarksOf(pdf), ({ page }) => page);
    let [loaded, number] = [0, 1];
    for (; number <= pdf.pages && (!loaded || performance.now() < end); number++) {
      const found = withPage(pdf, number, (page, text) => readPage(pdf, page, text));
      const { lines, remark, isPicture } = found ?? { lines: [], remark: "damaged" };
      loaded += Number(Boolean(found));
      out.part(`[page ${number}${remark && `: ${remark}`}]`, { isPicture });
      let at = 0;
      for (const { title, level } of bookmarks.get(number) ?? []) {
        at = lineOfTitle(lines, title, at);
        out.heading(title, level, at);
      }
      if (lines.length) out.write(lines.join("\n"));
    }
    if (!loaded) throw new Refusal("it is damaged: no page can be loaded");
    if (number > pdf.pages) return out.finish({ kind: "PDF", unit: "page" });
    const caveat = `Time ran out after page ${number - 1}. ReadImage shows a later page, or use pdftotext in BashCommand`;
    for (; number <= pdf.pages; number++) out.part(`[page ${number}: not read]`);
    return { ...out.finish({ kind: "PDF", unit: "page", caveat }), isPartial: true };
  });
}
