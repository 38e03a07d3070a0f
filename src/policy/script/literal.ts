// What a word of a script stands for, where its text alone settles that.

const PART = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|((?:\$\{\w+\}|[^'"\\])+)/gsy;
/** Globs, brace lists, and zsh's `=command`, `^` and `#` patterns are left to the shell. `{}` and `@{1}` are plain. */
const EXPANDS = /[ \t\n*?[(#]|(?<![$@^])\{(?!\}$)|\{[^}]*(?:,|\.\.|$)|\}.*,|^[=~^].|^~$/;

function withVariables(text: string, variables: Record<string, string>, quoted: boolean): string | undefined {
  let known = true;
  const value = text.replace(/\\([$`"\\\n])|\$\{(\w+)\}|\$(\w+)(?![\w[:])|\$(?!$)|`/g, (_, escaped, braced, bare) => {
    if (escaped) return escaped === "\n" ? "" : escaped;
    known &&= Object.hasOwn(variables, braced ?? bare);
    return variables[braced ?? bare] ?? "";
  });
  // Unquoted, a last `$` begins `$'…'` or `$"…"`.
  return known && (quoted || !text.endsWith("$")) ? value : undefined;
}

/** The word without its quotes. Undefined if it depends on a glob, a substitution or a variable that is not given. */
export function literal(word: string, variables: Record<string, string> = {}): string | undefined {
  if (/^[\w./:,@%+-][\w./:,@%+=-]*$/.test(word) || word === "[" || word === "[[") return word;
  const source = variables.HOME ? word.replace(/^~(?=\/|$)/, "${HOME}") : word;
  let [value, length] = ["", 0];
  for (const [part, single, double, escaped, plain] of source.matchAll(PART)) {
    if (plain && EXPANDS.test(length ? `_${plain}` : plain)) return undefined;
    const text = single ?? escaped?.replace("\n", "") ?? withVariables(double ?? plain ?? "", variables, !plain);
    if (text === undefined) return undefined;
    value += text;
    length += part.length;
  }
  return length === source.length ? value : undefined;
}

/** The word's value, or else its text without the outer quotes. For checks where a wrong guess only costs a question. */
export const approximate = (word: string): string => literal(word) ?? word.replace(/^(["'])(.*)\1$/s, "$2");
