// Makes test pictures, and looks at the ones that come back.
import { crc32, deflateSync, inflateSync } from "node:zlib";

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const framed = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
  framed.writeUint32BE(data.length);
  framed.writeUint32BE(crc32(body), framed.length - 4);
  return framed;
}

/** A PNG that declares the given size and holds `rows`, whether or not they agree. */
export function pngOf(width, height, rows) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 6, 0, 0, 0]);
  header.writeUint32BE(width);
  header.writeUint32BE(height, 4);
  const chunks = [
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(rows, { level: 1 })),
    chunk("IEND", Buffer.alloc(0)),
  ];
  return Buffer.concat([Buffer.from("\x89PNG\r\n\x1a\n", "latin1"), ...chunks]);
}

/** `pixel` gives the RGBA of a place, as one number. */
export function png(width, height, pixel) {
  const rows = Buffer.alloc(height * (1 + 4 * width));
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) rows.writeUint32BE(pixel(x, y) >>> 0, y * (1 + 4 * width) + 1 + 4 * x);
  }
  return pngOf(width, height, rows);
}

export const noise = (x, y) => Number(Bun.hash.wyhash(`${x},${y}`) & 0xffffff00n) | 0xff;

/** A GIF of one-pixel frames. */
export function gif(frames) {
  const frame = "2c0000000001000100000202440100";
  return Buffer.from(`47494638396101000100800000ff00000000ff${frame.repeat(frames)}3b`, "hex");
}

function riff(type, ...parts) {
  const all = Buffer.concat([Buffer.from(`${type}....`), ...parts]);
  all.writeUint32LE(all.length - 8, 4);
  return all;
}

/** Exif data with a camera's make, and then the orientation. */
export function exifOf(orientation, order = "MM") {
  const hex =
    order === "MM"
      ? `4d4d002a000000080002010f00020000000241000000011200030000000100${orientation.toString(16).padStart(2, "0")}0000`
      : `49492a000800000002000f01020002000000410000001201030001000000${orientation.toString(16).padStart(2, "0")}000000`;
  return Buffer.from(`${hex}00000000`, "hex");
}

export const pngWithExif = (file, exif) =>
  Buffer.concat([file.subarray(0, 33), chunk("eXIf", exif), file.subarray(33)]);

export async function webpWithExif(file, exif) {
  const { width, height } = await new Bun.Image(file).metadata();
  const still = await new Bun.Image(file).webp({ lossless: true }).buffer();
  const header = riff("VP8X", Buffer.from([8, 0, 0, 0, width - 1, 0, 0, height - 1, 0, 0]));
  return riff("RIFF", Buffer.from("WEBP"), header, still.subarray(12), riff("EXIF", exif));
}

/** An animation of the given still WebP files, which are `side` pixels square. */
export function animatedWebp(stills, side) {
  const size = [side - 1, 0, 0, side - 1, 0, 0];
  const frames = stills.map((still) =>
    riff("ANMF", Buffer.from([0, 0, 0, 0, 0, 0, ...size, 99, 0, 0, 0]), still.subarray(12)),
  );
  return riff(
    "RIFF",
    Buffer.from("WEBP"),
    riff("VP8X", Buffer.from([2, 0, 0, 0, ...size])),
    riff("ANIM", Buffer.alloc(6)),
    ...frames,
  );
}

/** The size and true format of a reply's image, and `at`, which gives a pixel as `rrggbbaa`. */
export async function look({ data }) {
  const image = () => new Bun.Image(Buffer.from(data, "base64"));
  const { width, height, format } = await image().metadata();
  const file = await image().png().buffer();
  const parts = [];
  for (let at = 8; at < file.length; at += 12 + file.readUint32BE(at)) {
    if (file.toString("latin1", at + 4, at + 8) === "IDAT")
      parts.push(file.subarray(at + 8, at + 8 + file.readUint32BE(at)));
  }
  const [rows, stride] = [inflateSync(Buffer.concat(parts)), 1 + 4 * width];
  for (let at = 0; at < rows.length; at++) {
    const column = at % stride;
    if (!column) continue;
    const [left, up, corner] = [
      column > 4 ? rows[at - 4] : 0,
      rows[at - stride] ?? 0,
      column > 4 ? (rows[at - stride - 4] ?? 0) : 0,
    ];
    const distance = (value) => Math.abs(left + up - corner - value);
    const paeth = [left, up, corner].reduce((best, value) => (distance(value) < distance(best) ? value : best));
    rows[at] += [0, left, up, (left + up) >> 1, paeth][rows[at - column]];
  }
  return { width, height, format, at: (x, y) => rows.toString("hex", y * stride + 1 + 4 * x, y * stride + 5 + 4 * x) };
}
