// Applies one edit to one file's text in memory: checks that the thread has read enough, and computes the new bytes.
import { Refusal } from "../../runtime/refusal.ts";
import { PLACEHOLDER, type Redactor } from "../../secrets/redact.ts";
import { brief } from "../../text/strings.ts";
import { mebibytes } from "../../text/wording.ts";
import { type MaskedText, maskSecrets, restoreSecrets } from "../hidden.ts";
import { crlfTest, lineEndKind, normalizeSearch, withLineEnds } from "../line-ends.ts";
import { chomp, type IndexedText, indexText, lineAt, startOf, withLineFeeds } from "../lines.ts";
import { type LineRange, mergeRanges, subtractRanges } from "../ranges.ts";
import { MAX_EDIT_BYTES, revisionOf } from "../read/text-file.ts";
import type { ReadRecord } from "../read-records.ts";
import { seenAfterEdit } from "../read-records.ts";
import { applySplices, type Splice, splicedSpans } from "../splice.ts";
import type { SearchPair } from "./blocks.ts";
import { bytesAfter, type EditDocument } from "./document.ts";
import { EditRefusal } from "./failure.ts";
import { type EditHunk, hunksOf } from "./hunks.ts";
import { patchSplices, unseenByPatches } from "./line-patch.ts";
import { occurrences } from "./match/occurrences.ts";
import { matchedLines, type SearchRequest, searchSplices } from "./match/search-replace.ts";
import { mistakeInContent, mistakeInPatches } from "./mistakes.ts";
import type { TextEdit } from "./request.ts";
import { type DiffSample, sampleDiff } from "./short-diff.ts";

/** What a reply says of an edit. It is small, however large the file. */
export interface EditSummary {
  diff: DiffSample;
  notes: string[];
  /** The new text has a placeholder that stands for no value of this file. */
  strayPlaceholder: boolean;
  revision: string;
}

export interface TextEditResult extends EditSummary {
  bytes: Buffer;
  text: string;
  hunks: EditHunk[];
  record: ReadRecord;
}

interface EditedFile {
  document: EditDocument;
  view: MaskedText;
  shown: IndexedText;
  revision: string;
  /** The thread's read record, of whatever revision. */
  known?: ReadRecord;
  /** The same record, but only if the file has not changed since. */
  current?: ReadRecord;
}

interface PlannedSplices {
  splices: Splice[];
  notes?: string[];
  /** The line ends of each splice's text, if the edit is meant to change them. */
  newEnds?: string[];
}

const ROWS_AROUND = 5;
const FIRST_LINES = 50;

export const overEditLimit = (what: string): Refusal =>
  new Refusal(`${what} over ${mebibytes(MAX_EDIT_BYTES)}, the limit for an edit. Use BashCommand for it.`);

export const notSeen = (known: ReadRecord | undefined): string =>
  known?.revision ? "It has changed since you read it." : "You have not read it yet.";

/** Widens ranges by a few lines of context. With no ranges, returns the start of the file. */
export function withContext(ranges: LineRange[], total: number): LineRange[] {
  const wider = ranges.map(
    ([first, last]): LineRange => [Math.max(1, first - ROWS_AROUND), Math.min(total, last + ROWS_AROUND)],
  );
  const found = mergeRanges(wider);
  return found.length ? found : [[1, Math.min(total, FIRST_LINES)]];
}

/** The file's own byte order mark stays, so one that was copied into the request is dropped. */
const withoutBom = ({ mark }: EditDocument, text: string): string =>
  mark && text.startsWith("\ufeff") ? text.slice(1) : text;

function replaceWhole({ document, view, known, current }: EditedFile, given: string): PlannedSplices {
  const unseen = subtractRanges([[1, document.total]], current?.lines ?? []);
  if (unseen.length) {
    throw new EditRefusal(current ? "To replace it, you must have read all of it." : notSeen(known), { unseen });
  }
  const content = withoutBom(document, given);
  // A file with no line end yet takes those of the content.
  const text = document.starts.length > 1 ? withLineFeeds(content) : content;
  return { splices: [{ start: 0, end: view.text.length, text }] };
}

/** Whoever can spell out text that stands in just one place knows what is there, and so need not have read the file. */
function occursOnce(shown: IndexedText, { search, block, line }: SearchPair): boolean {
  const text = block ? chomp(search) : search;
  if (!text.trim()) return false;
  const [at, another] = occurrences(shown.text, text);
  if (at === undefined || another !== undefined) return false;
  // A line hint that points elsewhere could pick a looser match there.
  return !line || (lineAt(shown, at) <= line && line <= lineAt(shown, at + text.length - 1));
}

function planSearch(file: EditedFile, request: SearchRequest, skipHints: boolean): PlannedSplices {
  const { document, view, shown, known, current } = file;
  const { bytes, total } = document;
  const [first, second] = request.pairs;
  if (!total && first && !first.search && !second) return replaceWhole(file, first.replace);

  const hasReturn = first && !first.block && (first.search + first.replace).includes("\r");
  const kind = hasReturn ? lineEndKind(bytes, document) : undefined;
  const spelled = first && kind && normalizeSearch(view.text, kind, first.search, first.replace);
  const pairs = request.pairs.map((pair): SearchPair => {
    const { search, replace } = spelled ?? pair;
    return { ...pair, search: withoutBom(document, search), replace: withoutBom(document, replace) };
  });
  if (!known && total && !pairs.every((pair) => occursOnce(shown, pair))) {
    const needed = withContext(matchedLines(view, shown, pairs), total);
    throw new EditRefusal(notSeen(known), { unseen: [[1, total]], needed });
  }
  // Replacing every CRLF must leave the plain line feeds alone, as in a CSV file with line breaks inside its fields.
  const allCrlf = request.all && spelled?.spellsCrlf;
  if (allCrlf && kind === "LF" && !spelled.search.trim()) throw new Refusal("It has no CRLF: its line ends are LF.");
  const accepts = allCrlf && kind !== "LF" ? crlfTest(bytes, document, shown) : undefined;
  const searches = { ...request, pairs, accepts, currentLines: current?.lines };
  const found = searchSplices(view, shown, searches, known ?? { lines: [] }, skipHints);
  return { ...found, newEnds: spelled?.newEnds };
}

function planSplices(file: EditedFile, request: TextEdit, skipHints: boolean): PlannedSplices {
  const { document, shown, revision, current } = file;
  const { total } = document;
  switch (request.mode) {
    case "create":
      if (total) throw new Refusal("It exists and is not empty. Read it, then edit it.");
      return replaceWhole(file, request.content);
    case "replace":
      return replaceWhole(file, request.content);
    case "search_replace":
      return planSearch(file, request, skipHints);
    case "splice": {
      if (request.basis !== document.text)
        throw new Refusal("It changed while the edit was being planned. Call again.");
      const { toView, toSource } = file.view;
      const splices = request.splices.map(({ start, end, text }) => ({ start: toView(start), end: toView(end), text }));
      const isExact = ({ start, end }: Splice): boolean =>
        toSource(toView(start)) === start && toSource(toView(end)) === end;
      if (!request.splices.every(isExact)) throw new Refusal("The edit would change part of a hidden value.");
      return { splices };
    }
    case "line_patch": {
      if (request.revision !== revision) {
        const patched = request.patches.map(
          ({ start_line, delete_lines }): LineRange => [start_line, start_line + delete_lines],
        );
        const message = `Revision ${brief(request.revision, 20)} is stale; it is now ${revision}. Check the line numbers.`;
        throw new EditRefusal(message, { unseen: [[1, total]], needed: withContext(patched, total) });
      }
      const splices = patchSplices(shown, request.patches);
      const unseen = unseenByPatches(request.patches, total, current?.lines ?? []);
      if (unseen.length) throw new EditRefusal("The patches touch lines that you have not been shown.", { unseen });
      return { splices };
    }
  }
}

/** A likely mistake is refused only once, since it may be intended. */
function refuseLikelyMistake({ document, current }: EditedFile, request: TextEdit, hunks: EditHunk[]): void {
  const mistake =
    request.mode === "line_patch"
      ? mistakeInPatches(document, request.patches)
      : request.mode === "replace" && mistakeInContent(document, request.content, hunks);
  if (!mistake) return;
  const warned = revisionOf(JSON.stringify(request));
  if (current?.warned?.includes(warned)) return;
  throw new EditRefusal(`${mistake} If it is meant, send the same again.`, { warned });
}

/** A model that sends the same text again is often trying to change the line ends. */
function unchangedNote(document: EditDocument, request: TextEdit): string {
  const note = "the new text equals the old";
  const kind = lineEndKind(document.bytes, document);
  const sentCrlf = "content" in request && request.content.includes("\r\n");
  if (kind === "LF" && !sentCrlf) return note;
  const fields = sentCrlf ? String.raw`search "\n", replace "\r\n"` : String.raw`search "\r\n", replace "\n"`;
  return `${note}; to change its ${kind} line ends, send ${fields} and replace_all`;
}

/** A new secret can only be near a change, so the whole text is scanned again only if one is found there. */
function withNewSecretsHidden(after: IndexedText, hunks: EditHunk[], redactor: Redactor): IndexedText {
  const [first, last] = [hunks[0], hunks.at(-1)];
  if (!first || !last) return after;
  const [start, end] = [first.to + 1 - ROWS_AROUND, last.to + last.added + 1 + ROWS_AROUND];
  const changed = after.text.slice(startOf(after, start), startOf(after, end));
  return redactor.findSecrets(changed).length ? indexText(redactor.redact(after.text)) : after;
}

/** `skipHints` saves the work of finding the nearest text for a search that does not match. */
export function applyTextEdit(
  document: EditDocument,
  request: TextEdit,
  known: ReadRecord | undefined,
  redactor: Redactor,
  skipHints = false,
): TextEditResult {
  if (document.binary)
    throw new Refusal(
      "It is binary. If it is UTF-16 text, give encoding utf-16le or utf-16be; to replace it, delete it first.",
    );
  const view = maskSecrets(document.text, redactor);
  const revision = revisionOf(document.bytes);
  const current = known?.revision === revision ? known : undefined;
  const file = {
    document,
    view,
    shown: view.hidden.length ? indexText(view.text) : document,
    revision,
    known,
    current,
  };
  const { splices, notes = [], newEnds } = planSplices(file, request, skipHints);
  const length = splices.reduce((sum, { start, end, text }) => sum + text.length - (end - start), view.text.length);
  if (length > MAX_EDIT_BYTES) throw overEditLimit("The result would be");

  const real = restoreSecrets(view, splices);
  const hunks = hunksOf(document, real);
  refuseLikelyMistake(file, request, hunks);
  const text = applySplices(document.text, real);
  const lines = indexText(text);
  let bytes = bytesAfter(document, hunks);
  if (newEnds) {
    bytes = withLineEnds(bytes, document, lines, splicedSpans(real), newEnds);
    notes.push(`line ends are ${lineEndKind(bytes, { ...document, lineEnd: "\n" })} now`);
  }
  if (bytes.length > MAX_EDIT_BYTES) throw overEditLimit("The result would be");
  if (document.total && bytes.equals(document.bytes)) notes.push(unchangedNote(document, request));

  // A masked value stays masked in the diff, even if the edit removes the name that marked it as a secret.
  const masked = view.hidden.length ? indexText(applySplices(view.text, splices)) : lines;
  const after = withNewSecretsHidden(masked, hunks, redactor);
  const strayPlaceholder =
    !view.hidden.length && splices.some((splice) => PLACEHOLDER.test(splice.text)) && !PLACEHOLDER.test(document.text);
  const seen = "content" in request ? { lines: mergeRanges([[1, after.total]]) } : seenAfterEdit(current, hunks);
  // The reply does not show the lines that Belay itself changed.
  if (request.mode === "splice") seen.lines = lines.total === document.total ? (current?.lines ?? []) : [];
  const record = { revision: revisionOf(bytes), ...seen };
  const diff = sampleDiff(hunks, file.shown, after);
  return { bytes, text, hunks, diff, notes, strayPlaceholder, revision: record.revision, record };
}
