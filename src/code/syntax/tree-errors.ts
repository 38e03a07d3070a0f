// The errors in a tree-sitter parse, for languages that have no exact parser at hand.
import type { Node, Parser } from "web-tree-sitter";
import { brief } from "../../text/strings.ts";
import type { ParseError } from "./parse-error.ts";
import { withTree } from "./parser.ts";

const MAX_ERRORS = 200;

function errorOf(node: Node): ParseError {
  const [line, lastLine] = [node.startPosition.row + 1, node.endPosition.row + 1];
  if (node.isMissing) return { line, message: node.isNamed ? `missing ${node.type}` : `missing "${node.type}"` };
  if (lastLine > line) return { line, lastLine, message: "the code here does not parse" };
  return { line, message: `unexpected ${JSON.stringify(brief(node.text, 40))}` };
}

/** The outermost errors, in order. */
function errorsIn(root: Node): ParseError[] {
  const errors: ParseError[] = [];
  const pending = root.hasError ? [root] : [];
  for (let node = pending.pop(); node && errors.length < MAX_ERRORS; node = pending.pop()) {
    if (node.isError || node.isMissing) {
      errors.push(errorOf(node));
      continue;
    }
    const broken = node.children.filter((child) => child.hasError || child.isMissing);
    // A token that the grammar hides, such as the end of a statement, is missing.
    if (!broken.length) errors.push({ ...errorOf(node), message: `something is missing in this ${node.type}` });
    for (const child of broken.reverse()) pending.push(child);
  }
  return errors;
}

/** The brackets that the parser took for code. A token may end in one, as `#{` and `#[` do. */
function bracketsIn(root: Node): Bracket[] {
  const brackets: Bracket[] = [];
  const cursor = root.walk();
  for (let more = true; more; ) {
    if (cursor.gotoFirstChild()) continue;
    if (!cursor.nodeIsNamed && cursor.endIndex > cursor.startIndex) {
      for (const sign of cursor.nodeType.match(/[()[\]{}]/g) ?? []) {
        brackets.push({ sign, line: cursor.startPosition.row + 1 });
      }
    }
    while (more && !cursor.gotoNextSibling()) more = cursor.gotoParent();
  }
  cursor.delete();
  return brackets;
}

function strayKeywords(root: Node, text: string, keywords: RegExp): ParseError[] {
  for (const { 0: word, index } of text.matchAll(keywords)) {
    const node = root.descendantForIndex(index, index + word.length);
    if (node?.type !== "identifier" && node?.type !== "word") continue;
    return [{ line: node.startPosition.row + 1, message: `this "${word}" belongs to no block`, certain: true }];
  }
  return [];
}

function inTree<T>(parser: Parser, text: string, read: (root: Node) => T[]): T[] {
  // Some grammars need the last line to be ended, and many take a NUL for the end of the file.
  const found = withTree(parser, (text.endsWith("\n") ? text : `${text}\n`).replaceAll("\0", " "), read);
  if (!found) throw new Error("the parse ran out of time");
  return found;
}

export const rawTreeErrors = (parser: Parser, text: string): ParseError[] => inTree(parser, text, errorsIn);

/** The grammar's errors, with an unpaired bracket in place of the many that it causes. */
export function treeErrors(parser: Parser, text: string, keywords?: RegExp): ParseError[] {
  return inTree(parser, text, (root) => {
    const errors = errorsIn(root);
    if (!errors.length) return keywords ? strayKeywords(root, text, keywords) : [];
    const bracket = unpairedBracket(bracketsIn(root), text.split("\n"));
    if (!bracket) return errors;
    // A stray quote also leaves brackets unpaired, so prefer an error that the grammar puts on an earlier line.
    return errors[0] && !errors[0].lastLine && errors[0].line < bracket.line ? errors : [bracket];
  });
}

export interface Bracket {
  sign: string;
  line: number;
}

const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };

const unclosed = ({ sign, line }: Bracket): ParseError => ({
  line,
  message: `this "${sign}" is never closed`,
  certain: true,
});
const unopened = ({ sign, line }: Bracket): ParseError => ({
  line,
  message: `this "${sign}" closes nothing`,
  certain: true,
});

/** Finds the bracket that has no partner. A parser notices only far below it, but indentation shows which it is. */
export function unpairedBracket(brackets: Bracket[], lines: string[]): ParseError | undefined {
  const indent = ({ line }: Bracket): number => lines[line - 1]?.search(/\S/) ?? 0;
  const open: (Bracket & { indent: number })[] = [];
  /** The pairs whose closing brace starts a line further out, or further in, than the statement that opened them. */
  let tooShallow: Bracket | undefined;
  let tooDeep: Bracket | undefined;
  let closed: { line: number; indent: number } | undefined;
  for (const bracket of brackets) {
    if (bracket.sign in CLOSERS) {
      // The brace after a condition of several lines belongs to the line where that began.
      open.push({ ...bracket, indent: closed?.line === bracket.line ? closed.indent : indent(bracket) });
      continue;
    }
    const partner = open.pop();
    if (!partner) return unopened(tooDeep ?? bracket);
    if (CLOSERS[partner.sign] !== bracket.sign) {
      if (partner.sign === "{") return tooShallow ? unclosed(tooShallow) : unopened(tooDeep ?? bracket);
      return unclosed(partner);
    }
    closed = { line: bracket.line, indent: partner.indent };
    if (bracket.sign !== "}" || partner.line === bracket.line) continue;
    if (lines[bracket.line - 1]?.[indent(bracket)] !== "}") continue;
    if (indent(bracket) < partner.indent) tooShallow ??= partner;
    if (indent(bracket) > partner.indent) tooDeep ??= bracket;
  }
  const last = open.at(-1);
  return last && unclosed(tooShallow ?? last);
}
