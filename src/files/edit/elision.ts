// Notices a whole-file replacement in which real code has given way to a remark such as "// ... rest unchanged".

import { type Lines, lineOf } from "../lines.ts";
import type { Hunk } from "./hunks.ts";

const LONGEST_REMARK = 200;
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

function isRemark(line: string): boolean {
  const text = line.trim();
  if (text.length > LONGEST_REMARK) return false;
  const comment = COMMENT.exec(text)?.[1];
  if (comment !== undefined) return DOTS.test(comment) || PHRASE.test(comment);
  // Outside a comment, dots alone are code: a spread, or Python's Ellipsis.
  return /^(?:\.\.\.|…)\s|^[[(<].*\s.*[\])>]$/.test(text) && PHRASE.test(text);
}

interface Elision {
  line: number;
  remark: string;
  lost: number;
}

export function findElision(before: Lines, hunks: Hunk[]): Elision | undefined {
  const isCode = (line: string): boolean => /[\p{L}\p{N}]/u.test(line) && !isRemark(line);
  let oldLines: Set<string> | undefined;
  const isNewRemark = (line: string): boolean => {
    if (!isRemark(line)) return false;
    oldLines ??= new Set(before.text.split("\n").map((old) => old.trim()));
    return !oldLines.has(line.trim());
  };
  const remarked = hunks.filter(({ lines }) => lines.some(isNewRemark));
  if (!remarked.length) return undefined;
  const removedBy = ({ from, removed }: Hunk): number =>
    Array.from({ length: removed }, (_, index) => lineOf(before, from + index + 1)).filter(isCode).length;
  const lostBy = (hunk: Hunk): number => removedBy(hunk) - hunk.lines.filter(isCode).length;
  // The diff may pair a brace with another and so part the remark from the code that it replaces.
  const lostInAll = hunks.reduce((sum, hunk) => sum + lostBy(hunk), 0);
  const hunk =
    remarked.find((candidate) => lostBy(candidate) > 0 || removedBy(candidate) > 2) ??
    (lostInAll > 0 ? remarked[0] : undefined);
  if (!hunk) return undefined;
  const index = hunk.lines.findIndex(isNewRemark);
  return {
    line: hunk.to + index + 1,
    remark: (hunk.lines[index] as string).trim(),
    lost: Math.max(removedBy(hunk), lostInAll),
  };
}
