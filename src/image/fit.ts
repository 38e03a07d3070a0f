// Brings a picture within what a client accepts, losing as little as that allows.
import { MAX_BASE64, MAX_PIXELS, MAX_SIDE } from "./limits.ts";

export interface Picture {
  /** Base64. */
  data: string;
  mimeType: string;
}

const MAX_BYTES = (MAX_BASE64 / 4) * 3;
const QUALITIES = [85, 60];

/** What each further try keeps of the sides. */
const SHRINK = 0.75;

export const decoder = (bytes: Uint8Array): Bun.Image => new Bun.Image(bytes, { maxPixels: MAX_PIXELS });

const within = (bytes: Uint8Array, side: number): Bun.Image =>
  decoder(bytes).resize(side, side, { fit: "inside", withoutEnlargement: true });

/** Ever smaller encodings. Only a JPEG becomes a JPEG, where transparency would turn black. */
async function* encodings(bytes: Uint8Array, format: string, side: number): AsyncGenerator<Uint8Array> {
  let source = bytes;
  if (format !== "jpeg") {
    source = await within(bytes, side).png().bytes();
    yield source;
  }
  for (let next = side; ; next = Math.ceil(next * SHRINK)) {
    for (const quality of QUALITIES) {
      yield within(source, next)[format === "jpeg" ? "jpeg" : "webp"]({ quality }).bytes();
    }
  }
}

/** `reusable` says that the bytes are known to decode and that any client shows them as they are meant. */
export async function fit(bytes: Uint8Array, reusable: boolean): Promise<Picture & { width: number; height: number }> {
  const { width, height, format } = await decoder(bytes).metadata();
  const side = Math.max(width, height);
  if (reusable && side <= MAX_SIDE && bytes.length <= MAX_BYTES) {
    return { data: bytes.toBase64(), mimeType: `image/${format}`, width, height };
  }
  const tries = encodings(bytes, format, Math.min(side, MAX_SIDE));
  for (;;) {
    const { value } = await tries.next();
    if (value.length <= MAX_BYTES) return fit(value, true);
  }
}
