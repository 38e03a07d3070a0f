import { expect, test } from "bun:test";
import { closeResources } from "../../src/runtime/resources.ts";
import { JobTimeout, offload } from "../../src/runtime/worker.ts";

const job = { text: "one two three", tokens: 100 };

test("closing resources ends a worker's job, and the next job gets a new worker", async () => {
  const run = offload("text/tokens.worker.ts");
  const interrupted = run("measure", job).catch((error) => error.message);
  await new Promise(setImmediate);
  closeResources();
  expect(await interrupted).toBe("the worker was closed");
  expect(await run("measure", job)).toEqual({ length: 13, used: 3 });
});

test("a job that passes its deadline does not spoil those queued behind it", async () => {
  const run = offload("text/tokens.worker.ts");
  const [late, next] = await Promise.allSettled([run("measure", job, 1), run("measure", job)]);
  expect(late.reason).toBeInstanceOf(JobTimeout);
  expect(next.value.used).toBe(3);
});
