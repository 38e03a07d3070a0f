// Each stated limit, at its edge and just past it, under an enforced cap on memory and time. Linux only.
// BELAY_LIMITS, a regular expression, picks trials by their titles.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { EDGES, REFUSAL_CAP_MB } from "../../test/limits/edges.ts";
import { makeBox } from "../../test/support/box.ts";
import { underCap } from "../limits/cap.ts";
import { DEADLINES } from "../limits/deadlines.ts";
import { SLOW_EDGES } from "../limits/edges.ts";
import { LIFETIMES } from "../limits/lifetimes.ts";
import { SERVER_LIMITS } from "../limits/servers.ts";
import { STORES } from "../limits/stores.ts";
import { VIEW_EDGES } from "../limits/views.ts";
import { UNDO_WAITS } from "../limits/waits.ts";
import { figure, timed } from "../measure.ts";

/** For all of a trial's processes together. The time includes making the input. */
const CAP_MB = 1024;
const CAP_SECONDS = Number(process.env.BELAY_LIMITS_SECONDS ?? 180);
const MIB = 2 ** 20;

function mibIn(folder, pattern) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => pattern.test(name));
  return names.reduce((sum, name) => sum + statSync(`${folder}/${name}`).size, 0) / MIB;
}

const edge = ({ title, prepare, ready, names, done, capMb, seconds, refusalMb = REFUSAL_CAP_MB }, extra) => ({
  title: extra ? `${title}, and just past it` : title,
  capMb: extra ? (capMb ?? refusalMb) : capMb,
  seconds,
  prepare: (box) => prepare?.(box, extra),
  async run(box, chat) {
    const [ms, reply] = await timed(await ready(box, chat, extra));
    assert.equal(done(box, reply), !extra, reply.text.slice(0, 600));
    if (extra) assert.match(reply.text, names);
    return `${extra ? "refused" : "done"} in ${Math.round(ms)} ms`;
  },
});

/** Four outputs that are each cut to 64 MiB fill the temp folder, and the fifth passes its limit. */
async function output(box, chat) {
  const files = [];
  for (let n = 0; n < 5; n++) {
    let reply = await chat.run(`head -c ${65 * MIB} /dev/zero | tr '\\0' x | fold -w 4000; echo; echo last`);
    while (!reply.field("exit code")) reply = await chat.shell({ status_check: true });
    assert(reply.text.includes("64 MiB") && reply.output.endsWith("last"), reply.text.slice(-500));
    files.push(reply.field("full output"));
  }
  assert(!box.has(files[0]) && box.has(files[4]));
  const kept = mibIn(dirname(files[4]), /^output/);
  assert(kept <= 256, `${kept} MiB are kept`);
  return `${Math.round(kept)} of 256 MiB kept`;
}

const UNDO_MIB = 256;

async function undoStore(box, chat) {
  const written = [];
  // Random bytes, which the store cannot shrink.
  for (let held = false; !held; ) {
    const before = box.has("f") && Bun.hash(box.get("f", null));
    const reply = await chat.run(`head -c ${8 * MIB} /dev/urandom >f`);
    held = Boolean(reply.field("approval_id"));
    if (!held) written.push({ before, undo_id: reply.field("undo_id") });
    assert(written.length <= UNDO_MIB / 8 + 1, "no command was held");
  }
  // SQLite's write-ahead log, as large as the last write, comes on top.
  const kept = mibIn(`${box.home}/.local/state/belay`, /^undo(?!.*-wal$)/);
  assert(kept <= UNDO_MIB, `${kept} MiB are kept`);
  // Today's changes are never dropped to make room, and the last that ran can be undone.
  const undo = ({ undo_id }, more) => chat.call("EditFiles", { undo_id, undo_paths: ["."], ...more });
  assert.doesNotMatch((await undo(written[0], { dry_run: true })).text, /no change with the undo id/);
  const undone = await undo(written.at(-1));
  assert.equal(Bun.hash(box.get("f", null)), written.at(-1).before, undone.text);
  return `held after ${written.length}, with ${Math.round(kept)} MiB kept`;
}

async function threads(box, chat) {
  const ids = [chat.thread];
  const runIn = (thread_id, command, args) => chat.run(command, { thread_id, ...args });
  while (ids.length <= 64) {
    assert.equal((await runIn(ids.at(-1), "sleep 600", { wait_for_seconds: 0 })).field("status"), "still running");
    ids.push((await chat.initialize({ any_workspace_path: box.ws })).field("thread_id"));
  }
  const [ms, refusal] = await timed(() => runIn(ids[64], "echo hi"));
  assert.match(refusal.text, /All 64 threads/);
  await chat.shell({ thread_id: ids[0], kill: true });
  assert.equal((await runIn(ids[64], "echo hi")).output, "hi");
  assert.match((await runIn(ids[0], "true")).text, /new shell/);
  return `refused in ${Math.round(ms)} ms`;
}

async function background(_, chat) {
  const start = () => chat.run("sleep 600", { is_background: true, wait_for_seconds: 0 });
  for (let n = 0; n < 32; n++) assert((await start()).field("bg_command_id"));
  const [ms, refusal] = await timed(start);
  assert.match(refusal.text, /32 background/);
  return `refused in ${Math.round(ms)} ms`;
}

const TRIALS = [
  ...[...EDGES, ...SLOW_EDGES, ...VIEW_EDGES].flatMap((limit) => [edge(limit, 0), edge(limit, 1)]),
  ...DEADLINES,
  ...SERVER_LIMITS,
  ...UNDO_WAITS,
  ...STORES,
  ...(process.env.BELAY_LIMITS ? LIFETIMES : []),
  { title: "32 background commands, and one more", run: background, capMb: REFUSAL_CAP_MB },
  { title: "64 busy threads, and one more", run: threads },
  { title: "Five outputs of 65 MiB, each cut to 64", run: output },
  {
    title: `Commands that write past an undo size of ${UNDO_MIB} MiB`,
    run: undoStore,
    flags: ["--undo-size", `${UNDO_MIB}MiB`],
  },
];

export async function* suite() {
  const wanted = new RegExp(process.env.BELAY_LIMITS ?? "");
  let failed = 0;
  for (const { title, prepare, run, flags, capMb = CAP_MB, seconds = CAP_SECONDS } of TRIALS.filter(({ title }) =>
    wanted.test(title),
  )) {
    const box = makeBox();
    prepare?.(box);
    try {
      const { result, peak } = await underCap(box, { mb: capMb, seconds }, async () => {
        const chat = await box.open({}, flags);
        const outcome = await run(box, chat);
        // A trial may have restarted its server.
        const last = chat.client.transport ? chat : await box.serve(flags);
        assert(
          (await last.initialize({ any_workspace_path: box.home })).field("thread_id"),
          "the server does not carry on",
        );
        return outcome;
      });
      console.error(`${title}: ${result}, ${Math.round(peak)} MB`);
      yield figure(`${title}: ${result}`, peak, "MB", capMb);
    } catch (error) {
      failed++;
      console.error(`FAILED ${title}: ${error.message.slice(0, 1000)}`);
    }
  }
  yield figure("Trials that failed, or were killed at a cap", failed, "", 0);
}
