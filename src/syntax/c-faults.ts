// C and C++. Macros make much valid code look wrong to a grammar, so only what no macro could explain is a fault.
import type { Parser } from "web-tree-sitter";
import { type Bracket, unpaired } from "./brackets.ts";
import { type Fault, lineAt } from "./fault.ts";
import { firstBranches } from "./preprocessor.ts";
import { grammarErrors } from "./tree-faults.ts";

const LEXEME = new RegExp(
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

const lineEnds = (text: string): string => text.replace(/[^\n]+/g, "");

/** The code alone, line for line: no comments, no directives but conditionals, and empty literals. */
function bareCode(text: string): string {
  return text.replace(LEXEME, (lexeme) => {
    const ends = lexeme.includes("\n") ? lineEnds(lexeme) : "";
    if (/^\s*#/.test(lexeme)) return (/^\s*#\s*(if\s+0\b|if|el|endif)/.exec(lexeme)?.[0] ?? "") + ends;
    if (lexeme.startsWith("//")) return ends;
    if (lexeme.startsWith("/*")) return (/^\/\*[\s\S]*\*\/$/.test(lexeme) ? " " : "\0*") + ends;
    if (/^\d/.test(lexeme)) return "0";
    if (!/^(["'])(?:\\[\s\S]|[^\\])*\1$|^\w/.test(lexeme)) return `\0"${ends}`;
    return (lexeme.startsWith("'") ? "'x'" : '""') + ends;
  });
}

function bracketsIn(lines: string[]): Bracket[] {
  return lines.flatMap((text, row) => (text.match(/[()[\]{}]/g) ?? []).map((sign) => ({ sign, line: row + 1 })));
}

/** A name in capitals or with leading underscores, and what else takes a type or a statement as its argument. */
const MACRO_LIKE = /\b(?:[A-Z][A-Z\d_]+|[A-Z]{2,}_\w+|_[_A-Z]\w*|\w*for_?each\w*|asm|va_arg|\w+_(?:of|entry)|typeof)\b/;

/** The statement that `line` is in, as far as the line ends tell. */
function statementAround(lines: string[], line: number): string {
  const ends = (row: number): boolean => /[;{}]\s*$/.test(lines[row] ?? ";");
  let [first, last] = [line - 1, line - 1];
  while (!ends(first - 1) && line - first < 30) first--;
  while (!ends(last) && last - line < 30) last++;
  return lines.slice(first, last + 1).join("\n");
}

/** A `;` left out at the end of a line, where the next statement starts at the same depth. */
function lacksSemicolon(lines: string[], fault: Fault): boolean {
  const [text = "", ...rest] = lines.slice(fault.line - 1, fault.line + 4);
  const next = rest.find((line) => line.trim()) ?? "";
  const depth = text.search(/\S/);
  const statement = /^\s+(?:return\b|break\b|continue\b|goto\b|[^(]*[^=!<>(]=[^=]|[a-z][\w.>:-]*\()/;
  return (
    statement.test(text) &&
    /[\w)\]"'+-]\s*$/.test(text) &&
    !/^\s*(?:if|for|while|switch|else|template)\b/.test(text) &&
    /^\s*[\w}*]/.test(next) &&
    next.search(/\S/) <= depth &&
    !/^\s*(?:[A-Z_]{2}|,)/.test(next)
  );
}

export function cFaults(parser: Parser, text: string): Fault[] {
  const code = firstBranches(bareCode(text));
  const open = code.indexOf("\0");
  if (open >= 0) {
    const kind = code[open + 1] === "*" ? "comment" : "quote";
    return [{ line: lineAt(code, open), message: `this ${kind} is never closed` }];
  }
  const lines = code.split("\n");
  const bracket = unpaired(bracketsIn(lines), lines);
  if (bracket) return [bracket];
  return grammarErrors(parser, code).filter((fault) => {
    if (fault.message === 'missing ";"' && lacksSemicolon(lines, fault)) return true;
    return !fault.lastLine && !MACRO_LIKE.test(statementAround(lines, fault.line));
  });
}
