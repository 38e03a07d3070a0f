// A text to search, with the loosened forms of it that the later rungs need. Each is made once, on first use.
import { type Lines, linesOf } from "../../lines.ts";
import { type Span, type Splice, type View, viewOf } from "../../splice.ts";

export type Looseness = "space" | "punctuation";

export interface Haystack extends Lines {
  /** Whether a match may lie here. */
  admits(span: Span): boolean;
  hasLookAlike(): boolean;
  /** Every line without the space around it, each between two line feeds. */
  bare(looseness: Looseness): Lines;
  /** The text without trailing space. */
  loose(looseness: Looseness): View;
}

const PLAIN_FORMS: [RegExp, string][] = [
  [/[‘’‚‛′]/, "'"],
  [/[“”„‟″]/, '"'],
  [/[\u2010-\u2015\u2212]/, "-"],
  [/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/, " "],
  [/…/, "..."],
];
const LOOK_ALIKE = new RegExp(PLAIN_FORMS.map(([pattern]) => pattern.source).join("|"), "g");
const TRAILING_SPACE = /(?<![ \t\r])[ \t\r]+(?=\n)/g;
const EITHER = new RegExp(`${TRAILING_SPACE.source}|${LOOK_ALIKE.source}`, "g");

const plainForm = (found: string): string => PLAIN_FORMS.find(([pattern]) => pattern.test(found))?.[1] ?? "";

export const hasLookAlike = (text: string): boolean => text.search(LOOK_ALIKE) >= 0;

export function bareText(text: string, looseness: Looseness): string {
  const plain = looseness === "punctuation" ? text.replace(LOOK_ALIKE, plainForm) : text;
  const lines = plain.split("\n").map((line) => line.trimEnd().replace(/^[ \t]+/, ""));
  return `\n${lines.join("\n")}`;
}

export function looseView(text: string, looseness: Looseness): View {
  const found = text.matchAll(looseness === "space" ? TRAILING_SPACE : EITHER);
  const swap = ({ index, 0: part }: RegExpExecArray): Splice => ({
    start: index,
    end: index + part.length,
    text: plainForm(part),
  });
  return viewOf(text, Array.from(found, swap));
}

function once<T>(make: (looseness: Looseness) => T): (looseness: Looseness) => T {
  const made: Partial<Record<Looseness, T>> = {};
  return (looseness) => (made[looseness] ??= make(looseness));
}

/** The text of `lines` ends with a line feed. */
export function haystackOf(lines: Lines, admits: Haystack["admits"] = () => true): Haystack {
  const { text, starts, total } = lines;
  let lookAlike: boolean | undefined;
  return {
    text,
    starts,
    total,
    admits,
    hasLookAlike: () => (lookAlike ??= hasLookAlike(text)),
    bare: once((looseness) => linesOf(bareText(text, looseness))),
    loose: once((looseness) => looseView(text, looseness)),
  };
}
