// Checks a text with its tree-sitter grammar, with what each language needs beyond that.
import { cErrors, oneBranch } from "./c-errors.ts";
import { languageById } from "./languages.ts";
import type { ParseError } from "./parse-error.ts";
import { parserFor } from "./parser.ts";
import { treeErrors } from "./tree-errors.ts";

/** Keywords alone on a line, which a grammar takes for names where no block is open. */
const CLOSING_WORDS: Record<string, RegExp> = {
  ruby: /(?:end|else|ensure)$(?<=(?<!\.\n)^[ \t]*(?:end|else|ensure))/gm,
  elixir: /(?:end|else)$(?<=^[ \t]*(?:end|else))/gm,
  bash: /(?:fi|done|esac|else)$(?<=^[ \t]*(?:fi|done|esac|else))/gm,
};

export async function grammarErrors(id: string, text: string): Promise<ParseError[]> {
  const parser = await parserFor(languageById(id));
  if (id === "c" || id === "cpp") return cErrors(parser, text);
  const first = treeErrors(parser, text, CLOSING_WORDS[id]);
  const older = first.length ? inOlderSyntax(id, text) : text;
  const errors = older === text ? first : treeErrors(parser, older, CLOSING_WORDS[id]);
  return id === "python" && !errors.length ? indentationErrors(text) : errors;
}

/**
 * Valid syntax that a grammar does not know yet, with an older form to parse in its place. No rewrite adds or removes
 * a line end, a quote or half a pair of brackets.
 */
const NEWER_SYNTAX: Record<string, [valid: RegExp, instead: string][]> = {
  python: [[/(?<=^[ \t]*(?:class|def|async def|type) \w+\[[^[\]()\n]{1,200}) = /gm, " | "]],
  go: [[/\bnew\((?![*[]|(?:map|chan|func|struct|interface)\b)/g, "newer("]],
  rust: [
    [/\b(try|str)!/g, "$1_!"],
    [/\bunsafe (?=extern( "[^"\n]*")? \{)|\b(?:safe (?=fn|static)|unsafe (?=static))/g, ""],
    [/&raw\b(?! (?:const|mut)\b)/g, "&value"],
    [/(?<=[{,]\s{1,100})#\[cfg\([^\]\n]*\)\]/g, ""],
    [/(?<=\s)~(?=\s)/g, "!"],
    [/\bwhere \(\):/g, "where T:"],
  ],
  java: [
    [/(?<=\b(?:instanceof|case) )(?:\w+\.)+(?=[A-Z]\w*\()/g, ""],
    [/\b(?:super|this)\(/g, "construct("],
    [/@[\w.]+ ?(?=\.\.\.)/g, ""],
    [/(?<=\bcase )(?:[\w.]+ _, )+|(?<=\b(?:case|import) )(?:final|module) /g, ""],
  ],
  csharp: [[/\ballows ref struct\b/g, "struct"]],
  php: [
    [/\bclone\(/g, "cloned("],
    [/\(void\)|\bfinal (?=public|protected|private)|\b(?:public|protected|private)\(set\)/g, ""],
  ],
};

function inOlderSyntax(id: string, text: string): string {
  const known = (NEWER_SYNTAX[id] ?? []).reduce((older, [valid, instead]) => older.replace(valid, instead), text);
  return id === "csharp" ? oneBranch(known, "first") : known;
}

const COMMENT_OR_STRING = /#.*|("""|''')(?:\\[\s\S]|[^\\])*?\1|(["'])(?:\\[\s\S]|[^\\\n])*?\2/g;

/** Python's rules for indentation, which its tree-sitter grammar does not enforce. */
export function indentationErrors(text: string): ParseError[] {
  // A string's own line ends become continuations.
  const code = text.replace(COMMENT_OR_STRING, (found) =>
    found.startsWith("#") ? "" : `0${found.replace(/[^\n]+/g, "").replaceAll("\n", "\\\n")}0`,
  );
  const levels = [""];
  let [depth, last, lastLine] = [0, "", 0];
  const bodyless = (line: number): ParseError[] => [{ line, message: "expected an indented block" }];
  for (const [row, line] of code.split("\n").entries()) {
    if (!line.trim()) continue;
    if (depth <= 0 && last !== "\\") {
      const indent = line.slice(0, line.search(/\S/)).replaceAll("\f", "");
      const level = levels.at(-1) ?? "";
      const deeper = indent.length > level.length && indent.startsWith(level);
      if (last === ":" && !deeper) return bodyless(row + 1);
      if (last !== ":" && deeper) return [{ line: row + 1, message: "unexpected indent" }];
      if (deeper) levels.push(indent);
      if (!levels.includes(indent)) return [{ line: row + 1, message: "the indentation matches no outer level" }];
      levels.length = levels.indexOf(indent) + 1;
    }
    depth += line.split(/[([{]/).length - line.split(/[)\]}]/).length;
    [last, lastLine] = [line.trimEnd().slice(-1), row + 1];
  }
  return last === ":" ? bodyless(lastLine) : [];
}
