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
  const chat = await box.open();
  const reply = ok(await chat.run(`printf '${stack}'; false`));
  expect(reply.text).toContain("a.js: lines 6-14, 30-30, 46-54 of 100");
  const traceback = String.raw`Traceback (most recent call last):\n  File "a.js", line 10\n  File "a.js", line 30\n`;
  expect(ok(await chat.run(`printf '${traceback}'; false`)).text).toContain("a.js: lines 10-10, 26-34 of 100");
});

test("a blank line counts as quoted only where its number stands alone", async () => {
  const box = makeBox();
  box.put("a.js", "a\n\nc\nd\n");
  const chat = await box.open();
  expect(ok(await chat.run("echo a.js:3:2; false")).text).toContain("a.js: lines 1-4 of 4");
  expect(ok(await chat.run("echo a.js:3; echo '  2 |'; false")).text).toContain("a.js: lines 1-1, 3-4 of 4");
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

const CONFLICTING = `git init -q; mkdir sub; seq 300 > sub/a; seq 300 > lock; git add -A; git commit -qm one
edit() { sed -i "20s/$/ $1/; 200s/$/ $1/" sub/a; sed -i "s/$/ $1/" lock; git commit -qam $1; }
git checkout -qb next; edit theirs; git checkout -q main; edit ours`;

test("a merge that stops comes with its conflicts, unless they are long or already shown", async () => {
  const box = makeBox();
  box.sh(CONFLICTING);
  const chat = await box.open();
  const stopped = ok(await chat.run("cd sub && git merge next"));
  expect(stopped.text).toContain("---\na: lines 18-26, 202-210 of 308\n");
  expect(stopped.text).toContain("\n20 <<<<<<< HEAD\n21 20 ours\n22 =======\n23 20 theirs\n24 >>>>>>> next\n");
  expect(stopped.output).toContain("Merge conflict in lock");
  expect(stopped.text).not.toContain("lock: lines");
  const patches = [{ start_line: 20, delete_lines: 5, replacement: "20 both\n" }];
  ok(await chat.edit({ file_path: "a", expected_revision: stopped.field("revision"), patches }));
  expect(box.get("sub/a")).toContain("\n19\n20 both\n21\n");
  const shown = ok(await chat.run("git reset -q --hard; git merge next; git diff a; false"));
  expect([shown.output.includes("<<<<<<< HEAD"), shown.field("revision")]).toEqual([true, undefined]);
});

test("the conflicts of a hidden file are not shown", async () => {
  const box = makeBox();
  box.sh(`${CONFLICTING}; git merge next > said`);
  const reply = ok(await (await box.open({}, ["--hide", "sub/a"])).run("cat said; false"));
  expect(reply.output).toContain("Merge conflict in sub/a");
  expect(reply.text).not.toContain("theirs");
});
