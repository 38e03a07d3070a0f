// What the finders of broken imports share.
import type { SourceDocument, SourceRange } from "../servers/document.ts";

export interface BrokenImport extends SourceRange {
  /** What mends it, if that is certain. */
  text?: string;
}

export interface FileMoves {
  /** From each old path to the new one. */
  moves: Map<string, string>;
  /** Whether a file was there before the moves. */
  existed(path: string): boolean;
}

export type ImportFinder = (document: SourceDocument, files: FileMoves) => BrokenImport[];

/** The group of a match as a broken import, unless `text` is what it says already. */
export function importAt(document: SourceDocument, match: RegExpExecArray, text?: string, group = 1): BrokenImport[] {
  const [from, to] = match.indices?.[group] ?? [0, 0];
  return text === match[group] ? [] : [{ document, from, to, text }];
}
