import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { notebookText, parseNotebook, sourceOf } from "../../src/files/documents/notebook.ts";
import { changeNotebook } from "../../src/files/edit/notebook-json.ts";
import * as redactor from "../../src/secrets/redact.ts";
import { patch, rowsIn, token } from "../files/support.ts";
import { numbered, ok, refused, seeded } from "../support/checks.ts";
import { codeCell, notebook, openWith, printed } from "./samples.ts";

const TITLE = { cell_type: "markdown", id: "t", metadata: {}, source: ["# Größen"] };
const CELLS = [
  TITLE,
  codeCell("a", 'name = "a"\nprint(name)', [printed("a\n")]),
  codeCell("b", "1 + 1", [printed("2\n")]),
];
const TEXT =
  '# %% [markdown] cell 1\n# Größen\n# %% [code] cell 2\nname = "a"\nprint(name)\n#out| a\n# %% [code] cell 3\n1 + 1\n#out| 2\n';
const file_path = "n.ipynb";

async function openNotebook(json = notebook(CELLS)) {
  const opened = await openWith({ [file_path]: json });
  const read = ok(await opened.chat.read(file_path));
  return { ...opened, read, cells: () => JSON.parse(opened.box.get(file_path)).cells };
}

test.each([false, true])(
  "a search passes over outputs that quote the source (replace_all: %p)",
  async (replace_all) => {
    const { chat, cells } = await openNotebook(
      notebook([
        codeCell("a", "print(totl)", [printed("NameError: totl\n")]),
        codeCell("b", "log", [printed("totl\n")]),
      ]),
    );
    ok(await chat.edit({ file_path, search: "totl", replace: "total", replace_all }));
    expect(cells()).toMatchObject([{ source: ["print(total)"], outputs: [] }, { outputs: [printed("totl\n")] }]);
  },
);

test("a notebook shows its cells and short outputs, and its JSON under an encoding", async () => {
  const { box, chat, read } = await openNotebook();
  expect(rowsIn(read)).toBe(TEXT);
  expect(rowsIn(await chat.read("n.ipynb#3"))).toBe("# %% [code] cell 3\n1 + 1\n#out| 2\n");
  expect(rowsIn(await chat.call("ReadFiles", { file_paths: [file_path], encoding: "utf-8" }))).toBe(notebook(CELLS));
  const error = { output_type: "error", ename: "E", evalue: "v", traceback: ["\x1b[31mKeyError\x1b[0m: 1"] };
  const cutSecret = `${"x".repeat(180)} ${token(1)}\n`;
  box.put(
    "long.ipynb",
    notebook([codeCell("a", "run()", [printed(`10%\r100%\n${cutSecret}${numbered(500)}`), error])]),
  );
  const text = rowsIn(await chat.read("long.ipynb"));
  expect(text).toMatch(/#out\| 100%\n.*REDACTED.*\[491 more lines\].*#out\| 500\n#out\| KeyError: 1\n$/s);
  expect(text).not.toContain("ghp_");
});

test("a changed cell loses its output, all other bytes stay, and undo brings it back", async () => {
  const forms = [
    (cells) => notebook(cells),
    (cells) => notebook(cells).replace('"nbformat"', '"low": -Infinity,\n "mean": NaN,\n "nbformat"'),
    (cells) => `\ufeff${notebook(cells, 2).replaceAll("\n", "\r\n")}`,
    (cells) => notebook(cells, 0).replace("öß", "\\u00f6\\u00df").replace('"nbformat"', '"scale":1.50,"nbformat"'),
  ];
  for (const form of forms) {
    const { box, chat } = await openNotebook(form(CELLS));
    const reply = ok(await chat.edit({ file_path, search: 'name = "a"', replace: 'name = "b"\nname += "\\n"' }));
    expect(reply.text).toContain("cleared the output of cell 2");
    expect(box.get(file_path)).toBe(form([TITLE, codeCell("a", 'name = "b"\nname += "\\n"\nprint(name)'), CELLS[2]]));
    expect(reply.field("revision")).toBe((await chat.read(file_path)).field("revision"));
    ok(await chat.call("EditFiles", { undo_id: reply.field("undo_id") }));
    expect(box.get(file_path)).toBe(form(CELLS));
  }
});

test("cells are added, removed, moved and retyped by their markers", async () => {
  const { box, chat, cells } = await openNotebook();
  const added = ok(
    await chat.edit({
      file_path,
      search: "# %% [code] cell 3",
      replace: "\n# %% [code] cell 3\nnew()\n\n# %% [code] cell 4",
    }),
  );
  const { id } = cells()[2];
  expect(box.get(file_path)).toBe(notebook([TITLE, CELLS[1], { ...codeCell(id, "new()"), metadata: {} }, CELLS[2]]));
  ok(await chat.edit({ file_path, expected_revision: added.field("revision"), patches: [patch(7, 2, "")] }));
  expect(box.get(file_path)).toBe(notebook(CELLS));
  ok(await chat.edit({ file_path, content: '# %% [code]\n1 + 1\n# %% [raw] cell 2\nname = "a"\nprint(name)\n' }));
  expect(cells()).toEqual([
    CELLS[2],
    { cell_type: "raw", id: "a", metadata: { tags: ["a"] }, source: CELLS[1].source },
  ]);
  ok(await chat.edit({ file_path: "new.ipynb", content: "# %% [markdown]\nHi\n# %%\nx = 1\n" }));
  expect(JSON.parse(box.get("new.ipynb")).cells.map((cell) => [cell.cell_type, ...cell.source])).toEqual([
    ["markdown", "Hi"],
    ["code", "x = 1"],
  ]);
  ok(await chat.edit({ file_path, mode: "delete" }));
});

test("a write that would lose the notebook, or its outputs unseen, is refused", async () => {
  const { box, chat } = await openNotebook();
  refused(await chat.edit({ file_path, content: "print(1)\n" }), /neither a notebook's cells nor its valid JSON/);
  refused(await chat.edit({ file_path, content: "print(1)\n", encoding: "utf-8" }), /neither/);
  refused(await chat.edit({ file_path, content: notebook([]) }), /outputs and metadata that you have not seen/);
  refused(await chat.edit({ file_path, search: "#out| 2", replace: "#out| 3" }), /are outputs/);
  refused(await chat.edit({ file_path, search: "1 + 1", replace: "# %% Setup\n1" }), /no cell's marker/);
  refused(await chat.edit({ file_path, search: '"python"', replace: '"julia"' }), /encoding utf-8/);
  expect(box.get(file_path)).toBe(notebook(CELLS));
  ok(await chat.call("ReadFiles", { file_paths: [file_path], encoding: "utf-8" }));
  ok(await chat.edit({ file_path, search: '"python"', replace: '"julia"' }));
  expect(box.get(file_path)).toBe(notebook(CELLS).replace("python", "julia"));
});

test("an unread notebook's refusal shows its cells, and a broken one is plain text", async () => {
  const broken = notebook(CELLS).replace(' "nbformat"', '=======\n "nbformat"');
  const { box, chat } = await openWith({ [file_path]: notebook(CELLS), "broken.ipynb": broken });
  const entry = { file_path, content: TEXT.replace("1 + 1", "2 + 2") };
  expect(rowsIn(refused(await chat.edit(entry), /not read it yet/))).toBe(TEXT);
  ok(await chat.edit(entry));
  expect(rowsIn(await chat.read("broken.ipynb"))).toBe(broken);
  refused(await chat.edit({ file_path: "broken.ipynb", content: TEXT }), /no valid notebook/);
  ok(await chat.edit({ file_path: "broken.ipynb", search: "=======\n", replace: "" }));
  expect(box.get("broken.ipynb")).toBe(notebook(CELLS));
});

test("a cell's new syntax error is named, IPython's own lines are none, and a secret keeps its value", async () => {
  const { chat, cells } = await openNotebook(notebook([TITLE, codeCell("a", `key = "${token(2)}"\nrun()`)]));
  const magics = "%matplotlib inline\nif key:\n    !ls -l\nfiles = !ls\nlen?\nawait run()";
  expect(ok(await chat.edit({ file_path, search: "run()", replace: magics })).text).not.toContain("syntax error");
  expect(ok(await chat.edit({ file_path, search: "await run()", replace: "def f(:" })).text).toContain(
    "syntax error at n.ipynb:10, in cell 2",
  );
  ok(await chat.edit({ file_path, content: rowsIn(await chat.read(file_path)).replace("def f(:", "pass") }));
  expect(cells()[1].source[0]).toBe(`key = "${token(2)}"\n`);
});

test("any cells come back from their text unchanged, and a change to one touches no other", () => {
  const line = fc.constantFrom(
    "",
    "x",
    "  é",
    "# %%",
    "# %% [code] cell 1",
    "\\# %% a",
    "#out| 1",
    "# %%time",
    '"\\',
    "a\r",
    "\ud800",
  );
  const sources = fc.array(
    fc.array(line, { maxLength: 4 }).map((all) => all.join("\n")),
    { minLength: 1, maxLength: 5 },
  );
  const holds = (all, pick) => {
    const json = notebook(all.map((source, at) => codeCell(`c${at}`, source, [printed("out\n")])));
    const parsed = parseNotebook(json);
    const { text } = notebookText(parsed, redactor);
    expect(changeNotebook(json, parsed, text, text).json).toBe(json);
    const at = pick % all.length;
    const marker = new RegExp(`^# %% \\[code\\] cell ${at + 1}\n`, "m");
    const { cells } = parseNotebook(changeNotebook(json, parsed, text, text.replace(marker, "$&new\n")).json);
    expect(cells.toSpliced(at, 1)).toEqual(parsed.cells.toSpliced(at, 1));
    expect([cells[at].id, sourceOf(cells[at]).trimEnd()]).toEqual([
      `c${at}`,
      `new\n${sourceOf(parsed.cells[at])}`.trimEnd(),
    ]);
  };
  fc.assert(fc.property(sources, fc.nat(), holds), seeded(500));
});

test("a changed cell keeps its id, metadata and attachments though the markers' numbers are dropped, shifted or repeated", () => {
  const picture = { ...TITLE, attachments: { "a.png": { "image/png": "AAAA" } }, source: ["![a](attachment:a.png)"] };
  const json = notebook([picture, codeCell("a", "rate = 0.1\nepochs = 3"), codeCell("b", "train(rate)")]);
  const before = notebookText(parseNotebook(json), redactor).text;
  const edited = before.replace("![a]", "See ![a]").replace("epochs = 3", "epochs = 4");
  const added = edited.replace("# %% [code] cell 2", "# %% [code] cell 2\nimport os\n$&");
  let count = 0;
  for (const after of [added, added.replace(/ cell \d/g, ""), added.replace(/cell \d/g, () => `cell ${++count}`)]) {
    const { cells } = JSON.parse(changeNotebook(json, parseNotebook(json), before, after).json);
    expect(cells.map(({ metadata }) => metadata.tags)).toEqual([undefined, undefined, ["a"], ["b"]]);
    expect([cells[0].id, cells[0].attachments, cells[2].id]).toEqual(["t", picture.attachments, "a"]);
  }
});
