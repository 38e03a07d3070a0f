// Plans a batch, entry by entry, on a draft of the files. Every entry that fails is reported.
import { isUtf8 } from "node:buffer";
import { paced } from "../../runtime/pace.ts";
import { Refusal } from "../../runtime/refusal.ts";
import type { Redactor } from "../../secrets/redact.ts";
import { emptyFile, formatOf, isPlainlyUtf8, UTF8 } from "../../text/encoding.ts";
import { mayWrite } from "../../undo/inspect.ts";
import { displayPath, isInside, type MayName, missingFile } from "../../workspace/paths.ts";
import { statsOf } from "../../workspace/plain-file.ts";
import { revisionOf } from "../read/text-file.ts";
import { documentOf } from "./document.ts";
import { bytesOf, type Draft, type DraftFile, isLink, placeAt, refuseSecondName } from "./draft.ts";
import { EditFailure, type Failure } from "./failure.ts";
import type { Rewrite } from "./request.ts";
import { around, notSeen, type Rewritten, rewrite } from "./rewrite.ts";
import type { Step } from "./step.ts";

/** A reply has room for the nearest text of no more failed entries. */
const EXPLAINED_FAILURES = 8;

export interface Outcome {
  step: Step;
  verb: "created" | "edited" | "unchanged" | "deleted" | "moved";
  file: DraftFile;
  /** With the text that it started from. */
  rewritten?: Rewritten & { was: string };
}

export interface Planner extends Draft {
  redactor: Redactor;
  mayName: MayName;
  signal: AbortSignal;
}

function existing(planner: Planner, path: string): DraftFile {
  const { was, now } = placeAt(planner, path);
  if (now) return now;
  throw was ? new Refusal("An earlier entry moves or deletes it.") : missingFile(path, planner.cwd, planner.mayName);
}

/** The encoding that the file was read with serves again, unless the bytes are good UTF-8. */
const encodingOf = (step: Step, file: DraftFile, bytes: Buffer): string | undefined =>
  step.encoding ?? (file.record?.encoding && (file.bytes || !isUtf8(bytes)) ? file.record.encoding : undefined);

/** Garbled text from such a read would be written back as UTF-8. */
async function refuseMisread(step: Step, { record, origin }: DraftFile, bytes: Buffer): Promise<void> {
  if (step.encoding || !record?.encoding || bytes !== origin?.bytes || !isPlainlyUtf8(bytes)) return;
  if (record.revision !== revisionOf(bytes) || (await formatOf(bytes, record.encoding)).codec === UTF8) return;
  throw new Refusal(`It was read as ${record.encoding}, but is valid UTF-8. Read it again without encoding.`);
}

const makesFile = (request: Rewrite): boolean =>
  "content" in request || (request.mode === "search_replace" && request.pairs.every(({ search }) => !search));

/** Refuses a new file that could not be made, or whose name is an existing file's with a slip at its end. */
function checkNewPath({ places, cwd, mayName }: Planner, path: string): void {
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

async function planRewrite(planner: Planner, step: Step, request: Rewrite, terse: boolean): Promise<Outcome> {
  const place = placeAt(planner, step.target);
  if (isLink(place.now) || (step.entry !== step.target && planner.places.has(step.entry))) {
    throw new Refusal("It is a symlink that an earlier entry moves or deletes. Use two calls.");
  }
  const file =
    place.now ?? (makesFile(request) ? { bytes: await emptyFile(step.encoding) } : existing(planner, step.target));
  if (!place.now) checkNewPath(planner, step.target);
  const bytes = bytesOf(file, planner.cwd);
  const { origin } = file;
  if (origin && !(origin.stats.mode & 0o222 && mayWrite(origin.path))) {
    throw new Refusal("It is read-only. Run chmod u+w on it if it should change.");
  }
  refuseSecondName(planner, file);
  await refuseMisread(step, file, bytes);
  const encoding = encodingOf(step, file, bytes);
  const document = await documentOf(bytes, encoding);
  const rewritten = rewrite(document, request, file.record, planner.redactor, terse);
  const verb = !place.now ? "created" : rewritten.bytes.equals(bytes) ? "unchanged" : "edited";
  if (verb !== "unchanged") Object.assign(file, { bytes: rewritten.bytes, record: { ...rewritten.record, encoding } });
  place.now = file;
  return { step, verb, file, rewritten: { ...rewritten, was: document.text } };
}

async function planDelete(planner: Planner, step: Step): Promise<Outcome> {
  const file = existing(planner, step.target);
  // Deleting a symlink loses no content.
  const bytes = isLink(file) ? undefined : bytesOf(file, planner.cwd);
  if (bytes?.length && file.record?.revision !== revisionOf(bytes)) {
    const { binary, total } = await documentOf(bytes, encodingOf(step, file, bytes));
    if (!binary && total)
      throw new EditFailure(notSeen(file.record), { unseen: [[1, total]], needed: around([], total) });
    throw new EditFailure(
      `${notSeen(file.record)} It is binary (${bytes.length} bytes); send the same again to delete it.`,
      { shown: [] },
    );
  }
  placeAt(planner, step.target).now = undefined;
  return { step, verb: "deleted", file };
}

function planMove(planner: Planner, step: Step, to: string): Outcome {
  const file = existing(planner, step.target);
  if (file.origin && !file.origin.stats.isFile() && !isLink(file))
    throw new Refusal("Only files can be moved here. Use BashCommand for it.");
  const destination = placeAt(planner, to);
  if (destination.now) {
    const next = destination.now.origin?.stats.isDirectory()
      ? "Add the file's name to it"
      : "Choose another name, or delete it first";
    throw new Refusal(`${displayPath(to, planner.cwd)} already exists. ${next}.`);
  }
  checkNewPath(planner, to);
  destination.now = file;
  placeAt(planner, step.target).now = undefined;
  return { step, verb: "moved", file };
}

function failureOf(planner: Planner, step: Step, error: unknown): Failure {
  if (!(error instanceof Refusal)) throw error;
  const failure = { index: step.index, name: step.name, message: error.message };
  const file = planner.places.get(step.target)?.now;
  if (!(error instanceof EditFailure) || !file?.origin?.bytes) return failure;
  if (file.bytes)
    return { ...failure, message: `${error.message}\n(This is judged after the earlier entries for this file.)` };
  const { path, bytes } = file.origin;
  return {
    ...failure,
    remedy: { ...error.remedy, path, revision: revisionOf(bytes), encoding: encodingOf(step, file, bytes) },
  };
}

/** A value taken out of one file while its placeholder is written into another would be lost. */
function lostSecrets({ places, redactor }: Planner, outcomes: Outcome[]): Failure[] {
  const strays = outcomes.filter(({ rewritten }) => rewritten?.strayPlaceholder);
  const count = (bytes: Buffer | undefined): number => redactor.findSecrets(bytes?.toString() ?? "").length;
  const kept = new Set([...places.values()].map(({ now }) => now));
  const loses = ({ file }: Outcome): boolean =>
    count(file.origin?.bytes) > count(kept.has(file) ? (file.bytes ?? file.origin?.bytes) : undefined);
  const message =
    "Its placeholder would be written as text while another entry removes the real value. Move the value with BashCommand.";
  return strays.length && outcomes.some(loses)
    ? strays.map(({ step }) => ({ index: step.index, name: step.name, message }))
    : [];
}

async function planStep(planner: Planner, step: Step, terse: boolean): Promise<Outcome> {
  const { request } = step;
  if (request.mode === "move") return planMove(planner, step, step.to as string);
  return request.mode === "delete" ? planDelete(planner, step) : planRewrite(planner, step, request, terse);
}

export async function planBatch(
  planner: Planner,
  steps: (Step | Failure)[],
): Promise<{ outcomes: Outcome[]; failures: Failure[] }> {
  const [outcomes, failures]: [Outcome[], Failure[]] = [[], []];
  const plan = async (step: Step | Failure): Promise<unknown> => {
    if (!("request" in step)) return failures.push(step);
    try {
      return outcomes.push(await planStep(planner, step, failures.length >= EXPLAINED_FAILURES));
    } catch (error) {
      return failures.push(failureOf(planner, step, error));
    }
  };
  await paced(steps, plan, { deadline: Infinity, signal: planner.signal });
  return { outcomes, failures: [...failures, ...lostSecrets(planner, outcomes)] };
}
