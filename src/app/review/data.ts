// What the owner's views show, as plain data that survives JSON. Paths are absolute, and times are in milliseconds.
import type { ChangeVerb, Sample, UnsureReason } from "../../undo/history/change.ts";
import type { UndoProblem } from "../../undo/undo.ts";

export interface LiveCommand {
  /** The id of its timeline entry. */
  id: string;
  /** Absent in the main shell. */
  backgroundId?: string;
  text: string;
  startedAt: number;
}

export interface ThreadSummary {
  id: string;
  principal: string;
  /** What the chat client calls itself, if it said. */
  client?: string;
  mode: string;
  cwd: string;
  usedAt: number;
  /** It has shells that can be joined. */
  live: boolean;
  running: LiveCommand[];
  /** How many of its calls wait for a person. */
  held: number;
}

export interface ProjectSummary {
  workspace: string;
  usedAt: number;
  /** Most recently used first. */
  threads: ThreadSummary[];
}

/** What a timeline entry changed, in brief. */
export interface ChangeSummary {
  undoId: string;
  /** The first few paths, and how many there are. A folder's path ends in "/", and may stand for all that it holds. */
  groups: { verb: ChangeVerb; count: number; examples: string[]; hasMore: boolean }[];
  git?: string;
  unsure?: UnsureReason;
  /** Some of its paths lie outside the workspace. */
  outside?: boolean;
  undone?: "wholly" | "partly";
}

export interface TimelineEntry {
  id: string;
  at: number;
  /** A `hold` is a refusal that a person can lift, and an `approval` is a person's yes or no. */
  kind: "command" | "input" | "edit" | "undo" | "refusal" | "hold" | "approval" | "mode";
  threadId: string;
  principal: string;
  workspace: string;
  /** One short line: the start of the command, the edited files, or what was refused. */
  title: string;
  /** The start of how it ended, such as `exit 0`, `still running` or a refusal's cause. */
  outcome: string;
  exitCode?: number;
  /** The owner did this, and no chat. */
  byPerson?: boolean;
  approvalId?: string;
  /** Absent if nothing changed, or if the change is no longer kept. */
  change?: ChangeSummary;
}

export interface TimelinePage {
  /** Newest first. */
  entries: TimelineEntry[];
  /** Pass this as `before` for the next page. Absent on the last. */
  next?: string;
  /** How many entries match, on all pages. */
  total: number;
}

export interface EntryDetail extends TimelineEntry {
  /** The whole command, or what was refused, up to the log's limit. */
  text: string;
  /** The whole outcome. */
  outcome: string;
  /** A command's output as plain text. Long output has lost its middle. Absent if it is not kept. */
  output?: string;
  /** What undo does not cover of this change, as sentences. */
  caveats: string[];
}

export interface ChangedFile {
  /** A folder's path ends in "/". Only an empty folder is listed. */
  path: string;
  verb: ChangeVerb | "moved";
  /** Where a moved file was. */
  from?: string;
  /** Lines. Absent if the content cannot be compared, or if a long list has not counted it. */
  added?: number;
  removed?: number;
  /** Why it has no lines to show. */
  omitted?: "binary" | "too large" | "too many differences" | "not saved";
  /** What else changed, such as `mode 644 → 755`, `CRLF → LF` or `link to b.txt`. */
  notes: string[];
  /** A lock file or a generated file, which is folded until it is asked for. */
  generated?: boolean;
  outside?: boolean;
  /** A person or another chat may have made part of this. */
  unsure?: UnsureReason;
  /** In one entry's files: an undo has taken this one back. */
  undone?: boolean;
  /** The changes to it, with any undos, oldest first. */
  undoIds: string[];
}

export interface ChangedFiles {
  files: ChangedFile[];
  git: { undoId: string; text: string; unsure?: UnsureReason }[];
  /** How many changes this is the sum of. */
  changes: number;
  /** The oldest of those in the scope's own workspace. An undo of it with `later` takes those back. */
  firstUndoId?: string;
  /** How many more changes the log knows of, whose content is no longer kept. */
  dropped: number;
  /** Sentences that name what was changed where undo does not look, and so is not listed. */
  caveats: string[];
}

export interface DiffHunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** Each starts with " ", "-" or "+", or is `\ No newline at end of file`. None has a line end. */
  lines: string[];
}

export interface DiffSection {
  verb: ChangeVerb;
  hunks: DiffHunk[];
  unsure?: UnsureReason;
}

export interface FileComparison extends ChangedFile {
  /** Mostly one. There are more where someone else changed the same lines in between, or where a part is unsure. */
  sections: DiffSection[];
  /** How many lines of a very long diff were left out. */
  cutLines?: number;
  /** Some of its lines have a secret hidden. */
  hasSecrets?: boolean;
}

export interface UndoReport {
  /** It was done, or in a preview, it can be done. */
  ok: boolean;
  /** The result or the refusal, in sentences for a person. */
  message: string;
  /** The undo's own id, by which it can be undone in turn. Absent in a preview. */
  undoId?: string;
  /** How many changes it is about. */
  changes: number;
  /** What it does to each path. `merged` keeps later changes to other lines. */
  files: { path: string; action: "restore" | "revert" | "remove"; merged?: boolean }[];
  git?: string;
  /** The paths that may hold someone else's work, all of them. It touches them only if `paths` covers them. */
  unsure: string[];
  /** What it cannot restore, as sentences. */
  caveats: string[];
  problem?: UndoProblem["kind"];
  /** For a conflict: the paths, and the changes to undo first, newest first. */
  conflicts?: Sample;
  laterIds?: string[];
}

export interface WaitingCall {
  id: string;
  threadId: string;
  principal: string;
  workspace: string;
  /** Completes "Allow Belay to …". */
  action: string;
  /** The exact command, text or paths. Characters that could hide a part of it are spelled out. */
  subject: string;
  reasons: string[];
  heldAt: number;
  expiresAt: number;
}

/** Which entries or changes are meant. The conditions add up. */
export interface ReviewScope {
  /** Work in a workspace at or inside this folder, and changes to its files from any other. */
  folder?: string;
  threadId?: string;
  /** From this time on. */
  since?: number;
  /** From this change on, including it. */
  sinceId?: string;
}

/** One change as it was made, or the net change of a scope. `path` narrows it to a file or a folder. */
export type FileScope = ReviewScope & { undoId?: string; path?: string };

/** Every question that a view can ask, with its argument and its answer. */
export interface ReviewCalls {
  /** Differs from the last answer whenever the timeline or the held calls may have changed. It costs a few `stat`s. */
  version: [Record<string, never>, string];
  /** Most recently used first. It asks each live guardian what runs. */
  projects: [Record<string, never>, ProjectSummary[]];
  timeline: [
    ReviewScope & { before?: string; limit?: number; kinds?: TimelineEntry["kind"][]; changesOnly?: boolean },
    TimelinePage,
  ];
  /** `id` is an entry's id or an undo id. */
  entry: [{ id: string }, EntryDetail];
  files: [FileScope, ChangedFiles];
  /** `path` is that of one of the same scope's `files`. */
  diff: [FileScope & { path: string }, FileComparison];
  /**
   * `paths` are absolute. "." is all, even what is unsure, and a leading "!" leaves a path out. With `threadOnly`, and
   * always in a card, `later` passes over other threads' changes.
   */
  undo: [{ undoId: string; later?: boolean; threadOnly?: boolean; paths?: string[]; preview?: boolean }, UndoReport];
  /** Oldest first. */
  held: [Record<string, never>, WaitingCall[]];
  answer: [{ id: string; choice: "once" | "thread" | "deny" }, WaitingCall];
}

export type ReviewCall = keyof ReviewCalls;
export type ReviewArgument<Name extends ReviewCall> = ReviewCalls[Name][0];
export type ReviewAnswer<Name extends ReviewCall> = ReviewCalls[Name][1];

/** What a card finds in the `_meta` of Review's result, under `CARD_META`. It never reaches the model. */
export interface CardTicket {
  /** Passed back as `key` with each of the card's calls. */
  key: string;
  threadId: string;
  workspace: string;
  /** What the model asked to review. */
  scope: FileScope;
}

export const CARD_META = "belay/card";
export const CARD_TOOL = "ReviewCard";
