import { expect } from "bun:test";
import { numbered, ok, until } from "../support/checks.ts";

export const ROWS = numbered(30, (row) => `row ${row};`);
export const CARD_CLIENT = {
  capabilities: { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } },
};

/** What `belay diff` prints. */
export async function diff(box, ...flags) {
  const { stdout, stderr, code } = await box.cli("diff", ...flags);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** The lines that a diff adds and removes. */
export const changedLines = (text) => text.split("\n").filter((line) => /^[+-](?![+-]{2} )/.test(line));

/** Gives the undo id. */
export const replace = async (chat, file_path, search, replace) =>
  ok(await chat.edit({ file_path, search, replace })).field("undo_id");

/** Gives the undo id. A command is logged after its reply, and before the server takes the next call. */
export async function run(chat, command, options) {
  const id = ok(await chat.run(command, options)).field("undo_id");
  await chat.call("Review", { since: "0s" });
  return id;
}

/** Runs a background command to its end, which makes its change unsure. */
export async function runUnsure(chat, command) {
  let reply = ok(await chat.run(command, { is_background: true }));
  const bg_command_id = reply.field("bg_command_id");
  await until("it ends", async () => {
    if (!reply.field("exit code")) reply = await chat.shell({ bg_command_id });
    return reply.field("exit code");
  });
  return reply.field("undo_id");
}

/** Calls Review as the model would, and gives the function by which its card then asks for data. */
export async function openCard(chat, args = {}) {
  const result = await chat.client.callTool({ name: "Review", arguments: { thread_id: chat.thread, ...args } });
  const ticket = result._meta["belay/card"];
  const send = (call, argument = {}, changes = {}) =>
    chat.client.callTool({
      name: "ReviewCard",
      arguments: { thread_id: ticket.threadId, key: ticket.key, call, argument, ...changes },
    });
  async function ask(call, argument) {
    const { isError, content, structuredContent } = await send(call, argument);
    if (isError) throw new Error(content[0].text);
    return structuredContent.answer;
  }
  return { result, ticket, send, ask };
}
