// bun bench/undo/repository.ts <git repository> ...: runs sweeping commands in a clone of each, undoes them, and
// compares every path, mode and byte, and git's state, with what was there before.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { makeBox } from "../../test/support/box.ts";
import { gitMeaning } from "../../test/undo/git-model.ts";
import { treeOf } from "../../test/undo/tree.ts";

const biome = resolve(import.meta.dir, "../../node_modules/.bin/biome");
const DRAFTS = `mkdir -p drafts/empty; echo draft >drafts/a; ln -s a drafts/link
  git ls-files -z | head -zn 40 | while read -rd '' f; do [ -f "$f" ] && echo unsaved >>"$f"; done`;
const COMMANDS = {
  "git checkout of a distant commit": "git checkout -qf $(git rev-list --first-parent -n 1000 HEAD | tail -1)",
  "git clean -fdx": "git clean -fdxq",
  "rm -rf of everything, with .git": "rm -rf .git ./*",
  "git stash": "git stash -qu",
  "a formatter over every file": `${process.execPath} ${biome} format --write --config-path=../biome.json . >/dev/null 2>&1`,
  "sed -i over every file": "git ls-files -z | xargs -0 sed -i 's/e/E/'",
};

for (const repository of process.argv.slice(2)) {
  const box = makeBox();
  try {
    assert(Bun.spawnSync(["git", "clone", "-q", "--shared", resolve(repository), box.ws], { env: box.env }).success);
    box.put("../biome.json", JSON.stringify({ formatter: { indentStyle: "tab", lineWidth: 60 } }));
    const top = box.sh("git rev-parse HEAD").trim();
    const chat = await box.open();
    for (const [title, command] of Object.entries(COMMANDS)) {
      box.sh(`git reset -q --hard ${top}; git clean -fdq; ${DRAFTS}`);
      const state = () => [treeOf(box.ws), gitMeaning(box.ws, box.env)];
      const before = state();
      const done = await chat.run(command);
      assert(done.field("undo_id"), done.text);
      const undone = await chat.call("EditFiles", { undo_id: done.field("undo_id") });
      assert(!undone.isError, undone.text);
      assert.deepEqual(state(), before, done.text);
      console.log(`${repository}: ${title}: ${done.field("changed").replace(/ \(.*?\)(?=, \d|$)/g, "")}: restored`);
    }
  } finally {
    await box.close();
  }
}
