// Follows files from one name to another by their inodes, to find those that came from a place that is not covered.
import type { Stats } from "node:fs";
import { basename } from "node:path";
import { MAC } from "../../runtime/platform.ts";
import { isInside } from "../../workspace/paths.ts";
import { CLOCK_TICK_MS } from "../../workspace/plain-file.ts";
import type { PathStep } from "../history/change.ts";
import { linuxLibc } from "../libc.ts";

/** A changed path. A skipped path has its stamp in place of an inode. This shape is stored as JSON. */
export interface Difference {
  step: PathStep;
  oldInode?: string;
  /** The inode of a file that has no other name and is older than the command. */
  olderInode?: string;
}

export interface MovingCommand {
  startedAt: number;
  /** How much earlier than that its first file may be dated. */
  clockLagMs?: number;
  /** Its text suggests that it moves files whose names Belay cannot tell. */
  movesUnnamedFiles?: boolean;
  /**
   * Present if its text suggests that it copies such a file and then removes it. Holds the other names that it removes.
   */
  removesCopiedSource?: string[];
}

const COMPUTED_MOVE = /\bmv\s[^;&|\n]*[$`{]|\bxargs\s[^;|\n]*\bmv\b|shutil\.move|--remove-source-files/;

/** Whether a command's text suggests that it moves files from outside the `known` paths. */
function mayMoveUnnamedFiles(command: string, known: string[]): boolean {
  const words = (command.match(/\bmv\s[^;&|\n]*/g) ?? []).flatMap((move) => move.split(/[\s"']+/));
  const isUnknown = (word: string): boolean => word.startsWith("/") && !known.some((root) => isInside(word, root));
  return COMPUTED_MOVE.test(command) || words.some(isUnknown);
}

const COPIERS = /\b(?:cp|rsync|install|ditto|cat|dd|tar|unzip|gunzip|gzip|zcat|xz|zstd|base64)\s[^;&|\n]*/g;
const REMOVERS = /\b(?:rm|unlink|shred)\s[^;&|\n]*/g;
const COPIES_IN_CODE = /\b(copy(2|file|tree|File|FileSync)?|cp(Sync)?)\(/;
const REMOVES_IN_CODE = /\b(remove|rmtree|(unlink|rm)(Sync)?)\(/;

/** The arguments of the matching commands, without options, quotes and dd's output. */
function operandsOf(command: string, programs: RegExp): string[] {
  const calls = (command.match(programs) ?? []).map((call) => call.replace(/["']|(?<=\$)\{(\w+)\}/g, "$1"));
  return calls.flatMap((call) => call.split(/\s+/).slice(1)).filter((word) => /^(?!of=)[^-]/.test(word));
}

/** See `MovingCommand.removesCopiedSource`. */
function removalOfCopiedSource(command: string, known: string[]): string[] | undefined {
  const isUnknown = (word: string): boolean =>
    /[$`]|\{\}/.test(word) || (word.startsWith("/") && !known.some((root) => isInside(word, root)));
  const plain = command.replace(/["'{}]/g, "").replace(/>\s+/g, ">");
  // A file that the script made itself is not the only copy of anything, since the script can be run again.
  const isOwn = (word: string): boolean =>
    plain.includes(`>${word}`) || plain.includes(`${/^\$(\w+)/.exec(word)?.[1]}=$(mktemp`);
  // A removal before the copy only makes room, unless a function or a trap puts it off.
  const isPutOff = /\btrap\s|\(\)|\bfunction\s/.test(command);
  const isCopiedBefore = (source: string, index: number): boolean =>
    operandsOf(isPutOff ? command : command.slice(0, index), COPIERS).some((word) =>
      word.includes(source.replace(/\/\*?$/, "")),
    );
  const isInShell = command
    .matchAll(REMOVERS)
    .flatMap(({ 0: call, index }) => operandsOf(call, REMOVERS).map((word) => ({ word, index })))
    .filter(({ word }) => isUnknown(word))
    .take(20)
    .some(({ word, index }) => !isOwn(word) && isCopiedBefore(word, index));
  const isInCode =
    COPIES_IN_CODE.test(command) && REMOVES_IN_CODE.test(command) && /\/tmp\b|gettempdir|tmpdir/i.test(command);
  return isInShell || isInCode
    ? operandsOf(command, REMOVERS)
        .filter((word) => !isUnknown(word))
        .slice(0, 20)
        .map((word) => basename(word))
    : undefined;
}

/** What a command's text suggests about files that it brings in from outside the `known` paths. */
export function movesIn(command: string, known: string[]): Omit<MovingCommand, "startedAt"> {
  return {
    movesUnnamedFiles: mayMoveUnnamedFiles(command, known),
    removesCopiedSource: removalOfCopiedSource(command, known),
  };
}

/**
 * Nothing on the disk shows where a copy came from. So if the command's text copies a file and removes it, and that
 * removal is not among the steps, every file that it wrote may be the only copy.
 */
export function markCopiesOfRemovedFiles({ removesCopiedSource: others }: MovingCommand, steps: PathStep[]): void {
  if (!others) return;
  const globs = others.map((name) => new Bun.Glob(`**/${name}{,/**}`));
  const isSource = ({ path, before, after }: PathStep): boolean =>
    before?.kind === "file" && !after && !globs.some((glob) => glob.match(path));
  if (steps.some(isSource)) return;
  for (const step of steps) if (step.after?.kind === "file" && step.after.size) step.movedIn = true;
}

const CLOCK_REALTIME_COARSE = 5;

/** Linux dates files by a clock that is up to two ticks behind, which is 20 ms in WSL, and more if the host is busy. */
export function fileClockLag(time: number): number {
  const coarse = new BigInt64Array(2);
  if (MAC || linuxLibc().clock_gettime(CLOCK_REALTIME_COARSE, coarse)) return CLOCK_TICK_MS;
  return Math.max(CLOCK_TICK_MS, Math.ceil(time - (Number(coarse[0]) * 1000 + Number(coarse[1]) / 1e6)) + 1);
}

export function isOlderThan(command: MovingCommand, { birthtimeMs, mtimeMs }: Stats): boolean {
  const { startedAt, clockLagMs = CLOCK_TICK_MS, movesUnnamedFiles } = command;
  // A move from another disk makes a new file, and keeps only its modification time.
  const time = movesUnnamedFiles || !birthtimeMs ? Math.min(mtimeMs, birthtimeMs || mtimeMs) : birthtimeMs;
  return time < startedAt - (time % 1000 ? clockLagMs : 2000);
}

/**
 * Gives the steps. A file that is older than the command, and had none of the changed paths as its name, is
 * marked `movedIn`, and one that had another of them gets `movedFrom`. A skipped path that was moved gets its `otherEnd`.
 */
export function traceMoves(differences: Difference[]): PathStep[] {
  const sources = new Map(differences.map(({ oldInode, step }) => [oldInode, step]));
  for (const { step, olderInode } of differences) {
    const source = olderInode ? sources.get(olderInode) : undefined;
    if (step.after?.kind !== "skipped") {
      step.movedIn = Boolean(olderInode && !source) || undefined;
      step.movedFrom = source === step ? undefined : source?.path;
    } else if (source && !source.after && !step.before) [source.otherEnd, step.otherEnd] = [step.path, source.path];
  }
  return differences.map(({ step }) => step);
}
