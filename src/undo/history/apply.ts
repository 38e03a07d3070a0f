// Takes paths from `before` to `after`. New content is written under temporary names before anything old is touched.
import * as fs from "node:fs";
import { codeOf, messageOf } from "../../runtime/refusal.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import { isFileKey, keptPath, keyOf, restoreFile, tryLink } from "../file-store.ts";
import { lstatOf } from "../inspect.ts";
import { childOf, foldersAbove, listFolder, onDisk } from "../names.ts";
import { byPath, identical, isFolder, type PathEntry, type PathStep } from "./change.ts";
import { getContent } from "./store.ts";
import { renameOver, setMetadata, writeInPlace, writeNew } from "./write.ts";

export interface WritePlan {
  steps: PathStep[];
  /** The files as they were when the steps were decided. */
  seen: Map<string, fs.Stats>;
  /** By hash. What is not here comes from the store. */
  contents?: Map<string, Uint8Array>;
}

/** A failure at one path. */
export class StepError extends Error {
  constructor(
    readonly path: string,
    readonly code: string | undefined,
    message: string,
  ) {
    super(message);
  }
}

/** `renameOver` closes files in the background, so in a larger change it would run out of descriptors. */
const FEW_STEPS = 32;

export const isTemporary = (name: string): boolean => /^\.belay-\w{6}-\d+\.tmp$/.test(name);

function each(steps: PathStep[], work: (step: PathStep) => unknown): Promise<unknown> {
  return forEachYielding(steps, (step) => {
    const fail = (error: unknown): never => {
      throw new StepError(step.path, codeOf(error), messageOf(error));
    };
    try {
      const result = work(step);
      return result instanceof Promise ? result.catch(fail) : undefined;
    } catch (error) {
      return fail(error);
    }
  });
}

const keepsContent = ({ before, after }: PathStep): boolean =>
  before?.kind === after?.kind && before?.data === after?.data;

function checkUntouched(path: string, then: fs.Stats | undefined): void {
  const now = lstatOf(path);
  if (!then || then.isDirectory()) return;
  if (now?.ino !== then.ino || now.size !== then.size || now.mtimeMs !== then.mtimeMs) {
    throw new Error("something else changed it just now");
  }
}

function remove({ path, before, after }: PathStep): void {
  try {
    if (isFolder(before)) fs.rmdirSync(onDisk(path));
    else fs.unlinkSync(onDisk(path));
  } catch (error) {
    // A folder that has been given something else to hold stays.
    if (after || codeOf(error) !== "ENOTEMPTY") throw error;
    setMetadata(path, before as PathEntry);
  }
}

/** The files that `steps` remove, by their content. Such a file can be moved to where that content is wanted. */
function movableFiles(steps: PathStep[]): Map<string, PathStep> {
  const removed = steps.filter(({ before, after }) => before?.kind === "file" && after?.kind !== "file");
  return new Map(removed.map((step) => [step.before?.data ?? "", step]));
}

/** Whether the file store has the very file that the key was made from, and not a copy of it. */
function keepsOriginal(key: string): boolean {
  const kept = lstatOf(keptPath(key));
  return Boolean(kept && keyOf(kept) === key);
}

export async function apply(id: string, { steps: unsorted, seen, contents }: WritePlan): Promise<void> {
  const steps = unsorted.toSorted(byPath);
  const stepAt = new Map(steps.map((step) => [step.path, step]));
  const movable = movableFiles(steps);
  /** The temporary file for each path. */
  const staged = new Map<string, string>();
  /** The first temporary file for each group of hard links. */
  const stagedLinks = new Map<string, string>();
  const bytesOf = ({ data }: PathEntry): Uint8Array => contents?.get(data) ?? getContent(data);
  const staysFolder = (folder: string): boolean => {
    const step = stepAt.get(folder);
    return !step || (isFolder(step.before) && isFolder(step.after));
  };

  /** An existing file that the path should become a name of: its former hard link, or the source of a move. */
  function fileToLink({ path, otherEnd, linkedTo, inGit }: PathStep, after: PathEntry): string | undefined {
    const group = `${after.inode} ${after.data}`;
    if (linkedTo || stagedLinks.has(group)) return linkedTo ?? stagedLinks.get(group);
    if (after.inode && !inGit) stagedLinks.set(group, staged.get(path) as string);
    const source = otherEnd ? stepAt.get(otherEnd) : isFileKey(after.data) ? movable.get(after.data) : undefined;
    if (!source || source.after?.kind === "file" || !identical(source.before, after)) return undefined;
    movable.delete(after.data);
    return source.path;
  }

  function stage(step: PathStep): Promise<void> | undefined {
    const { path, before, after } = step;
    if (isFolder(before) && ~(before?.mode ?? 0) & 0o700) fs.chmodSync(onDisk(path), (before?.mode ?? 0) | 0o700);
    if (!after || isFolder(after) || step.inPlace || keepsContent(step)) return undefined;
    const temporary = childOf(foldersAbove(path).find(staysFolder) ?? "/", `.belay-${id}-${staged.size}.tmp`);
    staged.set(path, temporary);
    if (after.kind === "link") {
      fs.symlinkSync(onDisk(after.data), onDisk(temporary));
      return void setMetadata(temporary, after);
    }
    const existing = fileToLink(step, after);
    if (existing && tryLink(existing, temporary)) return undefined;
    if (!isFileKey(after.data)) return void writeNew(temporary, after, bytesOf(after));
    const link = Boolean(step.inGit) || keepsOriginal(after.data);
    return restoreFile(after.data, temporary, { link }).then(() => setMetadata(temporary, after));
  }

  function place({ path, before, after }: PathStep): void {
    const temporary = staged.get(path);
    if (!before && lstatOf(path)) throw new Error("something else created it just now");
    if (temporary && before?.kind === "file" && steps.length <= FEW_STEPS) renameOver(temporary, path);
    else if (temporary) fs.renameSync(onDisk(temporary), onDisk(path));
    else if (isFolder(after) && !isFolder(before)) fs.mkdirSync(onDisk(path), (after?.mode ?? 0o777) | 0o700);
  }

  const deepestFirst = steps.toReversed();
  await each(steps, stage);
  await each(steps, ({ path }) => checkUntouched(path, seen.get(path)));
  await each(steps, ({ path, after, inPlace }) => inPlace && after && writeInPlace(path, bytesOf(after)));
  await each(deepestFirst, (step) => {
    if (step.before && (!step.after || isFolder(step.before) !== isFolder(step.after))) remove(step);
  });
  await each(steps, (step) => step.after && place(step));
  await each(deepestFirst, ({ path, after }) => after && !staged.has(path) && setMetadata(path, after));
}

export async function removeTemporaries(id: string, steps: PathStep[]): Promise<void> {
  const folders = new Set(["/", ...steps.flatMap(({ path }) => [...foldersAbove(path)])]);
  await forEachYielding(folders, (folder) => {
    try {
      for (const name of listFolder(folder)) {
        if (name.startsWith(`.belay-${id}-`) && isTemporary(name)) fs.unlinkSync(onDisk(childOf(folder, name)));
      }
    } catch {
      // No temporary file was made in a folder that is not there, or is closed to us.
    }
  });
}
