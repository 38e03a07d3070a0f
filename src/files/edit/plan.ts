// Plans a batch, entry by entry, on a draft of the files. Every entry that fails is reported.
import { isUtf8 } from "node:buffer";
import { dirname, join, relative } from "node:path";
import { Refusal } from "../../runtime/refusal.ts";
import { shouldYield, yieldToEventLoop } from "../../runtime/yielding.ts";
import type { Redactor } from "../../secrets/redact.ts";
import { emptyFile, formatOf, isGarbledBy, isWideEncoding } from "../../text/encoding.ts";
import { mayWrite } from "../../undo/inspect.ts";
import { foldCase, ignoresCase } from "../../workspace/letter-case.ts";
import { displayPath, fromWorkspaceRoot, isInside, type MayName, missingFile } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import { revisionOf } from "../read/text-file.ts";
import { documentOf } from "./document.ts";
import { mayBeNotebook, refuseDocument } from "./document-rules.ts";
import {
  type BatchDraft,
  bytesOf,
  claimOtherSpelling,
  type DraftFile,
  isLink,
  pathState,
  refuseSecondHardLink,
} from "./draft.ts";
import { EditRefusal, type FailedEntry } from "./failure.ts";
import type { ResolvedEntry, TextEdit } from "./request.ts";
import { mergeRun, runsOf, splitRun } from "./runs.ts";
import { applyTextEdit, type EditSummary, notSeen, withContext } from "./text-edit.ts";

/** A reply has room to show the nearest text for only this many failed entries. */
const EXPLAINED_FAILURES = 8;
/** Each further entry on a file leaves several copies of it as garbage, which the runtime is slow to collect unasked. */
const BYTES_BETWEEN_COLLECTIONS = 16 * 2 ** 20;

export interface PlannedEdit {
  entry: ResolvedEntry;
  verb: "created" | "edited" | "unchanged" | "deleted" | "moved";
  file: DraftFile;
  /** For an edit of the file's text. */
  textEdit?: EditSummary;
}

export interface PlanContext extends BatchDraft {
  redactor: Redactor;
  mayName: MayName;
  signal: AbortSignal;
}

function existingFile(context: PlanContext, path: string): DraftFile {
  const { was, now } = pathState(context, path);
  if (now) return now;
  throw was
    ? new Refusal("An earlier entry moves or deletes it.")
    : missingFile(path, context.cwd, context.mayName, context.workspace);
}

/**
 * An entry that names no encoding uses the one that the file was read with, unless the file is UTF-8 text. UTF-16
 * without a byte order mark is often valid UTF-8 too, but it has NULs. For a notebook, an encoding means its JSON.
 */
function encodingOf(entry: ResolvedEntry, file: DraftFile, bytes: Buffer): string | undefined {
  const read = file.record?.encoding;
  if (entry.encoding || !read) return entry.encoding;
  const isUtf8Text = isUtf8(bytes) && !(isWideEncoding(read) && bytes.includes(0));
  return file.bytes || !isUtf8Text || mayBeNotebook(entry.target, bytes) ? read : undefined;
}

/** A UTF-8 file that was read in another encoding looked garbled, and an edit would write that garbled text back. */
async function refuseMisread(entry: ResolvedEntry, { record, origin }: DraftFile, bytes: Buffer): Promise<void> {
  if (entry.encoding || !record?.encoding || bytes !== origin?.bytes || record.revision !== revisionOf(bytes)) return;
  if (!isGarbledBy(bytes, (await formatOf(bytes, record.encoding)).codec)) return;
  throw new Refusal(`It was read as ${record.encoding}, but is valid UTF-8. Read it again without encoding.`);
}

const makesFile = (request: TextEdit): boolean =>
  "content" in request || (request.mode === "search_replace" && request.pairs.every(({ search }) => !search));

/** Whether the first component in which two paths differ is the same name in another case. */
function differInCase(path: string, other: string): boolean {
  const [names, otherNames] = [path.split("/"), other.split("/")];
  const at = names.findIndex((name, index) => name !== otherNames[index]);
  return at >= 0 && foldCase(names[at] as string) === foldCase(otherNames[at] ?? "");
}

/** After `cd src/ui`, a new `src/a.ts` would land in `src/ui/src`, which the model hardly means. */
function refuseForgottenCd({ cwd, workspace }: PlanContext, path: string): void {
  const rooted = isInside(cwd, workspace) && fromWorkspaceRoot(path, cwd, workspace);
  const [top = ""] = relative(workspace, cwd).split("/");
  if (!rooted || !isInside(path, join(cwd, top)) || statsOf(join(cwd, top))) return;
  throw new Refusal(
    `The shell is in ${cwd}, so this would create ${path}. Did you mean ${rooted}? If not, make the folder first.`,
  );
}

/** Refuses a new file that clashes with an earlier entry, or whose path looks like a mistake. */
function checkNewPath(context: PlanContext, path: string): void {
  const { paths, cwd, mayName } = context;
  for (const [other, { now }] of paths) {
    if (!now || now.origin?.stats.isDirectory() || other === path) continue;
    const earlier = `An earlier entry has ${displayPath(other, cwd)}`;
    if (isInside(other, path) || isInside(path, other)) {
      throw new Refusal(`${earlier}, and no name can be both a file and a folder.`);
    }
    if (differInCase(path, other) && ignoresCase(dirname(path))) {
      throw new Refusal(`${earlier}, and this disk ignores case. Spell both the same way.`);
    }
  }
  refuseForgottenCd(context, path);
  const meant = path.replace(/(?::\d+-\d*|\s)$/, "");
  if (meant !== path && statsOf(meant)?.isFile() && mayName(meant)) {
    throw new Refusal(`It does not exist. To change ${displayPath(meant, cwd)}, give just that path.`);
  }
}

async function planTextEdit(
  context: PlanContext,
  entry: ResolvedEntry,
  request: TextEdit,
  skipHints: boolean,
): Promise<PlannedEdit> {
  const state = pathState(context, entry.target);
  if (isLink(state.now) || (entry.linkPath !== entry.target && context.paths.has(entry.linkPath))) {
    throw new Refusal("It is a symlink that an earlier entry moves or deletes. Use two calls.");
  }
  const file: DraftFile =
    state.now ??
    (makesFile(request) ? { bytes: await emptyFile(entry.encoding) } : existingFile(context, entry.target));
  if (!state.now) checkNewPath(context, entry.target);
  const bytes = bytesOf(file, context.cwd);
  const [{ origin }, { redactor }] = [file, context];
  if (origin && !(origin.stats.mode & 0o222 && mayWrite(origin.path))) {
    throw new Refusal("It is read-only. Run chmod u+w on it if it should change.");
  }
  refuseSecondHardLink(context, file);
  refuseDocument(context, entry, request, bytes);
  await refuseMisread(entry, file, bytes);
  const edit = { bytes, request, encoding: encodingOf(entry, file, bytes), record: file.record, redactor, skipHints };
  const ofCells = mayBeNotebook(entry.target, bytes)
    ? await (await import("./notebook.ts")).editNotebook(edit)
    : undefined;
  const encoding = ofCells ? undefined : edit.encoding;
  const document = await documentOf(ofCells ? Buffer.alloc(0) : bytes, encoding);
  const result = ofCells ?? applyTextEdit(document, request, file.record, redactor, skipHints);
  const verb = !state.now ? "created" : result.bytes.equals(bytes) ? "unchanged" : "edited";
  if (verb !== "unchanged") {
    file.bytes = result.bytes;
    file.texts = ofCells ? undefined : { before: file.texts?.before ?? document.text, after: result.text };
    file.record = { ...result.record, encoding, warned: file.record?.warned };
  }
  state.now = file;
  // Only the summary is kept, or 200 entries on one file would hold 200 copies of it.
  const { diff, notes, strayPlaceholder, revision } = result;
  if (verb === "created" && result.text.startsWith("#!")) notes.push("not executable");
  return { entry, verb, file, textEdit: { diff, notes, strayPlaceholder, revision } };
}

async function planDelete(context: PlanContext, entry: ResolvedEntry): Promise<PlannedEdit> {
  const file = existingFile(context, entry.target);
  if (file.origin?.stats.isDirectory()) throw new Refusal("It is a folder. Use rm -r in BashCommand for it.");
  // Deleting a symlink loses no content.
  const bytes = isLink(file) ? undefined : bytesOf(file, context.cwd);
  const ofCells =
    bytes?.length &&
    mayBeNotebook(entry.target, bytes) &&
    (await import("./notebook.ts")).revisionOfCells(bytes, context.redactor);
  const isSeen = bytes && [revisionOf(bytes), ofCells].includes(file.record?.revision ?? "unread");
  if (bytes?.length && !isSeen) {
    const { binary, total } = await documentOf(bytes, encodingOf(entry, file, bytes));
    if (!binary && total)
      throw new EditRefusal(notSeen(file.record), { unseen: [[1, total]], needed: withContext([], total) });
    throw new EditRefusal(
      `${notSeen(file.record)} It is binary (${bytes.length} bytes); send the same again to delete it.`,
      { shown: [] },
    );
  }
  pathState(context, entry.target).now = undefined;
  return { entry, verb: "deleted", file };
}

function planMove(context: PlanContext, entry: ResolvedEntry, to: string): PlannedEdit {
  const file = existingFile(context, entry.target);
  if (file.origin && !file.origin.stats.isFile() && !isLink(file))
    throw new Refusal("Only files can be moved here. Use BashCommand for it.");
  if (to === entry.target) {
    throw new Refusal("It is at that path already. To change the case of a folder's name, use mv in BashCommand.");
  }
  const source = pathState(context, entry.target);
  source.now = undefined;
  try {
    claimOtherSpelling(context, to);
    const destination = pathState(context, to);
    if (destination.now) {
      const isFolder = destination.now.origin?.stats.isDirectory();
      const next = isFolder ? "Add the file's name to it" : "Choose another name, or delete it first";
      throw new Refusal(`${displayPath(to, context.cwd)} already exists. ${next}.`);
    }
    checkNewPath(context, to);
    destination.now = file;
  } catch (error) {
    source.now = file;
    throw error;
  }
  return { entry, verb: "moved", file };
}

function failedEntryOf(context: PlanContext, entry: ResolvedEntry, error: unknown): FailedEntry {
  if (!(error instanceof Refusal)) throw error;
  const failure = { index: entry.index, name: entry.name, message: error.message };
  const file = context.paths.get(entry.target)?.now;
  if (!(error instanceof EditRefusal) || !file?.origin?.bytes) return failure;
  const { path, bytes } = file.origin;
  const onDisk = { path, revision: revisionOf(bytes), encoding: encodingOf(entry, file, bytes) };
  // The refusal for a notebook brings its own revision, that of the cells' text.
  if (!file.bytes) return { ...failure, help: { ...onDisk, ...error.help } };
  // The refusal's line numbers are those of the draft, so they say nothing about the file on disk.
  const message = `${error.message}\n(This is judged after the earlier entries for this file.)`;
  return { ...failure, message, help: { warned: error.help.warned, ...onDisk } };
}

/** Refuses a batch that removes a secret from one file and writes its placeholder into another, losing the value. */
function lostSecrets({ paths, redactor }: PlanContext, planned: PlannedEdit[]): FailedEntry[] {
  const strays = planned.filter(({ textEdit }) => textEdit?.strayPlaceholder);
  const count = (bytes: Buffer | undefined): number => redactor.findSecrets(bytes?.toString() ?? "").length;
  const kept = new Set([...paths.values()].map(({ now }) => now));
  const loses = ({ file }: PlannedEdit): boolean =>
    count(file.origin?.bytes) > count(kept.has(file) ? (file.bytes ?? file.origin?.bytes) : undefined);
  const message =
    "Its placeholder would be written as text while another entry removes the real value. Move the value with BashCommand.";
  return strays.length && planned.some(loses)
    ? strays.map(({ entry }) => ({ index: entry.index, name: entry.name, message }))
    : [];
}

/** A notebook's JSON tells nothing about its code, so its cells are checked here, after the last entry that edits them. */
async function noteCellErrors({ redactor }: PlanContext, planned: PlannedEdit[]): Promise<void> {
  const lastEdits = new Map(planned.filter(({ textEdit }) => textEdit).map((edit) => [edit.file, edit]));
  for (const [{ bytes, origin }, { entry, textEdit }] of lastEdits) {
    if (!bytes || !mayBeNotebook(entry.target, bytes)) continue;
    textEdit?.notes.push(
      ...(await (await import("./notebook.ts")).newCellErrors(entry.name, origin?.bytes, bytes, redactor)),
    );
  }
}

/** Once an earlier entry has removed a file, another spelling of its name is a path of its own. */
const asOwnPath = (context: PlanContext, entry: ResolvedEntry): ResolvedEntry =>
  claimOtherSpelling(context, entry.asSent) ? { ...entry, linkPath: entry.asSent, target: entry.asSent } : entry;

async function planEntry(context: PlanContext, entry: ResolvedEntry, skipHints: boolean): Promise<PlannedEdit> {
  const { request } = entry;
  if (request.mode === "move") return planMove(context, entry, entry.to as string);
  return request.mode === "delete" ? planDelete(context, entry) : planTextEdit(context, entry, request, skipHints);
}

export async function planBatch(
  context: PlanContext,
  resolved: (ResolvedEntry | FailedEntry)[],
): Promise<{ planned: PlannedEdit[]; failures: FailedEntry[] }> {
  const [planned, failures]: [PlannedEdit[], FailedEntry[]] = [[], []];
  let sinceCollection = 0;

  function collectGarbage({ target }: ResolvedEntry): void {
    sinceCollection += context.paths.get(target)?.now?.origin?.bytes?.length ?? 0;
    if (sinceCollection <= BYTES_BETWEEN_COLLECTIONS) return;
    sinceCollection = 0;
    Bun.gc(true);
  }

  /** A run that cannot be planned as one edit is halved, until the entries that stand in the way are alone. */
  async function planRun(run: ResolvedEntry[]): Promise<void> {
    if (shouldYield()) await yieldToEventLoop();
    context.signal.throwIfAborted();
    const entry = asOwnPath(context, mergeRun(run));
    collectGarbage(entry);
    try {
      planned.push(await planEntry(context, entry, run.length > 1 || failures.length >= EXPLAINED_FAILURES));
    } catch (error) {
      if (run.length === 1) failures.push(failedEntryOf(context, entry, error));
      else for (const part of splitRun(run)) await planRun(part);
    }
  }

  for (const run of runsOf(resolved)) {
    if (Array.isArray(run)) await planRun(run);
    else failures.push(run);
  }
  if (!failures.length) await noteCellErrors(context, planned);
  return { planned, failures: [...failures, ...lostSecrets(context, planned)] };
}
