// What `belay diff` prints.
import { terminalReviewer } from "../../app/owner.ts";
import type { ChangedFile, FileScope } from "../../app/review/data.ts";
import { comparisonOf, namedBy, reviewedWork } from "../../app/review/files.ts";
import { reviewedPath, sinceScope } from "../../app/review/history.ts";
import { checkThreadKnown, unfinishedCommands } from "../../app/review/timeline.ts";
import { prepareHistory } from "../../app/undo.ts";
import { counted, visible } from "../../text/wording.ts";
import { fileLine, folded, gapLines, isShownOnlyByName, totalsText, unifiedDiff } from "../../views/review.ts";
import { exitWithReader, print } from "./print.ts";

export interface DiffArguments {
  path?: string;
  since?: string;
  thread?: string;
  stat?: boolean;
  reveal?: boolean;
}

export async function runDiff({ path: given, since, thread, stat, reveal }: DiffArguments): Promise<void> {
  exitWithReader();
  const reviewer = terminalReviewer(reveal);
  await prepareHistory();
  if (thread !== undefined) checkThreadKnown(reviewer, thread);
  const here = process.cwd();
  const path = given === undefined ? undefined : reviewedPath(given, here);
  // A path that is named is shown whichever workspace it was changed from.
  const scope: FileScope = { ...sinceScope(since), threadId: thread, folder: thread || path ? undefined : here, path };
  const work = reviewedWork(reviewer, scope);
  const files: ChangedFile[] = [];
  let unsure = 0;
  for (const track of work.tracks) {
    const whole = await comparisonOf(reviewer, work, track, stat);
    if (!whole) continue;
    const { sections, ...file } = whole;
    const shown = folded(whole, namedBy(path, whole));
    const isFolded = shown.sections.length < sections.length;
    files.push(file);
    if (isFolded && !isShownOnlyByName(file)) unsure++;
    const heading = fileLine(file, here, isFolded ? "name it to see all" : undefined);
    await (stat ? print([heading]) : print(unifiedDiff(shown, here), heading));
  }
  const git = work.git.map(({ text, undoId, unsure }) => `git: ${text} (undo_id ${undoId}${unsure ? "; unsure" : ""})`);
  const gaps = gapLines(work, await unfinishedCommands(reviewer, { ...scope, folder: thread ? undefined : here }));
  if (!files.length && !git.length) {
    const [who, when] = [thread ? `Thread ${thread} has` : "Chats have", since ? ` since ${since}` : ""];
    const where = path ?? scope.folder;
    return console.error(visible([`${who} left no change${where ? ` in ${where}` : ""}${when}.`, ...gaps].join("\n")));
  }
  const doubt = unsure
    ? [`The unsure changes to ${counted(unsure, "file")} may be partly your own. \`belay diff .\` shows them.`]
    : [];
  await print([...git, ...(stat ? [totalsText(files)] : []), ...doubt, ...gaps]);
}
