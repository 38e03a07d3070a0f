// What an edit's reply says of renames, imports and type errors.
import type { Context } from "../../app/context.ts";
import type { MadeEdits } from "../../app/edits.ts";
import type { TypeCheck } from "../../app/types/edit-check.ts";
import { placeList, shownPath } from "../../app/types/places.ts";
import type { RefactoringReport } from "../../app/types/refactor.ts";
import type { SourceRange } from "../../code/servers/document.ts";
import { counted } from "../../text/wording.ts";
import { commonFolder } from "../../workspace/paths.ts";
import { matchedByType, uncheckedLines } from "../code-map/matches.ts";

/** Places that were changed need no visit, so more files than this are given by their folder. A preview lists them. */
const NAMED_FILES = 3;

function changedPlaces(context: Context, places: SourceRange[], dryRun: boolean): string {
  const paths = [...new Set(places.map(({ document }) => document.path))];
  const files = `in ${counted(paths.length, "file")}`;
  if (dryRun || paths.length <= NAMED_FILES) return `${files}: ${placeList(context, places)}`;
  return `${files} under ${shownPath(context, commonFolder(paths))}/`;
}
/** For places that the caller must visit. */
const FULL = { linesPerFile: 60, characters: 5000 };

function refactoringLines(context: Context, report: RefactoringReport, dryRun: boolean): string[] {
  const { renamed, replacements, unchecked } = report;
  const where = changedPlaces(context, replacements, dryRun);
  if (!renamed) {
    const done = `${dryRun ? "would update" : "updated"} ${counted(replacements.length, "import")} ${where}`;
    const advice = "These may import what moved, and were not changed. Check them.";
    return [replacements.length ? done : "No import was updated.", ...uncheckedLines(context, unchecked, advice, FULL)];
  }
  const misfits = placeList(context, renamed.misfits);
  const advice = [
    misfits && `At ${misfits} a type must fit another that keeps the old name, and no longer does.`,
    unchecked.length &&
      `${misfits ? "The rest" : "These"} have the old name too, but the server cannot tell what it means there.`,
    "Check them.",
  ];
  return [
    `${dryRun ? "would rename" : "renamed"} ${renamed.from} to ${renamed.to} at ${counted(replacements.length, "place")} ${where}`,
    ...uncheckedLines(context, [...renamed.misfits, ...unchecked], advice.filter(Boolean).join(" "), FULL),
    matchedByType([renamed.server]),
  ];
}

function errorLines(check: TypeCheck): string[] {
  if (check === "late") return ["Type errors are still being checked; a notice will follow."];
  if ("failure" in check) return [`Type errors were not checked: ${check.failure}.`];
  const { count, rows, gaps } = check;
  return [
    `new type errors = ${count}`,
    ...rows,
    ...(count > rows.length ? [`[${count - rows.length} more; CodeMap's diagnostics lists them]`] : []),
    ...gaps.map((gap) => `[Not checked: ${gap}]`),
  ];
}

export function typeLines(
  context: Context,
  { refactorings = [], brokenImports, types }: MadeEdits,
  dryRun: boolean,
): string[] {
  const broken = placeList(context, brokenImports?.places ?? [], FULL);
  const advice = dryRun ? "update_imports would mend them." : "Mend them, or undo this and move with update_imports.";
  return [
    ...refactorings.flatMap((report) => refactoringLines(context, report, dryRun)),
    ...(broken ? [`broken imports = ${broken}`, advice] : []),
    ...(brokenImports?.gap ? [`Not every file was checked for broken imports: ${brokenImports.gap}.`] : []),
    ...(types ? errorLines(types) : []),
  ];
}
