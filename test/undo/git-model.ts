// Random git commands, and what real git says of the repositories in a workspace.
import * as fc from "fast-check";

export const GIT_ENV = {
  GIT_AUTHOR_NAME: "t",
  GIT_AUTHOR_EMAIL: "t@example.com",
  GIT_COMMITTER_NAME: "t",
  GIT_COMMITTER_EMAIL: "t@example.com",
  GIT_EDITOR: "true",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_COUNT: "3",
  GIT_CONFIG_KEY_0: "protocol.file.allow",
  GIT_CONFIG_VALUE_0: "always",
  GIT_CONFIG_KEY_1: "init.defaultBranch",
  GIT_CONFIG_VALUE_1: "main",
  GIT_CONFIG_KEY_2: "maintenance.auto",
  GIT_CONFIG_VALUE_2: "false",
};

/** For an empty workspace: history, two branches, a tag, a stash, a staged file, a draft, and a remote in ../up. */
export const GIT_SETUP = `git init -q; echo 1 >f; echo 1 >g; git add -A; git commit -qm one
  [ -d ../up ] || git clone -q --bare . ../up; git remote add origin ../up; git fetch -q
  git checkout -qb topic; echo topic >f; git commit -qam topic; git tag -am v1 v1
  git checkout -q main; echo 2 >f; git commit -qam two
  echo stashed >g; git stash -q; echo staged >h; git add h; echo draft >>g`;

const choices = fc.record({
  file: fc.constantFrom("f", "f", "g", "h", "d/e", "é x"),
  branch: fc.constantFrom("main", "topic", "topic", "fix", "fix/deep", "ü"),
  n: fc.nat(9),
});

const write = ({ file, n }) => `mkdir -p d; echo ${n} >>'${file}'`;
const pick = ({ n }, ...options) => options[n % options.length];

const COMMANDS = [
  (c) => `${write(c)}; git add '${c.file}'`,
  (c) => `${write(c)}; git add '${c.file}'; git commit -qm c${c.n}`,
  (c) => `${write(c)}; git commit -qam c${c.n}`,
  (c) => `git commit -q --amend -am amended${c.n}`,
  (c) => `git reset -q ${pick(c, "--hard", "--soft", "--mixed")} ${pick(c, "HEAD~", c.branch)} --`,
  (c) => pick(c, `git rm -qf --cached '${c.file}'`, `${write(c)}; git add -N '${c.file}'`, "git reset -q --hard"),
  (c) => `${write(c)}; git stash -q ${pick(c, "", "-u", "-k")}`,
  (c) => `git stash ${pick(c, "pop -q", "drop -q", "pop -q --index", "clear", "drop -q 'stash@{1}'")}`,
  (c) => `git rebase -q --autostash ${c.branch}`,
  (c) => `git reset -q --hard; git ${pick(c, "merge", "cherry-pick", "revert", "merge --squash")} ${c.branch}`,
  (c) => `git add -u; for o in rebase merge cherry-pick revert; do git $o ${pick(c, "--abort", "--continue")}; done`,
  (c) => pick(c, "git bisect start HEAD HEAD~", "git bisect reset"),
  (c) => `git branch ${pick(c, "-f", "-D", "-M", "-D", "-f --track")} ${c.branch}`,
  (c) => `git checkout -q ${pick(c, "-f", "-B", "--detach", "")} ${c.branch} --`,
  (c) => `git tag ${pick(c, "-f", "-d", "-fam note")} v${c.n % 2}`,
  (c) => `git worktree ${pick(c, `add -q tree ${c.branch}`, "add -q tree", "remove -f tree")}`,
  (c) => `test -e tree/.git && git -C tree commit -q --allow-empty -m w${c.n}`,
  (c) =>
    pick(
      c,
      'git submodule add -q "$PWD/../up" part',
      "git submodule deinit -qf part",
      "git submodule update -q --init",
    ),
  (c) => `test -e part/.git && git -C part commit -q --allow-empty -m s${c.n}`,
  (c) => `git config ${pick(c, "", "--add", "--unset-all")} model.key${c.n % 2} ${pick(c, c.n, c.n, "")}`,
  (c) =>
    `test -d .git/hooks && ${pick(c, "echo : >.git/hooks/post-update", "rm -r .git/hooks", "echo '*.o' >>.git/info/exclude")}`,
  (c) => pick(c, "git gc -q", "git gc -q --prune=now", "git pack-refs --all", "git status", "git fetch -q"),
  () => "git reflog expire --expire=now --all; git gc -q --prune=now",
  (c) => `git update-index ${pick(c, "--split-index", "--index-version 4", "--no-split-index", "--skip-worktree g")}`,
  (c) =>
    pick(
      c,
      "git clone -q ../up inner",
      "rm -rf inner",
      "git init -q inner",
      "mv inner d/",
      "git remote rename origin far",
    ),
  (c) => pick(c, "rm -rf .git", "git init -q", "git notes add -fm note", "git init -q", "git remote remove origin"),
];

/** One line of bash, to run in the workspace. It may fail, as people's commands do. */
export const gitCommand = fc.tuple(fc.noBias(fc.nat(COMMANDS.length - 1)), choices).map(([n, c]) => COMMANDS[n](c));

function eachRepository(workspace, script, env) {
  const all = `find . -name .git -prune | sort | while read -r git; do (
    cd "\${git%/.git}"; export GIT_DIR=.git; git rev-parse --git-dir >/dev/null 2>&1 || exit; echo "@\${git%/.git}"; ${script}) done`;
  const options = { cwd: workspace, env: { ...env, ...GIT_ENV, GIT_OPTIONAL_LOCKS: "0" } };
  return Bun.spawnSync(["bash", "-c", all], options).stdout.toString();
}

const MEANING = String.raw`
  git for-each-ref --format='ref %(refname)%09%(objectname)' --sort=refname | grep -v '^ref refs/remotes/'
  printf 'ref HEAD\t%s\n' "$(git symbolic-ref -q HEAD || git rev-parse HEAD)"
  git reflog show --format='stashes%x09%H' refs/stash -- 2>/dev/null
  git -c core.quotePath=false ls-files -sv | sed -E 's/(.*)\t(.*)/index \2\t\1/'
  git config --local -l | sed -E 's/([^=]*)=?/config \1\t/'
  for name in CHERRY_PICK_HEAD REVERT_HEAD; do git rev-parse -q --verify $name | sed "s/^/operation\t$name /"; done
  { read -r own; read -r common; } < <(git rev-parse --absolute-git-dir --path-format=absolute --git-common-dir)
  (cd "$own"; find rebase-merge rebase-apply sequencer MERGE_HEAD BISECT_START BISECT_LOG -type f -exec cksum {} + 2>/dev/null | sort -k3 | sed 's/^/operation\t/')
  cd "$common"; find hooks info/exclude -type f -exec cksum {} + 2>/dev/null | sed -E 's/([0-9 ]*) (.*)/file \2\t\1/'`;

/** Everything that counts as git's state, such as `". ref refs/heads/main"` and `"./part index f"`, with its value. */
export function gitMeaning(workspace, env = process.env) {
  const meaning = {};
  let repository = "";
  for (const line of eachRepository(workspace, MEANING, env).split("\n").filter(Boolean)) {
    if (line.startsWith("@")) repository = line.slice(1);
    const [name, value = "present"] = line.startsWith("@") ? ["repository"] : line.split("\t");
    const key = `${repository} ${name}`;
    meaning[key] = key in meaning ? `${meaning[key]}\n${value}` : value;
  }
  return meaning;
}

/** What `git fsck` complains of. Empty if every repository is sound. */
export function fsck(workspace, env = process.env) {
  const output = eachRepository(workspace, "git fsck --no-dangling --no-progress 2>&1", env);
  return output.replace(/^(@|notice: ).*\n/gm, "");
}
