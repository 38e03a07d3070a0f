// Brings a picture within what a client accepts, losing as little as that allows.
import { MAX_BASE64, MAX_PIXELS, MAX_SIDE } from "./limits.ts";

export interface Picture {
  /** Base64. */
  data: string;
  mimeType: string;
}

const MAX_BYTES = (MAX_BASE64 / 4) * 3;
const [FINE, COARSE] = [85, 60];
/** The approximate size of an image at coarse quality, relative to fine quality. */
const COARSE_SHARE = 0.7;
/** Aim a little below the limit, to avoid another attempt. */
const MARGIN = 0.95;

export const decoder = (bytes: Uint8Array): Bun.Image => new Bun.Image(bytes, { maxPixels: MAX_PIXELS });

const within = (image: Bun.Image, side: number): Bun.Image =>
  image.resize(side, side, { fit: "inside", withoutEnlargement: true });

/** What makes a picture upright, by its Exif orientation. Bun rotates first and mirrors afterwards. */
const UPRIGHT: Record<number, (image: Bun.Image) => Bun.Image> = {
  2: (image) => image.flop(),
  3: (image) => image.rotate(180),
  4: (image) => image.flip(),
  5: (image) => image.rotate(90).flop(),
  6: (image) => image.rotate(90),
  7: (image) => image.rotate(90).flip(),
  8: (image) => image.rotate(270),
};

/** Gives the picture, upright, with no side longer than `side`. */
type Resize = (side: number) => Bun.Image;

/** The size in bytes grows with the area, so each attempt predicts the side for the next. */
async function lossy(resize: Resize, format: "jpeg" | "webp", side: number, quality = FINE): Promise<Uint8Array> {
  const encoded = await resize(side)[format]({ quality }).bytes();
  if (encoded.length <= MAX_BYTES) return encoded;
  const expected = encoded.length * (quality === FINE ? COARSE_SHARE : 1);
  return lossy(resize, format, Math.floor(side * Math.min(1, MARGIN * Math.sqrt(MAX_BYTES / expected))), COARSE);
}

/** Only a JPEG is encoded as JPEG, because that format would turn transparent pixels black. */
async function reencode(resize: Resize, format: string, side: number): Promise<Uint8Array> {
  if (format === "jpeg") return lossy(resize, format, side);
  const png = await resize(side).png().bytes();
  return png.length <= MAX_BYTES ? png : lossy((most) => within(decoder(png), most), "webp", side);
}

/** Unless the bytes are `reusable`, which means that every client shows them correctly, they are always re-encoded. */
export async function fit(
  bytes: Uint8Array,
  reusable: boolean,
  orientation = 1,
): Promise<Picture & { width: number; height: number }> {
  const { width, height, format } = await decoder(bytes).metadata();
  const side = Math.max(width, height);
  const turn = UPRIGHT[orientation];
  if (reusable && !turn && side <= MAX_SIDE && bytes.length <= MAX_BYTES) {
    return { data: bytes.toBase64(), mimeType: `image/${format}`, width, height };
  }
  const resize: Resize = (most) => within(turn?.(decoder(bytes)) ?? decoder(bytes), most);
  return fit(await reencode(resize, format, Math.min(side, MAX_SIDE)), true);
}
