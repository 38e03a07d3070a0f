// One request applied to one file's text: whether the thread has seen enough for it, and the bytes that result. Pure.

import { Refusal } from "../../runtime/refusal.ts";
import { PLACEHOLDER, type Redactor } from "../../secrets/redact.ts";
import { brief } from "../../text/strings.ts";
import { type Masked, masked, unmasked } from "../hidden.ts";
import { type Lines, linesOf, startOf, withLineFeeds } from "../lines.ts";
import { lacking, type Range, union } from "../ranges.ts";
import { MAX_EDIT_BYTES, revisionOf } from "../read/text-file.ts";
import type { ReadRecord } from "../read-records.ts";
import { type Splice, spliced } from "../splice.ts";
import type { Pair } from "./blocks.ts";
import { carried } from "./carry.ts";
import { bytesAfter, type Document } from "./document.ts";
import { EditFailure } from "./failure.ts";
import { type Hunk, hunksOf } from "./hunks.ts";
import { patchSplices, unseenByPatches } from "./line-patch.ts";
import { linesSought, searchSplices } from "./match/search-replace.ts";
import type { Rewrite } from "./request.ts";
import { slipInContent, slipInPatches } from "./slips.ts";

export interface Rewritten {
  bytes: Buffer;
  text: string;
  hunks: Hunk[];
  /** The two texts as they may be shown, with secrets hidden. */
  shown: { before: Lines; after: Lines };
  notes: string[];
  /** The new text has a placeholder that stands for no value of this file. */
  strayPlaceholder: boolean;
  record: ReadRecord;
}

interface Subject {
  document: Document;
  view: Masked;
  shown: Lines;
  revision: string;
  /** What the thread last saw of the file, and the same again if that is still what it holds. */
  known?: ReadRecord;
  current?: ReadRecord;
}

type Planned = { splices: Splice[]; notes?: string[] };

const ROWS_AROUND = 5;
const FIRST_LINES = 50;

export const tooLarge = (what: string): Refusal =>
  new Refusal(`${what} over ${MAX_EDIT_BYTES / 2 ** 20} MiB, the limit for an edit. Use BashCommand for it.`);

export const notSeen = (known: ReadRecord | undefined): string =>
  known ? "It has changed since you read it." : "You have not read it yet.";

/** The lines to read about some places, or the start of the file when there are none. */
export function around(ranges: Range[], total: number): Range[] {
  const wider = ranges.map(
    ([first, last]): Range => [Math.max(1, first - ROWS_AROUND), Math.min(total, last + ROWS_AROUND)],
  );
  const found = union(wider);
  return found.length ? found : [[1, Math.min(total, FIRST_LINES)]];
}

/** The file's own byte order mark stays, so one that was copied into the request is dropped. */
const unmarked = ({ mark }: Document, text: string): string =>
  mark && text.startsWith("\ufeff") ? text.slice(1) : text;

function replaced({ document, view, known, current }: Subject, given: string): Planned {
  const unseen = lacking([[1, document.total]], current?.lines ?? []);
  if (unseen.length) {
    throw new EditFailure(current ? "To replace it, you must have read all of it." : notSeen(known), { unseen });
  }
  const content = unmarked(document, given);
  // A file with no line end yet takes those of the content.
  const text = document.starts.length > 1 ? withLineFeeds(content) : content;
  return { splices: [{ start: 0, end: view.text.length, text }] };
}

function planned(subject: Subject, request: Rewrite, terse: boolean): Planned {
  const { document, view, shown, revision, known, current } = subject;
  const { total } = document;
  switch (request.mode) {
    case "create":
      if (total) throw new Refusal("It exists and is not empty. Read it, then edit it.");
      return replaced(subject, request.content);
    case "replace":
      return replaced(subject, request.content);
    case "search_replace": {
      const [only, another] = request.pairs;
      if (!total && only && !only.search && !another) return replaced(subject, only.replace);
      const pairs = request.pairs.map(
        (pair): Pair => ({
          ...pair,
          search: unmarked(document, pair.search),
          replace: unmarked(document, pair.replace),
        }),
      );
      if (known || !total) return searchSplices(view, shown, { ...request, pairs }, known ?? { lines: [] }, terse);
      throw new EditFailure(notSeen(known), {
        unseen: [[1, total]],
        needed: around(linesSought(view, shown, request), total),
      });
    }
    case "line_patch": {
      if (request.revision !== revision) {
        const patched = request.patches.map(
          ({ start_line, delete_lines }): Range => [start_line, start_line + delete_lines],
        );
        const message = `Revision ${brief(request.revision, 20)} is stale; it is now ${revision}. Check the line numbers.`;
        throw new EditFailure(message, { unseen: [[1, total]], needed: around(patched, total) });
      }
      const splices = patchSplices(shown, request.patches);
      const unseen = unseenByPatches(request.patches, total, current?.lines ?? []);
      if (unseen.length) throw new EditFailure("The patches touch lines that you have not been shown.", { unseen });
      return { splices };
    }
  }
}

/** A likely slip is refused once only, since it may be meant. */
function refuseSlip({ document, current }: Subject, request: Rewrite, hunks: Hunk[]): void {
  const slip =
    request.mode === "line_patch"
      ? slipInPatches(document, request.patches)
      : request.mode === "replace" && slipInContent(document, request.content, hunks);
  if (!slip) return;
  const warned = revisionOf(JSON.stringify(request));
  if (current?.warned !== warned) throw new EditFailure(`${slip} If it is meant, send the same again.`, { warned });
}

/** In a file that had no secret, a new one lies at the changes, so the rest is searched only if one is found there. */
function withNewSecretsHidden(after: Lines, hunks: Hunk[], redactor: Redactor): Lines {
  const [first, last] = [hunks[0], hunks.at(-1)];
  if (!first || !last) return after;
  const [start, end] = [first.to + 1 - ROWS_AROUND, last.to + last.added + 1 + ROWS_AROUND];
  const changed = after.text.slice(startOf(after, start), startOf(after, end));
  return redactor.findSecrets(changed).length ? linesOf(redactor.redact(after.text)) : after;
}

/** `terse` spares the work of explaining a miss. */
export function rewrite(
  document: Document,
  request: Rewrite,
  known: ReadRecord | undefined,
  redactor: Redactor,
  terse = false,
): Rewritten {
  if (document.binary)
    throw new Refusal("It is binary. If it is UTF-16 text, give encoding; to replace it, delete it first.");
  const view = masked(document.text, redactor);
  const revision = revisionOf(document.bytes);
  const current = known?.revision === revision ? known : undefined;
  const subject = {
    document,
    view,
    shown: view.hidden.length ? linesOf(view.text) : document,
    revision,
    known,
    current,
  };
  const { splices, notes = [] } = planned(subject, request, terse);
  const length = splices.reduce((sum, { start, end, text }) => sum + text.length - (end - start), view.text.length);
  if (length > MAX_EDIT_BYTES) throw tooLarge("The result would be");

  const real = unmasked(view, splices);
  const hunks = hunksOf(document, real);
  refuseSlip(subject, request, hunks);
  const bytes = bytesAfter(document, hunks);
  if (bytes.length > MAX_EDIT_BYTES) throw tooLarge("The result would be");

  const text = spliced(document.text, real);
  // A value that was hidden stays so in the diff, even if the edit takes away what gave it away as a secret.
  const after = view.hidden.length
    ? linesOf(redactor.redact(spliced(view.text, splices)))
    : withNewSecretsHidden(linesOf(text), hunks, redactor);
  const strayPlaceholder =
    !view.hidden.length && splices.some((splice) => PLACEHOLDER.test(splice.text)) && !PLACEHOLDER.test(document.text);
  const seen = "content" in request ? { lines: union([[1, after.total]]) } : carried(current, hunks);
  const record = { revision: revisionOf(bytes), ...seen };
  return { bytes, text, hunks, shown: { before: subject.shown, after }, notes, strayPlaceholder, record };
}
