// Plans a batch, entry by entry, on a draft of the files. Every entry that fails is reported.
import { isUtf8 } from "node:buffer";
import { paced } from "../../runtime/pace.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { Redactor } from "../../secrets/redact.ts";
import { emptyFile, formatOf, isGarbledBy, isWideEncoding } from "../../text/encoding.ts";
import { mayWrite } from "../../undo/inspect.ts";
import { displayPath, isInside, type MayName, missingFile } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import { revisionOf } from "../read/text-file.ts";
import { documentOf } from "./document.ts";
import { type BatchDraft, bytesOf, type DraftFile, isLink, pathState, refuseSecondHardLink } from "./draft.ts";
import { EditRefusal, type FailedEntry } from "./failure.ts";
import type { ResolvedEntry, TextEdit } from "./request.ts";
import { applyTextEdit, notSeen, type TextEditResult, withContext } from "./rewrite.ts";

/** A reply has room to show the nearest text for only this many failed entries. */
const EXPLAINED_FAILURES = 8;

export interface PlannedEdit {
  step: ResolvedEntry;
  verb: "created" | "edited" | "unchanged" | "deleted" | "moved";
  file: DraftFile;
  /** For an edit of the file's text. `was` is the text before it. */
  rewritten?: TextEditResult & { was: string };
}

export interface PlanContext extends BatchDraft {
  redactor: Redactor;
  mayName: MayName;
  signal: AbortSignal;
}

function existingFile(context: PlanContext, path: string): DraftFile {
  const { was, now } = pathState(context, path);
  if (now) return now;
  throw was ? new Refusal("An earlier entry moves or deletes it.") : missingFile(path, context.cwd, context.mayName);
}

/**
 * An entry that names no encoding uses the one that the file was read with, unless the file is UTF-8 text. UTF-16
 * without a byte order mark is often valid UTF-8 too, but it has NULs.
 */
function encodingOf(step: ResolvedEntry, file: DraftFile, bytes: Buffer): string | undefined {
  const read = file.record?.encoding;
  if (step.encoding || !read) return step.encoding;
  const isUtf8Text = isUtf8(bytes) && !(isWideEncoding(read) && bytes.includes(0));
  return file.bytes || !isUtf8Text ? read : undefined;
}

/** A UTF-8 file that was read in another encoding looked garbled, and an edit would write that garbled text back. */
async function refuseMisread(step: ResolvedEntry, { record, origin }: DraftFile, bytes: Buffer): Promise<void> {
  if (step.encoding || !record?.encoding || bytes !== origin?.bytes || record.revision !== revisionOf(bytes)) return;
  if (!isGarbledBy(bytes, (await formatOf(bytes, record.encoding)).codec)) return;
  throw new Refusal(`It was read as ${record.encoding}, but is valid UTF-8. Read it again without encoding.`);
}

const makesFile = (request: TextEdit): boolean =>
  "content" in request || (request.mode === "search_replace" && request.pairs.every(({ search }) => !search));

/** Refuses a new file that clashes with a folder, or whose name is an existing file's plus a line range or a space. */
function checkNewPath({ places, cwd, mayName }: PlanContext, path: string): void {
  const [clash] =
    [...places].find(
      ([other, { now }]) =>
        now && !now.origin?.stats.isDirectory() && other !== path && (isInside(other, path) || isInside(path, other)),
    ) ?? [];
  if (clash) {
    throw new Refusal(`An earlier entry has ${displayPath(clash, cwd)}, and no name can be both a file and a folder.`);
  }
  const meant = path.replace(/(?::\d+-\d*|\s)$/, "");
  if (meant !== path && statsOf(meant)?.isFile() && mayName(meant)) {
    throw new Refusal(`It does not exist. To change ${displayPath(meant, cwd)}, give just that path.`);
  }
}

async function planTextEdit(
  context: PlanContext,
  step: ResolvedEntry,
  request: TextEdit,
  skipHints: boolean,
): Promise<PlannedEdit> {
  const state = pathState(context, step.target);
  if (isLink(state.now) || (step.linkPath !== step.target && context.places.has(step.linkPath))) {
    throw new Refusal("It is a symlink that an earlier entry moves or deletes. Use two calls.");
  }
  const file =
    state.now ?? (makesFile(request) ? { bytes: await emptyFile(step.encoding) } : existingFile(context, step.target));
  if (!state.now) checkNewPath(context, step.target);
  const bytes = bytesOf(file, context.cwd);
  const { origin } = file;
  if (origin && !(origin.stats.mode & 0o222 && mayWrite(origin.path))) {
    throw new Refusal("It is read-only. Run chmod u+w on it if it should change.");
  }
  refuseSecondHardLink(context, file);
  await refuseMisread(step, file, bytes);
  const encoding = encodingOf(step, file, bytes);
  const document = await documentOf(bytes, encoding);
  const rewritten = applyTextEdit(document, request, file.record, context.redactor, skipHints);
  const verb = !state.now ? "created" : rewritten.bytes.equals(bytes) ? "unchanged" : "edited";
  if (verb !== "unchanged") Object.assign(file, { bytes: rewritten.bytes, record: { ...rewritten.record, encoding } });
  state.now = file;
  return { step, verb, file, rewritten: { ...rewritten, was: document.text } };
}

async function planDelete(context: PlanContext, step: ResolvedEntry): Promise<PlannedEdit> {
  const file = existingFile(context, step.target);
  // Deleting a symlink loses no content.
  const bytes = isLink(file) ? undefined : bytesOf(file, context.cwd);
  if (bytes?.length && file.record?.revision !== revisionOf(bytes)) {
    const { binary, total } = await documentOf(bytes, encodingOf(step, file, bytes));
    if (!binary && total)
      throw new EditRefusal(notSeen(file.record), { unseen: [[1, total]], needed: withContext([], total) });
    throw new EditRefusal(
      `${notSeen(file.record)} It is binary (${bytes.length} bytes); send the same again to delete it.`,
      { shown: [] },
    );
  }
  pathState(context, step.target).now = undefined;
  return { step, verb: "deleted", file };
}

function planMove(context: PlanContext, step: ResolvedEntry, to: string): PlannedEdit {
  const file = existingFile(context, step.target);
  if (file.origin && !file.origin.stats.isFile() && !isLink(file))
    throw new Refusal("Only files can be moved here. Use BashCommand for it.");
  const destination = pathState(context, to);
  if (destination.now) {
    const next = destination.now.origin?.stats.isDirectory()
      ? "Add the file's name to it"
      : "Choose another name, or delete it first";
    throw new Refusal(`${displayPath(to, context.cwd)} already exists. ${next}.`);
  }
  checkNewPath(context, to);
  destination.now = file;
  pathState(context, step.target).now = undefined;
  return { step, verb: "moved", file };
}

function failedEntryOf(context: PlanContext, step: ResolvedEntry, error: unknown): FailedEntry {
  if (!(error instanceof Refusal)) throw error;
  const failure = { index: step.index, name: step.name, message: error.message };
  const file = context.places.get(step.target)?.now;
  if (!(error instanceof EditRefusal) || !file?.origin?.bytes) return failure;
  if (file.bytes)
    return { ...failure, message: `${error.message}\n(This is judged after the earlier entries for this file.)` };
  const { path, bytes } = file.origin;
  return {
    ...failure,
    remedy: { ...error.remedy, path, revision: revisionOf(bytes), encoding: encodingOf(step, file, bytes) },
  };
}

/** Refuses a batch that removes a secret from one file and writes its placeholder into another, losing the value. */
function lostSecrets({ places, redactor }: PlanContext, outcomes: PlannedEdit[]): FailedEntry[] {
  const strays = outcomes.filter(({ rewritten }) => rewritten?.strayPlaceholder);
  const count = (bytes: Buffer | undefined): number => redactor.findSecrets(bytes?.toString() ?? "").length;
  const kept = new Set([...places.values()].map(({ now }) => now));
  const loses = ({ file }: PlannedEdit): boolean =>
    count(file.origin?.bytes) > count(kept.has(file) ? (file.bytes ?? file.origin?.bytes) : undefined);
  const message =
    "Its placeholder would be written as text while another entry removes the real value. Move the value with BashCommand.";
  return strays.length && outcomes.some(loses)
    ? strays.map(({ step }) => ({ index: step.index, name: step.name, message }))
    : [];
}

async function planEntry(context: PlanContext, step: ResolvedEntry, skipHints: boolean): Promise<PlannedEdit> {
  const { request } = step;
  if (request.mode === "move") return planMove(context, step, step.to as string);
  return request.mode === "delete" ? planDelete(context, step) : planTextEdit(context, step, request, skipHints);
}

export async function planBatch(
  context: PlanContext,
  steps: (ResolvedEntry | FailedEntry)[],
): Promise<{ outcomes: PlannedEdit[]; failures: FailedEntry[] }> {
  const [outcomes, failures]: [PlannedEdit[], FailedEntry[]] = [[], []];
  const plan = async (step: ResolvedEntry | FailedEntry): Promise<unknown> => {
    if (!("request" in step)) return failures.push(step);
    try {
      return outcomes.push(await planEntry(context, step, failures.length >= EXPLAINED_FAILURES));
    } catch (error) {
      return failures.push(failedEntryOf(context, step, error));
    }
  };
  await paced(steps, plan, { deadline: Infinity, signal: context.signal });
  return { outcomes, failures: [...failures, ...lostSecrets(context, outcomes)] };
}
export type { PlanContext as Planner, PlannedEdit as Outcome }; // SHIM
