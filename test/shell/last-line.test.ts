import { expect, test } from "bun:test";
import { lostConnection } from "../../src/app/commands/endings.ts";
import { makeBox } from "../support/box.ts";
import { ok, testWith, until } from "../support/checks.ts";

/** Makes the call `ask` until its reply tells that the script, run in the background, has ended. */
async function afterCrash(script, ask) {
  const box = makeBox();
  const go = `${box.dir}/go`;
  box.put("crash.js", script);
  const chat = await box.open();
  const command = `until [ -e ${go} ]; do sleep 0.02; done; node crash.js`;
  const started = await chat.shell({ command, is_background: true, wait_for_seconds: 0 });
  const id = started.field("bg_command_id");
  let reply = await ask(chat, box, id);
  box.put(go, "");
  await until("the notice", async () => {
    if (!reply.field("notice")) reply = await ask(chat, box, id);
    return reply.field("notice");
  });
  return { chat, reply, id };
}

testWith("node")("the notice of a crashed background command gives its error, and not the stack trace", async () => {
  const read = (chat) => chat.read("crash.js");
  const plain = await afterCrash("null.port", read);
  expect(plain.reply.field("notice")).toContain("Last line: TypeError: Cannot read");
  const withFields = await afterCrash('require("fs").readFileSync("absent")', read);
  expect(withFields.reply.field("notice")).toContain("Last line: Error: ENOENT");
});

testWith("node")("a command during which a background one crashes comes with the lines where it did", async () => {
  const { chat, reply, id } = await afterCrash("const user = null;\nuser.name;\n", (chat) => chat.run("echo asked"));
  expect(reply.output).toBe("asked");
  expect(reply.text).toContain(`${id} failed at crash.js:2.\ncrash.js: lines 1-2 of 2\n`);
  expect(reply.text).toContain("\n1 const user = null;\n2 user.name;\nstatus = process exited\nexit code = 0\n");
  expect(ok(await chat.run("true")).text).not.toContain("crash.js");
  expect(ok(await chat.shell({ bg_command_id: id })).output).toContain("TypeError");
});

test.each([
  ["curl -s localhost", 52, "", true],
  ["python3 client.py", 1, "http.client.RemoteDisconnected: Remote end closed connection", true],
  ["curl -s localhost", 7, "", false],
  ["./check", 52, "", false],
  ["grep ECONNRESET log", 0, "ECONNRESET", false],
])("only a lost connection waits for a server's end: %s, exit code %d", (text, exitCode, head, waits) => {
  expect(lostConnection({ text, exitCode, output: { head } })).toBe(waits);
});
