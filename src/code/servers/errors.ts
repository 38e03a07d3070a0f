// The errors that a server finds in some files. Servers give them in three ways: when asked, unasked after a file is
// sent, or after a build of the whole project.
import type { Diagnostic } from "vscode-languageserver-protocol";
import type { TimeLimit } from "../../runtime/yielding.ts";
import { brief } from "../../text/strings.ts";
import { lineOfRange, rangeIn, type SourceDocument, uriOf } from "./document.ts";
import {
  ask,
  awaitServer,
  closeDocument,
  type LanguageServer,
  remembered,
  ServerFailure,
  ServerRefusal,
  ServerTimeout,
  showDocument,
  waitUntil,
} from "./server.ts";

export interface CodeError {
  path: string;
  line: number;
  message: string;
  code?: string | number;
}

export interface FoundErrors {
  /** For each file that was checked. */
  byPath: Map<string, CodeError[]>;
  late: boolean;
}

const ERROR = 1;
const FILES_AT_ONCE = 8;
/** A server that does not say which version its errors are for is believed once it has been silent for this long. */
const QUIET_MS = 300;
/** rust-analyzer joins the results of a check to its published errors in the turn after it reports the end. */
const AFTER_CHECK_MS = 50;

function errorsOf(document: SourceDocument, diagnostics: Diagnostic[] = []): CodeError[] {
  const errors = diagnostics.filter(({ severity = ERROR }) => severity === ERROR);
  const described = errors.map(({ range, message, code }) => {
    const text = typeof message === "string" ? message : message.value;
    return {
      path: document.path,
      line: lineOfRange(rangeIn(document, range)),
      message: text
        .replace(/\n\n\S+:\d+:\d+: note:[\s\S]*/, "")
        .replace(/\s+/g, " ")
        .trim(),
      code,
    };
  });
  return described.sort((a, b) => a.line - b.line);
}

async function pulled(server: LanguageServer, document: SourceDocument, limit: TimeLimit): Promise<Diagnostic[]> {
  showDocument(server, document);
  const params = { textDocument: { uri: uriOf(document.path) } };
  return (await ask<{ items?: Diagnostic[] }>(server, "textDocument/diagnostic", params, limit))?.items ?? [];
}

async function pushed(server: LanguageServer, document: SourceDocument, limit: TimeLimit): Promise<Diagnostic[]> {
  const { reports } = server.channel;
  const latest = () => reports.published.get(document.path);
  const isClangd = Boolean(server.installed.spec.headers);
  const shown = server.open.get(document.path);
  if (isClangd && shown?.document.text === document.text && latest()?.version === shown.version)
    return latest()?.diagnostics ?? [];
  // clangd says nothing when it is sent a text that it has already checked. Its answer to a close has no version.
  if (isClangd) closeDocument(server, document.path);
  reports.published.delete(document.path);
  const version = showDocument(server, document, true);
  const isCurrent = (): boolean => Boolean(latest()) && (latest()?.version ?? (isClangd ? 0 : version)) >= version;
  await waitUntil(server, limit, () => reports.pullsErrors || isCurrent());
  // A server may register for requests only after its start.
  if (reports.pullsErrors) return pulled(server, document, limit);
  for (let seen: unknown; latest()?.version === undefined && seen !== latest(); ) {
    seen = latest();
    await awaitServer(server, limit, Bun.sleep(QUIET_MS));
  }
  return latest()?.diagnostics ?? [];
}

/** Runs `cargo check`, once for each state of the files. */
async function build(server: LanguageServer, limit: TimeLimit): Promise<void> {
  const { checks } = server.channel.reports;
  const begunBefore = await remembered(server, "build", async () => {
    server.channel.notify("rust-analyzer/runFlycheck", { textDocument: null });
    return checks.begun;
  });
  await remembered(server, "built", async () => {
    do {
      await waitUntil(server, limit, () => checks.begun > begunBefore && !checks.running.size);
      await awaitServer(server, limit, Bun.sleep(AFTER_CHECK_MS));
    } while (checks.running.size);
  });
  if (!checks.failure) return;
  const cause = /^error\b.*/m.exec(checks.failure)?.[0] ?? checks.failure;
  throw new ServerFailure(
    `cargo check, which has no network and writes nothing here, failed with ${brief(cause, 200)}`,
  );
}

/** What the latest build reported for these files. */
export function builtErrors(server: LanguageServer, documents: SourceDocument[]): FoundErrors {
  const { published } = server.channel.reports;
  const entries = documents.map(
    (document) => [document.path, errorsOf(document, published.get(document.path)?.diagnostics)] as const,
  );
  return { byPath: new Map(entries), late: false };
}

/** Checks the files in order until the deadline, or until `mustGiveWay`. One that the server refuses is left out. */
export async function errorsIn(
  server: LanguageServer,
  documents: SourceDocument[],
  limit: TimeLimit,
  mustGiveWay?: () => boolean,
): Promise<FoundErrors> {
  if (server.installed.spec.runsCargo) {
    await build(server, limit);
    return builtErrors(server, documents);
  }
  const found: FoundErrors = { byPath: new Map(), late: false };
  const waiting = documents.values();
  async function check(document: SourceDocument): Promise<CodeError[]> {
    const source = server.channel.reports.pullsErrors ? pulled : pushed;
    return errorsOf(document, await source(server, document, limit));
  }
  async function work(): Promise<void> {
    for (const document of waiting) {
      try {
        found.byPath.set(document.path, await remembered(server, `errors ${document.path}`, () => check(document)));
      } catch (error) {
        if (!(error instanceof ServerRefusal)) throw error;
      }
      if (mustGiveWay?.()) return;
    }
  }
  for (const result of await Promise.allSettled(Array.from({ length: FILES_AT_ONCE }, work))) {
    if (result.status === "fulfilled") continue;
    if (!(result.reason instanceof ServerTimeout) || !found.byPath.size) throw result.reason;
    found.late = true;
  }
  return found;
}

/** Those of a file's errors that it did not have before. An error may have moved, or may now use a new name. */
export function addedErrors(before: CodeError[], after: CodeError[]): CodeError[] {
  const unmatched = new Set(before);
  const without = (errors: CodeError[], isSame: (a: CodeError, b: CodeError) => boolean): CodeError[] =>
    errors.filter((error) => {
      const old = unmatched.values().find((candidate) => isSame(candidate, error));
      return !(old && unmatched.delete(old));
    });
  const moved = without(after, (a, b) => a.message === b.message && a.line === b.line);
  const reworded = without(moved, (a, b) => a.message === b.message);
  return without(reworded, (a, b) => a.code !== undefined && a.code === b.code && a.line === b.line);
}
