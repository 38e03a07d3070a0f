import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";

test.each([
  ["files", "engine", "", 80],
  ["files", "engine", "scan", 25],
  ["files", "server", "", 6],
  ["git", "engine", "", 5],
])("random sequences are undone exactly or rightly refused (%s, %s %s)", async (subject, through, watcher, count) => {
  const box = makeBox();
  const argv = [process.execPath, `${import.meta.dir}/sequences.ts`, box.ws, String(count), subject, through];
  const { BELAY_RUNS, BELAY_EXECUTABLE } = process.env;
  const env = { ...box.env, BELAY_WATCHER: watcher, BELAY_RUNS, BELAY_EXECUTABLE };
  const child = Bun.spawn(argv, { env, stderr: "inherit" });
  const [{ sequences, undone, killed }, code] = await Promise.all([child.stdout.json(), child.exited]);
  expect([code, sequences]).toEqual([0, Number(BELAY_RUNS ?? count)]);
  expect(Math.min(undone, killed)).toBeGreaterThan(0);
});
