// Opens a PDF with PDFium. Its C functions are called directly, since the package wraps no bookmarks or annotations.
import { PDFiumModule } from "@hyzyla/pdfium";
import wasm from "@hyzyla/pdfium/pdfium.wasm" with { type: "file" };
import { readAsset } from "../../runtime/asset.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { lazy } from "../../runtime/resources.ts";
import { commentText, onOneLine } from "./text.ts";

export interface OpenPdf {
  /** Calls a function of PDFium's public headers. Pointers and handles are numbers. */
  call(name: string, ...args: number[]): number;
  /** Memory that is freed with the document. A view of it is valid only until the next call. */
  allocate(size: number): number;
  view(pointer: number, size: number): Buffer;
  /** The result of a function that fills a buffer, its last two arguments, with UTF-16 and returns the size. */
  string(name: string, ...args: number[]): string;
  /** A zeroed kilobyte for functions' small results. */
  scratch: number;
  document: number;
  /** The handle through which form fields are read and drawn. */
  form: number;
  pages: number;
}

/** From fpdfview.h. */
const [NEEDS_PASSWORD, UNKNOWN_SECURITY] = [4, 5];
/** From fpdf_annot.h and fpdf_formfill.h. */
const [LINK, POPUP, WIDGET] = [2, 16, 20];
const HIDDEN_FLAG = 2;
const PASSWORD_FLAG = 1 << 13;

const library = lazy(async () => {
  const module = await PDFiumModule({ wasmBinary: readAsset(wasm) });
  const functions = module as unknown as Record<string, (...args: number[]) => number>;
  const call = (name: string, ...args: number[]): number => (functions[`_${name}`] as (typeof functions)[0])(...args);
  call("FPDF_InitLibrary");
  return { module, call };
});

export async function withPdf<T>(bytes: Uint8Array, use: (pdf: OpenPdf) => T): Promise<T> {
  const { module, call } = await library();
  const { malloc, free } = module.wasmExports;
  const held: number[] = [];
  const view = (pointer: number, size: number): Buffer => Buffer.from(module.HEAPU8.buffer, pointer, size);
  function allocate(size: number): number {
    const pointer = malloc(size) >>> 0;
    if (!pointer) throw new Refusal("it needs too much memory");
    held.push(pointer);
    view(pointer, size).fill(0);
    return pointer;
  }
  function string(name: string, ...args: number[]): string {
    const size = call(name, ...args, 0, 0);
    if (size <= 2) return "";
    const buffer = allocate(size);
    call(name, ...args, buffer, size);
    return view(buffer, size - 2).toString("utf16le");
  }
  const [data, scratch, formInfo] = [allocate(bytes.length), allocate(1024), allocate(256)];
  view(data, bytes.length).set(bytes);
  const document = call("FPDF_LoadMemDocument", data, bytes.length, 0);
  let form = 0;
  try {
    if (!document) {
      const isLocked = [NEEDS_PASSWORD, UNKNOWN_SECURITY].includes(call("FPDF_GetLastError"));
      throw new Refusal(isLocked ? "it is encrypted" : "it is damaged or cut short");
    }
    // The structure's version. Its callbacks stay null, so no script or action of the document can run.
    view(formInfo, 4).writeInt32LE(2);
    if (call("FPDF_GetFormType", document)) form = call("FPDFDOC_InitFormFillEnvironment", document, formInfo);
    return use({ call, allocate, view, string, scratch, document, form, pages: call("FPDF_GetPageCount", document) });
  } finally {
    if (form) call("FPDFDOC_ExitFormFillEnvironment", form);
    if (document) call("FPDF_CloseDocument", document);
    for (const pointer of held) free(pointer);
  }
}

/** Pages count from 1. Gives nothing for a page that does not load. */
export function withPage<T>(pdf: OpenPdf, number: number, use: (page: number, text: number) => T): T | undefined {
  const page = pdf.call("FPDF_LoadPage", pdf.document, number - 1);
  if (!page) return undefined;
  const text = pdf.call("FPDFText_LoadPage", page);
  try {
    return use(page, text);
  } finally {
    pdf.call("FPDFText_ClosePage", text);
    pdf.call("FPDF_ClosePage", page);
  }
}

/** The characters of a page as PDFium orders them, with its marks for line ends and hyphens. */
export function charactersOf({ call, allocate, view }: OpenPdf, text: number): string {
  const count = call("FPDFText_CountChars", text);
  if (count <= 0) return "";
  const buffer = allocate(2 * count + 2);
  const written = call("FPDFText_GetText", text, 0, count, buffer);
  return view(buffer, 2 * Math.max(0, written - 1)).toString("utf16le");
}

export interface PageNote {
  text: string;
  /** Left, top, right and bottom, in the page's coordinates. */
  box: number[];
}

/** The comments and the filled form fields of a page. */
export function notesOn({ call, string, view, scratch, form }: OpenPdf, page: number): PageNote[] {
  const entry = (annotation: number, key: string): string => {
    view(scratch, 64).write(`${key}\0`);
    return string("FPDFAnnot_GetStringValue", annotation, scratch);
  };
  function describe(annotation: number): string {
    const type = call("FPDFAnnot_GetSubtype", annotation);
    if (type === LINK || type === POPUP || call("FPDFAnnot_GetFlags", annotation) & HIDDEN_FLAG) return "";
    if (type !== WIDGET) {
      const contents = entry(annotation, "Contents");
      return contents.trim() && commentText(entry(annotation, "T"), contents);
    }
    if (!form || call("FPDFAnnot_GetFormFieldFlags", form, annotation) & PASSWORD_FLAG) return "";
    const value = onOneLine(string("FPDFAnnot_GetFormFieldValue", form, annotation));
    return value && value !== "Off"
      ? `[field] ${string("FPDFAnnot_GetFormFieldName", form, annotation)} = ${value}`
      : "";
  }
  return Array.from({ length: call("FPDFPage_GetAnnotCount", page) }, (_, index) => {
    const annotation = call("FPDFPage_GetAnnot", page, index);
    const text = annotation ? describe(annotation) : "";
    call("FPDFAnnot_GetRect", annotation, scratch);
    const box = [0, 4, 8, 12].map((at) => view(scratch, 16).readFloatLE(at));
    call("FPDFPage_CloseAnnot", annotation);
    return { text, box };
  }).filter(({ text }) => text);
}
