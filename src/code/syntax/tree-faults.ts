// The errors in a tree-sitter parse, for languages that have no exact parser at hand.
import type { Node, Parser } from "web-tree-sitter";
import { brief } from "../../text/strings.ts";
import { type Bracket, unpaired } from "./brackets.ts";
import type { Fault } from "./fault.ts";
import { withTree } from "./parser.ts";

const MOST_FAULTS = 200;

function faultOf(node: Node): Fault {
  const [line, lastLine] = [node.startPosition.row + 1, node.endPosition.row + 1];
  if (node.isMissing) return { line, message: node.isNamed ? `missing ${node.type}` : `missing "${node.type}"` };
  if (lastLine > line) return { line, lastLine, message: "the code here does not parse" };
  return { line, message: `unexpected ${JSON.stringify(brief(node.text, 40))}` };
}

/** The outermost errors, in order. */
function errorsIn(root: Node): Fault[] {
  const faults: Fault[] = [];
  const pending = root.hasError ? [root] : [];
  for (let node = pending.pop(); node && faults.length < MOST_FAULTS; node = pending.pop()) {
    if (node.isError || node.isMissing) {
      faults.push(faultOf(node));
      continue;
    }
    const broken = node.children.filter((child) => child.hasError || child.isMissing);
    // A token that the grammar hides, such as the end of a statement, is missing.
    if (!broken.length) faults.push({ ...faultOf(node), message: `something is missing in this ${node.type}` });
    for (const child of broken.reverse()) pending.push(child);
  }
  return faults;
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

function strayKeywords(root: Node, text: string, keywords: RegExp): Fault[] {
  for (const { 0: word, index } of text.matchAll(keywords)) {
    const node = root.descendantForIndex(index, index + word.length);
    if (node?.type !== "identifier" && node?.type !== "word") continue;
    return [{ line: node.startPosition.row + 1, message: `this "${word}" belongs to no block`, certain: true }];
  }
  return [];
}

function inTree<T>(parser: Parser, text: string, read: (root: Node) => T[]): T[] {
  // Some grammars need the last line to be ended.
  const found = withTree(parser, text.endsWith("\n") ? text : `${text}\n`, read);
  if (!found) throw new Error("the parse ran out of time");
  return found;
}

export const grammarErrors = (parser: Parser, text: string): Fault[] => inTree(parser, text, errorsIn);

/** The grammar's errors, with an unpaired bracket in place of the many that it causes. */
export function treeFaults(parser: Parser, text: string, keywords?: RegExp): Fault[] {
  return inTree(parser, text, (root) => {
    const faults = errorsIn(root);
    if (!faults.length) return keywords ? strayKeywords(root, text, keywords) : [];
    const bracket = unpaired(bracketsIn(root), text.split("\n"));
    if (!bracket) return faults;
    // A stray quote unpairs brackets too, so an error that the grammar pins to an earlier line stands.
    return faults[0] && !faults[0].lastLine && faults[0].line < bracket.line ? faults : [bracket];
  });
}
