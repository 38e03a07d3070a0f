// Works out which changes have been taken back. An undo is stored as a change whose title names its target.
import { identical, type PathStep } from "../../undo/history/change.ts";
import type { ChangeHeading } from "../../undo/history/history.ts";
import { isSameWork } from "../undo.ts";

/** An undo, and what it took back. A git folder counts as one path. */
export interface UndoMark {
  undo: ChangeHeading;
  /** The id of the first change that it was about. */
  targetId: string;
  /** By change id. Paths on which this undo was itself undone are left out. */
  paths: Map<string, Set<string>>;
}

type StepsOf = (change: ChangeHeading) => PathStep[];

/** An undo's title is an id, or "3 changes, back to before" and the first one's id. */
export const targetOf = ({ title }: ChangeHeading): string => title.slice(title.lastIndexOf(" ") + 1);

export const gitDirsOf = ({ git = [] }: ChangeHeading): string[] => git.map(({ gitDir }) => gitDir);

/** The paths that the steps, one after another, leave as they found them. A range has nothing to write for those. */
function roundTrips(steps: PathStep[]): string[] {
  const isRound = (own: PathStep[]): boolean =>
    own.every(({ before }, index) => identical(own.at(index - 1)?.after, before));
  return [...Map.groupBy(steps, ({ path }) => path)].flatMap(([path, own]) => (isRound(own) ? path : []));
}

/** `changes` come oldest first. */
export function undoMarks(changes: ChangeHeading[], readSteps: StepsOf): UndoMark[] {
  const marks: UndoMark[] = [];
  const undone = new Map<string, Set<string>>();
  const places = new Map(changes.map(({ id }, index) => [id, index]));
  const read = new Map<string, PathStep[]>();
  const stepsOf: StepsOf = (change) =>
    read.get(change.id) ?? (read.set(change.id, readSteps(change)).get(change.id) as PathStep[]);
  const pathsOf = (change: ChangeHeading): string[] => [
    ...stepsOf(change).map(({ path }) => path),
    ...gitDirsOf(change),
  ];
  // Newest first, since an undo that has been undone takes nothing back.
  for (const undo of changes.filter(({ kind }) => kind === "undo").reverse()) {
    const targetId = targetOf(undo);
    const [start, isRange] = [places.get(targetId), undo.title !== targetId];
    const end = isRange ? places.get(undo.id) : start === undefined ? 0 : start + 1;
    const between = changes.slice(start, end);
    const own = isRange ? between.filter((change) => isSameWork(change, undo)) : [];
    // A range that counts just its own thread's changes passed over those of the others.
    const covered = isRange && Number.parseInt(undo.title, 10) === own.length ? own : between;
    const written = new Set(pathsOf(undo).filter((path) => !undone.get(undo.id)?.has(path)));
    if (written.size) for (const path of roundTrips(own.flatMap(stepsOf))) written.add(path);
    const paths = new Map<string, Set<string>>();
    for (const change of written.size ? covered : []) {
      const taken = new Set(pathsOf(change).filter((path) => written.has(path)));
      if (!taken.size) continue;
      paths.set(change.id, taken);
      undone.set(change.id, taken.union(undone.get(change.id) ?? new Set<string>()));
    }
    marks.push({ undo, targetId, paths });
  }
  return marks;
}

export const undonePaths = (marks: UndoMark[], id: string): Set<string> =>
  new Set(marks.flatMap(({ paths }) => [...(paths.get(id) ?? [])]));
