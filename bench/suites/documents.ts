// A PDF's text beside pdftotext's, in words and in time, and the reads of other documents.
import { changed, fixture, longPdf } from "../../test/documents/samples.ts";
import { makeBox } from "../../test/support/box.ts";
import { comparison, figure, inTurn, median, timed } from "../measure.ts";

const wordsOf = (text) => text.normalize("NFKC").match(/[\p{L}\p{N}]+/gu) ?? [];

/** The percentage of the words in `reference` that `text` lacks, counting repeats. */
function missingWords(reference, text) {
  const found = Map.groupBy(wordsOf(text), (word) => word);
  const expected = wordsOf(reference);
  return (100 * expected.filter((word) => !found.get(word)?.pop()).length) / expected.length;
}

export async function* suite() {
  const box = makeBox();
  const belay = await box.open();
  let saves = 0;
  /** Bytes after its end make the file new to Belay, so that it is converted again. */
  const readAnew = async (name, bytes) => {
    box.put(name, Buffer.concat([Buffer.from(bytes), Buffer.from(`\n%${saves++}\n`)]));
    const [elapsed, { text, isError }] = await timed(() => belay.read(`${name}:last5`));
    if (isError || !text.includes("document = ")) throw new Error(text);
    return elapsed;
  };
  // BELAY_BENCH_PDF names a real document to measure in place of the generated one.
  const pdf = process.env.BELAY_BENCH_PDF ? await Bun.file(process.env.BELAY_BENCH_PDF).bytes() : longPdf(100);
  yield figure("First read of a PDF, with the converter's start", await readAnew("a.pdf", pdf), "ms");

  const pdftotext = () => Bun.spawn(["pdftotext", box.path("a.pdf"), "-"], { stderr: "ignore" }).stdout.text();
  const sides = { Belay: () => readAnew("a.pdf", pdf), pdftotext: async () => void (await pdftotext()) };
  yield comparison("A PDF as text, once the converter runs", await inTurn(sides, { rounds: 12, warmUp: 3 }), 1.5);

  let text = "";
  for (let spec = "a.pdf"; spec; ) {
    const reply = await belay.read(spec);
    text += reply.text.replace(/^\d+ /gm, "");
    spec = /read on with ([^\s\]]+)/.exec(reply.text)?.[1];
  }
  yield figure("pdftotext's words that are missing", missingWords(await pdftotext(), text), "%", 2);

  const rows = `<row>${'<c s="2"><v>0.125</v></c>'.repeat(10)}</row>`.repeat(10_000);
  const sheet = () => `<worksheet><sheetData>${rows}</sheetData></worksheet>`;
  const others = {
    "A short Word document": fixture("plan.docx"),
    "A workbook of 100,000 cells": changed("book.xlsx", { "xl/worksheets/sheet2.xml": sheet }),
  };
  for (const [title, bytes] of Object.entries(others)) {
    const { Belay } = await inTurn({ Belay: () => readAnew("document", bytes) }, { rounds: 5 });
    yield figure(`${title} as text`, median(Belay), "ms");
  }
}
