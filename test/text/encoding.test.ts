import { expect, test } from "bun:test";
import iconv from "iconv-lite";
import { textOfBytes } from "../../src/text/encoding.ts";

const TEXT = "größe = '予定'\nnext\n";

test.each(["utf-8", "utf-16le", "utf-16be", "utf-32le", "utf-32be"])("%s is known by its mark", async (name) => {
  expect(await textOfBytes(iconv.encode(`\ufeff${TEXT}`, name))).toMatchObject({ text: TEXT, lossy: false });
});

test("lines that end in a carriage return alone are lines", async () => {
  expect((await textOfBytes(Buffer.from("a\rb\r"))).text).toBe("a\nb\n");
});

test.each([
  ["Shift-JIS", iconv.encode("title = '予定表'\n", "cp932"), true],
  ["Latin-1", iconv.encode("größe\n", "latin1"), true],
  ["ISO-2022-JP", Buffer.from("Subject: \x1b$B2q5D\x1b(B\n"), true],
  ["a terminal's colours", Buffer.from("\x1b[1m$ ls\x1b(B\x1b[m\n"), false],
  ["a real U+FFFD", Buffer.from("'\ufffd'\n"), false],
])("%s: whether decoding loses characters", async (_, bytes, lossy) => {
  expect((await textOfBytes(bytes)).lossy).toBe(lossy);
});

test("a few NULs in text do not make it binary", async () => {
  for (const text of ['key = a + "\0" + b\n', 'const first = "\0", second = "\0", third = "\0";\n']) {
    expect((await textOfBytes(Buffer.from(text))).text).toBe(text);
  }
  const program = await Bun.file("/bin/sh").bytes();
  for (const bytes of [program, Bun.gzipSync(program), Buffer.from("a\0b"), Buffer.from("size=1\n", "utf16le")]) {
    expect(await textOfBytes(Buffer.from(bytes))).toBeUndefined();
  }
});
