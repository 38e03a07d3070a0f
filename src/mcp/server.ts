// The SDK's server, for the revisions up to 2025-11-25.
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  type CallToolRequest,
  ErrorCode,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  McpError,
  ResultSchema,
} from "@modelcontextprotocol/sdk/types.js";
import type { Connection } from "../app/context.ts";
import type { Exchange } from "./exchange.ts";
import { callTool, getPrompt, listPrompts, listTools, type Question, withProgress } from "./handlers.ts";
import { CAPABILITIES, type Client, SERVER_INFO } from "./handshake.ts";
import type { Id } from "./message.ts";

/** The SDK would otherwise set up Ajv for each server, to check forms. Belay's only form has no fields. */
const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error("Belay validates no JSON Schema.");
  },
};

export function createServer(connection: Connection, client: () => Client, exchangeOf: (id: Id) => Exchange): Server {
  const server = new Server(SERVER_INFO, {
    capabilities: CAPABILITIES,
    instructions: connection.settings.instructions,
    jsonSchemaValidator: NO_VALIDATOR,
  });
  server.setRequestHandler(ListToolsRequestSchema, () => listTools(connection));
  server.setRequestHandler(ListPromptsRequestSchema, listPrompts);
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => getPrompt(params.name));
  // As a named handler, each call would be parsed twice more and its result once; `message.ts` has checked it.
  server.fallbackRequestHandler = async (request, extra) => {
    if (request.method !== "tools/call") throw new McpError(ErrorCode.MethodNotFound, "Method not found");
    const params = request.params as CallToolRequest["params"];
    const { signal, delivered, onLeaving } = exchangeOf(extra.requestId);
    const inquire = (question: Question, timeout: number): Promise<unknown> =>
      extra.sendRequest(question, ResultSchema, { timeout, signal }).catch(() => undefined);
    const result = callTool(connection, params, { ...client(), signal, delivered, onLeaving, inquire });
    return withProgress(result, params._meta?.progressToken, extra.sendNotification);
  };
  return server;
}
