// Finds a `;` left out in the body of a C or C++ function. The grammar often reads the two statements as one.
import type { Fault } from "./fault.ts";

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

const MOST_FAULTS = 50;
const LONGEST_STATEMENT = 2000;

/** `lines` are bare code whose brackets pair up. */
export function missingSemicolons(lines: string[]): Fault[] {
  const faults: Fault[] = [];
  const endedCalls = new Set(lines.map((line) => /^\s*(\w+)\(.*\);\s*$/.exec(line)?.[1]));
  const open: ("block" | "braces" | "parentheses")[] = [];
  let [statement, depth, lastLine] = ["", 0, 0];
  for (const [row, line] of lines.entries()) {
    if (!line.trim() || faults.length === MOST_FAULTS) continue;
    const text = statement.replace(LABEL, "").trim().replace(CONDITION, "");
    const couldEnd = open.at(-1) === "block" && /[\w)\]"']$|\+\+$|--$/.test(text);
    const stops = couldEnd && /^\s*[\w}]/.test(line) && depthOf(line) <= depth;
    if (stops && !CONTROL.test(text)) {
      const call = /^(\w+)\(.*\)$/.exec(text)?.[1];
      if (NEEDS_END.some((form) => form.test(text)) || (call && endedCalls.has(call)))
        faults.push({ line: lastLine, message: 'missing ";"' });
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
  return faults;
}
