// The sets of characters that a pattern can name, with the meanings that ripgrep gives them.
import { lazy } from "../../runtime/resources.ts";

/** Takes one code point. */
export type CharacterTest = (character: string) => boolean;

/** What a hidden value is replaced by before a text is searched. Unicode keeps it for a program's internal use. */
export const HIDDEN_VALUE = "\ufdd0";

/** `members` is the inside of a JavaScript character class. */
export function testOf(members: string, ignoreCase = false): CharacterTest {
  const pattern = new RegExp(`[${members}]`, ignoreCase ? "ui" : "u");
  return (character) => pattern.test(character);
}

export const escaped = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

export const isWordCharacter = testOf(String.raw`\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}`);

export const PERL_CLASSES: Record<string, CharacterTest> = {
  d: testOf(String.raw`\p{Nd}`),
  s: testOf(String.raw`\p{White_Space}`),
  w: isWordCharacter,
};

export const POSIX_CLASSES = new Map(
  Object.entries({
    alnum: "0-9A-Za-z",
    alpha: "A-Za-z",
    ascii: "\0-\x7f",
    blank: " \t",
    cntrl: "\0-\x1f\x7f",
    digit: "0-9",
    graph: "!-~",
    lower: "a-z",
    print: " -~",
    punct: "!-/:-@[-`{-~",
    space: " \t-\r",
    upper: "A-Z",
    word: "0-9A-Za-z_",
    xdigit: "0-9A-Fa-f",
  }),
);

/** The test for `\p{name}`, where the name is a category, a property or a script. Nothing if there is none. */
export function propertyTest(name: string, ignoreCase: boolean): CharacterTest | undefined {
  if (!/^[\w =:-]+$/.test(name)) return undefined;
  const spelled = name.replace(":", "=").replace(/[ -]/g, "_");
  const capitalized = spelled.replace(/(?<=^|[_=])[a-z]/g, (letter) => letter.toUpperCase());
  for (const candidate of [spelled, capitalized, `Script=${capitalized}`]) {
    try {
      return testOf(`\\p{${candidate}}`, ignoreCase);
    } catch {
      // JavaScript knows no such name, so the next spelling is tried.
    }
  }
  return undefined;
}

/** Every character outside ASCII that has another case lies in one of these ranges. */
const CASED_RANGES = [
  [0x80, 0x2e00],
  [0xa640, 0xac00],
  [0xfb00, 0xff60],
  [0x10400, 0x11900],
  [0x16e40, 0x16ee0],
  [0x1e900, 0x1e950],
] as const;

const casedCharacters = lazy(() =>
  CASED_RANGES.map(([from, to]) => String.fromCodePoint(...Array.from({ length: to - from }, (_, n) => from + n))).join(
    "",
  ),
);

/** All the characters that equal this one when case is ignored. An ASCII letter stands for both of its cases. */
export function caseVariants(character: string): string[] {
  if (character < "\x80") return [character];
  const variants = `ks${casedCharacters()}`.match(new RegExp(escaped(character), "giu"));
  return variants ?? [character];
}
