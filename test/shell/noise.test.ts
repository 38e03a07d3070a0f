import { expect, test } from "bun:test";
import { withoutNoise, withRelativeFrames, withShortRules } from "../../src/tools/bash-command/noise.ts";
import { makeBox } from "../support/box.ts";
import { ok } from "../support/checks.ts";

const many = (line, count = 20) => Array.from({ length: count }, (_, at) => `${line(at + 1)}\n`).join("");

test.each([
  [(n) => `ok ${n} adds`, "not ok 21 adds"],
  [(n) => `   ✓ Cart > adds ${n} 7ms`, "   × Cart > adds"],
  [(n) => `(pass) adds ${n}`, "(fail) adds"],
  [(n) => `--- PASS: TestAdds${n} (0.00s)`, "--- FAIL: TestAdds (0.00s)"],
  [(n) => `test cart::adds_${n} ... ok`, "test cart::adds ... FAILED"],
  [(n) => `test_cart.py::test_adds[${n}] PASSED   [ 4%]`, "test_cart.py::test_adds FAILED   [ 9%]"],
])("passes give way to a note, and failures stay: %#", (pass, failure) => {
  expect(withoutNoise(`start\n${many(pass)}${failure}\n${many(pass, 5)}end\n`)).toBe(
    `start\n[lines 2-21 left out: passing tests]\n${failure}\n[lines 23-27 left out: passing tests]\nend\n`,
  );
  expect(withoutNoise(many(pass, 10) + many(() => failure))).toBeUndefined();
});

test("a TAP failure keeps the heading of its test", () => {
  const passes = many((n) => `# test ${n}\nok ${n}`);
  for (const failing of ["# sums\nnot ok 21\n", "# sums\nok 21\nnot ok 22\n"])
    expect(withoutNoise(passes + failing)).toBe(`[lines 1-40 left out: passing tests]\n${failing}`);
});

test("a report that many failures share is shown once, and whatever differs stays", () => {
  const setup = many((n) => `    step ${n} of a fixture that every test needs`, 12);
  const failure = (name, cause) => `__ ${name} __\n\n${setup}E ${cause}\n\n`;
  const short = (name, cause, line) =>
    failure(name, cause).replace(
      / {4}step 2 .*step 11 [^\n]*/s,
      `[lines ${line}-${line + 9} left out: as printed above]`,
    );
  expect(withoutNoise(many((n) => failure(`test ${n}`, n), 7))).toBe(
    many((n) => (n === 1 ? failure : short)(`test ${n}`, n, 17 * n - 13), 7),
  );
  expect(withoutNoise(many((n) => failure(`test ${n}`, n), 3))).toBeUndefined();
});

test("a repeat ends where a list is left out", () => {
  const source = many((n) => `    line ${n} of a helper that throws for each of its callers`, 10);
  const stack = `    at own (a.js:1:1)\n${many((n) => `    at f${n} (node:internal/x:1:1)`, 4)}`;
  const text = withoutNoise(many((n) => `${n})\n${source}${stack}${source}`, 3));
  const counts = [...text.matchAll(/^\[lines (\d+)-(\d+) /gm)].map(([, first, last]) => last - first);
  expect(text.split("\n").length + counts.reduce((a, b) => a + b)).toBe(3 * 27 + 1);
  expect([text.match(/in dependencies/g).length, text.match(/printed above/g).length]).toEqual([3, 5]);
});

test("only rules that fill the terminal are shortened", () => {
  const banner = `// ${"─".repeat(76)}\n`;
  expect(withShortRules(`${banner}${"⎯".repeat(70)} Failed ${"⎯".repeat(70)}\n${"_ ".repeat(80)}\n`)).toBe(
    `${banner}⎯⎯⎯ Failed ⎯⎯⎯\n_ _ _ \n`,
  );
});

test("a failed run's passes are in a file; a run that succeeds, and a file's text, are shown whole", async () => {
  const box = makeBox();
  const passes = many((n) => `ok ${n} adds`);
  const printed = `${passes}${"─".repeat(160)}\nnot ok 21`;
  box.put("results.txt", `${printed}\n`);
  box.put("run.sh", 'cat results.txt; exit "$1"\n');
  const chat = await box.open();
  const failed = ok(await chat.run("sh run.sh 1"));
  expect(failed.output).toBe("[lines 1-20 left out: passing tests]\n───\nnot ok 21");
  expect(box.get(failed.field("full output"))).toBe(`${printed}\n`);
  expect(ok(await chat.run("sh run.sh 0")).output).toStartWith(passes);
  expect(ok(await chat.run("cat results.txt; false")).output).toBe(printed);
});

test("frames in dependencies give way to a note, except where the error was thrown", () => {
  const foreign = many((n) => `    at step${n} (/app/node_modules/router/index.js:${n}:1)`, 3);
  const [own, node] = ["    at handle (/app/a.js:1:1)\n", "    at node:internal/main:2:1\n"];
  const fields = "    at run (node:net:9:1) {\n  code: 'X'\n}\n";
  expect(withoutNoise(`Error: x\n${foreign}${own}${foreign}${node}${fields}`)).toBe(
    `Error: x\n${foreign.split("\n")[0]}\n[lines 3-4 left out: frames in dependencies]\n${own}` +
      `[lines 6-9 left out: frames in dependencies]\n${fields}`,
  );
  expect(withoutNoise(`Error: x\n${own}${foreign}`)).toBeUndefined();
  // Two notes and the name of the full output would cost more than these four frames.
  expect(withoutNoise(`Error: x\n${own}${node}${node}${own}${node}${node}`)).toBeUndefined();
});

test.each(
  [
    ["    at f (/my app/a.js:1:1)", "    at f (a.js:1:1)"],
    ["    at async file:///my app/src/a.js:1:1", "    at async src/a.js:1:1"],
    ['  File "/my app/a.py", line 3', '  File "a.py", line 3'],
    ["    at f (/my app2/a.js:1:1)"],
    ["    at f (/old/my app/a.js:1:1)"],
    ["expected /my app/a.js at /my app/b.js"],
  ].map(([line, expected = line]) => [line, expected]),
)("only a frame's path is made relative: %j", (line, expected) => {
  expect(withRelativeFrames(`Error\n${line}\n`, "/my app")).toBe(`Error\n${expected}\n`);
});

test("a failed command's frames are relative to the shell's folder, and still cite their lines", async () => {
  const box = makeBox();
  box.put("sub/a.js", "throw here\n");
  const stack = `Error: x\n    at f (${box.ws}/sub/a.js:1:1)`;
  box.put("stack.txt", `${stack}\n`);
  box.put("fail.sh", "cat ../stack.txt; exit 1\n");
  const chat = await box.open();
  const failed = ok(await chat.run("(cd sub && sh ../fail.sh)"));
  expect(failed.output).toBe("Error: x\n    at f (sub/a.js:1:1)");
  expect(failed.text).toContain("\n1 throw here\n");
  expect(ok(await chat.run("cat stack.txt; false")).output).toBe(stack);
});
