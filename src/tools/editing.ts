// Makes a batch of edits: asks the guards, plans under the files' locks, writes through the journal, and reports.
import { setImmediate as nextTurn } from "node:timers/promises";
import { editsOf } from "../files/edit/draft.ts";
import type { Failure } from "../files/edit/failure.ts";
import { type Planner, planBatch } from "../files/edit/plan.ts";
import type { Entry } from "../files/edit/request.ts";
import { type Step, stepOf } from "../files/edit/step.ts";
import { recordUndone, saveRecord } from "../files/read-records.ts";
import type { Thread } from "../threads/thread.ts";
import type { Author } from "../undo/history/change.ts";
import { commitEdit } from "../undo/history/edit.ts";
import { lockFiles } from "../undo/history/journal.ts";
import { refusalText } from "./edit-refusal.ts";
import { type Report, successText } from "./edit-report.ts";
import { syntaxReport } from "./edit-syntax.ts";
import { checkVerification, verified } from "./edit-verification.ts";
import { guardEdit, mayRead } from "./guard.ts";
import { logActivity } from "./guard-log.ts";
import { redactorFor } from "./guard-secrets.ts";
import type { Call, Reply } from "./tool.ts";

export interface Options {
  dryRun?: boolean;
  verify?: string;
}

const authorOf = (call: Call, { id, workspace }: Thread): Author => ({
  principal: call.principal.name,
  threadId: id,
  workspace,
});

function saveRecords({ places, threadId }: Planner, undoId: string): void {
  for (const [path, { was, now }] of places) {
    if (!now?.record || (now === was && !now.bytes)) continue;
    const earlier = was?.origin?.record;
    const before = earlier && { undoId, record: { ...earlier, before: undefined } };
    saveRecord(threadId, path, { ...now.record, before }, true);
  }
}

type Attempt = { failures: Failure[] } | (Omit<Report, "syntax"> & { syntax: Promise<string[]> });

async function attempt(call: Call, thread: Thread, steps: (Step | Failure)[], dryRun: boolean): Promise<Attempt> {
  const planner: Planner = {
    threadId: thread.id,
    cwd: thread.cwd,
    places: new Map(),
    redactor: redactorFor(call),
    mayName: (path) => mayRead(call, thread, path),
    signal: call.signal,
  };
  const { outcomes, failures } = await planBatch(planner, steps);
  if (failures.length) return { failures };
  const edits = editsOf(planner);
  // Begun first, so that a parser in another thread works while the journal writes.
  const syntax = syntaxReport(planner, outcomes);
  if (dryRun) return { outcomes, syntax, dryRun };
  await nextTurn();
  call.signal.throwIfAborted();
  const undoId = await commitEdit(authorOf(call, thread), edits);
  if (undoId) {
    saveRecords(planner, undoId);
    const text = [...new Set(outcomes.flatMap(({ step }) => [step.target, step.to ?? []].flat()))].join(" ");
    logActivity(call, thread, { kind: "edit", text, outcome: "done", undoId });
  }
  return { outcomes, syntax, dryRun, undoId };
}

export async function makeEdits(call: Call, thread: Thread, entries: Entry[], options: Options = {}): Promise<Reply> {
  const { dryRun = false, verify } = options;
  const steps = entries.map((entry, index) => stepOf(entry, index, thread.cwd));
  const sound = steps.filter((step) => "request" in step);
  const paths = sound.flatMap(({ request, target }) =>
    request.mode === "delete" || request.mode === "move" ? [] : target,
  );
  const links = sound.flatMap(({ request, target, to }) =>
    to ? [target, to] : request.mode === "delete" ? target : [],
  );
  // Nobody is asked about a call that is already sure to fail.
  const doomed = sound.length < steps.length;
  await guardEdit(call, thread, { paths, links, identity: JSON.stringify(entries), dryRun: dryRun || doomed, verify });
  if (verify && !dryRun && !doomed) await checkVerification(call, thread, verify);

  const result = await lockFiles([...paths, ...links], () => attempt(call, thread, steps, dryRun));
  if ("failures" in result) return { text: await refusalText(call, thread, result.failures, steps), isError: true };
  const text = successText({ ...result, syntax: await result.syntax }, thread.cwd, call.budget);
  return { text: verify && !dryRun ? await verified(call, thread, text, verify) : text };
}

export async function undoEdit(call: Call, thread: Thread, id: string, options: Options = {}): Promise<Reply> {
  const { dryRun = false, verify } = options;
  const { undoChange } = await import("../undo/undo.ts");
  const permit = async (links: string[]): Promise<void> => {
    await guardEdit(call, thread, { paths: [], links, identity: id, dryRun, verify });
    if (verify && !dryRun) await checkVerification(call, thread, verify);
  };
  const { text, undoId, paths } = await undoChange(id, authorOf(call, thread), { permit, dryRun });
  if (dryRun) return { text };
  for (const path of paths) recordUndone(thread.id, path, id);
  logActivity(call, thread, { kind: "undo", text: paths.join(" "), outcome: "done", undoId });
  return { text: verify ? await verified(call, thread, text, verify) : text };
}
