import { expect, test } from "bun:test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { executable, makeBox } from "../support/box.ts";
import { toReply } from "../support/chat.ts";
import { numbered, ok, until } from "../support/checks.ts";
import { line, rawServer, toolCall } from "./raw.ts";

const command = (id, text, more) => toolCall(id, "BashCommand", { command: text, wait_for_seconds: 50, ...more });
const cancel = (requestId) => ({ method: "notifications/cancelled", params: { requestId } });
const GATED = "echo early; touch started; until [ -e go ]; do sleep 0.02; done; echo late";

async function restOfOutput(box, thread_id) {
  box.put("go", "");
  return ok(await (await box.serve()).shell({ status_check: true, thread_id })).output.trim();
}

test("calls that arrive together, before any thread is open, run in order", async () => {
  const box = makeBox();
  const raw = await rawServer(box).greet();
  const numbers = Array.from({ length: 20 }, (_, index) => index + 1);
  await raw.send(...numbers.map((number) => command(number, `echo ${number} >> order`)));
  for (const number of numbers) ok(toReply((await raw.replyTo(number)).result));
  expect(box.get("order")).toBe(numbered(20));
});

test("a cancelled call gets no reply and consumes no output, also when its id is 0", async () => {
  const box = makeBox();
  const raw = await rawServer(box).greet();
  await raw.send(command(0, GATED));
  await until("the command runs", () => box.has("started"));
  expect((await raw.request({ id: 0, method: "ping" })).error.message).toContain("still running");
  await raw.send(cancel(0));
  await raw.request({ id: 1, method: "ping" });
  box.put("go", "");
  expect(ok(await raw.call(2, "BashCommand", { status_check: true })).output.trim()).toBe("early\nlate");
  expect(raw.received).toEqual([]);
});

test("a call cancelled before it began does not run", async () => {
  const box = makeBox();
  const raw = await rawServer(box).greet();
  await raw.send(command(1, "touch ran"), cancel(1));
  ok(await raw.call(2, "BashCommand", { command: "true" }));
  expect(box.has("ran")).toBe(false);
});

test("a long wait does not keep the server once stdin closes, and its output goes to the next", async () => {
  const box = makeBox();
  const raw = await rawServer(box).greet();
  const thread_id = ok(await raw.call(1, "Initialize", {})).field("thread_id");
  await raw.send(command(2, GATED));
  await until("the command runs", () => box.has("started"));
  raw.child.stdin.end();
  expect(await raw.child.exited).toBe(0);
  expect(await restOfOutput(box, thread_id)).toBe("early\nlate");
});

test("a reply that cannot be written consumes no output", async () => {
  const box = makeBox();
  const { thread } = await box.open();
  const child = spawn(executable, { cwd: box.ws, env: box.env });
  child.stdin.write(line(command(1, GATED, { thread_id: thread })));
  await until("the command runs", () => box.has("started"));
  await once(child.stdout.destroy(), "close");
  box.put("go", "");
  await once(child, "exit");
  expect(await restOfOutput(box, thread)).toBe("early\nlate");
});

test("a wait reports rising progress, with a message, to a client that asks for it", async () => {
  const box = makeBox();
  const chat = await box.open();
  const seen = [];
  const onprogress = (report) => seen.push(report) === 2 && box.put("go", "");
  expect(ok(await chat.run(GATED, {}, { onprogress })).field("exit code")).toBe("0");
  expect(seen[1].progress).toBeGreaterThan(seen[0].progress);
  expect(seen[1].message).toMatch(/^Running echo early; .* \(4 s\)$/);
});

test.each([
  ["the first Root that is a file", (uri) => ({ result: { roots: [{ uri: "https://example.com" }, { uri }] } }), "é p"],
  ["the server's folder if the client fails", () => ({ error: { code: -32601, message: "no" } }), "."],
  ["the server's folder if the answer is malformed", () => ({ result: { roots: [null, 3] } }), "."],
  ["the server's folder if no answer comes", () => undefined, "."],
])("the workspace is %s", async (_, answer, folder) => {
  const box = makeBox();
  box.put("é p/a.txt", "");
  const raw = await rawServer(box).greet({ roots: {} });
  const reply = raw.call(1, "Initialize", {});
  const { id } = await raw.take(({ method }) => method === "roots/list");
  const response = answer(pathToFileURL(box.path("é p")).href);
  if (response) await raw.send({ id, ...response });
  expect(ok(await reply).field("workspace_root")).toBe(box.path(folder));
});
