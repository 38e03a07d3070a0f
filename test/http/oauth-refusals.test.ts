// What the open endpoints refuse, and what they do under a flood.
import { expect, test } from "bun:test";
import { MOST_UNTRUSTED_CLIENTS } from "../../src/grants/clients.ts";
import { codeFor, MOST_WAITING } from "../../src/grants/sign-ins.ts";
import { makeBox } from "../support/box.ts";
import { age, CLOUD_REDIRECT, HOUR, LOCAL_REDIRECT, serveOAuth, sql } from "./oauth.ts";
import { freshToken } from "./remote.ts";

test("the server does not start without a sound public URL", async () => {
  const box = makeBox();
  const cases = [
    [[], /needs --public-url/],
    ...["http://mcp.example", "http://127.0.0.1.example", "mcp.example", "ftp://localhost"].map((url) => [
      ["--public-url", url],
      /HTTPS/,
    ]),
    ...["mcp.example/belay", "mcp.example/?a", "mcp.example#a", "me@mcp.example", "*.example", 'a"b.example'].map(
      (rest) => [["--public-url", `https://${rest}`], /only the scheme/],
    ),
  ];
  for (const [flags, cause] of cases) {
    const { code, stderr } = await box.cli("serve", "--http", "--bind", "127.0.0.1:0", "--oauth", ...flags);
    expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
  }
  expect((await box.cli("serve", "--oauth")).stderr).toContain("--oauth needs --http");
});

test("registrations that are refused", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const redirects = [
    "http://chat.example/cb",
    "http://localhost.example/cb",
    "javascript:alert(1)",
    "app://callback",
    "/callback",
    "https:chat.example",
    "https://chat.example/cb#",
    "https://chat.example@other.example/",
    "https://other.example\\.chat.example/",
    "https://chаt.example/",
    "https://chat.example/\r\nx: y",
    `https://chat.example/${"a".repeat(512)}`,
    7,
  ];
  const cases = [
    ...redirects.map((uri) => [{ redirect_uris: [LOCAL_REDIRECT, uri] }, 400, "invalid_redirect_uri"]),
    ...[undefined, [], LOCAL_REDIRECT, Array(11).fill(LOCAL_REDIRECT)].map((redirect_uris) => [
      { redirect_uris },
      400,
      "invalid_redirect_uri",
    ]),
    [{ client_name: {} }, 400, "invalid_client_metadata"],
    [{ token_endpoint_auth_method: "private_key_jwt" }, 400, "invalid_client_metadata"],
    [{ grant_types: ["client_credentials"] }, 400, "invalid_client_metadata"],
    [{ response_types: ["token"] }, 400, "invalid_client_metadata"],
    [{ client_name: "n".repeat(20_000) }, 413, "invalid_request"],
  ];
  for (const [metadata, status, error] of cases) {
    expect(await server.register(metadata), JSON.stringify(metadata)).toMatchObject({ status, error });
  }
  const post = (body) => fetch(`${server.direct}/register`, { method: "POST", body });
  for (const body of ["", "{", "null", "[]"]) expect((await post(body)).status).toBe(400);
  expect((await post(new Blob(["x".repeat(20_000)]).stream().pipeThrough(new TransformStream()))).status).toBe(413);
  expect((await fetch(`${server.origin}/register`)).status).toBe(405);
  expect(sql(box, "SELECT * FROM clients")).toEqual([]);
});

test("authorization requests that are refused", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const client = await server.register({ redirect_uris: [LOCAL_REDIRECT, CLOUD_REDIRECT] });
  const unsent = [
    { client_id: "unknown" },
    { client_id: undefined },
    { client_id: "https://chat.example/client.json" },
    { redirect_uri: undefined },
    { redirect_uri: [LOCAL_REDIRECT, CLOUD_REDIRECT] },
    { redirect_uri: `${LOCAL_REDIRECT}/more` },
    { redirect_uri: "http://localhost:9/callback" },
    { redirect_uri: "http://127.0.0.1:9@other.example/callback" },
    { redirect_uri: "https://chat.example:444/callback?tenant=1" },
    { redirect_uri: "https://chat.example/callback" },
  ];
  for (const fields of unsent) {
    expect(await client.ask(fields), JSON.stringify(fields)).toMatchObject({ status: 400, sentTo: null });
  }
  const sentBack = [
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ response_type: undefined }, "invalid_request"],
    [{ response_type: ["code", "code"] }, "invalid_request"],
    [{ code_challenge: undefined }, "invalid_request"],
    [{ code_challenge: "short" }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ code_challenge_method: undefined }, "invalid_request"],
    [{ state: "s".repeat(4097) }, "invalid_request"],
    [{ resource: "https://other.example/mcp" }, "invalid_target"],
    [{ resource: [server.url, `${server.url}/more`] }, "invalid_target"],
    [{ resource: `${server.url}#part` }, "invalid_target"],
  ];
  for (const [fields, error] of sentBack) {
    const answer = Object.fromEntries((await client.ask(fields)).sentTo.searchParams);
    expect(answer).toEqual({
      error,
      error_description: expect.any(String),
      state: fields.state ?? "s",
      iss: server.origin,
    });
  }
  expect(sql(box, "SELECT * FROM signIns")).toEqual([]);
});

test("an error is not redirected to a site unless its client holds a grant for that site", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const client = await server.register({ redirect_uris: [CLOUD_REDIRECT, "https://other.example/"] });
  const link = expect.stringContaining('href="https://chat.example/callback?tenant=1&amp;error=');
  expect(await client.ask({ response_type: "token" })).toMatchObject({ status: 400, sentTo: null, text: link });
  const page = await client.ask();
  await box.cli("approve", page.id, "--deny");
  expect(await server.visit(page.url)).toMatchObject({ status: 403, sentTo: null, text: link });
  expect((await box.cli("approve", page.id)).code).toBe(1);
  await client.signIn();
  expect((await client.ask({ response_type: "token" })).sentTo.host).toBe("chat.example");
  expect((await client.ask({ response_type: "token", redirect_uri: "https://other.example/" })).sentTo).toBeNull();
  await box.cli("clients", "--revoke", (await server.grants())[0].id);
  expect((await client.ask({ response_type: "token" })).sentTo).toBeNull();
});

test("token requests that are refused", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const [client, other] = [await server.register(), await server.register()];
  const code = await client.code();
  const { access_token, refresh_token } = await client.signIn();
  const common = [
    [{ grant_type: undefined }, 400, "invalid_request"],
    [{ grant_type: "password", username: "a", password: "b" }, 400, "unsupported_grant_type"],
    [{ grant_type: "client_credentials" }, 400, "unsupported_grant_type"],
    [{ client_id: undefined }, 401, "invalid_client"],
    [{ client_id: "unknown" }, 401, "invalid_client"],
    [{ client_id: [client.client_id, other.client_id] }, 400, "invalid_request"],
    [{ client_id: other.client_id }, 400, "invalid_grant"],
    [{ resource: "https://other.example/mcp" }, 400, "invalid_target"],
    [{ code: undefined, refresh_token: undefined }, 400, "invalid_request"],
    [{ code: access_token, refresh_token: access_token }, 400, "invalid_grant"],
    [{ code: refresh_token, refresh_token: code }, 400, "invalid_grant"],
    [
      { code: `${code}0`, refresh_token: refresh_token.replace(/.(?=.{20}$)/, (old) => (old === "0" ? 1 : 0)) },
      400,
      "invalid_grant",
    ],
    [{ padding: "p".repeat(20_000) }, 413, "invalid_request"],
  ];
  for (const [fields, status, error] of common) {
    for (const reply of [await client.redeem(code, fields), await client.refresh(refresh_token, fields)]) {
      expect(reply, JSON.stringify(fields)).toMatchObject({ status, error });
      expect(reply.headers.get("cache-control")).toBe("no-store");
    }
  }
  expect((await client.redeem(code, { redirect_uri: "http://127.0.0.1:10/callback" })).error).toBe("invalid_grant");
  expect((await client.redeem(code, {}, { "content-type": "application/json" })).error).toBe("invalid_request");
  // None of that has spent anything.
  expect([(await client.redeem(code)).status, (await client.refresh(refresh_token)).status]).toEqual([200, 200]);

  for (const code_verifier of [undefined, "w".repeat(60)]) {
    const spoiled = await client.code();
    expect((await client.redeem(spoiled, { code_verifier })).error).toBe("invalid_grant");
    expect((await client.redeem(spoiled)).error).toBe("invalid_grant");
  }
  expect(server.stderr).not.toContain("ended the grant");
  for (const token of [refresh_token, code, `${access_token}0`]) expect(await server.admits(token)).toBe(false);
});

test("a client that was given a secret must show it", async () => {
  const server = await serveOAuth(makeBox());
  const client = await server.register({ token_endpoint_auth_method: "client_secret_post" });
  const { client_id, client_secret } = client;
  const code = await client.code();
  const wrong = [[{}], [{ client_secret: "wrong" }], [{}, { authorization: `Basic ${btoa(`${client_id}:wrong`)}` }]];
  for (const [fields, headers] of wrong) expect((await client.redeem(code, fields, headers)).status).toBe(401);
  const { refresh_token } = await client.redeem(code, { client_secret });
  for (const [fields, headers] of wrong) {
    expect((await client.refresh(refresh_token, fields, headers)).status).toBe(401);
    expect((await server.form("/revoke", { client_id, token: refresh_token, ...fields }, headers)).status).toBe(401);
  }
  const authorization = `Basic ${btoa(`${client_id}:${client_secret.replaceAll("_", "%5F")}`)}`;
  expect((await client.refresh(refresh_token, { client_id: undefined }, { authorization })).status).toBe(200);
  expect((await server.form("/revoke", { token: refresh_token }, { authorization })).status).toBe(200);
  expect(await server.grants()).toEqual([]);
});

test("nothing that the public address reaches can allow a sign-in", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const client = await server.register();
  const page = await client.ask({ prompt: "none", status: "allowed" });
  expect(page.headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
  expect((await fetch(page.url, { method: "POST", body: "allow=1" })).status).toBe(405);
  const early = codeFor(new URL(page.url).searchParams.get("ticket"));
  expect((await client.redeem(early)).error).toBe("invalid_grant");

  const chat = await server.open({ secret: (await client.signIn()).access_token });
  expect((await chat.run(`belay approve ${page.id}`)).output).toContain("does not work from a Belay shell");
  expect((await server.visit(page.url)).id).toBe(page.id);

  await box.cli("approve", page.id);
  expect((await server.visit(`${server.origin}/authorize/wait?ticket=${page.id}`)).status).toBe(410);
  expect((await client.redeem(early)).status).toBe(200);
});

test("a flood is bounded, and keeps out neither a client that is signed in nor the next one", async () => {
  const box = makeBox();
  const server = await serveOAuth(box, [], { tunnel: null, publicUrl: "https://mcp.example" });
  const client = await server.register();
  const { access_token, refresh_token } = await client.signIn();
  const allowed = await client.code();
  const patient = await server.register();
  const page = await patient.ask();
  for (let round = 0; round < 40; round++) {
    const stranger = async () => {
      const junk = await server.register({ client_name: "n".repeat(10_000) });
      await Promise.all([junk.ask({ state: "s".repeat(4000) }), junk.refresh("wrong"), server.ping(freshToken())]);
    };
    await Promise.all(Array.from({ length: 20 }, stranger));
    // The owner's browser keeps asking, as the page does.
    expect((await server.visit(page.url)).id).toBe(page.id);
  }
  const count = (rows) => sql(box, `SELECT count(*) FROM ${rows}`)[0][0];
  expect([count("clients WHERE NOT trusted"), count("signIns WHERE status = 'waiting'")]).toEqual([
    MOST_UNTRUSTED_CLIENTS,
    MOST_WAITING,
  ]);
  expect(count("pragma_page_count, pragma_page_size WHERE page_count * page_size < 2e6")).toBe(1);
  expect((await box.cli("approve")).stdout).toContain("190 older sign-ins");

  const repeater = await server.register();
  for (let round = 0; round < MOST_WAITING; round++) await repeater.ask();
  expect((await box.cli("approve", page.id)).code).toBe(0);
  expect(await server.admits(access_token)).toBe(true);
  expect((await client.redeem(allowed)).status).toBe(200);
  age(box, HOUR);
  // Only a 401 makes a client refresh.
  for (let round = 0; round < 120; round++) expect((await server.ping(access_token)).status).toBe(401);
  expect(await server.admits((await client.refresh(refresh_token)).access_token)).toBe(true);
  expect(await server.admits((await (await server.register()).signIn()).access_token)).toBe(true);
  expect(count("signIns")).toBe(1);
  age(box, 8 * 24 * HOUR);
  await server.register();
  expect(count("clients WHERE NOT trusted")).toBe(1);
});
