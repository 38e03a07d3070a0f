// A server with OAuth on loopback, and the steps of a client and of the owner.

import { Database } from "bun:sqlite";
import { expect } from "bun:test";
import { join } from "node:path";
import { serveHttp } from "./remote.ts";
import { openTunnel } from "./tunnel.ts";

/** Nothing is ever sent to these: the tests read redirects and do not follow them. */
export const LOCAL_REDIRECT = "http://127.0.0.1:9/callback";
export const CLOUD_REDIRECT = "https://chat.example/callback?tenant=1";
export const VERIFIER = "v".repeat(60);
export const HOUR = 3_600_000;

export const storePath = (box) => join(box.home, ".local/state/belay/oauth/grants.db");

export function sql(box, query) {
  using database = new Database(storePath(box));
  database.run("PRAGMA busy_timeout = 10000");
  return database.query(query).values();
}

/** Makes all that is stored `ms` older. */
export function age(box, ms) {
  const times = { clients: "usedAt", signIns: "expiresAt", grants: "usedAt", tokens: "issuedAt" };
  for (const [table, column] of Object.entries(times)) sql(box, `UPDATE ${table} SET ${column} = ${column} - ${ms}`);
  sql(box, `UPDATE grants SET parallelUntil = parallelUntil - ${ms}`);
}

/** A field that is undefined is left out, and a list is repeated. */
const encoded = (fields) =>
  new URLSearchParams(
    Object.entries(fields).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, one])),
  );

const parsed = async (response) => ({ status: response.status, headers: response.headers, ...(await response.json()) });

/**
 * Clients reach it through a tunnel at `origin`, and `direct` is its own address. To restart it, give the next server the
 * same `tunnel`. With `tunnel: null` and a `publicUrl`, requests go straight to it, which is quicker.
 * It has no bearer token unless one is given.
 */
export async function serveOAuth(box, flags = [], { tunnel = openTunnel(), publicUrl, token = "" } = {}) {
  const issuer = publicUrl ?? tunnel.origin;
  const server = await serveHttp(box, ["--oauth", "--public-url", issuer, ...flags], { token, tunnel });
  const origin = tunnel?.origin ?? server.direct;

  /** Follows the server's own redirects, as a browser would. `sentTo` is where it would go from there. */
  async function visit(url) {
    const response = await fetch(url, { redirect: "manual" });
    const [location, text] = [response.headers.get("location"), await response.text()];
    if (location?.startsWith("/")) return visit(origin + location);
    const id = /belay approve (\w+)/.exec(text)?.[1];
    return { url, text, id, status: response.status, headers: response.headers, sentTo: location && new URL(location) };
  }

  /** Opens the authorization page, allows it as the owner, and gives the address that the browser is sent back to. */
  async function allow(url, ...flags) {
    const page = await visit(url);
    expect((await box.cli("approve", page.id, ...flags)).stdout).toContain("Allowed");
    return (await visit(page.url)).sentTo;
  }

  const form = (path, fields, headers) =>
    fetch(origin + path, { method: "POST", body: encoded(fields), headers }).then(parsed);

  async function register(metadata = {}) {
    const body = JSON.stringify({ client_name: "Cloud", redirect_uris: [LOCAL_REDIRECT], ...metadata });
    const headers = { "content-type": "application/json" };
    const registration = await fetch(`${origin}/register`, { method: "POST", body, headers }).then(parsed);
    const common = { client_id: registration.client_id, resource: `${issuer}/mcp` };
    const redirect_uri = registration.redirect_uris?.[0];
    const code_challenge = Bun.SHA256.hash(VERIFIER, "base64url");
    const request = { ...common, redirect_uri, response_type: "code", state: "s", code_challenge };
    const client = {
      ...registration,
      authorizeUrl: (fields) =>
        `${origin}/authorize?${encoded({ ...request, code_challenge_method: "S256", ...fields })}`,
      ask: (fields) => visit(client.authorizeUrl(fields)),
      code: async (...flags) => (await allow(client.authorizeUrl(), ...flags)).searchParams.get("code"),
      redeem: (code, fields, headers) =>
        form(
          "/token",
          { ...common, grant_type: "authorization_code", code, code_verifier: VERIFIER, redirect_uri, ...fields },
          headers,
        ),
      refresh: (refresh_token, fields, headers) =>
        form("/token", { ...common, grant_type: "refresh_token", refresh_token, ...fields }, headers),
      signIn: async (...flags) => client.redeem(await client.code(...flags)),
    };
    return client;
  }

  const ping = (secret) => server.post({ id: 1, method: "ping" }, { authorization: `Bearer ${secret}` });
  return Object.assign(server, {
    tunnel,
    origin,
    visit,
    allow,
    form,
    register,
    ping,
    admits: async (secret) => (await ping(secret)).status === 200,
    grants: async () => JSON.parse((await box.cli("clients", "--json")).stdout),
    async kill() {
      server.child.kill("SIGKILL");
      await server.child.exited;
    },
  });
}
