// A scratch home folder to judge scripts against. The workspace is `~/project`.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scriptEffects } from "../../src/policy/effects/effects.ts";

const FILES = [
  ...["docs/a.txt", "docs/b.txt", "docs/my notes.md", "docs/.hidden", "docs/tax/c.txt", "old/x.log", "old/y.log.gz"],
  ...[".zshrc", ".config/tool/c", ".ssh/known_hosts", "dotfiles/vimrc", "other/.git/HEAD", "other/src/m.c"],
  ...["hooked/.git/hooks/pre-commit", "project/.git/HEAD", "project/f.txt", "project/src/g.txt"],
];

export function fillHome(home) {
  for (const name of FILES) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), `${name}\nkeep\n`);
  }
  writeFileSync(join(home, "hooked/.git/config"), '[remote "origin"]\n\turl = ../old\n');
  symlinkSync("dotfiles/vimrc", join(home, ".vimrc"));
  symlinkSync("../docs", join(home, "project/link"));
}

/** Returns a function that judges a script in the workspace of a filled home folder. */
export function judgeIn(home) {
  fillHome(home);
  return (script, variables = {}) =>
    scriptEffects(script, {
      cwd: join(home, "project"),
      variables: { HOME: home, DOCS: `${home}/docs`, EMPTY: "", ...variables },
    });
}
