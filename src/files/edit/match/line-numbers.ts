// The last matching strategy, for a search that was copied from a ReadFiles reply together with its line numbers.
import { Refusal } from "../../../runtime/refusal.ts";
import { brief } from "../../../text/strings.ts";
import { chomp } from "../../lines.ts";
import { type LineRange, subtractRanges } from "../../ranges.ts";
import type { ReadRecord } from "../../read-records.ts";
import type { SearchPair } from "../blocks.ts";
import { findWithin, type TextMatch } from "./match.ts";
import type { SearchTarget } from "./search-target.ts";

export type SeenLines = Pick<ReadRecord, "lines" | "moved">;

interface NumberedRow {
  number: number;
  text: string;
}

function rowOf(line: string, padded: boolean): NumberedRow | undefined {
  const [prefix, digits] = (padded ? /^ *([1-9]\d*)(?:[ \t]|$)/ : /^([1-9]\d*)(?:[ \t]|$)/).exec(line) ?? [];
  return prefix ? { number: Number(digits), text: line.slice(prefix.length) } : undefined;
}

const inOrder = (rows: (NumberedRow | undefined)[]): rows is NumberedRow[] =>
  rows.every((row, index) => row && row.number === (rows[0]?.number ?? 0) + index);

const isPadded = (search: string): boolean => /^ /m.test(search);

const withEnd = (lines: string[], original: string): string => lines.join("\n") + (original.endsWith("\n") ? "\n" : "");

/** Replacement lines may or may not be numbered. A leading number that could also be part of the text is refused. */
function stripLineNumbers(replace: string, search: NumberedRow[], padded: boolean): string {
  const lines = chomp(replace).split("\n");
  const rows = lines.map((line) => rowOf(line, padded));
  const first = search[0]?.number ?? 1;
  const searched = new Set(search.map(({ text }) => text));
  const renumbered = rows.length > 1 && inOrder(rows) && rows.some(({ text }) => searched.has(text));
  // A line that is repeated with its number shows that the model numbered the replacement too.
  const repeats = renumbered || rows.some((row) => row && search[row.number - first]?.text === row.text);
  const numbersInText = search.some(({ text }) => rowOf(text, padded));
  let previous: number | undefined;
  const plain = lines.map((line, index) => {
    const row = rows[index];
    if (!row) return line;
    const follows = previous !== undefined && row.number >= previous && row.number <= first + search.length + index;
    const fits = renumbered || follows || search[row.number - first] !== undefined;
    const couldBeText = numbersInText && !rowOf(row.text, padded);
    if (fits && (repeats || !couldBeText)) {
      previous = row.number;
      return row.text;
    }
    if (couldBeText && !fits) return line;
    throw new Refusal(
      `"${brief(line, 60)}" may or may not begin with a line number. Send the edit without line numbers.`,
    );
  });
  return withEnd(plain, replace);
}

function rowsOf(search: string): NumberedRow[] | undefined {
  const padded = isPadded(search);
  const rows = chomp(search)
    .split("\n")
    .map((line) => rowOf(line, padded));
  return inOrder(rows) ? rows : undefined;
}

export const looksNumbered = (search: string): boolean => (rowsOf(search)?.length ?? 0) > 1;

/** Where the lines that were shown under these numbers may be now. */
function currentRanges([first, last]: LineRange, { lines, moved = [] }: SeenLines): LineRange[] {
  const shifts = new Set([0, ...moved.map(({ by }) => by)]);
  return [...shifts].flatMap((by): LineRange[] => {
    const now: LineRange = [first + by, last + by];
    const shown = by ? moved.filter((part) => part.by === by).map((part) => part.lines) : lines;
    return subtractRanges([now], shown).length ? [] : [now];
  });
}

export function findNumbered(target: SearchTarget, pair: SearchPair, seen: SeenLines): TextMatch[] {
  const rows = rowsOf(pair.search);
  if (!rows) return [];
  const first = rows[0]?.number ?? 1;
  const search = withEnd(
    rows.map(({ text }) => text),
    pair.search,
  );
  const wholeLinesAt = (range: LineRange, replace: string): TextMatch[] =>
    findWithin(target, { ...pair, search, replace }, range).filter(
      ({ start, end }) =>
        start === target.starts[range[0] - 1] && !target.text.slice(end, target.starts[range[1]]).trim(),
    );
  const ranges = currentRanges([first, first + rows.length - 1], seen).filter(
    (range) => wholeLinesAt(range, search).length,
  );
  if (!ranges.length) return [];
  const replace = stripLineNumbers(pair.replace, rows, isPadded(pair.search));
  return ranges.flatMap((range) => wholeLinesAt(range, replace)).map((match) => ({ ...match, strategy: "numbers" }));
}
