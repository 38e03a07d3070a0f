// Reading and editing large files. The usual sizes are measured in peers.ts and growth.ts.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { makeBox } from "../../test/support/box.ts";
import { peakMb } from "../../test/support/processes.ts";
import { figure, inTurn, median, timed } from "../measure.ts";
import { functionAt, source } from "../source.ts";

const onLinux = process.platform === "linux";
const numbered = (count, line) => Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");

async function* misses(box) {
  const chat = await box.open();
  const missIn = async (lines) => {
    const file_path = box.put(`${lines}.ts`, source(lines));
    await chat.read(`${file_path}:1-1`);
    const search = functionAt(lines / 20).replace("order.price", "order.cost");
    return async () => {
      const { text } = await chat.edit({ file_path, search, replace: "" });
      assert(text.includes(`Line ${lines / 2 + 6} differs`), text);
    };
  };
  const sides = { small: await missIn(5000), large: await missIn(50_000) };
  const [first] = await timed(sides.large);
  yield figure("Explain a missed search in 50,000 lines", first, "ms", 1000);
  const { small, large } = await inTurn(sides, { rounds: 10 });
  yield figure("That over a miss in 5,000 lines", median(large) / median(small), "×", 10);
}

/** A new server reads each size of the log, so that each peak is its own. */
async function* hugeLog(box) {
  const chunk = `${"2026-01-01T00:00:00Z INFO request served".padEnd(99, " .")}\n`.repeat(100_000);
  const path = box.put("huge.log", "");
  const peaks = [];
  let lines = 0;
  for (const [size, total] of Object.entries({ "100 MB": 1e6, "1 GB": 1e7 })) {
    for (; lines < total; lines += 100_000) appendFileSync(path, chunk);
    const chat = await box.open();
    const [elapsed, { text }] = await timed(() => chat.read(`${path}:${total - 199}-${total - 100}`));
    assert(text.includes(` of ${total}\n`) && text.match(/^\d+ 2026/gm).length === 100, text);
    yield figure(`Read 100 lines near the end of a ${size} log`, elapsed, "ms");
    if (onLinux) peaks.push(peakMb(chat.pid));
  }
  if (onLinux) yield figure("Peak memory for the 1 GB log over that for the 100 MB log", peaks[1] / peaks[0], "×", 1.2);
}

/** Blocks without their indentation, one for every 50 lines. A dry run leaves the file for the next round. */
async function* looseBlocks(box) {
  const chat = await box.open();
  const editOf = async (lines) => {
    const file_path = box.put(
      `${lines}.txt`,
      numbered(lines, (n) => `    step${n}();`),
    );
    await chat.read(`${file_path}:1-1`);
    const content = numbered(lines / 50, (n) => `<<<<<<< SEARCH\nstep${n * 50}();\n=======\ndone();\n>>>>>>> REPLACE`);
    return async () => {
      const { text } = await chat.call("EditFiles", { files: [{ file_path, content }], dry_run: true });
      assert(text.includes(`${lines / 50} blocks matched at another indentation`), text);
    };
  };
  const { small, large } = await inTurn({ small: await editOf(20_000), large: await editOf(200_000) }, { rounds: 5 });
  yield figure("Match 4,000 unindented blocks in 200,000 lines", median(large), "ms");
  yield figure("That over 400 blocks in 20,000 lines", median(large) / median(small), "×", 12);
}

/** A new server makes each batch, so that each peak is its own. */
async function* manyEntries(box) {
  const line = (n) => `const v${n} = ${n};`;
  const peaks = [];
  for (const count of [20, 200]) {
    const file_path = box.put("entries.txt", numbered(180_000, line));
    const chat = await box.open();
    await chat.read(`${file_path}:1-1`);
    const entries = Array.from({ length: count }, (_, n) => ({ file_path, search: line(n * 900 + 1), replace: "x" }));
    const [elapsed, { isError, text }] = await timed(() => chat.edit(...entries));
    assert(!isError, text);
    yield figure(`${count} entries on one 4 MB file`, elapsed, "ms");
    if (onLinux) peaks.push(peakMb(chat.pid));
  }
  if (!onLinux) return;
  yield figure("Peak memory for the 200 entries", peaks[1], "MB", 300);
  yield figure("That over the peak for 20 entries", peaks[1] / peaks[0], "×", 2);
}

export async function* suite() {
  for (const part of [misses, looseBlocks, manyEntries, hugeLog]) {
    const box = makeBox();
    yield* part(box);
    await box.close();
  }
}
