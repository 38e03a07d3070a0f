// Asking a person for permission, in both generations of the protocol.
import { describe, expect, test } from "bun:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { serveHttp } from "../http/remote.ts";
import { makeBox } from "../support/box.ts";
import { toReply } from "../support/chat.ts";
import { ok, refused, until } from "../support/checks.ts";
import { rawServer, toolCall } from "./raw.ts";

const REMOVE = { command: "rm -rf data && echo ran >> count" };
const choose = (allow) => ({ action: "accept", content: { allow } });
const isQuestion = ({ method }) => method === "elicitation/create";
const isWithdrawal = ({ method }) => method === "notifications/cancelled";

function boxWithData() {
  const box = makeBox();
  box.put("data/f.txt", "");
  return box;
}

describe("before 2026-07-28", () => {
  const start = (box, maxWait) => rawServer(box, ["--confirm", "--max-wait", maxWait]).greet({ elicitation: {} });

  test.each([
    ["once", { result: choose("once") }, true],
    ["thread", { result: choose("thread") }, true],
    ["no", { result: choose("no") }, false],
    ["an accepted form with no choice", { result: { action: "accept", content: {} } }, false],
    ["an accepted form with no content", { result: { action: "accept" } }, false],
    ["a choice that was not offered", { result: choose(true) }, false],
    ["a decline that carries a choice", { result: { ...choose("once"), action: "decline" } }, false],
    ["a dismissal", { result: { action: "cancel" } }, false],
    ["an error", { error: { code: -32603, message: "no window" } }, false],
  ])("only a chosen yes runs the command: %s", async (_, response, runs) => {
    const box = boxWithData();
    const raw = await start(box, "50");
    const reply = raw.call(1, "BashCommand", REMOVE);
    const { id, params } = await raw.take(isQuestion);
    expect(params.message).toContain("rm -rf data");
    expect(params.requestedSchema).toMatchObject({
      required: ["allow"],
      properties: { allow: { enum: ["once", "thread", "no"] } },
    });
    await raw.send({ id, ...response });
    const { isError, field } = await reply;
    expect([isError, box.has("data"), Boolean(field("approval_id"))]).toEqual([!runs, !runs, !runs]);
  });

  test.each(["stdio", "HTTP"])("over %s, a yes after the call gave up lets its repeat run, once", async (transport) => {
    const box = boxWithData();
    const dialogs = [];
    const show = () => new Promise((answer) => dialogs.push(answer));
    const options = { capabilities: { elicitation: {} }, handlers: [[ElicitRequestSchema, show]] };
    const flags = ["--confirm", "--max-wait", "2"];
    const chat = await (transport === "stdio"
      ? box.open({}, flags, options)
      : (await serveHttp(box, flags)).open(options));
    const id = refused(await chat.shell(REMOVE), /not answered/).field("approval_id");
    dialogs[0](choose("once"));
    await until("the yes is stored", async () => (await box.cli("log")).stdout.includes(`approved as ${id}`));
    ok(await chat.shell(REMOVE));
    expect(dialogs).toHaveLength(1);
    refused(await chat.shell(REMOVE), /not answered/);
    expect(dialogs).toHaveLength(2);
  });

  test("a question can come under default settings, over HTTP too", async () => {
    const box = makeBox();
    const asked = [];
    const show = ({ params }) => asked.push(params.message) && choose("once");
    const options = { capabilities: { elicitation: {} }, handlers: [[ElicitRequestSchema, show]] };
    const chat = await (await serveHttp(box)).open(options);
    expect(ok(await chat.run("echo allowed", { unprotected: true })).output).toBe("allowed");
    expect(asked).toEqual([expect.stringContaining("echo allowed")]);
  });

  test("cancelling the call withdraws its question, and a yes after that runs nothing", async () => {
    const box = boxWithData();
    const raw = await start(box, "50");
    await raw.send(toolCall(1, "BashCommand", REMOVE));
    const { id } = await raw.take(isQuestion);
    await raw.send({ method: "notifications/cancelled", params: { requestId: 1 } });
    expect((await raw.take(isWithdrawal)).params.requestId).toBe(id);
    await raw.send({ id, result: choose("once") });
    ok(await raw.call(2, "BashCommand", { command: "true" }));
    expect(box.has("data")).toBe(true);
  });

  test("a call repeated while its dialog is open replaces it and says why; a yes in the old one counts", async () => {
    const box = boxWithData();
    const raw = await start(box, "3");
    refused(await raw.call(1, "BashCommand", REMOVE), /./);
    const first = await raw.take(isQuestion);
    expect(raw.received.filter(isWithdrawal)).toEqual([]);
    const reply = raw.call(2, "BashCommand", REMOVE);
    expect((await raw.take(isQuestion)).params.message).toMatch(/^Asking again, since .*rm -rf data/s);
    expect((await raw.take(isWithdrawal)).params.requestId).toBe(first.id);
    await raw.send({ id: first.id, result: { action: "cancel" } }, { id: first.id, result: choose("once") });
    ok(await reply);
  });
});

describe("in 2026-07-28", () => {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "raw", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
  };

  function start(box) {
    const raw = rawServer(box, ["--confirm", "--max-wait", "2"]);
    let id = 0;
    return async (args, asked, answer) => {
      const retry = asked && { requestState: asked.requestState, inputResponses: { answer } };
      const params = { name: "BashCommand", arguments: args, _meta, ...retry };
      return (await raw.request({ id: ++id, method: "tools/call", params })).result;
    };
  }

  const messageOf = (asked) => asked.inputRequests.answer.params.message;

  test("a retry that comes after the call gave up uses its answer, and only once", async () => {
    const box = boxWithData();
    const call = start(box);
    const asked = await call(REMOVE);
    // No message marks the moment at which the waiting call gives up.
    await Bun.sleep(2500);
    ok(toReply(await call(REMOVE, asked, choose("once"))));
    box.put("data/f.txt", "");
    expect(messageOf(await call(REMOVE, asked, choose("once")))).toMatch(/^Asking again, since .* expired/);
    expect(box.has("data")).toBe(true);
  });

  test("an answer counts only for the call that asked", async () => {
    const box = boxWithData();
    const call = start(box);
    const asked = await call({ command: "rm -rf other" });
    const retried = await call(REMOVE, asked, choose("once"));
    expect(JSON.stringify(retried)).not.toContain("exit code");
    expect(box.has("data")).toBe(true);
  });

  test("an accepted form with no choice is no yes", async () => {
    const box = boxWithData();
    const call = start(box);
    refused(toReply(await call(REMOVE, await call(REMOVE), { action: "accept", content: {} })), /./);
    expect(box.has("data")).toBe(true);
  });
});
