// Turns the file operations of one edit call into a change.
import { dirname } from "node:path";
import { codeOf, Refusal } from "../../runtime/refusal.ts";
import { mebibytes } from "../../text/wording.ts";
import { foldCase, isOtherSpelling } from "../../workspace/letter-case.ts";
import { EDIT_BYTES, type FileState, inspect, lstatOf, mayWrite } from "../inspect.ts";
import { foldersAbove, shown } from "../names.ts";
import type { WritePlan } from "./apply.ts";
import { type Author, isFolder, type PathStep, same } from "./change.ts";
import { commit } from "./journal.ts";
import { hashOf } from "./store.ts";
import { needsInPlace } from "./write.ts";

/** Where a written file was before the call moved it, and the permissions that it keeps. */
interface MoveSource {
  path: string;
  mode: number;
}

/** Paths are absolute, with symlinks resolved in their folders and, for a write, in their last part. */
export type FileEdit =
  | { kind: "write"; path: string; bytes: Uint8Array; was: Uint8Array | undefined; from?: MoveSource }
  | { kind: "delete"; path: string; was?: Uint8Array }
  | { kind: "move"; path: string; to: string };

const CHANGED = "was changed by something else during this call. Read it and try again";

function planEdits(edits: FileEdit[], workspace: string): WritePlan {
  const steps = new Map<string, PathStep>();
  const contents = new Map<string, Uint8Array>();
  const seen: WritePlan["seen"] = new Map();

  function refuse(path: string, cause: string): never {
    throw new Refusal(`${shown(path, workspace)} ${cause}. Nothing was changed.`);
  }

  function add(step: PathStep): void {
    if (steps.has(step.path)) refuse(step.path, "is needed twice in this call. Use one call for each");
    steps.set(step.path, step);
  }

  function find(path: string): ReturnType<typeof lstatOf> {
    try {
      return lstatOf(path);
    } catch (error) {
      return refuse(path, codeOf(error) === "ENAMETOOLONG" ? "has too long a name" : "is in a folder closed to you");
    }
  }

  function existing(path: string, was?: Uint8Array): FileState {
    const state = inspect(path, find(path) ?? refuse(path, "does not exist"), EDIT_BYTES);
    const { entry, bytes, stats } = state;
    if (isFolder(entry)) refuse(path, "is a folder. Use a shell command for it");
    if (entry.kind === "skipped") refuse(path, `is ${entry.data}. Use a shell command for it`);
    if (entry.kind === "file" && !bytes) refuse(path, `is over ${mebibytes(EDIT_BYTES)}. Use a shell command for it`);
    if (bytes && was && !bytes.equals(was)) refuse(path, CHANGED);
    if (bytes) contents.set(entry.data, bytes);
    seen.set(path, stats);
    return state;
  }

  function create(step: PathStep): void {
    const { path, otherEnd } = step;
    // On a disk that ignores case, the file that this call renames or deletes also answers to the new spelling.
    const isRespelled = (): boolean =>
      edits.some((edit) => edit.kind !== "write" && foldCase(edit.path) === foldCase(path)) && isOtherSpelling(path);
    if (find(path) && !isRespelled())
      refuse(path, otherEnd ? "already exists. Choose another name, or delete it first" : CHANGED);
    add(step);
    for (const folder of foldersAbove(path)) {
      const stats = find(folder);
      if (stats?.isDirectory() || isFolder(steps.get(folder)?.after)) return;
      if (stats) refuse(folder, `is not a folder, so it cannot hold ${shown(path, dirname(folder))}`);
      add({ path: folder, after: { kind: "folder", data: "" } });
    }
  }

  function write({ path, bytes, was, from }: FileEdit & { kind: "write" }): void {
    const data = hashOf(bytes);
    contents.set(data, bytes);
    if (was) rewrite(path, was, { data, size: bytes.length }, from);
    else create({ path, after: { kind: "file", data, mode: from?.mode }, movedFrom: from?.path });
  }

  function rewrite(
    path: string,
    was: Uint8Array,
    content: { data: string; size: number },
    from: MoveSource | undefined,
  ): void {
    const { entry: before, stats } = existing(path, was);
    const after = { ...before, ...content, mode: from?.mode ?? before.mode };
    if (before.kind !== "file") refuse(path, CHANGED);
    if (same(before, after)) return;
    // Root may write anything, but a file that nobody is allowed to write is meant to stay as it is.
    if (!(stats.mode & 0o222) || !mayWrite(path)) refuse(path, "is read-only. Run chmod u+w on it if it should change");
    const alias =
      stats.nlink > 1 &&
      [...seen].find(([other, { ino, dev }]) => steps.get(other)?.inPlace && ino === stats.ino && dev === stats.dev);
    if (alias) refuse(path, `and ${shown(alias[0], workspace)} are hard links to one file. Edit only one of them`);
    add({ path, before, after, movedFrom: from?.path, inPlace: needsInPlace(path, stats) || undefined });
  }

  for (const edit of edits) {
    if (edit.kind === "write") write(edit);
    else if (edit.kind === "delete") add({ path: edit.path, before: existing(edit.path, edit.was).entry });
    else {
      const { entry } = existing(edit.path);
      add({ path: edit.path, before: entry, otherEnd: edit.to });
      create({ path: edit.to, after: entry, otherEnd: edit.path });
    }
  }
  return { steps: [...steps.values()], seen, contents };
}

/** Call this inside `lockFiles`. Gives the undo id, or nothing if no byte would change. */
export async function commitEdit(author: Author, edits: FileEdit[]): Promise<string | undefined> {
  const plan = planEdits(edits, author.workspace);
  if (!plan.steps.length) return undefined;
  const { principal, threadId, workspace } = author;
  return (await commit({ principal, threadId, workspace, kind: "edit", title: "", startedAt: Date.now() }, plan)).id;
}
