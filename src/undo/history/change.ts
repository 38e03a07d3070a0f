// What an edit, a command or an undo did to files, as plain data. These shapes are stored as JSON.

export interface Author {
  principal: string;
  threadId: string;
  workspace: string;
}

/** What is at a path. Nothing at all is `undefined`. */
export interface Entry {
  kind: "file" | "link" | "folder" | "skipped";
  /** A file's hash, a link's target, or why the path is skipped. */
  data: string;
  /** Absent where the system is left to choose. */
  mode?: number;
  /** `uid:gid`. It is restored where the system allows, so it is never compared. */
  owner?: string;
}

export interface Step {
  path: string;
  before?: Entry;
  after?: Entry;
  /** The other end of a move. */
  twin?: string;
  /** `after` is another file than `before`, so the names that share it must not be written through. */
  replaced?: boolean;
  /** `after` came from a place that is not covered, so no other copy of it is known. */
  movedIn?: boolean;
  /** Overwritten, not swapped, so a kill can leave a mix of both contents. */
  inPlace?: boolean;
}

export interface Change extends Author {
  id: string;
  kind: "edit" | "command" | "undo";
  /** The command, or what was undone. */
  title: string;
  /** What undoing it leaves as it is. */
  caveat?: string;
  startedAt: number;
  steps: Step[];
}

export function same(a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b) return a === b;
  return a.kind === b.kind && a.data === b.data && (a.mode ?? b.mode) === (b.mode ?? a.mode);
}

/** Two steps on one path as one. */
export function chain(first: Step, second: Step): Step {
  const replaced = first.replaced || second.replaced || !second.before || undefined;
  const movedIn = second.after && (first.movedIn || second.movedIn);
  return { path: first.path, before: first.before, after: second.after, replaced, movedIn };
}

export const isFolder = (entry: Entry | undefined): boolean => entry?.kind === "folder";

/** A folder sorts before what it holds. */
export const byPath = (a: Step, b: Step): number => (a.path < b.path ? -1 : 1);
