import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, testWith } from "../support/checks.ts";
import { roundTrip, undo } from "./acts.ts";
import { treeOf } from "./tree.ts";

test("what is not covered is named and left alone", async () => {
  const box = makeBox();
  box.sh(
    "echo deps/ >.gitignore; echo .env >>.gitignore; mkdir deps; echo 1 >deps/f; echo 1 >.env; head -c 9000000 /dev/zero >big",
  );
  const chat = await box.open();
  expect((await chat.run("echo 2 >deps/f")).text).not.toMatch(/changed|undo/i);
  const done = await chat.run("rm -r deps .env; mv big moved; mkfifo pipe");
  expect(done.field("changed")).toBe("1 deleted (.env)");
  expect(done.text).toMatch(
    /Not covered by undo: big \(moved to moved; over 8 MiB\), deps\/ \(deleted; ignored\), pipe/,
  );
  expect(ok(await undo(chat, done)).text).toContain("Not covered");
  expect(box.sh("ls -A | sort")).toBe(".env\n.gitignore\nmoved\npipe\n");
  const alone = await chat.run("rm moved");
  expect([alone.field("undo_id"), /Not covered/.test(alone.text)]).toEqual([undefined, true]);
});

test("a folder that stops being ignored was not created, and one that starts was not deleted", async () => {
  const setUp = "echo deps >.gitignore; mkdir deps src; echo 1 >deps/f; echo 1 >src/f; echo 1 >src/g";
  const { chat, done } = await roundTrip(setUp, "echo src >.gitignore; rm src/f");
  expect(done.field("changed")).toBe("1 deleted (src/f), 1 modified (.gitignore)");
  await chat.run("echo src >.gitignore");
  expect((await chat.run("echo 2 >deps/f; echo 2 >src/g")).field("changed")).toBe("1 modified (deps/f)");
});

for (const references of ["loose", "packed"]) {
  testWith("git")(`moving HEAD is told, with ${references} references, and .git is not written`, async () => {
    const commits = "git init -q; for n in 1 2; do echo $n >f; git add f; git commit -qm $n; done; echo draft >>f";
    const setUp = `${commits}; ${references === "packed" ? "git pack-refs --all" : ""}`;
    const { box, chat, done, undone } = await roundTrip(setUp, "git reset -q --hard HEAD~");
    const was = `moved HEAD from main at ${box.sh("git rev-parse ORIG_HEAD").slice(0, 10)}`;
    expect([done.text, undone.text]).toEqual([expect.stringContaining(was), expect.stringContaining(was)]);
    expect((await chat.run("git pack-refs --all; echo 1 >g")).text).not.toContain("HEAD");
    const git = treeOf(box.path(".git"));
    ok(await undo(chat, await chat.run("rm f")));
    expect(treeOf(box.path(".git"))).toEqual(git);
  });
}

testWith("git")(
  "moving the HEAD of a repository inside the workspace is told, and so is where its .git went",
  async () => {
    const setUp = "git init -q app; cd app; for n in 1 2; do echo $n >f; git add f; git commit -qm $n; done";
    const { chat, done } = await roundTrip(setUp, "git -C app reset -q --hard HEAD~");
    expect(done.text).toMatch(/moved HEAD of app from main at \w{10}\./);
    const moved = await chat.run("mv app site");
    expect(moved.text).toContain("Not covered by undo: app/.git/ (moved to site/.git).");
    expect((await chat.run("git -C site checkout -qf ORIG_HEAD")).text).not.toContain("of app");
    expect((await chat.run("git -C site checkout -qf main")).text).toContain("moved HEAD of site");
  },
);

test.each(["", "recursive", "scan"])(
  "an undo id says that it leaves out an ignored folder's loss (%s)",
  async (kind) => {
    const box = makeBox();
    box.env.BELAY_WATCHER = kind;
    box.sh("echo dist >.gitignore; mkdir dist; touch dist/{a,b} f g");
    const chat = await box.open();
    expect((await chat.run("rm dist/a f")).text).toContain("Not covered by undo: dist/ (modified; ignored).");
    box.sh("rm dist/b; sleep 0.05");
    expect((await chat.run("rm g")).text).not.toContain("Not covered");
  },
);

test("a file that was moved in is told from one that was made or moved about", async () => {
  const setUp = "echo 1 >../download; echo 2 >a; echo 3 >b; sleep 0.05";
  const command = "mv ../download .; echo 4 >../t; mv ../t new; mv a a.old; cp a.old a; mv b c; echo 5 >>c";
  const { box, chat, done, undone } = await roundTrip(setUp, command);
  for (const { text } of [done, undone]) expect(text).toContain("undo deletes the only copy: download.");
  ok(await undo(chat, undone));
  expect(box.get("download")).toBe("1\n");
});

test("a folder nested past the system's reach costs only itself", async () => {
  const box = makeBox();
  box.put("f", "1");
  const chat = await box.open();
  const done = await chat.run(`rm f; (for n in {1..30}; do mkdir ${"d".repeat(200)}; cd d* || break; done)`);
  box.sh("rm -r d*");
  expect(done.text).toContain("(created; nested too deep)");
  ok(await undo(chat, done));
  expect(box.get("f")).toBe("1");
});
