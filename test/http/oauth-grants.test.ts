// The life of a grant: discovery, the owner's commands, its limits, and its tokens.
import { expect, test } from "bun:test";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PAIRS_KEPT } from "../../src/grants/grants.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { age, CLOUD_REDIRECT, HOUR, serveOAuth, sql, storePath } from "./oauth.ts";
import { freshToken, privateFile } from "./remote.ts";

async function signedIn(flags = [], approveFlags = []) {
  const box = makeBox();
  const server = await serveOAuth(box, flags);
  const client = await server.register();
  return { box, server, client, tokens: await client.signIn(...approveFlags) };
}

test("behind a tunnel, everything names the public URL, which is printed and is an allowed host", async () => {
  const [box, publicUrl] = [makeBox(), "https://mcp.example"];
  const server = await serveOAuth(box, ["--public-url", "HTTPS://MCP.example:443/mcp/"], { publicUrl });
  await until("the URL is printed", () => server.stderr.includes(`into the client: ${publicUrl}/mcp\n`));
  const get = (path, host = "mcp.example") =>
    fetch(server.direct + path, { headers: { host, "x-forwarded-host": "other.example" } });
  const challenge = (await get("/mcp")).headers.get("www-authenticate");
  const path = "/.well-known/oauth-protected-resource/mcp";
  expect(challenge).toBe(`Bearer realm="belay", resource_metadata="${publicUrl}${path}", scope="mcp"`);
  expect((await server.ping("wrong")).headers.get("www-authenticate")).toBe(`${challenge}, error="invalid_token"`);
  expect(await (await get(path)).json()).toMatchObject({
    resource: `${publicUrl}/mcp`,
    authorization_servers: [publicUrl],
  });
  const metadata = await (await get("/.well-known/oauth-authorization-server")).json();
  expect(metadata).toMatchObject({ issuer: publicUrl, token_endpoint: `${publicUrl}/token` });
  expect((await get(path, "other.example")).status).toBe(403);

  const client = await server.register({ redirect_uris: [CLOUD_REDIRECT] });
  const state = "a b&code=é+/=";
  const answer = Object.fromEntries((await server.allow(client.authorizeUrl({ state }))).searchParams);
  expect(answer).toEqual({ tenant: "1", code: expect.any(String), state, iss: publicUrl });
  expect(await server.admits((await client.redeem(answer.code)).access_token)).toBe(true);
});

test("a public URL with a port is reached through a proxy that leaves the port out of Host", async () => {
  const server = await serveOAuth(makeBox(), [], { publicUrl: "https://mcp.example:8443" });
  for (const host of ["mcp.example", "mcp.example:8443"]) {
    const response = await fetch(`${server.direct}/.well-known/oauth-authorization-server`, { headers: { host } });
    expect((await response.json()).issuer).toBe("https://mcp.example:8443");
  }
});

test("a redirect's own query comes back as it was registered", async () => {
  const server = await serveOAuth(makeBox());
  const uri = "https://chat.example/callback?flag&next=/a%20b~";
  const client = await server.register({ redirect_uris: [uri] });
  expect((await server.allow(client.authorizeUrl())).href).toStartWith(`${uri}&code=`);
});

test("the forms of request that clients differ in are all taken", async () => {
  const server = await serveOAuth(makeBox());
  const client = await server.register({
    client_name: null,
    logo_uri: "",
    scope: "openid",
    application_type: "native",
  });
  const forms = [
    { resource: undefined, state: undefined, redirect_uri: undefined },
    { resource: server.origin, scope: "openid offline_access" },
    { resource: `${server.url.replace("http", "HTTP")}/`, scope: "" },
    { redirect_uri: "http://127.0.0.1:10/callback" },
  ];
  for (const fields of forms) {
    const sentTo = await server.allow(client.authorizeUrl(fields));
    expect(sentTo.port).toBe(fields.redirect_uri ? "10" : "9");
    const tokens = await client.redeem(sentTo.searchParams.get("code"), fields);
    expect(tokens).toMatchObject({ token_type: "Bearer", scope: "mcp" });
    expect(tokens.expires_in).toBeWithin(3500, 3601);
    expect(await server.admits((await client.refresh(tokens.refresh_token, fields)).access_token)).toBe(true);
  }
});

test("the owner sees who asks, as plain text, and lists and revokes grants", async () => {
  const box = makeBox();
  expect((await box.cli("clients")).stdout).toBe("No client is signed in.\n");
  expect(box.has(dirname(storePath(box)))).toBe(false);
  const server = await serveOAuth(box);
  const client = await server.register({ client_name: "Chat\x1b[2J\nAllowed\u202e", redirect_uris: [CLOUD_REDIRECT] });
  const page = await client.ask();
  const listed = (await box.cli("approve")).stdout;
  for (const part of [`belay approve ${page.id}`, "Chat", CLOUD_REDIRECT]) expect(listed).toContain(part);
  for (const flags of [["--mode", "root"], ["--mode", ""], ["--thread"], ["--deny", "--mode", "wcgw"]]) {
    expect((await box.cli("approve", page.id, ...flags)).code).toBe(1);
  }
  const allowed = (await box.cli("approve", page.id, "--mode", "code_writer")).stdout;
  // A browser that lost the redirect can reload.
  const [{ sentTo }, again] = [await server.visit(page.url), await server.visit(page.url)];
  expect(again.sentTo.href).toBe(sentTo.href);
  const tokens = await client.redeem(sentTo.searchParams.get("code"));
  expect((await server.visit(page.url)).status).toBe(410);
  expect(await server.grants()).toMatchObject([{ id: page.id, mode: "code_writer", redirect_uri: CLOUD_REDIRECT }]);
  const grants = (await box.cli("clients")).stdout;

  const chat = await server.open({ secret: tokens.access_token });
  ok(await chat.run("true"));
  const revoked = (await box.cli("clients", "--revoke", page.id)).stdout;
  expect(revoked).toContain("has no shell left");
  expect(await server.admits(tokens.access_token)).toBe(false);
  expect((await client.refresh(tokens.refresh_token)).error).toBe("invalid_grant");
  expect((await box.cli("clients", "--revoke", page.id)).stderr).toContain("no grant");
  const log = (await box.cli("log")).stdout;
  expect(log).toMatch(/allowed for https:.*code_writer[\s\S]*revoked by the owner/);
  for (const text of [listed, allowed, grants, revoked, log]) expect(text).not.toMatch(/[^\P{C}\n]|^Allowed\W*u/mu);
});

test("a yes can be taken back before the client has used its code", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const client = await server.register();
  const code = await client.code();
  expect((await box.cli("clients", "--revoke", sql(box, "SELECT id FROM signIns")[0][0])).code).toBe(0);
  expect((await client.redeem(code)).error).toBe("invalid_grant");
});

test("a grant has the owner's mode at most, and the server's at most, and its own threads", async () => {
  const { box, server, client, tokens } = await signedIn(["--allow-glob", "*.md"], ["--mode", "wcgw"]);
  const writer = await server.open({ secret: tokens.access_token });
  const written = ok(await writer.edit({ file_path: "a.md", content: "a\n" }));
  refused(await writer.edit({ file_path: "a.js", content: "a\n" }), /\*\.md/);
  const { refresh_token } = await client.signIn("--mode", "architect");
  const reader = await server.open({ secret: (await client.refresh(refresh_token)).access_token });
  refused(await reader.edit({ file_path: "b.md", content: "b\n" }), /architect/);
  expect(ok(await reader.run("ls ~ >/dev/null && echo b > $TMPDIR/b && cat a.md $TMPDIR/b")).output.trim()).toBe(
    "a\nb",
  );
  refused(await reader.run("true", { thread_id: writer.thread }), /thread/);
  expect([box.has("a.js"), box.has("b.md")]).toEqual([false, false]);
  // Even a second grant of the same client, in the same mode, is another principal.
  const twin = await server.open({ secret: (await client.signIn()).access_token });
  refused(await twin.run("true", { thread_id: writer.thread }), /thread/);
  const undo = { undo_id: written.field("undo_id") };
  refused(await twin.call("EditFiles", undo), /undo_id/);
  ok(await writer.call("EditFiles", undo));
});

test("bearer tokens work beside OAuth, and a restricted caller of either kind reaches neither's files", async () => {
  const [box, token] = [makeBox(), freshToken()];
  const file = privateFile(box, "token", token);
  const server = await serveOAuth(box, ["--token-file", file, "--mode", "code_writer", "--allow-query-token"], {
    token,
  });
  const { access_token } = await (await server.register()).signIn();
  const inQuery = async (secret) => (await fetch(`${server.url}?token=${secret}`)).status;
  expect([await inQuery(token), await inQuery(access_token)]).toEqual([405, 401]);
  for (const secret of [token, access_token]) {
    const chat = await server.open({ secret });
    for (const path of [file, storePath(box), `${storePath(box)}-wal`]) {
      expect((await chat.read(path)).text).toMatch(/may hold .*token/);
      const { output } = await chat.run(`python3 -c 'import sys; open(sys.argv[1], "rb")' ${path}`);
      expect(output).toContain("PermissionError");
    }
    expect((await chat.run(`touch ${dirname(storePath(box))}/new`)).output).toMatch(/denied|not permitted/);
  }
});

test("no secret is stored, logged or shown in a reply", async () => {
  const box = makeBox();
  const server = await serveOAuth(box);
  const client = await server.register({ token_endpoint_auth_method: "client_secret_post" });
  const [code, { client_secret }] = [await client.code(), client];
  const { access_token, refresh_token } = await client.redeem(code, { client_secret });
  const secrets = [code, client_secret, access_token, refresh_token];
  const chat = await server.open({ secret: access_token });
  const folder = dirname(storePath(box));
  const files = readdirSync(folder).map((name) => join(folder, name));
  for (const path of [folder, ...files]) expect(statSync(path).mode & 0o077).toBe(0);
  box.put("notes.txt", `begin\n${secrets.join("\n")}\n`);
  const replies = [(await chat.read("notes.txt")).text, (await chat.run("env; cat notes.txt")).text];
  for (const text of replies) expect(text).toContain("begin");
  const seen = [
    ...replies,
    ...files.map((path) => box.get(path, "latin1")),
    server.stderr,
    (await box.cli("log")).stdout,
  ];
  for (const secret of secrets) expect(seen.join()).not.toContain(secret.slice(-32));
});

test("a code that is used again ends its grant, but only with the verifier", async () => {
  const server = await serveOAuth(makeBox());
  const client = await server.register();
  const code = await client.code();
  const { access_token } = await client.redeem(code);
  expect((await client.redeem(code, { code_verifier: "w".repeat(60) })).error).toBe("invalid_grant");
  expect(await server.admits(access_token)).toBe(true);
  expect((await client.redeem(code)).error).toBe("invalid_grant");
  expect(await server.admits(access_token)).toBe(false);

  const raced = await client.code();
  const replies = await Promise.all(Array.from({ length: 10 }, () => client.redeem(raced)));
  expect(replies.filter(({ status }) => status === 200).length).toBeLessThanOrEqual(1);
  expect(await server.grants()).toEqual([]);
});

test("a refresh whose reply was lost can be tried again, even much later and after a restart", async () => {
  const { box, server, client, tokens } = await signedIn();
  await client.refresh(tokens.refresh_token);
  await client.refresh(tokens.refresh_token);
  await server.kill();
  age(box, 48 * HOUR);
  await serveOAuth(box, [], { tunnel: server.tunnel });
  const retried = await client.refresh(tokens.refresh_token);
  expect(await server.admits(retried.access_token)).toBe(true);
  expect(await server.admits((await client.refresh(retried.refresh_token)).access_token)).toBe(true);
});

/** Each gives the refresh token to present, and the tokens that must then stop working. */
const REUSES = {
  async "after its successor was refreshed"({ client, tokens }) {
    const second = await client.refresh(tokens.refresh_token);
    return [tokens, await client.refresh(second.refresh_token)];
  },
  async "after the new access token was used"({ server, client, tokens }) {
    const second = await client.refresh(tokens.refresh_token);
    await server.ping(second.access_token);
    return [tokens, second];
  },
  async "from a reply that was said to be lost"({ client, tokens }) {
    const [lost, kept] = [await client.refresh(tokens.refresh_token), await client.refresh(tokens.refresh_token)];
    return [lost, await client.refresh(kept.refresh_token)];
  },
  async "after more refreshes than the store keeps"({ box, client, tokens }) {
    let latest = tokens;
    for (let round = 0; round < PAIRS_KEPT; round++) latest = await client.refresh(latest.refresh_token);
    expect(sql(box, "SELECT count(*) FROM tokens GROUP BY grantId").flat()).toContain(PAIRS_KEPT);
    return [tokens, latest];
  },
  async "too late to be a parallel refresh"({ box, server, client, tokens }) {
    // The access token has five minutes left, as when a client refreshes ahead of time.
    age(box, HOUR - 5 * 60_000);
    const second = await client.refresh(tokens.refresh_token);
    await server.ping(second.access_token);
    expect((await client.refresh(tokens.refresh_token)).status).toBe(200);
    age(box, 30_000);
    return [tokens, second];
  },
};

test.each(Object.keys(REUSES))("a refresh token that is presented %s ends the grant", async (name) => {
  const setting = await signedIn();
  const { box, server, client } = setting;
  const bystander = await client.signIn();
  const [stale, current] = await REUSES[name](setting);
  expect((await client.refresh(stale.refresh_token)).error).toBe("invalid_grant");
  expect(await server.admits(current.access_token)).toBe(false);
  expect((await client.refresh(current.refresh_token)).error).toBe("invalid_grant");
  expect((await client.refresh(bystander.refresh_token)).status).toBe(200);
  expect((await box.cli("log")).stdout).toContain("refresh token was used twice");
});

test("sign-ins, codes, access tokens and idle grants expire, and the client can then sign in again", async () => {
  const { box, server, client, tokens } = await signedIn();
  const [page, code] = [await client.ask(), await client.code()];
  age(box, 5 * 60_000);
  expect((await client.redeem(code)).error).toBe("invalid_grant");
  expect((await server.visit(page.url)).status).toBe(200);
  age(box, 5 * 60_000);
  expect([(await server.visit(page.url)).status, (await box.cli("approve", page.id)).code]).toEqual([410, 1]);
  expect(await server.admits(tokens.access_token)).toBe(true);
  age(box, HOUR);
  expect(await server.admits(tokens.access_token)).toBe(false);
  age(box, 89 * 24 * HOUR);
  const { refresh_token } = await client.refresh(tokens.refresh_token);
  age(box, 90 * 24 * HOUR);
  expect((await client.refresh(refresh_token)).error).toBe("invalid_grant");
  expect(await server.grants()).toEqual([]);
  expect(await server.admits((await client.signIn()).access_token)).toBe(true);
});

test("a client can end its own grant, and no other's", async () => {
  const { server, client, tokens } = await signedIn();
  const revoke = ({ client_id }, token) => server.form("/revoke", { client_id, token });
  expect((await revoke(await server.register(), tokens.refresh_token)).status).toBe(400);
  expect((await revoke(client, "unknown")).status).toBe(200);
  expect(await server.admits(tokens.access_token)).toBe(true);
  expect((await revoke(client, tokens.refresh_token)).status).toBe(200);
  expect(await server.admits(tokens.access_token)).toBe(false);
});

test("codes and tokens are good only at the address that they were issued for", async () => {
  const { box, server, client, tokens } = await signedIn();
  const code = await client.code();
  await server.kill();
  const moved = await serveOAuth(box, [], { tunnel: server.tunnel, publicUrl: "https://moved.example" });
  expect(await moved.admits(tokens.access_token)).toBe(false);
  expect((await client.redeem(code, { resource: undefined })).error).toBe("invalid_grant");
  expect((await client.refresh(tokens.refresh_token, { resource: undefined })).error).toBe("invalid_grant");
});

test("doctor tells whether clients can reach the server and use their grants", async () => {
  const box = makeBox();
  const doctor = async () =>
    JSON.parse((await box.cli("doctor", "--json")).stdout)
      .checks.flatMap(({ check, status, text, cure = "" }) => (check === "oauth" ? `${status}: ${text} ${cure}` : []))
      .join("\n");
  expect(await doctor()).toBe("");
  const server = await serveOAuth(box, [], { publicUrl: "https://one.example" });
  expect(await doctor()).toMatch(new RegExp(`^warning: No client has reached.*tunnel at ${server.direct}`));
  await (await server.register()).signIn();
  expect(await doctor()).toMatch(/^ok: Serving https:\/\/one.example\/mcp, with 1 client/);
  await server.kill();
  expect(await doctor()).toMatch(/^warning: No server runs/);
  sql(box, `UPDATE server SET pid = ${Bun.spawn(["sleep", "900"], { env: box.env }).pid}`);
  expect(await doctor()).toMatch(/^warning: No server runs/);
  const moved = await serveOAuth(box, [], { publicUrl: "https://two.example" });
  await fetch(`${moved.origin}/.well-known/oauth-authorization-server`);
  expect(await doctor()).toMatch(/^ok: Serving.*two.*\nwarning: "Cloud" signed in at https:\/\/one.*--revoke/);
  await moved.kill();
  for (const suffix of ["", "-wal"]) writeFileSync(storePath(box) + suffix, "damaged ".repeat(1000));
  expect(await doctor()).toMatch(/^problem: .*damaged/);
  // The server sets the damaged file aside, and starts anew.
  const mended = await serveOAuth(box);
  expect(await mended.admits((await (await mended.register()).signIn()).access_token)).toBe(true);
});
