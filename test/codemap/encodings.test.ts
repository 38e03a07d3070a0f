// Files that are not plain UTF-8: the map is right, or says that the encoding is in the way.
import { expect, test } from "bun:test";
import iconv from "iconv-lite";
import { ok, refused } from "../support/checks.ts";
import { openMap, placesIn, withMap } from "./map.ts";

const plan = (literal) => `class Plan {\n  void title() { log("${literal}"); }\n  void body() { draw(); }\n}\n`;

/** Each string ends in a byte that reads as a backslash or a quote. */
const MISLEADING = {
  "Shift-JIS": iconv.encode(plan("予定表"), "cp932"),
  Big5: iconv.encode(plan("成功"), "big5"),
  GBK: Buffer.from(plan("\x81\\"), "latin1"),
  "ISO-2022-JP": Buffer.from(plan('\x1b$B$"\x1b(B')),
  "UTF-16 with no mark": Buffer.from(plan("a"), "utf16le"),
};

test.each(Object.keys(MISLEADING))("%s that would parse wrongly is skipped for its encoding", async (name) => {
  const { chat } = await openMap({ "Plan.java": MISLEADING[name], "Good.java": "class Good { void draw() {} }\n" });
  refused(await chat.map({ path: "Plan.java" }), /encoding other than UTF-8\. Read it with ReadFiles and its encoding/);
  for (const reply of [await chat.outline(), await chat.ask("references", "draw"), await chat.ask("callers", "draw")]) {
    expect(reply.field("skipped")).toBe("1 in an encoding other than UTF-8 (Plan.java)");
    expect(reply.text).not.toMatch(/Plan\.java:|title/);
  }
});

test("a definition in such a file is read by name once its encoding is given", async () => {
  const { chat } = await openMap({ "Plan.java": MISLEADING["Shift-JIS"] });
  const read = (args) => chat.call("ReadFiles", { file_paths: ["Plan.java#body"], ...args });
  expect((await read()).text).toMatch(/encoding other than UTF-8/);
  expect(ok(await read({ encoding: "shift_jis" })).text).toContain("void body() { draw(); }");
});

test.each([
  ["latin1", "café\\n"],
  ["cp932", "予定"],
  ["gbk", "你好\\n"],
])("%s whose structure does not depend on the encoding is mapped, with a note", async (encoding, literal) => {
  const { box, chat } = await openMap({ "Plan.java": iconv.encode(plan(literal), encoding) });
  const outlines = [await chat.outline({ path: "Plan.java" }), await chat.outline()];
  // A second server answers from the disk cache.
  outlines.push(await withMap(await box.serve()).outline());
  for (const { text } of outlines) expect(text).toMatch(/3-3 void body\(\)\nPlan\.java is not UTF-8/);
  const callers = await chat.ask("callers", "draw");
  expect(placesIn(callers)).toEqual(["Plan.java:3"]);
  expect(callers.text).toContain("Plan.java is not UTF-8");
});

test("a name outside ASCII is not called absent while a file in another encoding could hold it", async () => {
  const { chat } = await openMap({ "a.py": iconv.encode("def größe(): pass\n", "latin1"), "b.py": "x = 1\n" });
  const reply = await chat.ask("references", "größe");
  expect(reply.text).toMatch(/^Nothing was found for größe, but some files were skipped.*encoding/);
  expect(reply.field("skipped")).toBe("1 in an encoding other than UTF-8 (a.py)");
});

test("UTF-32 with its mark is mapped", async () => {
  const { chat } = await openMap({ "a.py": iconv.encode("\ufeffdef größe(): pass\n", "utf-32le") });
  expect((await chat.ask("references", "größe")).text).toBe("a.py:1: def größe(): pass [definition]");
});

test.each([
  ["a.ts", 'const key = a + "\0" + b;\nfunction after() { used(); }\n'],
  ["a.py", 'key = "\0"  # \0\ndef after(): used()\n'],
  ["a.go", 'package a; var key = "\0"\nfunc after() { used() }\n'],
  ["a.c", "char key = '\0'; // \0\nvoid after(void) { used(); }\n"],
  ["a.rb", 'KEY = "\0"\ndef after; used(); end\n'],
  ["a.php", '<?php $key = "\0";\nfunction after() { used(); }\n'],
  ["a.lua", 'key = "\0"\nfunction after() used() end\n'],
  ["a.sh", 'key="\0"\nafter() { used; }\n'],
])("%s with a NUL in a string is mapped", async (name, text) => {
  const { chat } = await openMap({ [name]: text });
  for (const reply of [await chat.outline(), await chat.outline({ path: name })])
    expect(reply.text).toMatch(/^2-2 .*after/m);
  expect((await chat.ask("callers", "used")).text).toMatch(/^a\.\w+:2: .* \[in after\]$/);
});
