import { expect, test } from "bun:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { hello, toolCall } from "../protocol/raw.ts";
import { makeBox } from "../support/box.ts";
import { toReply } from "../support/chat.ts";
import { ok, refused, until } from "../support/checks.ts";
import { serveHttp } from "./remote.ts";
import { openTunnel } from "./tunnel.ts";

const GATED = "echo early; touch started; until [ -e go ]; do sleep 0.02; done; echo late";
const PING = { id: 9, method: "ping" };
const gated = toolCall(1, "BashCommand", { command: GATED, wait_for_seconds: 50 });
const MODERN = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": { name: "raw", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": {},
};
const MODERN_HEADERS = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "BashCommand" };

/** With room for one call, a ping is answered only once the call before it is over. */
const roomAgain = (server) => until("the call is over", async () => (await server.post(PING)).status === 200);

async function expectAllOutput(box, chat) {
  box.put("go", "");
  let output = "";
  await until("the command has ended", async () => {
    const reply = ok(await chat.shell({ status_check: true }));
    output += `${reply.output}\n`;
    return reply.field("exit code");
  });
  expect(output.match(/early|late/g)).toEqual(["early", "late"]);
}

test.each([
  ["a JSON reply", {}, {}],
  ["a call that asks for progress", { progressToken: 1 }, {}],
  ["revision 2026-07-28", MODERN, MODERN_HEADERS],
])("a dropped connection ends the call, not the command, and consumes no output: %s", async (_, _meta, headers) => {
  const box = makeBox();
  const server = await serveHttp(box, ["--max-concurrency", "1"]);
  const chat = await server.open();
  const dropping = new AbortController();
  const call = server.post({ ...gated, params: { ...gated.params, _meta } }, headers, { signal: dropping.signal });
  const failed = call.then((response) => response.text()).catch((error) => error.name);
  await until("the command runs", () => box.has("started"));
  const busy = await server.post(PING);
  expect([busy.status, (await busy.json()).error.message]).toEqual([429, expect.stringContaining("1 calls at once")]);
  dropping.abort();
  expect(await failed).toBe("AbortError");
  await roomAgain(server);
  await expectAllOutput(box, chat);
});

test("a connection dropped once its stream has begun consumes no output either", async () => {
  const box = makeBox();
  const server = await serveHttp(box, ["--max-concurrency", "1"]);
  const chat = await server.open();
  const dropping = new AbortController();
  const call = { ...gated, params: { ...gated.params, _meta: { progressToken: 1 } } };
  const response = await server.post(call, {}, { signal: dropping.signal });
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  await until("the command runs", () => box.has("started"));
  dropping.abort();
  await roomAgain(server);
  await expectAllOutput(box, chat);
});

test("a client that can be asked still gets plain JSON for a call that asks nothing", async () => {
  const server = await serveHttp(makeBox(), ["--confirm"]);
  const greeted = await server.post({ id: 0, method: "initialize", params: hello({ elicitation: {} }) });
  const session = { "mcp-session-id": greeted.headers.get("mcp-session-id") };
  await server.open();
  const response = await server.post(toolCall(1, "BashCommand", { command: "echo hi", wait_for_seconds: 50 }), session);
  expect(toReply((await response.json()).result).output).toBe("hi");
});

test("a cancellation ends its own session's call, and no other's", async () => {
  const box = makeBox();
  const server = await serveHttp(box, ["--max-concurrency", "1"]);
  const chat = await server.open();
  const cancel = (session) =>
    server.post({ method: "notifications/cancelled", params: { requestId: 1 } }, { "mcp-session-id": session });
  const call = server.post(gated, { "mcp-session-id": "mine" });
  await until("the command runs", () => box.has("started"));
  await cancel("another");
  expect((await server.post(PING)).status).toBe(429);
  await cancel("mine");
  expect(await (await call).text()).toBe("");
  await expectAllOutput(box, chat);
});

test("calls that share an id each get their own reply", async () => {
  const server = await serveHttp(makeBox());
  const words = ["a", "b", "c", "d"];
  const outputs = words.map(async (word) => {
    // No command ends before all have begun, so the four calls are open at once.
    const command = `touch ${word}; until ls ${words.join(" ")} >/dev/null 2>&1; do sleep 0.02; done; echo ${word}`;
    const call = { thread_id: (await server.open()).thread, command, wait_for_seconds: 50 };
    const response = await server.post(toolCall(1, "BashCommand", call));
    return toReply((await response.json()).result).output.trim();
  });
  expect(await Promise.all(outputs)).toEqual(words);
});

test("progress arrives during a wait", async () => {
  const box = makeBox();
  const chat = await (await serveHttp(box)).open();
  expect(ok(await chat.run(GATED, {}, { onprogress: () => box.put("go", "") })).field("exit code")).toBe("0");
});

test("two questions open at once each get their own answer", async () => {
  const box = makeBox();
  for (const name of ["yes", "no"]) box.put(`${name}/f`, "");
  const server = await serveHttp(box, ["--confirm"]);
  let asked = 0;
  const answer = async ({ params }) => {
    asked++;
    await until("both are asked", () => asked === 2);
    return { action: "accept", content: { allow: params.message.includes("rm -rf yes") ? "once" : "no" } };
  };
  const chat = await server.open({ capabilities: { elicitation: {} }, handlers: [[ElicitRequestSchema, answer]] });
  const thread_id = (await server.open()).thread;
  const [yes, no] = await Promise.all([chat.run("rm -rf yes"), chat.run("rm -rf no", { thread_id })]);
  ok(yes);
  refused(no, /./);
  expect([box.has("yes"), box.has("no")]).toEqual([false, true]);
});

test("a client that cuts long replies is still known by its session", async () => {
  const box = makeBox();
  box.put("long.txt", "the quick brown fox jumps over the lazy dog\n".repeat(5000));
  const server = await serveHttp(box);
  const sizeFor = async (name) => ok(await (await server.open({ name })).read("long.txt")).text.length;
  expect(await sizeFor("gemini-cli")).toBeLessThan(40_000);
  expect(await sizeFor("another")).toBeGreaterThan(40_000);
});

test("SIGTERM lets calls finish and refuses new ones; shells and sessions carry on under the next server", async () => {
  const [box, tunnel] = [makeBox(), openTunnel()];
  const server = await serveHttp(box, [], { tunnel });
  const chat = await server.open();
  const call = chat.run(`KEPT=yes; ${GATED}`);
  await until("the command runs", () => box.has("started"));
  server.child.kill("SIGTERM");
  const status = async (path) => (await fetch(new URL(path, server.url))).status;
  await until("it is not ready", async () => (await status("/readyz")) === 503);
  expect([await status("/healthz"), (await server.post(PING)).status]).toEqual([200, 503]);
  box.put("go", "");
  expect(ok(await call).output.trim()).toBe("early\nlate");
  expect(await server.child.exited).toBe(0);

  await serveHttp(box, [], { token: server.token, tunnel });
  expect(ok(await chat.run("echo $KEPT")).output.trim()).toBe("yes");
  const stranger = await (await serveHttp(box)).connect();
  refused(await stranger.run("true", { thread_id: chat.thread }), /Initialize/);
});
