// Turns an entry's searches into splices of the text as it was shown, or says why each one that fails does.
import { Refusal } from "../../../runtime/refusal.ts";
import { type Masked, within } from "../../hidden.ts";
import { chomp, closed, keepOpenEnd, type Lines, lineAt, linesOf } from "../../lines.ts";
import type { Range } from "../../ranges.ts";
import type { Span, Splice } from "../../splice.ts";
import type { Pair } from "../blocks.ts";
import { EditFailure } from "../failure.ts";
import { type Haystack, haystackOf } from "./haystack.ts";
import { findMatches, findWithin, type Match } from "./match.ts";
import { findNumbered, type Seen } from "./numbered.ts";
import { occurrences } from "./occurrences.ts";
import { ambiguity, explainMiss, howMatched, matchNotes } from "./search-words.ts";

/** Finding the nearest text costs a pass over the file and a dozen rows of the reply. */
const EXPLAINED_MISSES = 3;
/** Each costs several passes over the file, and this many show that the sender must read it again. */
const MOST_FAILED_BLOCKS = 20;
const MOST_OCCURRENCES = 1_000_000;
const UNFOLLOWABLE = "at another indentation, which its new text cannot follow. Indent both as the file does.";

interface Searcher {
  lines: Lines;
  find(pair: Pair, find: (haystack: Haystack, pair: Pair) => Match[]): Match[];
}

/** A match never begins or ends inside a secret. One that spells a secret out is sought in the real text. */
function searcherOf(view: Masked, shown: Lines): Searcher {
  const avoiding = (spans: Span[]) => (match: Span) => !within(spans, match.start) && !within(spans, match.end);
  const lines = shown.text === closed(shown.text) ? shown : linesOf(closed(shown.text));
  const haystack = haystackOf(lines, avoiding(view.hidden));
  let real: Haystack | undefined;
  return {
    lines,
    find(pair, find) {
      const matches = find(haystack, pair);
      if (matches.length || !view.hidden.length) return matches;
      const secrets = view.hidden.map(({ start, end }) => ({ start: view.toSource(start), end: view.toSource(end) }));
      real ??= haystackOf(linesOf(closed(view.source)), avoiding(secrets));
      return find(real, pair).map((match) => ({
        ...match,
        start: view.toView(match.start),
        end: view.toView(match.end),
      }));
    },
  };
}

function everyOccurrence(haystack: Haystack, pair: Pair): Match[] {
  const [search, replace] = pair.block ? [chomp(pair.search), chomp(pair.replace)] : [pair.search, pair.replace];
  const { text } = haystack;
  const replacement = (): string => replace;
  const matches: Match[] = [];
  for (const start of occurrences(text, search)) {
    if (start < (matches.at(-1)?.end ?? 0)) continue;
    const end = start + search.length;
    // A block that empties whole lines removes them.
    const removesLines = pair.block && !pair.replace && (!start || text[start - 1] === "\n") && text[end] === "\n";
    const match: Match = { start, end: end + Number(removesLines), rung: "exact", replacement };
    if (haystack.admits(match) && matches.push(match) > MOST_OCCURRENCES) {
      throw new Refusal(
        `The search occurs over ${MOST_OCCURRENCES} times, the limit for replace_all. Use BashCommand for it.`,
      );
    }
  }
  return matches;
}

/** `@line` picks the match that starts on that line, or else one that covers it. */
function bestMatches(haystack: Haystack, pair: Pair, seen: Seen): Match[] {
  const { line } = pair;
  const more = chomp(pair.search).split("\n").length - 1;
  for (const first of line ? [line, line - more] : []) {
    const matches = findWithin(haystack, pair, [first, (line as number) + more]);
    if (matches.length) return matches;
  }
  const matches = findMatches(haystack, pair);
  return matches.length ? matches : findNumbered(haystack, pair, seen);
}

interface Placed extends Splice {
  block: number;
}

function overlaps(lines: Lines, sorted: Placed[]): string[] {
  const found = new Map<string, string>();
  let furthest = sorted[0];
  for (const next of sorted.slice(1)) {
    if (furthest && next.start < furthest.end) {
      const blocks = `Blocks ${furthest.block} and ${next.block}`;
      found.set(blocks, `${blocks} overlap on line ${lineAt(lines, next.start)}. Join them into one.`);
    }
    if (!furthest || next.end > furthest.end) furthest = next;
  }
  return [...found.values()].slice(0, MOST_FAILED_BLOCKS);
}

export interface Search {
  pairs: Pair[];
  all: boolean;
}

/** Every pair is matched against the same, original text, whose lines are `shown`. */
export function searchSplices(
  view: Masked,
  shown: Lines,
  { pairs, all }: Search,
  seen: Seen,
  terse: boolean,
): { splices: Splice[]; notes: string[] } {
  const { lines, find } = searcherOf(view, shown);
  const placed: Placed[] = [];
  const [problems, hows, rows]: [string[], (string | undefined)[], Range[]] = [[], [], []];
  for (const [index, pair] of pairs.entries()) {
    if (problems.length === MOST_FAILED_BLOCKS) {
      problems.push("The later blocks were not tried. Read the file again.");
      break;
    }
    const fail = (problem: string) =>
      problems.push(`${pairs.length > 1 ? `Block ${index + 1}` : "The search"} ${problem}`);
    const matches = find(pair, all ? everyOccurrence : (haystack) => bestMatches(haystack, pair, seen));
    if (!pair.search) fail("is empty. Give the old text; to add lines, repeat a line beside them.");
    else if (matches.length > 1 && !all) fail(ambiguity(lines, pair, matches));
    else if (matches.length) {
      hows.push(howMatched(lines, matches, all));
      for (const { start, end, replacement } of matches) {
        const text = replacement();
        if (text !== undefined) placed.push({ start, end, text, block: index + 1 });
        else fail(`matches line ${lineAt(lines, start)} ${UNFOLLOWABLE}`);
      }
    } else if (terse || problems.length >= EXPLAINED_MISSES) fail("has no match.");
    else {
      const miss = explainMiss(lines, pair, all);
      rows.push(...miss.shown);
      fail(`has no match. ${miss.text}`);
    }
  }
  placed.sort((a, b) => a.start - b.start);
  problems.push(...overlaps(lines, placed));
  if (problems.length) throw new EditFailure(problems.join("\n"), { shown: rows.length ? rows : undefined });
  return { splices: keepOpenEnd(view.text, placed), notes: matchNotes(hows) };
}

/** The lines on which the searches lie, for a thread that has yet to read them. */
export function linesSought(view: Masked, shown: Lines, { pairs }: Search): Range[] {
  const { lines, find } = searcherOf(view, shown);
  const matches = pairs.flatMap((pair) => find(pair, findMatches));
  return matches.map(({ start, end }) => [lineAt(lines, start), lineAt(lines, Math.max(start, end - 1))]);
}
