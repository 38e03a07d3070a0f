// The type errors that an edit caused, from the servers that are running already. To learn which errors are new, a
// server is shown the edited files as they were, so nothing has to be checked before the edit is written.
import { basename, dirname, extname } from "node:path";
import { documentWith, parseDocuments, type SourceDocument } from "../../code/servers/document.ts";
import { addedErrors, builtErrors, type CodeError, errorsIn } from "../../code/servers/errors.ts";
import {
  forgetAnswers,
  type LanguageServer,
  ServerFailure,
  serves,
  showDocument,
  syncServer,
} from "../../code/servers/server.ts";
import { documentsHolding } from "../../code/servers/sources.ts";
import type { BatchDraft } from "../../files/edit/draft.ts";
import { withLineFeeds } from "../../files/lines.ts";
import { messageOf } from "../../runtime/refusal.ts";
import { waitAtMost } from "../../runtime/timeout.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { textOfBytes } from "../../text/encoding.ts";
import { counted } from "../../text/wording.ts";
import { isInside } from "../../workspace/paths.ts";
import type { Context } from "../context.ts";
import { postNotice } from "../notices.ts";
import { errorRows } from "./diagnostics.ts";
import { audienceOf } from "./launch.ts";
import { inTurn, projectStampOf } from "./pool.ts";
import { type RunningServer, serversIn } from "./running.ts";

export interface TypeReport {
  count: number;
  /** The first few, as `path:line: message`. */
  rows: string[];
  /** Why the count may be too low. */
  gaps: string[];
}

interface EditedSource {
  path: string;
  /** Absent for a new file. */
  before?: SourceDocument;
  /** Absent for a file that is gone. */
  after?: SourceDocument;
  /** Where a moved file was. */
  from?: string;
}

interface CheckResult {
  errors: CodeError[];
  /** The affected files that there was no time for. */
  left: SourceDocument[];
}

const REPLY_WAIT_MS = 1000;
/** Questions wait while a check runs, so each of its two passes is kept short. */
const PASS_MS = 8000;
/** After this long, a check lets a waiting question go first. */
const TURN_MS = 1000;
const QUEUE_MS = 60_000;
const BUILD_MS = 300_000;
const SHOWN_ERRORS = 5;
/** In a project of up to this many files, all are checked. */
const SMALL_PROJECT = 60;
const CONSTRUCTOR = /^(?:constructor|__init__|__new__)$/;

const limitIn = (ms: number): TimeLimit => ({ deadline: performance.now() + ms });

async function editedSources({ paths }: BatchDraft, server: LanguageServer): Promise<EditedSource[]> {
  const sources: EditedSource[] = [];
  for (const [path, { was, now }] of paths) {
    if ((was === now && !now?.bytes) || !serves(server, path)) continue;
    const movedTo = was && paths.entries().find(([, state]) => state.now === was)?.[0];
    const bytes = was?.origin?.bytes;
    const text = bytes ? (await textOfBytes(bytes))?.text : movedTo && (await server.tree.read(movedTo))?.text;
    const before = text === undefined ? undefined : documentWith(path, text);
    sources.push({ path, before, after: await server.tree.read(path), from: now?.origin?.path });
  }
  return sources;
}

/** The names through which other files can notice the lines that `document` has and `other` lacks. */
function changedNames(document: SourceDocument, other?: SourceDocument): string[] {
  const kept = new Set(withLineFeeds(other?.text ?? "").split("\n"));
  const changed = withLineFeeds(document.text)
    .split("\n")
    .flatMap((line, index) => (kept.has(line) || !line.trim() ? [] : index + 1));
  const definitions = (document.sites?.definitions ?? []).map(({ definition }) => definition);
  const stem = basename(document.path, extname(document.path));
  const module = /^(?:index|__init__|mod)$/.test(stem) ? basename(dirname(document.path)) : stem;
  return changed.flatMap((line) => {
    const around = definitions.filter(({ top, end }) => top <= line && line <= end);
    const [inner, outer] = [around.at(-1), around.at(-2)];
    if (!inner) return [module];
    if (around.some(({ kind }) => kind === "test")) return [];
    if (CONSTRUCTOR.test(inner.name)) return inner.owners.slice(-1);
    const usesOuter = inner.kind !== "function" || outer?.kind === "function";
    return [inner.name, ...(usesOuter && outer ? [outer.name] : [])];
  });
}

/** The edited files first, then the small ones, which take the least time. */
async function affectedBy(
  server: LanguageServer,
  sources: EditedSource[],
  mayRead: (path: string) => boolean,
): Promise<SourceDocument[]> {
  const { tree, installed } = server;
  const accepts = (path: string): boolean => serves(server, path) && mayRead(path);
  const all = [...tree.files].flatMap(([path, { ignored }]) => (!ignored && accepts(path) ? [path] : []));
  const edited = sources.flatMap(({ after }) => after ?? []);
  const checksAll = installed.spec.runsCargo || (all.length <= SMALL_PROJECT && !installed.spec.headers);
  if (checksAll)
    return [...new Set([...edited, ...(await Promise.all(all.map(tree.read))).flatMap((one) => one ?? [])])];
  await parseDocuments([...edited, ...sources.flatMap(({ before }) => before ?? [])], limitIn(PASS_MS));
  const names = sources.flatMap(({ path, before, after }) => [
    ...(before ? changedNames(before, after) : []),
    ...(after && before ? changedNames(after, before) : []),
    ...(after ? [] : [basename(path, extname(path))]),
  ]);
  const holders = await documentsHolding(tree, [...new Set(names)], accepts);
  return [...new Set([...edited, ...holders.sort((a, b) => a.text.length - b.text.length)])];
}

/** The errors that the server gave earlier, if they are for the files exactly as the edit found them. */
function earlierAnswers({ told, tree, answers }: LanguageServer, sources: EditedSource[]): Map<string, unknown> {
  const befores = new Map(sources.map(({ path, before }) => [path, before?.text]));
  const isAsFound = (path: string): boolean =>
    befores.has(path)
      ? told.files.get(path)?.document?.text === befores.get(path)
      : told.files.get(path) === tree.files.get(path);
  return [...told.files.keys(), ...tree.files.keys()].every(isAsFound) ? answers : new Map();
}

async function errorsBefore(
  server: LanguageServer,
  sources: EditedSource[],
  paths: string[],
  earlier: Map<string, unknown>,
): Promise<Map<string, CodeError[]>> {
  const known = new Map(
    paths.flatMap((path) =>
      earlier.has(`errors ${path}`) ? [[path, earlier.get(`errors ${path}`) as CodeError[]]] : [],
    ),
  );
  const documents: SourceDocument[] = [];
  for (const path of paths.filter((one) => !known.has(one))) {
    const source = sources.find((one) => one.path === path);
    const document = source ? source.before : await server.tree.read(path);
    if (document) documents.push(document);
    else known.set(path, []);
  }
  if (!documents.length) return known;
  const [limit, edited] = [limitIn(PASS_MS), sources.map(({ path }) => path)];
  await syncServer(server, limit, edited);
  forgetAnswers(server, edited);
  for (const { before } of sources) if (before) showDocument(server, before);
  return new Map([...known, ...(await errorsIn(server, documents, limit)).byPath]);
}

function compare(
  sources: EditedSource[],
  affected: SourceDocument[],
  before: Map<string, CodeError[]>,
  after: Map<string, CodeError[]>,
): CheckResult {
  const earlierOf = (path: string) => before.get(sources.find((one) => one.path === path)?.from ?? path);
  const judged = [...after].filter(([path, errors]) => !errors.length || earlierOf(path));
  const errors = judged.flatMap(([path, now]) => addedErrors(earlierOf(path) ?? [], now));
  const done = new Set(judged.map(([path]) => path));
  return { errors, left: affected.filter(({ path }) => !done.has(path)) };
}

/** A server can be shown the old text of a file again, but not the state before a file was created or deleted. */
const isReversible = (sources: EditedSource[]): boolean => sources.every(({ before, after }) => before && after);

async function checkWithOverlays(
  running: RunningServer,
  sources: EditedSource[],
  affected: SourceDocument[],
): Promise<CheckResult> {
  const { server } = running;
  const earlier = earlierAnswers(server, sources);
  const oldPath = (path: string): string => sources.find((one) => one.path === path)?.from ?? path;
  // The old state is checked first if it cannot be brought back.
  const first = isReversible(sources)
    ? undefined
    : await errorsBefore(
        server,
        sources,
        affected.map(({ path }) => oldPath(path)),
        earlier,
      );
  const limit = limitIn(PASS_MS);
  await syncServer(server, limit);
  const turnEnds = performance.now() + TURN_MS;
  const mustGiveWay = (): boolean => !first && running.jobs > 1 && performance.now() > turnEnds;
  const after = (await errorsIn(server, affected, limit, mustGiveWay)).byPath;
  if (first) return compare(sources, affected, first, after);

  const [{ answers }, { version }] = [server, server.told];
  const failing = [...after].flatMap(([path, errors]) => (errors.length ? [oldPath(path)] : []));
  const before = await errorsBefore(server, sources, failing, earlier);
  await syncServer(server, limitIn(PASS_MS));
  if (server.told.version === version) server.answers = answers;
  return compare(sources, affected, before, after);
}

/** Checks in as many turns as it takes, while no file changes. */
async function checkInTurns(
  running: RunningServer,
  sources: EditedSource[],
  affected: SourceDocument[],
): Promise<CheckResult> {
  const { tree } = running.server;
  const [{ version }, { deadline }] = [tree, limitIn(QUEUE_MS)];
  const result = await inTurn(running, limitIn(QUEUE_MS), () => checkWithOverlays(running, sources, affected));
  // The server is told of the files as they are now, which after a wait may not be as the edit left them.
  for (const { path, after } of result.errors.length ? [] : sources)
    if ((await tree.read(path))?.text !== after?.text)
      throw new ServerFailure("its files have changed again; CodeMap's diagnostics lists the current errors");
  const goesOn = (): boolean => tree.version === version && performance.now() < deadline;
  for (let count = affected.length; result.left.length && result.left.length < count && isReversible(sources); ) {
    count = result.left.length;
    const more = await inTurn(running, limitIn(QUEUE_MS), async () =>
      goesOn() ? checkWithOverlays(running, sources, result.left) : undefined,
    ).catch(() => undefined);
    result.errors.push(...(more?.errors ?? []));
    result.left = more?.left ?? result.left;
  }
  return result;
}

async function check({ files }: Context, running: RunningServer, draft: BatchDraft): Promise<CheckResult> {
  const { server } = running;
  await server.tree.refresh(limitIn(QUEUE_MS));
  if (running.projectStamp !== projectStampOf(server.tree, server.language)) {
    server.process.stop("was stopped, since the project's settings changed");
    throw new ServerFailure("the project's settings changed");
  }
  const sources = await editedSources(draft, server);
  const affected = await affectedBy(server, sources, files.mayRead);
  if (!server.installed.spec.runsCargo) return checkInTurns(running, sources, affected);

  // Cargo reads the disk, so the old state is that of its last run. Questions need not wait for the next one.
  const { checks } = server.channel.reports;
  const before = checks.ended && !checks.failure ? builtErrors(server, affected).byPath : undefined;
  if (!before) throw new ServerFailure("there is no earlier cargo check to compare with");
  await inTurn(running, limitIn(QUEUE_MS), () => syncServer(server, limitIn(QUEUE_MS)));
  const after = await errorsIn(server, affected, limitIn(BUILD_MS));
  return compare([], affected, before, after.byPath);
}

async function reportOf(
  context: Context,
  servers: RunningServer[],
  draft: BatchDraft,
): Promise<TypeReport | { failure: string }> {
  const results = await Promise.allSettled(servers.map((running) => check(context, running, draft)));
  const done = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  const failures = results.flatMap((result) =>
    result.status === "rejected" ? [messageOf(result.reason).replace(/; call again$/, "")] : [],
  );
  if (!done.length) return { failure: failures.join("; ") };
  const errors = done.flatMap((result) => result.errors);
  const rows = await errorRows(context, (servers[0] as RunningServer).server.tree, errors.slice(0, SHOWN_ERRORS));
  const left = done.flatMap((result) => result.left).length;
  const gaps = left ? [`${counted(left, "file")} that may be affected, for lack of time`] : [];
  return { count: errors.length, rows, gaps: [...gaps, ...failures] };
}

function lateNotice(report: TypeReport | { failure: string }, undoId: string): string {
  const subject = `Edit ${undoId}`;
  if ("failure" in report) return `${subject} was not checked for type errors: ${report.failure}.`;
  if (report.count)
    return `${subject} caused ${counted(report.count, "new type error")}, which CodeMap's diagnostics lists: ${report.rows.join(" | ")}`;
  const gaps = report.gaps.length ? ` Not checked: ${report.gaps.join("; ")}.` : "";
  return `No new type errors from edit ${undoId}.${gaps}`;
}

export type TypeCheck = TypeReport | { failure: string } | "late";

/** Nothing if no running server knows the edited files. A late result is posted as a notice. Never rejects. */
export async function checkTypes(context: Context, draft: BatchDraft, undoId: string): Promise<TypeCheck | undefined> {
  const { thread } = context;
  const touched = [...draft.paths.keys()];
  const servers = serversIn(thread.workspace).filter(
    ({ server, audience }) =>
      audience === audienceOf(context) &&
      touched.some((path) => serves(server, path) && isInside(path, server.installed.root)),
  );
  if (!servers.length) return undefined;
  const report = reportOf(context, servers, draft).catch((error) => ({ failure: messageOf(error) }));
  const inTime = await waitAtMost(REPLY_WAIT_MS, report);
  if (inTime === "late")
    void report.then((late) => postNotice(thread.id, `types ${undoId}`, lateNotice(late, undoId))).catch(console.error);
  return inTime;
}
