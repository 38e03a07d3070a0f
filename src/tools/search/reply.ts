// Words a search's result as a page that fits the budget. A cursor holds the query and the last row shown. Each page
// searches again from there, so none is ever stale.
import type { Context } from "../../app/context.ts";
import {
  countRowsAsRead,
  type OmissionReason,
  type SearchPosition,
  type SearchQuery,
  type SearchResult,
  type SearchRow,
  search,
} from "../../app/search/search.ts";
import { dropOldest } from "../../runtime/collections.ts";
import { randomId } from "../../runtime/ids.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { resource } from "../../runtime/resources.ts";
import { type Budget, roughHead, share, spend, surelyFits } from "../../text/budget.ts";
import { brief } from "../../text/strings.ts";
import { counted, firstFew } from "../../text/wording.ts";
import type { Reply } from "../tool.ts";

interface SearchCursor {
  threadId: string;
  /** The query's paths are relative to this. */
  cwd: string;
  query: SearchQuery;
  after: SearchPosition;
}

const MAX_CURSORS = 200;
/** A search that floods is usually narrowed next, so its first page takes only these shares of the budget. */
const [COUNTS_SHARE, FIRST_ROWS_SHARE] = [0.25, 0.4];
const [LISTED_FILES, LISTED_FOLDERS] = [60, 12];
const LONGEST_CLOSING = "Narrow the search, or for more rows pass\ncursor = w8w8w8\nrevision = w8w8w8w8";

const OMISSIONS: Record<OmissionReason, [cause: string, next?: string]> = {
  late: ["left at the time limit", "narrow path, or simplify the pattern"],
  unreadable: ["unreadable"],
  large: ["too large in one line, or as UTF-16", "use BashCommand"],
  binary: ["binary", "use BashCommand"],
  nul: ["matching, but with a NUL byte", "give one as path to see its rows"],
  document: ["PDF or Office", "give one as path to search it"],
  lossy: ["not UTF-8, so only ASCII can match"],
};

const cursors = resource(() => new Map<string, SearchCursor>());

function keepCursor(cursor: SearchCursor): string {
  const [id, kept] = [randomId(6), cursors.get()];
  kept.set(id, cursor);
  dropOldest(kept, MAX_CURSORS);
  return id;
}

function cursorNamed(id: string, threadId: string): SearchCursor {
  const cursor = cursors.get().get(id);
  if (cursor?.threadId === threadId) return cursor;
  throw new Refusal(`The cursor ${brief(id, 20)} is unknown or has expired. Call Search again without it.`);
}

type Namer = (path: string) => string;

function namerOf({ redactor }: Context, { nameOf }: SearchResult): Namer {
  const names = new Map<string, string>();
  return (path) => {
    const name = names.get(path) ?? redactor.redact(nameOf(path));
    names.set(path, name);
    return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
  };
}

const sumOf = (counts: SearchResult["counts"]): number => counts.reduce((sum, { count }) => sum + count, 0);

function summaryLines({ pattern }: SearchQuery, { scope, counts, omitted }: SearchResult, name: Namer): string[] {
  const lines = [
    pattern ? `matches = ${sumOf(counts)} in ${counted(counts.length, "file")}` : `files = ${counts.length}`,
  ];
  const groups = [...Map.groupBy(omitted, ({ why }) => why)].map(([why, files]) => {
    const [cause, next] = OMISSIONS[why];
    const names = files.slice(0, 2).map(({ path }) => brief(name(path)));
    return `${files.length} ${cause} (${names.join(", ")}${files.length > 2 ? ", …" : ""})${next ? `: ${next}` : ""}`;
  });
  if (!scope.complete) groups.push("the folders that there was no time to list: narrow path");
  if (groups.length) lines.push(`skipped = ${groups.join("; ")}`);
  if (counts.length) return lines;
  const hints = [
    pattern &&
      !scope.isFile &&
      (scope.files.length ? `Searched ${counted(scope.files.length, "file")}.` : "No file fits path."),
    scope.hasIgnored && "Ignored files need include_ignored.",
    pattern && !pattern.literal && pattern.text.includes("\\|") && "\\| is a plain bar; write | for either.",
  ].filter(Boolean);
  return hints.length ? [...lines, hints.join(" ")] : lines;
}

/** The first lines, as many as fit. */
function fitting(lines: string[], budget: Budget): string[] {
  const kept: string[] = [];
  let left = budget;
  for (const line of lines) {
    if (!surelyFits(`${line}\n`, left)) break;
    left = spend(left, `${line}\n`);
    kept.push(line);
  }
  return kept;
}

/** The counts of the folders just below the deepest one that holds all the files. */
function folderCounts(counts: SearchResult["counts"], name: Namer): string {
  const [first = "", last = ""] = [counts[0]?.path, counts.at(-1)?.path];
  let shared = 0;
  while (shared < first.length && first[shared] === last[shared]) shared++;
  const groups = Map.groupBy(counts, ({ path }) =>
    path.slice(0, path.indexOf("/", shared) + 1 || path.lastIndexOf("/") + 1),
  );
  const totals = [...groups].map(([path, files]) => ({ path, count: sumOf(files) })).sort((a, b) => b.count - a.count);
  const parts = totals.map(({ path, count }) => `${name(path)} (${count})`);
  return `by folder = ${firstFew(parts, LISTED_FOLDERS, 600)}`;
}

function countLines({ pattern }: SearchQuery, { counts }: SearchResult, name: Namer, budget: Budget): string[] {
  if (counts.length < 2) return [];
  const folders = fitting([folderCounts(counts, name)], share(budget, 0.5));
  if (!pattern) return folders;
  const most = counts.toSorted((a, b) => b.count - a.count);
  const parts = most.slice(0, LISTED_FILES).map(({ path, count }) => `${name(path)} (${count}),`);
  const shown = fitting(parts, spend(budget, `${folders}\nby file = and 1000000 more\n`));
  const listed = `by file = ${shown.join(" ").slice(0, -1)}`;
  if (shown.length === most.length) return [listed];
  return [...folders, ...(shown.length ? [`${listed} and ${most.length - shown.length} more`] : [])];
}

/** As ripgrep prints it: a line of context has dashes for colons, and `--` marks a gap. A new page is named. */
function rowText(
  { pattern, around }: SearchQuery,
  row: SearchRow,
  previous: SearchRow | undefined,
  name: Namer,
): string {
  if (!pattern) return name(row.path);
  const mark = row.isMatch ? ":" : "-";
  const hasGap = around && previous && (previous.path !== row.path || previous.line + 1 < row.line);
  const part = row.part && row.part !== previous?.part ? `${brief(row.part, 100)}\n` : "";
  return `${part || (hasGap ? "--\n" : "")}${name(row.path)}${mark}${row.line}${mark} ${row.text}`;
}

export async function searchReply(context: Context, given: SearchQuery, cursorId?: string): Promise<Reply> {
  const { thread } = context;
  const cursor = cursorId ? cursorNamed(cursorId, thread.id) : undefined;
  if (cursor && cursor.cwd !== thread.cwd)
    throw new Refusal("The shell has changed folders since that cursor. Call Search again without it.");
  const query = cursor?.query ?? given;
  const result = await search(context, query);
  const name = namerOf(context, result);
  const roomFor = (lines: string[]): Budget => spend(context.budget, [...lines, LONGEST_CLOSING].join("\n"));

  const [rows, texts]: [SearchRow[], string[]] = [[], []];
  let [left, hasMore] = [roomFor(summaryLines(query, result, name)), false];
  for await (const row of result.rows(cursor?.after)) {
    const text = rowText(query, row, rows.at(-1), name);
    hasMore = !surelyFits(`${text}\n`, left);
    if (hasMore && rows.length) break;
    // A page holds one row however small the budget is.
    rows.push(hasMore ? { ...row, isWhole: false } : row);
    texts.push(hasMore ? `${roughHead(text, share(left, 0.9))}…` : text);
    left = spend(left, `${text}\n`);
    hasMore = false;
  }

  const closing = summaryLines(query, result, name);
  const isFlood = hasMore && !cursor;
  if (isFlood) closing.push(...countLines(query, result, name, share(roomFor(closing), COUNTS_SHARE)));
  const room = share(roomFor(closing), isFlood ? FIRST_ROWS_SHARE : 1);
  const shown = rows.slice(0, Math.max(1, fitting(texts, room).length));
  const last = shown.at(-1);
  if (last?.revision && result.counts.length === 1) closing.push(`revision = ${last.revision}`);
  if (last && (hasMore || shown.length < rows.length)) {
    const id = keepCursor({ threadId: thread.id, cwd: thread.cwd, query, after: { path: last.path, line: last.line } });
    closing.push(`Narrow the search, or for more rows pass\ncursor = ${id}`);
  }
  countRowsAsRead(context, result.scope, shown);
  const text = [...texts.slice(0, shown.length), ...closing].join("\n");
  return { text, vetted: surelyFits(text, context.budget) };
}
