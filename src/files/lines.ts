// A text with the offsets of its lines. Its line ends are line feeds.
import { countWhile, type Splice } from "./splice.ts";

export interface Lines {
  text: string;
  /** 0, and the offset after every line feed. */
  starts: number[];
  total: number;
}

export function linesOf(text: string): Lines {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return { text, starts, total: starts.length - Number(starts.at(-1) === text.length) };
}

/** Lines count from 1. */
export const lineAt = ({ starts }: Lines, offset: number): number =>
  countWhile(starts.length, (index) => (starts[index] as number) <= offset);

export const startOf = ({ text, starts }: Lines, line: number): number => starts[Math.max(0, line - 1)] ?? text.length;

export const chomp = (text: string): string => (text.endsWith("\n") ? text.slice(0, -1) : text);

export const lineOf = (lines: Lines, line: number): string =>
  chomp(lines.text.slice(startOf(lines, line), startOf(lines, line + 1)));

export const withLineFeeds = (text: string): string => text.replaceAll("\r\n", "\n");

/** Edits are planned as if the last line had an end, like every other. `keepOpenEnd` takes it away again. */
export const closed = (text: string): string => (!text || text.endsWith("\n") ? text : `${text}\n`);

/** Turns splices of `closed(text)` into splices of `text` that leave it without a last line end if it had none. */
export function keepOpenEnd(text: string, splices: Splice[]): Splice[] {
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
