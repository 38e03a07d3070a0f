import { expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import * as fc from "fast-check";
import { containerOf } from "../../src/image/containers.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused, seeded } from "../support/checks.ts";
import { animatedWebp, exifOf, gif, look, noise, png, pngOf, pngWithExif, webpWithExif } from "./pictures.ts";

async function viewer(flags) {
  const box = makeBox();
  const chat = await box.open({}, flags);
  const read = (file_path) => chat.call("ReadImage", { file_path });
  return { box, read, view: (bytes, name = "picture") => read(box.put(name, bytes)) };
}

const svg = (body, size = 'width="200" height="100"') =>
  `<svg xmlns="http://www.w3.org/2000/svg" ${size}>${body}</svg>`;
const small = png(64, 48, noise);
const FILES = {
  png: small,
  jpeg: await new Bun.Image(small).jpeg().buffer(),
  webp: await new Bun.Image(small).webp().buffer(),
  gif: gif(1),
};

test("a picture that fits is sent as it is, with the type of its content", async () => {
  const { view } = await viewer();
  for (const [format, bytes] of Object.entries(FILES)) {
    const { image, text } = ok(await view(bytes, "año 写真.txt"));
    expect(image).toMatchObject({ mimeType: `image/${format}`, data: bytes.toBase64() });
    expect(text).toContain(format === "gif" ? "1x1 pixels" : "64x48 pixels");
  }
});

test("a large picture is brought within the limits, and keeps its transparency", async () => {
  const { view } = await viewer();
  const large = png(2100, 500, (x, y) => (x < 100 ? 0 : noise(x, y)));
  const { image, text } = ok(await view(large));
  const seen = await look(image);
  expect(image.data.length).toBeLessThanOrEqual(1_000_000);
  expect(image.mimeType).toBe(`image/${seen.format}`);
  expect(seen.at(5, 5)).toEndWith("00");
  expect(text).toContain(`2100x500 pixels, shown at ${seen.width}x${seen.height}`);
  expect(await look(ok(await view(png(1, 9000, noise))).image)).toMatchObject({ width: 1, height: 2000 });
});

test("a photo is turned as its Exif data says", async () => {
  const { view } = await viewer();
  const exif = Buffer.from("ffe100224578696600004d4d002a00000008000101120003000000010006000000000000", "hex");
  const { image } = ok(await view(Buffer.concat([FILES.jpeg.subarray(0, 2), exif, FILES.jpeg.subarray(2)])));
  expect(await new Bun.Image(Buffer.from(image.data, "base64"), { autoOrient: false }).metadata()).toMatchObject({
    width: 48,
    height: 64,
  });
});

/** By Exif orientation: where the stored picture's top left and top right corners belong. */
const CORNERS = ["tl tr", "tr tl", "br bl", "bl br", "tl bl", "tr br", "br tr", "bl tl"];

test.each([pngWithExif, webpWithExif])(
  "a PNG or WebP is turned and mirrored as its Exif data says: %#",
  async (withExif) => {
    const { view } = await viewer();
    const stored = png(6, 4, (x, y) => (y ? 0x000000ff : ({ 0: 0xff0000ff, 5: 0x00ff00ff }[x] ?? 0x000000ff)));
    for (const [index, corners] of CORNERS.entries()) {
      const prefixed = Buffer.concat([Buffer.from("Exif\0\0"), exifOf(index + 1)]);
      for (const exif of [exifOf(index + 1), exifOf(index + 1, "II"), prefixed]) {
        const { image, text } = ok(await view(await withExif(stored, exif)));
        const { at, width, height } = await look(image);
        const colorAt = ([row, side]) => at(side === "l" ? 0 : width - 1, row === "t" ? 0 : height - 1);
        expect(corners.split(" ").map(colorAt)).toEqual(["ff0000ff", "00ff00ff"]);
        expect(text).toEndWith(index < 4 ? "6x4 pixels." : "4x6 pixels.");
      }
    }
  },
);

test("a large picture is turned once, and damaged Exif data is ignored", async () => {
  const { view } = await viewer();
  const { text } = ok(await view(pngWithExif(png(2100, 500, noise), exifOf(6))));
  const [, width, height] = /500x2100 pixels, shown at (\d+)x(\d+)/.exec(text);
  expect(height / width).toBeCloseTo(4.2, 1);
  const cuts = [0, 1, 7, 9, 21, 33].map((length) => exifOf(6).subarray(0, length));
  for (const exif of [...cuts, exifOf(0), exifOf(9), Buffer.from("4d4d002affffffff", "hex")]) {
    expect(ok(await view(pngWithExif(small, exif))).text).toEndWith("64x48 pixels.");
  }
});

test("an animation gives its first frame", async () => {
  const { view } = await viewer();
  const still = (color) => new Bun.Image(png(8, 8, () => color)).webp({ lossless: true }).buffer();
  for (const bytes of [gif(2), animatedWebp([await still(0xff0000ff), await still(0x0000ffff)], 8)]) {
    const { image, text } = ok(await view(bytes));
    expect(text).toContain("first of its 2 frames");
    expect((await look(image)).at(0, 0)).toBe("ff0000ff");
  }
});

test("no cut file passes for whole", () => {
  fc.assert(
    fc.property(fc.constantFrom(...Object.values(FILES)), fc.nat(), (bytes, at) => {
      expect(containerOf(bytes.subarray(0, 12 + (at % (bytes.length - 13)))).whole).toBe(false);
    }),
    seeded(),
  );
});

test("bad input is refused by its cause", async () => {
  const { box, read, view } = await viewer();
  for (const bytes of Object.values(FILES)) refused(await view(bytes.subarray(0, bytes.length - 5)), /truncated/);
  refused(await view(pngOf(64, 64, Buffer.alloc(100))), /damaged PNG/);
  const bomb = pngOf(60_000, 60_000, Buffer.alloc(1 << 20));
  refused(await view(bomb), /60000x60000.*64 megapixels/);
  refused(
    await view(svg(`<image width="9" height="9" href="data:image/png;base64,${bomb.toBase64()}"/>`)),
    /64 megapixels/,
  );
  refused(await view(""), /empty/);
  refused(await view("<html><svg/></html>"), /not an image.*ReadFiles/);
  refused(await view("%PDF-1.7"), /damaged or cut short/);
  refused(await view("version https://git-lfs.github.com/spec/v1\n"), /git lfs pull/);
  refused(await view(svg("\n<g>")), /expected 'g' tag.* at 2:/);
  truncateSync(box.put("huge.png", small), (50 << 20) + 1);
  refused(await read("huge.png"), /50 MiB/);
  refused(await read("huge.pgn"), /does not exist.*huge\.png/);
  refused(await read("."), /folder/);
  box.sh("mkfifo pipe");
  refused(await read("pipe"), /pipe/);
});

test("an SVG is drawn the same however it was saved", async () => {
  const { view } = await viewer();
  const source = svg('\n<text y="50">café</text>\n');
  const { image } = ok(await view(source));
  expect(image.data).not.toBe(ok(await view(svg(""))).image.data);
  const forms = [
    `\ufeff<?xml version="1.0"?>\n<!-- <c> -->\n<!DOCTYPE svg [<!ENTITY e "é">]>\n${source.replace("é", "&e;")}`.replaceAll(
      "\n",
      "\r\n",
    ),
    Buffer.from(`\ufeff${source}`, "utf16le"),
    Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${source}`, "latin1"),
    source.replace(/xmlns="[^"]*"/, ""),
  ];
  for (const form of forms) expect(ok(await view(form)).image.data).toBe(image.data);
});

test("an SVG of any size or colour can be seen", async () => {
  const { view } = await viewer();
  const huge = ok(await view(svg('<rect width="50%" height="100%" fill="red"/>', 'width="400000" height="1000"')));
  const seen = await look(huge.image);
  expect([seen.width, seen.at(10, 0), seen.at(1990, 0)]).toEqual([2000, "ff0000ff", "ffffffff"]);
  expect(huge.text).toContain("400000x1000");
  const icon = await look(
    ok(await view(svg('<rect width="8" height="8" fill="white"/>', 'viewBox="0 0 16 16"'))).image,
  );
  expect([icon.width, icon.at(9, 9), icon.at(200, 200)]).toEqual([256, "ffffffff", "303030ff"]);
});

const OFF_CANVAS = {
  opacity: '<g opacity=".5"><circle cx="900" cy="900" r="9"/><circle cx="905" cy="900" r="9"/></g>',
  "a filter":
    '<filter id="f"><feGaussianBlur stdDeviation="2"/></filter><rect y="-900" width="9" height="9" filter="url(#f)"/>',
  "a clip": '<g transform="translate(-900) rotate(10)" clip-path="url(#window)"><text y="20">far</text></g>',
  "a symbol": '<symbol id="s" viewBox="0 0 9 9"><circle r="9"/></symbol><use href="#s" x="900" width="9" height="9"/>',
  "a blend mode": '<rect x="900" width="9" height="9" style="mix-blend-mode:multiply"/>',
};

const VISIBLE =
  '<clipPath id="window"><circle cx="30" cy="30" r="25"/></clipPath>' +
  '<linearGradient id="fade"><stop stop-color="blue"/><stop offset="1" stop-color="red"/></linearGradient>' +
  '<rect width="60" height="60" fill="teal" opacity=".5" clip-path="url(#window)"/>' +
  '<g transform="translate(1000 1000)"><text x="-930" y="-940" font-size="50" fill="url(#fade)">Hi</text></g>' +
  '<rect x="-45" y="70" width="20" height="20" fill="red"/>';

/** The largest difference in one channel of one pixel. */
async function difference(...replies) {
  const [one, other] = await Promise.all(replies.map((reply) => look(ok(reply).image)));
  expect([one.width, one.height]).toEqual([other.width, other.height]);
  let most = 0;
  for (let at = 0; at < one.width * one.height; at++) {
    const [a, b] = [one, other].map((seen) => Buffer.from(seen.at(at % one.width, Math.floor(at / one.width)), "hex"));
    most = Math.max(most, ...a.map((value, channel) => Math.abs(value - b[channel])));
  }
  return most;
}

test.each(Object.keys(OFF_CANVAS))("a layer with %s far off the canvas changes nothing", async (name) => {
  const { view } = await viewer();
  const drawn = (body) => view(svg(body, 'width="200" height="100" viewBox="0 0 100 100"'));
  expect(await difference(await drawn(VISIBLE + OFF_CANVAS[name]), await drawn(VISIBLE))).toBeLessThanOrEqual(2);
});

test("a layer that reaches far off the canvas keeps the layers inside it", async () => {
  const { view } = await viewer();
  const inner = '<rect x="60" y="20" width="30" height="30" fill="red" opacity=".5"/>';
  const from = (x) =>
    view(svg(`<g opacity=".8" transform="scale(2)"><path d="M${x} 5H50" stroke="blue"/>${inner}</g>`));
  expect(await difference(await from(-900), await from(0))).toBeLessThanOrEqual(2);
});

test("an SVG on which the renderer still crashes is refused with a way out", async () => {
  const { view } = await viewer();
  const mask = `<mask id="m"><rect width="99" height="99" fill="white"/>${OFF_CANVAS.opacity}</mask>`;
  refused(await view(svg(`${mask}<rect width="50" height="50" mask="url(#m)"/>`)), /renderer crashed.*rsvg-convert/);
});

test("an SVG shows the images that it holds, and loads none", async () => {
  const { box, view } = await viewer();
  const red = png(4, 4, () => 0xff0000ff);
  let requests = 0;
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch() {
      requests++;
      return new Response(red);
    },
  });
  const middle = async (href) =>
    (await look(ok(await view(svg(`<image width="200" height="100" href="${href}"/>`))).image)).at(100, 50);
  expect(await middle(`data:image/png;base64,${red.toBase64()}`)).toBe("ff0000ff");
  const path = box.put("red.png", red);
  for (const href of [path, "red.png", `file://${path}`, `${server.url}red.png`])
    expect(await middle(href)).toBe("ffffffff");
  expect(requests).toBe(0);
  refused(
    await view(`<!DOCTYPE svg [<!ENTITY e SYSTEM "${box.put("e.txt", "e")}">]>${svg("<text>&e;</text>")}`),
    /entity/,
  );
});

test("an SVG's text is drawn redacted, however it is written", async () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const text = (content) => svg(`<text y="50">${content}</text>`, 'width="600" height="100"');
  const { box, view } = await viewer();
  const chat = await box.open();
  const placeholder = /\[REDACTED:.*?\]/.exec((await chat.read(box.put("t.txt", token))).text)[0];
  const { data } = ok(await view(text(placeholder))).image;
  for (const form of [token, `&#103;${token.slice(1)}`, `gh<tspan>${token.slice(2)}</tspan>`, `<![CDATA[${token}]]>`]) {
    expect(ok(await view(text(form))).image.data).toBe(data);
  }
  expect(ok(await (await viewer(["--no-redact"])).view(text(token))).image.data).not.toBe(data);
});

test("an SVG that takes forever is stopped, and holds up nothing meanwhile", async () => {
  const { view } = await viewer();
  const filter =
    '<filter id="f"><feMorphology radius="900"/></filter><rect width="2000" height="2000" filter="url(#f)"/>';
  const slow = view(svg(filter, 'width="2000" height="2000"'), "slow.svg");
  ok(await Promise.race([slow, view(svg(""))]));
  refused(await slow, /over 10 s and was stopped/);
});
