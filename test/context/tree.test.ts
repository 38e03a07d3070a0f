import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { drawTree } from "../../src/overview/tree.ts";
import { estimateTokens } from "../../src/text/estimate.ts";
import { seeded } from "../support/checks.ts";

function listingOf(files) {
  const above = (path) =>
    path
      .split("/")
      .slice(0, -1)
      .map((_, index, parts) => parts.slice(0, index + 1).join("/"));
  return { files, folders: [...new Set(files.flatMap(above))], links: [], unreadable: [], special: 0, complete: true };
}

/** Reads a tree back as a model would: the paths that it names, and how many more it counts. */
function readTree(text) {
  const [paths, stack] = [[], []];
  let more = 0;
  for (const line of text.split("\n").slice(1)) {
    const words = line.match(/"(?:[^"\\]|\\.)*"|\S+/g);
    const [folder, ...names] = words
      .filter((word) => word[0] !== "+")
      .map((word) => (word[0] === '"' ? JSON.parse(word) : word));
    stack.splice(line.search(/\S/) / 2, Infinity, folder === "./" ? "" : folder);
    paths.push(...names.map((name) => stack.join("") + name));
    more += Number(words.find((word) => word[0] === "+") ?? 0);
  }
  return { paths, more };
}

const sizeOf = (path) => (path.includes("zebra") ? 9000 : 100);
const many = (count, name) => Array.from({ length: count }, (_, index) => name(index));

test("a small workspace is drawn whole, with chains of folders joined", () => {
  const files = ["README.md", "src/a.ts", "src/deep/er/b c.ts"];
  expect(drawTree(listingOf(files), [], sizeOf, 500)).toBe(
    '# Tree (3 files)\n./ README.md\nsrc/ a.ts\n  deep/er/ "b c.ts"',
  );
});

test("source, manifests and files being worked on come before fixtures and vendored code", () => {
  const wanted = ["package.json", "README.md", "src/zebra.ts", "test/fixtures/case900.json"];
  const noise = [
    ...many(999, (n) => `test/fixtures/case${n}.json`),
    ...many(999, (n) => `vendor/lib${n}/index.js`),
    ...many(200, (n) => `a${n}.png`),
    ...many(200, (n) => `src/ant${n}.ts`),
  ];
  const { paths } = readTree(drawTree(listingOf([...new Set([...noise, ...wanted])]), [wanted[3]], sizeOf, 200));
  expect(paths).toEqual(expect.arrayContaining(wanted));
});

test("any tree fits its budget, names only real files, and accounts for all the others", () => {
  const folder = fc.array(fc.constantFrom("src", "a b", "test", "+1", "日本", ".hidden", "x"), { maxLength: 5 });
  const name = fc.string({ unit: fc.constantFrom("a", "q", " ", "+", '"', "\n", "é", "7"), maxLength: 12 });
  const path = fc.tuple(folder, name).map(([parts, stem]) => [...parts, `${stem}.c`].join("/"));
  const property = fc.property(
    fc.uniqueArray(path, { maxLength: 200, size: "max" }),
    fc.integer({ min: 75, max: 900 }),
    (files, tokens) => {
      const text = drawTree(listingOf(files), files.slice(0, 3), sizeOf, tokens);
      const { paths, more } = readTree(text);
      expect(estimateTokens(text)).toBeLessThanOrEqual(tokens);
      expect(files).toEqual(expect.arrayContaining(paths));
      expect(paths.length + more).toBe(files.length);
    },
  );
  fc.assert(property, seeded());
});
