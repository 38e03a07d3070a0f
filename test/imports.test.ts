import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/** Imports point down this list only. Folders on one level do not import each other. */
const LEVELS = [
  ["main.ts"],
  ["cli"],
  ["http", "setup"],
  ["mcp"],
  ["tools", "ui"],
  ["views"],
  ["app"],
  ["tasks"],
  ["threads", "overview"],
  ["shell", "files"],
  ["undo"],
  ["sandbox", "activity", "grants"],
  ["policy"],
  ["code"],
  ["secrets", "workspace", "image"],
  ["store"],
  ["text"],
  ["runtime"],
];

const src = join(import.meta.dir, "../src");
const partOf = (file) => file.split("/")[0];
const levelOf = (file) => LEVELS.findIndex((parts) => parts.includes(partOf(file)));

function violation(file, specifier) {
  if (specifier.startsWith("@modelcontextprotocol/")) return !["mcp", "http"].includes(partOf(file));
  if (!specifier.startsWith(".")) return false;
  const target = relative(src, join(src, dirname(file), specifier));
  return !target.startsWith("..") && partOf(target) !== partOf(file) && levelOf(target) <= levelOf(file);
}

test("the rule tells an import that points down from one that does not", () => {
  expect(violation("tools/a.ts", "../shell/b.ts")).toBe(false);
  expect(violation("shell/a.ts", "../tools/b.ts")).toBe(true);
  expect(violation("shell/a.ts", "../files/b.ts")).toBe(true);
  expect(violation("tools/a.ts", "@modelcontextprotocol/sdk/types.js")).toBe(true);
});

test("imports point down the layout, and only mcp/ imports the MCP SDK", () => {
  const files = [...new Bun.Glob("**/*.{ts,tsx}").scanSync(src)];
  expect(files.filter((file) => levelOf(file) < 0)).toEqual([]);
  const violations = files.flatMap((file) =>
    [...readFileSync(join(src, file), "utf8").matchAll(/(?:from |import\(|import |require\()"([^"]+)"/g)]
      .filter(([, specifier]) => violation(file, specifier))
      .map(([, specifier]) => `${file} imports ${specifier}`),
  );
  expect(violations).toEqual([]);
});

const sources = [...new Bun.Glob("**/*.{ts,tsx}").scanSync(src)];
const textOf = (file) => readFileSync(join(src, file), "utf8");
const matching = (pattern, files = sources) => files.filter((file) => pattern.test(textOf(file)));

/** The files that lie on a circle of imports, or lead to one. Imports of types count, and so do lazy ones. */
function inCircles(graph) {
  const left = new Map(graph);
  for (let size = -1; size !== left.size; ) {
    size = left.size;
    for (const [file, imports] of left) {
      const isImported = [...left.values()].some((others) => others.includes(file));
      if (!isImported || !imports.some((other) => left.has(other))) left.delete(file);
    }
  }
  return [...left.keys()];
}

test("nothing imports in a circle", () => {
  expect(inCircles(Object.entries({ a: ["b"], b: ["c"], c: ["b", "d"], d: [] }))).toEqual(["b", "c"]);
  const importsOf = (file) =>
    [...textOf(file).matchAll(/(?:from |import\(|import )"(\.[^"]+)"/g)].map(([, path]) => join(dirname(file), path));
  expect(inCircles(sources.map((file) => [file, importsOf(file)]))).toEqual([]);
});

test("no folder has over 20 source files", () => {
  const folders = [...Map.groupBy(sources, (file) => dirname(file))];
  expect(folders.filter(([, files]) => files.length > 20).map(([folder]) => folder)).toEqual([]);
});

test("only policy/mode.ts compares a mode's name", () => {
  expect(matching(/[=!]== "(wcgw|architect|code_writer)"/)).toEqual(["policy/mode.ts"]);
});

test("a tool reaches the disk only through its context", () => {
  const tools = sources.filter((file) => partOf(file) === "tools");
  expect(matching(/"node:fs|Bun\.(file|write|spawn)|workspace\/(open-file|walk|git)\.ts/, tools)).toEqual([]);
});
