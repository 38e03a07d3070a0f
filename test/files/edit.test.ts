import { expect, test } from "bun:test";
import { chmodSync, lstatSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { numbered, ok, refused } from "../support/checks.ts";
import { block, edited, patch, withFiles } from "./support.ts";

test("the reply is a place, a revision and an undo id", async () => {
  const { chat } = await withFiles({ "a.txt": "a\nb\nc\n" });
  const reply = ok(
    await chat.edit({ file_path: "a.txt", search: "b", replace: "B\nB2" }, { file_path: "d/n.txt", content: "n\n" }),
  );
  expect(reply.text).toMatch(
    /^edited a\.txt\n@@ line 2: \+2 -1\nrevision = \w+\ncreated d\/n\.txt \(1 line\)\nrevision = \w+\nundo_id = \w+$/,
  );
  expect(ok(await chat.read("d/n.txt")).field("revision")).toBe(reply.field("revision"));
  expect(ok(await chat.edit({ file_path: "d/n.txt", content: "n\n" })).text).toMatch(
    /^unchanged d\/n\.txt \(the new text equals the old.*\)\nrevision = \w+$/,
  );
});

test("an edit is repeated only if it may differ from what was sent", async () => {
  const { chat } = await withFiles({ "a.txt": "a\n  b\n  c\n" });
  const exact = ok(await chat.edit({ file_path: "a.txt", search: "a", replace: "a\n1\n2\n3\n4\n5" }));
  expect(exact.text).toStartWith("edited a.txt\n@@ line 2: +5 -0\nrevision = ");
  const reindented = ok(await chat.edit({ file_path: "a.txt", search: "b\nc", replace: "x\ny\nz" }));
  expect(reindented.text).toContain("\n+  x\n+  y\n+  z\n");
});

test("a change inside a line is repeated only if it splits a word or the line", async () => {
  const { chat } = await withFiles({ "a.txt": "  take(120, apples)\n" });
  const change = async (search, replace) => ok(await chat.edit({ file_path: "a.txt", search, replace })).text;
  expect(await change("apples", "pears")).toStartWith("edited a.txt\n@@ line 1: +1 -1\nrevision = ");
  expect(await change("20", "30")).toContain(
    "longer word or number)\n@@ line 1\n-  take(120, pears)\n+  take(130, pears)\n",
  );
  expect(await change(", pears", ",\npears")).toContain("\n+  take(130,\n+pears)\n");
});

test("a line that is given without its indentation is repeated only if that changes", async () => {
  const { chat } = await withFiles({ "a.txt": "\tapples\nend\n" });
  const change = async (entry) => ok(await chat.edit({ file_path: "a.txt", ...entry })).text;
  for (const entry of [{ search: "apples", replace: "pears" }, { content: block("pears", "plums") }])
    expect(await change(entry)).toStartWith("edited a.txt\n@@ line 1: +1 -1\nrevision = ");
  expect(await change({ search: "    plums", replace: "    figs" })).toContain("\n+\tfigs\n");
  expect(await change({ search: "figs", replace: "  dates" })).toContain("\n-\tfigs\n+\t");
});

test("a change inside a line that the thread has not been shown comes with that line", async () => {
  const box = makeBox();
  box.put("a.txt", "take(apples)\ngive(plums)\nkeep(figs)\n");
  const chat = await box.open();
  const change = async (search, replace) => ok(await chat.edit({ file_path: "a.txt", search, replace })).text;
  expect(await change("apples", "pears")).toContain("\n-take(apples)\n+take(pears)\n");
  expect(await change("pears", "limes")).toStartWith("edited a.txt\n@@ line 1: +1 -1\n");
  expect(await change("plums", "dates")).toContain("\n+give(dates)\n");
  ok(await chat.read("a.txt"));
  box.put("a.txt", box.get("a.txt").replace("keep", "sell"));
  expect(await change("figs", "nuts")).toContain("\n+sell(nuts)\n");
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
    [{ file_path: "n5/.", content: "y" }, /n5\/\. names a folder/],
    [{ file_path: `n6/${"n".repeat(256)}`, content: "y" }, /too long for a name/],
    [{ file_path: "good:1-2", content: "y" }, /To change good, give just that path/],
    [{ file_path: "$BELAY_TEMP_DIR/n7", content: "y" }, /\$BELAY_TEMP_DIR is not expanded/],
    [{ file_path: "n4", content: "\ud800" }, /n4: .*cannot hold/],
  ];
  const reply = await chat.edit({ file_path: "good", content: "G\n" }, ...bad.map(([entry]) => entry));
  for (const [, cause] of bad) refused(reply, cause);
  expect(reply.text).toStartWith("Nothing was changed: 15 of 16");
  expect(box.get("good")).toBe("g\n");
  refused(
    await chat.edit(...Array.from({ length: 201 }, (_, index) => ({ file_path: `f${index}`, content: "" }))),
    /at most 200/,
  );
});

test("a dry run refuses a name that would be both a file and a folder", async () => {
  const { chat } = await withFiles({});
  const files = ["a/b", "a"].map((file_path) => ({ file_path, content: "x" }));
  for (const order of [files, files.toReversed()]) {
    refused(await chat.call("EditFiles", { files: order, dry_run: true }), /both a file and a folder/);
  }
});

test("of many failed entries on one file, each is named and the first are explained", async () => {
  const { chat } = await withFiles({ f: numbered(300, (n) => `the value of row ${n} is known`) });
  const misses = Array.from({ length: 200 }, (_, n) => ({
    file_path: "f",
    search: `the value of row ${n + 1} is unknown`,
    replace: "",
  }));
  const { text } = refused(await chat.edit(...misses), /f \(entry 1\): The search has no match\. .*\n1 the value/);
  expect(text.match(/^f \(entry \d+\): The search has no match\./gm)).toHaveLength(200);
});

test("a copied byte order mark is not doubled, and a last line that only gains its end is not in the diff", async () => {
  const { box, chat } = await withFiles({ f: "\ufeffa\r\nb" });
  ok(await chat.edit({ file_path: "f", search: "\ufeffa\r", replace: "\ufeffA\r" }));
  const files = [{ file_path: "f", search: "b", replace: "b\nc" }];
  expect(ok(await chat.call("EditFiles", { files, dry_run: true })).text).toContain("f\n@@ line 3\n+c\n");
  ok(await chat.edit(...files));
  expect(box.get("f")).toBe("\ufeffA\r\nb\r\nc");
});

test("patches that overlap or pass the end are refused", async () => {
  await expect(edited("a\nb\nc\n", { patches: [patch(2, 1, "x"), patch(1, 2, "y")] })).rejects.toThrow(
    /overlap on line 2/,
  );
  await expect(edited("a\nb\n", { patches: [patch(2, 2, "x")] })).rejects.toThrow(/past the last line, 2/);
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

test("many entries on a large file still build on each other, and fail one by one", async () => {
  const { box, chat } = await withFiles({});
  const line = (n) => `const v${n} = ${n};`;
  const file_path = box.put("large.txt", numbered(50_000, line));
  ok(await chat.read("large.txt:1-1"));
  const entries = Array.from({ length: 100 }, (_, n) => ({ file_path, search: line(n + 1), replace: `w${n + 1};` }));
  const twin = { file_path, search: line(900), replace: line(80) };
  refused(await chat.edit(twin, ...entries), /1 of 101 entries failed.*\n.*\(entry 81\): The search has 2 matches/);
  const { text } = ok(await chat.edit(...entries, { file_path, search: "w7;", replace: "seven" }));
  expect(text).toMatch(/^edited large.txt \(entries 1-50\)/);
  expect(box.get(file_path)).toBe(numbered(50_000, (n) => (n === 7 ? "seven" : n <= 100 ? `w${n};` : line(n))));
});

test("edits of one file that follow each other share a heading", async () => {
  const { chat } = await withFiles({ a: "one\ntwo\n", b: "one\n" });
  const change = (file_path, search) => ({ file_path, search, replace: search.toUpperCase() });
  const { text } = ok(await chat.edit(change("a", "one"), change("a", "two"), change("b", "one")));
  expect(text).toMatch(/^edited a\n@@ line 1: \+1 -1\n@@ line 2: \+1 -1\nrevision = \w+\nedited b\n@@ line 1: /);
});
