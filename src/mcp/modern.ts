// Revision 2026-07-28, on version 2 of the SDK. It is loaded only when a client asks for it.
//
// In this revision a server cannot send a request. It returns its question with a `requestState`, and the client makes
// the call again with the answer. Belay keeps the call alive between these rounds, so to a tool a question is one `await`.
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
import { isRecord } from "../runtime/collections.ts";
import { Refusal } from "../runtime/refusal.ts";
import { lazy, resource } from "../runtime/resources.ts";
import { answerResources, offersCard } from "./card.ts";
import { type Exchange, openExchange } from "./exchange.ts";
import {
  activityOf,
  type CallChannel,
  callTool,
  getPrompt,
  listPrompts,
  listTools,
  type ToolResult,
  withProgress,
} from "./handlers.ts";
import { type ClientProfile, clientProfile, SERVER_INFO, serverOptions } from "./handshake.ts";
import type { Fields, Message, RequestId } from "./message.ts";
import { askedAgain, type ClientQuestion, callDigest, LATE_ANSWER_MS } from "./questions.ts";

type RoundResult = { result: ToolResult } | { question: ClientQuestion; state: string };
type RunCall = (channel: CallChannel) => Promise<ToolResult>;

interface AskedQuestion {
  digest: string;
  question: ClientQuestion;
  /** Continues the waiting call. Absent once that call has given up. */
  resume?(answer: unknown, exchange: Exchange): Promise<RoundResult>;
}

/** By `requestState`. Each is used once, so a client that sends a retry twice does not get two runs from one yes. */
const askedQuestions = resource(() => new Map<unknown, AskedQuestion>());

/** The answer that a retry brought when no call was waiting for it. Its question is absent if that is forgotten. */
interface LateAnswer {
  question?: ClientQuestion;
  answer: unknown;
}

function startCall(run: RunCall, digest: () => string, first: Exchange, late?: LateAnswer): Promise<RoundResult> {
  const whole = openExchange();
  let round = { exchange: first, ...Promise.withResolvers<RoundResult>() };
  let asking: Promise<unknown> = Promise.resolve();
  let unused = late;

  function follow(exchange: Exchange): void {
    if (exchange.signal.aborted) whole.abandon();
    exchange.signal.addEventListener("abort", whole.abandon);
  }

  function pause(question: ClientQuestion, timeoutMs: number): Promise<unknown> {
    if (unused && Bun.deepEquals(unused.question, question)) {
      const { answer } = unused;
      unused = undefined;
      return Promise.resolve(answer);
    }
    const questions = askedQuestions.get();
    const state = crypto.randomUUID();
    const answered = Promise.withResolvers<unknown>();
    // No request is open to carry a reply, so the call stops. A late retry starts it afresh and brings the answer.
    const timer = setTimeout(() => {
      questions.set(state, { digest: digest(), question });
      setTimeout(() => questions.delete(state), LATE_ANSWER_MS).unref();
      whole.abandon();
      answered.reject(new Refusal("The client did not answer in time. Nothing was done."));
    }, timeoutMs);
    const resume = (answer: unknown, exchange: Exchange): Promise<RoundResult> => {
      clearTimeout(timer);
      round = { exchange, ...Promise.withResolvers<RoundResult>() };
      follow(exchange);
      answered.resolve(answer);
      return round.promise;
    };
    questions.set(state, { digest: digest(), question, resume });
    // A late answer about Roots is no reason to tell the person anything.
    const lost = unused && isRecord(unused.answer) && "action" in unused.answer;
    const reason = unused?.question ? "things have changed since you answered" : "your earlier answer has expired";
    round.resolve({ question: lost ? askedAgain(question, reason) : question, state });
    return answered.promise;
  }

  function sendQuestion(question: ClientQuestion, timeoutMs: number): Promise<unknown> {
    asking = asking.then(() => pause(question, timeoutMs));
    return asking;
  }

  follow(first);
  run({ signal: whole.signal, delivered: whole.delivered, onLeaving: whole.onLeaving, sendQuestion }).then(
    async (result) => {
      round.exchange.onLeaving.push(...whole.onLeaving);
      round.resolve({ result });
      if (await round.exchange.delivered) whole.deliver();
    },
    (error) => round.reject(error),
  );
  return round.promise;
}

/** Starts a call, or continues the one whose question this request answers. */
function runRound(
  run: RunCall,
  digest: () => string,
  exchange: Exchange,
  retry: { state: unknown; answer: unknown },
): Promise<RoundResult> {
  const { state, answer } = retry;
  if (state === undefined) return startCall(run, digest, exchange);
  const asked = askedQuestions.get().get(state);
  if (asked?.digest !== digest()) return startCall(run, digest, exchange, { answer });
  askedQuestions.get().delete(state);
  return asked.resume?.(answer, exchange) ?? startCall(run, digest, exchange, { question: asked.question, answer });
}

export interface ModernPeer {
  connection: Connection;
  exchangeOf(id: RequestId): Exchange;
  ignoreRoots?: boolean;
}

/** In this revision each request says who its client is. */
const clientIn = (envelope: Fields = {}): ClientProfile =>
  clientProfile(envelope[CLIENT_INFO_META_KEY], envelope[CLIENT_CAPABILITIES_META_KEY]);

/** `first` is the message for which the server is made. Its client decides which capabilities are announced. */
function createServer({ connection, exchangeOf, ignoreRoots }: ModernPeer, first?: Message): Server {
  const announced = clientIn(first && "method" in first ? first.params?._meta : undefined);
  const server = new Server(SERVER_INFO, serverOptions(connection, announced));
  server.fallbackRequestHandler = ({ method, params }, { mcpReq }) =>
    answerResources(offersCard(connection, clientIn(mcpReq.envelope)), method, params);
  server.setRequestHandler("tools/list", (_, { mcpReq }) => listTools(connection, clientIn(mcpReq.envelope)) as never);
  server.setRequestHandler("prompts/list", listPrompts);
  server.setRequestHandler("prompts/get", ({ params }) => getPrompt(params.name));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const client = clientIn(mcpReq.envelope);
    client.hasRoots &&= !ignoreRoots;
    const round = runRound(
      (channel) => callTool(connection, params, client, channel),
      lazy(() => callDigest(connection.principal.name, params)),
      exchangeOf(mcpReq.id),
      { state: mcpReq.requestState(), answer: mcpReq.inputResponses?.answer },
    );
    const ended = await withProgress(round, mcpReq._meta?.progressToken, () => activityOf(params), mcpReq.notify);
    if ("result" in ended) return ended.result;
    return inputRequired({ inputRequests: { answer: ended.question }, requestState: ended.state });
  });
  return server;
}

export function serveModernStdio(peer: ModernPeer, transport: Transport): void {
  let first: Message | undefined;
  serveStdio(() => createServer(peer, first), { transport, legacy: "reject" });
  const toSdk = transport.onmessage;
  transport.onmessage = (message, extra) => {
    first ??= message as Message;
    toSdk?.(message, extra);
  };
}

/** The SDK's HTTP handler makes a server for each request, and passes its factory only the request. */
const httpHandler = resource(() => {
  const peers = new WeakMap<Request, [ModernPeer, Message]>();
  const handler = createMcpHandler(
    ({ requestInfo }) => createServer(...(peers.get(requestInfo as Request) as [ModernPeer, Message])),
    {
      legacy: "reject",
    },
  );
  return { peers, handler };
});

export function answerModernHttp(peer: ModernPeer, request: Request, message: Message): Promise<Response> {
  const { peers, handler } = httpHandler.get();
  peers.set(request, [peer, message]);
  return handler.fetch(request, { parsedBody: message });
}
