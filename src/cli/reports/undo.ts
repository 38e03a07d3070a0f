// What `belay undo` prints.
import {
  forget,
  type ListedChange,
  listChanges,
  prepareHistory,
  type UndoRequest,
  undoForPerson,
  viewChanges,
} from "../../app/undo.ts";
import { Refusal } from "../../runtime/refusal.ts";
import { localTime, visible } from "../../text/wording.ts";
import type { UndoProblem } from "../../undo/undo.ts";
import { summaryText, UNSURE_BECAUSE } from "../../undo/wording.ts";
import { diffText, doneText, problemText } from "../../views/undo.ts";

export interface UndoArguments {
  id?: string;
  to?: string;
  forget?: string;
  path?: string[];
  diff?: boolean;
  dryRun?: boolean;
  all?: boolean;
}

const LISTED = 20;

/** What a model wrote must not act on the person's terminal. */
async function print(text: string): Promise<void> {
  const safe = process.stdout.isTTY ? visible(text.replace(/\r$/gm, "")) : text;
  await new Promise((done) => process.stdout.write(`${safe}\n`, done));
}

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

async function list(all: boolean): Promise<void> {
  const changes = listChanges(process.cwd(), all ? undefined : LISTED + 1);
  if (!changes.length) return print(`No changes are recorded in ${process.cwd()}.`);
  const more = !all && changes.splice(LISTED).length ? "; --all lists older ones" : "";
  await print(`${changes.map(row).join("\n")}\n\nNewest first${more}. Take one back with: belay undo <id>`);
}

async function showDiff(request: UndoRequest): Promise<void> {
  const view = viewChanges(request, process.cwd());
  if ("problem" in view) throw refusal(view.problem, request.id);
  if (view.unsure) await print(`unsure: ${UNSURE_BECAUSE[view.unsure]}, so this may include a person's changes`);
  if (view.git) await print(`git: ${view.git}`);
  for (const file of view.files) await print(diffText(file, view.workspace));
}

export async function runUndo({ id, to, forget: forgotten, path, diff, dryRun, all }: UndoArguments): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on("error", () => process.exit(0));
  if (id && to) throw new Refusal("Give an id or --to <id>, not both.");
  if (forgotten && (id || to || path || diff || dryRun))
    throw new Refusal("--forget takes an id, and no other option.");
  await prepareHistory();
  if (forgotten) {
    const problem = await forget(forgotten);
    if (problem) throw refusal(problem, forgotten);
    return print(`Forgot ${forgotten}. It can no longer be undone, and what only it kept is freed.`);
  }
  const wanted = id ?? to ?? (diff ? listChanges(process.cwd(), 1)[0]?.id : undefined);
  if (!wanted && (path || dryRun)) throw new Refusal("Name the change first: belay undo <id> --path <file>.");
  if (!wanted) return list(Boolean(all));
  const request = { id: wanted, later: Boolean(to), paths: path, dryRun };
  if (diff) return showDiff(request);
  const { done, problem, count, workspace = process.cwd() } = await undoForPerson(request, process.cwd());
  if (problem) throw refusal(problem, wanted, count, workspace);
  await print(doneText(done, { reader: "person", id: wanted, count, folder: workspace, dryRun }));
}
