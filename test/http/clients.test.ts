// The official clients of both SDK generations, over both transports.
import { describe, expect, test } from "bun:test";
import { pathToFileURL } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { executable, makeBox } from "../support/box.ts";
import { chatOver } from "../support/chat.ts";
import { ok, refused, until } from "../support/checks.ts";
import { serveHttp } from "./remote.ts";

const TRANSPORTS = {
  stdio: (box, args) => new StdioClientTransport({ command: executable, args, cwd: box.ws, env: box.env }),
  async HTTP(box, flags) {
    const { url, token } = await serveHttp(box, flags);
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    return new StreamableHTTPClientTransport(new URL(url), { requestInit });
  },
};

async function successor(transport, { mode = "auto", capabilities = {}, handlers = {} } = {}) {
  const client = new Client({ name: "belay-test", version: "1" }, { capabilities, versionNegotiation: { mode } });
  for (const [method, handler] of Object.entries(handlers)) client.setRequestHandler(method, handler);
  await client.connect(await transport);
  expect(client.getNegotiatedProtocolVersion()).toBe(mode === "auto" ? "2026-07-28" : "2025-11-25");
  const chat = chatOver({ callTool: (params, _, options) => client.callTool(params, options) });
  return Object.assign(chat, { client });
}

async function mainJob(box, chat) {
  box.put("add.sh", "add() { echo $(($1 - $2)); }\n");
  box.put("test.sh", '. ./add.sh\n[ "$(add 2 3)" = 5 ]\n');
  box.sh("git init -q && git add . && git commit -qm start");
  expect((await chat.client.listTools()).tools.map(({ name }) => name)).toContain("BashCommand");
  expect((await chat.client.getPrompt({ name: "KnowledgeTransfer" })).messages).toHaveLength(1);
  ok(await chat.initialize({ any_workspace_path: box.ws }));
  expect(ok(await chat.run("bash test.sh")).field("exit code")).toBe("1");
  expect(ok(await chat.read("add.sh")).text).toContain("$1 - $2");
  ok(await chat.edit({ file_path: "add.sh", search: "$1 - $2", replace: "$1 + $2" }));
  expect(ok(await chat.run("bash test.sh")).field("exit code")).toBe("0");
}

describe.each(Object.entries(TRANSPORTS))("over %s", (name, transport) => {
  test("the first SDK's client does the main job", async () => {
    const box = makeBox();
    await mainJob(box, await (name === "stdio" ? box.serve() : (await serveHttp(box)).connect()));
  });

  test.each(["auto", "legacy"])("its successor does the main job, negotiating by %s", async (mode) => {
    const box = makeBox();
    await mainJob(box, await successor(transport(box, []), { mode }));
  });

  test("revision 2026-07-28 asks for Roots and confirmation in rounds, and runs the command once", async () => {
    const box = makeBox();
    box.put("app/data/f", "");
    const actions = ["decline", "accept"];
    const handlers = {
      "roots/list": () => ({ roots: [{ uri: pathToFileURL(box.path("app")).href }] }),
      "elicitation/create": () => ({ action: actions.shift(), content: { allow: "once" } }),
    };
    const capabilities = { roots: {}, elicitation: { form: {} } };
    const chat = await successor(transport(box, ["--confirm"]), { capabilities, handlers });
    expect(ok(await chat.initialize()).field("workspace_root")).toBe(box.path("app"));
    const command = "echo ran | tee -a count; rm -rf data";
    refused(await chat.run(command), /./);
    expect(ok(await chat.run(command)).output.trim()).toBe("ran");
    expect([box.get("app/count"), box.has("app/data")]).toEqual(["ran\n", false]);
    expect(ok(await chat.run("echo next")).output.trim()).toBe("next");
  });

  test("revision 2026-07-28 reports progress, and a cancelled call consumes no output", async () => {
    const box = makeBox();
    const chat = await successor(transport(box, name === "HTTP" ? ["--max-concurrency", "1"] : []));
    ok(await chat.initialize());
    const cancelling = new AbortController();
    const onprogress = () => box.has("started") && cancelling.abort();
    const command = "echo early; touch started; until [ -e go ]; do sleep 0.02; done; touch done";
    await expect(chat.run(command, {}, { signal: cancelling.signal, onprogress })).rejects.toThrow();
    // Over HTTP the next request may overtake the cancellation. With room for one call, it is refused until then.
    await until("the call is over", () => chat.client.listPrompts().catch(() => false));
    box.put("go", "");
    await until("the command ends", () => box.has("done"));
    expect(ok(await chat.shell({ status_check: true })).output.trim()).toBe("early");
  });
});
