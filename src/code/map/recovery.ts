// A syntax error can make the parser lose the definitions after it. Indentation still tells where each one lies.
import type { Node } from "web-tree-sitter";
import type { ParsedFile } from "./definitions.ts";
import { wholeWords } from "./names.ts";
import type { SourceLines } from "./source.ts";

const MAX_BLOCKS = 8;
/** The parser recovers from a shorter error without losing definitions. */
const LONG_ERROR_LINES = 20;
/** A line that continues or closes a block that an earlier line opened. */
const CONTINUATION = /^\s*(?:[{})\]]|(?:end|where|else|rescue|ensure)\b)/;
const PREAMBLE = /^\s*(?:\/\/|\/?\*|#|--|@|\[|template\b)/;

const indentOf = (line: string): number => (/\S/.exec(line) ?? { index: Infinity }).index;

/** Empties every line but the block that opens at `at`, its comments, and the first and last lines of those around it. */
export function isolate(lines: string[], at: number): string {
  const own = indentOf(lines[at] as string);
  const kept = new Set([at]);
  if (lines[0]?.startsWith("<?")) kept.add(0);
  for (let up = at - 1; PREAMBLE.test(lines[up] ?? ""); up--) kept.add(up);
  for (let [up, depth] = [at - 1, own]; up >= 0 && depth > 0; up--) {
    const line = lines[up] as string;
    if (indentOf(line) >= depth) continue;
    kept.add(up);
    depth = indentOf(line) + Number(CONTINUATION.test(line));
  }
  let down = at + 1;
  for (; down < lines.length; down++) {
    const line = lines[down] as string;
    if (indentOf(line) < own || (indentOf(line) === own && !CONTINUATION.test(line))) break;
    kept.add(down);
  }
  for (let depth = own; down < lines.length && depth > 0; down++) {
    const line = lines[down] as string;
    if (indentOf(line) >= depth || !CONTINUATION.test(line)) continue;
    kept.add(down);
    depth = indentOf(line);
  }
  return lines.map((line, index) => (kept.has(index) ? line : "")).join("\n");
}

/** In a file with errors, the blocks that may define `name`, each as a text of its own with its lines in place. */
export function candidateBlocks({ root, text }: ParsedFile, lines: SourceLines, name: string): string[] {
  if (!root.hasError) return [];
  const rows = text.split("\n");
  const places = wholeWords(text, name).filter((at) => !root.descendantForIndex(at)?.type.includes("comment"));
  return [...new Set(places.map((at) => lines.at(at) - 1))]
    .sort((a, b) => indentOf(rows[a] as string) - indentOf(rows[b] as string))
    .slice(0, MAX_BLOCKS)
    .map((row) => isolate(rows, row));
}

/** The first and last line of the first long stretch that the parser could not follow. */
export function unparsedLines(root: Node): [number, number] | undefined {
  const errors = root.hasError ? root.descendantsOfType("ERROR") : [];
  const lost = errors.find(({ startPosition, endPosition }) => endPosition.row - startPosition.row >= LONG_ERROR_LINES);
  return lost && [lost.startPosition.row + 1, lost.endPosition.row + Number(lost.endPosition.column > 0)];
}
