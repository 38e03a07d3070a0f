// The timeline: the log's entries joined with undo's changes. Either may have dropped what the other still has.
import type { LogEntry } from "../../activity/log.ts";
import { logEntries } from "../../activity/log-reader.ts";
import { keptOutput, OMISSION, pieceText } from "../../activity/outputs.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { liveGuardians } from "../../shell/client/guardians.ts";
import { boundary, brief } from "../../text/strings.ts";
import { scriptOnOneLine } from "../../text/wording.ts";
import { liveThreads } from "../../threads/shells.ts";
import { allThreads, findThread } from "../../threads/thread.ts";
import { describeGit } from "../../undo/git/changes.ts";
import { notableSteps, summarize } from "../../undo/history/change.ts";
import { type ChangeHeading, stepsOf } from "../../undo/history/history.ts";
import { caveatText, listPaths } from "../../undo/wording.ts";
import { isInside } from "../../workspace/paths.ts";
import { unreadOutput } from "../commands/unread.ts";
import type { ChangeSummary, EntryDetail, ReviewArgument, ReviewScope, TimelineEntry, TimelinePage } from "./data.ts";
import { changesOf, changeWithId, currentHistory, type History, type ScopedEvent, scopeTest } from "./history.ts";
import { maySee, maySeeThread, type Reviewer, redactorOf } from "./reviewer.ts";
import { gitDirsOf, targetOf, undonePaths } from "./undone.ts";

/** An entry before it is prepared for a reader. */
export interface TimelineRow
  extends ScopedEvent,
    Pick<TimelineEntry, "id" | "kind" | "outcome" | "byPerson" | "approvalId"> {
  text: string;
  /** Present also if the change is no longer kept. */
  undoId?: string;
}

const RUNNING = "still running";
const PAGE_ENTRIES = 100;
const TITLE_LENGTH = 120;
const OUTPUT_END_CHARACTERS = 128 << 10;

/** `workspaces` are by thread id, for the first release's entries. */
export function rowOf(entry: LogEntry, history: History, workspaces: Map<string, string>): TimelineRow {
  const { time, thread, principal, kind, text, outcome, undoId, commandId } = entry;
  const change = undoId ? changeWithId(history, undoId) : undefined;
  const approvalId = kind === "refusal" ? /\napproval_id = (\w+)$/.exec(outcome)?.[1] : undefined;
  return {
    id: commandId ?? undoId ?? Bun.hash(time + thread + text + outcome).toString(36),
    at: Date.parse(time),
    kind: approvalId ? "hold" : kind,
    threadId: thread || (change?.threadId ?? ""),
    principal,
    workspace: entry.workspace ?? change?.workspace ?? workspaces.get(thread) ?? "",
    text,
    outcome,
    byPerson: !thread || kind === "approval" || undefined,
    approvalId,
    undoId,
    change,
  };
}

export const threadWorkspaces = (): Map<string, string> =>
  new Map(allThreads().map(({ id, workspace }) => [id, workspace]));

function rowOfChange(change: ChangeHeading): TimelineRow {
  const { id, at, kind, threadId, principal, workspace, title: text } = change;
  const outcome = kind === "command" ? "ended" : "done";
  return {
    id,
    at,
    kind,
    threadId,
    principal,
    workspace,
    text,
    outcome,
    undoId: id,
    change,
    byPerson: !threadId || undefined,
  };
}

/** All the rows of the scope's thread or folder, and perhaps a few more. */
function joinRows(history: History, scope: ReviewScope): TimelineRow[] {
  const { threadId, folder } = scope;
  const workspaces = threadWorkspaces();
  const rows = new Map<string, TimelineRow>();
  const started = new Map<string, string>();
  const changes = changesOf(history, scope);
  const unlogged = new Map(changes);
  const mayBelong = ({ thread, workspace, undoId = "" }: LogEntry): boolean =>
    changes.has(undoId) || (threadId ? thread === threadId : !folder || !workspace || isInside(workspace, folder));
  for (const entry of logEntries(threadId).filter(mayBelong)) {
    const row = rowOf(entry, history, workspaces);
    if (row.kind === "command") {
      // A command's end replaces its start. Where one of the two has no id, they are paired by their text.
      const key = row.threadId + row.text;
      if (row.outcome === RUNNING) started.set(key, row.id);
      else if (!entry.commandId && started.has(key)) rows.delete(started.get(key) as string);
      if (row.outcome === RUNNING && rows.has(row.id)) continue;
      rows.delete(row.id);
    }
    rows.set(row.id, row);
    if (row.undoId) unlogged.delete(row.undoId);
  }
  return [...rows.values(), ...[...unlogged.values()].map(rowOfChange)].sort((a, b) => a.at - b.at).reverse();
}

/** One question often needs the same rows several times. */
const lastJoined = new WeakMap<History, { key: string; rows: TimelineRow[] }>();

/** Newest first. */
export function timelineRows(reviewer: Reviewer, scope: ReviewScope): TimelineRow[] {
  const threadId = reviewer.context?.thread.id ?? scope.threadId;
  const [history, read] = [currentHistory(), threadId ? { threadId } : { folder: scope.folder }];
  const [key, last] = [JSON.stringify(read), lastJoined.get(history)];
  const rows = last?.key === key ? last.rows : joinRows(history, read);
  lastJoined.set(history, { key, rows });
  return rows.filter(scopeTest(reviewer, history, scope));
}

export function checkThreadKnown(reviewer: Reviewer, threadId: string): void {
  if (findThread(threadId) || (threadId && timelineRows(reviewer, { threadId }).length)) return;
  throw new Refusal(`There is no thread ${brief(threadId, 40)}. \`belay log\` shows each entry's thread.`);
}

export function changeSummary(reviewer: Reviewer, history: History, change: ChangeHeading): ChangeSummary {
  const { id, workspace, unsure } = change;
  const steps = stepsOf(change.seq);
  const isLimited = reviewer.context?.permissions.restricted;
  const groups = isLimited
    ? summarize(
        steps.filter(({ path }) => maySee(reviewer, path)),
        workspace,
      )
    : change.summary;
  const undone = undonePaths(history, change);
  const paths = [...(undone.size ? notableSteps(steps) : steps).map(({ path }) => path), ...gitDirsOf(change)];
  return {
    undoId: id,
    groups,
    git: change.git && describeGit(change.git),
    unsure,
    outside: steps.some(({ path }) => !isInside(path, workspace)) || undefined,
    undone: undone.size ? (paths.every((path) => undone.has(path)) ? "wholly" : "partly") : undefined,
  };
}

/** What stands for an entry in a list. An undo is named after what it took back. */
export function titleOf(reviewer: Reviewer, history: History, row: TimelineRow): string {
  const { kind, workspace, change } = row;
  const text = redactorOf(reviewer, row).redact(row.text);
  // An answer is logged with its whole question, whose subject comes after a blank line.
  if (kind === "approval") return scriptOnOneLine(text.replace(/^Allow Belay to .*?\n\n/s, ""), TITLE_LENGTH);
  if (!change || kind === "command") return scriptOnOneLine(text, TITLE_LENGTH);
  if (kind === "edit") {
    const { groups } = changeSummary(reviewer, history, change);
    const count = groups.reduce((sum, group) => sum + group.count, 0);
    return listPaths({ first: groups.flatMap(({ examples }) => examples), count }, workspace);
  }
  const target = changeWithId(history, targetOf(change));
  if (!target || (reviewer.context && target.threadId !== row.threadId)) return `Undo of ${change.title}`;
  const title = (): string => titleOf(reviewer, history, rowOfChange(target));
  const what =
    target.kind === "undo" ? `the undo ${target.id}` : target.kind === "edit" ? `the edit of ${title()}` : title();
  return `Undo of ${what}${change.title === target.id ? "" : " and all after it"}`;
}

export function timelineEntryOf(reviewer: Reviewer, history: History, row: TimelineRow): TimelineEntry {
  const { text: _text, undoId: _undoId, ...entry } = row;
  const { redact } = redactorOf(reviewer, row);
  const change = row.change && changeSummary(reviewer, history, row.change);
  const exitCode = row.kind === "command" ? /^exit (\d+)$/.exec(row.outcome)?.[1] : undefined;
  return {
    ...entry,
    title: titleOf(reviewer, history, row),
    outcome: brief(redact(row.outcome.split("\n", 1)[0] ?? ""), 200),
    exitCode: exitCode ? Number(exitCode) : undefined,
    change: change?.git ? { ...change, git: redact(change.git) } : change,
  };
}

/** A command's end is logged by a server, so one that ended while none was there seems to run still. */
async function withTrueOutcomes(rows: TimelineRow[]): Promise<TimelineRow[]> {
  const threads = new Set(rows.filter(({ outcome }) => outcome === RUNNING).map(({ threadId }) => threadId));
  if (!threads.size) return rows;
  const live = await liveGuardians((id) => threads.has(id));
  const runs = ({ id, threadId }: TimelineRow): boolean =>
    Boolean(live.get(threadId)?.jobs.some((job) => job.id === id));
  return rows.map((row) => (row.outcome === RUNNING && !runs(row) ? { ...row, outcome: "ended" } : row));
}

/** The texts of the scope's commands that have not ended. */
export async function unfinishedCommands(reviewer: Reviewer, scope: ReviewScope): Promise<string[]> {
  const rows = await withTrueOutcomes(timelineRows(reviewer, scope).filter(({ outcome }) => outcome === RUNNING));
  return rows.filter(({ outcome }) => outcome === RUNNING).map(({ text }) => text);
}

/** Where the page after this cursor starts. Its entry may have gone, or have moved up when its command ended. */
function startAfter(rows: TimelineRow[], cursor: string): number {
  const [time, id] = cursor.split(" ");
  const at = Number(time);
  const start = rows.findIndex((row) => row.id === id && row.at === at) + 1 || rows.findIndex((row) => row.at < at);
  return start < 0 ? rows.length : start;
}

export async function timeline(reviewer: Reviewer, query: ReviewArgument<"timeline">): Promise<TimelinePage> {
  const { before, limit = PAGE_ENTRIES, kinds, changesOnly } = query;
  const rows = timelineRows(reviewer, query).filter(
    ({ kind, change }) => (kinds?.includes(kind) ?? true) && (change || !changesOnly),
  );
  const start = before ? startAfter(rows, before) : 0;
  const page = await withTrueOutcomes(rows.slice(start, start + limit));
  const [history, last] = [currentHistory(), page.at(-1)];
  const next = last && start + limit < rows.length ? `${last.at} ${last.id}` : undefined;
  return { entries: page.map((row) => timelineEntryOf(reviewer, history, row)), next, total: rows.length };
}

/** A command is logged only when its first call returns. Until then only its guardian knows of it. */
async function unloggedCommand(reviewer: Reviewer, id: string): Promise<TimelineRow | undefined> {
  for (const { thread, status } of await liveThreads((other) => maySeeThread(reviewer, other.id, other.principal))) {
    const job = status.jobs.find((candidate) => candidate.id === id);
    const { id: threadId, principal, workspace } = thread;
    if (job)
      return {
        id,
        at: job.startedAt,
        kind: "command",
        threadId,
        principal,
        workspace,
        text: job.text,
        outcome: RUNNING,
      };
  }
  return undefined;
}

async function outputOf(reviewer: Reviewer, row: TimelineRow): Promise<string | undefined> {
  // The kept output is read first. What is delivered meanwhile is then missing for a moment, but never shown twice.
  const { read, unread, complete } = keptOutput(row.id);
  const live = complete || unread || !row.threadId ? undefined : await unreadOutput(row.threadId, row.id);
  const redactor = redactorOf(reviewer, row);
  const text = redactor.redact(read + (live ? pieceText(live, redactor) : unread));
  if (text.length <= 2 * OUTPUT_END_CHARACTERS) return text || complete || live ? text : undefined;
  const head = text.slice(0, boundary(text, OUTPUT_END_CHARACTERS));
  return head + OMISSION + text.slice(boundary(text, text.length - OUTPUT_END_CHARACTERS));
}

export async function entryDetail(reviewer: Reviewer, { id }: ReviewArgument<"entry">): Promise<EntryDetail> {
  const found =
    timelineRows(reviewer, {}).find((row) => row.id === id || row.undoId === id) ??
    (await unloggedCommand(reviewer, id));
  if (!found) throw new Refusal(`There is no entry ${brief(id, 40)}. It may be older than what is kept.`);
  const [row = found] = await withTrueOutcomes([found]);
  const { redact } = redactorOf(reviewer, row);
  const { change } = row;
  return {
    ...timelineEntryOf(reviewer, currentHistory(), row),
    text: redact(row.text),
    outcome: redact(row.outcome),
    output: row.kind === "command" ? await outputOf(reviewer, row) : undefined,
    caveats: change?.caveats?.map((caveat) => caveatText(caveat, change.workspace, change.id)) ?? [],
  };
}
