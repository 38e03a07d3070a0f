// Wraps pixels as a PNG, since Bun's image pipeline takes only files.
import { crc32, deflateSync } from "node:zlib";
import { Refusal } from "../runtime/refusal.ts";
import { MAX_PIXELS } from "./limits.ts";

/** One page of a PDF, TIFF or BMP file. */
export interface PagePicture {
  png: Uint8Array;
  pages: number;
  /** As Exif numbers it. */
  orientation?: number;
}

export function checkPixels(width: number, height: number): void {
  if (width < 1 || height < 1) throw new Refusal("it is damaged");
  if (width * height <= MAX_PIXELS) return;
  throw new Refusal(`it is ${width}x${height} pixels, over the limit of ${MAX_PIXELS / 1e6} megapixels`);
}

function chunk(type: string, data: Uint8Array): Buffer {
  const bytes = Buffer.concat([Buffer.from(`....${type}`), data, Buffer.alloc(4)]);
  bytes.writeUint32BE(data.length);
  bytes.writeUint32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

export function encodePng(rgba: Uint8Array, width: number, height: number): Buffer {
  const [BIT_DEPTH, WITH_ALPHA] = [8, 6];
  const header = Buffer.from([...Array(8).fill(0), BIT_DEPTH, WITH_ALPHA, 0, 0, 0]);
  header.writeUint32BE(width);
  header.writeUint32BE(height, 4);
  // Each row starts with a zero, which says that it is not filtered.
  const stride = 4 * width;
  const rows = Buffer.alloc((stride + 1) * height);
  for (let y = 0; y < height; y++) rows.set(rgba.subarray(y * stride, (y + 1) * stride), y * (stride + 1) + 1);
  const chunks = [
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(rows, { level: 3 })),
    chunk("IEND", Buffer.alloc(0)),
  ];
  return Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), ...chunks]);
}
