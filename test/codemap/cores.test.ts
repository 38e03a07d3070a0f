import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { countWords, isNamed, splitName } from "../../src/code/map/names.ts";
import { buildGraph, pageRank } from "../../src/code/map/ranking/graph.ts";
import { outlineItems } from "../../src/code/map/ranking/outline-items.ts";
import { rankFiles } from "../../src/code/map/ranking/rank.ts";
import { isolate } from "../../src/code/map/recovery.ts";
import { linesOf } from "../../src/code/map/source.ts";
import {
  amountOf,
  definitionsIn,
  keyIn,
  packSummary,
  tableOf,
  unpackSummary,
  wordKey,
} from "../../src/code/map/summary.ts";
import { LANGUAGES } from "../../src/code/syntax/languages.ts";
import { budgetOf } from "../../src/text/budget.ts";
import { estimateTokens } from "../../src/text/estimate.ts";
import { filePager } from "../../src/tools/code-map/pages.ts";
import { seeded } from "../support/checks.ts";

const word = fc.stringMatching(/^[a-zé][a-z_0-9]{0,8}$/).filter((text) => !/^(this|self|prototype)$/.test(text));
const textOf = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: "max" }).map((parts) => parts.join(""));
const table = (names, amount = 1) => tableOf(new Map(names.map((name) => [name, amount])));
const linked = (names, amount) => tableOf(new Map(names.map((name) => [`x ${name}`, amount])));
const definitionOf = (name, at) => ({
  name,
  owners: [],
  kind: "function",
  signature: name,
  start: at,
  end: at,
  parent: -1,
});

const names = fc.subarray(["alpha", "beta", "gamma", "delta", "kappa", "sigma"]);
const repository = fc.array(fc.tuple(names, names), { minLength: 1, maxLength: 12 }).map((files) =>
  files.map(([uses, defines], at) => {
    const tables = [linked(uses, 1), linked(defines, 64), table([...uses, ...defines])];
    const summary = unpackSummary(packSummary(tables, defines.map(definitionOf)));
    return { path: `f${at}`, grammar: { id: "x" }, summary, pathWords: table([]), weight: 1 };
  }),
);

test("a name splits the same in every language's spelling, and may leave out any owner", () => {
  const separator = fc.constantFrom(".", "::", "#", "->", "\\", ":", "<T>::");
  const property = fc.property(fc.array(word, { maxLength: 4 }), word, separator, (owners, name, between) => {
    expect(splitName([...owners, name].join(between))).toEqual({ owners, name });
    expect(isNamed({ owners, name }, { owners: owners.filter((_, at) => at % 2), name })).toBe(true);
    expect(isNamed({ owners, name }, { owners: [...owners, "Other"], name })).toBe(false);
  });
  fc.assert(property, seeded());
});

test("a character's line is one more than the line ends before it", () => {
  const property = fc.property(textOf("a", "\n", "\r\n", "🧾"), fc.nat(), (text, seed) => {
    const at = seed % (text.length + 1);
    expect(linesOf(text).at(at)).toBe(text.slice(0, at).split("\n").length);
  });
  fc.assert(property, seeded());
});

test("a summary reads back with every amount within a half step, and nothing else", () => {
  const entries = fc.uniqueArray(fc.tuple(word, fc.integer({ min: 1, max: 181 })), { selector: ([text]) => text });
  const property = fc.property(entries, fc.string({ unit: "grapheme" }), (amounts, name) => {
    const summary = unpackSummary(packSummary([table([]), table(["one"]), tableOf(new Map(amounts))], [{ name }]));
    for (const [text, amount] of amounts)
      expect(amountOf(summary.words, wordKey(text)) / amount).toBeWithin(0.84, 1.19);
    expect(amountOf(summary.words, wordKey("NOT THERE"))).toBe(0);
    expect(definitionsIn(summary)).toEqual([{ name }]);
  });
  fc.assert(property, seeded());
});

test("PageRank makes no rank from nothing, and reaches only the files that the seed leads to", async () => {
  const leadsTo = (from, to) => from.summary.uses.some((use) => amountOf(to.summary.defines, keyIn(use)));
  let linkedCases = 0;
  const property = fc.asyncProperty(repository, async (files) => {
    const seeds = Float64Array.from(files, (_, at) => Number(at === 0));
    const { files: ranks } = await pageRank(await buildGraph(files), seeds, 0.8);
    const reached = new Set([files[0]]);
    for (const from of reached) for (const to of files) if (leadsTo(from, to)) reached.add(to);
    expect(ranks.reduce((a, b) => a + b)).toBeWithin(1, 1 / (1 - 0.8));
    expect(files.filter((file, at) => ranks[at] > 0 && !reached.has(file))).toEqual([]);
    expect(files.filter((file, at) => leadsTo(files[0], file) && !(ranks[at] > 0))).toEqual([]);
    if (reached.size > 1) linkedCases++;
  });
  await fc.assert(property, seeded());
  expect(linkedCases).toBeGreaterThan(seeded().numRuns / 4);
});

test("every definition is listed once, best first, whatever the query", async () => {
  const labels = (items) => items.map(({ file, index }) => `${file.path} ${index}`).sort();
  const property = fc.asyncProperty(repository, names, async (files, words) => {
    const items = [
      ...outlineItems(await rankFiles(files, { query: words.join(" "), touched: new Map(), activity: new Map() })),
    ];
    const all = files.flatMap((file) => {
      const indices = [...definitionsIn(file.summary).keys()];
      return (indices.length ? indices : [undefined]).map((index) => ({ file, index }));
    });
    expect(labels(items)).toEqual(labels(all));
    const scores = items.map(({ score }) => score);
    expect(scores.every(Number.isFinite)).toBe(true);
    expect(scores).toEqual(scores.toSorted((a, b) => b - a));
  });
  await fc.assert(property, seeded());
});

test("pages hold every row in order, and pass their budget only to show one row", () => {
  const property = fc.property(fc.array(word), fc.integer({ min: 1, max: 80 }), (words, tokens) => {
    const pager = filePager(words.map(definitionOf), { redact: (text) => text });
    const rows = [];
    for (let rest = { offset: 0 }; rest; ) {
      const page = pager(rest.offset, budgetOf(tokens));
      if (page.lines.length > 1) expect(estimateTokens(page.lines.join("\n"))).toBeLessThanOrEqual(tokens);
      rows.push(...page.lines);
      rest = page.rest;
    }
    expect(rows).toEqual(words.map((name, at) => `${at}-${at} ${name}`));
  });
  fc.assert(property, seeded());
});

test("a page keeps to a client's limit on lines or bytes", () => {
  const pager = filePager(["größe", "größe", "größe", "größe"].map(definitionOf), { redact: (text) => text });
  for (const limit of [{ lines: 2 }, { bytes: 35 }]) {
    expect(pager(0, { ...budgetOf(1000), ...limit })).toMatchObject({
      lines: ["0-0 größe", "1-1 größe"],
      rest: { offset: 2 },
    });
  }
});

test("preparing a text for its parser moves no character, and writes only blanks and semicolons", () => {
  const text = textOf(
    ...'#if A\n|#else\n|#endif\n|#define X \\\n|class |API |Q_OBJECT|f(|)|{|}|;|\n|\r\n| |/*|*/|//|"|🧾'.split("|"),
    ..."int |>\n|  <T>|cfg_x! {\n|}\n|class A\n|@Inject |constructor".split("|"),
  );
  for (const { prepare, onlyCode } of LANGUAGES.filter(({ prepare }) => prepare)) {
    const property = fc.property(text, (source) => {
      for (const result of [prepare(source), onlyCode?.(source) ?? source]) {
        expect(result.length).toBe(source.length);
        expect(result.split("").filter((unit, at) => unit !== source[at] && !" ;".includes(unit))).toEqual([]);
      }
    });
    fc.assert(property, seeded());
  }
});

test("isolating a block keeps it and only empties other lines", () => {
  const property = fc.property(textOf("a", "  ", "\n", "{", "}", "end", "//"), fc.nat(), (text, seed) => {
    const lines = text.split("\n");
    const result = isolate(lines, seed % lines.length).split("\n");
    expect(result.length).toBe(lines.length);
    expect(result[seed % lines.length]).toBe(lines[seed % lines.length]);
    expect(result.filter((line, at) => line && line !== lines[at])).toEqual([]);
  });
  fc.assert(property, seeded());
});

test("words meet across case styles and endings", () => {
  const stems = (text) => [...countWords(text).keys()].sort();
  for (const text of ["parseHeaders", "PARSE_HEADER", "the header parsing", "ParsedHeader"]) {
    expect(stems(text)).toEqual(stems("parse header"));
  }
  expect(stems("class")).not.toEqual(stems("clash"));
});

test("a text counts as the sum of its words", () => {
  const word = /[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]{2,}|\d{3,}|[^\P{L}\0-\x7f]{2,}/gu;
  const property = fc.property(fc.string({ unit: fc.constantFrom(..."abzABZ09_ @[`{é合"), size: "large" }), (text) => {
    const expected = new Map();
    for (const one of text.match(word) ?? []) countWords(one, 1, expected);
    expect(countWords(text)).toEqual(expected);
  });
  fc.assert(property, seeded());
  expect(Object.fromEntries(countWords("parseHTTPHeader404 x9 parse"))).toEqual({ pars: 2, http: 1, head: 1, 404: 1 });
});
