// What a reply says of an entry's searches: how they matched, or why they did not.

import { chomp, type Lines, lineAt } from "../../lines.ts";
import type { Range } from "../../ranges.ts";
import type { Pair } from "../blocks.ts";
import { type Match, MOST_MATCHES, type Rung } from "./match.ts";
import { nearest } from "./nearest.ts";
import { looksNumbered } from "./numbered.ts";
import { firstOccurrence } from "./occurrences.ts";

/** What the reply says of each rung but the first. */
const RUNG_NOTES: Record<Rung, string | undefined> = {
  exact: undefined,
  inside: "inside a line",
  trailing: "ignoring trailing space",
  indentation: "at another indentation, which the new text follows",
  punctuation: "through look-alike punctuation",
  numbers: "without the copied line numbers",
};
const LISTED_BLOCKS = 8;
const MOST_NOTES = 6;
/** A shorter text may be in the file by chance. */
const TELLING_LENGTH = 12;

const splitsWord = (text: string, at: number): boolean =>
  at > 0 && /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_]$/u.test(text.slice(at - 1, at + 1));

/** `20 apples` is found in `120 apples`, which its sender may not have foreseen. */
export function howMatched({ text }: Lines, matches: Match[], all: boolean): string | undefined {
  const inWords = matches.filter(({ start, end }) => splitsWord(text, start) || splitsWord(text, end)).length;
  if (!all) return inWords ? "inside a line, in a longer word or number" : RUNG_NOTES[(matches[0] as Match).rung];
  const times = matches.length > 1 ? `${matches.length} times` : "once";
  return inWords ? `${times}, ${inWords} in a longer word or number` : times;
}

/** One note for each way in which blocks matched. `hows` has an item for each block. */
export function matchNotes(hows: (string | undefined)[]): string[] {
  const notes = [...Map.groupBy(hows.keys(), (index) => hows[index])].flatMap(([how, indexes]) => {
    if (!how) return [];
    const numbers = indexes.map((index) => index + 1);
    const blocks =
      numbers.length > LISTED_BLOCKS
        ? `${numbers.length} blocks`
        : `block${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
    return `${hows.length > 1 ? `${blocks} ` : ""}matched ${how}`;
  });
  return notes.length > MOST_NOTES ? [...notes.slice(0, MOST_NOTES), "…"] : notes;
}

export function ambiguity(lines: Lines, pair: Pair, matches: Match[]): string {
  const numbers = [...new Set(matches.map(({ start }) => lineAt(lines, start)))];
  const count = matches.length >= MOST_MATCHES ? `${matches.length} or more` : matches.length;
  const pick = numbers.length > 1 ? `, or open the block with <<<<<<< SEARCH @${numbers[0]} or another of them` : "";
  const where = `on line${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}`;
  return `has ${count} matches, ${where}. Add text around it to make it unique${pair.block ? pick : ", or set replace_all"}.`;
}

/** What may lie behind a search that matched nowhere, and the lines that this shows. */
export function explainMiss(lines: Lines, pair: Pair, all: boolean): { text: string; shown: Range[] } {
  if (!lines.total) return { text: "The file is empty.", shown: [] };
  const near = nearest(lines, pair.search);
  const done =
    pair.replace.trim().length >= TELLING_LENGTH ? firstOccurrence(lines.text, chomp(pair.replace)) : undefined;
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
