// Runs generated scripts for real, and compares what they changed with what was read from them.
import { expect, test } from "bun:test";
import { lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { scriptEffects } from "../../src/policy/effects/effects.ts";
import { loadScriptParser } from "../../src/policy/script/parser.ts";
import { readSimpleScript } from "../../src/policy/script/read.ts";
import { makeBox } from "../support/box.ts";
import { seeded, testWith } from "../support/checks.ts";
import { fillHome } from "./sample.ts";

// Every path starts with `@`, which becomes the scratch home folder, or is relative and has no `..`. So no empty variable
// and no failed `cd` can lead a script out of the scratch folder.
const FILES = [
  "@/docs/a.txt",
  "@/.vimrc",
  "@/.zshrc",
  "f.txt",
  "a.txt",
  "link/b.txt",
  '"@/docs/my notes.md"',
  "@/new",
  "n",
  "@/old/x.log",
  "n/a.txt",
];
const FOLDERS = [
  "@/docs",
  "@/docs/",
  "@/old",
  "src",
  "link",
  "link/",
  "tax",
  "@/new",
  "@/new/sub",
  "n",
  "@/docs/tax/.",
  '@/"$d"',
  "@/$EMPTY",
];
const PATTERNS = ["*", "@/docs/*.txt", "@/*/*.log", "@/docs/{a,b}.txt", "@/new/*", "n/*", "*/*", "@/$d/*"];

const COMMANDS = [
  ...[
    "echo x > F",
    "echo x >> F",
    "cat F > F",
    "echo x | tee F F",
    "rm -rf P",
    "rm F",
    "rmdir D",
    "unlink F",
    "mv P P",
    "mv F D",
    "mv D D",
  ],
  ...[
    "cp F P",
    "cp -r D D",
    "cp -a P D",
    "cp -T F F",
    "install -D F F",
    "ln -s @/docs P",
    "ln -sf @/.zshrc F",
    "ln -sfn @/old D",
    "mkdir D",
  ],
  ...[
    "mkdir -p D",
    "mkdir -p D",
    "touch P",
    "chmod 700 P",
    "chmod -R go-r D",
    "truncate -s 1 F",
    "dd if=F of=F conv=notrunc",
    "shred -n 1 -u F",
  ],
  ...[
    "sed -i s/e/E/ P",
    "sed -i.bak 1d F",
    "perl -pi -e s/e/E/ F",
    "sort -r -o F F",
    "gzip -f F",
    "tar cf F D",
    "rsync -a D D",
    "rsync -a --delete D D",
  ],
  ...[
    "find D -name '*.txt' -delete",
    "find D -delete",
    "find D -type f -exec mv {} D \\;",
    "find D -type f -print0 | xargs -0 rm",
    "git init -q D",
    "git clone -q @/missing D",
    "cp -r D/. D",
    "rsync -a --remove-source-files D D",
    "install -d D",
    "ln F F",
    "find D -type f -exec chmod 600 {} +",
    "grep -rlZ keep D | xargs -0 rm",
    "env -C D touch e",
    "tar cf - -C D . | tar xf - -C D",
    "patch -s F < /dev/null",
  ],
  ...[
    "cd D",
    "cd D",
    "cd D",
    "cd -",
    "pushd D",
    "popd",
    "d=docs",
    "d=old",
    "export d=new",
    "d=",
    "unset d",
    "true",
    "false",
    "test -d D",
  ],
  ...[
    'for f in G; do rm -r "$f"; done',
    'for f in G; do mv "$f" "${f%.txt}.md"; done',
    'for d in docs old; do touch @/"$d"/t; done',
  ],
];
const WRAPPINGS = ["%", "%", "%", "%", "%", "(%)", "{ %; }", "if test -d D; then %; fi", "sh -c '%'", "! { %; }"];

const filled = (template) =>
  fc
    .tuple(
      ...template
        .split(/(?<![\w-])([FDGP])\b/)
        .map((part) =>
          fc.constantFrom(
            ...({ F: FILES, D: FOLDERS, G: PATTERNS, P: [...FILES, ...FOLDERS, ...PATTERNS] }[part] ?? [part]),
          ),
        ),
    )
    .map((parts) => parts.join(""));

const command = fc
  .tuple(fc.constantFrom(...COMMANDS), fc.constantFrom(...WRAPPINGS))
  .chain(([text, wrapping]) => filled(text.includes("'") ? text : wrapping.replace("%", () => text)));
const script = fc
  .array(fc.tuple(command, fc.constantFrom("; ", "\n", " && ", " || ")), { minLength: 1, maxLength: 4 })
  .map((parts) => parts.flat().slice(0, -1).join(""));

function snapshot(folder, files = new Map()) {
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    const stats = lstatSync(path);
    const content = stats.isSymbolicLink() ? readlinkSync(path) : stats.isFile() ? readFileSync(path, "latin1") : "";
    files.set(path, { inode: stats.ino, state: `${stats.mode} ${content}` });
    if (stats.isDirectory()) snapshot(path, files);
  }
  return files;
}

for (const shell of ["bash", "zsh"]) {
  testWith(
    shell,
    "rsync",
    "perl",
  )(`a script that is judged whole changes only its targets, in ${shell}`, async () => {
    const box = makeBox();
    const home = join(box.ws, "home");
    const env = { ...box.env, EMPTY: "" };
    const scripts = await fc.sample(script, seeded(300));
    const misses = [];
    let changing = 0;
    for (const generated of scripts) {
      rmSync(home, { recursive: true, force: true });
      fillHome(home);
      const [text, cwd] = [generated.replaceAll("@", home), join(home, "project")];
      const { targets, judgedWhole } = await scriptEffects(text, { cwd, variables: env });
      if (!judgedWhole) continue;
      const before = snapshot(box.ws);
      Bun.spawnSync([shell, "-c", text], { cwd, env });
      const after = snapshot(box.ws);
      const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
        (path) => before.get(path)?.state !== after.get(path)?.state,
      );
      const isAllowed = (path) =>
        targets.some((target) => {
          if (path !== target.path) return path.startsWith(`${target.path}/`);
          return target.needsParent || !before.has(path) || before.get(path).inode === after.get(path)?.inode;
        });
      const missed = changed.filter((path) => !isAllowed(path));
      if (missed.length) misses.push(`${generated}  changed ${missed[0].replace(home, "@")}`);
      if (changed.length) changing++;
    }
    expect(misses).toEqual([]);
    expect(changing).toBeGreaterThan(scripts.length / 4);
  });
}

/** Steps without the groups that hold only one. */
function flattened(step) {
  if (!step.steps) return step;
  const steps = step.steps.map(flattened);
  return steps.length === 1 && step.kind === "sequence" ? steps[0] : { kind: step.kind, steps };
}

test("a simple script is read as the parser reads it", async () => {
  const parse = await loadScriptParser();
  const word = fc.constantFrom(
    "ls",
    "a",
    "-l",
    "'b c'",
    '"d $e"',
    "$f/g",
    "~/*.h",
    "i=j",
    '"k\\"l"',
    "${m}",
    "2",
    "> n",
    ">>o",
    "2>&1",
    "< p",
    "2> q",
    "if",
  );
  const simple = fc.array(word, { maxLength: 4 }).map((words) => ["ls", ...words].join(" "));
  const prefixed = fc.tuple(
    fc.constantFrom("", "", "A=1 ", "B='x y' "),
    simple,
    fc.constantFrom(" && ", "||", " | ", "; ", "\n", " &&\n"),
  );
  const scripts = (await fc.sample(fc.array(prefixed, { minLength: 1, maxLength: 3 }), seeded(1000))).map((parts) =>
    parts.flat().slice(0, -1).join(""),
  );
  for (const text of scripts) expect(flattened(readSimpleScript(text)), text).toEqual(flattened(parse(text)));
});
