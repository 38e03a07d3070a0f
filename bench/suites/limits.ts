// Each limit on size or number, at its edge and just past it, with the memory that this takes. Linux only.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { EDGES, REFUSAL_CAP_MB } from "../../test/limits/edges.ts";
import { makeBox } from "../../test/support/box.ts";
import { peakMb } from "../../test/support/processes.ts";
import { figure, pssMb, timed } from "../measure.ts";

const CAP_MB = 1024;
const MIB = 2 ** 20;

const ownProcesses = (box) => box.processes().filter(({ command }) => !/^(\S*bash|sleep)\b/.test(command));
const peakOf = (box) => ownProcesses(box).reduce((sum, { pid }) => sum + peakMb(pid), 0);

function mibIn(folder, pattern) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => pattern.test(name));
  return names.reduce((sum, name) => sum + statSync(`${folder}/${name}`).size, 0) / MIB;
}

const edge = ({ title, ready, names, done }, extra) =>
  async function* (box, chat) {
    const [ms, reply] = await timed(await ready(box, chat, extra));
    assert.equal(done(box, reply), !extra, reply.text);
    if (extra) assert.match(reply.text, names);
    const outcome = `${extra ? ", and one more: refused" : ": done"} in ${Math.round(ms)} ms`;
    yield figure(title + outcome, peakMb(chat.pid), "MB", extra ? REFUSAL_CAP_MB : CAP_MB);
  };

/** Four outputs that are each cut to 64 MiB fill the temp folder, and the fifth passes its limit. */
async function* output(box, chat) {
  const files = [];
  for (let n = 0; n < 5; n++) {
    let reply = await chat.run(`head -c ${65 * MIB} /dev/zero | tr '\\0' x | fold -w 4000; echo; echo last`);
    while (!reply.field("exit code")) reply = await chat.shell({ status_check: true });
    assert(reply.text.includes("64 MiB") && reply.output.endsWith("last"), reply.text.slice(-500));
    files.push(reply.field("full output"));
  }
  assert(!box.has(files[0]) && box.has(files[4]));
  yield figure("Five outputs of 65 MiB, each cut to 64", peakOf(box), "MB", CAP_MB);
  yield figure("The temp folder after them", mibIn(dirname(files[4]), /^output/), "MiB", 256);
}

async function* undoStore(box, chat) {
  const ids = [];
  // Random bytes, which the store cannot shrink.
  for (let n = 0; n < 136; n++) ids.push((await chat.run(`head -c ${8 * MIB} /dev/urandom >f`)).field("undo_id"));
  await Bun.sleep(3000);
  const undo = (undo_id) => chat.call("EditFiles", { undo_id });
  // Today's changes are never dropped, so it is the latest content that finds no room.
  assert.doesNotMatch((await undo(ids[0])).text, /no change with the undo id/);
  assert.match((await undo(ids.at(-1))).text, /no reliable copy/);
  yield figure("Commands that write 1,088 MiB for undo to keep", peakOf(box), "MB", CAP_MB);
  yield figure("The undo store after them", mibIn(`${box.home}/.local/state/belay`, /^undo/), "MiB", 1024);
}

async function* threads(box, chat) {
  const ids = [chat.thread];
  const runIn = (thread_id, command, args) => chat.run(command, { thread_id, ...args });
  while (ids.length <= 64) {
    assert.equal((await runIn(ids.at(-1), "sleep 600", { wait_for_seconds: 0 })).field("status"), "still running");
    ids.push((await chat.initialize({ any_workspace_path: box.ws })).field("thread_id"));
  }
  const [ms, refusal] = await timed(() => runIn(ids[64], "echo hi"));
  assert.match(refusal.text, /All 64 threads/);
  yield figure(`64 busy threads, and one more: refused in ${Math.round(ms)} ms`, pssMb(box.processes()), "MB", CAP_MB);
  await chat.shell({ thread_id: ids[0], kill: true });
  assert.equal((await runIn(ids[64], "echo hi")).output, "hi");
  assert.match((await runIn(ids[0], "true")).text, /new shell/);
}

async function* background(box, chat) {
  const start = () => chat.run("sleep 600", { is_background: true, wait_for_seconds: 0 });
  for (let n = 0; n < 32; n++) assert((await start()).field("bg_command_id"));
  const [ms, refusal] = await timed(start);
  assert.match(refusal.text, /32 background/);
  const title = `32 background commands, and one more: refused in ${Math.round(ms)} ms`;
  yield figure(title, pssMb(box.processes()), "MB", REFUSAL_CAP_MB);
}

export async function* suite() {
  const edges = EDGES.flatMap((limit) => [edge(limit, 0), edge(limit, 1)]);
  for (const trial of [...edges, background, threads, output, undoStore]) {
    const box = makeBox();
    yield* trial(box, await box.open({}, trial === undoStore ? ["--undo-size", "1GiB"] : []));
    await box.close();
  }
}
