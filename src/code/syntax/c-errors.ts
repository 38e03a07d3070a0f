// C and C++. Macros make much valid code look wrong to a grammar, so only what no macro could explain is an error.
import type { Parser } from "web-tree-sitter";
import { lineOfOffset, type ParseError } from "./parse-error.ts";
import { type Bracket, rawTreeErrors, unpairedBracket } from "./tree-errors.ts";

/** Names in capitals or with leading underscores, a word beside a string, and other valid code that the grammar rejects. */
const MACRO_LIKE =
  /\b(?:[A-Z][A-Z\d_]+|[A-Z]{2,}_\w+|_[_A-Z]\w*|\w*for_?each\w*|asm|va_arg|\w+_(?:of|entry)|typeof|operator)\b|=\s*(?:delete|default)\b|""\s*\w|\w\s*""/;

/** The messages that the grammar gives only for a statement that is really wrong. */
const RELIABLE_MESSAGE = /^unexpected "[-+*/=.|]+"$|^missing identifier$/;

function bracketsIn(lines: string[]): Bracket[] {
  return lines.flatMap((text, row) => (text.match(/[()[\]{}]/g) ?? []).map((sign) => ({ sign, line: row + 1 })));
}

/** The statement that `line` is in, as far as the line ends tell. */
function statementAround(lines: string[], line: number): string {
  const ends = (row: number): boolean => /[;{}]$/.test(lines[row]?.trimEnd() ?? ";");
  let [first, last] = [line - 1, line - 1];
  while (!ends(first - 1) && line - first < 30) first--;
  while (!ends(last) && last - line < 30) last++;
  return lines.slice(first, last + 1).join("\n");
}

function lexicalErrors(code: string): ParseError[] {
  const lines = code.split("\n");
  const error = malformedToken(code) ?? unpairedBracket(bracketsIn(lines), lines);
  return error ? [error] : missingSemicolons(lines);
}

export function cErrors(parser: Parser, text: string): ParseError[] {
  const stripped = stripCode(text);
  const [code, otherwise] = [oneBranch(stripped, "first"), oneBranch(stripped, "last")];
  const lexical = [...new Set([code, otherwise])].flatMap(lexicalErrors);
  if (lexical.some(({ certain }) => certain)) return lexical;
  const lines = code.split("\n");
  const unexported = code.replace(/\b(class|struct)[ \t]+[A-Z][A-Z\d_]+[ \t]+(?=\w)/g, "$1 ");
  const parsed = rawTreeErrors(parser, unexported).filter(({ line, message }) => {
    const endsLine = message === 'missing ";"' && /^[^;{}]*[\w\]>"]\s*$/.test(lines[line - 1] ?? "");
    return (endsLine || RELIABLE_MESSAGE.test(message)) && !MACRO_LIKE.test(statementAround(lines, line));
  });
  return [...lexical, ...parsed];
}

const TOKEN = new RegExp(
  [
    String.raw`//(?:\\\n|.)*`,
    String.raw`/\*[^]*?(?:\*/|$(?![^]))`,
    String.raw`^[ \t]*#(?:\\\n|/\*[^]*?\*/|"(?:\\.|[^"\\\n])*"|//.*|.)*`,
    String.raw`\b(?:u8|[uUL])?R"([^\s()\\]{0,16})\([^]*?\)\1"`,
    String.raw`\b\d(?:'?\w)*`,
    String.raw`"(?:\\[^]|[^"\\\n])*"?`,
    String.raw`'(?:\\[^]|[^'\\\n])*'?`,
  ].join("|"),
  "gm",
);

/** Replaces a malformed token in the stripped code. The error's message follows it, up to the end of the line. */
const ERROR_MARK = "\0";

function directive(text: string): string {
  const code = text.replace(/\/\*[\s\S]*?\*\/|\/\/.*|'.'|"[^"\n]*"/g, "");
  if (/^\s*#\s*include\s*("|<[^>]*$)/.test(code)) return `${ERROR_MARK}the name of this header is never closed`;
  const parenthesized = /^\s*#\s*(?:(?:el)?if\b[\s\S]*|define\s+\w+\([^()]*[()]?)/.exec(code)?.[0] ?? "";
  if (parenthesized.split("(").length !== parenthesized.split(")").length) {
    return `${ERROR_MARK}the parentheses of this directive do not pair up`;
  }
  return /^\s*#\s*(if\s+0\b|if|el|endif)/.exec(code)?.[0] ?? "";
}

function stripToken(token: string): string {
  if (/^\s*#/.test(token)) return directive(token);
  if (token.startsWith("//")) return "";
  if (token.startsWith("/*")) return token.endsWith("*/") ? " " : `${ERROR_MARK}this comment is never closed`;
  if (/^\d/.test(token)) return "0";
  if (!/^(["'])(?:\\[\s\S]|[^\\])*\1$|^\w/.test(token)) return `${ERROR_MARK}this quote is never closed`;
  return token.startsWith("'") ? "'x'" : '""';
}

/** The code alone, line for line: no comments, no directives but conditionals, and empty literals. */
function stripCode(text: string): string {
  return text.replaceAll(ERROR_MARK, " ").replace(TOKEN, (token) => stripToken(token) + token.replace(/[^\n]+/g, ""));
}

/** The first malformed token that `stripCode` marked. */
function malformedToken(code: string): ParseError | undefined {
  const at = code.indexOf(ERROR_MARK);
  return at < 0
    ? undefined
    : { line: lineOfOffset(code, at), message: code.slice(at + 1).split("\n", 1)[0] ?? "", certain: true };
}

/** What comes before a brace that opens statements, and not members or values. A template's `=` is a default. */
const BLOCK_HEAD =
  /^(?:template\b|(?![^(]*(?:=|\b(?:return|class|struct|union|enum|namespace)\b[^*&]*$))).*(?:\)[\w\s]*(?:->[^()]*)?|\b(?:else|do|try))\s*$/s;
const CONTROL = /^(?:if|else|for|while|do|switch|try|catch|template|__\w+|\w*for_?each\w*)\b/;
const LABEL = /^\s*(?:case\b[^;]*?[^:]|\w+\s*):(?!:)/;

/** A statement that needs a `;`. A call in capitals may be a macro that brings its own. */
const NEEDS_END = [
  /^(?:return|break|continue|goto|throw|delete)\b/,
  /^[^(]*[^=!<>(]=[^=]/,
  /^[a-z][\w.>:-]*\(/,
  /^(?:\+\+|--)|(?:\+\+|--)$/,
  /^(?:struct\s+)?(?!const\b|static\b|unsigned\b)[\w:<>*]+[\s*&]+[a-z]\w*(?:\[\w*\])?$/,
];

/** The condition before a statement, with parentheses nested up to three deep. */
const CONDITION = /^(?:else\s+)?(?:if|for|while)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*(?=[^\s{])/;

const depthOf = (line: string): number => line.replace(/^\t+/, (tabs) => " ".repeat(8 * tabs.length)).search(/\S/);

const MAX_ERRORS = 50;
const LONGEST_STATEMENT = 2000;

/**
 * Finds a `;` that is left out in a function's body, where the grammar often reads two statements as one.
 * `lines` come from `stripCode`, and their brackets pair up.
 */
function missingSemicolons(lines: string[]): ParseError[] {
  const errors: ParseError[] = [];
  const endedCalls = new Set(lines.map((line) => /^\s*(\w+)\(.*\);\s*$/.exec(line)?.[1]));
  const open: ("block" | "braces" | "parentheses")[] = [];
  let [statement, depth, lastLine] = ["", 0, 0];
  for (const [row, line] of lines.entries()) {
    if (!line.trim() || errors.length === MAX_ERRORS) continue;
    const text = statement.replace(LABEL, "").trim().replace(CONDITION, "");
    const couldEnd = open.at(-1) === "block" && /[\w)\]"']$|\+\+$|--$/.test(text);
    const stops = couldEnd && /^\s*[\w}]/.test(line) && depthOf(line) <= depth;
    if (stops && !CONTROL.test(text)) {
      const call = /^(\w+)\(.*\)$/.exec(text)?.[1];
      if (NEEDS_END.some((form) => form.test(text)) || (call && endedCalls.has(call)))
        errors.push({ line: lastLine, message: 'missing ";"' });
    }
    if (stops || !text) [statement, depth] = ["", depthOf(line)];
    for (const part of line.split(/([()[\]{};])/)) {
      const within = open.at(-1);
      if (part === "(" || part === "[") open.push("parentheses");
      else if (part === ")" || part === "]" || part === "}") open.pop();
      else if (part === "{") {
        const head = statement.replace(LABEL, "").trim();
        open.push(within !== "parentheses" && (head ? BLOCK_HEAD.test(head) : within === "block") ? "block" : "braces");
      }
      const ends = /^[{};]$/.test(part) && within !== "parentheses";
      statement = ends || statement.length + part.length > LONGEST_STATEMENT ? "" : statement + part;
    }
    [statement, lastLine] = [`${statement} `, row + 1];
  }
  return errors;
}

/**
 * `text`, line for line, with one branch of each `#if`, never that of `#if 0`. Branches often hold alternative halves
 * of one statement, which do not parse together.
 */
export function oneBranch(text: string, which: "first" | "last"): string {
  if (!text.includes("#")) return text;
  const lines = text.split("\n");
  const kept: number[] = [];
  /** For each open `#if`, where its rows start and end in `kept`, once a branch has been taken. */
  const open: { start: number; end?: number; dead: boolean }[] = [];
  for (const [row, line] of lines.entries()) {
    const [, word, never] = /^\s*#\s*(if|el|endif)(\s+(?:0|false)\b)?/.exec(line) ?? [];
    const current = open.at(-1);
    if (!word) kept.push(row);
    else if (word === "if") open.push({ start: kept.length, dead: Boolean(never) });
    else if (current) {
      if (current.dead || (which === "last" && word === "el")) kept.length = current.start;
      else kept.length = current.end ??= kept.length;
      current.dead = false;
      if (word === "endif") open.pop();
    }
  }
  const rows = new Set(kept);
  return lines.map((line, row) => (rows.has(row) ? line : "")).join("\n");
}
