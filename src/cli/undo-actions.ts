// `belay undo`. The person owns the store, so every principal's changes are theirs to see and take back.
import { basename, dirname, join, resolve } from "node:path";
import { record } from "../activity/log.ts";
import { Refusal } from "../runtime/refusal.ts";
import { visible } from "../text/wording.ts";
import { changesAfter, findChange, type Heading, type Recorded, recentChanges } from "../undo/history/history.ts";
import { recoverInterrupted } from "../undo/history/journal.ts";
import { patchOf } from "../undo/history/patch.ts";
import { selectSteps } from "../undo/history/selection.ts";
import { storeExists } from "../undo/history/store.ts";
import { listPaths } from "../undo/history/summary.ts";
import { undoChanges, unknownId } from "../undo/undo.ts";
import { isInside, realPath } from "../workspace/paths.ts";

export interface UndoRequest {
  id?: string;
  to?: string;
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

function row({ id, at, kind, title, summary }: Heading): string {
  const time = new Date(at).toLocaleString("sv").slice(0, 16);
  const what = `${kind === "command" ? "$" : kind} ${title}`.trimEnd();
  return `${id}  ${time}  ${what}\n        ${summary}`;
}

function changesFor(id: string, withLater: boolean): [Recorded, ...Recorded[]] {
  const first = storeExists() ? findChange(id) : undefined;
  if (!first) throw unknownId(id);
  const related = ({ workspace, steps, pending }: Recorded): boolean =>
    !pending && (workspace === first.workspace || steps.some(({ path }) => isInside(path, first.workspace)));
  return [first, ...(withLater ? changesAfter(first.seq).filter(related) : [])];
}

/** A link that is named is meant itself. */
function named(path: string): string {
  const absolute = resolve(path);
  return join(realPath(dirname(absolute)), basename(absolute));
}

async function list(all: boolean): Promise<void> {
  const changes = storeExists() ? recentChanges(process.cwd(), all ? -1 : LISTED + 1) : [];
  if (!changes.length) return print(`No changes are recorded in ${process.cwd()}.`);
  const more = !all && changes.splice(LISTED).length ? "; --all lists older ones" : "";
  await print(`${changes.map(row).join("\n")}\n\nNewest first${more}. Take one back with: belay undo <id>`);
}

export async function runUndo({ id, to, path, diff, dryRun, all }: UndoRequest): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on("error", () => process.exit(0));
  if (id && to) throw new Refusal("Give an id or --to <id>, not both.");
  await recoverInterrupted();
  const wanted = id ?? to ?? (diff && storeExists() ? recentChanges(process.cwd(), 1)[0]?.id : undefined);
  if (!wanted && (path || dryRun)) throw new Refusal("Name the change first: belay undo <id> --path <file>.");
  if (!wanted) return list(Boolean(all));
  const changes = changesFor(wanted, Boolean(to));
  const only = path?.map(named);
  const [{ principal, workspace }] = changes;
  if (diff) {
    for (const piece of patchOf(selectSteps(changes, only).steps, workspace)) await print(piece);
    return;
  }
  const { text, undoId, paths } = await undoChanges(changes, { principal, threadId: "", workspace }, { only, dryRun });
  if (undoId) {
    record({
      thread: "",
      principal,
      kind: "undo",
      text: `${wanted}: ${listPaths(paths, workspace)}`,
      outcome: "done",
      undoId,
    });
  }
  await print(text);
}
