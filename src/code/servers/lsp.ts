// Speaks the Language Server Protocol to a process, and keeps what the server reports unasked.
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { createMessageConnection, StreamMessageReader, StreamMessageWriter } from "vscode-jsonrpc/node";
import type {
  ClientCapabilities,
  ConfigurationParams,
  InitializeResult,
  PublishDiagnosticsParams,
  RegistrationParams,
} from "vscode-languageserver-protocol";
import { pathOfUri } from "./document.ts";
import type { ServerProcess } from "./process.ts";

export interface ServerChannel {
  /** Settles when the server takes requests. */
  ready: Promise<void>;
  request<Result>(method: string, params: object): Promise<Result>;
  notify(method: string, params: object): void;
  reports: ServerReports;
}

export interface ServerReports {
  /** It answers requests for a file's errors. Other servers publish them. */
  pullsErrors: boolean;
  /** Grows with each answer, and while tsserver loads projects. It tells a slow server from one that hangs. */
  progress: number;
  /** The latest for each path. */
  published: Map<string, PublishDiagnosticsParams>;
  /** From rust-analyzer: whether the project is loaded, why it could not be, and its runs of `cargo check`. */
  quiescent?: boolean;
  failure?: string;
  checks: { begun: number; ended: boolean; failure?: string; running: Set<string> };
}

export const newReports = (pullsErrors: boolean): ServerReports => ({
  pullsErrors,
  progress: 0,
  published: new Map(),
  checks: { begun: 0, ended: false, running: new Set() },
});

const CAPABILITIES: ClientCapabilities = {
  general: { positionEncodings: ["utf-16"] },
  workspace: {
    configuration: true,
    workspaceFolders: true,
    // Without this a server would watch the disk itself, and learn of a change some time after the next question.
    didChangeWatchedFiles: { dynamicRegistration: true, relativePatternSupport: true },
    // Some servers refuse a rename that moves a file unless this is declared. Belay then says why it is refused.
    workspaceEdit: { documentChanges: true, resourceOperations: ["rename"] },
    fileOperations: { willRename: true },
  },
  textDocument: {
    hover: { contentFormat: ["markdown", "plaintext"] },
    publishDiagnostics: { versionSupport: true },
    diagnostic: { dynamicRegistration: true },
    rename: {},
  },
  window: { workDoneProgress: true },
  experimental: { serverStatusNotification: true },
};

export function lspChannel(server: ServerProcess, root: string, settings: Record<string, unknown>): ServerChannel {
  const writer = new StreamMessageWriter(server.input);
  const write = writer.write.bind(writer);
  // The library would leave a failed write as an unhandled rejection. The process's end reports it instead.
  writer.write = (message) => write(message).catch(() => {});
  const connection = createMessageConnection(new StreamMessageReader(server.output), writer);
  const reports = newReports(false);
  const folders = [{ uri: pathToFileURL(root).href, name: basename(root) }];

  const settingAt = (section = ""): unknown =>
    section.split(".").reduce<unknown>((value, key) => (value as typeof settings)?.[key], settings);
  connection.onRequest("workspace/configuration", ({ items }: ConfigurationParams) =>
    // These two take their settings again from the section that has their name.
    items.map(({ section }) =>
      /^(?:gopls|rust-analyzer)$/.test(section ?? "") ? settings : (settingAt(section) ?? null),
    ),
  );
  connection.onRequest("workspace/workspaceFolders", () => folders);
  connection.onRequest("client/registerCapability", ({ registrations }: RegistrationParams) => {
    reports.pullsErrors ||= registrations.some(({ method }) => method === "textDocument/diagnostic");
    return null;
  });
  connection.onRequest(() => null);
  connection.onNotification("textDocument/publishDiagnostics", (params: PublishDiagnosticsParams) => {
    reports.published.set(pathOfUri(params.uri), params);
  });
  connection.onNotification("experimental/serverStatus", (status: Record<string, string | boolean>) => {
    reports.quiescent = status.quiescent === true;
    reports.checks.failure = /cargo check failed[\s\S]*/.exec(String(status.message))?.[0];
    reports.failure = status.health === "error" ? String(status.message) : undefined;
  });
  connection.onUnhandledProgress(({ token, value }) => {
    if (!String(token).includes("flycheck")) return;
    if (value.kind === "end") reports.checks.running.delete(String(token));
    reports.checks.ended ||= value.kind === "end" && !reports.checks.running.size;
    if (value.kind !== "begin") return;
    reports.checks.begun++;
    reports.checks.running.add(String(token));
  });
  connection.listen();
  void server.ended.then(() => connection.dispose());

  const request = async <Result>(method: string, params: object): Promise<Result> =>
    connection.sendRequest(method, params);
  const send = async (method: string, params: object): Promise<void> => connection.sendNotification(method, params);
  const notify = (method: string, params: object): void => void send(method, params).catch(() => {});

  async function initialize(): Promise<void> {
    const { capabilities } = await request<InitializeResult>("initialize", {
      // A server that is given Belay's id polls it with a signal, which the sandbox refuses, and then exits.
      processId: null,
      clientInfo: { name: "belay" },
      rootUri: folders[0]?.uri,
      workspaceFolders: folders,
      initializationOptions: settings,
      capabilities: CAPABILITIES,
    });
    reports.pullsErrors ||= Boolean(capabilities.diagnosticProvider);
    notify("initialized", {});
  }
  return { ready: initialize(), request, notify, reports };
}
