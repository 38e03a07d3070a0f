// The map reads trees from the parser's memory and matches queries itself. Tree-sitter's own cursor and engine judge both.
import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { Query } from "web-tree-sitter";
import { flatten, MISSING, NAMED } from "../../src/code/map/flat-tree.ts";
import { compileQuery, findMatches } from "../../src/code/map/query.ts";
import { languageById, languageOf } from "../../src/code/syntax/languages.ts";
import { parserFor, withTree } from "../../src/code/syntax/parser.ts";
import { seeded } from "../support/checks.ts";

const folder = join(import.meta.dir, "../fixtures/codemap");
const samples = readdirSync(folder).filter((name) => !name.endsWith(".outline"));
/** A busy machine must not end a parse. */
const parsed = (parser, text, read) => withTree(parser, text, read, Infinity);

function nodesByCursor(root) {
  const nodes = [];
  const cursor = root.walk();
  function visit() {
    const { nodeTypeId, currentFieldId, nodeIsNamed, nodeIsMissing, startIndex, endIndex } = cursor;
    const node = [
      nodeTypeId,
      currentFieldId,
      (nodeIsNamed && NAMED) | (nodeIsMissing && MISSING),
      startIndex,
      endIndex,
    ];
    nodes.push(node);
    if (cursor.gotoFirstChild()) {
      do visit();
      while (cursor.gotoNextSibling());
      cursor.gotoParent();
    }
    node.push(nodes.length);
  }
  visit();
  cursor.delete();
  return nodes;
}

function nodesByCopy(root) {
  const { types, fields, flags, from, to, after } = flatten(root);
  return Array.from(types, (type, at) => [type, fields[at], flags[at], from[at], to[at], after[at]]);
}

function described(matches) {
  const each = matches.map(({ patternIndex, captures }) => {
    const places = captures.map(
      ({ name, node, from, to }) => `${name} ${from ?? node.startIndex}-${to ?? node.endIndex}`,
    );
    return `${patternIndex}: ${places.sort().join(", ")}`;
  });
  return [...new Set(each)].sort();
}

test.each(samples)("%s: the copy of a tree has the library's nodes, also where the text is damaged", async (name) => {
  const [parser, source] = [await parserFor(languageOf(name)), readFileSync(join(folder, name), "utf8")];
  const inserted = fc.constantFrom("", "(", "}", '"', "é🧾", "\n".repeat(20), " ".repeat(300), "x".repeat(300));
  const property = fc.property(fc.nat(source.length), fc.nat(40), inserted, (at, cut, text) => {
    const [copy, own] = parsed(parser, source.slice(0, at) + text + source.slice(at + cut), (root) => [
      nodesByCopy(root),
      nodesByCursor(root),
    ]);
    expect(copy).toEqual(own);
  });
  fc.assert(property, { ...seeded(), numRuns: 20, examples: [[0, 0, ""]] });
});

async function bothMatches(grammar, source, text) {
  const parser = await parserFor(grammar);
  return parsed(parser, text, (root) => [
    described(findMatches(compileQuery(parser.language, source), flatten(root), text)),
    described(new Query(parser.language, source).matches(root)),
  ]);
}

// The library also refuses a pattern that its grammar cannot produce.
test.each(samples)("%s: the grammar's queries match as in the library", async (name) => {
  const [grammar, text] = [languageOf(name), readFileSync(join(folder, name), "utf8")];
  const [found, expected] = await bothMatches(grammar, grammar.definitions + grammar.calls, text);
  expect(found).toEqual(expected);
  expect(found).not.toBeEmpty();
});

test.each([
  "(arguments . (_) @first)",
  "(arguments (_) @last .)",
  "(arguments (identifier) @one . (identifier) @next)",
  "(arguments (identifier) @one (number) @later)",
  "(variable_declarator name: (_) @name !value)",
  "(variable_declarator name: (_) @name value: (_)? @value)",
  '(binary_expression operator: _ @sign right: [(number) @digits (identifier)] @right) ; "a comment"',
  '((identifier) @name (#match? @name "^\\\\w$") (#not-any-of? @name "a" "b") (#not-eq? @name "f"))',
])("%s matches as in the library", async (source) => {
  const text = "let a, b = 1; f(a, b, /* c */ c, 2, long, 3 + d, e - 4); g(); h(1 +);";
  const [found, expected] = await bothMatches(languageById("javascript"), source, text);
  expect(found).toEqual(expected);
  expect(found).not.toBeEmpty();
});

test.each([
  ["(arguments (identifier)* @all)", "unsupported syntax"],
  ["((comment) (identifier))", "a group of siblings"],
  ["(_ (identifier))", "a wildcard"],
  ["(expression)", "hidden node expression"],
  ["(arguments colour: (_))", "unknown field colour"],
  ['((identifier) @name (#is? @name "local"))', "unknown predicate #is?"],
  ["(arguments", "unsupported syntax"],
])("%s is refused, not misread", async (source, message) => {
  const { language } = await parserFor(languageById("javascript"));
  expect(() => compileQuery(language, source)).toThrow(message);
});
