// The text in which searches are matched, with the normalized copies that loose matching needs. Each copy is made on
// first use and shared by all blocks of an entry.

import { lazy } from "../../../runtime/resources.ts";
import type { TextSpan } from "../../../text/strings.ts";
import { type IndexedText, indexText } from "../../lines.ts";
import { type MappedText, mapText, type Splice } from "../../splice.ts";

/** `space` ignores white space at the ends of lines. `punctuation` also turns look-alike characters into ASCII. */
export type Normalization = "space" | "punctuation";

export interface SearchTarget extends IndexedText {
  /** False for a span that starts or ends inside a secret. */
  allows(span: TextSpan): boolean;
  hasLookAlike(): boolean;
  /** The spaces in the first indented line, taken as one level of indentation. It is 0 if there is no such line. */
  indentWidth(): number;
  /** Every line without the space around it, each between two line feeds. */
  trimmedLines(normalization: Normalization): IndexedText;
  /** The text without trailing space. */
  normalized(normalization: Normalization): MappedText;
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

export const withPlainPunctuation = (text: string): string => text.replace(LOOK_ALIKE, plainForm);

export function trimLines(text: string, normalization: Normalization): string {
  const plain = normalization === "punctuation" ? withPlainPunctuation(text) : text;
  const lines = plain.split("\n").map((line) => line.trimEnd().replace(/^[ \t]+/, ""));
  return `\n${lines.join("\n")}`;
}

export function normalize(text: string, normalization: Normalization): MappedText {
  const found = text.matchAll(normalization === "space" ? TRAILING_SPACE : EITHER);
  const swap = ({ index, 0: part }: RegExpExecArray): Splice => ({
    start: index,
    end: index + part.length,
    text: plainForm(part),
  });
  return mapText(text, Array.from(found, swap));
}

function once<T>(make: (normalization: Normalization) => T): (normalization: Normalization) => T {
  const made: Partial<Record<Normalization, T>> = {};
  return (normalization) => (made[normalization] ??= make(normalization));
}

/** The text of `lines` ends with a line feed. */
export function searchTargetOf(lines: IndexedText, allows: SearchTarget["allows"] = () => true): SearchTarget {
  const { text, starts, total } = lines;
  return {
    text,
    starts,
    total,
    allows,
    hasLookAlike: lazy(() => hasLookAlike(text)),
    indentWidth: lazy(() => /^ {2,}(?=[^ *])/m.exec(text)?.[0].length ?? 0),
    trimmedLines: once((normalization) => indexText(trimLines(text, normalization))),
    normalized: once((normalization) => normalize(text, normalization)),
  };
}
