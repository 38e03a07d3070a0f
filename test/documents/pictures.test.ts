import { expect, test } from "bun:test";
import { token } from "../files/support.ts";
import { look, png } from "../image/pictures.ts";
import { ok, refused } from "../support/checks.ts";
import { codeCell, fixture, lines, notebook, openWith, pdf } from "./samples.ts";

const [RED, GREEN, BLUE, WHITE, BLACK] = ["ff0000ff", "00ff00ff", "0000ffff", "ffffffff", "000000ff"];

test("a PDF's page is drawn, with its secrets blacked out", async () => {
  const pages = [lines("first"), "1 0 0 rg 0 0 612 396 re f", lines("a hy-", "phen \\001\\004 and more", token(1))];
  const { view } = await openWith({ "a.pdf": pdf(pages), "a.docx": fixture("plan.docx") });
  expect(ok(await view("a.pdf")).text).toBe("a.pdf: PDF page 1 of 3, 1212x1568 pixels.");
  const second = await look(ok(await view("a.pdf#2")).image);
  expect([second.at(600, 100), second.at(600, 1500)]).toEqual([WHITE, RED]);
  const third = ok(await view("a.pdf#3"));
  expect(third.text).toContain("Secrets are blacked out");
  const { at } = await look(third.image);
  expect(new Set(Array.from({ length: 400 }, (_, x) => at(82 + x, 153)))).toEqual(new Set([BLACK]));
  refused(await view("a.pdf#4"), /has only 3 pages/);
  refused(await view("a.pdf#1-2"), /one page or cell at a time/);
  refused(await view("a.docx"), /ReadFiles gives its text/);
});

test("a notebook's cell gives its pictures", async () => {
  const plot = (rgba) => ({
    output_type: "display_data",
    metadata: {},
    data: { "image/png": `${png(4, 4, () => rgba).toBase64()}\n` },
  });
  const cells = [codeCell("a", "x"), codeCell("b", "plot()", [plot(0xff0000ff), plot(0x0000ffff)])];
  const { chat, view } = await openWith({ "n.ipynb": notebook(cells) });
  expect((await chat.read("n.ipynb")).text).toContain("Look with ReadImage n.ipynb#2");
  const first = ok(await view("n.ipynb#2"));
  expect(first.text).toContain("The next is n.ipynb#2.2");
  expect((await look(first.image)).at(0, 0)).toBe(RED);
  expect((await look(ok(await view("n.ipynb#2.2")).image)).at(0, 0)).toBe(BLUE);
  refused(await view("n.ipynb#1"), /no picture\. These cells have pictures: 2/);
});

/** The palette's picture again, with its rows as runs. */
function runLengthBmp() {
  const plain = fixture("palette.bmp");
  const start = plain.readUint32LE(10);
  const [bottom, top] = [plain.subarray(start, start + 6), plain.subarray(start + 8, start + 14)];
  const file = Buffer.from([...plain.subarray(0, start), 5, bottom[0], 1, bottom[5], 0, 0, 0, 6, ...top, 0, 1]);
  file.writeUint32LE(1, 30);
  return file;
}

test("BMP and TIFF come as PNG, and a format that the system cannot decode is named", async () => {
  const files = Object.fromEntries(["colour.bmp", "palette.bmp", "pages.tiff"].map((name) => [name, fixture(name)]));
  const { box, view } = await openWith({
    ...files,
    "runs.bmp": runLengthBmp(),
    "a.heic": "\0\0\0\x18ftypheic\0\0\0\0mif1heic",
  });
  for (const name of [...Object.keys(files), "runs.bmp"]) {
    const { format, width, at } = await look(ok(await view(name)).image);
    expect([format, width, at(0, 0), at(1, 0), at(5, 1)], name).toEqual(["png", 6, RED, WHITE, BLUE]);
  }
  const second = ok(await view("pages.tiff#2"));
  expect([second.text, (await look(second.image)).at(1, 1)]).toEqual([
    "pages.tiff: TIFF page 2 of 2, 3x3 pixels.",
    GREEN,
  ]);
  for (const [name, bytes] of Object.entries(files)) {
    box.put(name, bytes.subarray(0, name.endsWith("bmp") ? -5 : 20));
    refused(await view(name), /truncated|cut short/);
  }
  refused(await view("a.heic"), /HEIC image that this system cannot decode/);
});
