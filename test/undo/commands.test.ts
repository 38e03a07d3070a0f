import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { interrupt, killServer, roundTrip, sql, undo, undoAll } from "./acts.ts";
import { treeOf } from "./tree.ts";

test("the reply counts deletions first, and says nothing when nothing changed", async () => {
  const { chat, done } = await roundTrip("mkdir src; touch src/{1..9} a z", "rm -r src z; echo x >a; mkdir empty");
  expect(done.field("changed")).toBe("10 deleted (src/, z), 1 modified (a), 1 created (empty/)");
  expect((await chat.run("touch a; cp a b; rm b; cat z")).text).not.toMatch(/changed|undo/i);
});

test.each(["inotify", "scan"].slice(process.platform === "linux" ? 0 : 1))(
  "links, modes, empty folders and swapped kinds come back (%s)",
  async (BELAY_WATCHER) => {
    const setUp = "mkdir -p a/b empty ro; echo 1 >a/b/f; echo 2 >g; ln -s g link; echo 3 >ro/f; echo 4 >'é\nx'";
    const command = "mv a c; ln -s c a; rm g link é*; mkdir g; echo 5 >g/h; rmdir empty; chmod 444 ro/f; chmod 555 ro";
    await roundTrip(setUp, command, { BELAY_WATCHER });
  },
);

test("a write through one hard link is undone for all, and a new link does not damage its target", async () => {
  const { box, chat, done } = await roundTrip("echo 1 >a; ln a b; echo 2 >c; echo 3 >d", "echo x >>a; ln -f c d");
  expect(done.field("changed")).toBe("3 modified (a, b, d)");
  await chat.run("echo y >>b");
  expect(box.get("a")).toBe("1\ny\n");
});

test("a link to nothing comes back over a file", () => roundTrip("ln -s missing a", "rm a; echo 1 >a"));

test("a write through a hard link that is gone, or lies outside, is seen", async () => {
  const { box, chat, done } = await roundTrip("echo 1 >a; ln a b; echo 1 >c; ln c ../outside", "echo 2 >>b; rm b");
  expect(done.field("changed")).toBe("1 deleted (b), 1 modified (a)");
  box.sh("echo person >>../outside");
  ok(await undo(chat, await chat.run("rm c")));
  expect(box.get("c")).toBe("1\nperson\n");
});

test("the workspace folder itself comes back, and is watched again", async () => {
  const { chat } = await roundTrip("mkdir a; echo 1 >a/f", 'w=$PWD; cd /; rm -rf "$w"');
  expect((await chat.run('rm "$w/a/f"')).field("changed")).toBe("1 deleted (a/f)");
});

test("more changes than the event queue holds are all seen", async () => {
  const { done } = await roundTrip("echo 1 >f", "mkdir d; rm f; for n in {1..9000}; do echo >$n; done");
  expect(done.field("changed")).toMatch(/^1 deleted \(f\), 9001 created/);
});

test("later work is named and kept", async () => {
  const box = makeBox();
  const chat = await box.open();
  const done = await chat.run("mkdir d; echo 1 >d/f; echo 1 >g; echo 1 >h");
  box.sh("echo theirs >d/new; echo theirs >>g");
  const before = treeOf(box.ws);
  refused(await undo(chat, done), /later changes to g, d\/new\./);
  expect(treeOf(box.ws)).toEqual(before);
});

test("an undo never writes through a folder that has become a link", async () => {
  const box = makeBox();
  box.put("d/f", "1");
  const chat = await box.open();
  const done = await chat.run("rm d/f");
  box.sh("rmdir d; mkdir ../outside; ln -s ../outside d");
  refused(await undo(chat, done), /d\/f/);
  expect(box.has("../outside/f")).toBe(false);
});

test("verify_command has an undo of its own", async () => {
  const box = makeBox();
  const chat = await box.open();
  const files = [{ file_path: "f", mode: "replace", content: "edit\n" }];
  const done = ok(await chat.call("EditFiles", { files, verify_command: "echo verify >>f" }));
  ok(await chat.call("EditFiles", { undo_id: done.field("verify_undo_id") }));
  expect(box.get("f")).toBe("edit\n");
});

test("a killed undo is rolled back, and then works", async () => {
  const box = makeBox();
  box.sh("for n in {1000..2999}; do echo old >$n; done");
  const before = treeOf(box.ws);
  const chat = await box.open();
  const done = await chat.run("for n in *; do echo new >$n; done");
  const after = treeOf(box.ws);
  await interrupt(chat, box.path("1000"), "old", () => undo(chat, done));
  const finished = box.get("2999") === "old\n";
  process.kill(chat.pid, "SIGKILL");
  await until("the server's end", () => !box.processes().some(({ pid }) => pid === chat.pid));
  const again = await box.open();
  expect(finished ? [before, after] : [after]).toContainEqual(treeOf(box.ws));
  await undo(again, done);
  expect(treeOf(box.ws)).toEqual(before);
});

test("many modified files are given by their folder, if they share one", async () => {
  const box = makeBox();
  box.sh("mkdir -p src/app/deep src/apple; touch top src/app/{a,b,c,d,deep/e} src/apple/f");
  const chat = await box.open();
  const changed = async (files) => (await chat.run(`for f in ${files}; do echo x >>$f; done`)).field("changed");
  expect(await changed("src/app/{a,b,c,d,deep/e}")).toBe("5 modified (in src/app/)");
  expect(await changed("src/app/{a,b,c,d} src/apple/f")).toBe("5 modified (in src/)");
  expect(await changed("src/app/{a,b,c,d} top")).toBe("5 modified (src/app/a, src/app/b, …)");
});

test("a function that writes under the name of a reading program is undone", async () => {
  const box = makeBox();
  box.put("a", "old\n");
  const chat = await box.open();
  await chat.run('cat() { echo new >"$1"; }');
  const done = await chat.run("cat a");
  expect(done.field("changed")).toBe("1 modified (a)");
  ok(await undo(chat, done));
  expect(box.get("a")).toBe("old\n");
  await chat.run("echo hi");
  expect(sql(box, "SELECT * FROM running")).toEqual([]);
});

test("such a function is undone even if its server dies while it runs", async () => {
  const box = makeBox();
  box.put("a", "old\n");
  const chat = await box.open();
  await chat.run(`cat() { until [ -e ${box.dir}/go ]; do sleep 0.02; done; echo new >"$1"; }`);
  await chat.run("cat a", { wait_for_seconds: 0 });
  await until("the command's row", () => sql(box, "SELECT commandId FROM running").length);
  await killServer(box, chat);
  box.put(`${box.dir}/go`, "");
  const next = await box.serve();
  next.thread = chat.thread;
  ok(await undoAll(next, await next.shell({ status_check: true })));
  expect(box.get("a")).toBe("old\n");
});

test.each([
  ["a command", (chat) => chat.run("touch other")],
  ["an edit of another file", (chat) => chat.edit({ file_path: "other", content: "" })],
])("a server that is running rolls back another's killed undo before %s", async (_, act) => {
  const box = makeBox();
  box.sh("for n in {1000..2999}; do echo old >$n; done");
  const [chat, survivor] = [await box.open(), await box.open()];
  const done = await chat.run("for n in *; do echo new >$n; done");
  await interrupt(chat, box.path("1000"), "old", () => undo(chat, done));
  await killServer(box, chat);
  // Its locks are free only once the last of its threads has gone.
  await chat.close();
  ok(await act(survivor));
  expect(box.sh("ls -A | grep -v '^[0-9]'")).toBe("other\n");
  expect(box.sh("cat [0-9]* | uniq")).toMatch(/^(old|new)\n$/);
});
