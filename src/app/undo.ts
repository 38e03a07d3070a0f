// Takes changes back for a thread or for the person, and lists them. Every result is plain data.
import { record } from "../activity/log.ts";
import { recordUndone } from "../files/read-records.ts";
import { brief } from "../text/strings.ts";
import { describeGit } from "../undo/git/changes.ts";
import { sampleOf } from "../undo/history/change.ts";
import { type ChangeHeading, findChange, recentChanges } from "../undo/history/history.ts";
import { recoverInterrupted } from "../undo/history/journal.ts";
import { forgetChange, setStoreLimit } from "../undo/history/retention.ts";
import type { StepFilter } from "../undo/history/selection.ts";
import {
  type ChangeList,
  rangeFrom,
  type UndoOptions,
  type UndoProblem,
  type UndoResult,
  undoChanges,
} from "../undo/undo.ts";
import { listPaths, summaryText } from "../undo/wording.ts";
import { isInside, resolvePath, withRealParent } from "../workspace/paths.ts";
import { authorizeWrite } from "./access.ts";
import { logActivity } from "./activity.ts";
import { finishAbandonedCommands } from "./commands/checkpoints.ts";
import type { Context } from "./context.ts";
import type { EditOptions } from "./edits.ts";
import { postNotice, SUMMARY_IN_NOTICE } from "./notices.ts";

export interface UndoRequest {
  id: string;
  /** Also takes back every later change in its workspace. */
  later?: boolean;
  /** Limits `later` to the changes of the same thread. */
  threadOnly?: boolean;
  /** Files and folders as they were typed. "." is everything, and a leading "!" leaves a path out. */
  paths?: string[];
  dryRun?: boolean;
}

/** `count` is the number of changes that the undo was about, and `workspace` that of the first. */
export type UndoAnswer = UndoResult & { count: number; workspace?: string };

export interface ListedChange extends Omit<ChangeHeading, "git" | "snapshots"> {
  git?: string;
}

export const unknownId = (id: string): UndoAnswer & { problem: UndoProblem } => ({
  problem: { kind: "unknown id", id },
  count: 1,
});

/** Whether both were made by one thread in one workspace. */
export const isSameWork = (a: ChangeHeading, b: ChangeHeading): boolean =>
  a.threadId === b.threadId && a.workspace === b.workspace;

/** With `principal`, only that one's changes are found. */
export function changesFor({ id, later, threadOnly }: UndoRequest, principal?: string): ChangeList | undefined {
  const first = findChange(id.trim());
  if (!first || first.principal !== (principal ?? first.principal)) return undefined;
  const [, ...rest] = later ? rangeFrom(first, principal) : [];
  return [first, ...(threadOnly ? rest.filter((change) => isSameWork(change, first)) : rest)];
}

/**
 * A relative path starts from the first of `bases` under which the changes touched it. `everything` tells which paths
 * stand for the whole change, including its parts outside the workspace.
 */
function filterOf(
  { paths = [], later }: UndoRequest,
  changes: ChangeList,
  bases: string[],
  everything: (path: string) => boolean,
): StepFilter {
  const isTouched = (root: string): boolean =>
    changes.some(({ steps }) => steps.some(({ path }) => isInside(path, root)));
  function resolved(text: string): string {
    const candidates = bases.map((base) => resolvePath(text, base));
    if (candidates.some(everything)) return "/";
    // A symlink that is named is meant itself, so only its folder is resolved.
    const real = candidates.map(withRealParent);
    return real.find(isTouched) ?? (real[0] as string);
  }
  const { wanted, unwanted = [] } = Object.groupBy(paths, (text) => (text.startsWith("!") ? "unwanted" : "wanted"));
  return { paths: wanted?.map(resolved), except: unwanted.map((text) => resolved(text.slice(1))), isRange: later };
}

export interface ThreadUndo {
  answer: UndoAnswer;
  /** The reasons for a hold that a person has agreed to, for the `verify` command. */
  approved: string[];
}

export async function undoForThread(
  context: Context,
  request: UndoRequest,
  { verify }: EditOptions = {},
): Promise<ThreadUndo> {
  const { thread, settings } = context;
  const { id, dryRun = false } = request;
  setStoreLimit(settings.undoBytes);
  const changes = changesFor(request, thread.principal);
  if (!changes) return { answer: unknownId(id), approved: [] };
  let approved: string[] = [];
  const permit = async (links: string[]): Promise<void> => {
    const identity = JSON.stringify([id, request.later, request.paths]);
    approved = await authorizeWrite(context, { paths: [], links, identity, dryRun, verify });
  };
  // Replies show paths relative to the workspace, while the other tools take them from the shell's folder.
  const filter = filterOf(request, changes, [thread.workspace, thread.cwd], (path) => path === thread.workspace);
  const author = { principal: thread.principal, threadId: thread.id, workspace: thread.workspace };
  const result = await undoChanges(changes, author, { ...filter, permit, dryRun });
  const { undoId, paths = [] } = result.done ?? {};
  if (undoId) {
    for (const path of paths) recordUndone(thread.id, path, id);
    logActivity(context, { kind: "undo", text: paths.slice(0, 1000).join(" ") || id, outcome: "done", undoId });
  }
  return { answer: { ...result, count: changes.length, workspace: thread.workspace }, approved };
}

// The person owns the store, so the functions below reach every principal's changes, unless they are given one.

/** Completes what dead servers left, so that the history is whole. Call this before the others. */
export async function prepareHistory(): Promise<void> {
  await recoverInterrupted();
  await finishAbandonedCommands();
}

/** The changes in `folder`, newest first. */
export function listChanges(folder: string, count?: number, principal?: string): ListedChange[] {
  return recentChanges(folder, count, principal).map(({ git, snapshots: _, ...change }) => ({
    ...change,
    git: git && describeGit(git),
  }));
}

export const personFilter = (request: UndoRequest, cwd: string, changes: ChangeList): StepFilter =>
  filterOf(request, changes, [cwd], (path) => isInside(changes[0].workspace, path));

/** `limits` are for a person who reaches Belay through a chat client, and so has no more rights than that client. */
export async function undoForPerson(
  request: UndoRequest,
  cwd: string,
  limits?: Pick<UndoOptions, "permit"> & { principal?: string },
): Promise<UndoAnswer> {
  const changes = changesFor(request, limits?.principal);
  if (!changes) return unknownId(request.id);
  const [{ id, principal, threadId, workspace }] = changes;
  const options = { ...personFilter(request, cwd, changes), dryRun: request.dryRun, permit: limits?.permit };
  // It is stored under the thread whose change it takes back, so that a range over that thread's work includes it.
  const result = await undoChanges(changes, { principal, threadId, workspace }, options);
  const { done } = result;
  if (done?.undoId) {
    const { undoId } = done;
    const text = `${id}: ${listPaths(sampleOf(done.paths), workspace) || done.git}`;
    record({ thread: "", principal, kind: "undo", text, outcome: "done", undoId, workspace });
    const written = new Set(done.paths);
    const affected = changes.filter((change) => change.id === id || change.steps.some(({ path }) => written.has(path)));
    const summary = brief(summaryText(done.summary, workspace, "undo") || (done.git ?? ""), SUMMARY_IN_NOTICE);
    const what = `${id}${changes.length > 1 ? " and later changes" : ""} (${summary})`;
    for (const thread of new Set(affected.map((change) => change.threadId).filter(Boolean))) {
      postNotice(thread, undoId, `The user undid ${what}. Read those files again before you rely on them.`);
    }
  }
  return { ...result, count: changes.length, workspace };
}

/** Drops a change, and frees what only it kept. It can then no longer be undone. */
export async function forget(id: string): Promise<UndoProblem | undefined> {
  const change = findChange(id.trim());
  if (!change || change.pending) return unknownId(id).problem;
  await forgetChange(change.seq);
  const { principal, workspace } = change;
  record({ thread: "", principal, kind: "undo", text: change.id, outcome: "forgotten", workspace });
  return undefined;
}
