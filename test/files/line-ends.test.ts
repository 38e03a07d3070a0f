import { expect, test } from "bun:test";
import * as fc from "fast-check";
import iconv from "iconv-lite";
import { ok, seeded } from "../support/checks.ts";
import { edited, rewritten, token, withFiles } from "./support.ts";

const all = (search, replace) => ({ search, replace, replace_all: true });

test.each([
  ["every CRLF to LF", "a\r\nb\r\n", all("\r\n", "\n"), "a\nb\n"],
  ["every CR removed", "a\r\nb\r\nc", all("\r", ""), "a\nb\nc"],
  ["every LF to CRLF", "a\nb\nc", all("\n", "\r\n"), "a\r\nb\r\nc"],
  ["mixed to CRLF, with no CR doubled", "a\r\nb\n", all("\n", "\r\n"), "a\r\nb\r\n"],
  ["every CR to LF", "a\rb\r", all("\r", "\n"), "a\nb\n"],
  ["every CR to CRLF", "a\rb\r", all("\r", "\r\n"), "a\r\nb\r\n"],
  ["one line", "#!/bin/sh\r\nb\r\n", { search: "sh\r\n", replace: "sh\n" }, "#!/bin/sh\nb\r\n"],
  ["one line's CR", "a\r\nb\r\n", { search: "a\r", replace: "a" }, "a\nb\r\n"],
  ["text and line ends together", "a\r\nb\r\nc\r\n", { search: "a\r\nb\r\n", replace: "x\ny\nz\n" }, "x\ny\nz\nc\r\n"],
  ["only the CRLFs of a mixed file", '"a\r\nb",c\nd\n', all("\r\n", " "), '"a b",c\nd\n'],
  ["a CR inside a line", "a\rb\n", all("\r", " "), "a b\n"],
  ["not by CRLF in the replacement alone", "a\nb\n", { search: "a\n", replace: "x\r\ny\r\n" }, "x\ny\nb\n"],
  ["not by CRLF on both sides", "a\nb\n", { search: "a\r\nb", replace: "x\r\nb" }, "x\nb\n"],
  ["beside a secret", `key = ${token(1)}\r\nb\r\n`, all("\r\n", "\n"), `key = ${token(1)}\nb\n`],
])("line ends change: %s", async (_, before, entry, after) => {
  expect(await edited(before, entry)).toBe(after);
});

test("a file with no CRLF has none to replace, and CR is changed all at once", async () => {
  await expect(edited("a\nb\n", all("\r\n", " "))).rejects.toThrow(/no CRLF/);
  await expect(edited("a\rb\r", { search: "a\r", replace: "a\n" })).rejects.toThrow(/all at once/);
});

test("converting line ends changes nothing else, in any encoding", async () => {
  const line = fc.tuple(fc.string({ unit: fc.constantFrom("a", " ", "é", "ഊ", "਍") }), fc.constantFrom("\n", "\r\n"));
  const holds = async (lines, last, name, toCrlf) => {
    const text = `\ufefffirst\r\n${lines.flat().join("")}${last}`;
    const { bytes } = await rewritten(iconv.encode(text, name), toCrlf ? all("\n", "\r\n") : all("\r\n", "\n"));
    expect(bytes).toEqual(iconv.encode(text.replace(/\r?\n/g, toCrlf ? "\r\n" : "\n"), name));
  };
  const names = fc.constantFrom("utf8", "utf16le", "utf16be", "utf32le");
  await fc.assert(
    fc.asyncProperty(fc.array(line), fc.constantFrom("", "end"), names, fc.boolean(), holds),
    seeded(300),
  );
});

test("replies name line ends other than LF, and say how to change them", async () => {
  const { box, chat, read } = await withFiles({ lf: "a\n", crlf: "a\r\n", cr: "a\r", mixed: "a\r\nb\n" });
  expect(read.text.match(/(?<=^line ends = ).*/gm)).toEqual(["CRLF", "CR", "mixed CRLF and LF"]);
  const same = ok(await chat.edit({ file_path: "crlf", content: "a\n" }));
  expect(same.text).toContain(String.raw`CRLF line ends, send search "\r\n", replace "\n" and replace_all`);
  expect(ok(await chat.edit({ file_path: "crlf", ...all("\r\n", "\n") })).text).toMatch(/line ends are LF now/);
  // The thread still knows every line.
  ok(await chat.edit({ file_path: "crlf", content: "b\n" }));
  expect(box.get("crlf")).toBe("b\n");
});
