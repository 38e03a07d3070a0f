// The protocol revisions up to 2025-11-25, on version 1 of the SDK. MCP calls them legacy: they begin with a handshake,
// and the server may send the client requests of its own.
import { Protocol } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  type CallToolRequest,
  ErrorCode,
  GetPromptRequestSchema,
  InitializeRequestSchema,
  type JSONRPCRequest,
  LATEST_PROTOCOL_VERSION,
  ListPromptsRequestSchema,
  ListToolsRequestSchema,
  type Notification,
  type Request,
  type Result,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";
import type { Connection } from "../app/context.ts";
import { isRecord } from "../runtime/collections.ts";
import { messageOf } from "../runtime/refusal.ts";
import { resource } from "../runtime/resources.ts";
import { answerResources, offersCard } from "./card.ts";
import type { Exchange } from "./exchange.ts";
import { activityOf, callTool, getPrompt, listPrompts, listTools, type ToolResult, withProgress } from "./handlers.ts";
import { type ClientProfile, SERVER_INFO, serverOptions } from "./handshake.ts";
import { isRequest, type Message, type RequestId } from "./message.ts";
import { askedAgain, callDigest, LATE_ANSWER_MS, type SendQuestion } from "./questions.ts";

interface OpenQuestion {
  principal: string;
  /** The call and the question, by which a repeat is recognised. */
  subject: string;
  /** The request ids under which it was sent, newest first. */
  ids: string[];
  /** True once the call that asked has stopped waiting. */
  overdue: boolean;
  /** Stops listening for an answer. */
  close(): void;
  settle(result: unknown): void;
}

/**
 * The questions that clients have not answered. They are kept here and not in the SDK, because over HTTP an answer
 * comes in a request of its own, and a late one comes after the SDK server that asked has been closed.
 */
const openQuestions = resource(() => new Set<OpenQuestion>());

/** Takes a client's response to a question. An error response counts as no answer. */
export function takeAnswer({ principal }: Connection, response: Message): void {
  const id = "id" in response ? String(response.id) : "";
  const result = "result" in response ? response.result : undefined;
  const question = [...openQuestions.get()].find((open) => open.principal === principal.name && open.ids.includes(id));
  // Some clients keep a withdrawn dialog open. A choice made there counts, but merely closing it does not.
  if (question?.ids[0] === id || (isRecord(result) && result.action === "accept")) question?.settle(result);
}

function questionSender(principal: string, digest: () => string, signal: AbortSignal, to: Transport): SendQuestion {
  const withdraw = (requestId: string | undefined): void =>
    void to.send({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId } });

  return async (question, timeoutMs, onLate) => {
    if (signal.aborted) return undefined;
    const questions = openQuestions.get();
    const subject = digest() + JSON.stringify(question);
    const earlier = [...questions].find((open) => open.overdue && open.subject === subject);
    const id = crypto.randomUUID();
    const answered = Promise.withResolvers<unknown>();
    const open: OpenQuestion = {
      principal,
      subject,
      ids: [id, ...(earlier?.ids ?? [])],
      overdue: false,
      close() {
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        questions.delete(open);
      },
      settle(result) {
        open.close();
        if (open.overdue) onLate?.(result);
        else answered.resolve(result);
      },
    };
    function giveUp(): void {
      withdraw(id);
      open.settle(undefined);
    }
    // The call goes on without an answer, but the dialog stays open, since the person may only have stepped away.
    let timer = setTimeout(() => {
      if (!onLate) return giveUp();
      open.overdue = true;
      answered.resolve(undefined);
      timer = setTimeout(giveUp, LATE_ANSWER_MS).unref();
    }, timeoutMs);
    signal.addEventListener("abort", giveUp);
    questions.add(open);
    if (earlier) {
      earlier.close();
      withdraw(earlier.ids[0]);
    }
    const sent = earlier ? askedAgain(question, "the call was repeated before you had answered") : question;
    void to.send({ jsonrpc: "2.0", id, ...sent });
    return answered.promise;
  };
}

/**
 * The SDK's `Server` adds the handshake to this, and Ajv for the answers to forms, which it would never see here. Belay
 * sends no request through it and offers no tasks, so there is no capability to check.
 */
class LegacyServer extends Protocol<Request, Notification, Result> {
  protected assertCapabilityForMethod(): void {}
  protected assertNotificationCapability(): void {}
  protected assertRequestHandlerCapability(): void {}
  protected assertTaskCapability(): void {}
  protected assertTaskHandlerCapability(): void {}
}

export interface LegacyPeer {
  connection: Connection;
  client(): ClientProfile;
  exchangeOf(id: RequestId): Exchange;
}

function callResult(peer: LegacyPeer, request: JSONRPCRequest, transport: Transport): Promise<ToolResult> {
  const { connection, client, exchangeOf } = peer;
  const params = request.params as CallToolRequest["params"];
  const { signal, delivered, onLeaving } = exchangeOf(request.id);
  const { name } = connection.principal;
  const send = questionSender(name, () => callDigest(name, params), signal, transport);
  let asking = false;
  const sendQuestion: SendQuestion = (...question) => {
    asking = true;
    return send(...question).finally(() => {
      asking = false;
    });
  };
  const result = callTool(connection, params, client(), { signal, delivered, onLeaving, sendQuestion });
  const activity = (): string => (asking ? "Waiting for an answer" : activityOf(params));
  return withProgress(result, params._meta?.progressToken, activity, (notification) =>
    transport.send({ jsonrpc: "2.0", ...notification }, { relatedRequestId: request.id }),
  );
}

async function answerCall(peer: LegacyPeer, request: JSONRPCRequest, transport: Transport): Promise<void> {
  const { id } = request;
  try {
    await transport.send({ jsonrpc: "2.0", id, result: await callResult(peer, request, transport) });
  } catch (error) {
    await transport.send({ jsonrpc: "2.0", id, error: { code: ErrorCode.InternalError, message: messageOf(error) } });
  }
}

export async function serveLegacy(peer: LegacyPeer, transport: Transport): Promise<void> {
  const { connection, client } = peer;
  const server = new LegacyServer();
  server.setRequestHandler(InitializeRequestSchema, ({ params: { protocolVersion: asked } }) => ({
    protocolVersion: SUPPORTED_PROTOCOL_VERSIONS.includes(asked) ? asked : LATEST_PROTOCOL_VERSION,
    serverInfo: SERVER_INFO,
    ...serverOptions(connection, client()),
  }));
  server.setRequestHandler(ListToolsRequestSchema, () => listTools(connection, client()));
  server.setRequestHandler(ListPromptsRequestSchema, listPrompts);
  server.setRequestHandler(GetPromptRequestSchema, ({ params }) => getPrompt(params.name));
  server.fallbackRequestHandler = ({ method, params }) =>
    answerResources(offersCard(connection, client()), method, params);
  await server.connect(transport);
  // The SDK would hold each call against five schemas, though message.ts has already checked it.
  const toSdk = transport.onmessage;
  transport.onmessage = (message, extra) => {
    if (isRequest(message) && message.method === "tools/call") answerCall(peer, message, transport).catch(() => {});
    else toSdk?.(message, extra);
  };
}
