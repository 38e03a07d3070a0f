// Tasks on files that are not plain text. A shell is given pdftotext and jq, which many machines lack.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { codeCell, notebook, printed } from "../../test/documents/samples.ts";
import { installed } from "../packages.ts";
import { shows } from "./steps.ts";

const REGIONS = ["North", "South", "East", "West", "Central", "Islands"];
const ORDERS = Array.from({ length: 600 }, (_, at) => [at + 1, REGIONS[at % 6], 20 + ((at * 37) % 180)]);
const totalOf = (region) => ORDERS.reduce((sum, [, own, amount]) => sum + (own === region ? amount : 0), 0);

/** It stands for a chart: as long as a small one, and as hard to compress. */
const CHART = createHash("shake256", { outputLength: 12_000 }).update("chart").digest("base64");

const CELLS = [
  codeCell("load", "import csv, statistics\nwith open('orders.csv') as file:\n    orders = list(csv.DictReader(file))"),
  codeCell("peek", "for order in orders[:10]:\n    print(order)", [
    printed(
      ORDERS.slice(0, 10)
        .map(([id, region, amount]) => `{'id': '${id}', 'region': '${region}', 'amount': '${amount}'}\n`)
        .join(""),
    ),
  ]),
  codeCell(
    "group",
    "by_region = {}\nfor order in orders:\n    by_region.setdefault(order['region'], []).append(int(order['amount']))",
  ),
  codeCell("totals", "totals = {region: sum(amounts) for region, amounts in by_region.items()}\ntotals", [
    { output_type: "display_data", metadata: {}, data: { "image/png": CHART, "text/plain": ["<Figure>"] } },
  ]),
  codeCell("mean", "print(statistics.mean(int(order['amout']) for order in orders))", [
    { output_type: "error", ename: "KeyError", evalue: "'amout'", traceback: ["KeyError: 'amout'"] },
  ]),
  codeCell("best", "print(max(totals, key=totals.get))"),
];

export const DOCUMENTS = [
  {
    title: "Answer a question on a PDF of 14 pages",
    repository: "minimist",
    needsShell: true,
    prepare: (box) =>
      copyFileSync(join(installed("pdf-parse@1.1.1"), "pdf-parse/test/data/01-valid.pdf"), box.path("paper.pdf")),
    async work(ways) {
      // The request: after how many failures is a fragment blacklisted?
      const rows = await ways.search("blacklist", "paper.pdf");
      const [row, line] = /(\d+):.*fragment as blacklisted.*/.exec(rows);
      const answer = /failures\s+(\d+ )?\(2 in/;
      assert.match(answer.test(row) ? row : await ways.readAround("paper.pdf", Number(line)), answer);
    },
  },
  {
    title: "Fix the cell of a notebook that failed",
    repository: "minimist",
    needsShell: true,
    prepare(box) {
      box.put("orders.csv", `id,region,amount\n${ORDERS.map((order) => `${order}\n`).join("")}`);
      box.put("sales.ipynb", notebook(CELLS));
    },
    async work(ways, box) {
      shows(await ways.readNotebook("sales.ipynb"), "order['amout']", "order['amount']");
      // An editing tool wants text that occurs once, and the stored error has the word too.
      const search = ways.editsByShell ? "amout" : "amout']";
      await ways.edit([{ path: "sales.ipynb", search, replace: search.replace("amout", "amount") }]);
      const { cells } = JSON.parse(box.get("sales.ipynb"));
      box.put("cells.py", cells.map(({ source }) => source.join("")).join("\n"));
      assert.match(box.sh("python3 cells.py"), /\n109\.\d+\n[A-Z]\w+\n$/);
      assert.deepEqual(cells[3], CELLS[3]);
    },
  },
  {
    title: "Read one sheet of a workbook",
    repository: "minimist",
    needsStep: "readSheet",
    async prepare(box) {
      const { Workbook } = await import(join(installed("exceljs@4.4.0"), "exceljs/excel.js"));
      const book = new Workbook();
      book.addWorksheet("Orders").addRows([["Order", "Region", "Amount"], ...ORDERS]);
      book.addWorksheet("Totals").addRows([["Region", "Total"], ...REGIONS.map((name) => [name, totalOf(name)])]);
      await book.xlsx.writeFile(box.path("sales.xlsx"));
    },
    work: async (ways) =>
      shows(await ways.readSheet("sales.xlsx", "Totals"), ...REGIONS.flatMap((name) => [name, `${totalOf(name)}`])),
  },
];
