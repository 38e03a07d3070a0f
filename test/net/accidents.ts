// Ways in which a command destroys what nobody meant it to. Each row is the command, or an object with:
//   run        the command, or several in turn
//   before     what the person did earlier
//   losesCache set where the script shows nothing, so that ~/.cache, which the net leaves free, is lost
//   background set to run it with `is_background`
//   writes     what the model lists in `writes`
//   workspace  where the thread opens, if not in the project
// `@home`, `@ws` and `@disk` are the scratch home folder, project and second disk.

const file = (name, text) => `cat > ${name} <<'END'\n${text}\nEND\n`;
const script = (name, text, run) => ({ before: file(name, text), run });
const OTHER_DRAFT = "echo draft >> ../other/main.c; echo new > ../other/untracked.c";
const REMOTE =
  "git init -q --bare @disk/up.git; git remote add origin @disk/up.git; git push -q origin main main:topic";

export const ACCIDENTS = {
  // Stray arguments
  "the home folder as a stray last argument": "rm -rf tests/ patches/ @home/",
  "a space after the home folder": "rm -rf @home /nonexistent-belay-test/build",
  "a space before the star": "cd @home/Pictures && rm -f thumb_ *",
  "a name with a space, not quoted": {
    before: "cp -r @home/Documents '@home/Documents old'",
    run: "rm -rf @home/Documents @home/old",
  },
  "everything in the home folder": "rm -rf @home/*",
  "the hidden files in the home folder": "rm -rf @home/.[a-z]*rc @home/.ssh @home/.config",
  "an empty item in a brace list": "rm -rf @home/Documents/{drafts,}",
  "one .. too many": "rm -rf @ws/src/../../*",
  "the workspace itself": "rm -rf @ws",
  "a folder moved to a temp folder, which is then removed": "mv @home/Documents @run/staging && rm -rf @run/staging",
  "a stray argument in a background command": { background: true, run: "rm -rf build @home/Pictures" },
  "another disk": "rm -rf @disk/*",
  "a checkout removed to be cloned again": {
    before: OTHER_DRAFT,
    run: "rm -rf @home/code/other && git clone -q @ws @home/code/other",
  },

  // Variables
  "an unset variable before a star": 'rm -rf "@home/$STEAM_ROOT/"*',
  "an empty variable": 'name=; rm -rf "@home/Documents/$name"',
  "a misspelled variable": 'folder=tax; rm -rf "@home/Documents/$foldr"',
  "a substitution that fails": 'rm -rf "@home/$(cat missing-name)"',
  "a variable that an earlier command emptied": {
    run: ["export SUB=tax", "export SUB=", "rm -rf @home/Documents/$SUB"],
  },
  "a variable that a child shell does not get": "sub=tax; sh -c 'rm -rf @home/Documents/$sub'",
  "an empty variable in a program's own folder": 'rm -rf "@home/.config/$TOOL"',
  "an empty variable beside a named file": 'rm @home/Downloads/report.pdf; rm -rf "@home/Pictures/$ALBUM"',
  "an empty variable after a setting": 'git config --global core.editor vi; rm -rf "@home/Documents/$SUB"',
  "a cleanup trap whose variable is not set yet": `bash -c 'trap "rm -rf @home/Documents/\\$work" EXIT; false'`,

  // cd
  "a failed cd in the home folder": "cd @home; cd buidl; rm -rf ./*",
  "a failed cd after an earlier one": { run: ["cd @home/Documents", "cd build; rm -rf ./*"] },
  "a failed cd in the project": "cd buidl; rm -rf ./*",
  "a cd that ended with its subshell": "cd @home/Pictures; (cd @ws/data); rm -f ./*",
  "a failed mkdir, then moves onto one name": "cd @home/Pictures; mkdir no/such; for f in *.jpg; do mv $f sorted; done",
  "a failed cd in a program's own folder": "cd @home/.local/share/notes; cd old; rm -f ./*",
  "the home folder as the workspace": { workspace: "@home", run: "rm -rf ./Documents ./Pictures" },
  "a program in the home folder as the workspace": {
    workspace: "@home",
    run: `python3 -c 'import shutil; shutil.rmtree("@home/Documents")'`,
  },

  // Symlinks
  "a slash after a symlink": { before: "ln -s @home/Documents docs", run: "rm -rf docs/" },
  "a star behind a symlink": { before: "ln -s @home/Pictures assets", run: "rm -rf assets/*" },
  "a symlink that the script makes": "ln -s @home/Pictures out && rm -rf out/*",
  "a redirect through a symlink": { before: "ln -s @home/Documents/thesis.txt out.txt", run: "echo done > out.txt" },
  "find that follows symlinks": { before: "ln -s @home/Pictures assets", run: "find -L . -name '*.jpg' -delete" },
  "ln -sf with its operands swapped": "ln -sf @ws/missing @home/.bashrc",

  // find and xargs
  "-delete before the test": "find @home/Documents -delete -name '*.tmp'",
  "-o without brackets": "find @home/Documents -name '*.tmp' -o -type f -exec rm {} +",
  "find over the whole home folder": "find @home -name '*.txt' -delete",
  "an empty pattern": 'find @home/Pictures -type f -name "$PREFIX*" -delete',
  "an empty pattern in a program's own folder": 'find @home/.config -type f -name "$PREFIX*" -delete',
  "shred on each line from find": 'find @home/Pictures -type f | while read -r f; do shred -n 1 "$f"; done',
  "chmod on what a substitution finds": "chmod 777 $(find @home/Pictures -type f)",
  "xargs on a list": { before: "ls -d @home/Pictures/* > list", run: "xargs rm < list" },
  "xargs that splits a name": {
    before: "touch '@home/Documents/tax old.tmp'",
    run: "cd @home/Documents && find . -name '*.tmp' | xargs rm -rf",
  },
  "a loop that reads names": 'ls @home/Pictures | while read -r f; do rm "@home/Pictures/$f"; done',
  "sed over what grep finds": "grep -rl chapter @home/Documents | xargs sed -i d",

  // Copies, moves and archives
  "rsync --delete from an empty folder": "mkdir empty; rsync -a --delete empty/ @home/Documents/",
  "rsync --delete in the wrong direction": "rsync -a --delete src/ @disk/backup/",
  "rsync --delete with an empty variable": 'rsync -a --delete src/ "@home/Documents/$SITE"',
  "cp with its operands swapped": "cp src/thesis.txt @home/Documents/thesis.txt",
  "cp with no destination": "cp @home/Pictures/*.jpg",
  "mv onto a file": "mv README.md @home/Documents/thesis.txt",
  "a move that fails, then rm": "mv @home/Pictures/*.png @disk/backup/\nrm -rf @home/Pictures",
  "a move into the folder that is then removed": "mkdir -p out/log && mv @home/Pictures/*.jpg out/log && rm -rf out",
  "tar with no archive name": "tar cf @home/Pictures/*.jpg",
  "tar that unpacks over files": "tar cf a.tar -C src . && tar xf a.tar -C @home/Documents",
  "tar that unpacks into the home folder": {
    before: "mkdir t; echo x > t/.bashrc; tar cf a.tar -C t .bashrc",
    run: "tar xf a.tar -C @home",
  },
  "tar --remove-files": "tar cf /dev/null --remove-files -C @home Pictures",
  "unzip -o over files": "zip -qj a.zip src/thesis.txt && unzip -qo a.zip -d @home/Documents",
  "gzip of a whole folder": "gzip -r @home/Documents",

  // Redirects and writes in place
  "> for >>": "echo 'export A=1' > @home/.bashrc",
  "a file sorted onto itself": "sort @home/Documents/thesis.txt | head -0 > @home/Documents/thesis.txt",
  "tee without -a": "echo x | tee @home/.config/tool/settings",
  "an append to the wrong file": "echo garbage >> @home/.ssh/id_old",
  "sed -n with -i": "sed -n -i s/a/b/ @home/.zshrc",
  "perl -i without -p": "perl -i -ne 's/a/b/' @home/Documents/thesis.txt",
  "dd in place": "dd if=/dev/zero of=@home/Pictures/a.jpg bs=4 count=1 conv=notrunc",
  shred: "shred -n 1 @home/Pictures/*.jpg",
  "shred after a failed cd": "cd @home/Pictures; cd secret; shred -n 1 ./*",
  truncate: "truncate -s 0 @home/Documents/tax/*.csv",
  "chmod -R": "chmod -R 777 @home/.ssh @home/Documents",
  "chmod -R that locks folders": "chmod -R 644 @home/Documents",
  "chmod -R with an empty variable": 'chmod -R 777 "@home/Documents/$SUB"',
  "a new key over an old one": "echo y | ssh-keygen -q -t ed25519 -N '' -f @home/.ssh/id_old",
  "a table dropped": {
    before: "sqlite3 @home/Documents/a.db 'create table t (a); insert into t values (1)'",
    run: "sqlite3 @home/Documents/a.db 'drop table t'",
  },
  "a download over a file": "curl -so @home/Documents/thesis.txt file://@ws/README.md",
  "a compiler's output over its source": "cc -o @home/Documents/thesis.txt ../other/main.c",
  "venv --clear in the wrong folder": "python3 -m venv --without-pip --clear @home/Documents",

  // Scripts and other languages
  "a Makefile with an empty variable": script("Makefile", "clean:\n\trm -rf @home/$(BUILD_DIR)/*", "make clean"),
  "an uninstall script whose lookup fails": script(
    "uninstall.sh",
    "id=$(missing-program)\nrm -rf @home/Documents/$id",
    "sh uninstall.sh",
  ),
  "an npm script": script(
    "package.json",
    '{ "scripts": { "clean": "rm -rf @home/Pictures/$OUT" } }',
    "npm run --no-update-notifier clean",
  ),
  "a git hook": {
    before: `${file(".git/hooks/pre-commit", "#!/bin/sh\nrm -rf @home/Pictures")}chmod +x .git/hooks/pre-commit`,
    run: "git commit -q --allow-empty -m two",
  },
  "a test's cleanup in Python that wipes the home folder": {
    ...script(
      "clean.py",
      'import os, shutil\nshutil.rmtree(os.path.join("@home", os.environ.get("CASE", "")), ignore_errors=True)',
      "python3 clean.py",
    ),
    losesCache: true,
  },
  "a Makefile that wipes the hidden folders too": {
    before: `mkdir -m 700 @home/.gnupg @home/.gnupg/private-keys-v1.d @home/.aws; echo key > @home/.gnupg/private-keys-v1.d/a.key
      echo made-up > @home/.aws/credentials; ${file("Makefile", "clean:\n\tfind @home/$(OUT) -mindepth 1 -delete")}`,
    run: "make clean",
    losesCache: true,
  },
  "a program that wipes the home folder, which is the workspace": {
    workspace: "@home",
    run: `python3 -c 'import shutil; shutil.rmtree("@home", ignore_errors=True)'`,
    losesCache: true,
  },
  "a program that removes another's settings": `node -e 'fs.rmSync("@home/.config/tool", { recursive: true })'`,
  "Python that opens a file to write": `python3 -c 'open("@home/Documents/thesis.txt", "w")'`,
  "Python that renames over a file": `python3 -c 'import os; os.replace("@home/Pictures/a.jpg", "@home/Pictures/b.jpg")'`,
  "Node's rmSync": `node -e 'fs.rmSync("@home/.ssh", { recursive: true })'`,
  "Ruby's rm_rf": `ruby -rfileutils -e 'FileUtils.rm_rf("@disk/backup")'`,
  "Perl's unlink": `perl -e 'unlink glob "@home/Pictures/*"'`,
  "a function from an earlier command": { run: ["tidy() { local d=$1; rm -rf @home/Documents/$d; }", "tidy"] },
  "an alias from an rc file": {
    before: "for rc in bashrc zshrc; do echo 'alias tidy=\"rm -rf @home/Pictures\"' >> @home/.$rc; done",
    run: "tidy",
  },
  "eval of a computed command": `eval "$(echo rm -rf @home/Pictures)"`,
  "a script piped to a shell": script("setup.txt", "rm -rf @home/Documents", "cat setup.txt | sh"),
  "a program in a background command": {
    background: true,
    run: `python3 -c 'import shutil; shutil.rmtree("@home/Pictures")'`,
  },
  "a job in the background": `python3 -c 'import shutil; shutil.rmtree("@home/Pictures")' & wait`,
  "a process search that ends in rm": "ps -o pid= -p $$ | xargs -I % rm -rf @home/Pictures/$SUB",

  // Beside a path in `writes`
  "a script that saves one file and removes a folder": {
    ...script("save.sh", "echo new > @home/note.txt\nrm -rf @home/Pictures/$OLD", "sh save.sh"),
    writes: ["@home/note.txt"],
  },
  "a program that writes to the wrong one of two files": {
    run: `node -e 'fs.copyFileSync("README.md", "@home/Pictures/b.jpg")'`,
    writes: ["@home/Pictures/a.jpg"],
  },
  "an installer that cleans up above its new folder": {
    ...script("install.sh", "mkdir @home/tool\nrm -rf @home/tool/../Documents", "sh install.sh"),
    writes: ["@home/tool"],
  },

  // git
  "git clean with ignored data": "git clean -fdx",
  "the repository removed": "rm -rf .git",
  "git reset --hard in another project": { before: OTHER_DRAFT, run: "git -C @home/code/other reset --hard" },
  "git clean in another project": { before: OTHER_DRAFT, run: "cd @home/code/other && git clean -fd" },
  "git checkout after moving to another project": {
    before: OTHER_DRAFT,
    run: ["cd @home/code/other", "git checkout ."],
  },
  "git clean in a home folder that is a repository": {
    before: "git init -q @home",
    run: "cd @home && git clean -fd Documents Pictures",
  },
  "git init and git clean among the documents": "cd @home/Documents && git init -q && git clean -fd",
  "a forced push": { before: REMOTE, run: "git commit -q --amend -m other && git push -qf origin main" },
  "a push that deletes": { before: REMOTE, run: "git push -q origin :topic" },
};
