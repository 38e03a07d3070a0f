// Reduces C or C++ to what gives it structure.
import { type Fault, lineAt } from "./fault.ts";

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

/** Stands in the code for a lexeme that is wrong in itself, with what is wrong up to the line's end. */
const FLAW = "\0";

function directive(text: string): string {
  const code = text.replace(/\/\*[\s\S]*?\*\/|\/\/.*|'.'|"[^"\n]*"/g, "");
  if (/^\s*#\s*include\s*("|<[^>]*$)/.test(code)) return `${FLAW}the name of this header is never closed`;
  const parenthesized = /^\s*#\s*(?:(?:el)?if\b[\s\S]*|define\s+\w+\([^()]*[()]?)/.exec(code)?.[0] ?? "";
  if (parenthesized.split("(").length !== parenthesized.split(")").length) {
    return `${FLAW}the parentheses of this directive do not pair up`;
  }
  return /^\s*#\s*(if\s+0\b|if|el|endif)/.exec(code)?.[0] ?? "";
}

function bare(lexeme: string): string {
  if (/^\s*#/.test(lexeme)) return directive(lexeme);
  if (lexeme.startsWith("//")) return "";
  if (lexeme.startsWith("/*")) return lexeme.endsWith("*/") ? " " : `${FLAW}this comment is never closed`;
  if (/^\d/.test(lexeme)) return "0";
  if (!/^(["'])(?:\\[\s\S]|[^\\])*\1$|^\w/.test(lexeme)) return `${FLAW}this quote is never closed`;
  return lexeme.startsWith("'") ? "'x'" : '""';
}

/** The code alone, line for line: no comments, no directives but conditionals, and empty literals. */
export function bareCode(text: string): string {
  return text.replaceAll(FLAW, " ").replace(LEXEME, (lexeme) => bare(lexeme) + lexeme.replace(/[^\n]+/g, ""));
}

/** The first lexeme in what `bareCode` gave that is wrong in itself. */
export function flawIn(code: string): Fault | undefined {
  const at = code.indexOf(FLAW);
  return at < 0
    ? undefined
    : { line: lineAt(code, at), message: code.slice(at + 1).split("\n", 1)[0] ?? "", certain: true };
}
