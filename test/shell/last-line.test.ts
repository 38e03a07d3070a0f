import { expect, test } from "bun:test";
import { lostConnection } from "../../src/app/commands/endings.ts";
import { makeBox } from "../support/box.ts";
import { ok, testWith, until } from "../support/checks.ts";

/** A thread whose background command has ended since its last call. */
async function afterEnd(files, script) {
  const box = makeBox();
  const go = `${box.dir}/go`;
  for (const [name, text] of Object.entries(files)) box.put(name, text);
  const chat = await box.open();
  const command = `until [ -e ${go} ]; do sleep 0.02; done; ${script}`;
  const id = (await chat.shell({ command, is_background: true, wait_for_seconds: 0 })).field("bg_command_id");
  box.put(go, "");
  await until("its end", async () => JSON.parse((await box.cli("list", "--json")).stdout)[0]?.jobs.length === 0);
  return { chat, id };
}

testWith("node")("the notice of a crashed background command gives its error, and not the stack trace", async () => {
  for (const [script, error] of [
    ["null.port", "TypeError: Cannot read"],
    ['require("fs").readFileSync("absent")', "Error: ENOENT"],
  ]) {
    const { chat } = await afterEnd({ "crash.js": script }, "node crash.js");
    let notice = "";
    await until("the notice", async () => {
      notice = (await chat.read("crash.js")).field("notice");
      return notice;
    });
    expect(notice).toContain(`Last line: ${error}`);
  }
});

testWith("node")("the command after a background one's crash comes with the lines where that happened", async () => {
  const { chat, id } = await afterEnd({ "crash.js": "const user = null;\nuser.name;\n" }, "node crash.js");
  const reply = ok(await chat.run("echo asked"));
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

test("a crash's paths start from its own shell's folder, and are shown from the main shell's", async () => {
  const files = { "main.rs": "of the top\n", "api/main.rs": "of the api\n", "web/main.rs": "of the web\n" };
  const { chat, id } = await afterEnd(files, "cd api; echo panicked at main.rs:1:1; false");
  const { text } = ok(await chat.run("cd web"));
  expect(text).toMatch(new RegExp(`^${id} failed at \\S+/api/main.rs:1\\.$`, "m"));
  expect(text).toContain("\n1 of the api\n");
});
