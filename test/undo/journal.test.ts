import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { executable, makeBox } from "../support/box.ts";
import { numbered, ok, refused, testWith } from "../support/checks.ts";
import { interrupt, undo } from "./acts.ts";
import { treeOf } from "./tree.ts";

const swap = (file_path, search = "old", replace = "new") => ({ file_path, search, replace });

test("an edit keeps mode, inode of a moved file and hard links, and so does its undo", async () => {
  const box = makeBox();
  box.sh("echo old >tool; chmod 751 tool; echo old >one; ln one two; echo m >from; echo d >gone; chmod 600 gone");
  const [before, inode] = [treeOf(box.ws), fs.statSync(box.path("from")).ino];
  const chat = await box.open();
  await chat.read("tool", "one", "from", "gone");
  const files = [swap("tool"), swap("one", "old", "much longer"), { file_path: "gone", mode: "delete" }];
  const done = ok(await chat.edit(...files, { file_path: "from", mode: "move", to: "a/b/to" }));
  expect([fs.statSync(box.path("tool")).mode & 0o777, box.get("two")]).toEqual([0o751, "much longer\n"]);
  expect(fs.statSync(box.path("a/b/to")).ino).toBe(inode);
  const after = treeOf(box.ws);
  const undone = ok(await undo(chat, done));
  expect(treeOf(box.ws)).toEqual(before);
  expect([fs.statSync(box.path("from")).ino, fs.statSync(box.path("one")).nlink]).toEqual([inode, 2]);
  refused(await undo(chat, done), /already as they were/);
  ok(await undo(chat, undone));
  expect(treeOf(box.ws)).toEqual(after);
});

const onLinuxWithPython = process.platform === "linux" ? testWith("python3") : test.skip;

onLinuxWithPython("an edit keeps extended attributes", async () => {
  const box = makeBox();
  box.put("f", "old\n");
  box.sh(`python3 -c 'import os; os.setxattr("f", "user.note", b"kept")'`);
  const chat = await box.open();
  await chat.read("f");
  ok(await chat.edit(swap("f")));
  expect(box.sh(`cat f; python3 -c 'import os; print(os.getxattr("f", "user.note"))'`)).toBe("new\nb'kept'\n");
});

test("a folder that an edit made stays for a file that came later", async () => {
  const box = makeBox();
  const chat = await box.open();
  const done = ok(await chat.edit({ file_path: "sub/mine", mode: "replace", content: "x" }));
  box.put("sub/theirs", "y");
  expect(ok(await undo(chat, done)).text).toContain("sub/theirs");
  expect(box.sh("find . -type f")).toBe("./sub/theirs\n");
});

test("a refused undo names the later change that stands in its way", async () => {
  const box = makeBox();
  const chat = await box.open();
  await chat.read(box.put("f", "old\n"));
  const [first, second] = [ok(await chat.edit(swap("f"))), ok(await chat.edit(swap("f", "new", "newer")))];
  refused(await undo(chat, first), second.field("undo_id"));
  ok(await undo(chat, second));
  ok(await undo(chat, first));
  expect(box.get("f")).toBe("old\n");
  refused(await chat.call("EditFiles", { undo_id: "nonsense" }), /no change with the undo id/);
});

test("three servers that edit one file, one of them by a hard link, lose nothing", async () => {
  const box = makeBox();
  const line = (value) => (n) => `v${n}=${value}`;
  box.put("f", numbered(60, line(0)));
  box.sh("ln f g");
  const edits = ["f", "f", "g"].map(async (name, server) => {
    const chat = await box.open();
    await chat.read(name);
    for (let n = server + 1; n <= 60; n += 3) ok(await chat.edit(swap(name, line(0)(n), line(1)(n))));
  });
  await Promise.all(edits);
  expect(box.get("f")).toBe(numbered(60, line(1)));
});

test("a write that fails in place leaves every file as it was", async () => {
  const box = makeBox();
  box.sh("echo old >a; echo old >b; ln a a2; ln b b2");
  const before = treeOf(box.ws);
  const argv = ["bash", "-c", 'trap "" XFSZ; ulimit -f 2048; exec "$0"', executable];
  const chat = await box.open({}, [], { argv });
  await chat.read("a", "b");
  const huge = { file_path: "b", mode: "replace", content: "long line\n".repeat(400_000) };
  refused(await chat.edit(swap("a"), { file_path: "new/c", mode: "replace", content: "c" }, huge), /b: file too large/);
  expect(treeOf(box.ws)).toEqual(before);
  ok(await chat.edit(swap("a")));
});

/** A server stopped in the middle of an edit of 200 files, after it has written the first. */
async function stoppedMidway(box, setUp = "") {
  const names = Array.from({ length: 200 }, (_, n) => `f${String(n).padStart(3, "0")}`);
  for (;;) {
    for (const name of names) box.put(name, "old\n");
    box.sh(setUp);
    const before = treeOf(box.ws);
    const chat = await box.open();
    await chat.read(...names);
    const stopped = await interrupt(chat, box.path("f000"), "new", () => chat.edit(...names.map((name) => swap(name))));
    if (stopped && box.get("f199") === "old\n") return { chat, before };
    process.kill(chat.pid, "SIGKILL");
    await (await box.open()).close();
  }
}

test.each([
  ["swapped", ""],
  ["written in place", "mkdir -p ../links; ln -f f* ../links"],
])("a killed edit whose files are %s is rolled back at the next start", async (_, setUp) => {
  const box = makeBox();
  const { chat, before } = await stoppedMidway(box, setUp);
  process.kill(chat.pid, "SIGKILL");
  await chat.close();
  await box.open();
  expect(treeOf(box.ws)).toEqual(before);
});

test("recovery keeps what someone changed since", async () => {
  const box = makeBox();
  const { chat, before } = await stoppedMidway(box);
  process.kill(chat.pid, "SIGKILL");
  await chat.close();
  box.put("f000", "theirs\n");
  await box.open({}, [], { stderr: "ignore" });
  expect(box.get("f000")).toBe("theirs\n");
  expect({ ...treeOf(box.ws), "./f000": before["./f000"] }).toEqual(before);
});

test("recovery leaves a live server's edit alone, and a running server finishes it off once that is dead", async () => {
  const box = makeBox();
  const { chat, before } = await stoppedMidway(box);
  const midway = treeOf(box.ws);
  const other = await box.open({}, ["--no-checkpoints"]);
  expect(treeOf(box.ws)).toEqual(midway);
  await other.read("f199");
  process.kill(chat.pid, "SIGKILL");
  ok(await other.edit(swap("f199", "old", "other")));
  expect(box.get("f199")).toBe("other\n");
  expect({ ...treeOf(box.ws), "./f199": before["./f199"] }).toEqual(before);
});
