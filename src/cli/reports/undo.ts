// What `belay undo` prints.

import { terminalReviewer } from "../../app/owner.ts";
import { comparisonOf } from "../../app/review/files.ts";
import type { Reviewer } from "../../app/review/reviewer.ts";
import { previewUndo } from "../../app/review/undo-preview.ts";
import {
  forget,
  type ListedChange,
  listChanges,
  prepareHistory,
  type UndoRequest,
  undoForPerson,
} from "../../app/undo.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { localTime } from "../../text/wording.ts";
import type { UndoProblem } from "../../undo/undo.ts";
import { summaryText, UNSURE_BECAUSE } from "../../undo/wording.ts";
import { fileLine, folded, unifiedDiff } from "../../views/review.ts";
import { doneText, problemText } from "../../views/undo.ts";
import { exitWithReader, print } from "./print.ts";

export interface UndoArguments {
  id?: string;
  to?: string;
  forget?: string;
  path?: string[];
  diff?: boolean;
  reveal?: boolean;
  dryRun?: boolean;
  all?: boolean;
}

const LISTED = 20;

const refusal = (problem: UndoProblem, id: string, count = 1, folder = process.cwd()): Refusal =>
  new Refusal(problemText(problem, { reader: "person", id, count, folder }));

function row({ id, at, kind, title, summary, workspace, git, unsure }: ListedChange): string {
  const time = localTime(at).slice(0, 16);
  const what = `${kind === "command" ? "$" : kind} ${title}`.trimEnd();
  const details = [
    summaryText(summary, workspace, kind),
    git && `git: ${git}`,
    unsure && `unsure: ${UNSURE_BECAUSE[unsure]}`,
  ];
  return [`${id}  ${time}  ${what}`, ...details.filter(Boolean)].join("\n        ");
}

async function list({ principal }: Reviewer, all: boolean): Promise<void> {
  const changes = listChanges(process.cwd(), all ? undefined : LISTED + 1, principal);
  if (!changes.length) return print([`No changes are recorded in ${process.cwd()}.`]);
  const more = !all && changes.splice(LISTED).length ? "; --all lists older ones" : "";
  await print([...changes.map(row), "", `Newest first${more}. Take one back with: belay undo <id>`]);
}

async function showDiff(reviewer: Reviewer, request: UndoRequest): Promise<void> {
  const preview = previewUndo(request, process.cwd(), reviewer.principal);
  if ("problem" in preview) throw refusal(preview.problem, request.id);
  const { workspace, tracks, git, unsure } = preview;
  if (unsure) await print([`unsure: ${UNSURE_BECAUSE[unsure]}, so this may include a person's changes`]);
  if (git) await print([`git: ${git}`]);
  for (const track of tracks) {
    const whole = await comparisonOf(reviewer, {}, track);
    if (!whole) continue;
    const file = folded(whole, { itself: Boolean(request.paths), orFolder: true });
    const more = file.sections.length < whole.sections.length ? "--path shows it" : undefined;
    await print(unifiedDiff(file, workspace), fileLine({ ...file, unsure: undefined }, workspace, more));
  }
}

async function forgetChange({ principal }: Reviewer, id: string): Promise<void> {
  if (principal)
    throw new Refusal("--forget cannot be taken back, so it does not work from a Belay shell. Ask the user to run it.");
  const problem = await forget(id);
  if (problem) throw refusal(problem, id);
  await print([`Forgot ${id}. It can no longer be undone, and what only it kept is freed.`]);
}

export async function runUndo(args: UndoArguments): Promise<void> {
  const { id, to, forget: forgotten, path, diff, reveal, dryRun, all } = args;
  exitWithReader();
  if (id && to) throw new Refusal("Give an id or --to <id>, not both.");
  if (forgotten && (id || to || path || diff || dryRun))
    throw new Refusal("--forget takes an id, and no other option.");
  if (reveal && !diff) throw new Refusal("--reveal goes with --diff.");
  const [reviewer, cwd] = [terminalReviewer(reveal), process.cwd()];
  const { principal } = reviewer;
  await prepareHistory();
  if (forgotten) return forgetChange(reviewer, forgotten);
  const wanted = id ?? to ?? (diff ? listChanges(cwd, 1, principal)[0]?.id : undefined);
  if (!wanted && (path || dryRun)) throw new Refusal("Name the change first: belay undo <id> --path <file>.");
  if (!wanted) return list(reviewer, Boolean(all));
  const request = { id: wanted, later: Boolean(to), paths: path, dryRun };
  if (diff) return showDiff(reviewer, request);
  const { done, problem, count, workspace = cwd } = await undoForPerson(request, cwd, { principal });
  if (problem) throw refusal(problem, wanted, count, workspace);
  await print([doneText(done, { reader: "person", id: wanted, count, folder: workspace, dryRun })]);
}
