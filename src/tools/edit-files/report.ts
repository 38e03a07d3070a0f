// The reply to a batch that succeeded: the place or a short diff of each entry, new syntax errors and the undo id.
import { BATCH_PARSE_MS, type SyntaxReport } from "../../app/edit-syntax.ts";
import type { MadeEdits } from "../../app/edits.ts";
import { MAX_PARSE_BYTES, MAX_PARSE_MS } from "../../code/syntax/languages.ts";
import type { PlannedEdit } from "../../files/edit/plan.ts";
import { diffPlaces, MAX_SAMPLED_LINES, shortDiff } from "../../files/edit/short-diff.ts";
import { type Budget, roughHead, share, surelyFits } from "../../text/budget.ts";
import { counted, firstFew, mebibytes } from "../../text/wording.ts";
import type { Thread } from "../../threads/thread.ts";
import { displayPath } from "../../workspace/paths.ts";

/** The changed lines shown for each entry: the first of these with which the reply fits. */
const DIFF_LINES = [12, 4, 0];
const PREVIEW_LINES = [MAX_SAMPLED_LINES, 60, ...DIFF_LINES];
const WOULD = { created: "create", edited: "edit", deleted: "delete", moved: "move", unchanged: "not change" };

/** Names the entries that were applied as one. */
function joinedEntries({ request }: PlannedEdit["entry"]): string[] {
  if (request.mode !== "search_replace" || !request.firstEntry) return [];
  return [`entries ${request.firstEntry}-${request.firstEntry + request.pairs.length - 1}`];
}

function describe({ entry, verb, textEdit }: PlannedEdit, thread: Thread, dryRun: boolean, limit: number): string[] {
  // A model that has forgotten its own `cd` would take a relative name for one in the workspace's root.
  const newName = (path: string): string => (thread.cwd === thread.workspace ? displayPath(path, thread.cwd) : path);
  const name = verb === "created" && thread.cwd !== thread.workspace ? entry.target : entry.name;
  const action = `${dryRun ? `would ${WOULD[verb]}` : verb} ${name}`;
  if (!textEdit) return [entry.to ? `${action} to ${newName(entry.to)}` : action];
  const notes = [
    ...(verb === "created" ? [counted(textEdit.diff.total, "line")] : []),
    ...textEdit.notes,
    ...(textEdit.strayPlaceholder ? ["its placeholder is plain text, not the hidden value"] : []),
  ];
  const remarks = [...joinedEntries(entry), ...notes].join("; ");
  const heading = remarks ? `${action} (${remarks})` : action;
  if (verb !== "edited") return [heading];
  // The model has just spelled out both the old and the new text. A match that could surprise it has a note.
  const asGiven = entry.request.mode === "search_replace" && !notes.length;
  if (asGiven && !dryRun) return [heading, diffPlaces(textEdit.diff)];
  return [heading, ...shortDiff(entry.name, textEdit.diff, limit)];
}

function syntaxLines({ errors, unparsed }: SyntaxReport): string[] {
  if (!unparsed.length) return errors;
  const limits = `${mebibytes(MAX_PARSE_BYTES)} or ${MAX_PARSE_MS / 1000} s a file, ${BATCH_PARSE_MS / 1000} s a call`;
  return [`[Not parsed, past the limit of ${limits}: ${firstFew(unparsed, 5)}]`, ...errors];
}

export function successText(
  { planned, syntax, undoId }: MadeEdits,
  { dryRun, onTypes }: { dryRun: boolean; onTypes: string[] },
  thread: Thread,
  budget: Budget,
): string {
  const lastOf = new Map(planned.filter(({ verb }) => verb !== "moved").map((edit) => [edit.file, edit]));
  const allProblems = syntaxLines(syntax).join("\n");
  const problems = roughHead(allProblems, share(budget, 0.4)).trimEnd();
  const ending = [
    problems,
    problems.length < allProblems.trimEnd().length ? "[More syntax errors follow; a compiler lists them]" : "",
    ...onTypes,
    dryRun ? "Dry run: nothing was written." : "",
    undoId ? `undo_id = ${undoId}` : "",
  ].filter(Boolean);
  let text = "";
  for (const limit of dryRun ? PREVIEW_LINES : DIFF_LINES) {
    let above = "";
    const entries = planned.flatMap((edit) => {
      // A rename has a summary of its own, and only a preview shows its lines.
      if (edit.entry.request.mode === "splice" && !(dryRun && limit)) return [];
      const final = !dryRun && edit.textEdit && lastOf.get(edit.file) === edit;
      const [heading = "", ...rows] = describe(edit, thread, dryRun, limit);
      // Edits of one file that follow each other share a heading.
      const isRepeated = heading === above;
      above = heading;
      return [...(isRepeated ? [] : [heading]), ...rows, ...(final ? [`revision = ${edit.textEdit?.revision}`] : [])];
    });
    text = [...entries, ...ending].join("\n");
    if (surelyFits(text, dryRun ? budget : share(budget, 0.5))) break;
  }
  return text;
}
