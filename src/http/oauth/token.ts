// POST /token and POST /revoke. The library reads the client's credentials, verifies PKCE and runs both grants. It knows
// nothing of resources (RFC 8707) or of a token that is used twice, so the model that it is given here adds those.
import OAuth2Server from "@node-oauth/oauth2-server";
import type { Context, Handler } from "hono";
import { auth as basicCredentials } from "hono/utils/basic-auth";
import { endShellsOfGrant, logGrant } from "../../app/sign-ins.ts";
import { authenticateClient } from "../../grants/clients.ts";
import {
  ACCESS_MS,
  createGrant,
  endGrant,
  grantWithToken,
  hasGrant,
  newRefreshToken,
  rotate,
  type TokenPair,
} from "../../grants/grants.ts";
import { type SignIn, signInWithCode, spendCode } from "../../grants/sign-ins.ts";
import { withSecretPrefix } from "../../grants/store.ts";
import { randomHex } from "../../runtime/ids.ts";
import { namesServer, resourceOf, SCOPE } from "./addresses.ts";
import { oauthError, readParameters } from "./protocol.ts";
import { GRANT_TYPES } from "./register.ts";

type TokenModel = OAuth2Server.AuthorizationCodeModel & OAuth2Server.RefreshTokenModel;

/** The library passes a "user" from the code or refresh token on to `saveToken`. Belay's says how to store the new pair. */
interface TokenSaver {
  save(pair: TokenPair): Promise<void>;
}

const libraryClient = (id: string): OAuth2Server.Client => ({ id, grants: GRANT_TYPES });
const invalidGrant = (cause: string): Error => oauthError("invalid_grant", `${cause} Sign in again.`);

/** A second use of a code or refresh token means that two parties have it, and nothing says which is the client. */
async function reportReuse(id: string, clientName: string, what: string): Promise<Error> {
  logGrant(id, clientName, `ended, since its ${what} was used twice`);
  console.error(`belay: ended the grant ${id}, since its ${what} was used twice`);
  await endShellsOfGrant(id);
  return invalidGrant(`The ${what} was used before, so the grant has ended.`);
}

/** This runs after PKCE is verified, so someone who has only seen the code cannot end the grant with it. */
async function redeem({ id, clientName }: SignIn, isFirstUse: boolean, pair: TokenPair): Promise<void> {
  if (isFirstUse && (await createGrant(id, pair))) return;
  const wasGranted = hasGrant(id);
  await endGrant(id);
  throw wasGranted ? await reportReuse(id, clientName, "code") : invalidGrant("The code is no longer valid.");
}

/** The model for one request, whose parameters are `fields`. */
function modelFor(resource: string, fields: Record<string, string>): TokenModel {
  let isFirstUse = false;
  return {
    getClient: async (id, secret) => authenticateClient(id, secret) && libraryClient(id),
    generateAccessToken: async () => withSecretPrefix("at", randomHex()),
    generateRefreshToken: async () =>
      newRefreshToken(fields.grant_type === "refresh_token" ? fields.refresh_token : undefined),

    async getAuthorizationCode(code) {
      const signIn = signInWithCode(code, resource);
      if (signIn?.status !== "allowed" && signIn?.status !== "spent") return undefined;
      // The library would demand redirect_uri, which OAuth 2.1 clients leave out since PKCE does its work.
      if ((fields.redirect_uri ?? signIn.redirectUri) !== signIn.redirectUri) {
        throw invalidGrant("redirect_uri is not the one that the code was sent to.");
      }
      return {
        id: signIn.id,
        authorizationCode: code,
        redirectUri: "",
        expiresAt: new Date(signIn.expiresAt),
        codeChallenge: signIn.challenge,
        codeChallengeMethod: "S256",
        client: libraryClient(signIn.clientId),
        user: { save: (pair) => redeem(signIn, isFirstUse, pair) } satisfies TokenSaver,
      };
    },
    async revokeAuthorizationCode({ id }) {
      isFirstUse = await spendCode(id);
      return true;
    },

    async getRefreshToken(refreshToken) {
      const grant = grantWithToken(refreshToken);
      if (grant?.resource !== resource) return undefined;
      const save = async (pair: TokenPair): Promise<void> => {
        const outcome = await rotate(refreshToken, pair);
        if (outcome === "reused") throw await reportReuse(grant.id, grant.clientName, "refresh token");
        if (outcome === "unknown") throw invalidGrant("The refresh token is not valid.");
      };
      return { refreshToken, client: libraryClient(grant.clientId), user: { save } satisfies TokenSaver };
    },
    // `rotate` retires the old token in the transaction that stores the new one.
    revokeToken: async () => true,

    async saveToken(token, client, user) {
      const issued = token as OAuth2Server.Token & TokenPair;
      await (user as TokenSaver).save(issued);
      return { ...issued, scope: [SCOPE], client, user };
    },

    // The library's types demand these two, which its token endpoint never calls.
    getAccessToken: async () => undefined,
    saveAuthorizationCode: async () => undefined,
  };
}

async function formIn({ req }: Context): Promise<ReturnType<typeof readParameters>> {
  if (!/^application\/x-www-form-urlencoded\s*(;|$)/i.test(req.header("content-type") ?? "")) {
    throw oauthError("invalid_request", "Content-Type must be application/x-www-form-urlencoded.");
  }
  return readParameters(new URLSearchParams(await req.text()));
}

export function issueTokens(issuer: string): Handler {
  return async (context) => {
    const { fields, resources } = await formIn(context);
    if (!GRANT_TYPES.includes(fields.grant_type ?? "")) {
      const name = fields.grant_type ? "unsupported_grant_type" : "invalid_request";
      throw oauthError(name, `grant_type must be ${GRANT_TYPES.join(" or ")}.`);
    }
    if (!resources.every((resource) => namesServer(resource, issuer))) {
      throw oauthError("invalid_target", `resource must be ${resourceOf(issuer)}.`);
    }
    const server = new OAuth2Server({
      model: modelFor(resourceOf(issuer), fields),
      accessTokenLifetime: ACCESS_MS / 1000,
      // Public clients have no secret. `getClient` demands one from those that do.
      requireClientAuthentication: { authorization_code: false, refresh_token: false },
    });
    const { scope: _, ...body } = fields;
    const request = new OAuth2Server.Request({ method: "POST", headers: context.req.header(), query: {}, body });
    const response = new OAuth2Server.Response();
    await server.token(request, response);
    return context.json(response.body);
  };
}

/** RFC 7009. Either token ends the whole grant, and a token that is unknown is no error. */
export const revokeToken: Handler = async (context) => {
  const { fields } = await formIn(context);
  const { username = fields.client_id, password = fields.client_secret } = basicCredentials(context.req.raw) ?? {};
  const client = authenticateClient(username ?? "", password);
  if (!client) throw oauthError("invalid_client", "The client is unknown, or its secret is wrong.", 401);
  if (!fields.token) throw oauthError("invalid_request", "token is missing.");
  const grant = grantWithToken(fields.token);
  if (grant && grant.clientId !== client.id) throw oauthError("invalid_grant", "The token belongs to another client.");
  if (grant && (await endGrant(grant.id))) {
    logGrant(grant.id, grant.clientName, "revoked by the client");
    await endShellsOfGrant(grant.id);
  }
  return context.json({});
};
