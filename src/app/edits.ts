// Makes a batch of edits: checks the permissions, locks the files, plans the edits, and writes them through the journal.
import { setImmediate as nextTurn } from "node:timers/promises";
import { editsOf } from "../files/edit/draft.ts";
import type { FailedEntry } from "../files/edit/failure.ts";
import { type PlanContext, type PlannedEdit, planBatch } from "../files/edit/plan.ts";
import { type EditEntry, isRename, type ResolvedEntry, resolveEntry } from "../files/edit/request.ts";
import { saveRecord } from "../files/read-records.ts";
import { commitEdit } from "../undo/history/edit.ts";
import { lockFiles } from "../undo/history/journal.ts";
import { authorizeWrite } from "./access.ts";
import { logActivity } from "./activity.ts";
import type { Context } from "./context.ts";
import { checkSyntax, type SyntaxReport } from "./edit-syntax.ts";
import type { TypeCheck } from "./types/edit-check.ts";
import type { ExpandedEntries } from "./types/refactor.ts";
import { serversIn } from "./types/running.ts";

export interface EditOptions {
  dryRun?: boolean;
  /** The command that the caller will run afterwards. It is checked before anything is written. */
  verify?: string;
}

/** Nothing was changed. */
export interface RefusedEdits {
  failures: FailedEntry[];
  /** Every entry of the batch, with its path as it is shown. */
  entries: { name: string }[];
}

export interface MadeEdits extends Partial<Omit<ExpandedEntries, "resolved">> {
  planned: PlannedEdit[];
  syntax: SyntaxReport;
  /** Present if a language server for the edited files is running. */
  types?: TypeCheck;
  /** Absent after a dry run, and when no byte changed. */
  undoId?: string;
  /** The reasons for a hold that a person has agreed to, for the `verify` command. */
  approved: string[];
}

function saveRecords({ paths, threadId }: PlanContext, undoId: string): void {
  for (const [path, { was, now }] of paths) {
    if (!now?.record || (now === was && !now.bytes)) continue;
    const earlier = was?.origin?.record;
    const before = earlier && { undoId, record: { ...earlier, before: undefined } };
    saveRecord(threadId, path, { ...now.record, warned: undefined, before }, true);
  }
}

type BatchResult =
  | { failures: FailedEntry[] }
  | { plan: PlanContext; planned: PlannedEdit[]; syntax: Promise<SyntaxReport>; undoId?: string };

/** Runs while the files are locked. */
async function planAndWrite(
  context: Context,
  resolved: (ResolvedEntry | FailedEntry)[],
  dryRun: boolean,
): Promise<BatchResult> {
  const { thread, redactor, files, signal } = context;
  const plan: PlanContext = {
    threadId: thread.id,
    cwd: thread.cwd,
    workspace: thread.workspace,
    paths: new Map(),
    redactor,
    mayName: files.mayRead,
    signal,
  };
  const { planned, failures } = await planBatch(plan, resolved);
  if (failures.length) return { failures };
  const edits = editsOf(plan);
  // Started first, so that a parser in another thread works while the journal writes.
  const syntax = checkSyntax(plan);
  if (dryRun) return { plan, planned, syntax };
  await nextTurn();
  signal.throwIfAborted();
  const author = { principal: thread.principal, threadId: thread.id, workspace: thread.workspace };
  const undoId = await commitEdit(author, edits);
  // The files are written now, so nothing from here on may fail the call.
  if (undoId) {
    saveRecords(plan, undoId);
    const text = [...new Set(planned.flatMap(({ entry }) => [entry.target, entry.to ?? []].flat()))].join(" ");
    logActivity(context, { kind: "edit", text, outcome: "done", undoId });
  }
  return { plan, planned, syntax, undoId };
}

export async function makeEdits(
  context: Context,
  entries: EditEntry[],
  { dryRun = false, verify }: EditOptions = {},
): Promise<RefusedEdits | MadeEdits> {
  const { resolved, ...refactored } = entries.some((entry) => entry.to || isRename(entry))
    ? await (await import("./types/refactor.ts")).expandEntries(context, entries)
    : { resolved: entries.map((entry, index) => resolveEntry(entry, index, context.thread.cwd)) };
  const valid = resolved.filter((entry) => "request" in entry);
  const paths = valid.flatMap(({ request, target }) =>
    request.mode === "delete" || request.mode === "move" ? [] : target,
  );
  const links = valid.flatMap(({ request, target, to }) =>
    to ? [target, to] : request.mode === "delete" ? target : [],
  );
  // Nobody is asked about a call that is already sure to fail.
  const willWrite = !dryRun && valid.length === resolved.length;
  const identity = JSON.stringify(entries);
  const approved = await authorizeWrite(context, { paths, links, identity, dryRun: !willWrite, verify });
  const result = await lockFiles([...paths, ...links], () => planAndWrite(context, resolved, dryRun));
  if ("failures" in result) {
    // A rename stands for an entry in each of its files, and one failure among them is enough to tell.
    const failures = [...Map.groupBy(result.failures, ({ index }) => index).values()].flatMap(([first]) => first ?? []);
    return {
      failures,
      entries: entries.map((_, index) => resolved.findLast((entry) => entry.index === index) ?? { name: "" }),
    };
  }
  const { plan, planned, syntax, undoId } = result;
  const types =
    undoId && serversIn(context.thread.workspace).length
      ? await (await import("./types/edit-check.ts")).checkTypes(context, plan, undoId)
      : undefined;
  return { ...refactored, planned, syntax: await syntax, types, undoId, approved };
}
