// C and C++. Macros make much valid code look wrong to a grammar, so only what no macro could explain is a fault.
import type { Parser } from "web-tree-sitter";
import { type Bracket, unpaired } from "./brackets.ts";
import { bareCode, flawIn } from "./c-lexer.ts";
import { missingSemicolons } from "./c-semicolons.ts";
import type { Fault } from "./fault.ts";
import { oneBranch } from "./preprocessor.ts";
import { grammarErrors } from "./tree-faults.ts";

/** Names in capitals or with leading underscores, a word beside a string, and what else the grammar stumbles on. */
const MACRO_LIKE =
  /\b(?:[A-Z][A-Z\d_]+|[A-Z]{2,}_\w+|_[_A-Z]\w*|\w*for_?each\w*|asm|va_arg|\w+_(?:of|entry)|typeof|operator)\b|=\s*(?:delete|default)\b|""\s*\w|\w\s*""/;

/** What the grammar says only of a statement that is plainly wrong. */
const TELLING = /^unexpected "[-+*/=.|]+"$|^missing identifier$/;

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

function lexicalFaults(code: string): Fault[] {
  const lines = code.split("\n");
  const fault = flawIn(code) ?? unpaired(bracketsIn(lines), lines);
  return fault ? [fault] : missingSemicolons(lines);
}

export function cFaults(parser: Parser, text: string): Fault[] {
  const bare = bareCode(text);
  const [code, otherwise] = [oneBranch(bare, "first"), oneBranch(bare, "last")];
  const lexical = [...new Set([code, otherwise])].flatMap(lexicalFaults);
  if (lexical.some(({ certain }) => certain)) return lexical;
  const lines = code.split("\n");
  const unexported = code.replace(/\b(class|struct)[ \t]+[A-Z][A-Z\d_]+[ \t]+(?=\w)/g, "$1 ");
  const parsed = grammarErrors(parser, unexported).filter(({ line, message }) => {
    const endsLine = message === 'missing ";"' && /^[^;{}]*[\w\]>"]\s*$/.test(lines[line - 1] ?? "");
    return (endsLine || TELLING.test(message)) && !MACRO_LIKE.test(statementAround(lines, line));
  });
  return [...lexical, ...parsed];
}
