// Text with an index of where each line starts. Line ends have been normalized to line feeds.
import { countWhile } from "../runtime/collections.ts";
import type { Splice } from "./splice.ts";

export interface IndexedText {
  text: string;
  /** 0, and the offset after every line feed. */
  starts: number[];
  total: number;
}

export function indexText(text: string): IndexedText {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return { text, starts, total: starts.length - Number(starts.at(-1) === text.length) };
}

/** Lines count from 1. */
export const lineAt = ({ starts }: IndexedText, offset: number): number =>
  countWhile(starts.length, (index) => (starts[index] as number) <= offset);

export const startOf = ({ text, starts }: IndexedText, line: number): number =>
  starts[Math.max(0, line - 1)] ?? text.length;

export const chomp = (text: string): string => (text.endsWith("\n") ? text.slice(0, -1) : text);

export const lineOf = (lines: IndexedText, line: number): string =>
  chomp(lines.text.slice(startOf(lines, line), startOf(lines, line + 1)));

export const withLineFeeds = (text: string): string => text.replaceAll("\r\n", "\n");

/** Edits are planned as if the last line ended with a newline. `keepMissingNewline` removes it again. */
export const withFinalNewline = (text: string): string => (!text || text.endsWith("\n") ? text : `${text}\n`);

/** Converts splices of `withFinalNewline(text)` to splices of `text`, so that a missing final newline stays missing. */
export function keepMissingNewline(text: string, splices: Splice[]): Splice[] {
  const kept = [...splices];
  let last = kept.pop();
  if (!last || last.end <= text.length) return splices;
  for (let before = kept.at(-1); before && before.end >= Math.min(last.start, text.length); before = kept.at(-1)) {
    last = { ...before, end: last.end, text: before.text + (before.end < last.start ? "\n" : "") + last.text };
    kept.pop();
  }
  const end = text.length;
  if (last.start > end) return [...kept, { start: end, end, text: chomp(`\n${last.text}`) }];
  const emptied = !last.text && text[last.start - 1] === "\n";
  return [...kept, { start: last.start - Number(emptied), end, text: chomp(last.text) }];
}
