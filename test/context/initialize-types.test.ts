import { expect, test } from "bun:test";
import { makeBox } from "../support/box.ts";
import { ok, refused, until } from "../support/checks.ts";

async function busyChat(args) {
  const box = makeBox();
  box.put("AGENTS.md", "first rules\n");
  const chat = await box.open(args);
  ok(await chat.run("mkdir sub; cd sub; export KEPT=yes"));
  const job = ok(await chat.shell({ command: "sleep 7001", is_background: true, wait_for_seconds: 0 })).field(
    "bg_command_id",
  );
  await until("the job runs", () => box.runs("sleep 7001"));
  return { box, chat, job, thread: chat.thread };
}

test("first_call opens a new thread, which is told of jobs in its workspace only", async () => {
  const { box, chat, job, thread } = await busyChat();
  const reply = ok(await chat.initialize({ any_workspace_path: box.ws }));
  expect(chat.thread).not.toBe(thread);
  expect(reply.text).toMatch(new RegExp(`thread_id ${thread}, bg_command_id ${job}.*sleep 7001`));
  expect(ok(await chat.initialize({ any_workspace_path: box.home })).text).not.toContain("7001");
});

test("reset_shell gives a new main shell, keeps background commands and repeats nothing", async () => {
  const { box, chat, thread } = await busyChat();
  await chat.run("sleep 7002", { wait_for_seconds: 0 });
  const reply = ok(await chat.initialize({ type: "reset_shell", any_workspace_path: box.ws, mode_name: "architect" }));
  expect(chat.thread).toBe(thread);
  expect(reply.text).not.toMatch(/Tree|first rules|architect/);
  expect((await chat.run('echo "[$KEPT] $PWD"')).output).toEndWith(`[] ${box.ws}`);
  expect([box.runs("sleep 7001"), box.runs("sleep 7002")]).toEqual([true, false]);
});

test("a change of mode ends background commands, says so, and stays in the directory", async () => {
  const { box, chat, thread } = await busyChat();
  const reply = ok(await chat.initialize({ type: "user_asked_mode_change", mode_name: "architect" }));
  expect([chat.thread, box.runs("sleep 7001")]).toEqual([thread, false]);
  expect(reply.text).toContain("ended 1 background command");
  expect((await chat.run("pwd")).output).toBe(box.path("sub"));
  refused(await chat.edit({ file_path: "a", content: "x" }), /architect/);
  ok(await chat.initialize({ type: "user_asked_mode_change", mode_name: "wcgw" }));
  ok(await chat.edit({ file_path: "a", content: "x" }));
});

test("a change of workspace keeps the thread and its mode, and describes the new place", async () => {
  const box = makeBox();
  box.put("../other/AGENTS.md", "second rules\n");
  box.put("../home/.wcgw/AGENTS.md", "own rules\n");
  const chat = await box.open({ mode_name: "architect" });
  const { thread } = chat;
  const reply = ok(
    await chat.initialize({ type: "user_asked_change_workspace", any_workspace_path: "../other", mode_name: "wcgw" }),
  );
  expect([chat.thread, reply.field("workspace_root")]).toEqual([thread, box.path("../other")]);
  expect(reply.field("mode")).toStartWith("architect");
  expect(reply.text).toContain("second rules");
  expect(reply.text).not.toContain("own rules");
  expect((await chat.run("pwd")).output).toBe(box.path("../other"));
});

test("a refused change leaves the thread and its shells as they were", async () => {
  const { box, chat } = await busyChat();
  refused(
    await chat.initialize({ type: "user_asked_change_workspace", any_workspace_path: box.path("a/b") }),
    /does not exist/,
  );
  refused(
    await chat.initialize({ type: "user_asked_mode_change", mode_name: "code_writer", allowed_globs: [] }),
    /allowed_globs/,
  );
  refused(await chat.initialize({ type: "reset_shell", thread_id: "nosuch" }), /Initialize/);
  expect((await chat.run("echo $KEPT")).output).toBe("yes");
  expect(box.runs("sleep 7001")).toBe(true);
});

test("changes that follow each other at once leave the shell in the last workspace", async () => {
  const box = makeBox();
  const chat = await box.open();
  for (const name of ["a", "b", "c"]) {
    ok(await chat.initialize({ type: "user_asked_change_workspace", any_workspace_path: box.path(name) }));
  }
  expect((await chat.run("pwd; echo $WINX_WORKSPACE_ROOT")).output).toBe(`${box.path("c")}\n${box.path("c")}`);
});
