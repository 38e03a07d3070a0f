// A running language server: keeps its view of the files equal to the disk, and asks it questions within a time limit.
import type { Location, LocationLink } from "vscode-languageserver-protocol";
import { messageOf } from "../../runtime/refusal.ts";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { realPath } from "../../workspace/paths.ts";
import { pathOfUri, positionIn, rangeIn, type SourceDocument, type SourceRange, uriOf } from "./document.ts";
import type { InstalledServer } from "./find.ts";
import { lspChannel, type ServerChannel } from "./lsp.ts";
import type { ServerProcess } from "./process.ts";
import type { SourceTree, TrackedSource } from "./sources.ts";
import { extensionOf, type ServerLanguage } from "./table.ts";
import { tsserverChannel } from "./tsserver.ts";

/** The server gave no answer. The message is a phrase that starts with its name. */
export class ServerFailure extends Error {}
export class ServerTimeout extends ServerFailure {}
/** The server is well, but refused this request. */
export class ServerRefusal extends ServerFailure {}

export interface LanguageServer {
  name: string;
  installed: InstalledServer;
  language: ServerLanguage;
  process: ServerProcess;
  channel: ServerChannel;
  tree: SourceTree;
  /** Why it has ended, once it has. */
  ended?: string;
  /** The files as the server last heard of them. */
  told: { version: number; files: Map<string, TrackedSource> };
  /** The documents that it holds open, least recently used first. */
  open: Map<string, { document: SourceDocument; version: number }>;
  /** The open files that it has been seen to understand, as they are now. */
  known: Set<string>;
  lastVersion: number;
  /** Answers that stay true until a file changes. */
  answers: Map<string, unknown>;
  /** Called if it ends. */
  onEnd: Set<() => void>;
}

const MOST_OPEN = 500;
const MOST_ANSWERS = 200_000;
/** A changed file is opened, since some servers read it from disk only later. Past this many, that costs too much. */
const MOST_OPENED_ON_CHANGE = 50;
const [CREATED, CHANGED, DELETED] = [1, 2, 3];
/** The protocol's ContentModified and ServerCancelled, after which a request is sent again. */
const RETRY_CODES = [-32801, -32802];
const POLL_MS = 5;

export const serves = ({ language }: LanguageServer, path: string): boolean =>
  Object.hasOwn(language.ids, extensionOf(path));

export function connectServer(
  parts: Pick<LanguageServer, "installed" | "language" | "process" | "tree">,
  settings: Record<string, unknown>,
): LanguageServer {
  const { installed, process, tree } = parts;
  const { name, root, protocol } = installed;
  const server: LanguageServer = {
    ...parts,
    name,
    channel: protocol === "lsp" ? lspChannel(process, root, settings) : tsserverChannel(process, root),
    told: { version: tree.version, files: new Map(tree.files) },
    open: new Map(),
    known: new Set(),
    lastVersion: 0,
    answers: new Map(),
    onEnd: new Set(),
  };
  server.channel.ready.catch((error) => process.stop(`could not start: ${messageOf(error)}`));
  void process.ended.then((cause) => {
    server.ended = cause;
    for (const listener of server.onEnd) listener();
  });
  return server;
}

/** Rejects as soon as the server ends, the time is up or the call is cancelled. */
export async function awaitServer<Result>(
  server: LanguageServer,
  limit: TimeLimit,
  work: Promise<Result>,
): Promise<Result> {
  const { promise: failure, reject } = Promise.withResolvers<never>();
  const onEnd = (): void => reject(new ServerFailure(`${server.name} ${server.ended}`));
  const onAbort = (): void => reject(limit.signal?.reason);
  const onTimeout = (): void => reject(new ServerTimeout(`${server.name} did not answer in time`));
  const timer = setTimeout(onTimeout, Math.max(0, limit.deadline - performance.now()));
  server.onEnd.add(onEnd);
  limit.signal?.addEventListener("abort", onAbort);
  if (server.ended) onEnd();
  if (limit.signal?.aborted) onAbort();
  try {
    return await Promise.race([failure, work]);
  } finally {
    clearTimeout(timer);
    server.onEnd.delete(onEnd);
    limit.signal?.removeEventListener("abort", onAbort);
  }
}

export async function waitUntil(server: LanguageServer, limit: TimeLimit, holds: () => unknown): Promise<void> {
  while (!holds()) await awaitServer(server, limit, Bun.sleep(POLL_MS));
}

export async function ask<Result>(
  server: LanguageServer,
  method: string,
  params: object,
  limit: TimeLimit,
): Promise<Result | undefined> {
  for (;;) {
    const sent = server.channel.request<Result | null>(method, params).then(
      (result) => ({ result, error: undefined }),
      (error: Error & { code?: number }) => ({ result: undefined, error }),
    );
    void sent.then(() => server.channel.reports.progress++);
    const { result, error } = await awaitServer(server, limit, sent);
    if (!error) return result ?? undefined;
    // The pause also lets the end of the process be noticed, if that is the cause.
    await awaitServer(server, limit, Bun.sleep(POLL_MS));
    if (RETRY_CODES.includes(error.code ?? 0)) continue;
    const lacksModules = error.message.startsWith("no package metadata");
    const message = lacksModules
      ? "it cannot load the package; run go mod download, and check with go build"
      : error.message;
    throw new ServerRefusal(`${server.name} says: ${message}`);
  }
}

export async function remembered<Answer>(
  server: LanguageServer,
  key: string,
  find: () => Promise<Answer>,
): Promise<Answer> {
  const { answers } = server;
  if (!answers.has(key)) answers.set(key, await find());
  return answers.get(key) as Answer;
}

export function closeDocument(server: LanguageServer, path: string): void {
  server.known.delete(path);
  if (server.open.delete(path)) server.channel.notify("textDocument/didClose", { textDocument: { uri: uriOf(path) } });
}

/** Makes the server see this text for the file. `again` sends it even if it has not changed. Gives its version. */
export function showDocument(server: LanguageServer, document: SourceDocument, again = false): number {
  const { open, channel, language } = server;
  const { path } = document;
  const known = open.get(path);
  const isSame = !again && known?.document.text === document.text;
  const version = isSame ? known.version : ++server.lastVersion;
  open.delete(path);
  open.set(path, { document, version });
  if (isSame) return version;
  server.known.delete(path);
  // TypeScript ends a line at these two characters, and the protocol does not.
  const [uri, text] = [uriOf(path), document.text.replace(/[\u2028\u2029]/g, " ")];
  const languageId = language.ids[extensionOf(path)];
  if (known) channel.notify("textDocument/didChange", { textDocument: { uri, version }, contentChanges: [{ text }] });
  else channel.notify("textDocument/didOpen", { textDocument: { uri, languageId, version, text } });
  return version;
}

/** Drops all that was learned from the files as they were. */
export function forgetAnswers(server: LanguageServer, changed: string[]): void {
  server.answers = new Map();
  const { headers, runsCargo } = server.installed.spec;
  // A Rust file is part of the program only while another file has a `mod` for it.
  if (runsCargo) server.known.clear();
  if (!changed.some((path) => headers?.test(path))) return;
  for (const path of server.open.keys()) if (!changed.includes(path)) closeDocument(server, path);
}

async function tellChanges(server: LanguageServer, heldBack: string[]): Promise<void> {
  const { tree, told } = server;
  const files = new Map(tree.files);
  for (const path of heldBack) {
    const was = told.files.get(path);
    // A copy, so that the next call finds the file changed whatever happens meanwhile.
    if (was) told.files.set(path, { ...was });
    if (was) files.set(path, told.files.get(path) as TrackedSource);
    else files.delete(path);
  }
  server.told = { version: heldBack.length ? -1 : tree.version, files };
  const changes = [
    ...told.files.keys().flatMap((path) => (files.has(path) ? [] : [{ path, type: DELETED }])),
    ...files.entries().flatMap(([path, now]) => {
      const was = told.files.get(path);
      return was === now ? [] : [{ path, type: was ? CHANGED : CREATED }];
    }),
  ].filter(({ path }) => serves(server, path) || path.endsWith(".json"));
  if (!changes.length) return;
  forgetAnswers(
    server,
    changes.map(({ path }) => path),
  );
  for (const { path, type } of changes) if (type === DELETED) closeDocument(server, path);
  const events = changes.map(({ path, type }) => ({ uri: uriOf(path), type }));
  server.channel.notify("workspace/didChangeWatchedFiles", { changes: events });
  for (const { path } of changes) {
    const opens = changes.length <= MOST_OPENED_ON_CHANGE && serves(server, path) && !tree.files.get(path)?.ignored;
    const document = opens || server.open.has(path) ? await tree.read(path) : undefined;
    if (document) showDocument(server, document);
    else closeDocument(server, path);
  }
}

/**
 * Waits until the server is ready, and tells it what has changed in the tree, except for the paths in `heldBack`. Call
 * this before any question.
 */
export async function syncServer(server: LanguageServer, limit: TimeLimit, heldBack: string[] = []): Promise<void> {
  const { channel, open, tree, installed } = server;
  await awaitServer(
    server,
    limit,
    channel.ready.catch(() => new Promise(() => {})),
  );
  if (server.answers.size > MOST_ANSWERS) server.answers = new Map();
  for (const path of open.keys())
    if (open.size > MOST_OPEN || !server.told.files.has(path)) closeDocument(server, path);
  if (server.told.version !== tree.version || heldBack.length) await tellChanges(server, heldBack);
  if (!installed.spec.runsCargo) return;
  await waitUntil(server, limit, () => channel.reports.quiescent);
  const { failure } = channel.reports;
  if (failure) throw new ServerFailure(`${server.name} says: ${failure.split("\n")[0]}`);
}

/** The parameters of a request about one place. The file is opened. */
export function placeParams(server: LanguageServer, { document, from }: SourceRange): object {
  showDocument(server, document);
  return { textDocument: { uri: uriOf(document.path) }, position: positionIn(document, from) };
}

/** The file that a server's URI names, under its real path. */
export function documentAt({ tree }: LanguageServer, uri: string): Promise<SourceDocument | undefined> {
  const path = pathOfUri(uri);
  return tree.read(tree.files.has(path) || !path.startsWith("/") ? path : realPath(path));
}

export type FoundLocations = Location | (Location | LocationLink)[] | undefined;

export const locationsIn = (found: FoundLocations): Location[] =>
  [found ?? []].flat().map((one) => ("uri" in one ? one : { uri: one.targetUri, range: one.targetSelectionRange }));

/** Asks for `textDocument/<what>`. Places in files that cannot be read are left out. */
export async function askLocations(
  server: LanguageServer,
  what: "definition" | "references" | "implementation",
  at: SourceRange,
  limit: TimeLimit,
): Promise<SourceRange[]> {
  const params = {
    ...placeParams(server, at),
    ...(what === "references" && { context: { includeDeclaration: true } }),
  };
  const locations = locationsIn(await ask(server, `textDocument/${what}`, params, limit));
  const ranges: SourceRange[] = [];
  for (const [uri, group] of Map.groupBy(locations, (location) => location.uri)) {
    const document = await documentAt(server, uri);
    if (document) for (const { range } of group) ranges.push(rangeIn(document, range));
  }
  return ranges;
}
