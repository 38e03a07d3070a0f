// Words an answer as pages that each fit a budget. The rest of an answer stays in memory under a cursor, which is
// valid for as long as the files are unchanged.
import type { AnswerVersions, MapTarget } from "../../code/map/answers.ts";
import type { Definition } from "../../code/map/definitions.ts";
import type { OutlineItem } from "../../code/map/ranking/outline-items.ts";
import type { MentionResults } from "../../code/map/search.ts";
import { dropOldest } from "../../runtime/collections.ts";
import { randomId } from "../../runtime/ids.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { type Budget, roughHead, spend, surelyFits } from "../../text/budget.ts";
import { boundary, brief } from "../../text/strings.ts";
import { counted } from "../../text/wording.ts";

export type RowDisplay = Pick<MapTarget, "showPath" | "redact">;

export interface MapPage {
  lines: string[];
  /** The lines of source that the page shows whole. Paths are absolute. */
  shown?: MentionResults["rows"];
  /** Absent on the last page. */
  rest?: { offset: number; summary: string };
}

/** Gives the page that starts at an offset. It holds at least one item. */
export type Pager = (offset: number, budget: Budget) => MapPage;

const MAX_SOURCE = 160;

/** Gives a function that charges lines to the budget and says whether they fit. Its first call always says yes. */
function budgetCounter(budget: Budget): (lines: string[]) => boolean {
  let left = budget;
  return (lines) => {
    const text = lines.map((line) => `${line}\n`).join("");
    const fits = left === budget || surelyFits(text, left);
    left = spend(left, text);
    return fits;
  };
}

export function rowPager<T>(items: T[], render: (item: T) => string): Pager {
  return (offset, budget) => {
    const [fits, lines]: [ReturnType<typeof budgetCounter>, string[]] = [budgetCounter(budget), []];
    for (let index = offset; index < items.length; index++) {
      const line = render(items[index] as T);
      if (!fits([line])) return { lines, rest: { offset: index, summary: counted(items.length - index, "more row") } };
      lines.push(line);
    }
    return { lines };
  };
}

/** A definition and those around it, innermost first. */
function ancestry(definitions: Definition[], index: number): number[] {
  const chain = [];
  for (let at = index; at >= 0; at = (definitions[at] as Definition).parent) chain.push(at);
  return chain;
}

function outlineRow(definitions: Definition[], index: number, { redact }: RowDisplay): string {
  const { start, end, signature } = definitions[index] as Definition;
  const above = definitions[index - 1]?.signature;
  return `${" ".repeat(ancestry(definitions, index).length - 1)}${start}-${end} ${redact(signature, above && `${above}\n`)}`;
}

/** Names that share one declaration share one row. */
function repeatsRow(definitions: Definition[], index: number): boolean {
  const [one, before] = [definitions[index] as Definition, definitions[index - 1]];
  return one.start === before?.start && one.end === before.end && one.signature === before.signature;
}

export function filePager(definitions: Definition[], display: RowDisplay): Pager {
  const rows = [...definitions.keys()].filter((index) => !repeatsRow(definitions, index));
  return rowPager(rows, (index) => outlineRow(definitions, index, display));
}

/** Groups the best items by file, the best file first, each definition under those that hold it. */
export function folderPager(source: Iterator<OutlineItem>, fileCount: number, display: RowDisplay): Pager {
  const items: OutlineItem[] = [];
  const itemAt = (index: number): OutlineItem | undefined => (items[index] ??= source.next().value);
  return (offset, budget) => {
    const fits = budgetCounter(budget);
    const groups = new Map<string, Map<number, string>>();
    let index = offset;
    for (let item = itemAt(index); item; item = itemAt(++index)) {
      const { file, definitions, index: at } = item;
      const rows = groups.get(file.path) ?? new Map<number, string>();
      const added = new Map(rows.size ? [] : [[-1, display.showPath(file.path)]]);
      for (let row of at === undefined ? [] : ancestry(definitions, at)) {
        while (repeatsRow(definitions, row)) row--;
        if (!rows.has(row)) added.set(row, outlineRow(definitions, row, display));
      }
      if (!fits([...added.values()])) break;
      for (const [row, line] of added) rows.set(row, line);
      groups.set(file.path, rows);
    }
    const lines = [...groups.values()].flatMap((rows) => [...rows].sort(([a], [b]) => a - b).map(([, line]) => line));
    const summary = `Showing ${groups.size} of ${counted(fileCount, "file")}`;
    return { lines, rest: itemAt(index) && { offset: index, summary } };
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

/** The rows' paths are relative to `root`. */
export function mentionPager(rows: MentionResults["rows"], name: string, display: RowDisplay, root = ""): Pager {
  const pager = rowPager(rows, ({ path, line, source, before, mark, within }) => {
    const note = mark ?? (within && `in ${within}`);
    return `${display.showPath(path)}:${line}: ${excerpt(display.redact(source, before), name)}${note ? ` [${note}]` : ""}`;
  });
  return (offset, budget) => {
    const page = pager(offset, budget);
    const whole = page.lines.flatMap((text, index) => {
      const row = rows[offset + index];
      return row && text.includes(row.source) ? { ...row, path: root + row.path } : [];
    });
    return { ...page, shown: whole };
  };
}

export interface MapAnswer extends AnswerVersions {
  pager: Pager;
  /** A line that opens the first page. */
  heading?: string;
  /** Lines that close the first page. */
  notes: string[];
}

interface Continuation {
  answer: MapAnswer;
  offset: number;
  version: number;
  threadId: string;
  /** The first page's budget, for a later call that names none. */
  tokens: number;
}

const KEEP_MS = 30 * 60_000;
const MAX_CURSORS = 32;
const LONGEST_CLOSING = "Showing 1000 of 100000 files. For more, pass\ncursor = w8w8w8";

const continuations = resource(() => new Map<string, Continuation>());

function keep(rest: Continuation): string {
  const cursor = randomId(6);
  const kept = continuations.get();
  kept.set(cursor, rest);
  dropOldest(kept, MAX_CURSORS);
  setTimeout(() => kept.delete(cursor), KEEP_MS).unref();
  return cursor;
}

export async function pageOf(
  answer: MapAnswer,
  threadId: string,
  budget: Budget,
  from?: Continuation,
): Promise<{ text: string; shown: MentionResults["rows"] }> {
  const { heading = "", notes = [] }: Partial<MapAnswer> = from ? {} : answer;
  const room = spend(budget, [...(heading ? [heading] : []), ...notes, LONGEST_CLOSING].join("\n"));
  const { lines, rest, shown = [] } = answer.pager(from?.offset ?? 0, room);
  const body = cutToFit(lines.join("\n"), room);
  const parts = [heading, body, ...notes];
  if (rest) {
    const version = from?.version ?? (await answer.versionThen());
    const cursor = keep({ answer, offset: rest.offset, version, threadId, tokens: budget.tokens });
    parts.push(`${rest.summary}. For more, pass\ncursor = ${cursor}`);
  }
  return { text: parts.filter(Boolean).join("\n"), shown: body === lines.join("\n") ? shown : [] };
}

/** A page holds one item however small the budget is, so that one may need cutting. */
function cutToFit(text: string, budget: Budget): string {
  if (surelyFits(text, budget)) return text;
  return `${roughHead(text, budget)}…`;
}

export async function continuationOf(cursor: string, threadId: string): Promise<Continuation> {
  const rest = continuations.get().get(cursor);
  const cause = rest?.threadId !== threadId ? "it is unknown or has expired" : "files have changed since";
  if (rest?.threadId === threadId && rest.version === (await rest.answer.versionNow())) return rest;
  throw new Refusal(`The cursor ${brief(cursor, 20)} is stale: ${cause}. Call CodeMap again without it.`);
}
