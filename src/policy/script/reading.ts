// The state of one pass over a syntax tree, and the check that the tree accounts for all of the text.
import type { Node } from "web-tree-sitter";
import type { HereDocument } from "./here-documents.ts";
import type { Step } from "./steps.ts";

export interface Reading {
  source: string;
  /** Parses a script that is embedded in this one. */
  parse(source: string): Step;
  /** Reads the inside of a substitution. */
  statement(node: Node): Step;
  /** The here-documents whose redirects have not been met yet. */
  documents: Map<string, HereDocument>;
  /** Where a line end closed a command that the grammar carried on. */
  missedEnds: number[];
}

/** A word that starts with a backslash is given the line ends before it. */
export function startOf(node: Node, { source }: Reading): number {
  let start = node.startIndex;
  while (start < node.endIndex && " \t\n".includes(source[start] as string)) start++;
  return start;
}

export const textOf = (node: Node, reading: Reading): string =>
  reading.source.slice(startOf(node, reading), node.endIndex);

export const misread = (text: string): Step => ({
  kind: "unparsed",
  text,
  why: "shells may read it in more than one way",
});
export const evaluates = (text: string): Step => ({ kind: "evaluates", text });
export const sequence = (steps: Step[]): Step => ({ kind: "sequence", steps });

/** Only blanks may lie between the parts of a node. In a simple command, a line end there is a missed end. */
export function gaps(parts: Node[], reading: Reading, oneLine: boolean, [from, to] = [parts[0]?.endIndex, 0]): Step[] {
  // A comment ends its line, so a missed end lies before it.
  const comment = oneLine ? parts.findIndex((part) => part.type === "comment") : -1;
  if (comment > 0) {
    const known = reading.missedEnds.length;
    const steps = gaps(parts.slice(0, comment), reading, true);
    if (reading.missedEnds.length === known) reading.missedEnds.push(parts[comment - 1]?.endIndex ?? 0);
    return steps;
  }
  const edges = [...parts.map((part) => [startOf(part, reading), part.endIndex]), [to, to]];
  let at = from ?? 0;
  for (const [start = 0, end = 0] of edges) {
    const gap = reading.source.slice(at, Math.max(at, start));
    const blanks = gap.replaceAll("\\\n", "");
    if (/[^ \t\n]/.test(blanks) || (gap && !blanks)) {
      const text = reading.source.slice(Math.max(0, at - 30), start + 30);
      return [gap.includes("\r") ? { kind: "unparsed", text, why: "it has Windows line ends" } : misread(text)];
    }
    if (oneLine && blanks.includes("\n")) {
      reading.missedEnds.push(at);
      break;
    }
    at = Math.max(at, end);
  }
  return [];
}
