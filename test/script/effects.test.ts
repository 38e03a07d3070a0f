import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { judgeIn } from "./sample.ts";

/** Targets as `action path`, relative to the home folder. `^` marks one that needs its parent. */
const brief = (targets, home) =>
  targets.map(
    ({ action, path, needsParent }) =>
      `${action} ${path.replace(`${home}/`, "").replace(home, "~")}${needsParent ? "^" : ""}`,
  );

/** Each row is a script and its targets. `?` stands for an unknown target, and `+` says that it is not judged whole. */
function table(name, rows) {
  test(name, async () => {
    const { home } = makeBox();
    const judge = judgeIn(home);
    const found = {};
    for (const script of Object.keys(rows)) {
      const { targets, unknownTargets, judgedWhole } = await judge(script);
      found[script] = [...brief(targets, home), ...(unknownTargets.length ? ["?"] : judgedWhole ? [] : ["+"])].join(
        ", ",
      );
      if (unknownTargets.length) expect(judgedWhole).toBe(false);
    }
    expect(found).toEqual(rows);
  });
}

table("redirects", {
  "echo a > ~/.zshrc": "overwrite .zshrc",
  "echo a >> ~/.zshrc 2>&1": "modify .zshrc",
  "echo a &> ~/new": "create new",
  "echo a > ~/new; echo b > ~/new": "create new^",
  ": >| ~/.vimrc": "overwrite dotfiles/vimrc",
  "cat > ~/docs/a.txt <<'E'\nrm -rf ~\nE": "overwrite docs/a.txt",
  "{ echo a; } > link/a.txt": "overwrite docs/a.txt",
  "ls > /dev/null 2> /dev/stderr >&2": "",
  'echo a > "$OUT"': "?",
  "echo a > /proc/self/cwd/f.txt": "?",
});

table("words", {
  'rm "$HOME/docs/my notes.md" ${DOCS}/a.txt': "remove docs/my notes.md^, remove docs/a.txt^",
  "rm ~/docs/my\\ notes.md '~/docs/a.txt'": "remove docs/my notes.md^",
  "rm ~/docs/{a,b}.txt": "remove docs/a.txt^, remove docs/b.txt^",
  "touch ~/n{1..2}": "create n1, create n2",
  "rm -r ~/docs/*": "remove docs/a.txt^, remove docs/b.txt^, remove docs/my notes.md^, remove docs/tax^",
  "rm ~/*/[ax].*": "remove docs/a.txt^, remove old/x.log^",
  "rm -f ~/docs/*.none '*'": "",
  "rm ~/docs/**/*.txt": "remove docs",
  'd=~/docs; f=a; rm "$d/$f.txt"': "remove docs/a.txt^",
  'export D="$HOME/old" && rm -r "${D:?}"': "remove old^",
  'for f in ~/docs/?.txt; do mv "$f" "${f%.txt}.md"; done':
    "create docs/a.md^, remove docs/a.txt^, create docs/b.md^, remove docs/b.txt^",
  'for n in a b; do cp f.txt ~/docs/"$(basename "$n.txt")"; done': "overwrite docs/a.txt, overwrite docs/b.txt",
  'rm "$PWD/f.txt" "$(pwd)/src/g.txt"': "remove project/f.txt^, remove project/src/g.txt^",
  't=$(mktemp); sort ~/.zshrc > "$t" && mv "$t" ~/.zshrc': "overwrite .zshrc^",
  'rm -r "${XDG_CONFIG_HOME:-$HOME/.config}/tool"': "remove .config/tool^",
  "cp ~/.zshrc ~/rc.$(date +%Y)": `create rc.${new Date().getFullYear()}`,
  "rm -rf tests/ patches/ ~/": "remove ~^",
});

table("an accident never names a path", {
  'rm -rf "$DIR/"*': "?",
  'rm -rf "$HOME/$UNSET"': "?",
  "rm -rf ~/$EMPTY/*": "?",
  'd=; rm -rf ~/"$d"': "?",
  "d=$(cat name); rm -rf ~/$d": "?",
  'rm -rf "${DIR:-$HOME}"': "?",
  'd="$HOME/docs old"; rm -rf $d': "?",
  "d=docs rm -rf ~/$d": "?",
  "d=docs; read d; rm -rf ~/$d": "?",
  "d=docs; unset d; rm -rf ~/$d": "?",
  "false && d=docs; rm -rf ~/$d": "?",
  "(d=docs); rm -rf ~/$d": "?",
  "d=docs | cat; rm -rf ~/$d": "?",
  "d=docs; . ./settings; rm -rf ~/$d": "?",
  "d=docs; sh -c 'rm -rf ~/$d'": "?",
  'sh -c "rm -rf ~/$d"': "?",
  "d=docs; while true; do rm -rf ~/$d; d=; done": "?",
  "cd ~/docs; cd missing; rm -rf *": "?",
  'cd "$DIR"; rm -rf *': "?",
  "cd $EMPTY && rm -rf *": "?",
  "cd ~/docs; rmdir tax; cd tax; rm -f *": "remove docs/tax^, ?",
  "cd ~/docs; false && mkdir new; cd new; rm -f *": "create docs/new, ?",
  "cd ~/docs; mkdir a.txt; cd a.txt; rm -f *": "?",
  "ln -s ~/docs l; rm -rf l/*": "create project/l, ?",
  'find ~/docs -name "$PREFIX*" -delete': "?",
  'rsync -a --delete "$SRC/" ~/docs': "?",
  "cat list | xargs rm": "?",
  "cd ~ && tar xf a.tar": "?",
  "rm -rf ~someone": "?",
});

table("cd", {
  "cd ~/docs && rm a.txt": "remove docs/a.txt^",
  "cd ~/docs\ncd tax\nrm ../a.txt": "remove docs/a.txt^",
  "cd; rm .zshrc": "remove .zshrc^",
  "(cd ~/docs); rm f.txt": "remove project/f.txt^",
  "cd ~/missing && rm -rf *": "",
  "cd ~/missing || exit 1; touch a": "create missing",
  "mkdir -p ~/n/m && cd ~/n/m\necho a > f": "create n",
  "if [ -d ~/old ]; then cd ~/old; rm x.log; else rm f.txt; fi": "remove old/x.log^, remove project/f.txt^",
  "cd ~/old && ls 2>&1 | tee x.log": "overwrite old/x.log",
  "for d in docs old; do cd ~/$d; touch n; done": "create docs/n, create old/n",
  "pushd ~/old; rm x.log; popd; rm f.txt": "remove old/x.log^, remove project/f.txt^",
  "cd ~/old && cd - && rm f.txt; cd -; cd -; cd +1; rm x.log": "remove project/f.txt^, ?",
  "rm link/../.zshrc": "remove .zshrc^",
});

table("file utilities", {
  "rm link": "remove project/link^",
  "rm -r link/": "remove docs^",
  "rm -- -f; unlink f.txt; rmdir src": "remove project/f.txt^, remove project/src^",
  "mv ~/docs/a.txt .": "create project/a.txt^, remove docs/a.txt^",
  "mv f.txt ~/.vimrc": "overwrite .vimrc^, remove project/f.txt^",
  "mv -t ~/old f.txt": "create old/f.txt^, remove project/f.txt^",
  "mv -b f.txt ~/.zshrc": "overwrite .zshrc^, remove project/f.txt^, +",
  "cp f.txt ~/.vimrc": "overwrite dotfiles/vimrc",
  "cp -r src ~/docs": "create docs/src",
  "cp -a src/. ~": "create g.txt",
  "rm -rf ~/old && cp -r src ~/old": "remove old^, overwrite old",
  "install -m 755 f.txt ~/.zshrc": "overwrite .zshrc^",
  "install -D f.txt ~/bin/f": "create bin",
  "ln -s f.txt ~/.zshrc": "",
  "ln -sf f.txt ~/.vimrc": "overwrite .vimrc^",
  "ln -sfn ~/old link": "overwrite project/link^",
  "echo a | tee -a ~/.zshrc ~/n >(cat)": "modify .zshrc, create n",
  "truncate -s 0 ~/.zshrc": "overwrite .zshrc",
  "dd if=/dev/zero of=~/docs/a.txt conv=notrunc": "overwrite docs/a.txt",
  "shred -n 1 -u ~/.zshrc": "overwrite .zshrc, remove .zshrc^",
  "chmod -R go-rwx ~/docs": "modify docs",
  "chmod -x ~/.vimrc": "modify dotfiles/vimrc",
  "chown -h me: ~/.vimrc": "modify .vimrc",
  "touch -d yesterday ~/.zshrc": "modify .zshrc",
  "mkdir -p -m 700 ~/docs ~/a/b": "create a",
  "/bin/rm ~/.zshrc; \\rm f.txt": "remove .zshrc^, remove project/f.txt^",
  "./rm ~/.zshrc": "+",
});

table("text programs", {
  "sed -i 's/a/b/' ~/.vimrc": "modify .vimrc^",
  "sed -i '' -e 's|a|b|g' -e '/^x/d' ~/.zshrc": "modify .zshrc^",
  "sed -Ei.bak '1i # top' ~/.zshrc": "modify .zshrc^, create .zshrc.bak^",
  "gsed --in-place --follow-symlinks 2d ~/.vimrc": "modify dotfiles/vimrc^",
  'sed -i "s/a/$NAME/" ~/.zshrc': "modify .zshrc^",
  "sed -n 1,5p ~/.zshrc": "",
  "sed 's/a/b/w out' f.txt": "+",
  "perl -pi -e 's/a/b/g' ~/.zshrc": "modify .zshrc^",
  "perl -i.old -ne 'unlink' ~/.zshrc": "modify .zshrc^, create .zshrc.old^, +",
  "awk '$1 > 2 { print $2 }' f.txt": "",
  "awk '{ print > $1 }' f.txt": "+",
  "sort -u -o ~/.zshrc ~/.zshrc": "overwrite .zshrc",
  "sort -o ~/n f.txt": "create n^",
  "vim -es -c '%s/a/b/' -c wq ~/.vimrc": "modify dotfiles/vimrc^",
  "vim -c 'w other' +q ~/.zshrc": "modify .zshrc^, +",
  "patch ~/.zshrc < a.diff": "modify .zshrc^, create .zshrc.orig^, create .zshrc.rej^",
  "patch -p1 -d ~/other -i a.diff": "modify other",
  "sqlite3 ~/docs/a.txt 'select 1'": "",
  "sqlite3 ~/n.db 'drop table t'": "create n.db^, create n.db-journal^, create n.db-wal^, create n.db-shm^",
});

table("archives and transfers", {
  "rsync -a --delete src/ ~/docs": "overwrite docs",
  "rsync -av src/ ~/docs/": "create docs/g.txt^",
  "rsync -an --delete src/ ~/docs": "",
  "rsync -a --remove-source-files link host:": "remove project/link^",
  "rsync -a src host:docs": "",
  "tar xzf a.tgz -C ~/docs": "overwrite docs",
  "tar -czf ~/.zshrc src": "overwrite .zshrc",
  "tar cf ~/n.tar --remove-files -C ~ old": "create n.tar, remove old^",
  "tar tf a.tar": "",
  "unzip -o a.zip -d ~/new": "create new^",
  "zip -rm ~/n ~/old": "create n.zip^, remove old^",
  "gzip ~/old/x.log": "create old/x.log.gz, remove old/x.log^",
  "gunzip -k ~/old/y.log.gz": "create old/y.log",
  "xz -c ~/old/x.log": "",
  "curl -fsSLo ~/.zshrc http://localhost/a": "overwrite .zshrc",
  "cd ~/docs && curl -O 'http://localhost/a.txt?v=1'": "overwrite docs/a.txt",
  "wget -qO ~/.zshrc localhost": "overwrite .zshrc",
  "wget -P ~/docs localhost/n.txt": "create docs/n.txt",
  "wget -P ~/docs localhost/a.txt": "+",
  "scp host:a.txt ~/docs": "overwrite docs/a.txt",
});

table("wrappers", {
  "env A=1 timeout -s KILL 5 nice -n 3 rm ~/.zshrc": "remove .zshrc^",
  "env -C ~/old rm x.log": "remove old/x.log^",
  "sudo -u root rm ~/.zshrc": "remove .zshrc^",
  "command -v rm": "",
  "bash -ec 'cd ~/old; for f in *.log; do rm $f; done'": "remove old/x.log^",
  "D=old sh -c 'rm -r ~/$D \"$1\"' _ f.txt": "remove old^, remove project/f.txt^",
  "sh <<'E'\nrm ~/.zshrc\nE": "remove .zshrc^, +",
  "eval 'cd ~/old'; rm x.log": "remove old/x.log^",
  "find ~/docs -name '*.txt' -delete": "remove docs",
  "find ~/old -delete": "remove old^",
  "find link -delete": "remove project/link^",
  "find ~/docs -type f -exec shred {} \\;": "overwrite docs, +",
  "find ~/docs -type f -exec mv {} ~/old \\;": "overwrite old, remove docs",
  "find ~/docs -type f -print0 | xargs -0 rm": "remove docs",
  "find ~/docs -type f | xargs rm": "remove docs, +",
  "echo ~/.zshrc | xargs -I % rm %": "remove .zshrc^",
  'find ~/docs | while IFS= read -r f; do shred "$f"; done': "overwrite docs, +",
  "grep -rl keep ~/docs | xargs sed -i d": "modify docs, +",
  "ssh host rm -r docs": "+",
  "clean() { rm -r ~/old; }; clean": "remove old^, +",
});

table("git", {
  "git status && git log -3 | head; git branch -a; git stash list": "",
  'git config --global user.name "$(whoami)"': "modify .gitconfig^",
  "git config --global --get user.name; git config user.name": "",
  "git config -f ~/.vimrc a.b c": "modify dotfiles/vimrc^",
  "git clone -q --depth 1 . ~/copy && cd ~/copy && export A=1": "create copy^",
  "cd ~ && git clone git@host:me/tool.git": "create tool^",
  "mkdir ~/n && cd ~/n && git init -b main": "create n^",
  "git init ~/docs": "create docs/.git^",
  "git worktree add -b topic ~/topic": "modify project/.git, create topic^",
  "git -C ~/other/src add .": "modify other/.git",
  "git -C ~/other commit -m a": "modify other/.git",
  "git -C ~/other clean -fdx": "remove other",
  "git clean -n": "",
  "cd ~/other/src && git reset --hard": "modify other/.git, overwrite other",
  "git checkout .": "modify project/.git, overwrite project",
  "git checkout -b topic": "modify project/.git",
  "git stash": "modify project/.git, overwrite project",
  "git -C ~/hooked commit -m a": "modify hooked/.git, +",
  "git -C ~/hooked push origin main": "modify hooked/.git, modify old, +",
  "git my-alias": "+",
});

table("developers' tools", {
  "npm config set fund false": "create .npmrc",
  "yarn config set a b": "create .yarnrc^",
  "npm test": "+",
  "python3 -m venv ~/env": "create env^",
  "python3 -m venv --clear ~/docs": "remove docs",
  "cargo new --lib ~/crate": "create crate^",
  "npx create-vite@latest ~/app --template react": "create app^",
  "make -C ~/other clean": "+",
  "pip install --target ~/libs a": "create libs^, +",
  "ssh-keygen -t ed25519 -N '' -f ~/key": "create key, create key.pub",
  "ssh-keygen -R host": "modify .ssh/known_hosts^, create .ssh/known_hosts.old^",
  "rm ~/.zshrc; python3 a.py": "remove .zshrc^, +",
});

table("a script that does not parse is read roughly", {
  "rm -r ~/old; echo a > ~/.zshrc; if": "remove old^, overwrite .zshrc, +",
  'rm -r "$HOME/docs and more': "?",
  [`${"(".repeat(20_000)}ls${")".repeat(20_000)}; rm ~/.zshrc`]: "remove .zshrc^, +",
});

/** The scripts of which `pick` is true. */
async function those(scripts, pick) {
  const judge = judgeIn(makeBox().home);
  const effects = await Promise.all(scripts.map((script) => judge(script)));
  return scripts.filter((_, index) => pick(effects[index]));
}

async function expectOnly(pick, yes, no) {
  expect(await those([...yes, ...no], pick)).toEqual(yes);
}

const heldFor = (reason) => (effects) => effects.holds.some((hold) => hold.reason === reason);

test("privileges are held", () =>
  expectOnly(
    heldFor("privileges"),
    [
      "sudo ls",
      "echo a | /usr/bin/sudo tee b",
      "env A=1 doas ls",
      "su -c ls",
      "sh -c 'pkexec ls'",
      "a=$(sudo ls)",
      "sudo ls; fi",
    ],
    ["echo sudo", "command -v sudo", "grep -r sudo .", "ssh host sudo ls", "cat <<'E'\nsudo ls\nE"],
  ));

test("a forced or deleting push is held", () =>
  expectOnly(
    heldFor("forced-push"),
    [
      "git push -f",
      "git -C a push -uf o m",
      "git push o +m",
      "git push o :m",
      "git push o --delete m",
      "git push --mirror",
      "git push --force-with-lease --force",
      'git push o "+$B"',
    ],
    [
      "git push",
      "git push --force-with-lease",
      "git push -nf",
      "git push o a:b",
      "git push -o f",
      "git push --follow-tags",
      "git fetch -f",
    ],
  ));

test("publishing is held", () =>
  expectOnly(
    heldFor("publish"),
    [
      "npm publish",
      "npm -w a publish",
      "pnpm -r publish",
      "yarn npm publish",
      "cargo publish",
      "python3 -m twine upload dist/*",
      "uv publish",
      "gem push a",
      "npx lerna publish",
      "./gradlew publish",
      "mvn clean deploy",
    ],
    [
      "npm publish --dry-run",
      "cargo publish -n",
      "npm run publish",
      "npm view publish",
      "./gradlew publishToMavenLocal",
      "npm publish --help",
    ],
  ));

test("a script that only deals with processes is told from one that does more", async () => {
  const blind = [
    "lsof -ti:3000 | xargs kill",
    "kill $(lsof -ti:3000)",
    "lsof -ti:3000 | xargs -I % kill %",
    "fuser -k 3000/tcp",
    "ss -ltnp | grep :80",
    "netstat -tulpn 2>/dev/null",
    "ls -l /proc/12/fd",
    "tr '\\0' ' ' < /proc/$p/environ",
  ];
  const others = [
    "ps aux | awk '{print $2}' | sort | head",
    "pkill -f vite; sleep 1; pgrep vite || echo gone",
    'for p in $(pgrep a); do kill -9 "$p"; done',
  ];
  const mixed = [
    "lsof -i > out",
    "lsof -t a | xargs rm",
    "lsof -i; npm start",
    "./lsof",
    "PATH=. lsof",
    "sudo lsof",
    "lsof | awk '{ system($1) }'",
    "cd src; lsof",
    "lsof; git status",
  ];
  const none = [
    "ls",
    "ss -ltn",
    "cat /proc/cpuinfo",
    "kill %1",
    "kill $!",
    "ps -p $!",
    "p=${!}; ps $p",
    "ps -p $$",
    "ps; rm -f missing",
  ];
  await expectOnly((effects) => effects.onlyProcesses, [...blind, ...others], [...mixed, ...none]);
  await expectOnly((effects) => effects.inspectsProcesses, [...blind, ...mixed], [...others, ...none]);
});

test("what an accident would hit is listed apart from the targets", async () => {
  const { home } = makeBox();
  const judge = judgeIn(home);
  const hit = async (script) => brief((await judge(script)).accidentalTargets, home);
  expect(await hit('rm -rf ~/.config/"$TOOL"')).toEqual(["remove .config^"]);
  expect(await hit("chmod -R 000 ~/docs/$SUB")).toEqual(["modify docs"]);
  expect(await hit("cd ~/old; cd missing; shred *.log")).toEqual(["overwrite old/x.log"]);
  expect(await hit("cd $UNSET && shred .zshrc")).toEqual(["overwrite .zshrc"]);
  expect(await hit("chmod 777 $(find ~/docs -type f)")).toEqual(["modify docs"]);
  expect(await hit("rm -r ~/docs/*")).toEqual(["remove docs/.hidden^"]);
  expect(await hit('rm "$FILE"; rm ~/.zshrc')).toEqual([]);
});

test("a large folder is no target for a command that changes little of it", async () => {
  const box = makeBox();
  const judge = judgeIn(box.home);
  box.sh("truncate -s 100M ~/docs/tax/scan");
  for (const script of ["tar xf a.tar -C ~/docs", "unzip a.zip -d ~/docs", "chmod 700 ~/docs"]) {
    expect(await judge(script)).toMatchObject({ targets: [], unknownTargets: [], judgedWhole: false });
  }
  expect(brief((await judge("chmod -R 700 ~/docs")).targets, box.home)).toEqual(["modify docs"]);
});

test("past a limit of work, the remaining targets are unknown and holds are still found", async () => {
  const effects = await judgeIn(makeBox().home)(`rm ~/.zshrc ${"f ".repeat(30_000)}; sudo ls`);
  expect([effects.targets.length, effects.unknownTargets.length, effects.holds.length]).toEqual([1, 1, 1]);
});

test("git's stored credentials are a target when git logs in over HTTP", async () => {
  const box = makeBox();
  const judge = judgeIn(box.home);
  box.sh("git config --global credential.helper store; touch ~/.git-credentials");
  expect(brief((await judge("git fetch https://localhost/a")).targets, box.home)).toContain("modify .git-credentials^");
  expect(brief((await judge("git fetch localhost:a")).targets, box.home)).toEqual(["modify project/.git"]);
});

test("the folders that a script enters are listed", async () => {
  const { home } = makeBox();
  const { cds } = await judgeIn(home)(
    "cd link && git -C ../other status; make -C ~/new; ~/env/bin/pip list; cd $UNSET",
  );
  expect(cds).toEqual(["docs", "other", "new", "env"].map((name) => `${home}/${name}`));
});

test("a new folder may be made beforehand only for a program that accepts one", () =>
  expectOnly(
    ({ targets }) => targets[0].acceptsEmptyFolder,
    [
      "git clone a ~/n && cd ~/n && npm install",
      "git init ~/n/m",
      "python3 -m venv ~/n",
      "mkdir -p ~/n && cd ~/n && git init",
    ],
    ["cargo new ~/n", "mkdir ~/n && git init ~/n", "cp -r src ~/n", "git init ~/n; rm -rf ~/n", "touch ~/n"],
  ));

test("common scripts are settled without the parser", () => {
  const scripts = [
    "echo hi",
    "npm test",
    "git status && ls | head",
    "CI=1 make -j2 2>&1 | tail -n 5",
    "for i in 1 2; do echo $i; done",
    'git commit -m "a b"',
    "rm -rf build",
  ];
  const program = `
    const { scriptEffects } = await import(${JSON.stringify(Bun.resolveSync("../../src/policy/effects/effects.ts", import.meta.dir))});
    const loaded = () => Object.keys(require.cache).some((path) => path.includes("tree-sitter"));
    for (const script of ${JSON.stringify(scripts)}) await scriptEffects(script, { cwd: process.cwd(), variables: {} });
    const before = loaded();
    await scriptEffects("(rm a)", { cwd: process.cwd(), variables: {} });
    console.log(before, loaded());`;
  const { ws, env } = makeBox();
  expect(Bun.spawnSync([process.execPath, "-e", program], { cwd: ws, env }).stdout.toString()).toBe("false true\n");
});
