// Decodes a page of a TIFF file, which Bun cannot do on Linux. This runs in the converter's process.
import UTIF, { type IFD } from "utif2";
import { Refusal } from "../runtime/refusal.ts";
import { counted } from "../text/wording.ts";
import { checkPixels, encodePng, type PagePicture } from "./png.ts";

const TAGS = {
  width: "t256",
  height: "t257",
  bits: "t258",
  compression: "t259",
  colours: "t262",
  stripStarts: "t273",
  orientation: "t274",
  samples: "t277",
  stripLengths: "t279",
  layout: "t284",
  tileStarts: "t324",
  tileLengths: "t325",
} as const;

/** For anything else the library gives a black picture and no error. None, fax, LZW, JPEG, Deflate and PackBits: */
const COMPRESSIONS = [1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946];
/** The bits for each sample that it knows, for grey from white, grey from black, RGB, a palette, CMYK and YCbCr. */
const DEPTHS: Record<number, number[]> = {
  0: [1, 4, 8, 16],
  1: [1, 2, 8, 16, 32],
  2: [8, 16, 32],
  3: [1, 2, 4, 8],
  5: [8],
  6: [8],
};
const IN_PLANES = 2;
const [JPEG, GREY, RGB, YCBCR] = [7, 1, 2, 6];

const valuesOf = (image: IFD, tag: keyof typeof TAGS): number[] => Array.from((image[TAGS[tag]] ?? []) as number[]);

/** The tags whose values are the offsets of more directories: of smaller pictures, of Exif and of GPS data. */
const POINTER_TAGS = [330, 34665, 34853];

/** The library believes every count and offset, so a damaged directory could take all the converter's time and memory. */
function hasSoundDirectories(bytes: Buffer): boolean {
  const isLittle = bytes.toString("latin1", 0, 2) === "II";
  const number = (at: number, size: number): number =>
    at + size > bytes.length ? 0 : isLittle ? bytes.readUintLE(at, size) : bytes.readUintBE(at, size);
  // Pages may share values, such as a palette, so the file can seem to hold more of them than it has bytes.
  let valuesLeft = 4 * bytes.length + 2 ** 20;
  const endOf = (start: number): number => start + 2 + 12 * number(start, 2);
  function isSound(start: number, depth: number): boolean {
    for (let at = start + 2, end = endOf(start); at < end; at += 12) {
      const count = number(at + 4, 4);
      valuesLeft -= 1 + count;
      if (valuesLeft < 0 || depth > 4) return false;
      const list = count > 1 ? number(at + 8, 4) : at + 8;
      for (let nth = 0; nth < count && POINTER_TAGS.includes(number(at, 2)); nth++) {
        const inner = number(list + 4 * nth, 4);
        if (inner && !isSound(inner, depth + 1)) return false;
      }
    }
    return true;
  }
  const seen = new Set<number>();
  for (let start = number(4, 4); start; start = number(endOf(start), 4)) {
    if (seen.has(start)) return false;
    // The library stops at a directory whose first entry has no known type.
    const type = number(start + 4, 2);
    if (number(start, 2) && (type < 1 || type > 13)) break;
    if (!isSound(start, 0)) return false;
    seen.add(start);
  }
  return true;
}

export function decodeTiff(bytes: Uint8Array, page: number): PagePicture {
  const { buffer } = new Uint8Array(bytes);
  if (!hasSoundDirectories(Buffer.from(buffer))) throw new Refusal("it is damaged or cut short");
  const pages = UTIF.decode(buffer).filter((directory) => directory[TAGS.width]);
  const image = pages[page - 1];
  if (!image)
    throw new Refusal(pages.length ? `it has only ${counted(pages.length, "page")}` : "it is damaged or cut short");
  const tag = (name: keyof typeof TAGS, usual = 1): number => valuesOf(image, name)[0] ?? usual;
  const [width, height] = [tag("width"), tag("height")];
  checkPixels(width, height);
  const lengths = [...valuesOf(image, "stripLengths"), ...valuesOf(image, "tileLengths")];
  const starts = [...valuesOf(image, "stripStarts"), ...valuesOf(image, "tileStarts")];
  if (starts.some((start, at) => start + (lengths[at] ?? 0) > bytes.length))
    throw new Refusal("it is damaged or cut short");
  const isJpeg = tag("compression") === JPEG;
  const isKnown =
    COMPRESSIONS.includes(tag("compression")) &&
    DEPTHS[tag("colours", RGB)]?.includes(tag("bits")) &&
    (isJpeg || tag("colours") !== YCBCR);
  if (!isKnown || (tag("layout") === IN_PLANES && tag("samples") > 1)) {
    const kind = (["compression", "colours", "bits", "layout"] as const).map((name) => `${name} ${tag(name)}`);
    throw new Refusal(`this kind of TIFF is not supported (${kind.join(", ")})`);
  }
  // The library decodes JPEG data to three samples a pixel even if it is grey, and looks for a browser's colour profiles.
  if (isJpeg && tag("colours") === GREY)
    Object.assign(image, { [TAGS.colours]: [RGB], [TAGS.samples]: [3], [TAGS.bits]: [8, 8, 8] });
  Object.assign(globalThis, { window: {} });
  try {
    UTIF.decodeImage(buffer, image);
    return { png: encodePng(UTIF.toRGBA8(image), width, height), pages: pages.length, orientation: tag("orientation") };
  } finally {
    Reflect.deleteProperty(globalThis, "window");
  }
}
