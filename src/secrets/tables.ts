// Finds the values in a table's column that has a secret's name, as in a browser's export of passwords or in psql's output.
import type { TextSpan } from "../text/strings.ts";
import { lineBefore, matchAt, type Secret, type SecretRule } from "./leads.ts";
import { isSecret, kindOf } from "./literals.ts";
import { thresholdOf } from "./names.ts";

/** For each delimiter, a cell and what ends it. In CSV a quoted cell may hold delimiters and line ends. */
const CELLS: Record<string, RegExp> = {
  ",": /(?:"((?:[^"]|""){0,8192})"|([^,\r\n]*))(,|\r?\n|$)/dy,
  ";": /(?:"((?:[^"]|""){0,8192})"|([^;\r\n]*))(;|\r?\n|$)/dy,
  "\t": /([^\t\r\n]*)(\t|\r?\n|$)/dy,
  "|": / *((?:[^|\r\n]|(?<=\\)\|)*)(\||\r?\n|$)/dy,
};

const LONGEST_HEADER = 1000;
const AFTER_NAME = /"?(?:[,;\t](?! )| {0,200}(?:\||\r?\n))/y;
const LABEL = /^(?:[\p{L}\d#][\p{L}\d_ ./#-]{0,40})?$/u;
/** The line under a header in Markdown, and in what database clients print. */
const RULE = /[ :|+-]*--[ :|+-]*\r?\n/y;
/** A sheet is shown below a line of its columns' letters. */
const COLUMN_LETTERS = /^\| row(?: \| [A-Z]{1,3})+ \|\r?$/;

function rowAt(text: string, from: number, cell: RegExp): { cells: TextSpan[]; end: number } {
  const cells: TextSpan[] = [];
  for (let at = from; ; ) {
    const match = matchAt(cell, text, at);
    if (!match) return { cells, end: text.length };
    const [start, end] = match.indices?.slice(1).find(Boolean) ?? [at, at];
    cells.push({ start, end: start + text.slice(start, end).trimEnd().length });
    at += match[0].length;
    if (!/[,;\t|]/.test(match.at(-1) ?? "")) return { cells, end: at };
  }
}

/** Whether this line starts a table, as against a later row or a list of names in code. */
function isHeader(text: string, start: number, line: string, delimiter: string): boolean {
  const above = start ? lineBefore(text, start - 1, LONGEST_HEADER) : "";
  if (above.split(delimiter).length === line.split(delimiter).length) return COLUMN_LETTERS.test(above);
  if (delimiter !== "|" || !line.includes(" |")) return /^[^\s,;].*[^,;\t]$/.test(line.replace("\ufeff", "").trimEnd());
  return Boolean(matchAt(RULE, text, start + line.length + 1));
}

function find(text: string, index: number, lead: string, found: Secret[]): number | undefined {
  if (!matchAt(AFTER_NAME, text, index + lead.length)) return undefined;
  const start = index - lineBefore(text, index, LONGEST_HEADER).length;
  const line = /^[^\n]*/.exec(text.slice(start, start + LONGEST_HEADER))?.[0] ?? "";
  const lineEnd = start + line.length;
  const delimiter = /[,;\t|]/.exec(line)?.[0];
  if (!delimiter || text[lineEnd] !== "\n" || !isHeader(text, start, line, delimiter))
    return Math.max(lineEnd, index + LONGEST_HEADER * Number(text[lineEnd] !== "\n"));
  const cell = CELLS[delimiter] as RegExp;
  const header = rowAt(text, start + Number(line.startsWith("\ufeff")), cell);
  const names = header.cells.map((span) => text.slice(span.start, span.end));
  const columns = names.flatMap((name, column) => {
    const threshold = thresholdOf(name);
    // Documentation heads a list of secrets' names with `Secret` too.
    return threshold && threshold !== "generated"
      ? { column, name, threshold: /pass|pwd/i.test(name) ? threshold : ("mixed" as const) }
      : [];
  });
  if (!columns.length || !names.every((name) => LABEL.test(name))) return lineEnd;

  let at = header.end + (matchAt(RULE, text, header.end)?.[0].length ?? 0);
  while (at < text.length) {
    const { cells, end } = rowAt(text, at, cell);
    // A sheet's row leaves out its last cells if they are empty, and a stream's last row may be unfinished.
    if (cells.length < 2 || (cells.length !== names.length && end < text.length && text[at] !== "|")) break;
    for (const { column, name, threshold } of columns) {
      const span = cells[column];
      const value = span ? text.slice(span.start, span.end) : "";
      const setting = { name, threshold, prefix: "", separator: delimiter };
      if (span && !value.includes("\n") && isSecret(value.slice(0, 256), setting))
        found.push({ ...span, kind: kindOf(name) });
    }
    at = end;
  }
  return at;
}

export const TABLE_COLUMNS: SecretRule = {
  leads: ["password", "passwd", "passphrase", "secret", "token", "api key", "api_key", "apikey", "access key"],
  anyCase: true,
  find,
};
