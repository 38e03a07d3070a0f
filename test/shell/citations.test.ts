import { expect, test } from "bun:test";
import { citedPlaces } from "../../src/tools/bash-command/citations.ts";
import { makeBox } from "../support/box.ts";
import { numbered, ok } from "../support/checks.ts";

test.each([
  ["a.c:3:10: error: expected ';'", "a.c:3"],
  ["my dir/a.c:2:10: error", "my dir/a.c:2"],
  ["error in a.c:4: oops", "a.c:4"],
  ["a.c(3,5): error TS2304", "a.c:3"],
  ['  File "my dir/a.c", line 7, in main', "my dir/a.c:7"],
  ["Died at a.c line 2.", "a.c:2"],
  ["Makefile:2: *** missing separator.  Stop.", "Makefile:2"],
  ["make: Entering directory 'sub'\na.c:5:1: error\nmake: Leaving directory 'sub'\na.c:6", "sub/a.c:5,a.c:6"],
  ["    at f (node_modules/x/a.c:1:1)\n    at 12:30 on localhost:3000 in gone.c:3 or /etc/passwd:1", ""],
  [numbered(20, (n) => `a.c:${n}: match`), ""],
])("%j cites %j", (output, expected) => {
  const box = makeBox();
  for (const name of ["a.c", "my dir/a.c", "sub/a.c", "Makefile", "node_modules/x/a.c"]) box.put(name, "");
  const places = citedPlaces(output, box.ws, box.ws).map(
    ({ path, line }) => `${path.slice(box.ws.length + 1)}:${line}`,
  );
  expect(places.join()).toBe(expected);
});

test("a place is looked up in the folder that a subshell entered", async () => {
  const box = makeBox();
  for (const name of ["a.c", "my dir/a.c"]) box.put(name, `in ${name}\n`);
  const reply = await (await box.open()).run('(cd "my dir" && echo a.c:1: error; exit 1)');
  expect(reply.text).toContain("1 in my dir/a.c");
});

test("a stack's innermost frame comes with more lines than its callers", async () => {
  const box = makeBox();
  box.put("a.js", numbered(100));
  const stack = String.raw`Error: x\n    at f (a.js:10:1)\n    at g (a.js:30:1)\nError: y\n    at h (a.js:50:1)\n`;
  const reply = ok(await (await box.open()).run(`printf '${stack}'; false`));
  expect(reply.text).toContain("a.js: lines 6-14, 29-31, 46-54 of 100");
});

test("a check that passes is cut short, and one that fails is not", async () => {
  const chat = await makeBox().open();
  const verified = async (name, code) => {
    const args = { files: [{ file_path: name, content: "x\n" }], verify_command: `seq 1000; (exit ${code})` };
    return ok(await chat.call("EditFiles", args));
  };
  const passed = await verified("a", 0);
  expect(passed.text).toContain("\n1000\n");
  expect(passed.text).not.toContain("\n850\n");
  expect((await chat.read(passed.field("full output"))).text).toContain("500 500");
  expect((await verified("b", 1)).text).toContain(numbered(1000));
});
