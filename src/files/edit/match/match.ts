// Finds a search in a text. Strategies are tried from the strictest to the loosest, and the first that matches decides:
// exact lines, exact text inside lines, ignoring trailing space, at another indentation, with look-alike punctuation.
import { Refusal } from "../../../runtime/refusal.ts";
import { diffLines } from "../../../text/diff.ts";
import type { TextSpan } from "../../../text/strings.ts";
import { chomp, indexText, lineAt, lineOf, startOf } from "../../lines.ts";
import type { LineRange } from "../../ranges.ts";
import { type MappedText, mapText } from "../../splice.ts";
import type { SearchPair } from "../blocks.ts";
import {
  indentationChange,
  indentOf,
  isBlank,
  isIndentationUnclear,
  type Reindent,
  sameIndentation,
} from "./indentation.ts";
import { firstOccurrence, occurrences } from "./occurrences.ts";
import {
  hasLookAlike,
  type Normalization,
  normalize,
  type SearchTarget,
  searchTargetOf,
  trimLines,
} from "./search-target.ts";

export type MatchStrategy = "exact" | "inside" | "trailing" | "indentation" | "punctuation" | "numbers";

export interface TextMatch extends TextSpan {
  strategy: MatchStrategy;
  /** The new text for this span, or undefined if it cannot be reindented to fit. */
  replacement(): string | undefined;
}

/** Enough to show that a search is ambiguous, and where. */
export const MAX_MATCHES = 9;
/** Bounds the work on a repetitive file, where a search can match everywhere except for its indentation. */
const MAX_MISINDENTED_LINES = 200_000;
const TOO_REPETITIVE =
  "The search recurs all over the file, indented otherwise. Indent it as the file does, and add distinct text.";

function collectMatches(
  target: SearchTarget,
  offsets: Iterable<number>,
  matchAt: (at: number) => TextMatch | undefined,
): TextMatch[] {
  const matches: TextMatch[] = [];
  for (const at of offsets) {
    const match = matchAt(at);
    if (match && target.allows(match) && matches.push(match) === MAX_MATCHES) break;
  }
  return matches;
}

const startsLine = (text: string, at: number): boolean => !at || text[at - 1] === "\n";

function matchExactLines(target: SearchTarget, { search, replace }: SearchPair): TextMatch[] {
  const { text } = target;
  return collectMatches(target, occurrences(text, `${chomp(search)}\n`), (start) =>
    startsLine(text, start)
      ? { start, end: start + search.length, strategy: "exact", replacement: () => replace }
      : undefined,
  );
}

function matchInsideLines(
  target: SearchTarget,
  pair: SearchPair,
  strategy: MatchStrategy,
  normalization?: Normalization,
): TextMatch[] {
  const [search, replace] = pair.block ? [chomp(pair.search), chomp(pair.replace)] : [pair.search, pair.replace];
  const view: MappedText = normalization ? target.normalized(normalization) : mapText(target.text, []);
  const needle = normalization ? normalize(search, normalization).text : search;
  // Removing a block's blank first or last line must not join the neighbouring line to another.
  const joinsAbove = pair.block && search.startsWith("\n") && !replace.startsWith("\n");
  const joinsBelow = pair.block && search.endsWith("\n") && !replace.endsWith("\n");
  return collectMatches(target, occurrences(view.text, needle), (at) => {
    if ((joinsAbove && !startsLine(view.text, at)) || (joinsBelow && view.text[at + needle.length] !== "\n")) return;
    const [start, end] = [view.toSource(at), view.toSource(at + needle.length)];
    if (view.toView(start) !== at || view.toView(end) !== at + needle.length) return;
    const found = target.text.slice(start, end).split("\n");
    // The search left out its first line's indentation, but the replacement has some. That may be meant to add to the
    // file's indentation or to replace it, so the edit is refused.
    const lead = target.text.slice(startOf(target, lineAt(target, start)), start);
    const unclear = lead && isBlank(lead) && found.length > 1 && indentOf(replace).length > indentOf(search).length;
    if (unclear) return { start, end, strategy, replacement: () => undefined };
    return {
      start,
      end,
      strategy,
      replacement: () => fitReplacement(search.split("\n"), replace.split("\n"), found)?.join("\n"),
    };
  });
}

/** The replacement's lines. Those that the search also has are kept as the file has them; the others are reindented. */
function fitReplacement(
  search: string[],
  replace: string[],
  found: string[],
  reindent?: Reindent,
): string[] | undefined {
  const lines: string[] = [];
  let kept = 0;
  for (const { from, removed, to, added } of diffLines(search, replace)) {
    while (kept < from) lines.push(found[kept++] as string);
    for (const line of replace.slice(to, to + added)) {
      const indent = indentOf(line);
      const reindented = reindent && !isBlank(line) ? reindent(indent) : indent;
      if (reindented === undefined) return undefined;
      lines.push(reindented + line.slice(indent.length));
    }
    kept += removed;
  }
  return lines.concat(found.slice(kept));
}

/** A quick test that avoids trimming the whole text when the search's first line only occurs inside longer lines. */
function mayBeWholeLine(target: SearchTarget, line: string): boolean {
  const core = line.trim();
  if (!core) return true;
  let tries = MAX_MATCHES;
  for (const at of occurrences(target.text, core)) {
    if (!tries-- || lineOf(target, lineAt(target, at)).trim() === core) return true;
  }
  return false;
}

function matchTrimmedLines(target: SearchTarget, pair: SearchPair, normalization: Normalization): TextMatch[] {
  const body = chomp(pair.search);
  if (isBlank(body)) return [];
  const [search, replace] = [body.split("\n"), pair.replace ? chomp(pair.replace).split("\n") : []];
  if (normalization === "space" && !mayBeWholeLine(target, search[0] as string)) return [];
  const trimmedLines = target.trimmedLines(normalization);
  let misindented = 0;
  return collectMatches(target, occurrences(trimmedLines.text, `${trimLines(body, normalization)}\n`), (at) => {
    const line = lineAt(trimmedLines, at);
    const [start, end] = [startOf(target, line), startOf(target, line + search.length)];
    const region = target.text.slice(start, end - 1);
    const found = region.split("\n");
    const reindent = indentationChange(search, found, replace, target.indentWidth);
    misindented += reindent ? 0 : search.length;
    if (misindented > MAX_MISINDENTED_LINES) throw new Refusal(TOO_REPETITIVE);
    if (!reindent) return undefined;
    const replacement = (): string | undefined => {
      if (isIndentationUnclear(search, found, replace, reindent)) return undefined;
      const lines = fitReplacement(search, replace, found, reindent);
      if (!lines?.length) return lines && "";
      // If the search occurs exactly, the trailing space after it is no part of the edit and is kept.
      const exact = firstOccurrence(region, body);
      const tail =
        exact !== undefined && !replace.includes(search.at(-1) as string) ? region.slice(exact + body.length) : "";
      return lines.join("\n") + tail + (pair.replace.endsWith("\n") ? "\n" : "");
    };
    const strategy =
      normalization === "punctuation" ? normalization : sameIndentation(search, found) ? "trailing" : "indentation";
    return { start, end: pair.search.endsWith("\n") ? end : end - 1, strategy, replacement };
  });
}

const contains = (outer: TextSpan, inner: TextSpan): boolean => outer.start <= inner.start && inner.end <= outer.end;
const orElse = (matches: TextMatch[], next: () => TextMatch[]): TextMatch[] => (matches.length ? matches : next());

function matchLookAlikes(target: SearchTarget, pair: SearchPair): TextMatch[] {
  if (!hasLookAlike(pair.search) && !target.hasLookAlike()) return [];
  return orElse(matchTrimmedLines(target, pair, "punctuation"), () =>
    matchInsideLines(target, pair, "punctuation", "punctuation"),
  );
}

export function findMatches(target: SearchTarget, pair: SearchPair): TextMatch[] {
  const exact = matchExactLines(target, pair);
  if (exact.length) return exact;
  const normalized = matchTrimmedLines(target, pair, "space");
  const indented = normalized.filter(({ strategy }) => strategy === "indentation");
  const inside = matchInsideLines(target, pair, "inside").filter(
    (match) => !indented.some((line) => contains(line, match)),
  );
  if (inside.length) {
    // Whole lines elsewhere that differ only in their spacing are as likely to be meant.
    const rivals = normalized.filter((line) => !inside.some((match) => contains(line, match)));
    return [...inside, ...rivals].sort((a, b) => a.start - b.start);
  }
  const fallbacks = [
    () => normalized.filter(({ strategy }) => strategy === "trailing"),
    () => indented,
    () => matchInsideLines(target, pair, "trailing", "space"),
    () => matchLookAlikes(target, pair),
  ];
  return fallbacks.reduce(orElse, []);
}

/** The matches that lie within some lines. */
export function findWithin(target: SearchTarget, pair: SearchPair, [first, last]: LineRange): TextMatch[] {
  const base = startOf(target, first);
  const moved = <T extends TextSpan>(span: T): T => ({ ...span, start: span.start + base, end: span.end + base });
  const part = indexText(target.text.slice(base, startOf(target, last + 1)));
  return findMatches(
    searchTargetOf(part, (span) => target.allows(moved(span))),
    pair,
  ).map(moved);
}
