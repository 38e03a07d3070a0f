// Edits a notebook through the text that ReadFiles shows for it, and checks the syntax of the cells that changed.
import { newSyntaxErrors } from "../../code/syntax/check.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { Redactor } from "../../secrets/redact.ts";
import { diffLines } from "../../text/diff.ts";
import { firstFew } from "../../text/wording.ts";
import {
  languageOfNotebook,
  type Notebook,
  notebookText,
  OUTPUT_PREFIX,
  parseNotebook,
  sourceOf,
} from "../documents/notebook.ts";
import { MAX_EDIT_BYTES, revisionOf } from "../read/text-file.ts";
import { type ReadRecord, seenAfterEdit } from "../read-records.ts";
import { documentOf } from "./document.ts";
import { EditRefusal } from "./failure.ts";
import { changeNotebook, EMPTY_NOTEBOOK, MARKER_ADVICE, startsWithCell } from "./notebook-json.ts";
import type { TextEdit } from "./request.ts";
import { applyTextEdit, overEditLimit, type TextEditResult } from "./text-edit.ts";

interface NotebookEdit {
  /** Empty for a new notebook. */
  bytes: Buffer;
  request: TextEdit;
  /** It was named in the entry, or by the last read. */
  encoding?: string;
  record?: ReadRecord;
  redactor: Redactor;
  skipHints: boolean;
}

const JSON_ADVICE = "To edit its JSON instead, read it with encoding utf-8 first.";

/** The revision that ReadFiles gives for a notebook's cells. Nothing if the file is no notebook. */
export function revisionOfCells(bytes: Buffer, redactor: Redactor): string | undefined {
  const notebook = parseNotebook(bytes.toString());
  return notebook && revisionOf(notebookText(notebook, redactor).text);
}

/** Whether the edit is meant for the cells or for the JSON. A whole-file write must leave a notebook either way. */
function isForCells({ bytes, request, encoding, record }: NotebookEdit): boolean {
  if (!("content" in request)) return !encoding;
  if (startsWithCell(request.content)) return true;
  if (!bytes.length && /^\s*(\{|$)/.test(request.content)) return false;
  if (!parseNotebook(request.content)) {
    throw new Refusal(`The content is neither a notebook's cells nor its valid JSON. ${MARKER_ADVICE}.`);
  }
  if (encoding || record?.revision === revisionOf(bytes) || request.mode === "create") return false;
  throw new Refusal(
    `JSON would replace outputs and metadata that you have not seen. Send the cells as ReadFiles shows them. ${JSON_ADVICE}`,
  );
}

/** Nothing if the file is to be edited as plain text: it is no valid notebook, or its JSON is meant. */
export async function editNotebook(edit: NotebookEdit): Promise<TextEditResult | undefined> {
  const { bytes, request, redactor } = edit;
  const json = bytes.length ? bytes.toString() : EMPTY_NOTEBOOK;
  const notebook = parseNotebook(json);
  if (!notebook && "content" in request && startsWithCell(request.content)) {
    throw new Refusal("It is no valid notebook of format 4, so it cannot be written as cells. Edit its JSON.");
  }
  if (!notebook || !isForCells(edit)) return undefined;
  if (bytes.length && !bytes.equals(Buffer.from(json)))
    throw new Refusal("It has bytes that are not UTF-8, as a notebook must be.");
  const before = notebookText(notebook, redactor).text;
  const document = await documentOf(Buffer.from(before), undefined);
  let edited: TextEditResult;
  try {
    // An error's output often quotes the very text that is to be mended.
    const forSource = "pairs" in request ? { ...request, quotePrefix: OUTPUT_PREFIX } : request;
    edited = applyTextEdit(document, forSource, edit.record, redactor, edit.skipHints);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const isOnlyInJson = ({ search }: { search: string }): boolean => json.includes(search) && !before.includes(search);
    const advice =
      "pairs" in request && request.pairs.some(isOnlyInJson)
        ? `\nA notebook is edited as ReadFiles shows its cells. ${JSON_ADVICE}`
        : "";
    const help = { ...(error instanceof EditRefusal && error.help), revision: revisionOf(before), encoding: undefined };
    throw new EditRefusal(error.message + advice, help);
  }
  const changed = changeNotebook(json, notebook, before, edited.text.replaceAll("\r\n", "\n"));
  const result = Buffer.from(changed.json);
  if (result.length > MAX_EDIT_BYTES) throw overEditLimit("The result would be");
  // Cells are numbered anew and outputs are cleared, so the text that is shown next differs from the edited one.
  const after = notebookText(parseNotebook(changed.json) as Notebook, redactor).text;
  const unnumbered = (text: string): string[] => text.replace(/^(# %% \[\w+\]) cell \d+$/gm, "$1").split("\n");
  const seen = seenAfterEdit(edited.record, diffLines(unnumbered(edited.text), unnumbered(after)));
  const revision = revisionOf(after);
  const { cleared } = changed;
  const notes = [...edited.notes];
  if (cleared.length)
    notes.push(`cleared the output of cell${cleared.length > 1 ? "s" : ""} ${firstFew(cleared.map(String), 8)}`);
  if (edited.text !== before && result.equals(bytes)) notes.push("no cell's source differs");
  return { ...edited, bytes: result, notes, revision, record: { revision, ...seen } };
}

const EXTENSIONS: Record<string, string> = { python: "py", javascript: "js", typescript: "ts", bash: "sh", ruby: "rb" };
const CHECKED_CELLS = 20;

/** IPython's own lines, such as `%time`, `!ls`, `files = !ls` and `name?`, become Python of the same length in lines. */
function withoutMagics(source: string): string {
  if (/^\s*%%(?!time|capture)/.test(source)) return "";
  return source
    .replace(
      /^([ \t]*)(?:[\w, ]+=[ \t]*)?(?:%%?[a-z]|[!?](?!=))(?:.*\\\n)*.*/gim,
      (magic, indent) => `${indent}pass${"\n".repeat(magic.split("\n").length - 1)}`,
    )
    .replace(/^([ \t]*)(?:[\w.]+\?\??|(?:pip|conda|cd|ls) +[\w.~/-].*)$/gm, "$1pass");
}

/** The syntax errors that the changed cells have gained, by the lines that ReadFiles now shows. */
export async function newCellErrors(
  name: string,
  before: Buffer | undefined,
  after: Buffer,
  redactor: Redactor,
): Promise<string[]> {
  const notebook = parseNotebook(after.toString());
  const extension = notebook && EXTENSIONS[languageOfNotebook(notebook)];
  if (!extension) return [];
  const old = parseNotebook(before?.toString() ?? "")?.cells.filter((cell) => cell.cell_type === "code") ?? [];
  const [oldSources, sources] = [new Set(old.map(sourceOf)), new Set(notebook.cells.map(sourceOf))];
  const replaced = old.filter((cell) => !sources.has(sourceOf(cell)));
  const changed = [...notebook.cells.entries()].filter(
    ([, cell]) => cell.cell_type === "code" && !oldSources.has(sourceOf(cell)),
  );
  const { parts } = notebookText(notebook, redactor);
  const code = (source: string): string => `${extension === "py" ? withoutMagics(source) : source}\n`;
  const errors: string[] = [];
  for (const [order, [index, cell]] of changed.slice(0, CHECKED_CELLS).entries()) {
    const was = cell.id ? replaced.find(({ id }) => id === cell.id) : replaced[order];
    const [problem] =
      (await newSyntaxErrors(`cell.${extension}`, was && code(sourceOf(was)), code(sourceOf(cell)), redactor.redact)) ??
      [];
    if (problem)
      errors.push(
        `syntax error at ${name}:${(parts[index]?.line ?? 0) + problem.line}, in cell ${index + 1}: ${problem.message}`,
      );
  }
  return errors;
}
