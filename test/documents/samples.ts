// Makes small documents. Those in fixtures/documents were saved by LibreOffice, and book.xlsx by XlsxWriter.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { makeBox } from "../support/box.ts";

export const fixture = (name) => readFileSync(join(import.meta.dir, "../fixtures/documents", name));

/** A fixture with some of its parts changed. Each function takes and gives a part's text. */
export function changed(name, changes) {
  const parts = unzipSync(fixture(name));
  for (const [part, change] of Object.entries(changes)) {
    const text = parts[part] ? strFromU8(parts[part]) : "";
    const result = change(text);
    if (result === text) throw new Error(`${part} did not change`);
    parts[part] = strToU8(result);
  }
  return Buffer.from(zipSync(parts));
}

/** The drawing commands for lines of text. */
export const lines = (...texts) => `BT /F 11 Tf 14 TL 40 740 Td ${texts.map((text) => `(${text}) Tj T*`).join(" ")} ET`;
export const SCAN = "612 0 0 792 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 00ff> EI";

/** A PDF with one page for each string of drawing commands. `annotations` go on every page. */
export function pdf(pages, annotations = "") {
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/MediaBox[0 0 612 792]/Count ${pages.length}/Kids[${pages.map((_, at) => `${4 + 2 * at} 0 R`).join(" ")}]>>`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ...pages.flatMap((commands, at) => [
      `<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Annots[${annotations}]/Contents ${5 + 2 * at} 0 R>>`,
      `<</Length ${commands.length}>>\nstream\n${commands}\nendstream`,
    ]),
  ];
  let [body, table] = ["%PDF-1.4\n", `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`];
  for (const [at, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  return `${body}${table}trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${body.length}\n%%EOF\n`;
}

/** A PDF of full pages, on which every word says where it stands. */
export const longPdf = (pages) =>
  pdf(
    Array.from({ length: pages }, (_, page) =>
      lines(
        ...Array.from(
          { length: 50 },
          (_, line) => `p${page + 1}l${line + 1} holds a dozen plain words, as a line of a report might.`,
        ),
      ),
    ),
  );

export const codeCell = (id, source, outputs = []) => ({
  cell_type: "code",
  execution_count: outputs.length ? 3 : null,
  id,
  metadata: { tags: [id] },
  outputs,
  source: source.match(/[^\n]*\n|[^\n]+/g) ?? [],
});
export const printed = (text) => ({ name: "stdout", output_type: "stream", text: [text] });

/** As Jupyter saves it. */
export const notebook = (cells, indent = 1) =>
  `${JSON.stringify({ cells, metadata: { language_info: { name: "python" } }, nbformat: 4, nbformat_minor: 5 }, null, indent)}\n`;

/** A thread in a workspace with these files, none of them read. */
export async function openWith(files, { flags = [], env = {} } = {}) {
  const box = makeBox();
  Object.assign(box.env, env);
  for (const [name, data] of Object.entries(files)) box.put(name, data);
  const chat = await box.open({}, flags);
  return { box, chat, view: (file_path) => chat.call("ReadImage", { file_path }) };
}
