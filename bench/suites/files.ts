// Reading and editing, with default settings, beside the reference filesystem server.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { makeBox } from "../../test/support/box.ts";
import { comparison, figure, inTurn } from "../measure.ts";
import { filesystemServer } from "../peers.ts";

const ROUNDS = 300;

const functionAt = (n) => `/** Adds up the open orders of group ${n}. */
export function total${n}(orders: Order[], rate: number): number {
  const open = orders.filter((order) => order.group === ${n} && !order.closed);
  let sum = 0;
  for (const order of open) {
    sum += order.price * order.quantity * rate;
  }
  return Math.round(sum) + ${n};
}

`;
const source = (lines) => Array.from({ length: lines / 10 }, (_, n) => functionAt(n)).join("");

async function* againstReference(box) {
  const [belay, reference] = [await box.open(), await filesystemServer(box)];
  const [ours, theirs] = ["ours.ts", "theirs.ts"].map((name) => box.put(name, source(1000)));
  const whole = ({ text }) => assert(text.includes("total0(") && text.includes("Math.round(sum) + 99;"), text);
  const reads = {
    Belay: async () => whole(await belay.read(ours)),
    "server-filesystem": async () => whole(await reference.call("read_text_file", { path: theirs })),
  };
  yield comparison("Read a 1,000-line source file", await inTurn(reads, { rounds: ROUNDS }), 1);

  const editor = (path, send) => {
    let [old, count] = ["  return Math.round(sum) + 50;", 0];
    return async () => {
      const now = `  return Math.round(sum) + 50 + ${++count};`;
      const start = performance.now();
      const reply = await send(old, now);
      const elapsed = performance.now() - start;
      assert(!reply.isError && readFileSync(path, "utf8").includes(now), reply.text);
      old = now;
      return elapsed;
    };
  };
  const edits = {
    Belay: editor(ours, (search, replace) => belay.edit({ file_path: ours, search, replace })),
    "server-filesystem": editor(theirs, (oldText, newText) =>
      reference.call("edit_file", { path: theirs, edits: [{ oldText, newText }] }),
    ),
  };
  yield comparison("Edit one line of it, with syntax check and undo", await inTurn(edits, { rounds: ROUNDS }), 1);
}

async function* nearestText(box) {
  const chat = await box.open();
  await chat.read(`${box.put("long.ts", source(50_000))}:1-1`);
  const search = functionAt(4000).replace("order.price", "order.cost");
  const start = performance.now();
  const reply = await chat.edit({ file_path: "long.ts", search, replace: "" });
  assert.match(reply.text, /Line 40006 differs/);
  yield figure("Explain a missed search in 50,000 lines", performance.now() - start, "ms", 1000);
}

const peakMb = (pid) => Number(/^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;

/** A new server reads each size of the log, so that each peak is its own. */
async function* hugeLog(box) {
  const chunk = `${"2026-01-01T00:00:00Z INFO request served".padEnd(99, " .")}\n`.repeat(100_000);
  const path = box.put("huge.log", "");
  const peaks = [];
  let lines = 0;
  for (const [size, total] of [
    ["100 MB", 1e6],
    ["1 GB", 1e7],
  ]) {
    for (; lines < total; lines += 100_000) appendFileSync(path, chunk);
    const chat = await box.open();
    const start = performance.now();
    const { text } = await chat.read(`${path}:${total - 199}-${total - 100}`);
    const elapsed = performance.now() - start;
    assert(text.includes(` of ${total}\n`) && text.match(/^\d+ 2026/gm).length === 100, text);
    yield figure(`Read 100 lines near the end of a ${size} log`, elapsed, "ms");
    if (process.platform === "linux") peaks.push(peakMb(chat.pid));
  }
  if (peaks.length)
    yield figure("Peak memory for the 1 GB log over that for the 100 MB log", peaks[1] / peaks[0], "×", 1.2);
}

export async function* suite() {
  for (const part of [againstReference, nearestText, hugeLog]) {
    const box = makeBox();
    yield* part(box);
    await box.close();
  }
}
