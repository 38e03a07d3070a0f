// The server of the owner's page. Whoever has its key can run commands as the owner, so every request passes `refusalOf`,
// and only the page's own files and the exchange of a code are served without the key.
import { extname } from "node:path";
import type { Server, ServerWebSocket } from "bun";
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

/** A browser sends no Origin when it loads the page or its styles. It sends one with every POST and WebSocket. */
function refusalOf({ headers, method }: Request, port: number | undefined): string | undefined {
  const [host, origin] = [headers.get("host"), headers.get("origin")];
  const hosts = [LOOPBACK, "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  if (!host || !hosts.includes(host)) return `This page answers only at http://${hosts[0]}/.`;
  const needsOrigin = origin !== null || method !== "GET" || headers.has("upgrade");
  return needsOrigin && origin !== `http://${host}` ? "Only Belay's own page may ask this." : undefined;
}

async function serveFile({ pathname, host }: URL): Promise<Response> {
  const nonce = randomSecret();
  if (pathname === "/") return respond(200, pageHtml(nonce), "text/html", policy(host, nonce));
  const [files, name] = [await pageFiles(), pathname.slice(1)];
  return Object.hasOwn(files, name)
    ? respond(200, files[name] ?? "", TYPES[extname(name)])
    : respond(404, "Not found.");
}

const pageSocket = (socket: ServerWebSocket<SocketData>): PageSocket<unknown> => ({
  send: (message) => void socket.send(JSON.stringify(message)),
  isBehind: () => socket.getBufferedAmount() > MAX_BACKLOG_BYTES,
  close: () => socket.close(),
});

export function servePage({ port, keys, principal }: PageOptions): Server<SocketData> {
  const [live, viewOnly] = [createLiveUpdates(keys, principal), Boolean(principal)];
  const noKey = (): Response => respond(401, "This needs the key in the address that `belay ui` printed.");

  async function upgrade(request: Request, url: URL, server: Server<SocketData>): Promise<Response | undefined> {
    // A browser lets a WebSocket set no header but its list of protocols.
    if (!keys.isKey(request.headers.get("sec-websocket-protocol")?.split(/, */)[1])) return noKey();
    let listen: SocketData["listen"] = live.listen;
    if (url.pathname === "/terminal") {
      if (viewOnly) return respond(403, VIEW_ONLY);
      const { watchTerminal } = await import("./terminal.ts");
      const { thread = "", background, reveal } = Object.fromEntries(url.searchParams);
      listen = (socket) => watchTerminal({ thread, background, reveal: reveal === "true" }, socket);
    } else if (url.pathname !== "/live") return respond(404, "Not found.");
    const headers = { "sec-websocket-protocol": "belay" };
    return server.upgrade(request, { data: { listen }, headers }) ? undefined : respond(400, "That is no WebSocket.");
  }

  async function route(request: Request, server: Server<SocketData>): Promise<Response | undefined> {
    const refusal = refusalOf(request, server.port);
    if (refusal) return respond(403, refusal);
    const url = new URL(request.url);
    if (request.headers.has("upgrade")) return upgrade(request, url, server);
    if (request.method === "GET") return serveFile(url);
    if (request.method !== "POST") return respond(405, "Use GET or POST.");
    if (url.pathname === "/redeem") {
      const key = keys.redeem(request.headers.get("belay-code") ?? "");
      return key ? json(key) : noKey();
    }
    if (!keys.isKey(request.headers.get("authorization")?.replace(/^Bearer /, ""))) return noKey();
    const asked = pageRequest(url.pathname.replace(/^\/api\//, ""), await request.json().catch(() => undefined));
    if (viewOnly && (asked.reveal || !isReadRequest(asked))) return respond(403, VIEW_ONLY);
    const answer = await answerPage(asked, principal);
    if (!isReadRequest(asked)) live.refresh();
    return json(answer);
  }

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
      fetch: route,
      error: (error) => respond(error instanceof Refusal ? 400 : 500, messageOf(error)),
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
