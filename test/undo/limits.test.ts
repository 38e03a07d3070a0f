import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { executable, makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { opaque, sql, undo } from "./acts.ts";
import { treeOf } from "./tree.ts";

const hasNamespaces = Bun.which("unshare") && Bun.spawnSync(["unshare", "-Urm", "true"]).success;
/** Linux alone has them. There, a machine without them fails these tests under CI. */
const withNamespaces = test.skipIf(process.platform !== "linux" || (!hasNamespaces && !process.env.CI));

/** A server in a user and mount namespace of its own, so that `setUp` limits nothing else. */
const openAfter = (box, setUp) =>
  box.open({}, [], { argv: ["unshare", "-Urm", "sh", "-c", `${setUp} && exec "$0"`, executable] });

const untilWatched = (chat) =>
  until("undo is on", async () => (await chat.run(": | tee -a $(echo probe) <<<x")).field("undo_id"));

test("a home folder gets one notice, and --no-checkpoints none", async () => {
  const box = makeBox();
  const chat = await box.open({ any_workspace_path: box.home });
  expect(ok(await chat.run(opaque(box, "echo 1 >f"))).text).toMatch(
    /does not cover all of this workspace: .*home folder/,
  );
  expect(ok(await chat.run(opaque(box, "echo 1 >g"))).text).not.toMatch(/undo/i);
  const plain = await box.open({}, ["--no-checkpoints"]);
  expect(ok(await plain.run("echo 1 >f")).text).not.toMatch(/undo|changed/i);
});

withNamespaces("without watches left, the workspace is scanned, with one notice", async () => {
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

withNamespaces("an undo onto a full disk changes nothing, and works once there is room", async () => {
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

withNamespaces("a full store fails no command, and keeps what it has", async () => {
  const box = makeBox();
  box.put("f", "precious");
  const state = `${box.home}/.local/state`;
  const chat = await openAfter(box, `mkdir -p ${state} && mount -t tmpfs -o size=16m none ${state}`);
  const first = await chat.run("rm f");
  box.sh("echo node_modules >.gitignore; mkdir node_modules; touch node_modules/f");
  ok(await chat.run(opaque(box, `cat /dev/zero >${state}/filler; head -c 100000 /dev/urandom >big`)));
  ok(await chat.run("rm -r node_modules"));
  expect(box.has("node_modules")).toBe(false);
  // The disk is mounted only in the server's namespace.
  rmSync(`/proc/${chat.pid}/root${state}/filler`);
  await untilWatched(chat);
  ok(await undo(chat, first));
  expect(box.get("f")).toBe("precious");
});

withNamespaces("a chmod that closes files and folders to their owner is undone", async () => {
  const box = makeBox();
  box.sh("mkdir -p src/deep; echo 1 >src/deep/a; echo 2 >secret; git init -q src");
  const before = treeOf(box.ws);
  // In its namespace the server is an ordinary user, whom permissions bind.
  const chat = await box.open({}, [], { argv: ["unshare", "--map-user=1000", "--map-group=1000", executable] });
  const done = await chat.run("chmod -R 644 src; chmod 000 secret");
  expect([done.field("changed"), done.field("git")]).toEqual(["2 modified (secret, src/)", undefined]);
  const undone = ok(await undo(chat, done));
  expect(treeOf(box.ws)).toEqual(before);
  ok(await undo(chat, ok(await undo(chat, undone))));
  ok(await undo(chat, await chat.run("rm -rf src secret")));
  expect([treeOf(box.ws), box.has("src/.git/HEAD")]).toEqual([before, true]);
});

withNamespaces("keys on a disk that is mounted in the home folder are not copied to undo's", async () => {
  const box = makeBox();
  box.put("../home/.aws/plain", "made up");
  const vault = `${box.home}/.vault`;
  const chat = await openAfter(box, `mkdir ${vault} && mount -t tmpfs none ${vault} && echo made up >${vault}/key`);
  ok(await chat.run(opaque(box, "touch a")));
  expect(sql(box, "SELECT name FROM entries WHERE folder LIKE '/.%' AND kind = 'file'")).toEqual(["plain"]);
});

withNamespaces("a file that was moved in from another disk is put back or kept", async () => {
  const box = makeBox();
  const disk = `${box.dir}/disk`;
  const chat = await openAfter(box, `mkdir ${disk} && mount -t tmpfs none ${disk}`);
  for (const [index, move] of [`mv ${disk}/only0 .`, `for f in $(ls ${disk}/only1); do mv "$f" .; done`].entries()) {
    const only = `only${index}`;
    await chat.run(opaque(box, `echo 1 >${disk}/${only}; touch -t 202001010000 ${disk}/${only}`));
    await undo(chat, await chat.run(move));
    expect((await chat.run(`find . ${disk} -name ${only}`)).output).toContain(only);
  }
});
