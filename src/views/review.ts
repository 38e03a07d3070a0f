// The timeline and diffs in words, for a model's reply and for a person's terminal alike.

import type {
  ChangedFile,
  ChangedFiles,
  ChangeSummary,
  DiffSection,
  FileComparison,
  TimelineEntry,
} from "../app/review/data.ts";
import { brief } from "../text/strings.ts";
import { counted, firstFew, scriptOnOneLine } from "../text/wording.ts";
import { shown } from "../undo/names.ts";
import { shownPathName, summaryText, UNSURE_BECAUSE } from "../undo/wording.ts";

/** Such as `1 modified (a.py); git: branch topic created; unsure`. */
export function changeText(change: ChangeSummary, folder: string, kind: TimelineEntry["kind"]): string {
  const { groups, git, unsure, undone } = change;
  const files = summaryText(groups, folder, kind === "undo" ? kind : "command");
  const state = undone && (undone === "wholly" ? "undone" : "partly undone");
  return [files, git && `git: ${git}`, unsure && "unsure", state].filter(Boolean).join("; ");
}

/** Such as `modified a.py (+3 -1)`. `more` goes last in the brackets. */
export function fileLine(file: ChangedFile, folder: string, more?: string): string {
  const { path, verb, from, added, removed, omitted, notes, outside, unsure } = file;
  const details = [
    added || removed ? [added && `+${added}`, removed && `-${removed}`].filter(Boolean).join(" ") : undefined,
    omitted,
    ...notes.map((note) => brief(note, 200)),
    outside && "outside the workspace",
    file.generated && "generated",
    unsure && `unsure: ${UNSURE_BECAUSE[unsure]}`,
    more,
  ].filter(Boolean);
  const name = (from ? `${shownPathName(from, folder)} → ` : "") + shownPathName(path, folder);
  return `${verb} ${name}${details.length ? ` (${details.join("; ")})` : ""}`;
}

export function totalsText(files: ChangedFile[]): string {
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + (file[key] ?? 0), 0);
  return `${counted(files.length, "file")}, +${sum("added")} -${sum("removed")}`;
}

/** Nobody reads a generated file. One that was removed outside the workspace may be a key that nobody asked to see. */
export const isShownOnlyByName = ({ generated, outside, verb }: ChangedFile): boolean =>
  Boolean(generated || (outside && verb === "deleted"));

/** The file without the lines that are shown only when it is named. For unsure lines, its folder's name will do. */
export function folded(file: FileComparison, named: { itself: boolean; orFolder: boolean }): FileComparison {
  const isShown = ({ unsure }: DiffSection): boolean =>
    (!isShownOnlyByName(file) || named.itself) && (!unsure || named.orFolder);
  return { ...file, sections: file.sections.filter((section) => isShown(section) || !section.hunks.length) };
}

/** With `folder`, each section starts with the `---` and `+++` lines of a unified diff. */
export function unifiedDiff({ path, from = path, sections }: FileComparison, folder?: string): string[] {
  const side = (prefix: string, name: string): string => `${prefix}/${shown(name, folder ?? "")}`.replace("//", "/");
  const withLines = sections.filter(({ hunks }) => hunks.length);
  return withLines.flatMap(({ verb, hunks, unsure }, index) => {
    const [old, now] = [
      verb === "created" ? "/dev/null" : side("a", from),
      verb === "deleted" ? "/dev/null" : side("b", path),
    ];
    const between = unsure ? "[unsure]" : index ? "[then, after changes that are not shown here]" : undefined;
    return [
      ...(between && withLines.length > 1 ? [between] : []),
      ...(folder === undefined ? [] : [`--- ${old}`, `+++ ${now}`]),
      ...hunks.flatMap((hunk) =>
        [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`].concat(hunk.lines),
      ),
    ];
  });
}

/** What the diff does not hold. `running` are the commands whose changes are not yet recorded. */
export function gapLines({ dropped, caveats }: Pick<ChangedFiles, "dropped" | "caveats">, running: string[]): string[] {
  const commands = firstFew(
    running.map((text) => `\`${scriptOnOneLine(text, 40)}\``),
    3,
  );
  return [
    ...(dropped ? [`Left out: ${counted(dropped, "change")} that undo no longer keeps.`] : []),
    ...caveats,
    ...(running.length ? [`Still running, so its changes are not shown yet: ${commands}.`] : []),
  ];
}
