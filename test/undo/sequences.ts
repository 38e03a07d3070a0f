// bun sequences.ts <workspace> <count>: random commands and a person's changes, with every undo held against a model.
// It drives the engine without a server, which is ten times as quick, so it needs a scratch HOME of its own.
import assert from "node:assert/strict";
import { mkdirSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { Refusal } from "../../src/runtime/refusal.ts";
import { beginCommand, changesOf, endCommand } from "../../src/undo/checkpoints.ts";
import { undoChange } from "../../src/undo/undo.ts";
import { seeded } from "../support/checks.ts";
import { treeOf } from "./tree.ts";

const workspace = `${realpathSync(process.argv[2])}/w`;
const author = { principal: "local", threadId: "thread", workspace };
const counts = { sequences: 0, commands: 0, undone: 0, refused: 0 };

const odd = ["'two words'", "$'new\\nline'", "'日本 é'", "-dash", "'*'", "A"];
if (process.platform === "linux") odd.push("$'caf\\xe9'");
const name = fc.oneof({ arbitrary: fc.constantFrom("a", "b", "c"), weight: 4 }, fc.constantFrom(...odd));
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => `./${names.join("/")}`);
const shallow = name.map((one) => `./${one}`);
const place = fc.oneof(shallow, path);
const action = fc.tuple(place, place, fc.nat(3), fc.nat(14)).map(([p, q, n, kind]) => {
  const parent = `mkdir -p ${p.slice(0, p.lastIndexOf("/"))}`;
  return [
    `${parent}; echo ${n} >${p}`,
    `${parent}; echo ${n} >${p}`,
    `echo ${n} >>${p}`,
    `mv ${p} ${q}`,
    `mv ${p} t; mv ${q} ${p}; mv t ${q}`,
    `rm -rf ${p}`,
    `chmod ${["700", "755", "750", "777"][n]} ${p}`,
    `ln -sfn ${["a", "b/c", "missing", "."][n]} ${p}`,
    `rm -rf ${p}; mkdir ${p}; echo ${n} >${p}/a`,
    `rm -rf ${p}; echo ${n} >${p}`,
    `mkdir -p ${p}`,
    `cp -RP ${p} t && mv t ${q}; rm -rf t`,
    `test -f ${p} && sed 's/[0-9]/x/' ${p} >t && mv t ${p}`,
    `: >${p}`,
    n ? `rm -rf ${p}/*` : `cd ..; rm -rf w; ${p.length % 2 ? "mkdir w; cd w" : "exit"}`,
  ][kind];
});
const script = fc.array(action, { minLength: 1, maxLength: 3 }).map((lines) => lines.join("\n"));
const turn = fc.record({ who: fc.constantFrom("command", "command", "person", "undo"), script, pick: fc.nat(5) });

function shell(text) {
  Bun.spawnSync(["bash", "-c", `cd "$0" || exit\n${text}`, workspace], { stdio: ["ignore", "ignore", "ignore"] });
}

const isFolder = (state) => state?.startsWith("folder");

/** The tree that undoing `before` → `after` must make of `now`, or nothing where later work would be lost. */
function model({ before, after }, now) {
  const changed = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  if (changed.some((key) => now[key] !== after[key] && now[key] !== before[key])) return undefined;
  const tree = { ...now };
  for (const key of changed) {
    if (before[key]) tree[key] = before[key];
    else delete tree[key];
  }
  for (const key of Object.keys(tree)) {
    for (let folder = key; folder !== "."; ) {
      folder = dirname(folder);
      if (!tree[folder] && !changed.includes(folder)) tree[folder] = "folder 755";
      if (!isFolder(tree[folder])) return undefined;
    }
  }
  return tree;
}

async function command(text) {
  const [commandId, before] = [`c${counts.commands++}`, treeOf(workspace)];
  await beginCommand({ ...author, commandId, command: text });
  shell(text);
  await endCommand(commandId, { outlasted: false });
  const [{ undoId, notices }, after] = [await changesOf(commandId), treeOf(workspace)];
  assert.deepEqual(notices, []);
  assert.equal(Boolean(undoId), !Bun.deepEquals(before, after));
  return undoId ? [{ undoId, before, after }] : [];
}

async function undo(done) {
  const now = treeOf(workspace);
  const expected = model(done, now);
  const result = await undoChange(done.undoId, author).catch((error) => error);
  if (result instanceof Error) {
    assert(result instanceof Refusal, result.stack);
    assert.match(result.message, expected ? /^Nothing to undo/ : /would lose later changes/);
    assert.deepEqual(treeOf(workspace), now);
    assert.deepEqual(expected ?? now, now);
    counts.refused++;
    return undefined;
  }
  assert.deepEqual(treeOf(workspace), expected);
  counts.undone++;
  return { undoId: result.undoId, before: now, after: expected };
}

process.umask(0o022);
await fc.assert(
  fc.asyncProperty(fc.array(turn, { minLength: 2, maxLength: 6 }), fc.boolean(), async (turns, redo) => {
    mkdirSync(workspace, { recursive: true });
    shell("rm -rf ./*; chmod 755 .; mkdir -p a/b c; echo 1 >a/a; echo 2 >a/b/c; echo 3 >b");
    const history = [];
    for (const { who, script: text, pick } of turns) {
      if (who === "person") shell(text);
      else if (who === "command") history.push(...(await command(text)));
      else if (history.length) await undo(history[pick % history.length]);
    }
    for (const done of history.reverse()) {
      const undone = await undo(done);
      if (undone && redo) await undo(await undo(undone));
    }
    counts.sequences++;
  }),
  seeded(Number(process.argv[3])),
);
console.log(JSON.stringify(counts));
