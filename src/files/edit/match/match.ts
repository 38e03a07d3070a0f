// The ladder: finds where a search lies, on the strictest rung that finds it at all. Pure.
import { Refusal } from "../../../runtime/refusal.ts";
import { chomp, lineAt, lineOf, linesOf, startOf } from "../../lines.ts";
import type { Range } from "../../ranges.ts";
import { type Span, type View, viewOf } from "../../splice.ts";
import type { Pair } from "../blocks.ts";
import { differences } from "../hunks.ts";
import { bareText, type Haystack, hasLookAlike, haystackOf, type Looseness, looseView } from "./haystack.ts";
import { indentationChange, indentOf, isBlank, mayBeInPlace, type Reindent, sameIndentation } from "./indentation.ts";
import { firstOccurrence, occurrences } from "./occurrences.ts";

export type Rung = "exact" | "inside" | "trailing" | "indentation" | "punctuation" | "numbers";

export interface Match extends Span {
  rung: Rung;
  /** What takes its place; nothing if the replacement cannot follow the change of indentation. */
  replacement(): string | undefined;
}

/** Enough to show that a search is ambiguous, and where. */
export const MOST_MATCHES = 9;
/** Bounds the work on a file of many like lines, where a search can nearly fit at every one. */
const MOST_MISFIT_LINES = 200_000;
const TOO_REPETITIVE =
  "The search recurs all over the file, indented otherwise. Indent it as the file does, and add distinct text.";

function firstOf(haystack: Haystack, places: Iterable<number>, matchAt: (at: number) => Match | undefined): Match[] {
  const matches: Match[] = [];
  for (const at of places) {
    const match = matchAt(at);
    if (match && haystack.admits(match) && matches.push(match) === MOST_MATCHES) break;
  }
  return matches;
}

const startsLine = (text: string, at: number): boolean => !at || text[at - 1] === "\n";

function exactLines(haystack: Haystack, { search, replace }: Pair): Match[] {
  const { text } = haystack;
  return firstOf(haystack, occurrences(text, `${chomp(search)}\n`), (start) =>
    startsLine(text, start)
      ? { start, end: start + search.length, rung: "exact", replacement: () => replace }
      : undefined,
  );
}

function insideLines(haystack: Haystack, pair: Pair, rung: Rung, looseness?: Looseness): Match[] {
  const [search, replace] = pair.block ? [chomp(pair.search), chomp(pair.replace)] : [pair.search, pair.replace];
  const view: View = looseness ? haystack.loose(looseness) : viewOf(haystack.text, []);
  const needle = looseness ? looseView(search, looseness).text : search;
  // A block's blank first or last line must not take a neighbour's line end with it.
  const joinsAbove = pair.block && search.startsWith("\n") && !replace.startsWith("\n");
  const joinsBelow = pair.block && search.endsWith("\n") && !replace.endsWith("\n");
  return firstOf(haystack, occurrences(view.text, needle), (at) => {
    if ((joinsAbove && !startsLine(view.text, at)) || (joinsBelow && view.text[at + needle.length] !== "\n")) return;
    const [start, end] = [view.toSource(at), view.toSource(at + needle.length)];
    if (view.toView(start) !== at || view.toView(end) !== at + needle.length) return;
    const found = haystack.text.slice(start, end).split("\n");
    // The search lacks its first line's indentation. A replacement that has more may mean it in addition, or instead.
    const lead = haystack.text.slice(startOf(haystack, lineAt(haystack, start)), start);
    const unclear = lead && isBlank(lead) && found.length > 1 && indentOf(replace).length > indentOf(search).length;
    if (unclear) return { start, end, rung, replacement: () => undefined };
    return {
      start,
      end,
      rung,
      replacement: () => following(search.split("\n"), replace.split("\n"), found)?.join("\n"),
    };
  });
}

/** The replacement's lines. One that the search also has stays as the file spells it; the others are indented to fit. */
function following(search: string[], replace: string[], found: string[], reindent?: Reindent): string[] | undefined {
  const lines: string[] = [];
  let kept = 0;
  for (const { from, removed, to, added } of differences(search, replace)) {
    while (kept < from) lines.push(found[kept++] as string);
    for (const line of replace.slice(to, to + added)) {
      const indent = indentOf(line);
      const fitted = reindent && !isBlank(line) ? reindent(indent) : indent;
      if (fitted === undefined) return undefined;
      lines.push(fitted + line.slice(indent.length));
    }
    kept += removed;
  }
  return lines.concat(found.slice(kept));
}

/** Spares loosening the whole text for a search whose first line occurs only a few times, each inside a longer line. */
function mayBeWholeLine(haystack: Haystack, line: string): boolean {
  const core = line.trim();
  if (!core) return true;
  let tries = MOST_MATCHES;
  for (const at of occurrences(haystack.text, core)) {
    if (!tries-- || lineOf(haystack, lineAt(haystack, at)).trim() === core) return true;
  }
  return false;
}

function looseLines(haystack: Haystack, pair: Pair, looseness: Looseness): Match[] {
  const body = chomp(pair.search);
  if (isBlank(body)) return [];
  const [search, replace] = [body.split("\n"), pair.replace ? chomp(pair.replace).split("\n") : []];
  if (looseness === "space" && !mayBeWholeLine(haystack, search[0] as string)) return [];
  const bare = haystack.bare(looseness);
  let misfits = 0;
  return firstOf(haystack, occurrences(bare.text, `${bareText(body, looseness)}\n`), (at) => {
    const line = lineAt(bare, at);
    const [start, end] = [startOf(haystack, line), startOf(haystack, line + search.length)];
    const region = haystack.text.slice(start, end - 1);
    const found = region.split("\n");
    const reindent = indentationChange(search, found, replace, haystack.text);
    misfits += reindent ? 0 : search.length;
    if (misfits > MOST_MISFIT_LINES) throw new Refusal(TOO_REPETITIVE);
    if (!reindent) return undefined;
    const replacement = (): string | undefined => {
      if (mayBeInPlace(search, found, replace, reindent)) return undefined;
      const lines = following(search, replace, found, reindent);
      if (!lines?.length) return lines && "";
      // Space after a search that is there to the letter is no part of the edit.
      const exact = firstOccurrence(region, body);
      const tail =
        exact !== undefined && !replace.includes(search.at(-1) as string) ? region.slice(exact + body.length) : "";
      return lines.join("\n") + tail + (pair.replace.endsWith("\n") ? "\n" : "");
    };
    const rung = looseness === "punctuation" ? looseness : sameIndentation(search, found) ? "trailing" : "indentation";
    return { start, end: pair.search.endsWith("\n") ? end : end - 1, rung, replacement };
  });
}

const holds = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;
const orElse = (matches: Match[], next: () => Match[]): Match[] => (matches.length ? matches : next());

function throughLookAlikes(haystack: Haystack, pair: Pair): Match[] {
  if (!hasLookAlike(pair.search) && !haystack.hasLookAlike()) return [];
  return orElse(looseLines(haystack, pair, "punctuation"), () =>
    insideLines(haystack, pair, "punctuation", "punctuation"),
  );
}

export function findMatches(haystack: Haystack, pair: Pair): Match[] {
  const exact = exactLines(haystack, pair);
  if (exact.length) return exact;
  const loose = looseLines(haystack, pair, "space");
  const indented = loose.filter(({ rung }) => rung === "indentation");
  const inside = insideLines(haystack, pair, "inside").filter((match) => !indented.some((line) => holds(line, match)));
  if (inside.length) {
    // Whole lines elsewhere that differ only in their spacing are as likely to be meant.
    const rivals = loose.filter((line) => !inside.some((match) => holds(line, match)));
    return [...inside, ...rivals].sort((a, b) => a.start - b.start);
  }
  const rungs = [
    () => loose.filter(({ rung }) => rung === "trailing"),
    () => indented,
    () => insideLines(haystack, pair, "trailing", "space"),
    () => throughLookAlikes(haystack, pair),
  ];
  return rungs.reduce(orElse, []);
}

/** The matches that lie within some lines. */
export function findWithin(haystack: Haystack, pair: Pair, [first, last]: Range): Match[] {
  const base = startOf(haystack, first);
  const moved = <T extends Span>(span: T): T => ({ ...span, start: span.start + base, end: span.end + base });
  const part = linesOf(haystack.text.slice(base, startOf(haystack, last + 1)));
  return findMatches(
    haystackOf(part, (span) => haystack.admits(moved(span))),
    pair,
  ).map(moved);
}
