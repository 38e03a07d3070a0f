// For a search that matched nowhere: the most similar lines, and how they differ. This only ever suggests.
import { boundary } from "../../../text/strings.ts";
import { chomp, type Lines, lineAt, lineOf, startOf } from "../../lines.ts";
import type { Range } from "../../ranges.ts";
import { sharedEnds } from "../document.ts";
import { isBlank } from "./indentation.ts";
import { firstOccurrence } from "./occurrences.ts";

/** The search's longest lines are each compared with every line of the file. */
const PROBES = 3;
const PLACES_PER_PROBE = 8;
const VOTES_PER_LINE = 50;
const COMPARED_LINES = 200;
const COMPARED_LENGTH = 300;
const LEAST_LIKENESS = 0.3;
const SHOWN_ROWS = 12;
const WIDTH = 160;

const pairAt = (text: string, index: number): number =>
  ((text.charCodeAt(index) * 61) ^ text.charCodeAt(index + 1)) & 4095;

/** A measure, from 0 to 1, of how many pairs of neighbouring characters a line shares with `wanted`. */
function likenessTo(wanted: string): (line: string) => number {
  const length = Math.min(wanted.length, COMPARED_LENGTH);
  const pairs = new Uint8Array(4096);
  for (let index = 0; index < length - 1; index++) pairs[pairAt(wanted, index)] = 1;
  return (line) => {
    if (line === wanted) return 1;
    const compared = Math.min(line.length, COMPARED_LENGTH);
    let shared = 0;
    for (let index = 0; index < compared - 1; index++) shared += pairs[pairAt(line, index)] as number;
    return (0.99 * 2 * Math.min(shared, length - 1)) / Math.max(1, length + compared - 2);
  };
}

function best<T>(items: Iterable<T>, score: (item: T) => number, count: number): T[] {
  const top: { item: T; score: number }[] = [];
  for (const item of items) {
    const own = score(item);
    if (top.length === count && own <= (top.at(-1)?.score ?? 0)) continue;
    top.push({ item, score: own });
    top.sort((a, b) => b.score - a.score).splice(count);
  }
  return top.map(({ item }) => item);
}

/** Indexes at which the search may start: where its lines recur, and where its longest ones have their like. */
function candidates(file: string[], search: string[]): Set<number> {
  const wanted = new Map(search.map((line, index) => [line, { index, left: VOTES_PER_LINE }]));
  const votes = new Map<number, number>();
  for (const [at, line] of file.entries()) {
    const voter = line ? wanted.get(line) : undefined;
    if (voter && voter.left-- > 0) votes.set(at - voter.index, (votes.get(at - voter.index) ?? 0) + 1);
  }
  const alike = best(search.keys(), (index) => search[index]?.length ?? 0, PROBES).flatMap((index) => {
    const likeness = likenessTo(search[index] as string);
    return best(file.keys(), (at) => likeness(file[at] as string), PLACES_PER_PROBE).map((at) => at - index);
  });
  const voted = best(votes.keys(), (start) => votes.get(start) ?? 0, PLACES_PER_PROBE);
  return new Set([...voted, ...alike]);
}

function nearestStart(file: string[], search: string[]): number | undefined {
  const measures = search.slice(0, COMPARED_LINES).map((line) => ({ weight: line.length, likeness: likenessTo(line) }));
  const whole = measures.reduce((sum, { weight }) => sum + weight, 0);
  const score = (start: number): number =>
    measures.reduce((sum, { weight, likeness }, index) => sum + weight * likeness(file[start + index] ?? ""), 0) /
    whole;
  const [found] = best(candidates(file, search), score, 1);
  if (found === undefined || !(score(found) >= LEAST_LIKENESS)) return undefined;
  // A line missing from the search shifts the rest of it, so its first line is sought nearby.
  const opening = [0, -1, 1, -2, 2, -3, 3].find((shift) => search[0] && file[found + shift] === search[0]);
  return Math.max(0, found + (opening ?? 0));
}

/** `text` cut to a width, around the place that matters. */
export function clipped(text: string, focus = 0, width = WIDTH): string {
  if (text.length <= width) return text;
  const start = boundary(text, Math.min(focus - Math.floor(width / 3), text.length - width));
  const end = boundary(text, start + width);
  return `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

const INVISIBLE = /[\p{Cc}\p{Cf}\p{M}]|(?! )\p{Z}/gu;
const escaped = (character: string): string =>
  character === "\t" ? "\\t" : `\\u{${character.codePointAt(0)?.toString(16)}}`;
const quoted = (line: string, focus: number): string => clipped(line, focus).replace(INVISIBLE, escaped);

function difference(number: number, found: string | undefined, sent: string): string {
  if (found === undefined) return "The search goes on past the end of the file.";
  const spacing = found.trim() === sent.trim();
  const [a, b] = spacing ? [found, sent] : [found.trim(), sent.trim()];
  const { head } = sharedEnds(a, b);
  const how = spacing ? "is indented differently, and not as the other lines are" : "differs";
  return `Line ${number} ${how}:\n  file:   ${quoted(a, head) || "(blank)"}\n  search: ${quoted(b, head) || "(blank)"}`;
}

const trimmed = (lines: string[]): string[] => lines.map((line) => line.trim());

/** For a search within a long line, which resembles no whole line: where its longest start or end occurs. */
function nearestInside(lines: Lines, sent: string): string | undefined {
  for (let length = Math.min(sent.length - 1, COMPARED_LENGTH); length >= 8; length = Math.floor(length * 0.7)) {
    for (const part of [sent.slice(0, length), sent.slice(-length)]) {
      const at = firstOccurrence(lines.text, part);
      if (at === undefined) continue;
      const line = lineAt(lines, at);
      return `Part of it is on this line:\n${line} ${clipped(lineOf(lines, line), at - startOf(lines, line))}`;
    }
  }
  return undefined;
}

export function nearest(lines: Lines, searched: string): { text: string; shown: Range[] } {
  const [file, search] = [chomp(lines.text).split("\n"), chomp(searched).split("\n")];
  const start = search.every(isBlank) ? undefined : nearestStart(trimmed(file), trimmed(search));
  if (start === undefined) {
    return {
      text: nearestInside(lines, searched.trim().split("\n", 1)[0] ?? "") ?? "Nothing like it is there.",
      shown: [],
    };
  }
  const worded = search.findIndex((line, index) => line.trim() !== file[start + index]?.trim());
  const differing = Math.max(0, worded < 0 ? search.findIndex((line, index) => line !== file[start + index]) : worded);
  const first = start + Math.max(0, Math.min(differing - SHOWN_ROWS / 3, search.length - SHOWN_ROWS));
  const rows = file.slice(first, first + Math.min(SHOWN_ROWS, search.length + (search.length > 1 ? 1 : 0)));
  const text = [
    "The nearest text:",
    ...rows.map((line, index) => `${first + index + 1} ${clipped(line)}`),
    difference(start + differing + 1, file[start + differing], search[differing] as string),
  ].join("\n");
  const shown = rows.flatMap((line, index): Range[] =>
    line.length > WIDTH ? [] : [[first + index + 1, first + index + 1]],
  );
  return { text, shown };
}
