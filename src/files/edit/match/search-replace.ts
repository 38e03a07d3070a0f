// Turns an entry's searches into splices of the masked text, or explains every search that failed.

import { Refusal } from "../../../runtime/refusal.ts";
import { lazy } from "../../../runtime/resources.ts";
import type { TextSpan } from "../../../text/strings.ts";
import { isInsideSpan, type MaskedText } from "../../hidden.ts";
import {
  chomp,
  type IndexedText,
  indexText,
  keepMissingNewline,
  lineAt,
  lineOf,
  withFinalNewline,
} from "../../lines.ts";
import type { LineRange } from "../../ranges.ts";
import type { Splice } from "../../splice.ts";
import type { SearchPair } from "../blocks.ts";
import { EditRefusal } from "../failure.ts";
import { areIndependent, type BatchMatcher, type BlockSplice, batchMatcher } from "./candidates.ts";
import { describeMatch, explainAmbiguity, explainMiss, matchNotes } from "./explain.ts";
import { findNumbered, type SeenLines } from "./line-numbers.ts";
import { findMatches, findWithin, type TextMatch } from "./match.ts";
import { occurrences } from "./occurrences.ts";
import { type SearchTarget, searchTargetOf } from "./search-target.ts";

/** Finding the nearest text costs a pass over the file and a dozen rows of the reply. */
const EXPLAINED_MISSES = 3;
/** A failed block costs several passes over the file, and after this many the model clearly has to read it again. */
const MAX_FAILED_BLOCKS = 20;
const MAX_OCCURRENCES = 1_000_000;
const CANNOT_REINDENT = "at another indentation, which its new text cannot follow. Indent both as the file does.";

interface Searcher {
  lines: IndexedText;
  find(search: (target: SearchTarget, matcher: BatchMatcher) => TextMatch[]): TextMatch[];
}

/**
 * A match never begins or ends inside a secret. A search that holds a secret's real value is tried on the real text.
 */
function searcherOf(view: MaskedText, shown: IndexedText, pairs: SearchPair[]): Searcher {
  const avoiding = (spans: TextSpan[]) => (match: TextSpan) =>
    !isInsideSpan(spans, match.start) && !isInsideSpan(spans, match.end);
  const lines = shown.text === withFinalNewline(shown.text) ? shown : indexText(withFinalNewline(shown.text));
  const prepare = (text: IndexedText, secrets: TextSpan[]): [SearchTarget, BatchMatcher] => {
    const target = searchTargetOf(text, avoiding(secrets));
    return [target, batchMatcher(target, pairs)];
  };
  const masked = prepare(lines, view.hidden);
  const real = lazy(() =>
    prepare(
      indexText(withFinalNewline(view.source)),
      view.hidden.map(({ start, end }) => ({ start: view.toSource(start), end: view.toSource(end) })),
    ),
  );
  return {
    lines,
    find(search) {
      const matches = search(...masked);
      if (matches.length || !view.hidden.length) return matches;
      return search(...real()).map((match) => ({
        ...match,
        start: view.toView(match.start),
        end: view.toView(match.end),
      }));
    },
  };
}

function everyOccurrence(target: SearchTarget, pair: SearchPair): TextMatch[] {
  const [search, replace] = pair.block ? [chomp(pair.search), chomp(pair.replace)] : [pair.search, pair.replace];
  const { text } = target;
  const replacement = (): string => replace;
  const matches: TextMatch[] = [];
  for (const start of occurrences(text, search)) {
    if (start < (matches.at(-1)?.end ?? 0)) continue;
    const end = start + search.length;
    // A block that empties whole lines removes them.
    const removesLines = pair.block && !pair.replace && (!start || text[start - 1] === "\n") && text[end] === "\n";
    const match: TextMatch = { start, end: end + Number(removesLines), strategy: "exact", replacement };
    if (target.allows(match) && matches.push(match) > MAX_OCCURRENCES) {
      throw new Refusal(
        `The search occurs over ${MAX_OCCURRENCES} times, the limit for replace_all. Use BashCommand for it.`,
      );
    }
  }
  return matches;
}

/** `@line` picks the match that starts on that line, or else one that covers it. */
function bestMatches(target: SearchTarget, matcher: BatchMatcher, pair: SearchPair, seen: SeenLines): TextMatch[] {
  const { line } = pair;
  const more = chomp(pair.search).split("\n").length - 1;
  for (const first of line ? [line, line - more] : []) {
    const matches = findWithin(target, pair, [first, (line as number) + more]);
    if (matches.length) return matches;
  }
  const matches = matcher(pair, findMatches);
  return matches.length ? matches : findNumbered(target, pair, seen);
}

function overlaps(lines: IndexedText, sorted: BlockSplice[]): string[] {
  const found = new Map<string, string>();
  let furthest = sorted[0];
  for (const next of sorted.slice(1)) {
    if (furthest && next.start < furthest.end) {
      const blocks = `Blocks ${furthest.block} and ${next.block}`;
      found.set(blocks, `${blocks} overlap on line ${lineAt(lines, next.start)}. Join them into one.`);
    }
    if (!furthest || next.end > furthest.end) furthest = next;
  }
  return [...found.values()].slice(0, MAX_FAILED_BLOCKS);
}

export interface SearchRequest {
  pairs: SearchPair[];
  all: boolean;
  /** Set if the pairs are consecutive entries, each meant to see the result of those before: the first one's number. */
  firstEntry?: number;
  /** Lines that start so are not the file's own text. A match on one counts only if there is no other. */
  quotePrefix?: string;
  /** A further condition on every match. */
  accepts?(span: TextSpan): boolean;
  /** The lines that the thread has been shown since the file last changed. */
  currentLines?: LineRange[];
}

/** Every pair is matched against the same, original text, whose lines are `shown`. */
export function searchSplices(
  view: MaskedText,
  shown: IndexedText,
  { pairs, all, firstEntry, quotePrefix, accepts = () => true, currentLines = [] }: SearchRequest,
  seen: SeenLines,
  skipHints: boolean,
): { splices: Splice[]; notes: string[] } {
  const { lines, find } = searcherOf(view, shown, pairs);
  const splices: BlockSplice[] = [];
  const [problems, descriptions, rows]: [string[], (string | undefined)[], LineRange[]] = [[], [], []];
  for (const [index, pair] of pairs.entries()) {
    if (problems.length === MAX_FAILED_BLOCKS) {
      problems.push("The later blocks were not tried. Read the file again.");
      break;
    }
    const fail = (problem: string) =>
      problems.push(`${pairs.length > 1 ? `Block ${index + 1}` : "The search"} ${problem}`);
    const found = find((target, matcher) =>
      all ? matcher(pair, everyOccurrence) : bestMatches(target, matcher, pair, seen),
    ).filter(accepts);
    const own = quotePrefix
      ? found.filter(({ start }) => !lineOf(lines, lineAt(lines, start)).startsWith(quotePrefix))
      : found;
    const matches = own.length ? own : found;
    if (!pair.search) fail("is empty. Give the old text; to add lines, repeat a line beside them.");
    else if (matches.length > 1 && !all) fail(explainAmbiguity(lines, pair, matches));
    else if (matches.length) {
      descriptions.push(describeMatch(lines, pair, matches, all, currentLines));
      for (const { start, end, replacement } of matches) {
        const text = replacement();
        if (text !== undefined) splices.push({ start, end, text, block: index + 1 });
        else fail(`matches line ${lineAt(lines, start)} ${CANNOT_REINDENT}`);
      }
    } else if (skipHints || problems.length >= EXPLAINED_MISSES) fail("has no match.");
    else {
      const miss = explainMiss(lines, pair, all);
      rows.push(...miss.shown);
      fail(`has no match. ${miss.text}`);
    }
  }
  splices.sort((a, b) => a.start - b.start);
  problems.push(...overlaps(lines, splices));
  if (problems.length) throw new EditRefusal(problems.join("\n"), { shown: rows.length ? rows : undefined });
  if (firstEntry && !areIndependent(lines, pairs, splices)) throw new Refusal("The entries depend on each other.");
  return { splices: keepMissingNewline(view.text, splices), notes: matchNotes(descriptions, firstEntry) };
}

/** The lines that the searches match, so that a refusal can name what to read. */
export function matchedLines(view: MaskedText, shown: IndexedText, pairs: SearchPair[]): LineRange[] {
  const { lines, find } = searcherOf(view, shown, pairs);
  const matches = pairs.flatMap((pair) => find((_, matcher) => matcher(pair, findMatches)));
  return matches.map(({ start, end }) => [lineAt(lines, start), lineAt(lines, Math.max(start, end - 1))]);
}
