// When a grant ends, so does all that it has under way.
import { expect, test } from "bun:test";
import { once } from "node:events";
import { connect } from "node:net";
import { toolCall } from "../protocol/raw.ts";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { serveOAuth, sql } from "./oauth.ts";

const MODERN = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": { name: "raw", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": {},
};
const MODERN_HEADERS = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "BashCommand" };

async function working(flags = []) {
  const box = makeBox();
  const server = await serveOAuth(box, flags);
  const client = await server.register();
  const code = await client.code();
  const tokens = await client.redeem(code);
  const [{ id }] = await server.grants();
  return { box, server, client, code, tokens, id, chat: await server.open({ secret: tokens.access_token }) };
}

const ENDINGS = {
  "the owner revokes": ({ box, id }) => box.cli("clients", "--revoke", id),
  "the client revokes": ({ server, client, tokens }) =>
    server.form("/revoke", { client_id: client.client_id, token: tokens.refresh_token }),
  "a second use of its code ends": ({ client, code }) => client.redeem(code),
  async "a second use of a refresh token ends"({ client, tokens }) {
    await client.refresh((await client.refresh(tokens.refresh_token)).refresh_token);
    await client.refresh(tokens.refresh_token);
  },
};

test.each(Object.keys(ENDINGS))("a grant that %s loses its shells and held calls, and no other does", async (name) => {
  const setting = await working(["--confirm"]);
  const { box, server, client, chat } = setting;
  const bystander = await server.open({ secret: (await client.signIn()).access_token });
  ok(await bystander.run("sleep 900", { is_background: true, wait_for_seconds: 0 }));
  ok(await chat.run("sleep 901", { is_background: true, wait_for_seconds: 0 }));
  ok(await chat.run("nohup sleep 902 >/dev/null 2>&1 &"));
  box.put("data/f", "");
  refused(await chat.run("rm -rf data"), /belay approve/);
  const running = () => [900, 901, 902].filter((seconds) => box.runs(`sleep ${seconds}`));
  await until("the commands run", () => running().length === 3);

  await ENDINGS[name](setting);
  await until("its commands have ended", () => running().length <= 1);
  expect(running()).toEqual([900]);
  expect((await box.cli("approve")).stdout).toContain("Nothing is waiting");
  ok(await bystander.run("true"));
});

test("a client's shell lists no other grant, and revokes none", async () => {
  const { server, client, chat, id } = await working();
  await client.signIn();
  const other = (await server.grants()).find((grant) => grant.id !== id);
  const listed = JSON.parse((await chat.run("belay clients --json")).output);
  expect(listed.map((grant) => grant.id)).toEqual([id]);
  expect((await chat.run(`belay clients --revoke ${other.id}`)).output).toContain("does not work from a Belay shell");
  expect(await server.grants()).toHaveLength(2);
});

test.each([
  ["a JSON reply", {}, {}],
  ["a stream", { progressToken: 1 }, {}],
  ["a JSON reply in revision 2026-07-28", MODERN, MODERN_HEADERS],
  ["a stream in revision 2026-07-28", { ...MODERN, progressToken: 1 }, MODERN_HEADERS],
])("an open call is cut off with the cause, and gets none of its output: %s", async (_, _meta, headers) => {
  const { box, server, tokens, id } = await working(["--max-wait", "600"]);
  const call = toolCall(1, "BashCommand", { command: "echo $((6 * 7))nd; sleep 901", wait_for_seconds: 600 });
  const authorization = `Bearer ${tokens.access_token}`;
  const pending = server.post({ ...call, params: { ...call.params, _meta } }, { ...headers, authorization });
  await until("the command runs", () => box.runs("sleep 901"));
  if (_meta.progressToken) await pending;
  // Only the row goes, so that it is the server that must notice, as for a call that starts its shell just too late.
  sql(box, `DELETE FROM grants WHERE id = '${id}'`);
  const response = await pending;
  const text = await response.text();
  expect(response.status).toBe(_meta.progressToken ? 200 : 401);
  expect(JSON.parse(/{.*}(?=\s*$)/.exec(text)[0])).toMatchObject({
    id: 1,
    error: { message: expect.stringContaining("revoked") },
  });
  expect(text).not.toContain("42nd");
  await until("the command has ended", () => !box.runs("sleep 901"));
  expect(server.stderr).not.toMatch(/error/i);
});

test("a request whose body arrives after the revocation does nothing", async () => {
  const { box, server, tokens, id } = await working();
  const call = toolCall(1, "EditFiles", { files: [{ file_path: "late.txt", content: "late" }] });
  const body = JSON.stringify({ jsonrpc: "2.0", ...call });
  const socket = connect(Number(new URL(server.direct).port), "127.0.0.1");
  const head = [
    "POST /mcp HTTP/1.1",
    "Host: localhost",
    `Authorization: Bearer ${tokens.access_token}`,
    "Content-Type: application/json",
    `Content-Length: ${body.length}`,
    "Expect: 100-continue",
  ];
  socket.write(`${head.join("\r\n")}\r\n\r\n`);
  expect(String(await once(socket, "data"))).toContain("100 Continue");
  await box.cli("clients", "--revoke", id);
  socket.write(body);
  expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 401.*invalid_token/s);
  socket.destroy();
  expect(box.has("late.txt")).toBe(false);
});
