// Draws a page of a PDF. The server first asks for the page's text, and names the secrets in it that must be covered.
import { encodePng, type PagePicture } from "../../image/png.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { counted } from "../../text/wording.ts";
import { charactersOf, notesOn, type OpenPdf, withPage, withPdf } from "./pdfium.ts";

export interface PictureRequest {
  bytes: Uint8Array;
  page: number;
  /** Spans of the text that `textOnPage` gives. */
  covered?: { start: number; end: number }[];
}

/** The longer side. At this size small print is legible, and models scale larger pictures down. */
const SIDE = 1568;
/** From fpdfview.h: draw annotations, and write pixels in the order red, green, blue, alpha. */
const FLAGS = 0x01 | 0x10;
const [WHITE, BLACK] = [0xffffffff, 0xff000000];

function onPage<T>({ bytes, page }: PictureRequest, use: (pdf: OpenPdf, page: number, text: number) => T): Promise<T> {
  return withPdf(bytes, (pdf) => {
    if (page > pdf.pages) throw new Refusal(`it has only ${counted(pdf.pages, "page")}`);
    const result = withPage(pdf, page, (handle, text) => use(pdf, handle, text));
    if (result === undefined) throw new Refusal(`its page ${page} is damaged`);
    return result;
  });
}

/** The page's characters, then a line for each note. Also gives the end of the page before, where a key may begin. */
export function textOnPage(request: PictureRequest): Promise<{ text: string; before: string }> {
  return onPage(request, (pdf, page, text) => ({
    text: [charactersOf(pdf, text), ...notesOn(pdf, page).map((note) => note.text)].join("\n"),
    before: `${withPage(pdf, request.page - 1, (_, earlier) => charactersOf(pdf, earlier)) ?? ""}\n`,
  }));
}

/** The boxes, in the page's coordinates, in which the spans are drawn. */
function boxesOf(pdf: OpenPdf, page: number, text: number, spans: PictureRequest["covered"] = []): number[][] {
  const { call, view, scratch } = pdf;
  const boxes: number[][] = [];
  const length = charactersOf(pdf, text).length;
  for (const { start, end } of spans.filter((span) => span.start < length)) {
    const [first = 0, last = 0] = [start, Math.min(end, length) - 1].map((at) =>
      call("FPDFText_GetCharIndexFromTextIndex", text, at),
    );
    const count = call("FPDFText_CountRects", text, first, last - first + 1);
    for (let index = 0; index < count; index++) {
      call("FPDFText_GetRect", text, index, scratch, scratch + 8, scratch + 16, scratch + 24);
      boxes.push([0, 8, 16, 24].map((at) => view(scratch, 32).readDoubleLE(at)));
    }
  }
  let from = length + 1;
  for (const note of notesOn(pdf, page)) {
    if (spans.some(({ start, end }) => start < from + note.text.length && end > from)) boxes.push(note.box);
    from += note.text.length + 1;
  }
  return boxes;
}

export function drawPage(request: PictureRequest): Promise<PagePicture> {
  return onPage(request, (pdf, page, text) => {
    const { call, view, scratch, form, pages } = pdf;
    const points = [call("FPDF_GetPageWidthF", page), call("FPDF_GetPageHeightF", page)];
    const [width = 1, height = 1] = points.map((side) => Math.max(1, Math.round((side * SIDE) / Math.max(...points))));
    const area = [0, 0, width, height];
    const bitmap = call("FPDFBitmap_Create", width, height, 1);
    call("FPDFBitmap_FillRect", bitmap, ...area, WHITE);
    if (form) call("FORM_OnAfterLoadPage", page, form);
    call("FPDF_RenderPageBitmap", bitmap, page, ...area, 0, FLAGS);
    if (form) call("FPDF_FFLDraw", form, bitmap, page, ...area, 0, FLAGS);
    const toPixel = (x = 0, y = 0): [number, number] => {
      call("FPDF_PageToDevice", page, ...area, 0, x, y, scratch, scratch + 4);
      return [view(scratch, 8).readInt32LE(0), view(scratch, 8).readInt32LE(4)];
    };
    for (const [left, top, right, bottom] of boxesOf(pdf, page, text, request.covered)) {
      const [[x1, y1], [x2, y2]] = [toPixel(left, top), toPixel(right, bottom)];
      const corner = [Math.min(x1, x2) - 2, Math.min(y1, y2) - 2];
      call("FPDFBitmap_FillRect", bitmap, ...corner, Math.abs(x2 - x1) + 4, Math.abs(y2 - y1) + 4, BLACK);
    }
    if (form) call("FORM_OnBeforeClosePage", page, form);
    const png = encodePng(view(call("FPDFBitmap_GetBuffer", bitmap), 4 * width * height), width, height);
    call("FPDFBitmap_Destroy", bitmap);
    return { png, pages };
  });
}
