// Turns what a command has claimed in each of its snapshots into one stored change, with what its undo cannot put right.
import { dirname } from "node:path";
import { forEachYielding } from "../../runtime/yielding.ts";
import { isInside } from "../../workspace/paths.ts";
import { isFileKey, ownBytes } from "../file-store.ts";
import { describeGit, type GitChange, gitChangesOf, gitKeys, traceGitMoves } from "../git/changes.ts";
import {
  byPath,
  type Caveat,
  contentOf,
  isFolder,
  markedPath,
  type PathEntry,
  type PathStep,
  type StepGroup,
  sampleOf,
  type UncoveredPath,
  type UnsureReason,
  verbOf,
} from "../history/change.ts";
import { databaseFinder, filesOfDatabase } from "../history/databases.ts";
import { addChange, type ChangeHeading, contentsNeeded } from "../history/history.ts";
import { execute, hasContent, transact } from "../history/store.ts";
import { isListable, SPECIAL_FILE } from "../inspect.ts";
import { foldersAbove } from "../names.ts";
import { markCopiesOfRemovedFiles } from "../snapshot/moves.ts";
import { checkSnapshot, entryOf, markUsed, namesOfInodes, retain, rowAt, SKIPPED } from "../snapshot/snapshot.ts";
import { markCopiesOfLooseFiles } from "../snapshot/sources.ts";
import type { FolderTracker } from "../snapshot/tracker.ts";
import { type CommandRecord, type RunningCommand, removeRunning, savePosition } from "./running.ts";

/** What a command changed, as plain JSON. */
export interface RecordedChanges {
  /** Paths are best shown relative to this. */
  workspace: string;
  undoId?: string;
  summary: StepGroup[];
  /** What happened to git, in a few words. */
  git?: string;
  unsure?: UnsureReason;
  caveats: Caveat[];
  /** The command's thread, if the change had been recorded before it was asked for. */
  recoveredFor?: string;
}

/** A command that has ended, in one of its trackers. */
export interface EndedCommand {
  tracker: FolderTracker;
  command: RunningCommand;
}

const MENTIONED_BYTES = 2 ** 30;

export function changesOf({ id, workspace, summary, git, unsure, caveats = [] }: ChangeHeading): RecordedChanges {
  return { workspace, undoId: id, summary, git: git?.length ? describeGit(git) : undefined, unsure, caveats };
}

/** Whether a person's files were at the path without having been saved. */
function wasUnsaved({ before, after, otherEnd }: PathStep): boolean {
  if (before?.kind !== "skipped" || before.data === SKIPPED.regenerable || before.data === SPECIAL_FILE) return false;
  return before.data === SKIPPED.notYetSaved || before.data === SKIPPED.tooMany || (!after && !otherEnd);
}

/** The steps whose `before` cannot be brought back. A file that was only moved can be moved back. */
export function lostSteps<Step extends PathStep>(steps: Step[]): Step[] {
  const present = new Set(steps.map(({ after }) => contentOf(after)));
  return steps.filter((step) => {
    const content = contentOf(step.before);
    return content ? step.stale || !(present.has(content) || hasContent(content)) : step.before?.kind === "skipped";
  });
}

/** Separates the steps that an undo must deal with from those on paths that it leaves alone. */
function splitCovered(steps: Map<string, PathStep>): { covered: PathStep[]; uncovered: PathStep[] } {
  const isSkipped = (step: PathStep): boolean =>
    step.after?.kind === "skipped" || (step.before?.kind === "skipped" && !wasUnsaved(step));
  const uncovered = new Set([...steps.values()].filter(isSkipped));
  const staying = new Set<PathStep>();
  const blocked = new Set<string>();
  for (const { path, after } of [...uncovered]) {
    if (!after) continue;
    if (!isFolder(after)) blocked.add(path);
    // An undo leaves this path, so it must leave the folders above it, and cannot restore a file that one of them
    // replaced.
    for (const folder of foldersAbove(path)) {
      const step = steps.get(folder);
      if (step && !isFolder(step.before)) (step.before ? uncovered : staying).add(step);
    }
  }
  const isCovered = (step: PathStep): boolean =>
    !uncovered.has(step) &&
    !staying.has(step) &&
    !(blocked.size && foldersAbove(step.path).some((folder) => blocked.has(folder)));
  return { covered: [...steps.values()].filter(isCovered).sort(byPath), uncovered: [...uncovered] };
}

/** Losses come first. A new regenerable folder is not mentioned, and a move is listed once. */
function uncoveredPaths(uncovered: PathStep[]): UncoveredPath[] {
  const rank = ({ before, after }: PathStep): number => (!after ? 0 : before ? 1 : 2);
  return uncovered
    .filter(({ before, after, otherEnd }) => before || !(otherEnd || after?.data === SKIPPED.regenerable))
    .sort((a, b) => rank(a) - rank(b) || byPath(a, b))
    .map((step) => {
      const reason = [step.after, step.before].find((entry) => entry?.kind === "skipped")?.data;
      const path = reason === SKIPPED.regenerable ? `${step.path}/` : markedPath(step);
      return { path, verb: verbOf(step), movedTo: step.otherEnd, reason: reason ?? "now holds such a path" };
    });
}

/** A temporary snapshot was taken because the folder's own had a gap there, so its steps replace the folder's. */
function combinedSteps(ended: EndedCommand[]): Map<string, PathStep> {
  const steps = new Map<string, PathStep>();
  const isTemporary = ({ tracker }: EndedCommand): boolean => tracker.snapshot.temporary;
  const roots = new Set(ended.filter(isTemporary).map(({ tracker }) => tracker.snapshot.root));
  const isReplaced = (path: string): boolean => roots.has(path) || foldersAbove(path).some((up) => roots.has(up));
  for (const one of ended) {
    const stale = new Set(one.command.stalePaths);
    for (const [path, step] of one.command.claim.steps) {
      if (!roots.size || isTemporary(one) || !isReplaced(path)) steps.set(path, step);
      if (stale.has(path)) step.stale = true;
    }
  }
  const { command } = ended[0] as EndedCommand;
  markCopiesOfRemovedFiles(command, [...steps.values()]);
  if (command.looseFiles && steps.size) markCopiesOfLooseFiles(command.looseFiles, [...steps.values()]);
  // A file that came from one of the command's other folders is not the only copy. A key starts with size and time.
  const likeness = (entry: PathEntry | undefined): string | undefined =>
    contentOf(entry)?.replace(/^(@\d+_\d+)_.*/, "$1");
  const sources = new Set(steps.values().map(({ before }) => likeness(before)));
  for (const step of steps.values()) if (step.movedIn && sources.has(likeness(step.after))) step.movedIn = undefined;
  return steps;
}

/** Notes the unchanged paths that belong with a step: its file's other hard links, and the rest of its database. */
async function noteRelatives(covered: PathStep[], trackers: FolderTracker[]): Promise<void> {
  const changed = new Set(covered.map(({ path }) => path));
  const rowOf = (path: string) => trackers.map(({ snapshot }) => rowAt(snapshot, path)).find(Boolean);
  const unlinked = covered.filter(
    ({ before, after, replaced }) => before?.inode && (replaced || after?.kind !== "file"),
  );
  const inodes = new Set(unlinked.map(({ before }) => before?.inode as string));
  const names = inodes.size ? trackers.flatMap(({ snapshot }) => namesOfInodes(snapshot, inodes)) : [];
  const survivors = new Map(
    names.filter((path) => !changed.has(path)).map((path) => [entryOf(rowOf(path))?.data, path]),
  );
  for (const step of unlinked) step.linkedTo = survivors.get(step.before?.data);

  const databaseOf = databaseFinder(changed);
  const seen = new Set<string | undefined>([undefined]);
  await forEachYielding(covered, (step) => {
    const database = isFolder(step.before ?? step.after) ? undefined : databaseOf(step.path);
    if (seen.has(database)) return;
    seen.add(database);
    const others = filesOfDatabase(database as string).filter((path) => !changed.has(path));
    const entries = others.map((path) => [path, entryOf(rowOf(path))] as const).filter(([, entry]) => entry);
    if (entries.length) step.companions = Object.fromEntries(entries) as PathStep["companions"];
  });
}

/** The size of what the command removed or overwrote, and only undo now has. */
async function keptBytes(steps: PathStep[], git: GitChange[]): Promise<number> {
  const sizes = new Map(steps.map(({ before }) => [contentOf(before), before?.size ?? 0]));
  for (const { after } of steps) sizes.delete(contentOf(after));
  const removedRoots = git.filter(({ after }) => !after).map(({ before }) => before);
  const gitBytes = removedRoots.length ? await ownBytes(await gitKeys(removedRoots)) : 0;
  const isKept = (content: string | undefined): boolean =>
    Boolean(content && (!isFileKey(content) || hasContent(content)));
  return [...sizes].reduce((sum, [content, size]) => sum + (isKept(content) ? size : 0), gitBytes);
}

/** One git folder may have been captured by several of the command's trackers. The first one's spans count. */
function gitSpansOf(ended: EndedCommand[]): RunningCommand["claim"]["gitSpans"] {
  const spans: RunningCommand["claim"]["gitSpans"] = [];
  for (const { command } of ended) {
    const known = spans.map(({ gitDir }) => gitDir);
    spans.push(...command.claim.gitSpans.filter(({ gitDir }) => !known.some((other) => isInside(gitDir, other))));
  }
  return spans;
}

/** Call this in a transaction, once `commandId` has left the trackers' lists of running commands. */
export function releaseCommand(commandId: string, trackers: FolderTracker[], hadClaims: boolean): void {
  removeRunning(commandId);
  for (const { snapshot, running, position } of trackers) {
    checkSnapshot(snapshot);
    if (running.length) savePosition(snapshot, position);
    execute("DELETE FROM differences WHERE snapshot = ?", snapshot.id);
    if (!hadClaims) continue;
    markUsed(snapshot);
    execute("DELETE FROM retained WHERE snapshot = ?", snapshot.id);
    for (const { claim } of running) {
      for (const hash of contentsNeeded(claim.steps.values(), claim.gitSpans)) retain(snapshot, hash);
    }
  }
}

/** Only the small files of a program's folder are kept, so the reply must not suggest that undo restores all of it. */
function restOfWiped(settings: PathStep[]): UncoveredPath[] {
  const paths = new Set(settings.map(({ path }) => path));
  const tops = settings.filter(({ path }) => !paths.has(dirname(path)));
  const folders = new Set(tops.map(({ path, before }) => (isFolder(before) ? path : dirname(path))));
  return [...folders].map((folder) => ({
    path: `${folder}/`,
    verb: "deleted",
    reason: "only its small files are kept",
  }));
}

/** Stores the change, if there is one. `wiped` are the removals of kept settings. `ended` has at least one item. */
export async function recordOutcome(
  ended: EndedCommand[],
  unsure: UnsureReason | undefined,
  wiped: PathStep[],
): Promise<RecordedChanges> {
  const { command } = ended[0] as EndedCommand;
  const { gaps, commandId, principal, threadId, workspace, title, startedAt, clockLagMs } = command;
  const trackers = ended.map(({ tracker }) => tracker);
  const [steps, spans] = [combinedSteps(ended), gitSpansOf(ended)];
  const settings = wiped.filter(({ path }) => !steps.has(path));
  for (const step of settings) steps.set(step.path, step);
  const caveats: Caveat[] = ended.some(({ command }) => command.claim.yielded) ? [{ kind: "later command" }] : [];
  if (!steps.size && !spans.length) {
    if (!ended[0]?.command.isUnstored) await transact(() => releaseCommand(commandId, trackers, false));
    return { workspace, summary: [], caveats };
  }
  const roots = trackers.map(({ snapshot }) => snapshot.root);
  const git = await gitChangesOf(spans, { workspace, startedAt, clockLagMs, unsure: Boolean(unsure), covered: roots });
  const { covered, uncovered } = splitCovered(steps);
  await traceGitMoves(git, covered);
  await noteRelatives(covered, trackers);
  const lost = lostSteps(covered);
  const isInterrupted = ({ path }: PathStep): boolean =>
    ended.some(({ command }) => command.claim.interrupted.has(path));
  const lists = [
    ["lost", lost],
    ["moved in", covered.filter(({ movedIn }) => movedIn)],
    ["interrupted", covered.filter(isInterrupted)],
  ] as const;
  for (const [kind, list] of lists)
    if (list.length) caveats.push({ kind, paths: sampleOf(list.map(({ path }) => path)) });
  // Such a folder gets its mode back, but nothing shows what else the command did in it.
  const closed = covered.filter(({ path, before, after }) => isFolder(before) && isFolder(after) && !isListable(path));
  const unseen = closed.map(({ path }) => ({ path: `${path}/*`, verb: "modified" as const, reason: SKIPPED.closed }));
  const leftOut = [...uncoveredPaths(uncovered), ...unseen, ...restOfWiped(settings)];
  if (leftOut.length) caveats.unshift({ kind: "uncovered", paths: sampleOf(leftOut) });
  const bytes = await keptBytes(covered, git);
  if (bytes > MENTIONED_BYTES) caveats.push({ kind: "keeps", bytes });

  return transact(() => {
    releaseCommand(commandId, trackers, true);
    if (!covered.length && !git.length) return { workspace, summary: [], caveats };
    const snapshots = trackers.map(({ snapshot }) => snapshot.id);
    const details = { git: git.length ? git : undefined, unsure, caveats: [...caveats, ...gaps], snapshots };
    const draft = { principal, threadId, workspace, title, startedAt, commandId, steps: covered, ...details };
    return changesOf(addChange({ ...draft, kind: "command" }, false));
  });
}

/** Stores the change of a command that had no snapshot, as in a workspace that is the home folder. */
export function recordRemovals(command: CommandRecord, steps: PathStep[]): Promise<RecordedChanges> {
  const { commandId, principal, threadId, workspace, title } = command;
  const draft = {
    principal,
    threadId,
    workspace,
    title,
    startedAt: Date.now(),
    commandId,
    steps: steps.toSorted(byPath),
  };
  const caveats: Caveat[] = [{ kind: "uncovered", paths: sampleOf(restOfWiped(steps)) }];
  return transact(() => changesOf(addChange({ ...draft, kind: "command", caveats }, false)));
}
