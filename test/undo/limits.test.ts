import { expect, test } from "bun:test";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { undo } from "./acts.ts";

const hasNamespaces = Bun.which("unshare") && Bun.spawnSync(["unshare", "-Urm", "true"]).success;

/** A server in a user and mount namespace of its own, so that `setUp` limits nothing else. */
const openAfter = (box, setUp) =>
  box.open({}, [], { argv: ["unshare", "-Urm", "sh", "-c", `${setUp} && exec "$0"`, executable] });

const untilWatched = (chat) => until("undo is on", async () => (await chat.run("echo >>probe")).field("undo_id"));

test("a home directory gets one notice, and --no-checkpoints none", async () => {
  const box = makeBox();
  const chat = await box.open({ any_workspace_path: box.home });
  expect(ok(await chat.run("echo 1 >f")).text).toMatch(/is off in this workspace: .*home directory/);
  expect(ok(await chat.run("echo 2 >f")).text).not.toMatch(/undo/i);
  const plain = await box.open({}, ["--no-checkpoints"]);
  expect(ok(await plain.run("echo 1 >f")).text).not.toMatch(/undo|changed/i);
});

test("a workspace past the size is turned off before anything is stored", async () => {
  const box = makeBox();
  box.sh("for n in {1..100}; do dd if=/dev/null of=$n bs=1 seek=8300000; done");
  expect(ok(await (await box.open()).run("rm 1")).text).toMatch(/is off in this workspace: it has over 768 MiB/);
});

test("a command that outgrows the limit can be undone, and undo comes back once the folder is ignored", async () => {
  const box = makeBox();
  box.put("f", "precious");
  const chat = await box.open();
  const done = await chat.run(
    "rm f; mkdir out; for n in {1..100}; do dd if=/dev/null of=out/$n bs=1 seek=8300000; done",
  );
  expect(done.text).toMatch(/out \(created; past the size limit\)\.\nUndo for commands is off.*\.gitignore/);
  ok(await undo(chat, done));
  expect(box.get("f")).toBe("precious");
  expect((await chat.run("echo out >.gitignore")).text).not.toMatch(/undo/i);
  await untilWatched(chat);
  await chat.run("rm .gitignore");
  expect((await chat.run("true")).text).toContain("is off in this workspace");
});

test.skipIf(!hasNamespaces)("without watches left, the workspace is scanned, with one notice", async () => {
  const box = makeBox();
  box.sh("mkdir a; echo 1 >a/f");
  const chat = await openAfter(box, "echo 4 >/proc/sys/user/max_inotify_watches");
  expect((await chat.run("mkdir -p d{1..8}; touch d{1..8}/f")).text).toMatch(
    /no file watches left.*changed = 8 created/s,
  );
  const done = await chat.run("rm a/f d8/f");
  expect([done.field("changed"), /watches/.test(done.text)]).toEqual(["2 deleted (a/f, d8/f)", false]);
  ok(await undo(chat, done));
  expect(box.get("a/f")).toBe("1\n");
});

test.skipIf(!hasNamespaces)("an undo onto a full disk changes nothing, and works once there is room", async () => {
  const box = makeBox();
  const chat = await openAfter(box, `mount -t tmpfs -o size=1m none ${box.ws}`);
  const listing = async () => (await chat.run("find . -type f -exec cksum {} + | sort")).output;
  await chat.run("mkdir d; for n in 1 2 3; do head -c 200000 /dev/urandom >d/$n; done; echo 1 >f");
  const before = await listing();
  const done = await chat.run("rm -r d; echo 2 >f");
  await chat.run("head -c 700000 /dev/zero >filler");
  const after = await listing();
  refused(await undo(chat, done), /no space left.*Nothing was changed/);
  expect(await listing()).toBe(after);
  await chat.run("rm filler");
  ok(await undo(chat, done));
  expect(await listing()).toBe(before);
});

test.skipIf(!hasNamespaces)("a full store fails no command, and keeps what it has", async () => {
  const box = makeBox();
  box.put("f", "precious");
  const state = `${box.home}/.local/state`;
  const chat = await openAfter(box, `mkdir -p ${state} && mount -t tmpfs -o size=4m none ${state}`);
  const first = await chat.run("rm f");
  const full = ok(await chat.run(`head -c 2500000 /dev/zero >${state}/filler; head -c 1500000 /dev/urandom >big`));
  expect([full.field("undo_id"), /is off.*disk of the undo store is full/.test(full.text)]).toEqual([undefined, true]);
  expect(ok(await chat.run(`rm ${state}/filler big; echo done`)).text).not.toMatch(/undo/i);
  await untilWatched(chat);
  ok(await undo(chat, first));
  expect(box.get("f")).toBe("precious");
});
