import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/** Imports point down this list only. Folders on one level do not import each other. */
const LEVELS = [
  ["main.ts"],
  ["cli"],
  ["http", "setup"],
  ["mcp"],
  ["tools"],
  ["app"],
  ["tasks"],
  ["threads", "overview"],
  ["shell", "files"],
  ["undo"],
  ["sandbox", "activity"],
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
  const files = [...new Bun.Glob("**/*.ts").scanSync(src)];
  expect(files.filter((file) => levelOf(file) < 0)).toEqual([]);
  const violations = files.flatMap((file) =>
    [...readFileSync(join(src, file), "utf8").matchAll(/(?:from |import\(|import |require\()"([^"]+)"/g)]
      .filter(([, specifier]) => violation(file, specifier))
      .map(([, specifier]) => `${file} imports ${specifier}`),
  );
  expect(violations).toEqual([]);
});
