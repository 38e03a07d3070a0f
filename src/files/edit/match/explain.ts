// Words the result of matching for the reply: how a search matched, or why it did not and which text is most like it.
// Similar text is only ever suggested, never edited.

import { boundary } from "../../../text/strings.ts";
import { chomp, type IndexedText, lineAt, lineOf, startOf } from "../../lines.ts";
import type { LineRange } from "../../ranges.ts";
import type { SearchPair } from "../blocks.ts";
import { commonAffixes } from "../document.ts";
import { isBlank } from "./indentation.ts";
import { looksNumbered } from "./line-numbers.ts";
import { MAX_MATCHES, type MatchStrategy, type TextMatch } from "./match.ts";
import { firstOccurrence } from "./occurrences.ts";

const STRATEGY_NOTES: Record<MatchStrategy, string | undefined> = {
  exact: undefined,
  inside: "inside a line",
  trailing: "ignoring trailing space",
  indentation: "at another indentation, which the new text follows",
  punctuation: "through look-alike punctuation",
  numbers: "without the copied line numbers",
};
const LISTED_BLOCKS = 8;
const MAX_NOTES = 6;
/** A shorter text may be in the file by chance. */
const MIN_DISTINCTIVE_LENGTH = 12;

const splitsWord = (text: string, at: number): boolean =>
  at > 0 && /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]$/u.test(text.slice(at - 1, at + 1));

/** Exact text gives way to the new text as it was sent. That may be all of the line but its indentation. */
function isWithinLine(text: string, pair: SearchPair, { strategy, start, end, replacement }: TextMatch): boolean {
  const found = text.slice(start, end);
  if (strategy === "inside") return !`${found}${replacement()}`.includes("\n");
  if (strategy !== "indentation" || `${chomp(pair.search)}${chomp(pair.replace)}`.includes("\n")) return false;
  return found.replace(pair.search, () => pair.replace) === replacement();
}

/**
 * A match inside a longer word is pointed out, since the model may not expect `20 apples` to match `120 apples`.
 * `seen` are the lines of this very text that the model has been shown.
 */
export function describeMatch(
  lines: IndexedText,
  pair: SearchPair,
  matches: TextMatch[],
  all: boolean,
  seen: LineRange[],
): string | undefined {
  const { text } = lines;
  const inWords = matches.filter(({ start, end }) => splitsWord(text, start) || splitsWord(text, end)).length;
  if (!all) {
    const match = matches[0] as TextMatch;
    if (inWords) return "inside a line, in a longer word or number";
    // A change within one line cannot upset the indentation, so whoever has seen that line knows the result.
    const line = lineAt(lines, match.start);
    return isWithinLine(text, pair, match) && seen.some(([first, last]) => first <= line && line <= last)
      ? undefined
      : STRATEGY_NOTES[match.strategy];
  }
  const times = matches.length > 1 ? `${matches.length} times` : "once";
  return inWords ? `${times}, ${inWords} in a longer word or number` : times;
}

/** One note for each way in which blocks matched. `descriptions` has an item for each block. */
export function matchNotes(descriptions: (string | undefined)[], firstEntry?: number): string[] {
  const [one, several] = firstEntry ? ["entry", "entries"] : ["block", "blocks"];
  const notes = [...Map.groupBy(descriptions.keys(), (index) => descriptions[index])].flatMap(
    ([description, indexes]) => {
      if (!description) return [];
      const numbers = indexes.map((index) => index + (firstEntry ?? 1));
      const blocks =
        numbers.length > LISTED_BLOCKS
          ? `${numbers.length} ${several}`
          : `${numbers.length > 1 ? several : one} ${numbers.join(", ")}`;
      return `${descriptions.length > 1 ? `${blocks} ` : ""}matched ${description}`;
    },
  );
  return notes.length > MAX_NOTES ? [...notes.slice(0, MAX_NOTES), "…"] : notes;
}

export function explainAmbiguity(lines: IndexedText, pair: SearchPair, matches: TextMatch[]): string {
  const numbers = [...new Set(matches.map(({ start }) => lineAt(lines, start)))];
  const count = matches.length >= MAX_MATCHES ? `${matches.length} or more` : matches.length;
  const pick = numbers.length > 1 ? `, or open the block with <<<<<<< SEARCH @${numbers[0]} or another of them` : "";
  const where = `on line${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
  return `has ${count} matches, ${where}. Add text around it to make it unique${pair.block ? pick : ", or set replace_all"}.`;
}

/** Likely reasons why a search did not match. `shown` are the file's lines that the explanation quotes in full. */
export function explainMiss(lines: IndexedText, pair: SearchPair, all: boolean): { text: string; shown: LineRange[] } {
  if (!lines.total) return { text: "The file is empty.", shown: [] };
  const near = nearestText(lines, pair.search);
  const done =
    pair.replace.trim().length >= MIN_DISTINCTIVE_LENGTH ? firstOccurrence(lines.text, chomp(pair.replace)) : undefined;
  const hints = [
    done !== undefined && `Its new text is already at line ${lineAt(lines, done)}.`,
    looksNumbered(pair.search) && "If its lines begin with line numbers, leave them out.",
    pair.search.includes("\\n") &&
      !chomp(pair.search).includes("\n") &&
      "Its \\n is a backslash and an n, not a line end.",
    all && "replace_all takes exact text only.",
    near.text,
  ];
  return { text: hints.filter(Boolean).join(" "), shown: near.shown };
}

/** The search's longest lines are each compared with every line of the file. */
const PROBES = 3;
const CANDIDATES_PER_PROBE = 8;
const VOTES_PER_LINE = 50;
const COMPARED_LINES = 200;
const COMPARED_LENGTH = 300;
const MIN_SIMILARITY = 0.3;
const SHOWN_ROWS = 12;
const WIDTH = 160;

const bigramAt = (text: string, index: number): number =>
  ((text.charCodeAt(index) * 61) ^ text.charCodeAt(index + 1)) & 4095;

/** A measure, from 0 to 1, of how many pairs of neighbouring characters a line shares with `wanted`. */
function similarityTo(wanted: string): (line: string) => number {
  const length = Math.min(wanted.length, COMPARED_LENGTH);
  const pairs = new Uint8Array(4096);
  for (let index = 0; index < length - 1; index++) pairs[bigramAt(wanted, index)] = 1;
  return (line) => {
    if (line === wanted) return 1;
    const compared = Math.min(line.length, COMPARED_LENGTH);
    let shared = 0;
    for (let index = 0; index < compared - 1; index++) shared += pairs[bigramAt(line, index)] as number;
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

/**
 * Line indexes at which the search may start: where its lines occur exactly, or lines similar to its longest ones do.
 */
function candidates(file: string[], search: string[]): Set<number> {
  const wanted = new Map(search.map((line, index) => [line, { index, left: VOTES_PER_LINE }]));
  const votes = new Map<number, number>();
  for (const [at, line] of file.entries()) {
    const voter = line ? wanted.get(line) : undefined;
    if (voter && voter.left-- > 0) votes.set(at - voter.index, (votes.get(at - voter.index) ?? 0) + 1);
  }
  const alike = best(search.keys(), (index) => search[index]?.length ?? 0, PROBES).flatMap((index) => {
    const similarity = similarityTo(search[index] as string);
    return best(file.keys(), (at) => similarity(file[at] as string), CANDIDATES_PER_PROBE).map((at) => at - index);
  });
  const voted = best(votes.keys(), (start) => votes.get(start) ?? 0, CANDIDATES_PER_PROBE);
  return new Set([...voted, ...alike]);
}

function nearestStart(file: string[], search: string[]): number | undefined {
  const measures = search
    .slice(0, COMPARED_LINES)
    .map((line) => ({ weight: line.length, similarity: similarityTo(line) }));
  const whole = measures.reduce((sum, { weight }) => sum + weight, 0);
  const score = (start: number): number =>
    measures.reduce((sum, { weight, similarity }, index) => sum + weight * similarity(file[start + index] ?? ""), 0) /
    whole;
  const [found] = best(candidates(file, search), score, 1);
  if (found === undefined || !(score(found) >= MIN_SIMILARITY)) return undefined;
  // A line missing from the search shifts the rest of it, so look for its first line nearby.
  const opening = [0, -1, 1, -2, 2, -3, 3].find((shift) => search[0] && file[found + shift] === search[0]);
  return Math.max(0, found + (opening ?? 0));
}

/** Cuts `text` to a width, keeping the part around the offset `focus`. */
export function clip(text: string, focus = 0, width = WIDTH): string {
  if (text.length <= width) return text;
  const start = boundary(text, Math.min(focus - Math.floor(width / 3), text.length - width));
  const end = boundary(text, start + width);
  return `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}

const INVISIBLE = /[\p{Cc}\p{Cf}\p{M}]|(?! )\p{Z}/gu;
const escaped = (character: string): string =>
  character === "\t" ? "\\t" : `\\u{${character.codePointAt(0)?.toString(16)}}`;
const quoted = (line: string, focus: number): string => clip(line, focus).replace(INVISIBLE, escaped);

function difference(number: number, found: string | undefined, sent: string): string {
  if (found === undefined) return "The search goes on past the end of the file.";
  const spacing = found.trim() === sent.trim();
  const [a, b] = spacing ? [found, sent] : [found.trim(), sent.trim()];
  const { head } = commonAffixes(a, b);
  const description = spacing ? "is indented differently, and not as the other lines are" : "differs";
  return `Line ${number} ${description}:\n  file:   ${quoted(a, head) || "(blank)"}\n  search: ${quoted(b, head) || "(blank)"}`;
}

const trimmed = (lines: string[]): string[] => lines.map((line) => line.trim());

/** A search for part of a long line resembles no whole line, so this looks for its longest prefix or suffix instead. */
function nearestInside(lines: IndexedText, sent: string): string | undefined {
  for (let length = Math.min(sent.length - 1, COMPARED_LENGTH); length >= 8; length = Math.floor(length * 0.7)) {
    for (const part of [sent.slice(0, length), sent.slice(-length)]) {
      const at = firstOccurrence(lines.text, part);
      if (at === undefined) continue;
      const line = lineAt(lines, at);
      return `Part of it is on this line:\n${line} ${clip(lineOf(lines, line), at - startOf(lines, line))}`;
    }
  }
  return undefined;
}

function nearestText(lines: IndexedText, searched: string): { text: string; shown: LineRange[] } {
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
    ...rows.map((line, index) => `${first + index + 1} ${clip(line)}`),
    difference(start + differing + 1, file[start + differing], search[differing] as string),
  ].join("\n");
  const shown = rows.flatMap((line, index): LineRange[] =>
    line.length > WIDTH ? [] : [[first + index + 1, first + index + 1]],
  );
  return { text, shown };
}
