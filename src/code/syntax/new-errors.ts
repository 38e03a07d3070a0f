// Finds the syntax errors that an edit made. It parses as little as it can, leaves out errors that were there before,
// and reports each new one as near to its cause as it can.
import { checkerFor, lenientCheckerFor } from "./checkers.ts";
import type { Syntax } from "./detect.ts";
import { editExcerptOf } from "./excerpt.ts";
import type { ParseError, SyntaxChecker } from "./parse-error.ts";

/** Bun parses a whole script in about the time that it takes to cut an excerpt. */
const SCRIPTS = new Set(["javascript", "typescript", "tsx", "declarations"]);

/** An excerpt of these cannot be checked: a YAML alias needs its anchor, and a comma needs the item after it. */
const WHOLE_FILE_ONLY = new Set(["json", "jsonc", "yaml", "toml", "make"]);

async function errorsOf(check: SyntaxChecker, text: string): Promise<ParseError[]> {
  return (await check([text]))[0] ?? [];
}

/** The errors in an excerpt around the edit, by their lines in the file. Undefined if there is no usable excerpt. */
async function nearbyErrors(syntax: Syntax, before: string, after: string): Promise<ParseError[] | undefined> {
  // PHP mixes code with plain text, and an excerpt could mistake one for the other.
  if (WHOLE_FILE_ONLY.has(syntax) || (syntax === "php" && (after.includes("?>") || !after.startsWith("<?"))))
    return undefined;
  const excerpt = editExcerptOf(before.split("\n"), after.split("\n"));
  if (!excerpt) return undefined;
  const [old, now] = await checkerFor(syntax)([excerpt.before, excerpt.after]);
  if (old?.length) return undefined;
  const lineOf = (line: number): number => excerpt.lines[Math.min(line, excerpt.lines.length) - 1] ?? 1;
  return now?.map(({ line, lastLine, message }) => ({
    line: lineOf(line),
    lastLine: lastLine && lineOf(lastLine),
    message: message.replace(/(?<=\bline )\d+/g, (figure) => String(lineOf(Number(figure)))),
  }));
}

export async function newErrors(syntax: Syntax, before: string, after: string): Promise<ParseError[]> {
  const check = checkerFor(syntax);
  let nearby = SCRIPTS.has(syntax) ? undefined : await nearbyErrors(syntax, before, after);
  if (nearby?.length === 0) return [];

  // An excerpt may fail to parse only because of how it was cut, so parse the whole file before reporting an error.
  const now = await errorsOf(check, after);
  if (!now.length || !before.trim()) return now;
  const old = await errorsOf(check, before);
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const hunks = await hunksOf(oldLines, newLines);
  if (!old.length) return nearestToEdit(now, nearby, hunks);

  // If only the stricter parser rejected the old text, it is written in a dialect.
  const [oldLenient, nowLenient = []] = (await lenientCheckerFor(syntax)?.([before, after])) ?? [];
  if (oldLenient?.length === 0) return nearestToEdit(nowLenient, undefined, hunks);

  // Some parsers stop at the first error. An excerpt around the edit leaves the old error out, and so finds later ones.
  const made = withoutOldErrors(old, now, oldLines, newLines, hunks);
  if (SCRIPTS.has(syntax) && !made.length) nearby = await nearbyErrors(syntax, before, after);
  return nearestToEdit(nearby ?? made, undefined, hunks);
}

/** Lines `from` up to `to` took the place of old lines `oldFrom` up to `oldTo`. */
interface ChangedLines {
  from: number;
  to: number;
  oldFrom: number;
  oldTo: number;
}

/** How far from a changed line a parser may notice what is wrong with it. */
const NEAR_LINES = 2;
const DIFF_MS = 200;

async function hunksOf(before: string[], after: string[]): Promise<ChangedLines[]> {
  const { diffLinesWithin } = await import("../../text/diff.ts");
  return diffLinesWithin(before, after, DIFF_MS).map(({ from, removed, to, added }) => ({
    from: to + 1,
    to: to + added + 1,
    oldFrom: from + 1,
    oldTo: from + removed + 1,
  }));
}

const touches = (error: ParseError, from: number, to: number, margin: number): boolean =>
  error.line < to + margin && (error.lastLine ?? error.line) >= from - margin;

const atChange = (error: ParseError, hunks: ChangedLines[]): ChangedLines | undefined =>
  hunks.find(({ from, to }) => touches(error, from, to, NEAR_LINES));

/**
 * A parser may notice an error far from its cause, so errors near a change are preferred: those of the whole file, else
 * `nearby`, those of an excerpt. An error that spans changed lines is put at the first of them.
 */
function nearestToEdit(errors: ParseError[], nearby: ParseError[] | undefined, hunks: ChangedLines[]): ParseError[] {
  const best = [errors, nearby ?? []]
    .map((all) => all.filter((error) => atChange(error, hunks)))
    .find((all) => all.length);
  return (best ?? errors.slice(0, 1)).map((error) => {
    const hunk = atChange(error, hunks);
    if (hunk) return { ...error, line: Math.min(Math.max(error.line, hunk.from), error.lastLine ?? error.line) };
    const [only, another] = hunks;
    return only && !another ? { ...error, message: `${error.message} (the edit is at line ${only.from})` } : error;
  });
}

/**
 * The new errors of a text that had errors already. An old error can hide, move or cause others, so an error counts
 * only if it is near a change that had none before, and no old error has the same message and source line.
 */
function withoutOldErrors(
  old: ParseError[],
  now: ParseError[],
  before: string[],
  after: string[],
  hunks: ChangedLines[],
): ParseError[] {
  const identity = (error: ParseError, lines: string[]): string =>
    `${error.message.replace(/\d+/g, "")}\n${lines[error.line - 1]?.trim()}`;
  const known = new Set(old.map((error) => identity(error, before)));
  const cleanBefore = hunks.filter(
    ({ oldFrom, oldTo }) => !old.some((error) => touches(error, oldFrom, oldTo, NEAR_LINES)),
  );
  const wasPaired = !old.some(({ certain }) => certain);
  return now.filter(
    (error) => (error.certain && wasPaired) || (!known.has(identity(error, after)) && atChange(error, cleanBefore)),
  );
}
