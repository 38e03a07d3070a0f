// The picture of a PDF's page or a notebook's cell, or of an image that Bun cannot decode.
import { convert } from "../../files/documents/converter.ts";
import { parseNotebook, picturesOf } from "../../files/documents/notebook.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { counted, firstFew } from "../../text/wording.ts";
import type { Context } from "../context.ts";
import { cannotRead } from "./text.ts";

export interface PartPicture {
  /** An image file. */
  bytes: Buffer;
  /** What to call it, where that is not the format of `bytes`. */
  kind?: string;
  orientation?: number;
  notes: string[];
}

/** `3`, or `3.2` for a cell's second picture. */
function numbersOf(name: string, asked: string): [number, number] {
  const [, first, second = 1] = /^(?:(?:page|cell)[= ]?)?([1-9]\d{0,8})(?:\.([1-9]\d*))?$/i.exec(asked) ?? [];
  if (!first) throw new Refusal(`ReadImage shows one page or cell at a time. Give its number, as in ${name}#3.`);
  return [Number(first), Number(second)];
}

function cellPicture(name: string, bytes: Buffer, asked: string | undefined): PartPicture | undefined {
  const all = parseNotebook(bytes.toString())?.cells.map(picturesOf);
  if (!all) return undefined;
  const drawn = all.flatMap((pictures, index) => (pictures.length ? String(index + 1) : []));
  if (!drawn[0]) throw new Refusal(`${name} has no pictures. ReadFiles shows its cells.`);
  const [cell, number] = numbersOf(name, asked ?? drawn[0]);
  const pictures = all[cell - 1] ?? [];
  const picture = pictures[number - 1];
  if (!picture) {
    const has = pictures.length ? `only ${counted(pictures.length, "picture")}` : "no picture";
    throw new Refusal(`Cell ${cell} of ${name} has ${has}. These cells have pictures: ${firstFew(drawn, 20)}.`);
  }
  const next = number < pictures.length ? ` The next is ${name}#${cell}.${number + 1}.` : "";
  return { bytes: picture, notes: [`Picture ${number} of ${pictures.length} in cell ${cell}.${next}`] };
}

async function pdfPicture({ redactor, signal }: Context, bytes: Buffer, page: number): Promise<PartPicture> {
  const { text, before } = await convert("pageText", { bytes, page }, signal);
  const covered = redactor.findSecrets(text, before).map(({ start, end }) => ({ start, end }));
  const { png, pages } = await convert("pagePicture", { bytes, page, covered }, signal);
  const notes = covered.length ? ["Secrets are blacked out."] : [];
  return { bytes: Buffer.from(png), kind: `PDF page ${page} of ${pages}`, notes };
}

async function decodedPicture(
  { signal }: Context,
  format: "tiff" | "bmp",
  bytes: Buffer,
  page: number,
): Promise<PartPicture> {
  const { png, pages, orientation } = await convert(format, { bytes, page }, signal);
  const kind = format.toUpperCase() + (pages > 1 ? ` page ${page} of ${pages}` : "");
  return { bytes: Buffer.from(png), kind, orientation, notes: [] };
}

/** `asked` is what followed `#` in the path. Nothing if the file turns out to be no notebook. */
export async function pictureOfPart(
  context: Context,
  kind: "pdf" | "tiff" | "bmp" | "notebook",
  { name, bytes }: { name: string; bytes: Buffer },
  asked: string | undefined,
): Promise<PartPicture | undefined> {
  if (kind === "notebook") return cellPicture(name, bytes, asked);
  const [page] = numbersOf(name, asked ?? "1");
  const drawn = kind === "pdf" ? pdfPicture(context, bytes, page) : decodedPicture(context, kind, bytes, page);
  return drawn.catch((error) => {
    throw error instanceof Refusal ? cannotRead(name, error.message) : error;
  });
}
