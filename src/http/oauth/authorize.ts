// The browser's part. GET /authorize checks the request and starts a sign-in; GET /authorize/wait shows it until the owner
// has answered on their own machine, and then sends the browser back to the client. Neither can allow anything.
import OAuth2Server from "@node-oauth/oauth2-server";
import type { Context, Handler } from "hono";
import { findClient, type RegisteredClient } from "../../grants/clients.ts";
import { allGrants } from "../../grants/grants.ts";
import {
  codeFor,
  noteOpenPage,
  type SignInRequest,
  signInWithCode,
  startSignIn,
  WAIT_MINUTES,
} from "../../grants/sign-ins.ts";
import { isLocalRedirect, isRegisteredRedirect, namesServer, resourceOf } from "./addresses.ts";
import { messagePage, waitingPage } from "./pages.ts";
import { oauthError, readParameters } from "./protocol.ts";

type ReturnAddress = Pick<SignInRequest, "clientId" | "redirectUri" | "state">;

const LONGEST_STATE = 4096;
const CANNOT_START = "This sign-in cannot start";

/** Every answer names its issuer (RFC 9207). The address keeps any query that it was registered with. */
function answerUrl(issuer: string, { redirectUri, state }: ReturnAddress, fields: Record<string, string>): string {
  const url = new URL(redirectUri);
  const answer = new URLSearchParams({ ...fields, ...(state !== null && { state }), iss: issuer });
  url.search = url.search ? `${url.search}&${answer}` : String(answer);
  return url.href;
}

/**
 * Anyone can register any address, so redirecting every error would let links to this server lead anywhere (RFC 9700,
 * section 4.11.2). Unless the client holds a grant for the address, the person gets a link to it.
 */
function sendBack(
  context: Context,
  issuer: string,
  to: ReturnAddress,
  { name, message, code }: OAuth2Server.OAuthError,
): Response | Promise<Response> {
  const url = answerUrl(issuer, to, { error: name, error_description: message });
  const isGranted = allGrants().some((grant) => grant.clientId === to.clientId && grant.redirectUri === to.redirectUri);
  if (isLocalRedirect(url) || isGranted) return context.redirect(url);
  return code === 403
    ? context.html(messagePage("This sign-in was denied", message, url), 403)
    : context.html(messagePage(CANNOT_START, message, url), 400);
}

function redirectOf({ redirectUris }: RegisteredClient, query: URLSearchParams): string | undefined {
  const given = query.getAll("redirect_uri").filter(Boolean);
  const [uri, other] = given.length ? given : redirectUris;
  return uri && !other && isRegisteredRedirect(uri, redirectUris) ? uri : undefined;
}

/** Gives the PKCE challenge of a sound request, and throws for any other. */
function checkedChallenge(query: URLSearchParams, issuer: string): string {
  const { fields, resources } = readParameters(query);
  const { response_type, code_challenge = "", code_challenge_method, state = "" } = fields;
  if (response_type !== "code") {
    throw oauthError(response_type ? "unsupported_response_type" : "invalid_request", "response_type must be code.");
  }
  if (code_challenge_method !== "S256" || !/^[\w-]{43}$/.test(code_challenge)) {
    throw oauthError("invalid_request", "PKCE is required: give a code_challenge, with code_challenge_method S256.");
  }
  if (state.length > LONGEST_STATE) throw oauthError("invalid_request", `state is over ${LONGEST_STATE} characters.`);
  if (!resources.every((resource) => namesServer(resource, issuer))) {
    throw oauthError("invalid_target", `resource must be ${resourceOf(issuer)}.`);
  }
  return code_challenge;
}

export function authorize(issuer: string): Handler {
  return async (context) => {
    const query = new URL(context.req.url).searchParams;
    const client = findClient(query.get("client_id") ?? "");
    if (!client) {
      const cause =
        "Belay does not know this client, or has forgotten it. Remove Belay from the client and add it again.";
      return context.html(messagePage(CANNOT_START, cause), 400);
    }
    const redirectUri = redirectOf(client, query);
    if (!redirectUri) {
      const cause = "Its redirect_uri is not one that the client registered, so Belay will not send you there.";
      return context.html(messagePage(CANNOT_START, cause), 400);
    }
    const to = { clientId: client.id, redirectUri, state: query.get("state") || null };
    try {
      const challenge = checkedChallenge(query, issuer);
      const ticket = await startSignIn({ ...to, challenge, resource: resourceOf(issuer) });
      return context.redirect(`/authorize/wait?ticket=${ticket}`);
    } catch (error) {
      if (error instanceof OAuth2Server.OAuthError) return sendBack(context, issuer, to, error);
      throw error;
    }
  };
}

export function awaitOwner(issuer: string): Handler {
  return async (context) => {
    const code = codeFor(context.req.query("ticket") ?? "");
    const signIn = signInWithCode(code, resourceOf(issuer));
    switch (signIn?.status) {
      case "waiting":
        await noteOpenPage(signIn);
        return context.html(waitingPage(signIn));
      case "allowed":
        return context.redirect(answerUrl(issuer, signIn, { code }));
      case "denied":
        return sendBack(context, issuer, signIn, oauthError("access_denied", "The owner did not allow it.", 403));
      case "spent":
        return context.html(messagePage("This sign-in is over", "You can close this page."), 410);
      default: {
        const cause = `A sign-in waits for up to ${WAIT_MINUTES} minutes. Connect again from the client.`;
        return context.html(messagePage("This sign-in has expired", cause), 410);
      }
    }
  };
}
