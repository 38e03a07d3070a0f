// Answers one message of one principal. Each request gets an SDK server and transport of its own, so that requests
// cannot mix even where a client gives them one id.
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { JSONRPCRequest } from "@modelcontextprotocol/sdk/types.js";
import type { Connection } from "../app/context.ts";
import { type Exchange, leaving, openExchange } from "../mcp/exchange.ts";
import { clientFrom } from "../mcp/handshake.ts";
import { cancelledId, type Id, isRequest, type Message, namesRevision } from "../mcp/message.ts";
import { createServer } from "../mcp/server.ts";
import { limitsWorkspace } from "../policy/principal.ts";
import { clientOf, sessionIdFor } from "./session.ts";

const SESSION = "mcp-session-id";

export interface OpenRequest extends Exchange {
  id: Id;
  session: string;
  /** The client may have the reply, and send its next call, before the delivery is known here. */
  answered?: boolean;
  /** Hands over an answer from the client, if it was this request that asked. */
  offer?(answer: Message): void;
}

/** One principal's link to the server. */
export interface Desk {
  connection: Connection;
  open: Set<OpenRequest>;
}

const accepted = (): Response => new Response(null, { status: 202 });

/** Roots set the default workspace, to which a ceiling is relative: a restricted caller must not choose it. */
const mayUseRoots = ({ principal: { ceiling } }: Connection): boolean => !limitsWorkspace(ceiling);

/** Every server numbers its questions from 0, so each gets a prefix by which the answer finds its way back. */
function routeQuestions(transport: WebStandardStreamableHTTPServerTransport, open: OpenRequest): void {
  const prefix = `${crypto.randomUUID()}:`;
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    if (isRequest(message)) return send({ ...message, id: prefix + message.id }, options);
    const withdrawn = cancelledId(message);
    return send(withdrawn === undefined ? message : { ...message, params: { requestId: prefix + withdrawn } }, options);
  };
  open.offer = (answer) => {
    const id = "id" in answer ? String(answer.id) : "";
    if (id.startsWith(prefix)) transport.onmessage?.({ ...answer, id: Number(id.slice(prefix.length)) });
  };
}

async function answerClassic(
  connection: Connection,
  request: Request,
  message: JSONRPCRequest,
  open: OpenRequest,
): Promise<Response> {
  const { method, params } = message;
  const accepts = request.headers.get("accept") ?? "*/*";
  const mayStream = /text\/event-stream|\*\/\*/.test(accepts);
  // The SDK wants both types by name, also from a caller that takes anything, or that can do with JSON.
  if (/application\/json|\*\/\*/.test(accepts)) request.headers.set("accept", "application/json, text/event-stream");
  const client = clientOf(open.session);
  client.hasRoots &&= mayStream && params?.name === "Initialize" && mayUseRoots(connection);
  client.canAsk &&= mayStream && connection.settings.confirm !== "off";
  // Plain JSON is quicker and passes every tunnel; a stream is needed only if something may come before the reply.
  const reports = mayStream && "progressToken" in (params?._meta ?? {});
  const streams = method === "tools/call" && (client.hasRoots || client.canAsk || reports);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: !streams });
  if (streams) routeQuestions(transport, open);
  const server = createServer(
    connection,
    () => client,
    () => open,
  );
  await server.connect(transport);
  const abandoned = open.delivered.then(() => server.close()).then(accepted);
  const response = await Promise.race([transport.handleRequest(request, { parsedBody: message }), abandoned]);
  if (method === "initialize") {
    response.headers.set(SESSION, sessionIdFor(clientFrom(params?.clientInfo, params?.capabilities)));
  }
  return response;
}

/** Bun writes a body in the turn in which it gets it, and aborts the request if the connection has gone by then. */
function watched(response: Response, exchange: Exchange): Response {
  const written = (): void => {
    leaving(exchange);
    setImmediate(exchange.deliver);
  };
  if (response.headers.get("content-type")?.startsWith("text/event-stream")) {
    return new Response(response.body?.pipeThrough(new TransformStream({ flush: written })), response);
  }
  written();
  return response;
}

export async function answerRequest(desk: Desk, request: Request, message: JSONRPCRequest): Promise<Response> {
  const { connection } = desk;
  const open: OpenRequest = { ...openExchange(), id: message.id, session: request.headers.get(SESSION) ?? "" };
  // A subscription has no reply to wait for, and the SDK limits their number.
  if (message.method !== "subscriptions/listen") desk.open.add(open);
  void open.delivered.then(() => desk.open.delete(open));
  open.onLeaving.push(() => {
    open.answered = true;
  });
  request.signal.addEventListener("abort", open.abandon);
  if (request.signal.aborted) open.abandon();
  try {
    const modern = namesRevision(message) || (request.headers.get("mcp-protocol-version") ?? "") >= "2026";
    if (!modern) return watched(await answerClassic(connection, request, message, open), open);
    const link = { connection, exchangeOf: () => open, ignoreRoots: !mayUseRoots(connection) };
    return watched(await (await import("../mcp/modern.ts")).answerModern(link, request, message), open);
  } catch (error) {
    open.abandon();
    throw error;
  }
}

/** Takes a notification, or the client's answer to a question. Without a session, ids name no one client's request. */
export function takeNotice(desk: Desk, request: Request, message: Message): Response {
  const [session, cancelled] = [request.headers.get(SESSION), cancelledId(message)];
  for (const open of desk.open) {
    if (open.session !== session) continue;
    if (open.id === cancelled) open.abandon();
    if (!("method" in message)) open.offer?.(message);
  }
  return accepted();
}
