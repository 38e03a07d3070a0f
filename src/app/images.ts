// Turns an image file, a page or a notebook's cell into a picture that a client accepts.
import { closeSync, readSync } from "node:fs";
import { MAX_DOCUMENT_BYTES } from "../files/documents/limits.ts";
import { kindOfBytes, SNIFFED_END } from "../files/read/document-kind.ts";
import { splitAtName } from "../files/read/path-spec.ts";
import { MAX_IMAGE_BYTES } from "../image/limits.ts";
import { type ImageView, viewImage } from "../image/view.ts";
import { Refusal } from "../runtime/refusal.ts";
import { mebibytes } from "../text/wording.ts";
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
    const head = Buffer.alloc(Math.min(stats.size, SNIFFED_END));
    readSync(fd, head, 0, head.length, 0);
    const kind = convertedFormatOf(head) ?? kindOfBytes(path, head);
    if (kind === "office") {
      throw new Refusal(
        `${name} is not an image. ReadFiles gives its text. To see a page, convert it to PDF with BashCommand.`,
      );
    }
    const [limit, what] =
      kind === "pdf" || kind === "notebook" ? [MAX_DOCUMENT_BYTES, "a document"] : [MAX_IMAGE_BYTES, "an image"];
    if (stats.size > limit) {
      throw new Refusal(
        `${name} is over the limit of ${mebibytes(limit)} for ${what}. Shrink a copy with BashCommand first.`,
      );
    }
    const bytes = Buffer.from(await Bun.file(fd).arrayBuffer());
    const part =
      kind && (await (await import("./documents/pictures.ts")).pictureOfPart(context, kind, { name, bytes }, symbol));
    const view = await viewImage({ name, bytes, ...part, redact: redactor.redact, signal });
    return { name, ...view, description: [view.description, ...(part?.notes ?? [])].join(" ") };
  } finally {
    closeSync(fd);
  }
}
