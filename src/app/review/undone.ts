// Works out which changes have been taken back. An undo is stored as a change whose title names its target.
import { identical, type PathStep } from "../../undo/history/change.ts";
import { type ChangeHeading, headingsBetween, stepsOf } from "../../undo/history/history.ts";
import { selectRows, selectValues } from "../../undo/history/store.ts";
import { isSameWork } from "../undo.ts";
import { changeWithId, type History } from "./history.ts";

/** An undo, and what it took back. A git folder counts as one path. */
export interface UndoMark {
  undo: ChangeHeading;
  /** The id of the first change that it was about. */
  targetId: string;
  /** By change id. Paths on which this undo was itself undone are left out. */
  paths: Map<string, Set<string>>;
}

type UndoName = Pick<ChangeHeading, "seq" | "id" | "title">;

const WRITTEN_UNDO = "kind = 'undo' AND seq NOT IN (SELECT seq FROM pending)";

/** By the undo's id. */
const knownMarks = new WeakMap<History, Map<string, UndoMark | undefined>>();
/** Newest first, by their target's id. Those of a range may have taken back any earlier change, and are under "". */
const knownUndos = new WeakMap<History, Map<string, UndoName[]>>();

/** An undo's title is an id, or "3 changes, back to before" and the first one's id. */
export const targetOf = ({ title }: UndoName): string => title.slice(title.lastIndexOf(" ") + 1);
const isRange = (undo: UndoName): boolean => undo.title !== targetOf(undo);

export const gitDirsOf = ({ git = [] }: ChangeHeading): string[] => git.map(({ gitDir }) => gitDir);

/** The paths that the steps, one after another, leave as they found them. A range has nothing to write for those. */
function roundTrips(steps: PathStep[]): string[] {
  const isRound = (own: PathStep[]): boolean =>
    own.every(({ before }, index) => identical(own.at(index - 1)?.after, before));
  return [...Map.groupBy(steps, ({ path }) => path)].flatMap(([path, own]) => (isRound(own) ? path : []));
}

const pathsOf = (change: ChangeHeading, steps: PathStep[]): string[] => [
  ...steps.map(({ path }) => path),
  ...gitDirsOf(change),
];

function undosOf(history: History, targetId: string): UndoName[] {
  const byTarget = knownUndos.getOrInsertComputed(history, () => {
    const undos = selectRows<UndoName>(`SELECT seq, id, title FROM changes WHERE ${WRITTEN_UNDO} ORDER BY seq DESC`);
    return Map.groupBy(undos, (undo) => (isRange(undo) ? "" : undo.title));
  });
  return byTarget.get(targetId) ?? [];
}

/** The changes that an undo was about, and which of them a range counted as its own. */
function coveredBy(history: History, undo: ChangeHeading): { covered: ChangeHeading[]; own: ChangeHeading[] } {
  const target = changeWithId(history, targetOf(undo));
  if (!isRange(undo)) return { covered: target ? [target] : [], own: [] };
  const between = headingsBetween(target?.seq ?? 0, undo.seq).filter(({ pending }) => !pending);
  const own = between.filter((change) => isSameWork(change, undo));
  // A range that counts just its own thread's changes passed over those of the others.
  return { covered: Number.parseInt(undo.title, 10) === own.length ? own : between, own };
}

function markOf(history: History, undo: ChangeHeading): UndoMark {
  // An undo that has been undone takes nothing back.
  const written = new Set(pathsOf(undo, stepsOf(undo.seq))).difference(undonePaths(history, undo));
  const { covered, own } = written.size ? coveredBy(history, undo) : { covered: [], own: [] };
  for (const path of roundTrips(own.flatMap(({ seq }) => stepsOf(seq)))) written.add(path);
  const paths = new Map<string, Set<string>>();
  for (const change of covered) {
    const taken = new Set(pathsOf(change, stepsOf(change.seq))).intersection(written);
    if (taken.size) paths.set(change.id, taken);
  }
  return { undo, targetId: targetOf(undo), paths };
}

/** Newest first. In that order each mark finds those that it depends on already known. */
function marksOf(history: History, undos: UndoName[]): UndoMark[] {
  const known = knownMarks.getOrInsertComputed(history, () => new Map());
  return undos
    .toSorted((a, b) => b.seq - a.seq)
    .flatMap(({ id }) => {
      const undo = changeWithId(history, id);
      if (!known.has(id)) known.set(id, undo && markOf(history, undo));
      return known.get(id) ?? [];
    });
}

const rangesAfter = (history: History, seq: number): UndoName[] => undosOf(history, "").filter((one) => one.seq > seq);

export const pathsTakenBy = (marks: UndoMark[], id: string): Set<string> =>
  new Set(marks.flatMap(({ paths }) => [...(paths.get(id) ?? [])]));

export const undonePaths = (history: History, { id, seq }: ChangeHeading): Set<string> =>
  pathsTakenBy(marksOf(history, [...undosOf(history, id), ...rangesAfter(history, seq)]), id);

/**
 * The undos after `seq` that may bear on these changes, newest first: those of a range, those that wrote one of the
 * `paths`, the undos of the changes, and the undos of those.
 */
export function marksBearingOn(history: History, ids: Iterable<string>, seq: number, paths: Set<string>): UndoMark[] {
  const writers = `SELECT id FROM changes WHERE seq > ? AND ${WRITTEN_UNDO} AND EXISTS
    (SELECT 1 FROM json_each(steps) WHERE value ->> 'path' IN (SELECT value FROM json_each(?)))`;
  const undos = new Map<string, UndoName>(rangesAfter(history, seq).map((undo) => [undo.id, undo]));
  // A set's loop also visits what is added on the way.
  const targets = new Set([...ids, ...undos.keys()]);
  for (const id of targets) {
    for (const undo of undosOf(history, id)) {
      undos.set(undo.id, undo);
      targets.add(undo.id);
    }
  }
  for (const id of selectValues<string>(writers, seq, JSON.stringify([...paths]))) {
    const undo = changeWithId(history, id);
    if (undo) undos.set(id, undo);
  }
  return marksOf(history, [...undos.values()]);
}
