// How long undo holds up a call, under its default waits. A server that is stopped for a while stands for a slow scan.
import assert from "node:assert/strict";
import { until } from "../../test/support/checks.ts";
import { opaque, sql } from "../../test/undo/acts.ts";
import { timed } from "../measure.ts";
import { makeFiles } from "./edges.ts";

const PATHS = 40_000;
const STALL_MS = 21_000;

function prepare(box) {
  delete box.env.BELAY_SNAPSHOT_WAIT_MS;
  box.env.BELAY_WATCHER = "scan";
  makeFiles(box.ws, PATHS);
}

async function stall({ pid }) {
  // By then the scan has begun, and it is far from done.
  await Bun.sleep(100);
  process.kill(pid, "SIGSTOP");
  await Bun.sleep(STALL_MS);
  process.kill(pid, "SIGCONT");
}

/** It looks at the store, since each command's scans would hold up the saving. */
async function untilSaved(box, chat) {
  await chat.run(opaque(box, "true"));
  while (sql(box, "SELECT count(*) FROM entries WHERE backlog > 0")[0]) await Bun.sleep(500);
}

async function firstSnapshot(box, chat) {
  const [ms, reply] = await timed(() => chat.run(opaque(box, "echo ran")));
  assert(reply.output === "ran" && /still saving/.test(reply.text), reply.text);
  assert(ms < 5000 + 20_000, `it answered after ${Math.round(ms)} ms`);
  return `answered in ${(ms / 1000).toFixed(1)} s`;
}

async function slowBefore(box, chat) {
  await untilSaved(box, chat);
  const [reply] = await Promise.all([chat.run(opaque(box, "echo ran")), stall(chat)]);
  assert(reply.output === "ran" && /takes over 20 s/.test(reply.text), reply.text);
  return "run without cover, and told so";
}

async function slowAfter(box, chat) {
  await untilSaved(box, chat);
  const running = chat.run(opaque(box, "rm d7/f7001"));
  while (box.has("d7/f7001")) await Bun.sleep(5);
  await stall(chat);
  let { text } = await running;
  assert.match(text, /still recording/);
  const idIn = () => /Its undo_id is (\w+)/.exec(text)?.[1];
  await until("the notice", async () => {
    ({ text } = await chat.read("d1/f1001"));
    return idIn();
  });
  await chat.call("EditFiles", { undo_id: idIn(), undo_paths: ["."] });
  assert(box.has("d7/f7001"));
  return "answered, and undone by the id in a later notice";
}

export const UNDO_WAITS = [
  {
    title: "A command during a long first snapshot",
    prepare(box) {
      delete box.env.BELAY_SNAPSHOT_WAIT_MS;
      makeFiles(box.ws, 300_000);
    },
    run: firstSnapshot,
  },
  { title: "A scan of over 20 s before a command", prepare, run: slowBefore },
  { title: "A scan of over 20 s after a command", prepare, run: slowAfter },
];
