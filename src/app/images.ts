// Turns an image file, a page or a notebook's cell into a picture that a client accepts.
import { closeSync } from "node:fs";
import { MAX_DOCUMENT_BYTES, mebibytes } from "../files/documents/limits.ts";
import { kindOfBytes } from "../files/read/document-kind.ts";
import { splitAtName } from "../files/read/path-spec.ts";
import { MAX_IMAGE_BYTES } from "../image/limits.ts";
import { type ImageView, viewImage } from "../image/view.ts";
import { Refusal } from "../runtime/refusal.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Context } from "./context.ts";

/** The image formats that go to the converter: TIFF, and BMP with at most 16 bits a pixel. */
function convertedFormatOf(bytes: Buffer): "tiff" | "bmp" | undefined {
  const head = bytes.toString("latin1", 0, 30);
  if (/^(II\*\0|MM\0\*)/.test(head)) return "tiff";
  return /^BM.{4}\0{4}.{18}[\x01-\x10]\0/s.test(head) ? "bmp" : undefined;
}

export async function readImage(context: Context, given: string): Promise<ImageView & { name: string }> {
  const { thread, files, redactor, signal } = context;
  const { path, symbol } = splitAtName(given, thread.cwd);
  const name = displayPath(path, thread.cwd);
  const { fd, stats } = files.open(path);
  try {
    if (stats.size > MAX_DOCUMENT_BYTES) throw tooLarge(name, MAX_DOCUMENT_BYTES);
    const bytes = Buffer.from(await Bun.file(fd).arrayBuffer());
    const kind = convertedFormatOf(bytes) ?? kindOfBytes(path, bytes);
    if (kind === "office") {
      throw new Refusal(
        `${name} is not an image. ReadFiles gives its text. To see a page, convert it to PDF with BashCommand.`,
      );
    }
    if (!kind && bytes.length > MAX_IMAGE_BYTES) throw tooLarge(name, MAX_IMAGE_BYTES);
    const part =
      kind && (await (await import("./documents/pictures.ts")).pictureOfPart(context, kind, { name, bytes }, symbol));
    const view = await viewImage({ name, bytes, ...part, redact: redactor.redact, signal });
    return { name, ...view, description: [view.description, ...(part?.notes ?? [])].join(" ") };
  } finally {
    closeSync(fd);
  }
}

const tooLarge = (name: string, limit: number): Refusal =>
  new Refusal(`${name} is over the limit of ${mebibytes(limit)} for an image. Shrink a copy with BashCommand first.`);
