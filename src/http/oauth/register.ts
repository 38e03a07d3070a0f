// POST /register: dynamic client registration (RFC 7591). Only the name and the redirect addresses are kept, and
// nothing that a client points to is ever fetched.
import type { Handler } from "hono";
import * as z from "zod";
import { registerClient } from "../../grants/clients.ts";
import { brief } from "../../text/strings.ts";
import { visible } from "../../text/wording.ts";
import { isSafeRedirect, REDIRECT_RULE, SCOPE } from "./addresses.ts";
import { oauthError } from "./protocol.ts";

export const AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"] as const;
export const GRANT_TYPES = ["authorization_code", "refresh_token"];

const MOST_REDIRECTS = 10;
const LONGEST_NAME = 80;

const listWith = (needed: string) =>
  z
    .array(z.string())
    .refine((list) => list.includes(needed), `must include ${needed}`)
    .nullish();

const Registration = z.object({
  redirect_uris: z.array(z.string().refine(isSafeRedirect, REDIRECT_RULE)).min(1).max(MOST_REDIRECTS),
  client_name: z.string().nullish(),
  token_endpoint_auth_method: z.enum(AUTH_METHODS, `must be one of ${AUTH_METHODS.join(", ")}`).nullish(),
  grant_types: listWith("authorization_code"),
  response_types: listWith("code"),
});

export const register: Handler = async (context) => {
  const body = await context.req.json().catch(() => {
    throw oauthError("invalid_client_metadata", "The body must be JSON.");
  });
  const parsed = Registration.safeParse(body);
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues as [z.core.$ZodIssue];
    const name = path[0] === "redirect_uris" ? "invalid_redirect_uri" : "invalid_client_metadata";
    throw oauthError(name, `${path.join(".") || "The body"}: ${message}.`);
  }
  const { redirect_uris, client_name, token_endpoint_auth_method } = parsed.data;
  const method = token_endpoint_auth_method ?? "none";
  // The owner reads the name in a terminal and on a page, so it is one line with nothing hidden in it.
  const name = visible(brief(client_name ?? "", LONGEST_NAME)).toWellFormed() || "Unnamed client";
  const { id, secret } = await registerClient(name, redirect_uris, method !== "none");
  return context.json(
    {
      client_id: id,
      client_id_issued_at: Math.floor(Date.now() / 1000),
      ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
      client_name: name,
      redirect_uris,
      token_endpoint_auth_method: method,
      grant_types: GRANT_TYPES,
      response_types: ["code"],
      scope: SCOPE,
    },
    201,
  );
};
