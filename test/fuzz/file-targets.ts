// Fuzz targets for text files.
import assert from "node:assert/strict";
import { markdownHeadings } from "../../src/code/outlines/markdown.ts";
import { findSection } from "../../src/code/outlines/outline.ts";
import { findHeading, sectionsUnder } from "../../src/code/outlines/sections.ts";
import { makefileErrors } from "../../src/code/syntax/makefile-errors.ts";
import { shownNumber } from "../../src/files/documents/charts.ts";
import { notebookText, parseNotebook, picturesOf, sourceOf } from "../../src/files/documents/notebook.ts";
import { changeNotebook } from "../../src/files/edit/notebook-json.ts";
import { embeddedImages, prepareSvg, svgSource } from "../../src/image/svg.ts";
import { secretsOfEnvFile, secretsOfExports } from "../../src/secrets/environment.ts";
import { findSecrets, NO_REDACTOR, redact, unfinishedTail } from "../../src/secrets/redact.ts";
import { knownCellsOf } from "../../src/secrets/tables.ts";
import { ConfigFault, dataAt } from "../../src/setup/config-format.ts";
import { jsonFormat } from "../../src/setup/json-config.ts";
import { tomlFormat } from "../../src/setup/toml-config.ts";
import { formatTask, parseTask } from "../../src/tasks/format.ts";
import { changedVariables, revertConfig } from "../../src/undo/git/config.ts";
import { mergeText } from "../../src/undo/history/merge.ts";
import { compileIgnoreFile } from "../../src/workspace/ignore-file.ts";
import { codeCell, notebook, printed } from "../documents/samples.ts";
import { casesOf, FORMS, SHOWN } from "../secrets/forms.ts";
import { githubToken } from "../secrets/samples.ts";

const split = (words) => words.split(" ");
const JSON_WORDS = split('{ } [ ] , : null "" 1 true "a": \\u');

const secrets = {
  seeds: [
    ...FORMS.map((form) => casesOf(form)[0].text),
    ...SHOWN,
    ...Array(20).fill(
      `${githubToken}\nq7Zr2Lm9\nuser,password\nann,"a\nb"\n| a | token |\n|--|--|\n| b | c1d2e3f4 |\n`,
    ),
  ],
  words: [...split("password token= %3D %26 \\u003d | , : = ${ ( < > ghp_ eyJ :// @ -u -p"), "\n  ", "q7Zr2Lm9Xv4T"],
  // Each took quadratic time to find the end of its value.
  findings: ["password: ", "PASSWORD="].flatMap((name) =>
    ["9", " "].map((filler) => `${name}${"q7Zr2Lm9".repeat(40)}${filler.repeat(300_000)}d\n`),
  ),
  cases: 1000,
  check(text) {
    let reached = -1;
    for (const { start, end } of findSecrets(text)) {
      assert(reached < start && start < end && end <= text.length, "the secrets are not in order and apart");
      assert(!text.slice(start, end).includes("\n"), "a secret spans lines");
      reached = end;
    }
    const cut = text.length >> 1;
    assert(unfinishedTail(text.slice(cut), text.slice(0, cut)) <= text.length - cut);
    redact(text.slice(cut), text.slice(0, cut));
    secretsOfEnvFile(text);
    secretsOfExports(text);
    knownCellsOf(text)?.find(text, []);
  },
};

const ignoreFiles = {
  seeds: ["# a\n*.log\n!keep.log\n/build/\n**/a/**/b\n[a-c]?.[!o]\n\\#d\\ \n"],
  words: split("* ** / [ ] ! ^ - \\ ? ( ) { + | [[:alpha:]] *a"),
  // One very long rule took seconds to compile.
  findings: ["*-".repeat(500_000)],
  check(text) {
    const name = `${"a".repeat(40)}.log`;
    for (const ignoreCase of [false, true]) compileIgnoreFile(text, ignoreCase)(`a/b/a/b/a/c/${name}`, name);
  },
};

const GIT_CONFIG =
  '[core]\n\tbare = false # a\n[branch "a\\"b"]\n\tremote = "c;d" \\\n e\n\tflag\n[alias] st = status\n';
const gitConfig = {
  seeds: [GIT_CONFIG],
  words: ["[a]\n", '[b "c"]', "\td = e\n", "\\\n", "#", "=", "[", "]"],
  // Many headers on one line took quadratic time.
  findings: ['[b "c"]'.repeat(50_000)],
  check(text) {
    for (const [before, after] of [
      [GIT_CONFIG, text],
      [text, GIT_CONFIG],
    ]) {
      const { text: reverted, conflicts } = revertConfig(before, after, after);
      assert.deepEqual(conflicts, []);
      // Git refuses a file with a broken header or a variable outside a section, so that need not come back exactly.
      const isValid = /^(?:\[[\w.-]+(?: "[^"\\\n]*")?\]\n(?:\t[a-z]+(?: = [\w #]*)?\n)*)+$/.test(text);
      if (isValid) assert.deepEqual(changedVariables(before, reverted), []);
    }
  },
};

const BASE = "a\nb\nc\nd\ne\nf\ng\nh\n";
const merges = {
  seeds: [BASE],
  words: ["a\n", "x\n", "\n"],
  check(text) {
    const [base, changed] = [Buffer.from(BASE), Buffer.from(text)];
    const merged = [mergeText(base, base, changed), mergeText(base, changed, base)];
    for (const one of merged) assert(!one || one.equals(changed), "a change on one side is not kept as it is");
    return merged.every(Boolean);
  },
};

const NOTEBOOK = notebook([
  codeCell("a", "x = 1\n# %% b\nprint(x)", [printed("1\n"), { data: { "image/png": "AA==", "text/plain": ["c"] } }]),
  { cell_type: "markdown", metadata: {}, source: "# Title\n\né", attachments: { a: { "image/png": "AA==" } } },
  codeCell("c", "", [{ ename: "E", evalue: "v", traceback: ["t"] }]),
]);
const sourcesIn = (json) => parseNotebook(json).cells.map((cell) => sourceOf(cell).replace(/\n+$/, ""));

const notebookJson = {
  seeds: [NOTEBOOK, JSON.stringify(JSON.parse(NOTEBOOK))],
  words: [
    ...JSON_WORDS,
    ...[
      '"source": null,',
      '"cells": [],',
      '"outputs": [1],',
      '"data": 1,',
      '"source": "z",',
      "NaN\\n",
      "\\n",
      "\\r",
      "#out| ",
    ],
  ],
  // The edit went into the first of two sources, which Jupyter ignores.
  findings: [NOTEBOOK.replace('"cell_type": "code",', '$& "source": null,')],
  check(json) {
    const parsed = parseNotebook(json);
    if (!parsed) return false;
    parsed.cells.map(picturesOf);
    const { text } = notebookText(parsed, NO_REDACTOR);
    if (!parsed.cells.length) return;
    assert.deepEqual(sourcesIn(changeNotebook(json, parsed, text, text).json), sourcesIn(json));
    const edited = changeNotebook(json, parsed, text, text.replace("\n", "\nfirst\n")).json;
    assert(sourcesIn(edited)[0].startsWith("first"), "the edit is not in the notebook");
    assert.deepEqual(sourcesIn(edited).slice(1), sourcesIn(json).slice(1));
  },
};

const SHOWN_NOTEBOOK = notebookText(parseNotebook(NOTEBOOK), NO_REDACTOR).text;
const notebookEdits = {
  seeds: [SHOWN_NOTEBOOK],
  words: ["# %% [code]\n", "# %% [raw] cell 1\n", "# %%\n", "#out| 1\n", "\\", "NaN\n", " cell 2"],
  check(text) {
    const { json } = changeNotebook(NOTEBOOK, parseNotebook(NOTEBOOK), SHOWN_NOTEBOOK, text);
    assert.equal(parseNotebook(json).cells.length, text.split("\n").filter((line) => /^# %%( |$)/.test(line)).length);
  },
};

const HEADER = { id: "a", root: "/b", savedAt: "2026-01-02T03:04:05.000Z", mode: { name: "wcgw" }, globs: ["*"] };
const tasks = {
  seeds: [formatTask(HEADER, "# Goal\n\nMend it.\n", new Map([["c d.ts", "abc"]]))],
  words: [...JSON_WORDS, "\n\n", "\n# Fingerprints\n", "# End of task\n", "mode: "],
  check(text) {
    // Whatever a task's body and paths hold, they come back as they were saved.
    const fingerprints = new Map([[text.slice(-40), "abc"]]);
    const saved = parseTask(formatTask({ ...HEADER, id: text.slice(0, 40) }, text, fingerprints));
    assert.deepEqual([saved.body, saved.fingerprints], [text, fingerprints]);
    parseTask(text);
  },
};

/** `belay install` checks each edit and refuses a wrong one, so here only a parsed file that then fails is a fault. */
const configTarget = (format, seeds, words) => ({
  seeds,
  words,
  check(text) {
    const [path, entry] = [["servers", "belay"], { command: '/a "b"\\é', args: ["[c]", "d,\n"], env: { E: "f" } }];
    try {
      const before = format.parse(text);
      const added = format.set(format.remove(text, path), path, entry);
      assert.equal(JSON.stringify(dataAt(format.parse(added), path)), JSON.stringify(entry));
      const after = format.parse(format.remove(added, path));
      const others = ({ servers, ...rest }) => JSON.stringify([rest, { ...servers, belay: undefined }]);
      assert.equal(others(after), others(before));
    } catch (error) {
      if (error instanceof ConfigFault) return false;
      throw error;
    }
  },
});

const jsonConfig = configTarget(
  jsonFormat,
  [
    '// a\n{\n  "b": [1, 2], /* c */\n  "servers": {\n    "belay": { "command": "d" }, // e\n    "f": {},\n  }\n}\n',
    '{"a":1}',
  ],
  [...JSON_WORDS, "//", "/**/", '"servers": {},', '"belay": 1,'],
);
// Deep nesting overflowed the stack, and the file was parsed again for each copy of an entry.
jsonConfig.findings = [`{"a":${"[".repeat(100_000)}1}`, `{"servers": {${'"belay": 1,'.repeat(5000)}}}`];
const tomlConfig = configTarget(
  tomlFormat,
  [
    'a = """\n[b]\n""" # c\n\n[servers.belay]\ncommand = \'d\'\n[servers.belay.env]\nE = "f"\n\n[[g]]\nh = [\n  { i = 1 },\n]\n',
  ],
  [...split("[ ] { } = . # \"\"\" ''' ,"), "\n[servers]\n", "\nbelay.a = 1\n", "\n[servers.j]\n"],
);

const markdown = {
  seeds: [
    "---\na: b\n---\n# One *1* #\n\n```js\n# no\n```\nTwo [a](b) `c`\n---\n<!-- \n# no\n-->\n> ## <b>Three</b> {#d}\n",
  ],
  words: split("# ## ``` ~~~ --- === <!-- --> [ ]( * _ ` < > {#"),
  check(text) {
    const lines = text.split(/\r?\n/);
    const sections = sectionsUnder(markdownHeadings(lines), lines.length);
    for (const { start, end } of sections) assert(start >= 1 && start <= end && end <= lines.length);
    findHeading(sections, text.slice(-30));
  },
};

const keysTarget = (format, seed, words) => ({
  seeds: [seed],
  words,
  cases: 20,
  async check(text) {
    const found = await findSection(`a.${format}`, format, text, "a", redact);
    for (const { start, end } of found) assert(start >= 1 && start <= end && end <= text.split("\n").length);
  },
});
const jsonKeys = keysTarget("json", '{\n "a": {"b": [1, {"a": 2}]},\n "c": "d"\n}\n', JSON_WORDS);
const yamlKeys = keysTarget(
  "yaml",
  "a: &x\n  b: [1, {a: 2}]\n  c: |\n    d\ne:\n  - *x\n---\na: 1\n",
  split("- : ? & * [ { | > # --- !!"),
);

const makefiles = {
  seeds: ["A := $(shell a \\\n b)\nifeq ($(A),b)\ndefine c\n d\nendef\nendif\ne: f ; g\n\t@h $$i\n"],
  words: ["\t", "$(", ")", "ifdef a\n", "else\n", "endif\n", "define a\n", ":", "=", "\\\n", "#"],
  check: (text) => !makefileErrors(text).length,
};

const svg = {
  seeds: [
    '<?xml version="1.0"?><!-- a --><!DOCTYPE svg [<!ENTITY b "c">]><svg width="9"><text x="1">&b;<![CDATA[d]]></text><image href="data:image/png;base64,AA=="/></svg>',
  ],
  words: split('< > <!-- --> <svg <text> </text> &b; &#x41; &#99999999; href=" data: ;base64, <![CDATA[ <image % <?'),
  check(text) {
    const source = svgSource(Buffer.from(text));
    if (source === undefined) return false;
    embeddedImages(prepareSvg(source, redact).svg);
  },
};

const numberFormats = {
  seeds: ['#,##0.00;[Red](#,##0.00);"nil"', "yyyy-mm-dd h:mm AM/PM", "0.0%", "# ?/?", "0.00E+00"],
  words: split('0 # ; [ ] " % . , E+ [h] * _ / @'),
  check(pattern) {
    for (const value of [0, -1.5, 45_000.25, 1e300]) assert.equal(typeof shownNumber(value, pattern), "string");
  },
};

export const FILE_TARGETS = {
  secrets,
  ignoreFiles,
  gitConfig,
  merges,
  notebookJson,
  notebookEdits,
  tasks,
  jsonConfig,
  tomlConfig,
  markdown,
  jsonKeys,
  yamlKeys,
  makefiles,
  svg,
  numberFormats,
};
