// What a command's undo covers.
import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { ok, refused, testWith, until } from "../support/checks.ts";
import { opaque, roundTrip, startProgram, undo } from "./acts.ts";
import { fsck, GIT_SETUP, gitMeaning } from "./git-model.ts";
import { treeOf } from "./tree.ts";

const withGit = testWith("git");
const onLinuxWithPython = process.platform === "linux" ? testWith("python3") : test.skip;
/** Sparse, so that it is quick to make. */
const sized = (name, mib) => `echo ${name} >${name}; dd if=/dev/null of=${name} bs=1 seek=${mib * 2 ** 20} 2>/dev/null`;

test("an ignored folder is covered unless a tool rebuilds it", async () => {
  const box = makeBox();
  const rebuilt = ["node_modules", "dist", "cache", "env", "data/__pycache__"];
  const kept = ["data", "data/target", "out", "src/build"];
  box.put(".gitignore", "node_modules\n/dist\ncache\ndata\nout\n");
  for (const folder of [...rebuilt, ...kept]) box.put(`${folder}/f`, "1");
  box.sh("touch cache/CACHEDIR.TAG env/pyvenv.cfg; echo '*' >env/.gitignore");
  const chat = await box.open();
  const rewrite = (folders) => chat.run(folders.map((folder) => `echo 2 >${folder}/f`).join(";"));
  expect((await rewrite(rebuilt)).text).not.toMatch(/changed|undo/i);
  expect((await rewrite(kept)).field("changed")).toBe("4 modified (data/f, data/target/f, out/f, src/build/f)");
  const done = await chat.run("rm -r dist out; mkdir src/node_modules; mv cache src; mkfifo pipe");
  expect(done.text).toContain(
    "Not covered by undo: cache/ (moved to src/cache; regenerable), dist/ (deleted; regenerable), pipe (created;",
  );
  expect(ok(await undo(chat, done)).text).toContain("Not covered");
  expect(box.get("out/f")).toBe("2\n");
});

test("a build folder's name, or a tool's marker, does not leave a person's files uncovered", async () => {
  const box = makeBox();
  box.put(".gitignore", "target\ncoverage\ndist\nwork\n");
  const own = ["coverage/policy.pdf", "ml/target/labels.csv", "work/analysis.py"];
  for (const path of [...own, "work/pyvenv.cfg", "web/package.json", "web/dist/app.js"]) box.put(path, "1");
  const chat = await box.open();
  const done = await chat.run(opaque(box, `rm ${own.join(" ")} web/dist/app.js`));
  expect(done.field("changed")).toBe(`3 deleted (${own.join(", ")})`);
  ok(await undo(chat, done));
  expect(own.map((path) => box.get(path))).toEqual(["1", "1", "1"]);
});

test("a folder that stops being regenerable was not created, and one that starts was not deleted", async () => {
  const setUp = "echo dist >.gitignore; mkdir dist build; echo 1 >dist/f; echo 1 >build/f; echo 1 >build/g";
  const { chat, done } = await roundTrip(setUp, "echo build >.gitignore; rm build/f");
  expect(done.field("changed")).toBe("1 deleted (build/f), 1 modified (.gitignore)");
  await chat.run("echo build >.gitignore");
  expect((await chat.run("echo 2 >dist/f; echo 2 >build/g")).field("changed")).toBe("1 modified (dist/f)");
});

withGit("a file in a build folder is covered from the moment that git tracks it", async () => {
  const box = makeBox();
  box.sh("git init -q; echo build >.gitignore; mkdir -p build/other; echo 1 >build/plan; echo 1 >build/other/f");
  const chat = await box.open();
  expect((await chat.run("echo 2 >build/plan")).field("changed")).toBeUndefined();
  box.sh("git add -f build/plan; echo draft >>build/plan");
  const done = await chat.run("git checkout -q .; echo 2 >build/other/f");
  expect(done.field("changed")).toBe("1 modified (build/plan)");
  ok(await undo(chat, done));
  expect(box.get("build/plan")).toBe("2\ndraft\n");
});

for (const command of [
  "rm -rf .git",
  "git branch -D topic; git stash drop; git reflog expire --expire=now --all; git gc -q --prune=now",
  "git commit -qa --amend -m again",
  "git stash -q; git rebase topic",
  "git reset -q --hard; git stash pop",
  "git clone -q . inner; mkdir deep; mv inner deep",
  "mkdir app; mv .git f g h app",
]) {
  withGit(`git is as it was after the undo of: ${command}`, async () => {
    const box = makeBox();
    box.sh(GIT_SETUP);
    const state = () => [treeOf(box.ws), gitMeaning(box.ws, box.env), fsck(box.ws, box.env)];
    const [before, chat] = [state(), await box.open()];
    const done = await chat.run(command);
    const after = state();
    expect(done.field("git")).toBeDefined();
    expect((await chat.run("git status; git gc -q")).text).not.toContain("undo_id");
    const undone = ok(await undo(chat, done));
    expect(state()).toEqual(before);
    ok(await undo(chat, undone));
    expect(state()).toEqual(after);
  });
}

withGit("git is not written to by a checkpoint, and is listed, shown and undone over a range", async () => {
  const box = makeBox();
  box.sh(GIT_SETUP);
  const [files, meaning] = [treeOf(box.path(".git")), gitMeaning(box.ws, box.env)];
  const chat = await box.open();
  ok(await undo(chat, await chat.run("rm f")));
  expect(treeOf(box.path(".git"))).toEqual(files);
  const first = await chat.run("git branch -D topic");
  await chat.run("git commit -qam three");
  expect((await box.cli("undo")).stdout).toContain("git: branch topic deleted");
  expect((await box.cli("undo", first.field("undo_id"), "--diff")).stdout).toContain("git: branch topic deleted");
  ok(await undo(chat, first, { undo_later: true }));
  expect(gitMeaning(box.ws, box.env)).toEqual(meaning);
});

withGit("a later commit blocks the undo of an earlier one, and is named", async () => {
  const box = makeBox();
  box.sh(GIT_SETUP);
  const chat = await box.open();
  const first = await chat.run("git commit -qam three");
  const second = await chat.run("git commit -q --allow-empty -m four");
  refused(await undo(chat, first), new RegExp(`branch main.*${second.field("undo_id")}`));
});

test("large files come back through a chain of changes and undos", async () => {
  const box = makeBox();
  box.sh(sized("big", 9));
  const trees = [treeOf(box.ws)];
  const chat = await box.open();
  const replies = [];
  for (const script of ["echo x >>big", "mv big other", "gzip -1 other", "rm other.gz"]) {
    replies.push(await chat.run(opaque(box, script)));
    trees.push(treeOf(box.ws));
  }
  const undos = [];
  for (const [index, reply] of [...replies.entries()].reverse()) {
    undos.push(ok(await undo(chat, reply)));
    expect(treeOf(box.ws)).toEqual(trees[index]);
  }
  for (const reply of undos.reverse()) ok(await undo(chat, reply));
  expect(treeOf(box.ws)).toEqual(trees[4]);
});

test("a large file that is rewritten with its size and time kept is seen to change", async () => {
  const rewrite = "touch -r big ../time; printf X | dd of=big conv=notrunc 2>/dev/null; touch -r ../time big";
  await roundTrip(sized("big", 9), rewrite);
});

test("a huge file takes no space, survives removal, and is never restored from a spoiled link", async () => {
  const box = makeBox();
  box.sh(`${sized("huge", 101)}; echo 1 >small`);
  const [before, chat] = [treeOf(box.ws), await box.open()];
  ok(await undo(chat, await chat.run(opaque(box, "rm huge"))));
  expect(treeOf(box.ws)).toEqual(before);
  expect(Number.parseInt(box.sh(`du -sk ${box.home}`), 10)).toBeLessThan(10_000);
  await chat.run(opaque(box, ":"));
  const isLinked = statSync(box.path("huge")).nlink > 1;
  const done = await chat.run(opaque(box, "echo gone >huge; echo 2 >small"));
  if (isLinked) {
    expect(done.text).toContain("Undo has no copy of what was in huge.");
    refused(await undo(chat, done), /no reliable copy.*huge/);
    ok(await undo(chat, done, { undo_paths: [".", "!huge"] }));
    expect([box.get("huge"), box.get("small"), statSync(box.path("huge")).nlink]).toEqual(["gone\n", "1\n", 1]);
  } else {
    ok(await undo(chat, done));
    expect(treeOf(box.ws)).toEqual(before);
  }
});

test.each(["echo gone >huge.csv", "gzip -1 *.csv", "sh -c 'printf X | dd of=$0 conv=notrunc' huge.csv"])(
  "a huge file that the script names is copied first: %s",
  (command) => roundTrip(sized("huge.csv", 101), command),
);

test("a reply says when undo keeps over 1 GiB, and --forget frees it", async () => {
  const box = makeBox();
  box.sh(sized("huge", 1100));
  const chat = await box.open();
  const done = await chat.run(opaque(box, "rm huge"));
  const id = done.field("undo_id");
  expect(done.text).toContain(
    `Undo keeps 1.1 GiB that this removed. The user can free that space with \`belay undo --forget ${id}\``,
  );
  const kept = () => box.sh(`find ${box.home} -size +100000k`);
  expect(kept()).not.toBe("");
  expect((await box.cli("undo", "--forget", id)).code).toBe(0);
  expect(kept()).toBe("");
  refused(await undo(chat, done), /no change with the undo id/);
});

test("hard links come back as one file", async () => {
  const { box, chat } = await roundTrip("echo 1 >a; ln a b; ln a c; echo 2 >d; ln d e", "rm a d e; echo x >t; mv t c");
  const inodes = (...names) => new Set(names.map((name) => statSync(box.path(name)).ino)).size;
  expect([inodes("a", "b", "c"), inodes("d", "e")]).toEqual([1, 1]);
  box.sh("ln b late");
  ok(await undo(chat, await chat.run("rm b")));
  expect(inodes("a", "b", "late")).toBe(1);
});

onLinuxWithPython("extended attributes come back, on files of any size and on folders", async () => {
  const box = makeBox();
  const python = (code) => box.sh(`python3 -c 'import os\nfor f in "d", "d/small", "d/big": ${code}'`);
  box.sh(`mkdir d; cd d; echo 1 >small; ${sized("big", 9)}`);
  python('os.setxattr(f, "user.note", f.encode() + bytes([0, 255]))');
  const attributes = () => python("print([(n, os.getxattr(f, n)) for n in os.listxattr(f)])");
  const [before, chat] = [attributes(), await box.open()];
  expect(before).toContain("user.note");
  for (const command of ["rm -r d", `python3 -c 'import os; os.removexattr("d/small", "user.note")'`]) {
    ok(await undo(chat, await chat.run(command)));
    expect(attributes()).toBe(before);
  }
});

test("a write through a new hard link elsewhere is not lost", async () => {
  const box = makeBox();
  box.put("f", "old\n");
  const chat = await box.open();
  await chat.run(opaque(box, ":"));
  box.sh("ln f ../link; echo new >>../link; rm ../link");
  ok(await undo(chat, await chat.run(opaque(box, "rm f"))));
  expect(box.get("f")).toBe("old\nnew\n");
});

onLinuxWithPython("after a write through mmap, an undo is refused or is current", async () => {
  const box = makeBox();
  box.sh("printf AAAA >one; printf AAAA >two; sleep 0.05");
  const chat = await box.open();
  await chat.run(opaque(box, ":"));
  const code = `import mmap, sys
maps = [mmap.mmap(f.fileno(), 0) for f in [open(n, "r+b") for n in ("one", "two")]]
for m in maps: m[:] = b"BBBB"
print(flush=True); sys.stdin.read()`;
  const program = await startProgram(box, "python3", "-c", code);
  refused(await undo(chat, await chat.run(opaque(box, "rm one"))), /no reliable copy.* one/);
  ok(await undo(chat, await chat.run(opaque(box, "rm two"))));
  expect(box.get("two")).toBe("BBBB");
  await program.stdin.end();
});

test("a command does not wait long for the first snapshot, which is then finished in the background", async () => {
  const box = makeBox();
  box.env.BELAY_SNAPSHOT_WAIT_MS = "1";
  box.sh(
    `echo data >.gitignore; echo 1 >f; mkdir -p data/{1..30}; for d in data/*; do seq 200 | (cd $d; xargs touch); done`,
  );
  const chat = await box.open();
  ok(await undo(chat, await chat.run(opaque(box, "rm f"))));
  // The script changes nothing, so this also shows that the gap is told for as long as it lasts.
  await until("the whole snapshot", async () => !(await chat.run(opaque(box, ":"))).text.includes("still saving"));
  const before = treeOf(box.ws);
  ok(await undo(chat, await chat.run(opaque(box, "rm -r data"))));
  expect(treeOf(box.ws)).toEqual(before);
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
