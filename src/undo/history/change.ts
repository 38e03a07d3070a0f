// What an edit, a command or an undo did to files, as plain data. These shapes are stored as JSON.
import { commonFolder } from "../../workspace/paths.ts";

export interface Author {
  principal: string;
  threadId: string;
  workspace: string;
}

/** What is at a path. An absent path is `undefined`. */
export interface PathEntry {
  kind: "file" | "link" | "folder" | "skipped";
  /** A file's hash or file-store key, a link's target, or the reason why the path is skipped. */
  data: string;
  /** Absent where the system is left to choose. */
  mode?: number;
  /** `uid:gid`. It is restored where the system allows, so it is never compared. */
  owner?: string;
  /** The extended attributes, encoded by `readAttributes`. Empty if there are none, and absent if unknown. */
  attributes?: string;
  /** Only for a file with several hard links, so that its names can be linked again. */
  inode?: string;
  size?: number;
}

/** How one path changed. */
export interface PathStep {
  path: string;
  before?: PathEntry;
  after?: PathEntry;
  /** The source or the destination, if this is one end of a move. */
  otherEnd?: string;
  /** `after` is a different inode than `before`, so an undo must not write through its hard links. */
  replaced?: boolean;
  /** `after` was moved here from a place that undo does not cover, so it is the only known copy. */
  movedIn?: boolean;
  /** `after` is the file that was at this other path of the same change, though it may have been edited too. */
  movedFrom?: string;
  /** The file was overwritten rather than renamed over, so a kill can leave a mix of both contents. */
  inPlace?: boolean;
  /** `before` may be older than what the command found. */
  stale?: boolean;
  /** A path that did not change, and was a hard link to `before`. */
  linkedTo?: string;
  /** The other files of this path's database that did not change, as they were then. */
  companions?: Record<string, PathEntry>;
  /** The path lies in a git folder. Such steps are stored only while an undo is being written. */
  inGit?: boolean;
}

/** Why a person or another chat may have made part of a command's change. */
export type UnsureReason = "background" | "slow" | "unseen" | "overlap";

/** The first few of a list that may be very long. */
export interface Sample<Item = string> {
  first: Item[];
  count: number;
}

export type ChangeVerb = "deleted" | "modified" | "created";

export interface UncoveredPath {
  /** A folder's ends in "/". */
  path: string;
  verb: ChangeVerb;
  movedTo?: string;
  reason: string;
}

/** Something that a person should know about a command's undo. */
export type Caveat =
  /** An undo leaves these as they are. */
  | { kind: "uncovered"; paths: Sample<UncoveredPath> }
  /** No usable copy of these is kept, so an undo that includes them is refused. */
  | { kind: "lost"; paths: Sample }
  | { kind: "moved in"; paths: Sample }
  /** Another change came between two of the command's writes to these. Only the last write can be taken back. */
  | { kind: "interrupted"; paths: Sample }
  /** What changed after a later command began is counted as that command's. */
  | { kind: "later command" }
  /** Part or all of a folder was not saved when the command began. */
  | { kind: "incomplete"; folder: string; reason: string }
  | { kind: "keeps"; bytes: number }
  | { kind: "no watches" }
  /** Ready words, as the first release stored them. */
  | { kind: "text"; text: string };

/** The steps of a change that share a verb. */
export interface StepGroup {
  verb: ChangeVerb;
  count: number;
  /** A folder's path ends in "/", and may stand for all that it holds. */
  examples: string[];
  hasMore: boolean;
  /** The folder inside the workspace that holds them all, if they are modified files and too many to name. */
  within?: string;
}

export const sampleOf = <Item>(items: Item[], length = 20): Sample<Item> => ({
  first: items.slice(0, length),
  count: items.length,
});

/** Extended attributes are left out, since the system changes some of them when a file is merely opened. */
export function same(a: PathEntry | undefined, b: PathEntry | undefined): boolean {
  if (!a || !b) return a === b;
  return a.kind === b.kind && a.data === b.data && (a.mode ?? b.mode) === (b.mode ?? a.mode);
}

export const sameAttributes = (a: PathEntry | undefined, b: PathEntry | undefined): boolean =>
  (a?.attributes ?? b?.attributes) === (b?.attributes ?? a?.attributes);

export const identical = (a: PathEntry | undefined, b: PathEntry | undefined): boolean =>
  same(a, b) && sameAttributes(a, b);

/** Joins two consecutive steps on one path. */
export function chain(first: PathStep, second: PathStep): PathStep {
  const { path, before, stale, linkedTo } = first;
  const replaced = first.replaced || second.replaced || !second.before || undefined;
  const movedIn = second.after && (first.movedIn || second.movedIn);
  const movedFrom = second.after && (second.movedFrom ?? first.movedFrom);
  const companions = (first.companions || second.companions) && { ...first.companions, ...second.companions };
  return { path, before, after: second.after, replaced, movedIn, movedFrom, stale, linkedTo, companions };
}

export const isFolder = (entry: PathEntry | undefined): boolean => entry?.kind === "folder";
export const contentOf = (entry: PathEntry | undefined): string | undefined =>
  entry?.kind === "file" ? entry.data : undefined;
export const verbOf = ({ before, after }: PathStep): ChangeVerb =>
  !after ? "deleted" : before ? "modified" : "created";

/** A folder sorts before what it holds. */
export const byPath = (a: PathStep, b: PathStep): number => (a.path < b.path ? -1 : 1);

const EXAMPLES = 4;
const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/"));

export const markedPath = ({ path, before, after }: PathStep): string => path + (isFolder(after ?? before) ? "/" : "");

/** Leaves out the folders that only came or went with what they hold. */
export function notableSteps(steps: PathStep[]): PathStep[] {
  const parents = new Set(steps.map(({ path }) => parentOf(path)));
  return steps.filter(({ path, before, after }) => (before && after) || !parents.has(path));
}

/** Counts the steps, deletions first. Where there are many, a folder that came or went whole is the example. */
export function summarize(steps: PathStep[], workspace: string): StepGroup[] {
  const groups = Map.groupBy(notableSteps(steps), verbOf);
  return (["deleted", "modified", "created"] as const).flatMap((verb) => {
    const group = groups.get(verb) ?? [];
    let named = group;
    if (group.length > EXAMPLES && verb !== "modified") {
      const all = steps.filter((step) => verbOf(step) === verb && step.path !== workspace);
      const paths = new Set(all.map(({ path }) => path));
      named = all.filter(({ path }) => !paths.has(parentOf(path)));
    }
    const examples = named.slice(0, EXAMPLES).map(markedPath);
    const hasMore = named.length > EXAMPLES;
    const folder = hasMore && verb === "modified" ? commonFolder(group.map(({ path }) => path)) : "";
    const within = folder.startsWith(`${workspace}/`) ? { within: `${folder}/` } : {};
    return group.length ? { verb, count: group.length, examples, hasMore, ...within } : [];
  });
}
