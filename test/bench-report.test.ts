import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { comparison, figure } from "../bench/measure.ts";
import { summaryRows, table, withResults, withSection } from "../bench/report.ts";

test("a lost row stays in the table, held against the best of the other sides", () => {
  const rows = [
    comparison("a | b", { Belay: [3, 3, 9], slow: [30, 30, 30], fast: [2, 2, 2] }, 1),
    figure("c", 5, "MB", 8),
  ];
  expect(table(rows).replace(/ +/g, " ").split("\n").slice(2)).toEqual([
    "| a \\| b | 3 ms (9) | 30 ms (30) | 2 ms (2) | 1.5 | ≤ 1: **missed** |",
    "| c | 5 MB | | | | ≤ 8: met |",
  ]);
});

const PAGE = readFileSync(join(import.meta.dir, "../docs/performance.md"), "utf8");

test("writing a suite's results changes nothing else on the page", () => {
  const write = (page, suite, title) => withResults(page, suite, [comparison(title, { Belay: [1], other: [2] }, 1)]);
  for (const suite of ["peers", "shell", "new"]) {
    const page = write(write(PAGE, suite, "an old row"), suite, "a $& row");
    expect(page).toBe(write(PAGE, suite, "a $& row"));
    expect(page).toContain("| a $& row | 1 ms");
    const others = (text) => text.split("\n").filter((line) => /^(?!\|)|^\| (?:codemap|soak) /.test(line));
    expect(others(page)).toEqual(others(PAGE));
  }
  expect(withSection(PAGE, "machine", () => "Another machine.")).toContain("Another machine.");
});

test("the page gets every missed measure, and a count of all goals", () => {
  const rows = [
    figure("first", 1, "ms", 2),
    figure("fine", 1, "ms", 2),
    figure("slow, 10 files", 3, "ms", 2),
    figure("slow, 99 files", 4, "ms", 2),
  ];
  expect(summaryRows("new", rows)).toEqual([
    "| new (2/4) | first | 1 ms | 2 ms |",
    "| new | slow, 10 files | 3 ms | 2 ms, **missed** |",
  ]);
});
