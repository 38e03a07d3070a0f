// Brings a picture within what a client accepts, losing as little as that allows.
import { MAX_BASE64, MAX_PIXELS, MAX_SIDE } from "./limits.ts";

export interface Picture {
  /** Base64. */
  data: string;
  mimeType: string;
}

const MAX_BYTES = (MAX_BASE64 / 4) * 3;
const [FINE, COARSE] = [85, 60];
/** About what the coarse quality keeps of the fine one's bytes. */
const COARSE_SHARE = 0.7;
/** Aiming a little low spares another try. */
const MARGIN = 0.95;

export const decoder = (bytes: Uint8Array): Bun.Image => new Bun.Image(bytes, { maxPixels: MAX_PIXELS });

const within = (bytes: Uint8Array, side: number): Bun.Image =>
  decoder(bytes).resize(side, side, { fit: "inside", withoutEnlargement: true });

/** Bytes grow with the area, so each try tells the side for the next. */
async function lossy(bytes: Uint8Array, format: "jpeg" | "webp", side: number, quality = FINE): Promise<Uint8Array> {
  const encoded = await within(bytes, side)[format]({ quality }).bytes();
  if (encoded.length <= MAX_BYTES) return encoded;
  const expected = encoded.length * (quality === FINE ? COARSE_SHARE : 1);
  return lossy(bytes, format, Math.floor(side * Math.min(1, MARGIN * Math.sqrt(MAX_BYTES / expected))), COARSE);
}

/** Only a JPEG becomes a JPEG, where transparency would turn black. */
async function smaller(bytes: Uint8Array, format: string, side: number): Promise<Uint8Array> {
  if (format === "jpeg") return lossy(bytes, format, side);
  const png = await within(bytes, side).png().bytes();
  return png.length <= MAX_BYTES ? png : lossy(png, "webp", side);
}

/** `reusable` says that the bytes are known to decode and that any client shows them as they are meant. */
export async function fit(bytes: Uint8Array, reusable: boolean): Promise<Picture & { width: number; height: number }> {
  const { width, height, format } = await decoder(bytes).metadata();
  const side = Math.max(width, height);
  if (reusable && side <= MAX_SIDE && bytes.length <= MAX_BYTES) {
    return { data: bytes.toBase64(), mimeType: `image/${format}`, width, height };
  }
  return fit(await smaller(bytes, format, Math.min(side, MAX_SIDE)), true);
}
