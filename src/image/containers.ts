// Reads from an image's container what Bun's decoder does not report. The decoder fills a truncated JPEG or GIF with
// grey, cannot open an animated WebP, and applies an Exif orientation only to a JPEG.

export interface Container {
  /** The file reaches its format's end mark. */
  whole: boolean;
  frames: number;
  /** What to decode, where that is not the file itself. */
  firstFrame?: Buffer;
  /** The Exif orientation of a PNG or WebP, from 1 to 8. */
  orientation?: number;
  /** No client takes the format as it is. */
  isUncommon?: boolean;
}

const ORIENTATION_TAG = 0x0112;

/** Exif data is a TIFF header and its first directory of 12-byte entries. Some writers keep JPEG's prefix before it. */
function orientationIn(exif: Buffer): number | undefined {
  const tiff = exif.subarray(exif.toString("latin1", 0, 6) === "Exif\0\0" ? 6 : 0);
  const order = tiff.toString("latin1", 0, 2);
  if (tiff.length < 8 || (order !== "II" && order !== "MM")) return undefined;
  const number = (at: number, size: number): number =>
    order === "II" ? tiff.readUintLE(at, size) : tiff.readUintBE(at, size);
  const directory = number(4, 4);
  if (directory + 2 > tiff.length) return undefined;
  const end = Math.min(tiff.length, directory + 2 + 12 * number(directory, 2));
  for (let at = directory + 2; at + 12 <= end; at += 12) {
    if (number(at, 2) === ORIENTATION_TAG) return number(at + 8, 2);
  }
  return undefined;
}

function jpeg(bytes: Buffer): Container {
  // Skip each segment by its length, because one may hold a thumbnail with its own end marker.
  for (let at = bytes.indexOf(0xff, 2); at >= 0 && at + 1 < bytes.length; at = bytes.indexOf(0xff, at)) {
    const marker = bytes.readUint8(at + 1);
    if (marker === 0xd9) return { whole: true, frames: 1 };
    const bare = marker <= 0x01 || marker === 0xff || (marker >= 0xd0 && marker <= 0xd8);
    at += bare || at + 4 > bytes.length ? 1 : 2 + bytes.readUint16BE(at + 2);
  }
  return { whole: false, frames: 1 };
}

function gif(bytes: Buffer): Container {
  const paletteLength = (flags = 0): number => (flags & 0x80 ? 6 << (flags & 7) : 0);
  let [at, frames] = [13 + paletteLength(bytes[10]), 0];
  while (bytes[at] === 0x21 || bytes[at] === 0x2c) {
    if (bytes[at] === 0x2c) frames++;
    at += bytes[at] === 0x2c ? 11 + paletteLength(bytes[at + 9]) : 2;
    while (bytes[at]) at += bytes.readUint8(at) + 1;
    at++;
  }
  // Some encoders leave out the last byte, the trailer.
  return { whole: at <= bytes.length && frames > 0, frames };
}

function png(bytes: Buffer): Container {
  let frames = 1;
  let orientation: number | undefined;
  for (let at = 8; at + 12 <= bytes.length; at += 12 + bytes.readUint32BE(at)) {
    const type = bytes.toString("latin1", at + 4, at + 8);
    if (type === "IEND") return { whole: true, frames, orientation };
    if (type === "acTL") frames = bytes.readUint32BE(at + 8);
    if (type === "eXIf") orientation ??= orientationIn(bytes.subarray(at + 8, at + 8 + bytes.readUint32BE(at)));
  }
  return { whole: false, frames };
}

/** A still WebP around the data of one `ANMF` chunk, whose 16-byte header has the size at offset 6. */
function stillWebp(frame: Buffer): Buffer {
  const ALPHA_FLAG = "\x10";
  const header = Buffer.from(`RIFF....WEBPVP8X\x0a\0\0\0${ALPHA_FLAG}\0\0\0`, "latin1");
  const still = Buffer.concat([header, frame.subarray(6, 12), frame.subarray(16)]);
  still.writeUint32LE(still.length - 8, 4);
  return still;
}

function webp(bytes: Buffer): Container {
  const end = 8 + bytes.readUint32LE(4);
  if (end > bytes.length) return { whole: false, frames: 1 };
  let frames = 0;
  let firstFrame: Buffer | undefined;
  let orientation: number | undefined;
  for (let at = 12, size = 0; at + 8 <= end; at += 8 + size + (size % 2)) {
    size = bytes.readUint32LE(at + 4);
    const [type, data] = [bytes.toString("latin1", at, at + 4), bytes.subarray(at + 8, at + 8 + size)];
    if (type === "EXIF") orientation ??= orientationIn(data);
    if (type !== "ANMF") continue;
    frames++;
    firstFrame ??= stillWebp(data);
  }
  return { whole: true, frames: frames || 1, firstFrame, orientation };
}

/** The header gives the file's size, though some writers leave it zero. */
const bmp = (bytes: Buffer): Container => ({
  whole: bytes.readUint32LE(2) <= bytes.length,
  frames: 1,
  isUncommon: true,
});

/** Bun decodes HEIC and AVIF through the system, which only macOS offers. */
const bySystem = (): Container => ({ whole: true, frames: 1, isUncommon: true });

const FORMATS = [
  { name: "PNG", magic: /^\x89PNG/, walk: png },
  { name: "JPEG", magic: /^\xff\xd8\xff/, walk: jpeg },
  { name: "GIF", magic: /^GIF8[79]a/, walk: gif },
  { name: "WebP", magic: /^RIFF.{4}WEBP/s, walk: webp },
  { name: "BMP", magic: /^BM.{4}\0{4}/s, walk: bmp },
  { name: "AVIF", magic: /^.{4}ftypavi[fs]/s, walk: bySystem },
  { name: "HEIC", magic: /^.{4}ftyp(hei|hev|mif1|msf1)/s, walk: bySystem },
];

/** Undefined for any other format. */
export function containerOf(bytes: Buffer): (Container & { name: string }) | undefined {
  const format = FORMATS.find(({ magic }) => magic.test(bytes.toString("latin1", 0, 12)));
  return format && { name: format.name, ...format.walk(bytes) };
}
