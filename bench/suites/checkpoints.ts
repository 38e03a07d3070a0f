// What undo for commands costs, beside what git takes to look at the same files.
import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { makeBox } from "../../test/support/box.ts";
import { comparison, inTurn } from "../measure.ts";

const FILES_IN_A_FOLDER = 20;
/** The rest are empty. A command reads only the files that it changed, and freeing their blocks can take minutes. */
const FILES_WITH_CONTENT = 10_000;

/** Distinct source-like files of 0.3 to 4 KB, in two levels of folders. */
function fill(root, count) {
  for (let file = 0; file < count; file++) {
    const group = Math.floor(file / FILES_IN_A_FOLDER);
    const folder = `${root}/package${Math.floor(group / 25)}/module${group % 25}`;
    if (file % FILES_IN_A_FOLDER === 0) mkdirSync(folder, { recursive: true });
    const line = (_, n) =>
      `export const value${n} = compute("${Bun.hash(`${file}:${n}`).toString(36)}", ${n * file});\n`;
    const length = file < FILES_WITH_CONTENT ? 5 + (file % 70) : 0;
    writeFileSync(`${folder}/file${file}.ts`, Array.from({ length }, line).join(""));
  }
}

function git(box, ...args) {
  const { success, stdout, stderr } = Bun.spawnSync(["git", ...args], { cwd: box.ws, env: box.env });
  assert(success, stderr.toString());
  return stdout.toString();
}

/** Repeats a command that writes until one is watched, since a command waits only so long for the first snapshot. */
async function firstWatched(chat) {
  for (
    const deadline = Date.now() + 300_000;
    !(await chat.run("echo x >>probe")).field("undo_id");
    await Bun.sleep(100)
  ) {
    assert(Date.now() < deadline, "no command was watched");
  }
}

function echoIn(chat) {
  return async () => {
    const reply = await chat.run("echo hi");
    assert.equal(reply.output.trim(), "hi");
    assert.doesNotMatch(reply.text, /undo|watched/i);
  };
}

function writeIn(chat) {
  return async () => assert((await chat.run("echo x >>probe")).field("undo_id"));
}

async function workspaceOf(count) {
  const box = makeBox();
  fill(box.ws, count);
  // Git and Belay both read again a file that is as new as their record of it.
  await Bun.sleep(2500);
  return box;
}

/** Belay's side also opens the thread, starts the shell and runs a command. */
async function firstCheckpoint(box) {
  const sides = {
    async belay(round) {
      const state = `${box.dir}/state${round}`;
      const chat = await box.serve([], { env: { ...box.env, XDG_STATE_HOME: state } });
      const start = performance.now();
      await firstWatched(chat);
      const took = performance.now() - start;
      await chat.close();
      return took;
    },
    async "git add -A"() {
      rmSync(box.path(".git"), { recursive: true, force: true });
      git(box, "init", "-q");
      const start = performance.now();
      git(box, "add", "-A");
      return performance.now() - start;
    },
  };
  return comparison("First checkpoint of 10,000 files", await inTurn(sides, { rounds: 3, warmUp: 0 }), 1);
}

export async function* suite() {
  const small = await workspaceOf(10_000);
  yield await firstCheckpoint(small);
  git(small, "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-qm", "all");
  const chat = await small.open();
  await firstWatched(chat);
  const status = async () => assert.match(git(small, "status"), /probe/);
  const beside = await inTurn({ belay: echoIn(chat), "git status": status }, { rounds: 100 });
  yield comparison("echo hi with checkpoints, 10,000 files", beside, 0.25);

  const plain = await small.open({}, ["--no-checkpoints"]);
  const cost = await inTurn({ "with checkpoints": echoIn(chat), without: echoIn(plain) }, { rounds: 500 });
  yield comparison("echo hi, 10,000 files", cost);

  const large = await workspaceOf(100_000);
  git(large, "init", "-q");
  const largeChat = await large.open();
  await firstWatched(largeChat);
  for (const [title, side] of [
    ["echo hi", echoIn],
    ["A command that changes one file", writeIn],
  ]) {
    const samples = await inTurn(
      { "100,000 files (90,000 empty)": side(largeChat), "10,000 files": side(chat) },
      { rounds: 300 },
    );
    yield comparison(`${title}, with checkpoints`, samples, 2);
  }
}
