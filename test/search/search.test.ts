import { expect, test } from "bun:test";
import { revisionOf } from "../../src/files/read/text-file.ts";
import { numbered, ok, refused } from "../support/checks.ts";
import { countTokens } from "../support/tokens.ts";
import { openSearch, placesIn } from "./support.ts";

test("rows keep their indentation, and context is shown once, as ripgrep shows it", async () => {
  const { search } = await openSearch({ "a.txt": "\n  hit\n3\nhit\n5\n6\n7\r\nhit", "b.txt": "hit\n" });
  expect((await search({ pattern: "hit", context: 1 })).text).toBe(
    "a.txt-1- \na.txt:2:   hit\na.txt-3- 3\na.txt:4: hit\na.txt-5- 5\n--\na.txt-7- 7\na.txt:8: hit\n--\nb.txt:1: hit\nmatches = 4 in 2 files",
  );
});

test("path is a file, a folder or a glob, and ignored files come when asked for", async () => {
  const names = ["a.py", "src/b.py", "src/deep/c.py", "src/d.ts", "app/[id]/e.ts", "out/f.py", "out/x/g.py", "h.log"];
  const { box, chat, search } = await openSearch({
    ...Object.fromEntries(names.map((name) => [name, "hit\n"])),
    ".gitignore": "out/\n*.log\n",
  });
  box.sh("ln -s src link; mkfifo pipe");
  const found = async (args) =>
    placesIn(await search({ pattern: "hit", ...args }))
      .join(" ")
      .replaceAll(":1", "");
  expect(await found({})).toBe("a.py app/[id]/e.ts src/b.py src/d.ts src/deep/c.py");
  expect(await found({ path: "*.py" })).toBe("a.py src/b.py src/deep/c.py");
  expect(await found({ path: "src/*.{py,ts}" })).toBe("src/b.py src/d.ts");
  expect(await found({ path: "src", glob: "*.py" })).toBe("src/b.py src/deep/c.py");
  expect(await found({ path: "!src" })).toBe("a.py app/[id]/e.ts");
  expect(await found({ path: "app/[id]" })).toBe("app/[id]/e.ts");
  expect(await found({ path: "link/deep" })).toBe("link/deep/c.py");
  expect(await found({ path: "out" })).toBe("out/f.py out/x/g.py");
  expect(await found({ path: "*.log" })).toBe("h.log");
  expect(await found({ path: "**/[fgh].*", include_ignored: true })).toBe("h.log out/f.py out/x/g.py");
  expect((await search({ path: "*.ts" })).text).toBe("app/[id]/e.ts\nsrc/d.ts\nfiles = 2");
  expect((await search("absent")).text).toBe(
    "matches = 0 in 0 files\nSearched 6 files. Ignored files need include_ignored.",
  );
  refused(await chat.call("Search", { pattern: "hit", path: "scr" }), /does not exist/);
  refused(await chat.call("Search", { pattern: "hit", path: "pipe" }), /is a pipe/);
});

test("a flood gives counts, and its pages hold every row once, within the client's limit", async () => {
  const files = Object.fromEntries(["a", "b/c", "z"].map((name) => [name, numbered(400, (n) => `größe 日本 ${n}\n-`)]));
  const { pages } = await openSearch(files, ["--max-tokens", "3000"], { name: "Visual Studio Code" });
  const all = await pages({ pattern: "größe", context: 1 });
  expect(all[0].field("matches")).toBe("1200 in 3 files");
  expect(all[0].field("by file")).toBe("a (400), b/c (400), z (400)");
  expect(all.flatMap(placesIn)).toEqual(
    Object.keys(files).flatMap((name) => Array.from({ length: 400 }, (_, n) => `${name}:${2 * n + 1}`)),
  );
  for (const { text } of all) {
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(7700);
    expect(countTokens(text)).toBeLessThanOrEqual(3000);
  }
});

test("many files are counted by folder, and listed in pages", async () => {
  const names = Array.from({ length: 2400 }, (_, n) => `top/${n % 3 ? "big" : "small"}/file${n}.txt`);
  const { search, pages, chat } = await openSearch(Object.fromEntries(names.map((name) => [name, "hit\n"])));
  expect((await search("hit")).field("by folder")).toBe("top/big/ (1600), top/small/ (800)");
  const listed = (await pages({})).flatMap(({ text }) => text.match(/^top\S+$/gm));
  expect(listed).toEqual(names.sort());
  refused(await chat.call("Search", { cursor: "abcdef" }), /unknown or has expired/);
});

test("a result reflects the disk now, even if size and time stay the same", async () => {
  const { box, search } = await openSearch({ a: "one\n" });
  expect(placesIn(await search("one"))).toEqual(["a:1"]);
  box.sh("touch -r a time; echo two > a; touch -r time a; echo one > b");
  expect(placesIn(await search("one"))).toEqual(["b:1"]);
  box.sh("echo one > c; echo b > .gitignore; rm a");
  expect((await search("one")).text).toMatch(/^c:1: one\nmatches = 1 in 1 file\nrevision/);
});

test("a bad pattern is refused with its cause, and a plain one is understood", async () => {
  const { chat, search } = await openSearch({ a: "x interface{} a/b\r\nfoo\n" });
  const causes = {
    "f(": /\( is not closed.*literal/,
    "f)": /closes nothing/,
    "[a": /\[ is not closed/,
    "*.ts": /nothing to repeat.*path/,
    "a(?!b)": /look-ahead/,
    "(a)\\1": /backreferences/,
    "a\\nb": /within one line/,
    "\\p{Nope}": /no Unicode class/,
    "[z-a]": /range/,
    "((a{999}){999}){999}": /too large/,
    "(){99999999999}": /too large/,
    ["(".repeat(5000)]: /nested too deeply/,
  };
  for (const [pattern, cause] of Object.entries(causes)) refused(await chat.call("Search", { pattern }), cause);
  for (const pattern of ["interface{}", "a\\/b", "\\r$", "(?<n>b)$", "(?x) a / b # why", "\\<x\\>", "[^\\n]+/"])
    expect(placesIn(await search(pattern)), pattern).toEqual(["a:1"]);
});

test("a slow pattern ends at the deadline, names what it left, and holds up no other call", async () => {
  const quick = `a${"b".repeat(900)}1\n`;
  const random = Array.from({ length: 3e6 }, (_, n) => "ab"[Bun.hash.xxHash32(String(n)) & 1]).join("");
  const { search } = await openSearch({ "a.txt": quick, "slow.txt": random, "z.txt": quick });
  const order = [];
  const slow = search("a[ab]{900}\\d").finally(() => order.push("slow"));
  expect(placesIn(await search("b1"))).toEqual(["a.txt:1", "z.txt:1"]);
  order.push("quick");
  expect((await slow).text).toMatch(
    /^a\.txt:1: .*\nz\.txt:1: .*\nmatches = 2 in 2 files\nskipped = 1 left at the time limit \(slow\.txt\)/,
  );
  expect(order).toEqual(["quick", "slow"]);
});

test("a file too large to hold is searched in pieces, and a long line is shown around its match", async () => {
  const filler = `${"filler ".repeat(20)}\n`.repeat(130_000);
  const { search } = await openSearch({ big: `${filler}hit\n${filler}${"é".repeat(5000)}hit${"ü".repeat(5000)}` });
  expect((await search("hit")).text).toMatch(/^big:130001: hit\nbig:260002: …é+hitü+…\nmatches = 2 in 1 file$/);
});

test("what cannot be searched truly is named", async () => {
  const latin = Buffer.from("größe hit\n", "latin1");
  const { search } = await openSearch({
    "nul.c": 'char *separator = "\0"; // hit\n',
    latin,
    mac: "one\rhit\r",
    bin: Buffer.alloc(99),
  });
  const reply = await search("hit");
  expect(placesIn(reply)).toEqual(["latin:1", "mac:2"]);
  expect(reply.field("skipped")).toMatch(/^1 matching, but with a NUL byte \(nul\.c\)/);
  expect(placesIn(await search({ pattern: "hit", path: "nul.c" }))).toEqual(["nul.c:1"]);
  expect((await search("größe")).field("skipped")).toMatch(/not UTF-8.*\(latin\)/);
  expect((await search({ pattern: "hit", path: "bin" })).field("skipped")).toMatch(/binary/);
});

test("a line that was shown whole counts as read, and no other", async () => {
  const { box, chat, search } = await openSearch({ f: `hit\nother\nhit ${"x".repeat(900)}\n` });
  const expected_revision = (await search("hit")).field("revision");
  const patch = (start_line) =>
    chat.edit({ file_path: "f", expected_revision, patches: [{ start_line, delete_lines: 1, replacement: "new" }] });
  for (const line of [3, 2]) refused(await patch(line), /not been shown/);
  ok(await patch(1));
  expect(box.get("f")).toStartWith("new\nother\n");
});

test("an edit needs no read only if each search has one exact match", async () => {
  const { box, chat } = await openSearch({});
  const edit = (name, entry) => chat.edit({ file_path: box.put(name, "x = 1\r\n  y = 2\r\nyy = 2\r\n"), ...entry });
  ok(await edit("a", { search: "x = 1\n  y", replace: "z" }));
  expect(box.get("a")).toBe("z = 2\r\nyy = 2\r\n");
  refused(await edit("b", { search: "y = 2", replace: "", replace_all: true }), /not read/);
  refused(await edit("c", { search: "    x = 1", replace: "" }), /not read/);
  refused(await chat.edit({ file_path: "a", content: "all\n" }), /all of it/);
});

test("so does a line that CodeMap showed whole", async () => {
  const { box, chat } = await openSearch({
    "a.py": `def f():\n    return 1\nif 1:\n    f()\nf(${"1, ".repeat(99)})\n`,
  });
  const expected_revision = revisionOf(box.get("a.py"));
  ok(await chat.call("CodeMap", { name: "f" }));
  const patch = (start_line) =>
    chat.edit({
      file_path: "a.py",
      expected_revision,
      patches: [{ start_line, delete_lines: 1, replacement: "    g()" }],
    });
  for (const line of [5, 2]) refused(await patch(line), /not been shown/);
  ok(await patch(4));
});

test("a file that was only searched is not saved as one that the thread works on", async () => {
  const { box, chat, search } = await openSearch({ "glimpsed.txt": "hit\n", "opened.txt": "hit\n" });
  await search("hit");
  ok(await chat.read("opened.txt"));
  await search("hit");
  const saved = box.get(
    ok(await chat.call("ContextSave", { id: "t", description: "d", relevant_file_globs: [] })).field("saved"),
  );
  expect(saved).toContain("# Active files\nopened.txt\n\n");
});

test("a notebook is searched by its source, and another document when it is named", async () => {
  const outputs = [{ output_type: "stream", name: "stdout", text: ["total is 3\n"] }];
  const cells = [
    { cell_type: "code", metadata: {}, execution_count: 1, source: ['print("total")\n', "x = 1"], outputs },
  ];
  const stream = "BT /F1 12 Tf 9 9 Td (The total is due) Tj ET";
  const pdf = `%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length ${stream.length}>>stream\n${stream}\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n`;
  const { chat, search } = await openSearch({
    "a.ipynb": JSON.stringify({ cells, metadata: {}, nbformat: 4, nbformat_minor: 4 }),
    "b.pdf": pdf,
  });
  const reply = await search("total");
  expect(reply.field("matches")).toBe("1 in 1 file");
  expect(reply.field("skipped")).toMatch(/^1 PDF or Office \(b\.pdf\)/);
  for (const { text } of [reply, await search({ pattern: "total", path: "b.pdf" })]) {
    const [, name, line, shown] = /^(.+?):(\d+): (.*)/m.exec(text);
    expect(ok(await chat.read(name)).text).toContain(`\n${line} ${shown}`);
    expect(shown).toMatch(/^print\("total"\)$|^The total is due$/);
  }
});

test("case_sensitive: false, as other search tools spell it, ignores case", async () => {
  const { search } = await openSearch({ "a.txt": "Total\n" });
  expect(placesIn(await search({ pattern: "total", case_sensitive: false }))).toEqual(["a.txt:1"]);
  expect(placesIn(await search({ pattern: "total", case_sensitive: true }))).toEqual([]);
});
