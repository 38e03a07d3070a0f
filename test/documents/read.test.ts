import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { zipSync } from "fflate";
import { shownNumber } from "../../src/files/documents/charts.ts";
import { rowsIn, token } from "../files/support.ts";
import { ok, refused } from "../support/checks.ts";
import { changed, fixture, lines, longPdf, openWith, pdf, SCAN } from "./samples.ts";

const fixtures = (...names) => Object.fromEntries(names.map((name) => [name, fixture(name)]));
const CHART = "[bar chart: Sales by quarter]\n|  | Cups |\n| Q1 | 10 |\n| Q2 | 30 |\n";

test("a PDF is read by its pages and bookmarks, whatever its name", async () => {
  const three = pdf([lines("one"), lines("two", "hy-", "phenated word"), lines("three")]);
  const { chat } = await openWith({ download: three, ...fixtures("plan.pdf"), "a.ts": 'const magic = "%PDF-1.4";\n' });
  const whole = ok(await chat.read("download"));
  expect(whole.field("document")).toBe("PDF, 3 pages");
  expect(rowsIn(whole)).toBe("[page 1]\none\n[page 2]\ntwo\nhyphenated\nword\n[page 3]\nthree\n");
  const pagesOf = async (spec) =>
    rowsIn(ok(await chat.read(`download#${spec}`)))
      .match(/\d/g)
      .join("");
  for (const [spec, pages] of Object.entries({
    2: "2",
    "2-3": "23",
    "2-": "23",
    "1,3": "13",
    "page=3": "3",
    "2-9": "23",
  }))
    expect(await pagesOf(spec)).toBe(pages);
  refused(await chat.read("download#4"), /It has 3 pages/);
  expect(rowsIn(await chat.read("download:last1"))).toBe("three\n");
  expect(rowsIn(ok(await chat.read("plan.pdf#Steps")))).toMatch(/^Steps\n1\. ?Order beans\n2\. ?Hire staff\n$/);
  expect(ok(await chat.read("a.ts")).field("document")).toBeUndefined();
});

test("a scanned page names the call that shows it, and comments are text", async () => {
  const note = "<</Subtype/Text/Rect[0 0 9 9]/T(Reviewer)/Contents(Too vague)>>";
  const { chat } = await openWith({
    "a.pdf": pdf([lines("typed"), SCAN, "", `${lines("7")} ${SCAN}`]),
    "b.pdf": pdf([lines("x")], note),
    "c.pdf": pdf([lines("a\\001\\004\\005".repeat(9))]),
  });
  const { text } = ok(await chat.read("a.pdf"));
  expect(text).toContain("[Little or no readable text on pages 2, 4, as in a scan. Look with ReadImage a.pdf#2]");
  expect(text).toContain("[page 3: blank]");
  expect((await chat.read("c.pdf")).text).toMatch(/ReadImage c\.pdf#1.*its fonts garble the text/s);
  expect((await chat.read("a.pdf#1")).text).not.toContain("ReadImage");
  expect((await chat.read("b.pdf")).text).toContain("[comment by Reviewer: Too vague]");
});

test("a long document pages like any file, and a changed one is read anew", async () => {
  const { box, chat } = await openWith({ "long.pdf": longPdf(60) });
  let [spec, seen, replies] = ["long.pdf", "", 0];
  for (; spec; replies++) {
    const reply = ok(await chat.read(spec));
    seen += rowsIn(reply);
    spec = /read on with ([^\s\]]+)/.exec(reply.text)?.[1];
  }
  expect(replies).toBeGreaterThan(1);
  expect([seen.match(/p\d+l\d+/g).length, new Set(seen.match(/p\d+l\d+/g)).size]).toEqual([3000, 3000]);
  box.put("long.pdf", pdf([lines("short now")]));
  expect(rowsIn(await chat.read("long.pdf"))).toBe("[page 1]\nshort now\n");
});

test("a long document opens with its headings", async () => {
  const padded = changed("plan.docx", {
    "word/document.xml": (xml) => xml.replace("Order beans", "beans ".repeat(5000)),
  });
  const { chat } = await openWith({ "plan.docx": padded });
  expect((await chat.read("plan.docx")).field("contents")).toMatch(
    /^#Launch plan :1-\d+, #Steps :3-5, #Budget :6-\d+, #Risks /,
  );
  expect((await chat.read("plan.docx#Risks")).field("contents")).toBeUndefined();
});

test("Word and OpenDocument keep headings, lists, tables, comments and charts", async () => {
  const { chat } = await openWith(fixtures("plan.docx", "plan.odt", "plan.doc", "plan.epub"));
  for (const name of ["plan.docx", "plan.odt"]) {
    expect(rowsIn(ok(await chat.read(name)))).toStartWith(
      "# Launch plan\nShip the café in May [comment by Reviewer: Is May realistic?], with max_retries set.\n" +
        `## Steps\n1. Order beans\n2. Hire staff\n## Budget\n| Item | Cost |\n| Größe | 1,200 |\n${CHART}# Risks\nRain may come.\n`,
    );
    expect(rowsIn(await chat.read(`${name}#steps`))).toBe("## Steps\n1. Order beans\n2. Hire staff\n");
    refused(await chat.read(`${name}#3`), /no numbered pages\. Its headings: Launch plan, Steps, Budget, Risks/);
  }
  expect((await chat.read("plan.docx")).text).toContain("[page header: Draft for review]");
  for (const name of ["plan.doc", "plan.epub"])
    expect(ok(await chat.read(name)).text).toMatch(/Ship the café in May.*Rain may come/s);
});

test("slides keep their numbers, speaker notes and charts", async () => {
  const { chat } = await openWith(fixtures("talk.pptx", "talk.odp"));
  for (const name of ["talk.pptx", "talk.odp"]) {
    const text = rowsIn(ok(await chat.read(name))).replaceAll("## ", "");
    expect(text).toBe(
      `[slide 1]\nWelcome\nFirst point\n[speaker notes]\nSpeak slowly\n[slide 2]\n[slide 3]\nResults\n${CHART}`,
    );
    expect(rowsIn(await chat.read(`${name}#2`))).toBe("[slide 2]\n");
  }
});

test("a sheet reads as it is shown, under its row numbers and column letters", async () => {
  const { chat } = await openWith(fixtures("book.xlsx", "book.ods", "book.xls"));
  for (const name of ["book.xlsx", "book.ods"]) {
    const sales = rowsIn(ok(await chat.read(`${name}#Sales`)));
    expect(sales).toStartWith(
      "[sheet 1: Sales]\n| row | B | C | D | E | F |\n| 1 | Sales report |\n| 3 | Day | Share | Price | Code | Paid |\n" +
        "| 4 | 1 Mar 2026 | 12.5% | $1,234.50 | 00007 | TRUE |\n| 5 (hidden) | 2 Mar 2026 | 50.0% | ($20.00) | 00042 | FALSE |\n" +
        "| 7 | Total <br> net |  | 1214.5 |\n",
    );
    expect(sales).toContain("[line chart: Price by code]\n|  | Price |\n| 7 | 1234.5 |\n");
    expect(sales).toMatch(/D7 \[comment.*: Before tax\]/);
    expect(rowsIn(await chat.read(`${name}#2024`))).toContain("last year");
    for (const asked of ["3", "In & Out"])
      expect(rowsIn(await chat.read(`${name}#${asked}`))).toStartWith("[sheet 3: In & Out] (hidden)");
    refused(await chat.read(`${name}#Costs`), /No such sheet\. Its sheets: Sales, 2024, In & Out/);
  }
  const old = ok(await chat.read("book.xls#Sales"));
  expect(old.text).toContain("| 12.5% | $1,234.50 | 00007 |");
  expect(old.field("document")).toContain("hidden rows");
});

test("workbooks from a Mac, from a script and with many rows", async () => {
  const sheet = (rows) => () => `<x:worksheet xmlns:x="urn:x"><x:sheetData>${rows}</x:sheetData></x:worksheet>`;
  const cells =
    '<x:c t="inlineStr"><x:is><x:t>a|b_x000A_c</x:t></x:is></x:c><x:c><x:f>A1*2</x:f><x:v/></x:c><x:c><x:v>0.30000000000000004</x:v></x:c>';
  const many = Array.from({ length: 60_000 }, (_, at) => `<x:row><x:c><x:v>${2 * at}</x:v></x:c></x:row>`).join("");
  const { chat } = await openWith({
    "mac.xlsx": changed("book.xlsx", {
      "xl/workbook.xml": (xml) => xml.replace("<workbookPr", '<workbookPr date1904="1"'),
    }),
    "script.xlsx": changed("book.xlsx", {
      "xl/worksheets/sheet2.xml": sheet(`<x:row>${cells}</x:row>`),
      "xl/worksheets/sheet3.xml": sheet(many),
    }),
  });
  expect((await chat.read("mac.xlsx")).text).toContain("| 2 Mar 2030 | 12.5% |");
  expect((await chat.read("script.xlsx#2")).text).toContain("| 1 | a\\|b <br> c | =A1*2 | 0.3 |");
  expect(rowsIn(await chat.read("script.xlsx:last1"))).toBe("| 60000 | 119998 |\n");
});

test("what cannot be read is named with its cause, and the other files are read", async () => {
  const swollen = changed("plan.docx", { "word/more.xml": () => randomBytes(400_000).toBase64() });
  // The size that the archive's directory declares for its last entry.
  swollen.writeUint32LE(300 * 2 ** 20, swollen.lastIndexOf("PK\x01\x02") + 24);
  const { chat } = await openWith({
    ...fixtures("locked.pdf"),
    "cut.pdf": pdf([lines("x")]).slice(0, 80),
    "cut.docx": fixture("plan.docx").subarray(0, 2000),
    "swollen.docx": swollen,
    "plain.zip": zipSync({ "a.bin": new Uint8Array(99) }, { level: 0 }),
    "good.pdf": pdf([lines("fine")]),
  });
  refused(await chat.read("locked.pdf"), /^locked\.pdf cannot be read: it is encrypted\. Ask the user/);
  for (const name of ["cut.pdf", "cut.docx"]) refused(await chat.read(name), /damaged or cut short/);
  refused(await chat.read("swollen.docx"), /unpacks to over 256 MiB/);
  refused(await chat.read("plain.zip"), /is binary/);
  expect(ok(await chat.read("cut.pdf", "good.pdf")).text).toContain("2 fine");
});

test("secrets in a document are hidden, and a hidden document is not opened", async () => {
  const secret = token(1);
  const split = `${secret.slice(0, 9)}</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>${secret.slice(9)}`;
  const files = {
    "a.pdf": pdf([lines(`key ${secret}`)]),
    "a.docx": changed("plan.docx", { "word/document.xml": (xml) => xml.replace("Risks", split) }),
    "private/b.pdf": pdf([lines("salaries")]),
  };
  const { chat, view } = await openWith(files, { flags: ["--hide", "private/**"] });
  const { text } = await chat.read("a.pdf", "a.docx", "a.docx#none");
  expect(text.match(/REDACTED/g).length).toBe(3);
  expect(text).not.toContain(secret.slice(9, 20));
  refused(await chat.read("private/b.pdf#1"), /may not be read/);
  refused(await view("private/b.pdf#1"), /may not be read/);
});

test("no edit puts text in a document's place, but one can be moved and deleted", async () => {
  const files = { ...fixtures("plan.docx", "book.xls"), "plain.pdf": pdf([lines("words")]) };
  const { box, chat } = await openWith(files);
  for (const [file_path, bytes] of Object.entries(files)) {
    ok(await chat.read(file_path));
    refused(await chat.edit({ file_path, content: "words\n" }), /It is a document/);
    refused(await chat.edit({ file_path, content: "words\n", encoding: "latin1" }), /It is a document/);
    refused(await chat.edit({ file_path, search: "words", replace: "other" }), /It is a document/);
    refused(await chat.edit({ file_path, mode: "delete" }, { file_path, content: "words\n" }), /It is a document/);
    expect(box.get(file_path, "hex")).toBe(Buffer.from(bytes).toString("hex"));
  }
  refused(await chat.edit({ file_path: "new.docx", content: "words\n" }), /would open in no program/);
  ok(await chat.edit({ file_path: "plan.docx", mode: "delete" }, { file_path: "plain.pdf", to: "moved.pdf" }));
  expect([box.has("plan.docx"), box.has("moved.pdf")]).toEqual([false, true]);
});

test("merged cells, hidden columns, foreign currencies and formulas that were saved as 0", async () => {
  const text = (at, words) => `<c r="${at}" t="inlineStr"><is><t>${words}</t></is></c>`;
  const power =
    '<c r="C2" t="inlineStr"><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r></is></c>';
  const book = changed("book.xlsx", {
    "xl/worksheets/sheet1.xml": () =>
      `<worksheet><cols><col min="3" max="3" hidden="1"/></cols><sheetData><row r="1">${text("A1", "North")}${text("B1", "2025")}${text("C1", "stale")}</row>` +
      `<row r="2"><c r="B2"><f>6*7</f><v>0</v></c>${power}</row></sheetData><mergeCells><mergeCell ref="A1:A2"/><mergeCell ref="B1:C1"/></mergeCells></worksheet>`,
  });
  const { chat } = await openWith({ "a.xlsx": book });
  expect(rowsIn(ok(await chat.read("a.xlsx#1")))).toContain(
    "| row | A | B | C (hidden) |\n| 1 | North | 2025 | ← |\n| 2 | ↑ | =6*7 | 10^6 |\n",
  );
  expect(shownNumber(1234, "#,##0 [$€-407]")).toBe("1,234 €");
  expect(shownNumber(45355, "[$-407]d. mmmm yyyy")).toBe("4. März 2024");
});

test("raised numbers, tabs and merged cells do not run together in Word or PowerPoint", async () => {
  const run = (words, style = "") => `<w:r><w:rPr>${style}</w:rPr><w:t>${words}</w:t></w:r>`;
  const raised = (words) => run(words, '<w:vertAlign w:val="superscript"/>');
  const cell = (words, merge = "") => `<w:tc><w:tcPr>${merge}</w:tcPr><w:p>${run(words)}</w:p></w:tc>`;
  const body =
    `<w:p>${run("10")}${raised("1")}${raised("2")}${run(" on the 4")}${raised("th")}</w:p><w:tbl>` +
    `<w:tr>${cell("tall", '<w:vMerge w:val="restart"/>')}${cell("wide", '<w:gridSpan w:val="2"/>')}</w:tr>` +
    `<w:tr>${cell("", "<w:vMerge/>")}${cell("1")}${cell("2")}</w:tr></w:tbl>`;
  const { chat } = await openWith({
    "a.docx": changed("plan.docx", {
      "word/document.xml": (xml) => xml.replace("<w:body>", `$&${body}`),
      "word/header1.xml": (xml) => xml.replace("Draft for review", "Rev 3</w:t><w:tab/><w:t>12 May"),
    }),
    "a.pptx": changed("talk.pptx", {
      "ppt/slides/slide1.xml": (xml) =>
        xml.replace("First point", '10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6'),
    }),
  });
  const text = rowsIn(ok(await chat.read("a.docx")));
  expect(text).toStartWith("10^12 on the 4th\n| tall | wide | ← |\n| ↑ | 1 | 2 |\n");
  expect(text).toContain("[page header: Rev 3 12 May]");
  expect(rowsIn(ok(await chat.read("a.pptx#1")))).toContain("10^6\n");
});

test("OpenDocument marks raised numbers and hidden slides", async () => {
  const styles =
    '<style:style style:name="up" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>' +
    '<style:style style:name="off" style:family="drawing-page"><style:drawing-page-properties presentation:visibility="hidden"/></style:style>';
  const talk = changed("talk.odp", {
    "content.xml": (xml) =>
      xml
        .replace("<office:automatic-styles>", `$&${styles}`)
        .replace(/(<draw:page [^>]*draw:style-name=")[^"]*/, "$1off")
        .replace("First point", '10<text:span text:style-name="up">6</text:span>'),
  });
  const { chat } = await openWith({ "a.odp": talk });
  expect(rowsIn(ok(await chat.read("a.odp")))).toMatch(/^\[slide 1\] \(hidden\)\n.*10\^6\n.*\[slide 2\]\n/s);
});

test("a date that is saved in ISO form reads as the sheet shows it", async () => {
  const book = changed("book.xlsx", {
    "xl/worksheets/sheet1.xml": (xml) => xml.replace(/(<c r="B4" s="\d+")><v>\d+/, '$1 t="d"><v>2024-03-04T10:00:00'),
  });
  const { chat } = await openWith({ "a.xlsx": book });
  expect(rowsIn(ok(await chat.read("a.xlsx#1")))).toContain("| 4 | 4 Mar 2024 |");
});
