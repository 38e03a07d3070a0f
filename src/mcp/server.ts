// Joins the tool objects to the SDK's server, for one connection on either transport.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListRootsResultSchema,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { VERSION } from "../runtime/self.ts";
import { PROMPTS } from "../tools/prompts.ts";
import type { Connection, Reply } from "../tools/tool.ts";

const PROGRESS_MS = 2000;
const ROOTS_TIMEOUT_MS = 3000;

function toResult({ text, image, isError }: Reply): CallToolResult {
  const content: CallToolResult["content"] = [{ type: "text", text }];
  if (image) content.push({ type: "image", ...image });
  return isError ? { content, isError } : { content };
}

/** `flushed` settles once what was handed to the transport has left the process. */
export function createServer(connection: Connection, flushed: () => Promise<unknown>): Server {
  const server = new Server(
    { name: "belay", version: VERSION },
    { capabilities: { tools: {}, prompts: {} }, instructions: connection.settings.instructions },
  );

  server.setRequestHandler(ListToolsRequestSchema, async () => {
    const { listTools } = await import("../tools/listing.ts");
    return { tools: listTools(connection) };
  });

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, extra) => {
    const { callTool } = await import("../tools/dispatch.ts");
    const delivery = Promise.withResolvers<boolean>();
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const report = (token: string | number): void => {
      progress += PROGRESS_MS / 1000;
      void extra.sendNotification({ method: "notifications/progress", params: { progressToken: token, progress } });
    };
    const ticker = progressToken === undefined ? undefined : setInterval(report, PROGRESS_MS, progressToken);
    const roots = async (): Promise<string[]> => {
      if (!server.getClientCapabilities()?.roots) return [];
      const asked = extra.sendRequest({ method: "roots/list" }, ListRootsResultSchema, { timeout: ROOTS_TIMEOUT_MS });
      return asked.then(
        (answer) => answer.roots.map((root) => root.uri),
        () => [],
      );
    };
    try {
      const clientName = server.getClientVersion()?.name ?? "";
      const request = { ...connection, clientName, roots, signal: extra.signal, delivered: delivery.promise };
      return toResult(await callTool(params.name, params.arguments ?? {}, request));
    } finally {
      clearInterval(ticker);
      // The SDK hands the reply to the transport in the microtasks that follow this handler.
      setImmediate(() => {
        if (extra.signal.aborted) return delivery.resolve(false);
        flushed().then(
          () => delivery.resolve(true),
          () => delivery.resolve(false),
        );
      });
    }
  });

  server.setRequestHandler(ListPromptsRequestSchema, () => ({
    prompts: PROMPTS.map(({ name, description }) => ({ name, description })),
  }));

  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => {
    const prompt = PROMPTS.find(({ name }) => name === params.name);
    if (!prompt) throw new McpError(ErrorCode.InvalidParams, `There is no prompt named ${params.name}.`);
    return { messages: [{ role: "user", content: { type: "text", text: prompt.text } }] };
  });

  return server;
}
