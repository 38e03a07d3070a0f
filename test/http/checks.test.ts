import { expect, test } from "bun:test";
import { once } from "node:events";
import { connect } from "node:net";
import { rateLimiter } from "../../src/http/middleware.ts";
import { makeBox } from "../support/box.ts";
import { until } from "../support/checks.ts";
import { freshToken, serveHttp } from "./remote.ts";

const PING = { id: 1, method: "ping" };
const MIB = 2 ** 20;

async function expectRefusal(pending, status, cause) {
  const response = await pending;
  expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringMatching(cause)]);
  return response;
}

test("a missing or wrong token gets 401, and no token is logged", async () => {
  const server = await serveHttp(makeBox());
  const wrong = freshToken();
  const missing = await expectRefusal(server.post(PING, { authorization: "" }), 401, /missing/);
  expect(missing.headers.get("www-authenticate")).toStartWith("Bearer");
  for (const token of [wrong, `${server.token}x`, server.token.slice(1)]) {
    await expectRefusal(server.post(PING, { authorization: `Bearer ${token}` }), 401, /wrong/);
  }
  const inQuery = { url: `${server.url}?token=${server.token}` };
  await expectRefusal(server.post(PING, { authorization: "" }, inQuery), 401, /missing/);
  expect((await server.post(PING, { authorization: `bearer ${server.token}` })).status).toBe(200);
  await until("the refusals are logged", () => server.stderr.split("refused").length > 5);
  expect(server.stderr).not.toMatch(new RegExp(`${wrong}|${server.token.slice(1)}`));
});

test("--allow-query-token takes a token from the URL, escaped or not", async () => {
  const token = `${freshToken()}+/=`;
  const server = await serveHttp(makeBox(), ["--allow-query-token"], { token });
  const status = async (text) =>
    (await server.post(PING, { authorization: "" }, { url: `${server.url}?token=${text}` })).status;
  expect(await Promise.all([token, encodeURIComponent(token), freshToken()].map(status))).toEqual([200, 200, 401]);
});

test("Host and Origin must be loopback or allowed by name", async () => {
  const flags = ["--allowed-host", "https://Tunnel.example/mcp", "--allowed-host", "proxy.example:8443"];
  const server = await serveHttp(makeBox(), flags);
  for (const host of ["localhost:9", "[::1]:9", "tunnel.example", "TUNNEL.example:443", "proxy.example:8443"]) {
    expect((await server.post(PING, { host, origin: `https://${host}` })).status, host).toBe(200);
  }
  for (const host of ["other.example", "localhost.other.example", "a.tunnel.example", "proxy.example:1", "null"]) {
    await expectRefusal(server.post(PING, { host }), 403, /Host .* --allowed-host/);
    await expectRefusal(server.post(PING, { origin: `https://${host}` }), 403, /Origin/);
  }
  await expectRefusal(server.post(PING, { host: "localhost:65536" }), 400, /not a valid host/);
});

test("health needs no token, and other routes and methods say what to use", async () => {
  const server = await serveHttp(makeBox());
  for (const path of ["/healthz", "/readyz"]) expect((await fetch(new URL(path, server.url))).status).toBe(200);
  await expectRefusal(fetch(new URL("/.well-known/oauth-protected-resource", server.url)), 404, /\/mcp/);
  await expectRefusal(server.post(PING, {}, { method: "GET", body: undefined }), 405, /POST/);
});

test("a caller that accepts anything, or only JSON, is served", async () => {
  const server = await serveHttp(makeBox());
  const call = { id: 1, method: "tools/call", params: { name: "Initialize", _meta: { progressToken: 1 } } };
  const typeFor = async (accept) => {
    const response = await server.post(call, { accept });
    await response.text();
    return `${response.status} ${response.headers.get("content-type")}`;
  };
  expect(await typeFor("*/*")).toStartWith("200 application/json");
  expect(await typeFor("application/json")).toStartWith("200 application/json");
  expect(await typeFor("text/html")).toStartWith("406");
});

test("failed logins are limited, and never lock out a right token", async () => {
  const server = await serveHttp(makeBox());
  const fail = () => server.post(PING, { authorization: "Bearer wrong" });
  const responses = await Promise.all(Array.from({ length: 200 }, fail));
  expect(responses.filter(({ status }) => status === 401).length).toBeGreaterThanOrEqual(100);
  await expectRefusal(
    responses.find(({ status }) => status === 429),
    429,
    /100 failed logins/,
  );
  expect((await server.post(PING)).status).toBe(200);
});

test("a principal over its rate is told when to try again", async () => {
  const server = await serveHttp(makeBox(), ["--requests-per-minute", "1"]);
  expect((await server.post(PING)).status).toBe(200);
  const response = await expectRefusal(server.post(PING), 429, /--requests-per-minute/);
  expect(Number(response.headers.get("retry-after"))).toBeWithin(1, 61);
});

test("a rate limiter refills steadily and saves up no more than a minute's worth", () => {
  let now = 0;
  const take = rateLimiter(2, () => now);
  expect([take(), take(), take()]).toEqual([0, 0, 30]);
  now = 30_000;
  expect([take(), take()]).toEqual([0, 30]);
  now = 1e9;
  expect([take(), take(), take()]).toEqual([0, 0, 30]);
});

test("a body of up to 32 MiB is served; a larger or malformed one is refused with its cause", async () => {
  const server = await serveHttp(makeBox());
  const padded = (bytes) => JSON.stringify({ jsonrpc: "2.0", ...PING }).padEnd(bytes);
  const send = (body) => server.post({}, {}, { body });
  const unsized = (text) => new Blob([text]).stream().pipeThrough(new TransformStream());
  for (const framed of [String, unsized]) {
    expect((await send(framed(padded(32 * MIB)))).status).toBe(200);
    await expectRefusal(send(framed(padded(32 * MIB + 1))), 413, /32 MiB/);
  }
  await expectRefusal(send("{not json"), 400, /not valid JSON/);
  await expectRefusal(send(""), 400, /not valid JSON/);
  await expectRefusal(server.post(PING, { "content-type": "text/plain" }), 415, /Content-Type/);
  await expectRefusal(server.post(PING, { "mcp-protocol-version": "1999-01-01" }), 400, /protocol version/);
});

test("a half-sent body holds up nobody, and is dropped with its cause", async () => {
  const server = await serveHttp(makeBox(), ["--max-concurrency", "1"]);
  const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
  await once(socket, "connect");
  const head = `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${server.token}\r\nContent-Length: 99`;
  socket.write(`${head}\r\nExpect: 100-continue\r\n\r\n`);
  await once(socket, "data");
  socket.write('{"jsonrpc":');
  expect((await server.post(PING)).status).toBe(200);
  socket.destroy();
  await until("the cause is logged", () => server.stderr.includes("body was cut off"));
  expect((await server.post(PING)).status).toBe(200);
});
