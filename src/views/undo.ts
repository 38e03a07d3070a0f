// An undo's result or refusal in words, for a model's reply, a person's terminal and the page.
import { brief } from "../text/strings.ts";
import { firstFew } from "../text/wording.ts";
import type { Sample } from "../undo/history/change.ts";
import type { UndoDone, UndoProblem } from "../undo/undo.ts";
import { caveatText, listPaths, shownPathName, summaryText, UNSURE_BECAUSE } from "../undo/wording.ts";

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
      const what = [paths, firstFew(problem.git, FEW)].filter(Boolean).join(", ");
      const first = problem.laterIds.length
        ? `Undo the later changes first (${firstFew(problem.laterIds, FEW)}), or restore`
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
