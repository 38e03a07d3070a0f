// Revision 2026-07-28, on the SDK's successor. Loaded only when a client asks for it.
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  createMcpHandler,
  inputRequired,
  Server,
  type Transport,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Connection } from "../app/context.ts";
import type { Exchange } from "./exchange.ts";
import { callTool, getPrompt, listPrompts, listTools, withProgress } from "./handlers.ts";
import { CAPABILITIES, clientFrom, SERVER_INFO } from "./handshake.ts";
import type { Fields, Id, Message } from "./message.ts";
import { resumeCall, startCall } from "./rounds.ts";

interface Link {
  connection: Connection;
  exchangeOf(id: Id): Exchange;
  ignoreRoots?: boolean;
}

function createServer({ connection, exchangeOf, ignoreRoots }: Link): Server {
  const server = new Server(SERVER_INFO, {
    capabilities: CAPABILITIES,
    instructions: connection.settings.instructions,
  });
  server.setRequestHandler("tools/list", () => listTools(connection) as never);
  server.setRequestHandler("prompts/list", listPrompts);
  server.setRequestHandler("prompts/get", ({ params }) => getPrompt(params.name));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const envelope: Fields = mcpReq.envelope ?? {};
    const client = clientFrom(envelope[CLIENT_INFO_META_KEY], envelope[CLIENT_CAPABILITIES_META_KEY]);
    client.hasRoots &&= !ignoreRoots;
    const exchange = exchangeOf(mcpReq.id);
    const subject = (): string => JSON.stringify([connection.principal.name, params.name, params.arguments]);
    const round =
      resumeCall(mcpReq.requestState(), subject, mcpReq.inputResponses?.answer, exchange) ??
      startCall(subject, exchange, (caller) => callTool(connection, params, { ...client, ...caller }));
    const outcome = await withProgress(round, mcpReq._meta?.progressToken, mcpReq.notify);
    if ("result" in outcome) return outcome.result;
    return inputRequired({ inputRequests: { answer: outcome.question }, requestState: outcome.state });
  });
  return server;
}

export function serveModernStdio(link: Link, transport: Transport): void {
  serveStdio(() => createServer(link), { transport, legacy: "reject" });
}

const links = new WeakMap<Request, Link>();
const handler = createMcpHandler(({ requestInfo }) => createServer(links.get(requestInfo as Request) as Link), {
  legacy: "reject",
});

export function answerModern(link: Link, request: Request, message: Message): Promise<Response> {
  links.set(request, link);
  return handler.fetch(request, { parsedBody: message });
}
