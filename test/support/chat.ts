// Talks to a server through the SDK's own client, as a chat application would.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

/** A tool result as a test reads it. */
export function toReply(result) {
  const text = result.content.map((block) => block.text ?? "").join("");
  return {
    text,
    isError: Boolean(result.isError),
    image: result.content.find((block) => block.type === "image"),
    /** What a command printed: the text above the last `---` line. */
    get output() {
      return text.slice(0, Math.max(0, `\n${text}`.lastIndexOf("\n---\n") - 1));
    },
    /** The value of the last `name = value` line. */
    field: (name) => [...text.matchAll(new RegExp(`^${name} ?= ?(.*)$`, "gm"))].at(-1)?.[1],
  };
}

/** Wraps a connected client. Calls go to the thread that `initialize` last opened. */
export function chatOver(client) {
  const chat = {
    client,
    thread: undefined,
    async call(name, args = {}, options = {}) {
      const params = { name, arguments: { thread_id: chat.thread, ...args } };
      return toReply(await client.callTool(params, undefined, { timeout: 110_000, ...options }));
    },
    async initialize(args = {}) {
      const reply = await chat.call("Initialize", args);
      chat.thread = reply.field("thread_id") ?? chat.thread;
      return reply;
    },
    shell: (args, options) => chat.call("BashCommand", { wait_for_seconds: 50, ...args }, options),
    run: (command, args, options) => chat.shell({ command, ...args }, options),
    read: (...file_paths) => chat.call("ReadFiles", { file_paths }),
    edit: (...files) => chat.call("EditFiles", { files }),
    close: () => client.close(),
  };
  return chat;
}

/** `handlers` are pairs of a request schema and the function that answers such requests from the server. */
export async function connect({ argv, cwd, env, name = "belay-test", capabilities = {}, handlers = [], stderr }) {
  const client = new Client({ name, version: "1" }, { capabilities });
  for (const [schema, handler] of handlers) client.setRequestHandler(schema, handler);
  const transport = new StdioClientTransport({ command: argv[0], args: argv.slice(1), cwd, env, stderr });
  await client.connect(transport);
  return Object.assign(chatOver(client), { pid: transport.pid });
}
