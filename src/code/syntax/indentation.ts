// Python's rules for indentation, which its tree-sitter grammar does not enforce.
import type { Fault } from "./fault.ts";

const COMMENT_OR_STRING = /#.*|("""|''')(?:\\[\s\S]|[^\\])*?\1|(["'])(?:\\[\s\S]|[^\\\n])*?\2/g;

export function indentationFaults(text: string): Fault[] {
  // A string's own line ends become continuations.
  const code = text.replace(COMMENT_OR_STRING, (found) =>
    found.startsWith("#") ? "" : `0${found.replace(/[^\n]+/g, "").replaceAll("\n", "\\\n")}0`,
  );
  const levels = [""];
  let [depth, last, lastLine] = [0, "", 0];
  const bodyless = (line: number): Fault[] => [{ line, message: "expected an indented block" }];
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
