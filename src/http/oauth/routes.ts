// Belay as its own OAuth authorization server, as the MCP specification describes. These routes need no token and face the
// internet. None has a rate limit: behind a tunnel all callers share one address, so a flood would use up the limit of
// clients that are signed in. Each request and the store are bounded instead.
import OAuth2Server from "@node-oauth/oauth2-server";
import { type ErrorHandler, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { endShellsOfGrant } from "../../app/sign-ins.ts";
import { admit, hasGrant, principalName } from "../../grants/grants.ts";
import { oauthFolder, recordServer } from "../../grants/store.ts";
import { type Principal, principalFrom } from "../../policy/principal.ts";
import { lazy } from "../../runtime/resources.ts";
import { privateDir } from "../../store/folders.ts";
import type { HttpEnv, TokenIssuer } from "../middleware.ts";
import { resourceOf, SCOPE } from "./addresses.ts";
import { authorize, awaitOwner } from "./authorize.ts";
import { CONTENT_SECURITY_POLICY } from "./pages.ts";
import { oauthError } from "./protocol.ts";
import { AUTH_METHODS, GRANT_TYPES, register } from "./register.ts";
import { issueTokens, revokeToken } from "./token.ts";

const MOST_BODY_BYTES = 16 * 1024;
const IDLE_SECONDS = 30;
const RESOURCE_METADATA = "/.well-known/oauth-protected-resource";

/** RFC 8414. It offers no client ID metadata documents, since Belay would have to fetch them. */
function serverMetadata(issuer: string): object {
  return {
    issuer,
    authorization_endpoint: `${issuer}/authorize`,
    token_endpoint: `${issuer}/token`,
    registration_endpoint: `${issuer}/register`,
    revocation_endpoint: `${issuer}/revoke`,
    scopes_supported: [SCOPE],
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: GRANT_TYPES,
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    code_challenge_methods_supported: ["S256"],
    authorization_response_iss_parameter_supported: true,
  };
}

/** RFC 9728. */
function resourceMetadata(issuer: string): object {
  return {
    resource: resourceOf(issuer),
    resource_name: "Belay",
    authorization_servers: [issuer],
    scopes_supported: [SCOPE],
    bearer_methods_supported: ["header"],
  };
}

const guardHeaders: MiddlewareHandler<HttpEnv> = async (context, next) => {
  context.env.timeout(context.req.raw, IDLE_SECONDS);
  await next();
  context.header("cache-control", "no-store");
  context.header("content-security-policy", CONTENT_SECURITY_POLICY);
  // The waiting page's address holds its ticket.
  context.header("referrer-policy", "no-referrer");
  context.header("x-content-type-options", "nosniff");
};

const limitBody = bodyLimit({
  maxSize: MOST_BODY_BYTES,
  onError() {
    throw oauthError("invalid_request", `The body is over ${MOST_BODY_BYTES / 1024} KiB.`, 413);
  },
});

/** The cause of an unexpected error may name the owner's files, so only the owner sees it. */
const answerError: ErrorHandler<HttpEnv> = (error, { req }) => {
  if (!(error instanceof OAuth2Server.OAuthError) || error.code >= 500) {
    if (!req.raw.signal.aborted) console.error(error);
    const description = "Belay failed. Its terminal shows why.";
    return Response.json({ error: "server_error", error_description: description }, { status: 500 });
  }
  const body = { error: error.name, error_description: error.message };
  if (error.name !== "invalid_client") return Response.json(body, { status: error.code });
  return Response.json(body, { status: 401, headers: { "www-authenticate": 'Basic realm="belay"' } });
};

function createRoutes(issuer: string, onDiscovery: () => void): Hono<HttpEnv> {
  const routes = new Hono<HttpEnv>();
  const documents = {
    [`${RESOURCE_METADATA}/mcp`]: resourceMetadata(issuer),
    [RESOURCE_METADATA]: resourceMetadata(issuer),
    "/.well-known/oauth-authorization-server": serverMetadata(issuer),
  };
  for (const [path, document] of Object.entries(documents)) {
    routes.get(path, guardHeaders, (context) => {
      onDiscovery();
      return context.json(document);
    });
  }
  const endpoints = [
    ["GET", "/authorize", authorize(issuer)],
    ["GET", "/authorize/wait", awaitOwner(issuer)],
    ["POST", "/register", register],
    ["POST", "/token", issueTokens(issuer)],
    ["POST", "/revoke", revokeToken],
  ] as const;
  for (const [method, path, handler] of endpoints) {
    routes.on(method, path, guardHeaders, limitBody, handler);
    const body = { error: "invalid_request", error_description: `Use ${method}.` };
    routes.all(path, (context) => context.json(body, 405, { allow: method }));
  }
  return routes.onError(answerError);
}

/** The store's folder, made now so that a sandbox can keep it from restricted threads. */
export const protectedFolder = (): string => privateDir(oauthFolder());

/** `operator` has the server's limits, which no grant exceeds. */
export function createIssuer(issuer: string, operator: Principal): TokenIssuer {
  let bind = "";
  const record = (reached: boolean): Promise<void> =>
    recordServer({ publicUrl: issuer, bind, pid: process.pid, reached }).catch(console.error);
  const missing = `Bearer realm="belay", resource_metadata="${issuer}${RESOURCE_METADATA}/mcp", scope="${SCOPE}"`;
  const wrong = `${missing}, error="invalid_token"`;
  return {
    routes: createRoutes(
      issuer,
      lazy(() => record(true)),
    ),
    challenges: { missing, wrong },
    onListening(address) {
      bind = address;
      return record(false);
    },
    grantFor(token) {
      const grant = admit(token, resourceOf(issuer));
      if (!grant) return undefined;
      return {
        principal: principalFrom({ name: principalName(grant.id), mode: grant.mode ?? undefined }, operator),
        challenge: wrong,
        hasEnded: () => !hasGrant(grant.id),
        endShells: () => endShellsOfGrant(grant.id),
      };
    },
  };
}
