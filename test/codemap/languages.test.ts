// Each sample has `Cart.total`, documented and decorated, which calls `round_up` with 41. A line with "decoy" has that
// name only in a string or a comment. Beside each sample is its outline.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LANGUAGES, languageOf } from "../../src/code/syntax/languages.ts";
import { ok } from "../support/checks.ts";
import { openMap, placesIn } from "./map.ts";

const folder = join(import.meta.dir, "../fixtures/codemap");
const read = (name) => readFileSync(join(folder, name), "utf8");
const samples = readdirSync(folder).filter((name) => !name.endsWith(".outline"));

const FORMS = {
  clean: (text) => text,
  "CRLF with a BOM": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "CR alone": (text) => text.replaceAll("\n", "\r"),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "other scripts": (text) => text.replace("Sums the lines", "Sums the lines 合計 🧾 é"),
};

test("every grammar has a sample", () => {
  expect(samples.map((name) => languageOf(name).id).sort()).toEqual(LANGUAGES.map(({ id }) => id).sort());
});

test.each(samples)("%s: outline, references, callers, callees and symbols, however it is saved", async (name) => {
  const [source, outline] = [read(name), read(`${name}.outline`).trimEnd()];
  const lines = source.split("\n");
  const where = (pattern) => lines.flatMap((line, at) => (pattern.test(line) ? [`${name}:${at + 1}`] : []));
  const total = /\.(c|sh)$/.test(name) ? "total" : "Cart.total";
  const [call] = where(/\b41\b/);
  const { box, chat } = await openMap({});
  for (const [form, save] of Object.entries(FORMS)) {
    box.put(name, save(source));
    expect((await chat.outline({ path: name })).text, form).toBe(outline);

    const references = await chat.ask("references", "round_up");
    expect(placesIn(references).sort(), form).toEqual(where(/^(?!.*decoy).*round_up/).sort());
    expect(references.text.match(/^.*\[definition\]$/gm), form).toEqual([references.text.split("\n")[0]]);

    const row = `${call}: ${lines[call.split(":")[1] - 1].trim()} [in ${total}]`;
    expect((await chat.ask("callers", "round_up")).text, form).toBe(row);
    const callees = await chat.ask("callees", total);
    expect(callees.text.replace(/^.*when is_map.*\n/, ""), form).toBe(row);

    const { text } = ok(await chat.read(`${name}#${total}`));
    const shown = text.match(/^\d+(?= |$)/gm).map(Number);
    const docLine = lines.findIndex((line) => line.includes("Sums the lines")) + 1;
    const opensAbove = /^\s*(\* )?Sums/.test(lines[docLine - 1]);
    expect(shown[0], form).toBe(opensAbove ? docLine - 1 : docLine);
    expect(shown.at(-1), form).toBe(Number(/-(\d+) .*\btotal\b/.exec(outline)[1]));
  }
});

test("a script without an extension is known by its first line", async () => {
  const { chat } = await openMap({
    "bin/deploy": "#!/usr/bin/env python3\ndef deploy(): pass\n",
    "bin/notes": "def deploy(): pass\n",
    Rakefile: "deploy\n",
  });
  expect((await chat.outline({ path: "bin/deploy" })).text).toBe("2-2 def deploy()");
  expect(placesIn(await chat.ask("references", "deploy"))).toEqual(["bin/deploy:2", "Rakefile:1"]);
});

test("names in other scripts, with marks and with sigils are matched whole", async () => {
  const { chat } = await openMap({
    "ü b/a.py": "def größe(): pass\ngröße()\ngrößer()\nübergröße()\n",
    "b.js": "class A {\n  #hide() {}\n  show() { this.#hide(); }\n}\nconst $el = 1;\nel;\n$el;\n",
    "c.rb": "def empty?; end\nempty?\nempty\n",
    "d.c": "#define TWICE(x) (once(x) + once(x)) /* once */\nint once(int x) { return x; }\n",
  });
  expect(placesIn(await chat.ask("references", "größe"))).toEqual(["ü b/a.py:1", "ü b/a.py:2"]);
  expect(placesIn(await chat.ask("callers", "hide"))).toEqual(["b.js:3"]);
  expect(placesIn(await chat.ask("references", "$el"))).toEqual(["b.js:5", "b.js:7"]);
  expect(placesIn(await chat.ask("callers", "empty?"))).toEqual(["c.rb:2"]);
  expect((await chat.ask("callers", "once")).text).toMatch(/^d\.c:1: .* \[in TWICE\]$/);
});

test("each name in a chain of assignments defines the function", async () => {
  const source = "/** Sets. */\nres.set =\nres.header = function () {\n  go();\n};\nres.a = res.b = res.c = () => 1;\n";
  const { chat } = await openMap({ "a.js": source });
  const lines = { set: 2, header: 3, a: 6, b: 6, c: 6 };
  for (const [name, line] of Object.entries(lines))
    expect(placesIn(await chat.ask("definition", `res.${name}`))).toEqual([`a.js:${line}`]);
  for (const name of ["set", "header"]) expect((await chat.read(`a.js#res.${name}`)).text).toContain("lines 1-5 of 6");
  expect((await chat.outline({ path: "a.js" })).text).toBe(
    "2-5 res.set = res.header = function ()\n6-6 res.a = res.b = res.c = () =>",
  );
});
