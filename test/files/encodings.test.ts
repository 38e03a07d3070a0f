import { expect, test } from "bun:test";
import iconv from "iconv-lite";
import { ok, refused } from "../support/checks.ts";
import { rewritten, withFiles } from "./support.ts";

const readAs = (chat, encoding, ...file_paths) => chat.call("ReadFiles", { file_paths, encoding });

test("source with a NUL is read and edited, and an archive of text is still binary", async () => {
  const source = (limit) => `const key = a + "\0" + b; // é\nconst limit = ${limit};\n`;
  const { box, chat, read } = await withFiles({ "key.ts": source(1) });
  expect(read.text).toMatch(/NUL character.* on line 1\]/);
  ok(await chat.edit({ file_path: "key.ts", search: "limit = 1", replace: "limit = 2" }));
  expect(box.get("key.ts")).toBe(source(2));
  box.sh("seq 9000 >rows; tar cf rows.tar rows");
  refused(await chat.read("rows.tar"), /binary/);
});

test.each(["utf-16le", "utf-16be", "utf-32le", "UCS-2"])("%s with no mark is edited as it was read", async (name) => {
  const { box, chat } = await withFiles({});
  const file_path = box.put("a.ini", iconv.encode("size=1\r\n", name));
  refused(await chat.read(file_path), /binary.*utf-16le/);
  expect(ok(await readAs(chat, name, file_path)).text).toContain("line ends = CRLF\n1 size=1");
  ok(await chat.edit({ file_path, search: "size=1", replace: "size=2" }));
  ok(await chat.edit({ file_path, search: "size=2", replace: "größe=3\nb=4" }));
  expect(box.get("a.ini", null)).toEqual(iconv.encode("größe=3\r\nb=4\r\n", name));
});

test("a read in the wrong kind of Unicode says so, and is not written back", async () => {
  const { box, chat } = await withFiles({});
  box.put("big-endian", iconv.encode("size=1\n", "utf-16be"));
  expect((await readAs(chat, "utf-16", "big-endian")).text).toMatch(/byte order is wrong/);
  box.put("ascii", "size=12\n");
  expect((await readAs(chat, "utf-16le", "ascii")).text).toMatch(/valid UTF-8/);
  refused(await chat.edit({ file_path: "ascii", content: "x" }), /read as utf-16le/);
});

test.each([
  ["ISO-2022", "To: me\nSubject: \x1b$B2q5D\x1b(B\n", "5D"],
  ["ISO-2022", "\x1b$)C\nTo: me\n\x0eGQ1[\x0f\n", "GQ"],
  ["UTF-7", "+/v8-\nTo: me\nSubject: +TxqLcA-\n", "Txq"],
])("%s is named, and only its plain ASCII lines are edited", async (name, mail, encodedPart) => {
  const { box, chat, read } = await withFiles({ mail });
  expect(read.text).toContain(`encoding ${name}`);
  refused(await chat.edit({ file_path: "mail", search: encodedPart, replace: "xx" }), /iconv/);
  refused(await chat.edit({ file_path: "mail", search: "To: me", replace: "To: 私" }), /iconv/);
  ok(await chat.edit({ file_path: "mail", search: "To: me", replace: "To: you" }));
  expect(box.get("mail")).toBe(mail.replace("To: me", "To: you"));
});

test.each([
  ["cp932", "表", "\\"],
  ["big5", "功", "\\"],
  ["gbk", "丄", "A"],
])("an edit without encoding never splits a character of %s", async (encoding, character, trailByte) => {
  const before = iconv.encode(`x = "${character}"\ny = ${trailByte}\n`, encoding);
  const entry = { search: trailByte, replace: "/", replace_all: true };
  await expect(rewritten(before, entry)).rejects.toThrow(/with its encoding/);
  expect((await rewritten(before, { ...entry, encoding })).bytes).toEqual(
    iconv.encode(`x = "${character}"\ny = /\n`, encoding),
  );
});
