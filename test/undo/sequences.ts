// bun sequences.ts <folder> <count> [files|git] [engine|server] [seed]
// Random commands, a person's changes, kills and undos. Each undo is held against a model of the tree, and against what
// real git says. It needs a scratch HOME of its own. A thousand on files fill over 1 GB, and it fails once the store is full.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { isFileKey, keptPath } from "../../src/undo/file-store.ts";
import { findChange } from "../../src/undo/history/history.ts";
import { getContent } from "../../src/undo/history/store.ts";
import { onDisk } from "../../src/undo/names.ts";
import { seeded } from "../support/checks.ts";
import { engineDriver, serverDriver, shell } from "./drivers.ts";
import { fsck, GIT_ENV, GIT_SETUP, gitCommand, gitMeaning, judgeGitUndo } from "./git-model.ts";
import { treeOf } from "./tree.ts";

const [folder, count, subject = "files", through = "engine", seed] = process.argv.slice(2);
const workspace = `${realpathSync(folder)}/w`;
const withGit = subject === "git";
const counts = { sequences: 0, commands: 0, killed: 0, unsure: 0, large: 0, undone: 0, merged: 0, refused: 0 };

const odd = ["'two words'", "$'new\\nline'", "'日本 é'", "-dash", "'*'", "A"];
if (process.platform === "linux") odd.push("$'caf\\xe9'");
const name = fc.oneof({ arbitrary: fc.constantFrom("a", "b", "c"), weight: 4 }, fc.constantFrom(...odd));
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => `./${names.join("/")}`);
const shallow = name.map((one) => `./${one}`);
const place = fc.oneof(shallow, path);
const action = fc.tuple(place, place, fc.nat(3), fc.noBias(fc.nat(17))).map(([p, q, n, kind]) => {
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
    `sed "$((${n} * 3 + 1))s/$/+/" text >t && mv t text; rm -f t`,
    `sed "$((${n} * 3 + 2))d" text >t && cat t >text; rm -f t`,
    `${parent}; echo ${n}$RANDOM$RANDOM >${p} && dd if=/dev/null of=${p} bs=1 seek=9000000`,
  ][kind];
});
const gitAction = fc.oneof({ arbitrary: gitCommand, weight: 6 }, fc.constantFrom("git clean -fdxq", "rm -rf d"));
const script = fc.array(withGit ? gitAction : action, { minLength: 1, maxLength: 3 }).map((lines) => lines.join("\n"));
const rarely = (arbitrary) => fc.noBias(fc.oneof({ arbitrary: fc.constant(undefined), weight: 4 }, arbitrary));
const turn = fc.record({
  who: fc.constantFrom("command", "command", "person", "undo"),
  script,
  pick: fc.nat(5),
  person: rarely(script),
  kill: rarely(fc.constantFrom("server", "server", "guardian", "both")),
});

// The folder `c` is ignored, and no tool rebuilds it.
// Git's sample hooks only make each sequence slower, so one is enough.
const SETUP = withGit
  ? `${GIT_SETUP}; rm .git/hooks/[a-p]*; echo data/ >>.git/info/exclude; mkdir data; echo 1 >data/rows`
  : "echo c/ >.gitignore; mkdir -p a/b c; echo 1 >a/a; echo 2 >a/b/c; echo 3 >b; echo 4 >c/a; seq 100 112 >text";

const isFolder = (state) => state?.startsWith("folder");
const isFile = (state) => state?.startsWith("file");
const isLarge = (state) => isFile(state) && Number(state.split(" ")[2]) > 2 ** 23;
const contentOf = (state) => state.split(" ").slice(2).join(" ");
const bytesAt = (key) => readFileSync(Buffer.concat([Buffer.from(workspace), Buffer.from(key.slice(1), "latin1")]));

/** The lines of every small file that has been seen, by content. */
const texts = new Map();

function stateNow() {
  const tree = treeOf(workspace);
  for (const [key, state] of Object.entries(tree)) {
    if (isFile(state) && !isLarge(state)) texts.set(contentOf(state), bytesAt(key).toString("latin1").split("\n"));
  }
  return { tree, git: withGit ? gitMeaning(workspace) : {} };
}

/** The tree that undoing `before` → `after` must make of `now`, and the files that need a merge. Nothing for a conflict. */
function model(before, after, now) {
  const changed = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  const merges = changed.filter((key) => now[key] !== after[key] && now[key] !== before[key]);
  if (!merges.every((key) => [before[key], after[key], now[key]].every(isFile))) return undefined;
  const tree = { ...now };
  for (const key of changed) {
    if (!before[key]) delete tree[key];
    else if (!merges.includes(key)) tree[key] = before[key];
  }
  for (const key of Object.keys(tree)) {
    for (let above = key; above !== "."; ) {
      above = dirname(above);
      if (!tree[above] && !changed.includes(above)) tree[above] = "folder 755";
      if (!isFolder(tree[above])) return undefined;
    }
  }
  return { tree, merges };
}

/** A merge keeps what was added since, brings back what the command removed, and invents nothing. */
function checkMerge(before, after, now, result) {
  const [modes, contents] = [(state) => state.split(" ")[1], contentOf].map((part) =>
    [before, after, now, result].map(part),
  );
  for (const [was, left, is, merged] of [modes, contents]) {
    if (was === left || was === is) assert.equal(merged, is);
    else if (is === left) assert.equal(merged, was);
    else {
      const [wasLines, leftLines, isLines, lines] = [was, left, is, merged].map(
        (content) => new Set(texts.get(content)),
      );
      assert(lines.size && wasLines.union(isLines).difference(leftLines).isSubsetOf(lines), "a merge lost a line");
      assert(lines.isSubsetOf(wasLines.union(isLines)), "a merge invented a line");
    }
  }
}

/** Every content that a change took off the disk is in the store, byte for byte. */
function checkReachable({ undoId, before, after }) {
  const present = new Set(Object.values(after.tree).filter(isFile).map(contentOf));
  const steps = new Map(
    findChange(undoId).steps.map((step) => [Buffer.from(onDisk(step.path)).toString("latin1"), step]),
  );
  for (const [key, state] of Object.entries(before.tree)) {
    if (!isFile(state) || present.has(contentOf(state))) continue;
    const { data } = steps.get(workspace + key.slice(1)).before;
    const bytes = isFileKey(data) ? readFileSync(keptPath(data)) : getContent(data);
    assert.equal(`${bytes.length} ${Bun.hash(bytes)}`, contentOf(state));
  }
}

async function command(text, { person, kill }) {
  const before = stateNow();
  const { undoId, remarks, reply } = await driver.run(text, { person, kill });
  const after = stateNow();
  const hasLarge = Object.values({ ...before.tree, ...after.tree }).some(isLarge);
  assert.deepEqual(remarks, []);
  // A large file goes by its time, and git keeps more than the oracle asks for, so either may be a change by itself.
  if (Bun.deepEquals(before, after)) assert(!undoId || hasLarge || withGit, "an undo id for no change");
  else assert(undoId, `no undo id: ${reply}`);
  counts.commands++;
  counts.killed += Number(Boolean(kill));
  counts.large += Number(hasLarge);
  return undoId ? [{ undoId, before, after, unsure: Boolean(person), killed: Boolean(kill) }] : [];
}

async function undo(done) {
  const { before, after } = done;
  const now = stateNow();
  const wasSound = withGit && !fsck(workspace);
  const expected = model(before.tree, after.tree, now.tree);
  const git = judgeGitUndo({ before: before.git, after: after.git }, now.git);
  let result = await driver.undo(done.undoId, false);
  // Nobody saw a killed server's command end, so on a busy machine it counts as slow.
  if ((done.unsure || done.killed) && result.refusal === "unsure") {
    assert.deepEqual(stateNow(), now);
    counts.unsure++;
    result = await driver.undo(done.undoId, true);
  } else if (done.unsure && !result.refusal) {
    const { tree } = stateNow();
    for (const [key, state] of Object.entries(now.tree)) assert.equal(tree[key], state, `${key} was taken unasked`);
  }
  const end = stateNow();
  if (result.refusal) {
    assert.deepEqual(end, now);
    const isDone = Bun.deepEquals(expected?.tree, now.tree) && Bun.deepEquals(git.wanted ?? now.git, now.git);
    const rewroteLarge = Object.keys(after.tree).some(
      (key) => isLarge(after.tree[key]) && now.tree[key] !== after.tree[key],
    );
    const mayConflict = !expected || expected.merges.length || git.mayRefuse || rewroteLarge;
    const isRight =
      result.refusal === "nothing to undo"
        ? isDone || git.mayRefuse
        : ["conflict", "git"].includes(result.refusal) && mayConflict;
    assert(isRight, `wrongly refused: ${result.text}`);
    counts.refused++;
    return undefined;
  }
  assert(expected && git.wanted, "an undo went over later work");
  for (const key of expected.merges) {
    checkMerge(before.tree[key], after.tree[key], now.tree[key], end.tree[key]);
    expected.tree[key] = end.tree[key];
  }
  assert.deepEqual(end, { tree: expected.tree, git: git.wanted });
  if (wasSound) assert.equal(fsck(workspace), "");
  counts.undone++;
  counts.merged += Number(expected.merges.length > 0);
  const own = { undoId: result.undoId, before: now, after: end };
  checkReachable(own);
  return own;
}

process.umask(0o022);
Object.assign(process.env, GIT_ENV);
mkdirSync(workspace, { recursive: true });
shell(workspace, `${SETUP}; cp -a . ../template`);
const driver = await (through === "server" ? serverDriver : engineDriver)(workspace);
const sequence = fc.asyncProperty(fc.array(turn, { minLength: 2, maxLength: 6 }), fc.boolean(), async (turns, redo) => {
  mkdirSync(workspace, { recursive: true });
  shell(workspace, `find . -mindepth 1 -delete; chmod 755 .; cp -a ../template/. .`);
  const history = [];
  for (const { who, script: text, pick, ...during } of turns) {
    if (who === "person") shell(workspace, text);
    else if (who === "command") history.push(...(await command(text, during)));
    else if (history.length) await undo(history[pick % history.length]);
  }
  for (const done of history.reverse()) {
    checkReachable(done);
    const undone = await undo(done);
    const redone = undone && redo && (await undo(undone));
    if (redone) await undo(redone);
  }
  counts.sequences++;
});
try {
  await fc.assert(sequence, { ...seeded(Number(count)), ...(seed && { seed: Number(seed) }), endOnFailure: true });
} finally {
  await driver.close();
  console.log(JSON.stringify(counts));
}
