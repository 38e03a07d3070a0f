// Notices new text that its sender hardly meant to be written as it is: a patch, a reply copied back, or a remark in
// place of code.
import { brief } from "../../text/strings.ts";
import { chomp, type Lines, lineOf, withLineFeeds } from "../lines.ts";
import { findElision } from "./elision.ts";
import type { Hunk } from "./hunks.ts";
import type { Patch } from "./line-patch.ts";
import { firstOccurrence } from "./match/occurrences.ts";

const USE_SEARCH = "To change a part, use search and replace.";

/** What a whole file's text is mistaken for. None is a slip in a file that has that form already. */
const FORMS: [form: RegExp, slip: string][] = [
  [
    /^\s{0,9}(?:```\w*\s{1,2})?(?:diff --git |--- .*\r?\n\+\+\+ |@@ .*@@|\*\*\* (?:Begin Patch|Update File:))/,
    `The content is a patch, which would become the file's text. ${USE_SEARCH}`,
  ],
  [/^```[\s\S]*\n```\s{0,9}$/, "The content is inside a code fence, which would become the file's text. Leave it out."],
  [
    /^1 .*\r?\n2(?: .*)?\r?\n3\s/,
    "The content's lines begin with their numbers, which would become the file's text. Leave them out.",
  ],
  [/\[(?:line cut|Cut to fit); read on with /, `The content holds a note from a read that was cut. ${USE_SEARCH}`],
];

/** Blocks further down may be a text about blocks, unless they search for a line that the file has. */
function isBlocks(content: string, before: string): boolean {
  const marker = /^[ \t]*<{5,9} ?(?:search|original)\b.*\r?\n(.*)/im;
  const found = marker.exec(content);
  if (!found || marker.test(before)) return false;
  return !content.slice(0, found.index).trim() || firstOccurrence(`\n${before}\n`, `\n${found[1]}\n`) !== undefined;
}

/** `hunks` turn `before` into `content`. */
export function slipInContent(before: Lines, content: string, hunks: Hunk[]): string | undefined {
  if (!before.total) return undefined;
  if (isBlocks(content, before.text)) {
    return "The content is SEARCH/REPLACE blocks, which would become the file's text. Use mode search_replace.";
  }
  const mistaken = FORMS.find(([form]) => form.test(content) && !form.test(before.text));
  if (mistaken) return mistaken[1];
  const elision = findElision(before, hunks);
  return (
    elision &&
    `New line ${elision.line}, "${brief(elision.remark, 80)}", stands where ${elision.lost} lines of code would be lost. ` +
      "Send the whole text, or use search and replace."
  );
}

export function slipInPatches(before: Lines, patches: Patch[]): string | undefined {
  const numbered = patches.find(({ start_line: first, replacement }) => {
    const lines = chomp(withLineFeeds(replacement)).split("\n");
    const amongNumbers = [first - 1, first].some((line) => /^\d/.test(lineOf(before, line)));
    return (
      !amongNumbers &&
      lines.every((line, index) => `${line} `.startsWith(`${first + index} `)) &&
      /\d ./.test(replacement)
    );
  });
  return (
    numbered &&
    `The new lines at ${numbered.start_line} begin with their numbers, which would become the file's text. Leave them out.`
  );
}
