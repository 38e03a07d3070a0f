import { expect, test } from "bun:test";

export function ok(reply) {
  expect(reply.isError, reply.text).toBe(false);
  return reply;
}

export function refused(reply, cause) {
  expect(reply.isError, reply.text).toBe(true);
  expect(reply.text).toMatch(cause);
  return reply;
}

/** Waits for something that another process brings about. */
export async function until(what, holds) {
  for (const deadline = Date.now() + 60_000; !(await holds()); await Bun.sleep(10)) {
    if (Date.now() > deadline) throw new Error(`never happened: ${what}`);
  }
}

/** `test`, for tests that need other programs. Without them it is skipped by name, and under CI it fails. */
export function testWith(...programs) {
  const missing = programs.filter((program) => !Bun.which(program)).join(", ");
  if (!missing) return test;
  return (name) =>
    test.skipIf(!process.env.CI)(`${name} (needs ${missing})`, () => {
      throw new Error(`${missing} must be installed under CI`);
    });
}

export const numbered = (count, line = String) =>
  Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");

/** Options for fast-check: the same cases on every run. `BELAY_RUNS` asks for more of them. */
export const seeded = (numRuns = 200) => ({ seed: 20261226, numRuns: Number(process.env.BELAY_RUNS ?? numRuns) });
