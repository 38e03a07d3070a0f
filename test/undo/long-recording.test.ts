import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";

test("a command that gave up waiting for an earlier one's recording leaves the folder covered for the next", async () => {
  const box = makeBox();
  const undo = `${import.meta.dir}/../../src/undo`;
  // A job that holds the folder stands for the long recording, and the clock skips the second command's wait.
  const script = `
    const { startTracking, finishTracking } = await import(${JSON.stringify(`${undo}/checkpoints.ts`)});
    const { exclusively, handleFor } = await import(${JSON.stringify(`${undo}/snapshot/pool.ts`)});
    const author = { principal: "local", threadId: "t", workspace: process.cwd(), command: "make", title: "make" };
    const isCovered = async (commandId) => (await startTracking({ ...author, commandId })).complete;
    const [first, held] = [await isCovered("first"), Promise.withResolvers()];
    exclusively([handleFor(process.cwd())], () => held.promise);
    const recording = finishTracking("first");
    const [{ now }, later] = [Date, setTimeout];
    globalThis.setTimeout = (job, ms, ...rest) =>
      ms < 30_000 ? later(job, ms, ...rest) : later(() => ((Date.now = () => now() + ms), job(...rest)));
    const second = await isCovered("second");
    globalThis.setTimeout = later;
    held.resolve();
    await Promise.all([recording, finishTracking("second")]);
    console.log(first, second, await isCovered("third"));
    process.exit();`;
  const child = Bun.spawn([process.execPath, "-e", script], { cwd: box.ws, env: box.env });
  expect(await child.stdout.text()).toBe("true false true\n");
});
