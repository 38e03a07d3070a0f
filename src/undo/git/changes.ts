// What a command did to git, as data to store with its change. Reading, fetching and packing count as no change.
import { isInside } from "../../workspace/paths.ts";
import { CLOCK_TICK_MS, statsOf } from "../../workspace/plain-file.ts";
import type { PathStep } from "../history/change.ts";
import { hashOf } from "../history/store.ts";
import {
  compareParts,
  dropsStashes,
  type GitParts,
  type GitScope,
  type PartChange,
  partsOf,
  workTreeOf,
} from "./meaning.ts";
import { isConnected, lostObjects } from "./objects.ts";
import { type LostRecords, lostRecords } from "./records.ts";
import {
  fromGitName,
  type GitFiles,
  gitText,
  latin1Bytes,
  lostObjectFile,
  parentOf,
  readTree,
  sameFile,
  toGitName,
} from "./tree.ts";
import { describeParts, describeRecords, whereIs } from "./wording.ts";

export { gitKeys } from "./tree.ts";

/** Two roots of one git folder. One is absent where the folder was not there. */
export interface GitSpan {
  gitDir: string;
  before?: string;
  after?: string;
}

/** This shape is stored as JSON. */
export interface GitChange extends GitSpan, GitScope {
  /** The first few phrases that say what changed. */
  summary: string[];
  /** How many more there were. */
  omitted?: number;
  /** The prefixes of the parts in which others may have worked meanwhile. What was done there is left out. */
  foreign?: string[];
  /** The prefixes of the repositories that lost objects which they need. */
  damaged?: string[];
  /** The folder is older than the command, and came from a place that no undo restores. */
  movedIn?: boolean;
  /** A new stash may hold changes to files that the undo does not restore, so it stays. */
  keepsStashes?: boolean;
  /** A stash went, and its changes may now be only in the working files. */
  dropsStashes?: boolean;
  /** The undo takes back the working files but not git, so it brings back only the dropped stashes. */
  onlyStashes?: boolean;
  lost?: LostRecords[];
  /** The records that this change, an undo, brought back. */
  restored?: LostRecords[];
}

const PHRASES = 6;

export function summarized(phrases: string[]): Pick<GitChange, "summary" | "omitted"> {
  return { summary: phrases.slice(0, PHRASES), omitted: Math.max(phrases.length - PHRASES, 0) || undefined };
}

export function describeGit(changes: GitChange[]): string {
  const { summary, omitted = 0 } = summarized(changes.flatMap((change) => change.summary));
  const more = changes.reduce((count, change) => count + (change.omitted ?? 0), omitted);
  return [...summary, ...(more ? [`and ${more} more`] : [])].join("; ");
}

/** Spans that follow each other without a gap become one. */
function joined(spans: GitSpan[]): GitSpan[] {
  const whole: GitSpan[] = [];
  for (const { gitDir, before, after } of spans) {
    const last = whole.findLast((span) => span.gitDir === gitDir);
    if (last && last.after === before) last.after = after;
    else whole.push({ gitDir, before, after });
  }
  return whole.filter(({ before, after }) => before !== after);
}

/** A gc also deletes objects, but only those that nothing leads to. */
async function damagedRepositories(
  span: GitSpan,
  parts: GitParts,
  changes: PartChange[],
  workspace: string,
): Promise<string[]> {
  const [before, after] = [await readTree(span.before, true), await readTree(span.after, true)];
  const damaged: string[] = [];
  for (const { prefix, main, hashBytes } of parts.values()) {
    if (main || changes.some((change) => change.prefix === prefix && change.whole)) continue;
    const { paths, corrupt } = await lostObjects(before, after, prefix, hashBytes);
    if (!paths.length) continue;
    // `git lfs prune` leaves the folders, and git cannot be asked about a repository with no `objects`.
    const hasLostFolder = (path: string): boolean => path.startsWith(`${prefix}lfs/`) && !after.has(parentOf(path));
    const emptied = !after.has(`${prefix}objects`) || paths.some(hasLostFolder);
    const folder = `${span.gitDir}/${fromGitName(prefix)}`;
    const everything = ["--objects", "--all", "--indexed-objects"];
    if (corrupt || emptied || !(await isConnected(folder, workspace, everything))) damaged.push(prefix);
  }
  return damaged;
}

/** A rename keeps the times of the files, which a new repository does not share with any other. */
async function isRenamed(files: GitFiles, spans: GitSpan[]): Promise<boolean> {
  for (const { before, after } of spans) {
    const source = await readTree(after ? undefined : before, false);
    const isKept = (name: string): boolean =>
      files.has(name) &&
      sameFile(source.get(name), files.get(name)) &&
      source.get(name)?.mtime === files.get(name)?.mtime;
    if (["HEAD", "config", "description"].some(isKept)) return true;
  }
  return false;
}

interface CommandFacts {
  workspace: string;
  startedAt: number;
  clockLagMs?: number;
  /** Others may have worked meanwhile, as in other worktrees of the same repository. */
  unsure: boolean;
  /** The folders whose files were covered, beside the workspace. */
  covered?: string[];
}

/** The parts whose working files lie outside all of `folders`. None, unless those of another part lie inside. */
function foreignParts(parts: GitParts, gitDir: string, folders: string[]): string[] {
  const { own, foreign = [] } = Object.groupBy(parts.values(), (part) => {
    const top = workTreeOf(part, gitDir);
    if (!top) return "unknown";
    return folders.some((folder) => isInside(top, folder) || isInside(folder, top)) ? "own" : "foreign";
  });
  return own ? foreign.map(({ prefix }) => prefix) : [];
}

/** Whether the workspace lies inside a work tree that is not covered as a whole. */
function isPartOfWorkTree(parts: GitParts, { gitDir, workspace }: GitScope, covered: string[]): boolean {
  const around = [...parts.values()]
    .flatMap((part) => workTreeOf(part, gitDir) ?? [])
    .filter((top) => isInside(workspace, top));
  return around.length > 0 && !around.some((top) => [workspace, ...covered].some((folder) => isInside(top, folder)));
}

/** `spans` come oldest first. Call this when the command has just ended. */
export async function gitChangesOf(
  spans: GitSpan[],
  { workspace, startedAt, clockLagMs = CLOCK_TICK_MS, unsure, covered = [] }: CommandFacts,
): Promise<GitChange[]> {
  const changes: GitChange[] = [];
  const whole = joined(spans);
  for (const span of whole) {
    const scope = { gitDir: span.gitDir, workspace };
    const [before, after] = [await readTree(span.before, false), await readTree(span.after, false)];
    const parts = partsOf(after);
    const foreign = unsure ? foreignParts(parts, span.gitDir, [workspace, ...covered]) : undefined;
    const oldParts = partsOf(before);
    const changed = compareParts(oldParts, parts, foreign);
    const lost = lostRecords(oldParts, parts).filter(
      ({ prefix }) => !changed.some((part) => part.prefix === prefix && part.whole),
    );
    const damaged =
      span.after && lostObjectFile(before, after) ? await damagedRepositories(span, parts, changed, workspace) : [];
    const phrases = [
      ...damaged.map((prefix) => `objects deleted or damaged${whereIs(parts.get(prefix), scope)}`),
      ...describeParts(changed, scope, "command"),
      ...describeRecords(lost, parts, scope, "deleted"),
    ];
    if (!phrases.length) continue;
    const bornAt = (!span.before && statsOf(span.gitDir)?.birthtimeMs) || startedAt;
    const movedIn = (bornAt < startedAt - clockLagMs && !(await isRenamed(after, whole))) || undefined;
    const keepsStashes = isPartOfWorkTree(parts, scope, covered) || undefined;
    changes.push({
      ...span,
      ...scope,
      ...summarized(phrases),
      damaged: damaged.length ? damaged : undefined,
      movedIn,
      keepsStashes,
      dropsStashes: changed.some(dropsStashes) || undefined,
      lost: lost.length ? lost : undefined,
      foreign,
    });
  }
  return changes;
}

/**
 * After `mv .git .git.bak`, or the reverse, one end is covered as a git folder and the other as ordinary files. Each
 * seems to have come from elsewhere. This clears that mark where the other end shows that the undo brings it back.
 */
export async function traceGitMoves(changes: GitChange[], steps: PathStep[]): Promise<void> {
  const heads = steps.filter(({ path }) => path.endsWith("/HEAD"));
  for (const change of heads.length ? changes : []) {
    if (change.after && !change.movedIn) continue;
    const files = await readTree(change.after ?? change.before, true);
    const [head, config] = ["HEAD", "config"].map((name) => hashOf(latin1Bytes(gitText(files.get(name)))));
    const ownSide = (step: PathStep | undefined): string | undefined =>
      (change.after ? step?.before : step?.after)?.data;
    for (const step of heads.filter((one) => ownSide(one) === head)) {
      const folder = step.path.slice(0, -"HEAD".length);
      const inside = steps.filter(({ path }) => `${path}/`.startsWith(folder));
      if (ownSide(inside.find(({ path }) => path === `${folder}config`)) !== config) continue;
      change.movedIn = undefined;
      for (const one of inside) if (files.has(toGitName(one.path.slice(folder.length)))) one.movedIn = undefined;
    }
  }
}
