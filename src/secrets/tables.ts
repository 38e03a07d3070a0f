// Finds the secrets in tables: a column that has a secret's name, as in a browser's export of passwords or in psql's
// output, and the value in a row that starts with such a name.
import type { TextSpan } from "../text/strings.ts";
import type { KnownValues } from "./known-values.ts";
import { lineBefore, matchAt, type Secret, type SecretRule } from "./leads.ts";
import { isSecret, kindOf } from "./literals.ts";
import { type Threshold, thresholdOf } from "./names.ts";

/** For each delimiter, a cell and what ends it. In CSV a quoted cell may hold delimiters and line ends. */
const CELLS: Record<string, RegExp> = {
  ",": /(?:"((?:[^"]|""){0,8192})"|([^,\r\n]*))(,|\r?\n|$)/dy,
  ";": /(?:"((?:[^"]|""){0,8192})"|([^;\r\n]*))(;|\r?\n|$)/dy,
  "\t": /([^\t\r\n]*)(\t|\r?\n|$)/dy,
  "|": / *((?:[^|\r\n]|(?<=\\)\|)*)(\||\r?\n|$)/dy,
};

export const LONGEST_HEADER = 1000;
const AFTER_NAME = /"?(?:[,;\t](?! )| {0,200}(?:\||\r?\n))/y;
const LABEL = /^(?:[\p{L}\d#][\p{L}\d_ ./#-]{0,40})?$/u;
/** The line under a header in Markdown, and in what database clients print. */
const RULE = /[ :|+-]*--[ :|+-]*\r?\n/y;
/** A sheet is shown below a line of its columns' letters. */
const COLUMN_LETTERS = /^\| row(?: \| [A-Z]{1,3})+ \|\r?$/;

const REST_OF_HEADER = new RegExp(`[^\\n]{0,${LONGEST_HEADER}}`, "y");
const CELL_END = /["`*]{0,2} {0,200}([|,;\t])/y;
/** What grep, `cat -n` or a diff puts before a row. */
const ROW_MARKS = [/^(?:[^\s:]{1,200}:){1,2}/, /^ *\d+\t/, /^(?:[<>] |[-+ ])/];
/** The line in a diff that stands above a file's first. */
const FIRST_HUNK = /^@@ -[01](?:,\d+)? \+[01](?:,\d+)? @@/;
/** Git repeats an earlier row after a hunk's numbers. A backslash begins its note of a missing line end. */
const DIFF_MARK = /[-+ \\]|@@ [-+\d, ]{1,50} @@ ?/y;
const CSV_LINE = /^[^\s,;].*[^,;\t]$/;
/** A table goes on after this many rows that have too few cells or too many. */
const MOST_RAGGED = 2;

interface TableRow {
  cells: TextSpan[];
  end: number;
}

function rowAt(text: string, from: number, delimiter: string): TableRow {
  const cells: TextSpan[] = [];
  for (let at = from; ; ) {
    const match = matchAt(CELLS[delimiter] as RegExp, text, at);
    if (!match) return { cells, end: text.length };
    const [start, end] = match.indices?.slice(1).find(Boolean) ?? [at, at];
    cells.push({ start, end: start + text.slice(start, end).trimEnd().length });
    at += match[0].length;
    if (!/[,;\t|]/.test(match.at(-1) ?? "")) return { cells, end: at };
  }
}

/** A row's first cell, without the mark before it. The mark kept its quotes from being read as such. */
function afterMark(text: string, { start, end }: TextSpan, markLength: number): TextSpan {
  const quotes = Number(/^".*"$/.test(text.slice(start + markLength, end)));
  return { start: start + markLength + quotes, end: end - quotes };
}

/** Whether this line starts a table, as against a later row or a list of names in code. */
function isHeader(text: string, start: number, line: string, delimiter: string): boolean {
  const above = start ? lineBefore(text, start - 1, LONGEST_HEADER) : "";
  if (above.split(delimiter).length === line.split(delimiter).length) return COLUMN_LETTERS.test(above);
  if (delimiter !== "|" || !line.includes(" |")) return CSV_LINE.test(line.replace("\ufeff", "").trimEnd());
  return Boolean(matchAt(RULE, text, start + line.length + 1));
}

/** A table that has a column under a secret's name. */
export interface SecretTable {
  /** The header's line, with the line under it if there is one. */
  heading: string;
  delimiter: string;
  width: number;
  /** It is a CSV file in a diff, so each row begins with a mark. */
  isInDiff: boolean;
  columns: { column: number; name: string; threshold: Threshold }[];
}

/** The table whose header is the line at `start`. */
function tableAt(text: string, start: number): SecretTable | undefined {
  const line = /^[^\n]*(?=\n)/.exec(text.slice(start, start + LONGEST_HEADER))?.[0] ?? "";
  const delimiter = /[,;\t|]/.exec(line)?.[0];
  if (!delimiter) return undefined;
  const above = start ? lineBefore(text, start - 1, LONGEST_HEADER) : "";
  const isInDiff = delimiter !== "|" && FIRST_HUNK.test(above);
  const header = line.slice(Number(isInDiff)).replace(/^\ufeff/, "");
  if (!(isInDiff ? CSV_LINE.test(header.trimEnd()) : isHeader(text, start, line, delimiter))) return undefined;
  const names = rowAt(`${header}\n`, 0, delimiter).cells.map((span) => header.slice(span.start, span.end));
  if (!names.every((name) => LABEL.test(name))) return undefined;
  const columns = names.flatMap((name, column) => {
    const threshold = thresholdOf(name);
    // Documentation heads a list of secrets' names with `Secret` too.
    return threshold && threshold !== "generated"
      ? { column, name, threshold: /pass|pwd/i.test(name) ? threshold : ("mixed" as const) }
      : [];
  });
  const lead = isInDiff || COLUMN_LETTERS.test(above) ? `${above}\n` : "";
  const heading = `${lead}${line}\n${matchAt(RULE, text, start + line.length + 1)?.[0] ?? ""}`;
  return columns.length ? { heading, delimiter, width: names.length, isInDiff, columns } : undefined;
}

/** The table whose header is one of the first lines of `text`, or with `isFirstLine` the CSV that it starts with. */
export function secretTableAt(text: string, isFirstLine = false): SecretTable | undefined {
  for (let [line, start] = [0, 0]; line < (isFirstLine ? 1 : 3); line++) {
    const table = tableAt(text, start);
    if (table) return isFirstLine && table.delimiter === "|" ? undefined : table;
    start = text.indexOf("\n", start) + 1;
  }
  return undefined;
}

/** A sheet's row leaves out its last cells if they are empty, and a stream's last row may be unfinished. */
const isRowOf = ({ width }: SecretTable, text: string, at: number, { cells, end }: TableRow): boolean =>
  cells.length > 1 && (cells.length === width || end >= text.length || text[at] === "|");

/** The offset of the first whole row in a text that was cut from the middle of a table. -1 if none comes soon. */
export function firstRowIn(text: string, table: SecretTable): number {
  for (let [line, at] = [0, text.indexOf("\n") + 1]; at && line < 50; line++, at = text.indexOf("\n", at) + 1) {
    const row = rowAt(text, at, table.delimiter);
    // The last line of a quoted cell may look like a row, but has a quote too many.
    const isWhole = table.delimiter === "|" || text.slice(at, row.end).split('"').length % 2 === 1;
    if (at === text.length || (isWhole && isRowOf(table, text, at, row))) return at;
  }
  return -1;
}

function addCells(text: string, { cells }: TableRow, table: SecretTable, found: Secret[]): void {
  for (const { column, name, threshold } of table.columns) {
    const span = cells[column];
    const value = span ? text.slice(span.start, span.end) : "";
    const setting = { name, threshold, prefix: "", separator: table.delimiter };
    if (span && !value.includes("\n") && isSecret(value.slice(0, 256), setting))
      found.push({ ...span, kind: kindOf(name) });
  }
}

function find(text: string, index: number, lead: string, found: Secret[]): number | undefined {
  if (!matchAt(AFTER_NAME, text, index + lead.length)) return undefined;
  const start = index - lineBefore(text, index, LONGEST_HEADER).length;
  const lineEnd = index + (matchAt(REST_OF_HEADER, text, index)?.[0].length ?? 0);
  const table = tableAt(text, start);
  if (!table) return lineEnd;
  let at = lineEnd + 1 + (matchAt(RULE, text, lineEnd + 1)?.[0].length ?? 0);
  for (let ragged = 0; at < text.length && ragged <= MOST_RAGGED; ) {
    const mark = table.isInDiff ? matchAt(DIFF_MARK, text, at)?.[0] : "";
    if (mark === undefined) break;
    const row = rowAt(text, at + mark.length, table.delimiter);
    if (row.cells.length < 2 && !/^[@\\]/.test(mark)) break;
    ragged = isRowOf(table, text, at, row) ? 0 : ragged + 1;
    if (!ragged) addCells(text, row, table, found);
    at = row.end;
  }
  return at;
}

/**
 * Finds a CSV file's secrets in lines that `tail`, `grep` or `cut` print without its header. Nothing if it has none.
 * A value counts only as a whole cell, so even a plain word can be hidden.
 */
export function knownCellsOf(csv: string): KnownValues | undefined {
  const table = secretTableAt(csv, true);
  if (!table) return undefined;
  const secrets: Secret[] = [];
  for (let at = table.heading.length; at < csv.length; ) {
    const row = rowAt(csv, at, table.delimiter);
    addCells(csv, row, table, secrets);
    at = row.end;
  }
  const kinds = new Map(secrets.map(({ start, end, kind }) => [csv.slice(start, end), kind]));
  function findCells(text: string, found: Secret[]): void {
    for (let at = 0; at < text.length; ) {
      const { cells, end } = rowAt(text, at, table?.delimiter as string);
      for (const cell of cells) {
        const marks = cell.start === at ? ROW_MARKS.map((mark) => mark.exec(text.slice(at, cell.end))?.[0] ?? "") : [];
        for (const mark of new Set(["", ...marks])) {
          const span = mark ? afterMark(text, cell, mark.length) : cell;
          const kind = kinds.get(text.slice(span.start, span.end));
          if (kind) found.push({ ...span, kind });
        }
      }
      at = end;
    }
  }
  return { find: findCells, unfinishedStart: (line) => line.length };
}

const VALUE_LABEL = /^\W*(?:(?:\w+[ _])?value|default|example|dev|development|staging|prod|production)\W*$/i;
const OTHER_LABEL =
  /type|\bus(?:e|ed|age)\b|desc|purpose|meaning|note|comment|required|status|scope|where|source|name/i;
/** What a table of options says of one, in the cell after its name. */
const DESCRIPTION =
  /^(?:n\/a|secret|secure(?:string)?|array|list|map|dict|file|path|url|deprecated|mandatory|(?:not )?set)$|\s|\(|<|\[/i;

/** The header of the table that has a row at `start`, if that is near. */
function headerAbove(text: string, start: number, delimiter: string): string | undefined {
  const lines = text
    .slice(Math.max(0, start - 2000), start)
    .split("\n")
    .slice(start > 2000 ? 1 : 0, -1);
  const first = lines.findLastIndex((line) => !line.includes(delimiter) && !/^[ :+]*--/.test(line)) + 1;
  if (!first && start > 2000) return undefined;
  const [top, below = ""] = lines.slice(first).filter((line, at) => at || line.includes(delimiter));
  if (COLUMN_LETTERS.test(top ?? "")) return lines.length > first + 1 ? below : undefined;
  return delimiter !== "|" || /^[ :|+-]*--/.test(below) ? top : undefined;
}

/**
 * `| DB_PASSWORD | … |`, for the name from `start` to `end`. The header says which columns hold values. If it does
 * not, or is too far up, the next cell does.
 */
export function addRowValues(text: string, { start, end }: TextSpan, threshold: Threshold, found: Secret[]): void {
  const delimiter = matchAt(CELL_END, text, end)?.[1];
  const before = delimiter ? lineBefore(text, start) : "";
  if (!delimiter || !(delimiter === "|" ? /^(?:[^|]*\|){0,3} *(?:\w+ )?[`*]*$/ : /^"?$/).test(before)) return;
  const [name, lineStart] = [text.slice(start, end), start - before.length];
  const line = before + matchAt(REST_OF_HEADER, text, start)?.[0];
  const { cells } = rowAt(`${line}\n`, 0, delimiter);
  const own = cells.findIndex((cell) => cell.end > before.length);
  const header = headerAbove(text, lineStart, delimiter);
  const labels = header
    ? rowAt(`${header}\n`, 0, delimiter).cells.map((cell) => header.slice(cell.start, cell.end))
    : [];
  const isFirstCell =
    /^ ?\|(?: *\d+ \|)? *(?:\w+ )?[`*]*$/.test(before) && !matchAt(RULE, text, lineStart + line.length + 1);
  const mayBeNext =
    isFirstCell && !labels.some((label) => VALUE_LABEL.test(label)) && !OTHER_LABEL.test(labels[own + 1] ?? "");
  for (const [column, cell] of cells.entries()) {
    if (column <= own || !(mayBeNext ? column === own + 1 : VALUE_LABEL.test(labels[column] ?? ""))) continue;
    const [, marks = "", value = ""] = /^([`"']{0,2})(.*?)[`"']{0,2}$/.exec(line.slice(cell.start, cell.end)) ?? [];
    const from = lineStart + cell.start + marks.length;
    const isDescription = DESCRIPTION.test(value) && !/^\W*value\W*$/i.test(labels[column] ?? "");
    if (!isDescription && isSecret(value, { name, threshold, prefix: "", separator: delimiter }))
      found.push({ start: from, end: from + value.length, kind: kindOf(name) });
  }
}

export const TABLE_COLUMNS: SecretRule = {
  leads: ["password", "passwd", "passphrase", "secret", "token", "api key", "api_key", "apikey", "access key"],
  anyCase: true,
  find,
};
