// The checks that routes share. Each is Hono middleware that either refuses the request or passes it on, and whatever
// it learns goes into the context's variables, which `HttpEnv` lists.
import type { Hono, MiddlewareHandler } from "hono";
import { errorReply, type RequestId } from "../mcp/message.ts";
import type { Principal } from "../policy/principal.ts";
import { brief } from "../text/strings.ts";

export interface HttpEnv {
  Bindings: Bun.Server<undefined>;
  Variables: {
    /** Set by `requireToken`. */
    principal: Principal;
    /** Also set by `requireToken`, if the token is an OAuth access token. */
    grant?: AdmittedGrant;
  };
}

/** The grant that an access token belongs to. Unlike a fixed token, it can end while a request is open. */
export interface AdmittedGrant {
  principal: Principal;
  /** The `WWW-Authenticate` header to send once it has ended. */
  challenge: string;
  hasEnded(): boolean;
  endShells(): Promise<unknown>;
}

/** What OAuth adds to the server. It is loaded only with `--oauth`. */
export interface TokenIssuer {
  routes: Hono<HttpEnv>;
  /** The `WWW-Authenticate` header that tells a client where to sign in, for a token that is missing or wrong. */
  challenges: Record<"missing" | "wrong", string>;
  grantFor(token: string): AdmittedGrant | undefined;
  /** `address` is the bound `host:port`. */
  onListening(address: string): Promise<void>;
}

const FAILED_LOGINS_PER_MINUTE = 100;
const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];
export const SERVER_ERROR = -32000;

/** A refusal with a JSON-RPC error for its body, which MCP clients show. */
export function refuse(
  status: number,
  cause: string,
  { id, headers }: { id?: RequestId; headers?: Record<string, string> } = {},
): Response {
  return Response.json(errorReply(id ?? null, cause, SERVER_ERROR), { status, headers });
}

export const serverEvent = (message: object): Uint8Array =>
  Buffer.from(`event: message\ndata: ${JSON.stringify(message)}\n\n`);

export const isEventStream = ({ headers }: Response): boolean =>
  Boolean(headers.get("content-type")?.startsWith("text/event-stream"));

export const retryAfter = (seconds: number): Record<string, string> => ({ "retry-after": String(seconds) });

/**
 * A token bucket that holds one minute's worth. The function takes one from it and gives 0, or gives the whole seconds
 * until it can.
 */
export function rateLimiter(perMinute: number, now: () => number = () => performance.now()): () => number {
  let left = perMinute;
  let filledAt = now();
  return () => {
    const time = now();
    left = Math.min(perMinute, left + ((time - filledAt) * perMinute) / 60_000);
    filledAt = time;
    if (left < 1) return Math.ceil(((1 - left) * 60) / perMinute);
    left -= 1;
    return 0;
  };
}

/**
 * Refuses a `Host` or `Origin` that is neither loopback nor in `hosts` (`name` for any port, or `name:port`). A page in
 * the person's browser could otherwise reach loopback under a name of its own (DNS rebinding).
 */
export function requireKnownHost(hosts: string[]): MiddlewareHandler<HttpEnv> {
  const allowed = new Set([...LOOPBACK_NAMES, ...hosts]);
  const isAllowed = (authority: string): boolean =>
    allowed.has(authority.toLowerCase()) || allowed.has(authority.toLowerCase().replace(/:\d+$/, ""));
  const foreign = (what: string, flags: string): Response =>
    refuse(403, `${what} is not allowed. If it is yours, give it to ${flags}.`);
  return async ({ req }, next) => {
    const [host, origin] = [req.header("host") ?? "", req.header("origin")];
    if (!isAllowed(host)) return foreign(`Host ${brief(host)}`, "--public-url or --allowed-host");
    if (!URL.canParse(req.url)) return refuse(400, `Host ${brief(host)} is not a valid host and port.`);
    if (origin !== undefined && !isAllowed(origin.replace(/^https?:\/\//, "")))
      return foreign(`Origin ${brief(origin)}`, "--allowed-host");
    return next();
  };
}

/** Finds the principal by the request's bearer token, before any of the body is read. */
export function requireToken(
  principalFor: (token: string) => Principal | undefined,
  allowQueryToken: boolean,
  issuer?: TokenIssuer,
): MiddlewareHandler<HttpEnv> {
  // All failures share one limit, since behind a tunnel every caller has the same address. A right token skips it.
  const limitFailures = rateLimiter(FAILED_LOGINS_PER_MINUTE);

  function failLogin(cause: "missing" | "wrong"): Response {
    const wait = limitFailures();
    if (issuer) {
      // A client refreshes or signs in only after a 401, so the limit holds back the log and never the answer.
      if (!wait && cause === "wrong") console.error("belay: refused a request: the token is wrong or has expired");
      return refuse(401, `The token is ${cause === "wrong" ? "wrong or has expired" : cause}. Sign in with OAuth.`, {
        headers: { "www-authenticate": issuer.challenges[cause] },
      });
    }
    if (wait) {
      return refuse(429, `Over the limit of ${FAILED_LOGINS_PER_MINUTE} failed logins a minute.`, {
        headers: retryAfter(wait),
      });
    }
    console.error(`belay: refused a request: the token is ${cause}`);
    return refuse(401, `The token is ${cause}. Send the header Authorization: Bearer <token>.`, {
      headers: { "www-authenticate": 'Bearer realm="belay"' },
    });
  }

  return async (context, next) => {
    const bearer = /^Bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "")?.[1];
    // A token has no spaces, so a space here was the `+` of a base64 token.
    const token = bearer ?? (allowQueryToken ? context.req.query("token")?.replaceAll(" ", "+") : undefined);
    if (!token) return failLogin("missing");
    // The specification forbids an OAuth token in a URL.
    const grant = bearer ? issuer?.grantFor(bearer) : undefined;
    const principal = grant?.principal ?? principalFor(token);
    if (!principal) return failLogin("wrong");
    context.set("principal", principal);
    context.set("grant", grant);
    return next();
  };
}

/** Limits each principal's requests. It comes after `requireToken`. */
export function limitRate(perMinute: number): MiddlewareHandler<HttpEnv> {
  const limiters = new Map<string, () => number>();
  return async (context, next) => {
    const wait = limiters.getOrInsertComputed(context.get("principal").name, () => rateLimiter(perMinute))();
    if (!wait) return next();
    const limit = `${perMinute} requests a minute (--requests-per-minute)`;
    return refuse(429, `Over the limit of ${limit}. Try again in ${wait} s.`, { headers: retryAfter(wait) });
  };
}
