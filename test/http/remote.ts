// A server over HTTP on loopback, and ways to call it.
import { chmodSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { executable } from "../support/box.ts";
import { chatOver } from "../support/chat.ts";
import { ok, until } from "../support/checks.ts";

export const freshToken = () => crypto.getRandomValues(new Uint8Array(32)).toHex();

/** Outside the workspace. */
export function privateFile(box, name, text) {
  const path = box.put(`../${name}`, text);
  chmodSync(path, 0o600);
  return path;
}

/** Takes its token from `BELAY_TOKEN` unless `flags` name a file. With a `tunnel`, `url` leads through that. */
export async function serveHttp(box, flags = [], { token = freshToken(), tunnel } = {}) {
  const child = Bun.spawn([executable, "serve", "--http", "--bind", "127.0.0.1:0", ...flags], {
    cwd: box.ws,
    env: { BELAY_TOKEN: token, ...box.env },
    stderr: "pipe",
  });
  const server = {
    child,
    token,
    stderr: "",
    post: (message, headers = {}, options = {}) =>
      fetch(options.url ?? server.url, {
        method: "POST",
        headers: {
          authorization: `Bearer ${token}`,
          "content-type": "application/json",
          accept: "application/json, text/event-stream",
          ...headers,
        },
        body: JSON.stringify({ jsonrpc: "2.0", ...message }),
        ...options,
      }),
    /** Through the SDK's client. The options are those of `connect` in support/chat.ts, and the token to show. */
    async connect({ name = "belay-test", capabilities = {}, handlers = [], secret = token } = {}) {
      const client = new Client({ name, version: "1" }, { capabilities });
      for (const [schema, handler] of handlers) client.setRequestHandler(schema, handler);
      const requestInit = { headers: { authorization: `Bearer ${secret}` } };
      await client.connect(new StreamableHTTPClientTransport(new URL(server.url), { requestInit }));
      return chatOver(client);
    },
    async open(options) {
      const chat = await server.connect(options);
      ok(await chat.initialize({ any_workspace_path: box.ws }));
      return chat;
    },
  };
  const write = (bytes) => {
    server.stderr += Buffer.from(bytes);
  };
  void child.stderr.pipeTo(new WritableStream({ write }));
  await until("the server listens", () => {
    if (child.exitCode !== null) throw new Error(server.stderr);
    server.direct = /(http:\S+)\/mcp/.exec(server.stderr)?.[1];
    return server.direct;
  });
  if (tunnel) tunnel.target = server.direct;
  server.url = `${tunnel?.origin ?? server.direct}/mcp`;
  return server;
}
