// Matching one block scans the whole text, so many blocks would take time in proportion to blocks times lines. This
// module finds the candidate lines of all blocks in one pass, and each block is then matched in its candidates alone.
import { countWhile } from "../../../runtime/collections.ts";
import { lazy } from "../../../runtime/resources.ts";
import type { TextSpan } from "../../../text/strings.ts";
import { type IndexedText, indexText, lineAt, startOf } from "../../lines.ts";
import { type LineRange, mergeRanges } from "../../ranges.ts";
import { applySplices, mapText, type Splice, splicedSpans } from "../../splice.ts";
import type { SearchPair } from "../blocks.ts";
import type { TextMatch } from "./match.ts";
import { linesEndingIn } from "./occurrences.ts";
import { type SearchTarget, searchTargetOf, withPlainPunctuation } from "./search-target.ts";

/** With fewer blocks, scanning the text for each is faster than the shared pass. */
const MIN_BLOCKS = 32;
/** Only the end of a longer search is looked for, which bounds the automaton's memory. */
const MAX_NEEDLE = 400;

export interface BlockSplice extends Splice {
  /** The position of the search that it comes from, from 1. */
  block: number;
}

type Matcher = (target: SearchTarget, pair: SearchPair) => TextMatch[];

/** Removes all that any matching strategy ignores, so that every match is an exact occurrence in this form. */
const essence = (text: string): string => withPlainPunctuation(text).replace(/[^\S\n]+/g, "");

function matchInRanges(target: SearchTarget, ranges: LineRange[], pair: SearchPair, match: Matcher): TextMatch[] {
  const gaps: Splice[] = [];
  let kept = 0;
  for (const [first, last] of ranges) {
    if (startOf(target, first) > kept) gaps.push({ start: kept, end: startOf(target, first), text: "" });
    kept = startOf(target, last + 1);
  }
  const joined = mapText(target.text.slice(0, kept), gaps);
  const inTarget = <T extends TextSpan>(span: T): T => ({
    ...span,
    start: joined.toSource(span.start + 1) - 1,
    end: joined.toSource(span.end),
  });
  const allows = (span: TextSpan): boolean => {
    const { start, end } = inTarget(span);
    const crossesGap = end - start !== span.end - span.start;
    return !crossesGap && target.allows({ start, end });
  };
  const part = { ...searchTargetOf(indexText(joined.text), allows), indentWidth: target.indentWidth };
  return match(part, pair).map(inTarget);
}

function endLinesOf(target: IndexedText, pairs: SearchPair[]): Map<SearchPair, number[] | undefined> {
  const needles = pairs.map(({ search }) => essence(search).replaceAll("\n", "").slice(-MAX_NEEDLE));
  const found = linesEndingIn(essence(target.text), needles);
  return new Map(pairs.map((pair, index) => [pair, needles[index] ? found?.[index] : undefined]));
}

/**
 * Whether splices that were all matched in `before` would also be made if each search saw the result of the earlier
 * ones. That holds if no search can reach two splices, and no splice creates a match for a later search.
 */
export function areIndependent(before: IndexedText, pairs: SearchPair[], splices: BlockSplice[]): boolean {
  const reach = Math.max(...pairs.map(({ search }) => search.split("\n").length)) - 1;
  const after = indexText(applySplices(before.text, splices));
  const linesOf = (text: IndexedText, { start, end }: TextSpan): LineRange => [lineAt(text, start), lineAt(text, end)];
  const written = splicedSpans(splices).map((span) => linesOf(after, span));
  const areApart = (ranges: LineRange[]): boolean =>
    ranges.every(([first], index) => first > (ranges[index - 1]?.[1] ?? -Infinity) + reach);
  if (!areApart(written) || !areApart(splices.map((span) => linesOf(before, span)))) return false;
  const endLines = endLinesOf(after, pairs);
  return pairs.every((pair, index) =>
    endLines.get(pair)?.every((line) => {
      const from = countWhile(written.length, (at) => (written[at] as LineRange)[1] < line - reach);
      const to = countWhile(written.length, (at) => (written[at] as LineRange)[0] <= line + reach);
      return splices.slice(from, to).every(({ block }) => block > index);
    }),
  );
}

/** Gives the same matches as `match(target, pair)`. */
export type BatchMatcher = (pair: SearchPair, match: Matcher) => TextMatch[];

export function batchMatcher(target: SearchTarget, pairs: SearchPair[]): BatchMatcher {
  const endLines = lazy(() => endLinesOf(target, pairs));
  return (pair, match) => {
    const lines = pairs.length < MIN_BLOCKS ? undefined : endLines().get(pair);
    if (!lines) return match(target, pair);
    const height = pair.search.split("\n").length;
    const ranges = mergeRanges(lines.map((line) => [Math.max(1, line - height), line + height]));
    return matchInRanges(target, ranges, pair, match);
  };
}
