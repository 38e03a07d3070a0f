// Random git commands, and what real git says of the repositories in a workspace.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { listFolder, onDisk } from "../../src/undo/names.ts";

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
    `test -d .git/hooks && ${pick(c, "echo : >.git/hooks/post-update", "rm -r .git/hooks", "echo '*.o' >.git/info/exclude")}`,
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
  (c) => pick(c, "git branch -dr origin/main", "git fetch -q --prune; git branch -dr origin/main"),
  (c) => pick(c, "rm -rf .git", "git init -q", "git notes add -fm note", "git init -q", "git remote remove origin"),
];

/** One line of bash, to run in the workspace. It may fail, as people's commands do. */
export const gitCommand = fc.tuple(fc.noBias(fc.nat(COMMANDS.length - 1)), choices).map(([n, c]) => COMMANDS[n](c));

/** Every git folder in the workspace: each `.git`, and those of submodules and linked worktrees inside it. */
function gitFolders(workspace) {
  const found = [];
  const visit = (folder, inGit) => {
    const entries = readdirSync(join(workspace, folder), { withFileTypes: true });
    const isGit = inGit && entries.some(({ name }) => name === "HEAD");
    if (isGit) found.push(folder);
    for (const { name } of entries.filter((entry) => entry.isDirectory())) {
      if (!isGit || name === "modules" || name === "worktrees") visit(join(folder, name), inGit || name === ".git");
    }
  };
  if (existsSync(workspace)) visit(".", false);
  return found.sort();
}

/** Every file of the workspace's git folders with its content's hash. Starting git costs far more than reading these. */
function gitFiles(workspace, folders) {
  const files = [];
  const visit = (folder) => {
    for (const name of listFolder(join(workspace, folder))) {
      const path = `${folder}/${name}`;
      const stats = lstatSync(onDisk(join(workspace, path)));
      if (stats.isDirectory()) visit(path);
      files.push([path, stats.isFile() ? Bun.hash(readFileSync(onDisk(join(workspace, path)))) : ""]);
    }
  };
  for (const folder of folders) if (!folders.some((outer) => folder.startsWith(`${outer}/`))) visit(folder);
  return files.sort();
}

/** The files that cannot affect the answer of each git command. */
const UNREAD = {
  config: /\/(index|sharedindex\.\w+|packed-refs|\w+_(HEAD|EDITMSG))$|\/(objects|refs|logs|hooks)\//,
  "ls-files": /\/(packed-refs|\w+_(HEAD|EDITMSG))$|\/(objects|refs|logs|hooks)\//,
  "symbolic-ref": /\/(index|sharedindex\.\w+|\w+_(HEAD|EDITMSG))$|\/(objects|logs|hooks)\//,
  "for-each-ref": /\/(index|sharedindex\.\w+|\w+_(HEAD|EDITMSG))$|\/(logs|hooks)\//,
  reflog: /\/(index|sharedindex\.\w+|\w+_(HEAD|EDITMSG))$|\/hooks\//,
};

/** What git has answered, by the question and the bytes that it could read. */
const answers = new Map();

function git({ workspace, files }, folder, env, ...args) {
  const read = files.filter(([path]) => !UNREAD[args[0]]?.test(path));
  return answers.getOrInsertComputed(Bun.hash([workspace, env.PATH, folder, args, read].join("\0")), () => {
    const variables = { ...env, ...GIT_ENV, GIT_DIR: folder, GIT_WORK_TREE: ".", GIT_OPTIONAL_LOCKS: "0" };
    const { stdout, stderr } = Bun.spawnSync(["git", "-c", "core.quotePath=false", ...args], {
      cwd: workspace,
      env: variables,
    });
    return `${stdout}${args[0] === "fsck" ? stderr : ""}`.split("\n").filter(Boolean);
  });
}

const OPERATION_FILE = /^((rebase-merge|rebase-apply|sequencer)\/|(MERGE_HEAD|BISECT_START|BISECT_LOG)$)/;

/** Everything that counts as git's state, under keys such as `.git ref refs/heads/main` and `inner/.git index f`. */
export function gitMeaning(workspace, env = process.env) {
  const meaning = {};
  const folders = gitFolders(workspace);
  const files = gitFiles(workspace, folders);
  for (const folder of folders) {
    const ask = (...args) => git({ workspace, files }, folder, env, ...args);
    const filesAt = (pattern) =>
      files
        .filter(([path, hash]) => hash && path.startsWith(`${folder}/`))
        .map(([path, hash]) => [path.slice(folder.length + 1), hash])
        .filter(([name]) => pattern.test(name));
    const add = (name, value) => {
      const key = `${folder} ${name}`;
      meaning[key] = key in meaning ? `${meaning[key]}\n${value}` : String(value);
    };
    const path = join(workspace, folder);
    add("repository", "present");
    add("ref HEAD", ask("symbolic-ref", "-q", "HEAD")[0] ?? ask("rev-parse", "HEAD")[0]);
    for (const [entry, name] of ask("ls-files", "-sv", "--sparse").map((line) => line.split("\t")))
      add(`index ${name}`, entry);
    for (const file of filesAt(OPERATION_FILE)) add("operation", file);
    if (filesAt(/^(CHERRY_PICK_HEAD|REVERT_HEAD|reftable\/.*)$/).length) {
      for (const line of ask("rev-list", "--no-walk", "--ignore-missing", "CHERRY_PICK_HEAD", "REVERT_HEAD"))
        add("operation", line);
    }
    if (existsSync(join(path, "commondir"))) continue;
    for (const [name, id] of ask("for-each-ref", "--format=%(refname) %(objectname)").map((line) => line.split(" "))) {
      if (name === "refs/stash") add("stashes", ask("reflog", "show", "--format=%H", name, "--").join("\n"));
      else if (!name.startsWith("refs/remotes/"))
        add(/^refs\/(bisect|rewritten)/.test(name) ? "operation" : `ref ${name}`, id);
    }
    for (const [, name, value] of ask("config", "--local", "-l").map((line) => line.match(/([^=]*)=?(.*)/)))
      add(`config ${name}`, value);
    for (const [name, hash] of filesAt(/^(hooks\/|info\/exclude$)/)) add(`file ${name}`, hash);
  }
  return meaning;
}

/** What `git fsck` complains of. Empty if every repository is sound. */
export function fsck(workspace, env = process.env) {
  const folders = gitFolders(workspace);
  const files = gitFiles(workspace, folders);
  const lines = folders.flatMap((folder) =>
    git({ workspace, files }, folder, env, "fsck", "--no-dangling", "--no-progress"),
  );
  return lines.filter((line) => !line.startsWith("notice: ")).join("\n");
}

const differing = (a, b) => Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);

/**
 * Judges the undo of a command that took git's state from `before` to `after`, when it is `now`. `wanted` is the state
 * that an undo must bring about, and is absent if it must be refused. `mayRefuse` is true where later work touches the
 * command's only indirectly: a worktree has moved on, a name is taken, or a repository has come or gone.
 */
export function judgeGitUndo({ before, after }, now) {
  const changed = differing(before, after);
  const later = differing(after, now);
  const wanted = { ...now };
  for (const key of changed) {
    // An index that moved with a branch stays when another has been checked out since.
    const [folder, kind] = key.split(" ");
    const [was, left, is] = [before, after, now].map((state) => state[`${folder} ref HEAD`]);
    const moved =
      changed.includes(`${folder.replace(/.worktrees.[^/]+$/, "")} ref ${left}`) ||
      changed.includes(`${folder} operation`);
    if (kind === "index" && is && is !== left && was === left && moved) continue;
    let value = before[key];
    if (key.endsWith(" stashes") && now[key] !== after[key] && now[key] !== before[key]) {
      const [was, left, is] = [before, after, now].map((state) => state[key]?.split("\n").filter(Boolean) ?? []);
      const newer = is.filter((id) => !was.includes(id) && !left.includes(id));
      value = [...newer, ...was.filter((id) => is.includes(id) || !left.includes(id))].join("\n") || undefined;
    } else if (now[key] !== after[key] && now[key] !== before[key]) return { mayRefuse: true };
    if (value === undefined) delete wanted[key];
    else wanted[key] = value;
  }
  // Nothing may be left of a repository that goes, or be missing from one that is written to.
  if (Object.keys(wanted).some((key) => !wanted[`${key.split(" ")[0]} repository`])) return { mayRefuse: true };
  const checkedOut = [before, now].flatMap((state) =>
    Object.keys(state)
      .filter((key) => key.endsWith(" ref HEAD"))
      .map((key) => state[key]),
  );
  const isIndirect = (key) =>
    / (repository|operation|stashes|ref HEAD|ref refs\/heads\/fix.*)$/.test(key) ||
    checkedOut.some((name) => key.endsWith(` ref ${name}`));
  const isWhole = changed.some((key) => / (repository|operation)$/.test(key));
  // After `git reflog expire` the list is empty, but the ref may be all that is left of a later stash.
  const hidesStash = changed.some((key) => key.endsWith(" stashes") && now[key] === "");
  return { wanted, mayRefuse: hidesStash || later.some((key) => isWhole || isIndirect(key)) };
}

/** Reftables came with git 2.45. BELAY_TEST_GIT names such a git where the system's is older. */
const newGit = process.env.BELAY_TEST_GIT ?? Bun.which("git");

/** Variables under which new repositories use reftables. Absent if no git here can. */
export const REFTABLE_ENV = Bun.spawnSync([newGit, "init", "-h"]).stdout.includes("ref-format")
  ? { PATH: `${dirname(newGit)}:/usr/bin:/bin`, GIT_DEFAULT_REF_FORMAT: "reftable" }
  : undefined;
