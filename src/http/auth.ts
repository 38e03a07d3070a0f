// What a request must show before its body is read: a known Host and Origin, and a token within its rate.
import { brief } from "../text/strings.ts";
import { refuse } from "./body.ts";
import type { Login } from "./logins.ts";
import { allowance } from "./rate-limit.ts";
import { digestOf } from "./tokens.ts";

const FAILED_LOGINS_PER_MINUTE = 100;
const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

export interface GateOptions {
  logins: Login[];
  /** Besides loopback: `name` for any port, or `name:port`. */
  allowedHosts: string[];
  allowQueryToken: boolean;
  requestsPerMinute: number;
}

function isAllowed(authority: string, allowed: Set<string>): boolean {
  const lower = authority.toLowerCase();
  return allowed.has(lower) || allowed.has(lower.replace(/:\d+$/, ""));
}

/** A page in the person's browser can reach loopback under a name of its own (DNS rebinding). */
function foreignCause(headers: Headers, allowed: Set<string>): string | undefined {
  const [host, origin] = [headers.get("host") ?? "", headers.get("origin")];
  if (!isAllowed(host, allowed)) return `Host ${brief(host)}`;
  if (origin !== null && !isAllowed(origin.replace(/^https?:\/\//, ""), allowed)) return `Origin ${brief(origin)}`;
}

function presentedToken(request: Request, allowQuery: boolean): string | undefined {
  const bearer = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (bearer || !allowQuery) return bearer;
  // A token has no spaces, so a `+` in the query is a base64 token's own.
  return new URL(request.url).searchParams.get("token")?.replaceAll(" ", "+");
}

/** Gives the function that tells whose a request is, or refuses it. */
export function createGate(options: GateOptions): (request: Request) => Login | Response {
  const allowed = new Set([...LOOPBACK_NAMES, ...options.allowedHosts]);
  const accounts = options.logins.map((login) => ({ login, take: allowance(options.requestsPerMinute) }));
  // Shared, since behind a tunnel all callers have one address. It never holds up a right token.
  const takeFailure = allowance(FAILED_LOGINS_PER_MINUTE);

  function failLogin(cause: string): Response {
    const wait = takeFailure();
    if (wait) return refuse(429, `Over the limit of ${FAILED_LOGINS_PER_MINUTE} failed logins a minute.`, { wait });
    console.error(`belay: refused a request: the token is ${cause}`);
    const response = refuse(401, `The token is ${cause}. Send the header Authorization: Bearer <token>.`);
    response.headers.set("www-authenticate", 'Bearer realm="belay"');
    return response;
  }

  return (request) => {
    const foreign = foreignCause(request.headers, allowed);
    if (foreign) return refuse(403, `${foreign} is not allowed. If it is yours, give its name to --allowed-host.`);
    const token = presentedToken(request, options.allowQueryToken);
    if (!token) return failLogin("missing");
    // Digests have one length, and every one is compared, so the time taken tells nothing.
    const digest = digestOf(token);
    const [account] = accounts.filter(({ login }) => crypto.timingSafeEqual(login.digest, digest));
    if (!account) return failLogin("wrong");
    const wait = account.take();
    if (!wait) return account.login;
    const limit = `${options.requestsPerMinute} requests a minute (--requests-per-minute)`;
    return refuse(429, `Over the limit of ${limit}. Try again in ${wait} s.`, { wait });
  };
}
