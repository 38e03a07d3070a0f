// The files that one change touched, or the net change of all the chats' work in a scope.
import { basename } from "node:path";
import { Refusal } from "../../runtime/refusal.ts";
import { forEachYielding } from "../../runtime/yielding.ts";
import { brief } from "../../text/strings.ts";
import { describeGit } from "../../undo/git/changes.ts";
import { isFolder } from "../../undo/history/change.ts";
import type { ChangeHeading } from "../../undo/history/history.ts";
import { caveatText } from "../../undo/wording.ts";
import { displayPath, isInside } from "../../workspace/paths.ts";
import { type Comparison, compareTrack, countChanged, verbOfSpan } from "./compare.ts";
import type { ChangedFile, ChangedFiles, DiffSection, FileComparison, FileScope } from "./data.ts";
import { changeNamed, changeWithId, currentHistory, type History } from "./history.ts";
import { maySee, type Reviewer, redactorOf } from "./reviewer.ts";
import { standingWork } from "./standing.ts";
import { timelineRows } from "./timeline.ts";
import type { FileTrack } from "./tracks.ts";
import { undonePaths } from "./undone.ts";

/** How long a list counts lines before it gives the rest of its files without counts. */
const COUNT_MS = 300;
const MOST_CAVEATS = 5;
const MOST_DIFF_LINES = 20_000;

/** The changes of a scope, and the files that they add up to. */
export interface ReviewedWork extends Omit<ChangedFiles, "files"> {
  tracks: FileTrack[];
  /** For one change: its paths that have been taken back. */
  undone?: Set<string>;
}

function workOf(reviewer: Reviewer, history: History, scope: FileScope): ReviewedWork {
  const { undoId, folder } = scope;
  const one = undoId === undefined ? undefined : changeNamed(reviewer, history, undoId);
  const rows = one ? [] : timelineRows(reviewer, scope).filter(({ byPerson }) => !byPerson);
  const dropped = rows.filter(({ undoId, change }) => undoId && !change).length;
  const { standing, tracks: allTracks } = one
    ? standingWork([one])
    : standingWork(
        rows.flatMap(({ change }) => change ?? []),
        history,
      );
  // Work in this folder is shown whole, with what it did elsewhere. Work from another is shown as far as it came here.
  const isShown = (path: string, { workspace }: ChangeHeading): boolean =>
    !folder || Boolean(one) || isInside(workspace, folder) || isInside(path, folder);
  const tracks = allTracks.filter(
    ({ path, origin, changes }) =>
      changes.some((change) => isShown(path, change) || isShown(origin, change)) &&
      maySee(reviewer, path) &&
      maySee(reviewer, origin),
  );
  const git = standing.flatMap(({ change }) => {
    const shown = change.git?.filter(({ gitDir }) => isShown(gitDir, change)) ?? [];
    const text = shown.length ? redactorOf(reviewer, change).redact(describeGit(shown)) : "";
    return text ? { undoId: change.id, text, unsure: change.unsure } : [];
  });
  const uncovered = standing.flatMap(({ change: { caveats = [], workspace } }) =>
    caveats.filter(({ kind }) => kind === "uncovered").map((caveat) => caveatText(caveat, workspace)),
  );
  const caveats = [...new Set(uncovered)].slice(-MOST_CAVEATS);
  const undone = one && undonePaths(history, one);
  // An undo's range lies in the workspace of its first change, so one that only reached in from another must not start it.
  const workspace = folder ?? standing.at(-1)?.change.workspace;
  const firstUndoId = standing.find(({ change }) => change.workspace === workspace)?.change.id;
  return { tracks, git, changes: standing.length, firstUndoId, dropped, caveats, undone };
}

/** A page asks for one scope's diffs file by file, so the owner's last scope is kept until the history changes. */
const lastWork = new WeakMap<History, { key: string; work: ReviewedWork }>();

export function reviewedWork(reviewer: Reviewer, { path, ...scope }: FileScope): ReviewedWork {
  const [history, key] = [currentHistory(), JSON.stringify([scope, reviewer.reveal, reviewer.principal])];
  const last = reviewer.context ? undefined : lastWork.get(history);
  const work = last?.key === key ? last.work : workOf(reviewer, history, scope);
  if (!reviewer.context) lastWork.set(history, { key, work });
  if (!path) return work;
  const root = path.replace(/(?<=.)\/$/, "");
  const tracks = work.tracks.filter((track) => isInside(track.path, root) || isInside(track.origin, root));
  const holdsGit = ({ undoId }: { undoId: string }): boolean =>
    Boolean(changeWithId(history, undoId)?.git?.some(({ gitDir }) => isInside(gitDir, root)));
  return { ...work, tracks, git: work.git.filter(holdsGit), caveats: [] };
}

/** Nothing if the comparison shows that nothing is left of the changes. */
function fileOf(
  reviewer: Reviewer,
  work: Pick<ReviewedWork, "undone">,
  track: FileTrack,
  comparison?: Comparison,
): ChangedFile | undefined {
  const { path, origin, spans, changes } = track;
  const moved = path !== origin;
  if (comparison?.sections.length === 0 && !moved) return undefined;
  const [before, after] = [spans[0]?.before, spans.at(-1)?.after];
  const { workspace } = track.lastChange;
  const parts: Pick<DiffSection, "unsure">[] = comparison?.sections.length ? comparison.sections : spans;
  return {
    path: path + (isFolder(after ?? before) ? "/" : ""),
    verb: moved && after ? "moved" : verbOfSpan({ before, after }),
    from: moved ? origin : undefined,
    ...(comparison && !comparison.omitted ? countChanged(comparison.sections) : {}),
    omitted: comparison?.omitted,
    // A link's target is its content, and so may hold a secret.
    notes: comparison?.notes.map((note) => redactorOf(reviewer, track.lastChange).redact(note)) ?? [],
    generated: isGeneratedFile(displayPath(path, workspace), comparison?.start) || undefined,
    outside: changes.every((change) => !isInside(path, change.workspace)) || undefined,
    unsure: parts.find(({ unsure }) => unsure)?.unsure,
    undone: work.undone?.has(path) || undefined,
    undoIds: changes.map(({ id }) => id),
  };
}

export async function changedFiles(reviewer: Reviewer, scope: FileScope, countMs = COUNT_MS): Promise<ChangedFiles> {
  const work = reviewedWork(reviewer, scope);
  const { tracks, undone: _, ...rest } = work;
  const comparisons = new Map<FileTrack, ChangedFile | undefined>();
  const deadline = performance.now() + countMs;
  const isGenerated = (track: FileTrack): number =>
    Number(isGeneratedFile(displayPath(track.path, track.lastChange.workspace)));
  // A lock file could take all the time, so those are counted last.
  const groups = Map.groupBy(tracks, isGenerated);
  await forEachYielding(
    [0, 1].flatMap((key) => groups.get(key) ?? []),
    async (track) => {
      reviewer.context?.signal.throwIfAborted();
      // Only the content shows whether anything is left of a file that someone else changed too.
      const isCompared = performance.now() < deadline || track.spans.length > 1;
      comparisons.set(track, fileOf(reviewer, work, track, isCompared ? await compareTrack(track) : undefined));
    },
  );
  return { ...rest, files: tracks.flatMap((track) => comparisons.get(track) ?? []) };
}

/** Nothing if nothing is left of the file's changes. With `countsOnly` no line is searched for secrets, and none is given. */
export async function comparisonOf(
  reviewer: Reviewer,
  work: Pick<ReviewedWork, "undone">,
  track: FileTrack,
  countsOnly = false,
): Promise<FileComparison | undefined> {
  const comparison = await compareTrack(track, countsOnly ? undefined : redactorOf(reviewer, track.lastChange));
  const file = fileOf(reviewer, work, track, comparison);
  return (
    file && { ...file, sections: countsOnly ? [] : comparison.sections, hasSecrets: comparison.hasSecrets || undefined }
  );
}

/** Keeps the first `most` lines of the diff. The last hunk's heading then still counts all that it had. */
export function cutTo(file: FileComparison, most: number): FileComparison {
  let left = most;
  const sections = file.sections.map((section) => ({
    ...section,
    hunks: section.hunks.flatMap((hunk) => {
      const lines = hunk.lines.slice(0, Math.max(0, left));
      left -= hunk.lines.length;
      return lines.length ? { ...hunk, lines } : [];
    }),
  }));
  return left < 0 ? { ...file, sections, cutLines: -left } : file;
}

/** Whether `path` names this very file, or only a folder around it. A generated folder is named with all that it holds. */
export function namedBy(path: string | undefined, file: ChangedFile): { itself: boolean; orFolder: boolean } {
  const itself =
    path !== undefined && (path === file.path || path === file.from || isGeneratedFile(`${basename(path)}/`));
  return { itself, orFolder: path !== undefined };
}

export async function fileDiff(reviewer: Reviewer, scope: FileScope & { path: string }): Promise<FileComparison> {
  const work = reviewedWork(reviewer, scope);
  const track = work.tracks.find(({ path }) => path === scope.path || `${path}/` === scope.path);
  const file = track && (await comparisonOf(reviewer, work, track));
  if (!file) throw new Refusal(`No change to ${brief(scope.path, 200)} is left to show.`);
  return cutTo(file, MOST_DIFF_LINES);
}

// Files that a program wrote and that nobody reads are folded, since their diffs would bury the rest.

const LOCK_FILE =
  /\.(?:lockb?|lockfile|lock\.(?:json|hcl|ya?ml))$|-lock\.(?:json|ya?ml)$|^(?:npm-shrinkwrap\.json|go\.(?:work\.)?sum|Package\.resolved|pylock\.(?:.+\.)?toml|Manifest\.toml|\.pnp\..*js)$/;
const GENERATED_NAME =
  /\.min\.(?:[cm]?js|css)$|\.(?:[cm]?[jt]s|css)\.map$|\.tsbuildinfo$|\.pb\.(?:go|cc|h|swift)$|_pb2(?:_grpc)?\.pyi?$|[._](?:generated|gen)\.\w+$|\.(?:g|freezed)\.dart$|\.designer\.cs$/i;
const GENERATED_FOLDER = /(?:^|\/)(?:node_modules|__pycache__|__generated__|\.venv|\.yarn)\//;
/** The marks that Go, protoc, Thrift and many others put in a comment at the top. */
const GENERATED_MARK =
  /^[ \t]*(?:\/\/|\/?\*|#|--|<!--).*(?:@generated\b|<auto-generated|\b(?:[Gg]enerated|[Aa]uto-?generated)\b.*\bDO NOT (?:EDIT|MODIFY)\b)/m;

/** `path` is relative to the workspace, and `start` is the first of the file's text, if that is at hand. */
function isGeneratedFile(path: string, start = ""): boolean {
  const name = basename(path);
  return LOCK_FILE.test(name) || GENERATED_NAME.test(name) || GENERATED_FOLDER.test(path) || GENERATED_MARK.test(start);
}
