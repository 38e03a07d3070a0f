import { expect, test } from "bun:test";
import { truncateSync, utimesSync } from "node:fs";
import { makeBox } from "../support/box.ts";
import { ok } from "../support/checks.ts";
import { peakMb } from "../support/processes.ts";
import { EDGES, REFUSAL_CAP_MB } from "./edges.ts";

for (const { title, ready, names, done } of EDGES) {
  test(`${title} and one more is refused in little memory, and the server carries on`, async () => {
    const box = makeBox();
    const chat = await box.open();
    const reply = await (await ready(box, chat, 1))();
    expect(reply.text).toMatch(names);
    expect(done(box, reply)).toBe(false);
    expect(ok(await chat.run("echo on")).output).toBe("on");
    if (process.platform === "linux") expect(peakMb(chat.pid)).toBeLessThan(REFUSAL_CAP_MB);
  });
}

test("past 256 MiB in the temp folder, the oldest output goes and the thread's own files stay", async () => {
  const box = makeBox();
  const chat = await box.serve();
  const own = box.put(`${(await chat.initialize()).field("temp_dir")}/mine.txt`, "mine");
  utimesSync(own, 1, 1);
  const flood = async () => (await chat.run("seq 50000")).field("full output");
  const files = [await flood(), await flood()];
  // Together they are exactly at the limit. Sparse, so that the test writes little.
  for (const [age, file] of files.entries()) {
    truncateSync(file, 128 * 2 ** 20);
    utimesSync(file, 100 + age, 100 + age);
  }
  files.push(await flood());
  expect([...files, own].map(box.has)).toEqual([false, true, true, true]);
});
