import { expect, test } from "bun:test";
import { numbered } from "../support/checks.ts";
import { block, edited, rewritten } from "./support.ts";

const byBlock = (before, search, replace, marker) => edited(before, { content: block(search, replace, marker) });

test.each([
  ["a whole line comes before a part of one", "max = 1\nx = 1\n", "x = 1", "x = 2", "max = 1\nx = 2\n"],
  ["a whole line comes before an indented one", "go()\n  go()\n", "go()", "stop()", "stop()\n  go()\n"],
  ["parts of two lines", "a = f(1,\n  2) + 3\n", "1,\n  2)", "7)", "a = f(7) + 3\n"],
  ["a first line without its indentation", "  a()\n  b()\n", "a()\n  b()", "a()\n  c()", "  a()\n  c()\n"],
  ["trailing space in the file stays on kept lines", "a  \nb\t\n", "a\nb", "a\nB", "a  \nB\n"],
  ["trailing space in the search", "a\nb\n", "a \nb ", "a \nB", "a\nB\n"],
  ["trailing space across parts of lines", "x(a, \n  b) y\n", "a,\n  b", "a,\n  c", "x(a, \n  c) y\n"],
  ["space after the match stays", "  - item  \n", "- item", "- thing", "  - thing  \n"],
  [
    "too little indentation",
    "    if a:\n\n        b\n",
    "if a:\n\n    b",
    "if a:\n\n    c\nd",
    "    if a:\n\n        c\n    d\n",
  ],
  ["lines wrapped in a block", "    b()\n", "b()", "if a:\n    b()", "    if a:\n        b()\n"],
  ["too much indentation", "if a:\n  b\n", "    if a:\n      b", "    if a:\n      c", "if a:\n  c\n"],
  [
    "four spaces for a tab",
    "\tif a {\n\t\tb\n",
    "    if a {\n        b",
    "    if a {\n            c",
    "\tif a {\n\t\t\tc\n",
  ],
  ["two spaces for a tab", "\tif a {\n\t\tb\n", "  if a {\n    b", "  if a {\n      c", "\tif a {\n\t\t\tc\n"],
  [
    "spaces for tabs, and a level lost",
    "\t\tgo()\n",
    "    go()",
    "    if a {\n        go()",
    "\t\tif a {\n\t\t\tgo()\n",
  ],
  ["no indentation, and spaces for tabs", "\tgo()\n", "go()", "if a {\n    go()\n}", "\tif a {\n\t\tgo()\n\t}\n"],
  ["a comment's alignment under tabs", "\tgo()\n", "go()", "/*\n * why\n */\ngo()", "\t/*\n\t * why\n\t */\n\tgo()\n"],
  ["tabs for spaces", "a:\n  b:\n    c\n", "\t\tc", "\t\tc:\n\t\t\td", "a:\n  b:\n    c:\n      d\n"],
  ["look-alikes stay on kept lines", "“a” – b…\nc\n", '"a" - b...\nc', '"a" - b...\nd', "“a” – b…\nd\n"],
  ["look-alikes inside a line", "‘a’ say(‘x’) ‘b’\n", "say('x')", "say(y)", "‘a’ say(y) ‘b’\n"],
  ["look-alikes in the search", "it's\u00a0so\n", "it’s so", "no", "no\n"],
  ["copied line numbers", "a\n\n  b\n", "1 a\n2\n3   b", "1 a\n2 \n3   c\n  d", "a\n\n  c\n  d\n"],
  ["a line number tells twins apart", "x\ny\nx\n", "3 x", "3 z", "x\ny\nz\n"],
  ["a number that is the line's text", "10 apples\n", "1 10 apples", "20 pears", "20 pears\n"],
  ["a new number in the text", "name\n5 pears\n", "2 5 pears", "3 pears", "name\n3 pears\n"],
  ["a new number after the line's", "name\n5 pears\n", "2 5 pears", "2 3 pears", "name\n3 pears\n"],
  ["a numbered line removed", "a\nb\nc\n", "1 a\n2 b", "2 b", "b\nc\n"],
  ["an empty replacement removes the lines", "a\nb\nc\n", "b", undefined, "a\nc\n"],
  ["a blank replacement leaves a blank line", "a\nb\nc\n", "b", "", "a\n\nc\n"],
  ["removing the last line keeps the open end", "a\r\nb", "b", undefined, "a"],
  ["lines that end with a carriage return", "a\rb\rc\r", "a\nb", "a\nx\nb", "a\rx\rb\rc\r"],
  ["a new line takes its neighbour's end", "a\nb\r\nc\n", "b", "x\nb\ny", "a\nx\r\nb\r\ny\r\nc\n"],
  ["CRLF in the block", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"],
])("%s", async (_, before, search, replace, after) => {
  expect(await byBlock(before, search, replace)).toBe(after);
});

test.each([
  ["a statement after it", "    ", "a = 1\n    b = 2"],
  ["a statement before it", "\t\t", "b();\n\n\t\ta = 1"],
  ["a block around it", "    ", "if b:\n        a = 1"],
  ["a block after it", "  ", "a = 1\n  if (b) {\n    c();\n  }"],
  ["a block on one line", "  ", "if (b) c();\n  a = 1"],
  ["the items of a list", "  ", "a = 1,\n  b = 2,"],
  ["closed tags", "  ", "<li>a</li>\n  <li>b</li>"],
  ["a key that is also a keyword", "      ", "if: failure()\n      run: b"],
  ["a list at its key's depth", "      ", "steps:\n      - b"],
  ["an increment", "\t", "a++\n\tb = 2"],
  ["a comment", "    ", "# as follows:\n    a = 1"],
  ["a colour", "  ", "a { color: #333; }\n  b { color: #444; }"],
])("later lines that have the file's indentation do not get it twice: %s", async (_, lead, replace) => {
  const [before, after] = [`x\n${lead}a = 1\ny\n`, `x\n${lead}${replace}\ny\n`];
  expect(await edited(before, { search: "a = 1", replace })).toBe(after);
  expect(await edited(before, { search: "a = 1\n", replace: `${replace}\n` })).toBe(after);
  expect(await edited(before, { search: "a = 1 ", replace })).toBe(after);
  expect(await byBlock(before, "a = 1", replace)).toBe(after);
});

test.each(["if b:  # why", "if (b) {", "b.each do |c|", "if [ -f b ]; then", "b("])(
  "the line after `%s` is indented beyond it",
  async (opener) => {
    expect(await edited("  a\n", { search: "a", replace: `${opener}\n  a` })).toBe(`  ${opener}\n    a\n`);
  },
);

test.each(["pull_request:", "- name: b", "if (b)", "def b", "b(c,", "b &&", '<a href="/b">', "c int) {"])(
  "the line after `%s` may or may not be indented beyond it, so the edit is refused",
  async (first) => {
    await expect(edited("  a\n", { search: "a", replace: `${first}\n  a` })).rejects.toThrow(/Indent both/);
    expect(await edited("  a\n", { search: "  a", replace: `  ${first}\n  a` })).toBe(`  ${first}\n  a\n`);
  },
);

test.each([
  ["twins", "x\ny\nx\n", "x", "z", /2 matches, on lines 1, 3/],
  ["twins on one line", "f(a, a)\n", "a", "b", /2 matches, on line 1\./],
  ["matches that overlap", "aaa\n", "aa", "b", /2 matches/],
  ["twins at different depths", "  go()\n    go()\n", "go()", "x", /lines 1, 2/],
  ["an indented line and a part of another", "  return x\n  return x + 1\n", "return x", "y", /lines 1, 2/],
  ["uneven indentation", "a\n  b\n  c\n", "a\n  b\nc", "d", /Line 3 is indented differently/],
  ["a replacement left of the margin", "a\n", "    a", "b", /cannot follow/],
  ["indentation that only the replacement's first line has", "\ta()\n}\n", "a()\n}", "\tb()\n}", /cannot follow/],
  ["indentation that only the replacement has", "    a()\n", "a()", "    a()\n    b()", /cannot follow/],
  ["the same under mixed tabs and spaces", "\ta\n    b\n", "a\nb", "\ta\n    c", /cannot follow/],
  ["a near fit at every line", "  x\n".repeat(5000), `${"x\n".repeat(100)} x`, "y", /recurs all over/],
  ["a wrong line number", "a\nb\n", "1 b", "1 c", /no match/],
  ["numbers on a part of a line", "a\nb and c\n", "2 b", "2 d", /no match/],
  ["a number that may be text", "apples\n", "1 apples", "30 pears", /may or may not/],
  ["the line's number, or a new one in the text", "name\n5 pears\n", "2 5 pears", "2 pears", /may or may not/],
  ["the next line's number", "name\npears\n", "2 pears", "3 pears", /may or may not/],
  ["a number on a new line only", "name\nb\n", "2 b", "b\n3 apples", /may or may not/],
  ["numbers that are off", "a\nb\nc\n", "2 a\n3 b", "x", /line numbers, leave them out/],
  ["an empty file", "", "a", "x", /The file is empty/],
  ["an escaped line end", "a\nb\n", "a\\nb", "x", /not a line end/],
  ["a blank line that is not there", "a\nb\n", "a\n", "c", /no match/],
  ["inner spacing", "f(a,  b)\n", "f(a, b)", "g", /file: {3}f\(a, {2}b\)\n {2}search: f\(a, b\)/],
  ["an invisible character", "total\u200b = 1\n", "total = 1", "g", /total\\u\{200b\} = 1/],
  [
    "an edit that was already made",
    "const limit = 20;\n",
    "const limit = 10;",
    "const limit = 20;",
    /already at line 1/,
  ],
])("refused: %s", async (_, before, search, replace, cause) => {
  await expect(byBlock(before, search, replace)).rejects.toThrow(cause);
});

test("@line picks among matches, and only a match that is on that line", async () => {
  const before = "x\ny\nx\ny\n";
  expect(await byBlock(before, "x\ny", "z", " @3")).toBe("x\ny\nz\n");
  expect(await byBlock(before, "x\ny", "z", " @2")).toBe("z\nx\ny\n");
  await expect(byBlock(before, "x", "z", " @9")).rejects.toThrow(/lines 1, 3/);
  expect(await byBlock("a\nb\n", "b", "c", " @9")).toBe("a\nc\n");
});

test("the search and replace fields are taken to the letter", async () => {
  expect(await edited("a\nb\n", { search: "a", replace: "" })).toBe("\nb\n");
  expect(await edited("a\r\nb\n", { search: "a\n", replace: "x" })).toBe("xb\n");
  expect(await edited("a\nb", { search: "b", replace: "b\n" })).toBe("a\nb\n");
  expect(await edited("aaa\r\naa", { search: "aa", replace: "b\nc", replace_all: true })).toBe("b\r\nca\r\nb\r\nc");
  await expect(edited("a  b\n", { search: "a b", replace: "c", replace_all: true })).rejects.toThrow(/no match/);
});

test("each matching strategy that was needed is named", async () => {
  const content =
    block("a", "A") +
    block("b", "B\nB") +
    block("c ", "C") +
    block("d", "D\nD") +
    block("'e'", "E") +
    block("6 f", "F");
  const { notes } = await rewritten("a\n(b)\nc\n  d\n‘e’\nf\n", { content });
  expect(notes.join("\n")).toMatch(
    /^block 2 .*inside.*\n.*3 .*trailing.*\n.*4 .*indentation.*\n.*5 .*look-alike.*\n.*6 .*numbers$/,
  );
});

test("blocks that matched alike share a note, and a match that splits a word says so", async () => {
  const { notes } = await rewritten("  x\n  b\n120 apples\n", {
    content: block("x", "X\nX") + block("b", "B\nB") + block("20 apples", "x"),
  });
  expect(notes).toEqual([
    expect.stringMatching(/^blocks 1, 2 .*indentation/),
    expect.stringMatching(/^block 3 .*longer word/),
  ]);
  const all = await rewritten("id idle\n", { search: "id", replace: "key", replace_all: true });
  expect(all.notes).toEqual(["matched 2 times, 1 in a longer word or number"]);
});

test("a long search that nearly fits everywhere in a file of one character is refused", async () => {
  const half = "a".repeat(20_000);
  await expect(edited("a".repeat(4e6), { search: `${half}b${half}`, replace: "" })).rejects.toThrow(/no match/);
});

test("every failed block is reported, and so are blocks that overlap", async () => {
  const content = block("a\nb", "x") + block("b\nc", "y") + block("gone", "z");
  await expect(edited("a\nb\nc\n", { content })).rejects.toThrow(
    /Block 3 has no match[\s\S]*Blocks 1 and 2 overlap on line 2/,
  );
});

test.each([
  ["<<<<<<< SEARCH\na\n>>>>>>> REPLACE", /Block 1 has no ======= line/],
  ["<<<<<<< SEARCH\na\n=======\nb", /Block 1 has no >>>>>>> REPLACE/],
  [`${block("a", "b")}<<<<<<< SEARCH\na\n${block("a", "b")}`, /Block 2 has no >>>>>>> REPLACE/],
  [`${block("a", "b")}c\n=======\nd\n>>>>>>> REPLACE`, /Line 7 .* out of place/],
  [block("a\n=======", "b"), /more than one ======= line/],
  ["<<<<<<< SEARCH\n=======\nb\n>>>>>>> REPLACE", /is empty/],
  ["just text", /no SEARCH\/REPLACE block/],
])("broken blocks: %j", async (content, cause) => {
  await expect(edited("a\n", { mode: "search_replace", content })).rejects.toThrow(cause);
});

test("a code fence around blocks, and a heading's underline within one, do no harm", async () => {
  const content = `\`\`\`diff\n${block("Title\n=====", "Name\n====")}\`\`\`\n`;
  expect(await edited("Title\n=====\n", { content })).toBe("Name\n====\n");
});

test("a miss among 50,000 lines shows the nearest", async () => {
  const before = numbered(50_000, (n) => `  const value${n} = compute(${n}, "text");`);
  const search = '  const value41000 = compute(41000, "text");\n  const value41001 = compute(41001, "test");';
  await expect(byBlock(before, search, "")).rejects.toThrow(/41000 {3}const value41000[\s\S]*Line 41001 differs/);
});
