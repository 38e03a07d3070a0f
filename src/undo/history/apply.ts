// Takes paths from `before` to `after`. New content is written under temporary names before anything old is touched.
import * as fs from "node:fs";
import { paced } from "../../runtime/pace.ts";
import { codeOf, messageOf } from "../../runtime/refusal.ts";
import { statsOf } from "../inspect.ts";
import { childOf, foldersAbove, namesIn, onDisk } from "../names.ts";
import { byPath, type Entry, isFolder, type Step } from "./change.ts";
import { getContent } from "./store.ts";
import { renameOver, setOwnerAndMode, writeInPlace, writeNew } from "./write.ts";

export interface Plan {
  steps: Step[];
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

/** In a larger change, files would be opened faster than they are closed. */
const FEW_STEPS = 32;

export const isTemporary = (name: string): boolean => /^\.belay-\w{6}-\d+\.tmp$/.test(name);

function each(steps: Step[], work: (step: Step) => void): Promise<unknown> {
  return paced(steps, (step) => {
    try {
      work(step);
    } catch (error) {
      throw new StepError(step.path, codeOf(error), messageOf(error));
    }
  });
}

const keepsContent = ({ before, after }: Step): boolean => before?.kind === after?.kind && before?.data === after?.data;

/** A second name for the file that is being moved keeps all of it, and needs no space. */
function linked(source: string, temporary: string): boolean {
  try {
    fs.linkSync(onDisk(source), onDisk(temporary));
    return true;
  } catch {
    return false;
  }
}

function checkUntouched(path: string, then: fs.Stats | undefined): void {
  const now = statsOf(path);
  if (!then || then.isDirectory()) return;
  if (now?.ino !== then.ino || now.size !== then.size || now.mtimeMs !== then.mtimeMs) {
    throw new Error("something else changed it just now");
  }
}

function remove({ path, before, after }: Step): void {
  try {
    if (isFolder(before)) fs.rmdirSync(onDisk(path));
    else fs.unlinkSync(onDisk(path));
  } catch (error) {
    // A folder that has been given something else to hold stays.
    if (after || codeOf(error) !== "ENOTEMPTY") throw error;
    setOwnerAndMode(path, before as Entry);
  }
}

export async function apply(id: string, { steps: unsorted, seen, contents }: Plan): Promise<void> {
  const steps = unsorted.toSorted(byPath);
  const stepAt = new Map(steps.map((step) => [step.path, step]));
  const staged = new Map<string, string>();
  const contentOf = ({ data }: Entry): Uint8Array => contents?.get(data) ?? getContent(data);
  const lasts = (folder: string): boolean => {
    const step = stepAt.get(folder);
    return !step || (isFolder(step.before) && isFolder(step.after));
  };

  function stage(step: Step): void {
    const { path, before, after, twin } = step;
    if (isFolder(before) && ~(before?.mode ?? 0) & 0o700) fs.chmodSync(onDisk(path), (before?.mode ?? 0) | 0o700);
    if (!after || isFolder(after) || step.inPlace || keepsContent(step)) return;
    const temporary = childOf(foldersAbove(path).find(lasts) ?? "/", `.belay-${id}-${staged.size}.tmp`);
    staged.set(path, temporary);
    const source = stepAt.get(twin ?? "");
    if (after.kind === "link") {
      fs.symlinkSync(onDisk(after.data), onDisk(temporary));
      setOwnerAndMode(temporary, after);
    } else if (!(source && !source.after && source.before?.data === after.data && linked(source.path, temporary))) {
      writeNew(temporary, after, contentOf(after));
    }
  }

  function place({ path, before, after }: Step): void {
    const temporary = staged.get(path);
    if (!before && statsOf(path)) throw new Error("something else created it just now");
    if (temporary && before?.kind === "file" && steps.length <= FEW_STEPS) renameOver(temporary, path);
    else if (temporary) fs.renameSync(onDisk(temporary), onDisk(path));
    else if (isFolder(after) && !isFolder(before)) fs.mkdirSync(onDisk(path), (after?.mode ?? 0o777) | 0o700);
  }

  const deepestFirst = steps.toReversed();
  await each(steps, stage);
  await each(steps, ({ path }) => checkUntouched(path, seen.get(path)));
  await each(steps, ({ path, after, inPlace }) => inPlace && after && writeInPlace(path, contentOf(after)));
  await each(deepestFirst, (step) => {
    if (step.before && (!step.after || isFolder(step.before) !== isFolder(step.after))) remove(step);
  });
  await each(steps, (step) => step.after && place(step));
  await each(deepestFirst, ({ path, after }) => after && !staged.has(path) && setOwnerAndMode(path, after));
}

export async function removeTemporaries(id: string, steps: Step[]): Promise<void> {
  const folders = new Set(["/", ...steps.flatMap(({ path }) => [...foldersAbove(path)])]);
  await paced(folders, (folder) => {
    try {
      for (const name of namesIn(folder)) {
        if (name.startsWith(`.belay-${id}-`) && isTemporary(name)) fs.unlinkSync(onDisk(childOf(folder, name)));
      }
    } catch {
      // No temporary file was made in a folder that is not there, or is closed to us.
    }
  });
}
