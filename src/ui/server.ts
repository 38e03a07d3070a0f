// The server of the owner's page. Whoever has its key can run commands as the owner, so only the page's own files and
// the exchange of a code are served without it.
import { extname } from "node:path";
import type { Server, ServerWebSocket } from "bun";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { collectWhenIdle } from "../runtime/idle.ts";
import { codeOf, messageOf, Refusal } from "../runtime/refusal.ts";
import { answerPage, isReadRequest, pageRequest, VIEW_ONLY } from "./api.ts";
import { pageFiles, pageHtml } from "./bundle.ts";
import { type PageKeys, randomSecret } from "./keys.ts";
import { createLiveUpdates } from "./live.ts";
import type { PageSocket, SocketListener } from "./terminal.ts";

export interface PageOptions {
  port: number;
  keys: PageKeys;
  /** It was started from a model's shell, so whoever has the key may be that model. It only shows this one's work. */
  principal?: string;
}

interface SocketData {
  listen(socket: PageSocket<unknown>): SocketListener;
  listener?: SocketListener;
}

type PageEnv = { Bindings: Server<SocketData> };

const LOOPBACK = "127.0.0.1";
const MAX_BODY_BYTES = 16 << 20;
const MAX_BACKLOG_BYTES = 1 << 20;
const TYPES: Record<string, string> = { ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

const policy = (host: string, nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    `connect-src 'self' ws://${host}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");

function respond(status: number, body: string, type = "text/plain", csp = "default-src 'none'"): Response {
  const headers = {
    "content-type": `${type}; charset=utf-8`,
    "content-security-policy": csp,
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
  };
  return new Response(body, { status, headers });
}

const json = (value: unknown): Response => respond(200, JSON.stringify(value ?? null), "application/json");

const notFound = (): Response => respond(404, "Not found.");
const noKey = (): Response => respond(401, "This needs the key in the address that `belay ui` printed.");

/** A browser sends no Origin when it loads the page or its styles. It sends one with every POST and WebSocket. */
const requireOwnPage: MiddlewareHandler<PageEnv> = async ({ req, env }, next) => {
  const { host, origin, upgrade } = req.header();
  const hosts = [LOOPBACK, "localhost"].map((name) => new URL(`http://${name}:${env.port}`).host);
  if (!host || !hosts.includes(host)) return respond(403, `This page answers only at http://${hosts[0]}/.`);
  const needsOrigin = origin !== undefined || req.method !== "GET" || upgrade !== undefined;
  return needsOrigin && origin !== `http://${host}` ? respond(403, "Only Belay's own page may ask this.") : next();
};

const pageSocket = (socket: ServerWebSocket<SocketData>): PageSocket<unknown> => ({
  send: (message) => void socket.send(JSON.stringify(message)),
  isBehind: () => socket.getBufferedAmount() > MAX_BACKLOG_BYTES,
  close: () => socket.close(),
});

function upgrade({ req, env }: Context<PageEnv>, listen: SocketData["listen"]): Response {
  const headers = { "sec-websocket-protocol": "belay" };
  // Bun ignores the response to a request that it has upgraded.
  return env.upgrade(req.raw, { data: { listen }, headers }) ? new Response() : respond(400, "That is no WebSocket.");
}

function createApp({ keys, principal }: PageOptions): Hono<PageEnv> {
  const [app, live] = [new Hono<PageEnv>(), createLiveUpdates(keys, principal)];
  const requireKey: MiddlewareHandler = async ({ req }, next) =>
    keys.isKey(req.header("authorization")?.replace(/^Bearer /, "")) ? next() : noKey();
  // A browser lets a WebSocket set no header but its list of protocols.
  const requireSocketKey: MiddlewareHandler = async ({ req }, next) =>
    keys.isKey(req.header("sec-websocket-protocol")?.split(/, */)[1]) ? next() : noKey();

  app.use(requireOwnPage);
  app.get("/live", requireSocketKey, (context) => upgrade(context, live.listen));
  app.get("/terminal", requireSocketKey, async (context) => {
    if (principal) return respond(403, VIEW_ONLY);
    const { watchTerminal } = await import("./terminal.ts");
    const { thread = "", background, reveal } = context.req.query();
    return upgrade(context, (socket) => watchTerminal({ thread, background, reveal: reveal === "true" }, socket));
  });
  app.post("/api/:name", requireKey, async ({ req }) => {
    const asked = pageRequest(req.param("name"), await req.json().catch(() => undefined));
    if (principal && (asked.reveal || !isReadRequest(asked))) return respond(403, VIEW_ONLY);
    const answer = await answerPage(asked, principal);
    if (!isReadRequest(asked)) live.refresh();
    collectWhenIdle();
    return json(answer);
  });
  app.post("/redeem", ({ req }) => {
    const key = keys.redeem(req.header("belay-code") ?? "");
    return key ? json(key) : noKey();
  });
  app.get("/", ({ req }) => {
    const nonce = randomSecret();
    return respond(200, pageHtml(nonce), "text/html", policy(new URL(req.url).host, nonce));
  });
  app.get("/:name", async ({ req }) => {
    const [files, name] = [await pageFiles(), req.param("name")];
    return Object.hasOwn(files, name) ? respond(200, files[name] ?? "", TYPES[extname(name)]) : notFound();
  });
  app.notFound(notFound);
  app.onError((error) => respond(error instanceof Refusal ? 400 : 500, messageOf(error)));
  return app;
}

export function servePage(options: PageOptions): Server<SocketData> {
  const { port } = options;
  try {
    return Bun.serve<SocketData>({
      hostname: LOOPBACK,
      port,
      // In development Bun lets another process listen on the same port, and shows errors as a page with source code.
      development: false,
      reusePort: false,
      // An undo of many files may take minutes.
      idleTimeout: 0,
      maxRequestBodySize: MAX_BODY_BYTES,
      fetch: createApp(options).fetch,
      websocket: {
        open(socket) {
          socket.data.listener = socket.data.listen(pageSocket(socket));
        },
        message: (socket, text) => socket.data.listener?.message?.(String(text)),
        close: (socket) => socket.data.listener?.closed(),
      },
    });
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "another program is using it" : messageOf(error);
    throw new Refusal(`Cannot listen on port ${port}: ${cause}. Leave out --port, and a free one is chosen.`);
  }
}
