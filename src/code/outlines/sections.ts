// The named parts of a text that is not code: what lies under a heading or a key. Finds the ones that `#name` means.
import { brief } from "../../text/strings.ts";
import { firstFew } from "../../text/wording.ts";

export interface Section {
  /** A heading's words, a key, or the position of an item in a list. */
  name: string;
  start: number;
  end: number;
  /** The index of the section that holds this one, or -1. */
  parent: number;
}

export interface Heading {
  title: string;
  level: number;
  line: number;
}

/** Each heading reaches to the next one of its level or a higher one. */
export function sectionsUnder(headings: Heading[], lastLine: number): Section[] {
  const open: { level: number; index: number }[] = [];
  const sections: Section[] = [];
  for (const { title, level, line } of headings) {
    for (let last = open.at(-1); last && last.level >= level; last = open.at(-1)) {
      const ended = sections[last.index] as Section;
      ended.end = Math.max(ended.start, line - 1);
      open.pop();
    }
    sections.push({ name: title, start: line, end: lastLine, parent: open.at(-1)?.index ?? -1 });
    open.push({ level, index: sections.length - 1 });
  }
  return sections;
}

/** For each section, its name after those of the sections around it. A parent always comes before its children. */
function fullNames(sections: Section[], separator: string): string[] {
  const names: string[] = [];
  for (const { name, parent } of sections) names.push(parent < 0 ? name : names[parent] + separator + name);
  return names;
}

function depthsOf(sections: Section[]): number[] {
  const depths: number[] = [];
  for (const { parent } of sections) depths.push(parent < 0 ? 0 : (depths[parent] as number) + 1);
  return depths;
}

/** The indexes of the sections down to the deepest level at which there are at most `most`, and always those of the top level. */
export function upperLevels(sections: Section[], most: number): number[] {
  const depths = depthsOf(sections);
  const counts: number[] = [];
  for (const depth of depths) counts[depth] = (counts[depth] ?? 0) + 1;
  let depth = 0;
  for (let total = counts[0] ?? 0; depth + 1 < counts.length; depth++) {
    total += counts[depth + 1] as number;
    if (total > most) break;
  }
  return [...depths.keys()].filter((index) => (depths[index] as number) <= depth);
}

type SectionTest = (section: Section, index: number) => boolean;

/** The sections that pass the first test that any passes, under their full names. */
function firstMatches(sections: Section[], names: string[], tests: SectionTest[]): Section[] {
  for (const test of tests) {
    const found = sections.flatMap((section, at) => (test(section, at) ? { ...section, name: names[at] ?? "" } : []));
    if (found.length) return found;
  }
  return [];
}

/** Letters and digits alone, so that `Getting started!` equals a link's `getting-started`. */
export const lettersOf = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, "");

const NUMBERING = /^(?:\d+(?:\.\d+)*\.?|[A-Z](?:\.\d+)+\.?|[A-Z]\.)\s+/;

/** `asked` is a heading, with or without its number, `Parent.Child`, a link's anchor, or a part of a heading. */
export function findHeading(sections: Section[], asked: string): Section[] {
  const wanted = lettersOf(asked);
  const spellings = sections.map(({ name }) => [lettersOf(name), lettersOf(name.replace(NUMBERING, ""))]);
  const endsInWanted = (index: number, rest: string): boolean => {
    const own = spellings[index]?.find((spelling) => spelling && rest.endsWith(spelling));
    if (!own) return false;
    const above = rest.slice(0, -own.length);
    if (!above) return true;
    for (let at = (sections[index] as Section).parent; at >= 0; at = (sections[at] as Section).parent) {
      if (endsInWanted(at, above)) return true;
    }
    return false;
  };
  return firstMatches(sections, fullNames(sections, " > "), [
    ({ name }) => name === asked.trim(),
    ({ name }) => NUMBERING.exec(name)?.[0].replace(/\.?\s+$/, "") === asked.trim(),
    ({ name }) => wanted !== "" && lettersOf(name) === wanted,
    (_, index) => endsInWanted(index, wanted),
    ({ name }) => /\p{L}/u.test(wanted) && wanted.length > 2 && lettersOf(name).includes(wanted),
  ]);
}

/** `asked` is `a.b.0`, `a.b[0]` or the JSON pointer `/a/b/0`, and may leave out the keys at its start. */
export function findKey(sections: Section[], asked: string): Section[] {
  const names = fullNames(sections, ".");
  const dotted = asked.startsWith("/")
    ? asked.slice(1).replaceAll("/", ".").replaceAll("~1", "/").replaceAll("~0", "~")
    : asked.replace(/\[(["']?)(.*?)\1\]/g, ".$2").replace(/^\.|"/g, "");
  const isAsked = (name = ""): boolean => name === asked || name === dotted;
  const endsInAsked = (name = ""): boolean => name.endsWith(`.${asked}`) || name.endsWith(`.${dotted}`);
  // A TOML table may be written only through its parts, as `[tool.ruff]` and `[tool.mypy]` make up `tool`.
  const isPart = ({ parent }: Section, index: number): boolean =>
    Boolean(names[index]?.startsWith(`${dotted}.`)) && !names[parent]?.startsWith(`${dotted}.`);
  return firstMatches(sections, names, [
    (section, index) => isAsked(names[index]) || (isPart(section, index) && !isAsked(names[section.parent])),
    (_, index) => endsInAsked(names[index]),
  ]);
}

/** The names to choose from, for a refusal. `redact` comes before the cut, so that no cut exposes a secret. */
export function someNames(sections: Section[], redact: (text: string) => string): string {
  const names = upperLevels(sections, 20).map((index) => (sections[index] as Section).name);
  return firstFew(
    names.map((name, index) => (index < 20 ? brief(redact(name), 60) : name)),
    20,
  );
}
