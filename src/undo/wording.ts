// A change's paths, summary and caveats in words. Notices and the log store these, and every view shows them.
import { brief } from "../text/strings.ts";
import type { Caveat, Sample, StepGroup, UncoveredPath, UnsureReason } from "./history/change.ts";
import type { ChangeHeading } from "./history/history.ts";
import { shown } from "./names.ts";

const FEW = 4;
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

/** Such as `2 deleted (a.py, .env), 1 created (notes/)`. */
export function summaryText(summary: StepGroup[], folder: string, kind: ChangeHeading["kind"] = "command"): string {
  const parts = summary.map(({ verb, count, examples, hasMore, within }) => {
    // Where not all can be named, a few modified files tell as much as more would.
    const names = examples
      .slice(0, hasMore && verb === "modified" ? 2 : undefined)
      .map((path) => shownPathName(path, folder))
      .join(", ");
    const where = within ? `in ${shownPathName(within, folder)}` : `${names}${hasMore ? ", …" : ""}`;
    return `${count} ${kind === "undo" ? UNDO_VERBS[verb] : verb} (${where})`;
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
