// Turns an image file into a picture for a client, and says in words what it was.
import { codeOf, Refusal } from "../runtime/refusal.ts";
import { containerOf } from "./containers.ts";
import { draw } from "./draw.ts";
import { decoder, fit, type Picture } from "./fit.ts";
import { MAX_PIXELS } from "./limits.ts";
import { embeddedImages, prepareSvg, svgSource } from "./svg.ts";

export interface ImageView {
  picture: Picture;
  description: string;
}

interface ImageFile {
  /** The file's name, as the caller knows it. */
  name: string;
  bytes: Buffer;
  /** For a picture that was made from another kind of file: what to call it, and its Exif orientation there. */
  kind?: string;
  orientation?: number;
  redact(text: string): string;
  signal: AbortSignal;
}

type PixelSize = { width: number; height: number };

const DARK = "#303030";

/** Unsupported formats, which are recognised so that the refusal can name them. */
const OTHER_FORMATS: [RegExp, string][] = [
  [/^(II\+\0|MM\0\+)/, "a BigTIFF image"],
  [/^\0\0\x01\0/, "an ICO image"],
  [/^\x1f\x8b/, "compressed with gzip"],
];

function notAnImage({ name, bytes }: ImageFile): Refusal {
  if (!bytes.length) return new Refusal(`${name} is empty. Make the image again.`);
  const head = bytes.toString("latin1", 0, 64);
  if (head.startsWith("version https://git-lfs")) {
    return new Refusal(`${name} is a Git LFS pointer, not the image. Run git lfs pull first.`);
  }
  const kind = OTHER_FORMATS.find(([magic]) => magic.test(head))?.[1];
  const formats = "PNG, JPEG, GIF, WebP, BMP, TIFF or SVG";
  return new Refusal(
    kind
      ? `${name} is ${kind}. Convert it to PNG with BashCommand first.`
      : `${name} is not an image in ${formats}. If it is text, use ReadFiles.`,
  );
}

function describe(
  kind: string,
  size: PixelSize,
  { width, height, ...picture }: Picture & PixelSize,
  notes: string[],
): ImageView {
  const shown = width === size.width && height === size.height ? "" : `, shown at ${width}x${height}`;
  return { picture, description: [`${kind}, ${size.width}x${size.height} pixels${shown}.`, ...notes].join(" ") };
}

/** Reads only the header. */
async function sizeWithinLimit(bytes: Buffer, subject: string): Promise<PixelSize> {
  const size = await new Bun.Image(bytes, { maxPixels: Number.MAX_SAFE_INTEGER }).metadata();
  if (size.width * size.height <= MAX_PIXELS) return size;
  throw new Refusal(
    `${subject} is ${size.width}x${size.height} pixels, over the limit of ${MAX_PIXELS / 1e6} megapixels. ` +
      "Crop or shrink a copy with BashCommand first.",
  );
}

async function viewSvg({ name, redact, signal }: ImageFile, source: string): Promise<ImageView> {
  for (const image of embeddedImages(source)) {
    await sizeWithinLimit(image, `An image inside ${name}`).catch((error) => {
      if (error instanceof Refusal) throw error;
    });
  }
  const { svg, notes } = prepareSvg(source, redact);
  const drawOn = (background: string) =>
    draw(svg, background, signal).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      throw new Refusal(`The SVG ${name} cannot be shown: ${error.message}. ReadFiles shows its source.`);
    });
  let drawing = await drawOn("white");
  if (drawing.blank) {
    const onDark = await drawOn(DARK);
    if (!onDark.blank) drawing = onDark;
    notes.push(onDark.blank ? "It is all one colour." : "It is white, so it is shown on grey.");
  }
  const size = { width: Math.ceil(drawing.width), height: Math.ceil(drawing.height) };
  return describe("SVG", size, await fit(Uint8Array.fromBase64(drawing.png), true), notes);
}

export async function viewImage(source: ImageFile): Promise<ImageView> {
  const container = containerOf(source.bytes);
  if (!container) {
    const svg = svgSource(source.bytes);
    if (svg === undefined) throw notAnImage(source);
    return viewSvg(source, svg);
  }
  const { whole, frames, firstFrame, isUncommon } = container;
  const { kind = container.name, orientation = container.orientation ?? 1 } = source;
  const broken = (how: string) => new Refusal(`${source.name} is a ${how} ${kind} image. Make or copy it again.`);
  const bytes = firstFrame ?? source.bytes;
  try {
    const { width, height } = await sizeWithinLimit(bytes, source.name);
    const isSideways = orientation >= 5 && orientation <= 8;
    const size = isSideways ? { width: height, height: width } : { width, height };
    if (!whole) throw broken("truncated");
    // Some clients ignore a JPEG's Exif orientation, and some reject animations.
    const reusable = frames === 1 && !isUncommon && !firstFrame && !bytes.includes("Exif\0");
    const notes = frames > 1 ? [`This is the first of its ${frames} frames.`] : [];
    const view = describe(kind, size, await fit(bytes, reusable, orientation), notes);
    // Decode it once as a test: a picture that the model's API cannot decode makes every later request of the chat fail.
    if (reusable) await decoder(Buffer.from(view.picture.data, "base64")).resize(1, 1).png().bytes();
    return view;
  } catch (error) {
    if (isUncommon && whole && codeOf(error)?.startsWith("ERR_IMAGE")) {
      const cause = `${source.name} is ${kind === "AVIF" ? "an" : "a"} ${kind} image that this system cannot decode`;
      throw new Refusal(`${cause}. Convert it to PNG or JPEG with BashCommand first.`);
    }
    throw codeOf(error)?.startsWith("ERR_IMAGE") ? broken(whole ? "damaged" : "truncated") : error;
  }
}
