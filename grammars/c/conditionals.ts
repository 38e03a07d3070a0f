// A parser reads every branch of an `#if` in a row. That works until a branch holds part of a statement.

/** Strings, characters and comments, which may hold any bracket. */
const NOT_CODE = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.){1,4}'|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;
const DIRECTIVE = /^\s*#\s*(\w*)/;

export const blank = (text: string): string => text.replace(/[^\n]/g, " ");

export const onlyCode = (text: string): string => text.replace(NOT_CODE, blank);

interface Conditional {
  /** The lines of its `#if`, `#elif` and `#else`. */
  directives: number[];
  /** How many brackets its first branch leaves open, and that branch's last character. */
  depth: number;
  last: string;
}

function depthOf(line: string): number {
  return (line.match(/[{(]/g)?.length ?? 0) - (line.match(/[})]/g)?.length ?? 0);
}

/** Where a conditional splits a statement, blanks its directives and all branches but the first. */
export function blankSplitConditionals(text: string): string {
  if (!/^[ \t]*#[ \t]*if/m.test(text)) return text;
  const [lines, code] = [text.split("\n"), onlyCode(text).split("\n")];
  const open: Conditional[] = [];
  const erase = (line: number): void => {
    for (let at = line, goesOn = true; goesOn && at < lines.length; at++) {
      goesOn = /\\\r?$/.test(lines[at] as string);
      // A comment that goes on below must keep its opening.
      lines[at] = (lines[at] as string).replace(/^.*?(?=\/\*(?!.*\*\/)|\r?$)/, blank);
    }
  };
  function close({ directives, depth, last }: Conditional, end: number): void {
    const outer = open.at(-1);
    if (outer?.directives.length === 1) Object.assign(outer, { depth: outer.depth + depth, last: last || outer.last });
    if (depth === 0 && ";}".includes(last)) return;
    for (const line of [...directives, end]) erase(line);
    // The items of a list can all stay.
    if (depth === 0 && last === ",") return;
    for (let line = directives[1] ?? end; line < end; line++) lines[line] = blank(lines[line] as string);
  }
  let isContinued = false;
  code.forEach((line, index) => {
    const [word, current] = [isContinued ? "" : DIRECTIVE.exec(line)?.[1], open.at(-1)];
    isContinued = word !== undefined && line.trimEnd().endsWith("\\");
    if (word?.startsWith("if")) open.push({ directives: [index], depth: 0, last: "" });
    else if (word?.startsWith("el")) current?.directives.push(index);
    else if (word === "endif" && current) close(open.pop() as Conditional, index);
    else if (word === undefined && current?.directives.length === 1) {
      current.depth += depthOf(line);
      current.last = line.trimEnd().at(-1) ?? current.last;
    }
  });
  return lines.join("\n");
}
