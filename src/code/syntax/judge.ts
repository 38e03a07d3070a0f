// Finds the faults that an edit made, parsing as little as will settle it.
import { checkerFor, lenientCheckerFor } from "./checkers.ts";
import { excerptOf } from "./excerpt.ts";
import type { Checker, Fault } from "./fault.ts";
import type { Format } from "./format.ts";

/** Bun parses a whole script in about the time that it takes to cut an excerpt. */
const SCRIPTS = new Set(["javascript", "typescript", "tsx", "declarations"]);

/** A part of these means nothing alone: an alias needs its anchor, and a comma the item after it. */
const DATA = new Set(["json", "jsonc", "yaml", "toml"]);

async function faultsOf(check: Checker, text: string): Promise<Fault[]> {
  return (await check([text]))[0] ?? [];
}

/** The faults in an excerpt around the edit, by their lines in the file. Undefined if no excerpt can tell. */
async function nearbyFaults(format: Format, before: string, after: string): Promise<Fault[] | undefined> {
  // Between PHP's tags is text, which a cut could take for code, and the reverse.
  if (DATA.has(format) || (format === "php" && (after.includes("?>") || !after.startsWith("<?")))) return undefined;
  const excerpt = excerptOf(before.split("\n"), after.split("\n"));
  if (!excerpt) return undefined;
  const [old, now] = await checkerFor(format)([excerpt.before, excerpt.after]);
  if (old?.length) return undefined;
  const lineOf = (line: number): number => excerpt.lines[Math.min(line, excerpt.lines.length) - 1] ?? 1;
  return now?.map(({ line, lastLine, message }) => ({
    line: lineOf(line),
    lastLine: lastLine && lineOf(lastLine),
    message: message.replace(/(?<=\bline )\d+/g, (figure) => String(lineOf(Number(figure)))),
  }));
}

export async function newFaults(format: Format, before: string, after: string): Promise<Fault[]> {
  const check = checkerFor(format);
  let nearby = SCRIPTS.has(format) ? undefined : await nearbyFaults(format, before, after);
  if (nearby?.length === 0) return [];

  // An excerpt can clear an edit, but it takes the whole text to convict one.
  const now = await faultsOf(check, after);
  if (!now.length || !before.trim()) return now;
  const old = await faultsOf(check, before);
  const { hunksOf, introduced, placed } = await import("./introduced.ts");
  const [oldLines, newLines] = [before.split("\n"), after.split("\n")];
  const hunks = hunksOf(oldLines, newLines);
  if (!old.length) return placed(now, nearby, hunks);

  // If only the stricter parser rejected the old text, it is written in a dialect.
  const [oldLenient, nowLenient = []] = (await lenientCheckerFor(format)?.([before, after])) ?? [];
  if (oldLenient?.length === 0) return placed(nowLenient, undefined, hunks);

  // An exact parser stops at the old fault, and an excerpt sees past it.
  const made = introduced(old, now, oldLines, newLines, hunks);
  if (SCRIPTS.has(format) && !made.length) nearby = await nearbyFaults(format, before, after);
  return placed(nearby ?? made, undefined, hunks);
}
