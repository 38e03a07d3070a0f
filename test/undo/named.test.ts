// Where cover is incomplete, what a command names is saved first, or the command is held.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { ok, refused, testWith, until } from "../support/checks.ts";
import { killServer, opaque, sql, startProgram, undo, undoAll } from "./acts.ts";
import { fsck, GIT_SETUP, gitMeaning } from "./git-model.ts";
import { treeOf } from "./tree.ts";

const sparse = (path, mib) => `echo x >${path}; dd if=/dev/null of=${path} bs=1 seek=${mib * 2 ** 20} 2>/dev/null`;

test("a file that was moved in from a named place goes back there", async () => {
  const box = makeBox();
  box.sh(
    `mkdir -p ${box.home}/in/folder; cd ${box.home}/in; echo 1 >a; echo 2 >folder/b; ${sparse("big", 9)}; sleep 0.05`,
  );
  const before = [treeOf(box.ws), treeOf(`${box.home}/in`)];
  const chat = await box.open();
  const done = ok(await chat.run(`mv ${box.home}/in/a ${box.home}/in/big ${box.home}/in/folder .`));
  expect(done.text).not.toContain("Moved in");
  ok(await undo(chat, done, { undo_paths: ["a"] }));
  expect([box.has("a"), box.get(`${box.home}/in/a`), box.has("big")]).toEqual([false, "1\n", true]);
  ok(await undo(chat, done));
  expect([treeOf(box.ws), treeOf(`${box.home}/in`)]).toEqual(before);
  expect(sql(box, "SELECT count(*) FROM snapshots")).toEqual([1]);
});

testWith("git")("with the home folder as workspace, a removed project comes back with its git", async () => {
  const box = makeBox();
  const project = `${box.home}/code/app`;
  box.sh(`mkdir -p ${project}; cd ${project}; ${GIT_SETUP}`);
  const state = () => [treeOf(project), gitMeaning(project, box.env), fsck(project, box.env)];
  const [before, chat] = [state(), await box.open({ any_workspace_path: box.home })];
  const done = ok(await chat.run(`rm -rf ${project}`));
  expect(box.has(project)).toBe(false);
  ok(await undo(chat, done));
  expect(state()).toEqual(before);
});

test("a named path is undone after its server has died", async () => {
  const box = makeBox();
  const [file, gate] = [box.put(`${box.home}/notes/a`, "precious"), box.path("gate")];
  const chat = await box.open();
  await chat.run(`rm ${file}; echo removed; until [ -e ${gate} ]; do sleep 0.02; done`, { wait_for: "removed" });
  await killServer(box, chat);
  box.put(gate, "");
  const next = await box.serve();
  const done = await next.shell({ thread_id: chat.thread, status_check: true });
  ok(await undo(next, done, { thread_id: chat.thread, undo_paths: ["."] }));
  expect(box.get(file)).toBe("precious");
});

test("before the first snapshot is done, a named folder is saved first", async () => {
  const box = makeBox();
  box.env.BELAY_SNAPSHOT_WAIT_MS = "1";
  box.sh("echo data >.gitignore; mkdir -p data/{1..10}; for d in data/*; do (cd $d; seq 300 | split -l 1 -a 3); done");
  const [before, chat] = [treeOf(box.ws), await box.serve()];
  await chat.initialize({ any_workspace_path: box.ws });
  const done = ok(await chat.run("rm -r data/9 data/3/xaaa"));
  ok(await undo(chat, done));
  expect(treeOf(box.ws)).toEqual(before);
});

test("data that finds no room leaves the source covered, and its removal is held without a trace", async () => {
  const box = makeBox();
  box.sh(`printf 'data\\nnode_modules\\n' >.gitignore; echo 1 >source; mkdir data; ${sparse("data/huge", 101)}`);
  // The limit is checked between batches, so the data must be several of them.
  for (let n = 0; n < 64; n++) box.put(`data/${n}`, randomBytes(500_000));
  box.put("node_modules/big", randomBytes(5_000_000));
  const chat = await box.open({}, ["--undo-size", "3MiB"]);
  const done = ok(await chat.run("rm source"));
  expect(done.text).toContain("Undo does not cover all of this workspace");
  ok(await undo(chat, done));
  const [before, changes] = [treeOf(box.ws), sql(box, "SELECT count(*) FROM changes")];
  refused(await chat.run("rm -r data"), /approval_id/);
  expect([treeOf(box.ws), sql(box, "SELECT count(*) FROM changes")]).toEqual([before, changes]);
  expect(sql(box, "SELECT (SELECT count(*) FROM running), count(*) FROM snapshots")).toEqual([0, 1]);
  ok(await chat.run("rm -r node_modules"));

  const packed = await chat.run(opaque(box, "rm data/huge; tar cf data.tar data && rm -r data"));
  refused(await undoAll(chat, packed), /no reliable copy/);
  expect(box.has("data.tar")).toBe(true);
});

test("a held command leaves no hard link on a file that it named", async () => {
  const box = makeBox();
  const huge = `${box.home}/huge`;
  box.sh(sparse(huge, 101));
  box.put(`${box.home}/other`, randomBytes(6_000_000));
  const chat = await box.open({}, ["--undo-size", "1MiB"]);
  refused(await chat.run(`rm ${huge} ${box.home}/other`), /approval_id/);
  expect(statSync(huge).nlink).toBe(1);
});

test("the link to a huge file goes when the person deletes the file, or the server ends", async () => {
  const box = makeBox();
  box.sh(`${sparse("one", 101)}; ${sparse("two", 102)}`);
  const chat = await box.open();
  await chat.run(opaque(box, ":"));
  const kept = () => box.sh(`find ${box.home} -size +100000k`).split("\n").filter(Boolean).length;
  expect(kept()).toBe(2);
  box.sh("rm one");
  await until("the link's removal", () => kept() === 1);
  await chat.close();
  await until("the last link's removal", () => statSync(box.path("two")).nlink === 1);
  const next = await box.open();
  ok(await undo(next, await next.run(opaque(box, "rm two"))));
  expect(statSync(box.path("two")).size).toBe(102 * 2 ** 20);
});

test("a large file that keeps growing holds up no command, and only its own undo", async () => {
  const box = makeBox();
  box.sh(`${sparse("app.log", 9)}; echo 1 >f`);
  const writer = await startProgram(box, "sh", "-c", "echo; while :; do echo x >>app.log; sleep 0.01; done");
  const chat = await box.open();
  const done = await chat.run("rm f");
  writer.kill();
  await writer.exited;
  ok(await undo(chat, done, { undo_paths: ["!app.log"] }));
  expect(box.get("f")).toBe("1\n");
});
