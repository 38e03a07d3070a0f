// Detects new text that the model probably did not mean to write literally: a patch, a reply copied back, a comment
// such as "// ... rest unchanged" in place of code, or a fraction of a long file.
import { brief } from "../../text/strings.ts";
import { chomp, type IndexedText, indexText, lineOf, withLineFeeds } from "../lines.ts";
import type { EditHunk } from "./hunks.ts";
import type { LinePatch } from "./line-patch.ts";
import { firstOccurrence } from "./match/occurrences.ts";

const LONG_FILE_LINES = 100;
const LONG_FILE_CHARACTERS = 4000;
const USE_SEARCH = "To change a part, use search and replace.";

/** What models wrongly send as a whole file's content. It is no mistake if the file already has that form. */
const MISTAKEN_FORMS: [form: RegExp, mistake: string][] = [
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

/**
 * Blocks that follow other text may be documentation about blocks, so they count only if they search for a real line.
 */
function isBlocks(content: string, before: string): boolean {
  const marker = /^[ \t]*<{5,9} ?(?:search|original)\b.*\r?\n(.*)/im;
  const found = marker.exec(content);
  if (!found || marker.test(before)) return false;
  return !content.slice(0, found.index).trim() || firstOccurrence(`\n${before}\n`, `\n${found[1]}\n`) !== undefined;
}

/** `hunks` turn `before` into `content`. */
export function mistakeInContent(before: IndexedText, content: string, hunks: EditHunk[]): string | undefined {
  if (!before.total) return undefined;
  if (isBlocks(content, before.text)) {
    return "The content is SEARCH/REPLACE blocks, which would become the file's text. Use mode search_replace.";
  }
  const mistaken = MISTAKEN_FORMS.find(([form]) => form.test(content) && !form.test(before.text));
  if (mistaken) return mistaken[1];
  const elision = findElision(before, hunks);
  if (!elision) return droppedText(before, content);
  return (
    `New line ${elision.line}, "${brief(elision.comment, 80)}", stands where ${elision.lost} lines of code would be lost. ` +
    "Send the whole text, or use search and replace."
  );
}

/** Some clients cut a long reply without telling Belay, so a model may have seen only the start of what it "read". */
function droppedText(before: IndexedText, content: string): string | undefined {
  const isLong = before.total >= LONG_FILE_LINES || before.text.length >= LONG_FILE_CHARACTERS;
  if (!isLong || content.length >= before.text.length / 2) return undefined;
  const percent = Math.floor(100 * (1 - content.length / before.text.length));
  return (
    `The content drops ${percent}% of the file's text (${before.total} lines before, ${indexText(content).total} after). ` +
    `If you were shown only a part of it, the rest would be lost. ${USE_SEARCH}`
  );
}

export function mistakeInPatches(before: IndexedText, patches: LinePatch[]): string | undefined {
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

const MAX_COMMENT_LENGTH = 200;
const COMMENT = /^(?:\/\/+|#+|--|;+|%|\{?\/\*+|\*|<!--|\(\*|"""|''')\s*(.*?)\s*(?:\*\/\}?|-->|\*\)|"""|''')?$/;
const DOTS = /^[[(<]?\s*(?:\.\.\.|…)/;
const SUBJECT =
  "code|content|file|function|method|class|implementation|import|logic|line|test|setting|section|component|config";
const PHRASE = new RegExp(
  [
    String.raw`^\W*(?:the |all |keep )*(?:rest|remainder) of\b`,
    String.raw`^\W*(?:the |all |keep |your )*(?:existing|previous|original|remaining|other|unchanged) (?:\w+ )?(?:${SUBJECT})\w*\W*(?:(?:goes |go )?here\W*)?$`,
    String.raw`\b(?:unchanged|(?:remains?|stays?) the same|same as (?:before|above|original)|as before|omitted|for brevity|no changes?(?: here| below| above)?)\W*$`,
  ].join("|"),
  "i",
);

function isEllipsisComment(line: string): boolean {
  const text = line.trim();
  if (text.length > MAX_COMMENT_LENGTH) return false;
  const comment = COMMENT.exec(text)?.[1];
  if (comment !== undefined) return DOTS.test(comment) || PHRASE.test(comment);
  // Outside a comment, dots alone are code: a spread, or Python's Ellipsis.
  return /^(?:\.\.\.|…)\s|^[[(<].*\s.*[\])>]$/.test(text) && PHRASE.test(text);
}

interface Elision {
  line: number;
  comment: string;
  lost: number;
}

/** Finds a new comment such as "// ... rest unchanged" that stands where code was removed. */
function findElision(before: IndexedText, hunks: EditHunk[]): Elision | undefined {
  const isCode = (line: string): boolean => /[\p{L}\p{N}]/u.test(line) && !isEllipsisComment(line);
  let oldLines: Set<string> | undefined;
  const isNewEllipsis = (line: string): boolean => {
    if (!isEllipsisComment(line)) return false;
    oldLines ??= new Set(before.text.split("\n").map((old) => old.trim()));
    return !oldLines.has(line.trim());
  };
  const withEllipsis = hunks.filter(({ lines }) => lines.some(isNewEllipsis));
  if (!withEllipsis.length) return undefined;
  const removedBy = ({ from, removed }: EditHunk): number =>
    Array.from({ length: removed }, (_, index) => lineOf(before, from + index + 1)).filter(isCode).length;
  const lostBy = (hunk: EditHunk): number => removedBy(hunk) - hunk.lines.filter(isCode).length;
  // The diff may match an unrelated brace and put the comment in a different hunk from the code that it replaces.
  const lostInAll = hunks.reduce((sum, hunk) => sum + lostBy(hunk), 0);
  const hunk =
    withEllipsis.find((candidate) => lostBy(candidate) > 0 || removedBy(candidate) > 2) ??
    (lostInAll > 0 ? withEllipsis[0] : undefined);
  if (!hunk) return undefined;
  const index = hunk.lines.findIndex(isNewEllipsis);
  return {
    line: hunk.to + index + 1,
    comment: (hunk.lines[index] as string).trim(),
    lost: Math.max(removedBy(hunk), lostInAll),
  };
}
