// POST /mcp. Each request gets an SDK server and a transport of its own, so that two requests cannot mix even when a
// client gives them the same id.
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { type JSONRPCRequest, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import type { Handler } from "hono";
import type { Connection } from "../app/context.ts";
import { beforeReply, type Exchange, openExchange } from "../mcp/exchange.ts";
import { type ClientProfile, clientProfile } from "../mcp/handshake.ts";
import { serveLegacy, takeAnswer } from "../mcp/legacy.ts";
import {
  cancelledId,
  isModern,
  isRequest,
  MAX_REQUEST_BYTES,
  type Message,
  type RequestId,
  readMessage,
  tooLarge,
} from "../mcp/message.ts";
import { limitsWorkspace } from "../policy/principal.ts";
import type { Settings } from "../runtime/settings.ts";
import { waitAtMost } from "../runtime/timeout.ts";
import { brief } from "../text/strings.ts";
import { type HttpEnv, isEventStream, refuse, retryAfter, serverEvent } from "./middleware.ts";
import { refuseRevoked, whileGranted } from "./revocation.ts";

const BODY_SECONDS = 30;
const SESSION_HEADER = "mcp-session-id";
const REVISION_HEADER = "mcp-protocol-version";
const SESSION_FORMAT = /^1\.[\w-]+\.(r?)(a?)(u?)\.([\w-]*)$/;

export interface HttpExchange extends Exchange {
  id: RequestId;
  principal: string;
  session: string;
  /** Set before `deliver`, since the client may have the reply and send its next call before delivery is known here. */
  answered?: boolean;
}

/** What the route shares with the code that stops the server. */
export interface Traffic {
  open: Set<HttpExchange>;
  stopping: boolean;
}

/**
 * A session's id holds all that Belay knows of its client, so sessions take no memory and outlive the server. It grants
 * nothing, since every request shows its token.
 */
function sessionIdFor({ name, hasRoots, canAsk, showsCards }: ClientProfile): string {
  const abilities = `${hasRoots ? "r" : ""}${canAsk ? "a" : ""}${showsCards ? "u" : ""}`;
  return `1.${crypto.randomUUID()}.${abilities}.${Buffer.from(name).toString("base64url")}`;
}

/** A caller with no session, or with another server's, is served as one that can answer no questions. */
function clientOfSession(sessionId: string): ClientProfile {
  const [, roots, ask, cards, name = ""] = SESSION_FORMAT.exec(sessionId) ?? [];
  return {
    name: Buffer.from(name, "base64url").toString(),
    hasRoots: Boolean(roots),
    canAsk: Boolean(ask),
    showsCards: Boolean(cards),
  };
}

/** Undefined when the body is over the limit. */
async function bodyOf(request: Request): Promise<Uint8Array | undefined> {
  const declared = request.headers.get("content-length");
  if (declared !== null) return Number(declared) > MAX_REQUEST_BYTES ? undefined : request.bytes();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function messageIn(request: Request): Promise<Message | Response> {
  const bytes = await waitAtMost(BODY_SECONDS * 1000, bodyOf(request)).catch(() => "failed" as const);
  if (typeof bytes === "string") {
    const cause = request.signal.aborted ? "was cut off" : `did not arrive within ${BODY_SECONDS} s`;
    console.error(`belay: dropped a request whose body ${cause}`);
    return refuse(408, `The request's body ${cause}. Nothing was done; send it again.`);
  }
  if (!bytes) return Response.json(tooLarge(null), { status: 413 });
  const parsed = readMessage(bytes);
  return "refusal" in parsed ? Response.json(parsed.refusal, { status: 400 }) : parsed.message;
}

const accepted = (): Response => new Response(null, { status: 202 });

/** Roots choose the default workspace, and a ceiling is relative to that, so a restricted caller must not give them. */
const mayUseRoots = ({ principal }: Connection): boolean => !limitsWorkspace(principal.ceiling);

/**
 * A transport whose response is plain JSON if the reply is the first message, and an event stream if progress or a
 * question comes before it. JSON is quicker and passes every tunnel. The SDK's transport must choose before the call
 * starts, and any call may turn out to need a question.
 */
function responseTransport(
  exchange: Exchange,
  mayStream: boolean,
): { transport: Transport; response: Promise<Response> } {
  const { promise: response, resolve: respond } = Promise.withResolvers<Response>();
  let events: ReadableStreamDefaultController<Uint8Array> | undefined;
  let ended = false;

  function openStream(): void {
    const body = new ReadableStream<Uint8Array>({
      start(controller) {
        events = controller;
      },
      cancel() {
        ended = true;
      },
    });
    // The last header keeps nginx from holding back a question.
    const headers = { "content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no" };
    respond(new Response(body, { headers }));
  }

  function end(reply: Response): void {
    if (!ended) events?.close();
    ended = true;
    respond(reply);
  }

  async function send(message: Message): Promise<void> {
    const isReply = !("method" in message);
    if (ended || !(isReply || mayStream)) return;
    if (isReply && !events) return end(Response.json(message));
    if (!events) openStream();
    events?.enqueue(serverEvent(message));
    if (isReply) end(accepted());
  }

  void exchange.delivered.then((delivered) => delivered || end(accepted()));
  return { transport: { start: async () => {}, close: async () => {}, send }, response };
}

async function answerLegacy(
  connection: Connection,
  { headers }: Request,
  message: JSONRPCRequest,
  exchange: HttpExchange,
): Promise<Response> {
  const { id, method, params } = message;
  const [accepts, revision] = [headers.get("accept") ?? "*/*", headers.get(REVISION_HEADER)];
  if (!/application\/(json|\*)|\*\/\*/i.test(accepts))
    return refuse(406, "Accept must allow application/json.", { id });
  if (!/^application\/json\s*(;|$)/i.test(headers.get("content-type") ?? "")) {
    return refuse(415, "Content-Type must be application/json.", { id });
  }
  if (method !== "initialize" && revision !== null && !SUPPORTED_PROTOCOL_VERSIONS.includes(revision)) {
    const known = SUPPORTED_PROTOCOL_VERSIONS.join(", ");
    return refuse(400, `Unsupported protocol version ${brief(revision)}. Use one of ${known}.`, { id });
  }
  const mayStream = /text\/event-stream|\*\/\*/i.test(accepts);
  const greeted = method === "initialize" ? clientProfile(params?.clientInfo, params?.capabilities) : undefined;
  const client = { ...(greeted ?? clientOfSession(exchange.session)) };
  client.hasRoots &&= mayStream && params?.name === "Initialize" && mayUseRoots(connection);
  client.canAsk &&= mayStream;
  const { transport, response } = responseTransport(exchange, mayStream);
  await serveLegacy({ connection, client: () => client, exchangeOf: () => exchange }, transport);
  transport.onmessage?.(message);
  const sent = await response;
  if (greeted) sent.headers.set(SESSION_HEADER, sessionIdFor(greeted));
  return sent;
}

async function answerModern(
  connection: Connection,
  request: Request,
  message: JSONRPCRequest,
  exchange: Exchange,
): Promise<Response> {
  const peer = { connection, exchangeOf: () => exchange, ignoreRoots: !mayUseRoots(connection) };
  return (await import("../mcp/modern.ts")).answerModernHttp(peer, request, message);
}

/**
 * Marks the exchange as delivered once its reply has been handed to Bun. Bun writes a body in the same turn of the event
 * loop, and has aborted the request by then if the connection is gone.
 */
function trackDelivery(response: Response, exchange: HttpExchange): Response {
  const written = (): void => {
    exchange.answered = true;
    if (exchange.signal.aborted) return;
    beforeReply(exchange);
    setImmediate(exchange.deliver);
  };
  if (isEventStream(response)) {
    return new Response(response.body?.pipeThrough(new TransformStream({ flush: written })), response);
  }
  written();
  return response;
}

export function mcpRoute(settings: Settings, maxConcurrency: number, traffic: Traffic): Handler<HttpEnv> {
  return async (context) => {
    const request = context.req.raw;
    const message = await messageIn(request);
    if (message instanceof Response) return message;
    // The token was checked before the body arrived, which can take a while.
    const grant = context.get("grant");
    if (grant?.hasEnded()) return refuseRevoked(grant);
    const connection: Connection = { settings, principal: context.get("principal") };
    const [principal, session] = [connection.principal.name, request.headers.get(SESSION_HEADER)];
    const own = [...traffic.open].filter((exchange) => exchange.principal === principal);

    // Answers and cancellations are taken at any load, since they let calls finish.
    if (!isRequest(message)) {
      if (!("method" in message)) takeAnswer(connection, message);
      // Clients number their requests alike, so a cancellation needs a session to say whose request it means.
      const cancelled = own.filter((exchange) => exchange.session === session && exchange.id === cancelledId(message));
      for (const exchange of cancelled) exchange.abandon();
      return accepted();
    }

    const retry = { id: message.id, headers: retryAfter(1) };
    if (traffic.stopping) {
      return refuse(503, "The server is stopping. Nothing was done; call again when it is back.", retry);
    }
    if (own.filter(({ answered }) => !answered).length >= maxConcurrency) {
      const limit = `${maxConcurrency} calls at once (--max-concurrency)`;
      return refuse(429, `Over the limit of ${limit}. Call again when one has returned.`, retry);
    }

    // A quiet command must not run into the idle timeout.
    context.env.timeout(request, 0);
    const exchange: HttpExchange = { ...openExchange(), id: message.id, principal, session: session ?? "" };
    // A subscription has no reply to wait for, and the SDK limits their number.
    if (message.method !== "subscriptions/listen") traffic.open.add(exchange);
    void exchange.delivered.then(() => traffic.open.delete(exchange));
    request.signal.addEventListener("abort", exchange.abandon);
    if (request.signal.aborted) exchange.abandon();
    const answer =
      isModern(message) || (request.headers.get(REVISION_HEADER) ?? "") >= "2026" ? answerModern : answerLegacy;
    try {
      const response = answer(connection, request, message, exchange);
      return trackDelivery(await (grant ? whileGranted(grant, exchange, response) : response), exchange);
    } catch (error) {
      exchange.abandon();
      throw error;
    }
  };
}
