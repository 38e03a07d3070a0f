// Budgets in bytes and lines, which some clients impose.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { budgetOf, fits, limitedTo, roughHead, roughTail, share, spend, take } from "../../src/text/budget.ts";
import { seeded } from "../support/checks.ts";

const lineBreaks = (text) => text.split("\n").length - 1;

test("every cut keeps to the bytes and lines of its budget, and takes all that it can", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", " ", "\n", "é", "語", "🙂"), minLength: 1, size: "medium" });
  let cut = 0;
  const property = fc.asyncProperty(text, fc.nat(150), fc.nat(12), async (whole, bytes, lines) => {
    const budget = limitedTo(budgetOf(10_000), { bytes, lines });
    const within = (part) => Buffer.byteLength(part) <= bytes && lineBreaks(part) <= lines;
    const { head, left } = await take(whole, budget);
    for (const part of [head, roughHead(whole, budget), roughTail(whole, budget)]) {
      expect([within(part), part.isWellFormed()]).toEqual([true, true]);
    }
    expect(await fits(whole, budget)).toBe(within(whole));
    const rest = { bytes: bytes - Buffer.byteLength(head), lines: lines - lineBreaks(head) };
    for (const after of [left, spend(budget, head)]) expect(after).toMatchObject(rest);
    if (head === whole) return;
    cut++;
    expect(within(head + [...whole.slice(head.length)][0])).toBe(false);
  });
  await fc.assert(property, seeded(500));
  expect(cut).toBeGreaterThan(100);
});

test("a share of a budget is a share of each measure", () => {
  const budget = limitedTo(budgetOf(1000), { bytes: 800, lines: 40 });
  expect(share(budget, 0.25)).toEqual({ tokens: 250, characters: 200, bytes: 200, lines: 10 });
  expect(share(budgetOf(1000), 0).bytes).toBe(Infinity);
});
