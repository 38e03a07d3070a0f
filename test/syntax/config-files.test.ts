import { expect, test } from "bun:test";
import { newSyntaxErrors } from "../../src/code/syntax/check.ts";
import { makeBox } from "../support/box.ts";
import { ok, testWith } from "../support/checks.ts";

const linesWith = async (...args) => (await newSyntaxErrors(...args)).map(({ line }) => line);

/** Make refuses these, at the line that is given. */
const REFUSED = [
  ["all:\n    echo a\n", 2],
  ["all:\n\techo a\n  @echo b\n", 3],
  ["all: a\n\n  # build\n  $(CC) -o $@ $^\na:\n", 4],
  ["all:\n \techo a\n", 2],
  ["all:\r\n    echo a\r\n", 2],
  ["all: a \\\n     b\n    cc -DX=1 a\na b:\n", 3],
  ["all:\nifeq (1,1)\n    echo a\nendif\n", 3],
  ["all: $(A:.c=.o)\n  if true; then echo; fi\n", 2],
  ["define A\nx\nendef\nall::\n  $(MAKE)\n", 5],
];

/** Make takes these for a rule or an assignment, and never runs the command. */
const MISREAD = [
  "all:\n    docker run -p 80:80 web\n",
  'all:\n    echo "done: $@"\n',
  "all:\n    @files=`ls`; echo $$files\n",
  "all:\n    CGO_ENABLED=0 go build\n",
];

const VALID = [
  "all:\n\techo a \\\n    b\n",
  "A = 1 \\\n    2\n  B := 3\nall: a \\\n    b\na b:\n",
  "all:\n\t@true\nifdef A\n  B = 1\n  C=a b\n  include a.mk\n  a b: c\n  $(info x)\nelse\n  $(EMPTY)\nendif\n",
  "all:\n\t@true\ndefine RECIPE\nx:\n    echo a\nendef\n",
  ".RECIPEPREFIX = >\nall:\n> echo a\n",
  "all:\n    # a comment\n    \n\t@true\n  .PHONY: all\n",
  "all: A = 1\n  B = 2\nall:\n",
  "all:\n\tif true; then \\\n  echo; fi\n  $(eval A = 1)\n",
];

test.each(REFUSED)("a recipe indented with spaces is named: %j", async (text, line) => {
  for (const name of ["Makefile", "GNUmakefile", "build/rules.mk"]) {
    expect(await newSyntaxErrors(name, undefined, text)).toMatchObject([
      { line, message: expect.stringMatching(/tab/) },
    ]);
  }
});

test.each(MISREAD)("so is a command that make would misread: %j", async (text) => {
  expect(await linesWith("Makefile", undefined, text)).toEqual([2]);
});

test.each(VALID)("spaces that make allows pass: %j", async (text) => {
  expect(await linesWith("Makefile", undefined, text)).toEqual([]);
});

testWith("make")("make agrees with these samples", () => {
  const box = makeBox();
  const complaint = (text) => {
    box.put("Makefile", text);
    return box.sh("LC_ALL=C make -n 2>&1 >/dev/null || true");
  };
  for (const [text, line] of REFUSED) expect(complaint(text)).toContain(`Makefile:${line}: *** missing separator`);
  for (const text of VALID) expect(complaint(text)).toBe("");
});

test("an edit to a Makefile is blamed only for its own spaces", async () => {
  const box = makeBox();
  box.put("Makefile", `old:\n  echo old\n${"\n".repeat(9)}all:\n\techo a\n`);
  const chat = await box.open();
  await chat.read("Makefile");
  const edit = async (search, replace) => ok(await chat.edit({ file_path: "Makefile", search, replace })).text;
  expect(await edit("echo a", "echo b")).not.toContain("syntax error");
  expect((await edit("\techo b\n", "\techo b\n    echo c\n")).match(/syntax error at \S+/g)).toEqual([
    "syntax error at Makefile:14:",
  ]);
});

const commented = (body) => `{\n  // why\n  ${body},\n}\n`;

test.each([
  ["test.tsconfig.json", '"files": []'],
  ["config/base.json", '"compilerOptions": {}'],
  ["node.json", '"extends": "@tsconfig/node22"'],
  ["all.json", '"references": [{ "path": "a" }]'],
  ["packages/tsconfig/react.json", '"extends": "./base.json"'],
  [".vscode/mcp.json", '"servers": {}'],
  ["/home/me/.config/zed/keymap.json", '"a": 1'],
  [".eslintrc.base.json", '"rules": {}'],
  ["pyrightconfig.json", '"include": []'],
  ["themes/dark-color-theme.json", '"colors": {}'],
])("%s may have comments, and is still checked", async (name, body) => {
  expect(await linesWith(name, undefined, commented(body))).toEqual([]);
  expect(await linesWith(name, undefined, commented(`${body} 1`))).toEqual([3]);
});

test("other JSON stays strict, a package.json with settings for TypeScript too", async () => {
  expect(await linesWith("data.json", undefined, commented('"a": 1'))).toEqual([2]);
  expect(await linesWith("package.json", undefined, commented('"ts-node": { "compilerOptions": {} }'))).toEqual([2]);
});
