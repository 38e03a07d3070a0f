// bun git-sequences.ts <folder> <count> [seed]: random git commands by a model and a person, with every undo held
// against what real git says. It needs a scratch HOME of its own.
import assert from "node:assert/strict";
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import * as fc from "fast-check";
import { seeded } from "../support/checks.ts";
import { gitEngine } from "./git-engine.ts";
import { fsck, GIT_ENV, GIT_SETUP, gitCommand, gitMeaning, judgeGitUndo } from "./git-model.ts";

const folder = realpathSync(process.argv[2]);
const workspace = `${folder}/w`;
const env = { ...process.env, ...GIT_ENV, GIT_CEILING_DIRECTORIES: folder };
const counts = { sequences: 0, commands: 0, changes: 0, undone: 0, refused: 0 };

const script = fc.array(gitCommand, { minLength: 1, maxLength: 2 }).map((lines) => lines.join("\n"));
const turn = fc.record({ who: fc.constantFrom("command", "command", "person", "undo"), script, pick: fc.nat(5) });

async function sequence(turns, redo) {
  rmSync(workspace, { recursive: true, force: true });
  mkdirSync(workspace);
  const engine = gitEngine(workspace, env);
  engine.shell("cp -a ../template/. .");
  let now = gitMeaning(workspace, env);

  async function undo(done) {
    const { wanted, mayRefuse } = judgeGitUndo(done, now);
    const [before, complaints] = [now, fsck(workspace, env)];
    const result = await engine.undo(done);
    now = gitMeaning(workspace, env);
    if (result.refusal) {
      assert(mayRefuse, `refused ${done.text}: ${result.refusal}`);
      assert.deepEqual(now, before);
      counts.refused++;
      return undefined;
    }
    assert.deepEqual(now, wanted, `undid ${done.text}`);
    if (!complaints) assert.equal(fsck(workspace, env), "");
    counts.undone++;
    return result.changes.length ? { ...result, before, after: now } : undefined;
  }

  const history = [];
  for (const { who, script: text, pick } of turns) {
    const before = now;
    if (who === "undo") {
      const undone = history.length && (await undo(history[pick % history.length]));
      if (undone) history.push(undone);
      continue;
    }
    const done = who === "command" ? await engine.run(text) : void engine.shell(text);
    now = gitMeaning(workspace, env);
    if (!done) continue;
    counts.commands++;
    if (!done.changes.length) assert.deepEqual(now, before, `no change was reported for ${text}`);
    else counts.changes += Math.sign(history.push({ ...done, before, after: now }));
  }
  for (const done of history.reverse()) {
    const undone = await undo(done);
    const redone = undone && redo && (await undo(undone));
    if (redone) await undo(redone);
  }
  counts.sequences++;
}

mkdirSync(`${folder}/template`);
gitEngine(`${folder}/template`, env).shell(GIT_SETUP);
const options = seeded(Number(process.argv[3]));
await fc.assert(fc.asyncProperty(fc.array(turn, { minLength: 3, maxLength: 8 }), fc.boolean(), sequence), {
  ...options,
  seed: Number(process.argv[4] ?? options.seed),
  unbiased: true,
  endOnFailure: true,
});
console.log(JSON.stringify(counts));
