import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { oneBranch } from "../../src/code/syntax/c-errors.ts";
import { newSyntaxErrors } from "../../src/code/syntax/check.ts";
import { editExcerptOf } from "../../src/code/syntax/excerpt.ts";
import { indentationErrors } from "../../src/code/syntax/grammar-errors.ts";
import { keepRunning } from "../../src/code/syntax/interpreters.ts";
import { closeResources } from "../../src/runtime/resources.ts";
import { numbered, seeded, testWith, until } from "../support/checks.ts";
import { SAMPLES, sampleFile } from "./samples.ts";

const linesWith = async (...args) => (await newSyntaxErrors(...args)).map(({ line }) => line);
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
const lineOf = (text, part) => text.slice(0, text.indexOf(part)).split("\n").length;

describe.each(Object.keys(SAMPLES))("%s", (name) => {
  const before = sampleFile(name, 200);
  const { wrong } = SAMPLES[name];
  const after = before.replace("(100, 1)", wrong);

  test("a valid file and a valid edit pass", async () => {
    expect(await linesWith(name, undefined, before)).toEqual([]);
    expect(await linesWith(name, before, before.replace("(100, 1)", "(100, 2)"))).toEqual([]);
  });

  test("a broken line is named, with any line ends and a BOM", async () => {
    const line = lineOf(before, "(100, 1)");
    expect(await linesWith(name, before, after)).toEqual([line]);
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    expect(await newSyntaxErrors(name, windows(before), windows(after))).toEqual(
      await newSyntaxErrors(name, before, after),
    );
  });

  test("an old error is not blamed on an edit above it, below it, or that mends another", async () => {
    expect(await linesWith(name, after, after.replace("(50, 1)", "(50, 2)"))).toEqual([]);
    expect(await linesWith(name, after, after.replace("(150, 1)", "(150, 2)"))).toEqual([]);
    expect(await linesWith(name, after.replace("(50, 1)", wrong), after)).toEqual([]);
  });

  test("a new error is told from an old one", async () => {
    const old = before.replace("(150, 1)", wrong.replace("100", "150"));
    expect(await linesWith(name, old, old.replace("(100, 1)", wrong))).toEqual([lineOf(before, "(100, 1)")]);
  });
});

test.each([
  [
    "a.c",
    "int f(int a) {\n  if (a) {\n    g();\n  return 0;\n}\n\nint h(void) {\n  return 1;\n}\n",
    2,
    /"\{" is never closed/,
  ],
  ["a.c", "void f(void) {\n  ASSERT(a);\n  ASSERT(b)\n  g();\n}\n", 3, /missing ";"/],
  ["a.cpp", "template <class T = int>\nauto f(T a) -> decltype(G(a)) {\n  return G(a)\n}\n", 3, /missing ";"/],
  ["a.c", '#include "a.h\n', 1, /header/],
  ["a.c", "#ifdef A\nint a;\n#else\nint b = (1;\n#endif\n", 4, /never closed/],
  ["A.java", "class A {\n  void f() {\n    if (x) {\n      y();\n  }\n  void g() {\n  }\n}\n", 3, /never closed/],
  ["a.rb", "def f\n  1\nend\nend\n", 4, /"end" belongs to no block/],
  ["a.js", "const a = 1;\nconst a = 2;\n", 2, /already been declared/],
  ["package.json", '{\n  "a": 1,\n}\n', 2, /no comma after the last item/],
  ["package.json", '{\n  // a\n  "a": 1\n}\n', 2, /no comments/],
  ["a.yml", "a: [\n  1,\n  2,\n]\nb: 2\n c: 3\nd: 4\n", 6, /./],
  ["Cargo.lock", 'a = """\nx\n"""\na = 2\n', 4, /redefine/],
  ["bin/tool", "#!/usr/bin/env bash\ncat <<E\nx\n", 2, /here-document/],
  ["a.py", "def f():\nreturn 1\n", 2, /indented block/],
])("%s: %j", async (name, text, line, message) => {
  expect(await newSyntaxErrors(name, undefined, text)).toMatchObject([
    { line, message: expect.stringMatching(message) },
  ]);
});

test.each(["a.ts", "a.py", "a.sh", "a.go", "a.c"])("%s: a new error is found below an old one", async (name) => {
  const old = sampleFile(name, 200).replace("(50, 1)", "(50, 1))");
  expect(await linesWith(name, old, old.replace("(100, 1)", "(100, 1))"))).toEqual([lineOf(old, "(100, 1)")]);
});

testWith("python3")("a file in a dialect is held to that dialect", async () => {
  const json = '{\n  // c\n  "a": 1\n}\n';
  expect(await linesWith("a.json", json, json.replace("1", "1,"))).toEqual([]);
  expect(await linesWith("a.json", json, json.replace("1", "1 2"))).toEqual([3]);
  const python2 = `${numbered(9, (n) => `a = ${n}`)}print "a"\n`;
  expect(await linesWith("a.py", python2, `print "b"\n${python2}`)).toEqual([]);
  expect(await linesWith("a.py", python2, `  b = 1\n${python2}`)).toEqual([1]);
});

test("unknown and bottomless files get no verdict", async () => {
  expect(await linesWith("a.txt", undefined, "{{{")).toEqual([]);
  for (const name of ["a.ts", "a.yaml", "a.json"]) {
    expect(await linesWith(name, undefined, "[".repeat(200_000) + "]".repeat(200_000))).toEqual([]);
  }
  expect(await linesWith("a.ts", undefined, "(")).toEqual([1]);
});

test("a secret is hidden before its line is cut or quoted", async () => {
  const secret = "s3cr3t".repeat(8);
  const redact = (text) => text.replaceAll(secret, "[hidden]");
  const problems = await newSyntaxErrors("a.toml", undefined, `${"k".repeat(170)} = ${secret}\n`, redact);
  expect(problems).toHaveLength(1);
  expect(JSON.stringify(problems)).not.toContain("s3cr3t");
});

test("an interpreter that hangs or dies is replaced", async () => {
  const script = 'while read -r n; do read -r t; case $t in hang) sleep 100;; die) exit;; esac; printf "$t\\0"; done';
  const ask = keepRunning(["/bin/bash", "-c", script.replace("sleep", "/bin/sleep")], 1500);
  for (const trouble of ["hang\n", "die\n"]) {
    await expect(ask([trouble])).rejects.toThrow();
    expect(await ask(["a\n", "b\n"])).toEqual(["a", "b"]);
  }
});

test("closing resources ends an interpreter, and the next text starts another", async () => {
  const ask = keepRunning(["/bin/bash", "-c", 'while read -r n; do printf "$$\\0"; done'], 30_000);
  const [first] = await ask([""]);
  expect(await ask([""])).toEqual([first]);
  closeResources();
  await until("the interpreter's end", () => !isRunning(Number(first)));
  expect(await ask([""])).not.toEqual([first]);
  closeResources();
});

test("an excerpt holds the change, in order, and its length does not grow with the file's", () => {
  const edits = fc.tuple(
    fc.constantFrom("a.py", "a.java", "a.go", "a.rb"),
    fc.nat(500),
    fc.nat(3),
    fc.array(fc.constantFrom("", "}", "x", "    y", "\t\tz"), { maxLength: 3 }),
  );
  let checked = 0;
  fc.assert(
    fc.property(edits, ([name, row, removed, added]) => {
      const before = sampleFile(name, 300).split("\n");
      const after = before.toSpliced(row + 10, removed, ...added);
      const excerpt = editExcerptOf(before, after);
      if (!excerpt) return;
      checked++;
      expect(excerpt.lines).toEqual([...new Set(excerpt.lines)].sort((a, b) => a - b));
      expect(excerpt.after).toBe(`${excerpt.lines.map((line) => after[line - 1]).join("\n")}\n`);
      expect(excerpt.after.length - excerpt.before.length).toBe(after.join("\n").length - before.join("\n").length);
    }),
    seeded(),
  );
  expect(checked).toBeGreaterThan(seeded().numRuns / 2);
  for (const name of ["a.py", "a.java", "a.go", "a.rb", "a.cs", "a.php", "a.sh"]) {
    const text = sampleFile(name, 1000);
    expect(editExcerptOf(text.split("\n"), text.replace("(100, 1)", "(100, 2)").split("\n")).lines.length).toBeLessThan(
      20,
    );
  }
});

test("checking an edit by its excerpt agrees with checking the whole file", async () => {
  const verdicts = { valid: 0, broken: 0 };
  const names = fc.constantFrom("a.py", "a.java", "a.go", "a.rb", "a.lua", "a.sh", "a.rs", "a.cs");
  await fc.assert(
    fc.asyncProperty(
      names,
      fc.integer({ min: 8, max: 70 }),
      fc.nat(2),
      fc.nat(70),
      fc.nat(2),
      async (name, row, removed, source, count) => {
        const before = sampleFile(name, 30);
        const lines = before.split("\n");
        const after = lines.toSpliced(row, removed, ...lines.slice(source, source + count)).join("\n");
        const [asEdit, asFile] = [await linesWith(name, before, after), await linesWith(name, undefined, after)];
        expect(asEdit.length > 0).toBe(asFile.length > 0);
        verdicts[asFile.length ? "broken" : "valid"]++;
      },
    ),
    seeded(300),
  );
  expect(Math.min(verdicts.valid, verdicts.broken)).toBeGreaterThan(seeded(300).numRuns / 10);
});

test.each([
  ["if a:\n  b(\n1)\n  '''\n:'''\nc = {1:\n  2}  # d:\n", undefined],
  ["def f():\nreturn 1\n", 2],
  ["a = 1\n  b = 2\n", 2],
  ["if a:\n    b\n  c\n", 3],
  ["if a:\n\tb\n        c\n", 3],
  ["a\nif b:\n", 2],
])("indentation without Python: %j", (text, line) => {
  expect(indentationErrors(text)[0]?.line).toBe(line);
});

test("one branch of each conditional is kept", () => {
  const text = "#if A\na\n#if 0\nb\n#else\nc\n#endif\n#elif B\nd\n#else\ne\n#endif\nf";
  const kept = (which) => oneBranch(text, which).replaceAll("\n", "");
  expect([kept("first"), kept("last")]).toEqual(["acf", "ef"]);
});
