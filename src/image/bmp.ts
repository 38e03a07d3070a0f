// Decodes the BMP files that Bun does not: those with a palette or 16 bits a pixel. This runs in the converter's process.
import { Refusal } from "../runtime/refusal.ts";
import { checkPixels, encodePng, type PagePicture } from "./png.ts";

const FILE_HEADER = 14;
const [RLE8, RLE4, BIT_FIELDS] = [1, 2, 3];

/** Calls `put` for each pixel of run-length data. A zero count starts a line's end, the picture's, a jump or a literal. */
function expandRuns(data: Buffer, bits: number, put: (x: number, row: number, index: number) => void): void {
  const indexIn = (byte: number, nth: number): number => (bits === 8 ? byte : (byte >> (nth % 2 ? 0 : 4)) & 15);
  for (let [at, x, row] = [0, 0, 0]; at + 1 < data.length; ) {
    const [count, value] = [data.readUint8(at++), data.readUint8(at++)];
    if (count) for (let nth = 0; nth < count; nth++) put(x++, row, indexIn(value, nth));
    else if (value === 0) [x, row] = [0, row + 1];
    else if (value === 1) return;
    else if (value === 2) [x, row] = [x + data.readUint8(at++), row + data.readUint8(at++)];
    else {
      for (let nth = 0; nth < value; nth++) put(x++, row, indexIn(data.readUint8(at + ((nth * bits) >> 3)), nth));
      at += 2 * Math.ceil((value * bits) / 16);
    }
  }
}

export function decodeBmp(file: Uint8Array): PagePicture {
  const bytes = Buffer.from(file);
  const [data, headerSize] = [bytes.subarray(bytes.readUint32LE(10)), bytes.readUint32LE(FILE_HEADER)];
  const [width, signedHeight] = [bytes.readInt32LE(18), bytes.readInt32LE(22)];
  const [height, bits, compression] = [Math.abs(signedHeight), bytes.readUint16LE(28), bytes.readUint32LE(30)];
  if (headerSize < 40 || compression > BIT_FIELDS || ![1, 2, 4, 8, 16].includes(bits)) {
    throw new Refusal("this kind of BMP is not supported");
  }
  checkPixels(width, height);
  // Both kinds of pixel are looked up in a table of colours, each in the order blue, green, red.
  const masks = compression === BIT_FIELDS ? [62, 58, 54].map((at) => bytes.readUint32LE(at)) : [0x1f, 0x3e0, 0x7c00];
  const colourOf = (index: number): number[] =>
    bits === 16
      ? masks.map((mask) => Math.round((255 * (index & mask)) / mask))
      : [0, 1, 2].map((part) => bytes[FILE_HEADER + headerSize + 4 * index + part] ?? 0);
  const colours = Uint32Array.from({ length: 2 ** bits }, (_, index) =>
    Buffer.from([...colourOf(index).reverse(), 255]).readUint32LE(),
  );
  const pixels = new Uint32Array(width * height).fill(colours[0] as number);
  const put = (x: number, row: number, index: number): void => {
    if (x < width && row < height)
      pixels[(signedHeight < 0 ? row : height - 1 - row) * width + x] = colours[index] as number;
  };
  const stride = 4 * Math.ceil((width * bits) / 32);
  if (compression === RLE8 || compression === RLE4) expandRuns(data, bits, put);
  else if (data.length < stride * height) throw new Refusal("it is damaged or cut short");
  else {
    for (let row = 0; row < height; row++) {
      for (let x = 0; x < width; x++) {
        const at = row * stride + ((x * bits) >> 3);
        put(
          x,
          row,
          bits === 16 ? data.readUint16LE(at) : (data.readUint8(at) >> (8 - bits - ((x * bits) % 8))) & (2 ** bits - 1),
        );
      }
    }
  }
  return { png: encodePng(new Uint8Array(pixels.buffer), width, height), pages: 1 };
}
