import { expect, test } from "bun:test";
import { numbered, ok, refused } from "../support/checks.ts";
import { block, patch, withFiles } from "./support.ts";

test("each mode needs its own amount of reading, and a refusal supplies it", async () => {
  const { box, chat } = await withFiles({});
  for (const entry of [{ content: "new\n" }, { search: "line 2  ", replace: "x" }, { mode: "delete" }]) {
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

test("a refusal that shows nothing does not make a changed file count as read", async () => {
  const { box, chat } = await withFiles({ f: "x\n" });
  box.put("f", "x\nx\n");
  refused(await chat.edit({ file_path: "f", search: "x", replace: "y" }), /2 matches/);
  refused(await chat.edit({ file_path: "f", mode: "delete" }), /changed since/);
});

test("UTF-8 that was read in another encoding is not written back garbled", async () => {
  const { box, chat } = await withFiles({});
  box.put("f", "grün\n");
  expect(ok(await chat.call("ReadFiles", { file_paths: ["f"], encoding: "latin1" })).text).toMatch(
    /valid UTF-8.*\n1 grÃ¼n/,
  );
  refused(await chat.edit({ file_path: "f", content: "grÃ¼n\nrot\n" }), /read as latin1/);
  ok(await chat.read("f"));
  ok(await chat.edit({ file_path: "f", content: "grün\nrot\n" }));
});
