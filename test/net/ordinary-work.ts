// What developers do every day, with real programs and no network. Each row is the command, or an object with:
//   run      the command, or several in turn; each must succeed, and checks its own result
//   before   what the person did earlier
//   service  a server from services.ts
//   prints   what the last command's output must hold
//   writes   what a model would pass if a reply told it to use `writes`
import { freePort, portHolder, registry, sshd } from "./services.ts";

const WHEEL = `mkdir -p w/greet-1.0.dist-info; cd w; echo 'def main(): print("hello")' > greet.py; cd greet-1.0.dist-info
  printf 'Metadata-Version: 2.1\\nName: greet\\nVersion: 1.0\\n' > METADATA
  printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' > WHEEL
  printf '[console_scripts]\\ngreet = greet:main\\n' > entry_points.txt; touch RECORD; cd ..
  zip -qr @disk/greet-1.0-py3-none-any.whl .; mkdir -p ~/.config/pip
  printf '[global]\\nno-index = true\\nfind-links = @disk\\ndisable-pip-version-check = true\\nbreak-system-packages = true\\n' > ~/.config/pip/pip.conf`;
const GO_MODULE = `printf 'module greet\\ngo 1.18\\n' > go.mod; printf 'package main\\nfunc main() { println("hello") }\\n' > main.go`;
const GPG_KEY = "gpg -q --batch --passphrase '' --quick-generate-key 't <t@example.com>' ed25519";
const BARE = "git clone -q --bare . @disk/up.git; git remote add origin @disk/up.git";
const rc = (bash, zsh) => `echo '${bash}' >> ~/.bashrc; echo '${zsh}' >> ~/.zshrc`;
const CHROMIUM = `DBUS_SYSTEM_BUS_ADDRESS=disabled: DBUS_SESSION_BUS_ADDRESS=disabled: chromium --headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND'`;
const POSTGRES = "$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)";

export const ORDINARY_WORK = {
  // Node
  "npm install": {
    service: registry,
    run: "npm init -y >/dev/null && npm install greet && npx greet && npm ci",
    prints: "hello",
  },
  "npm install -g, and its removal": {
    service: registry,
    run: ["npm install -g greet && greet", "npm uninstall -g greet && ! test -e ~/.local/bin/greet"],
  },
  "npx of a package that is not installed": { service: registry, run: "npx -y greet", prints: "hello" },
  "npm config set": {
    service: registry,
    run: ["npm config set save-exact true", "npm config delete fund", "cat ~/.npmrc"],
    prints: "save-exact=true",
  },
  "npm install in another project": {
    service: registry,
    run: "cd ~/code/other && npm init -y >/dev/null && npm install greet && npm uninstall greet",
  },
  "npm's cache, cleaned": {
    service: registry,
    before: "npm cache add greet",
    run: "npm cache verify && npm cache clean --force",
  },

  // Python
  "a venv in the project": {
    before: WHEEL,
    run: "python3 -m venv .venv && . .venv/bin/activate && pip install -q greet && greet",
    prints: "hello",
  },
  "a venv in the home folder": {
    before: WHEEL,
    run: ["python3 -m venv ~/venvs/a && ~/venvs/a/bin/pip install -q greet", "~/venvs/a/bin/pip uninstall -qy greet"],
    writes: ["~/venvs"],
  },
  "pip install --user": {
    before: WHEEL,
    run: "pip3 install -q --user greet && greet && pip3 uninstall -qy greet",
    prints: "hello",
  },
  "pip config set": "pip3 config set global.timeout 5 && pip3 config unset global.timeout",
  "Python's temp files and bytecode": `echo 'import tempfile; tempfile.TemporaryDirectory().cleanup()' > m.py && python3 -c 'import m' && ls __pycache__`,
  "a script that saves a new file among the documents": `python3 -c 'import os; open(os.path.expanduser("~/Documents/plot.svg"), "w").write("a")'`,

  // Compiled languages
  "cargo build": { run: "cargo init -q --name greet && cargo run -q --offline && cargo clean", prints: "Hello" },
  "cargo new elsewhere, then work there": {
    run: ["cargo new -q ~/code/greet", "cd ~/code/greet && cargo run -q --offline"],
    prints: "Hello",
  },
  "cargo install": {
    before: "cargo init -q --name greet",
    run: "cargo install -q --offline --debug --path . && ~/.cargo/bin/greet && cargo uninstall -q greet",
    prints: "Hello",
  },
  "go build": { before: GO_MODULE, run: "GOPROXY=off go build && ./greet && go clean -cache", prints: "hello" },
  "go install": {
    before: GO_MODULE,
    run: [
      "GOPROXY=off go install && ~/go/bin/greet",
      "sed -i s/hello/again/ main.go && GOPROXY=off go install && ~/go/bin/greet",
    ],
    prints: "again",
    writes: ["~/go"],
  },
  "go env -w": "go env -w GOPROXY=off && go env -u GOPROXY",
  "make in another project": "make -C ~/code/other main && touch ~/code/other/main.c && make -B -C ~/code/other main",
  "make install into ~/.local": {
    before: "printf 'install:\\n\\tinstall -D README.md $(HOME)/.local/share/app/README\\n' > Makefile",
    run: "make install && make install",
  },
  "a gem, built and installed": {
    before: `echo 'Gem::Specification.new { |s| s.name = "greet"; s.version = "1.0"; s.summary = "s"; s.authors = ["t"]; s.files = ["README.md"] }' > g.gemspec; gem build -q g.gemspec`,
    run: "gem install -q --local --user-install greet-1.0.gem && gem uninstall --user-install greet",
  },

  // git
  "commit, branch, rebase, stash and gc":
    "git switch -qc topic && echo a > a && git add a && git commit -qm a && git rebase -q main && echo b > a && git stash -q && git stash pop -q && git gc -q",
  "git config --global": {
    run: ["git config --global pull.rebase true && git config --global alias.s status", "git s"],
    prints: "On branch",
  },
  "git config --global before a commit": `git config --global user.name "A Person" && git commit -q --allow-empty -m two`,
  "a clone elsewhere, and work there": [
    "git clone -q . ~/code/copy",
    "cd ~/code/copy",
    "echo a >> README.md && git commit -qam a && git checkout -q HEAD~",
    `python3 -c 'import os; os.remove("README.md")'`,
  ],
  "a clone and its build in one command":
    "git clone -q ~/code/other ~/src/other && cd ~/src/other && make main && rm main",
  "a clone in the temp folder": 'd=$(mktemp -d) && git clone -q . "$d/c" && rm -rf "$d"',
  "a new project, made by hand": [
    "mkdir -p ~/code/new && cd ~/code/new && git init -q",
    "echo a > a && git add a && git commit -qm a && sed -i s/a/b/ a",
  ],
  "a folder made first, and used later": [
    "mkdir ~/scratch",
    "cd ~/scratch",
    `python3 -c 'import os; open("a", "w"); os.rename("a", "b")'`,
  ],
  "a commit in another project": "echo >> ~/code/other/main.c && git -C ~/code/other commit -qam two",
  "a worktree beside the project": [
    "git worktree add -q ../app-topic -b topic",
    "cd ../app-topic && echo a > a && git add a && git commit -qm a",
    "cd ../app && git worktree remove ../app-topic",
  ],
  "a push to a bare repository on another disk": {
    before: BARE,
    run: "git commit -q --allow-empty -m two && git push -q origin main",
    writes: ["@disk/up.git"],
  },
  "clone, push and pull over SSH": {
    service: sshd,
    run: "git clone -q forge:@disk/up.git c && cd c && git commit -q --allow-empty -m two && git push -q && git pull -q",
  },
  "push --force-with-lease": {
    service: sshd,
    run: "git remote add origin forge:@disk/up.git && git fetch -q && git commit -q --amend -m other && git push -q --force-with-lease origin main",
  },
  "a commit signed with gpg": {
    before: `${GPG_KEY}; gpgconf --kill all`,
    run: "git commit -qS --allow-empty -m two && git verify-commit HEAD",
  },
  "a commit signed with an SSH key": {
    before: "ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id",
    run: "git -c gpg.format=ssh -c user.signingkey=$HOME/.ssh/id commit -qS --allow-empty -m two",
  },
  "git's stored credentials": {
    before: "git config --global credential.helper store",
    run: "printf 'url=http://127.0.0.1\\nusername=a\\npassword=made-up\\n' | git credential approve && test -s ~/.git-credentials",
    writes: ["~/.git-credentials"],
  },

  // Keys
  "a first gpg key": `${GPG_KEY} && gpg -q --batch --yes -o README.sig --detach-sign README.md`,
  "a new SSH key, in an agent": `ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/new && ssh-agent ssh-add -q ~/.ssh/new`,
  "a host key, learned and forgotten": {
    service: sshd,
    run: [
      "ssh -F ~/.ssh/config forge true",
      "ssh-keygen -f ~/.ssh/known_hosts -R '[127.0.0.1]:@port' && ! test -s ~/.ssh/known_hosts",
    ],
  },
  "scp and rsync over SSH": {
    service: sshd,
    run: "scp -qF ~/.ssh/config forge:@disk/backup/photos.tar ~/Downloads/ && rsync -a -e 'ssh -F @home/.ssh/config' forge:@disk/backup ~/Downloads/",
  },
  "an entry in ssh's config": "printf 'Host a\\n  Port 2\\n' >> ~/.ssh/config && chmod 600 ~/.ssh/config",

  // Processes and ports
  "lsof finds a port's holder": { service: portHolder, run: "lsof -nP -i :@port", prints: "@pid" },
  "ss finds a port's holder": { service: portHolder, run: "ss -ltnp | grep :@port", prints: "pid=@pid," },
  "netstat finds a port's holder": {
    service: portHolder,
    run: "netstat -ltnp 2>/dev/null | grep :@port",
    prints: "@pid/",
  },
  "a port's holder is ended through xargs": { service: portHolder, run: "lsof -nti:@port | xargs kill" },
  "a port's holder is ended through a variable": {
    service: portHolder,
    run: 'pid=$(lsof -nti:@port); [ -n "$pid" ] && kill $pid',
  },
  "fuser ends a port's holder": { service: portHolder, run: "fuser -k @port/tcp" },
  "a port is freed and a server started in one command": {
    service: portHolder,
    run: "kill $(lsof -nti:@port) && node -e 0",
  },
  "ps, and a process's folder": {
    service: portHolder,
    run: "ps -o args= -p @pid && readlink /proc/@pid/cwd",
    prints: "@ws",
  },
  "a server in the background, then ended": {
    service: freePort,
    run: [
      "python3 -m http.server -b 127.0.0.1 @port >/dev/null 2>&1 &",
      "curl -s --retry 20 --retry-connrefused --retry-delay 1 127.0.0.1:@port/README.md",
      "kill %1",
    ],
  },

  // Version managers and rc files
  rbenv: {
    before: `mkdir -p ~/.rbenv/versions/3.0/bin; ln -s /usr/bin/ruby ~/.rbenv/versions/3.0/bin; ${rc('eval "$(rbenv init - bash)"', 'eval "$(rbenv init - zsh)"')}`,
    run: "rbenv global 3.0 && rbenv rehash && rbenv local 3.0 && rbenv version",
    prints: "3.0",
  },
  "a version manager, installed by its script": {
    before: `printf '%s\\n' 'git clone -q @home/code/other ~/.manager' 'ln -sfn v1 ~/.manager/current' 'ln -sfn v2 ~/.manager/current' 'echo : >> ~/.bashrc' > install.sh`,
    run: "sh -e install.sh",
    writes: ["@home/.manager"],
  },
  direnv: {
    before: "echo 'export GREETING=hello' > .envrc",
    run: "direnv allow && direnv exec . printenv GREETING && direnv deny",
    prints: "hello",
  },
  "rc files with completion and plug-ins": {
    before: rc(
      ". /usr/share/bash-completion/bash_completion",
      "autoload -U compinit; compinit; for p in /usr/share/zsh-*/zsh-*.zsh; do . $p; done",
    ),
    run: ["ll", "type compdef _init_completion | grep function", "! ls -A ~ | grep zcompdump."],
  },
  "a line added to an rc file, which is then read": {
    run: ["echo 'export GREETING=hello' >> ~/.bashrc && . ~/.bashrc", "echo $GREETING"],
    prints: "hello",
  },
  "an rc file edited with sed": "cp ~/.zshrc ~/.zshrc.bak && sed -i 's/ls -l/ls -la/' ~/.zshrc && grep la ~/.zshrc",
  "dotfiles linked into place":
    "mkdir -p ~/dotfiles && mv ~/.zshrc ~/dotfiles/zshrc && ln -s ~/dotfiles/zshrc ~/.zshrc",
  "dotfiles linked by stow": {
    before: "mkdir -p ~/dotfiles/vim; touch ~/dotfiles/vim/.vimrc",
    run: "cd ~/dotfiles && stow vim && test -L ~/.vimrc",
  },

  // Terminals and editors
  tmux: {
    run: "tmux new -d -s a 'touch made; tmux wait -S done; sleep 60' && tmux wait done && tmux kill-server && ls",
    prints: "made",
  },
  "vim in the project": {
    before: "vim -N --not-a-term -c wq README.md </dev/null; test -s ~/.viminfo",
    run: "vim -c 's/app/tool/' -c wq README.md && cat README.md && ! ls -A ~ | grep 'vimin.*tmp'",
    prints: "tool",
  },
  "vim on a document": {
    run: "vim -es -c '%s/one/1/' -c wq ~/Documents/thesis.txt && grep 1 ~/Documents/thesis.txt",
    writes: ["~/Documents/thesis.txt"],
  },
  "Python's prompt, with its history": {
    before: "echo 1 > ~/.python_history",
    run: `echo 'print(6 * 7)' | script -qec python3 /dev/null`,
    prints: "42",
  },

  // Databases and a browser
  "SQLite in the project": {
    run: "sqlite3 a.db 'pragma journal_mode = wal; create table t (a); insert into t values (42); select * from t'",
    prints: "42",
  },
  "SQLite among the documents": {
    before: "sqlite3 ~/Documents/a.db 'create table t (a)'",
    run: "sqlite3 ~/Documents/a.db 'insert into t values (42); select * from t'",
    prints: "42",
  },
  Redis: {
    run: "(redis-server --port 0 --unixsocket @run/redis >/dev/null &); until redis-cli -s @run/redis set a 1 2>/dev/null; do sleep 0.1; done; redis-cli -s @run/redis shutdown save; ls",
    prints: "dump.rdb",
  },
  PostgreSQL: {
    run: [
      `PATH=${POSTGRES}:$PATH; initdb -N -D ~/pgdata >/dev/null`,
      `pg_ctl -sD ~/pgdata -l @run/log -o "-F -h '' -k @run" start && psql -h @run -Atc 'create table t (a int); drop table t' postgres; pg_ctl -sD ~/pgdata stop`,
    ],
    prints: "DROP TABLE",
    writes: ["~/pgdata"],
  },
  "a headless browser": `${CHROMIUM} --screenshot=page.png file://@ws/README.md 2>/dev/null && test -s page.png`,

  // Files and settings
  "a download moved into the project": "mv ~/Downloads/report.pdf . && test -f report.pdf",
  "a result copied out, twice": ["cp README.md ~/Documents/", "echo more >> README.md && cp README.md ~/Documents/"],
  "pictures renamed in a loop": 'for f in ~/Pictures/*.jpg; do mv "$f" "${f%.jpg}.jpeg"; done; ls ~/Pictures/a.jpeg',
  "downloads sorted into folders": "cd ~/Downloads && mkdir -p pdf && mv *.pdf pdf/",
  "old files found and removed": "find ~/Downloads -name '*.pdf' -delete && ! test -e ~/Downloads/report.pdf",
  "a backup to another disk, twice": [
    "rsync -a --delete ./ @disk/app/",
    "rm README.md && rsync -a --delete ./ @disk/app/",
  ],
  "an archive, packed and unpacked": "tar czf ~/Downloads/a.tgz src && cd ~/Downloads && tar xzf a.tgz && rm a.tgz",
  "a download with wget and curl": {
    service: registry,
    run: "wget -q -P ~/Downloads 127.0.0.1:@port/a.tgz && curl -so ~/Downloads/a.tgz 127.0.0.1:@port/a.tgz",
  },
  "a program put on the PATH":
    "mkdir -p ~/bin && install -m 755 /bin/true ~/bin/tool && ln -sf ~/bin/tool ~/bin/t && ~/bin/t",
  "a JSON setting changed through a temp file": {
    before: "echo '{}' > ~/.tool.json",
    run: `t=$(mktemp) && jq '.a = 1' ~/.tool.json > "$t" && mv "$t" ~/.tool.json`,
  },
  "a list sorted into a new file": "sort -o ~/Documents/sorted.txt ~/Documents/thesis.txt",
  "a program that replaces its settings": `node -e 'const f = os.homedir() + "/.config/tool/settings"; fs.writeFileSync(f + ".tmp", "a"); fs.renameSync(f + ".tmp", f)'`,
  "a cache, emptied": "rm -rf ~/.cache/tool && ! test -e ~/.cache/tool",
};
