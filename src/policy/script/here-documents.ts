// Takes here-documents out of a script by the shell's own rules, since the grammar misreads many ordinary ones. Each is
// replaced by a redirect from a made-up file name. If the parser does not find that redirect, the `<<` was quoted or in
// a comment, and the caller tries again without it.
import { randomId } from "../../runtime/ids.ts";

export interface HereDocument {
  /** The line and column of its `<<`. */
  position: string;
  body: string;
  /** Its delimiter is not quoted, so substitutions in the body run. */
  expands: boolean;
}

const OPERATOR = /(?<!<)<<(-?)[ \t]*(?:'([^']+)'|"([^"\\$`]+)"|\\([\w.-]+)|(\w[\w.-]*))(?=[ \t;&|<>]|$)/g;
const EXPANSION = String.raw`\$(?:\w|\{\w+\}|\([\w ./+%-]*\))`;
/** Text that opens and closes nothing across the line's end, so that the body starts on the next line. */
const ENDS_ON_ITS_LINE = new RegExp(
  String.raw`^(?:[^'"\x60\\$()[\]]|\\.|'[^']*'|${EXPANSION}|"(?:[^"\x60\\$]|\\.|${EXPANSION})*")*$`,
);

const delimiterOf = ([, , ...spellings]: RegExpExecArray): string => spellings.find(Boolean) ?? "";
const withoutTabs = (line: string): string => line.replace(/^\t+/, "");

/** The body that starts at line `from`, and the line that closes it. Undefined if shells could disagree on that line. */
function bodyAt(lines: string[], from: number, operator: RegExpExecArray, nested: boolean) {
  const [delimiter, expands] = [delimiterOf(operator), Boolean(operator[5])];
  const closes = (line: string): boolean => (operator[1] ? withoutTabs(line) : line) === delimiter;
  // Inside `$(…)`, bash also ends the body at a line that starts with the delimiter and holds a `)`.
  const mayClose = (line: string): boolean =>
    closes(line) || (nested && withoutTabs(line).startsWith(delimiter) && line.includes(")"));
  let last = from;
  while (last < lines.length && !closes(lines[last] as string)) last++;
  const written = [...lines.slice(from, last), ""].join("\n");
  const body = expands ? written.replace(/\\./gs, (pair) => (pair === "\\\n" ? "" : pair)) : written;
  const joinsLast = /(?:^|[^\\])(?:\\\\)*\\$/.test(expands && last > from ? (lines[last - 1] as string) : "");
  return last === lines.length || joinsLast || body.split("\n").some(mayClose) ? undefined : { body, expands, last };
}

/** `notOperators` holds the position of each `<<` to leave alone. The documents are in order, under their made-up names. */
export function extractHereDocuments(
  source: string,
  notOperators: string[],
): { text: string; documents: Map<string, HereDocument> } {
  const documents = new Map<string, HereDocument>();
  if (!source.includes("<<")) return { text: source, documents };
  const lines = source.split("\n");
  const lastLineOf = new Map(lines.map((line, row) => [withoutTabs(line), row]));
  const kept: string[] = [];
  let nested = false;
  for (let row = 0; row < lines.length; row++) {
    const [line, first] = [lines[row] as string, row];
    const positionOf = ({ index }: RegExpExecArray): string => `${first}:${index}`;
    const operators = [...line.matchAll(OPERATOR)].filter(
      (operator) => (lastLineOf.get(delimiterOf(operator)) ?? 0) > row && !notOperators.includes(positionOf(operator)),
    );
    nested ||= line.includes("(");
    let [text, at] = ["", 0];
    for (const operator of operators[0] && ENDS_ON_ITS_LINE.test(line.slice(operators[0].index)) ? operators : []) {
      const found = bodyAt(lines, row + 1, operator, nested);
      if (!found) return { text: [...kept, text + line.slice(at), ...lines.slice(row + 1)].join("\n"), documents };
      const name = `here-document-${randomId(8)}`;
      documents.set(name, { position: positionOf(operator), body: found.body, expands: found.expands });
      text += `${line.slice(at, operator.index)}<${name}`;
      [at, row] = [operator.index + operator[0].length, found.last];
    }
    kept.push(text + line.slice(at));
  }
  return { text: kept.join("\n"), documents };
}
