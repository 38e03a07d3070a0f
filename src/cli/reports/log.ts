// What `belay log` prints.
import { homedir } from "node:os";
import type { LogEntry } from "../../activity/log.ts";
import { logReader, watchLog } from "../../activity/log-reader.ts";
import { terminalReviewer } from "../../app/owner.ts";
import { currentHistory, type History, scopeTest, sinceScope } from "../../app/review/history.ts";
import { changeSummary, rowOf, type TimelineRow, threadWorkspaces, titleOf } from "../../app/review/timeline.ts";
import { brief } from "../../text/strings.ts";
import { localTime, visible } from "../../text/wording.ts";
import { markedPath, notableSteps, verbOf } from "../../undo/history/change.ts";
import { stepsOf } from "../../undo/history/history.ts";
import { changeText } from "../../views/review.ts";
import { isInside, realPath } from "../../workspace/paths.ts";
import { exitWithReader } from "./print.ts";

export interface LogArguments {
  json?: boolean;
  follow?: boolean;
  thread?: string;
  lines?: number;
  here?: boolean;
  since?: string;
  full?: boolean;
}

const USUAL_LINES = 100;

/** The nearest workspace around the current folder. The home folder does not count as one. */
function projectHere(): string {
  const [here, home] = [process.cwd(), realPath(homedir())];
  const around = [...threadWorkspaces().values()].filter((folder) => isInside(here, folder) && !isInside(home, folder));
  return around.sort((a, b) => b.length - a.length)[0] ?? here;
}

function outcomeOf({ outcome, approvalId }: TimelineRow): string {
  // The rest of a hold's message is advice for the model.
  const reasons = approvalId && /\(.*?\)(?=\. Nothing)/s.exec(outcome)?.[0];
  return reasons ? `held as ${approvalId} ${brief(reasons, 120)}` : brief(outcome, 160);
}

function forPeople({ thread }: LogEntry, row: TimelineRow, history: History, full?: boolean): string {
  const { at, principal, kind, workspace, change, undoId } = row;
  const head = [localTime(at), thread || "-", principal, kind].join("  ");
  const changed = change && changeText(changeSummary({}, history, change), workspace, kind);
  // An edit is nothing but its files.
  const [text, files] =
    kind === "edit" && changed && !full
      ? [changed]
      : [full ? row.text.trimEnd() : titleOf({ reveal: true }, history, row), changed];
  const result = [full ? row.outcome : outcomeOf(row), files, undoId && `undo_id = ${undoId}`]
    .filter(Boolean)
    .join(", ");
  return visible(`${head}  ${text}  → ${result}`).replaceAll("\n", "\n    ");
}

function forPrograms(entry: LogEntry, { change }: TimelineRow): string {
  const files =
    change && notableSteps(stepsOf(change.seq)).map((step) => ({ path: markedPath(step), verb: verbOf(step) }));
  return JSON.stringify({ ...entry, files });
}

export function showLog({ json, follow, thread, lines, here, since, full }: LogArguments): void {
  const reviewer = terminalReviewer();
  const scope = { ...sinceScope(since), threadId: thread, folder: here ? projectHere() : undefined };
  const read = logReader();
  function print(most: number): number {
    const [entries, history, workspaces] = [read(), currentHistory(), threadWorkspaces()];
    const isWanted = scopeTest(reviewer, history, scope);
    const rows = entries
      .map((entry) => ({ entry, row: rowOf(entry, history, workspaces) }))
      .filter(({ row }) => isWanted(row));
    const texts = rows
      .slice(-most)
      .map(({ entry, row }) => (json ? forPrograms(entry, row) : forPeople(entry, row, history, full)));
    if (texts.length) process.stdout.write(`${texts.join("\n")}\n`);
    return rows.length;
  }
  exitWithReader();
  // Watched first, so that nothing falls between the first reading and the watch.
  if (follow) watchLog(() => print(Infinity));
  const most = lines ?? (json || since ? Infinity : USUAL_LINES);
  const count = print(most);
  if (json || follow) return;
  if (count === 0) console.error(thread || here || since ? "No entry matches." : "Nothing has been logged yet.");
  else if (count > most && !lines) console.error(`These are the last ${most} of ${count}; --lines shows more.`);
}
