// Words what the code map found without a language server: outlines, and mentions by name.
import type { FileOutline, FolderOutline, MapGaps, MapTarget, MentionList } from "../../code/map/answers.ts";
import { splitName } from "../../code/map/names.ts";
import { SKIP_CAUSES } from "../../code/map/source.ts";
import { brief } from "../../text/strings.ts";
import { counted } from "../../text/wording.ts";
import { matchedByName } from "./matches.ts";
import { filePager, folderPager, type MapAnswer, mentionPager } from "./pages.ts";

/** One line that counts the files by cause, with an example of each. */
function skippedNote(skipped: MapGaps["skipped"], { showPath }: MapTarget): string[] {
  const parts = [...Map.groupBy(skipped, ({ why }) => why)].map(([why, files]) => {
    const example = files[0]?.path ? ` (${showPath(files[0].path)}${files.length > 1 ? ", …" : ""})` : "";
    return `${files.length} ${SKIP_CAUSES[why]}${example}`;
  });
  return parts.length ? [`skipped = ${parts.sort().join(", ")}`] : [];
}

function lossyNote(paths: string[], { showPath }: MapTarget): string[] {
  const [first, ...others] = paths.toSorted();
  if (first === undefined) return [];
  const files = others.length ? `${showPath(first)} and ${others.length} more are` : `${showPath(first)} is`;
  return [`${files} not UTF-8. The encoding is unknown, so names outside ASCII are missing or wrong.`];
}

function gapNotes(
  { skipped, lossy, isListed, pending, total }: MapGaps,
  target: MapTarget,
  ifPending: string,
): string[] {
  return [
    ...skippedNote(skipped, target),
    ...lossyNote(lossy, target),
    ...(isListed ? [] : ["The folder is too large to list whole. Give a narrower path."]),
    ...(pending ? [`pending = ${pending} of ${total} files ${ifPending}`] : []),
  ];
}

export function wordedFile(outline: FileOutline): MapAnswer {
  const { target, file, definitions, noun, unparsed, lossy, ignoresQuery, versions } = outline;
  const notes = lossyNote(lossy ? [file] : [], target);
  if (unparsed) {
    notes.unshift(`Lines ${unparsed.join("-")} did not parse cleanly, so some of their definitions may be missing.`);
  } else if (!definitions.length) notes.unshift(`${target.showPath(file)} has no ${noun}.`);
  return {
    heading: ignoresQuery ? "The file has no word of the query. This is its whole outline." : undefined,
    pager: filePager(definitions, target),
    notes,
    ...versions,
  };
}

export function wordedFolder(outline: FolderOutline): MapAnswer {
  const { target, items, fileCount, gaps, ignoresQuery, versions } = outline;
  const unmatched = `No file ${gaps.pending ? "parsed so far " : ""}has a word of the query. This outline ignores it.`;
  return {
    heading: ignoresQuery ? unmatched : undefined,
    pager: folderPager(items, fileCount, target),
    notes: gapNotes(gaps, target, "not parsed yet. Call again soon, as parsing goes on, or narrow path."),
    ...versions,
  };
}

function nothingFound({ question, name: asked, occurs, gaps: { skipped, total, pending } }: MentionList): string {
  const [name, searched] = [brief(asked), counted(total - pending, "source file")];
  const isEncoding = skipped.every(({ why }) => why === "encoding");
  const next = isEncoding ? "Read those with ReadFiles and their encoding." : "Use Search for those.";
  if (skipped.length) return `Nothing was found for ${name}, but some files were skipped. ${next}`;
  if (occurs === "nowhere") return `${name} was not found in ${searched}.`;
  if (question === "callers") return `No call of ${name} was found in ${searched}. references shows its other uses.`;
  if (question === "callees" && occurs === "defined") return `${name} calls nothing.`;
  if (question === "references" && occurs === "as text")
    return `${name} occurs only in strings or comments. Use Search for those.`;
  return `No definition of ${name} was found. references shows its uses.`;
}

/** `why` types were not followed, where they could have been. */
export function wordedMentions(list: MentionList, why?: string): MapAnswer {
  const { target, name, rows, gaps, versions } = list;
  return {
    pager: mentionPager(rows, splitName(name).name, target, target.root),
    notes: [
      ...(rows.length ? [] : [nothingFound(list)]),
      ...gapNotes(gaps, target, "not searched. Give a narrower path."),
      ...(why === undefined ? [] : [matchedByName(why)]),
    ],
    ...versions,
  };
}
