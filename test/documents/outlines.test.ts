import { expect, test } from "bun:test";
import { rowsIn } from "../files/support.ts";
import { numbered, ok, refused } from "../support/checks.ts";
import { openWith } from "./samples.ts";

const MARKDOWN = `---
title: x
---
# Guide
## 1. Getting started!
run it
~~~sh
# not a heading
~~~
<!--
# nor this
-->
### Linux
apt
Input/Output
------------
pipes
### Linux
epoll
`.replace("apt\n", "apt\n\n");
const YAML =
  "jobs:\n  test:\n    steps:\n      - run: one\n      - run: |\n          two\n\n  # about lint\n  lint:\n    run: three\npaths:\n  /users/{id}:\n    get: 1\n";
const JSON_TEXT =
  '{\n  // why\n  "scripts": {\n    "a.b": "x",\n    "c": [\n      1,\n      2\n    ]\n  },\n  "@scope/name": 1\n}\n';
const TOML =
  'name = "x"\n\n[tool.ruff]\nwidth = 1\n\n[other]\ntext = """\n[not.a.table]\n"""\n\n[tool.mypy]\nstrict = true\n\n[[bin]]\nname = "a"\n[[bin]]\nname = "b"\n';
const FILES = { "a.md": MARKDOWN, "a.yml": YAML, "a.json": JSON_TEXT, "a.toml": TOML };

const LINES = {
  "a.md#Guide": "4-20",
  "a.md#getting-started": "5-15",
  "a.md#Input/Output": "16-20",
  "a.md#Getting started.Linux": "13-15",
  "a.md#Guide > 1. Getting started! > Linux": "13-15",
  "a.md#Linux": "13-15, 19-20",
  "a.yml#jobs.test": "2-6",
  "a.yml#lint": "9-10",
  "a.yml#jobs.test.steps[1]": "5-6",
  "a.yml#paths./users/{id}": "12-13",
  "a.json#scripts": "3-9",
  "a.json#scripts.a.b": "4-4",
  "a.json#/scripts/c/1": "7-7",
  "a.json#@scope/name": "10-10",
  "a.toml#name": "1-1",
  "a.toml#tool": "3-4, 11-12",
  "a.toml#tool.mypy.strict": "12-12",
  "a.toml#other": "6-9",
  "a.toml#bin.1": "16-17",
};

test("#name reads a heading or a key, however the file was saved", async () => {
  const forms = [
    (text) => text,
    (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  ];
  const { box, chat } = await openWith({});
  for (const form of forms) {
    for (const [name, text] of Object.entries(FILES)) box.put(name, form(text));
    for (const [spec, lines] of Object.entries(LINES))
      expect(ok(await chat.read(spec)).text, spec).toContain(`: lines ${lines} of`);
  }
  refused(await chat.read("a.md#not a heading"), /No such heading\. It has Guide, 1\. Getting started!/);
  refused(await chat.read("a.toml#not.a.table"), /No such key/);
  box.put("bad.toml", "a = 1\nb = = 2\n");
  refused(await chat.read("bad.toml#a"), /line 2 is not valid TOML\. Read it by line range/);
});

test("CodeMap outlines them without values", async () => {
  const { chat } = await openWith(FILES);
  const outline = async (path) => ok(await chat.call("CodeMap", { path })).text;
  expect(await outline("a.md")).toBe(
    "4-20 Guide\n 5-15 1. Getting started!\n  13-15 Linux\n 16-20 Input/Output\n  19-20 Linux",
  );
  expect(await outline("a.json")).toBe("3-9 scripts\n 4-4 a.b\n 5-8 c\n10-10 @scope/name");
  expect(await outline("a.yml")).toStartWith("1-10 jobs\n 2-6 test\n");
  expect(await outline("a.toml")).toStartWith("1-1 name\n3-4 tool.ruff\n 4-4 width\n");
});

test(":lastN reads a file's end", async () => {
  const { chat } = await openWith({ log: numbered(100), open: "a\nb", empty: "", "odd:last2": "itself\n" });
  const expected = {
    "log:last2": "99\n100\n",
    "open:last1": "b\n",
    "open:last9": "a\nb\n",
    "empty:last3": "",
    "odd:last2": "itself\n",
  };
  for (const [spec, rows] of Object.entries(expected)) expect(rowsIn(ok(await chat.read(spec)))).toBe(rows);
});
