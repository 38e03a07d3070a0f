import { expect, test } from "bun:test";
import { SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import { executable, makeBox } from "../support/box.ts";
import { ok, until } from "../support/checks.ts";
import { hello, line, rawServer, toolCall } from "./raw.ts";

const MIB = 2 ** 20;
const ping = (id) => ({ id, method: "ping" });

test("the handshake says what Belay is for, and adds the operator's instructions, whichever revision is asked for", async () => {
  const box = makeBox();
  box.env.WCGW_SERVER_INSTRUCTIONS = "Be brief.";
  const raw = rawServer(box);
  const welcome = async (revision) =>
    (await raw.request({ id: revision, method: "initialize", params: hello({}, revision) })).result;
  const negotiated = await welcome("1999-01-01");
  expect(negotiated).toMatchObject({
    protocolVersion: "2025-11-25",
    instructions: expect.stringMatching(/terminal.*undo.*\n\nBe brief\.$/),
  });
  for (const protocolVersion of SUPPORTED_PROTOCOL_VERSIONS) {
    expect(await welcome(protocolVersion)).toEqual({ ...negotiated, protocolVersion });
  }
});

test("each kind of bad message gets an error that names its cause, and the server carries on", async () => {
  const raw = await rawServer(makeBox()).greet();
  const cases = [
    ["{not json\n", null, -32700, /not valid JSON/],
    ['{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{\n', 4, -32700, /not valid JSON/],
    [Buffer.from('{"jsonrpc":"2.0","id":5,"method":"ping","params":{"a":"é"}}\n', "latin1"), 5, -32700, /UTF-8/],
    ["42\n", null, -32600, /JSON object/],
    [`[${line(ping(1)).trim()}]\n`, null, -32600, /Batches/],
    ['{"id":6,"method":"ping"}\n', 6, -32600, /jsonrpc/],
    [line({ id: 7 }), 7, -32600, /method/],
    [line({ id: {}, method: "ping" }), null, -32600, /id must/],
    [line({ id: 8, method: "ping", params: [1] }), 8, -32600, /params/],
    [line({ id: 9, method: "no/such" }), 9, -32601, /Method not found/],
    [line({ id: 10, method: "tools/call" }), 10, -32602, /name/],
    [line(toolCall(11, "ReadFiles", "{oops")), 11, -32602, /arguments .* not JSON/],
    [line(toolCall(12, "ReadFiles", [1])), 12, -32602, /arguments must be an object/],
    [line({ id: 13, method: "prompts/get", params: { name: "x" } }), 13, -32602, /KnowledgeTransfer/],
    [line({ id: 14, method: "initialize" }), 14, -32602, /protocolVersion/],
  ];
  for (const [data, id, code, cause] of cases) {
    await raw.write(data);
    expect(await raw.take()).toEqual({ jsonrpc: "2.0", id, error: { code, message: expect.stringMatching(cause) } });
  }
  expect((await raw.request(ping(15))).result).toEqual({});
});

test("a BOM, CRLF, blank lines, null params, unknown fields and a stray answer do no harm", async () => {
  const raw = rawServer(makeBox());
  await raw.write(`\ufeff${line({ ...ping(1), params: null, trace: "x" }).trim()}\r\n\r\n\n`);
  await raw.send({ id: 99, result: {} }, { method: "notifications/unheard-of" }, ping(2));
  await raw.replyTo(2);
  expect(raw.received).toEqual([{ jsonrpc: "2.0", id: 1, result: {} }]);
});

test("arguments may come as a string of JSON, or as null", async () => {
  const box = makeBox();
  box.put("a.txt", "alpha\n");
  const raw = await rawServer(box).greet();
  expect(ok(await raw.call(1, "Initialize", null)).field("workspace_root")).toBe(box.ws);
  expect(ok(await raw.call(2, "ReadFiles", JSON.stringify({ file_paths: ["a.txt"] }))).text).toContain("alpha");
});

test("a request of 32 MiB is served, and one byte more is refused to its id", async () => {
  const raw = await rawServer(makeBox()).greet();
  const sized = (id, bytes) => {
    const text = (pad) => line({ method: "ping", params: { pad }, id });
    return text("x".repeat(bytes + 1 - text("").length));
  };
  await raw.write(sized(1, 32 * MIB));
  expect((await raw.replyTo(1)).result).toEqual({});
  await raw.write(sized(2, 32 * MIB + 1));
  expect((await raw.replyTo(2)).error.message).toContain("32 MiB");
  expect((await raw.request(ping(3))).result).toEqual({});
});

test("an oversized request whose id comes first is refused before it has ended, and only once", async () => {
  const raw = await rawServer(makeBox()).greet();
  await raw.write(`{"jsonrpc":"2.0","id":"big","method":"ping","params":{"pad":"${"x".repeat(33 * MIB)}`);
  expect((await raw.replyTo("big")).error.message).toContain("32 MiB");
  await raw.write('"}}\n');
  await raw.request(ping(1));
  expect(raw.received).toEqual([]);
});

test("requests sent before stdin closes are answered, the last even without its newline", async () => {
  const raw = rawServer(makeBox());
  await raw.send(
    { id: 1, method: "initialize", params: hello() },
    { id: 2, method: "tools/list", params: { cursor: null } },
  );
  await raw.write(line(ping(3)).trim());
  raw.child.stdin.end();
  await raw.closed;
  expect(raw.received.map(({ id, result }) => result && id).sort()).toEqual([1, 2, 3]);
  expect(await raw.child.exited).toBe(0);
});

test("at a terminal it says what it is waiting for", async () => {
  const box = makeBox();
  const shown = [];
  const terminal = { data: (_, bytes) => shown.push(Buffer.from(bytes)) };
  const child = Bun.spawn([executable], { cwd: box.ws, env: box.env, terminal });
  await until("the note is shown", () => /waiting for an MCP client.*belay install/s.test(shown.join("")));
  child.terminal.write("\x04");
  expect(await child.exited).toBe(0);
  child.terminal.close();
});

test("a stray rejection, throw or print elsewhere in the server neither ends it nor reaches stdout", async () => {
  const box = makeBox();
  const fault = box.put(
    "../fault.ts",
    `process.on("SIGUSR2", () => {
      console.log("chatter");
      Promise.reject(new Error("stray rejection"));
      setTimeout(() => { throw new Error("stray throw"); });
    });`,
  );
  const raw = await rawServer(
    box,
    [],
    [process.execPath, "--preload", fault, `${import.meta.dir}/../../src/main.ts`],
  ).greet();
  const chunks = [];
  void raw.child.stderr.pipeTo(new WritableStream({ write: (bytes) => void chunks.push(bytes) }));
  raw.child.kill("SIGUSR2");
  await until("all is reported", () =>
    ["chatter", "stray rejection", "stray throw"].every((word) => Buffer.concat(chunks).includes(word)),
  );
  expect((await box.cli("doctor")).stdout).toMatch(/stray (rejection|throw)/);
  expect((await raw.request(ping(1))).result).toEqual({});
});
