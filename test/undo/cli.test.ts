import { expect, test } from "bun:test";
import { executable, makeBox } from "../support/box.ts";
import { ok } from "../support/checks.ts";
import { treeOf } from "./tree.ts";

async function threeChanges() {
  const box = makeBox();
  box.sh("mkdir -m 750 d; echo one >d/f; echo two >d/g; echo old >h");
  const trees = [treeOf(box.ws)];
  const chat = await box.open();
  await chat.read("h");
  const acts = [
    () => chat.edit({ file_path: "h", search: "old", replace: "new" }),
    () => chat.run("rm -r d; chmod 700 h"),
    () => chat.run("echo more >>h; printf '\\0' >bin"),
  ];
  const ids = [];
  for (const act of acts) {
    ids.push(ok(await act()).field("undo_id"));
    trees.push(treeOf(box.ws));
  }
  return { box, ids, trees };
}

test("the list has edits and commands of this folder, newest first, and the log has their ids", async () => {
  const { box, ids } = await threeChanges();
  const { stdout } = await box.cli("undo");
  expect(stdout.match(/^\w{6}(?= {2}\d)/gm)).toEqual(ids.toReversed());
  expect(stdout).toMatch(/\$ rm -r d; chmod 700 h\n +2 deleted \(d\/f, d\/g\), 1 modified \(h\)/);
  expect(box.sh(`cd ../home; ${executable} undo`)).toMatch(/^No changes/);
  const own = (await box.cli("undo", ids[2])).stdout.match(/undo_id = (\w+)/)[1];
  const log = (await box.cli("log")).stdout;
  for (const id of [...ids, own]) expect(log).toContain(id);
});

test("--diff and --dry-run change nothing", async () => {
  const { box, ids, trees } = await threeChanges();
  expect((await box.cli("undo", ids[0], "--diff")).stdout).toBe(
    "modified h (+1 -1)\n--- a/h\n+++ b/h\n@@ -1,1 +1,1 @@\n-old\n+new\n",
  );
  expect((await box.cli("undo", ids[1], "--diff")).stdout).toMatch(
    /deleted d\/f \(-1\)\n.*-one\n.*modified h \(mode 6\d\d → 700\)/s,
  );
  expect((await box.cli("undo", "--diff")).stdout).toContain("created bin (binary)");
  expect((await box.cli("undo", ids[2], "--dry-run")).stdout).toMatch(/^Would undo/);
  expect(treeOf(box.ws)).toEqual(trees[3]);
});

test("--diff hides secrets unless the person asks for them, and takes a range and paths", async () => {
  const box = makeBox();
  box.put(".env", "DB_PASSWORD=first-Fox-7\n");
  const chat = await box.open();
  const id = (await chat.run("sed -i s/first/second/ .env")).field("undo_id");
  await chat.run("echo other >other");
  const { stdout } = await box.cli("undo", "--to", id, "--diff");
  expect(stdout).toContain("-DB_PASSWORD=[REDACTED:password]\n+DB_PASSWORD=[REDACTED:password]\n");
  expect(stdout).toContain("created other");
  const revealed = (await box.cli("undo", "--to", id, "--diff", "--reveal", "--path", ".env")).stdout;
  expect(revealed).toEndWith("-DB_PASSWORD=first-Fox-7\n+DB_PASSWORD=second-Fox-7\n");
  expect(revealed).not.toContain("other");
});

test("--path restores some files, in their folder as it was, where the whole is refused", async () => {
  const { box, ids, trees } = await threeChanges();
  box.sh("chmod 755 h");
  expect(await box.cli("undo", ids[1])).toMatchObject({ code: 1, stderr: expect.stringContaining("changes to h.") });
  box.sh("chmod 700 h");
  expect((await box.cli("undo", ids[1], "--path", "d/f")).code).toBe(0);
  expect(treeOf(box.ws)).toEqual({ ...trees[3], "./d": trees[0]["./d"], "./d/f": trees[0]["./d/f"] });
  expect((await box.cli("undo", ids[1], "--path", "absent")).stderr).toContain("did not touch absent");
});

test("--to goes back through several changes as one step, which can be undone", async () => {
  const { box, ids, trees } = await threeChanges();
  const { stdout } = await box.cli("undo", "--to", ids[0]);
  expect(treeOf(box.ws)).toEqual(trees[0]);
  await box.cli("undo", stdout.match(/undo_id = (\w+)/)[1]);
  expect(treeOf(box.ws)).toEqual(trees[3]);
});

test("--to is refused where a person's change lies between two steps", async () => {
  const box = makeBox();
  const chat = await box.open();
  const first = (await chat.run("echo 1 >f")).field("undo_id");
  box.sh("echo person >>f");
  await chat.run("echo 2 >>f");
  expect(await box.cli("undo", "--to", first)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("changes to f."),
  });
  expect(box.get("f")).toBe("1\nperson\n2\n");
});

test("the list and --to go by the files that were changed, from whichever workspace", async () => {
  const box = makeBox();
  const [chat, outer] = [await box.open(), await box.open({ any_workspace_path: box.dir }, ["--no-checkpoints"])];
  const first = (await chat.run("echo 1 >f")).field("undo_id");
  const inside = await outer.edit({ file_path: "ws/g", mode: "replace", content: "x" });
  const beside = await outer.edit({ file_path: "other/g", mode: "replace", content: "x" });
  const { stdout } = await box.cli("undo");
  expect([inside, beside].map((reply) => stdout.includes(reply.field("undo_id")))).toEqual([true, false]);
  expect((await box.cli("undo", "--to", first)).stdout).toMatch(/Left alone, as a person or another chat.*: g\./);
  expect(["f", "g", "../other/g"].map(box.has)).toEqual([false, true, true]);
  expect((await box.cli("undo", "--to", first, "--path", ".")).code).toBe(0);
  expect(["f", "g", "../other/g"].map(box.has)).toEqual([false, false, true]);
});

test("the thread hears once that the person undid its change", async () => {
  const box = makeBox();
  const chat = await box.open();
  const id = (await chat.run("echo 1 >f")).field("undo_id");
  await box.cli("undo", id);
  expect((await chat.run("true")).field("notice")).toContain(`The user undid ${id} (1 removed (f))`);
  expect((await chat.run("true")).field("notice")).toBeUndefined();
});

test("--undo-size takes a size with a unit, and nothing else", async () => {
  const box = makeBox();
  for (const size of ["64", "lots", "10KiB"]) {
    expect((await box.cli("serve", "--undo-size", size)).stderr).toContain("such as 500MiB");
  }
});
