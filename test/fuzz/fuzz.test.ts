// A quick round of each fuzz target, the same on every run. `bun test/fuzz/run.ts` runs them for longer.
import { expect, test } from "bun:test";
import { inputOf, isAccepted } from "./inputs.ts";
import { TARGETS } from "./targets.ts";

test.each(Object.keys(TARGETS))("%s: each input is read or clearly refused", async (name) => {
  const target = TARGETS[name];
  const { seeds, findings = [], cases = 200 } = target;
  const tried = (input) =>
    isAccepted(target, input).catch((cause) => {
      throw new Error(`${cause.message}\nThe input: ${JSON.stringify(input.slice(0, 2000))}`, { cause });
    });
  for (const seed of seeds) expect(await tried(seed), seed.slice(0, 200)).toBe(true);
  for (const finding of findings) await tried(finding);
  let accepted = 0;
  for (let number = 0; number < cases; number++) accepted += Number(await tried(inputOf(target, number)));
  expect(accepted).toBeGreaterThanOrEqual(cases / 20);
});
