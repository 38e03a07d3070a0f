import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused } from "../support/checks.ts";
import { rowsIn, withFiles } from "./support.ts";

const pointer = (reply) => /read on with ([^\s\],]+)/.exec(reply.text)?.[1];

test("a file comes with its range, total and revision", async () => {
  const { read } = await withFiles({ "a.txt": "one\r\n\r\nthree", "empty.txt": "" });
  expect(read.text).toMatch(
    /^a\.txt: lines 1-3 of 3\nrevision = \w+\nline ends = CRLF\n1 one\n2 \n3 three\n\nempty\.txt: empty\nrevision = \w+$/,
  );
});

test("every form of range, and a name that looks like one", async () => {
  const { chat } = await withFiles({ a: numbered(5), "b:2": "literal\n", "c#d": "hash\n" });
  const expected = {
    "a:2-3": "23",
    "a:4-": "45",
    "a:4": "45",
    "a:-2": "12",
    "a:0-1": "1",
    "a:5-99": "5",
    "a:4:7": "45",
    "b:2": "literal",
    "b:2:1": "literal",
    "c#d": "hash",
  };
  for (const [spec, rows] of Object.entries(expected))
    expect(rowsIn(ok(await chat.read(spec))).replaceAll("\n", "")).toBe(rows);
  refused(await chat.read("a:6"), /ends at line 5/);
  refused(await chat.read("a:3-2"), /ends before it starts/);
  refused(await chat.read("a:1@9"), /ends before character 9/);
});

test("paths may be relative, from home, or URIs", async () => {
  const { box, chat } = await withFiles({ "../home/my notes.txt": "a\nb\n" });
  const uri = pathToFileURL(`${box.home}/my notes.txt`);
  for (const spec of ["~/my notes.txt:2", `${uri}:2`, "../home/my notes.txt:2"])
    expect(rowsIn(ok(await chat.read(spec)))).toBe("b\n");
  refused(await chat.read("C:\\Users\\me\\a.txt"), /not WSL/);
});

test("under WSL, Windows paths and a Windows Root name the same files", async () => {
  const box = makeBox();
  box.put("project/src/a.txt", "a\nb\n");
  const handlers = [
    [ListRootsRequestSchema, () => ({ roots: [{ uri: `file://wsl.localhost/Ubuntu${box.ws}/project` }] })],
  ];
  const chat = await box.serve([], {
    env: { ...box.env, WSL_DISTRO_NAME: "Ubuntu" },
    capabilities: { roots: {} },
    handlers,
  });
  const share = `\\\\wsl$\\Ubuntu${box.path("project/src/a.txt").replaceAll("/", "\\")}`;
  for (const spec of [
    "src/a.txt:2",
    "src\\a.txt:2",
    `${share}:2`,
    `file://wsl%24/Ubuntu${box.ws}/project/src/a.txt:2`,
  ]) {
    expect(rowsIn(ok(await chat.read(spec)))).toBe("b\n");
  }
  for (const spec of ["Q:\\no\\such.txt", "file:///q%3A/no/such.txt"])
    refused(await chat.read(spec), /^\/mnt\/q\/no\/such\.txt does not exist/);
});

test("what is not a text file is named for what it is", async () => {
  const { box, chat } = await withFiles({ "src/engine.ts": "x\n", blob: Buffer.from([1, 0, 2]) });
  box.sh("mkfifo feed; ln -s loop loop");
  const causes = {
    src: /folder.*engine\.ts/,
    feed: /pipe/,
    "/dev/zero": /device/,
    blob: /binary \(3 bytes\)/,
    loop: /loop/,
    "src/engin.ts:1-2": /Did you mean src\/engine\.ts/,
    "src/engine.ts:1-2,5-6": /no valid range/,
    "https://example.com/a.ts": /is a URL/,
    "blob/x": /part of its path is a file/,
  };
  for (const [spec, cause] of Object.entries(causes)) refused(await chat.read(spec), cause);
  expect(ok(await chat.read(...Object.keys(causes), "src/engine.ts")).text).toEndWith("\n1 x");
  refused(await chat.call("ReadFiles", { file_paths: ["src/engine.ts"], encoding: "klingon" }), /Unknown encoding/);
});

test("pages and pieces of long lines add up to the file, which then counts as read", async () => {
  const text = `${numbered(300, (n) => `línea ${n} 😀`)}${"😀é word ".repeat(900)}\nlast\n`;
  const box = makeBox();
  box.put("f.txt", text);
  const chat = await box.open({}, ["--max-tokens", "1000"]);
  const lines = [];
  for (const queue = ["f.txt"]; queue.length; ) {
    const reply = ok(await chat.read(queue.shift()));
    expect(reply.text).not.toContain("characters left out");
    for (const [, line, piece] of reply.text.matchAll(/^(\d+) (.*?)(?:… \[line cut.*)?$/gm))
      lines[line - 1] = (lines[line - 1] ?? "") + piece;
    if (pointer(reply)) queue.push(pointer(reply));
  }
  expect(`${lines.join("\n")}\n`).toBe(text);
  ok(await chat.edit({ file_path: "f.txt", content: text.toUpperCase() }));
});

test("a long line is cut among its neighbours, and its rest comes without them", async () => {
  const { chat, read } = await withFiles({ "f.js": `a\n${"ab ".repeat(2000)}end\nc\n` });
  expect(read.text).toMatch(/read on with f\.js:2@4001\]\n3 c$/);
  expect(ok(await chat.read(pointer(read))).text).toMatch(/from character 4001\n.*\n2 b (ab )+end$/);
});

test("small files are shown whole beside large ones, and what has no room is named", async () => {
  const big = numbered(5000, (n) => `row ${n} of a long file`);
  const { box, chat, read } = await withFiles({ "a.txt": big, "b.txt": big, "c.txt": "small\n" }, [
    "--max-tokens",
    "2000",
  ]);
  expect(read.text).toMatch(
    /read on with a\.txt:\d+-\]\n\n\[No room in this reply; read b\.txt:1-\]\n\nc\.txt.*\n.*\n1 small$/,
  );
  refused(
    await chat.edit({ file_path: "b.txt", search: "  row 77 of a long file", replace: "x" }),
    /not read it yet\. Read b\.txt:72-82 first/,
  );
  const many = Array.from({ length: 400 }, (_, index) => box.put(`many/${index}.txt`, numbered(50)));
  expect(ok(await chat.read(...many)).text).toMatch(/^many\/0\.txt: lines 1-50[\s\S]*and the \d+ after them\]$/);
});

test("a file too large to edit is read by range, in a wide encoding too, and as it grows", async () => {
  const { box, chat } = await withFiles({});
  const line = (n) => `Ċ\u0a00 ${String(n).padStart(40, ".")}`;
  const path = box.put("huge.log", Buffer.from(`\ufeff${numbered(400_000, line)}`, "utf16le"));
  expect(rowsIn(ok(await chat.read("huge.log:390000-390001")))).toBe(`${line(390_000)}\n${line(390_001)}\n`);
  appendFileSync(path, "more", "utf16le");
  expect(ok(await chat.read("huge.log:400001")).text).toMatch(/of 400001\n.*\n400001 more$/);
  refused(await chat.edit({ file_path: path, search: "more", replace: "less" }), /32 MiB/);
});

test("a symbol is read by name, and several matches are listed", async () => {
  const source = "class A:\n    def run(self):\n        return 1\n\nclass B:\n    def run(self):\n        return 2\n";
  const { chat } = await withFiles({ "C#/m.py": source });
  expect(rowsIn(ok(await chat.read("C#/m.py#B.run")))).toBe("    def run(self):\n        return 2\n");
  expect(ok(await chat.read("C#/m.py#run")).text).toContain("2 matches: A.run 2-3, B.run 6-7");
  refused(await chat.read("C#/m.py#rnu"), /m\.py/);
});

test("a glob, a link's range and another client's field names are understood", async () => {
  const { box, chat } = await withFiles({});
  for (const name of ["a/x.txt", "a/y.txt", "a/z.md", "star*"]) box.put(name, numbered(9));
  const headings = async (args) => ok(await chat.call("ReadFiles", args)).text.match(/^.*: lines \S+/gm);
  expect(await headings({ file_paths: ["a/*.txt", "star*"] })).toEqual(
    ["a/x.txt", "a/y.txt", "star*"].map((name) => `${name}: lines 1-9`),
  );
  refused(await chat.read("a/*.ts"), /does not exist/);
  for (const args of [
    { file_paths: ["a/x.txt#L3-L4"] },
    { file_path: "a/x.txt", offset: 3, limit: 2 },
    { path: "a/x.txt", start_line: "3", end_line: 4 },
  ]) {
    expect(await headings(args)).toEqual(["a/x.txt: lines 3-4"]);
  }
  ok(await chat.edit({ path: "a/x.txt", old_string: "3", new_string: "three" }));
  expect(box.get("a/x.txt")).toContain("\nthree\n");
});
