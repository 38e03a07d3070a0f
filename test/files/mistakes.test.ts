import { expect, test } from "bun:test";
import { numbered, ok, refused } from "../support/checks.ts";
import { block, edited, patch, withFiles } from "./support.ts";

const CODE = "import a\n\nfunction one() {\n  first();\n  second();\n}\n\nfunction two() {\n  third();\n}\n";

test.each([
  "// ... rest unchanged",
  "# ... existing code ...",
  "/* rest of the file */",
  "// Other functions remain the same",
  "<!-- … -->",
  "[... omitted for brevity]",
])("code swapped for %j is refused", async (remark) => {
  await expect(edited(CODE, { content: `import b\n${remark}\n` })).rejects.toThrow(/New line 2.*would be lost/);
});

test.each([
  `${CODE}// ... and so on\n`,
  "import a\nf(\n...rest\n)\n",
  "def stub():\n    ...\n",
  "// Keeps the existing file.\n",
])("%j is no such remark", async (content) => {
  expect(await edited(CODE, { content })).toBe(content);
});

test("a likely mistake is refused once only", async () => {
  const { box, chat } = await withFiles({ a: CODE, b: CODE });
  for (const [file_path, content] of [
    ["a", "// ... rest unchanged\n"],
    ["b", block("import a", "import b")],
  ]) {
    refused(await chat.edit({ file_path, mode: "replace", content }), /send the same again/);
    expect(box.get(file_path)).toBe(CODE);
    ok(await chat.edit({ file_path, mode: "replace", content }));
    expect(box.get(file_path)).toBe(content);
  }
});

test.each([
  [`a.js\n${block("import a", "import b")}`, /is SEARCH\/REPLACE blocks/],
  ["<<<<<<< ORIGINAL\nx\n=======\ny\n>>>>>>> UPDATED\n", /is SEARCH\/REPLACE blocks/],
  ["--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-import a\n+import b\n", /is a patch/],
  ["*** Begin Patch\n*** Update File: a.js\n-import a\n+import b\n*** End Patch\n", /is a patch/],
  [`\`\`\`js\n${CODE}\`\`\`\n`, /code fence/],
  ["1 import b\n2 \n3 function one() {\n", /begin with their numbers/],
  ["import b\n[Cut to fit; read on with a.js:2-]\n", /note from a read/],
])("%j is not taken for a whole file, unless the file is empty or of that form", async (content, cause) => {
  await expect(edited(CODE, { mode: "replace", content })).rejects.toThrow(cause);
  for (const before of ["", content.replace(/\n$/, " \n")]) {
    expect(await edited(before, { mode: "replace", content })).toBe(content);
  }
});

test("a text about blocks may replace a file", async () => {
  const content = `Send this:\n\n${block("old", "new")}`;
  expect(await edited(CODE, { mode: "replace", content })).toBe(content);
});

test("a patch whose lines carry their numbers is refused, unless the file is a list of numbers", async () => {
  await expect(edited("a\nb\n", { patches: [patch(2, 1, "2 B\n3 C")] })).rejects.toThrow(/begin with their numbers/);
  expect(await edited("1 a\n2 b\n", { patches: [patch(2, 1, "2 B")] })).toBe("1 a\n2 B\n");
  expect(await edited("a\nb\n", { patches: [patch(2, 1, "2")] })).toBe("a\n2\n");
});

test.each([
  [{ mode: "replace", content: "", patches: [patch(1, 1, "x")] }, /takes no patches/],
  [{ mode: "search_replace", search: "a", replace: "b", to: "g" }, /takes no to.*two entries/],
  [{ mode: "move", to: "g", content: "x" }, /takes no content.*two entries/],
  [{ mode: "delete", content: "a" }, /takes no content/],
  [{ mode: "line_patch", patches: [patch(1, 1, "x")], search: "b", replace: "c" }, /takes no search/],
])("no field of %j is passed over", async (entry, cause) => {
  await expect(edited("a\nb\n", entry)).rejects.toThrow(cause);
});

test("a write that drops most of a long file is refused once", async () => {
  const long = numbered(300, (n) => `const value${n} = ${n};`);
  const { box, chat } = await withFiles({ a: long, b: long, wide: "word ".repeat(790).concat("\n").repeat(2) });
  const start = long.slice(0, 500);
  refused(await chat.edit({ file_path: "a", content: start }), /drops 92% .*300 lines before, 26 after.*same again/);
  refused(await chat.edit({ file_path: "wide", content: "" }), /drops 100%/);
  expect(box.get("a")).toBe(long);
  ok(await chat.edit({ file_path: "a", content: start }));
  ok(await chat.edit({ file_path: "a", content: "short files are exempt\n" }));
  ok(await chat.edit({ file_path: "b", content: long.slice(0, long.length * 0.6) }));
});

test("likely mistakes in later entries for one file are accepted the second time too", async () => {
  const { box, chat } = await withFiles({ a: CODE });
  const entries = [
    { file_path: "a", search: "import a", replace: "import b" },
    { file_path: "a", content: "// ... rest unchanged\n" },
  ];
  refused(await chat.edit(...entries), /send the same again/);
  ok(await chat.edit(...entries));
  expect(box.get("a")).toBe("// ... rest unchanged\n");
});
