// What the OAuth endpoints share: how parameters are read, and how a request is refused.
import OAuth2Server from "@node-oauth/oauth2-server";
import { brief } from "../../text/strings.ts";

/** An error that reaches the client as `{error, error_description}`. */
export function oauthError(name: string, description: string, status = 400): OAuth2Server.OAuthError {
  // RFC 6749 allows only printable ASCII in a description, without quotes and backslashes.
  return new OAuth2Server.OAuthError(description.replace(/[^ -~]|["\\]/g, "?"), { name, code: status });
}

/** An empty parameter counts as absent, and none may be repeated (RFC 6749, section 3.1) but `resource` (RFC 8707). */
export function readParameters(given: URLSearchParams): { fields: Record<string, string>; resources: string[] } {
  const fields: Record<string, string> = Object.create(null);
  for (const [name, value] of given) {
    if (!value || name === "resource") continue;
    if (name in fields) throw oauthError("invalid_request", `The parameter ${brief(name, 40)} is given twice.`);
    fields[name] = value;
  }
  return { fields, resources: given.getAll("resource").filter(Boolean) };
}
