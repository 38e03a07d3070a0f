// A draft holds, in memory, the state of every file that a batch of edits has touched so far. When the whole batch is
// planned, `editsOf` turns the draft into writes, moves and deletes for the journal.
import { closeSync, lstatSync, readFileSync, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { Refusal } from "../../runtime/refusal.ts";
import type { FileEdit } from "../../undo/history/edit.ts";
import { listedName } from "../../workspace/letter-case.ts";
import { openFile, unreachable } from "../../workspace/open-file.ts";
import { displayPath } from "../../workspace/paths.ts";
import { MAX_EDIT_BYTES } from "../read/text-file.ts";
import { findRecord, type ReadRecord } from "../read-records.ts";
import { overEditLimit } from "./text-edit.ts";

export interface DraftFile {
  /** Where it is on disk, unless the batch made it. */
  origin?: { path: string; stats: Stats; bytes?: Buffer; record?: ReadRecord };
  /** The new content, if the batch has changed it. */
  bytes?: Buffer;
  /** The decoded text before the batch's first edit of the file, and after its last. */
  texts?: { before: string; after: string };
  record?: ReadRecord;
}

export interface BatchDraft {
  threadId: string;
  cwd: string;
  workspace: string;
  /** For each path that the batch has looked at: what is on disk, and what is to be there. */
  paths: Map<string, { was?: DraftFile; now?: DraftFile }>;
}

function onDisk({ threadId, cwd }: BatchDraft, path: string): DraftFile | undefined {
  let stats: Stats | undefined;
  try {
    stats = lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    throw unreachable(error, path, cwd);
  }
  const record = stats && findRecord(threadId, path);
  return stats && { origin: { path, stats, record }, record };
}

export function pathState(draft: BatchDraft, path: string): { was?: DraftFile; now?: DraftFile } {
  const known = draft.paths.get(path);
  if (known) return known;
  const file = onDisk(draft, path);
  const state = { was: file, now: file };
  draft.paths.set(path, state);
  return state;
}

/**
 * On a disk that ignores case, the file that an entry removes still answers to every other spelling of its name. This
 * marks `path` as free if it is such a spelling, and returns whether it is.
 */
export function claimOtherSpelling(draft: BatchDraft, path: string): boolean {
  const listed = join(dirname(path), listedName(path));
  const state = listed === path ? undefined : draft.paths.get(listed);
  if (!state || state.now) return false;
  if (!draft.paths.has(path)) draft.paths.set(path, {});
  return true;
}

export const isLink = (file: DraftFile | undefined): boolean => file?.origin?.stats.isSymbolicLink() ?? false;

function originalBytes({ origin }: DraftFile, cwd: string): Buffer | undefined {
  if (!origin || origin.bytes) return origin?.bytes;
  const { fd, stats } = openFile(origin.path, cwd);
  try {
    if (stats.size > MAX_EDIT_BYTES) throw overEditLimit("It is");
    origin.bytes = readFileSync(fd);
    return origin.bytes;
  } finally {
    closeSync(fd);
  }
}

export const bytesOf = (file: DraftFile, cwd: string): Buffer =>
  file.bytes ?? originalBytes(file, cwd) ?? Buffer.alloc(0);

/** Edits through two hard links to one file would be planned separately, and the second would overwrite the first. */
export function refuseSecondHardLink(draft: BatchDraft, { origin }: DraftFile): void {
  if (!origin || origin.stats.nlink < 2) return;
  for (const [path, { now }] of draft.paths) {
    const other = now?.bytes && now.origin !== origin ? now.origin?.stats : undefined;
    if (other?.ino === origin.stats.ino && other.dev === origin.stats.dev) {
      throw new Refusal(
        `It is a hard link to ${displayPath(path, draft.cwd)}, which this call edits too. Use one name for both entries.`,
      );
    }
  }
}

/** The journal takes each path once, so a move whose ends the batch also uses becomes a write and a delete. */
export function editsOf({ paths, cwd }: BatchDraft): FileEdit[] {
  const edits: FileEdit[] = [];
  const renamed = new Set<string>();
  for (const [to, { was, now }] of paths) {
    const path = now?.origin?.path;
    if (!path || was || now.bytes || paths.get(path)?.now) continue;
    edits.push({ kind: "move", path, to });
    renamed.add(path).add(to);
  }
  for (const [path, { was, now }] of paths) {
    if (renamed.has(path) || (was === now && !now?.bytes)) continue;
    if (!now) edits.push({ kind: "delete", path, was: was?.origin?.bytes });
    else if (isLink(was) || isLink(now)) {
      throw new Refusal(
        `${displayPath(path, cwd)} involves a symlink that this call also moves or deletes. Use two calls.`,
      );
    } else {
      const origin = now === was ? undefined : now.origin;
      const from = origin && { path: origin.path, mode: origin.stats.mode & 0o7777 };
      edits.push({ kind: "write", path, bytes: bytesOf(now, cwd), was: was && originalBytes(was, cwd), from });
    }
  }
  return edits;
}
