import { expect, test } from "bun:test";
import { renderSvg } from "../../src/image/render.ts";
import { terminalSvg } from "../../src/image/terminal.ts";
import { look } from "./pictures.ts";

const run = (text, column, style) => ({ text, column, width: Bun.stringWidth(text), ...style });

test("cells keep their colours and places, and their text stays text", async () => {
  const rows = [
    [
      run(" ", 0, { background: 196 }),
      run(" ", 1, { background: "#123456" }),
      run(" ", 2, { foreground: 232, inverse: true }),
    ],
    [run("日e\u0301😀█", 0, { foreground: 21 })],
    [run("</text>&\x07\ud800", 0, { foreground: '"/><rect', bold: true, italic: true, underline: true })],
  ];
  const { png } = await renderSvg(terminalSvg({ columns: 12, rows, cursor: { row: 0, column: 9 } }), "black");
  const seen = await look({ data: png });
  const cell = (row, column) => seen.at(10 + 9 * column, 14 + 17 * row).slice(0, 6);
  expect([cell(0, 0), cell(0, 1), cell(0, 2), cell(0, 3)]).toEqual(["ff0000", "123456", "080808", "000000"]);
  expect([cell(1, 5), cell(1, 6)]).toEqual(["0000ff", "000000"]);
  expect(cell(0, 9)).not.toBe("000000");
});
