// When a failed command points at a few lines of the workspace, those come with the reply, so the fix is the next call.

import { resolve } from "node:path";
import { withBudget, withCwd } from "../../app/calls.ts";
import type { Context } from "../../app/context.ts";
import { countAsRead, excerptOf } from "../../app/reads.ts";
import { type LineRange, mergeRanges, subtractRanges } from "../../files/ranges.ts";
import type { FileExcerpt } from "../../files/read/excerpt.ts";
import { type ExcerptRow, singleLines } from "../../files/read/rows.ts";
import { hasCapability } from "../../policy/principal.ts";
import type { Ending } from "../../shell/protocol.ts";
import { share } from "../../text/budget.ts";
import { displayPath, isInside } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import { showParts } from "../read-files/reply.ts";
import { STACK_FRAME } from "./noise.ts";

const SHOWN_LOCATIONS = 3;
/** Output that cites more locations is a listing, in which none stands out. */
const MAX_LOCATIONS = 12;
const MAX_CANDIDATES = 200;
const CONTEXT_LINES = 4;
/** The fault is mostly in a stack's innermost frame, so of its callers only the call is shown. */
const CALLER_CONTEXT_LINES = 0;
const ROW_WIDTH = 300;
/** A shorter line, such as a lone brace, may be in the output by chance. */
const MIN_UNNUMBERED_QUOTE = 8;
/** An exit code from here on means that a signal ended the command, so its output does not tell why. */
const BY_SIGNAL = 128;
/** Earlier lines of a server's output tell of errors that it survived. */
const CRASH_LINES = 30;
const CRASH_SHARE = 0.15;

/** Each gives a path and a line. */
const LOCATION_FORMS = [
  /File "([^"\n]{1,400})", line (\d+)/,
  / at (\S{1,400}) line (\d+)/,
  // `a.c:3`, `file:///a.js:3`, `a.ts(3,5)`, `A.java:[3,5]` and `a.sh: line 3`
  /(?<![^\s("'`[<])(?:file:\/\/)?([^\s:()"'`[\]<>]{1,400})(?::\[?|\(|: line )(\d{1,7})\b/,
];
const LOCATION = new RegExp(LOCATION_FORMS.map(({ source }) => source).join("|"), "g");
/** Compilers start a line with the path, which may hold spaces. */
const LOCATION_AT_START = /^([^\s:][^:]{0,400}):(\d{1,7}):/;
/** After this, make's paths are relative to that folder. */
const MAKE_MOVES = /^g?make(?:\[\d+\])?: (Entering|Leaving) directory ['`](.+)'$/;
const NOT_THE_PROJECT = /\/(node_modules|site-packages|vendor|\.git)\//;

const isFile = (path: string): boolean => statsOf(path)?.isFile() ?? false;

type SourceLocation = { path: string; line: number; isCaller?: boolean };

function locationsIn(row: string, folder: string): SourceLocation[] {
  const location = ([, ...groups]: string[]): SourceLocation => {
    const [name = "", line] = groups.filter(Boolean);
    return { path: /[./]|^\w*[Mm]akefile$/.test(name) ? resolve(folder, name) : "", line: Number(line) };
  };
  const first = LOCATION_AT_START.exec(row);
  return first?.[1]?.includes(" ") && isFile(location(first).path)
    ? [location(first)]
    : [...row.matchAll(LOCATION)].map(location);
}

export function citedPlaces(output: string, cwd: string, workspace: string): SourceLocation[] {
  const candidates = new Map<string, SourceLocation>();
  const entered: string[] = [];
  let isCaller = false;
  for (const row of output.split("\n")) {
    const isFrame = STACK_FRAME.test(row);
    isCaller &&= isFrame;
    const [, move, folder = ""] = MAKE_MOVES.exec(row) ?? [];
    if (move === "Entering") entered.push(resolve(cwd, folder));
    if (move === "Leaving") entered.pop();
    for (const { path, line } of locationsIn(row, entered.at(-1) ?? cwd)) {
      if (line && isInside(path, workspace) && !NOT_THE_PROJECT.test(path.slice(workspace.length))) {
        if (!candidates.has(`${path}:${line}`)) candidates.set(`${path}:${line}`, { path, line, isCaller });
        isCaller = isFrame;
      }
    }
    if (candidates.size > MAX_CANDIDATES) return [];
  }
  const locations = [...candidates.values()].filter(({ path }) => isFile(path));
  if (locations.length > MAX_LOCATIONS) return [];
  // Python lists the innermost frame last; all others put what matters first.
  if (!output.includes("Traceback (most recent call last)")) return locations.slice(0, SHOWN_LOCATIONS);
  return locations
    .slice(-SHOWN_LOCATIONS)
    .map((location) => ({ ...location, isCaller: location !== locations.at(-1) }));
}

/** In `(cd sub && make)` the paths are relative to a folder that the shell is no longer in. */
const SUBSHELL_FOLDER = /\(\s*cd\s+(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))/;

/**
 * Whether the output quotes the row. Most tools put its number in front, as in `12 | text`. Python and Clang quote the
 * cited line without one.
 */
function isQuoted({ line, text, next }: ExcerptRow, outputLines: string[], isCited: boolean): boolean {
  const source = text.trim();
  // For a blank row the number is the only sign, and any line may end in that by chance.
  const numbered = new RegExp(`${source ? "(?<!\\d)" : "^\\W*"}${line}\\W*$`);
  return outputLines.some((printed) => {
    if (next || !printed.endsWith(source)) return false;
    const gutter = printed.slice(0, printed.length - source.length).slice(-ROW_WIDTH);
    return numbered.test(gutter) || (/^[\s>]*$/.test(gutter) && source.length >= (isCited ? 1 : MIN_UNNUMBERED_QUOTE));
  });
}

/** The lines around the cited ones, without what the command has printed itself, which counts as read all the same. */
async function excerptAround(
  context: Context,
  path: string,
  locations: SourceLocation[],
  output: string,
): Promise<FileExcerpt> {
  const cited = locations.map(({ line }) => line);
  const around = (line: number): LineRange => {
    const reach = locations[cited.indexOf(line)]?.isCaller ? CALLER_CONTEXT_LINES : CONTEXT_LINES;
    return [line - reach, line + reach];
  };
  const excerpt = await excerptOf(context, { path, ranges: cited.map(around), width: ROW_WIDTH, asStored: true });
  const outputLines = output.split("\n").map((line) => line.trimEnd());
  const lines = singleLines(excerpt.rows);
  const quoted = lines.filter((row) => isQuoted(row, outputLines, cited.includes(row.line)));
  countAsRead(context, { ...excerpt, rows: quoted });
  // A command that has printed a line together with its neighbours has given the context already.
  const quotedNear = (line: number): number[] => quoted.map((row) => row.line - line).filter((by) => Math.abs(by) <= 2);
  const lacksContext = (line: number): boolean => !quotedNear(line).includes(0) || quotedNear(line).length < 2;
  const covered = subtractRanges(excerpt.wanted, mergeRanges(cited.filter(lacksContext).map(around)));
  const skipped = mergeRanges([...covered, ...quoted.map(({ line }): LineRange => [line, line])]);
  const rows = lines.filter(({ line }) => subtractRanges([[line, line]], skipped).length);
  return { ...excerpt, rows, wanted: subtractRanges(excerpt.wanted, skipped) };
}

/** The cited locations that the thread may read. */
export function readableCitations(context: Context, command: string, output: string): SourceLocation[] {
  const { thread, permissions, files } = context;
  if (!hasCapability(permissions, "read")) return [];
  const folder = SUBSHELL_FOLDER.exec(command)?.slice(1).join("") ?? ".";
  return citedPlaces(output, resolve(thread.cwd, folder), thread.workspace).filter(({ path }) => files.mayRead(path));
}

/** `output` is what the same reply shows, so that the lines which it quotes are not repeated. */
export async function citedRows(context: Context, locations: SourceLocation[], output: string): Promise<string> {
  const excerpts: FileExcerpt[] = [];
  for (const [path, group] of Map.groupBy(locations, (location) => location.path)) {
    const excerpt = await excerptAround(context, path, group, output).catch(() => undefined);
    if (excerpt?.rows.length) excerpts.push(excerpt);
  }
  return excerpts.length ? (await showParts(context, excerpts)).text : "";
}

/** Where a background command has just failed, as a server does that a request brings down. */
export async function crashRows(context: Context, endings: Ending[]): Promise<string> {
  const failed = endings.findLast(({ exitCode }) => exitCode > 0 && exitCode < BY_SIGNAL);
  if (!failed) return "";
  const lastLines = failed.tail.split("\n").slice(-CRASH_LINES).join("\n");
  const locations = readableCitations(withCwd(context, failed.cwd ?? "/"), failed.text, lastLines);
  const rows = await citedRows(withBudget(context, share(context.budget, CRASH_SHARE)), locations, "");
  const places = locations.map(({ path, line }) => `${displayPath(path, context.thread.cwd)}:${line}`);
  return rows && `${failed.background} failed at ${places.join(", ")}.\n${rows}`;
}
