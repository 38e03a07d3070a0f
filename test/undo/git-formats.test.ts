// Belay's own readers and writers of git's files, held against real git.
import { afterEach, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { closeResources } from "../../src/runtime/resources.ts";
import { ownBytes, sweepFiles } from "../../src/undo/file-store.ts";
import { captureGit } from "../../src/undo/git/capture.ts";
import { gitChangesOf, gitKeys } from "../../src/undo/git/changes.ts";
import { revertConfig } from "../../src/undo/git/config.ts";
import { restoredIndex } from "../../src/undo/git/index-file.ts";
import { partsOf } from "../../src/undo/git/meaning.ts";
import { planGitUndo } from "../../src/undo/git/plan.ts";
import { writeReftable } from "../../src/undo/git/reftable.ts";
import { readTree } from "../../src/undo/git/tree.ts";
import { makeBox } from "../support/box.ts";
import { seeded } from "../support/checks.ts";
import { GIT_ENV, GIT_SETUP, REFTABLE_ENV } from "./git-model.ts";

const stateHome = process.env.XDG_STATE_HOME;

afterEach(() => {
  closeResources();
  if (stateHome) process.env.XDG_STATE_HOME = stateHome;
  else delete process.env.XDG_STATE_HOME;
});

function setUp(script, env = {}) {
  const box = makeBox();
  Object.assign(box.env, GIT_ENV, env);
  closeResources();
  process.env.XDG_STATE_HOME = box.home;
  box.sh(script);
  const gitDir = box.path(".git");
  const capture = (previous) => captureGit(gitDir, previous);
  const changesSince = async (before) => {
    const span = { gitDir, before: before.root, after: (await capture(before)).root };
    return gitChangesOf([span], { workspace: box.ws, startedAt: 0, unsure: false });
  };
  const part = async () => partsOf(await readTree((await capture()).root, false)).get("");
  return { box, capture, changesSince, part };
}

for (const format of ["--index-version 2", "--index-version 4", "--split-index"]) {
  test(`an index of many odd entries is read and written as git does (${format})`, async () => {
    const { box, part } = setUp(String.raw`git init -q; git config splitIndex.maxPercentChange 100
      a=$(echo a | git hash-object -w --stdin); b=$(echo b | git hash-object -w --stdin)
      { printf "100644 $a 0\tdir/%s\n" $(seq 1000 1999) $'caf\xe9' 日本 "$(printf 'long/%.0s' $(seq 900))x"
        printf "100755 $b %s\tboth\n" 1 2 3; } | git update-index --index-info
      git update-index ${format}
      { printf "0 $a 0\tdir/%s\n" $(seq 1100 1400) 1777; printf "120000 $b 0\tdir/%s\n" $(seq 1500 1700) 1003 new; } | git update-index --index-info
      git update-index --skip-worktree dir/1000; git update-index --assume-unchanged dir/1001; touch soon; git add -N soon`);
    const listed = () => box.sh("git ls-files -sv 2>&1; git diff --cached --name-status 2>&1");
    const before = listed();
    const index = (await part()).index();
    expect(index.starts.length).toBe(706);
    box.sh("rm -f .git/index .git/sharedindex.*");
    writeFileSync(box.path(".git/index"), restoredIndex(index));
    expect(listed()).toBe(before);
  });
}

for (const [hash, hashBytes] of [
  ["sha1", 20],
  ["sha256", 32],
]) {
  test.skipIf(!REFTABLE_ENV)(`reftables of many blocks are read and written as git does (${hash})`, async () => {
    const { box, part } = setUp(
      String.raw`${GIT_SETUP}
      printf 'create refs/heads/many/%s HEAD\n' $(seq 3000) $'caf\xe9' | TZ=Asia/Kolkata git update-ref --stdin -m made
      printf 'update refs/heads/many/%s topic\n' $(seq 700 1500) | TZ=America/St_Johns git update-ref --stdin
      git branch -q -D many/7; git stash -q; git stash drop -q 'stash@{1}'`,
      { ...REFTABLE_ENV, GIT_DEFAULT_HASH: hash },
    );
    const listed = () =>
      box.sh(
        "exec 2>&1; git show-ref -d --head; git reflog list; git reflog --date=raw many/700 many/999 HEAD stash topic",
      );
    const before = listed();
    const refs = (await part()).refs();
    expect(refs.logs.size).toBeGreaterThan(3000);
    const { name, bytes } = writeReftable(refs, hashBytes);
    box.sh(`rm .git/reftable/*; echo ${name} >.git/reftable/tables.list`);
    writeFileSync(box.path(`.git/reftable/${name}`), bytes);
    expect(listed()).toBe(before);
    expect(box.sh("exec 2>&1; git fsck --no-dangling; git branch more; git pack-refs --all; git branch | wc -l")).toBe(
      "3003\n",
    );
  });
}

test("a change to config is taken out from under later ones", () => {
  const { box } = setUp("");
  const variables = ["core.bare", "a.x", "a.y", 'branch.we"ird.name.remote', "b.c.z", "new.one"];
  const edit = fc.tuple(
    fc.constantFrom(...variables),
    fc.constantFrom("--add", "--replace-all", "--unset-all"),
    fc.constantFrom("1", 'q"#;\\', "two\nlines"),
  );
  const start =
    '\xef\xbb\xbf# note \\\n[Core] bare = false\r\n[a]\r\n\tx = "long \\\n[b]" ; why\n\tY\n[b "c"]\n z=1\n[a]\n\tx = 2';
  const git = (...args) => Bun.spawnSync(["git", "config", "-f", box.path("config"), ...args], { env: box.env });
  const apply = (text, edits) => {
    box.put("config", Buffer.from(text, "latin1"));
    for (const [name, how, value] of edits) git(how, name, ...(how === "--unset-all" ? [] : [value]));
    return box.get("config", "latin1");
  };
  const valuesOf = (text) => {
    apply(text, []);
    const { stdout, stderr } = git("-lz");
    expect(stderr.toString()).toBe("");
    return Object.groupBy(stdout.toString().split("\0"), (entry) => entry.split("\n")[0]);
  };
  let merged = 0;
  fc.assert(
    fc.property(
      fc.array(edit, { minLength: 1, maxLength: 3 }),
      fc.array(edit, { minLength: 1, maxLength: 2 }),
      (first, later) => {
        const after = apply(start, first);
        const { text, conflicts } = revertConfig(start, after, apply(after, later));
        if (later.some(([name]) => first.some(([other]) => other === name))) return;
        expect(conflicts).toEqual([]);
        expect(valuesOf(text)).toEqual(valuesOf(apply(start, later)));
        merged++;
      },
    ),
    seeded(80),
  );
  expect(merged).toBeGreaterThan(30);
});

test("a sweep keeps what a stored change needs, and nothing else", async () => {
  const { box, capture, changesSince } = setUp(GIT_SETUP);
  const before = await capture();
  box.sh("rm -rf .git");
  const changes = await changesSince(before);
  await sweepFiles(await gitKeys([before.root]), 0);
  expect(await planGitUndo(changes)).toMatchObject({ obstacles: [], conflicts: [] });
  await sweepFiles(await gitKeys([]), 0);
  expect(await ownBytes()).toBe(0);
  expect((await planGitUndo(changes)).obstacles.join()).toMatch(/missing from the undo store/);
});

test("an object whose time git renewed is restored, and one that was overwritten through its link is not", async () => {
  const { box, capture, changesSince } = setUp(`${GIT_SETUP}; git gc -q; touch -d 2001-01-01 .git/objects/pack/*`);
  const before = await capture();
  box.sh("git hash-object -w f; ln .git/objects/pack/*.pack ../pack; rm -rf .git");
  const changes = await changesSince(before);
  expect((await planGitUndo(changes)).obstacles).toEqual([]);
  // Where the file system clones, the stored file is out of reach.
  const isLinked = Number(box.sh("ls -l ../pack").split(/ +/)[1]) > 1;
  box.sh("chmod u+w ../pack; printf XXXX | dd of=../pack bs=1 seek=99 conv=notrunc");
  expect((await planGitUndo(changes)).obstacles.join()).toMatch(isLinked ? /\.pack is damaged/ : /^$/);
});

test("a gc that runs while states are taken is no change", async () => {
  const { box, capture, changesSince } = setUp(`${GIT_SETUP}; for n in $(seq 200); do git branch b$n; done`);
  const before = await capture();
  const gc = Bun.spawn(["bash", "-c", "git pack-refs --all; git gc -q; git gc -q --prune=now"], {
    cwd: box.ws,
    env: box.env,
  });
  do expect(await changesSince(before)).toEqual([]);
  while (await Bun.sleep(1).then(() => gc.exitCode === null));
  expect(await changesSince(before)).toEqual([]);
});

test("a ref whose name leads out of the git folder is never written", async () => {
  const { box, capture, changesSince } = setUp(
    `${GIT_SETUP}; echo "$(git rev-parse HEAD) refs/../../../stray" >.git/packed-refs`,
  );
  const before = await capture();
  box.sh("rm .git/packed-refs");
  expect(await planGitUndo(await changesSince(before))).toMatchObject({
    steps: [],
    conflicts: [{ what: "refs/../../../stray" }],
  });
});
