// Translates the few LSP messages that Belay sends into the protocol of tsserver, which TypeScript 5 and 6 ship.
import { dirname } from "node:path";
import { StreamMessageReader } from "vscode-jsonrpc/node";
import type { FileEvent, FileRename, Position, Range, TextEdit } from "vscode-languageserver-protocol";
import { isInside } from "../../workspace/paths.ts";
import { pathOfUri, uriOf } from "./document.ts";
import { newReports, type ServerChannel } from "./lsp.ts";
import type { ServerProcess } from "./process.ts";

/** Lines and offsets count from 1. */
type TsSpan = Record<"start" | "end", { line: number; offset: number }>;
type TsFileSpan = TsSpan & { file: string };
type TsDiagnostic = TsSpan & { text: string; code: number; category: string };

interface TsRename {
  info: { canRename: boolean; localizedErrorMessage?: string };
  locs: { file: string; locs: (TsSpan & { prefixText?: string; suffixText?: string })[] }[];
}

interface TsWatch {
  id: number;
  path: string;
  recursive?: boolean;
}

interface TsMessage {
  event?: string;
  request_seq?: number;
  success?: boolean;
  message?: string;
  body?: unknown;
}

/** The fields of every LSP message that is translated. Each message has only some of them. */
interface LspParams {
  textDocument: { uri: string; text?: string };
  position: Position;
  contentChanges?: { text: string }[];
  newName: string;
  changes: FileEvent[];
  files: [FileRename];
}

const PREFERENCES = { providePrefixAndSuffixTextForRename: true, includePackageJsonAutoImports: "off" };
/** For files that no tsconfig.json covers. These are the settings that editors use. */
const LOOSE_FILES = { allowJs: true, jsx: "preserve", module: "esnext", moduleResolution: "bundler", target: "esnext" };
const CHANGE_KINDS = { 1: "created", 2: "updated", 3: "deleted" };

const rangeOf = ({ start, end }: TsSpan): Range => ({
  start: { line: start.line - 1, character: start.offset - 1 },
  end: { line: end.line - 1, character: end.offset - 1 },
});
const locationsOf = (spans: TsFileSpan[] = []): object[] =>
  spans.map((span) => ({ uri: uriOf(span.file), range: rangeOf(span) }));
const fileOf = ({ textDocument }: LspParams): string => pathOfUri(textDocument.uri);
const placeOf = (params: LspParams): object => ({
  file: fileOf(params),
  line: params.position.line + 1,
  offset: params.position.character + 1,
});

export function tsserverChannel(server: ServerProcess, root: string): ServerChannel {
  const waiting = new Map<number, (message: TsMessage) => void>();
  const watches = new Map<number, TsWatch & { isFolder: boolean }>();
  const reports = newReports(true);
  let lastId = 0;

  new StreamMessageReader(server.output).listen((received) => {
    const { event, request_seq: id = 0, body } = received as TsMessage;
    reports.progress++;
    const watch = body as TsWatch;
    if (event === "closeFileWatcher") watches.delete(watch.id);
    else if (event?.endsWith("Watcher")) watches.set(watch.id, { ...watch, isFolder: event.includes("Directory") });
    waiting.get(id)?.(received as TsMessage);
    waiting.delete(id);
  });

  function tell(command: string, args: object): number {
    server.input.write(`${JSON.stringify({ seq: ++lastId, type: "request", command, arguments: args })}\n`);
    return lastId;
  }

  async function ask<Body>(command: string, args: object): Promise<Body | undefined> {
    const reply = await new Promise<TsMessage>((resolve) => waiting.set(tell(command, args), resolve));
    if (reply.success || reply.message === "No content available.") return reply.body as Body | undefined;
    throw new Error(reply.message?.split("\n")[0]);
  }

  const requests: Record<string, (params: LspParams) => Promise<unknown>> = {
    "textDocument/definition": async (params) => locationsOf(await ask("definition", placeOf(params))),
    "textDocument/implementation": async (params) => locationsOf(await ask("implementation", placeOf(params))),
    "textDocument/references": async (params) =>
      locationsOf((await ask<{ refs: TsFileSpan[] }>("references", placeOf(params)))?.refs),
    async "textDocument/hover"(params) {
      const info = await ask<{ displayString: string; documentation: string }>("quickinfo", placeOf(params));
      return info && { contents: `${info.displayString}\n${info.documentation}` };
    },
    async "textDocument/diagnostic"(params) {
      const checks = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"];
      const found = await Promise.all(checks.map((check) => ask<TsDiagnostic[]>(check, { file: fileOf(params) })));
      const errors = found.flatMap((list = []) => list.filter(({ category }) => category === "error"));
      return { items: errors.map((error) => ({ range: rangeOf(error), message: error.text, code: error.code })) };
    },
    async "textDocument/rename"(params) {
      const found = await ask<TsRename>("rename", placeOf(params));
      if (!found?.info.canRename) throw new Error(found?.info.localizedErrorMessage ?? "It cannot be renamed.");
      const editsOf = (spans: TsRename["locs"][number]["locs"]): TextEdit[] =>
        spans.map(({ prefixText = "", suffixText = "", ...span }) => ({
          range: rangeOf(span),
          newText: prefixText + params.newName + suffixText,
        }));
      return { changes: Object.fromEntries(found.locs.map(({ file, locs }) => [uriOf(file), editsOf(locs)])) };
    },
    async "workspace/willRenameFiles"({ files: [{ oldUri, newUri }] }) {
      type FileChanges = { fileName: string; textChanges: (TsSpan & { newText: string })[] };
      const paths = { oldFilePath: pathOfUri(oldUri), newFilePath: pathOfUri(newUri) };
      const found = (await ask<FileChanges[]>("getEditsForFileRename", paths)) ?? [];
      const changes = found.map(({ fileName, textChanges }) => [
        uriOf(fileName),
        textChanges.map((change) => ({ range: rangeOf(change), newText: change.newText })),
      ]);
      return { changes: Object.fromEntries(changes) };
    },
  };

  function tellChanges({ changes }: LspParams): void {
    // Before version 5.4 tsserver asks for no watches, and its own would report a change too late.
    if (!watches.size) return void tell("reloadProjects", {});
    for (const { uri, type } of changes) {
      const [path, kind] = [pathOfUri(uri), CHANGE_KINDS[type]];
      for (const { id, path: watched, isFolder, recursive } of watches.values()) {
        const holds = kind !== "updated" && (recursive ? isInside(path, watched) : dirname(path) === watched);
        // Version 5.4 reads `path` and `eventType`, and later ones the list.
        if (isFolder ? holds : path === watched)
          tell("watchChange", { id, [kind]: [path], path, eventType: kind.slice(0, -1) });
      }
    }
  }

  function notify(method: string, given: object): void {
    const params = given as LspParams;
    if (method === "workspace/didChangeWatchedFiles") tellChanges(params);
    else if (method === "textDocument/didClose") tell("updateOpen", { closedFiles: [fileOf(params)] });
    else {
      const fileContent = params.contentChanges?.[0]?.text ?? params.textDocument.text;
      tell("updateOpen", { openFiles: [{ file: fileOf(params), fileContent, projectRootPath: root }] });
    }
  }

  async function request<Result>(method: string, params: object): Promise<Result> {
    const translate = requests[method];
    if (!translate) throw new Error(`It has no ${method}.`);
    return (await translate(params as LspParams)) as Result;
  }

  async function initialize(): Promise<void> {
    await ask("configure", { hostInfo: "belay", preferences: PREFERENCES });
    await ask("compilerOptionsForInferredProjects", { options: { ...LOOSE_FILES, allowNonTsExtensions: true } });
  }
  return { ready: initialize(), request, notify, reports };
}
