// Streamable HTTP: the listener, its routes, and its end.
import { hostname, networkInterfaces } from "node:os";
import { drainAndExit } from "../mcp/ending.ts";
import type { Exchange } from "../mcp/exchange.ts";
import { isRequest } from "../mcp/message.ts";
import { recover } from "../mcp/recovery.ts";
import { codeOf, messageOf, Refusal } from "../runtime/refusal.ts";
import type { Settings } from "../runtime/settings.ts";
import { createGate, type GateOptions } from "./auth.ts";
import { messageIn, refuse } from "./body.ts";
import { answerRequest, type Desk, takeNotice } from "./mcp-route.ts";

/** What a call may take beyond its wait, such as starting a shell. */
const DRAIN_MARGIN_SECONDS = 10;
/** Longer than proxies keep an unused connection, so that they never reuse one that is being closed. */
const IDLE_SECONDS = 255;

export interface HttpOptions extends GateOptions {
  /** An IPv6 host is in brackets. */
  bind: { host: string; port: number };
  maxConcurrency: number;
}

/** The names by which a listener on `host` is reached directly. */
function ownNames(host: string): string[] {
  if (host !== "0.0.0.0" && host !== "[::]") return [host];
  const addresses = Object.values(networkInterfaces()).flatMap((entries) => entries ?? []);
  return [
    hostname().toLowerCase(),
    ...addresses.map(({ address }) => (address.includes(":") ? `[${address}]` : address)),
  ];
}

function listen(
  { host, port }: HttpOptions["bind"],
  fetch: (request: Request, server: Bun.Server<undefined>) => Response | Promise<Response>,
): Bun.Server<undefined> {
  try {
    return Bun.serve({
      hostname: host.replace(/^\[|\]$/g, ""),
      port,
      reusePort: false,
      development: false,
      idleTimeout: IDLE_SECONDS,
      // Bun's own refusal has no body to name the limit, so `messageIn` holds it.
      maxRequestBodySize: Number.MAX_SAFE_INTEGER,
      fetch,
      error(error) {
        console.error(error);
        return refuse(500, `Belay failed: ${messageOf(error)}`);
      },
    });
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new Refusal(`Cannot listen on ${host}:${port}: ${cause}. Choose another address with --bind.`);
  }
}

export function serveHttp(settings: Settings, options: HttpOptions): void {
  const gate = createGate({ ...options, allowedHosts: [...ownNames(options.bind.host), ...options.allowedHosts] });
  const desks = new Map(
    options.logins.map((login) => {
      const desk: Desk = { connection: { settings, principal: login.principal }, open: new Set() };
      return [login, desk];
    }),
  );
  let draining = false;

  async function mcp(request: Request, server: Bun.Server<undefined>): Promise<Response> {
    const login = gate(request);
    if (login instanceof Response) return login;
    if (request.method !== "POST") {
      const response = refuse(405, "Use POST: Belay has no stream to listen to and no session to end.");
      response.headers.set("allow", "POST");
      return response;
    }
    const message = await messageIn(request);
    if (message instanceof Response) return message;
    const desk = desks.get(login) as Desk;
    // These are taken at any load, since they let calls finish.
    if (!isRequest(message)) return takeNotice(desk, request, message);
    const retry = { id: message.id, wait: 1 };
    if (draining) return refuse(503, "The server is stopping. Nothing was done; call again when it is back.", retry);
    if ([...desk.open].filter(({ answered }) => !answered).length >= options.maxConcurrency) {
      const limit = `${options.maxConcurrency} calls at once (--max-concurrency)`;
      return refuse(429, `Over the limit of ${limit}. Call again when one has returned.`, retry);
    }
    server.timeout(request, 0);
    return answerRequest(desk, request, message);
  }

  const listener = listen(options.bind, (request, server) => {
    const path = URL.parse(request.url, "http://localhost")?.pathname;
    if (path === "/mcp" || path === "/mcp/") return mcp(request, server);
    if (path === "/healthz") return new Response("ok\n");
    if (path === "/readyz") return draining ? new Response("stopping\n", { status: 503 }) : new Response("ok\n");
    return refuse(404, "MCP is served at /mcp, with a bearer token and no OAuth.");
  });
  console.error(`belay: serving MCP at http://${options.bind.host}:${listener.port}/mcp`);
  void recover();

  function stop(): void {
    const graceSeconds = draining ? 0 : settings.maxWaitSeconds + DRAIN_MARGIN_SECONDS;
    draining = true;
    console.error("belay: stopping once the open calls have returned; signal again to stop now");
    const open = (): Exchange[] => [...desks.values()].flatMap((desk) => [...desk.open]);
    void drainAndExit(open, graceSeconds * 1000);
  }
  process.on("SIGTERM", stop).on("SIGINT", stop);
}
