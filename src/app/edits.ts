// Makes a batch of edits: checks the permissions, locks the files, plans the edits, and writes them through the journal.
import { setImmediate as nextTurn } from "node:timers/promises";
import { editsOf } from "../files/edit/draft.ts";
import type { Failure } from "../files/edit/failure.ts";
import { type Outcome, type Planner, planBatch } from "../files/edit/plan.ts";
import type { Entry } from "../files/edit/request.ts";
import { type Step, stepOf } from "../files/edit/step.ts";
import { saveRecord } from "../files/read-records.ts";
import { commitEdit } from "../undo/history/edit.ts";
import { lockFiles } from "../undo/history/journal.ts";
import { authorizeWrite } from "./access.ts";
import { logActivity } from "./activity.ts";
import type { Context } from "./context.ts";
import { checkSyntax, type SyntaxReport } from "./edit-syntax.ts";

export interface EditOptions {
  dryRun?: boolean;
  /** The command that the caller will run afterwards. It is checked before anything is written. */
  verify?: string;
}

/** Nothing was changed. */
export interface RefusedEdits {
  failures: Failure[];
  /** Every entry of the batch, with its path as it is shown. */
  entries: { name: string }[];
}

export interface MadeEdits {
  outcomes: Outcome[];
  syntax: SyntaxReport;
  /** Absent after a dry run, and when no byte changed. */
  undoId?: string;
  /** The reasons for a hold that a person has agreed to, for the `verify` command. */
  approved: string[];
}

function saveRecords({ places, threadId }: Planner, undoId: string): void {
  for (const [path, { was, now }] of places) {
    if (!now?.record || (now === was && !now.bytes)) continue;
    const earlier = was?.origin?.record;
    const before = earlier && { undoId, record: { ...earlier, before: undefined } };
    saveRecord(threadId, path, { ...now.record, before }, true);
  }
}

type Attempt = { failures: Failure[] } | { outcomes: Outcome[]; syntax: Promise<SyntaxReport>; undoId?: string };

/** Runs while the files are locked. */
async function planAndWrite(context: Context, steps: (Step | Failure)[], dryRun: boolean): Promise<Attempt> {
  const { thread, redactor, files, signal } = context;
  const planner: Planner = {
    threadId: thread.id,
    cwd: thread.cwd,
    places: new Map(),
    redactor,
    mayName: files.mayRead,
    signal,
  };
  const { outcomes, failures } = await planBatch(planner, steps);
  if (failures.length) return { failures };
  const edits = editsOf(planner);
  // Started first, so that a parser in another thread works while the journal writes.
  const syntax = checkSyntax(planner, outcomes);
  if (dryRun) return { outcomes, syntax };
  await nextTurn();
  signal.throwIfAborted();
  const author = { principal: thread.principal, threadId: thread.id, workspace: thread.workspace };
  const undoId = await commitEdit(author, edits);
  // The files are written now, so nothing from here on may fail the call.
  if (undoId) {
    saveRecords(planner, undoId);
    const text = [...new Set(outcomes.flatMap(({ step }) => [step.target, step.to ?? []].flat()))].join(" ");
    logActivity(context, { kind: "edit", text, outcome: "done", undoId });
  }
  return { outcomes, syntax, undoId };
}

export async function makeEdits(
  context: Context,
  entries: Entry[],
  { dryRun = false, verify }: EditOptions = {},
): Promise<RefusedEdits | MadeEdits> {
  const steps = entries.map((entry, index) => stepOf(entry, index, context.thread.cwd));
  const valid = steps.filter((step) => "request" in step);
  const paths = valid.flatMap(({ request, target }) =>
    request.mode === "delete" || request.mode === "move" ? [] : target,
  );
  const links = valid.flatMap(({ request, target, to }) =>
    to ? [target, to] : request.mode === "delete" ? target : [],
  );
  // Nobody is asked about a call that is already sure to fail.
  const willWrite = !dryRun && valid.length === steps.length;
  const identity = JSON.stringify(entries);
  const approved = await authorizeWrite(context, { paths, links, identity, dryRun: !willWrite, verify });
  const result = await lockFiles([...paths, ...links], () => planAndWrite(context, steps, dryRun));
  return "failures" in result ? { ...result, entries: steps } : { ...result, syntax: await result.syntax, approved };
}
