// Checks and answers the calls of the page and the card, which arrive as JSON.
import * as z from "zod";
import { heldCalls } from "../activity/approvals.ts";
import { outputsVersion } from "../activity/outputs.ts";
import { answerHeldCall, takeBack, waitingCalls } from "../app/review/actions.ts";
import type { ProjectSummary, ReviewAnswer, ReviewArgument, ReviewCall, UndoReport } from "../app/review/data.ts";
import { changedFiles, fileDiff } from "../app/review/files.ts";
import { historyVersion } from "../app/review/history.ts";
import { maySeeThread, type Reviewer, redactorOf } from "../app/review/reviewer.ts";
import { entryDetail, timeline } from "../app/review/timeline.ts";
import { clientOf } from "../app/threads/client-name.ts";
import { Refusal } from "../runtime/refusal.ts";
import { liveGuardians } from "../shell/client/guardians.ts";
import { brief } from "../text/strings.ts";
import { allThreads } from "../threads/thread.ts";
import { caveatText } from "../undo/wording.ts";
import { doneText, problemText } from "./undo.ts";

function version(): string {
  const parts = [historyVersion(), outputsVersion(), ...heldCalls().map(({ id }) => id)];
  return Bun.hash(parts.join(" ")).toString(36);
}

async function projects(reviewer: Reviewer): Promise<ProjectSummary[]> {
  const seen = allThreads().filter(({ id, principal }) => maySeeThread(reviewer, id, principal));
  const ids = new Set(seen.map(({ id }) => id));
  const [live, held] = [await liveGuardians((id) => ids.has(id)), heldCalls()];
  const byWorkspace = Map.groupBy(seen, ({ workspace }) => workspace);
  return [...byWorkspace].map(([workspace, threads]) => ({
    workspace,
    usedAt: threads[0]?.usedAt ?? 0,
    threads: threads.map(({ id, principal, mode, cwd, usedAt }) => ({
      id,
      principal,
      client: clientOf(id),
      mode: mode.name,
      cwd: live.get(id)?.cwd ?? cwd,
      usedAt,
      live: live.has(id),
      running: (live.get(id)?.jobs ?? []).map((job) => ({
        id: job.id,
        backgroundId: job.background,
        text: redactorOf(reviewer, { threadId: id, workspace }).redact(job.text),
        startedAt: job.startedAt,
      })),
      held: held.filter(({ thread }) => thread === id).length,
    })),
  }));
}

async function undoReport(reviewer: Reviewer, argument: ReviewArgument<"undo">): Promise<UndoReport> {
  const { first, result, files, unsure } = await takeBack(reviewer, argument);
  const { done, problem, count } = result;
  const { id, workspace } = first;
  const subject = { reader: "page" as const, id, count, folder: workspace, dryRun: argument.preview };
  const { redact } = redactorOf(reviewer, first);
  return {
    ok: !problem,
    message: redact(
      problem ? problemText(problem, subject) : doneText({ ...done, undoId: undefined, git: undefined }, subject),
    ),
    undoId: done?.undoId,
    changes: count,
    files,
    git: done?.git && redact(done.git),
    unsure,
    caveats: [...new Set(done?.caveats.map((caveat) => caveatText(caveat, workspace)))],
    problem: problem?.kind,
    ...(problem?.kind === "conflict" ? { conflicts: problem.paths, laterIds: problem.laterIds } : {}),
  };
}

const path = z.string().startsWith("/");
const nothing = z.strictObject({});
const scope = z.object({ folder: path, threadId: z.string(), since: z.number(), sinceId: z.string() }).partial();
const fileScope = scope.extend({ undoId: z.string().optional(), path: path.optional() });
const kind = z.enum(["command", "input", "edit", "undo", "refusal", "hold", "approval", "mode"]);
const paging = z.object({
  before: z.string(),
  limit: z.int().min(1).max(1000),
  kinds: z.array(kind),
  changesOnly: z.boolean(),
});
const undoChoices = z.object({
  later: z.boolean(),
  threadOnly: z.boolean(),
  paths: z.array(z.string().min(1)).min(1),
  preview: z.boolean(),
});

const CALLS: {
  [Name in ReviewCall]: [
    z.ZodType<ReviewArgument<Name>>,
    (reviewer: Reviewer, argument: ReviewArgument<Name>) => ReviewAnswer<Name> | Promise<ReviewAnswer<Name>>,
  ];
} = {
  version: [nothing, version],
  projects: [nothing, projects],
  timeline: [scope.extend(paging.partial().shape), timeline],
  entry: [z.object({ id: z.string() }), entryDetail],
  files: [fileScope, changedFiles],
  diff: [fileScope.extend({ path }), fileDiff],
  // Strict, since a misspelled `preview` or `paths` would undo more than was meant.
  undo: [z.strictObject({ undoId: z.string(), ...undoChoices.partial().shape }), undoReport],
  held: [nothing, waitingCalls],
  answer: [z.object({ id: z.string(), choice: z.enum(["once", "thread", "deny"]) }), answerHeldCall],
};

/** Throws a `Refusal` for a question that cannot be answered. */
export function askReview<Name extends ReviewCall>(
  reviewer: Reviewer,
  name: Name,
  argument: ReviewArgument<Name>,
): Promise<ReviewAnswer<Name>>;
export function askReview(reviewer: Reviewer, name: string, argument: unknown): Promise<unknown>;
export async function askReview(reviewer: Reviewer, name: string, argument: unknown): Promise<unknown> {
  if (!Object.hasOwn(CALLS, name))
    throw new Refusal(`There is no call named ${brief(name, 40)}. The calls are ${Object.keys(CALLS).join(", ")}.`);
  const [schema, answer] = CALLS[name as ReviewCall];
  const parsed = schema.safeParse(argument ?? {});
  if (!parsed.success) throw new Refusal(`${name}: ${brief(z.prettifyError(parsed.error), 300)}`);
  return answer(reviewer, parsed.data as never);
}
