import { expect, test } from "bun:test";
import { chmodSync, lstatSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused } from "../support/checks.ts";
import { block, edited, withFiles } from "./support.ts";

const patch = (start_line, delete_lines, replacement) => ({ start_line, delete_lines, replacement });

test("the reply is a diff, a revision and an undo id", async () => {
  const { chat } = await withFiles({ "a.txt": "a\nb\nc\n" });
  const reply = ok(
    await chat.edit({ file_path: "a.txt", search: "b", replace: "B\nB2" }, { file_path: "d/n.txt", content: "n\n" }),
  );
  expect(reply.text).toMatch(
    /^edited a\.txt\n@@ line 2\n-b\n\+B\n\+B2\nrevision = \w+\ncreated d\/n\.txt \(1 line\)\nrevision = \w+\nundo_id = \w+$/,
  );
  expect(ok(await chat.read("d/n.txt")).field("revision")).toBe(reply.field("revision"));
  expect(ok(await chat.edit({ file_path: "d/n.txt", content: "n\n" })).text).toMatch(
    /^unchanged d\/n\.txt\nrevision = \w+$/,
  );
});

test("a long diff is cut and says where the rest is; a dry run shows more and writes nothing", async () => {
  const { box, chat } = await withFiles({ "a.txt": numbered(100, (n) => `old ${n}`) });
  const files = [{ file_path: "a.txt", search: "old", replace: "new", replace_all: true }];
  expect(ok(await chat.call("EditFiles", { files, dry_run: true })).text).toMatch(
    /^would edit[\s\S]*\+new 100\nDry run: nothing was written\.$/,
  );
  expect(box.get("a.txt")).not.toContain("new");
  expect(ok(await chat.edit(...files)).text).toContain("+new 6\n[+100 -100 lines in all; the rest is in a.txt:7-100]");
});

test("a failed batch reports every failed entry, and changes nothing", async () => {
  const { box, chat } = await withFiles({ good: "g\n", twice: "x\nx\n", locked: "l\n", "dir/f": "f\n" });
  chmodSync(box.path("locked"), 0o444);
  box.sh("mkfifo feed");
  const bad = [
    [{ file_path: "twice", search: "x", replace: "y" }, /twice: .*2 matches/],
    [{ file_path: "locked", content: "y" }, /locked: .*read-only/],
    [{ file_path: "dir", content: "y" }, /dir is a folder/],
    [{ file_path: "feed", content: "y" }, /feed is a pipe/],
    [{ file_path: "god", search: "g", replace: "y" }, /god does not exist\. Did you mean good/],
    [{ file_path: "dir/f", to: "good" }, /good already exists/],
    [{ file_path: "good/x", content: "y" }, /part of its path is a file/],
    [{ file_path: "n1", search: "y" }, /n1: search needs replace/],
    [{ file_path: "n2" }, /n2: .*no change/],
    [{ file_path: "n3", mode: "replace", search: "a", replace: "b", content: "c" }, /n3: .*use mode search_replace/],
    [{ file_path: "n4", content: "\ud800" }, /n4: .*cannot hold/],
  ];
  const reply = await chat.edit({ file_path: "good", content: "G\n" }, ...bad.map(([entry]) => entry));
  for (const [, cause] of bad) refused(reply, cause);
  expect(reply.text).toStartWith("Nothing was changed: 11 of 12");
  expect(box.get("good")).toBe("g\n");
  refused(
    await chat.edit(...Array.from({ length: 201 }, (_, index) => ({ file_path: `f${index}`, content: "" }))),
    /at most 200/,
  );
});

test("each mode needs its own amount of reading, and a refusal supplies it", async () => {
  const { box, chat } = await withFiles({});
  for (const entry of [{ content: "new\n" }, { search: "line 2", replace: "x" }, { mode: "delete" }]) {
    const file_path = box.put(`${Object.keys(entry)}.txt`, "line 1\nline 2\n");
    refused(await chat.edit({ file_path, ...entry }), /not read it yet[\s\S]*\n2 line 2$/);
    ok(await chat.edit({ file_path, ...entry }));
  }
  const file_path = box.put("part.txt", numbered(9));
  const expected_revision = ok(await chat.read("part.txt:1-3")).field("revision");
  refused(
    await chat.edit({ file_path, expected_revision, patches: [patch(3, 3, "x")] }),
    /not been shown[\s\S]*lines 4-5 of 9/,
  );
  refused(await chat.edit({ file_path, content: "x" }), /all of it[\s\S]*lines 6-9 of 9/);
  ok(await chat.edit({ file_path, content: "x" }));
});

test("a file that another hand changed can be searched, but not replaced, patched or deleted", async () => {
  const { box, chat, read } = await withFiles({ a: "1\n", b: "1\n", c: "1\n", d: "1\n" });
  box.sh("for f in a b c d; do echo theirs >>$f; done");
  ok(await chat.edit({ file_path: "a", search: "1", replace: "2" }));
  refused(await chat.edit({ file_path: "a", content: "x" }), /theirs/);
  refused(await chat.edit({ file_path: "b", content: "x" }), /changed since[\s\S]*theirs/);
  refused(await chat.edit({ file_path: "c", mode: "delete" }), /changed since[\s\S]*theirs/);
  const patches = [patch(1, 1, "x")];
  const stale = refused(
    await chat.edit({ file_path: "d", expected_revision: read.field("revision"), patches }),
    /stale/,
  );
  ok(await chat.edit({ file_path: "d", expected_revision: stale.field("revision"), patches }));
  expect(box.sh("cat a b c d")).toBe("2\ntheirs\n1\ntheirs\n1\ntheirs\nx\ntheirs\n");
});

test("a file too long to include is protected until its ranges are read", async () => {
  const { box, chat } = await withFiles({});
  const entry = { file_path: box.put("big.txt", numbered(20_000)), content: "x" };
  ok(await chat.read("big.txt:100-200"));
  for (const _ of [1, 2]) refused(await chat.edit(entry), /Read big\.txt:1-99, big\.txt:201- first\.$/);
});

test("what was shown carries across the thread's own edits and their undo, and to no other thread", async () => {
  const { box, chat } = await withFiles({ f: "a\nb\nc\n" });
  ok(await chat.edit({ file_path: "f", search: "a", replace: "top\na" }));
  const last = ok(await chat.edit({ file_path: "f", content: block("3 c", "3 C") }));
  expect(box.get("f")).toBe("top\na\nb\nC\n");
  ok(await chat.call("EditFiles", { files: [{ mode: "undo", undo_id: last.field("undo_id") }] }));
  const other = await box.serve();
  other.thread = chat.thread;
  ok(await other.edit({ file_path: "f", content: "whole\n" }));
  await other.initialize({ any_workspace_path: box.ws });
  refused(await other.edit({ file_path: "f", content: "x" }), /not read/);
});

test("patches that overlap or pass the end are refused", async () => {
  await expect(edited("a\nb\nc\n", { patches: [patch(2, 1, "x"), patch(1, 2, "y")] })).rejects.toThrow(
    /overlap on line 2/,
  );
  await expect(edited("a\nb\n", { patches: [patch(2, 2, "x")] })).rejects.toThrow(/past the last line, 2/);
});

const CODE = "import a\n\nfunction one() {\n  first();\n  second();\n}\n\nfunction two() {\n  third();\n}\n";

test.each([
  "// ... rest unchanged",
  "# ... existing code ...",
  "/* rest of the file */",
  "// Other functions remain the same",
  "<!-- … -->",
  "[... omitted for brevity]",
])("code swapped for %j is refused", async (remark) => {
  await expect(edited(CODE, { content: `import b\n${remark}\n` })).rejects.toThrow(/New line 2.*would be lost/);
});

test.each([
  `${CODE}// ... and so on\n`,
  "import a\nf(\n...rest\n)\n",
  "def stub():\n    ...\n",
  "// Keeps the existing file.\n",
])("%j is no such remark", async (content) => {
  expect(await edited(CODE, { content })).toBe(content);
});

test("a likely slip is refused once only", async () => {
  const { box, chat } = await withFiles({ a: CODE, b: CODE });
  for (const [file_path, content] of [
    ["a", "// ... rest unchanged\n"],
    ["b", block("import a", "import b")],
  ]) {
    refused(await chat.edit({ file_path, mode: "replace", content }), /send the same again/);
    expect(box.get(file_path)).toBe(CODE);
    ok(await chat.edit({ file_path, mode: "replace", content }));
    expect(box.get(file_path)).toBe(content);
  }
});

test("an encoding is kept, never mixed with another, and never loses a character", async () => {
  const { box, chat } = await withFiles({ f: Buffer.from("grün = 1\nb\n", "latin1") });
  refused(await chat.edit({ file_path: "f", search: "b", replace: "ä" }), /encoding/);
  refused(await chat.edit({ file_path: "f", content: "b\nb\nb\ngr\ufffdn = 1\n" }), /encoding/);
  ok(await chat.edit({ file_path: "f", search: "= 1", replace: "= 2" }));
  refused(
    await chat.edit({ file_path: "f", search: "b", replace: "€", encoding: "latin1" }),
    /cannot hold € \(U\+20AC\)/,
  );
  ok(await chat.call("ReadFiles", { file_paths: ["f"], encoding: "latin1" }));
  ok(
    await chat.edit(
      { file_path: "f", search: "b", replace: "ä" },
      { file_path: "w", content: "ä", encoding: "utf-16" },
    ),
  );
  expect([box.get("f", "latin1"), box.get("w", "hex")]).toEqual(["grün = 2\nä\n", "fffee400"]);
});

test("a character with two codes keeps the one that it had", async () => {
  const bytes = (word) => Buffer.concat([Buffer.from("8790", "hex"), Buffer.from(` ${word}\n`)]);
  const { box, chat } = await withFiles({ f: bytes("old") });
  ok(await chat.edit({ file_path: "f", search: "old", replace: "new", encoding: "shift_jis" }));
  expect(box.get("f", "hex")).toBe(bytes("new").toString("hex"));
});

test("entries build on each other, and one undo takes all of them back", async () => {
  const { box, chat } = await withFiles({ "run.sh": "echo a\n", x: "x\n", y: "y\n", blob: Buffer.from([0, 1]) });
  box.sh("chmod 750 run.sh; ln -s x link");
  const state = () => box.sh("find . -mindepth 1 -printf '%p %m %y\\n' | sort; cat run.sh x y");
  const before = state();
  const reply = ok(
    await chat.edit(
      { file_path: "run.sh", to: "bin/go.sh" },
      { file_path: "bin/go.sh", search: "a", replace: "b" },
      { file_path: "bin/go.sh", search: "b", replace: "d" },
      { file_path: "y", mode: "delete" },
      { file_path: "x", to: "y" },
      { file_path: "link", mode: "delete" },
      { file_path: "blob", mode: "delete" },
    ),
  );
  expect(box.sh("ls; cat y bin/go.sh")).toBe("bin\ny\nx\necho d\n");
  expect(lstatSync(box.path("bin/go.sh")).mode & 0o777).toBe(0o750);
  ok(await chat.call("EditFiles", { undo_id: reply.field("undo_id") }));
  expect(state()).toBe(before);
});

test("two names of one file lose no edit", async () => {
  const { box, chat } = await withFiles({ f: "a\nb\n" });
  box.sh("ln -s f soft; ln f hard");
  await chat.read("hard");
  const first = { file_path: "f", search: "a", replace: "A" };
  refused(await chat.edit(first, { file_path: "hard", search: "b", replace: "B" }), /hard link to f/);
  refused(await chat.edit({ file_path: "soft", mode: "delete" }, { file_path: "soft", content: "x" }), /two calls/);
  ok(await chat.edit(first, { file_path: "soft", search: "b", replace: "B" }));
  expect(box.get("hard")).toBe("A\nB\n");
});

test("edits from two threads on each of two servers all land", async () => {
  const box = makeBox();
  box.put(
    "f",
    numbered(80, (n) => `v${n}=0`),
  );
  const writers = [];
  for (const chat of [await box.serve(), await box.serve()]) {
    for (const _ of [1, 2]) {
      writers.push({ chat, thread_id: ok(await chat.initialize({ any_workspace_path: box.ws })).field("thread_id") });
      ok(await chat.read("f"));
    }
  }
  const edits = Array.from({ length: 80 }, (_, index) => {
    const { chat, thread_id } = writers[index % 4];
    return chat.call("EditFiles", {
      thread_id,
      files: [{ file_path: "f", search: `v${index + 1}=0`, replace: `v${index + 1}=1` }],
    });
  });
  for (const reply of await Promise.all(edits)) ok(reply);
  expect(box.get("f")).toBe(numbered(80, (n) => `v${n}=1`));
});

test("200 files fit one reply, with every revision", async () => {
  const names = Array.from({ length: 200 }, (_, index) => `f${index}`);
  const { chat } = await withFiles(Object.fromEntries(names.map((name) => [name, "old\n"])));
  const reply = ok(
    await chat.edit(...names.map((file_path) => ({ file_path, content: numbered(50, (n) => `new line ${n}`) }))),
  );
  expect(reply.text.match(/^revision = /gm)).toHaveLength(200);
});

test("unused fields may be sent empty", async () => {
  const { box, chat } = await withFiles({ f: "a\n" });
  const unused = {
    mode: "",
    content: "",
    search: "",
    replace: "",
    patches: [],
    to: "",
    expected_revision: "",
    encoding: null,
  };
  ok(
    await chat.call("EditFiles", {
      undo_id: "",
      verify_command: "",
      files: [{ ...unused, file_path: "f", search: "a", replace: "b" }],
    }),
  );
  ok(await chat.call("EditFiles", { file_path: "g", content: "g" }));
  expect(box.sh("cat f g")).toBe("b\ng");
});

test("wcgw's tools are advertised on request, and obey the same rules", async () => {
  const { box, chat } = await withFiles({}, ["--tools", "wcgw"]);
  const names = (await chat.client.listTools()).tools.map(({ name }) => name);
  expect(names.filter((name) => /Edit|Write/.test(name))).toEqual(["WriteIfEmpty", "FileEdit", "FileWriteOrEdit"]);
  const file_path = box.put("f", "a\r\n");
  const write = (percentage_to_change, text) =>
    chat.call("FileWriteOrEdit", { file_path, percentage_to_change, text_or_search_replace_blocks: text });
  refused(await chat.call("WriteIfEmpty", { file_path, file_content: "x" }), /not empty/);
  refused(await write(90, "b\n"), /not read/);
  refused(await write(10, "b\n"), /no SEARCH\/REPLACE block/);
  ok(await write(90, "b\n"));
  ok(await write(90, block("b", "c")));
  expect(box.get("f")).toBe("c\r\n");
});

test("verify_command runs after the edit, and what it changes has an undo id of its own", async () => {
  const { box, chat } = await withFiles({});
  const files = [{ file_path: "f", content: "body\n" }];
  const reply = ok(await chat.call("EditFiles", { files, verify_command: "tr a-z A-Z <f | tee g; (exit 3)" }));
  expect([reply.text.includes("BODY"), reply.field("exit code")]).toEqual([true, "3"]);
  ok(await chat.call("EditFiles", { undo_id: reply.field("verify_undo_id") }));
  expect(box.sh("ls")).toBe("f\n");
  ok(await chat.call("EditFiles", { undo_id: reply.field("undo_id") }));
  expect(box.sh("ls")).toBe("");
});

test("a verify_command that may not run stops the edit, and a dry run does not run it", async () => {
  const box = makeBox();
  const chat = await box.open({ mode_name: "code_writer", allowed_commands: ["touch"] });
  const files = [{ file_path: "f", content: "x" }];
  refused(await chat.call("EditFiles", { files, verify_command: "mkdir d" }), /mkdir/);
  ok(await chat.call("EditFiles", { files, verify_command: "touch g", dry_run: true }));
  expect(box.sh("ls")).toBe("");
});
