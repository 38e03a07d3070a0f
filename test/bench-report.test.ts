import { expect, test } from "bun:test";
import { comparison, figure } from "../bench/measure.ts";
import { table, withTable } from "../bench/report.ts";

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

test("writing a suite's table changes nothing else on the page", () => {
  const page = (first) => withTable(withTable("# Page\n", "one", first), "two", "kept");
  expect(withTable(page("old"), "one", "new $&")).toBe(page("new $&"));
  expect(page("old")).toContain("<!-- bench one -->\nold\n<!-- end of one -->");
});
