// The state of one pass over a syntax tree, and the check that the tree accounts for all of the text.
import type { Node } from "web-tree-sitter";
import type { HereDocument } from "./here-documents.ts";
import type { ScriptStep } from "./steps.ts";

export interface ParseContext {
  source: string;
  /** Parses a script that is embedded in this one. */
  parse(source: string): ScriptStep;
  /** Reads the inside of a substitution. */
  statement(node: Node): ScriptStep;
  /** The here-documents whose redirects have not been met yet. */
  documents: Map<string, HereDocument>;
  /** Where a line end finishes a command for the shell, but the grammar continued it on the next line. */
  missedLineEnds: number[];
}

/** Where a node's text starts. The grammar counts the line ends before a word that starts with a backslash as part of it. */
export function nodeStart(node: Node, { source }: ParseContext): number {
  let start = node.startIndex;
  while (start < node.endIndex && " \t\n".includes(source[start] as string)) start++;
  return start;
}

export const textOf = (node: Node, context: ParseContext): string =>
  context.source.slice(nodeStart(node, context), node.endIndex);

export const ambiguous = (text: string): ScriptStep => ({
  kind: "unparsed",
  text,
  why: "shells may read it in more than one way",
});
export const evaluates = (text: string): ScriptStep => ({ kind: "evaluates", text });
export const sequence = (steps: ScriptStep[]): ScriptStep => ({ kind: "sequence", steps });

/**
 * Checks that only blanks lie between the parts of a node, since other text there is something the grammar skipped.
 * With `oneLine`, a line end between two parts is recorded in `missedLineEnds`.
 */
export function checkGaps(
  parts: Node[],
  context: ParseContext,
  oneLine: boolean,
  [from, to] = [parts[0]?.endIndex, 0],
): ScriptStep[] {
  // A comment runs to the end of its line, so the command ended before the comment.
  const comment = oneLine ? parts.findIndex((part) => part.type === "comment") : -1;
  if (comment > 0) {
    const known = context.missedLineEnds.length;
    const steps = checkGaps(parts.slice(0, comment), context, true);
    if (context.missedLineEnds.length === known) context.missedLineEnds.push(parts[comment - 1]?.endIndex ?? 0);
    return steps;
  }
  const edges = [...parts.map((part) => [nodeStart(part, context), part.endIndex]), [to, to]];
  let at = from ?? 0;
  for (const [start = 0, end = 0] of edges) {
    const gap = context.source.slice(at, Math.max(at, start));
    const blanks = gap.replaceAll("\\\n", "");
    if (/[^ \t\n]/.test(blanks) || (gap && !blanks)) {
      const text = context.source.slice(Math.max(0, at - 30), start + 30);
      return [gap.includes("\r") ? { kind: "unparsed", text, why: "it has Windows line ends" } : ambiguous(text)];
    }
    if (oneLine && blanks.includes("\n")) {
      context.missedLineEnds.push(at);
      break;
    }
    at = Math.max(at, end);
  }
  return [];
}
