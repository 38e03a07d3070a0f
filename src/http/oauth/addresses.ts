// The addresses in OAuth: the server's own, and those that clients are sent back to.
import { isLoopback } from "../../runtime/loopback.ts";

/** The one scope. What a grant may do is set by its mode, so any other scope that a client asks for is ignored. */
export const SCOPE = "mcp";

const LONGEST_REDIRECT = 512;

/** `issuer` is the origin of `--public-url`, here and in the rest of this folder. */
export const resourceOf = (issuer: string): string => `${issuer}/mcp`;

/** Whether a `resource` parameter (RFC 8707) names this server. Some clients give the origin alone. */
export function namesServer(resource: string, issuer: string): boolean {
  const named = URL.parse(resource)?.href.replace(/\/$/, "");
  return named === issuer || named === resourceOf(issuer);
}

export const REDIRECT_RULE = `must be an https URL, or an http URL on loopback, of at most ${LONGEST_REDIRECT} ASCII characters, with no user name or fragment`;

/** A backslash or a user name could make a person read another host than the one that the browser goes to. */
export function isSafeRedirect(uri: string): boolean {
  const url = URL.parse(uri);
  if (!url || uri.length > LONGEST_REDIRECT || /[^!-~]|[#\\]/.test(uri)) return false;
  return /^https?:\/\/[^/?@]+([/?]|$)/i.test(uri) && (url.protocol === "https:" || isLoopback(url.hostname));
}

export const isLocalRedirect = (uri: string): boolean => isLoopback(new URL(uri).hostname);

/** The match is exact, but for the port on loopback, which a desktop client picks each time (RFC 8252, section 7.3). */
export function isRegisteredRedirect(uri: string, registered: string[]): boolean {
  const withoutPort = (text: string): string => text.replace(/^(http:\/\/[^/?]+?):\d+(?=[/?]|$)/, "$1");
  return isSafeRedirect(uri) && registered.some((known) => withoutPort(known) === withoutPort(uri));
}
