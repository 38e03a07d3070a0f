// The text of a Word, Excel, PowerPoint, OpenDocument or EPUB file, whichever its content shows it to be.
import { type ConvertErrorCode, type Format, formatFromBytes, initSync, toDocument } from "@firecrawl/anydoc-wasm";
import wasm from "@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm" with { type: "file" };
import { readAsset } from "../../runtime/asset.ts";
import { codeOf, messageOf, Refusal } from "../../runtime/refusal.ts";
import { lazy } from "../../runtime/resources.ts";
import { type Archive, localName, openArchive } from "./archive.ts";
import { type Insert, writeBlocks } from "./blocks.ts";
import { excelText } from "./excel.ts";
import { prepareOpenDocument, prepareSlides, prepareWord } from "./inserts.ts";
import { openSheetsText } from "./open-sheets.ts";
import { type DocumentText, textWriter } from "./text.ts";

const ABOUT: Partial<Record<Format, Pick<DocumentText, "kind" | "unit" | "caveat">>> = {
  docx: { kind: "Word document" },
  pptx: { kind: "PowerPoint presentation", unit: "slide" },
  odt: { kind: "OpenDocument text" },
  odp: { kind: "OpenDocument presentation", unit: "slide" },
  epub: { kind: "EPUB book" },
  doc: { kind: "Word 97 document", caveat: "Comments, text boxes and page headers are left out" },
  ppt: { kind: "PowerPoint 97 presentation", caveat: "Slides are not numbered, and charts are left out" },
  // Only the binary workbooks, .xls and .xlsb, go to the library.
  xlsx: {
    kind: "binary Excel workbook",
    unit: "sheet",
    caveat: "Hidden and empty sheets, hidden rows and columns, comments and charts are left out",
  },
};

const loadLibrary = lazy(() => initSync({ module: readAsset(wasm) }));

function refusalFor(error: unknown): unknown {
  const code = codeOf(error) as ConvertErrorCode | undefined;
  if (!code) return error;
  if (code === "encrypted") return new Refusal("it is encrypted");
  if (messageOf(error).includes("FIB magic")) return new Refusal("it is from a version of Word before 97");
  const cause = { resourceLimit: "too large", unsupported: "of a kind that is not supported" }[code as string];
  return new Refusal(`it is ${cause ?? "damaged, or saved in a form that is not supported"} (${messageOf(error)})`);
}

function convertedText(bytes: Uint8Array, format: Format, inserts: Insert[] = [], last: string[] = []): DocumentText {
  loadLibrary();
  const out = textWriter();
  try {
    const options = { inserts, hasSpeakerNotes: /^(ppt|odp)/.test(format), hasSheets: format === "xlsx" };
    const document = toDocument(bytes, format);
    // The library gives no name for a workbook's only sheet.
    if (options.hasSheets && document.blocks[0]?.table) out.part("[sheet 1]");
    writeBlocks(out, document, options);
  } catch (error) {
    throw refusalFor(error);
  }
  for (const line of last) out.write(line);
  return out.finish(ABOUT[format] ?? { kind: format });
}

function openDocumentText(archive: Archive): DocumentText | undefined {
  if (archive.text("META-INF/manifest.xml").includes("encryption-data")) throw new Refusal("it is encrypted");
  const body = /<office:(text|spreadsheet|presentation)[\s/>]/.exec(archive.text("content.xml"))?.[1];
  if (!body) return undefined;
  if (body === "spreadsheet") return openSheetsText(archive);
  const inserts: Insert[] = [];
  prepareOpenDocument(archive, inserts);
  return convertedText(archive.pack(), body === "text" ? "odt" : "odp", inserts);
}

function archiveText(archive: Archive): DocumentText | undefined {
  if (archive.text("META-INF/container.xml")) {
    // Fonts may be scrambled in any book. Encrypted chapters mean DRM.
    if (/URI="[^"]*\.x?html?"/.test(archive.text("META-INF/encryption.xml"))) throw new Refusal("it is encrypted");
    return convertedText(archive.pack(), "epub");
  }
  const main = archive.links("").find(({ type }) => type === "officeDocument")?.part;
  if (!main) return openDocumentText(archive);
  if (main.endsWith(".bin")) return convertedText(archive.pack(), "xlsx");
  const root = localName(/<(?![?!])([\w:.-]+)/.exec(archive.text(main).replace(/<!--.*?-->/s, ""))?.[1] ?? "");
  const inserts: Insert[] = [];
  if (root === "workbook") return excelText(archive, main);
  if (root === "document") {
    const margins = prepareWord(archive, main, inserts);
    return convertedText(archive.pack(), "docx", inserts, margins);
  }
  if (root !== "presentation") return undefined;
  prepareSlides(archive, main, inserts);
  return convertedText(archive.pack(), "pptx", inserts);
}

/** Nothing if the file is another kind of archive or compound file, such as a NuGet package or an installer. */
export function officeText(bytes: Uint8Array): DocumentText | undefined {
  if (bytes[0] === "P".charCodeAt(0)) return archiveText(openArchive(bytes));
  // With a password, even a modern Office file is a compound file.
  if (Buffer.from(bytes).includes("EncryptedPackage", 0, "utf16le")) throw new Refusal("it is encrypted");
  loadLibrary();
  const format = formatFromBytes(bytes);
  return format && convertedText(bytes, format);
}
