// Answers as text, one budget's worth at a time.

import type { Budget } from "../../text/budget.ts";
import { estimateTokens } from "../../text/estimate.ts";
import { boundary } from "../../text/strings.ts";
import { counted } from "../../text/wording.ts";
import type { Definition } from "./definitions.ts";
import type { Pick } from "./picks.ts";
import type { Findings } from "./search.ts";

export interface Display {
  /** The form that a reply gives to a path relative to the root. */
  path(path: string): string;
  redact(text: string): string;
}

export interface Page {
  lines: string[];
  /** Absent on the last page. */
  rest?: { offset: number; summary: string };
}

/** Gives the page that starts at an offset. It holds at least one item. */
export type Pager = (offset: number, budget: Budget) => Page;

const MAX_SOURCE = 160;

/** Takes lines from a budget while they fit, and the first ones regardless. */
function meter(budget: Budget): (lines: string[]) => boolean {
  let [tokens, characters] = [0, 0];
  return (lines) => {
    const isFirst = characters === 0;
    for (const line of lines) {
      tokens += estimateTokens(`${line}\n`);
      characters += line.length + 1;
    }
    return isFirst || (tokens <= budget.tokens && characters <= budget.characters);
  };
}

function rowPager<T>(items: T[], render: (item: T) => string): Pager {
  return (offset, budget) => {
    const [fits, lines]: [ReturnType<typeof meter>, string[]] = [meter(budget), []];
    for (let index = offset; index < items.length; index++) {
      const line = render(items[index] as T);
      if (!fits([line])) return { lines, rest: { offset: index, summary: counted(items.length - index, "more row") } };
      lines.push(line);
    }
    return { lines };
  };
}

/** A definition and those around it, innermost first. */
function lineage(definitions: Definition[], index: number): number[] {
  const chain = [];
  for (let at = index; at >= 0; at = (definitions[at] as Definition).parent) chain.push(at);
  return chain;
}

function outlineRow(definitions: Definition[], index: number, { redact }: Display): string {
  const { start, end, signature } = definitions[index] as Definition;
  return `${" ".repeat(lineage(definitions, index).length - 1)}${start}-${end} ${redact(signature)}`;
}

/** Names that share one declaration share one row. */
function repeatsRow(definitions: Definition[], index: number): boolean {
  const [one, before] = [definitions[index] as Definition, definitions[index - 1]];
  return one.start === before?.start && one.end === before.end && one.signature === before.signature;
}

export function filePager(definitions: Definition[], display: Display): Pager {
  const rows = [...definitions.keys()].filter((index) => !repeatsRow(definitions, index));
  return rowPager(rows, (index) => outlineRow(definitions, index, display));
}

/** Groups the best picks by file, the best file first, each definition under those that hold it. */
export function folderPager(source: Iterator<Pick>, fileCount: number, display: Display): Pager {
  const picks: Pick[] = [];
  const pickAt = (index: number): Pick | undefined => (picks[index] ??= source.next().value);
  return (offset, budget) => {
    const fits = meter(budget);
    const groups = new Map<string, Map<number, string>>();
    let index = offset;
    for (let pick = pickAt(index); pick; pick = pickAt(++index)) {
      const { file, definitions, index: at } = pick;
      const rows = groups.get(file.path) ?? new Map<number, string>();
      const added = new Map(rows.size ? [] : [[-1, display.path(file.path)]]);
      for (let row of at === undefined ? [] : lineage(definitions, at)) {
        while (repeatsRow(definitions, row)) row--;
        if (!rows.has(row)) added.set(row, outlineRow(definitions, row, display));
      }
      if (!fits([...added.values()])) break;
      for (const [row, line] of added) rows.set(row, line);
      groups.set(file.path, rows);
    }
    const lines = [...groups.values()].flatMap((rows) => [...rows].sort(([a], [b]) => a - b).map(([, line]) => line));
    const summary = `Showing ${groups.size} of ${counted(fileCount, "file")}`;
    return { lines, rest: pickAt(index) && { offset: index, summary } };
  };
}

/** The part of a long line around the name. */
function excerpt(source: string, name: string): string {
  if (source.length <= MAX_SOURCE) return source;
  const at = source.indexOf(name);
  const from = at + name.length < MAX_SOURCE ? 0 : boundary(source, at - MAX_SOURCE / 4);
  const to = boundary(source, from + MAX_SOURCE);
  return `${from ? "…" : ""}${source.slice(from, to)}${to < source.length ? "…" : ""}`;
}

export function mentionPager(rows: Findings["rows"], name: string, display: Display): Pager {
  return rowPager(rows, ({ path, line, source, mark, within }) => {
    const note = mark ?? (within && `in ${within}`);
    return `${display.path(path)}:${line}: ${excerpt(display.redact(source), name)}${note ? ` [${note}]` : ""}`;
  });
}
