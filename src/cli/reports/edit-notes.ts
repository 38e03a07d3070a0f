// Tells a person who watches a terminal of the thread's edits and undos, which never pass through a shell.
import { logReader, watchLog } from "../../activity/log-reader.ts";
import { changedFiles } from "../../app/review/files.ts";
import { changeWithId, currentHistory } from "../../app/review/history.ts";
import { createQueue } from "../../runtime/queue.ts";
import { counted, visibleLine } from "../../text/wording.ts";
import { fileLine } from "../../views/review.ts";

const MOST_FILES = 10;

async function notesOf(threadId: string, undoId: string): Promise<string[]> {
  const change = changeWithId(currentHistory(), undoId);
  if (change?.threadId !== threadId) return [];
  const { files, git } = await changedFiles({}, { undoId });
  const lines = [
    ...files.slice(0, MOST_FILES).map((file) => fileLine(file, change.workspace)),
    ...(files.length > MOST_FILES ? [`and ${counted(files.length - MOST_FILES, "more file")}`] : []),
    ...git.map(({ text }) => `git: ${text}`),
  ];
  return lines.map((line) => visibleLine(`${change.kind} ${undoId}: ${line}`));
}

/** From now on, and for as long as the process lives, gives `show` a line for each file. */
export function followEdits(threadId: string, show: (line: string) => void): void {
  const [read, queue] = [logReader(true), createQueue()];
  watchLog(() => {
    for (const { kind, undoId } of read()) {
      if (!undoId || kind === "command") continue;
      // A change that cannot be read is no reason to leave the terminal.
      queue.run(async () => (await notesOf(threadId, undoId)).forEach(show)).catch(() => {});
    }
  });
}
