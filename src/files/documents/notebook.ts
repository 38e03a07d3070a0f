// Shows a Jupyter notebook as its cells' source, each under a marker, with short outputs. The form can be read back
// into cells, which is how a notebook is edited.
import { markdownHeadings } from "../../code/outlines/markdown.ts";
import { LOOKBEHIND, type Redactor } from "../../secrets/redact.ts";
import { boundary } from "../../text/strings.ts";
import { counted } from "../../text/wording.ts";
import { type DocumentText, textWriter } from "./text.ts";

/** Jupyter saves text either whole or as a list of lines. */
type Multiline = string | string[];
type MimeBundle = Record<string, unknown>;

interface CellOutput {
  text?: Multiline;
  data?: MimeBundle;
  ename?: string;
  evalue?: string;
  traceback?: string[];
}

export interface NotebookCell {
  cell_type: string;
  id?: string;
  source?: Multiline;
  outputs?: CellOutput[];
  attachments?: Record<string, MimeBundle>;
}

export interface Notebook {
  cells: NotebookCell[];
  nbformat: number;
  nbformat_minor?: number;
  metadata?: { kernelspec?: { language?: string }; language_info?: { name?: string } };
}

export const OUTPUT_PREFIX = "#out| ";
/** A line of source that would pass for a marker or an output is shown with one more backslash before it. */
export const RESERVED_LINE = /^\\*(?:# %%(?: |$)|#out\|)/;

const [FIRST_LINES, LAST_LINES, OUTPUT_WIDTH] = [8, 4, 200];
const PICTURE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"];

const isText = (value: unknown): value is Multiline =>
  typeof value === "string" || (Array.isArray(value) && value.every((line) => typeof line === "string"));

const joined = (value: unknown): string => (isText(value) ? [value].flat().join("") : "");

/** Strict JSON with the same offsets: without a byte order mark, or the NaN and Infinity that Python writes in outputs. */
export const strictJson = (json: string): string =>
  json.replace(/^\ufeff/, " ").replace(/(?:NaN|Infinity)(?=,?\r?\n)/g, (word) => "0".padEnd(word.length));

/** Nothing unless the text is a notebook of format 4, which Jupyter has written since 2015. */
export function parseNotebook(json: string): Notebook | undefined {
  try {
    const notebook = JSON.parse(strictJson(json));
    const isCell = (cell: NotebookCell): boolean => /^\w+$/.test(cell.cell_type ?? "") && isText(cell.source ?? "");
    return notebook.nbformat >= 4 && notebook.cells.every(isCell) ? notebook : undefined;
  } catch {
    return undefined;
  }
}

export const sourceOf = ({ source }: NotebookCell): string => joined(source).replaceAll("\r\n", "\n").toWellFormed();

export const languageOfNotebook = ({ metadata }: Notebook): string =>
  String(metadata?.language_info?.name ?? metadata?.kernelspec?.language ?? "python").toLowerCase();

const outputsOf = ({ outputs }: NotebookCell): CellOutput[] => (Array.isArray(outputs) ? outputs.filter(Boolean) : []);

const pictureType = (bundle: MimeBundle | undefined): string | undefined =>
  PICTURE_TYPES.find((type) => bundle?.[type]);

const bundlesOf = (cell: NotebookCell): (MimeBundle | undefined)[] => [
  ...outputsOf(cell).map(({ data }) => data),
  ...Object.values(cell.attachments ?? {}),
];

/** The pictures that a cell has drawn, or has attached to its Markdown. */
export function picturesOf(cell: NotebookCell): Buffer[] {
  return bundlesOf(cell).flatMap((bundle) => {
    const type = pictureType(bundle);
    const data = joined(type && bundle?.[type]);
    return type ? [Buffer.from(data, data.includes("<") ? "utf8" : "base64")] : [];
  });
}

function outputText({ text, data, ename, evalue, traceback }: CellOutput): string {
  if (ename !== undefined)
    return isText(traceback) && traceback.length ? [traceback].flat().join("\n") : `${ename}: ${evalue}`;
  if (!data) return joined(text);
  if (pictureType(data)) return "";
  return joined(data["text/markdown"] ?? data["text/plain"]) || `[${Object.keys(data).join(", ")}]`;
}

/** Secrets are hidden before anything is cut, so that no cut exposes one. */
function shortOutput(cell: NotebookCell, { redact }: Redactor): string[] {
  const texts = outputsOf(cell).map((output) => Bun.stripANSI(outputText(output)).replace(/(?<=[^\n])$/, "\n"));
  const whole = texts.join("").trimEnd();
  if (!whole) return [];
  // A progress bar redraws its line after each carriage return.
  const lines = whole.split(/\r?\n/).map((line) => line.slice(line.lastIndexOf("\r", line.length - 2) + 1));
  const shown = (from: number, to: number): string[] => {
    const before = `${lines
      .slice(Math.max(0, from - 200), from)
      .join("\n")
      .slice(-LOOKBEHIND)}\n`;
    const starts = lines.slice(from, to).map((line) => line.slice(0, OUTPUT_WIDTH + LOOKBEHIND));
    return redact(starts.join("\n"), before)
      .split("\n")
      .map((line) => (line.length > OUTPUT_WIDTH ? `${line.slice(0, boundary(line, OUTPUT_WIDTH))}…` : line.trimEnd()));
  };
  const left = lines.length - FIRST_LINES - LAST_LINES;
  if (left < 2) return shown(0, lines.length);
  return [...shown(0, FIRST_LINES), `[${left} more lines]`, ...shown(FIRST_LINES + left, lines.length)];
}

export function notebookText(notebook: Notebook, redactor: Redactor): DocumentText {
  const out = textWriter();
  for (const [index, cell] of notebook.cells.entries()) {
    const pictures = bundlesOf(cell).filter(pictureType);
    out.part(`# %% [${cell.cell_type}] cell ${index + 1}`, { isPicture: pictures.length > 0 });
    const source = sourceOf(cell);
    const lines = source.split("\n").map((line) => (RESERVED_LINE.test(line) ? `\\${line}` : line));
    const headings = cell.cell_type === "markdown" ? markdownHeadings(lines) : [];
    for (const { title, level, line } of headings) out.heading(title, level, line - 1);
    if (source) out.write(lines.join("\n"));
    const note = pictures.length ? [`[${counted(pictures.length, "picture")}]`] : [];
    for (const line of [...shortOutput(cell, redactor), ...note]) out.write(OUTPUT_PREFIX + line);
  }
  return out.finish({ kind: "Jupyter notebook", unit: "cell" });
}
