import { describe, expect, test } from "bun:test";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { ok, refused } from "../support/checks.ts";
import { interrupt, killServer, opaque, stepwise } from "./acts.ts";
import { fsck, GIT_ENV, GIT_SETUP, gitMeaning, REFTABLE_ENV } from "./git-model.ts";
import { treeOf } from "./tree.ts";

const CLEAN = "git stash -q";
const SUBMODULE = `${CLEAN}; git submodule add -q ../up part; git commit -qm part; git -C part commit -q --allow-empty -m unpushed`;
const PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now";
const UPSTREAM_MOVES =
  "git clone -q ../up ../other; cd ../other; git commit -q --allow-empty -m new; git tag v2; git push -q --tags origin main";

/** A workspace with the repository of `GIT_SETUP`. */
async function setUp(script = "", env = {}, folder = ".") {
  const box = makeBox();
  Object.assign(box.env, GIT_ENV, env);
  box.sh(`${GIT_SETUP}\n${script}`);
  const chat = await box.open({ any_workspace_path: box.path(folder) });
  return {
    box,
    chat,
    run: async (command) => ok(await chat.run(command)),
    undo: (reply, args) => chat.call("EditFiles", { undo_id: reply.field("undo_id"), ...args }),
    state: () => ({
      tree: treeOf(box.ws),
      meaning: gitMeaning(box.ws, box.env),
      said: box.sh(
        "exec 2>&1; git --no-optional-locks status; git log --all --format='%H %D'; git stash list; git reflog",
      ),
    }),
  };
}

/** The command is undone, that undo is undone, and so is that one. `between` is done by the person before the first. */
async function comesBack([script, command, words, between], env) {
  const { box, run, undo, state } = await setUp(script, env);
  const before = state();
  const done = await run(command);
  expect(done.field("git"), done.text).toMatch(words);
  if (between) box.sh(between);
  const after = state();
  const undone = ok(await undo(done));
  const exact = (actual, wanted) =>
    expect(between ? actual.meaning : actual).toEqual(between ? wanted.meaning : wanted);
  exact(state(), before);
  expect(fsck(box.ws, box.env)).toBe("");
  const redone = ok(await undo(undone));
  expect(state().meaning).toEqual(after.meaning);
  ok(await undo(redone));
  exact(state(), before);
}

/** What is set up, the command, what its reply says, and what the person does before the undo. */
const COMMANDS = {
  "a deleted branch": ["", "git branch -D topic", /^branch topic deleted \(was \w{7}\)$/],
  "a packed tag": ["git pack-refs --all", "git tag -d v1", /^tag v1 deleted/],
  "a renamed branch": ["git branch -q -u origin/main", "git branch -m main 'größer/x'", /branch größer\/x created/],
  "an amend": ["", "git commit -q --amend -am other", /^branch main moved from \w{7} to \w{7}; index changed$/],
  "a hard reset, then a gc that prunes": ["git stash clear", "git reset -q --hard HEAD~", /branch main moved/, PRUNE],
  "a branch deleted and pruned at once": ["git gc -q", `git tag -d v1; git branch -D topic; ${PRUNE}`, /topic/],
  "a popped stash": ["git checkout -q g", "git stash pop -q", /^stash dropped \(was \w{7}\)$/],
  "a stash from the middle": [
    `${CLEAN}; echo 3 >f; ${CLEAN}`,
    "git stash drop -q 'stash@{1}'",
    /stash dropped/,
    "git gc -q --prune=now",
  ],
  "a new stash": ["echo u >untracked", "git stash -qu", /^stash created .*index changed \(h\)$/],
  "a rebase that stopped": [CLEAN, "git rebase topic", /^rebase under way; HEAD moved from main to/],
  "an aborted rebase": [`${CLEAN}; git rebase topic; echo resolved >f`, "git rebase --abort", /^rebase ended/],
  "a resolved conflict": [`${CLEAN}; git merge topic; echo resolved >f`, "git add f", /^index changed \(f\)$/],
  "a finished merge": [
    `${CLEAN}; git merge topic; git add f`,
    "git commit -qm merged",
    /^merge ended; branch main moved/,
  ],
  "a cherry-pick": [CLEAN, "git cherry-pick topic main~", /^cherry-pick under way/],
  "a revert": [CLEAN, "git revert topic", /^revert under way/],
  "an am": [CLEAN, "git format-patch -1 --stdout topic | git am", /^am under way/],
  "a bisect": [
    `${CLEAN}; git commit -q --allow-empty -m 3; git bisect start HEAD HEAD~2`,
    "git bisect reset",
    /^bisect ended/,
  ],
  "config, a hook and info/exclude": [
    "",
    "git config a.b c; echo : >.git/hooks/pre-push; echo x >>.git/info/exclude",
    /config changed \(a\.b\).*pre-push/,
  ],
  "a removed remote": ["", "git remote remove origin", /remote\.origin\.url/],
  "a split index": ["git update-index --split-index; git add g", "git rm -q --cached f h", /^index changed \(f, h\)$/],
  "an index of version 4": [
    "git update-index --index-version 4; echo n >n; git add -N n",
    "git reset -q",
    /index changed/,
  ],
  "a sparse index": [
    `${CLEAN}; mkdir a b; touch a/1 b/1; git add -A; git commit -qm d; git sparse-checkout set --sparse-index a`,
    "git sparse-checkout disable",
    /index/,
  ],
  "a deleted index": ["", "rm .git/index", /^index changed/],
  "a deleted submodule": [SUBMODULE, "git rm -qf part; rm -rf .git/modules", /submodule part deleted/],
  "a commit in a submodule": [
    SUBMODULE,
    "git -C part reset -q --hard HEAD~",
    /^branch main moved .* in submodule part$/,
  ],
  "a new submodule": [CLEAN, "git submodule add -q ../up part", /submodule part created/],
  "a git folder moved into its parent's": [
    "git clone -q ../up part; git submodule add -q ../up part",
    "git submodule absorbgitdirs",
    /submodule part created/,
  ],
  "a removed worktree": [
    "git stash clear; git worktree add -q tree topic; echo x >tree/x; git -C tree add x",
    "git worktree remove -f tree",
    /^worktree tree deleted$/,
    PRUNE,
  ],
  "a new worktree": ["", "git worktree add -q tree", /branch tree created.*worktree tree created/],
  "a clone": [
    "",
    "git clone -q ../up inner",
    /^repository created in inner$/,
    "git -C inner gc -q; git -C inner fetch -q",
  ],
  "a deleted nested repository": ["git clone -q . inner", "rm -rf inner", /^repository deleted in inner$/],
  "a moved nested repository": ["git clone -q . inner", "mv inner moved", /repository created in moved/],
  "a clone that was cut short": [
    "",
    "git init -q inner; touch inner/.git/objects/pack/tmp_pack_x",
    /repository created/,
  ],
  "many deleted tags": [
    "for n in 2 3 4 5; do git tag v$n; done",
    "git tag -d $(git tag)",
    /^5 tags deleted \(v1, v2, v3 and 2 more\)$/,
  ],
  "hooks replaced by a link": ["mkdir hooks", "rm -r .git/hooks; ln -s ../hooks .git/hooks", /^hooks changed/],
  "names that are not UTF-8": ["git branch $'caf\\xe9/é'", "git branch -D $'caf\\xe9/é'", /^branch caf.\/é deleted/],
  "an emptied git folder": ["", "rm -rf .git/*", /HEAD deleted/],
  "rm -rf .git": [SUBMODULE, "rm -rf .git", /^repository deleted$/],
  "rm -rf .git, and a fresh start": [
    "git gc -q",
    "rm -rf .git; git init -q; git add -A; git commit -qm new",
    /branch topic deleted/,
  ],
  "rm -rf of a shallow clone": [
    'git clone -q --depth 1 "file://$PWD" inner',
    "rm -rf inner/.git",
    /repository deleted/,
  ],
  "rm -rf of a clone with alternates": ["git clone -q --shared . inner", "rm -rf inner/.git", /repository deleted/],
};

describe("git comes back after", () => {
  for (const [name, row] of Object.entries(COMMANDS)) test(name, () => comesBack(row));
});

describe("git comes back in other formats", () => {
  const some = [
    "a hard reset, then a gc that prunes",
    "a stash from the middle",
    "a cherry-pick",
    "a removed worktree",
    "a split index",
  ];
  for (const name of some) {
    test(`SHA-256: ${name}`, () => comesBack(COMMANDS[name], { GIT_DEFAULT_HASH: "sha256" }));
    test.skipIf(!REFTABLE_ENV)(`reftable: ${name}`, () => comesBack(COMMANDS[name], REFTABLE_ENV));
  }
});

test.skipIf(!existsSync("/dev/shm"))("git comes back from a store on another file system", async () => {
  const state = mkdtempSync("/dev/shm/belay-test-");
  try {
    await comesBack(COMMANDS["rm -rf .git"], { XDG_STATE_HOME: state });
  } finally {
    rmSync(state, { recursive: true, force: true, maxRetries: 3 });
  }
});

test("looking, fetching and packing are no change, and block no undo", async () => {
  const { box, run, undo } = await setUp(UPSTREAM_MOVES);
  const done = await run("git commit -qm three");
  const idle = await run(
    "touch f; git status; git fetch -q; git pack-refs --all; git gc -q --prune=now; git update-index --split-index",
  );
  expect(idle.text).not.toMatch(/undo_id|git =/);
  ok(await undo(done));
  expect(box.sh("git log -1 --format=%s; git log -1 --format=%s origin/main; git tag; git status -s")).toBe(
    "two\nnew\nv1\nv2\n M g\nA  h\n",
  );
});

test("the temporary files of a gc are no change as they come and go", async () => {
  const { run } = await setUp();
  const files = ".git/{info/refs_bHRw10,objects/info/packs_bHRw10,packed-refs.new,sharedindex_bHRw10,shallow_bHRw10}";
  for (const command of [`touch ${files}`, `rm ${files}`]) expect((await run(command)).text).not.toMatch(/undo_id/);
});

test("an undo leaves what a push told the remote", async () => {
  const { box, run, undo } = await setUp();
  ok(await undo(await run("git commit -qm three; git push -q origin main")));
  expect(box.sh("git log -1 --format=%s; git log -1 --format=%s origin/main")).toBe("two\nthree\n");
});

test("deleted packs and LFS objects come back", async () => {
  const lfs =
    'id=$(echo big | git hash-object --stdin)000000000000000000000000; mkdir -p .git/lfs/objects/ab/cd; echo big >".git/lfs/objects/ab/cd/$id"';
  const { box, run, undo } = await setUp(`git gc -q; git commit -qm three; ${lfs}`);
  for (const command of ["rm -f .git/objects/pack/*", "rm -r .git/lfs"]) {
    const done = await run(command);
    expect(done.field("git")).toBe("objects deleted or damaged");
    ok(await undo(done));
    expect([fsck(box.ws, box.env), box.sh("cat .git/lfs/objects/*/*/*")]).toEqual(["", "big\n"]);
  }
});

test("git comes back after sed has run over every file", async () => {
  const { box, run, undo, state } = await setUp("git repack -q");
  const before = state();
  ok(await undo(await run("find . -type f -exec sed -i s/a/b/ {} +")));
  expect([state(), fsck(box.ws, box.env)]).toEqual([before, ""]);
});

test("permissions in the git folder go back with a change", async () => {
  const { box, run, undo } = await setUp();
  const modes = () => box.sh("find .git -exec ls -ld {} + | cut -c1-10 | sort | uniq -c");
  const before = modes();
  ok(await undo(await run("chmod -R 777 .")));
  expect(modes()).toBe(before);
});

test("a shallow branch comes back with its boundary after a gc", async () => {
  const { box, run, undo } = await setUp(
    `(${UPSTREAM_MOVES}); git -C ../other commit -q --allow-empty -m far; git fetch -q --depth 1 --no-tags "file://$PWD/../other" main:far`,
  );
  const done = await run("git branch -D far");
  box.sh(PRUNE);
  expect(box.has(".git/shallow")).toBe(false);
  ok(await undo(done));
  expect([fsck(box.ws, box.env), box.sh("git log --format=%s far")]).toEqual(["", "far\n"]);
});

test("later work on other things is kept", async () => {
  const { box, run, undo } = await setUp("git branch -q -u origin/main topic");
  const done = await run("git branch -D topic; git stash drop -q; git add g");
  box.sh("git branch -q --track other origin/main; echo 9 >f; git stash push -qm later f; echo i >i; git add i");
  ok(await undo(done));
  expect(box.sh("git branch --format='%(refname:short) %(upstream:short)'")).toBe(
    "main \nother origin/main\ntopic origin/main\n",
  );
  expect(box.sh("git stash list --format=%s")).toMatch(/^On main: later\nWIP on main: .*\n$/);
  expect(box.sh("git status -s")).toBe(" M g\nA  h\nA  i\n");
});

test("later lines in info/exclude are kept", async () => {
  const { box, run, undo } = await setUp("seq 5 >.git/info/exclude");
  const done = await run("sed -i 2d .git/info/exclude");
  box.sh("echo 6 >>.git/info/exclude");
  ok(await undo(done));
  expect(box.get(".git/info/exclude")).toBe("1\n2\n3\n4\n5\n6\n");
});

test("a commit is taken off its branch without touching the branch that is checked out now", async () => {
  const { box, run, undo } = await setUp();
  const done = await run("git commit -qam three");
  box.sh("git checkout -qb later; git commit -q --allow-empty -m four");
  ok(await undo(done));
  expect(box.sh("git log -1 --format=%s main; git log -2 --format=%s; git status -s")).toBe("two\nfour\nthree\n");
});

describe("an undo is refused, and changes nothing, after", () => {
  const cases = {
    "a later commit on the branch": ["git commit -qm three", "git commit -qam four", /branch main/],
    "a later commit in a new repository": [
      "git init -q inner",
      "git -C inner commit -q --allow-empty -m work",
      /branch main in inner/,
    ],
    "a later branch in a clone": ["git clone -q ../up inner", "git -C inner branch work", /branch work/],
    "a later checkout of a new branch": ["git branch new", "git checkout -q new", /HEAD/],
    "a later merge that is under way": ["git commit -qam three", "git merge topic", /HEAD/],
    "a later branch that takes the name": ["git branch -D topic", "git branch topic/two", /branch topic/],
    "a later staging of the same file": ["git add g", "echo more >>g; git add g", /the index \(g\)/],
    "a later value of the same variable": ["git config a.b 1", "git config a.b 2", /config \(a\.b\)/],
    "a new repository in the old one's place": [
      "rm -rf .git",
      "git init -q; git commit -q --allow-empty -m work",
      /repository/,
    ],
    "a git that holds a lock": ["git commit -qm three; echo 1 >made", "touch .git/index.lock", /\.git\/index\.lock/],
  };
  for (const [name, [command, later, cause]] of Object.entries(cases)) {
    test(name, async () => {
      const { box, run, undo, state } = await setUp();
      const done = await run(command);
      box.sh(later);
      const before = state();
      refused(await undo(done), cause);
      expect(state()).toEqual(before);
    });
  }
});

test("the only copy of a repository that was moved in is not deleted", async () => {
  const { box, run, undo } = await setUp("git clone -q . ../only; mkdir inner; sleep 0.1");
  await undo(await run("mv ../only/.git inner/"));
  expect(box.sh("for git in ../only/.git inner/.git; do git --git-dir=$git log -1 --format=%s; done")).toBe("two\n");
});

test("a file that changed in the second in which it was staged still shows as changed", async () => {
  const { box, run, undo } = await setUp(
    "git config core.trustctime false; echo 1 >r; touch -d @1600000000 r; git add r; echo 2 >r; touch -d @1600000000 r .git/index",
  );
  ok(await undo(await run("rm -rf .git")));
  expect(box.sh("git status -s r")).toBe("AM r\n");
});

test("a workspace that is a subfolder covers its repository", async () => {
  const { box, run, undo, state } = await setUp(
    "mkdir sub; echo 1 >sub/s; git add sub; git commit -qm sub sub",
    {},
    "sub",
  );
  const before = state();
  for (const command of ["git branch -D topic", "git stash -q", "git reset -q --hard HEAD"]) {
    ok(await undo(await run(command)));
    expect(state()).toEqual(before);
  }
  // Belay cannot tell that this script reaches above the workspace, so the stash must outlive the undo.
  await undo(await run(opaque(box, "git stash -q")));
  expect(box.get("g") + box.sh("git show stash:g")).toContain("draft");
});

test("a stash stays when the undo leaves one of its files alone", async () => {
  const { box, run, undo } = await setUp();
  ok(await undo(await run("git stash -q"), { undo_paths: [".git", "h"] }));
  expect([box.get("g"), box.sh("git show stash:g")]).toEqual(["1\n", "1\ndraft\n"]);
});

test("a popped stash comes back when only its files are restored, by name or by a range", async () => {
  const { box, chat, run, undo } = await setUp(CLEAN);
  const stashes = box.sh("git stash list");
  ok(await undo(await run("git stash pop -q; git tag kept"), { undo_paths: ["g"] }));
  expect([box.get("g"), box.sh("git stash list"), box.sh("git tag -l kept")]).toEqual(["1\n", stashes, "kept\n"]);
  const popped = await run("git stash pop -q");
  ok(await chat.run("git tag later", { is_background: true }));
  expect(ok(await undo(popped, { undo_later: true })).field("git")).toMatch(/^stash restored/);
  expect([box.get("g"), box.sh("git show stash:g")]).toEqual(["1\n", "1\ndraft\n"]);
});

test("expired reflog entries come back with their commits, below later entries", async () => {
  const now = `@${Math.floor(Date.now() / 1000)} +0000`;
  const script = `${CLEAN}; git stash clear; echo w >f; git commit -qam abandoned; git reset -q --hard HEAD~`;
  const { box, run, undo } = await setUp(script, { GIT_COMMITTER_DATE: now });
  expect((await run("git gc -q --prune=now")).text).not.toMatch(/undo_id/);
  const done = await run(PRUNE);
  expect(done.field("git")).toMatch(/^reflog entries of HEAD.* deleted/);
  box.sh("git commit -q --allow-empty -m later");
  const undone = ok(await undo(done));
  expect(undone.field("git")).toMatch(/reflog entries of HEAD.* restored/);
  expect(box.sh("git log -g -3 --format=%s; git show 'HEAD@{2}:f'")).toBe("later\ntwo\nabandoned\nw\n");
  expect(fsck(box.ws, box.env)).toBe("");
  refused(await undo(done), /Nothing to undo/);
  const redone = ok(await undo(undone));
  expect([redone.field("git"), box.sh("git log -g --format=%s")]).toEqual([
    expect.stringMatching(/removed/),
    "later\n",
  ]);
  ok(await undo(redone));
  expect(box.sh("git log -g -3 --format=%s")).toBe("later\ntwo\nabandoned\n");
});

test("a deleted remote-tracking branch comes back with its commits, but pruning by a fetch is no change", async () => {
  const { box, run, undo } = await setUp("git push -q origin topic topic:gone; git tag -d v1; git branch -D topic");
  box.sh("git -C ../up branch -D gone");
  expect((await run("git fetch -q --prune")).text).not.toMatch(/undo_id/);
  for (const command of ["git branch -dr origin/topic", `git fetch -q; git branch -dr origin/topic; ${PRUNE}`]) {
    const done = await run(command);
    expect(done.field("git")).toContain("remote-tracking branch origin/topic deleted");
    const undone = ok(await undo(done));
    expect(box.sh("git show origin/topic:f")).toBe("topic\n");
    const redone = ok(await undo(undone));
    expect(box.sh("git branch -r")).not.toContain("topic");
    ok(await undo(redone));
    expect([box.sh("git show origin/topic:f"), fsck(box.ws, box.env)]).toEqual(["topic\n", ""]);
  }
});

test("another program's file in the git folder comes back, though making one is no change", async () => {
  const { box, run, undo } = await setUp();
  const made = await run("mkdir -p .git/git-crypt/keys; echo key >.git/git-crypt/keys/default");
  expect(made.text).not.toMatch(/undo_id/);
  const done = await run("rm -r .git/git-crypt .git/COMMIT_EDITMSG");
  expect(done.field("git")).toBe("git-crypt/keys/default deleted");
  const undone = ok(await undo(done));
  expect(box.get(".git/git-crypt/keys/default")).toBe("key\n");
  ok(await undo(undone));
  expect(box.has(".git/git-crypt")).toBe(false);
});

test("a git folder that was renamed to an ordinary name, or back, is put back", async () => {
  const { box, run, undo, state } = await setUp();
  const before = state();
  ok(await undo(await run("mv .git saved")));
  expect(state()).toEqual(before);
  box.sh("mv .git saved");
  ok(await undo(await run("mv saved .git")));
  expect([box.has(".git"), box.sh("git --git-dir=saved log -1 --format=%s topic")]).toEqual([false, "topic\n"]);
});

test("a workspace that is a linked worktree covers its own state, and not a long command's neighbours", async () => {
  const { box, run, undo } = await setUp("git worktree add -q ../tree topic", { BELAY_UNSURE_MS: "1" }, "../tree");
  const neighbour = opaque(box, `git -C ${box.ws} commit -qm neighbour`);
  const done = await run(`git commit -q --allow-empty -m own; ${neighbour}`);
  expect(done.field("git")).toMatch(/^branch topic moved from \w+ to \w+$/);
  refused(await undo(done), /undo_paths/);
  ok(await undo(done, { undo_paths: ["."] }));
  expect(box.sh("git log -1 --format=%s topic; git log -1 --format=%s main")).toBe("topic\nneighbour\n");
});

test("a range is undone as one step", async () => {
  const { box, run, state } = await setUp();
  const before = state().meaning;
  const first = await run("git commit -qam three");
  for (const command of ["git checkout -q topic", "git branch -D main", "rm -rf .git"]) await run(command);
  const { code, stderr } = await box.cli("undo", "--to", first.field("undo_id"));
  expect([code, stderr]).toEqual([0, ""]);
  expect(state().meaning).toEqual(before);
});

test("no program that the repository names is run, and nothing is written into it", async () => {
  const { box, run, undo } = await setUp("git gc -q");
  const trap = box.put("../trap", `#!/bin/sh\ntouch ${box.dir}/ran\n`);
  box.sh(
    `chmod +x ${trap}; git config core.fsmonitor ${trap}; for hook in reference-transaction post-index-change; do cp ${trap} .git/hooks/$hook; done`,
  );
  const listing = () => box.sh("find .git | sort; find .git -type f ! -name index -exec cksum {} + | sort");
  const before = listing();
  ok(await undo(await run("rm -f .git/objects/pack/*.pack; git config a.b c")));
  expect([box.has("../ran"), listing()]).toEqual([false, before]);
});

test("an undo that is killed half-way leaves git all old or all new", async () => {
  const { box, chat, run, state } = await setUp(
    "mkdir many; cd many; seq 500 | split -l1 -a3; git add .; rm -r ../many",
  );
  const before = state();
  let undo_id = "";
  do undo_id = (await run("rm -rf .git f")).field("undo_id");
  while (!(await interrupt(chat, box.path(".git/HEAD"), "ref:", () => chat.call("EditFiles", { undo_id }))));
  await killServer(box, chat);
  const again = await (await box.open()).call("EditFiles", { undo_id });
  expect(again.text).toMatch(/^Undid .*\ngit = repository restored|^Nothing to undo/);
  expect([state(), fsck(box.ws, box.env), box.sh("find . -name '.belay-*'")]).toEqual([before, "", ""]);
});

test("a background command is not given another command's git changes, nor an undo's", async () => {
  const { box, chat, run, undo } = await setUp();
  const background = await stepwise(box, chat, "git tag mine", "true");
  await background.next();
  ok(await undo(await run("git commit -qam three")));
  await run("git branch -D topic");
  await background.next();
  expect((await background.result()).field("git")).toMatch(/^tag mine created at \w+$/);
});

test("what a person does to git between commands is no command's", async () => {
  const { box, run } = await setUp();
  await run("git tag first");
  box.sh("git commit -qam three; git branch -D topic; git init -q inner");
  expect((await run("git tag second")).field("git")).toMatch(/^tag second created at \w+$/);
});

test("a long command in another project has that project's git in its undo", async () => {
  const { box, run, undo } = await setUp("git clone -q . ../home/project", { BELAY_UNSURE_MS: "1" });
  const project = `${box.home}/project`;
  const done = await run(`git -C ${project} reset -q --hard HEAD~`);
  expect(done.field("git")).toMatch(/^branch main moved .* in \S+\/home\/project/);
  ok(await undo(done, { undo_paths: [project] }));
  expect(box.sh(`git -C ${project} status -sb`)).toBe("## main...origin/main\n");
});
