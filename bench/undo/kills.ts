// bun bench/undo/kills.ts [kills]: kills a server at random moments of an edit, an undo and a checkpoint, and holds
// the files after the next start against the trees from before and after.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { statsOf } from "../../src/workspace/plain-file.ts";
import { makeBox } from "../../test/support/box.ts";
import { treeOf } from "../../test/undo/tree.ts";

const kills = Number(process.argv[2] ?? 200);
const names = Array.from({ length: 50 }, (_, n) => `d${n % 5}/f${n}.txt`);

function reset(box) {
  box.sh("rm -rf ./*");
  for (const name of names) box.put(name, `old ${name}\n${`${name} filler\n`.repeat(3)}`);
  box.sh("mkdir links; ln d0/f*5.txt links; chmod 750 d1/*");
}

/** Files that are swapped, written in place (the hard links), deleted, moved and made in new folders. */
function batchEntry(file_path, n) {
  if (n % 10 === 7) return { file_path, mode: "delete" };
  if (n % 10 === 8) return { file_path, mode: "move", to: `moved/${file_path}` };
  if (n % 10 === 9) return { file_path: `made/${file_path}`, mode: "replace", content: "made\n" };
  return { file_path, search: "old", replace: "new and longer" };
}

async function ok(pending) {
  const reply = await pending;
  assert(!reply.isError, reply.text);
  return reply;
}

const SCRIPT = "rm -r d0 d1; mv d2 d0; for f in d3/*; do echo x >>$f; done; chmod 700 d4; ln -s d4 d1";

/** Each readies a server, and gives the call to kill it in. */
const trials = {
  async edit(chat) {
    await ok(chat.read(...names));
    return () => chat.edit(...names.map(batchEntry));
  },
  async undo(chat) {
    const undo_id = (await ok(chat.run(SCRIPT))).field("undo_id");
    return () => chat.call("EditFiles", { undo_id });
  },
};

/** Any first write of a call, which makes a temporary file, changes the time of one of these. */
const folderTimes = (box) => [".", "d0", "d1", "d2", "d3", "d4"].map((name) => statsOf(box.path(name))?.mtimeMs).join();

/**
 * Kills within `ms` of the moment when `hasBegun` first holds. It waits without leaving the thread, since a timer is
 * coarser than the calls are long.
 */
async function killWithin(chat, call, ms, hasBegun = () => true) {
  const settled = call().catch(() => {});
  await new Promise(setImmediate);
  const sleep = (time) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, time);
  for (const deadline = Date.now() + 60_000; !hasBegun(); sleep(0.1))
    assert(Date.now() < deadline, "nothing was written");
  sleep(Math.random() * ms);
  process.kill(chat.pid, "SIGKILL");
  await settled;
  await chat.close();
}

async function allOrNothing(box, name, count) {
  const flags = name === "edit" ? ["--ephemeral", "--no-checkpoints"] : ["--ephemeral"];
  const counts = { kills: 0, "caught halfway": 0, "all old": 0, "all new": 0 };
  reset(box);
  let chat = await box.open({}, flags);
  const rehearsal = await trials[name](chat);
  const [before, start] = [treeOf(box.ws), performance.now()];
  await ok(rehearsal());
  let span = performance.now() - start;
  const after = treeOf(box.ws);
  await chat.close();
  chat = await box.open({}, flags);
  for (; counts.kills < count; counts.kills++) {
    reset(box);
    const [call, times] = [await trials[name](chat), folderTimes(box)];
    // Most of a call is planning, so only every fourth kill may fall before its first write.
    if (counts.kills % 4) await killWithin(chat, call, span / 4, () => folderTimes(box) !== times);
    else await killWithin(chat, call, span);
    const left = treeOf(box.ws);
    if (!Bun.deepEquals(left, before) && !Bun.deepEquals(left, after)) counts["caught halfway"]++;
    chat = await box.open({}, flags);
    const isOld = Bun.deepEquals(treeOf(box.ws), before);
    if (!isOld) assert.deepEqual(treeOf(box.ws), after);
    counts[isOld ? "all old" : "all new"]++;
    // The span follows the call's length as the machine's load changes.
    span *= isOld ? 1.02 : 0.9;
  }
  await chat.close();
  return counts;
}

/** The next server starts from what the killed one left, and must still restore every file. */
async function checkpointKills(box, count) {
  box.sh("rm -rf ./*");
  for (let n = 0; n < 1000; n++) box.put(`d${n % 40}/f${n}`, `${n}\n`.repeat(200));
  let span = 0;
  for (let round = -1; round < count; round++) {
    if (round % 2) rmSync(`${box.home}/.local/state/belay`, { recursive: true, force: true, maxRetries: 3 });
    else box.sh(`for f in d*/*; do echo ${round} >>$f; done`);
    const before = treeOf(box.ws);
    const [doomed, start] = [await box.serve(["--ephemeral"]), performance.now()];
    if (round < 0) {
      await ok(doomed.run("true"));
      span = performance.now() - start;
      await doomed.close();
    } else await killWithin(doomed, () => doomed.run("true"), span);
    const chat = await box.open({}, ["--ephemeral"]);
    await ok(chat.call("EditFiles", { undo_id: (await chat.run("rm -r d*")).field("undo_id") }));
    assert.deepEqual(treeOf(box.ws), before);
    await chat.close();
  }
  return { kills: count, restored: count };
}

const box = makeBox();
try {
  console.log("edit of 50 files", await allOrNothing(box, "edit", kills));
  console.log("undo of a command", await allOrNothing(box, "undo", kills / 2));
  console.log("checkpoint", await checkpointKills(box, kills / 10));
} finally {
  await box.close();
}
