// The card's side of MCP Apps: JSON-RPC with the chat client, over `postMessage`. The extension's own library would
// add the MCP SDK and a schema validator to every card, several times the size of all the rest.
import { version } from "../../../../package.json";

const PROTOCOL_VERSION = "2026-01-26";
const METHOD_NOT_FOUND = -32601;

export interface ToolResult {
  content?: { text?: string }[];
  structuredContent?: { answer?: unknown };
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

interface HostContext {
  theme?: string;
  styles?: { variables?: Record<string, string | undefined> };
}

interface HostMessage {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string };
}

export const textOf = ({ content = [] }: ToolResult): string => content.map(({ text = "" }) => text).join("");

function applyTheme({ theme, styles }: HostContext): void {
  const root = document.documentElement;
  if (theme) root.dataset.theme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) root.style.setProperty(name, value ?? null);
}

export interface ChatHost {
  callTool(name: string, args: Record<string, unknown>): Promise<ToolResult>;
}

/** `onResult` gets the result of the call that this card belongs to. */
export function connectHost(onResult: (result: ToolResult) => void): ChatHost {
  const unanswered = new Map<number, PromiseWithResolvers<unknown>>();
  let lastId = 0;
  const send = (message: object): void => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");

  function request<Result>(method: string, params: object): Promise<Result> {
    const answer = Promise.withResolvers<unknown>();
    unanswered.set(++lastId, answer);
    send({ id: lastId, method, params });
    return answer.promise as Promise<Result>;
  }

  function receive({ id, method, params, result, error }: HostMessage): void {
    if (method === "ui/notifications/tool-result") onResult(params as ToolResult);
    if (method === "ui/notifications/tool-cancelled") onResult({ content: [{ text: "The review was cancelled." }] });
    if (method === "ui/notifications/host-context-changed") applyTheme(params as HostContext);
    if (id === undefined) return;
    if (method === "ping" || method === "ui/resource-teardown") send({ id, result: {} });
    else if (method) send({ id, error: { code: METHOD_NOT_FOUND, message: "Method not found" } });
    else {
      if (error) unanswered.get(id)?.reject(new Error(error.message));
      else unanswered.get(id)?.resolve(result);
      unanswered.delete(id);
    }
  }

  addEventListener("message", ({ source, data }) => source === parent && data?.jsonrpc === "2.0" && receive(data));
  const greeting = {
    appInfo: { name: "belay-review", version },
    appCapabilities: {},
    protocolVersion: PROTOCOL_VERSION,
  };
  void request<{ hostContext?: HostContext }>("ui/initialize", greeting).then(({ hostContext = {} }) => {
    applyTheme(hostContext);
    send({ method: "ui/notifications/initialized" });
    new ResizeObserver(() => {
      const height = Math.ceil(document.body.getBoundingClientRect().height);
      send({ method: "ui/notifications/size-changed", params: { height } });
    }).observe(document.body);
  });
  return { callTool: (name, args) => request("tools/call", { name, arguments: args }) };
}
