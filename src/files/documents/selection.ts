// Which lines of a document `#3`, `#3-5` or `#Name` means, and what a reply says about the document around them.
import { findHeading, type Section, sectionsUnder, someNames, upperLevels } from "../../code/outlines/sections.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { brief } from "../../text/strings.ts";
import { counted, firstFew } from "../../text/wording.ts";
import { formatRange, type LineRange, mergeRanges } from "../ranges.ts";
import type { DocumentText } from "./text.ts";

type Redact = (text: string) => string;

const NUMBERS = /^(?:(?:page|slide|sheet|cell)s?[= ]?)?(\d+(?:-\d*)?(?:, ?\d+(?:-\d*)?)*)$/i;
const LISTED_SECTIONS = 30;

const partsOf = ({ parts, total }: DocumentText): Section[] =>
  parts.map(({ line, name = "" }, at) => ({
    name,
    start: line,
    end: (parts[at + 1]?.line ?? total + 1) - 1,
    parent: -1,
  }));

/** Sheets, or else what lies under each heading. A slide's title covers that slide only. */
function namedSections(document: DocumentText): Section[] {
  const parts = partsOf(document);
  if (document.unit === "sheet") return parts;
  const sections = sectionsUnder(
    document.headings.toSorted((a, b) => a.line - b.line),
    document.total,
  );
  if (document.unit !== "slide") return sections;
  return sections.map((section) => ({
    ...(parts.findLast(({ start }) => start <= section.start) ?? section),
    name: section.name,
  }));
}

/** The first and last number of each range in `3`, `3-5,8` or `page=3`. Nothing if `asked` is a name. */
const numbersIn = (asked: string, most: number): LineRange[] | undefined =>
  NUMBERS.exec(asked.trim())?.[1]
    ?.split(",")
    .map((range) => range.split("-"))
    .map(([first, last = first]) => [Number(first), last ? Number(last) : most]);

/** Gives line ranges for numbers, and the matching sections for a name. */
export function select(
  document: DocumentText,
  asked: string,
  redact: Redact,
): { ranges: LineRange[] } | { sections: Section[] } {
  const [parts, named, { unit }] = [partsOf(document), namedSections(document), document];
  // A sheet may be called 2024.
  const isSheetName = unit === "sheet" && parts.some(({ name }) => name === asked);
  const numbers = isSheetName ? undefined : numbersIn(asked, parts.length);
  if (numbers && parts.length) {
    if (numbers.some(([first, last]) => first < 1 || first > parts.length || last < first)) {
      throw new Refusal(`It has ${counted(parts.length, unit ?? "part")}. Ask for #1 to #${parts.length}.`);
    }
    const lines = ([first, last]: LineRange): LineRange => [
      parts[first - 1]?.start ?? 1,
      parts[last - 1]?.end ?? document.total,
    ];
    return { ranges: mergeRanges(numbers.map(lines)) };
  }
  const sections = findHeading(named, asked);
  if (sections.length) return { sections };
  const noun = unit === "sheet" ? "sheet" : "heading";
  const cause = numbers ? `This ${document.kind} has no numbered pages` : `No such ${noun}`;
  const others = parts.length ? `Read it by ${unit}, as in #1-3` : "Read it by line range";
  throw new Refusal(
    `${cause}. ${named.some(({ name }) => name) ? `Its ${noun}s: ${someNames(named, redact)}` : others}.`,
  );
}

export function documentSummary({ kind, unit, parts, caveat, total }: DocumentText): string {
  const size = !total ? ", with no text" : unit && parts.length ? `, ${counted(parts.length, unit)}` : "";
  return `document = ${kind}${size}${caveat ? `. ${caveat}` : ""}`;
}

/** The sheets or the upper headings, with their lines, in about `characters`. */
export function contentsOf(document: DocumentText, redact: Redact, characters: number): string | undefined {
  const sections = namedSections(document);
  const entries = upperLevels(sections, LISTED_SECTIONS).map((index) => {
    const { name, start, end } = sections[index] as Section;
    return `#${brief(redact(name), 60)} :${formatRange([start, end])}`;
  });
  return entries.length > 1 ? `contents = ${firstFew(entries, LISTED_SECTIONS, characters)}` : undefined;
}

/** Names the call that shows the scanned pages or the cells' pictures on these lines. */
export function picturesNotice(document: DocumentText, name: string, lines: LineRange[]): string | undefined {
  const numbers = document.parts.flatMap(({ line, isPicture }, index) =>
    isPicture && lines.some(([first, last]) => first <= line && line <= last) ? String(index + 1) : [],
  );
  if (!numbers.length) return undefined;
  const which = `${document.unit}${numbers.length > 1 ? "s" : ""} ${firstFew(numbers, 8)}`;
  const what =
    document.unit === "page" ? `Little or no readable text on ${which}, as in a scan` : `Pictures in ${which}`;
  return `[${what}. Look with ReadImage ${name}#${numbers[0]}]`;
}
