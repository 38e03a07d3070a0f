import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { budgetOf, roughHead, roughTail, take } from "../../src/text/budget.ts";
import { estimateTokens } from "../../src/text/estimate.ts";
import { numbered, seeded } from "../support/checks.ts";
import { countTokens } from "../support/tokens.ts";

const own = (pattern) =>
  [...new Bun.Glob(pattern).scanSync({ cwd: `${import.meta.dir}/../..`, absolute: true })]
    .sort()
    .map((path) => readFileSync(path, "utf8"))
    .join("")
    .slice(0, 60_000);
const digest = (encoding) => (n) => Bun.SHA512.hash(String(n), encoding);
const characters = (from, count) => (n) => String.fromCodePoint(from + (Number(Bun.hash(String(n)) >> 16n) % count));
const run = (count, piece) => numbered(count, piece).replaceAll("\n", "");

const KINDS = {
  code: own("src/shell/**/*.ts"),
  "shell script": own("src/shell/**/*.{bash,zsh,sh}"),
  prose: own("docs/*.md"),
  "lock file": own("bun.lock"),
  numbers: numbered(5000),
  hex: numbered(200, digest("hex")),
  base64: numbered(200, digest("base64")),
  CJK: run(5000, characters(0x4e00, 20_000)),
  Cyrillic: run(5000, characters(0x410, 64)),
  emoji: run(3000, characters(0x1f300, 700)),
  "random letters": run(9000, characters(97, 26)),
  "random capitals": run(9000, characters(65, 26)),
  "random ASCII": run(9000, characters(32, 95)),
  "random symbols": run(9000, characters(33, 15)),
  "blank space": run(3000, (n) => [" ", "\t", "  ", "\r"][Number(Bun.hash(String(n)) % 4n)]),
  "special tokens": "<|endoftext|>".repeat(500),
};

test.each(Object.keys(KINDS))("the estimate errs high on %s", (kind) => {
  for (const part of KINDS[kind].match(/[\s\S]{2000,4000}/gu)) {
    expect(estimateTokens(part), part).toBeGreaterThanOrEqual(countTokens(part));
  }
});

test("the estimate is near enough on code that a usual read needs no count", () => {
  expect(estimateTokens(KINDS.code)).toBeLessThan(2 * countTokens(KINDS.code));
});

test("every cut fits its budget, and splits no character", async () => {
  const sample = fc.tuple(fc.constantFrom(...Object.values(KINDS)), fc.nat(1000));
  const property = fc.asyncProperty(sample, fc.integer({ min: 300, max: 1500 }), async ([whole, start], tokens) => {
    const text = [...whole.slice(0, 12_000).toWellFormed()].slice(start).join("");
    const budget = budgetOf(tokens);
    const [head, tail, exact] = [roughHead(text, budget), roughTail(text, budget), (await take(text, budget)).head];
    expect(text.startsWith(head) && text.endsWith(tail) && text.startsWith(exact)).toBe(true);
    for (const part of [head, tail, exact]) {
      expect(part.length).toBeGreaterThan(0);
      expect(part.isWellFormed()).toBe(true);
      expect(countTokens(part)).toBeLessThanOrEqual(tokens);
    }
  });
  await fc.assert(property, seeded(60));
});
