// A client that writes bytes as they are, for what the SDK's client will not send.
import { executable } from "../support/box.ts";
import { toReply } from "../support/chat.ts";
import { until } from "../support/checks.ts";

export const hello = (capabilities = {}, protocolVersion = "2025-11-25") => ({
  protocolVersion,
  capabilities,
  clientInfo: { name: "raw", version: "1" },
});

export const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;

export const toolCall = (id, name, args) => ({ id, method: "tools/call", params: { name, arguments: args } });

/** Every line of stdout must be JSON: any other fails the test. */
export function rawServer(box, flags = [], argv = [executable]) {
  const child = Bun.spawn([...argv, ...flags], { cwd: box.ws, env: box.env, stdin: "pipe", stderr: "pipe" });
  const received = [];
  const raw = {
    child,
    received,
    closed: (async () => {
      let rest = "";
      for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
        const lines = (rest + text).split("\n");
        rest = lines.pop();
        received.push(...lines.map((whole) => JSON.parse(whole)));
      }
    })(),
    write: (data) => Promise.all([child.stdin.write(data), child.stdin.flush()]),
    send: (...messages) => raw.write(messages.map(line).join("")),
    /** Takes the first message that `matches` out of `received`. */
    async take(matches = () => true) {
      await until("a message arrives", () => received.some(matches));
      return received.splice(received.findIndex(matches), 1)[0];
    },
    replyTo: (id) => raw.take((message) => message.id === id && !message.method),
    async request(message) {
      await raw.send(message);
      return raw.replyTo(message.id);
    },
    call: async (id, name, args) => toReply((await raw.request(toolCall(id, name, args))).result),
    async greet(capabilities) {
      await raw.request({ id: "hello", method: "initialize", params: hello(capabilities) });
      await raw.send({ method: "notifications/initialized" });
      return raw;
    },
  };
  return raw;
}
