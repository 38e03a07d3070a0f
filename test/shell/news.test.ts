// The model learns what happened without waiting for nothing.
import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";
import { awaitFile, exitCode, forEachShell, started, status } from "./shells.ts";

/** A wait so long that a test which sat it out would fail by its own time limit. */
const PATIENT = ["--max-wait", "3000"];
const background = async (chat, script) =>
  (await started(chat, `echo ready; ${script}`, { is_background: true })).field("bg_command_id");
const notices = ({ text }) => text.match(/^notice = .*/gm) ?? [];
const jobs = async (box) => JSON.parse((await box.cli("list", "--json")).stdout)[0].jobs.length;

forEachShell("a command for a shell that waits for input is refused without waiting", async (flags) => {
  const chat = await makeBox().open({}, [...flags, ...PATIENT]);
  await chat.run("sleep 0.2; read name", { wait_for_seconds: 0 });
  for (const _ of [1, 2]) refused(await chat.run("true", { wait_for_seconds: 3000 }), /read name.*send_text/);
});

test("a check of a background command gives its unread output while it still runs", async () => {
  const box = makeBox();
  const chat = await box.open();
  const script = `${awaitFile("go")}; echo listening; touch printed; sleep 8; echo late`;
  const bg_command_id = await background(chat, script);
  box.put("go", "");
  await until("the output", () => box.has("printed"));
  const reply = await chat.call("BashCommand", { status_check: true, bg_command_id });
  expect([reply.output, status(reply)]).toEqual(["listening", "still running"]);
});

test("any waits for the first background command to end", async () => {
  const box = makeBox();
  const chat = await box.open({}, PATIENT);
  const any = (wait_for_seconds = 3000) => chat.shell({ status_check: true, bg_command_id: "any", wait_for_seconds });
  refused(await any(), /No background command/);
  const ids = [
    await background(chat, awaitFile("one")),
    await background(chat, `${awaitFile("two")}; echo second; exit 4`),
  ];
  expect(status(await any(0))).toBe("still running");
  const waiting = any();
  box.put("two", "");
  const reply = await waiting;
  expect([reply.field("bg_command_id"), reply.output, exitCode(reply), notices(reply)]).toEqual([
    ids[1],
    "second",
    4,
    [],
  ]);
  box.put("one", "");
  expect((await any()).field("bg_command_id")).toBe(ids[0]);
  refused(await any(), /No background command/);
});

test("a background command's end is told once, by any tool, and its output stays unread", async () => {
  const box = makeBox();
  box.put("a.txt", "a\n");
  const chat = await box.open();
  const id = await background(
    chat,
    `${awaitFile("go")}; echo early; printf '\\033[31mfatal: no port\\033[m\\n\\n'; exit 3`,
  );
  box.put("go", "");
  await until("its end", async () => !(await jobs(box)));
  expect(notices(await chat.read("a.txt"))).toEqual([expect.stringMatching(`${id}.*exit code 3.*fatal: no port$`)]);
  expect(notices(await chat.run("true"))).toEqual([]);
  expect((await chat.shell({ status_check: true, bg_command_id: id })).output).toStartWith("early\nfatal");
});

test("it is told by the next server if none was connected, and with secrets hidden", async () => {
  const box = makeBox();
  box.put("a.txt", "a\n");
  const chat = await box.open();
  const token = `ghp_${"aB3".repeat(12)}`;
  box.put("token", `${"word ".repeat(36)}${token}\n`);
  const id = await background(chat, `${awaitFile("go")}; cat token`);
  await chat.close();
  box.put("go", "");
  await until("its end", async () => !(await jobs(box)));
  const [notice] = notices(
    await (await box.serve()).call("ReadFiles", { file_paths: ["a.txt"], thread_id: chat.thread }),
  );
  expect(notice).toContain(id);
  expect(notice).not.toContain("ghp_aB3");
});

test("an end that a reply has carried is not told again", async () => {
  const chat = await makeBox().open();
  ok(await chat.run("exit 2", { is_background: true, wait_for_seconds: 50 }));
  ok(await chat.shell({ kill: true, bg_command_id: await background(chat, "sleep 7901") }));
  expect(notices(await chat.run("true"))).toEqual([]);
});

test("Gemini, which drops a reply without saying so, gets the output again from a check", async () => {
  const box = makeBox();
  const [gemini, other] = [await box.open({}, [], { name: "gemini-cli-mcp-client" }), await box.open()];
  const again = async (chat) => {
    await chat.run("echo result");
    return (await chat.shell({ status_check: true })).output;
  };
  expect([await again(gemini), await again(other)]).toEqual(["result", ""]);
  expect((await gemini.run("echo next")).output).toBe("next");
});
