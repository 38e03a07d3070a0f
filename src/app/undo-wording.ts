// Undo's results in words, for a model's reply and for a person's terminal alike.
import { brief } from "../text/strings.ts";
import type { Caveat, Sample, StepGroup, UncoveredPath, UnsureReason } from "../undo/history/change.ts";
import type { ChangeHeading } from "../undo/history/history.ts";
import type { FileDiff } from "../undo/history/patch.ts";
import { shown } from "../undo/names.ts";
import type { UndoDone, UndoProblem } from "../undo/undo.ts";

/** An undo as it was asked for, and by whom. The advice names the fields or the flags that this reader has. */
export interface UndoSubject {
  reader: "model" | "person" | "page";
  id: string;
  /** How many changes a range holds. */
  count: number;
  /** Paths are shown relative to this. */
  folder: string;
  dryRun?: boolean;
}

const FEW = 4;
const MANY = 20;
/** With the usual verbs, "Undid …: 1 deleted" would read as the change that was undone. */
const UNDO_VERBS = { deleted: "removed", modified: "reverted", created: "restored" };

export const UNSURE_BECAUSE: Record<UnsureReason, string> = {
  background: "it ran in the background",
  slow: "it took over 2 s",
  unseen: "it outlived its server",
  overlap: "another thread's command ran at the same time",
};

/** A folder's path keeps its last "/". */
export function shownPathName(path: string, folder: string): string {
  const isFolder = path.length > 1 && path.endsWith("/");
  const name = shown(isFolder ? path.slice(0, -1) : path, folder);
  return (name.length > 160 ? brief(name, 160) : name) + (isFolder ? "/" : "");
}

function listOf<Item>({ first, count }: Sample<Item>, name: (item: Item) => string, most: number): string {
  const names = first.slice(0, most).map((item) => name(item));
  return names.join(", ") + (count > names.length ? ` and ${count - names.length} more` : "");
}

export const listPaths = (paths: Sample, folder: string, most = FEW): string =>
  listOf(paths, (path) => shownPathName(path, folder), most);

const listTexts = (texts: string[]): string => listOf({ first: texts, count: texts.length }, String, FEW);

/** Such as `2 deleted (a.py, .env), 1 created (notes/)`. */
export function summaryText(summary: StepGroup[], folder: string, kind: ChangeHeading["kind"] = "command"): string {
  const parts = summary.map(({ verb, count, examples, hasMore }) => {
    // Where not all can be named, a few modified files tell as much as more would.
    const names = examples
      .slice(0, hasMore && verb === "modified" ? 2 : undefined)
      .map((path) => shownPathName(path, folder))
      .join(", ");
    return `${count} ${kind === "undo" ? UNDO_VERBS[verb] : verb} (${names}${hasMore ? ", …" : ""})`;
  });
  return parts.join(", ");
}

function uncoveredText({ path, verb, movedTo, reason }: UncoveredPath, folder: string): string {
  return `${shownPathName(path, folder)} (${movedTo ? `moved to ${shownPathName(movedTo, folder)}` : verb}; ${reason})`;
}

/** `undoId` is that of the change which the caveat belongs to. */
export function caveatText(caveat: Caveat, folder: string, undoId = "ID"): string {
  switch (caveat.kind) {
    case "uncovered":
      return `Not covered by undo: ${listOf(caveat.paths, (path) => uncoveredText(path, folder), FEW)}.`;
    case "lost":
      return `Undo has no copy of what was in ${listPaths(caveat.paths, folder)}.`;
    case "moved in":
      return `Moved in from a place that is not covered, so undo will not remove: ${listPaths(caveat.paths, folder)}.`;
    case "interrupted":
      return `Undo goes back only to the last edit or later command in ${listPaths(caveat.paths, folder)}.`;
    case "later command":
      return "What changed after a later command started is counted as that command's.";
    case "incomplete": {
      const where = caveat.folder === folder ? "this workspace" : shownPathName(caveat.folder, folder);
      return `Undo does not cover all of ${where}: ${caveat.reason}. Paths that a command plainly names are saved first.`;
    }
    case "keeps": {
      const size = `${(caveat.bytes / 2 ** 30).toFixed(1)} GiB`;
      return `Undo keeps ${size} that this removed. The user can free that space with \`belay undo --forget ${undoId}\`.`;
    }
    case "no watches":
      return "The system has no file watches left, so undo now scans the workspace around each command.";
    case "text":
      return caveat.text;
  }
}

const titleOf = ({ id, count }: UndoSubject): string => (count > 1 ? `${count} changes, back to before ${id}` : id);

const HOW = {
  model: { choose: "undo_paths", all: 'undo_paths ["."]', allBut: 'undo_paths [".", "!<path>"]' },
  person: { choose: "--path", all: "`--path .`", allBut: "`--path . '!<path>'`" },
  page: { choose: "the list of files", all: "every file chosen", allBut: "that file not chosen" },
};

function leftAloneLines(leftAlone: Sample, { folder, reader }: UndoSubject): string[] {
  const paths = listPaths(leftAlone, folder, MANY);
  const advice = `Name them in ${HOW[reader].choose} to restore them too.`;
  return leftAlone.count ? [`Left alone, as a person or another chat may have changed them: ${paths}. ${advice}`] : [];
}

export function doneText(done: UndoDone, subject: UndoSubject): string {
  const { folder, dryRun } = subject;
  const line = (start: string, paths: Sample): string[] =>
    paths.count ? [`${start}: ${listPaths(paths, folder)}`] : [];
  const summary = summaryText(done.summary, folder, "undo");
  return [
    `${dryRun ? "Would undo" : "Undid"} ${titleOf(subject)}${summary ? `: ${summary}` : "."}`,
    ...line("Merged with later changes, which are kept", done.merged),
    ...line("Left in place, with their folders", done.leftInPlace),
    ...leftAloneLines(done.leftAlone, subject),
    ...new Set(done.caveats.map((caveat) => caveatText(caveat, folder))),
    ...(done.git ? [`git = ${done.git}`] : []),
    ...(done.undoId ? [`undo_id = ${done.undoId}`] : []),
  ].join("\n");
}

export function problemText(problem: UndoProblem, subject: UndoSubject): string {
  const { id, folder, reader } = subject;
  const { choose, all, allBut } = HOW[reader];
  const paths = "paths" in problem ? listPaths(problem.paths, folder, MANY) : "";
  const cannot = (cause: string, advice: string): string =>
    `Cannot undo ${titleOf(subject)}: ${cause}. Nothing was changed. ${advice}`;
  switch (problem.kind) {
    case "unknown id":
      return (
        `There is no change with the undo id ${brief(problem.id, 40)}. Use an undo_id from an earlier reply; they are ` +
        "kept for up to 7 days. `belay undo` lists them."
      );
    case "not touched":
      return `That change did not touch ${paths}. See it with: belay undo ${id} --diff`;
    case "nothing to undo": {
      const [leftAlone] = leftAloneLines(problem.leftAlone, subject);
      return leftAlone
        ? `Nothing was undone. ${leftAlone}`
        : `Nothing to undo: the files are already as they were before ${id}.`;
    }
    case "conflict": {
      const what = [paths, listTexts(problem.git)].filter(Boolean).join(", ");
      const first = problem.laterIds.length
        ? `Undo the later changes first (${listTexts(problem.laterIds)}), or restore`
        : "Restore";
      return cannot(`it would lose later changes to ${what}`, `${first} only other files with ${choose}.`);
    }
    case "lost":
      return cannot(`no reliable copy is kept of what was in ${paths}`, `Restore the rest with ${allBut}.`);
    case "only copy":
      return cannot(
        `it would remove the only copy of ${paths}`,
        `Move that to where it belongs, or keep it with ${allBut}.`,
      );
    case "part of a database":
      return cannot(
        `the database ${shownPathName(problem.database, folder)} would be restored without ${paths === shownPathName(problem.database, folder) ? "its main file" : paths}, which would corrupt it`,
        `Restore all of its files, after undoing any later change to them, or leave it out with ${allBut}.`,
      );
    case "open database":
      return cannot(
        `${brief(problem.program, 40) || "a program"} (process ${problem.pid}) has the database file ${shownPathName(problem.path, folder)} open`,
        `Stop it and try again, or leave the database out with ${allBut}.`,
      );
    case "unsure":
      return cannot(
        `${UNSURE_BECAUSE[problem.reason]}, so a person or another chat may have made part of it. The undo would overwrite or remove ${paths}`,
        `Name the command's own files in ${choose}, or take all with ${all}.`,
      );
    case "git":
      return `Cannot undo ${titleOf(subject)}. ${problem.obstacles.slice(0, FEW).join(" ")} Nothing was changed.`;
  }
}

function entryText(entry: NonNullable<FileDiff["before"]>): string {
  return entry.kind === "link"
    ? `link to ${shown(entry.data, "")}`
    : `${entry.kind} ${entry.mode?.toString(8) ?? ""}`.trim();
}

/** One path of a unified diff, under a line that says what happened to it. */
export function diffText({ path, before, after, hunks, omitted }: FileDiff, folder: string): string {
  const states = [before, after].flatMap((entry) => (entry ? [entryText(entry)] : []));
  const isPlain = states.every((state) => state === states[0] && !state.startsWith("link"));
  const verb = !after ? "deleted" : before ? "modified" : "created";
  const name = shownPathName((after ?? before)?.kind === "folder" ? `${path}/` : path, folder);
  const side = (entry: FileDiff["before"], prefix: string): string =>
    entry?.kind === "file" ? `${prefix}/${shown(path, folder)}` : "/dev/null";
  return [
    `${verb} ${name}${isPlain ? "" : ` (${states.join(" → ")})`}`,
    ...(omitted ? [`(${omitted.reason}: ${omitted.sizes.join(" → ")} bytes)`] : []),
    ...(hunks.length ? [`--- ${side(before, "a")}`, `+++ ${side(after, "b")}`, ...hunks] : []),
  ].join("\n");
}
