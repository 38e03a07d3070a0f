// Streamable HTTP: the Hono app with all its routes, the listener, and how the server stops.
import { hostname, networkInterfaces } from "node:os";
import { Hono } from "hono";
import { shutDown } from "../mcp/exchange.ts";
import { recoverEdits } from "../mcp/handlers.ts";
import type { Principal } from "../policy/principal.ts";
import { codeOf, messageOf, Refusal } from "../runtime/refusal.ts";
import type { Settings } from "../runtime/settings.ts";
import type { Login } from "./logins.ts";
import { mcpRoute, type Traffic } from "./mcp-route.ts";
import { type HttpEnv, limitRate, refuse, requireKnownHost, requireToken, type TokenIssuer } from "./middleware.ts";
import { tokenDigest } from "./tokens.ts";

/** What a call may take beyond its wait, such as starting a shell. */
const STOP_MARGIN_SECONDS = 10;
/** Longer than proxies keep an unused connection, so that they never reuse one that is being closed. */
const IDLE_SECONDS = 255;

export interface HttpOptions {
  /** An IPv6 host is in brackets. */
  bind: { host: string; port: number };
  logins: Login[];
  /** The origin at which clients reach the server, if that is not the bound address. */
  publicUrl?: string;
  issuer?: TokenIssuer;
  /** Besides loopback and the bound address: `name` for any port, or `name:port`. */
  allowedHosts: string[];
  allowQueryToken: boolean;
  requestsPerMinute: number;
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

/** Digests have one length and every one is compared, so the time taken says nothing about the token. */
function principalWith(token: string, logins: Login[]): Principal | undefined {
  const digest = tokenDigest(token);
  return logins.filter((login) => crypto.timingSafeEqual(login.digest, digest))[0]?.principal;
}

function createApp(settings: Settings, options: HttpOptions, traffic: Traffic): Hono<HttpEnv> {
  const app = new Hono<HttpEnv>({ strict: false });

  // Health checks come from load balancers under any name. Every route below them needs a known host.
  app.get("/healthz", (context) => context.text("ok\n"));
  app.get("/readyz", (context) => (traffic.stopping ? context.text("stopping\n", 503) : context.text("ok\n")));
  app.use(requireKnownHost([...ownNames(options.bind.host), ...options.allowedHosts]));

  if (options.issuer) app.route("/", options.issuer.routes);
  app.use(
    "/mcp",
    requireToken((token) => principalWith(token, options.logins), options.allowQueryToken, options.issuer),
    limitRate(options.requestsPerMinute),
  );
  app.post("/mcp", mcpRoute(settings, options.maxConcurrency, traffic));
  app.all("/mcp", () =>
    refuse(405, "Use POST: Belay has no stream to listen to and no session to end.", { headers: { allow: "POST" } }),
  );

  app.notFound(() =>
    refuse(404, `MCP is served at /mcp${options.issuer ? "" : ", with a bearer token and no OAuth"}.`),
  );
  app.onError((error, context) => {
    console.error(error);
    // The cause may name the owner's files, so a caller who has not been let in is not told.
    return refuse(500, context.get("principal") ? `Belay failed: ${messageOf(error)}` : "Belay failed.");
  });
  return app;
}

function listen({ host, port }: HttpOptions["bind"], app: Hono<HttpEnv>): Bun.Server<undefined> {
  try {
    return Bun.serve({
      hostname: host.replace(/^\[|\]$/g, ""),
      port,
      reusePort: false,
      development: false,
      idleTimeout: IDLE_SECONDS,
      // Bun's own refusal has no body that names the limit, so a route that reads a body must limit it.
      maxRequestBodySize: Number.MAX_SAFE_INTEGER,
      fetch: app.fetch,
    });
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new Refusal(`Cannot listen on ${host}:${port}: ${cause}. Choose another address with --bind.`);
  }
}

export function serveHttp(settings: Settings, options: HttpOptions): void {
  const traffic: Traffic = { open: new Set(), stopping: false };
  const listener = listen(options.bind, createApp(settings, options, traffic));
  const address = `${options.bind.host}:${listener.port}`;
  void options.issuer?.onListening(address);
  console.error(`belay: serving MCP at http://${address}/mcp`);
  if (options.publicUrl) console.error(`belay: paste this URL into the client: ${options.publicUrl}/mcp`);
  if (options.issuer)
    console.error("belay: to let a client in, run the `belay approve` command that its sign-in page shows");
  void recoverEdits();

  function stop(): void {
    const graceSeconds = traffic.stopping ? 0 : settings.maxWaitSeconds + STOP_MARGIN_SECONDS;
    traffic.stopping = true;
    console.error("belay: stopping once the open calls have returned; signal again to stop now");
    void shutDown(() => [...traffic.open], graceSeconds * 1000);
  }
  process.on("SIGTERM", stop).on("SIGINT", stop);
}
