// Follows files from one name to another by their inodes, to find those that came from a place that is not covered.
import type { Stats } from "node:fs";
import { isInside } from "../../workspace/paths.ts";
import type { PathStep } from "../history/change.ts";
import { TICK_MS } from "../inspect.ts";

/** A changed path. A skipped path has its stamp in place of an inode. This shape is stored as JSON. */
export interface Difference {
  step: PathStep;
  oldInode?: string;
  /** The inode of a file that has no other name and is older than the command. */
  olderInode?: string;
}

export interface MovingCommand {
  startedAt: number;
  /** Its text suggests that it moves files whose names Belay cannot tell. */
  movesUnnamedFiles?: boolean;
}

const COMPUTED_MOVE = /\bmv\s[^;&|\n]*[$`{]|\bxargs\s[^;|\n]*\bmv\b|shutil\.move|--remove-source-files/;

/** Whether a command's text suggests that it moves files from outside the `known` paths. */
export function mayMoveUnnamedFiles(command: string, known: string[]): boolean {
  const words = (command.match(/\bmv\s[^;&|\n]*/g) ?? []).flatMap((move) => move.split(/[\s"']+/));
  const isUnknown = (word: string): boolean => word.startsWith("/") && !known.some((root) => isInside(word, root));
  return COMPUTED_MOVE.test(command) || words.some(isUnknown);
}

export function isOlderThan({ startedAt, movesUnnamedFiles }: MovingCommand, { birthtimeMs, mtimeMs }: Stats): boolean {
  // A move from another disk makes a new file, and keeps only its modification time.
  const time = movesUnnamedFiles || !birthtimeMs ? Math.min(mtimeMs, birthtimeMs || mtimeMs) : birthtimeMs;
  return time < startedAt - (time % 1000 ? TICK_MS : 2000);
}

/**
 * Gives the steps. A file that is older than the command, and had none of the changed paths as its name, is
 * marked `movedIn`. A skipped path that was moved gets its `otherEnd`.
 */
export function traceMoves(differences: Difference[]): PathStep[] {
  const sources = new Map(differences.map(({ oldInode, step }) => [oldInode, step]));
  for (const { step, olderInode } of differences) {
    const source = olderInode ? sources.get(olderInode) : undefined;
    if (step.after?.kind !== "skipped") step.movedIn = Boolean(olderInode && !source) || undefined;
    else if (source && !source.after && !step.before) [source.otherEnd, step.otherEnd] = [step.path, source.path];
  }
  return differences.map(({ step }) => step);
}
