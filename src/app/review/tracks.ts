// Follows each file through a list of changes, across moves.
import { isFileKey } from "../../undo/file-store.ts";
import { contentOf, type PathEntry, type PathStep, same, type UnsureReason } from "../../undo/history/change.ts";
import type { ChangeHeading } from "../../undo/history/history.ts";

export interface FileSpan {
  before?: PathEntry;
  after?: PathEntry;
  unsure?: UnsureReason;
}

export interface FileTrack {
  path: string;
  /** Its path before the first change. */
  origin: string;
  /** Oldest first. A span ends where someone else changed the file, and where the changes become sure or unsure. */
  spans: FileSpan[];
  /** Some change to it has not been undone. */
  stands?: boolean;
  changes: ChangeHeading[];
  lastChange: ChangeHeading;
  /** What the file became when an undo took some other change back, after the last span. */
  afterUndo?: PathEntry;
}

export interface ChangeSteps {
  change: ChangeHeading;
  steps: PathStep[];
  /** An undo that is left out of the sum, together with what it took back. */
  cancels?: boolean;
}

/** An empty file's content says nothing about where it came from. */
const movedContent = (entry: PathEntry | undefined): string | undefined =>
  entry?.kind === "file" && entry.size !== 0 ? entry.data : undefined;

const nameIn = (path: string): string => path.slice(path.lastIndexOf("/"));

/** Pairs each created file with the deleted one that is known to have been moved there or back, or that had its content. */
function movesIn(steps: PathStep[], earlierPath: (path: string) => string | undefined): Map<PathStep, PathStep> {
  const moves = new Map<PathStep, PathStep>();
  const deleted = new Set(steps.filter(({ after }) => !after));
  const keys: [(source: PathStep) => string | undefined, (target: PathStep) => string | undefined][] = [
    [({ path }) => path, ({ otherEnd, movedFrom }) => otherEnd ?? movedFrom],
    [({ path }) => earlierPath(path), ({ path }) => path],
    [
      ({ path, before }) => (before?.kind === "file" ? before.data + nameIn(path) : undefined),
      ({ path, after }) => after?.data + nameIn(path),
    ],
    [({ before }) => movedContent(before), ({ after }) => movedContent(after)],
  ];
  for (const [sourceKey, targetKey] of deleted.size ? keys : []) {
    const sources = Map.groupBy([...deleted].reverse(), sourceKey);
    sources.delete(undefined);
    for (const step of steps) {
      const source = step.before || moves.has(step) ? undefined : sources.get(targetKey(step))?.pop();
      if (source && deleted.delete(source)) moves.set(step, source);
    }
  }
  return moves;
}

function extend(track: FileTrack, change: ChangeHeading, { before, after }: FileSpan): void {
  const [last, previous] = [track.spans.at(-1), track.lastChange];
  const overlaps = last && change.startedAt < previous.at;
  track.lastChange = change;
  track.changes.push(change);
  track.afterUndo = undefined;
  // Two servers whose commands ran together may both have claimed it.
  if (overlaps && same(last.before, before) && same(last.after, after)) return;
  const span = { before, after, unsure: change.unsure };
  // A long command is recorded at its end, and so after the edits that built on its work.
  const isEarlier = overlaps && !same(last.after, before) && same(after, last.before);
  const [first, second] = isEarlier ? [span, last] : [last, span];
  if (!first) return void track.spans.push(span);
  const joins = same(first.after, second.before) && Boolean(first.unsure) === Boolean(second.unsure);
  track.spans.splice(-1, 1, ...(joins ? [{ ...first, after: second.after }] : [first, second]));
}

/** Whether the spans follow each other without a gap, and end where they began. */
const isRoundTrip = (spans: FileSpan[]): boolean =>
  spans.every(({ before }, index) => same(spans.at(index - 1)?.after, before));

/** By each file's last path. */
function followFiles(changes: ChangeSteps[], standing: Set<PathStep>): Map<string, FileTrack> {
  const tracks = new Map<string, FileTrack>();
  for (const { change, steps, cancels } of changes) {
    if (cancels) {
      for (const { path, after } of steps) Object.assign(tracks.get(path) ?? {}, { afterUndo: after });
      continue;
    }
    const earlierPath = (path: string): string | undefined =>
      change.kind === "undo" ? tracks.get(path)?.origin : undefined;
    // If a file is moved onto a path that has earlier changes, the move counts as one more change of that path.
    const moves = new Map([...movesIn(steps, earlierPath)].filter(([target]) => !tracks.has(target.path)));
    const sources = new Set(moves.values());
    for (const step of steps.filter((other) => !sources.has(other))) {
      const { path: from, before } = moves.get(step) ?? step;
      const track = tracks.get(from) ?? { path: from, origin: from, spans: [], changes: [], lastChange: change };
      tracks.delete(from);
      track.path = step.path;
      tracks.set(step.path, track);
      extend(track, change, { before, after: step.after });
      track.stands ||= standing.has(step);
    }
  }
  return tracks;
}

/** `changes` come oldest first. Files that end as they began are left out, and so are folders that hold a listed path. */
export function tracksOf(changes: ChangeSteps[], standing: Set<PathStep>): FileTrack[] {
  const tracks = followFiles(changes, standing);
  for (const track of tracks.values()) {
    // A file that the changes made has no earlier name, and one that they deleted has no later one.
    if (!track.spans[0]?.before) track.origin = track.path;
    else if (!track.spans.at(-1)?.after && !tracks.has(track.origin)) track.path = track.origin;
  }
  // A large file that an undo has restored has a new key, so only that undo tells that it is the same.
  const isLarge = (entry?: PathEntry): boolean => isFileKey(contentOf(entry) ?? "");
  const isUnchanged = ({ spans, stands }: FileTrack): boolean =>
    stands
      ? isRoundTrip(spans) && !spans.some(({ before }) => before?.kind === "skipped")
      : (isLarge(spans[0]?.before) && isLarge(spans.at(-1)?.after)) || same(spans[0]?.before, spans.at(-1)?.after);
  const changed = [...tracks.values()].filter((track) => track.path !== track.origin || !isUnchanged(track));
  const parents = new Set(
    changed.flatMap(({ path, origin }) => [path, origin].map((name) => name.slice(0, name.lastIndexOf("/")))),
  );
  const onlyHolds = ({ path, spans }: FileTrack): boolean =>
    parents.has(path) && spans.every(({ before, after }) => !(before && after) && (before ?? after)?.kind !== "file");
  return changed.filter((track) => !onlyHolds(track)).sort((a, b) => (a.path < b.path ? -1 : 1));
}
